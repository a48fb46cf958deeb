import random

import pytest

from travel_agent.cities.request import days_asked, days_planned

ASKED = {
    1: [
        "杭州一日游",
        "a day in Xi'an",
        "a day trip to Suzhou",
        "one day",
        "to Beijing for the day",
        "半天逛外滩",
        "5月1日去成都玩一天",
    ],
    2: [
        *("规划成都 2 天美食 + 人文轻松路线", "两日游", "周末去苏州", "下周末去苏州", "２天", "这两天想去成都玩2天"),
        *("a weekend", "two relaxed days", "a couple of days", "2 full, lazy days", "Chengdu 2days", "住一晚"),
        *("一天300元，玩两天", "2 people, 2 days", "300 yuan a day for 2 days", "周一日出前到，玩两天"),
    ],
    3: [
        *("三天两晚", "两晚三天", "3-day", "a three-day trip", "a long weekend", "3 days 2 nights", "3D2N", "3个整天"),
        *("五一三天", "10月1日到3日去北京3天", "5月3日游成都3天", "下周三天", "三天后出发，玩三天", "十一去北京三天"),
        *("2 adults for 3 days", "3 days, and a day trip", "5月去成都3日游", "我们一家4口玩3天"),
    ],
    4: ["three nights", "3 nights", "住三晚", "四天"],
    5: ["4-5 days", "四五天", "周一到周五，五天"],
    7: ["一周", "一个星期", "a week in Yunnan", "one week", "a full week"],
    10: ["十天", "ten days"],
    11: ["十一天"],
    14: ["两周", "two weeks", "a fortnight"],
    25: ["二十五天"],
    500: ["500 days"],
    None: [
        *(
            "",
            "成都有什么好吃的",
            "5月1日去成都",
            "五月一日",
            "第二天去哪",
            "第 3 天",
            "今天天气怎么样",
            "三天后去杭州",
        ),
        *("下周去成都", "周日去", "星期天去", "提前三天预约", "2027年1月5日", "一日三餐", "0 days", "15日出发去成都"),
        *("on day 2", "and a third day?", "3 days ago", "next week", "on May 3", "Sunday in Xi'an", "2 night markets"),
        *("300 yuan a day", "an 8-year-old's birthday", "三周岁的孩子"),
    ],
}
PLANNED = {
    0: [
        *("", "A 3-day trip", "3 days 2 nights", "I can add a third day.", "如果还有第三天，可以去乐山"),
        *("Take train D3101", "about 150 per day 200 at most", "成都 2 日游", "Monday 3 May", "a 3D film"),
    ],
    1: [
        "**Day 1** Start early.\nDay 1 is long.",
        "Day 1 - 9:00 breakfast",
        "Day 1-9:00 a",
        "Day 1：9:00 出发",
        "**第 1 天** 上午",
    ],
    2: [
        *("### Day 1: Pandas\n### Day 2: Tea", "Day one: a. Day two: b.", "第一天：武侯祠\n第二天：宽窄巷子"),
        *("D1 武侯祠\nD2 锦里", "| Day1 | a |\n| Day2 | b |", "📅 DAY 01 a\n📅 DAY 02 b", "第一天上午去a，第二天去b"),
        *("On the first day, see a. On day 2, see b.", "Chengdu Day 1: a\nChengdu Day 2: b", "【第1日】a【第2日】b"),
        *(
            "**第一天**\n**Day 1** a\n**第二天** b",
            "__Day 1__ a\n__Day 2__ b",
            "5月1日 第一天 a\n5月2日 第二天 b",
            "Days 1 & 2: a",
            "Day 1: a\nDay 2:\n\n---\n3. Day 3: b",
        ),
    ],
    4: ["Day 1: a\nDays 2-4: b", "第1-2天：杭州\n第3-4天：苏州", "D1-D4 a"],
    12: ["\n".join(f"第{n}天 a" for n in [*"一二三四五六七八九十", "十一", "十二"])],
}


@pytest.mark.parametrize(("text", "days"), [(text, days) for days, texts in ASKED.items() for text in texts])
def test_a_request_gives_its_length_of_stay(text, days):
    assert days_asked(text) == days


@pytest.mark.parametrize(("text", "days"), [(text, days) for days, texts in PLANNED.items() for text in texts])
def test_an_answer_counts_each_day_heading_once(text, days):
    assert days_planned(text) == days


def test_any_jumble_of_numbers_and_days_is_read_without_error():
    rng = random.Random(0)
    words = [*"第一两十天日晚周月个 -:d19٣²", "day", "days", "a ", "week", "night", "third ", "twenty", "9" * 30]
    for _ in range(1000):
        text = "".join(rng.choices(words, k=8))
        assert (days_asked(text) or 1) > 0 and days_planned(text) >= 0
