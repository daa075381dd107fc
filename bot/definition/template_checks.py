"""Whether one template parses, and reads only what will be there."""

from collections.abc import Callable, Collection, Iterator, Mapping

from bot.definition.mistakes import Mistake, Path, suggestion
from bot.definition.templates import Template, TemplateError, template

DECLARE_IT = "Declare it as a parameter, under `requires`, or under `secrets`."


def check_template(
    path: Path,
    source: str,
    known: Collection[str] | None,
    inputs: Collection[str] = (),
    barred: Mapping[str, str] | None = None,
    parse: Callable[[str], Template] = template,
) -> Iterator[Mistake]:
    """`known` is None where any name may be a field of the result; `barred` says why one is not."""
    try:
        parsed = parse(source)
    except TemplateError as error:
        yield Mistake(path, f"This template is wrong: {error}.")
        return
    for name in sorted(parsed.names | {f"input.{one}" for one in parsed.inputs}):
        if barred and name in barred:
            yield Mistake(path, barred[name])
        elif name.startswith("input."):
            if (parameter := name.removeprefix("input.")) not in inputs:
                remedy = suggestion(parameter, inputs, "Add it under `parameters`.")
                yield Mistake(path, f"There is no parameter {parameter}. {remedy}")
        elif known is not None and name not in known:
            yield Mistake(path, f"Nothing is called {name}. {suggestion(name, known, DECLARE_IT)}")
