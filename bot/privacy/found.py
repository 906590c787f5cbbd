"""A secret as it was found in a text, and the placeholder that takes its place."""

import hashlib
import re
from typing import NamedTuple

PLACEHOLDER = re.compile(r"\[secret:[0-9a-f]{6}\]")


class Found(NamedTuple):
    start: int
    end: int
    secret: str  # Without the escapes of the place where it stood.
    quote: str = ""  # Goes around the placeholder, where the secret was a JSON number.


def placeholder(secret: str, salt: bytes) -> str:
    """Long enough to tell a run's secrets apart, and too short to confirm a guess at a strong one."""
    digest = hashlib.blake2b(secret.encode(errors="surrogatepass"), key=salt, digest_size=3)
    return f"[secret:{digest.hexdigest()}]"
