from analyzers.traces import Runs, decode_document, read_runs


def turns(*starts, **fields):
    return decode_document(
        [
            {"trace_id": f"t{start}", "start": 1.7e9 + start, "messages": [{"role": "user", "content": f"at {start}"}]}
            | fields
            for start in starts
        ]
    ).spans


def test_runs_keep_their_order_and_get_their_history_by_time():
    runs = read_runs(turns(30, 10, 20, session_id="s"))
    assert [(run.trace_id, [step.text for step in run.earlier]) for run in runs] == [
        ("t30", ["at 10", "at 20"]),
        ("t10", []),
        ("t20", ["at 10"]),
    ]


def test_a_run_waits_for_no_others_but_those_that_may_be_its_history():
    built = []

    def prepare(spans):
        built.append(spans[0].trace_id)
        return spans

    runs = iter(Runs(turns(40) + turns(20, 10, 30, session_id="s"), prepare=prepare))
    assert (next(runs).trace_id, built) == ("t40", ["t40"])
    assert (next(runs).trace_id, built) == ("t20", ["t40", "t20", "t10"])
