"""Picks the metrics that apply to an assessment, and says why some of them cannot be given for any group."""

from dataclasses import replace

from fairness.audits.assess.measures.metrics import CLASSIFICATION, REGRESSION, Mean, Metric
from fairness.audits.assess.naming import metric_labels
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import UNLABELED, Design, Summary, Term

OUTCOMES_PENDING = "the outcomes are pending"
ONLY_RATES_AND_MEANS = "group probabilities give only rates and means"


def metrics_for(design: Design, settings: AssessSettings) -> dict[str, Metric]:
    """Returns the columns of `group_metrics`, with `mean_<column>` for each prediction. A fixed name wins a clash."""
    labels = metric_labels(design, settings)
    metrics = {
        metric.name: replace(metric, label=labels.get(metric.name, metric.label))
        for metric in (CLASSIFICATION if design.classifies else REGRESSION)
        if design.response or not metric.needs_response
    }
    # Recorded decisions are labels even if they are written as numbers, so they have no mean.
    for column, term in (
        () if design.favorable_decisions else zip(design.predicted, design.prediction_terms, strict=True)
    ):
        name = mean_score_name(design) if design.scale else f"mean_{column}"
        mean = Mean(term, labeled_only=False, sign=design.sign)
        metrics.setdefault(name, Metric(name, f"mean {column}", f"Mean of {column}", mean))
    return metrics


def mean_score_name(design: Design) -> str:
    """Returns the name of the metric that is the mean of the probability, or of a score in its own units."""
    if not design.scale:
        return "mean_prediction"
    return "mean_score" if design.predicted[0] == "prediction" else f"mean_{design.predicted[0]}"


def awaits_outcomes(summary: Summary, settings: AssessSettings) -> bool:
    """Returns whether `labels_pending` is set and some of these rows have no response yet."""
    return settings.labels_pending and bool(summary.sums[Term.ROWS][:, UNLABELED].any())


def why_unavailable(metric: Metric, summary: Summary, settings: AssessSettings) -> str:
    """Returns why no group has this metric, whatever its rows, or an empty text."""
    design = summary.design
    # A decision names the predicted class, which is all that the misclassification rate needs of a probability.
    if metric.needs_probability and (design.scale or (design.favorable_decisions and metric.name != "mce")):
        return f"a {'score' if design.scale else 'decision'} is not a probability"
    has_no_outcome = not summary.sums[Term.ROWS][:, :UNLABELED].any()
    if metric.needs_response and has_no_outcome and awaits_outcomes(summary, settings):
        return OUTCOMES_PENDING
    return ONLY_RATES_AND_MEANS if metric.needs_distribution and summary.is_estimated else ""
