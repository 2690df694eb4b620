"""A real PostgreSQL, and the embedded Hive metastore."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import pytest

import fairness
from fairness import InputError
from fairness.engines.spark.read import read_table
from fairness.errors import OutsideError
from fairness.tables.request import ReadRequest

pytestmark = pytest.mark.slow

JAR = "/usr/share/java/postgresql.jar"
PASSWORD = "Zq7 tiger&lily;@/9"
# Of 1,000 rows, a has the scores 0.001, 0.003, ... and b has half of 0.002, 0.004, ...: 250 of a's and one of b's
# reach 0.5. Every tenth row has no id.
LOANS = """
    CREATE TABLE loans AS SELECT CASE WHEN i % 10 > 0 THEN i END AS "Id", DATE '2026-01-01' + i AS day,
        CASE i % 2 WHEN 1 THEN 'a' ELSE 'b' END AS g, (i % 3 = 0)::int AS y,
        (i / 1000.0 / (2 - i % 2))::numeric(6, 4) AS p, 'text' AS unused
    FROM generate_series(1, 1000) i
"""
AUDIT = {"sensitive_variable": "g", "response": "y", "event": 1, "predicted_variables": "p"}


def assert_figures(result):
    figures = result.tables["group_metrics"].set_index("level")[["n", "selection_rate"]]
    assert figures.T.to_dict("list") == {"a": [500, 0.5], "b": [500, 0.002]}


@pytest.fixture(scope="module")
def postgres():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if programs is None or not Path(JAR).exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install postgresql and libpostgresql-jdbc-java.")
    # PostgreSQL refuses to run as root, and pytest's folders are closed to other users.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs.with_name(program), *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL, timeout=300)

        run("initdb", "-D", "data", "-U", "admin", "--no-sync", "--no-locale", "-A", "trust", "--auth-host=md5")
        options = f"-h 127.0.0.1 -p {port} -k {folder} -F -c log_statement=all"
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-t", "240", "-o", options)
        try:
            setup = f"{LOANS}; CREATE USER ann PASSWORD '{PASSWORD}'; GRANT SELECT ON loans TO ann"
            run("psql", "-X", "-h", folder, "-p", str(port), "-U", "admin", "-c", setup, "postgres")
            yield SimpleNamespace(
                url=f"jdbc:postgresql://127.0.0.1:{port}/postgres",
                options={"driver_jar": JAR, "user": "ann", "password": PASSWORD},
                log=Path(folder, "log"),
            )
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")


def test_a_partitioned_read_takes_each_row_once_and_only_the_columns_needed(spark, postgres):
    options = postgres.options | {"dbtable": "loans", "partitionColumn": "id", "numPartitions": 3}
    already = len(postgres.log.read_text())
    result = fairness.assess_bias(postgres.url, read_options=options, where="day > DATE '2025-01-01'", **AUDIT)
    assert_figures(result)
    scans = [line for line in postgres.log.read_text()[already:].splitlines() if re.search('"Id" [<>]', line)]
    assert len(scans) == 3 * result.provenance["scans"]
    assert len({scan.rpartition("WHERE")[2] for scan in scans}) >= 3
    assert all("2025-01-01" in scan and "unused" not in scan for scan in scans)
    assert "tiger" not in json.dumps([result.settings, result.provenance])


@pytest.mark.parametrize(
    ("options", "partitions"),
    [
        ({"query": "SELECT * FROM loans", "partitionColumn": "day", "numPartitions": "2"}, 2),
        ({"dbtable": "loans", "partitionColumn": "Id", "numPartitions": "4", "lowerBound": "9", "upperBound": "99"}, 4),
    ],
)
def test_other_ways_to_partition(spark, postgres, options, partitions):
    frame = read_table(postgres.url, ReadRequest(options=postgres.options | options)).frame
    assert (frame.rdd.getNumPartitions(), frame.count()) == (partitions, 1000)


def test_the_url_may_be_an_option(spark, postgres):
    assert read_table("loans", ReadRequest("jdbc", postgres.options | {"url": postgres.url})).frame.count() == 1000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"password": "wrong tiger"}, "password authentication failed"),
        ({"dbtable": "lones"}, "lones.* does not exist"),
        ({"dbtable": "pg_authid"}, "permission denied"),
        ({"driver": "no.such.Driver"}, "driver_jar"),
        ({"driver_jar": "missing.jar"}, "not a jar"),
        ({"numPartitions": "2"}, "needs both"),
        ({"numPartitions": "2", "partitionColumn": "g"}, "numbers, dates or timestamps"),
        ({"query": "SELECT 1"}, "either dbtable or query"),
    ],
)
def test_mistakes(spark, postgres, options, message):
    with pytest.raises(InputError, match=message) as raised:
        read_table(postgres.url, ReadRequest(options=postgres.options | {"dbtable": "loans"} | options))
    assert "tiger" not in str(raised.value)


def test_a_database_that_is_down_is_an_outside_failure(spark, postgres):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"jdbc:postgresql://127.0.0.1:{deaf.getsockname()[1]}/x?password=tiger"
        with pytest.raises(OutsideError, match="refused") as raised:
            read_table(url, ReadRequest(options={"driver_jar": JAR, "dbtable": "loans"}))
    assert "tiger" not in str(raised.value)


@pytest.fixture(scope="module")
def night(postgres, project, empty_store, tmp_path_factory):
    """A job in a process of its own, from PostgreSQL to a new metastore."""
    folder = tmp_path_factory.mktemp("night")
    shutil.copy(empty_store, folder / "mlflow.db")
    job = AUDIT | {"warehouse": "default", "audit_name": "loans", "period": "${DAY}", "output": "out"}
    job |= {"table": postgres.url + "?user=ann&password=${LOGIN}"}
    job |= {"read_options": {"driver_jar": JAR, "dbtable": "loans"}}
    (folder / "job.yaml").write_text(json.dumps(job))
    environment = {name: text for name, text in os.environ.items() if not name.startswith(("SPARK", "PYSPARK", "MLF"))}
    environment |= {"PYTHONPATH": str(project), "LOGIN": quote(PASSWORD, safe=""), "MLFLOW_DISABLE_TELEMETRY": "true"}
    environment |= {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1"}

    def run(*arguments):
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stderr[-3000:]
        return done

    done = run("-m", "fairness", "assess", "--config=job.yaml", "--param=DAY=01", "--debug")
    return SimpleNamespace(folder=folder, said=done.stdout + done.stderr, run=run)


def test_a_password_in_the_url_reaches_no_output(night):
    assert_figures(fairness.load(night.folder / "out"))
    assert "tiger" not in night.said
    files = [path for path in night.folder.rglob("*") if path.is_file()]
    assert sum(path.name == "run.json" for path in files) == 2
    assert [path for path in files if b"tiger" in path.read_bytes()] == []


ON_HIVE = """
import json, fairness
from fairness.engines.spark.session import spark_session

spark = spark_session(needs_catalog=True)
runs = lambda: spark.sql("SELECT period, rows_read, settings FROM fairness_runs ORDER BY period").collect()
first = runs()
spark.sql("CREATE TABLE scores (g STRING, y INT, p DOUBLE, unused STRING) PARTITIONED BY (day INT) STORED AS PARQUET")
for day in (1, 2):
    spark.sql(f"INSERT INTO scores PARTITION (day = {day}) SELECT string(id % 2), int(id % 3 = 0), "
              f"0.6 + id / 1e6, 'x' FROM range(0, {day * 300}, 1, 1)")
result = fairness.assess_bias("default.scores", where="day = 2", sensitive_variable="g", response="y", event=1,
                              sql="p * p", warehouse="default", audit_name="loans", period="01")
spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
ran = spark._jsparkSession.sharedState().statusStore().executionsList()
plans = [ran.apply(place).physicalPlanDescription() for place in range(ran.size())]
print(json.dumps([first, runs(), result.provenance["scans"], plans]))
"""


def test_the_metastore_keeps_results_and_every_scan_of_its_table_is_pruned(night):
    first, second, scans, plans = json.loads(night.run("-c", ON_HIVE).stdout.splitlines()[-1])
    assert [[run[:2] for run in runs] for runs in (first, second)] == [[["01", 1000]], [["01", 600]]]
    assert "password=***" in first[0][2]
    steps = [step for plan in plans for step in plan.split("\n\n") if re.match(r"\s*\(\d+\) Scan \S+ \S+scores", step)]
    # The preview is a step too.
    assert len(steps) > scans == 1
    for step in steps:
        assert re.search(r"PartitionFilters: \[.*\(day#\d+ = 2\)", step)
    schemas = {re.search(r"ReadSchema: (.*)", step)[1] for step in steps}
    assert schemas == {"struct<g:string,y:int,p:double>"}
