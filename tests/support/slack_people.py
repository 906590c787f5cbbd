"""What people do in the Slack stand-in, and how it reaches the bot: over Socket Mode, or by signed HTTP."""

import hashlib
import hmac
import json
import time
import uuid
from dataclasses import dataclass, field
from urllib.parse import urlencode

import httpx
from aiohttp import web

from tests.support.server import wait_for
from tests.support.slack_api import CHANNEL, MEMBER, SIGNING_SECRET
from tests.support.slack_limits import objects


@dataclass
class Sent:
    """A command, click or submission."""

    kind: str
    payload: dict
    ack: dict | None = None  # What the bot acknowledged it with; {} for nothing.
    replies: list = field(default_factory=list)  # What came to its response URL.

    def reply(self):
        return wait_for(lambda: self.replies)[-1]


def signed(body, *, secret=SIGNING_SECRET, age=0):
    timestamp = str(int(time.time() - age))
    digest = hmac.new(secret.encode(), f"v0:{timestamp}:{body}".encode(), hashlib.sha256).hexdigest()
    return {
        "Content-Type": "application/x-www-form-urlencoded",
        "X-Slack-Request-Timestamp": timestamp,
        "X-Slack-Signature": f"v0={digest}",
    }


def controls(surface):
    """The interactive elements of a message or view, each with its block's id."""
    return [
        {"block_id": block.get("block_id", f"block-{index}")} | element
        for index, block in enumerate(surface.get("blocks", []))
        for element in objects(block)
        if "action_id" in element
    ]


def buttons(surface):
    return [control["text"]["text"] for control in controls(surface) if control["type"] == "button"]


class People:
    def __init__(self):
        self.events_url = None  # The bot's /slack/events. While it is None, Socket Mode is used.
        self.sockets = []
        self.sent = {}
        self._tickets = set()
        self._envelopes = {}

    def command(self, text, *, user=MEMBER, channel=CHANNEL):
        fields = {"command": "/agentrun", "text": text, "user_id": user, "channel_id": channel, "team_id": "T0TEST"}
        return self._send("slash_commands", fields)

    def click(self, surface, label, *, user=MEMBER):
        """Press a button, known by its label or action id, of a message, a private reply or a view; or use a menu."""
        for menu in (control for control in controls(surface) if control["type"] == "overflow"):
            if chosen := next((option for option in menu["options"] if option["text"]["text"] == label), None):
                action = {key: menu[key] for key in ("type", "action_id", "block_id")}
                return self.act(surface, action | {"selected_option": chosen}, user=user)
        pressed = (c for c in controls(surface) if label in (c["action_id"], c.get("text", {}).get("text")))
        return self.act(surface, next(pressed), user=user)

    def toggle(self, surface, number, *, user=MEMBER):
        """Tick or untick a message's checkbox, counted from 0."""
        boxes = [(c, option) for c in controls(surface) if c["type"] == "checkboxes" for option in c["options"]]
        control, box = boxes[number]
        selected = [o for o in control["options"] if (o in control.get("initial_options", [])) != (o == box)]
        action = {key: control[key] for key in ("type", "action_id", "block_id")}
        return self.act(surface, action | {"selected_options": selected}, user=user)

    def act(self, surface, action, *, user=MEMBER):
        if surface.get("type") == "modal":
            place = {"container": {"type": "view", "view_id": surface["id"]}, "view": surface}
        else:
            channel, private = surface.get("channel", CHANNEL), "ts" not in surface
            container = {"type": "message", "channel_id": channel, "message_ts": surface.get("ts", "1.0")}
            place = {"container": container | {"is_ephemeral": private}, "channel": {"id": channel}}
            place |= {} if private else {"message": surface}
        return self._interact("block_actions", user, actions=[action | {"action_ts": str(time.time())}], **place)

    def open(self, surface, label, *, user=MEMBER):
        """Click, and return the view that opens or changes."""
        before = len(self.views)
        self.click(surface, label, user=user)
        return self.wait_for_views(before + 1)[-1]

    def submit(self, view, choice=None, *, user=MEMBER):
        """Submit a view. If it has an input, `choice` is the label of an option."""
        values = {}
        for control in controls(view):
            chosen = next(option for option in control["options"] if option["text"]["text"] == choice)
            values[control["block_id"]] = {control["action_id"]: {"type": control["type"], "selected_option": chosen}}
        return self._interact("view_submission", user, view=view | {"state": {"values": values}})

    def deliver(self, sent):
        """Send it to the bot, again if need be, and wait for the acknowledgement."""
        sent.ack = None
        if self.events_url:
            body = urlencode(sent.payload if sent.kind == "slash_commands" else {"payload": json.dumps(sent.payload)})
            response = httpx.post(self.events_url, content=body, headers=signed(body), trust_env=False, verify=False)
            sent.ack = response.raise_for_status().json() if response.content else {}
            return sent
        socket, envelope = wait_for(lambda: self.sockets)[-1], uuid.uuid4().hex
        self.triggers[sent.payload["trigger_id"]] = time.time()
        self._envelopes[envelope] = sent
        self.run(socket.send_json({"type": sent.kind, "envelope_id": envelope, "payload": sent.payload}))
        wait_for(lambda: sent.ack is not None, 10)
        return sent

    def drop_sockets(self):
        while self.sockets:
            self.run(self.sockets.pop().close())

    def apps_connections_open(self, _):
        self._tickets.add(ticket := uuid.uuid4().hex)
        return {"url": f"{self.url.replace('http', 'ws')}/socket?ticket={ticket}"}

    async def accept_socket(self, request):
        if request.query["ticket"] not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse(timeout=0.1)
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.sockets.append(socket)
        try:
            async for frame in socket:
                ack = frame.json()
                self._envelopes[ack["envelope_id"]].ack = ack.get("payload", {})
        finally:
            self.sockets = [other for other in self.sockets if other is not socket]
        return socket

    def _interact(self, kind, user, **fields):
        return self._send("interactive", {"type": kind, "user": {"id": user}, "team": {"id": "T0TEST"}} | fields)

    def _send(self, kind, payload):
        trigger = uuid.uuid4().hex
        self.triggers[trigger] = time.time()
        response_url = {} if "view" in payload else {"response_url": f"{self.url}/response/{trigger}"}
        self.sent[trigger] = Sent(kind, payload | {"trigger_id": trigger} | response_url)
        return self.deliver(self.sent[trigger])
