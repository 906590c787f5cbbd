"""What must not be kept (secrets) and what must not be posted (personal data)."""

from bot.formats import Span

__all__ = ["mask", "scrub", "strip_secrets"]


def strip_secrets(spans: list[Span], salt: bytes) -> list[Span]:
    return spans


def scrub(text: str, salt: bytes = b"") -> str:
    return text


def mask(text: str) -> str:
    return text
