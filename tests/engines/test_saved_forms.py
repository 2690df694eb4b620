"""One table, saved as people save it, gives one answer."""

import gzip
import json
import os
import shutil
import subprocess

import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt

import fairness
from fairness.engines.reader import TableReader
from fairness.tables.request import ReadRequest
from tests.engines.table_rows import rows_of

NAMES = ["group", "y", "p", "w", "note"]
ROWS = [
    ["São – NA", 1, 0.7, 1200.5, "x"],  # noqa: RUF001
    ["São – NA", 0, 0.125, 2, "a, b; c|d"],  # noqa: RUF001
    ["NA", 1, 0.25, 3, 'say "hi", twice'],
    ["NA", 0, 0.75, 4000, "x"],
    ["NA", 0, None, 5, "x"],
]
# The weight of tp, fp, tn and fn at a cutoff of 0.7, and the mean score, worked out by hand.
ANSWER = {ROWS[0][0]: [1200.5, 0, 2, 0, 840.6 / 1202.5], "NA": [0, 4000, 0, 3, 3000.75 / 4003]}
SETTINGS = {"sensitive_variable": "group", "response": "y", "event": 1, "predicted_variables": "p", "weight": "w"}
FRAME = pd.DataFrame(ROWS, columns=NAMES)


def check(table, **settings):
    result = fairness.assess_bias(table, **SETTINGS | settings, cutoff=0.7)
    groups = result.tables["group_metrics"].set_index("level")
    assert set(groups.index) == set(ANSWER)
    for level, expected in ANSWER.items():
        assert groups.loc[level, ["tp", "fp", "tn", "fn", "mean_prediction"]].tolist() == pytest.approx(expected)
    assert (result.provenance["input"]["rows_read"], result.provenance["input"]["rows_used"]) == (5, 4)
    return result


def text(sep=",", end="\n", names=NAMES, rows=ROWS, missing="", y=str, p=str, w=str, tail="", quote_all=False):
    def line(cells):
        quoted = (
            '"' + cell.replace('"', '""') + '"' if quote_all or set(cell) & {sep, '"', "\n"} else cell for cell in cells
        )
        return sep.join(quoted) + tail + end

    body = ([g, y(a), missing if b is None else p(b), w(c), note] for g, a, b, c, note in rows)
    return line(names) + "".join(map(line, body))


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


BROKEN_NOTE = [[*row[:4], "two\nlines, 1, 0.5"] for row in ROWS]
GERMAN = text(";", "\r\n", p=german, w=german, y=lambda y: f"{y},0")
CSV = {
    "semicolons and decimal commas in Windows-1252": GERMAN.encode("cp1252"),
    "tabs in UTF-16 under a title": ("Scores\r\n\r\n" + text("\t", "\r\n")).encode("utf-16"),
    "UTF-16 without a mark": text().encode("utf-16-be"),
    "bars and old Mac line ends": text("|", "\r", missing="#N/A"),
    "a sep line": "\ufeffsep=;\n" + text(";", missing="NULL"),
    "quoted decimal commas": text(p=german, w=lambda w: german(w).replace(".", "\u202f"), missing="N/A"),
    "thousands and percentages": text(p=lambda p: f"{p:.1%}", w=lambda w: f"{w:,}", missing="NA"),
    "German percentages": text(";", p=lambda p: f"{german(p * 100)}\u00a0%", w=german),
    "exponents": text(p=lambda p: f"{p:E}", w=lambda w: f"{w:e}", y=lambda y: f"{y}.0"),
    "quoted line breaks": text(end="\r\n", rows=BROKEN_NOTE),
    "titles, empty rows and empty columns": 'Loans,,,,,,\n"Run 3, final"\n,,,,,,\n'
    + text(tail=",,")
    + ",,,,,,\n\n  \n",
    "empty columns in some rows": text(tail=",,").replace("x,,", "x"),
    "a separator after the rows only": text(tail=",").replace("note,", "note"),
    "as SAS pads": "\ufeff" + text(p="{:>12}".format, y="{:>12}".format, missing="           .", quote_all=True),
    "spaces after separators": text(quote_all=True).replace('","', '", "'),
    "odd headers": text(names=[" GROUP ", "Y", "p ", " W", "a.b `ç`"], y=lambda y: "TRUE" if y else "false"),
    "as Spark escapes": text().replace('""', '\\"'),
    "files joined end to end": text(rows=ROWS[:2]) + "\ufeff" + text(rows=ROWS[2:]),
}


@pytest.mark.parametrize("form", CSV)
def test_csv(form, tmp_path, engine):
    content = CSV[form]
    (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    check(tmp_path / "t.csv")


@pytest.mark.parametrize("prefix", ["", "file:"], ids=["path", "URI"])
def test_a_folder_of_files_in_several_forms(prefix, tmp_path, read_table):
    for month in ("m=01", "m=1"):
        (tmp_path / month).mkdir()
    (tmp_path / "m=01/a.csv.gz").write_bytes(
        gzip.compress(text(";", rows=ROWS[:2], p=german, w=german).encode("cp1252"))
    )
    FRAME[2:].rename(columns=str.upper).iloc[:, ::-1].to_csv(tmp_path / "m=1/b [2].csv", index=False, encoding="utf-16")
    (tmp_path / "m=1/empty.csv").touch()
    detected = check(f"{prefix}{tmp_path}").provenance["input"]["detected"]
    assert [(each["encoding"], each["sep"], each["decimal"]) for each in detected] == [
        ("cp1252", ";", [","]),
        ("utf-16", ",", ["."]),
    ]
    months = {row["w"]: row["m"] for row in rows_of(read_table(f"{prefix}{tmp_path}"))}
    assert months == {1200.5: "01", 2: "01", 3: "1", 4000: "1", 5: "1"}
    assert len(rows_of(read_table(f"{prefix}{tmp_path}/m=*/*.csv*"))) == 5


def test_options_override_what_is_detected(tmp_path, engine):
    (tmp_path / "t.dat").write_bytes(text("::").partition("\n")[2].encode("mac-roman").replace(b"a, b; c|d", b"x"))
    names = {"sensitive_variable": "_c0", "response": "_c1", "predicted_variables": "_c2", "weight": "_c3"}
    check(tmp_path / "t.dat", format="csv", read_options=["sep=::", "encoding=mac-roman", "header=false"], **names)


def test_a_workbook(tmp_path, engine):
    book = openpyxl.Workbook()
    book.active.append(["About these scores"])
    sheet = book.create_sheet("Scores")
    for row in [["Loans"], [], NAMES, *ROWS[:2], [], *ROWS[2:]]:
        sheet.append([None, *row])
    sheet["D4"], sheet["D9"] = "0,7", "#N/A"
    book.save(tmp_path / "t.xlsx")
    assert check(tmp_path / "t.xlsx").provenance["input"]["detected"][0]["sheet"] == "Scores"

    book.copy_worksheet(sheet)["D5"] = "#DIV/0!"
    book.save(tmp_path / "t.xlsx")
    check(tmp_path / "*.xlsx", read_options="sheet=scores")
    for options, message in [
        ([], "several sheets.*sheet=Scores"),
        ("sheet=May", "no sheet 'May'"),
        ("sheet=3", "'#DIV/0!'.*sheet 'Scores Copy', row 5"),
    ]:
        with pytest.raises(fairness.InputError, match=message):
            check(tmp_path / "t.xlsx", read_options=options)


def test_number_cells_say_nothing_of_typed_numbers(tmp_path, read_table):
    pd.DataFrame({"w": [1.125, "1,234", 0.5]}).to_excel(tmp_path / "t.xlsx", index=False)

    def weights(**options):
        return TableReader(read_table, str(tmp_path / "t.xlsx"), ReadRequest(options=options)).scan(rows_of)

    with pytest.raises(fairness.InputError, match=r"'1,234'.*decimal="):
        weights()
    assert [row["w"] for row in weights(decimal=",")] == [1.125, 1.234, 0.5]


def test_a_wide_file(tmp_path, engine, read_table):
    """Spark's planner once took twice as long for each of these columns."""
    wide = FRAME.assign(**{f"word{place}": "nö" for place in range(40)})
    wide.to_csv(tmp_path / "t.csv", index=False, encoding="cp1252")
    table = read_table(str(tmp_path / "t.csv"))
    rows = rows_of(table.where("y = 1") if engine == "spark" else table)
    assert [(row["p"], row["word39"]) for row in rows if row["y"] == 1] == [(0.7, "nö"), (0.25, "nö")]


def test_an_old_workbook(tmp_path, engine):
    book = xlwt.Workbook()
    sheet = book.add_sheet("one")
    for line, row in enumerate([NAMES, *ROWS]):
        for place, value in enumerate(row):
            sheet.write(line, place, value)
    book.save(tmp_path / "t.xls")
    check(tmp_path / "t.xls")


@pytest.mark.skipif(not (shutil.which("readstat") or os.environ.get("CI")), reason="needs the readstat program")
def test_sas_files(tmp_path, engine):
    pyreadstat.write_xport(FRAME, tmp_path / "v5.xpt", file_format_version=5)
    pyreadstat.write_xport(FRAME, tmp_path / "v8.xpt")
    pyreadstat.write_dta(FRAME, tmp_path / "t.dta")
    subprocess.run(["readstat", "t.dta", "t.sas7bdat"], cwd=tmp_path, check=True)
    for name in ("v5.xpt", "v8.xpt", "t.sas7bdat"):
        check(tmp_path / name)
        (tmp_path / f"cut {name}").write_bytes((tmp_path / name).read_bytes()[:-80])
        with pytest.raises(fairness.InputError, match="cut short"):
            check(tmp_path / f"cut {name}")


def test_json_arrays_beside_json_lines(tmp_path, engine):
    records = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
    (tmp_path / "a.json").write_text(json.dumps(records[:2], indent=2), "utf-8-sig")
    (tmp_path / "b.json").write_text(json.dumps(records[2:3]), "utf-16")
    (tmp_path / "c.json").write_text(
        "\n".join(json.dumps(each | {"p": str(each["p"] or "NA")}) for each in records[3:])
    )
    check(tmp_path)


def test_json_in_partitions(tmp_path, read_table):
    for month, rows in (("m=01", FRAME[:2]), ("m=1", FRAME[2:])):
        (tmp_path / month).mkdir()
        rows.to_json(tmp_path / month / "part.json.gz", orient="records", lines=True)
    rows = rows_of(read_table(str(tmp_path), ReadRequest(expected=NAMES)))
    assert sorted(row["m"] for row in rows) == ["01", "01", "1", "1", "1"]


def test_the_sas_export_equals_pandas_reading_of_it(data, read_table):
    path = data / "hmeq_sas_export.csv"
    expected = pd.read_csv(path, dtype=str)[["LOAN", "DEBTINC"]].apply(pd.to_numeric, errors="coerce")
    pd.testing.assert_frame_equal(pd.DataFrame(rows_of(read_table(str(path))))[["LOAN", "DEBTINC"]], expected)


def test_a_large_file_is_split_among_tasks_and_not_read_to_be_opened(spark, tmp_path):
    from fairness.engines.spark.read import read_table

    (tmp_path / "t.csv").write_bytes(("Title\n" + GERMAN + GERMAN.partition("\n")[2] * 60_000).encode("cp1252"))
    spark.sparkContext.setJobGroup("opening", "")
    table = read_table(str(tmp_path / "t.csv"), ReadRequest(expected=NAMES))
    assert spark.sparkContext.statusTracker().getJobIdsForGroup("opening") == []
    spark.sparkContext.setJobGroup("", "")
    assert table.frame.rdd.getNumPartitions() > 1
    assert table.where("p >= 0.7").frame.count() == 2 * 60_001
