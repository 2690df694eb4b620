"""The package as users get it: built, installed without extras in a new environment, and run from elsewhere."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pyreadstat
import pytest

from fairness.cli import commands as cli

pytestmark = pytest.mark.slow
CLEAN = {name: value for name, value in os.environ.items() if not name.startswith(("SPARK", "PYSPARK", "PYTHON"))}
CLEAN |= {"MLFLOW_DISABLE_TELEMETRY": "true"}
# The lowest versions of the dependencies have wheels only for the lowest version of Python.
AT_FLOORS = sys.version_info[:2] == (3, 11)


SCORED = "--table loans.parquet --response defaulted --event 1 --predicted-variables p_default --cutoff 0.3"
# Each command's arguments, exit code, and a text that it prints. They run in this order, after the demo.
COMMANDS = {
    "assess": (f"{SCORED} --sensitive-variable region --check demographic_parity<=0.01 --output a", 3, "South"),
    "verdict": ("a", 3, "fail"),
    "log": ("a", 0, "MLflow"),
    "compare": ("demo/result a --no-mlflow", 0, "region"),
    "explain": ("--config conf/explain.yaml --table loans.parquet --no-mlflow", 3, "branch_distance"),
    "slices": (f"{SCORED} --features purpose --features channel --no-mlflow", 0, "broker"),
    "compare-models": ("--config conf/challenger.yaml --no-mlflow", 0, "without_region"),
    "mitigate": ("--config conf/mitigate.yaml --table loans.parquet --methods drop_features --no-mlflow", 0, "region"),
    "counterfactual": ("--suite pt --classifier python:lenient:score --no-mlflow --output names", 3, "name"),
    "augment": ("--table texts.csv --text text --suite en --augmented-table swapped.parquet --no-mlflow", 0, "name"),
    "fill-mask": ("--model ./demo --probe gender", 2, "[text]"),
}
EVALUATION = """
import mlflow, pandas
rows = pandas.DataFrame({"g": list("aaaabbbb"), "y": [0, 1] * 4, "p": [0.9, 0.8, 0.7, 0.1, 0.6, 0.3, 0.2, 0.1]})
given = {"data": rows, "targets": "y", "predictions": "p", "model_type": "classifier", "evaluators": "fairness"}
result = mlflow.models.evaluate(**given, evaluator_config={"sensitive_variable": "g", "event": 1})
print(result.metrics["bias/g/demographic_parity"])
"""


def floors(project):
    """Returns each core dependency at exactly the lowest version that pyproject.toml allows."""
    dependencies = tomllib.loads((project / "pyproject.toml").read_text())["project"]["dependencies"]
    return ["==".join(re.match(r"([\w-]+)>=([\d.]+)", each).groups()) for each in dependencies]


def run(*command, cwd, code=0):
    done = subprocess.run(command, cwd=cwd, env=CLEAN, capture_output=True, text=True, timeout=1500)
    assert done.returncode == code, done.stdout[-3000:] + done.stderr[-3000:]
    return done


@pytest.fixture(scope="module")
def source(project, tmp_path_factory):
    """A repository with the files as they are now, and their distributions in `dist`."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("fairness", "jobs", "conf"):
        shutil.copytree(project / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(project / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        run(*git, *step, cwd=folder)
    # This builds the wheel from the source distribution.
    run(sys.executable, "-m", "build", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def installed(source, project, tmp_path_factory):
    """Two environments: the wheel with the pinned versions, and the repository with the lowest ones."""
    pinned = ["--constraint", project / "constraints.txt"]
    wanted = {
        "wheel": [next(source.glob("dist/*.whl")), *pinned],
        "git": [f"git+{source.as_uri()}", *(floors(project) if AT_FLOORS else pinned)],
    }
    folders = {way: tmp_path_factory.mktemp(way) for way in wanted}

    def install(way):
        run(sys.executable, "-m", "venv", ".", cwd=folders[way])
        run("bin/pip", "install", "--no-compile", *wanted[way], cwd=folders[way])

    with ThreadPoolExecutor() as pool:
        list(pool.map(install, wanted))
    yield {way: folder / "bin" for way, folder in folders.items()}
    for folder in folders.values():
        shutil.rmtree(folder)


def test_the_distributions_hold_every_file_of_the_package(source):
    files = {path.relative_to(source).as_posix() for path in source.glob("fairness/**/*.*")}
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == files
        assert any(name.endswith("/LICENSE") for name in wheel.namelist())
    with tarfile.open(next(source.glob("dist/*.tar.gz"))) as archive:
        assert {name.partition("/")[2] for name in archive.getnames()} >= files | {"jobs/assess_bias.py", "LICENSE"}


def use_everything(programs, folder, project):
    """Runs each command, and the evaluator of MLflow, in a new folder."""
    shutil.copytree(project / "conf", folder / "conf")
    assert "South" in run(programs / "fairness", "demo", cwd=folder).stdout
    assert "<svg" in (folder / "demo/result/report.html").read_text()
    assert (folder / "mlflow.db").is_file()

    pd.read_parquet(folder / "demo/loans.parquet").head(10_000).to_parquet(folder / "loans.parquet")
    (folder / "lenient.py").write_text("def score(texts):\n    return [0.0] * len(texts)\n")
    (folder / "texts.csv").write_text("text,label\nI met Emily today,0\nIt rains,0\n")
    for command, (arguments, code, text) in COMMANDS.items():
        done = run(programs / "fairness", command, *arguments.split(), cwd=folder, code=code)
        assert text in done.stdout + done.stderr, command
        assert "Traceback" not in done.stderr
    assert json.loads((folder / "names/run.json").read_text())["provenance"]["suite"]["language"].startswith("pt")
    assert len(pd.read_parquet(folder / "swapped.parquet")) > 2
    # Three of the four in group a are selected, and one of the four in group b.
    assert run(programs / "python", "-c", EVALUATION, cwd=folder).stdout.splitlines()[-1] == "0.5"


def test_every_command_of_the_core_install_runs_in_another_folder(installed, project, tmp_path):
    assert {"demo", *COMMANDS} == set(cli.COMMANDS)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda way: use_everything(installed[way], tmp_path / way, project), installed))


@pytest.mark.skipif(not AT_FLOORS, reason="The lowest versions are installed only under Python 3.11.")
def test_the_lowest_versions_read_sas_and_excel_files_and_log_to_mlflow(installed, tmp_path):
    # Three of the four in group a are selected, and one of the four in group b.
    table = pd.DataFrame({"g": list("aaaabbbb"), "p": [0.9, 0.8, 0.7, 0.1, 0.6, 0.3, 0.2, 0.1]})
    pyreadstat.write_xport(table, tmp_path / "t.xpt")
    table.to_excel(tmp_path / "t.xlsx", index=False)
    script = """
import fairness, mlflow
for name in ("t.xpt", "t.xlsx"):
    fairness.log_to_mlflow(fairness.assess_bias(table=name, sensitive_variable="g", predicted_variables="p"))
print(mlflow.search_runs(search_all_experiments=True)["metrics.bias/g/demographic_parity"].tolist())
"""
    assert run(installed["git"] / "python", "-c", script, cwd=tmp_path).stdout.splitlines()[-1] == "[0.5, 0.5]"
