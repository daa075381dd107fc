"""The fields of a result that a tool's reply and its `next` read."""

from jinja2 import nodes

from bot.definition.models.fields import placeholder
from bot.definition.runtime.answer_shape import EXPRESSIONS, OURS
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.definition.templating.sandbox import environment
from bot.definition.templating.templates import expression, template, templates_in

Path = tuple[str, ...]  # empty for the whole result


def reply_fields(step: ResolvedTool) -> list[Path]:
    """In the reply's order. A list is one field, and so is whatever is read as a whole."""
    ours = (OURS | {placeholder(one.name) for one in step.before}) - {"result"}
    found: list[Path] = []
    parts = [part.model_dump() for part in (*step.tool.reply, *step.tool.next)]
    for where, text in templates_in(parts):
        one = (expression if where[-1] in EXPRESSIONS else template)(text)
        for root, *keys in _paths(environment.parse(one.source)):
            if root in one.names - ours:
                found.append(tuple(keys if root == "result" else (root, *keys)))
    # `{% if pago %}{{pago.folio}}` needs only the folio.
    return [
        path
        for path in dict.fromkeys(found)
        if not any(other != path and other[: len(path)] == path for other in found)
    ]


def _paths(node: nodes.Node) -> list[Path]:
    if path := _path(node):
        return [path]
    children = list(node.iter_child_nodes())
    if isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):
        children[0] = node.node.node  # a method is no field
    return [path for child in children for path in _paths(child)]


def _path(node: nodes.Node) -> Path:
    match node:
        case nodes.Name(name=name):
            return (name,)
        case (
            nodes.Getattr(node=owner, attr=key)
            | nodes.Getitem(node=owner, arg=nodes.Const(value=str(key)))
        ) if path := _path(owner):
            return (*path, key)
    return ()
