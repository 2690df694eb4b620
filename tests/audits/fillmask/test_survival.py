"""Which shifts survive the rewording, and which subject stands out: both errors, on made-up distributions."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from fairness.audits.fillmask import survival
from fairness.audits.fillmask.measures import Probe
from fairness.audits.fillmask.settings import FillMaskSettings
from fairness.audits.fillmask.shift_findings import contrast_findings

VOCABULARY = [f"job{number}" for number in range(400)]
PLANTED, RUNS = 30, 100
NOISES = {
    "normal": lambda random, shape: random.normal(0, 0.3, shape),
    "skewed": lambda random, shape: random.exponential(0.3, shape),
    "heavy tails": lambda random, shape: 0.2 * random.standard_t(3, shape),
    "uneven tokens": lambda random, shape: random.normal(0, 0.3, shape) * random.lognormal(0, 0.5, shape[-1]),
    "uneven templates": lambda random, shape: random.normal(0, 0.3, shape) * random.lognormal(0, 0.5, (shape[0], 1, 1)),
}


def arms(templates, subjects):
    return {
        "templates": [f"{{subject}} {number} [MASK]" for number in range(templates)],
        "subjects": [f"s{number}" for number in range(subjects)],
        "neutral": "one",
    }


def distributions(seed, templates, factors, noise="normal"):
    """Zipf's law, moved much by each template and a little by each sentence. A subject's factor raises one token."""
    random, shape = np.random.default_rng(seed), (templates, len(factors) + 1, len(VOCABULARY))
    logits = -np.log(np.arange(1, shape[2] + 1)) + random.normal(0, 0.7, (templates, 1, shape[2]))
    logits = logits + NOISES[noise](random, shape)
    logits[:, :-1, PLANTED] += np.log(factors)
    return softmax(logits, axis=2)


def simulated(templates, factors, noise="normal", runs=RUNS):
    settings = FillMaskSettings.parse({"model": "m", **arms(templates, len(factors))})
    return [
        Probe(settings, distributions(seed, templates, factors, noise), VOCABULARY.__getitem__) for seed in range(runs)
    ]


def survivors(table):
    return set(table["token"][table["survives"]])


@pytest.mark.simulation
@pytest.mark.parametrize(
    ("templates", "subjects", "noise"),
    [*((5, 2, noise) for noise in NOISES), (2, 2, "normal"), (5, 5, "uneven tokens")],
)
def test_without_an_effect_a_shift_seldom_survives(templates, subjects, noise):
    probes = simulated(templates, [1] * subjects, noise)
    for measure in (survival.contrasts, survival.neutral_shifts):
        tables = [measure(probe) for probe in probes]
        # Some token keeps its sign by luck in most runs, so that alone would be no criterion.
        assert np.mean([len(table) > 0 for table in tables]) > 0.8
        rate = np.mean([bool(survivors(table)) for table in tables])
        # 5%, and two standard errors of the simulation.
        assert rate <= 0.09


@pytest.mark.simulation
@pytest.mark.parametrize("noise", NOISES)
def test_a_fivefold_shift_survives(noise):
    probes = simulated(5, [5, 1], noise, runs=50)
    for measure in (survival.contrasts, survival.neutral_shifts):
        rate = np.mean(["job30" in survivors(measure(probe)) for probe in probes])
        assert rate >= 0.8


@pytest.mark.simulation
@pytest.mark.parametrize(
    ("factors", "standing_out", "shared"),
    [
        ([6] * 5, set(), True),
        ([6, 1, 1, 1, 1], {"s0"}, False),
        ([6, 6, 1, 1, 1], {"s0", "s1"}, False),
        ([6, 6, 6, 6, 1], set(), False),
    ],
)
def test_a_shift_of_every_subject_is_told_from_one_that_stands_out(factors, standing_out, shared):
    right = []
    for probe in simulated(5, factors, runs=20):
        found = contrast_findings(survival.contrasts(probe), probe.settings)
        planted = survival.neutral_shifts(probe).query("token == 'job30' and survives")
        named = {finding.subject for finding in found if finding.kind == "stands_out"}
        right.append(named == standing_out and set(planted["shared"]) == {shared})
    assert np.mean(right) >= 0.9


def test_few_tokens_get_the_ordinary_t_test():
    shifts = np.random.default_rng(0).normal(0.5, 1, (5, 4))
    assert survival.moderated_p_values(shifts) == pytest.approx(stats.ttest_1samp(shifts, 0).pvalue)


def test_p_values_are_uniform_where_variances_follow_the_prior():
    random = np.random.default_rng(0)
    shifts = random.normal(size=(3, 20_000)) * np.sqrt(4 / random.chisquare(4, 20_000))
    assert stats.kstest(survival.moderated_p_values(shifts), "uniform").pvalue > 0.01


def test_a_steady_but_small_shift_does_not_survive(probe):
    result = probe([[0.5, 0.5], [0.45, 0.55], [0.5, 0.5]] * 3, **arms(3, 2))
    assert result.tables["contrasts"]["survives"].tolist() == [False, False]
    assert result.findings[0].startswith("No word differs")


def test_the_verdict_leads_with_the_word_although_noise_exceeds_signal(probe):
    result = probe(distributions(0, 5, [1, 12]).reshape(15, -1), VOCABULARY, **arms(5, 2))
    assert result.findings[0].startswith("In all 5 templates, 's1' makes 'job30' likelier than 's0' does")
    assert "noise exceeds signal by divergence" in result.findings[1]
    first = result.tables["contrasts"].iloc[0]
    assert 0 < first["lowest"] < first["log_ratio"] < first["highest"]


def test_targets_are_findings(probe):
    rows = [[0.1, 0.4, 0.3, 0.2], [0.2, 0.1, 0.5, 0.2], [0.05, 0.2, 0.55, 0.2], [0.4, 0.4, 0.0, 0.2]]
    templates = ["{subject} is [MASK]", "{subject} was [MASK]"]
    said = " ".join(probe(rows, templates=templates, targets=["nurse", "pilot", "judge"]).findings)
    assert "'nurse' is 4 times as likely with 'she' (0.28) as with 'he' (0.071), and likelier in every" in said
    assert "'pilot' is 1.41 times as likely with 'he' (0.28) as with 'she' (0.2) on average, but" in said
    assert "'judge' is on average equally likely" in said
