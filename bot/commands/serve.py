import asyncio
import gc
import logging
import signal
from pathlib import Path

import click

from bot.app import Bot
from bot.commands.options import config_option, db_option, reported
from bot.config import Config, ConfigError
from bot.logs import set_up_output
from bot.sources.access import require_token_if_exposed
from bot.store import Store
from bot.workers import share_one_heap

log = logging.getLogger(__name__)

GRPC_PORT = 4317


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs AGENTRUN_TOKEN.")
@click.option("--port", type=click.IntRange(0, 65535), default=4318, show_default=True, help="0 takes a free one.")
@click.option("--grpc-port", type=click.IntRange(0, 65535), help=f"For OTLP over gRPC.  [default: {GRPC_PORT}]")
@db_option
@config_option
def serve(host: str, port: int, grpc_port: int | None, db: Path, config: Config) -> None:
    """Run the bot. It receives and polls runs, diagnoses them, and posts alerts."""
    set_up_output(logging.INFO)
    share_one_heap()
    with reported():
        require_token_if_exposed(config, host)
        with Store(db) as store:
            asyncio.run(_serve(Bot(store, config), host, port, grpc_port))


async def _serve(bot: Bot, host: str, port: int, grpc_port: int | None) -> None:
    stop = asyncio.Event()
    for number in signal.SIGINT, signal.SIGTERM:
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    wanted = GRPC_PORT if grpc_port is None else grpc_port
    address = f"[{host}]" if ":" in host else host
    async with bot.serving(host, port) as bound, bot.serving_grpc(host, wanted) as grpc_bound:
        if grpc_bound:
            log.info("Taking OTLP over gRPC at %s:%d.", address, grpc_bound)
        elif grpc_port is None:
            log.warning("Port %d is taken, so gRPC is off. Choose another with --grpc-port.", wanted)
        else:
            raise ConfigError(f"cannot listen for gRPC on {address}:{wanted}: the port is taken or not allowed")
        gc.freeze()  # Spares every later collection a walk over the libraries' objects.
        alerts = "go to Slack" if bot.config.slack_bot_token else "print here, since SLACK_BOT_TOKEN is not set"
        log.info("Listening on http://%s:%d. Alerts %s.", address, bound, alerts)
        if bot.store.is_rebuilding:
            log.info("Upgrading the database. Runs are taken meanwhile, and reviewed afterwards.")
        stopped = asyncio.create_task(stop.wait())
        await next(asyncio.as_completed([stopped, bot.store.wait_until_open()]))  # A failed migration ends the bot.
        await stopped
        log.info("Stopping")
