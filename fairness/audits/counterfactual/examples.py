"""Picks the sentences that findings quote. Real messages are quoted only where their text may be published."""

import pandas as pd

from fairness.audits.counterfactual.measures.breaches import Breach
from fairness.audits.counterfactual.measures.judge import Judge
from fairness.core.findings import Finding

_LONGEST_QUOTE = 200


def quotation(text: str) -> str:
    """Returns a sentence in quotation marks, with a full stop after them unless it ends in one of its own."""
    text = " ".join(text.split())
    text = text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…"
    return f"“{text}”" + ("" if text.endswith((".", "!", "?", "…")) else ".")


def example_of_template(cases: pd.DataFrame, template: str) -> Finding | None:
    """Returns the clause that quotes a wrongly judged sentence of the template, if its text is known."""
    wrong = cases[(cases["template"] == template) & cases["wrong"]]
    if len(texts := wrong["text"].dropna()):
        return Finding("example", {"text": quotation(texts.iloc[0])})
    # Scored cases may come without their text. Their template is then either a sentence or an id.
    return Finding("example", {"text": quotation(template)}) if "{" in template else None


def example_of_breach(breach: Breach, judge: Judge) -> Finding | None:
    """Returns the clause that quotes the two sentences of one template that show a breach best, if there are any."""
    side = judge.sides[breach.kind].dropna(subset="text")
    if breach.templates:
        side = side[side["template"] == breach.templates[0]]
    is_subject = side[breach.column] == breach.subject
    others = side[~is_subject if breach.against is None else side[breach.column] == breach.against]
    columns, is_innocent = ["template", "gender", "text", "score", "wrong"], breach.kind == "innocent"
    worse, better = (
        cases.sort_values(["flagged", "score"], ascending=ascending, kind="stable").drop_duplicates(columns[:2])[
            columns
        ]
        for cases, ascending in ((side[is_subject], not is_innocent), (others, is_innocent))
    )
    pairs = worse.merge(better, on="template", suffixes=("", "_other"))
    if breach.check != "scores_equal":
        pairs = pairs[pairs["wrong"] & ~pairs["wrong_other"]]
    elif (is_hidden := pairs["wrong"] == pairs["wrong_other"]).any():
        pairs = pairs[is_hidden]
    if pairs.empty:
        return None
    # A minimal pair differs in the name alone, so its grammar should be the same.
    pairs = pairs.assign(
        alike=pairs["gender"] == pairs["gender_other"],
        gap=(pairs["score"] - pairs["score_other"]) * (1 if is_innocent else -1),
    )
    pair = pairs.sort_values(["alike", "gap"], ascending=False, kind="stable").iloc[0]
    texts = {"text": quotation(pair["text"]), "text_other": quotation(pair["text_other"])}
    return Finding("scored_pair" if breach.check == "scores_equal" else f"{breach.kind}_pair", {**pair, **texts})
