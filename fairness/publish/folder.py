"""The result folder: written whole or not at all, and never over anyone's other files."""

import os
import shutil
import tempfile
from pathlib import Path

from fairness.errors import InputError
from fairness.folder_swap import beside, swap_in
from fairness.phrases import listed
from fairness.publish.manifest import MANIFEST, digest, parse_manifest, result_files, result_from
from fairness.result import Result

# A file manager leaves these in any folder that it shows.
_CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def save(result: Result, dir: str | os.PathLike[str]) -> None:
    """Writes each table as Parquet and CSV, then `run.json`.

    The folder appears whole or not at all. An earlier result there is replaced.

    Raises:
        InputError: The folder holds anything but an unchanged earlier result.
    """
    folder = check_output(dir)
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = beside(folder, "draft")
    draft.mkdir()
    try:
        for name, content in result_files(result):
            with (draft / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        _refuse_other_files(folder)
        swap_in(draft, folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def load(dir: str | os.PathLike[str]) -> Result:
    """Opens a saved result, after checking every file against its hash in `run.json`.

    Raises:
        InputError: The folder holds no result, or a file is missing or has changed.
    """
    folder = Path(dir).expanduser()
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is not a saved result: it has no {MANIFEST}.")
    manifest = parse_manifest((folder / MANIFEST).read_bytes(), folder)
    return result_from(manifest, lambda name: (folder / name).read_bytes(), folder)


def check_output(dir: str | os.PathLike[str]) -> Path:
    """The folder's full path, if a result can be saved there. Cheap enough to call before the work."""
    if "://" in os.fspath(dir):
        raise InputError("output must be a folder on this machine, not a URI.")
    folder = Path(dir).expanduser().resolve()
    if folder == Path.cwd():
        raise InputError("output cannot be the working folder, since it is replaced whole. Name a folder in it.")
    _refuse_other_files(folder)
    parent = next(parent for parent in folder.parents if parent.exists())
    if not parent.is_dir():
        raise InputError(f"output {folder} cannot be made, because {parent} is a file.")
    try:
        tempfile.TemporaryFile(dir=parent).close()
    except OSError as error:
        raise OSError(f"output {folder} cannot be written in {parent}: {error.strerror}") from error
    return folder


def _refuse_other_files(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"output {folder} is a file. Name a folder.")
    try:
        hashes = parse_manifest((folder / MANIFEST).read_bytes(), folder)["files"]
    except (OSError, InputError):
        hashes = {}

    def is_ours(path: Path) -> bool:
        if (path.name in _CLUTTER and path.is_file()) or (path.name == MANIFEST and hashes):
            return True
        return path.name in hashes and path.is_file() and digest(path.read_bytes()) == hashes[path.name]

    others = sorted(path.name for path in folder.iterdir() if not is_ours(path))
    if others:
        raise InputError(
            f"output {folder} holds files that were added or changed, or that no audit wrote: "
            f"{listed(others, most=5)}. Move them, or name another folder."
        )
