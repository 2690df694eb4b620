"""Keeps batches that were costly to compute in a temporary file, so that they can be read again."""

import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress

import pyarrow as pa

from fairness.errors import OutsideError

# Up to this size the batches stay in memory, so a small table needs no disk.
_MAX_BYTES_IN_MEMORY = 16 << 20


class Spill:
    """The batches that `compute` yields. The first reading computes them all, and later ones only read the file.

    The file has no name, so the system frees it even if the process is killed.
    """

    def __init__(self, compute: Callable[[], Generator[pa.RecordBatch, None, None]]) -> None:
        self._compute = compute
        self._file = tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY)  # noqa: SIM115  `close` closes it.
        self._offsets: list[int] | None = None

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Yields the batches in order."""
        if self._offsets is None:
            with closing(self._compute()) as computed:
                self._offsets = list(map(self._append, computed))
        for offset in self._offsets:
            self._file.seek(offset)
            yield pa.ipc.open_stream(self._file).read_next_batch()

    def close(self) -> None:
        """Frees the file."""
        # On a full disk, closing tries again to write what was buffered, which would hide the first error.
        with suppress(OSError):
            self._file.close()

    def _append(self, batch: pa.RecordBatch) -> int:
        """Writes a batch and returns its offset. Each is a stream of its own, since their encodings may differ."""
        offset = self._file.tell()
        try:
            with pa.ipc.new_stream(self._file, batch.schema) as stream:
                stream.write_batch(batch)
            self._file.flush()
        except OSError as error:
            raise OutsideError(
                f"The scored rows cannot be kept in {tempfile.gettempdir()}: {error}. Set TMPDIR to a folder with room."
            ) from error
        return offset
