"""To add a platform, subclass `Platform` in a file of its own and list it here."""

from bot.sources.pollers.platforms.feed import Feed
from bot.sources.pollers.platforms.langfuse import Langfuse
from bot.sources.pollers.platforms.langsmith import LangSmith
from bot.sources.pollers.platforms.phoenix import Phoenix

PLATFORMS = (
    Langfuse,
    LangSmith,
    Phoenix,
    Feed,
)
