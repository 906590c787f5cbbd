"""One question to a Chat Completions server."""

import re
from typing import Any, NamedTuple

import aiohttp
import msgspec
from msgspec import Struct
from yarl import URL

from analyzers.model import ANSWER_SCHEMA, Babble, Opinion, Question, read_answer
from bot.alerts.destination import proxy_for, retry_after
from bot.config import ModelAccess

ANSWER_TOKENS = 4000  # An answer takes a tenth of that, but a reasoning model's thoughts count too.
MAX_BODY_BYTES = 1 << 20

_HINTS = {
    401: "check AGENTRUN_MODEL_KEY",
    403: "check AGENTRUN_MODEL_KEY",
    404: "check AGENTRUN_MODEL and AGENTRUN_MODEL_URL",
    429: "a rate limit, or no credit",
}


class Attempt(NamedTuple):
    opinion: Opinion | None = None
    tokens: int = 0  # What was paid, or may have been.
    trouble: str = ""  # Why there is no opinion. In our words only: a server's may repeat the key or the run.
    is_down: bool = False  # Nothing was paid and the run is not to blame, so it can be asked again.
    is_silent: bool = False  # It took the question, and never answered.
    wait: float = 0  # Seconds that the server asked for.


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    message: _Message


class _Usage(Struct):
    total_tokens: int | None = None


class _Completion(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class Model:
    def __init__(self, access: ModelAccess, timeout_seconds: float) -> None:
        self.name = access.name
        base = URL(access.url)
        self._url = base.with_path(base.path.rstrip("/") + "/chat/completions", keep_query=True)
        self._headers = {"Authorization": f"Bearer {access.key}"} if access.key else {}
        self._timeout = timeout_seconds
        # No set of these suits every server, so one that is refused by name is left out from then on.
        self._options: dict[str, Any] = {
            "max_completion_tokens": ANSWER_TOKENS,
            "temperature": 0,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "verdicts", "strict": True, "schema": ANSWER_SCHEMA},
            },
        }

    async def ask(self, question: Question) -> Attempt:
        try:
            return await self._ask(question)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, ValueError):
            return Attempt(trouble="it cannot be reached; check AGENTRUN_MODEL_URL", is_down=True)
        except TimeoutError:
            return Attempt(
                tokens=question.tokens, trouble=f"it gave no answer within {self._timeout:g} s", is_silent=True
            )
        except (aiohttp.ClientError, OSError):
            return Attempt(tokens=question.tokens, trouble="the connection to it broke")

    async def _ask(self, question: Question) -> Attempt:
        messages = [{"role": "system", "content": question.instructions}, {"role": "user", "content": question.text}]
        options = dict(self._options)
        async with aiohttp.request(
            "POST",
            self._url,
            json={"model": self.name, "messages": messages, **options},
            headers=self._headers,
            allow_redirects=False,
            proxy=proxy_for(str(self._url)),
            timeout=aiohttp.ClientTimeout(self._timeout, connect=self._timeout / 4),
        ) as response:
            body = b""
            while len(body) < MAX_BODY_BYTES and (chunk := await response.content.readany()):
                body += chunk
        if response.status == 200:
            return _read(question, body)
        is_about_the_request = response.status in (400, 413, 422)
        if is_about_the_request and (refused := _refused(options, body)):
            self._options.pop(refused, None)
            if refused == "max_completion_tokens":
                self._options["max_tokens"] = ANSWER_TOKENS
            return await self._ask(question)
        hint = f" ({_HINTS[response.status]})" if response.status in _HINTS else ""
        trouble = f"it answered HTTP {response.status}{hint}"
        return Attempt(trouble=trouble, is_down=not is_about_the_request, wait=retry_after(response.headers) or 0)


def _refused(options: dict[str, Any], body: bytes) -> str | None:
    text = body.decode(errors="replace").replace("json_schema", "response_format")
    if re.search(r"context.(length|size|window)", text, re.IGNORECASE):  # Such an error names the token limit too.
        return None
    named = [name for name in options if name in text and name != "max_tokens"]
    return min(named, key=text.index, default=None)


def _read(question: Question, body: bytes) -> Attempt:
    tokens = question.tokens
    try:
        completion = msgspec.json.decode(body, type=_Completion)
        tokens = min(max((completion.usage and completion.usage.total_tokens) or tokens, 1), MAX_BODY_BYTES)
        opinion = read_answer(question, completion.choices[0].message.content or "")
    except (ValueError, RecursionError, IndexError, Babble):
        return Attempt(tokens=tokens, trouble="its answer was not of the form that was asked for")
    if opinion.discarded and not (opinion.faults or opinion.watches or opinion.settled):  # Which is no all-clear.
        return Attempt(tokens=tokens, trouble="the run bore out none of its verdicts")
    return Attempt(opinion, tokens)
