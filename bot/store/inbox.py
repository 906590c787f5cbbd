"""Where spans wait, a file for each request, while a migration or a repair holds the database."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from bot.store.packing import Batch

_OWNER_ONLY = 0o700


def put(path: Path, batches: list[Batch]) -> None:
    """Returns once they are on disk."""
    folder = _folder(path)
    folder.mkdir(_OWNER_ONLY, exist_ok=True)
    file = folder / f"{time.time_ns()}-{os.getpid()}"
    file.write_bytes(msgspec.msgpack.encode(batches))
    for written in file, folder, folder.parent:
        descriptor = os.open(written, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def take(path: Path) -> Iterator[Batch]:
    """Oldest first. A file is deleted once the caller comes back for more."""
    for file in sorted(_folder(path).glob("*")):
        try:
            batches = msgspec.msgpack.decode(file.read_bytes(), type=list[Batch])
        except msgspec.DecodeError:  # A kill cut it short, so its sender never got a 200.
            batches = []
        yield from batches
        file.unlink(missing_ok=True)


def remove(path: Path) -> None:
    with suppress(OSError):  # There is none, or another process is still filling it.
        _folder(path).rmdir()


def _folder(path: Path) -> Path:
    return path.with_name(f"{path.name}-inbox")
