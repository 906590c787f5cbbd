import pytest

from tests.support.runs import call, findings, reply, run, user

ANSWERS = ["Book a slot.", "It is 77120945.", "77120945", "I said 77120945!"]


def loops(*steps):
    return findings(run(*steps), "loop")


@pytest.mark.parametrize("again", ["What is your meter number?", "Bitte nennen Sie Ihre Zählernummer."])
def test_asking_again_for_what_the_user_keeps_giving_is_a_loop(again):
    assert loops([[user(answer), reply(again)] for answer in ANSWERS])


def test_a_lookup_with_the_same_result_between_the_replies_changes_nothing():
    lookup = call("get_meter", {}, {"kind": "gas"})
    assert loops([[user(answer), lookup, reply("What is your meter number?")] for answer in [*ANSWERS, "Hello?"]])


def test_one_stock_answer_to_different_messages_is_none():
    items = ["Milk.", "Eggs.", "Bread.", "Tea.", "Jam."]
    assert not loops([[user(item), reply("Noted. Anything else?")] for item in items])


def test_a_reply_that_decays_into_one_phrase_is_a_loop():
    assert loops(user("Sum it up."), reply("In short, " + "the plan is the plan and " * 20))


def test_a_task_handed_back_and_forth_is_a_loop_unless_work_is_done_between():
    there, back = call("transfer_to_billing", {}, "ok"), call("transfer_to_support", {}, "ok")
    assert loops(user("Help."), [there, back] * 3)
    work = [[there, call("get_bill", {"month": month}, f"{month}: paid"), back] for month in ("May", "June", "July")]
    assert not loops(user("Help."), work, reply("All paid."))
