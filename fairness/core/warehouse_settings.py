"""The settings that name a run, and the catalog schema that its result goes to."""

import re
from typing import Annotated, Self

from pydantic import BeforeValidator, model_validator

from fairness.core.settings import Operational, Settings, Subject, Text, as_text
from fairness.core.wording import quoted

_SCHEMA = re.compile(r"(\w+|`[\w -]+`)(\.(\w+|`[\w -]+`))*", re.ASCII)


def _as_period(value: object) -> object:
    """Returns a date or time in ISO format, and any other period as text."""
    return value.isoformat() if hasattr(value, "isoformat") else as_text(value)


class WarehouseSettings(Settings):
    warehouse: Operational[Text | None] = None
    """The catalog schema that the result tables go to. It needs audit_name and period."""
    audit_name: Subject[Text | None] = None
    """The name that an audit keeps from run to run."""
    period: Subject[Annotated[str, BeforeValidator(_as_period)] | None] = None
    """What this run covers, such as 2026-03-31. It labels the result and filters no rows."""

    @property
    def writes_warehouse(self) -> bool:
        return self.warehouse is not None

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        """Refuses a warehouse that is not a schema's name, and a missing or malformed audit_name or period."""
        for name in ("audit_name", "period"):
            value = getattr(self, name)
            if value is None and self.warehouse is not None:
                raise ValueError(f"warehouse needs {name}: rows there are keyed by audit_name and period.")
            if value is not None and not value.strip():
                raise ValueError(f"{name} is empty. Give it a value or leave it out.")
            if value is not None and (value != value.strip() or not value.isprintable()):
                raise ValueError(f"{name} {quoted(value)} has a space at one end, or a character that does not print.")
        if self.warehouse is not None and not _SCHEMA.fullmatch(self.warehouse):
            raise ValueError(f"warehouse {quoted(self.warehouse)} should name a schema, as in audits or main.audits.")
        return self
