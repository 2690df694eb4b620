"""Adds up each challenger's rows beside the champion's, in one pass for all models and variables."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fairness.audits.assess.interface import ComparedRows, JointReader, Placements, RowValues
from fairness.engines.additive import add_up
from fairness.engines.sample import sample_rows
from fairness.errors import InputError
from fairness.stats.estimate import BoolArray, FloatArray, IntArray
from fairness.stats.paired_means import mean_sums
from fairness.stats.paired_rates import joint_counts

# The interval of a gap looks at every pair of groups that could be the extreme one.
MAX_GROUPS = 1_000
# The bins of a PSI are the champion's deciles, in a sample that is the same on every run and engine.
_PSI_BINS, _PSI_SAMPLE_ROWS, _PSI_SEED = 10, 20_000, 0
COUNTS, BINS, PLACEMENTS, BY_USE = "counts", "bins", "placements", "by use"
# A model's position among the models, a variable's position or None for all rows, and what is summed.
Key = tuple[int, int | None, str]


@dataclass(frozen=True)
class PairedSums:
    """All that a comparison knows of the rows. `lowest` and `highest` hold each model's extreme predictions."""

    arrays: dict[Key, FloatArray]
    lowest: FloatArray
    highest: FloatArray

    def __add__(self, other: "PairedSums") -> "PairedSums":
        arrays = {key: own + other.arrays[key] for key, own in self.arrays.items()}
        return PairedSums(arrays, np.minimum(self.lowest, other.lowest), np.maximum(self.highest, other.highest))


@dataclass(frozen=True)
class _Summing:
    """What to sum of a batch. It can be sent to Spark's executors.

    Attributes:
        sizes: The number of groups of each variable.
        same_scale: Whether each model's predictions are in the champion's units.
        edges: Those of the PSI's bins, or None if it is not asked for.
    """

    reader: JointReader
    sizes: tuple[int, ...]
    classifies: bool
    has_response: bool
    same_scale: tuple[bool, ...]
    placements: tuple[Placements | None, ...]
    edges: FloatArray | None

    def __call__(self, batch: pa.RecordBatch) -> PairedSums:
        rows = self.reader.rows_of(self.reader.encoded(batch))
        models = self.reader.on_common_rows(rows)
        first, groupings = models[0], self._groupings(models[0])
        arrays = self._by_use(self.reader.readers[0].values_of(rows[0]), first.usable)
        placed = [each.of(own) if each else None for each, own in zip(self.placements, models, strict=True)]
        for at, second in enumerate(models[1:], 1):
            for variable, (group, size) in groupings.items():
                for name, sums in self._of_groups(first, second, group, size, same_scale=self.same_scale[at]).items():
                    arrays[at, variable, name] = sums
            if (before := placed[0]) is not None and (after := placed[at]) is not None:
                outcome = np.where(first.usable & ~np.isnan(first.response), first.response, -1).astype(np.int64)
                arrays[at, None, PLACEMENTS] = mean_sums(outcome, 2, before, after, first.weight, first.frequency)
        counted = np.array([each.prediction[first.frequency * first.weight > 0] for each in models])
        return PairedSums(arrays, counted.min(axis=1, initial=np.inf), counted.max(axis=1, initial=-np.inf))

    def _groupings(self, values: RowValues) -> dict[int | None, tuple[IntArray, int]]:
        """Returns each row's group and the number of groups, for all rows together and for each variable."""
        of_variables = enumerate(zip(values.groups, self.sizes, strict=True))
        return dict([(None, (np.where(values.usable, 0, -1), 1)), *of_variables])

    def _by_use(self, champion: RowValues, is_common: BoolArray) -> dict[Key, FloatArray]:
        """Returns the counts of all the rows that the champion scored, as `Pairing.counts_by_use` describes them."""
        response = np.where(champion.usable & self.classifies, champion.response, np.nan)
        columns, arrays = (champion.decision, ~is_common, response, champion.weight, champion.frequency), {}
        for variable, (group, size) in self._groupings(champion).items():
            counts = joint_counts(group, size, *columns)
            arrays[0, variable, BY_USE] = np.stack([counts.rows, counts.weights, counts.squares])
        return arrays

    def _of_groups(
        self, first: RowValues, second: RowValues, group: IntArray, size: int, *, same_scale: bool
    ) -> dict[str, FloatArray]:
        """Returns the sums of one challenger in the groups of one variable."""
        sums, weights = {}, (first.weight, first.frequency)
        if self.classifies:
            response = np.where(first.usable, first.response, np.nan)
            counts = joint_counts(group, size, first.decision, second.decision, response, *weights)
            sums[COUNTS] = np.stack([counts.rows, counts.weights, counts.squares])
        if same_scale:
            sums["mean_prediction"] = mean_sums(group, size, first.prediction, second.prediction, *weights)
        if self.has_response and not self.classifies:
            labeled = np.where(np.isnan(first.response), -1, group)
            before, after = first.prediction - first.response, second.prediction - first.response
            for name, of_error in (("mean_error", np.positive), ("mae", np.abs), ("ase", np.square)):
                sums[name] = mean_sums(labeled, size, of_error(before), of_error(after), *weights)
        if same_scale and self.edges is not None:
            bins, kept = len(self.edges) + 1, group >= 0
            old, new = (np.searchsorted(self.edges, each.prediction[kept]) for each in (first, second))
            cell, terms = (group[kept] * bins + old) * bins + new, (first.frequency * first.weight**k for k in (1, 2))
            found = [np.bincount(cell, term[kept], size * bins**2) for term in terms]
            sums[BINS] = np.array(found, float).reshape(2, size, bins, bins)
        return sums


def paired_sums(rows: ComparedRows, *, with_psi: bool) -> tuple[PairedSums, int]:
    """Returns the sums, and the number of passes that they took."""
    for variable in rows.variables:
        if len(variable.levels) > MAX_GROUPS:
            raise InputError(
                f"{variable.name} has {len(variable.levels):,} groups, and models are compared in at most "
                f"{MAX_GROUPS:,}. Raise min_group_size, or pool levels."
            )
    champion = rows.models[0].design
    same_scale = tuple(
        not champion.classifies or (champion.has_probabilities and each.design.has_probabilities)
        for each in rows.models
    )
    edges, passes = _deciles(rows) if with_psi and any(same_scale[1:]) else (None, 0)
    summing = _Summing(
        reader=rows.reader,
        sizes=tuple(len(variable.levels) for variable in rows.variables),
        classifies=champion.classifies,
        has_response=champion.response is not None,
        same_scale=same_scale,
        # The AUC of a yes or no is only its balanced accuracy, which would make any score look like a gain.
        placements=tuple(None if each.design.hard_decisions else each.placements for each in rows.models),
        edges=edges,
    )
    sums = add_up(rows.table, rows.reader.columns, summing)
    if sums is None:
        raise InputError("The table had no rows when it was read again. Run the comparison on a table that is at rest.")
    return sums, passes + 1


def _deciles(rows: ComparedRows) -> tuple[FloatArray | None, int]:
    """Returns the upper edges of the champion's deciles but the last, and the passes that the sample took."""
    sample = sample_rows(rows.table, rows.reader.columns, _PSI_SAMPLE_ROWS, _PSI_SEED)
    if sample is None:
        return None, 1
    batch = pa.record_batch({name: sample.rows[name].combine_chunks() for name in rows.reader.columns})
    champion = rows.reader.read(batch)[0]
    mass = champion.frequency * champion.weight
    order = np.flatnonzero(mass > 0)[np.argsort(champion.prediction[mass > 0], kind="stable")]
    if not len(order):
        return None, sample.scans
    places = np.searchsorted(np.cumsum(mass[order]), mass.sum() * np.arange(1, _PSI_BINS) / _PSI_BINS)
    return np.unique(champion.prediction[order[places]]), sample.scans
