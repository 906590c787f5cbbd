"""The Web API of the Slack stand-in: a small workspace that keeps Slack's limits."""

import json
import time
from collections import defaultdict
from itertools import count

from tests.support.slack_limits import message_error, view_error

BOT_TOKEN, APP_TOKEN, SIGNING_SECRET = "xoxb-test", "xapp-test", "signing-secret"
CHANNEL, OTHER_CHANNEL = "C0ALERTS", "C0PAYMENTS"
MEMBER, OUTSIDER = "U0MEMBER", "U0OUTSIDER"
SCOPES = ["chat:write", "commands", "channels:read", "groups:read", "channels:history", "groups:history"]


class Refused(Exception):
    """Its argument is Slack's error code."""


class Workspace:
    """Each public method is the API method of that name, with "_" for "."."""

    def __init__(self):
        self.channels = {CHANNEL: "alerts", OTHER_CHANNEL: "payments"}
        self.members = defaultdict(lambda: [MEMBER])  # By channel id.
        self.private = set()
        self.joined = set(self.channels)
        self.scopes = list(SCOPES)
        self.page_size = 200
        self.messages = []  # As they stand now, replies too.
        self.views = []  # Each one that was opened, pushed or updated.
        self.triggers = {}  # When each was issued.
        self.violations = []  # Why content was refused.
        self._ids = count(1)

    def auth_test(self, _):
        return {"team": "Test", "team_id": "T0TEST", "user": "agentrun", "user_id": "U0BOT", "bot_id": "B0BOT"}

    def chat_postMessage(self, args):
        by_name = {name: channel for channel, name in self.channels.items() if channel not in self.private}
        channel = self._joined(by_name.get(args["channel"].removeprefix("#"), args["channel"]))
        self.check(message_error(args))
        ts = f"{time.time():.0f}.{next(self._ids):06}"
        self.messages.append(args | {"channel": channel, "ts": ts})
        return {"channel": channel, "ts": ts}

    def chat_update(self, args):
        channel = self._joined(args["channel"])
        self.check(message_error(args, update=True))
        for index, message in enumerate(self.messages):
            if (message["channel"], message["ts"]) == (channel, args["ts"]):
                self.messages[index] = message | args
                return {"channel": channel, "ts": args["ts"]}
        raise Refused("message_not_found")

    def conversations_history(self, args):
        return self._page("messages", self._thread(args, None)[::-1], args)

    def conversations_replies(self, args):
        return self._page("messages", self._thread(args, args["ts"]), args)

    def conversations_members(self, args):
        self._need("channels:read")
        return self._page("members", self.members[self._known(args["channel"])], args)

    def conversations_info(self, args):
        self._need("channels:read")
        return {"channel": self._describe(self._known(args["channel"]))}

    def users_conversations(self, args):
        self._need("channels:read")
        if private := "private_channel" in args.get("types", ""):
            self._need("groups:read")
        own = [one for one in self.channels if one in self.joined and (private or one not in self.private)]
        return self._page("channels", [self._describe(channel) for channel in own], args)

    def views_open(self, args):
        if time.time() - self.triggers.pop(args["trigger_id"], 0) > 3:
            raise Refused("expired_trigger_id")
        return self.views_update(args | {"view_id": f"V{next(self._ids)}"})

    views_push = views_open

    def views_update(self, args):
        self.check(view_error(args["view"]))
        self.views.append(args["view"] | {"id": args["view_id"], "hash": str(next(self._ids))})
        return {"view": self.views[-1]}

    def check(self, error):
        if error:
            self.violations.append(error[1])
            raise Refused(error[0])

    def _thread(self, args, thread_ts):
        self._need("channels:history")
        channel = self._joined(args["channel"])
        found = [m for m in self.messages if (m["channel"], m.get("thread_ts")) == (channel, thread_ts)]
        hidden = () if str(args.get("include_all_metadata")).lower() in ("1", "true") else ("metadata",)
        return [{key: value for key, value in message.items() if key not in hidden} for message in found]

    def _page(self, key, items, args):
        start = int(args.get("cursor") or 0)
        end = start + min(int(args.get("limit", 100)), self.page_size)
        return {key: items[start:end], "response_metadata": {"next_cursor": str(end) if end < len(items) else ""}}

    def _describe(self, channel):
        return {
            "id": channel,
            "name": self.channels[channel],
            "is_member": channel in self.joined,
            "is_archived": False,
        }

    def _known(self, channel):
        if channel not in self.channels:
            raise Refused("channel_not_found")
        return channel

    def _joined(self, channel):
        if self._known(channel) not in self.joined:
            raise Refused("not_in_channel")
        return channel

    def _need(self, scope):
        if scope not in self.scopes:
            raise Refused("missing_scope")


def from_form(form):
    return {key: json.loads(value) if key in ("blocks", "metadata", "view") else value for key, value in form.items()}
