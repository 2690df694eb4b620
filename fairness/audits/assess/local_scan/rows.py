"""What the local engine works out for each row of a batch before adding up: its groups, outcome, score and cell."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fairness.audits.assess.local_scan.keys import combine
from fairness.audits.assess.scan import cell_numbers as scale
from fairness.audits.assess.scan.cell_numbers import POSITION_BITS, ROUNDING, SUM_DECIMALS, Cutoffs
from fairness.audits.assess.scan.counts import BAD_FREQUENCY, BAD_PREDICTION, BAD_RESPONSE, BAD_WEIGHT, LEFT_OUT
from fairness.audits.assess.scan.groups import SEPARATOR
from fairness.audits.assess.scan.roles import Axis, GroupingSet, Roles
from fairness.audits.assess.summary import EVENT, NON_EVENT, UNLABELED
from fairness.core.text_values import MISSING_LABEL
from fairness.engines.local.columns import Coded, as_coded, as_doubles
from fairness.engines.local.labels import Labels
from fairness.engines.local.threads import lazy_property
from fairness.stats.estimate import BoolArray, FloatArray, IntArray
from fairness.tables.schema import ColumnType, Field


@dataclass(frozen=True)
class Rows:
    """A batch of rows. Each property has a value for each row, and is computed once, when it is first needed.

    `unscored` marks the rows that another model of a comparison has no prediction for, which are left out too.
    """

    batch: pa.RecordBatch
    roles: Roles
    cutoffs: Cutoffs
    unscored: BoolArray | None = None

    @lazy_property
    def labels(self) -> dict[str, Labels]:
        """The columns of class labels, under the keys of `Roles.label_columns`."""
        return {name: Labels.of_field(self.batch, column) for name, column in self.roles.label_columns.items()}

    @lazy_property
    def predictions(self) -> list[FloatArray]:
        """The predicted variables as they were given. A decision is 1 for the event, and 0 for any other."""
        if not self.roles.design.hard_decisions:
            return [as_doubles(self.batch, column) for column in self.roles.predicted]
        level = self.labels["decision"].position_in(self.roles.levels_of("decision"))
        return [np.where(level == MISSING_LABEL, np.nan, np.isin(level, self.roles.event_decisions))]

    @lazy_property
    def response_level(self) -> IntArray:
        """The position of a classification's response among `Roles.levels`."""
        return self.labels["response"].position_in(self.roles.levels)

    @lazy_property
    def amount(self) -> FloatArray | None:
        """The response of a regression."""
        return None if self.roles.design.classifies else self._numbers(self.roles.response)

    @lazy_property
    def frequency(self) -> FloatArray | None:
        return self._numbers(self.roles.frequency)

    @lazy_property
    def weight(self) -> FloatArray | None:
        return self._numbers(self.roles.weight)

    @lazy_property
    def outcome(self) -> IntArray:
        """EVENT, NON_EVENT or UNLABELED."""
        if self.roles.response is None:
            return np.full(self.batch.num_rows, UNLABELED)
        if self.amount is not None:
            return np.where(np.isnan(self.amount), UNLABELED, NON_EVENT)
        response = self.labels["response"]
        level = response.positions_of_texts(self.roles.levels)
        is_event = np.isin(level, self.roles.event_levels)
        outcomes = np.select([is_event, level == MISSING_LABEL], [EVENT, UNLABELED], NON_EVENT)
        return outcomes.take(response.coded.codes)

    @lazy_property
    def error(self) -> FloatArray:
        """The score minus the response, which in a classification is 1 for the event and otherwise 0."""
        return self.score - ((self.outcome == EVENT).astype(np.float64) if self.amount is None else self.amount)

    @lazy_property
    def status(self) -> IntArray | None:
        """Zero for a row that is assessed, and else the code that says why it is not. None if all rows are assessed."""
        if not self._exclusions:
            return None
        return np.select([found for found, _, _ in self._exclusions], [code for _, code, _ in self._exclusions])

    @lazy_property
    def score(self) -> FloatArray:
        """The value of `Term.SCORE`. A row that is not assessed has the value at fault, or 0."""
        if not self._exclusions:
            return self._assessed_score
        found, _, values = zip(*self._exclusions, strict=True)
        return np.asarray(np.select(found, values, self._assessed_score))

    @lazy_property
    def cell(self) -> IntArray:
        """The number of the finest cell, as `scan.cell_numbers` defines it. It means nothing where `status` is set."""
        score = self._assessed_score
        if not self.roles.design.classifies:
            size = np.log(1 + np.minimum(np.abs(score), scale.AMOUNT_CAP) * scale.AMOUNT_UNIT)
            return scale.AMOUNT_OFFSET + np.asarray(np.sign(score) * size * scale.AMOUNT_SCALE, np.int64)
        if self.roles.design.scale:
            score = self.roles.design.scale.fraction_of_range(score)
        # This is the costliest step of a scan, so it works in place.
        position, rest = np.sqrt(score), np.subtract(1, score)
        np.sqrt(position, out=position)
        position -= np.sqrt(np.sqrt(rest, out=rest), out=rest)
        position += 1
        position *= scale.PROBABILITY_SCALE
        cell = self._cutoffs_met()
        cell <<= POSITION_BITS
        cell |= position.astype(np.int64)
        return cell

    def _cutoffs_met(self) -> IntArray:
        """Returns the number of cutoffs at or below each score."""
        score, design = self._assessed_score, self.roles.design
        met: list[BoolArray | IntArray] = [score >= design.as_stored(cutoff) for cutoff in self.cutoffs.singles]
        met += [score > 0.5] if self.cutoffs.after_half else []
        if design.scale:
            met.append(np.searchsorted(design.as_stored(design.scale.edges[:: design.sign]), score, side="right"))
        for grid in self.cutoffs.grids:
            # Rounding must not make this too low. If it is one too high, the comparison corrects it.
            at_most = (score * ((1 + ROUNDING) / grid.step)).astype(np.int64)
            cutoffs = (
                np.arange(len(grid.cutoffs) + 2) * float(grid.fraction.numerator) / float(grid.fraction.denominator)
            )
            at_most[score < design.as_stored(cutoffs).take(at_most)] -= 1
            met.append(at_most)
        return np.asarray(sum(met[:-1], met[-1]))

    def part(self, start: int, size: int) -> "Rows":
        """Returns up to `size` rows, from the row `start` on."""
        unscored = None if self.unscored is None else self.unscored[start : start + size]
        return Rows(self.batch.slice(start, size), self.roles, self.cutoffs, unscored)

    def is_true(self, column: Field | None) -> BoolArray:
        """Returns whether a boolean column is true in each row."""
        assert column is not None
        return np.asarray(Labels.of_field(self.batch, column).position_in(["true"]) == 0)

    def stratum_cell(self, cutoff: float) -> IntArray:
        """Returns the number of the cell in a stratum, which has only one on each side of the cutoff."""
        design = self.roles.design
        is_above = self._assessed_score >= design.as_stored(design.decision_cutoff(cutoff))
        return (is_above & design.classifies).astype(np.int64) << POSITION_BITS

    def levels(self, grouping_set: GroupingSet) -> tuple[IntArray, list[str]]:
        """Returns each row's position in a list of the grouping set's keys, and that list. A key may repeat in it."""
        axes = [self._axes[axis] for axis in grouping_set.axes]
        if len(axes) == 1:
            return axes[0].codes, [text or "" for text in axes[0].texts]
        codes, examples = combine(*(axis.codes for axis in axes))
        parts = ([axis.texts[code] or "" for code in axis.codes[examples].tolist()] for axis in axes)
        return codes, list(map(SEPARATOR.join, zip(*parts, strict=True)))

    @lazy_property
    def _axes(self) -> dict[Axis, Coded]:
        """The value on each axis as text, or the number of its band."""
        axes = dict.fromkeys(axis for each in self.roles.grouping_sets for axis in each.axes)
        return {axis: self._bands(axis) if axis.edges else as_coded(self.batch, axis.field) for axis in axes}

    def _bands(self, axis: Axis) -> Coded:
        values, count = as_doubles(self.batch, axis.field), len(axis.edges) + 1
        edges = np.array(axis.edges, np.float32 if axis.field.type is ColumnType.FLOAT else np.float64)
        bands = np.where(np.isnan(values), count, np.searchsorted(edges, values, side="right"))
        return Coded(bands, [*map(str, range(count)), None])

    def _numbers(self, column: Field | None) -> FloatArray | None:
        return None if column is None else as_doubles(self.batch, column)

    @lazy_property
    def _assessed_score(self) -> FloatArray:
        """The score, within its range. It is 0 in a row that is not assessed."""
        design = self.roles.design
        score = self.predictions[design.event_position]
        if design.summed_positions:
            score = np.sum([self.predictions[position] for position in design.summed_positions], axis=0)
            score = design.as_stored(np.round(score, SUM_DECIMALS))
        # Both of these turn -0.0 into 0.0.
        score = score + 0.0 if design.sign > 0 else 0.0 - score
        if design.has_probabilities:
            np.clip(score, 0, 1, out=score)
        return score if self.status is None else np.where(self.status == 0, score, 0)

    @lazy_property
    def _exclusions(self) -> list[tuple[BoolArray, int, FloatArray | float]]:
        """Each reason not to assess a row that occurs: the rows, its code and the value at fault. The first counts."""
        reasons: list[tuple[BoolArray, int, FloatArray | float]] = []
        for values, least, reason, bad in (
            (self.frequency, 1, "no_frequency", BAD_FREQUENCY),
            (self.weight, np.finfo(float).smallest_subnormal, "no_weight", BAD_WEIGHT),
        ):
            if values is not None:
                reasons.append((np.isnan(values) | ((values >= 0) & (values < least)), LEFT_OUT[reason], 0))
                reasons.append(((values < 0) | np.isinf(values), bad, values))
        reasons += [(np.isnan(values), LEFT_OUT["missing_prediction"], 0) for values in self.predictions]
        for position, values in enumerate(self.predictions):
            is_bad = (
                (values < -ROUNDING) | (values > 1 + ROUNDING)
                if self.roles.design.has_probabilities
                else np.isinf(values)
            )
            reasons.append((is_bad, BAD_PREDICTION - position, values))
        if self.amount is not None:
            reasons.append((np.isinf(self.amount), BAD_RESPONSE, self.amount))
        if self.unscored is not None:
            reasons.append((self.unscored, LEFT_OUT["missing_prediction"], 0))
        return [reason for reason in reasons if reason[0].any()]
