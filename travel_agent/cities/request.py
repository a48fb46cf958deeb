"""How many days a request asks for, and how many an answer plans."""

import re
import unicodedata
from itertools import zip_longest

_WORDS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_VALUES = {
    **{word: n for words in (_WORDS, _ORDINALS) for n, word in enumerate(words.split(), 1)},
    **{digit: n for n, digit in enumerate("一二三四五六七八九", 1)},
    **dict.fromkeys(("a", "an", "another", "首"), 1),
    **{"两": 2, "俩": 2, "a couple of": 2, "twenty": 20, "thirty": 30},
}
_DIGITS = "一二两三四五六七八九"
_ZH = rf"\d{{1,6}}|[{_DIGITS}]?十[{_DIGITS}]?|[{_DIGITS}俩]"
_CARDINAL = rf"\d{{1,6}}|(?:{_WORDS.replace(' ', '|')}|twenty|thirty)\b"
_ORDINAL = _ORDINALS.replace(" ", "|")
_EN = rf"(?<![a-z\d.])({_CARDINAL}|a couple of\b)"
_ADJECTIVES = r"(?:(?!(?:a|per|each|every|the|of|for|in|on|to|at|all|this|that|people|adults|kids)\b)[a-z]+,?[ -]){0,3}"

# Dates, numbered days, rates and times from now hold a number and a day, and are no length of stay.
_NOT_A_STAY = re.compile(
    rf"(?:{_ZH}) ?月 ?(?:{_ZH}) ?[日号]?(?: ?[-~到至] ?(?:{_ZH}) ?[日号])?(?! ?[天\d])"
    rf"|(?:第|提前|最后|每|[前过这那]|(?<![一两])周|星期) ?(?:{_ZH}) ?[天日](?![游行])"
    rf"|(?:{_ZH}) ?(?:天|周|个?星期)[以之]?[后前]|[上下这]一?个?(?:周|星期)(?!末)|(?<!\d)[五十]一(?![天日])"
    rf"|一[天晚] ?\d+ ?[元块]|一日三餐|(?<=[元块])一[天晚]|(?:周|星期)[一二三四五六日]|[一两二三四五\d]个?月份"
    rf"|{_EN} (?:days?|weeks?) (?:ago|from now|before|ahead|in advance)\b"
    r"|(?:\d|yuan|rmb|dollars|hours|km|sights|places|meals) an? (?:day|night)\b"
    rf"|\b(?:{_ORDINAL}) day\b"
)
# The first pattern that matches wins: (pattern, days for each one counted, days added).
_STAYS = [
    (re.compile(pattern), each, added)
    for pattern, each, added in (
        (rf"({_ZH}) ?(?:个?整?天(?!气)|日(?![出落本料元])|d ?\d ?n\b)", 1, 0),
        (rf"{_EN}[ -]?{_ADJECTIVES}days?\b", 1, 0),
        (rf"({_ZH}) ?个?(?:周(?![末岁年边])|星期|礼拜)", 7, 0),
        (rf"{_EN}[ -]?{_ADJECTIVES}weeks?\b", 7, 0),
        (rf"({_ZH}) ?个?[晚夜](?![餐饭市景])", 1, 1),
        (rf"{_EN}[ -]?{_ADJECTIVES}nights?\b(?! market)", 1, 1),
        (r"long weekend", 0, 3),
        (r"weekend|周末|双休", 0, 2),
        (r"fortnight", 0, 14),
        (r"半个月", 0, 15),
        (r"\b(?:a|one) month\b|一个月", 0, 30),
        (rf"\ba {_ADJECTIVES}week\b", 0, 7),
        (
            rf"\ban? {_ADJECTIVES}day\b|\bday[ -]trip|\bfor the day\b(?! after| before)|半[天日]|当[天日](?:往返|来回)",
            0,
            1,
        ),
    )
]
_DAYS = [
    re.compile(pattern)
    for pattern in (
        rf"(?<![a-z])days?[ -]?({_CARDINAL})(?!\.?\d|:\d\d(?!:))(?:(?:[-–~]| ?& ?| and )(\d\d?)(?!:?\d))?",
        r"(?<![a-z\d])d(\d\d?)(?![a-z\d])(?:[-–~]d(\d\d?))?",
        rf"第 ?({_ZH})(?: ?[-–~、至到] ?第?({_ZH}))? ?[天日]",
        rf"\b({_ORDINAL}) day\b()",
    )
]
# "Add a third day" and "3 days 2 nights" are no headings: a heading opens a line or a clause, or has a colon.
_MID_SENTENCE = re.compile(r"[^\W_] *\Z")
_OPENER = re.compile(r"\b(?:on|for) (?:the |your )?\Z|\bthe \Z|\d ?日 *\Z")
_LETTER = re.compile(r"[^\W\d_]")


def number(word: str) -> int:
    """The value of a small number in digits, Chinese or lower-case English."""
    if word.isdecimal():
        return int(word)
    tens, ten, units = word.partition("十")
    return 10 * _VALUES.get(tens, 1) + _VALUES.get(units, 0) if ten else _VALUES[word]


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def days_asked(text: str) -> int | None:
    """The length of the trip that a request asks for. Three nights are four days."""
    text = _NOT_A_STAY.sub("|", _plain(text))
    for pattern, each, added in _STAYS:
        if found := pattern.search(text):
            return (each and each * number(found[1])) + added or None
    return None


def days_planned(answer: str) -> int:
    """How many different days an answer gives a heading to, with something under it."""
    days: set[int] = set()
    text = _plain(answer)
    headings = sorted(filter(_is_heading, (found for each in _DAYS for found in each.finditer(text))), key=re.Match.end)
    for found, following in zip_longest(headings, headings[1:]):
        if _LETTER.search(text, found.end(), following.start() if following else len(text)):
            first, last = number(found[1]), number(found[2] or found[1])
            days.update(range(first, last + 1) if first < last <= first + 30 else [first])
    return len(days - {0})


def _is_heading(found: re.Match[str]) -> bool:
    before = found.string[max(0, found.start() - 12) : found.start()]
    marked = found.string.startswith((":", "**"), found.end())
    return bool(marked or _OPENER.search(before) or not _MID_SENTENCE.search(before))
