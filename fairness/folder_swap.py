"""Puts a finished draft in the place of a file or folder, so that nobody sees half of either."""

import shutil
import uuid
from pathlib import Path


def beside(place: Path, purpose: str) -> Path:
    """On the same file system, so that a rename moves it in one step."""
    return place.with_name(f".{place.name[:100]}.{purpose}-{uuid.uuid4().hex[:8]}")


def swap_in(draft: Path, place: Path) -> None:
    if not place.exists():
        draft.rename(place)
        return
    if draft.is_dir() == place.is_dir():
        shutil.copymode(place, draft)
    earlier = place.rename(beside(place, "earlier"))
    try:
        draft.rename(place)
    except BaseException:
        earlier.rename(place)
        raise
    if earlier.is_dir():
        shutil.rmtree(earlier)
    else:
        earlier.unlink()
