"""Numbers as words, and names that stay text in a terminal and a spreadsheet."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runglass.cli.output import Column, cells, table_lines
from runglass.reports import words
from runglass.reports.insights import FileRow
from runglass.reports.spreadsheet import cell, to_csv


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ((1234.5,), "$1,234.50"),
        ((0.0,), "$0.00"),
        ((0.0004,), "<$0.01"),
        ((3.1, True), "≥$3.10"),
        ((0.0004, True), ">$0.00"),
        ((0.0, True, True), "unpriced"),
        ((None, True, True), "unpriced"),
        ((None,), "—"),
    ],
)
def test_money_never_reads_as_free_unless_it_is(arguments, text):
    assert words.money(*arguments) == text


def test_counts_durations_and_shares_round_into_the_next_unit():
    counts = (999, 1000, 9_996, 99_960, 999_500, 12_345_678_901)
    assert [words.tokens(n) for n in counts] == ["999", "1.00k", "10.0k", "100k", "1.00M", "12.3B"]
    seconds = (0, 0.02, 0.42, 9.96, 59.6, 3599.6, 200_000)
    assert [words.duration(s) for s in seconds] == [
        "0s",
        "<0.1s",
        "0.4s",
        "10s",
        "1m 00s",
        "1h 00m",
        "2d 07h",
    ]
    assert [words.percent(p) for p in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]


@given(st.lists(st.tuples(st.text(), st.text(), st.integers(0, 10**9)), max_size=5), st.integers(40, 120))
def test_a_table_fits_keeps_its_numbers_and_cannot_act_on_the_terminal(rows, width):
    columns = [
        Column("Name", least=10),
        Column("Path", least=20, tail=True, spare=1),
        Column("N", right=True),
    ]
    lines = table_lines(columns, [[a * 9, b * 9, str(n)] for a, b, n in rows], width=width)
    assert all(line.isprintable() for line in lines)
    assert len({cells(line) for line in lines}) == 1 and cells(lines[0]) <= width
    assert all(line.endswith(str(n)) for line, (_, _, n) in zip(lines[1:], rows, strict=True))


def test_wide_characters_take_two_columns_and_a_path_keeps_its_end():
    columns = [Column("File", least=4, tail=True), Column("N", right=True)]
    assert table_lines(columns, [["源/代码.py", "1"]], width=11)[1] == "…代码.py  1"


@pytest.mark.parametrize("name", ["=1+1", "+1", "-2", "@SUM(A1)", "\t=1", "\r\n=1", "  =1", "＝1"])
def test_a_name_that_a_spreadsheet_would_compute_is_marked_as_text(name):
    assert cell(name).startswith("'") and cell([name]).startswith("'")


def test_a_formula_after_a_semicolon_stays_in_its_cell_where_that_is_the_separator():
    line = to_csv([FileRow("a;=1+1;b", None, 1, 0, 0, 0)]).splitlines()[1]
    assert not any(part.startswith("=") for part in next(csv.reader([line], delimiter=";")))


@given(st.text(st.characters(categories=["L", "N", "P"], exclude_characters=";")).map("x{}".format))
def test_any_other_name_comes_back_as_it_was(name):
    [row] = csv.DictReader(io.StringIO(to_csv([FileRow(name, None, 1, 0, 0, -1)])))
    assert (row["path"], row["project"], row["removed"]) == (name, "", "-1")


def test_small_amounts_have_no_exponent_and_no_rows_still_have_a_header():
    assert cell(1e-05) == "0.00001"
    assert to_csv([], FileRow) == "path,project,reads,edits,added,removed\n"
