"""The documents that each bot answers from."""

from bot.web.console.frame import Section

section = Section(__name__)
section.menu("index", "menu", "book", 25)
