"""Says in sentences what the tables show: what undermines them first, then the gaps, then side notes."""

from collections.abc import Iterator, Mapping

import numpy as np

from fairness.assess.measure.gaps import Gap, compared_groups, difference
from fairness.assess.measure.measured import Measured
from fairness.assess.measure.quality import side_notes, warnings
from fairness.phrases import counted, format_number, shortened

_HEADLINE_RATES = ("selection_rate", "fpr", "tpr", "ppv", "accuracy")


def findings(measured: Measured, references: Mapping[str, int], gaps: Mapping[tuple[str, str], Gap]) -> list[str]:
    sentences = list(warnings(measured))
    for variable in measured.basis.summary.variables:
        sentences += _gap_findings(measured, variable, references.get(variable))
        impact = gaps.get((variable, "disparate_impact"))
        if impact and measured.basis.settings.favorable and impact.base is not None:
            sentences.append(f"{variable}: disparate impact is {impact.value:.2f}, with {_between(measured, impact)}.")
    return sentences + list(side_notes(measured))


def _gap_findings(measured: Measured, variable: str, reference: int | None) -> Iterator[str]:
    def gaps_in(metrics: tuple[str, ...]) -> list[Gap]:
        found = (difference(measured, variable, metric, reference) for metric in metrics if metric in measured.values)
        return [gap for gap in found if gap.base is not None]

    if not measured.basis.summary.design.classifies:
        for gap in gaps_in(("mean_prediction", "mean_error")):
            yield f"{variable}: the largest gap is {format_number(gap.value, '.4g')}, with {_between(measured, gap)}."
        return
    gaps = gaps_in(_HEADLINE_RATES)
    if not gaps:
        groups = counted(len(compared_groups(measured, variable)), "group")
        yield f"{variable}: no gap between its {groups} could be measured; bias_metrics says why."
        return
    largest = gaps[int(np.argmax([round(gap.value, 12) for gap in gaps]))]
    # When the event is the bad outcome, false positives are the harm to deserving people.
    if measured.basis.settings.favorable == "non_event" and largest.metric != "fpr":
        for gap in gaps_in(("fpr",)):
            harm = "the gap in wrongly unfavourable decisions"
            yield f"{variable}: {harm} is {_points(gap)}, with {_between(measured, gap)}."
    if largest.value == 0:
        yield f"{variable}: the groups' rates are equal."
    else:
        yield f"{variable}: the largest gap is {_points(largest)}, with {_between(measured, largest)}."


def _points(gap: Gap) -> str:
    return f"{100 * gap.value:.1f} points" if gap.value >= 0.001 else f"{100 * gap.value:.2g} points"


def _between(measured: Measured, gap: Gap) -> str:
    metric = measured.metrics[gap.metric]
    sides = [
        f"{format_number(measured.values[gap.metric][group], metric.number_format)} "
        f"for {shortened(measured.level(group))} ({counted(measured.values['n'][group], 'row')})"
        for group in (gap.compare, gap.base)
        if group is not None
    ]
    return f"{'an' if metric.label[0] in 'aeiou' else 'a'} {metric.label} of {' against '.join(sides)}"
