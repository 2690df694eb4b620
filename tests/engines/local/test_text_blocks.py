"""Where a file happens to be cut into blocks, and whether Arrow or Python parses one, changes nothing."""

import csv
import json
import random

import pyarrow as pa
import pytest

from fairness import InputError
from fairness.engines.local.read import read_table
from fairness.engines.local.text import blocks, json_records
from fairness.engines.local.text_numbers import number_from_text, whole_number_from_text
from fairness.engines.reader import TableReader
from fairness.tables.request import ReadRequest
from fairness.tables.row_errors import RowError
from fairness.tables.text import samples
from tests.engines.table_rows import rows_of

PIECES = ["a", "é", " ", ",", '"', "\n", "\\", "'", "},", "{", "["]
# More than a sample holds.
START = "g,p\n" + "a,1\n" * 20_000


@pytest.fixture(params=[23, 1 << 21], ids="blocks of {}".format)
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "_SAMPLE_BYTES", 0)

    def run(content, name="t.csv", **options):
        size = max(request.param, len(content) // 30)
        for module in (blocks, json_records):
            monkeypatch.setattr(module, "BLOCK_CHARACTERS", size)
        (tmp_path / name).write_text(content, "utf-8")
        reader = TableReader(read_table, str(tmp_path / name), ReadRequest(options=options, expected=["g", "p"]))
        return reader.scan(lambda table: (rows_of(table), table.skipped))

    return run


def odd_records(seed, count=60):
    chance = random.Random(seed)
    texts = ("x" + "".join(chance.choices(PIECES, k=chance.choice([0, 0, 0, 4]))) for _ in range(count))
    return [{"g": text, "p": place} for place, text in enumerate(texts)]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_what_python_writes_as_csv_is_read_back(read, tmp_path, quoting):
    for seed in range(3):
        with (tmp_path / "written").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, ["g", "p"], quoting=quoting)
            writer.writeheader()
            writer.writerows(odd_records(seed))
        assert read((tmp_path / "written").read_text("utf-8"), escape='"') == (odd_records(seed), {})


@pytest.mark.parametrize(
    "write",
    [
        json.dumps,
        lambda records: json.dumps(records, indent=1),
        lambda records: "\n".join(map(json.dumps, records)),
        repr,
    ],
    ids=["array", "indented array", "lines", "single quotes"],
)
def test_what_python_writes_as_json_is_read_back(read, write):
    for seed in range(3):
        assert read(write(odd_records(seed)), "t.json") == (odd_records(seed), {})


def test_a_type_that_shows_in_a_late_block_holds_for_all(read):
    content = '{"g":1.50,"p":1}\n' * 50 + '{"g":"x","p":0.5,"late":{"k":[1]}}\n'
    rows, _ = read(content, "t.jsonl")
    assert [rows[0], rows[-1]] == [{"g": "1.50", "late": None, "p": 1}, {"g": "x", "late": {"k": [1]}, "p": 0.5}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"g":\n1}\n{"g":2}{"g":3}\n', "joined end to end"),
        ('[{"g":1},{"g":},{"g":3},{"g":4}]', "malformed record"),
        ('{"g":1}\n{"g":' + "[" * 100_000 + "]" * 100_000 + "}\n", "malformed record"),
    ],
    ids=["as many records as lines", "a flat record", "nested too deeply"],
)
def test_json_that_arrow_would_take_or_crash_on(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, "t.json")


def test_a_quote_that_never_closes_swallows_no_rows(read):
    for rest in ("a,1\n" * 5000, 'a,1\n"c",1\n'):
        with pytest.raises(InputError, match="quote in line 20,002"):
            read(START + '"b,1\n' + rest, bad_rows="skip")


def test_bad_rows_leave_the_others_in_order(read):
    content = "g,p\n" + "".join(f"a,{at}\n" + ["", "short\n", "\ng,p\n", "a,1,long\n"][at % 4] for at in range(100))
    rows, skipped = read(content, bad_rows="skip")
    assert ([row["p"] for row in rows], skipped) == (list(range(100)), {"too many or too few fields": 50})


def test_a_total_is_told_by_the_sum_of_all_blocks(read):
    assert read(START + "Sum,20000\n", bad_rows="skip")[1] == {"totals": 1}
    with pytest.raises(InputError, match="may also be data"):
        read(START + "Sum,19000\n", bad_rows="skip")


def test_the_first_of_two_faults_is_reported(read):
    with pytest.raises(InputError, match=r"fewer fields.*line 3"):
        read("g,p\na,1\nb\nc,5\nSum,2\n")


@pytest.mark.parametrize("text", ["inf", "-Infinity", "nan(1)", "0x1F", "1_0", "1e", "-"])
def test_arrow_decides_nothing_about_what_is_a_number(text):
    for convert in (number_from_text, whole_number_from_text):
        with pytest.raises(RowError, match="should hold numbers"):
            convert(pa.array(["1", text]), "p")
