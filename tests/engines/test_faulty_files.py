"""What lies beyond the sample is read rightly or refused with its place, and never passed over."""

import gzip
import zipfile

import pytest

import fairness
from fairness.engines.reader import TableReader
from fairness.tables import driver_files
from fairness.tables.request import ReadRequest
from fairness.tables.text import samples
from tests.engines.table_rows import rows_of

# 3,000 rows, of which the first 1,000 are the sample. What is added to them is line 3,002.
START = b"group,y,p,note\n" + b"a,1,0.9,one of many notes\nb,0,0.1,one of many notes\n" * 1500


@pytest.fixture
def assess_file(tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "_SAMPLE_BYTES", 0)

    def run(content, name="t.csv", **settings):
        (tmp_path / name).write_bytes(content)
        given = {"sensitive_variable": "group", "response": "y", "event": 1, "predicted_variables": "p"}
        return fairness.assess_bias(tmp_path / name, **given | settings)

    return run


@pytest.fixture
def assess(assess_file, engine):
    return assess_file


def sizes(result):
    return dict(result.tables["group_metrics"][["level", "n"]].to_numpy())


@pytest.mark.parametrize(
    ("ending", "level"),
    [
        ("Zoë’s,1,0.5,x\n".encode("cp1252"), "Zoë’s"),  # noqa: RUF001
        (b'"c\nd",1,0.5,x\na,1,,x\n', "c\nd"),
        (b'c,1,0.5,"it went\nb,0,0.1,on"\na,1,,x\n', "c"),
        (b"c,1.0,50%,x\n", "c"),
    ],
    ids=["accent", "line break", "line break that looks like a row", "percentage"],
)
def test_a_late_surprise_is_read(assess, engine, ending, level):
    # With `where`, the 1.0 also contradicts the type of y.
    assert sizes(assess(START + ending, where="y < 2" if engine == "spark" else None)) == {
        "a": 1500,
        "b": 1500,
        level: 1,
    }


REFUSED = {
    "long row": (START + b"b,0,0,1,x\n", r"more or fewer fields.*b,0,0,1,x \(.*t.csv, line 3,002\)"),
    "short row": (START + b"b,0,0.", r"more or fewer fields.*line 3,002.*bad_rows=skip"),
    "short row of a small file": (b"Title\ngroup,y,p\na,1,1\nb,0\n", r"fields.*b,0 \(.*line 4\)"),
    "value in an empty column": (b"group,y,p\na,1,1,\nb,0,0,\nc,d,1,1\n", r"fields.*c,d,1,1 \(.*line 4\)"),
    "word": (START + b"b,0,high,x\n", r"'p' should hold numbers, but has 'high' \(.*line 3,002\)"),
    "other decimal mark": (START + b'b,0,"0,5",x\n', r"has '0,5' \(.*line 3,002\)"),
    "totals": (START + b"Total,1500,0.5,\n", r"'Total' looks like a totals row \(.*line 3,002\).*totals=keep"),
    "totals in the group column": (b"y,p,i,group\n1,1,1,a\n0,0,2,b\n1,1,3,Grand total:\n", "totals row.*line 4"),
    "twin columns": (b"group,y,p, p\na,1,1,0\n", "duplicate column name: 'p' heads columns 3 and 4"),
    "open quote": (b'group,y,p,n\na,1,1,x\nb,0,0,"x\nb,0,0,x\n', "quote in line 3"),
    "stray quotes": (START + b'b,0,0,"x\nb,0,0,x\nb,0,0,"x\n', "quote in line 3,002"),
    "cut within quotes": (START + b'b,0,0,"x', "quote in line 3,002"),
    "mixed encodings": (b"group,y,p\nS\xc3\xa3o,1,1\nS\xe3o,0,0\n", "mixes UTF-8.*line 2"),
    "data above the header": (b"a,1,0.5\ngroup,y,p\na,1,1\nb,0,0\n", "header_row=2"),
    "no text": (b"group,y,p\na,1,1\nb,0,0\n\0\0\0\0", "zero bytes"),
    "no bytes": (b"", "is empty"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_fault_is_refused_with_its_place(assess, fault):
    content, message = REFUSED[fault]
    with pytest.raises(fairness.InputError, match=message):
        assess(content)


def test_allowed_faults_are_counted(assess):
    faults = b"b,0\nb,0,0,1,x\nb,0,high,x\nTotal,1,0.5,\n"
    result = assess(START + faults, read_options="bad_rows=skip", checks="excluded_share <= 0.001")
    lost = result.tables["data_quality"].query("variable == '(unreadable)'")
    assert dict(lost[["level", "rows_left_out"]].to_numpy()) == {
        "too many or too few fields": 2,
        "text in a number column": 1,
        "totals": 1,
    }
    assert sizes(result) == {"a": 1500, "b": 1500}
    assert result.tables["checks"][["status", "value"]].to_numpy().tolist() == [["fail", 4 / 3004]]
    assert "unreadable" in result.findings[0]


def test_a_broken_json_line_is_shown_or_counted(assess):
    content = b'{"group":"a","y":1,"p":1}\n{"group":"b","y":0,"p":0}\n{"group":"b","y'
    with pytest.raises(fairness.InputError, match=r'malformed record: \{"group":"b","y \('):
        assess(content, "t.jsonl")
    assert assess(content, "t.jsonl", read_options="bad_rows=skip").provenance["input"]["rows_read"] == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"group":"a","y":1,"p":1}{"group":"b","y":0,"p":0}\n', "joined end to end"),
        (b'[\n{"group":"a","y":1,"p":1}\n]\n[\n{"group":"b","y":0,"p":0}\n]', "joined end to end"),
        (b'{"group":"a","y":1,"p":1,"k":[{},{}]}, {"group":"b","y":0,"p":0}\n', "joined end to end"),
        (b'{"group":"a}{\\"][","y":1,"p":1}\n{"Group":"b","y":0,"p":0}\n', "another letter case"),
        (b'[{"group":"a","y":1,"p":1}, 3]', "malformed record"),
    ],
    ids=["records", "arrays", "records with a comma", "keys", "no record"],
)
def test_json_that_spark_would_read_in_part(assess, content, message):
    with pytest.raises(fairness.InputError, match=message):
        assess(content, "t.json")


def test_a_late_code_keeps_its_zero(tmp_path, read_table):
    (tmp_path / "t.csv").write_text("zip\n" + "10001\n" * 1500 + "02134\n")
    rows = TableReader(read_table, str(tmp_path / "t.csv"), ReadRequest()).scan(rows_of)
    assert rows[-1]["zip"] == "02134"


def test_total_may_be_a_group(assess):
    assert sizes(assess(b"group,y,p\nTotal,1,1\nPartial,0,0\nTotal,0,0\n")) == {"Total": 2, "Partial": 1}
    assert sizes(assess(b"group,y,p\nPartial,1,0\nTotal,0,0\n", read_options="totals=keep"))["Total"] == 1


@pytest.mark.parametrize(("sep", "number", "weights"), [(",", '"1,234"', (1234, 1.234)), (";", "1.234", (1.234, 1234))])
def test_an_ambiguous_number_names_the_option(assess, sep, number, weights):
    content = f"group|y|p|w\na|1|1|{number}\nb|0|0|2\n".replace("|", sep).encode()
    with pytest.raises(fairness.InputError, match=r"'w' has '1.234'.*line 2.*decimal="):
        assess(content, weight="w")
    for mark, weight in zip(".,", weights, strict=True):
        assert assess(content, weight="w", read_options={"decimal": mark}).tables["group_metrics"]["tp"][0] == weight


def test_files_with_different_columns(tmp_path, assess):
    (tmp_path / "other.csv").write_text("group,y,q\na,1,1\n")
    (tmp_path / "t.csv").write_text("group,y,p\nb,0,0\n")
    with pytest.raises(fairness.InputError, match="different columns: only one of them has 'q' and 'p'"):
        fairness.assess_bias(tmp_path, sensitive_variable="group", predicted_variables="p")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv.gz", gzip.compress(START[:200])[:-9]),
        ("t.csv.gz", gzip.compress(START * 30)[:-40]),
        ("t.xlsx", b"PK\x03\x04 and no more"),
        ("t.sas7bdat", b"\0" * 2000),
        ("t.json", b'[\n{"group": "a", "y": 1, "p": 1},\n{"group": "b", "y": 0, "p": 0},\n{"gr'),
    ],
    ids=["short gzip", "long gzip", "workbook", "sas", "json array"],
)
def test_a_damaged_file_is_refused_even_if_bad_rows_are_allowed(assess, name, content):
    with pytest.raises(fairness.InputError, match=r"whole compressed|damaged|malformed"):
        assess(content, name, read_options="bad_rows=skip")


def test_a_workbook_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(driver_files, "MAX_BYTES", 100_000)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 100_001)
    with pytest.raises(fairness.InputError, match="unpacks to 100,001 bytes"):
        fairness.assess_bias(tmp_path / "t.xlsx", sensitive_variable="g", predicted_variables="p")


def test_where_hides_no_shifted_row(assess_file, spark):
    with pytest.raises(fairness.InputError, match="line 3,002"):
        assess_file(START + b"Smith,a,1,0.5,x\n", where="group IN ('a', 'b')")


def test_where_compares_numbers_as_numbers_despite_a_word(assess_file, spark):
    content = b"group,y,p,debt\na,1,1,0.5\nb,0,0,none\nb,0,0,3\na,0,0,0\n"
    with pytest.raises(fairness.InputError, match=r"'debt' should hold numbers, but has 'none'.*line 3"):
        assess_file(content, where="debt > 0")
    assert sizes(assess_file(content, where="debt > 0", read_options="bad_rows=skip")) == {"a": 1, "b": 1}


def test_where_hides_no_broken_json_line(assess_file, spark):
    content = b'{"group":"a","y":1,"p":1}\n{"group":"b","y":0,"p":0}\n' * 600 + b'{"group":"c","y'
    with pytest.raises(fairness.InputError, match="malformed record"):
        assess_file(content, "t.jsonl", where="group IN ('a', 'b')")
