"""All SQL. Each module holds plain functions of a connection, which a `Store` runs."""

from sqlite_utils import Database as Db

from bot.store.database import StoreError, Unavailable, is_corrupt, is_fault
from bot.store.store import Store

__all__ = ["Db", "Store", "StoreError", "Unavailable", "is_corrupt", "is_fault"]
