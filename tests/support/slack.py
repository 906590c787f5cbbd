"""A stand-in for Slack on loopback: the Web API, response URLs and Socket Mode. It runs in a thread of its own.

with Slack() as slack, Server(tmp_path, env=slack.env()) as server:
    reply = slack.command("status").reply()
    slack.click(slack.wait_for_posts(1)[0], "Resolve")
"""

import asyncio
import json
import threading
import time
from dataclasses import dataclass
from typing import NamedTuple

from aiohttp import web

from tests.support.server import wait_for
from tests.support.slack_api import APP_TOKEN, BOT_TOKEN, CHANNEL, SIGNING_SECRET, Refused, Workspace, from_form
from tests.support.slack_limits import message_error, text_objects
from tests.support.slack_people import People


class Call(NamedTuple):
    method: str
    args: dict
    at: float


@dataclass
class Fault:
    method: str
    error: str | None
    times: float = 1
    when: object = None  # A function of the call's arguments.
    status: int = 200
    retry_after: int | None = None
    delay: float = 0
    takes_effect: bool = False  # Slack does the work, and then fails or hangs.


def text_of(payload):
    """All the text that a message's or a view's blocks show, or else its own text."""
    return "\n".join(found["text"] for found in text_objects(payload.get("blocks", []))) or payload.get("text", "")


async def _cancel_hanging_calls():
    hanging = asyncio.all_tasks() - {asyncio.current_task()}
    for task in hanging:
        task.cancel()
    await asyncio.gather(*hanging, return_exceptions=True)


class Slack(Workspace, People):
    def __init__(self):
        Workspace.__init__(self)
        People.__init__(self)
        self.calls = []
        self.faults = []
        self._loop = asyncio.new_event_loop()
        self._thread_of_loop = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._port = 0

    def __enter__(self):
        self._thread_of_loop.start()
        self.come_up()
        return self

    def __exit__(self, *_):
        self.go_down()
        self.run(_cancel_hanging_calls())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread_of_loop.join()
        self._loop.close()

    def env(self, *, http=False, channel=CHANNEL):
        """The bot's environment. With `http`, set `events_url` before sending anything."""
        transport = {"SLACK_SIGNING_SECRET": SIGNING_SECRET} if http else {"SLACK_APP_TOKEN": APP_TOKEN}
        return {
            "SLACK_API_URL": f"{self.url}/api/",
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "AGENTRUN_CHANNEL": channel,
        } | transport

    def fail(self, method, error=None, **how):
        """Spoil the next call of a method, or the next `times`. See `Fault`."""
        self.faults.append(Fault(method, error, **how))

    def calls_of(self, method):
        return [call for call in self.calls if call.method == method]

    @property
    def posts(self):
        """The messages in the channels as they stand now, without the replies in their threads."""
        return [message for message in self.messages if not message.get("thread_ts")]

    @property
    def replies(self):
        return [message for message in self.messages if message.get("thread_ts")]

    def wait_for_posts(self, number, seconds=30):
        return wait_for(lambda: len(self.posts) >= number and self.posts, seconds)

    def wait_for_text(self, text, seconds=30):
        """The first message that shows this text, once there is one."""
        return wait_for(lambda: next((message for message in self.messages if text in text_of(message)), None), seconds)

    def wait_for_views(self, number):
        return wait_for(lambda: len(self.views) >= number and self.views)

    def come_up(self):
        """Listen, on the same port as before."""
        self.run(self._listen())

    def go_down(self):
        self.drop_sockets()
        self.run(self._runner.cleanup())

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    async def _listen(self):
        app = web.Application()
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_post("/response/{id}", self._response)
        app.router.add_get("/socket", self.accept_socket)
        self._runner = web.AppRunner(app, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port).start()
        self._port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self._port}"

    async def _api(self, request):
        method = request.match_info["method"]
        is_json = request.content_type == "application/json" and request.can_read_body
        args = from_form(request.query) | (await request.json() if is_json else from_form(await request.post()))
        self.calls.append(Call(method, args, time.time()))
        fault = next((f for f in self.faults if f.method == method and f.times and (not f.when or f.when(args))), None)
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not fault:
            return web.json_response(
                self._answer(method, args, token), headers={"X-OAuth-Scopes": ",".join(self.scopes)}
            )
        fault.times -= 1
        answer = self._answer(method, args, token) if fault.takes_effect else {"ok": True}
        await asyncio.sleep(fault.delay)
        if fault.status >= 500:
            return web.Response(status=fault.status, text="<h1>Oops</h1>", content_type="text/html")
        headers = {} if fault.retry_after is None else {"Retry-After": str(fault.retry_after)}
        answer = {"ok": False, "error": fault.error} if fault.error else answer
        return web.json_response(answer, status=fault.status, headers=headers)

    def _answer(self, method, args, token):
        try:
            if token != (APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN):
                raise Refused("invalid_auth")
            if "." not in method or not hasattr(self, method.replace(".", "_")):
                raise Refused("unknown_method")
            return {"ok": True} | getattr(self, method.replace(".", "_"))(args)
        except Refused as error:
            return {"ok": False, "error": str(error)}

    async def _response(self, request):
        body, replies = json.loads(await request.read()), self.sent[request.match_info["id"]].replies
        self.calls.append(Call("response_url", body, time.time()))
        fault = next((f for f in self.faults if f.method == "response_url" and f.times), None)
        try:
            if fault:
                fault.times -= 1
                raise Refused(fault.error)
            self.check(("used_url", "a sixth use of a response URL") if len(replies) >= 5 else None)
            self.check(None if body.get("delete_original") else message_error(body))
        except Refused as error:
            return web.Response(status=400, text=str(error))
        replies.append(body)
        return web.Response(text="ok")
