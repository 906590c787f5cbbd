"""Transcripts put through the real review, and the real Bolt app listening to the Slack stand-in."""

import asyncio
import json
import time
from contextlib import contextmanager
from dataclasses import replace

from analyzers.traces import decode_document
from bot.slack import stored_steps
from bot.slack.app import SlackApp
from tests.support.pipeline import WORKERS, add_spans, review_now
from tests.support.server import wait_for
from tests.support.slack import Slack, text_of
from tests.support.slack_api import APP_TOKEN
from tests.support.slack_incidents import Desk
from tests.support.slack_limits import live_syntax

TRACE = "4f2a9c1e7b3d4a5f8e6c0d1b2a394857"
QUESTION = "Where is the parcel of Zelda Quimby? Her order is ZQ-77120."
ERROR = "403 Forbidden: missing scope parcels:read"
# One word each from the question, an argument, a result, the error and the answer.
CONTENT = ("Zelda", "ZQ-77120", "Marzipan", "parcels:read", "Apologies")


def transcript(trace_id=TRACE, agent="support", *, good=1, bad=6, question=QUESTION, **fields):
    """`good` calls that each bring something new, and then `bad` ones that fail alike."""
    messages = [{"role": "user", "content": question}]

    def call(name, arguments, result):
        call_id, function = f"call-{len(messages)}", {"name": name, "arguments": json.dumps(arguments)}
        messages.append(
            {"role": "assistant", "tool_calls": [{"id": call_id, "type": "function", "function": function}]}
        )
        messages.append({"role": "tool", "tool_call_id": call_id, "content": json.dumps(result)})

    for page in range(1, good + 1):
        call("list_items", {"page": page}, {"items": [f"Marzipan box {page * 7919}"], "next_page": page + 1})
    for _ in range(bad):
        call("track_parcel", {"order": "ZQ-77120"}, {"error": ERROR})
    reply = "Apologies, I could not track it: the tool failed." if bad else "Apologies for the wait. It holds sweets."
    return {
        "trace_id": trace_id,
        "agent": agent,
        "messages": [*messages, {"role": "assistant", "content": reply}],
    } | fields


def content_in(payload):
    return [word for word in CONTENT if word.lower() in json.dumps(payload).lower()]


class Office(Desk):
    """`remote` holds the transcripts that only a source has, by trace id."""

    def __init__(self, folder, slack=None, **options):
        super().__init__(folder, slack, **options)
        self.slack, self.remote, self.fetched = slack, {}, []
        self.now = time.time() - 60

    def receive(self, run):
        self.do(add_spans, decode_document(run).spans, self.now)

    def add(self, run):
        self.receive(run)
        return self.do(review_now, self.config, run["trace_id"], self.now)

    def ask(self, text, **sender):
        return text_of(self.slack.command(text, **sender).reply())

    async def fetch(self, trace_id):
        self.fetched.append(trace_id)
        return self.add(self.remote[trace_id]) if trace_id in self.remote else None


@contextmanager
def listening(folder, **options):
    """An office whose bot is connected by Socket Mode. Whatever it sends must be valid, private and inert."""
    with Slack() as slack, Office(folder, slack, **options) as office:

        async def start():
            app = SlackApp(replace(office.config, slack_app_token=APP_TOKEN), office.store, WORKERS, office.fetch)
            await WORKERS.start(stored_steps.__name__)
            await app.start()
            return app

        async def stop():
            await app.close()
            await asyncio.sleep(0)

        app = slack.run(start())
        try:
            wait_for(lambda: app.connected)
            yield office
        finally:
            slack.run(stop())
        replies = [reply for sent in slack.sent.values() for reply in sent.replies]
        assert not slack.violations
        assert {(reply["response_type"], reply["replace_original"]) for reply in replies} <= {("ephemeral", False)}
        assert not [
            token for payload in (*replies, *slack.views) for token in live_syntax(payload) if token[:2] != "<@"
        ]
