"""Finds every regular expression in the source, and the texts on which its time grows too fast."""

import ast
import importlib
import random
import re
import signal
import time
from collections import defaultdict
from pathlib import Path
from re import _parser as parser

ROOT = Path(__file__).parents[2]
ENTRY_POINTS = ("__main__", "env", "gunicorn")  # importing these runs them
ANCHORED = ("match", "fullmatch")
FLAGS_AT = {"sub": 4, "subn": 4, "split": 3, "compile": 1}
METHODS = {*ANCHORED, *FLAGS_AT, "search", "findall", "finditer"}
CHARACTERS = "a1 A0e.,-_/\n\t@$:'\"\\({<[#*=!é"
REPEATS = (parser.MAX_REPEAT, parser.MIN_REPEAT, parser.POSSESSIVE_REPEAT)
CATEGORIES = {
    value[1][0][1]: re.compile(escape)
    for escape, value in parser.CATEGORIES.items()
    if value[0] is parser.IN
}
LENGTH = 1500
PATIENCE_SECONDS = 0.5


def patterns():
    """Each `(where, pattern, method)`, where the method is match, fullmatch or search."""
    paths = [path for init in ROOT.glob("*/__init__.py") for path in init.parent.rglob("*.py")]
    paths = [path for path in sorted(paths) if path.relative_to(ROOT).parts[0] != "tests"]
    trees = {path: ast.parse(path.read_text()) for path in paths if path.stem not in ENTRY_POINTS}
    found, named, uses = {}, {}, defaultdict(set)
    for path, tree in trees.items():
        where = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        names = _Names(vars(importlib.import_module(where)))
        for name, value in names.items():
            named |= {one: f"{where}.{name}" for one in _held(value) if one not in named}
        for node in ast.walk(tree):
            call = node if isinstance(node, ast.Call) else None
            use = call.func if call else node
            if not isinstance(use, ast.Attribute) or use.attr not in METHODS:
                continue
            method = use.attr if use.attr in ANCHORED else "search"
            if ast.unparse(use.value) != "re":
                if isinstance(use.value, ast.Name | ast.Attribute):
                    uses[id(_value(use.value, names))].add(method)
            elif call and (pattern := _argument(call, names)):
                if use.attr == "compile":
                    named.setdefault(pattern, f"{where}:{call.lineno}")
                else:
                    found[pattern, method] = f"{where}:{call.lineno}"
        for value in names.values():
            if type(value) is re.Pattern:
                uses[value] |= uses[id(value)]
    for pattern, where in named.items():
        found |= {(pattern, method): where for method in uses[pattern] or ["search"]}
    return [(where, pattern, method) for (pattern, method), where in found.items()]


class _Names(dict):
    """A module's names. A function's own, put into a pattern, stand for a plain word."""

    def __missing__(self, name):
        return "x"


def _value(node, names):
    try:
        return eval(ast.unparse(node), {}, names)
    except Exception:  # it depends on what only a call knows
        return None


def _argument(call, names):
    source, at = _value(call.args[0], names), FLAGS_AT.get(call.func.attr, 2)
    flags = [*call.args[at:], *(one.value for one in call.keywords if one.arg == "flags")]
    if isinstance(source, str):
        return re.compile(source, _value(flags[0], names) if flags else 0)
    return None


def _held(value, depth=3):
    if type(value) is re.Pattern and isinstance(value.pattern, str):
        yield value
    elif depth and type(value) in (dict, list, tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _held(item, depth - 1)


def slow_text(pattern, method):
    """A `(start, repeated, end)` on which the time grows faster than the text, or None."""
    run = getattr(pattern, method if method in ANCHORED else "findall")
    chance, tree = random.Random(0), parser.parse(pattern.pattern, pattern.flags)
    shapes = set()
    for _ in range(5):
        for start, repeated in _repeats(tree, "", chance):
            shapes |= {(start, repeated), ("", start + repeated), ("", start)}
    for start, repeated in sorted(shapes):
        for end in ("\0", "\n!") if repeated else ():
            if _grows_too_fast(run, start, repeated, end):
                return start, repeated, end
    return None


def _grows_too_fast(run, start, repeated, end):
    """Eight times the text takes 8 times as long if linear, and 64 times if quadratic.

    It counts this thread's processor time, which other processes do not add to, and a verdict
    must come out the same three times.
    """

    def seconds(length):
        return _seconds(run, start + repeated * (length // len(repeated) + 1) + end)

    for _ in range(3):
        short = seconds(LENGTH)
        if short < 0.0005 or seconds(8 * LENGTH) < min(24 * short, PATIENCE_SECONDS):
            return False
    return True


class _Interrupted(Exception):
    pass


def _seconds(run, text):
    def interrupt(*_):
        raise _Interrupted

    previous, started = signal.signal(signal.SIGVTALRM, interrupt), time.thread_time()
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE_SECONDS)
        run(text)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except _Interrupted:
        return PATIENCE_SECONDS
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    return time.thread_time() - started


def _repeats(nodes, start, chance):
    """For each open-ended repetition: a text that leads up to it, and one that it repeats."""
    for kind, value in nodes:
        if kind in REPEATS and value[1] > LENGTH:
            yield start, _sample(value[2], chance)
        for inner in _inside(kind, value):
            yield from _repeats(inner, start, chance)
        start += _sample([(kind, value)], chance)


def _inside(kind, value):
    if kind is parser.BRANCH:
        return value[1]
    if kind is parser.ATOMIC_GROUP:
        return [value]
    is_group = kind in (*REPEATS, parser.SUBPATTERN, parser.ASSERT, parser.ASSERT_NOT)
    return [value[-1]] if is_group else []


def _sample(nodes, chance):
    text = ""
    for kind, value in nodes:
        if kind in REPEATS:
            times = max(value[0], chance.randint(0, 1))
            text += "".join(_sample(value[2], chance) for _ in range(times))
        elif kind in (parser.BRANCH, parser.SUBPATTERN, parser.ATOMIC_GROUP):
            text += _sample(chance.choice(_inside(kind, value)), chance)
        elif kind is parser.LITERAL:
            text += chr(value)
        elif kind in (parser.IN, parser.ANY, parser.NOT_LITERAL):
            own = (
                [chr(one) for of, one in value if of is parser.LITERAL] if kind is parser.IN else []
            )
            fitting = [one for one in (*own, *CHARACTERS) if _fits(kind, value, one)] or ["a"]
            text += chance.choice(fitting[: chance.choice((1, 2, 4, None))])
    return text


def _fits(kind, value, character):
    if kind is parser.IN:
        is_negated = value[0][0] is parser.NEGATE
        return is_negated != any(_fits(*item, character) for item in value[is_negated:])
    if kind is parser.CATEGORY:
        return bool(CATEGORIES[value].match(character))
    if kind is parser.RANGE:
        return value[0] <= ord(character) <= value[1]
    return kind is parser.ANY or (ord(character) == value) == (kind is parser.LITERAL)
