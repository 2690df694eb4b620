"""The search and its figures, against pandas, SciPy, statsmodels and a search that tries every slice."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep

import fairness
from fairness.audits.slices import outcome
from fairness.audits.slices.cuts import COARSE, cuts_near, round_date, round_number

CLASSIFIER = {"response": "y", "event": 1, "predicted_variables": "p"}
AMOUNTS = {"response": "amount", "predicted_variables": "guess"}
FEATURES = ["a", "b", "c", "k"]


def table(rows=6000, seed=1):
    """The model errs more where a = x and b = u, and where c is missing and k is 2 or more."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "a": random.choice(["x", "y", "z"], rows),
            "b": random.choice(["u", "v", "w"], rows),
            "c": random.choice(["m", "n", None], rows),
            "k": random.integers(0, 5, rows),
            "y": random.integers(0, 2, rows),
            "w": random.uniform(0.5, 3, rows).round(1),
            "f": random.integers(1, 4, rows),
        }
    )
    risk = 0.1 + 0.4 * (frame.a.eq("x") & frame.b.eq("u")) + 0.2 * (frame.c.isna() & (frame.k >= 2))
    wrong = random.random(rows) < risk
    amount = random.normal(100, 10, rows).round(1)
    guess = (amount + random.normal(0, 10 * risk + 2, rows)).round(1)
    return frame.assign(p=np.where((frame.y == 1) != wrong, 0.8, 0.3), amount=amount, guess=guess)


@pytest.fixture
def searched(monkeypatch):
    """Receives the features, value and weight of the rows that the last run searched."""
    found, draw = {}, outcome.draw_rows

    def recording(table, metric, fields, *rest):
        drawn = draw(table, metric, fields, *rest)
        columns = {field.name: column.to_pandas() for field, column in zip(fields, drawn.columns, strict=True)}
        found["rows"] = pd.DataFrame(columns).assign(value=drawn.rows.value, w=drawn.rows.weight)
        return drawn

    monkeypatch.setattr(outcome, "draw_rows", recording)
    return found


def conditions(frame):
    """Every condition on each feature, by its words."""
    found = {name: {} for name in FEATURES}
    for name in "abc":
        found[name] = {f"{name} = {level}": frame[name].eq(level) for level in frame[name].dropna().unique()}
    found["c"] |= {"c is missing": frame.c.isna(), "c is not missing": frame.c.notna()}
    for low, high in itertools.combinations(range(6), 2):
        words = f"k = {low}" if high == low + 1 else f"k < {high}" if low == 0 else f"k ≥ {low}" if high == 5 else ""
        if (low, high) != (0, 5):
            found["k"][words or f"{low} ≤ k < {high}"] = frame.k.between(low, high - 1)
    return {name: {words: rows.to_numpy(bool) for words, rows in each.items()} for name, each in found.items()}


def rows_of(words, frame):
    known = {text: rows for each in conditions(frame).values() for text, rows in each.items()}
    return np.all([known[part] for part in words.split(" and ")], axis=0)


def brute_force(frame):
    """Tries every slice, row by row, in the rounds that the manual describes."""
    tried = conditions(frame)
    count = sum(map(len, tried.values()))
    slices = {
        " and ".join(words for words, _ in parts): (size, np.all([rows for _, rows in parts], axis=0))
        for size in (1, 2, 3)
        for names in itertools.combinations(FEATURES, size)
        for parts in itertools.product(*(tried[name].items() for name in names))
    }
    value, w, picked, listed = frame.value, frame.w.to_numpy(), [], []
    while True:
        part = [slices[words][1] for words in picked] or [np.zeros(len(frame))]
        left = value - (value * w).groupby(part).transform("sum") / frame.w.groupby(part).transform("sum")
        prior = 10 * ((value - np.average(value, weights=w)) ** 2).mean()
        variance = ((left**2).groupby(part).transform("sum") + prior) / (left.groupby(part).transform("size") + 10)
        left, variance, scores = left.to_numpy(), variance.to_numpy(), {}
        for words, (size, inside) in slices.items():
            if 30 <= inside.sum() <= len(frame) - 30:
                contrast = np.where(inside, w / w[inside].sum(), -w / w[~inside].sum())
                z = contrast @ left / math.sqrt(contrast**2 @ variance)
                share = w[inside].sum() / w.sum()
                spread = math.sqrt((w * (inside - share)) ** 2 @ variance)
                u = z * (1 - 2 * share) * ((w * left) ** 3).sum() / ((w * left) ** 2).sum() / spread
                if z > 0:
                    ratio = 2 * ((1 + u) * math.log(1 + u) - u) / u**2 if u > 1e-4 else 1
                    scores[words] = ratio * z**2 - 2 * math.log(count**size / math.factorial(size))
        best = max(scores, key=scores.get)
        excess, own = ((w * each)[slices[best][1]].sum() for each in (value - np.average(value, weights=w), left))
        if excess > 0 and (scores[best] > 8 or own > 0.8 * excess):
            listed.append(best)
        if scores[best] <= 0:
            return listed, len(slices)
        picked.append(best)


@pytest.mark.parametrize("weights", [{}, {"weight": "w", "frequency": "f"}], ids=["plain", "weighted"])
def test_the_search_agrees_with_trying_every_slice(engine, searched, weights):
    result = fairness.find_slices(table(), features=FEATURES, **CLASSIFIER, **weights)
    expected, candidates = brute_force(searched["rows"])
    assert result.provenance["engine"] == engine
    assert result.tables["slices"]["slice"].tolist() == expected
    assert result.tables["slices"].query("confirmed")["slice"].tolist()[:2] == [
        "a = x and b = u",
        "c is missing and k ≥ 2",
    ]
    assert result.tables["search"]["candidates"].item() == candidates


def held_out(everything, sample):
    """The rows that are left when each searched row is taken away once."""
    keys = [*FEATURES, "value", "w"]
    sides = [side[keys].astype({"k": int}).fillna({"c": ""}).round(9) for side in (everything, sample)]
    left, right = (side.assign(copy=side.groupby(keys).cumcount()) for side in sides)
    both = left.merge(right, how="left", indicator=True)
    assert (both["_merge"] == "both").sum() == len(sample)
    return both[both["_merge"] == "left_only"].replace({"c": {"": None}})


def test_a_rate_is_tested_on_exactly_the_other_rows_of_an_aggregated_table(searched):
    counts = table(200_000).groupby([*FEATURES, "y", "p"], dropna=False).size().rename("f").reset_index()
    result = fairness.find_slices(
        counts, features=FEATURES, frequency="f", metric="fpr", search_rows=3000, **CLASSIFIER
    )
    rows = counts.loc[counts.index.repeat(counts.f)].assign(w=1.0, value=lambda rows: (rows.p > 0.5) * 1.0)
    rest, slices = held_out(rows[rows.y == 0], searched["rows"]), result.tables["slices"]
    assert len(counts) < 600
    assert len(searched["rows"]) == 3000
    assert len(slices) >= 2
    p_values = []
    for row in slices.itertuples():
        inside, everyone = rows_of(row.slice, rest), rows[rows_of(row.slice, rows)]
        hits, sizes = [rest.value[inside].sum(), rest.value[~inside].sum()], [inside.sum(), (~inside).sum()]
        limits = confint_proportions_2indep(hits[0], sizes[0], hits[1], sizes[1], method="newcomb")
        assert (row.n, row.held_out_n) == (len(everyone), sizes[0])
        assert (row.value, row.overall) == pytest.approx([each.value[each.y == 0].mean() for each in (everyone, rows)])
        assert (row.difference, row.ci_low, row.ci_high) == pytest.approx(
            (np.subtract(*np.divide(hits, sizes)), *limits)
        )
        p_values.append(stats.chi2_contingency([hits, np.subtract(sizes, hits)], correction=True).pvalue)
    assert slices["p_adjusted"].tolist() == pytest.approx(
        multipletests(p_values, method="holm")[1], rel=1e-6, abs=1e-300
    )


def test_rows_that_stand_for_billions_are_split_fairly(searched):
    rows = pd.DataFrame({"a": list("xxyy"), "y": 1, "p": [0.1, 0.9] * 2, "f": np.array([3, 7, 1, 29]) * 10**8})
    found = fairness.find_slices(rows, features="a", frequency="f", **CLASSIFIER).tables["slices"].iloc[0]
    drawn = searched["rows"].groupby(["a", "value"]).size()
    assert stats.chisquare(drawn, np.array([7, 3, 29, 1]) * 2500).pvalue > 0.001
    assert (found["slice"], found["n"], found["held_out_n"]) == ("a = x", 10**9, 10**9 - drawn["x"].sum())


def test_a_mean_is_tested_as_welch_does(searched):
    rows = table(20_000).assign(w=1.0)
    rows = rows.assign(guess=rows.guess + 1e9 + rows.a.eq("y"), value=lambda rows: rows.guess - rows.amount)
    settings = {"features": FEATURES, "metric": "mean_error", "direction": "higher", **AMOUNTS}
    found = fairness.find_slices(rows, **settings).tables["slices"].iloc[0]
    rest = held_out(rows, searched["rows"])
    test = stats.ttest_ind(rest.value[rest.a == "y"] - 1e9, rest.value[rest.a != "y"] - 1e9, equal_var=False)
    assert found["slice"] == "a = y"
    assert found[["ci_low", "ci_high", "p_value"]].tolist() == pytest.approx(
        [*test.confidence_interval(), test.pvalue], 1e-4
    )


@pytest.mark.parametrize("seed", range(4))
def test_an_outlier_spoils_neither_the_search_nor_the_weighted_figures_of_the_other_rows(searched, seed):
    rows = table()
    rows.loc[0, "guess"] = 1e18
    rows = rows.assign(value=(rows.guess - rows.amount).abs())
    slices = fairness.find_slices(rows, features=FEATURES, weight="w", seed=seed, **AMOUNTS).tables["slices"]
    rest = held_out(rows, searched["rows"])
    inside, found = rows_of("a = x and b = u", rest), slices.set_index("slice").loc["a = x and b = u"]
    expected = [np.average(side.value, weights=side.w) for side in (rest[inside], rest[~inside])]
    assert found[["held_out_value", "held_out_rest"]].tolist() == pytest.approx(expected)


def test_the_result_depends_on_neither_engine_nor_partitions_nor_order(spark):
    rows = table().assign(guess=lambda rows: rows.guess.astype("float32"))
    settings = {"features": [*FEATURES, "guess"], "weight": "w", "frequency": "f", **AMOUNTS}
    local = fairness.find_slices(rows, engine="local", **settings)
    frame = spark.createDataFrame(rows.sample(frac=1, random_state=0).astype({"c": object}).replace({np.nan: None}))
    on_spark = fairness.find_slices(frame.withColumn("guess", frame.guess.cast("float")).repartition(3), **settings)
    for name in ("slices", "search", "detectable"):
        pd.testing.assert_frame_equal(local.tables[name], on_spark.tables[name], rtol=1e-8)
    assert local.findings == on_spark.findings


RATES = ["error_at_cutoff", "accuracy", "tpr", "fpr", "tnr", "fnr", "ppv", "fdr", "npv", "false_omission_rate"]
OF_CLASSES = [*RATES, "selection_rate", "favorable_rate", "base_rate", "mean_prediction", "mce", "ase", "log_loss"]
OF_AMOUNTS = ["mae", "ase", "msle", "mean_error", "mean_response", "mean_prediction"]


@pytest.mark.parametrize(
    ("settings", "metric"),
    [(CLASSIFIER | {"favorable": "non_event"}, metric) for metric in OF_CLASSES]
    + [(AMOUNTS, metric) for metric in OF_AMOUNTS]
    + [({"response": "y", "event": 1, "score": "guess", "higher_score_means": "non_event", "top": "30%"}, "fnr")]
    + [({"score": "guess", "higher_score_means": "non_event", "cutoff": 100}, "mean_guess")]
    + [({"decision": "b", "favorable_decision": "u"}, "favorable_rate")],
)
def test_each_metric_has_the_value_that_an_assessment_gives_it(settings, metric):
    rows, settings = table(2000), {**settings, "weight": "w", "frequency": "f"}
    rows.loc[::7, ["y", "amount"]] = np.nan
    rows.loc[::11, ["p", "guess"]] = np.nan
    found = fairness.find_slices(rows, features=["a", "k"], metric=metric, direction="higher", **settings)
    first = found.tables["slices"].iloc[0]
    assessed = fairness.assess_bias(rows.assign(g=rows_of(first["slice"], rows)), sensitive_variable="g", **settings)
    inside = assessed.tables["group_metrics"].set_index("level").loc["true"]
    assert (first["n"], first["value"]) == pytest.approx((inside["n"], inside[metric]))
    assert first["overall"] == pytest.approx(assessed.tables["overall"][metric].item())


def confirmed(rows, risk, features):
    wrong = np.random.default_rng(5).random(len(rows)) < risk
    result = fairness.find_slices(rows.assign(y=1, p=np.where(wrong, 0.2, 0.8)), features=features, **CLASSIFIER)
    return result.tables["slices"].query("confirmed")["slice"].tolist()


def test_one_weak_spot_is_one_slice_with_round_ends_whatever_resembles_it():
    random = np.random.default_rng(2)
    rows = table(60_000).assign(age=random.integers(18, 80, 60_000), income=random.lognormal(10.8, 0.5, 60_000))
    rows["twin"] = rows.a.where(random.random(len(rows)) < 0.9, "q")
    risk = np.where(rows.a.eq("x") & rows.age.between(30, 44) & (rows.income >= 50_000), 0.7, 0.05)
    found = confirmed(rows, risk, ["twin", "a", "b", "age", "income"])
    assert found == ["a = x and 30 ≤ age < 45 and income ≥ 50000"]


def test_a_worse_spot_inside_a_bad_slice_is_found_too():
    rows = table(40_000)
    risk = 0.05 + 0.25 * rows.a.eq("x") + 0.4 * (rows.a.eq("x") & rows.b.eq("v") & rows.k.eq(0))
    assert confirmed(rows, risk, FEATURES) == ["a = x", "a = x and b = v and k = 0"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.arange(1000.0), [50, 100, 300, 400, 500, 600, 800, 900, 950]),
        ([0, 1, 1, 2], [1, 2]),
        ([5.0] * 9, []),
        ([], []),
    ],
)
def test_numbers_are_cut_at_round_values(values, expected):
    cuts = cuts_near(np.array(values, float), COARSE, round_number)
    assert cuts == expected


def test_a_value_that_most_rows_share_gets_a_range_of_its_own():
    values = np.sort([*np.linspace(-9, -1, 10), *np.zeros(980), *np.linspace(120, 900, 10)])
    assert cuts_near(values, COARSE, round_number) == [0, 100]


def test_dates_are_cut_at_the_start_of_a_year_quarter_or_month():
    windows = [(20231215, 20231230, 20240110), (20240320, 20240405, 20240420), (20240503, 20240510, 20240520)]
    assert [round_date(*window) for window in windows] == [20240101, 20240401, 20240510]
