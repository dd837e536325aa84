"""The benchmarks keep up with the product."""

import subprocess
import sys

from tests.support.needs import ROOT


def inventory(change="pass"):
    script = f"import inventory; {change}; inventory.main()"
    return subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT / "benchmarks", capture_output=True, text=True, check=False
    )


def test_every_command_and_route_is_timed_or_named_with_a_reason():
    done = inventory()
    assert done.returncode == 0, done.stderr


def test_the_inventory_names_a_command_or_a_route_that_nothing_times():
    done = inventory(
        "inventory.cli.get_command(None, 'team').command('audit')(print); inventory.pages.ADDRESSES.popitem()"
    )
    assert done.returncode == 1
    assert "runglass team audit is neither timed" in done.stderr
    assert "GET /api/v1/why is neither timed" in done.stderr
