"""Release 0.1.0, and databases in its format."""

import gzip
import io
import sqlite3
import subprocess
import sys
import tarfile
import time
from contextlib import closing

from tests.support.shared import ROOT

COMMIT = "2fda581"


def released_command(folder):
    """What runs the released `agentrun` in place of ours, or None in a checkout without its history."""
    archive = subprocess.run(["git", "archive", COMMIT, "analyzers", "bot"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        return None
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    code = f"import sys; sys.path.insert(0, {str(folder)!r}); del sys.argv[1]; from bot.cli import main; main()"
    return [sys.executable, "-c", code]


def write_released_database(path, copies=0):
    """The one that the release wrote, with so many more copies of one of its runs, all of today."""
    path.write_bytes(gzip.decompress((ROOT / "tests/store/format-1.db.gz").read_bytes()))
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"""
            pragma synchronous = off; pragma cache_size = -200000;
            create temp table copies as
            with recursive n(id) as (select 100 union all select id + 1 from n limit {copies})
            select id, {time.time() - 3600} + id / 1e3 as at from n;
            insert into traces (id, trace_id, run, arrived_at, changed, spans, backfill)
            select id, 'copy' || id, id, at, 0, 1, 0 from copies;
            insert into spans select copies.id, span_id, body from copies, spans where trace = 1;
            insert into runs select copies.id, 'copy' || copies.id, null, agent, environment, url, at, ending,
                has_content, alert_family, notes, loop_cause, 1, 1, 1, past, diagnosis
            from copies, runs where runs.id = 1;""")
