"""Settings: secrets from the environment, the rest from an optional agentrun.toml."""

import datetime
import os
import re
import sys
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

import msgspec
from cronsim import CronSim, CronSimError
from msgspec import Meta, Struct
from msgspec.structs import replace

from analyzers import CHECKS, Settings
from analyzers.model import MODEL_CHECKS
from analyzers.rules import Rule

DAY = 86_400  # Seconds.
DEFAULT_FILE = Path("agentrun.toml")
TERMINAL = "terminal"  # Stands in for a channel when there is no Slack token.
PAGERDUTY, WEBHOOK = "@pagerduty", "@webhook"  # As channels of the outbox.
# The checks that judge many runs at once.
FAILING_TOOL, SURGE, SILENT_AGENT = RATE_CHECKS = "failing-tool", "surge", "silent-agent"
MODEL_VARIABLES = "AGENTRUN_MODEL", "AGENTRUN_MODEL_URL", "AGENTRUN_MODEL_KEY"

_NOT_PRODUCTION = re.compile(
    r"(?<![a-z])(dev(el(op(ment)?)?)?|stage|staging|stg|test(ing|s)?|qa|uat|ci|local(host)?|sandbox|preview|demo|evals?"
    r"|(pre|non)[-_]?prod(uction)?)(?![a-z])"
)

Days = Annotated[float, Meta(gt=0)]


class ConfigError(Exception):
    """A setting is wrong. The message names it."""


class AgentConfig(Settings, frozen=True, kw_only=True):
    channel: str = ""  # An id, or a name with or without "#".
    owner: str = ""  # The id of a Slack member or user group.
    show_content: bool = True
    production: bool | None = None  # By default, the environment's name decides.
    critical_runs: Annotated[int, Meta(ge=1)] = 5
    critical_share: Annotated[float, Meta(gt=0, le=1)] = 0.25
    schedule: str = ""  # A cron expression, in the digest's time zone.
    schedule_grace_seconds: Annotated[float, Meta(ge=0)] = 1800
    ask_model: bool = True
    watches: Annotated[tuple[Annotated[str, Meta(pattern=r"\S", max_length=300)], ...], Meta(max_length=10)] = ()

    def __post_init__(self) -> None:
        if unknown := self.disabled_checks - {*RATE_CHECKS, *MODEL_CHECKS, *(check.name for check in CHECKS)}:
            raise ValueError(f"`disabled_checks` has {min(unknown)!r}, which is no check's name")
        if self.owner and not re.fullmatch("[UWS][A-Z0-9]+", self.owner):
            raise ValueError(f"`owner` is {self.owner!r}, not a Slack member or group id such as U012AB3CD")
        try:
            CronSim(self.schedule or "* * * * *", datetime.datetime.now(datetime.UTC))
        except CronSimError as error:
            raise ValueError(
                f"`schedule` is {self.schedule!r}, not a cron expression such as '0 2 * * 1-5': {error}"
            ) from error

    def is_production(self, environment: str) -> bool:
        return not _NOT_PRODUCTION.search(environment.lower()) if self.production is None else self.production


class Route(AgentConfig, frozen=True, kw_only=True):
    """Settings for the agents whose name and environment fit these shell-style patterns."""

    name: str = "*"
    environment: str = "*"


class DigestConfig(Struct, frozen=True, forbid_unknown_fields=True):
    time: str = "09:00"
    timezone: str = "UTC"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"([01]?\d|2[0-3]):[0-5]\d", self.time):
            raise ValueError(f"`time` is {self.time!r}, not a 24-hour time such as '09:00'")
        if self.timezone != "UTC" and self.timezone not in available_timezones():
            raise ValueError(f"`timezone` is {self.timezone!r}, not a name such as 'Europe/Berlin'")

    @property
    def local_time(self) -> datetime.time:
        hour, minute = self.time.split(":")
        return datetime.time(int(hour), int(minute), tzinfo=ZoneInfo(self.timezone))


class RetentionConfig(Struct, frozen=True, forbid_unknown_fields=True):
    content_days: Days = 14
    summary_days: Days = 90

    def __post_init__(self) -> None:
        if self.summary_days < self.content_days:
            raise ValueError("`summary_days` is less than `content_days`")


class IntakeConfig(Struct, frozen=True, forbid_unknown_fields=True):
    max_backlog: Annotated[int, Meta(ge=1)] = 50_000  # Traces awaiting review: a few minutes' work.


class ModelConfig(Struct, frozen=True, forbid_unknown_fields=True):
    daily_tokens: Annotated[int, Meta(ge=0)] | None = None
    request_tokens: Annotated[int, Meta(ge=2000)] = 7000
    timeout_seconds: Annotated[float, Meta(gt=0, le=600)] = 120

    @property
    def budget(self) -> int:
        return 500_000 if self.daily_tokens is None else self.daily_tokens  # About 200 runs.


@dataclass(frozen=True)
class ModelAccess:
    name: str
    url: str = field(repr=False)
    key: str = field(default="", repr=False)


class _File(Struct, forbid_unknown_fields=True):
    defaults: AgentConfig = msgspec.field(default_factory=AgentConfig)
    agents: list[Route] = []
    digest: DigestConfig = DigestConfig()
    retention: RetentionConfig = RetentionConfig()
    intake: IntakeConfig = IntakeConfig()
    model: ModelConfig = ModelConfig()


@dataclass(frozen=True)
class Config:
    defaults: AgentConfig = field(default_factory=lambda: AgentConfig(channel=TERMINAL))
    routes: tuple[Route, ...] = ()
    digest: DigestConfig = field(default_factory=DigestConfig)
    retention: RetentionConfig = field(default_factory=RetentionConfig)
    intake: IntakeConfig = field(default_factory=IntakeConfig)
    model_limits: ModelConfig = field(default_factory=ModelConfig)
    model: ModelAccess | None = None
    slack_api_url: str = "https://slack.com/api/"
    slack_bot_token: str = field(default="", repr=False)
    slack_app_token: str = field(default="", repr=False)
    slack_signing_secret: str = field(default="", repr=False)
    token: str = field(default="", repr=False)
    pagerduty_url: str = "https://events.pagerduty.com/v2/enqueue"
    pagerduty_key: str = field(default="", repr=False)
    webhook_url: str = field(default="", repr=False)
    webhook_secret: str = field(default="", repr=False)

    def for_agent(self, agent: str, environment: str = "") -> AgentConfig:
        """The settings of the first route that fits, or the defaults."""
        for route in self.routes:
            if fnmatchcase(agent, route.name) and fnmatchcase(environment, route.environment):
                return route
        return self.defaults

    def asks_model(self, agent: str, environment: str) -> bool:
        """Whether this agent's runs may be shown to the model."""
        settings = self.for_agent(agent, environment)
        return bool(self.model) and settings.ask_model and settings.show_content

    @property
    def channels(self) -> list[str]:
        """Every channel that an agent can alert to, the default one first."""
        return list(dict.fromkeys(agent.channel for agent in (self.defaults, *self.routes)))

    @property
    def pagers(self) -> list[str]:
        return [name for name, setting in ((PAGERDUTY, self.pagerduty_key), (WEBHOOK, self.webhook_url)) if setting]

    @property
    def slack_over_http(self) -> bool:
        return bool(self.slack_signing_secret and not self.slack_app_token)


def load_config(path: Path | None = None, env: Mapping[str, str] = os.environ) -> Config:
    """Read `path`, or else agentrun.toml in the working directory if there is one."""
    file = _read_file(path or DEFAULT_FILE) if path or DEFAULT_FILE.exists() else _File()
    bot_token = env.get("SLACK_BOT_TOKEN", "").strip()
    channel = _channel(env.get("AGENTRUN_CHANNEL", "")) or _channel(file.defaults.channel)
    if bot_token and not channel:
        raise ConfigError("SLACK_BOT_TOKEN is set but AGENTRUN_CHANNEL is not: name the channel for alerts")
    channel = channel or TERMINAL
    return Config(
        defaults=replace(file.defaults, channel=channel),
        routes=tuple(replace(route, channel=_channel(route.channel) or channel) for route in file.agents),
        digest=file.digest,
        retention=file.retention,
        intake=file.intake,
        model_limits=file.model,
        model=_model(env),
        slack_api_url=(env.get("SLACK_API_URL") or Config.slack_api_url).rstrip("/") + "/",
        slack_bot_token=bot_token,
        slack_app_token=env.get("SLACK_APP_TOKEN", "").strip(),
        slack_signing_secret=env.get("SLACK_SIGNING_SECRET", "").strip(),
        token=env.get("AGENTRUN_TOKEN", "").strip(),
        pagerduty_url=_address(env, "PAGERDUTY_EVENTS_URL") or Config.pagerduty_url,
        pagerduty_key=env.get("PAGERDUTY_ROUTING_KEY", "").strip(),
        webhook_url=_address(env, "AGENTRUN_WEBHOOK_URL"),
        webhook_secret=_webhook_secret(env),
    )


def seconds_in(period: str) -> float | None:
    """Of a length of time such as 90m, 12h, 7d or 2w."""
    found = re.fullmatch(r"(\d{1,4}(?:\.\d+)?)\s*([mhdw])", period.strip().lower())
    return float(found[1]) * {"m": 60, "h": 3600, "d": DAY, "w": 7 * DAY}[found[2]] if found else None


def _address(env: Mapping[str, str], name: str) -> str:
    url = env.get(name, "").strip()
    if url and not re.fullmatch(r"https?://[^\s/]\S*", url):
        raise ConfigError(f"{name} is not an http(s) address")
    return url


def _model(env: Mapping[str, str]) -> ModelAccess | None:
    name, url, key = (env.get(variable, "").strip() for variable in MODEL_VARIABLES)
    if not (name and url):
        return None
    if not re.fullmatch("[!-~]*", key):
        raise ConfigError("AGENTRUN_MODEL_KEY holds a space, or a character that no key has")
    try:
        _ = urlsplit(_address(env, "AGENTRUN_MODEL_URL")).port
    except ValueError as error:
        raise ConfigError("AGENTRUN_MODEL_URL has a host or a port that cannot be read") from error
    return ModelAccess(name, url, key)


def _webhook_secret(env: Mapping[str, str]) -> str:
    secret = env.get("AGENTRUN_WEBHOOK_SECRET", "").strip()
    is_base64 = re.fullmatch(r"(whsec_)?([A-Za-z0-9+/]{4}){4,}([A-Za-z0-9+/]{2,3}={0,2})?", secret)
    if _address(env, "AGENTRUN_WEBHOOK_URL") and not is_base64:
        raise ConfigError(
            "AGENTRUN_WEBHOOK_URL needs AGENTRUN_WEBHOOK_SECRET, in base64: try `openssl rand -base64 32`"
        )
    return secret


def _channel(spelling: str) -> str:
    return spelling.strip().removeprefix("#")


def _read_file(path: Path) -> _File:
    try:
        text = path.read_text(encoding="utf-8-sig")
        document = tomllib.loads(text)
        if (folder := str(path.resolve().parent)) not in sys.path and "python" in text:
            sys.path.append(folder)  # For the modules that rules name.
        file = msgspec.convert(document, _File)
        file.agents = [_inherit(document.get("defaults", {}), route) for route in document.get("agents", [])]
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path}: not UTF-8 text, which TOML requires; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise ConfigError(f"{path}{_line_of_rule(text, str(error))}: {error}{_suggestion(str(error))}") from error
    return file


def _inherit(defaults: dict[str, Any], route: dict[str, Any]) -> Route:
    # A route's channel falls back later, once the environment has had its say.
    return msgspec.convert(defaults | {"channel": ""} | route, Route)


def _line_of_rule(text: str, error: str) -> str:
    rule = re.search("the rule `(.+?)` is wrong", error, re.DOTALL)
    before, found, _ = text.partition(rule[1]) if rule else ("", "", "")
    return f":{len(f'{before} '.splitlines())}" if found else ""


def _suggestion(error: str) -> str:
    tables = (_File, Route, Rule, DigestConfig, RetentionConfig, IntakeConfig, ModelConfig)
    keys = [key for table in tables for key in table.__struct_fields__]
    unknown = re.search("unknown field `(.+?)`", error)
    close = get_close_matches(unknown[1], keys, n=1) if unknown else []
    return f". Did you mean `{close[0]}`?" if close and f"`{close[0]}`" not in error else ""
