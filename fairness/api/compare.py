"""The Python function of `compare`."""

from collections.abc import Mapping, Sequence
from typing import Literal

from fairness.api.arguments import Names, Run, given_settings
from fairness.core.result import Result


def compare_runs(
    *runs: Run | Sequence[Run],
    history: str | None = None,
    last: int | None = None,
    against: Literal["previous", "first"] | None = None,
    data: Literal["same", "separate"] | None = None,
    checks: Names | Mapping[str, Names] | None = None,
    strict: bool | None = None,
    title: str | None = None,
    notes: Mapping[str, str] | None = None,
    **other_spellings: object,
) -> Result:
    """Shows how each figure changed from run to run.

    Args:
        *runs: Two or more Results, result folders or MLflow run ids, or one list of them, the baseline first.
        history: Instead of naming runs: the audit_name, or the experiment, whose runs in MLflow are compared.
        last: How many runs of the history to take. By default 12.
        against: Which run each later one is measured against. By default the previous one.
        data: Whether the runs assessed the same rows. Inferred from their counts when not given.
        checks: Limits on the last run's change, such as equalized_odds_change <= 0.02 or psi <= 0.1.
        strict: Let an inconclusive check fail the run too.
        title: The report's title.
        notes: Named texts for the report, such as the owner, the reviewer and a conclusion, each as NAME=text.
        **other_spellings: Any of these under another of its names, such as SAS's camelCase.

    Returns:
        The tables, findings and provenance. Nothing is printed, saved or logged.

    Raises:
        InputError: A run cannot be found, or the runs cannot be compared.
    """
    settings = given_settings(locals())
    from fairness.audits.compare.run import run_comparison
    from fairness.audits.compare.settings import CompareSettings
    from fairness.publish.saved_runs import find_runs

    given = runs[0] if len(runs) == 1 and isinstance(runs[0], list | tuple) else runs
    parsed = CompareSettings.parse(settings)
    found, warnings = find_runs(given, parsed)
    return run_comparison(found, parsed, warnings)
