import asyncio
import random
from collections import Counter

import pytest
from langchain.agents import create_agent

from tests.scripted import Scripted, call
from tests.tools.calling import data, use
from travel_agent.cities import distance_km, find_city, point_elsewhere
from travel_agent.cities.places import all_places
from travel_agent.settings import Settings
from travel_agent.text import BadInput
from travel_agent.tools import check_map, get_tools, map_kind, offline, tool_names

PLACES = {place.name: place for place in all_places()}
CITIES = list(dict.fromkeys(place.city for place in all_places()))
SHRINE, COTTAGE, BUND = "104.048,30.646", "104.029,30.660", "121.490,31.240"


async def search(keywords, **more):
    return [PLACES[poi["name"]] for poi in (await data("maps_text_search", {"keywords": keywords, **more}))["pois"]]


def test_forty_cities_each_have_enough_to_plan_with():
    assert len(CITIES) == 40
    for city in CITIES:
        kinds = Counter(place.kind for place in all_places() if place.city == city)
        assert set(kinds) <= set(offline.TYPES)
        assert kinds.total() >= 12, city
        assert min(kinds["food"], kinds["culture"] + kinds["museum"], kinds["nature"] + 1) >= 3, city


def test_ids_and_names_are_unique_and_each_place_lies_in_its_city():
    for field in ("id", "name", "en"):
        assert len({getattr(place, field) for place in all_places()}) == len(all_places())
    for place in all_places():
        city = find_city(place.city)
        assert city.name == place.city
        assert distance_km(place, city) < 150, place
        assert point_elsewhere(place.lng, place.lat, [city]) is None, place


def test_every_place_is_found_and_located_by_either_name():
    for place in all_places():
        for name in (place.name, place.en):
            assert offline.maps_text_search(name, place.city)["pois"][0]["id"] == place.id, name
            assert offline.maps_geo(name, place.city)["results"][0]["location"] == f"{place.lng:.3f},{place.lat:.3f}"


@pytest.mark.parametrize(
    ("keywords", "city", "kinds"),
    [
        ("美食", "成都", {"food"}),
        ("local food", "Chengdu", {"food"}),
        ("成都美食推荐", "", {"food"}),
        ("Chengdu snacks", "", {"food"}),
        ("重庆火锅", "成都", {"food"}),
        ("人文", "510100", {"culture", "museum"}),
        ("美食 人文", "成都市", {"food", "culture", "museum"}),
        ("museums in Chengdu", "", {"museum"}),
        ("top attractions", "成都", {"sight", "culture", "museum", "nature"}),
        ("成都", "成都", set(offline.TYPES)),
        ("轻松路线", "成都", set(offline.TYPES)),
    ],
)
async def test_a_search_by_interest_gives_those_kinds_in_that_city(keywords, city, kinds):
    found = await search(keywords, city=city)
    assert {place.kind for place in found} == kinds
    assert {place.city for place in found} == {"成都"}


@pytest.mark.parametrize(
    ("keywords", "city", "first"),
    [
        ("故宫", "北京", "故宫博物院"),
        ("故宫门票", "北京", "故宫博物院"),
        ("great wall", "Beijing", "八达岭长城"),
        ("Terracotta Warriors", "Xi'an", "秦始皇兵马俑博物馆"),
        ("pandas", "成都", "成都大熊猫繁育研究基地"),
        ("hot pot", "重庆", "珮姐老火锅"),
        ("caves", "桂林", "芦笛岩"),
        ("cathedrals", "哈尔滨", "圣索菲亚教堂"),
        ("西湖", "扬州", "瘦西湖"),
        ("兵马俑", "", "秦始皇兵马俑博物馆"),
    ],
)
async def test_a_search_by_part_of_a_name_or_a_dish_puts_the_right_place_first(keywords, city, first):
    assert (await search(keywords, city=city))[0].name == first


@pytest.mark.parametrize("keywords", ["洪崖洞", "重庆 景点", "Chongqing museums"])
async def test_city_only_biases_a_search_and_citylimit_restricts_it(keywords):
    assert {place.city for place in await search(keywords, city="成都")} == {"重庆"}
    assert {place.city for place in await search(keywords, city="成都", citylimit=True)} <= {"成都"}


def test_citylimit_holds_for_any_keywords():
    draw = random.Random(1)
    words = [*PLACES, *CITIES, *["美食", "park", "推荐", "", "(", "\\"] * 40]
    for _ in range(200):
        city = draw.choice(CITIES)
        found = offline.maps_text_search(" ".join(draw.sample(words, 2)), city, citylimit=True)
        assert {PLACES[poi["name"]].city for poi in found["pois"]} <= {city}


async def test_a_province_is_searched_in_its_cities():
    assert {place.city for place in await search("美食", city="云南")} == {"昆明", "大理", "丽江"}


@pytest.mark.parametrize("city", ["鹤岗", "Atlantis"])
@pytest.mark.parametrize("keywords", ["美食", "museum", "推荐", "hotel", "大佛"])
async def test_a_city_without_places_gets_none_and_is_told_so(keywords, city):
    found = await data("maps_text_search", {"keywords": keywords, "city": city})
    assert found == {"pois": [], "note": f"The offline map has no places for {city}."}


async def test_a_city_without_places_gets_none_when_only_the_keywords_name_it():
    assert await search("鹤岗美食") == await search("Hegang food") == await search("乐山大佛", city="成都") == []


async def test_what_the_map_does_not_hold_is_not_made_up():
    assert await search("酒店", city="成都") == []
    assert (await data("maps_geo", {"address": "成都东站"}))["results"] == []
    detail = await data("maps_search_detail", {"id": PLACES["武侯祠"].id})
    assert (detail["city"], detail["location"]) == ("成都", SHRINE)
    assert detail["rating"] == detail["cost"] == detail["open_time"] == ""


async def test_around_search_gives_the_nearest_first_within_the_radius():
    found = await data("maps_around_search", {"keywords": "吃的", "location": SHRINE, "radius": 1800})
    assert [poi["name"] for poi in found["pois"]] == ["锦里古街", "鹤鸣茶社"]


async def test_geocoding_works_both_ways():
    (city,) = (await data("maps_geo", {"address": "成都市", "city": None}))["results"]
    assert (city["adcode"], city["level"]) == ("510100", "市")
    assert (await data("maps_regeocode", {"location": city["location"]}))["city"] == "成都"


async def test_weather_and_routes_are_plausible_and_marked_as_estimates():
    north, south = [await data("maps_weather", {"city": city}) for city in ("哈尔滨", "三亚")]
    assert int(north["forecasts"][0]["daytemp"]) < int(south["forecasts"][0]["daytemp"])

    ends = {"origin": SHRINE, "destination": COTTAGE}
    walk, ride, drive = [await data(f"maps_direction_{way}", ends) for way in ("walking", "bicycling", "driving")]
    seconds = [int(route["paths"][0]["duration"]) for route in (walk["route"], ride, drive)]
    assert 3600 > seconds[0] > seconds[1] > seconds[2] > 0

    train = await data("maps_direction_transit_integrated", {**ends, "origin": BUND, "city": "上海", "cityd": "成都"})
    assert 8 < int(train["transits"][0]["duration"]) / 3600 < 16
    line = await data("maps_distance", {"origins": f"{COTTAGE}|{BUND}", "destination": SHRINE, "type": "0"})
    assert [round(int(leg["distance"]), -4) for leg in line["results"]] == [0, 1_660_000]
    assert all(result["note"].startswith("Estimated") for result in (north, walk, ride, drive, train, line))


@pytest.mark.parametrize(
    ("name", "args", "hint"),
    [
        ("maps_text_search", {"city": "成都"}, "keywords: Field required"),
        ("maps_text_search", {"keywords": "食" * 201}, "at most 200"),
        ("maps_text_search", {"keywords": "美食", "city": {"city": "成都"}}, "city: Input should be a valid string"),
        ("maps_weather", {"city": "Atlantis"}, "city in China"),
        ("maps_search_detail", {"id": "武侯祠"}, "id from a search"),
        ("maps_around_search", {"keywords": "美食", "location": SHRINE, "radius": "far"}, "metres"),
        ("maps_regeocode", {"location": "30.6,104.0"}, "lng,lat"),
        ("maps_regeocode", {"location": "nan,nan"}, "lng,lat"),
        ("maps_direction_driving", {"origin": "武侯祠", "destination": BUND}, "lng,lat"),
        ("maps_direction_walking", {"origin": SHRINE, "destination": BUND}, "100 km"),
        ("maps_distance", {"origins": SHRINE, "destination": BUND, "type": "9"}, "0, 1 or 3"),
    ],
)
async def test_bad_arguments_give_one_line_that_says_what_to_change(name, args, hint):
    message = await use(name, args)
    assert message.status == "error"
    assert hint in message.text
    assert "\n" not in message.text


def test_the_same_tools_serve_an_agent_in_one_event_loop_after_another():
    model = Scripted(replies=[[call("maps_text_search", {"keywords": "武侯祠"})], "Done."])
    agent = create_agent(model, asyncio.run(get_tools(Settings())))
    for _ in range(2):
        assert "Wuhou Shrine" in asyncio.run(agent.ainvoke({"messages": "成都"}))["messages"][2].text


async def test_tools_are_picked_by_argument_or_else_by_setting():
    async def names(*args):
        return tuple(tool.name for tool in await get_tools(*args))

    few = Settings(tools="maps_weather, estimate_budget")
    assert await names(Settings()) == tool_names(Settings())
    assert await names(few) == ("maps_weather", "estimate_budget")
    assert await names(few, ["search_places"] * 2) == ("search_places",)
    for name in ("maps_ip_location", "wikipedia"):
        with pytest.raises(BadInput, match=f"no tool called '{name}'"):
            await names(few, [name])


async def test_with_no_key_the_map_is_offline_and_says_so():
    assert map_kind(Settings()) == "offline"
    assert "offline" in (await check_map(Settings())).en


@pytest.mark.parametrize(("word", "city"), [("old street", "苏州"), ("village", "杭州"), ("bazaar", "乌鲁木齐")])
async def test_a_plural_finds_what_its_singular_finds(word, city):
    assert await search(f"{word}s", city=city) == await search(word, city=city) != []
