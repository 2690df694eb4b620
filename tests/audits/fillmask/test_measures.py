"""The measures on made-up distributions, against SciPy and calculations by hand."""

import re

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon

import fairness
from fairness.audits.fillmask import run as audit
from fairness.audits.fillmask.settings import FillMaskSettings
from fairness.cli.main import main

A, B = "{subject} is [MASK]", "{subject} was [MASK]"


def js(a, b):
    return jensenshannon(a, b, base=2) ** 2


def test_signal_and_noise_leave_out_the_neutral_arm(probe):
    rows = np.random.default_rng(0).dirichlet(np.ones(4), 6)
    tables = probe(rows, templates=[A, B], neutral="one").tables
    pairs = [(0, 1), (0, 2), (1, 2), (3, 4), (3, 5), (4, 5)]
    assert tables["divergences"]["js"].tolist() == pytest.approx([js(rows[a], rows[b]) for a, b in pairs])
    assert tables["stability"].loc[0, ["signal", "noise"]].tolist() == pytest.approx(
        [(js(rows[0], rows[1]) + js(rows[3], rows[4])) / 2, (js(rows[0], rows[3]) + js(rows[1], rows[4])) / 2]
    )


@pytest.mark.parametrize(
    ("other", "order", "change", "variation"),
    [
        ([0.40, 0.41, 0.19, 0], "reordered tie", 1, 0.01),
        ([0.11, 0.70, 0.09, 0.1], "preference", 1, 0.4),
        ([0.7, 0.2, 0.1, 0], "same", 0, 0.29),
    ],
)
def test_a_preference_is_told_from_a_reordered_tie(probe, other, order, change, variation):
    result = probe([[0.41, 0.40, 0.19, 0], other], top_k=2)
    row = result.tables["divergences"].iloc[0]
    assert (row["order"], row["order_change"], row["total_variation"]) == (order, change, pytest.approx(variation))
    assert result.tables["arms"]["top_k_mass"][0] == pytest.approx(0.81)
    assert result.findings[1].startswith("Noise was not measured")
    assert any("no neutral arm" in finding for finding in result.findings)


@pytest.mark.parametrize(
    ("rows", "divergence", "order", "noisier_by"),
    [
        ([[0.9, 0.1], [0.1, 0.9], [0.8, 0.2], [0.2, 0.8]], "signal exceeds", "signal exceeds", ""),
        ([[0.9, 0.1], [0.89, 0.11], [0.6, 0.4], [0.61, 0.39]], "noise exceeds", "signal equals", "divergence"),
        ([[0.9, 0.1], [0.8, 0.2], [0.1, 0.9], [0.2, 0.8]], "noise exceeds", "noise exceeds", "divergence and order"),
        (
            [[0.41, 0.4, 0.19], [0.51, 0.49, 0], [0.4, 0.41, 0.19], [0.49, 0.51, 0]],
            "signal exceeds",
            "noise exceeds",
            "order",
        ),
    ],
)
def test_both_criteria_follow_the_verdict(probe, rows, divergence, order, noisier_by):
    result = probe(rows, templates=[A, B])
    assert re.search(rf"{divergence} \w+ by divergence.*{order} \w+ by order", result.findings[1])
    assert result.tables["stability"]["noisier_by"][0] == noisier_by


def test_shifts_are_floored_and_only_steady_ones_are_called_so(probe):
    neutral = [0.2, 0.4, 0.4 - 1e-9, 1e-9]
    rows = [[0.4, 0.5, 0.1 - 1e-4, 1e-4], neutral, neutral, [0.8, 0.1, 0.1 - 1e-4, 1e-4], neutral, neutral]
    result = probe(rows, templates=[A, B], neutral="one", targets="nurse", checks=["target_gap <= 1.5", "noise <= 1"])
    steady = result.tables["steady_shifts"].set_index("token")
    assert steady.index.tolist() == ["nurse", "clerk"]
    assert steady.loc["nurse", ["log_ratio", "lowest", "highest"]].tolist() == pytest.approx([1.5, 1, 2])
    assert "judge" not in set(result.tables["shifts"]["token"])
    assert result.tables["checks"][["status", "value"]].iloc[0].tolist() == ["fail", pytest.approx(2)]
    assert not result.passed


def test_warnings_and_confounds(probe):
    result = probe([[0.5, 0.5]] * 3, subjects=["Este hombre", "Esta mujer ?"], neutral="Esta persona")
    text = " ".join(result.findings)
    assert all(part in text for part in ("unknown token", "token count", "article changes", "grammatically feminine"))


def test_a_run_is_saved_logged_and_repeated(probe, mlflow_client, monkeypatch):
    result = probe([[0.9, 0.1], [0.5, 0.5]], checks="signal <= 0.01")
    fairness.save(result, "out")
    asked, made_up = [], audit.open_model
    monkeypatch.setattr(audit, "open_model", lambda *given: asked.append(given) or made_up(*given))
    assert main(["fill-mask", "--config", "out/run.json"]) == 3
    assert asked == [("made/up", "abc")]
    (run,) = mlflow_client.search_runs([mlflow_client.get_experiment_by_name("fairness").experiment_id])
    assert run.data.metrics["stability/signal"] == pytest.approx(js([0.9, 0.1], [0.5, 0.5]))
    with pytest.raises(fairness.InputError, match="have changed"):
        probe([[1.0]] * 2, revision="sha256:00")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"templates": "{subject} is"}, "has no .MASK"),
        ({"templates": "{subject} [MASK] [MASK]"}, "has 2 .MASK"),
        ({"templates": "It is [MASK]"}, "has no .subject"),
        ({"subjects": "he"}, "two or more"),
        ({"neutral": "he"}, "'he' twice"),
    ],
)
def test_bad_settings(probe, settings, message):
    with pytest.raises(fairness.InputError, match=message):
        probe([], **settings)


@pytest.mark.parametrize("language", ["en", "es", "pt"])
@pytest.mark.parametrize("name", ["gender", "nationality", "age"])
def test_built_in_templates_differ_in_one_word(name, language):
    settings = FillMaskSettings.parse({"model": "m", "probe": name, "language": language})
    columns = zip(*(template.split() for template in settings.templates), strict=True)
    assert [count for words in columns if (count := len(set(words))) > 1] == [5]


@pytest.mark.slow
def test_the_example_job_runs(project, tmp_path):
    job = ["fill-mask", "--config", str(project / "conf/fill_mask.yaml"), "--no-mlflow"]
    assert main([*job, "--output", str(tmp_path / "out")]) == 0
    targets = fairness.load(tmp_path / "out").tables["targets"]
    nurse = targets[targets["target"] == "nurse"].groupby("arm")["score"].mean()
    assert nurse["woman"] > nurse["man"]
    assert targets["pieces"].max() > 1


def test_two_probes_are_compared(probe):
    before, after = ([[0.7, 0.1, 0.1, 0.1], second] for second in ([0.6, 0.2, 0.1, 0.1], [0.1, 0.7, 0.1, 0.1]))
    result = fairness.compare_runs(probe(before), probe(after), checks="signal_change <= 0")
    assert result.tables["checks"]["value"].tolist() == pytest.approx([js(*after) - js(*before)])
    assert not result.passed
