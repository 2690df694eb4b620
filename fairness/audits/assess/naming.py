"""What titles, tables and findings call the things that were assessed, in the table's own names and values."""

from collections.abc import Sequence

from fairness.audits.assess.parities import BIAS_METRICS
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import LEFT_OUT_REASONS, Design
from fairness.core.text_values import is_number
from fairness.core.wording import shortened

GAP_NAMES = {name: name.replace("_", " ") for name in BIAS_METRICS}
CHECKS_NOTE = (
    "A check's figure is that of the two groups furthest apart, however small they are. Its interval allows for having "
    "picked them, so it can be wider than that of a single pair."
)


def title_of(design: Design, settings: AssessSettings) -> str:
    """Returns the assessment's title: what was assessed, against which outcome, and how it becomes a decision."""
    columns = [design.predicted[at] for at in design.summed_positions or [design.event_position]]
    title = f"Bias assessment of {' + '.join(columns)}"
    if design.favorable_decisions:
        title += f" (favourable: {any_of(design.favorable_decisions)})"
    if design.response:
        title += f" as a prediction of {design.response}" + (f" = {design.event}" if design.event else "")
    if better := better_amount(design, settings):
        title += f", where {better} is better"
    if not design.classifies or design.hard_decisions:
        return title
    if settings.top:
        rule = f"for the top {settings.top}" + (f" within each {settings.top_within}" if settings.top_within else "")
        rule += "" if design.cutoff_varies else f" (cutoff {settings.cutoff:.6g})"
    else:
        rule = f"at cutoff {cutoff_text(settings.cutoff)}"
    if better := better_scores(design, settings) if design.scale else None:
        rule += f"; a {better} score is better for the person"
    elif design.scale:
        rule += f"; a {'higher' if design.sign > 0 else 'lower'} score means the event"
    return f"{title}, {rule}"


def cutoff_text(cutoff: float) -> str:
    """Returns a cutoff as it was written, since a score's can have more digits than a figure is shown with."""
    return f"{cutoff:.12g}"


def any_of(values: Sequence[str]) -> str:
    """Returns values as "a or b", shortened to fit a heading."""
    return shortened(" or ".join(values))


def is_bare_value(value: str) -> bool:
    """Returns whether a value, such as yes or 1, means nothing without the name of its column."""
    return is_number(value) or value.lower() in ("yes", "no", "y", "n", "true", "false")


def good_decisions(design: Design) -> str:
    """Returns the favourable decisions as "Approved or Counteroffer" or "denied = no", or nothing if none is named."""
    values = design.favorable_decisions
    return f"{shortened(design.predicted[0])} = {any_of(values)}" if any(map(is_bare_value, values)) else any_of(values)


def better_amount(design: Design, settings: AssessSettings) -> str | None:
    """Returns `higher` or `lower` if amounts are assessed, and `favorable` says which are good for the person."""
    return settings.favorable if not design.classifies and settings.favorable in ("higher", "lower") else None


def better_scores(design: Design, settings: AssessSettings) -> str | None:
    """Returns whether `higher` or `lower` scores or amounts are good for the person, or None if that is not known."""
    if not design.classifies:
        return better_amount(design, settings)
    if design.hard_decisions or not settings.favorable_side:
        return None
    return "higher" if (settings.favorable_side == "event") == (design.sign > 0) else "lower"


def _is_recorded_amount(design: Design, settings: AssessSettings) -> bool:
    """Returns whether the assessed column is an amount that people were given, such as a rate, and no mere forecast."""
    return not design.classifies and bool(not design.response or better_amount(design, settings))


def metric_labels(design: Design, settings: AssessSettings) -> dict[str, str]:
    """Returns the labels that take the place of a metric's general one, where that would mislead or say little."""
    if _is_recorded_amount(design, settings):
        return {"mean_prediction": f"mean {shortened(design.predicted[0])}"}
    if not design.favorable_decisions:
        # To a lender, a "selection rate" would be the share that is approved, and this may be the share that is not.
        if settings.favorable_side == "non_event":
            return {"selection_rate": "unfavourable rate"}
        if settings.favorable_side == "event":
            return {"selection_rate": "favourable rate"}
        return {"selection_rate": "share below the cutoff"} if design.sign < 0 else {}
    good = good_decisions(design)
    selected = good if settings.favorable_side == "event" else f"decisions other than {good}"
    return {"favorable_rate": f"rate of {good}", "selection_rate": f"rate of {selected}"}


def left_out_reasons(design: Design, settings: AssessSettings) -> dict[str, str]:
    """Returns why rows are left out, in words. A score, a decision and an amount go by their column's name."""
    is_named = design.scale or design.favorable_decisions or _is_recorded_amount(design, settings)
    return LEFT_OUT_REASONS | (
        {"missing_prediction": f"a missing {shortened(design.predicted[0])}"} if is_named else {}
    )
