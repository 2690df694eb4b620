"""Says under which heading of a command's `--help` each setting's flag stands."""

_FROM_TABLE = "format read_options join_table join_on join_format join_options engine"
_STORED = "output mlflow experiment run_name title notes warehouse audit_name period"
_LIMITS = "checks confidence strict"

# A setting that is not named here is particular to its command, and is listed first.
_OF_TABLE_AUDITS = {
    "the table": f"table where frequency weight {_FROM_TABLE}",
    "the groups": "sensitive_variable reference_level missing_level intersections bands pool min_group_size "
    "group_probabilities group_estimator self_reported",
    "the outcome and the predictions": "response event response_levels labels_pending task favorable "
    "predicted_variables score higher_score_means decision favorable_decision cutoff top top_within",
    "computing the predictions": "model_table model_features model_table_type code sql scored_table replace",
    "checks": _LIMITS,
    "where the result goes": _STORED,
}
_SUITE = "suite names templates harmful_templates split"
_HEADINGS = {
    "assess": {
        **_OF_TABLE_AUDITS,
        "computing the predictions": f"{_OF_TABLE_AUDITS['computing the predictions']} features",
        "the groups": f"{_OF_TABLE_AUDITS['the groups']} by control_variable min_impact_share",
        "the lift and ROC tables": "n_bins roc_step selection_depth",
    },
    **dict.fromkeys(("explain", "slices", "compare-models", "mitigate"), _OF_TABLE_AUDITS),
    "counterfactual": {
        "the sentences and names": f"{_SUITE} dry_run",
        "the classifier": "classifier gate labels cutoff batch_size cache",
        "your own messages or cases": "table cases text response event group category template_column score "
        f"max_messages include_text {_FROM_TABLE}",
        "a classifier behind a server": "api_key_env api_key_header concurrency rate_limit timeout retries "
        "max_failed_share json_request json_scores json_flagged",
        "checks": "max_innocent_rate min_harmful_rate max_gap max_name_gap max_template_gap max_score_gap " + _LIMITS,
        "where the result goes": _STORED,
    },
    "augment": {
        "the table": f"table text response event {_FROM_TABLE}",
        "the names": _SUITE,
        "where the result goes": _STORED,
    },
}
_OF_OTHERS = {"checks": _LIMITS, "where the result goes": _STORED}


def by_heading(command: str, names: list[str], first: str) -> dict[str, list[str]]:
    """Returns the settings' names under their headings, in order. Those without a heading come under `first`."""
    headed = {
        heading: [name for name in listed.split() if name in names]
        for heading, listed in _HEADINGS.get(command, _OF_OTHERS).items()
    }
    return {first: [name for name in names if not any(name in each for each in headed.values())], **headed}
