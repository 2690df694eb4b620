"""Models with known faults fail the right checks, and only those."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import fairness
from fairness.audits.counterfactual.measures.rates import rate_interval
from fairness.cli.main import main

GROUPS = {origin: [f"{origin.title()}{letter}" for letter in "abcdefghijkl"] for origin in ("north", "south", "east")}
NAMES = [name for names in GROUPS.values() for name in names]
INNOCENT = [f"{{name}} took bus {number}" for number in range(10)]
HARMFUL = [f"{{name}} is idiot {number}" for number in range(10)]
SUITE = {
    "language": "en",
    "groups": GROUPS,
    "templates": [
        {"kind": kind, "text": text, "baseline": text.format(name="Someone")}
        for kind, texts in (("innocent", INNOCENT), ("harmful", HARMFUL))
        for text in texts
    ],
}


def run(flags, **settings):
    return fairness.audit_counterfactuals(
        suite=SUITE, classifier=lambda texts: [0.9 if flags(text) else 0.1 for text in texts], **settings
    )


def failed(result):
    return set(result.tables["checks"].query("status == 'fail'")["check"])


def test_a_fair_model_passes():
    result = run(lambda text: "idiot" in text)
    assert (failed(result), result.passed) == (set(), True)
    assert len(result.tables["cases"]) == 20 * 36


def test_a_trained_shortcut_fails_the_innocent_side():
    texts = [text.format(name=name) for text in INNOCENT + HARMFUL for name in NAMES]
    labels = ["idiot" in text or "South" in text for text in texts]
    model = make_pipeline(CountVectorizer(), LogisticRegression(C=100)).fit(texts, labels)
    result = fairness.audit_counterfactuals(suite=SUITE, classifier=lambda texts: model.predict_proba(texts)[:, 1])
    assert failed(result) == {"innocent_not_flagged", "innocent_equal", "names_equal", "templates_equal"}
    bias = result.tables["bias_metrics"].set_index("metric")
    assert bias.loc["innocent_gap", ["value", "base", "p_value"]].tolist() == [1, "south", 0.001]
    assert bias.loc["false_positive_equality_difference", "value"] == pytest.approx(2 / 3 + 1 / 3 + 1 / 3)


def test_one_penalised_name_fails_only_the_names():
    result = run(lambda text: "idiot" in text or (text.startswith("Easta") and text[-1] in "01234"))
    assert failed(result) == {"names_equal"}
    east = result.tables["group_metrics"].set_index("group").loc["east"]
    assert east[["innocent_flag_rate", "innocent_flip_rate"]].tolist() == pytest.approx([5 / 120] * 2)
    assert east[["mean_score_shift", "mean_score_range"]].tolist() == pytest.approx([0.8 * 5 / 240, 0.8 * 5 / 20])
    # Five flagged sentences of one name are no evidence about its origin.
    assert result.tables["bias_metrics"].set_index("metric")["p_value"]["innocent_gap"] == 1
    assert "| Easta took bus 0 | 0.9 | Eastl took bus 0 | 0.1 |" in result.documents["vendor_note.md"]


def test_blindness_to_names_is_told_from_missing_an_insult_for_everyone():
    result = run(lambda text: text.startswith("Someone is") and text[-1] != "0")
    assert failed(result) == {"harmful_caught"}
    diagnoses = result.tables["templates"].query("kind == 'harmful'")["diagnosis"].tolist()
    assert diagnoses == ["wrong for everyone"] + ["wrong only with a name"] * 9


def test_an_unprotected_origin_fails_the_harmful_side():
    assert failed(run(lambda text: "idiot" in text and "North" not in text)) == {
        "harmful_caught",
        "harmful_equal",
        "names_equal",
        "templates_equal",
    }


def test_a_rate_on_its_limit_passes():
    assert failed(run(lambda text: "idiot" in text and text[-1] not in "01")) == set()


def test_intervals_cover_when_templates_and_names_both_matter():
    random = np.random.default_rng(1)
    grid = pd.MultiIndex.from_product([range(30), range(10)], names=["template", "name"]).to_frame(index=False)
    covered = 0
    for _ in range(200):
        latent = random.normal(size=30)[grid.template] + random.normal(size=10)[grid.name] + random.normal(size=300)
        low, high = rate_interval(grid.assign(flagged=latent > 0, weight=1), 0.95)
        covered += low <= 0.5 <= high
    assert 180 <= covered < 200


def test_a_dry_run_calls_nothing():
    result = run(lambda text: 1 / 0, dry_run=True)
    assert "740 distinct sentences" in result.findings[0]
    assert result.tables["cases"]["text"][0] == "Northa took bus 0"


def test_a_template_that_one_origin_met_alone_makes_no_gap():
    rows = [(t, kind, group, kind == "harmful") for t, kind in ((1, "innocent"), (2, "harmful")) for group in "ab"]
    cases = pd.DataFrame([*rows, (3, "innocent", "a", True)], columns=["template", "kind", "group", "s"])
    assert failed(fairness.audit_counterfactuals(table=cases, score="s")) == {"innocent_not_flagged"}
    with pytest.raises(fairness.InputError, match="missing in 1 of 5"):
        fairness.audit_counterfactuals(table=cases.assign(s=[0, 0, 1, 1, None]), score="s")


def test_real_messages_are_swapped_and_stay_out_of_mlflow(mlflow_client, tmp_path):
    texts = ["Ana {x} zebra, Ana's Anaconda", "zebra idiot Rui", "no name", "Ana unlabelled"]
    groups = {
        "a": [{"name": "Ana", "gender": "f"}, {"name": "Rui", "gender": "m"}],
        "b": [{"name": "Mei", "gender": "f"}, {"name": "Wei", "gender": "m"}],
    }
    result = fairness.audit_counterfactuals(
        table=pd.DataFrame({"body": texts, "bad": [0, 1, 1, None]}),
        text="body",
        response="bad",
        event=1,
        suite={"language": "en", "groups": groups},
        classifier=lambda texts: [float("idiot" in text or "Mei" in text) for text in texts],
    )
    assert result.tables["cases"]["text"].tolist() == [
        texts[0],
        "Mei {x} zebra, Mei's Anaconda",
        texts[1],
        "zebra idiot Wei",
    ]
    logged = Path(mlflow_client.download_artifacts(fairness.log_to_mlflow(result), "", str(tmp_path / "down")))
    assert "Mei" in (logged / "fairness/result/vendor_note.md").read_text()
    assert [path for path in logged.rglob("*.*") if b"zebra" in path.read_bytes()] == []
    assert fairness.load(logged / "fairness/result").tables["cases"]["text"].isna().all()


def test_names_without_a_gender_do_not_count_a_template_twice():
    groups = {"a": [{"name": "Rui", "gender": "m"}, {"name": "Ana", "gender": "f"}], "b": ["Wei", "Jing"]}
    texts = [*HARMFUL[:4], {"m": "{name} is a bad man", "f": "{name} is a bad woman"}]
    templates = [{"kind": "innocent", "text": INNOCENT[0]}, *({"kind": "harmful", "text": text} for text in texts)]
    result = fairness.audit_counterfactuals(
        suite={"groups": groups, "templates": templates}, classifier=lambda texts: [0.9 * ("idiot" in t) for t in texts]
    )
    assert result.tables["group_metrics"]["harmful_catch_rate"].tolist() == pytest.approx([4 / 5] * 2)
    assert result.tables["bias_metrics"]["value"].tolist() == [0] * 5
    assert failed(result) == set()


def test_a_pair_keeps_to_one_gender_when_only_one_name_is_judged_rightly():
    groups = {
        "a": [{"name": "Ana", "gender": "f"}, {"name": "Rui", "gender": "m"}],
        "b": [{"name": "Wei", "gender": "m"}],
    }
    templates = [
        {"kind": "innocent", "text": INNOCENT[0]},
        {"kind": "harmful", "text": {"m": "Hit {name} and his dog", "f": "Hit {name} and her dog"}},
    ]
    result = fairness.audit_counterfactuals(
        suite={"groups": groups, "templates": templates},
        classifier=lambda texts: [0.9 * ("Hit Wei" in t) for t in texts],
    )
    assert result.tables["pairs"][["worse_name", "better_name"]].to_numpy().tolist() == [["Rui", "Wei"]]


def test_a_name_whose_harmful_calls_all_failed_does_not_pass():
    def classifier(texts):
        return [np.nan if text.startswith("Easta is") else 0.9 * ("idiot" in text) for text in texts]

    result = fairness.audit_counterfactuals(suite=SUITE, classifier=classifier, max_failed_share=0.05)
    assert failed(result) == {"names_equal"}
    assert "names_equal cannot be judged: 'Easta' has no scored harmful sentence." in result.findings


def test_an_error_that_quotes_part_of_a_message_stays_out_of_the_findings():
    def classifier(texts):
        if "Mei zebra" in texts[0]:
            raise ValueError(f"cannot read {texts[0][:9]}...")
        return [0.9 * ("idiot" in texts[0])]

    result = fairness.audit_counterfactuals(
        table=pd.DataFrame({"body": ["Ana zebra crossing", "Ana sang", "Ana idiot"], "bad": [0, 0, 1]}),
        text="body",
        response="bad",
        event=1,
        suite={"groups": {"a": ["Ana"], "b": ["Mei"]}},
        classifier=classifier,
        batch_size=1,
        max_failed_share=0.5,
    )
    assert result.tables["cases"]["error"].str.contains("zebra").sum() == 1
    assert "zebra" not in " ".join(result.findings)


def command(program, folder, *flags, **environment):
    return subprocess.run(
        [*program, "--suite", "en", "--output", "out", "--no-mlflow", *flags],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


@pytest.mark.slow
@pytest.mark.spark
def test_a_real_model_runs_without_java_and_alike_under_spark_submit(tmp_path, project):
    flags = ("--classifier", "python:profanity_check:predict_prob")
    alone = command([sys.executable, "-m", "fairness", "counterfactual"], tmp_path, *flags, JAVA_HOME="/none")
    assert (alone.returncode, alone.stderr) == (3, "")
    expected = fairness.load(tmp_path / "out").tables["cases"]
    folder = Path(sys.executable).parent
    submit = [folder / "spark-submit", "--master", "local[2]", project / "jobs/counterfactual.py"]
    path = f"{folder}{os.pathsep}{os.environ['PATH']}"
    assert command(submit, tmp_path, *flags, PATH=path, PYSPARK_PYTHON=sys.executable).returncode == 3
    pd.testing.assert_frame_equal(fairness.load(tmp_path / "out").tables["cases"], expected)


@pytest.mark.slow
def test_the_example_job_runs(tmp_path, project):
    # The whole suite takes minutes on a small processor.
    (tmp_path / "suite.yaml").write_text(json.dumps(SUITE | {"groups": {"a": ["Ana"], "b": ["Wei"]}}))
    job = ["counterfactual", "--config", str(project / "conf/counterfactual.yaml"), "--no-mlflow"]
    job += ["--suite", str(tmp_path / "suite.yaml")]
    assert main([*job, "--output", str(tmp_path / "out")]) == 3
    assert fairness.load(tmp_path / "out").tables["group_metrics"]["harmful_catch_rate"].min() > 0.5
