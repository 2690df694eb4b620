from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

from fairness.audits.assess.local_scan.first_scan import first_scan
from fairness.audits.assess.scan.roles import PredictionColumns, assign_roles
from fairness.audits.assess.scan.validation import validated_summary
from fairness.audits.assess.score_scale import Grid
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import Term
from fairness.engines.local.read import read_table
from tests.audits.assess.measures.from_rows import random_rows, summary_of
from tests.audits.assess.row_level import BINARY


@pytest.mark.parametrize(("step", "count"), [("0.05", 20), ("0.1", 10), ("0.07", 15), ("0.0001", 10_000), ("0.9", 2)])
def test_grid_cutoffs_are_the_decimals_below_one(step, count):
    assert Grid(float(step)).cutoffs.tolist() == [float(k * Decimal(step)) for k in range(count)]


def test_a_summary_counts_only_at_the_cutoffs_that_it_is_exact_for():
    rows = random_rows(1)
    summary = replace(summary_of(rows), cutoffs=frozenset([0, 0.5]))
    counts = summary.between(np.array([0, 0.5]), Term.ROWS).sum(axis=(0, 2))
    assert counts.tolist() == [(rows.p < 0.5).sum(), (rows.p >= 0.5).sum()]
    for each in (summary, summary.take(np.array([1])), summary.as_one_group()):
        with pytest.raises(ValueError, match=r"not exact at the cutoff 0\.33"):
            each.between(np.array([0, 0.33]), Term.ROWS)


def test_the_strata_are_exact_only_at_the_decision_cutoff():
    rows = random_rows(1).assign(stratum=lambda rows: rows.index % 2)
    settings = AssessSettings.parse(BINARY | {"control_variable": "stratum", "cutoff": 0.33})
    table = read_table(rows)
    scanner = first_scan(table, assign_roles(table.schema, settings, PredictionColumns(("p",), None)), settings)
    strata = validated_summary(scanner, settings).strata
    assert strata.between(np.array([0, 0.33]), Term.ROWS)[:, 1].sum() == (rows.p >= 0.33).sum()
    with pytest.raises(ValueError, match="not exact"):
        strata.between(np.array([0, 0.5]), Term.ROWS)
