import pytest

from analyzers import Passage, Retrieval, Tool
from bot.alerts.changes import version_of
from bot.store.runs import Version
from tests.support.runs import run
from tests.support.slack_incidents import Desk, making_up

OLD = Version("1.4.0", "large", "prompt-a", "tools-a")
NEW = OLD._replace(release="1.5.0")


def said_after(tmp_path, *stretches):
    """Each stretch is a version, how many good runs come before each bad one, and how many bad ones there are."""
    with Desk(tmp_path) as desk:
        for version, good, bad in stretches:
            for _ in range(bad or 1):
                desk.run(good, version=version)
                desk.run(bool(bad), finding=making_up("May 3"), version=version)
        return desk.texts()[-1]


@pytest.mark.parametrize(
    ("version", "line"),
    [
        (NEW, "*New in release 1.5.0:* 6 of 12 runs, against none in 80 runs of 1.4.0.\n"),
        (NEW._replace(model="small"), "of 1.4.0. The model changed too, from large to small.\n"),
        (
            OLD._replace(prompt="b", toolset="b"),
            "*New since the prompt changed:* 6 of 12 runs, against none in 80 runs before. The tools changed too.",
        ),
    ],
)
def test_an_alert_names_what_its_fault_is_new_in(tmp_path, version, line):
    assert line in said_after(tmp_path, (OLD, 80, 0), (version, 1, 6))


def test_it_names_the_release_that_brought_the_fault_and_not_a_later_one_that_kept_it(tmp_path):
    releases = [
        (OLD._replace(release=name), *runs) for name, *runs in [("1", 30, 0), ("2", 20, 0), ("3", 0, 4), ("4", 0, 30)]
    ]
    assert "*New in release 3:* 4 of 4 runs, against none in 50 runs of earlier ones." in said_after(
        tmp_path, *releases
    )


@pytest.mark.parametrize(
    "stretches",
    [
        pytest.param([(OLD, 3, 10), (NEW, 2, 20)], id="as bad before"),
        pytest.param([(OLD, 2, 0), (NEW, 0, 4)], id="too few runs before"),
        pytest.param([(OLD, 80, 0), (NEW, 0, 2)], id="too few bad runs"),
        pytest.param([(OLD, 300, 0), (NEW, 60, 0), (NEW, 0, 20)], id="began long after the release"),
        pytest.param([(Version(), 80, 0), (NEW, 0, 20)], id="not known before"),
        pytest.param(
            [*((OLD._replace(prompt=str(n)), 20, 0) for n in range(4)), (OLD, 0, 9)], id="prompts always vary"
        ),
    ],
)
def test_it_says_nothing_when_the_counts_do_not_show_it(tmp_path, stretches):
    assert "against" not in said_after(tmp_path, *stretches)


def fingerprint(prompt, *steps, **fields):
    return version_of(run(*steps, instructions=prompt, **fields)).prompt


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("Today is {}. Be brief.", "Monday, 4 January 2027", "Tuesday, 5 January 2027"),
        ("Nous sommes le {}.\nSois bref.", "lundi 4 janvier 2027", "mardi 5 janvier 2027"),
        ("Date: {}\nBe brief.", "2027-01-04T09:00:00Z", "2027-01-05T17:31:02Z"),
        ("It is {}. Be brief.", "Monday, Jan 4", "Friday, Feb 12"),
        ("You are helping {}. Be brief.", "Ada Lovelace", "José O'Neil-McDonald Jr"),
        ("The customer is {}, be brief.", "ada@example.com (C-1001)", "bo.li@example.org (C-77)"),
    ],
)
def test_a_prompt_that_only_embeds_the_date_or_the_user_has_not_changed(template, one, other):
    assert fingerprint(template.format(one)) == fingerprint(template.format(other))


def test_nor_has_one_that_embeds_what_was_retrieved():
    one, other = (fingerprint(f"Use this: {text}", Retrieval(name="kb", passages=[Passage(text)])) for text in "xy")
    assert one == other


@pytest.mark.parametrize("edit", [("Never", "Always"), ("200", "500"), ("get_order", "find_order"), ("brief", "kind")])
def test_other_wording_is_another_prompt(edit):
    prompt = "Be brief. Never refund over $200. Today is 2027-01-04. Call get_order first."
    assert fingerprint(prompt) != fingerprint(prompt.replace(*edit))


def test_tools_are_the_same_in_any_order():
    a, b = Tool("a", "Finds"), Tool("b")
    same, swapped, other = (version_of(run(tools=tools)).toolset for tools in ([a, b], [b, a], [Tool("a", "Gets"), b]))
    assert same == swapped != other
