"""Reading a platform's replies, off the event loop, and following their pages."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

from analyzers.traces import BadInput, Decoded, Span, TooLarge
from analyzers.traces.decoders.json_text import documents_in
from analyzers.traces.limits import MAX_BODY_BYTES
from analyzers.traces.values import as_dict, as_name, dig
from bot.privacy import scrub
from bot.sources.pollers.platform import Oversized, Unreadable

log = logging.getLogger(__name__)
T = TypeVar("T")

# A source that never stops offering a next page must not hold the poller for ever.
MAX_PAGES = 10_000
# The most items on a page that LangSmith allows for a trace, and the most that it and Langfuse allow for a listing.
FULL_PAGE = 100
LIGHT_PAGE = 1000
# Traces are held in memory from their first page to their last.
MAX_FETCH_BYTES = 4 * MAX_BODY_BYTES


class ResultPage(NamedTuple):
    items: list[Any]
    next: str | None
    size: int


GetPage = Callable[[str | None, int], Awaitable[ResultPage]]  # Takes a cursor and a limit.


async def read_json(body: bytes) -> Any:
    try:
        _, document = await asyncio.to_thread(lambda: next(documents_in(body)))
    except BadInput as error:
        document = error
    if isinstance(document, BadInput):
        raise (Oversized if isinstance(document, TooLarge) else Unreadable)(f"its reply cannot be read: {document}")
    return document


async def read_page(body: bytes, items_key: str, *cursor_path: str) -> ResultPage:
    document = as_dict(await read_json(body))
    if not isinstance(document.get(items_key), list):
        raise Unreadable(f"its reply has no list of `{items_key}`")
    return ResultPage(list(map(as_dict, document[items_key])), as_name(dig(document, *cursor_path)), len(body))


async def read_spans(decode: Callable[[T], Decoded], content: T) -> list[Span]:
    try:
        decoded = await asyncio.to_thread(decode, content)
    except BadInput as error:
        raise Unreadable(f"its reply cannot be read: {scrub(str(error))}") from None
    if decoded.problems:
        log.warning(
            "Left out %d parts of a source's reply; the first is %s", len(decoded.problems), decoded.problems[0]
        )
    return decoded.spans


async def pages(get: GetPage, limit: int) -> AsyncIterator[ResultPage]:
    """Follow a cursor to its end, with at most `limit` items a page. An empty page is not the end."""
    cursor: str | None = None
    cursors: set[str] = set()
    while True:
        try:
            page = await get(cursor, limit)
        except Oversized:
            if limit == 1:
                raise
            limit = max(1, limit // 5)
            continue
        yield page
        if not (cursor := page.next):
            return
        if cursor in cursors or len(cursors) >= MAX_PAGES:
            raise Unreadable("its pages never end")
        cursors.add(cursor)


async def all_items(get: GetPage, limit: int) -> list[Any]:
    items, size = [], 0
    async for page in pages(get, limit):
        items += page.items
        size += page.size
        if size > MAX_FETCH_BYTES:
            raise Unreadable(f"its pages come to more than {MAX_FETCH_BYTES >> 20} MiB")
    return items


def given(**parameters: Any) -> dict[str, Any]:
    """Without those that are None, which would otherwise be sent as empty."""
    return {name: value for name, value in parameters.items() if value is not None}
