import pytest

from tests.scripted import Scripted, call
from travel_agent import acompare

QUERY = "I live in Beijing. Plan 2 days in Chengdu."


async def scored(*replies, variant="none", query=QUERY, **model):
    return (await acompare(query, variant, model=Scripted(replies=list(replies), **model))).runs[0]


def search(city):
    return call("maps_text_search", {"keywords": "景点", "city": city, "citylimit": True})


async def test_a_stray_place_is_traced_to_the_call_that_brought_it():
    run = await scored(
        [search("成都"), search("重庆")], "Day 1: Wuhou Shrine.\nDay 2: Hongya Cave, then home to Beijing."
    )
    stray, home = run.mentions
    assert (run.answer[stray.start : stray.end], stray.city, stray.call) == ("Hongya Cave", "重庆", 2)
    assert 250 < stray.km < 290
    assert (run.answer[home.start : home.end], home.stray) == ("Beijing", False)
    assert [(spot.name, spot.stray) for spot in run.places] == [("Wuhou Shrine", False), ("Hongya Cave", True)]


async def test_an_appended_note_flags_a_city_and_is_not_a_mention():
    run = await scored("Day 1: tea.\nDay 2: go to Chongqing.\n", variant="strip_unasked_cities")
    assert run.answer.count("Chongqing") == 2
    assert (len(run.mentions), run.stray_cities, run.flagged_cities) == (1, ["重庆"], ["重庆"])


async def test_a_removed_sentence_no_longer_counts():
    run = await scored("Day 1: tea.\nDay 2: a park. Then Chongqing.", variant="strip_unasked_cities(remove=True)")
    assert (run.stray_cities, run.usable) == ([], True)


async def test_a_day_that_removal_left_empty_is_not_planned():
    run = await scored("**Day 1** Tea.\n\n**Day 2** Go to Chongqing.", variant="strip_unasked_cities(remove=True)")
    assert (run.days_planned, run.usable) == (1, False)


async def test_a_rewrite_is_the_models_own_text_even_when_it_repeats_the_draft():
    draft = "Day 1: tea.\nDay 2: a park."
    run = await scored(draft, "Too short.", f"{draft} Then Chongqing.", variant="self_review")
    assert (run.stray_cities, run.flagged_cities) == (["重庆"], [])


@pytest.mark.parametrize(
    ("reply", "options", "status"),
    [
        ("", {}, "no_answer"),
        ([call("maps_weather", "Chengdu")], {}, "no_answer"),
        ("Day 1: tea.\nDay 2: a pa", {"finish_reason": "length"}, "cut_short"),
        ("Day 1: Chongqing", {"finish_reason": "length", "variant": "strip_unasked_cities(remove=True)"}, "cut_short"),
        ([search("成都")], {"variant": "model_call_limit"}, "no_answer"),
        ("Day 1: tea.", {}, "ok"),
    ],
)
async def test_an_empty_cut_or_partial_answer_cannot_win(reply, options, status):
    run = await scored(reply, **options)
    assert (run.status, run.usable) == (status, False)


@pytest.mark.parametrize(("lead", "status"), [("", "no_answer"), ("Here you are. ", "ok")])
async def test_an_echoed_tool_result_is_not_a_plan(lead, status):
    echo = '<tool_response>{"name_en":"Wuhou Shrine"}</tool_response>'
    run = await scored([search("成都")], lead + echo, query="A day in Chengdu")
    assert (run.status, run.places, run.usable) == (status, [], False)


async def test_a_forecast_for_the_origin_is_wrong_and_transit_from_it_is_not():
    ends = {"origin": "116.40,39.90", "destination": "104.06,30.66", "city": "北京", "cityd": "成都"}
    run = await scored(
        [call("maps_weather", {"city": "北京"}), call("maps_direction_transit_integrated", ends)], "Done."
    )
    assert [row.wrong_cities for row in run.tool_calls] == [["北京"], []]


async def test_with_no_city_a_question_back_is_usable():
    run = await scored("Where to? Chengdu is nice.", query="Plan a holiday")
    assert (run.usable, run.stray_cities) == (True, [])


async def test_of_two_calls_into_a_stray_city_the_one_that_returned_the_place_is_named():
    food = call("maps_text_search", {"keywords": "hot pot", "city": "重庆", "citylimit": True})
    run = await scored([food, search("重庆")], "Day 1: Chongqing.\nDay 2: Yangtze River Cableway.")
    assert [mention.call for mention in run.mentions] == [1, 2]
