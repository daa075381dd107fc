"""Every table, wherever in the store it is declared."""

import importlib
import pkgutil

import bot.store
from bot.store.tables import metadata

__all__ = ["metadata"]

for _module in pkgutil.iter_modules(bot.store.__path__):
    importlib.import_module(f"bot.store.{_module.name}")
