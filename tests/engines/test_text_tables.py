"""Totals rows, amounts of money, merged cells, and wide files."""

import openpyxl
import pandas as pd
import pytest
import xlwt

import fairness
from fairness.engines.reader import TableReader
from fairness.tables.request import ReadRequest
from fairness.tables.text.number_formats import detect_number_formats
from fairness.tables.text.sheets import read_sheet
from tests.engines.table_rows import rows_of

PAIR = "Ain,0.25,x\nNord,0.75,x\n"
# More rows than the sample holds.
START = "g,p,note\n" + PAIR * 600


@pytest.fixture
def read(read_table, tmp_path):
    def run(content, work, options=None, **reading):
        (tmp_path / "t.csv").write_text(content)
        return TableReader(read_table, str(tmp_path / "t.csv"), ReadRequest(options=options or {}, **reading)).scan(
            work
        )

    return run


def kept_and_skipped(table):
    return len(rows_of(table)), table.skipped


@pytest.mark.parametrize("bad_rows", ["skip", "refuse"])
def test_a_group_named_like_a_total_is_kept(read, bad_rows):
    content = START.replace(PAIR, "Sum,0.5,x\n" + PAIR, 1) + "Total,0.5,x\n" + PAIR + "Somme (80),0.1,x\nSomme (80),,\n"
    assert read(content, kept_and_skipped, {"bad_rows": bad_rows}) == (1206, {})


@pytest.mark.parametrize(
    ("ending", "totals"),
    [("Somme,600,x\n", 1), ("Subtotal,0.5,\n" * 2 + "Total,0.5,\n", 3)],
    ids=["a sum in the last row", "blanks"],
)
def test_a_row_with_two_signs_is_a_total(read, ending, totals):
    assert read(START + ending, kept_and_skipped, {"bad_rows": "skip"}) == (1200, {"totals": totals})


@pytest.mark.parametrize("ending", ["Summe,0.5,x\n", "Subtotal,0.5,x\n" * 2])
def test_a_row_that_may_be_either_is_never_dropped(read, ending):
    with pytest.raises(fairness.InputError, match=r"line 1,202.*may also be data.*totals=keep"):
        read(START + ending, kept_and_skipped, {"bad_rows": "skip"})


AMOUNTS = {
    "dollars": {"$1,500.00": 1500, "(300)": -300, "($2.50)": -2.5, "-$4": -4, "$-5": -5, " $ (6.00) ": -6, "7": 7},
    "euros": {"1.500,25 €": 1500.25, "-3,5\u00a0€": -3.5, "€ 2": 2},
    "reais": {"R$ 1.500,25": 1500.25, "(R$ 3,00)": -3},
    "francs": {"CHF 1'500.25": 1500.25},
}


@pytest.mark.parametrize("amounts", AMOUNTS.values(), ids=AMOUNTS)
def test_amounts_of_money_are_numbers(read, amounts):
    (marks,) = detect_number_formats([list(amounts)], None, point_is_decimal=False, money=[0])
    assert [float(marks.plain(text)) for text in amounts] == list(amounts.values())
    content = "a;g\n" + "".join(f"{text};($5)\n" for text in amounts)
    rows = read(content, rows_of, expected=["a", "g"], amounts=["a"])
    assert [(row["a"], row["g"]) for row in rows] == [(value, "($5)") for value in amounts.values()]


@pytest.mark.parametrize(("odd", "message"), [("€2", "'€2', whose currency.*line 4"), ("$1,500", "decimal=")])
def test_an_amount_in_doubt_is_refused(read, odd, message):
    with pytest.raises(fairness.InputError, match=message):
        read(f"a;g\n$1;x\n$2;x\n{odd};x\n", rows_of, amounts=["a"])


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ('g,p,,\n"a""b"c,1\n"d,e" ,1,"",""\n5\'10",1,\n', ['"a"b"c', "d,e", "5'10\""]),
        ('g,p\n"a\\"b",1\nC:\\dir,1\n"c\\\\d\\e",1\n', ['a"b', "C:\\dir", "c\\d\\e"]),
        ('g,p\n"a\r\nb",1\n', ["a\r\nb"]),
    ],
    ids=["stray quotes", "backslashes", "another kind of line end"],
)
def test_characters_that_escape_or_enclose_nothing_are_kept(read, content, values):
    assert [row["g"] for row in read(content, rows_of, expected=["g", "p"])] == values


CELLS = [
    ["Scores"],
    ["g", "h", "p"],
    ["a", "x", 1],
    [None, "y", 2],
    ["b", None, 3],
    [None, None, 4],
    [],
    [None, "z", 5],
]
# The first and last row, and the first and last column, from 0. The last range ends in a row without values.
MERGED = [(0, 0, 0, 2), (2, 3, 0, 0), (4, 6, 0, 1)]


@pytest.mark.parametrize("ending", ["xlsx", "xls"])
def test_merged_cells_have_the_merged_value(tmp_path, ending):
    book = openpyxl.Workbook() if ending == "xlsx" else xlwt.Workbook()
    if ending == "xlsx":
        for row in CELLS:
            book.active.append(row)
        for top, bottom, left, right in MERGED:
            book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    else:
        sheet = book.add_sheet("one", cell_overwrite_ok=True)
        for line, row in enumerate(CELLS):
            for place, value in enumerate(row):
                sheet.write(line, place, value)
        for merged in MERGED:
            sheet.merge(*merged)
    book.save(tmp_path / f"t.{ending}")
    rows = read_sheet(tmp_path / f"t.{ending}", ReadRequest(expected=["g", "p"])).rows
    assert [",".join(row.cells) for row in rows] == ["a,x,1", "a,y,2", "b,b,3", "b,b,4", ",z,5"]


@pytest.mark.parametrize("sparse_rows", [0, 1])
def test_a_wide_file_has_only_its_used_columns_but_all_its_rows_checked(read, sparse_rows):
    header = ",".join(["g", "p", *(f"x{place}" for place in range(60))]) + "\n"
    whole, short, long = ("a,1" + ",1" * others + "\n" for others in (60, 59, 61))
    # A row with a value in an unused column alone is a row, and one without any is not.
    sparse = ("," * 30 + "1" + "," * 31 + "\n" + "," * 61 + "\n") * sparse_rows
    content = "Title\n" + header + whole * 2 + short + header + long + sparse
    reading = {"expected": ["g", "p"], "is_needed": "gp".__contains__}
    found = read(content, lambda table: (table.schema.names, *kept_and_skipped(table)), {"bad_rows": "skip"}, **reading)
    assert found == (["g", "p"], 2 + sparse_rows, {"too many or too few fields": 2})


@pytest.mark.parametrize(
    ("settings", "warnings", "verdict"),
    [
        ({}, 1, "fail"),
        ({"read_options": "totals=keep"}, 0, "fail"),
        pytest.param({"where": "g IS DISTINCT FROM 'Somme'"}, 0, "pass", marks=pytest.mark.spark),
    ],
)
def test_a_level_named_like_a_total_is_assessed_with_a_warning(request, settings, warnings, verdict):
    if "where" in settings:
        request.getfixturevalue("spark")
    rows = pd.DataFrame({"g": ["Ain", "Ain", "Nord", "Nord", "Somme"], "p": [0.9, 0.1, 0.9, 0.1, 0.1], "n": 500})
    given = {"sensitive_variable": "g", "predicted_variables": "p", "frequency": "n", "event": 1}
    result = fairness.assess_bias(rows, checks="demographic_parity <= 0.1", **given | settings)
    assert sum("g 'Somme' is named like a total" in finding for finding in result.findings) == warnings
    assert result.verdict == verdict
