"""Providers' rules for a request, and the shapes of their answers."""

import copy
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat import ChatCompletionMessageParam
from pydantic import TypeAdapter

from bot.llm import media
from bot.llm.errors import ModelFailed, PromptRefused
from bot.llm.talk import in_order
from bot.store.messaging.files import File
from tests.support.stand_ins.fake_services import Answer, completion

pytestmark = pytest.mark.parametrize("database_url", [None])
PROPERTIES = {
    "pattern": {"type": "string", "pattern": r"^(?:\d+)$"},
    "day": {"type": "string", "format": "date"},
    "months": {"type": "array", "items": {"type": "integer", "enum": [3, 6]}},
}


def line(role, content):
    return {"role": role, "content": content}


def tool(name, properties=None, description="x"):
    parameters = {"type": "object", "properties": properties or {}, "additionalProperties": False}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


def calling(key, arguments="{}", **more):
    call = {"id": key, "type": "function", "function": {"name": "plan", "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call | more]}


def result(key):
    return line("tool", "Fibra") | {"tool_call_id": key}


def answering(message, reason="stop"):
    return {"choices": [{"message": message, "finish_reason": reason}]}


HELLO = [line("user", "hola")]
TOOLS = [tool("plan", description="x" * 2000), tool("pago", PROPERTIES)]
MADE_UP = [line("assistant", "Hola") | {"reasoning": "r"}, *HELLO, calling("a_1"), result("a_1")]


def calls_in(body):
    return [call for one in body["messages"] for call in one.get("tool_calls", [])]


def gemini(body):
    if re.search(r'additionalProperties|"format"|"enum": \[3|"properties": {}', json.dumps(body)):
        text = "Unknown name \"additionalProperties\" at 'tools[0].function_declarations[0]'"
    elif not all("extra_content" in call for call in calls_in(body)):
        text = "Function call is missing a thought_signature in functionCall parts."
    else:
        return None
    return Answer([{"error": {"code": 400, "message": text, "status": "INVALID_ARGUMENT"}}], 400)


def deepseek(body):
    if any("reasoning_content" not in m for m in body["messages"] if m["role"] == "assistant"):
        text = "The `reasoning_content` in the thinking mode must be passed back to the API."
        return Answer({"error": {"message": text}}, 400)
    return None


def mistral(body):
    if any("reasoning" in one for one in body["messages"]):
        return Answer(
            {"object": "error", "message": {"detail": [{"type": "extra_forbidden"}]}}, 422
        )
    if not all(re.fullmatch("[a-zA-Z0-9]{9}", call["id"]) for call in calls_in(body)):
        text = "Tool call id was a_1 but must be a-z, A-Z, 0-9, with a length of 9."
        return Answer({"object": "error", "message": text}, 400)
    return None


def azure(body):
    if any(len(one["function"]["description"]) > 1024 for one in body["tools"]):
        text = "Invalid 'tools[0].function.description': string too long."
        return Answer({"error": {"message": text}}, 400)
    return None


def llama_cpp(body):
    assert "pattern" not in body["tools"][1]["function"]["parameters"]["properties"]["pattern"]
    if any(len(call["id"]) != 9 for call in calls_in(body)):
        text = "Tool call IDs should be alphanumeric strings with length 9!"
        return Answer({"error": {"code": 500, "message": text}}, 500)
    return None


@pytest.fixture
def model(deploy):
    return deploy(model=True, openai_max_tools=2).services.model


@pytest.mark.parametrize("refusal", [gemini, deepseek, mistral, azure, llama_cpp])
def test_a_providers_demands_are_met_and_remembered(model, world, refusal):
    world.route(".*/completions", lambda request: refusal(request.json) or completion("Fibra."))
    before = copy.deepcopy((MADE_UP, TOOLS))
    assert model.ask(MADE_UP, TOOLS).text == "Fibra."
    asked = len(world.seen)
    assert model.ask(MADE_UP, TOOLS).text == "Fibra."
    assert len(world.seen) == asked + 1 > 2
    assert before == (MADE_UP, TOOLS)
    check_order(world.seen[-1].json["messages"])


def test_a_message_goes_back_as_it_came(model, world):
    came = calling("call_x", extra_content={"google": {"thought_signature": "c2ln"}})
    came |= {"reasoning_content": "notes"}
    world.first("/completions", answering(came, "tool_calls"))
    first = model.ask(HELLO, TOOLS)
    model.ask([*HELLO, json.loads(json.dumps(first.message)), result(first.calls[0].id)], TOOLS)
    assert world.seen[-1].json["messages"] == [*HELLO, came, result("call_x")]


def test_tools_are_cut_to_the_limit_and_none_are_not_sent(model, world):
    model.ask(HELLO, [*TOOLS, tool("otro")])
    model.ask(HELLO, [])
    assert len(world.seen[0].json["tools"]) == 2 and "tools" not in world.seen[1].json


def test_each_call_gets_an_id_and_the_message_holds_only_those_calls(model, world):
    many = {"tool_calls": calling("", {"n": 1})["tool_calls"] * 7}
    written = line("assistant", '<tool_call>{"name": "plan", "arguments": {"n":1}}</tool_call>')
    world.first("/completions", answering(many), answering(written))
    for count in (5, 1):
        got = model.ask(HELLO, TOOLS)
        ids = [call.id for call in got.calls]
        assert ids == [call["id"] for call in got.message["tool_calls"]] and len(set(ids)) == count
        assert (got.calls[0].arguments, got.text, got.message.get("content")) == (
            '{"n":1}',
            "",
            None,
        )


@pytest.mark.parametrize(
    "content",
    [
        [{"type": "thinking", "thinking": [{"text": "x"}]}, {"type": "text", "text": "A las 9."}],
        "<think>x</think>A las 9.",
        'A las 9.\n<tool_call>{"name": "no_existe", "arguments": {}}</tool_call>',
    ],
)
def test_the_answer_is_not_lost(model, world, content):
    world.first("/completions", answering({"content": content, "tool_calls": []}))
    got = model.ask(HELLO, TOOLS)
    assert (got.text, got.calls) == ("A las 9.", [])


def test_cut_text_and_cut_calls_fail_but_are_no_outage(model, world):
    for reason in ("length", "content_filter", "model_length", "insufficient_system_resource"):
        for message in (line("assistant", "Son $1,2"), calling("a", '{"monto": 12')):
            world.first("/completions", answering(message, reason))
            with pytest.raises(ModelFailed, match=reason):
                model.ask(HELLO, TOOLS)
    assert not model.is_resting


def test_a_pictures_description_has_no_reasoning(deploy, world):
    talcual = deploy(model=True)
    world.first("/completions", completion("<think>x</think>Un recibo."))
    eyes = media.Media(talcual.settings, talcual.services.model, talcual.services.limiter)
    assert eyes.describe(File("a.png", "image/png", b"png")) == "Un recibo."


@pytest.mark.parametrize(
    ("status", "body", "code", "message"),
    [
        (
            429,
            {"error": {"code": "insufficient_quota", "message": "Pay."}},
            "insufficient_quota",
            "Pay.",
        ),
        (
            400,
            [{"error": {"code": 400, "status": "BAD", "message": "Bad API key"}}],
            "BAD",
            "Bad API key",
        ),
        (401, {"detail": "sk-very-secret is wrong"}, "", "[key] is wrong"),
        (404, {"error": "no such model"}, "", "no such model"),
        (200, {"error": {"message": "Upstream is down"}}, "", "Upstream is down"),
    ],
)
def test_a_failure_keeps_what_the_provider_said(deploy, world, status, body, code, message):
    model = deploy(model=True, openai_api_key="sk-very-secret").services.model
    world.first("/completions", Answer(body, status))
    with pytest.raises(ModelFailed) as raised:
        model.ask(HELLO, [])
    error = model.last_error
    assert error is raised.value and not isinstance(error, PromptRefused)
    assert (error.status, error.code, error.message) == (status, code, message)
    model.ask(HELLO, [])
    assert model.last_error is None


SDK_MESSAGES = TypeAdapter(list[ChatCompletionMessageParam])


def check_order(messages):
    SDK_MESSAGES.validate_python(messages)
    allowed, waiting, ids = {"user"}, [], []
    for message in messages[messages[0]["role"] == "system" :]:
        assert message["role"] in allowed
        if message["role"] == "tool":
            assert message["tool_call_id"] == waiting.pop(0)
        for call in message.get("tool_calls", []):
            waiting.append(call["id"])
            ids.append(call["id"])
            assert isinstance(json.loads(call["function"]["arguments"]), dict)
        assert message["content"] or waiting
        allowed = {"tool" if waiting else "user" if message["role"] == "assistant" else "assistant"}
    assert allowed == {"assistant"} and len(ids) == len(set(ids)) and all(ids)


ids = st.sampled_from(["a", "b", "", "talk00000"])
talks = st.lists(
    st.builds(line, st.sampled_from(["system", "user", "assistant"]), st.text("xyz", max_size=3))
    | st.builds(calling, ids, st.sampled_from(["{}", "{", "7"]))
    | st.builds(result, ids)
)


@given(talk=talks)
def test_any_talk_is_put_in_order_and_loses_no_words(database_url, talk):
    before = copy.deepcopy(talk)
    ordered = in_order(talk)
    check_order(ordered)
    assert talk == before and in_order(ordered) == ordered
    for one in talk:
        if one["content"] and one["role"] != "tool":
            assert any(
                one["content"] in (m["content"] or "") for m in ordered if m["role"] == one["role"]
            )
