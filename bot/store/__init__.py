"""All SQL. Each module holds plain functions of a connection, which a `Store` runs."""

from sqlite3 import OperationalError as DatabaseFault

from sqlite_utils import Database as Db

from bot.store.database import StoreError, Unavailable, is_damage
from bot.store.store import Store

__all__ = ["DatabaseFault", "Db", "Store", "StoreError", "Unavailable", "is_damage"]
