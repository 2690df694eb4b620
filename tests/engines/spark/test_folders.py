"""Partition values stay as they are written, and the files of a versioned table are not read as plain ones."""

import os
import subprocess
import sys

import pandas as pd
import pytest

import fairness
from fairness.engines.spark import session
from fairness.engines.spark.columns import label_sql
from fairness.engines.spark.folders import refuse_files_of_a_table
from fairness.engines.spark.read import read_table
from fairness.tables import location
from fairness.tables.request import ReadRequest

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


def labels(table, name):
    return sorted(row[0] for row in table.by_position.selectExpr(label_sql(table.field(name, "by"))).collect())


@pytest.mark.parametrize("kind", WRITERS)
def test_partition_values_stay_as_written(spark, tmp_path, kind):
    values = [("1.1", "1D", 9, "01"), ("1.10", "1F", 10, "02"), ("2.0", "1e1", 11, "03")]
    write(tmp_path, [f"v={v}/c={c}/n={n}/day=2024-01-{day}/x.{kind}" for v, c, n, day in values])
    table = read_table(str(tmp_path))
    assert (labels(table, "v"), labels(table, "c")) == (["1.1", "1.10", "2.0"], ["1D", "1F", "1e1"])
    assert labels(table.where("n >= '10' AND day < DATE '2024-01-03' AND v = '1.10'"), "v") == ["1.10"]
    if kind != "csv":
        assert labels(read_table(str(tmp_path), ReadRequest(sql="v < 2")).where("v < 2"), "v") == ["1.1", "1.10"]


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
def test_files_of_a_versioned_table_are_refused(spark, tmp_path, monkeypatch, kind, is_remote):
    marker, partition = LAYOUTS[kind]
    write(tmp_path, [f"t/{marker}", f"t/{partition}/a.parquet", "plain/data/a.parquet", "plain/metadata/about.json"])
    monkeypatch.setattr(location, "under_connect", lambda: is_remote)
    paths = [f"t/{partition}", f"t/{partition}/a.parquet", f"t/{partition[:-1]}*", ""]
    for path, file_format in [("t", "parquet"), *((path, None) for path in paths)]:
        with pytest.raises(fairness.InputError, match=f"{kind.title()} table .*/t\\. .*outdated rows.*format={kind}"):
            read_table(str(tmp_path / path), ReadRequest(file_format))
    refuse_files_of_a_table(str(tmp_path / "plain/data"), None)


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
    write(tmp_path, ["r=Île/a.parquet", "r=Nord/a.parquet"])
    monkeypatch.setattr(session, "_ASCII", spark._jvm.System.getProperty("sun.jnu.encoding"))
    with pytest.raises(fairness.InputError, match=r"locale.*r=Île.*LC_ALL=C\.UTF-8"):
        read_table(str(tmp_path))
