"""From an item of the outbox to its message."""

import logging
from collections.abc import Callable
from typing import Any

import msgspec

from bot.alerts.announce import REPLY, Alert, Reply, Summary
from bot.alerts.destination import DeliveryError, Trouble
from bot.alerts.digest import DIGEST, Digest
from bot.slack.blocks import SlackMessage, message, paragraph
from bot.slack.messages.alert import alert_message
from bot.slack.messages.digest import digest_message
from bot.slack.messages.incidents import summary_message
from bot.slack.messages.reply import reply_message
from bot.slack.messages.report import SHARE, shared_message
from bot.store.outbox import ALERT, NOTICE, SUMMARY, Item, Notice
from bot.store.runs import RunRecord

log = logging.getLogger(__name__)


def notice_message(notice: Notice) -> SlackMessage:
    return message(notice.text, paragraph(notice.text))


BUILDERS: dict[str, tuple[type, Callable[[Any], SlackMessage]]] = {
    ALERT: (Alert, alert_message),
    SUMMARY: (Summary, summary_message),
    REPLY: (Reply, reply_message),
    NOTICE: (Notice, notice_message),
    DIGEST: (Digest, digest_message),
    SHARE: (RunRecord, shared_message),
}


def render(item: Item) -> SlackMessage:
    try:
        payload_type, build = BUILDERS[item.kind]
        return build(msgspec.msgpack.decode(item.payload, type=payload_type))
    except Exception as error:
        if not item.attempts:
            log.exception("Cannot build a message (%s)", item.kind)
        raise DeliveryError(Trouble.REJECTED, "it could not be built") from error
