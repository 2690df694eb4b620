import io
import logging
import threading
from pathlib import Path

import pytest

import fairness
from fairness.cli.main import main
from fairness.cli.progress import showing_progress
from fairness.core.logs import log_sql, log_step, logger

FLAGS = ["--table", "loans.csv", "--sensitive-variable", "group", "--response", "y", "--predicted-variables", "p"]


@pytest.fixture(autouse=True)
def _loans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = ["[red]a[/b],1,0.9,NO", "[red]a[/b],0,0.4,NO", "b\x1b[2J,1,0.2,SE", "b\x1b[2J,0,0.1,SE", "b\x1b[2J,0,,SE"]
    Path("loans.csv").write_text("\n".join(["group,y,p,country", *rows]))


def test_flags_to_terminal_folder_and_mlflow(mlflow_client, capsys):
    assert main(["assess", *FLAGS, "--event=1", "--sensitive-variable", "country", "--output", "out"]) == 0
    shown = capsys.readouterr().out
    (run,) = mlflow_client.search_runs([mlflow_client.get_experiment_by_name("fairness").experiment_id])
    assert run.data.metrics["bias/country/demographic_parity"] == 0.5
    assert fairness.load("out").provenance["input"]["rows_used"] == 4
    for part in ("5 rows read, 4 used", "50.0% for [red]a[/b]", str(Path("out").absolute()), run.info.run_id):
        assert part in shown
    # Levels are shown, not obeyed as markup or as terminal codes.
    assert "[red]a[/b]" in shown
    assert "b\\x1b[2J" in shown
    assert "\x1b" not in shown


def test_an_ascii_terminal_still_gets_the_summary(monkeypatch):
    Path("loans.csv").write_text("group,y,p\nSão,1,0.9\nb,0,0.1\n", encoding="utf-8")
    terminal = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", terminal)
    assert main(["assess", *FLAGS, "--event", "1", "--no-mlflow"]) == 0
    assert b"S\\xe3o" in terminal.buffer.getvalue()


def test_flags_override_a_job_file_in_sas_spelling():
    Path("job.yaml").write_text(
        "table: loans.csv\nsensitiveVariable: country\nresponse: y\nevent: 1\npredictedVariables: [p]\n"
        "referenceLevel: {country: NO}\ncutoff: 0.95\nnBins: 2\noutput: out\nmlflow: true\n"
    )
    assert main(["assess", "--config", "job.yaml", "--cutoff", "0.3", "--no-mlflow"]) == 0
    result = fairness.load("out")
    gap = result.tables["bias_metrics"].set_index("metric").loc["demographic_parity"]
    assert (gap["value"], gap["base"], result.settings["n_bins"]) == (1, "NO", 2)
    assert not Path("mlflow.db").exists()


@pytest.mark.parametrize(
    ("flags", "found"), [(["--event", "7"], "'0' (3 rows)"), (["--event", "1", "--weight", "z"], "'z'")]
)
def test_bad_input_is_one_line_and_leaves_nothing(flags, found, engine, capfd):
    assert main(["assess", *FLAGS, *flags, "--output", "deep/out"]) == 2
    shown, error = capfd.readouterr()
    assert (shown, error.count("\n")) == ("", 1)
    assert found in error
    assert [path.name for path in Path().iterdir()] == ["loans.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["asses"], "Did you mean 'assess'?"),
        (["assess", *FLAGS, "--cutof", "1"], "Did you mean '--cutoff'?"),
        (["assess", *FLAGS, "p0"], "repeat the flag"),
        (["assess", *FLAGS, "--response", "z"], "given twice"),
        (["assess", *FLAGS, "--cutoff"], "expected one argument"),
        (["assess", *FLAGS[2:]], "table is required"),
        (["assess", *FLAGS[2:], "--table", "absent.csv"], "absent.csv does not exist"),
        (["assess", *FLAGS, "--output", "loans.csv"], "is a file"),
        (["assess", *FLAGS, "--output", ""], "output is empty"),
        (["assess", *FLAGS, "--config", ""], "cannot be read"),
        (["assess", "--config", "absent.yaml"], "absent.yaml cannot be read"),
        (["log", "absent"], "not a saved result"),
    ],
)
def test_mistakes_in_the_command(arguments, message, capsys):
    assert main(arguments) == 2
    assert message in capsys.readouterr().err


def test_debug_adds_the_traceback(capsys):
    assert main(["assess", "--debug"]) == 2
    assert "Traceback" in capsys.readouterr().err


def test_progress_names_the_step_and_counts_tasks(monkeypatch, capsys):
    named, reported = threading.Event(), threading.Semaphore(0)

    def tasks():
        if named.is_set():
            reported.release()
        return 3, 1200

    monkeypatch.setattr("fairness.engines.spark.session.task_progress", tasks)
    monkeypatch.setattr("fairness.cli.progress.LOG_LINE_SECONDS", 0.001)
    with showing_progress():
        log_step("Scan 1")
        log_sql("the scan", "count(*)")
        named.set()
        assert all(reported.acquire(timeout=60) for _ in range(3))
    shown = capsys.readouterr().err
    assert "Scan 1, 3 of 1,200 tasks" in shown
    assert "count(*)" not in shown


def test_debug_shows_the_steps_and_the_sql_without_secrets(spark, mlflow_client, capsys):
    where = "country != 'https://me:hunter2@example.com'"
    assert main(["assess", *FLAGS, "--event=1", "--where", where, "--debug"]) == 0
    shown, log = capsys.readouterr()
    for part in ("Opening the table", "SQL for", "https://me:***@example.com", "Logging to MLflow"):
        assert part in log
    assert "hunter2" not in log
    assert "SQL for" not in shown
    # The host program gets its logger back as it was.
    assert (logger.level, logger.propagate, len(logger.handlers)) == (logging.NOTSET, True, 1)


SCORECARD = "score: p\nhigher_score_means: event\ntop: 1\n"
PROBABILITY = "predicted_variables: p\ncutoff: 0.3\n"


def selection_rates(job, *flags):
    Path("job.yaml").write_text(f"table: loans.csv\nsensitive_variable: country\nresponse: y\nevent: 1\n{job}")
    assert main(["assess", "--config", "job.yaml", *flags, "--no-mlflow", "--output", "out"]) == 0
    return fairness.load("out").tables["group_metrics"]["selection_rate"].tolist()


@pytest.mark.parametrize(
    ("job", "flags", "expected"),
    [
        (SCORECARD, [], [0.5, 0]),
        (SCORECARD, ["--cutoff", "0.15"], [1, 0.5]),
        (SCORECARD, ["--predicted-variables", "p"], [0.5, 0]),
        (PROBABILITY, ["--top", "3"], [1, 0.5]),
        (PROBABILITY, ["--decision", "country", "--favorable-decision", "SE", "--favorable", "event"], [0, 1]),
    ],
)
def test_a_flag_replaces_the_settings_that_would_contradict_it(job, flags, expected):
    assert selection_rates(job, *flags) == expected


def test_a_score_does_not_inherit_the_cutoff_of_a_probability(capsys):
    selection_rates(PROBABILITY)
    assert main(["assess", "--config", "job.yaml", "--score", "p", "--higher-score-means", "event"]) == 2
    assert "score needs a cutoff" in capsys.readouterr().err


@pytest.mark.parametrize("job", [SCORECARD, "decision: country\nfavorable_decision: SE\nfavorable: event\n"])
def test_a_saved_run_with_a_top_or_a_decision_runs_again(job):
    first = selection_rates(job)
    assert main(["assess", "--config", "out/run.json", "--no-mlflow", "--output", "again"]) == 0
    assert fairness.load("again").tables["group_metrics"]["selection_rate"].tolist() == first
