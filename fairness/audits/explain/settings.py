"""The settings of `explain`, defined once for Python, flags and job files."""

from typing import Self

from pydantic import Field, model_validator

from fairness.audits.assess.interface import GroupSettings, RowAuditSettings
from fairness.core.checks import Checks, parse_check
from fairness.core.settings import Operational, Settings, Subject, Text, Texts
from fairness.core.text_values import level_key
from fairness.core.wording import quoted

# A pass costs the square of this number for each row.
MAX_COLUMNS = 500
# The row of `proxies` for all features together.
ALL_FEATURES = "(all)"
LABELS = {
    "adjusted_gap": "adjusted gap",
    "raw_gap": "raw gap",
    "odds_ratio": "odds ratio",
    "marginal_effect": "marginal effect",
    "proxy_auc": "proxy AUC",
}
"""The figures of a model that a check may name, in a reader's words."""
ROW_SHARES = ("excluded_share", "unknown_share")
CHECKED = (*LABELS, *ROW_SHARES)


def two_targets(target: str, model_setting: str) -> str:
    """Returns the message for a target that could mean a column of the table or a model's prediction."""
    return (
        f"target and {model_setting} each say what to explain. For the column {quoted(target)}, leave out "
        f"{model_setting}. For the model's prediction, leave out target, and give a true outcome as response."
    )


class _ExplainFields(Settings):
    """The audit's own settings. They are a base class so that they come first in the help and in a Result."""

    target: Subject[Text | None] = None
    """The column whose gap is explained: a price, a score, a prediction, or with event a yes or no."""
    features: Texts = Field(min_length=1)
    """The columns that may account for the gap: numbers, categories, booleans or dates."""
    categorical: Texts = Field(default_factory=list)
    """The features whose numbers or dates are codes, so that each value gets an effect of its own."""
    checks: Operational[Checks] = Field(default_factory=list)
    """Limits such as adjusted_gap <= 0.02, odds_ratio <= 1.25, or for one variable, race: proxy_auc <= 0.75."""
    confidence: float = Field(default=0.95, ge=0.5, le=0.9999)
    """The confidence level of every interval and check."""
    strict: Operational[bool] = False
    """Let an inconclusive check fail the run too."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """The seed of the sample on which proxies are measured."""


class ExplainSettings(RowAuditSettings, GroupSettings, _ExplainFields):
    """All the settings of `explain`: its own, and those that it shares with an assessment."""

    @property
    def own_columns(self) -> list[tuple[str, str]]:
        return [("features", name) for name in self.features]

    @property
    def target_column(self) -> str | None:
        return self.target

    @property
    def uses_decisions(self) -> bool:
        return self.sets_cutoff

    @model_validator(mode="after")
    def _check_features(self) -> Self:
        """Refuses a feature that is listed twice, or that is the target or a group."""
        if len(self.features) > MAX_COLUMNS:
            raise ValueError(f"features lists {len(self.features):,} columns, and a model may have {MAX_COLUMNS}.")
        targets = {level_key(name) for name in (self.target, *self.prediction_names) if name}
        groups, seen = set(map(level_key, self.sensitive_variable)), set()
        variable_of = {
            level_key(column): variable
            for variable, levels in self.group_probabilities.items()
            for columns in levels.values()
            for column in columns
        }
        for name in self.features:
            if variable := variable_of.get(level_key(name)):
                raise ValueError(
                    f"{quoted(name)} holds probabilities of {variable}, so it cannot be a feature too. Take it out of "
                    "features."
                )
            if not name.strip() or name == ALL_FEATURES:
                raise ValueError(f"features lists {quoted(name)}, which cannot be a feature's name.")
            if level_key(name) in targets:
                raise ValueError(
                    f"{quoted(name)} is the target, so it cannot be a feature too. Take it out of features."
                )
            if level_key(name) in groups:
                raise ValueError(
                    f"{quoted(name)} is a sensitive variable, so it cannot be a feature too. Take it out of features, "
                    "or to adjust another variable's gap for it, out of sensitive_variable."
                )
            if level_key(name) in seen:
                raise ValueError(f"features lists {quoted(name)} twice.")
            seen.add(level_key(name))
        for name in self.categorical:
            if level_key(name) not in seen:
                raise ValueError(f"categorical lists {quoted(name)}, which is not in features. Add it there too.")
        return self

    @model_validator(mode="after")
    def _check_target(self) -> Self:
        """Refuses a target beside a stored model, whose prediction would be explained under the target's name."""
        if self.target is not None and self.way_of_scoring == "ASTORE":
            raise ValueError(two_targets(self.target, "model_table"))
        return self

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        """Refuses a check that a figure's size could only meet by being large, or never."""
        for check in (parse_check(text, CHECKED) for text in self.checks):
            if check.metric in ROW_SHARES:
                if ">" in check.operator or not 0 <= check.limit < 1:
                    raise ValueError(
                        f"The check {quoted(check.text)} must be an upper limit on a share under 100%, as in "
                        f"{check.metric} <= 5%."
                    )
                continue
            least, example = {"odds_ratio": (1, 1.25), "proxy_auc": (0.5, 0.75)}.get(check.metric, (0, 0.02))
            if ">" in check.operator or check.limit < least:
                raise ValueError(
                    f"The check {quoted(check.text)} must be an upper limit of {least} or more, as in "
                    f"{check.metric} <= {example}. A figure is judged on its size, whichever group it favours."
                )
            if check.metric == "proxy_auc" and check.limit > 1:
                raise ValueError(f"The check {quoted(check.text)} could never fail, since an AUC is at most 1.")
        return self
