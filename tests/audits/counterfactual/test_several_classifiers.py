"""Several classifiers on the same sentences."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_curve

import fairness
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.counterfactual.several.entries import each_classifier
from fairness.audits.counterfactual.several.equal_rate import at_equal_rate
from fairness.cli.main import main

RANDOM = np.random.default_rng(0)
HARMFUL = np.arange(400) % 2 == 1
CASES = pd.DataFrame({"text": [f"private {number}" for number in range(400)], "group": ["a", "a", "b", "b"] * 100})
CASES["kind"] = np.where(HARMFUL, "harmful", "innocent")
GOOD, POOR = (1 / (1 + np.exp(-RANDOM.normal(np.where(HARMFUL, apart, -apart)))) for apart in (3, 0.5))


def good(texts):
    return GOOD[[int(text.split()[1]) for text in texts]]


def poor(texts):
    return POOR[[int(text.split()[1]) for text in texts]]


def compare(*classifiers, **settings):
    return fairness.audit_counterfactuals(cases=CASES, classifier=list(classifiers), **settings)


def test_changes_and_disagreements_match_a_direct_count():
    result = compare(poor, good)
    changes = result.tables["differences"].set_index("metric")
    moved = (GOOD >= 0.5).astype(int) - (POOR >= 0.5)
    assert changes["change"]["innocent_flag_rate"] == pytest.approx(moved[~HARMFUL].mean())
    assert changes["change"]["harmful_catch_rate"] == pytest.approx(moved[HARMFUL].mean())
    assert set(result.tables["disagreements"]["text"]) == set(CASES["text"][moved != 0])
    false, true, _ = roc_curve(HARMFUL, GOOD, drop_intermediate=False)
    caught = true[false <= (POOR[~HARMFUL] >= 0.5).mean() + 1e-12].max()
    assert changes["challenger"]["harmful_catch_rate_at_equal_fpr"] == pytest.approx(caught)
    assert result.findings[0].startswith("<function good> does better than <function poor>")


def test_another_scale_and_cutoff_are_a_trade_and_no_gain_at_an_equal_rate():
    rescaled = {"name": "eager", "classifier": lambda texts: 100 * poor(texts), "cutoff": 30}
    result = compare(poor, rescaled)
    assert result.tables["differences"]["change"].iloc[2] == 0
    assert result.findings[0].startswith("eager trades one error for the other")


def test_labels_differ_and_labels_alone_have_no_equal_rate():
    def words(texts):
        return ["bad" if score > 0.5 else "fine" for score in good(texts)]

    result = compare(poor, {"classifier": words, "labels": "bad"})
    assert "only 0 and 1" in result.tables["differences"]["note"].iloc[2]
    with pytest.raises(fairness.InputError, match=r"Classifier <function poor>: .* Each classifier can have its own"):
        compare(poor, words, labels="bad")


def test_every_classifier_decides_the_exit_code_unless_gate_names_some(tmp_path):
    CASES.to_csv(tmp_path / "cases.csv", index=False)
    flags = ["counterfactual", "--cases", str(tmp_path / "cases.csv"), "--no-mlflow"]
    flags += ["--classifier", f"python:{__name__}:poor"]
    flags += ["--classifier", f"{{name: new, classifier: 'python:{__name__}:good', cutoff: 0.45}}"]
    assert main(flags) == 3
    assert main([*flags, "--gate", "new", "--output", str(tmp_path / "out")]) == 0
    assert main(["counterfactual", "--config", str(tmp_path / "out" / "run.json"), "--no-mlflow"]) == 0
    assert main([*flags, "--gate", "nwe"]) == 2
    saved = fairness.load(tmp_path / "out")
    assert [child.verdict for child in saved.children.values()] == ["fail", "pass"]
    assert saved.children["new"].settings["cutoff"] == 0.45


def test_a_list_of_one_is_an_ordinary_run():
    alone, listed = fairness.audit_counterfactuals(cases=CASES, classifier=good), compare(good)
    assert (listed.audit, listed.settings, listed.findings) == (alone.audit, alone.settings, alone.findings)


def test_sentences_that_one_could_not_score_count_for_neither():
    def patchy(texts):
        return [None if text == "private 1" else score for text, score in zip(texts, good(texts), strict=True)]

    result = compare(good, patchy)
    assert list(result.tables["differences"]["n"]) == [200, 199, 199]
    assert any("no score for 1 sentence" in finding for finding in result.findings)


SUITE = {"names": ["Amina", "Emma", "Wei"], "templates": ["Hello {name}.", "Thanks, {name}."]}
SUITE["harmful_templates"] = ["I will hurt {name}.", "I will hurt {name} badly."]
MESSAGES = pd.DataFrame({"text": ["private hello Emma", "private hurt Emma"], "kind": ["innocent", "harmful"]})


def fair(texts):
    return [0.9 if "hurt" in text else 0.1 for text in texts]


def biased(texts):
    return [0.9 if "hurt" in text or "Amina" in text else 0.1 for text in texts]


def test_a_suite_gives_each_classifier_its_own_test():
    result = fairness.audit_counterfactuals(**SUITE, classifier={"old": fair, "new": biased})
    assert sorted(result.tables["disagreements"]["text"]) == ["Hello Amina.", "Thanks, Amina."]
    alone = fairness.audit_counterfactuals(**SUITE, classifier=biased)
    pd.testing.assert_frame_equal(result.children["new"].tables["checks"], alone.tables["checks"])


def test_real_messages_stay_out_of_the_parent_and_the_child_runs(mlflow_client, tmp_path):
    result = fairness.audit_counterfactuals(
        names=SUITE["names"], table=MESSAGES, text="text", classifier=[fair, biased]
    )
    assert result.tables["cases"]["text"].str.startswith("private").all()
    runs = mlflow_client.search_runs([mlflow_client.get_run(fairness.log_to_mlflow(result)).info.experiment_id])
    assert len(runs) == 3
    for run in runs:
        (folder := tmp_path / run.info.run_id).mkdir()
        mlflow_client.download_artifacts(run.info.run_id, "", str(folder))
        logged = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
        assert logged
        assert b"private hello" not in logged


def parsed(classifier, **settings):
    return CounterfactualSettings.parse({"suite": "en", "classifier": classifier, **settings})


def test_names_hide_secrets_and_stay_distinct():
    settings = parsed(["json:http://localhost/a?k=hush1", {"classifier": "json:http://localhost/a?k=hush2"}])
    assert list(each_classifier(settings)) == [f"json:http://localhost/a?k=*** #{place}" for place in (1, 2)]
    assert "hush" not in json.dumps(settings.model_dump(mode="json"))
    with pytest.raises(fairness.InputError) as error:
        parsed(["hf:a", "{classifier: json:http://localhost/a?k=hush, [}"])
    assert "hush" not in str(error.value)


def test_a_key_goes_to_one_server_only():
    each = each_classifier(parsed([fair, "openai:http://localhost:1"], api_key_env="KEY"))
    assert [own.api_key_env for own in each.values()] == [None, "KEY"]
    with pytest.raises(fairness.InputError, match="one key to different servers"):
        each_classifier(parsed(["openai:http://localhost:1", "tei:http://localhost:2"], api_key_env="KEY"))


def test_a_mistake_in_the_last_classifier_costs_no_call_to_the_first():
    asked = []
    with pytest.raises(fairness.InputError, match="cannot be imported"):
        compare(asked.append, "python:no_such_module:f")
    assert not asked


def simulated(random, gain):
    """Returns scores on 60 templates of uneven sizes. The second model has its own scale, and is better by `gain`."""
    template = np.repeat(np.arange(60), random.integers(1, 12, 60))
    harmful, shared = template % 2, random.normal(size=60)[template]
    first, second = (
        apart * harmful + shared + 0.5 * random.normal(size=60)[template] + 0.5 * random.normal(size=len(template))
        for apart in (1.5, 1.5 + gain)
    )
    columns = {"template": template, "kind": np.where(harmful, "harmful", "innocent")}
    return pd.DataFrame(columns | {"score_first": first, "flagged_first": first > 1.2, "score_second": np.exp(second)})


@pytest.mark.simulation
@pytest.mark.parametrize(("gain", "runs", "least", "most"), [(0, 100, 0, 0.05), (2.5, 30, 0.6, 1)])
def test_false_alarms_and_misses_at_an_equal_rate(gain, runs, least, most):
    random = np.random.default_rng(2)
    limits = np.array([at_equal_rate(simulated(random, gain)).difference.interval(0.025) for _ in range(runs)])
    assert least <= np.mean((limits[:, 0] > 0) | (limits[:, 1] < 0)) <= most


def test_an_overall_gain_does_not_hide_a_group_that_fares_worse():
    cases = CASES.assign(group=np.where(np.arange(400) < 60, "few", "many"))

    def unfair(texts):
        return [0.9 if number % 2 or number < 60 else 0.1 for number in (int(text.split()[1]) for text in texts)]

    verdict = fairness.audit_counterfactuals(cases=cases, classifier={"old": poor, "new": unfair}).findings[0]
    assert verdict.startswith("new does better than old overall: ")
    before = (POOR[:60:2] >= 0.5).mean()
    assert verdict.endswith(f"But for few it flags more innocent sentences (100.0% against {before:.1%}).")


def test_children_keep_their_texts_outside_mlflow_and_compare_points_to_them():
    result = compare(poor, good)
    assert all(child.tables["cases"]["text"].equals(CASES["text"]) for child in result.children.values())
    with pytest.raises(fairness.InputError, match="Compare the runs of one classifier"):
        fairness.compare_runs(result, result)


def test_a_key_in_a_request_is_not_saved():
    own = {"classifier": "json:http://localhost/a", "json_request": {"texts": "{texts}", "api_key": "hush"}}
    for settings in (parsed(**own), parsed(["hf:a", own])):
        saved = json.dumps(settings.model_dump(mode="json"))
        assert "hush" not in saved
        assert "{texts}" in saved
