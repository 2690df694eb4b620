"""Computes the tables of an explanation from its fitted models."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from fairness.audits.explain.estimated_groups import NOT_MEASURED
from fairness.audits.explain.features import Feature
from fairness.audits.explain.fitting import Fit, Fitted
from fairness.audits.explain.proxies import least_aucs, proxy_aucs, with_aucs_without_strong, with_strength
from fairness.audits.explain.rows import INTERCEPT, Column
from fairness.audits.explain.settings import ExplainSettings
from fairness.audits.explain.uncertainty import Cautious
from fairness.core.text_values import MISSING_LEVEL
from fairness.core.wording import BETTER, WORSE, counted, listed, quoted
from fairness.stats.estimate import MIN_ROWS, FloatArray
from fairness.stats.pairs import holm
from fairness.stats.regression import contributions

KEYS = ["variable", "level", "reference"]
# Uneven weights or little overlap can leave a gap resting on fewer rows than this, however large its groups are.
_MIN_EFFECTIVE_ROWS = 10
# A waterfall draws this many features, and the others as one step.
_MAX_STEPS = 8
_OF_PROXY = {"auc": "proxy_auc", "strong": "strong_proxy"}
_FIGURES = ["value", "ci_low", "ci_high"]
_LARGEST_COLUMNS = ["variable", "metric", *_FIGURES, "base", "compare", "note"]


def tables_of(fitted: Fitted, settings: ExplainSettings) -> dict[str, pd.DataFrame]:
    """Returns all the tables but `checks`."""
    tail = (1 - settings.confidence) / 2
    gaps = _adjusted_gaps(fitted, settings, tail)
    parts = pd.concat([_contributions(fit, fitted.features) for fit in fitted.fits], ignore_index=True)
    comparisons, names = [fit.model.comparison for fit in fitted.fits], [each.name for each in fitted.features]
    proxies = with_strength(proxy_aucs(fitted.sample, comparisons, names), tail)
    proxies = with_aucs_without_strong(proxies, fitted.sample, comparisons)
    largest = [row for fit in fitted.fits for row in _largest_gaps(fit, proxies, tail)]
    return {
        "adjusted_gaps": gaps,
        "contributions": parts.merge(proxies[[*KEYS, "feature", "auc", "strong"]].rename(columns=_OF_PROXY)),
        "proxies": proxies,
        "largest_gaps": pd.DataFrame(largest, columns=_LARGEST_COLUMNS).astype(dict.fromkeys(_FIGURES, float)),
        "waterfall": _waterfall(gaps, parts, proxies),
        "features": pd.DataFrame([row for fit in fitted.fits for row in _features(fit, fitted.features)]),
        "coefficients": pd.concat([_coefficients(fit, fitted.features) for fit in fitted.fits], ignore_index=True),
    }


def _cautious(fit: Fit) -> dict[str, Cautious]:
    """Returns each figure of a variable's groups, by the name that a check gives it. An odds ratio is its logarithm."""
    model, groups = fit.model, fit.model.comparison.group_lines
    spread, is_binary = model.spreads[model.comparison.target_line], fit.odds is not None
    figures = {
        "adjusted_gap": Cautious.of_gaps(
            model.adjusted.coefficients[groups], fit.adjusted_errors, spread, is_binary=is_binary
        ),
        "raw_gap": Cautious.of_gaps(model.raw.coefficients[groups], fit.raw_errors, spread, is_binary=is_binary),
    }
    if fit.odds:
        degrees_of_freedom = figures["adjusted_gap"].degrees_of_freedom
        figures["odds_ratio"] = Cautious(fit.odds.log_odds, fit.odds.log_odds_error, degrees_of_freedom)
        figures["marginal_effect"] = Cautious(fit.odds.effect, fit.odds.effect_error, degrees_of_freedom)
    return figures


def _keys(fit: Fit) -> pd.DataFrame:
    comparison = fit.model.comparison
    return pd.DataFrame({"variable": comparison.name, "level": comparison.levels, "reference": comparison.reference})


def _adjusted_gaps(fitted: Fitted, settings: ExplainSettings, tail: float) -> pd.DataFrame:
    """Returns each group's gaps. Holm's adjustment runs over the groups of all variables."""
    gaps = pd.concat([_gaps_of_variable(fit, tail) for fit in fitted.fits], ignore_index=True)
    gaps["p_adjusted"] = holm(gaps["p_adjusted"].to_numpy())
    gaps["significant"] = gaps["p_adjusted"] < 2 * tail
    gaps["raw_significant"] = holm(gaps.pop("raw_p_value").to_numpy()) < 2 * tail
    is_better = (gaps["adjusted"] > 0) == (favorable_sign(fitted, settings) > 0)
    has_side = gaps["significant"] & bool(settings.favorable_side)
    return gaps.assign(mark=np.where(has_side, np.where(is_better, BETTER, WORSE), "").astype(object))


def favorable_sign(fitted: Fitted, settings: ExplainSettings) -> int:
    """Returns 1 if a higher target is good for the person, -1 if it is bad, and 0 if that is not known."""
    sign = {"event": 1, "non_event": -1}.get(settings.favorable_side or "", 0)
    return sign if fitted.is_binary else sign * fitted.design.sign


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def _gaps_of_variable(fit: Fit, tail: float) -> pd.DataFrame:
    comparison, figures, z = fit.model.comparison, _cautious(fit), -ndtri(tail)
    raw, adjusted = figures["raw_gap"], figures["adjusted_gap"]
    raw_error, error = np.sqrt(fit.raw_errors.robust_variance), np.sqrt(fit.adjusted_errors.robust_variance)
    rows, reference_rows = (
        np.array(list(map(comparison.rows_of, comparison.levels))),
        comparison.rows_of(comparison.reference),
    )
    effective_rows = fit.adjusted_errors.effective_rows
    gaps = _keys(fit).assign(
        n=rows,
        reference_n=reference_rows,
        **_with_interval("raw", raw.value, z * raw_error),
        adjusted=adjusted.value,
        standard_error=error,
        ci_low=adjusted.value - z * error,
        ci_high=adjusted.value + z * error,
        # An exact fit leaves only rounding in both the gap and its error.
        p_value=np.where(fit.is_exact, adjusted.p_value, 2 * ndtr(-np.abs(adjusted.value) / error)),
        cautious_low=adjusted.value - adjusted.margin(tail),
        cautious_high=adjusted.value + adjusted.margin(tail),
        p_adjusted=adjusted.p_value,
        raw_p_value=raw.p_value,
        effective_n=effective_rows,
        too_small=(np.minimum(rows, reference_rows) < MIN_ROWS) | (effective_rows < _MIN_EFFECTIVE_ROWS),
    )
    if (odds := fit.odds) is None:
        return gaps
    logarithms = _with_interval("odds_ratio", odds.log_odds, z * odds.log_odds_error)
    effects = _with_interval("marginal_effect", odds.effect, z * odds.effect_error)
    return gaps.assign(**{name: np.exp(values) for name, values in logarithms.items()}, **effects)


def _with_interval(name: str, value: FloatArray, margin: FloatArray) -> dict[str, FloatArray]:
    return {name: value, f"{name}_low": value - margin, f"{name}_high": value + margin}


def _contributions(fit: Fit, features: Sequence[Feature]) -> pd.DataFrame:
    """Returns each feature's part in each group's raw gap, the largest first. A feature's columns count as one."""
    model, lines = fit.model, fit.model.feature_lines
    of_columns = contributions(model.moments.products, model.adjusted, model.raw, lines)
    parts = of_columns @ np.eye(len(features))[[model.moments.keys[line].feature for line in lines]]
    raw = model.raw.coefficients[model.comparison.group_lines, None]
    # A share of a gap that is only rounding would be any number.
    has_gap = np.abs(raw) > 1e-12 * model.spreads[model.comparison.target_line]
    shares = parts / np.where(has_gap, raw, np.nan)
    rows = _keys(fit).merge(pd.DataFrame({"feature": [each.name for each in features]}), how="cross")
    order = np.argsort(-np.abs(parts), kind="stable") + len(features) * np.arange(len(parts))[:, None]
    return rows.assign(contribution=parts.ravel(), share=shares.ravel()).iloc[order.ravel()]


@np.errstate(over="ignore")
def _largest_gaps(fit: Fit, proxies: pd.DataFrame, tail: float) -> Iterator[list[object]]:
    """Yields each figure's largest size among a variable's groups. An odds ratio under 1 counts as its inverse."""
    comparison = fit.model.comparison
    for metric, figures in _cautious(fit).items():
        if np.isnan(figures.value).all():
            reason = NOT_MEASURED if comparison.is_estimated else "the logit has no finite solution"
            yield [comparison.name, metric, np.nan, np.nan, np.nan, None, None, reason]
            continue
        at, low, high = figures.largest_size(tail)
        sizes, pair = np.array([abs(figures.value[at]), low, high]), (comparison.reference, comparison.levels[at])
        sizes = np.exp(sizes) if metric == "odds_ratio" else sizes
        yield [comparison.name, metric, *sizes, *(pair if figures.value[at] >= 0 else pair[::-1]), ""]
    known = proxies[(proxies["variable"] == comparison.name) & proxies["auc"].notna()]
    if known.empty:
        reason = NOT_MEASURED if comparison.is_estimated else f"it needs {MIN_ROWS} rows of two groups"
        yield [comparison.name, "proxy_auc", np.nan, np.nan, np.nan, None, None, reason]
        return
    top = known.iloc[int(known["auc"].argmax())]
    ends = least_aucs(known, tail).max(), known["ci_high"].max()
    yield [
        comparison.name,
        "proxy_auc",
        top["auc"],
        *ends,
        top["reference"],
        top["level"],
        f"from {quoted(top['feature'])}",
    ]


def _waterfall(gaps: pd.DataFrame, parts: pd.DataFrame, proxies: pd.DataFrame) -> pd.DataFrame:
    """Returns the steps from each raw gap to the adjusted one. The groups with a significant gap come first."""
    strong = set(proxies.loc[proxies["strong"], ["variable", "level", "feature"]].itertuples(index=False))
    by_group, rows = parts.groupby(["variable", "level"]), list[tuple[object, ...]]()
    for gap in gaps.sort_values(["significant", "raw_significant"], ascending=False, kind="stable").to_dict("records"):
        group = gap["variable"], gap["level"]
        changes = -by_group.get_group(group).set_index("feature")["contribution"]
        shown = len(changes) if len(changes) <= _MAX_STEPS + 1 else _MAX_STEPS
        steps = [(f"{name}{' (proxy)' * ((*group, name) in strong)}", each) for name, each in changes[:shown].items()]
        if others := len(changes) - shown:
            steps.append((counted(others, "other feature"), changes[shown:].sum()))
        keys = *group, gap["reference"], gap["significant"] or gap["raw_significant"]
        rows.append((*keys, "raw gap", gap["raw"], True, gap["raw_low"], gap["raw_high"]))
        rows += [(*keys, name, change, False, np.nan, np.nan) for name, change in steps]
        rows.append((*keys, "adjusted gap", gap["adjusted"], True, gap["cautious_low"], gap["cautious_high"]))
    return pd.DataFrame(rows, columns=[*KEYS, "has_gap", "step", "value", "is_total", "ci_low", "ci_high"])


def _features(fit: Fit, features: Sequence[Feature]) -> Iterator[dict[str, object]]:
    """Yields how each feature entered a variable's model."""
    model = fit.model
    for at, feature in enumerate(features):
        columns, repeated = sum(column.feature == at for column in model.moments.keys), model.repeated_by(at)
        if repeated:
            note = f"{'partly ' * bool(columns)}repeats {listed(quoted(features[other].name) for other in repeated)}"
        else:
            note = "" if columns else "constant"
        yield {
            "variable": model.comparison.name,
            "feature": feature.name,
            "kind": feature.kind,
            "columns": columns,
            "n": model.rows[INTERCEPT],
            "missing": model.missing_rows(at),
            "note": note,
        }


def _coefficients(fit: Fit, features: Sequence[Feature]) -> pd.DataFrame:
    """Returns the coefficients of the adjusted model and of the logit. A missing number counts as its mean."""
    moments, target = fit.model.moments, fit.model.comparison.target_line

    def term(column: Column) -> tuple[str, str]:
        if column.feature < 0:
            return fit.model.comparison.name if column.kind == "group" else "(intercept)", column.level
        return features[column.feature].name, column.level or ("" if column.kind == "number" else MISSING_LEVEL)

    table = pd.DataFrame(map(term, moments.keys), columns=["term", "value"])
    table.insert(0, "variable", fit.model.comparison.name)
    table["linear"] = moments.without_origins(fit.model.adjusted.coefficients)
    if fit.odds:
        table["logit"] = moments.without_origins(fit.odds.coefficients)
    return table.drop(index=target)
