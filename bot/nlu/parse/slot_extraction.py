"""Extracts a tool's parameters from a request, without the model."""

import re
from typing import Any

from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.definition.templating.formats import Region
from bot.nlu.parse.plain import without_idioms
from bot.nlu.parse.slot_values import extract_from_request, is_free_text
from bot.nlu.parse.spelled import in_digits
from bot.text.normalize import fold, is_too_long

_DIGITS = re.compile(r"\d[\d.,/ -]*\d|\d")


def extract_inputs(step: ResolvedTool, text: str, region: Region) -> tuple[dict[str, Any], bool]:
    """Returns the values that the message plainly gives, and whether it surely has no others."""
    if is_too_long(text):
        return {}, not step.parameters
    inputs: dict[str, Any] = {}
    whole = True
    found = {
        name: extract_from_request(name, one, text, region) for name, one in step.parameters.items()
    }
    options = [found[name] for name, one in step.parameters.items() if one.enum]
    # A phone's or an account's number is too long to be the amount beside it.
    long = [v for name, one in step.parameters.items() if one.pattern for v in found[name]]
    options += [[int(value)] for value in map(str, long) if re.fullmatch(r"[0-9]{8,30}", value)]
    # In "un gas de 15", the 15 of the option "15 kg" is no quantity.
    plain = in_digits(without_idioms(fold(text)), region.locale.language)
    sizes = re.findall(r"\d+", " ".join(str(v) for some in options for v in some))
    spoken = {int(one) for one in sizes if re.findall(r"\d+", plain).count(one) == 1}
    for name, parameter in step.parameters.items():
        values = found[name]
        if parameter.type in ("integer", "number") and not parameter.enum:
            values = [value for value in values if value not in spoken]
        if parameter.sensitive:
            continue
        if len(values) > 1 and not parameter.enum:  # in "100.000 en 12 cuotas", 12 is spoken for
            values = [value for value in values if [value] not in options] or values
        if len(values) == 1:
            inputs[name] = values[0]
        elif values or is_free_text(parameter) or parameter.type == "boolean":
            whole = False
        elif not parameter.required:
            whole = False  # nobody will ask for it, and it may be there in words we cannot read
    shown = [str(value) for value in inputs.values()]
    figures = len(_DIGITS.findall(plain))
    read = sum(bool(re.search(r"\d", value)) for value in shown)
    if len(set(shown)) < len(shown) or (read > 1 and figures < read):
        return {}, False  # one figure cannot be told apart among two parameters
    return inputs, whole and (figures <= read or not step.parameters)
