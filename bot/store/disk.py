"""How much room the database has left, and a little that is kept aside: in SQLite, deleting needs space too."""

import os
import resource
import shutil
from contextlib import suppress
from pathlib import Path

from sqlite_utils import Database

PAGE_BYTES = 4096
# With less room than this, or than a share of what a small disk offers, the oldest content is deleted.
LOW_BYTES = 128 << 20
RESERVE_BYTES = 16 << 20
# The reserve is kept once the database is larger than this, or the disk has less to spare.
RESERVE_FROM_BYTES = 1 << 30


def free(path: Path) -> int:
    """How much the database's files may still grow."""
    limit, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
    spare = shutil.disk_usage(path).free
    return spare if limit == resource.RLIM_INFINITY else min(spare, limit - path.stat().st_size)


def capacity(path: Path) -> int:
    return path.stat().st_size + free(path)


def low_mark(path: Path) -> int:
    return min(LOW_BYTES, shutil.disk_usage(path).total // 10, capacity(path) // 4)


def room(db: Database, path: Path) -> int:
    """With the free pages inside the file, and without those in the log that it has yet to grow by."""
    unused, pages = (db.execute(f"pragma {name}").fetchone()[0] for name in ("freelist_count", "page_count"))
    return int(free(path) + unused * PAGE_BYTES - max(pages * PAGE_BYTES - path.stat().st_size, 0))


def tend_reserve(path: Path, *, make: bool) -> None:
    """Give the reserve up if the disk is full, or else `make` it if the disk may become so."""
    reserve, spare, low = _reserve(path), free(path), low_mark(path)
    size = min(RESERVE_BYTES, low)
    is_worth_it = path.stat().st_size > RESERVE_FROM_BYTES or spare < RESERVE_FROM_BYTES
    if spare < low / 4:
        release_reserve(path)
    elif make and is_worth_it and spare > size + low / 2 and not reserve.exists():
        with suppress(OSError):
            reserve.write_bytes(os.urandom(size))  # Random, since some file systems compress.


def release_reserve(path: Path) -> None:
    _reserve(path).unlink(missing_ok=True)


def _reserve(path: Path) -> Path:
    return path.with_name(f"{path.name}-reserve")
