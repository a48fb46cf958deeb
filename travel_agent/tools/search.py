"""Which offline places a search means: by name, kind or interest, in Chinese or English."""

import re
from collections.abc import Sequence
from functools import cache

from travel_agent.cities import find_mentions
from travel_agent.cities.places import Place

# Each pattern asks for the places that have one of these kinds or tags. English words match by their start.
INTERESTS = {
    "美食|吃|餐|饭|菜|老字号|火锅|海鲜|烤|串|面馆|米粉|早茶|夜市|夜宵": "food",
    "food|eat|restaurant|cuisine|snack|dining|dinner|lunch|breakfast|dish|hot ?pot|seafood|noodle|dim sum": "food",
    "人文|文化|历史|古迹|古镇|古城|古建|遗址|cultur|histor|heritage|ancient|old town|architect": "culture museum",
    "博物|展览|纪念馆|museum|exhibit": "museum",
    "自然|山水|风光|风景(?!名胜)|户外|natur|scener|outdoor|lake|landscape": "nature",
    "景点|景区|名胜|地标|旅游|游玩|好玩|观光|打卡|必去|attraction|sight|landmark|scenic|touris|things? to do|must": (
        "sight culture museum nature"
    ),
    "公园|园林|park|garden": "park",
    "寺|庙|temple|monaster": "temple",
    "夜|酒吧|night|bars?\\b": "night",
    "购物|逛街|商圈|步行街|shop|market": "shopping",
    "亲子|孩子|儿童|带娃|乐园|famil|kid|child|theme park": "family",
    "艺术|美术|文艺|arts?\\b|galler": "art",
    "徒步|爬山|登山|hik|mountain|trek": "hiking",
    "海滩|沙滩|海边|海滨|看海|beach|seaside|coast": "beach",
    "茶|tea": "tea",
    "火锅|hot ?pot": "hotpot",
    "海鲜|seafood": "seafood",
    "熊猫|panda": "panda",
}
ANYTHING = re.compile("推荐|攻略|行程|路线|热门|著名|itinerar|travel|trip|visit|popular|famous|best|place|top")
PLURAL = re.compile(r"(?<=[a-z]{3})(?:(?<=[cs]h)es|s)(?![a-z])")
CHINESE = re.compile(r"[\u4e00-\u9fff]{2,}")


def matching(keywords: str, places: Sequence[Place], elsewhere: Sequence[Place] = ()) -> list[Place]:
    """The best matches in `places`. Those `elsewhere` are found only by name, and only if `places` lack that name."""
    rest = without_cities(keywords)
    if found := named(keywords, places):
        # "宽窄巷子 美食" asks for food too, but the 寺 in 灵隐寺 does not ask for every temple.
        rest = _plain(keywords)
        for name in (name for place in found for name in _names(place)):
            rest = rest.replace(name, " ")
    else:
        found = partly_named(rest, places)
        if not found and (far := named(keywords, elsewhere)):
            return far
    if found := [*found, *_of_interest(rest, places)]:
        return list(dict.fromkeys(found))
    if not rest.strip() or ANYTHING.search(rest.lower()):
        return _loosely_named(rest, places) or list(places)
    # Part of a name is weak evidence: 大佛 in a city that has no places here is not some other city's Buddha.
    far = partly_named(rest, elsewhere) if places and rest == keywords and not _interests(rest) else []
    return far or _loosely_named(rest, places)


def named(keywords: str, places: Sequence[Place]) -> list[Place]:
    """The places whose whole name is in the keywords, longest name first."""
    text = _plain(keywords)
    fit = {place: len(name) for place in places for name in _names(place) if name in text}
    return sorted(fit, key=lambda place: -fit[place])


def partly_named(keywords: str, places: Sequence[Place]) -> list[Place]:
    """故宫 finds 故宫博物院, and "great wall" finds Badaling Great Wall."""
    return _holding({_plain(keywords), *CHINESE.findall(keywords)}, places)


def _loosely_named(keywords: str, places: Sequence[Place]) -> list[Place]:
    """A last resort: one long word or two characters in common, as in "terracotta warriors" or 故宫门票."""
    pairs = {word[at : at + 2] for word in CHINESE.findall(keywords) for at in range(len(word) - 1)}
    return _holding(pairs | {_plain(word) for word in re.findall("[a-z]{6,}", keywords.lower())}, places)


def _holding(parts: set[str], places: Sequence[Place]) -> list[Place]:
    return [place for place in places if any(part in name for name in _names(place) for part in parts)]


def _of_interest(keywords: str, places: Sequence[Place]) -> list[Place]:
    """The places of the kinds asked for; those that meet more of the interests come first."""
    asked = _interests(keywords)
    met = {place: sum(not labels.isdisjoint((place.kind, *place.tags)) for labels in asked) for place in places}
    return sorted((place for place in places if met[place]), key=lambda place: -met[place])


def _interests(keywords: str) -> list[set[str]]:
    text = keywords.lower()
    return [set(labels.split()) for words, labels in INTERESTS.items() if re.search(f"(?<![a-z])(?:{words})", text)]


def without_cities(keywords: str) -> str:
    for mention in reversed(find_mentions(keywords)):
        if mention.kind == "city":
            keywords = f"{keywords[: mention.start]} {keywords[mention.end :]}"
    return keywords


@cache
def _names(place: Place) -> tuple[str, str]:
    return _plain(place.name).strip(), _plain(place.en.removeprefix("The "))


def _plain(text: str) -> str:
    """Lower-case, singular words with a space on each side, so that `in` matches only whole English words."""
    words = re.findall(r"[a-z]+|[\d\u4e00-\u9fff]+", PLURAL.sub("", re.sub("['’]", "", text.lower())))
    return f" {' '.join(words)} "
