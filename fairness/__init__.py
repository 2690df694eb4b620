"""Audit models for bias, on one machine or on Spark, and compare the runs in MLflow.

The names in `__all__` are the whole public API. Every submodule is private and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from fairness.errors import InputError
from fairness.version import VERSION as __version__  # noqa: N811

if TYPE_CHECKING:
    from fairness.api.assess import assess_bias
    from fairness.api.augment import augment_names
    from fairness.api.compare import compare_runs
    from fairness.api.compare_models import compare_models
    from fairness.api.counterfactual import audit_counterfactuals
    from fairness.api.explain import explain_gap
    from fairness.api.fill_mask import probe_fill_mask
    from fairness.api.mitigate import mitigate_bias
    from fairness.api.slices import find_slices
    from fairness.core.result import Result
    from fairness.publish.folder import load, save
    from fairness.publish.tracking import log_to_mlflow

__all__ = [
    "InputError",
    "Result",
    "__version__",
    "assess_bias",
    "audit_counterfactuals",
    "augment_names",
    "compare_models",
    "compare_runs",
    "explain_gap",
    "find_slices",
    "load",
    "log_to_mlflow",
    "mitigate_bias",
    "probe_fill_mask",
    "save",
]

# Loaded on first use: Spark, pandas and MLflow take seconds to import, and `--help` needs none of them.
_MODULES = {
    "Result": "fairness.core.result",
    "assess_bias": "fairness.api.assess",
    "audit_counterfactuals": "fairness.api.counterfactual",
    "augment_names": "fairness.api.augment",
    "compare_models": "fairness.api.compare_models",
    "compare_runs": "fairness.api.compare",
    "explain_gap": "fairness.api.explain",
    "find_slices": "fairness.api.slices",
    "load": "fairness.publish.folder",
    "log_to_mlflow": "fairness.publish.tracking",
    "mitigate_bias": "fairness.api.mitigate",
    "probe_fill_mask": "fairness.api.fill_mask",
    "save": "fairness.publish.folder",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'fairness' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
