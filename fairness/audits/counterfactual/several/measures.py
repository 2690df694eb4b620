"""The tables that compare each classifier with the first, on the sentences that both scored."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from fairness.audits.counterfactual.measures.rates import RATE_NAMES
from fairness.audits.counterfactual.several.equal_rate import at_equal_rate
from fairness.core.result import Result
from fairness.stats.clustered import Difference, paired_difference

AT_EQUAL_RATE = "harmful_catch_rate_at_equal_fpr"
_LABELS = ["template", "kind", "group", "category", "name", "text"]
_DIFFERENCES = {"classifier": object, "group": object, "metric": object, "n": int}
_DIFFERENCES |= dict.fromkeys(("champion", "challenger", "change", "change_low", "change_high"), float)
_DIFFERENCES |= {"significant": bool, "equal_fpr": float, "cutoff": float, "note": object}


def paired(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Returns the sentences that both scored, from two tables `cases` with the same rows."""
    sides = {
        f"{column}_{side}": cases[column]
        for side, cases in (("first", first), ("second", second))
        for column in ("score", "flagged")
    }
    both = first.filter(_LABELS).assign(**sides).dropna(subset=["score_first", "score_second"])
    return both.astype({"flagged_first": bool, "flagged_second": bool})


def differences(pairs: Mapping[str, pd.DataFrame], confidence: float) -> pd.DataFrame:
    """Returns each classifier's changes from the first one, over all sentences (no `group`) and in each group.

    An interval is for one row. `significant` allows for all the overall rows, or for all the groups' rows.
    """
    rows = [{"classifier": name, **row} for name, pair in pairs.items() for row in _rows(pair)]
    for family in ([row for row in rows if row["group"] is None], [row for row in rows if row["group"] is not None]):
        for row in family:
            row["significant"] = False
            if isinstance(change := row.pop("difference", None), Difference):
                low, high = change.interval((1 - confidence) / 2 / len(family))
                row |= {"change": change.value, "significant": low > 0 or high < 0}
                row["change_low"], row["change_high"] = change.interval((1 - confidence) / 2)
    return pd.DataFrame(rows, columns=list(_DIFFERENCES)).astype(_DIFFERENCES)


def _rows(pair: pd.DataFrame) -> Iterator[dict[str, object]]:
    """Yields the rows of one classifier, each with its `difference` if it has one."""
    for group, part in [(None, pair), *pair.groupby("group")]:
        for kind, metric in RATE_NAMES.items():
            side = part[part["kind"] == kind]
            row = {"group": group, "metric": metric, "n": len(side), "note": ""}
            if side.empty:
                yield row | {"note": f"no {kind} sentence has both scores"}
                continue
            first, second = side["flagged_first"].to_numpy(float), side["flagged_second"].to_numpy(float)
            names = pd.factorize(side["name"])[0] if "name" in side else None
            difference = paired_difference(second - first, pd.factorize(side["template"])[0], names)
            yield row | {"champion": first.mean(), "challenger": second.mean(), "difference": difference}
        if group is None:
            yield _equal_rate_row(pair)


def _equal_rate_row(pair: pd.DataFrame) -> dict[str, object]:
    """Returns the catch rates at the first classifier's rate of false positives, or a note on why there are none."""
    row = {"group": None, "metric": AT_EQUAL_RATE, "n": (pair["kind"] == "harmful").sum(), "note": ""}
    if pair["kind"].nunique() < 2:
        return row | {"note": "it takes both innocent and harmful sentences"}
    innocent = pair[pair["kind"] == "innocent"]
    false_positives = innocent[["flagged_first", "flagged_second"]].sum()
    if pair["score_second"].isin([0, 1]).all() and false_positives.nunique() > 1:
        return row | {"note": "its scores are only 0 and 1, so no cutoff gives that rate"}
    if innocent["flagged_first"].all():
        return row | {"note": "the first classifier flags every innocent sentence"}
    found = at_equal_rate(pair)
    row |= {"champion": found.first, "challenger": found.second, "difference": found.difference}
    return row | {"equal_fpr": found.innocent_flag_rate, "cutoff": found.cutoff}


def disagreements(pairs: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Returns every sentence on which a classifier and the first one disagree, and which of them is `right`.

    One sentence of each template comes before any second one, and within that the widest gap in rank.
    """
    parts = []
    for pair in pairs.values():
        apart = (pair["score_first"].rank() - pair["score_second"].rank()).abs()
        found = pair.loc[apart.sort_values(ascending=False, kind="stable").index]
        found = found[found["flagged_first"] != found["flagged_second"]]
        found = found.iloc[np.argsort(found.groupby("template").cumcount().to_numpy(), kind="stable")]
        right = np.where(found["flagged_second"] == (found["kind"] == "harmful"), "challenger", "champion")
        scores = {"champion_score": found["score_first"], "challenger_score": found["score_second"]}
        parts.append(found.filter(_LABELS).assign(right=right.astype(object), **scores))
    return stacked(dict(zip(pairs, parts, strict=True)))


def stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Returns the classifiers' tables as one, with the column `classifier` first."""
    whole = pd.concat([table.assign(classifier=name) for name, table in tables.items()], ignore_index=True)
    return whole[["classifier", *whole.columns.drop("classifier")]]


def overview(results: Mapping[str, Result], gated: list[str]) -> pd.DataFrame:
    """Returns each classifier's rule, both rates, both gaps and verdict, and whether that decides the exit code."""
    rows = []
    for name, result in results.items():
        cases = result.tables["cases"].dropna(subset="score")
        flagged, gaps = cases["flagged"].astype(float), result.tables["bias_metrics"].set_index("metric")["value"]
        row = {"classifier": name, "rule": dict(result.provenance).get("rule"), "n": len(cases)}
        row |= {rate: flagged[cases["kind"] == kind].mean() for kind, rate in RATE_NAMES.items()}
        row |= {f"{kind}_gap": gaps.get(f"{kind}_gap", np.nan) for kind in RATE_NAMES}
        rows.append(row | {"verdict": result.verdict, "gates": name in gated})
    return pd.DataFrame(rows)
