"""What must not be kept (secrets) and what must not be posted (personal data). docs/redaction.md lists both."""

from bot.privacy.personal import mask, numbering_mask
from bot.privacy.stripping import RecentSecrets, scrub, strip_run, strip_secrets

__all__ = ["RecentSecrets", "mask", "numbering_mask", "scrub", "strip_run", "strip_secrets"]
