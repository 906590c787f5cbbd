"""The same write again, and the key presses that look like it."""

import pytest

from tests.support.runs import call, findings, reply, run, user


def loops(arguments):
    return bool(findings(run(user("Get on with it."), [call("act", arguments, "OK")] * 5, reply("Done.")), "loop"))


@pytest.mark.parametrize("title", ["Catch up soon?", "Follow up", "wrap-up", "Express delivery"])
def test_the_same_write_is_a_loop_whatever_its_title(title):
    assert loops({"title": title})


@pytest.mark.parametrize("key", ["up", "Page Up", "press Enter"])
def test_pressing_a_key_again_is_not(key):
    assert not loops({"key": key})
