"""Compares every two targets on like cases, and tests all those gaps together.

A unit is the cases of one template about one target, and counts once. A stratum is a template if the targets share
their templates, and otherwise a category. Two targets are compared only in the strata that both have.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from fairness.audits.counterfactual.measures.chance import starkest_p_value
from fairness.audits.counterfactual.measures.rates import DIGITS, DRAWS
from fairness.stats.estimate import FloatArray

GAP_COLUMNS = {"worse": object, "better": object, "worse_rate": float, "better_rate": float}
GAP_COLUMNS |= {"gap": float, "p_adjusted": float}
# Shuffles are made in blocks of about this many numbers.
_BLOCK = 2_000_000


@dataclass(frozen=True)
class Gaps:
    """The gaps on one kind of case.

    Attributes:
        pairs: A row for each two targets that can be compared, the widest gap first. `worse` has more wrong verdicts.
            The rates are the shares flagged on like cases.
        within: What like cases share: `template`, `category`, or nothing.
        least_p: About the smallest p-value that any classifier could get on these cases.
        thin: The pairs of targets whose like cases are under half of the cases of each.
    """

    pairs: pd.DataFrame
    within: str = ""
    least_p: float = 1.0
    thin: tuple[tuple[str, str], ...] = ()


def target_gaps(cases: pd.DataFrame, kind: str) -> Gaps:
    """Returns the gaps between targets, from the scored cases of one kind."""
    units, within = _units(cases[cases["group"].notna()])
    if units.empty:
        return Gaps(pd.DataFrame(columns=list(GAP_COLUMNS)).astype(GAP_COLUMNS))
    cell_of_unit = units.groupby(["stratum", "group"]).ngroup().to_numpy()
    cells = units.groupby(["stratum", "group"]).size().reset_index(name="n")
    to_cells = sparse.csr_array((1 / cells["n"].to_numpy()[cell_of_unit], (cell_of_unit, np.arange(len(units)))))
    names, to_first, to_second = _pair_weights(cells)
    means = to_cells @ (units["hits"] / units["size"]).to_numpy()
    first, second = to_first @ means, to_second @ means
    swap = ((first < second) == (kind == "innocent")) & (first != second)
    pairs = pd.DataFrame(
        {
            "worse": np.where(swap, names["group_y"], names["group_x"]),
            "better": np.where(swap, names["group_x"], names["group_y"]),
            "worse_rate": np.where(swap, second, first),
            "better_rate": np.where(swap, first, second),
            "gap": np.abs(first - second).round(DIGITS),
            "p_adjusted": _adjusted_p(first - second, _shuffled_gaps(units, to_cells, to_first - to_second)),
        }
    )
    pairs = pairs.sort_values("gap", ascending=False, kind="stable", ignore_index=True)
    return Gaps(pairs, within, _least_p(units), _thin_pairs(names, cases))


def _thin_pairs(names: pd.DataFrame, cases: pd.DataFrame) -> tuple[tuple[str, str], ...]:
    """Returns the pairs whose gap leaves out most units of both targets. `names` counts the units that it uses."""
    totals = cases.drop_duplicates(["category", "template", "group"])["group"].value_counts()
    is_thin = (2 * names["n_x"] < names["group_x"].map(totals)) & (2 * names["n_y"] < names["group_y"].map(totals))
    return tuple(zip(names["group_x"][is_thin], names["group_y"][is_thin], strict=True))


def _units(cases: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Returns the units in strata that have several targets, in the order of the strata, and what a stratum is."""
    keys = ["category", "template", "group"]
    units = cases.assign(category=cases["category"].fillna("")).groupby(keys)["flagged"].agg(hits="sum", size="size")
    units = units.reset_index().astype({"hits": int})
    shared = units.groupby(["category", "template"])["group"].transform("size") > 1
    # Templates make the closer match, unless they would leave out most of some target's cases.
    by_template = bool((shared.groupby(units["group"]).mean() >= 0.5).all())
    units["stratum"] = units.groupby(["category", "template"] if by_template else ["category"]).ngroup()
    within = "template" if by_template else "category" if cases["category"].notna().any() else ""
    return units[units.groupby("stratum")["group"].transform("nunique") > 1], within


def _pair_weights(cells: pd.DataFrame) -> tuple[pd.DataFrame, sparse.csr_array, sparse.csr_array]:
    """Returns the pairs of targets with their like units, and the matrices that turn cells' rates into each side's.

    Both sides give a stratum Mantel and Haenszel's weight, n1 n2 / (n1 + n2).
    """
    numbered = cells.assign(cell=np.arange(len(cells)))
    met = numbered.merge(numbered, on="stratum")
    met = met[met["cell_x"] < met["cell_y"]]
    by_pair = met.groupby(["group_x", "group_y"])
    pair, weight = by_pair.ngroup().to_numpy(), (met["n_x"] * met["n_y"] / (met["n_x"] + met["n_y"])).to_numpy()
    share, shape = weight / np.bincount(pair, weight)[pair], (by_pair.ngroups, len(cells))
    first, second = (sparse.csr_array((share, (pair, met[side].to_numpy())), shape) for side in ("cell_x", "cell_y"))
    return by_pair[["n_x", "n_y"]].sum().reset_index(), first, second


def _shuffled_gaps(units: pd.DataFrame, to_cells: sparse.csr_array, to_gaps: sparse.csr_array) -> FloatArray:
    """Returns each pair's gap (rows) in shuffles (columns) of whole units between the targets of each stratum.

    A unit that takes the place of a smaller one is cut to that size, so that a target with few cases per template
    stays as noisy as it is.
    """
    random, step = np.random.default_rng(0), max(1, _BLOCK // len(units))
    strata, hits, sizes = (units[column].to_numpy() for column in ("stratum", "hits", "size"))
    blocks = []
    for start in range(1, DRAWS, step):
        order = np.argsort(strata + random.random((min(step, DRAWS - start), len(units))), axis=1)
        drawn, held = hits[order], sizes[order]
        kept = np.minimum(held, sizes)
        cut = kept < held
        drawn[cut] = random.hypergeometric(drawn[cut], (held - drawn)[cut], kept[cut])
        blocks.append(to_gaps @ (to_cells @ (drawn / kept).T))
    return np.hstack(blocks)


def _adjusted_p(gaps: FloatArray, shuffled: FloatArray) -> FloatArray:
    """Returns the share of shuffles in which any pair is as many standard errors apart (Westfall and Young's max-T)."""
    sizes = np.abs(np.column_stack([gaps, shuffled])).round(DIGITS)
    errors = np.sqrt((sizes**2).mean(axis=1, keepdims=True))
    standard = np.divide(sizes, errors, out=np.zeros_like(sizes), where=errors > 0)
    return np.asarray((standard.max(axis=0) >= standard[:, :1] - 1e-9).mean(axis=1))


def _least_p(units: pd.DataFrame) -> float:
    """Returns the chance that a shuffle gives one target every error, if one has them all and the others none."""
    return int(units["group"].nunique()) * starkest_p_value(units.assign(template=units["stratum"]), "group")
