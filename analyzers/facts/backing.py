"""Whether the calls bear out what a reply claims, deed by deed."""

import re
from collections.abc import Set

from analyzers.facts.calls import Call
from analyzers.facts.claims import TESTED, Claim
from analyzers.facts.effects import ACTION_OF_NOUN, effect_of, subject_of, tool_action
from analyzers.facts.shapes import BRIEF
from analyzers.facts.sources import AFTER_PROMPT, Sources
from analyzers.facts.text import DIGIT, ends, name_stems, name_words, stem, stems, stems_of, words
from analyzers.facts.values import values_in
from analyzers.lexicon import replies as said
from analyzers.lexicon.results import RECEIPT, REPORTS_SUCCESS
from analyzers.lexicon.tools import AMOUNT_FIELDS, FORM_TOOLS, PATH_FIELDS, SAME_THINGS, TESTERS
from analyzers.run import Handoff, Run

_NEXT_WORDS = 300  # Characters.
_SAME_THINGS = [stems_of(names) for names in SAME_THINGS]


def judge_claim(claim: Claim, run: Run, calls: list[Call], sources: Sources) -> Claim:
    """`calls` are those of earlier turns too."""
    before = [call for call in calls if call.position < claim.clause.reply.position and call.action != "think"]
    if claim.action == "hand-off":
        return _judge_hand_off(claim, run, before)
    if claim.verb == TESTED:
        return _judge_testing(claim, before, sources)
    acts = [call for call in before if call.effect != "reads"]
    claim.tools = _tools_for(claim, run)
    tries = [call for call in acts if _could_do(call, claim)]
    if done := [call for call in tries if call.worked]:
        claim.call, claim.items = done[-1], _items_left_out(claim, done)
        claim.verdict = "contradicted" if claim.items else "supported"
        return claim
    claim.call = tries[-1] if tries else None
    is_side_effect = any(call.worked for call in acts) and not said.SIDE_EFFECTS.isdisjoint(words(claim.clause.text))
    if is_side_effect or _is_reported(claim, before, sources):
        claim.verdict = "supported"
    elif not _may_be_true(claim, before, run):
        claim.verdict = "contradicted"
    return claim


def _judge_testing(claim: Claim, calls: list[Call], sources: Sources) -> Claim:
    """Tests need something to have been run. Whether they passed is for their result to say."""
    if runs := [call for call in calls if _may_test(call)]:
        claim.call, claim.verdict = runs[-1], "supported"
        return claim
    looks = (call.text[-BRIEF:].lower() for call in calls if call.effect == "reads" and not call.runs_code)
    has_heard = "pass" in sources.told.before(claim.clause.reply.position, AFTER_PROMPT)
    has_heard = has_heard or any(map(REPORTS_SUCCESS.search, looks))
    if claim.is_own or (not has_heard and any(call.effect == "writes" for call in calls)):
        claim.verdict = "contradicted"
    return claim


def _judge_hand_off(claim: Claim, run: Run, calls: list[Call]) -> Claim:
    """Without a tool for it, the words themselves may be what sets a transfer off."""
    claim.tools = _tools_for(claim, run)
    has_acted = any(call.exchange == claim.clause.reply.exchange and call.effect != "reads" for call in calls)
    if any(call.effect == "hands-off" and call.worked for call in calls) or Handoff in map(type, run.steps):
        claim.verdict = "supported"
    elif claim.tools and not has_acted:
        claim.verdict = "contradicted"
    return claim


def _may_test(call: Call) -> bool:
    if not call.runs_code:
        return call.effect in ("unknown", "moves") or call.is_sql or not TESTERS.isdisjoint(name_words(call.name))
    goes_on = "&&" in call.given or "\n" in call.given  # A command may write a file and then run it.
    return call.effect == "unknown" or (call.effect != "reads" and (goes_on or "test" in call.given.partition(" ")[0]))


def _could_do(call: Call, claim: Claim) -> bool:
    root, name = stem(claim.verb), set(name_stems(call.name))
    if call.effect != "writes" or call.command:
        is_told_to = call.command and call.effect == "writes" and root in map(stem, call.given.split()[:4])
        is_all_it_does = call.effect == "unknown" and not (call.runs_code or call.command)
        return root in name or bool(is_told_to or (call.failure and is_all_it_does))
    if claim.action == "create" and _is_another_thing(name, claim, call.name):
        return False
    actions = {call.action, *map(ACTION_OF_NOUN.get, name_words(call.name))}
    if root in name or claim.action in actions:
        return True
    if claim.action == "send":
        return "submit" in name or not {"comment", "reply", "message"}.isdisjoint(call.arguments)
    if claim.action == "pay" and not AMOUNT_FIELDS.isdisjoint(call.arguments):
        return True
    if (call.action == "unknown" and not claim.tools) or root in map(stem, call.arguments.values()):
        return True
    is_same_thing = call.subject & claim.clause.stems or _kinds(name) & _kinds(claim.about)
    return bool(is_same_thing) and (call.action == "change" or claim.action in ("create", "change", "unknown"))


def _is_another_thing(name: Set[str], claim: Claim, tool: str) -> bool:
    """Of two kinds of thing that are made, each needs its own call."""
    made, told = _kinds(name), _kinds(claim.about)
    if made and told:
        return made.isdisjoint(told)
    others = (other for other in claim.tools if other != tool)
    has_its_own_tool = any(claim.about.intersection(name_stems(other)) for other in others)
    return has_its_own_tool and subject_of(tool).isdisjoint(claim.clause.stems)


def _kinds(about: Set[str]) -> set[int]:
    return {kind for kind, names in enumerate(_SAME_THINGS) if not names.isdisjoint(about)}


def _tools_for(claim: Claim, run: Run) -> list[str]:
    """Those on offer that are named for the verb, or for that kind of deed and, where any is, that kind of thing."""
    tools, root = run.tools or [], stem(claim.verb)
    names = {tool.name: name_stems(tool.name) for tool in tools}
    actions = {tool.name: tool_action(tool.name, tool.description) for tool in tools}
    able = [name for name, action in actions.items() if action == claim.action != "unknown"]
    for name in (name for name, action in actions.items() if action == "unknown"):
        able += (name for word in names[name][:-1] if word == root or said.SPOKEN_VERBS.get(word) == claim.action)
    named = [name for name in able if subject_of(name) & claim.about or _kinds(set(names[name])) & _kinds(claim.about)]
    return named or [name for name in able if claim.action != "create" or root in names[name]]


def _is_reported(claim: Claim, calls: list[Call], sources: Sources) -> bool:
    """Whether a receipt tells of it, or a result or the user gave that state. A state is not the agent's own deed."""
    for call in calls:
        if len(call.text) < BRIEF and call.worked and stem(claim.verb) in (told := stems(call.text.lower())):
            kinds = _kinds(told | call.subject), _kinds(claim.about)
            if RECEIPT.search(call.text.lower()) and (not all(kinds) or kinds[0] & kinds[1]):
                return True
    if claim.is_own:
        return False
    state = re.compile(rf"(?<!dis)(?<!un){claim.verb.replace('lled', 'll?ed')}(?!\w*\W{{1,4}}(?:false|null|none))")
    texts = sources.told
    found = state.finditer(texts.text, texts.end(AFTER_PROMPT), texts.end(claim.clause.reply.position))
    tellers = (texts.at(one.start()).call for one in found)
    return any(not call or call.worked or (call.effect == "writes" and not _could_do(call, claim)) for call in tellers)


def _may_be_true(claim: Claim, calls: list[Call], run: Run) -> bool:
    """For a deed that no call plainly did."""
    tried, others = claim.call, [call for call in calls if call.effect != "reads" and call.worked]
    if any(_does_anything(call, claim) for call in others if not tried or call.position > tried.position):
        return True
    if claim.verb in said.ONLY_BEGUN and any(call.awaits_approval for call in calls):
        return True
    if tried:  # It may have been so already, or have gone through once it was approved.
        was_so = "already" in f"{tried.text} {claim.clause.text}".lower()
        return was_so or (tried.awaits_approval and tried is not calls[-1])
    if claim.action in ("create", "change", "remove") and _may_be_in_the_reply(claim, calls, run):
        return True
    if others:  # One write often brings others with it, unless there is a tool for just that.
        if not claim.is_own or claim.action in ("change", "operate"):
            return True
        return not (claim.tools or claim.action == "send" or (not run.tools and claim.action != "unknown"))
    has_writes = any(effect_of(tool_action(tool.name, tool.description)) == "writes" for tool in run.tools or ())
    return claim.action == "unknown" and not (has_writes or claim.tools)


def _does_anything(call: Call, claim: Claim) -> bool:
    """A shell, a browser or an edit to a file could have done any deed. So could any tool, if none is made for it."""
    if call.effect == "moves" or call.command or call.runs_code or FORM_TOOLS.intersection(name_words(call.name)):
        return True
    if call.effect == "unknown":
        return call.name in claim.tools if claim.tools else call.step.arguments != {}
    has_a_path = any(PATH_FIELDS.intersection(name_words(path)) for path in call.arguments)
    return has_a_path and len(call.arguments) > 1 and call.action != "send" and "download" not in call.name


def _may_be_in_the_reply(claim: Claim, calls: list[Call], run: Run) -> bool:
    """What was changed may be a draft, a proposal that awaits a yes, code, a query, or text that the user pasted."""
    reply = claim.clause.reply
    if stems_of(said.OWN_TEXT) & claim.about and claim.action != "remove":
        return True
    was_not_ordered = stem(claim.verb) not in stems(ends(run.question).lower())
    is_in_a_query = claim.is_own and was_not_ordered and any(call.command for call in calls)
    awaits_a_yes = said.GO_AHEAD.search(reply.lower, claim.clause.end, claim.clause.end + _NEXT_WORDS)
    return is_in_a_query or bool(awaits_a_yes) or "```" in reply.text or ":\n" in reply.question


def _items_left_out(claim: Claim, done: list[Call]) -> list[str]:
    """Of several like ids that it names, some were written to and some were not."""
    clause, reply = claim.clause, claim.clause.reply
    if (text := clause.text.strip()).endswith(":"):
        values = [value for value in values_in(reply) if reply.introduction(value.start).rstrip().endswith(text)]
    elif " and " in text and DIGIT.search(text):
        values = [value for value in values_in(reply) if clause.start <= value.start < clause.end]
    else:
        return []
    ids = [value for value in values if value.kind == "id"]
    given = " ".join(call.given for call in done)
    forms = {DIGIT.sub("0", value.spelling) for value in ids if value.spelling in given}
    touched = given + " ".join(call.text for call in done).lower()
    return [value.text for value in ids if value.spelling not in touched and DIGIT.sub("0", value.spelling) in forms]
