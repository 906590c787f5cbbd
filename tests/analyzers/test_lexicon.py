"""Each entry of the lexicon against the two examples that it carries."""

import pytest

import analyzers  # noqa: F401 - loading the checks fills the list.
from analyzers.lexicon import TERMS


def matches(entry, text):
    if isinstance(entry.matcher, frozenset):
        return not entry.matcher.isdisjoint(text.split())
    return bool(entry.matcher.search(text))


@pytest.mark.parametrize("entry", TERMS, ids=lambda entry: entry.like)
def test_an_entry_matches_its_example_and_not_its_near_miss(entry):
    assert matches(entry, entry.like)
    assert not matches(entry, entry.unlike)
