"""Partition values stay as they are written, and the files of a versioned table are not read as plain ones."""

import os
import subprocess
import sys

import pandas as pd
import pytest

import fairness
from fairness.engines.local.read import read_table as read_locally
from fairness.tables import location
from fairness.tables.request import ReadRequest
from tests.engines.group_names import sorted_rows

ROW = pd.DataFrame({"p": [0.8]})
WRITERS = {
    "csv": lambda path: ROW.to_csv(path, index=False),
    "json": lambda path: ROW.to_json(path, orient="records", lines=True),
    "parquet": ROW.to_parquet,
    "orc": ROW.to_orc,
}


def write(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        WRITERS.get(name.rpartition(".")[2], lambda path: path.write_text("{}"))(folder / name)


@pytest.mark.parametrize("kind", WRITERS)
def test_partition_values_stay_as_written(engine, read_table, tmp_path, kind):
    if (engine, kind) == ("local", "orc"):
        pytest.skip("Only Spark reads ORC.")
    values = [("1.1", "1D", 9, "%C3%8Ele"), ("1.10", "1F", 10, "%CEle%2F"), ("2.0", "1e1", 11, "a+b")]
    write(tmp_path, [f"v={v}/c={c}/n={n}/day=2024-01-{n - 8:02}/r={r}/x.{kind}" for v, c, n, r in values])
    table = read_table(str(tmp_path))
    assert sorted_rows(table, "v", "c", "r") == [("1.1", "1D", "Île"), ("1.10", "1F", "Île/"), ("2.0", "1e1", "a+b")]
    if engine == "spark":
        assert sorted_rows(table.where("n >= '10' AND day < DATE '2024-01-03' AND v = '1.10'"), "v") == [("1.10",)]
    if engine == "spark" and kind != "csv":
        compared = read_table(str(tmp_path), ReadRequest(sql="v < 2")).where("v < 2")
        assert sorted_rows(compared, "v") == [("1.1",), ("1.10",)]


def test_partitions_get_the_types_that_keep_their_values(read_table, tmp_path):
    partitions = {
        "whole": ("int", "-7", "__HIVE_DEFAULT_PARTITION__"),
        "long": ("bigint", "1", "3000000000"),
        "fraction": ("double", "0.5", "2.25"),
        "both": ("string", "3000000000", "1.5"),
        "day": ("date", "2024-02-29", "2024-03-01"),
        "no_day": ("string", "2024-02-29", "2024-02-30"),
        "time": ("timestamp", "2024-01-01 10%3A00%3A00", "2024-07-01 23%3A59%3A59"),
        # It replaces the files' own column.
        "P": ("int", "1", "2"),
    }
    for row in (1, 2):
        write(tmp_path, ["/".join(f"{name}={each[row]}" for name, each in partitions.items()) + "/x.parquet"])
    table = read_table(str(tmp_path))
    assert dict(zip(table.schema.names, table.schema.type_names, strict=True)) == {
        name: each[0] for name, each in partitions.items()
    }
    assert sorted_rows(table, *partitions) == [
        ("", "3000000000", "2.25", "1.5", "2024-03-01", "2024-02-30", "2024-07-01 23:59:59", "2"),
        ("-7", "1", "0.5", "3000000000", "2024-02-29", "2024-02-29", "2024-01-01 10:00:00", "1"),
    ]


GLOBBED = ["a/1", "a/.2", "b/3", "b/deep/4", "c,d/5", "[e]/6", "_temporary/7", "b/_temporary/8", ".staging=1/9"]


def write_numbered(folder):
    for name in GLOBBED:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame({"n": [int(name[-1])]}).to_parquet(folder / f"{name}.parquet")


def test_a_glob_reads_the_subfolders_of_what_it_matches_but_nothing_hidden(read_table, tmp_path):
    write_numbered(tmp_path)
    assert sorted_rows(read_table(f"{tmp_path}/*", ReadRequest("parquet")), "n") == list(zip("13456"))
    with pytest.raises(fairness.InputError, match=r"z\*.parquet: Path does not exist"):
        read_table(f"{tmp_path}/z*.parquet")


@pytest.mark.parametrize(
    ("pattern", "numbers"),
    [
        ("", "13456"),
        ("{a,b}/*.parquet", "13"),
        ("{a,{b/deep,a}}/?.parquet", "14"),
        (r"{a,c\,d}", "15"),
        ("[^a]/*.parquet", "3"),
        (r"\[e\]/*", "6"),
    ],
)
def test_hadoops_patterns(tmp_path, pattern, numbers):
    write_numbered(tmp_path)
    assert sorted_rows(read_locally(f"{tmp_path}/{pattern}"), "n") == list(zip(numbers))


@pytest.mark.parametrize(
    ("files", "pattern", "message"),
    [
        (["a.parquet", "m=2/b.parquet"], "", r"mixes name=value folders .* a\.parquet and m=2/b\.parquet"),
        (["t/a.parquet", "t/m=2/b.parquet"], "t*", "mixes name=value folders"),
        (["y=1/m=1/a.parquet", "y=2/m=1/a.parquet"], "y=*", "matches several folders that have name=value"),
        (["a.parquet", "b.csv"], "", "several kinds"),
        (["_SUCCESS"], "", "holds no data files"),
        (["_a.parquet"], "_a.parquet", "Rename"),
    ],
)
def test_layouts_that_are_refused(read_table, tmp_path, files, pattern, message):
    write(tmp_path, files)
    with pytest.raises(fairness.InputError, match=message):
        read_table(f"{tmp_path}/{pattern}")


def test_whole_and_fractional_spellings_are_two_groups(spark, tmp_path):
    write(tmp_path, [f"y=1/v={v}/x.csv" for v in ("1", "1.0", "2.5")])
    result = fairness.assess_bias(f"{tmp_path}/y=*", sensitive_variable="v", predicted_variables="p", where="v < 2")
    assert result.tables["group_metrics"]["level"].tolist() == ["1", "1.0"]


LAYOUTS = {
    "delta": ("_delta_log/00000000000000000000.json", "y=1"),
    "hudi": (".hoodie/hoodie.properties", "2024/01"),
    "iceberg": ("metadata/v1.metadata.json", "data/y=1"),
}


@pytest.mark.parametrize("is_remote", [False, True], ids=["listed by Python", "listed by Spark"])
@pytest.mark.parametrize("kind", LAYOUTS)
def test_files_of_a_versioned_table_are_refused(engine, read_table, tmp_path, monkeypatch, kind, is_remote):
    if is_remote and engine == "local":
        pytest.skip("Only Spark reads remote paths.")
    marker, partition = LAYOUTS[kind]
    write(tmp_path, [f"t/{marker}", f"t/{partition}/a.parquet", "plain/data/a.parquet", "plain/metadata/about.json"])
    monkeypatch.setattr(location, "under_connect", lambda: is_remote)
    paths = [f"t/{partition}", f"t/{partition}/a.parquet", f"t/{partition[:-1]}*", ""]
    cases = [("t", "parquet"), *((path, None) for path in paths)]
    # Spark takes a second to list each, so the three formats share the cases.
    for path, file_format in cases[list(LAYOUTS).index(kind) :: 3] if is_remote else cases:
        with pytest.raises(fairness.InputError, match=f"{kind.title()} table .*/t\\. .*outdated rows.*format={kind}"):
            read_table(str(tmp_path / path), ReadRequest(file_format))
    assert read_table(str(tmp_path / "plain/data")).schema.names == ["p"]


@pytest.mark.spark
@pytest.mark.skipif(sys.platform != "linux", reason="Java follows the locale in this way only on Linux")
def test_accents_in_paths_are_read_in_the_c_locale(tmp_path):
    write(tmp_path, ["régions/r=Île/é.parquet", "régions/r=Nord/a.parquet"])
    program = (
        "from fairness.engines.spark.read import read_table; import sys; print(read_table(sys.argv[1]).frame.count())"
    )
    given = {name: value for name, value in os.environ.items() if not name.startswith("PYSPARK_GATEWAY")}
    command = [sys.executable, "-c", program, tmp_path / "régions"]
    assert subprocess.check_output(command, env=given | {"LC_ALL": "C"}, text=True) == "2\n"


def test_a_jvm_that_cannot_name_a_file_is_the_stated_cause(spark, tmp_path, monkeypatch):
    from fairness.engines.spark import session
    from fairness.engines.spark.read import read_table

    write(tmp_path, ["r=Île/a.parquet", "r=Nord/a.parquet"])
    monkeypatch.setattr(session, "_ASCII", spark._jvm.System.getProperty("sun.jnu.encoding"))
    with pytest.raises(fairness.InputError, match=r"locale.*r=Île.*LC_ALL=C\.UTF-8"):
        read_table(str(tmp_path))
