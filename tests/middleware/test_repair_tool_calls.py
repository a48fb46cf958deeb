import json
import random

import pytest
from langchain.agents.middleware import ModelResponse, wrap_model_call
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import AIMessage
from pydantic import BaseModel

from tests.middleware.harness import SEARCH, once, run, weather
from tests.scripted import Scripted, call
from travel_agent.middleware import repair_tool_calls
from travel_agent.middleware.arguments import Unclear, mend_arguments
from travel_agent.settings import Settings
from travel_agent.tools import get_tools

CITY = {"city": "成都"}
FOOD = {"keywords": "美食", "city": "成都"}
COSTS = {"days": 2, "travellers": 1, "hotel_per_night": 99.5, "food_per_day": 80}
COSTS |= {"tickets_per_day": 0, "transport_per_day": 9}
SCHEMA = {
    "properties": {
        "keywords": {"type": "string"},
        "city": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        "citylimit": {"type": "boolean"},
        "days": {"type": "integer"},
        "tags": {"type": "array"},
    },
    "required": ["keywords"],
}


@pytest.mark.parametrize(
    ("name", "raw", "meant", "args"),
    [
        ("maps_weather", "成都", "maps_weather", CITY),
        ("maps_weather", '"成都"', "maps_weather", CITY),
        ("maps_weather", "510100", "maps_weather", {"city": "510100"}),
        ("maps_weather", "{'city': '成都'}", "maps_weather", CITY),
        ("maps_weather", json.dumps(json.dumps(CITY)), "maps_weather", CITY),
        ("maps_weather", '```json\n{"city": "成都"}\n```', "maps_weather", CITY),
        ("maps_weather", {"city": "{'city': '成都'}"}, "maps_weather", CITY),
        ("maps_weather", {"arguments": CITY}, "maps_weather", CITY),
        ("maps_weather", {"city": 510100}, "maps_weather", {"city": "510100"}),
        ("maps_weathermaps_weather", CITY, "maps_weather", CITY),
        ("functions.MapsWeather", CITY, "maps_weather", CITY),
        ("maps_text_search", {"keywords": str(FOOD)}, "maps_text_search", FOOD),
        ("maps_text_search", {**FOOD, "citylimit": "True"}, "maps_text_search", {**FOOD, "citylimit": True}),
        ("estimate_budget", {key: str(value) for key, value in COSTS.items()}, "estimate_budget", COSTS),
    ],
)
async def test_a_call_whose_meaning_is_clear_is_mended_and_runs(name, raw, meant, args):
    chat = await run([repair_tool_calls()], [[call(name, raw)], "Done."])
    assert [(each["name"], each["args"]) for each in chat.calls] == [(meant, args)]
    assert [result.status for result in chat.results] == ["success"]
    reply = chat.state["messages"][1]
    assert reply.usage_metadata["total_tokens"] == 110 and not reply.invalid_tool_calls
    assert "Mended" in chat.said


@pytest.mark.parametrize(
    ("name", "raw", "error"),
    [
        ("maps_weathermaps_geo", CITY, "no such tool"),
        ("book_hotel", CITY, "maps_weather"),
        ("", CITY, "no such tool"),
        ("maps_direction_walking", "from here to there", "origin, destination"),
        ("maps_weather", "city=成都", "JSON object"),
        ("maps_weather", "{'city': 'Che", "missing: city"),
        ("maps_weather", "{'city': '成都'}{'city': '重庆'}", "whole JSON"),
        ("maps_weather", {"city": ["成都", "重庆"]}, "type string"),
        ("maps_weather", {}, "missing: city"),
        ("maps_text_search", {"keywords": str(FOOD), "city": "重庆"}, "two different values"),
        ("estimate_budget", {**COSTS, "days": "two"}, "type integer"),
    ],
)
async def test_an_unclear_call_gets_an_error_and_the_loop_goes_on(name, raw, error):
    chat = await run([repair_tool_calls()], [[call(name, raw)], [SEARCH], "Done."])
    assert error in chat.results[0].text and chat.results[0].status == "error"
    assert [each["name"] for each in chat.executed] == ["maps_text_search"]
    assert chat.answer == "Done."


async def test_sound_calls_are_left_alone():
    mail = call("send_itinerary", {"to": "me@example.com", "subject": '"Trip"', "body": '{"day": 1}'})
    chat = await run([repair_tool_calls()], [[SEARCH, mail], "Done."])
    assert [each["args"] for each in chat.calls] == [json.loads(each["args"]) for each in (SEARCH, mail)]
    assert chat.said == ""


async def test_only_the_call_that_a_token_cap_cut_is_sent_back():
    model = Scripted(
        replies=[[weather("成都"), call("maps_weather", '{"city": "Bei')], "Done."], finish_reason="length"
    )
    chat = await run([repair_tool_calls()], model)
    assert chat.arguments == [CITY]
    assert "cut short" in chat.results[1].text


async def test_missing_and_repeated_ids_become_unique_the_same_way_each_time():
    first = [weather("成都", id=None), weather("510100", id="a"), weather("Chengdu", id="a"), weather("510100", id="a")]
    one, two = [await run([repair_tool_calls()], [first, [weather("成都", id="a")], "Done."]) for _ in range(2)]
    ids = [each["id"] for each in one.calls]
    assert len(set(ids)) == len(ids) == 4
    assert ids == [result.tool_call_id for result in one.results] == [each["id"] for each in two.calls]


@pytest.mark.parametrize("forever", [[call("maps_weather", "{'city': 'Che")], [call("book_hotel", CITY)], ""])
async def test_a_model_that_never_makes_sense_again_still_ends_with_an_itinerary(forever):
    chat = await run([repair_tool_calls()], [[SEARCH], forever])
    assert "**Day 2**" in chat.answer
    assert len(chat.model.requests) <= 5


async def test_raw_copies_of_a_call_are_mended_too():
    raw = {"id": "a", "type": "function", "function": {"name": "maps_weather", "arguments": "{'city': '成都'}"}}
    blocks = [{"type": "text", "text": "Looking."}, {"type": "invalid_tool_call", "id": "a"}]

    @wrap_model_call
    async def provider(request, handler):
        first = AIMessage(blocks, additional_kwargs={"tool_calls": [raw], "reasoning_content": "Hm."})
        return await handler(request) if request.messages[1:] else ModelResponse([first])

    reply = (await run([repair_tool_calls(), provider], ["Done."])).state["messages"][1]
    assert json.loads(reply.additional_kwargs["tool_calls"][0]["function"]["arguments"]) == CITY
    assert reply.additional_kwargs["reasoning_content"] == "Hm."
    assert reply.content == blocks[:1]


async def test_a_single_string_tool_takes_a_bare_string_but_cannot_be_checked():
    tools = await get_tools(Settings(), ["search_places"])
    calls = [call("search_places", "成都, 美食"), call("search_places", {"__arg1": str(FOOD)})]
    chat = await run([repair_tool_calls()], [calls, "Done."], tools=tools)
    assert {args["__arg1"] for args in chat.arguments} == {"成都, 美食", str(FOOD)}
    assert "Not checked" in chat.said


@pytest.mark.parametrize(
    "echo",
    [
        '<tool_response>{"note":"No places."}</tool_response>',
        '\n<tool_call>[{"name": "maps_wea',
        "<tool_response>{}</tool_response>\n\nDay 1: the zoo.",
        "Let me look.\n <tool_call>[]</tool_call>",
    ],
)
async def test_a_reply_that_copies_tool_markup_is_no_answer(echo):
    asked_again = await run([repair_tool_calls()], [lambda _, sent: echo if sent.get("tools") else "Tea."])
    assert asked_again.answer == "Tea."
    stubborn = await run([repair_tool_calls()], [once([SEARCH], echo)])
    assert stubborn.answer.startswith("The model did not write a plan") and "<tool" not in stubborn.answer


async def test_an_answer_that_quotes_tool_markup_stands():
    answer = "The `<tool_response>` was empty. So, day 1: tea."
    assert (await run([repair_tool_calls()], [answer])).answer == answer


async def test_structured_output_is_not_mistaken_for_an_unknown_tool():
    class Plan(BaseModel):
        days: int

    chat = await run([repair_tool_calls()], [[call("Plan", {"days": 2})]], response_format=ToolStrategy(Plan))
    assert chat.state["structured_response"] == Plan(days=2)


def test_any_mix_of_encodings_comes_back_exactly():
    draw = random.Random(1)
    spoilers = [
        json.dumps,
        str,
        lambda args: json.dumps(args)[:-1] if list(args)[-1] == "keywords" else args,
        lambda args: json.dumps(json.dumps(args, ensure_ascii=False)),
        lambda args: json.dumps(args, ensure_ascii=False)[:-1] + ",}",
        lambda args: json.dumps(args, ensure_ascii=False).replace('"keywords"', "keywords"),
        lambda args: {"keywords": str(args)},
        lambda args: {"arguments": json.dumps(args)},
        lambda args: {key: value if isinstance(value, str) else json.dumps(value) for key, value in args.items()},
    ]
    for _ in range(400):
        extras = {"city": "Xi'an", "citylimit": draw.random() < 0.5, "days": draw.randrange(9), "tags": ["a", "茶"]}
        args = dict(draw.sample(list(extras.items()), draw.randrange(5)), keywords=draw.choice(["美食", "tea, 2", "7"]))
        assert mend_arguments(draw.choice(spoilers)(args), SCHEMA) == args


def test_a_cut_off_value_is_never_completed():
    args = {"keywords": "tea houses", "days": 12, "city": "Beijing"}
    for text in (json.dumps(args), str(args), json.dumps(json.dumps(args))):
        for end in range(1, len(text)):
            try:
                mended = mend_arguments(text[:end], SCHEMA)
            except Unclear:
                continue
            assert mended.items() <= args.items(), text[:end]


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
def test_noise_is_mended_into_the_schema_or_called_unclear():
    draw = random.Random(2)
    bits = [*"{}[]\"':,\\ \n", "keywords", '"keywords":', '"days":', "成都", "1e999", "NaN", "null", "1", "[" * 2000]
    texts = ["".join(draw.choices(bits, k=draw.randrange(12))) for _ in range(1500)]
    mended = 0
    for raw in [*texts, *({"keywords": "a", "days": text} for text in texts[:300]), "{" * 100_000]:
        try:
            args = mend_arguments(raw, SCHEMA)
        except Unclear:
            continue
        mended += 1
        assert isinstance(args["keywords"], str) and type(args.get("days", 0)) is int
        json.dumps(args, allow_nan=False)
    assert mended > 50
