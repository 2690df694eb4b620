"""Runs an explanation from end to end: read, fit, measure, check."""

import time

from threadpoolctl import threadpool_limits

from fairness.audits.assess.interface import AuditRows, StartSpark, run_on_rows, start_spark
from fairness.audits.explain.checks import check_table, planned_checks
from fairness.audits.explain.findings import Words, select_findings
from fairness.audits.explain.fitting import Fitted, fit_all
from fairness.audits.explain.layout import layout_of
from fairness.audits.explain.measures import tables_of
from fairness.audits.explain.sentences import WORDING
from fairness.audits.explain.settings import ExplainSettings, two_targets
from fairness.core.checks import Check
from fairness.core.logs import log_step
from fairness.core.result import Result
from fairness.errors import InputError


def run_explain(settings: ExplainSettings, frame: object = None, start: StartSpark = start_spark) -> Result:
    """Returns the explanation of the gaps in `settings.table`, or in the DataFrame `frame` if one is given."""

    def work(rows: AuditRows) -> tuple[list[tuple[Check, str]], Fitted]:
        _refuse_unclear_target(settings, rows)
        is_binary = settings.sets_cutoff or rows.design.hard_decisions
        planned = planned_checks(settings.checks, [each.name for each in rows.variables], is_binary=is_binary)
        # The matrices are small, so the threads of NumPy's linear algebra would only wait for each other.
        with threadpool_limits(1):
            return planned, fit_all(settings, rows, is_binary=is_binary)

    started = time.monotonic()
    done = run_on_rows(settings, work, frame, start)
    planned, fitted = done.value
    log_step("Measuring the proxies")
    with threadpool_limits(1):
        tables = tables_of(fitted, settings)
    tables["checks"] = check_table(planned, fitted, tables, done.provenance.get("misread", ""))
    chosen = select_findings(fitted, tables, settings, done.findings)
    findings = list(map(WORDING.sentence, [*chosen.warnings, chosen.verdict, *chosen.others]))
    provenance = done.provenance.copy()
    provenance["scans"] += fitted.passes
    provenance["seconds"] = round(time.monotonic() - started, 2)
    layout = layout_of(settings, Words.of(fitted, settings), chosen, tables["adjusted_gaps"])
    return Result("explain", tables | done.tables, findings, done.settings, provenance, _layout=layout)


def _refuse_unclear_target(settings: ExplainSettings, rows: AuditRows) -> None:
    """Raises if the settings and the table leave open what is explained, or which way is good."""
    if settings.target is not None and settings.has_model and rows.opened.schema.has(settings.target):
        raise InputError(two_targets(settings.target, "code" if settings.code else "model_table"))
    if settings.favorable in ("event", "non_event") and not rows.design.classifies:
        raise InputError(
            f"favorable {settings.favorable} is for a yes or no, but the target is read as an amount. "
            "If it is a yes or no, say in event which value is the yes. Otherwise set favorable to higher or lower."
        )
