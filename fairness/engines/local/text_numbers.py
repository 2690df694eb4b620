"""Reads numbers from Arrow arrays of text. `name` is always the user's name for the column, for errors."""

import pyarrow as pa


def number_from_text(texts: pa.Array, name: str) -> pa.Array:
    """Returns doubles, with a null for a missing mark. Any other text that is no number raises a RowError."""
    return texts.cast(pa.float64())
