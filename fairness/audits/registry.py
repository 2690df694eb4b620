"""The audits' declarations, by the name in `Result.audit`, which is all that a stored result says of its audit.

A new audit adds one line here. A comparison has no figures of its own to store or compare, so it has no declaration.
"""

from fairness.audits.assess.declaration import ASSESS
from fairness.audits.counterfactual.augment.declaration import AUGMENT
from fairness.audits.counterfactual.declaration import COUNTERFACTUAL
from fairness.audits.counterfactual.several.declaration import COMPARE_CLASSIFIERS
from fairness.audits.explain.declaration import EXPLAIN
from fairness.audits.fillmask.declaration import FILL_MASK
from fairness.audits.mitigate.declaration import MITIGATE
from fairness.audits.models.declaration import COMPARE_MODELS
from fairness.audits.slices.declaration import SLICES

DECLARATIONS = {
    "assess": ASSESS,
    "explain": EXPLAIN,
    "counterfactual": COUNTERFACTUAL,
    "augment": AUGMENT,
    "compare-classifiers": COMPARE_CLASSIFIERS,
    "slices": SLICES,
    "mitigate": MITIGATE,
    "compare-models": COMPARE_MODELS,
    "fill-mask": FILL_MASK,
}
