"""The command as a user starts it: in a process of its own."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import mlflow
import pytest

import fairness

COMPAS = ["--sensitive-variable=race", "--response=two_year_recid", "--event=1", "--predicted-variables=score"]
FAIRNESS = [sys.executable, "-m", "fairness"]
# A classifier and a model that hang where the work is done, and leave a file as a sign.
SLOW_MODULE = """
import pathlib, pickle, sys, threading, time

def score(rows):
    is_elsewhere = threading.current_thread() is not threading.main_thread() or "pyspark.worker" in sys.modules
    if is_elsewhere or "--engine=local" in sys.argv:
        pathlib.Path("busy").touch()
        time.sleep(120)
    return [0.5] * len(rows)

class Model:
    predict = staticmethod(score)

def save_model():
    pathlib.Path("slow.pkl").write_bytes(pickle.dumps(Model()))
"""


@pytest.fixture
def start(project, tmp_path):
    """Starts a command in a process group of its own, as a shell does."""
    jobs = []

    def begin(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **variables):
        # The tests' own session leaves settings for Spark in the environment.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("SPARK", "PYSPARK"))}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = inherited | {"PYTHONPATH": str(project), "PATH": path} | variables
        options = {"stdout": stdout, "stderr": stderr, "text": True, "process_group": 0}
        # Tests that run in the background would hand down an ignored Ctrl-C, but a handler is not handed down.
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        jobs.append(subprocess.Popen(command, cwd=tmp_path, env=environment, **options))
        signal.signal(signal.SIGINT, handler)
        return jobs[-1]

    yield begin
    for job in jobs:
        with suppress(ProcessLookupError):
            os.killpg(job.pid, signal.SIGKILL)


@pytest.fixture
def run(start):
    def finish(*command, **variables):
        job = start(*command, **variables)
        stdout, stderr = job.communicate(timeout=600)
        return subprocess.CompletedProcess(command, job.returncode, stdout, stderr)

    return finish


def only_run(folder):
    client = mlflow.MlflowClient(f"sqlite:///{folder}/mlflow.db")
    (logged,) = client.search_runs([client.get_experiment_by_name("fairness").experiment_id])
    return logged


@pytest.mark.parametrize(
    ("flags", "code", "said"), [(["--help"], 0, "--reference-level"), ([*COMPAS, "--cutoff", "7"], 2, "cutoff is 7,")]
)
def test_help_and_settings_errors_import_nothing_slow(flags, code, said, run):
    done = run(sys.executable, "-X", "importtime", "-m", "fairness", "assess", *flags)
    imported = set(re.findall(r"^import time:.*\| +(\w+)", done.stderr, re.MULTILINE))
    assert done.returncode == code
    assert said in done.stdout + done.stderr
    assert "pydantic" in imported
    assert not imported & {"pyspark", "mlflow", "pandas"}


def test_without_java_the_error_is_one_line_that_names_the_setting(run, tmp_path):
    (tmp_path / "a.csv").touch()
    done = run(*FAIRNESS, "assess", "--table", "a.csv", *COMPAS, "--where", "age > 30", JAVA_HOME="", PATH="")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert re.search("where is Spark SQL.*apt install openjdk", done.stderr)


def test_a_local_file_needs_neither_java_nor_pyspark(run, data, tmp_path):
    flags = ["--table", data / "compas.csv", *COMPAS, "--output", "result", "--no-mlflow"]
    done = run(sys.executable, "-X", "importtime", "-m", "fairness", "assess", *flags, JAVA_HOME="", PATH="")
    assert re.search(r"African-American .* 44\.85% +27\.99%", done.stdout), done.stderr[-2000:]
    assert not re.search(r"^import time:.*\| +(pyspark|py4j)", done.stderr, re.MULTILINE)
    assert fairness.load(tmp_path / "result").provenance["engine"] == "local"


@pytest.mark.slow
def test_spark_submit_gives_propublicas_rates(run, project, data, tmp_path):
    done = run("spark-submit", project / "jobs/assess_bias.py", "--table", data / "compas.csv", *COMPAS, "--output=out")
    assert done.returncode == 0, done.stdout + done.stderr
    assert fairness.load(tmp_path / "out").provenance["engine"] == "spark"
    assert re.search(r"African-American .* 44\.85% +27\.99%", done.stdout), done.stdout
    assert re.search(r"Caucasian .* 23\.45% +47\.72%", done.stdout)
    # The launcher may warn about the host's name before any Python runs.
    assert not re.findall(r".*(?:INFO|WARN (?!Utils)|Warning|ERROR).*", done.stdout + done.stderr)
    assert only_run(tmp_path).data.metrics["group/race/African-American/fpr"] == pytest.approx(0.4485, abs=5e-5)


@pytest.mark.slow
def test_demo_finds_the_planted_bias_quietly(run, tmp_path):
    done = run(sys.executable, "-m", "fairness", "demo", JAVA_HOME="", PATH="")
    assert done.returncode == 0, done.stderr
    assert [line for line in done.stderr.splitlines() if not re.search(r"\(\d+ s\)$", line)] == []
    gaps = fairness.load(tmp_path / "demo/result").tables["bias_metrics"].set_index(["variable", "metric"])
    assert "South" in set(gaps.loc[("region", "demographic_parity"), ["base", "compare"]])
    metrics = only_run(tmp_path).data.metrics
    assert metrics["bias/region/demographic_parity"] > 0.15
    assert metrics["bias/sex/demographic_parity"] < 0.02


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return os.fdopen(writer, "w")


@pytest.mark.parametrize(("arguments", "code"), [(["--help"], 0), (["assess", "--help"], 0), (["asses"], 2)])
def test_a_closed_pipe_leaves_the_exit_code_alone(arguments, code, start):
    with closed_pipe() as pipe:
        assert start(*FAIRNESS, *arguments, stdout=pipe, stderr=pipe).wait(60) == code


@pytest.mark.slow
def test_a_run_that_nobody_reads_is_logged_and_fails_its_check(start, tmp_path):
    (tmp_path / "lenient.py").write_text("def score(texts):\n    print('asked')\n    return [0.0] * len(texts)\n")
    flags = ["--suite", "pt", "--classifier", "python:lenient:score", "--output", "result"]
    with closed_pipe() as pipe:
        assert start(*FAIRNESS, "counterfactual", *flags, stdout=pipe, stderr=pipe).wait(300) == 3
    assert only_run(tmp_path).info.status == "FINISHED"
    assert not list(tmp_path.glob("result/.pending-*"))


def interrupt_when(ready, job):
    """Presses Ctrl-C, and checks that the command and all that it started end quietly within seconds."""
    while not ready():
        assert job.poll() is None, job.stderr.read()
        time.sleep(0.1)
    os.killpg(job.pid, signal.SIGINT)
    said = job.communicate(timeout=10)[1]
    assert (job.returncode, said.splitlines()[-1], "Traceback" in said) == (130, "Interrupted.", False), said
    deadline = time.monotonic() + 10
    while running_java(job):
        assert time.monotonic() < deadline, "A JVM is left."
        time.sleep(0.1)


def running_java(job):
    """Returns the command lines of the JVMs in the job's process group."""
    lines = subprocess.check_output(["ps", "-Aww", "-o", "pgid=,args="], text=True).splitlines()
    return [line for line in lines if line.split()[0] == str(job.pid) and "java" in line]


@pytest.mark.slow
def test_ctrl_c_while_spark_starts(start, data):
    job = start(*FAIRNESS, "assess", "--table", data / "compas.csv", *COMPAS, "--engine=spark")
    interrupt_when(lambda: any("launcher.Main" not in line for line in running_java(job)), job)


@pytest.mark.slow
@pytest.mark.parametrize("engine_name", [None, "local", "spark"])
def test_ctrl_c_during_work_that_would_take_minutes(engine_name, start, tmp_path):
    """The main thread waits for its own pool of threads, is in the model itself, or waits for a Spark job."""
    (tmp_path / "slow.py").write_text(SLOW_MODULE)
    (tmp_path / "a.csv").write_text("g,p\na,0.2\nb,0.7\n")
    if engine_name:
        start(sys.executable, "-c", "import slow; slow.save_model()").wait(120)
        flags = ["assess", "--table=a.csv", "--sensitive-variable=g", "--model-table=slow.pkl", "--features=p"]
        flags.append(f"--engine={engine_name}")
    else:
        flags = ["counterfactual", "--suite=pt", "--classifier=python:slow:score", "--concurrency=2"]
    interrupt_when((tmp_path / "busy").exists, start(*FAIRNESS, *flags, "--no-mlflow"))
