"""Every way of giving a table leads to the same answer, and a damaged file leads to none."""

import pandas as pd
import pytest

import fairness
from fairness.tables.location import is_catalog_name

LOANS = pd.DataFrame(
    {
        "group": ["a", "a", "a", "a", 'São, "b"', 'São, "b"', 'São, "b"', 'São, "b"'],
        "y": [1, 1, 0, 0, 1, 0, 0, 0],
        "p": [0.9, 0.2, 0.5, 0.1, 0.8, 0.7, 0.6, None],
    }
)
# tp, fp, tn and fn at 0.5, counted from the rows above.
COUNTS = {"a": [1, 1, 1, 1], 'São, "b"': [1, 2, 0, 0]}
SETTINGS = {"sensitive_variable": "group", "response": "y", "event": 1, "predicted_variables": "p"}


def counts(table, **settings):
    groups = fairness.assess_bias(table, **SETTINGS | settings).tables["group_metrics"]
    return {row.level: [row.tp, row.fp, row.tn, row.fn] for row in groups.itertuples()}


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("loans [final] 100%.parquet", LOANS.to_parquet),
        ("loans.csv", lambda path: LOANS.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n")),
        ("loans.jsonl", lambda path: LOANS.to_json(path, orient="records", lines=True)),
    ],
    ids=["parquet", "csv", "jsonl"],
)
def test_files(name, write, tmp_path, monkeypatch, engine):
    monkeypatch.chdir(tmp_path)
    write(name)
    assert counts(name) == COUNTS


def test_the_function_prints_and_writes_nothing(tmp_path, monkeypatch, capfd, engine):
    monkeypatch.chdir(tmp_path)
    assert fairness.assess_bias(LOANS, **SETTINGS).passed
    with pytest.raises(fairness.InputError):
        fairness.assess_bias(LOANS, **SETTINGS, **{"where": "nothing > 1"} if engine == "spark" else {"by": "nothing"})
    assert capfd.readouterr() == ("", "")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.jsonl", '{"group": "a", "y": 1, "p": 0.5}\n{"group": "b", "y', "malformed record"),
        ("text.parquet", "group,y,p\na,1,0.5\n", "not a Parquet file"),
        ("book.ods", "PK", "does not tell its format"),
        ("_hidden.csv", "group,y,p\n", "Rename"),
    ],
    ids=["json", "parquet", "unknown", "hidden"],
)
def test_other_unreadable_files(name, content, message, tmp_path, engine):
    (tmp_path / name).write_text(content)
    with pytest.raises(fairness.InputError, match=message):
        counts(tmp_path / name)


@pytest.mark.parametrize(
    ("table", "message"),
    [("/no/such/file.csv", "/no/such/file.csv"), ([1], "list"), (None, "required")],
)
def test_what_is_no_table(table, message, engine):
    with pytest.raises(fairness.InputError, match=message):
        counts(table)


def test_catalog_names_are_told_from_paths():
    assert all(map(is_catalog_name, ["loans", "main.risk.loans", "risk.`q1 loans`"]))
    assert not any(map(is_catalog_name, ["loans.csv", "loans.XLSX", "risk/loans", "loans.csv.gz"]))


def write_halves(folder, first, second):
    for name, half in ((first, LOANS[::2]), (second, LOANS[1::2])):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        half.to_parquet(folder / name, index=False)


@pytest.mark.parametrize("prefix", ["", "file:"])
def test_subfolders_are_read(tmp_path, prefix, engine):
    write_halves(tmp_path, "a.parquet", "more/b.parquet")
    assert counts(f"{prefix}{tmp_path}") == COUNTS


def test_a_file_beside_partitions_is_refused(tmp_path, engine):
    write_halves(tmp_path, "a.parquet", "m=2/b.parquet")
    with pytest.raises(fairness.InputError, match=r"a\.parquet and m=2/b\.parquet"):
        counts(tmp_path)


def test_partition_codes_stay_as_typed(tmp_path, engine):
    write_halves(tmp_path, "branch=01/a.parquet", "branch=1/b.parquet")
    assert counts(tmp_path, sensitive_variable="branch") == {"01": [2, 2, 0, 0], "1": [0, 1, 1, 1]}


def test_a_column_that_is_blank_in_the_sample_is_judged_by_its_values(tmp_path, engine):
    decided = LOANS.dropna().assign(p=lambda rows: rows.p >= 0.5)
    pd.concat([decided.assign(p=None)] * 150 + [decided]).to_csv(tmp_path / "t.csv", index=False)
    assert counts(tmp_path / "t.csv") == COUNTS


def test_a_bad_option_is_bad_input(tmp_path):
    LOANS.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(fairness.InputError, match="check format and read_options"):
        counts(tmp_path / "t.csv", read_options={"header": "maybe"})


def test_a_nameless_index_column_does_no_harm(tmp_path):
    LOANS.to_csv(tmp_path / "t.csv")
    assert counts(tmp_path / "t.csv") == COUNTS
