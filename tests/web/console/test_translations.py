"""Every message that the console can show is there in each of its languages."""

import ast
import re
import string
from pathlib import Path

import pytest
from babel.messages import pofile

import bot
from bot.web.console.i18n import ERRORS, FOLDER, LANGUAGES
from tests.support.users.studio import Editor

SOURCE = Path(bot.__path__[0])
CATALOGS = sorted(FOLDER.parent.rglob("translations"))
# An error of these kinds can reach a page, so its message must be a phrase.
SHOWN_ERRORS = {"Issue", "InvalidValue", "TemplateError", "UnreadableFile", "AccountError"}


def messages_in(folder, language):
    with (folder / f"{language}.po").open("rb") as file:
        return {one.id: one.string for one in pofile.read_po(file) if one.id}


def fields_of(text):
    return {name for _, name, _, _ in string.Formatter().parse(text) if name}


def calls_to(names):
    for file in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in names:
                yield f"{file.relative_to(SOURCE)}:{node.lineno}", node


@pytest.mark.parametrize("folder", CATALOGS, ids=lambda folder: folder.parent.name)
def test_a_sections_texts_are_in_every_language_with_the_same_fields(folder):
    english = {key: fields_of(text) for key, text in messages_in(folder, "en").items()}
    for language in LANGUAGES:
        texts = messages_in(folder, language)
        assert {key: fields_of(text) for key, text in texts.items() if text} == english


@pytest.mark.parametrize("folder", CATALOGS, ids=lambda folder: folder.parent.name)
def test_every_text_that_a_section_names_is_there(folder):
    known = messages_in(folder, "en").keys() | messages_in(FOLDER, "en")
    patterns = ("*.py", "forms/*.py", "panel/*.py", "templates/**/*.html", "static/*.js")
    source = "".join(file.read_text() for one in patterns for file in folder.parent.glob(one))
    assert set(re.findall(r"""\bt\(["'](\w+)["'][,)]""", source)) - known == set()


@pytest.mark.parametrize("language", [one for one in LANGUAGES if one != "en"])
def test_every_phrase_in_the_code_is_translated_and_no_other(language):
    said = {call.args[0].value for _, call in calls_to({"phrase"})}
    texts = {key: one for at in ERRORS.folders for key, one in messages_in(at, language).items()}
    assert texts.keys() == said
    assert [
        key for key, text in texts.items() if not text or fields_of(text) != fields_of(key)
    ] == []


def test_no_error_that_is_shown_has_a_bare_sentence():
    bare = [
        where
        for where, call in calls_to(SHOWN_ERRORS)
        for argument in call.args
        if isinstance(argument, ast.Constant | ast.JoinedStr) and " " in ast.unparse(argument)
        if not where.startswith(("cli/", "nlu/"))  # these are printed in the terminal alone
    ]
    assert bare == []


@pytest.mark.parametrize(
    ("field", "typed", "spanish"),
    [
        ("request.url", "/a/{{phon}}", "No hay nada llamado phon. ¿Quisiste decir phone?"),
        ("request.retries", "11", "Debe ser como mucho 10."),
        ("request.retries", "tres", "Debe ser un número entero."),
        ("request.headers", "token", "token: Escríbelo como `nombre: valor`."),
        ("request.url", "/{{phone}", "{{phone} no está cerrado. Añade }} donde termina."),
        ("requires", "zz", "No existe la herramienta zz. Primero debe existir en `tools`."),
    ],
)  # fmt: skip
@pytest.mark.parametrize("database_url", [None])
def test_an_issue_is_in_the_readers_language(talcual, field, typed, spanish):
    editor, name = Editor(talcual), f"entry.{field}"
    page = editor.open("/tools/saldo")
    assert page.save({name: typed}).beside(name) == spanish
    shown = set()
    for language in LANGUAGES:
        editor.client.post("/language", data={"language": language})
        shown.update(page.ask("insight", {name: typed})["issues"][name])
    assert spanish in shown and len(shown) == len(LANGUAGES)
