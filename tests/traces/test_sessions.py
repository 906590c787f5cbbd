import json

from analyzers import ToolCall, UserMessage, load_runs
from analyzers.traces.sessions import EARLIER_RUNS, Sessions, with_earlier
from tests.support.runs import call, reply, run, user


def turn(number, asked=None):
    return [user(asked or f"question {number}"), call(f"tool_{number}", {}, "ok"), reply(f"answer {number}")]


def told(steps):
    return [
        step.name if isinstance(step, ToolCall) else step.text
        for step in steps
        if isinstance(step, ToolCall | UserMessage)
    ]


FIRST, SECOND = run(turn(1)), run(turn(2))
BOTH = ["question 1", "tool_1", "question 2", "tool_2"]


def test_earlier_runs_become_the_history():
    assert told(with_earlier(run(turn(3)), [FIRST, SECOND]).earlier) == BOTH


def test_what_the_trace_carries_is_not_repeated_and_gets_its_calls_back():
    for carried in (
        turn(1) + turn(2),
        turn(2),
        [user("question 2"), reply("answer 2")],
        [user("reworded"), reply("answer 2")],
    ):
        assert told(with_earlier(run(turn(3), earlier=carried), [FIRST, SECOND]).earlier) == BOTH


def test_a_transcript_that_retells_its_conversation_gains_nothing():
    assert with_earlier(run(turn(1), turn(2), turn(3)), [FIRST, run(turn(1), turn(2))]).earlier == []
    assert told(with_earlier(run(turn(3)), [FIRST, run(turn(1), turn(2))]).earlier) == BOTH


def test_a_question_that_was_really_asked_again_stays_twice():
    previous = [run(turn(number, "again?")) for number in (1, 2)]
    carried = [user("again?"), reply("answer 2")]
    assert told(with_earlier(run(turn(3), earlier=carried), previous).earlier) == [
        "again?",
        "tool_1",
        "again?",
        "tool_2",
    ]


def test_runs_are_linked_only_within_a_session_agent_environment_and_user():
    ours = {"session_id": "s", "user_id": "ada"}
    strangers = [{"session_id": "t"}, {"agent": "other"}, {"environment": "dev"}, {"user_id": "bob"}]
    others = [run(turn(9), start=1, **ours | change) for change in strangers]
    *_, last = map(Sessions().link, [*others, *(run(turn(number), start=10 * number, **ours) for number in (1, 2, 3))])
    assert told(last.earlier) == BOTH


def test_the_history_is_bounded():
    *_, last = map(Sessions().link, (run(turn(number), session_id="s") for number in range(100)))
    assert len(told(last.earlier)) == 2 * EARLIER_RUNS


def test_a_file_of_turns_is_read_as_a_conversation():
    messages = ([{"role": "user", "content": text}, {"role": "assistant", "content": "Noted."}] for text in "ab")
    lines = "\n".join(json.dumps({"session_id": "s", "messages": turn}) for turn in messages)
    assert [told(one.earlier) for one in load_runs(lines.encode())] == [[], ["a"]]


def test_a_recording_that_is_sent_again_is_not_its_own_history():
    for seconds, history in (1.234567, []), (1.234, ["question 1", "tool_1"]):
        first, again = (run(turn(1), start=start, end=start + seconds) for start in (1.8e9, 1.8e9 + 600))
        assert told(with_earlier(again, [first]).earlier) == history
