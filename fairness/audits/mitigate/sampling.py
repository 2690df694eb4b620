"""Draws the rows of a search, and divides them into the parts to fit on, to choose on and to report from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from fairness.audits.assess.interface import AuditRows, RowValues
from fairness.audits.mitigate.settings import MitigateSettings
from fairness.audits.mitigate.trial import Part
from fairness.core.logs import log_step
from fairness.core.wording import counted
from fairness.engines.batch_columns import BatchColumn
from fairness.engines.sample import sample_rows
from fairness.errors import InputError
from fairness.scoring.local.features import feature_input
from fairness.scoring.models.features import FeatureLayout
from fairness.stats.estimate import IntArray
from fairness.tables.schema import ColumnType, Field

# With fewer rows, no part could show anything.
MIN_ROWS = 100


@dataclass(frozen=True)
class Drawn:
    """A sample in disjoint parts: to fit on if there is a model to fit, then to choose on, then to report from.

    Attributes:
        features: For each part, the model's inputs. It is empty without a model to fit.
        inputs: The inputs of a Python model in the first part, whether or not it is to be fitted.
        origins: For each column that groups are made from, a number for its value in the first part, or -1 for none.
            These tell apart the levels that are pooled, banded or too small to compare.
        labelled_rows: The usable rows with a response in the whole table. A row and its copies count once.
    """

    parts: tuple[Part, ...]
    features: tuple[pd.DataFrame | np.ndarray, ...]
    inputs: pd.DataFrame
    origins: tuple[IntArray, ...]
    labelled_rows: int
    scans: int


def draw(rows: AuditRows, layout: FeatureLayout | None, settings: MitigateSettings, *, refits: bool) -> Drawn:
    """Returns the parts of a seeded sample of the usable rows that have a response.

    `layout` is that of a Python model's inputs, and `refits` says whether that model is to be fitted again.
    A row is drawn together with the copies that `frequency` gives it, so that no fit is judged on a copy of its rows.
    """
    log_step("Drawing the sample")
    reader, fields = rows.reader, layout.fields if layout else ()
    names = {f"f{at}": field for at, field in enumerate(fields) if refits or field.type is not ColumnType.COMPLEX}
    inputs = {name: _as_read(field) for name, field in names.items()}
    derived = [f"c{field.position}" for field in reader.roles.predicted] if refits else list(inputs)

    def is_drawn(batch: pa.RecordBatch) -> IntArray:
        values = reader.read(batch)
        return ((values.frequency * values.weight > 0) & ~np.isnan(values.response)).astype(np.int64)

    columns = reader.columns | inputs
    sample = sample_rows(rows.table, columns, settings.sample_rows, settings.seed, is_drawn, derived)
    if sample is None or sample.table_rows < MIN_ROWS:
        remedy = " A row's copies count once here, so give a row for each person." if settings.frequency else ""
        raise InputError(
            f"The table has {counted(sample.table_rows if sample else 0, 'usable row')} with a response, "
            f"and a search needs {MIN_ROWS}.{remedy}"
        )
    size, values = len(sample.rows), reader.read(sample.rows)
    edges = [0, size // 2, size * 3 // 4, size] if refits else [0, size // 2, size]
    slices = list(map(slice, edges, edges[1:]))
    parts = tuple(_part(values, taken) for taken in slices)
    if any(part.event.all() or not part.event.any() for part in parts):
        raise InputError(
            f"Of the {size:,} rows drawn, {int(values.response.sum()):,} have the event, which leaves a part of the "
            "sample with only one outcome. Raise sample_rows, or give more rows of the rarer outcome."
        )
    first = sample.rows[slices[0]]
    sources = {f"c{axis.field.position}" for each in reader.roles.grouping_sets for axis in each.crossed}
    origins = tuple(pd.factorize(first[name].to_pandas())[0] for name in sources)
    if layout is None or not refits:
        as_read = pd.DataFrame({field.name: first[name].to_pandas() for name, field in names.items()})
        return Drawn(parts, (), as_read, origins, sample.table_rows, sample.scans)
    features = _model_inputs(sample.rows.select(list(inputs)), layout)
    split = (features[at] if isinstance(features, np.ndarray) else features[at].reset_index(drop=True) for at in slices)
    named = pd.DataFrame(features[slices[0]], columns=list(layout.names))
    return Drawn(parts, tuple(split), named, origins, sample.table_rows, sample.scans)


def _part(values: RowValues, taken: slice) -> Part:
    return Part(
        weight=(values.frequency * values.weight)[taken],
        event=values.response[taken] == 1,
        prediction=values.prediction[taken],
        decision=values.decision[taken],
        groups=tuple(group[taken] for group in values.groups),
    )


def _as_read(field: Field) -> BatchColumn:
    """Returns a feature in a form that is the same on both engines, and from which the model's form can be made."""
    return BatchColumn.text(field) if field.is_read_as_text else BatchColumn.values(field)


def _model_inputs(sampled: pa.Table, layout: FeatureLayout) -> pd.DataFrame | np.ndarray:
    """Returns the sample's features as scoring would give them to the model."""
    batch = pa.record_batch({f"c{at}": column.combine_chunks() for at, column in enumerate(sampled.columns)})
    converted: Sequence[pa.Array] = [
        feature_input(_in_sample(field, at), trained.kind, trained.categories).values(batch)
        for at, (field, trained) in enumerate(zip(layout.fields, layout.inputs, strict=True))
    ]
    return layout.arrange(pa.record_batch(converted, batch.schema.names))


def _in_sample(field: Field, position: int) -> Field:
    """Returns the field as the sample holds it."""
    kind = ColumnType.TEXT if field.is_read_as_text else field.type
    return replace(field, position=position, type=kind, as_typed_position=position, as_typed_type=kind)
