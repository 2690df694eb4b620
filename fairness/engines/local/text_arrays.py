"""Shortcuts that keep regular expressions, which are slow, away from the ordinary values of an array of text."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness.stats.estimate import BoolArray, IntArray


def as_mask(flags: pa.Array) -> BoolArray:
    """Returns Arrow's booleans as NumPy's, with False for a null."""
    return np.asarray(flags.fill_null(False).to_numpy(zero_copy_only=False))


def matches(texts: pa.Array, pattern: str) -> BoolArray:
    """Returns whether each text holds the RE2 `pattern`. A null does not."""
    return as_mask(pc.match_substring_regex(texts, pattern))


def starting_with(texts: pa.Array, characters: str) -> IntArray:
    """Returns the positions of all texts that are null, empty or start with one of `characters`, and perhaps more."""
    _, offsets, content = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    if not content or texts.null_count == len(texts):
        return np.arange(len(texts))
    is_wanted = np.zeros(256, bool)
    is_wanted[[character.encode()[0] for character in characters]] = True
    first_bytes = np.frombuffer(content, np.uint8).take(bounds[:-1], mode="clip")
    return np.flatnonzero(is_wanted[first_bytes] | (bounds[1:] == bounds[:-1]))


def changed_where(texts: pa.Array, chosen: BoolArray, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Returns `texts` with the `chosen` ones replaced by what `change` makes of them."""
    if not chosen.any():
        return texts
    return change(texts) if chosen.all() else pc.replace_with_mask(texts, chosen, change(texts.filter(chosen)))
