import json
import re
from pathlib import Path

import pytest

from tests.standins.chat import KEY, Say, travel_agent
from tests.standins.dashscope import DashScope

expect = pytest.importorskip("playwright.sync_api").expect


def ask(page, query):
    page.fill("#query textarea", query)
    page.click("#go")


def finished(page, trip):
    expect(page.locator("#result .comparison:not(.running) .context b")).to_have_text(trip)


def download(page, kind):
    with page.expect_download() as saving:
        page.click(f"#result [data-as={kind}]")
    return Path(saving.value.path())


def options(page):
    page.get_by_role("tab", name="Model and variants").click()


@pytest.mark.parametrize(
    ("locale", "said"), [("en-US", "Full stack kept the trip in Chengdu"), ("zh-CN", "留在了成都")]
)
def test_it_opens_on_a_finished_comparison_that_needs_no_scrolling(visit, locale, said):
    page = visit(locale=locale)
    expect(page.locator("#result .verdict")).to_contain_text(said)
    for each in page.locator("#query, #result .verdict, #result .figures").all():
        expect(each).to_be_in_viewport(ratio=1)
    bare, _, full = page.locator("#result .column").all()
    assert bare.locator("mark.stray").count() and not full.locator("mark.stray").count()
    assert full.locator(".calls del").count() and page.locator("#result svg").count()
    assert len({table.bounding_box()["y"] for table in page.locator("#result .calls").all()}) == 1


@pytest.mark.parametrize(
    ("locale", "label"), [("en-US", "A chosen example from a real model"), ("zh-CN", "挑选的示例")]
)
def test_a_visitor_with_no_key_sees_a_real_model_slip_and_be_corrected(visit, locale, label):
    page = visit(locale=locale)
    buttons = page.locator("[data-act=recorded]")
    expect(buttons).to_have_count(3)
    for number, city in reversed(list(enumerate(["Kunming", "Huangshan", "Nanjing"]))):
        buttons.nth(number).click()
        expect(page.locator("#result .columns")).to_contain_text(city)
        expect(page.locator("#query textarea")).to_have_value(re.compile(city))
        expect(page.locator("#result .context")).to_contain_text(re.compile(rf"{label}.*20\d\d-\d\d-\d\d.*smollm2"))
    expect(page.locator("#result .calls del").first).to_have_text("Shanghai")
    expect(page.locator("#result [data-act=explain], #result [data-act=repeat]")).to_have_count(0)
    assert json.loads(download(page, "json").read_bytes())["model"] == "openai:smollm2"


def test_a_phone_needs_no_sideways_scrolling_and_the_language_switches(visit):
    page = visit(viewport={"width": 375, "height": 700}, color_scheme="dark")
    page.click("[data-to=zh]")
    expect(page.locator("#go")).to_have_text("对比")
    expect(page.locator("#result .column h3")).to_have_text(["无护栏", "仅成本护栏", "全套护栏"])
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_two_visitors_get_their_own_trips_and_another_draw_has_a_new_seed(visit):
    first, second = visit(), visit()
    ask(first, "One day in Hangzhou <img src=//elsewhere/a.png>")
    ask(second, "西安两天")
    finished(first, "Hangzhou")
    finished(second, "Xi'an")
    seed = json.loads(download(first, "json").read_bytes())["seed"]
    first.click("#again")
    expect(first.locator("#result .context")).not_to_contain_text(re.compile(rf"seed {seed}\b"))


def test_bad_input_gets_a_sentence_and_the_result_stays(visit, tmp_path):
    page = visit()
    ask(page, " ")
    expect(page.get_by_text("The query is empty")).to_be_visible()
    (newer := tmp_path / "newer.json").write_text('{"format": 99}')
    with page.expect_file_chooser() as choosing:
        page.get_by_role("button", name="Open a saved file").first.click()
    choosing.value.set_files(newer)
    expect(page.get_by_text("please upgrade")).to_be_visible()
    finished(page, "Chengdu")


def test_a_step_shows_its_diff_and_source_and_a_click_says_which_guard_mattered(visit):
    page = visit()
    step = page.locator("#result .steps:not([hidden]) .step.acted[data-guard=enforce_city_on_tools]").first
    step.locator("summary").click()
    expect(step.locator(".detail ins").first).to_have_text("成都")
    expect(step.locator(".source")).to_contain_text("async def awrap_tool_call")
    expect(page.locator("#result .steps:not([hidden]) i.here")).to_have_text("enforce city")
    page.click("#result [data-act=explain]")
    expect(page.locator("#why .findings")).to_contain_text("enforce city prevented a wrong-city call")


def test_edited_variants_travel_in_a_link_a_saved_file_and_a_report(visit, browser, tmp_path):
    page = visit()
    options(page)
    page.get_by_label("4", exact=True).check()
    page.fill("#editor-4 textarea", "track_tool_budget(rounds=1)+pii")
    page.get_by_role("tab", name="Compare").click()
    ask(page, "Two days in Xiamen")
    finished(page, "Xiamen")
    saved = download(page, "json").rename(tmp_path / "saved.json")
    assert json.loads(saved.read_bytes())["runs"][3]["variant"] == "track_tool_budget(rounds=1)+pii"
    answers = page.locator("#result .answer").all_inner_texts()

    linked = visit("?" + page.get_attribute("#result [data-link]", "data-link"))
    expect(linked.locator("#result .answer")).to_have_text(answers, use_inner_text=True)

    reopened = visit()
    with reopened.expect_file_chooser() as choosing:
        reopened.get_by_role("button", name="Open a saved file").first.click()
    choosing.value.set_files(saved)
    expect(reopened.locator("#result .answer")).to_have_text(answers, use_inner_text=True)

    offline = browser.new_page(offline=True)
    offline.goto(download(page, "html").rename(tmp_path / "report.html").as_uri())
    offline.locator(".steps:not([hidden]) [data-move='1']").click()
    expect(offline.locator(".step.current")).to_have_count(1)
    assert offline.locator(".answer").all_inner_texts() == answers
    offline.close()


def test_columns_stream_apart_and_stop_really_stops(visit, serve):
    def stall_the_bare_agent(request):
        return travel_agent(request) if "thinking_budget" in request else Say("Day 1: a draft. " * 40, breaks="stall")

    with DashScope(stall_the_bare_agent, seconds=0.5) as qwen:
        address = serve(DASHSCOPE_API_KEY=KEY, DASHSCOPE_BASE_URL=qwen.url)
        page = visit("?q=Two days in Hangzhou&model=qwen", at=address)
        finished(page, "Hangzhou")
        assert not qwen.requests  # neither the opening page nor a link spends anything

        page.click("#go")
        bare, _, full = (page.locator("#result .column").nth(at) for at in range(3))
        expect(bare.locator(".draft")).to_be_visible()
        bare.locator(".thinking summary").click()
        expect(full).to_have_attribute("data-status", "ok")
        expect(bare).to_have_attribute("data-status", "running")
        page.click("#stop")
        expect(bare).to_have_attribute("data-status", "stopped")
        expect(bare.locator(".thinking")).to_have_attribute("open", "")
        expect(full).to_contain_text("cost unknown")

        sent = len(qwen.requests)
        page.click("#result [data-act=explain]")
        expect(page.locator("#why")).to_contain_text("at most 192 calls")
        assert (len(qwen.requests), qwen.active) == (sent, 0)


def test_a_visitors_key_serves_that_visit_alone_and_is_never_sent_back(visit, serve, tmp_path):
    with DashScope() as qwen:
        (start := tmp_path / "start.py").write_text(
            "from langchain.agents.middleware import before_model\n"
            "from travel_agent.page.host import PROVIDERS\n"
            f"PROVIDERS['beijing'] = PROVIDERS['beijing']._replace(url={qwen.url!r})\n"
            "idle = before_model(lambda state, runtime: None)\n"
        )
        address = serve("--middleware", start)
        page = visit(at=address)
        options(page)
        for key, said in (("sk-wrong", "region"), (KEY, "✓")):
            page.get_by_label("API key").fill(key)
            page.click("[data-act=use_key]")
            expect(page.get_by_label("API key")).to_have_value("")
            expect(page.locator(".top")).to_contain_text("qwen3.8-flash")
            page.click("[data-act=test]")
            expect(page.locator("#options-tab [role=status]").first).to_contain_text(said)
        page.get_by_role("tab", name="Compare").click()
        ask(page, "Two days in Suzhou")
        finished(page, "Suzhou")
        expect(page.locator("#result .column[data-status=ok]")).to_have_count(3)
        files = [download(page, kind).read_text("utf-8") for kind in ("json", "html", "csv")]
        assert KEY not in "".join([page.content(), page.request.get(f"{address}/config").text(), *files])

        sent, other = len(qwen.requests), visit("?q=Two days in Suzhou&model=qwen", at=address)
        other.click("#go")
        expect(other.locator("body")).to_contain_text("DASHSCOPE_API_KEY")
        assert len(qwen.requests) == sent
