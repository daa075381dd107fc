"""No text makes one of our own regular expressions take more than linear time."""

import re

import pytest

from tests.support import backtracking
from tests.support.backtracking import patterns, slow_text

# Quadratic, but run only on a definition that is being checked or imported.
# Nothing that reads a customer's or a model's text belongs here.
TOLERATED = (
    r"[HhKk]\W*m+|m+\W*s",
    r"\w+(?:-\w+)+",
    r"\{\{.*?\}\}",
    r"\{[{%](.*?)[%}]\}",
    r"<.*> | \[.*\] |",
)


def test_every_pattern_in_the_source_is_linear():
    found = patterns()
    assert len(found) > 200
    slow = {
        where: text
        for where, pattern, method in found
        if not pattern.pattern.startswith(TOLERATED) and (text := slow_text(pattern, method))
    }
    assert slow == {}


@pytest.mark.parametrize(
    ("source", "method", "is_slow"),
    [
        (r"\S*\d(?:\S| (?=\d))*", "search", True),
        (r"\w+([.-]?\w+)*@\w+", "fullmatch", True),
        (r"\s+$", "search", True),
        (r"\s+$", "match", False),
        (r"(?<!\S)\S*\d", "search", False),
    ],
)
def test_the_search_tells_slow_patterns_from_linear_ones(source, method, is_slow, monkeypatch):
    monkeypatch.setattr(backtracking, "PATIENCE_SECONDS", 0.1)
    assert bool(slow_text(re.compile(source), method)) == is_slow
