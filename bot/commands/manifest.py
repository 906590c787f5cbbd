import re

import click

from bot.slack.manifest import creation_link, manifest_text

NEXT_STEPS = """
Open the link, choose a workspace and create the app. Then:
  1. Install App: install it, and set SLACK_BOT_TOKEN to its Bot User OAuth Token.
  2. Basic Information: {transport}.
  3. In the channel for alerts, type /invite @agentrun. Set AGENTRUN_CHANNEL to its name or id.
  4. Run agentrun doctor."""
SOCKET_MODE = "generate an app-level token with the scope connections:write, and set SLACK_APP_TOKEN to it"
HTTP = "set SLACK_SIGNING_SECRET to the Signing Secret. Set AGENTRUN_TOKEN too"


@click.command()
@click.option("--url", help="The bot's public https address, to use HTTP instead of Socket Mode.")
@click.option("--yaml", "as_yaml", is_flag=True, help="Print the manifest itself.")
def manifest(url: str | None, as_yaml: bool) -> None:
    """Print the link that creates the Slack app."""
    if url is not None and not re.fullmatch(r"https://[^\s/?#]+[^\s?#]*", url):
        raise click.BadParameter("Slack needs an address such as https://agentrun.example.com", param_hint="--url")
    text = manifest_text(url and url.rstrip("/").removesuffix("/slack/events") + "/slack/events")
    if as_yaml:
        click.echo(text, nl=False)
    else:
        click.echo(creation_link(text))
        click.echo(NEXT_STEPS.format(transport=HTTP if url else SOCKET_MODE), err=True)
