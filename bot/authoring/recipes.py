"""The ready-made definitions in `bot/recipes/`, each a folder with a `bot.yaml`."""

from pathlib import Path
from typing import Any

from bot.definition.versions import drafts, loading
from bot.definition.versions.drafts import Key

FOLDER = Path(__file__).parents[1] / "recipes"


def available() -> dict[str, Path]:
    return {file.parent.name: file for file in sorted(FOLDER.glob("*/bot.yaml"))}


def entries_in(file: Path) -> dict[Key, Any]:
    return drafts.entries_of(loading.from_yaml(loading.read_text(file))[0])
