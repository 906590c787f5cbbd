"""The labelled corpus, through the real server."""

import gzip
import json

from tests.support.server import agentrun, checks_in
from tests.support.shared import SHARED, needs_shared


@needs_shared
def test_the_server_raises_the_same_alerts_as_check(server):
    files = sorted(SHARED.glob("corpus/*.jsonl.gz"))
    for file in files:
        # `check` judges each run alone, so no two may share a history.
        server.send(
            [
                run | {"agent": run["trace_id"]}
                for run in map(json.loads, gzip.decompress(file.read_bytes()).splitlines())
            ]
        )
    checked = list(map(json.loads, agentrun("check", "--json", *files, cwd=server.folder).stdout.splitlines()))
    assert any(map(checks_in, checked))
    served = [server.diagnosis(one["trace_id"], seconds=120) for one in checked]
    assert list(map(checks_in, served)) == list(map(checks_in, checked))
