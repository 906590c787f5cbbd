"""The `agentrun` command."""

from importlib import import_module

import click

COMMANDS = ("serve", "check", "demo", "doctor", "manifest", "backtest", "export", "forget", "backup")


class _Commands(click.Group):
    """Imports only the command that is asked for, so that `check` does not wait for the server's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"bot.commands.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="agentrun-bot", prog_name="agentrun")
def main() -> None:
    """Diagnose AI agent runs, and tell Slack what went wrong and how to fix it."""
