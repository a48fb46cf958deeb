import pytest
from langchain_core.messages import ToolMessage
from langgraph.checkpoint.memory import InMemorySaver

from tests.middleware.harness import CHENGDU, SEARCH, once, run, start, weather
from tests.scripted import call
from travel_agent.middleware import repair_tool_calls, track_tool_budget

ECHO = '<tool_response>{"pois":[]}</tool_response>'
ELSEWHERE = call("maps_text_search", {"keywords": "景点", "city": "重庆", "citylimit": True})


def copier(calls, with_tools=ECHO):
    """Calls tools, then copies their markup for as long as it sees a result."""

    def reply(messages, settings):
        if not any(isinstance(message, ToolMessage) for message in messages):
            return calls if settings.get("tools") else "Day 1: tea."
        return with_tools if settings.get("tools") else ECHO

    return [reply]


def last_sent(chat):
    return chat.model.requests[-1][0]


@pytest.mark.parametrize("guard", [repair_tool_calls(), track_tool_budget(rounds=1)], ids=lambda guard: guard.name)
@pytest.mark.parametrize(("with_tools", "model_calls"), [(ECHO, 3), ("", 4)], ids=["at once", "after an empty reply"])
async def test_a_model_that_copies_markup_gets_plain_results_and_writes_its_own_plan(guard, with_tools, model_calls):
    chat = await run([guard], copier([SEARCH, ELSEWHERE, weather("成都")], with_tools))
    assert chat.answer == "Day 1: tea." and "plain text" in chat.said

    _, user = last_sent(chat)
    assert user.text.startswith(CHENGDU) and "Wuhou Shrine" in user.text and "forecasts" in user.text
    assert "Hongya" in chat.results[1].text and "Hongya" not in user.text

    assert chat.state["messages"][0].text == CHENGDU and len(chat.results) == 3
    charged = sum(each.usage_metadata["total_tokens"] for each in chat.state["messages"] if each.type == "ai")
    assert len(chat.model.requests) == model_calls and charged == 110 * model_calls


@pytest.mark.parametrize(
    ("query", "order"),
    [
        ("Three days in Chengdu", "a short 3-day plan"),
        ("A day in Chengdu", "one morning, afternoon and evening"),
        ("成都两日游", "2 天行程"),
        ("What's the weather in Chengdu?", "Answer now, in plain sentences."),
        ("Two days somewhere warm", "Answer now, in plain sentences."),
    ],
)
async def test_the_model_is_asked_for_what_the_user_asked_for(query, order):
    assert order in last_sent(await run([repair_tool_calls()], copier([SEARCH]), query))[-1].text


async def test_nothing_is_said_of_results_when_there_are_none():
    chat = await run([repair_tool_calls()], [once(ECHO, "Yes.")], "Is Chengdu a big city?")
    assert (
        chat.answer == "Yes."
        and last_sent(chat)[-1].text == "Is Chengdu a big city?\n\nAnswer now, in plain sentences."
    )


@pytest.mark.parametrize("calls", [[weather("成都")], [ELSEWHERE], [call("maps_text_search", {"keywords": "zzz"})]])
async def test_no_plan_is_ordered_when_there_are_no_places_to_put_in_it(calls):
    chat = await run([repair_tool_calls()], copier(calls))
    assert chat.answer.startswith("The model wrote no plan and found no places") and len(chat.model.requests) == 3


async def test_earlier_turns_keep_their_words_and_lose_their_markup():
    chat = await start([repair_tool_calls()], copier([SEARCH]), checkpointer=InMemorySaver())
    await chat.say(CHENGDU)
    await chat.say("Make it slower.")
    _, first, answer, second = last_sent(chat)
    assert (first.text, answer.text) == (CHENGDU, "Day 1: tea.")
    assert second.text.startswith("Make it slower.") and "Wuhou Shrine" in second.text
