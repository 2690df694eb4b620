"""What the reader should know of the sample, the refits and the model that is handed over."""

from fairness.core.findings import Finding, Severity, Wording

_WORDING = Wording(
    {
        "not_refitted": "Only other cutoffs were tried. The model cannot be fitted again, because {reason}.",
        "assumed": "{note}",
        "hidden": (
            "The current model sees a sensitive variable through {names:quoted}. Every alternative is fitted without "
            "such inputs."
        ),
        "seen": "The current model sees a sensitive variable through {names:quoted}.",
        "three_parts": (
            "Of {labelled:#usable row} with a response, {sizes[0]:,} were drawn to fit on, {sizes[1]:,} to choose on "
            "and {sizes[2]:,} to report from."
        ),
        "two_parts": (
            "Of {labelled:#usable row} with a response, {sizes[0]:,} were drawn to choose on and {sizes[1]:,} to "
            "report from."
        ),
        "copies": (
            "A row and the copies that frequency gives it stay in one part and count as one observation, which widens "
            "the intervals. If the copies are different people, give a row for each."
        ),
        "handed_over": (
            "The recommended model is result.model, and model.pkl in a saved folder. To assess it, give it as "
            "model_table with cutoff {cutoff}. It was fitted on {rows:#row}, and is not registered or deployed."
        ),
        "handed_over_random": (
            "The recommended model is result.model, and model.pkl in a saved folder. Its predict draws each decision "
            "at random, and its predict_proba gives the chances. It is not registered or deployed."
        ),
        "not_kept": "The recommended model could not be kept, because {reason}.",
    }
)
_WARNINGS = ("not_refitted", "hidden", "seen", "not_kept")


def worded(kind: str, **figures: object) -> Finding:
    """Returns a finding that is already in words, as those on the rows are."""
    severity = Severity.DATA_WARNING if kind in _WARNINGS else Severity.NOTE
    return Finding("of_the_rows", {"sentence": sentence(kind, **figures)}, severity)


def sentence(kind: str, **figures: object) -> str:
    """Returns the sentence of this kind."""
    return _WORDING.sentence(Finding(kind, figures))
