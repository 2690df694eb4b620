"""Runs a comparison of models from end to end: assess each, add up their rows side by side, measure, check."""

import time

import pandas as pd

from fairness.audits.assess.interface import ComparedRows, StartSpark, run_on_models, start_spark
from fairness.audits.models.checks import Planned, check_table, planned_checks
from fairness.audits.models.findings import select_findings
from fairness.audits.models.layout import ALL_ROWS, layout_of
from fairness.audits.models.measures import differences, score_shifts, swaps
from fairness.audits.models.metrics import PSI
from fairness.audits.models.pairing import Pairing
from fairness.audits.models.sentences import WORDING
from fairness.audits.models.settings import CompareModelsSettings
from fairness.audits.models.sums import paired_sums
from fairness.core.logs import log_step
from fairness.core.result import Result


def run_compare_models(
    settings: CompareModelsSettings, frame: object = None, start: StartSpark = start_spark
) -> Result:
    """Returns the comparison of the models on `settings.table`, or on the DataFrame `frame` if one is given."""

    def work(rows: ComparedRows) -> tuple[list[Planned], list[Pairing], int]:
        planned = planned_checks(settings.parsed_checks, rows)
        log_step("Comparing the models row by row")
        sums, passes = paired_sums(rows, with_psi=any(check.metric == PSI for check, _ in planned))
        return planned, [Pairing(rows, sums, at) for at in range(1, len(rows.models))], passes

    started, alpha = time.monotonic(), 1 - settings.confidence
    done = run_on_models(settings, work, frame, start)
    planned, pairings, passes = done.value
    tables = {"differences": differences(pairings, alpha), "swaps": swaps(pairings), PSI: score_shifts(pairings, alpha)}
    tables["headline"] = _headline(tables["differences"])
    tables["checks"] = check_table(planned, pairings, tables)
    chosen = select_findings(pairings, tables, settings, done.findings)
    provenance = done.provenance.copy()
    provenance["scans"] += passes
    provenance["seconds"] = round(time.monotonic() - started, 2)
    return Result(
        "compare-models",
        tables | done.tables,
        list(map(WORDING.sentence, [*chosen.warnings, *chosen.verdicts, *chosen.others])),
        done.settings,
        provenance,
        children={model.name: model.result for model in pairings[0].rows.models},
        _layout=layout_of(settings, pairings, chosen),
    )


def _headline(table: pd.DataFrame) -> pd.DataFrame:
    """Returns the rows of `differences` that the verdicts rest on, the gaps first. `subject` says whose they are."""
    rows = table[table["headline"]].sort_values("kind", kind="stable")
    rows = rows.assign(subject=rows["variable"].replace("", ALL_ROWS))
    return rows.drop(columns=["level", "kind", "headline"]).reset_index(drop=True)
