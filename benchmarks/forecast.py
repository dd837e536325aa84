"""Replays a table of runs through the shipped forecaster, each user starting with no history.

    python benchmarks/forecast.py RUNS.jsonl.gz PREDICTIONS.jsonl

Each line of the output is {"run": its line in the table, "elapsed_s": …, "quantiles": [p10, …, p90]}.
For people whom the shipped prior was fitted to, use `scripts/fit_forecast.py --cross-validate` instead.
"""

import argparse
from pathlib import Path

import forecast_table

from runglass.forecast.prior import shipped


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("predictions", type=Path)
    arguments = parser.parse_args()
    rows = forecast_table.read(arguments.table)
    users = forecast_table.by_user(rows).values()
    lines = (line for numbers in users for line in forecast_table.predictions(rows, numbers, shipped()))
    forecast_table.write(arguments.predictions, lines)
    print(f"Replayed {len(rows):,} runs of {len(users)} users into {arguments.predictions}")


if __name__ == "__main__":
    main()
