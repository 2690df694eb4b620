"""What a Result records of its run: what was read, when, and with which versions."""

import hashlib
import platform
from datetime import UTC, datetime
from typing import Required, TypedDict

from fairness.core.wording import counted
from fairness.version import VERSION


class SourceRecord(TypedDict, total=False):
    """Where a table came from. `kind` is path, catalog, jdbc or dataframe; `detected` describes a text file."""

    kind: Required[str]
    name: Required[str]
    format: str
    detected: list[dict[str, object]]


class TableRecord(SourceRecord):
    """A table that was read. `schema` has each column's SQL type, and `digest` is a hash of the table's sums."""

    schema: dict[str, str]
    rows_read: int
    digest: str


class InputRecord(TableRecord):
    """A table that was assessed."""

    rows_used: int


class JoinRecord(TableRecord):
    """The table that was joined to the input by `keys`. `schema` has the columns that it gave.

    `rows_read` are its own rows. The other counts, and `match_rate`, are of the input's rows.
    """

    keys: list[str]
    rows_matched: int
    rows_unmatched: int
    match_rate: float


class ModelRecord(TypedDict, total=False):
    """A model or score code. The last three keys are those of a model in MLflow's registry.

    `engine` is what ran DATA-step code, sql or numpy. `uid` identifies a Spark ML object, which has no hash.
    """

    type: str
    source: str
    sha256: str
    revision: str
    features: list[str]
    engine: str
    uid: str
    registered_name: str
    version: str
    registered_at: int


class Provenance(TypedDict, total=False):
    """The keys that publishers read. An audit declares its further keys in a subclass.

    `model` is a name in a fill-mask probe. `misread` says why the predictions of an assessment cannot be trusted.
    """

    date: Required[str]
    fairness_version: Required[str]
    python_version: Required[str]
    input: InputRecord
    join: JoinRecord
    model: ModelRecord | str
    misread: str


def new_provenance() -> Provenance:
    """Returns the provenance of a run that starts now."""
    return {
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "fairness_version": VERSION,
        "python_version": platform.python_version(),
    }


def short_digest(content: object) -> str:
    """Returns the digest of a table's record. It is made of the `repr` of `content`, so that is a stored format."""
    return hashlib.sha256(repr(content).encode()).hexdigest()[:16]


def rows_line(provenance: Provenance) -> str:
    """Returns the name of the input with the rows that were read and used, or nothing if the audit read no table."""
    source = provenance.get("input")
    return (
        f"{source['name']}: {counted(source['rows_read'], 'row')} read, {source['rows_used']:,} used" if source else ""
    )
