"""Recovers how an XGBoost or LightGBM model was trained, so that it can be trained again."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from fairness.errors import InputError
from fairness.scoring.models.loading import comes_from

# What a LightGBM file records under its own name, and the name that LGBMClassifier has for it.
_LIGHTGBM_NAMES = {
    "boosting": "boosting_type",
    "min_data_in_leaf": "min_child_samples",
    "min_sum_hessian_in_leaf": "min_child_weight",
    "min_gain_to_split": "min_split_gain",
    "bagging_fraction": "subsample",
    "bagging_freq": "subsample_freq",
    "feature_fraction": "colsample_bytree",
    "lambda_l1": "reg_alpha",
    "lambda_l2": "reg_lambda",
    "bin_construct_sample_cnt": "subsample_for_bin",
    "seed": "random_state",
}
# These describe one run of training, or need its validation rows.
_LIGHTGBM_OF_ONE_RUN = ("num_iterations", "num_threads", "early_stopping_round", "categorical_feature", "metric")
# The learning rate is read from this many trees.
_TREES_READ = 20


def untrained_booster(model: Any) -> tuple[Any, str | None]:
    """Returns a classifier with the model's parameters, and a sentence if some of them had to be assumed.

    Early stopping needs validation rows, so the number of rounds at which it stopped takes its place.
    """
    return _xgboost(model) if comes_from(model, "xgboost") else _lightgbm(model)


def _lightgbm(model: Any) -> tuple[Any, str | None]:
    import lightgbm
    from sklearn.base import clone

    booster = getattr(model, "booster_", model)
    rounds = booster.best_iteration if booster.best_iteration > 0 else booster.current_iteration()
    if model is not booster:
        stops = {name: None for name in model.get_params() if name.startswith(("early_stop", "n_iter_no_change"))}
        return clone(model).set_params(n_estimators=rounds, verbose=-1, **stops), None
    # Only its text has every parameter, each under one name.
    saved = lightgbm.Booster(model_str=booster.model_to_string()).params
    if saved.get("objective") != "binary":
        raise InputError("its objective is not binary")
    kept = {_LIGHTGBM_NAMES.get(name, name): saved[name] for name in saved if name not in _LIGHTGBM_OF_ONE_RUN}
    return lightgbm.LGBMClassifier(**kept).set_params(n_estimators=rounds, verbosity=-1), None


def _xgboost(model: Any) -> tuple[Any, str | None]:
    import xgboost
    from sklearn.base import clone

    booster = model.get_booster() if hasattr(model, "get_booster") else model
    best = booster.attr("best_iteration")
    # A Booster predicts with every tree, and a wrapper stops at the best round.
    rounds = int(best) + 1 if best and model is not booster else booster.num_boosted_rounds()
    if model is not booster and not _was_read_from_file(model):
        stops = {"n_estimators": rounds} if best else {}
        return clone(model).set_params(early_stopping_rounds=None, callbacks=None, **stops), None
    learner = json.loads(booster.save_raw("json"))["learner"]
    if learner["objective"]["name"] != "binary:logistic" or learner["gradient_booster"]["name"] != "gbtree":
        raise InputError("its file does not record how it was trained. Give the pickled XGBClassifier instead")
    trees = learner["gradient_booster"]["model"]["trees"]
    rates = [rate for tree in trees[:_TREES_READ] for rate in _learning_rates(tree)]
    found = {
        "n_estimators": rounds,
        "max_depth": max(1, *map(_depth, trees)),
        "learning_rate": float(f"{np.median(rates):.3g}") if rates and 0 < np.median(rates) <= 1 else 0.3,
    }
    weight = float(learner["objective"]["reg_loss_param"]["scale_pos_weight"])
    start = xgboost.XGBClassifier(scale_pos_weight=weight) if model is booster else clone(model)
    note = (
        "XGBoost does not save all parameters with a model. The refits use what its trees show: {n_estimators} rounds, "
        "a depth of {max_depth} and a learning rate of {learning_rate}. Other parameters, such as monotone "
        "constraints, may be lost. To keep them, give the XGBClassifier itself or its pickle."
    ).format(**found)
    has_categories = "c" in (booster.feature_types or ())
    fresh = {"base_score": None, "early_stopping_rounds": None, "callbacks": None, "enable_categorical": has_categories}
    return start.set_params(**found, **fresh), note


def _was_read_from_file(model: Any) -> bool:
    """Returns whether an XGBClassifier has only the parameters that `load_model` sets."""
    return model.booster is not None and (model.n_estimators, model.max_depth, model.learning_rate) == (None,) * 3


def _depth(tree: dict[str, Any]) -> int:
    """Returns the number of splits above the deepest leaf."""
    depth, nodes = -1, [0]
    while nodes:
        children = (tree[side][node] for node in nodes for side in ("left_children", "right_children"))
        depth, nodes = depth + 1, [child for child in children if child >= 0]
    return depth


def _learning_rates(tree: dict[str, Any]) -> Iterator[float]:
    """Yields the learning rate that each split into two leaves implies.

    A node's weight is -G / (H + 1) at the default penalty, and the gradients G of two leaves add up to their parent's.
    Only a leaf's weight is saved times the learning rate.
    """
    left, right, hessians = tree["left_children"], tree["right_children"], tree["sum_hessian"]
    for node, weight in enumerate(tree["base_weights"]):
        leaves = (left[node], right[node])
        if weight and left[node] >= 0 and all(left[leaf] < 0 for leaf in leaves):
            scaled = sum(tree["split_conditions"][leaf] * (hessians[leaf] + 1) for leaf in leaves)
            yield scaled / (weight * (hessians[node] + 1))
