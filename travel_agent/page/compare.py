"""The Compare tab."""

import random
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import gradio as gr

from travel_agent.lab.compare import Race
from travel_agent.lab.explain import Explanation, attribute, most_calls, reruns
from travel_agent.lab.record import Comparison
from travel_agent.lab.saved import read_saved
from travel_agent.page.choices import Choices, link_to
from travel_agent.page.visit import Visit
from travel_agent.page.wiring import Frames, Page, Updates
from travel_agent.text import BadInput, Language
from travel_agent.variant import Variant
from travel_agent.views.comparison import comparison_html, explanation_html, report
from travel_agent.views.html import render
from travel_agent.views.spreadsheet import comparison_csv

EXAMPLES = ("chengdu", "two_cities", "street", "route")


@dataclass
class Shown:
    """What a visitor's Compare tab shows."""

    comparison: Comparison | None = None
    remark: str = ""  # a key of the catalogue, for a comparison that was not run just now
    explanation: Explanation | None = None
    explaining: str = ""  # the variant being explained, or waiting for consent to be
    consent: int = 0  # the most calls that it would make


@cache
def recordings() -> list[Comparison]:
    paths = sorted((Path(__file__).parent / "recorded").glob("*.json"))
    return [Comparison.model_validate_json(path.read_bytes()) for path in paths]


def build(page: Page) -> None:
    def draw(visit: Visit) -> str:
        if not (comparison := (shown := visit.state(Shown)).comparison):
            return ""
        rerun = shown.remark != "page.recorded"  # the page has no way to call a recording's model
        actions = (
            render("actions.html", visit.language, link=link_to(comparison), rerun=rerun) if comparison.finished else ""
        )
        remark = shown.remark and visit.t(shown.remark, date=comparison.created.date())
        return comparison_html(comparison, visit.language, own=page.own, actions=actions, remark=remark)

    with gr.Row(elem_id="ask"):
        query = page.labelled(
            gr.Textbox,
            {"label": "page.query", "placeholder": "page.placeholder"},
            show_label=False,
            container=False,
            max_lines=4,
            scale=20,
            elem_id="query",
        )
        go = page.labelled(gr.Button, {"value": "page.compare"}, variant="primary", min_width=120, elem_id="go")
        again = page.labelled(gr.Button, {"value": "page.again"}, min_width=140, elem_id="again")
        stop = page.labelled(gr.Button, {"value": "page.stop"}, min_width=140, elem_id="stop")
    page.panel(lambda visit: render("examples.html", visit.language, examples=EXAMPLES, recordings=recordings()))
    result = page.panel(draw, elem_id="result")
    why = page.panel(_draw_explanation, elem_id="why")
    upload = page.labelled(gr.UploadButton, {"label": "page.open"}, file_types=[".json"], type="binary", elem_id="open")
    outputs = [query, result, why]

    def show(visit: Visit, comparison: Comparison, remark: str = "") -> None:
        visit.stop("compare")
        visit.stop("explain")
        vars(visit.state(Shown)).update(vars(Shown(comparison, remark)))

    def replay(visit: Visit, comparison: Comparison, remark: str) -> Updates:
        show(visit, comparison, remark)
        return {query: comparison.query, **page.redraw(visit, result, why)}

    async def race(visit: Visit, text: str, first: Updates, **changes: int) -> Frames:
        variants = [Variant(spec, own=page.own) for spec in visit.choices.variants]
        started = Race(text or "", variants, page.host.setup(visit, realtime=True, **changes))
        show(visit, started.comparison)
        with visit.doing("compare", started):
            async with aclosing(started.frames(page.pause)) as frames:
                async for comparison in frames:
                    if visit.state(Shown).comparison is comparison:
                        yield {result: draw(visit), **first}
                        first = {}

    @page.on(go.click, query.submit, page.action("compare"), inputs=[query], outputs=outputs, choices=True)
    async def compare(visit: Visit, text: str) -> Frames:
        async with aclosing(race(visit, text, {why: "", **page.go_to("compare")})) as frames:
            async for frame in frames:
                yield frame

    @page.on(again.click, inputs=[query], outputs=lambda: [*outputs, page.seed], choices=True)
    async def another_draw(visit: Visit, text: str) -> Frames:
        seed = random.randrange(1_000_000)
        async with aclosing(race(visit, text, {why: "", page.seed: seed}, seed=seed)) as frames:
            async for frame in frames:
                yield frame

    @page.on(page.action("example"), outputs=outputs, choices=True, data=True, trigger_mode="multiple")
    async def example(visit: Visit, data: dict[str, str]) -> Frames:
        text = data.get("query", "")
        async with aclosing(race(visit, text, {why: "", query: text})) as frames:
            async for frame in frames:
                yield frame

    @page.on(stop.click)
    async def stop_comparing(visit: Visit) -> None:
        visit.stop("compare")

    @page.on(page.action("recorded"), outputs=outputs, data=True)
    async def recorded(visit: Visit, data: dict[str, str]) -> Updates:
        chosen = {str(number): each for number, each in enumerate(recordings())}.get(data.get("number", ""))
        return replay(visit, chosen, "page.recorded") if chosen else {}

    @page.on(upload.upload, inputs=[upload], outputs=lambda: [*outputs, *page.panels])
    async def open_saved(visit: Visit, content: bytes) -> Updates:
        saved = read_saved(content or b"")
        if isinstance(saved, Comparison):
            return replay(visit, saved, "page.reopened")
        if isinstance(saved, Explanation):
            updates = replay(visit, saved.pair, "page.reopened")
            visit.state(Shown).explanation = saved
            return updates | page.redraw(visit, why)
        return page.open_evaluation(visit, saved)

    @page.on(page.action("download"), data=True)
    async def download(visit: Visit, data: dict[str, str]) -> Updates:
        comparison = shown_comparison(visit)
        if data.get("as") == "json":
            return page.download("comparison.json", comparison.model_dump_json(indent=1))
        if data.get("as") == "csv":
            return page.download("comparison.csv", comparison_csv(comparison))
        return page.download("comparison.html", report(comparison, visit.language, visit.state(Shown).explanation))

    _wire_explain(page, why)
    openings: dict[Language, Comparison] = {}

    @page.on_arrival(query)
    async def open_on_a_result(visit: Visit, link: Mapping[str, str]) -> Updates:
        if visit.language not in openings:
            opening = Race(visit.t("query.chengdu"), Choices().variants, page.host.free_setup(visit))
            openings[visit.language] = await opening.finish()
        visit.choices = Choices(model=page.host.offered.default_model)
        show(visit, openings[visit.language])
        return {query: openings[visit.language].query}

    @page.on_arrival(query)
    async def follow_link(visit: Visit, link: Mapping[str, str]) -> Updates:
        if "q" not in link:
            return {}
        choices = Choices.from_link(link)
        updates, visit.choices = page.show_choices(choices), choices
        linked = Race(
            link["q"], [Variant(each, own=page.own) for each in choices.variants], page.host.free_setup(visit)
        )
        show(visit, await linked.finish(), "" if choices.model == "simulated" else "page.stand_in")
        return {query: link["q"], **updates}


def shown_comparison(visit: Visit) -> Comparison:
    if comparison := visit.state(Shown).comparison:
        return comparison
    raise BadInput("This visit has expired; press Compare again.", "这次访问已过期，请重新点击“对比”。")


def _draw_explanation(visit: Visit) -> str:
    shown = visit.state(Shown)
    if shown.explanation:
        return explanation_html(shown.explanation, visit.language)
    return render("explaining.html", visit.language, shown=shown) if shown.explaining else ""


def _wire_explain(page: Page, why: gr.HTML) -> None:
    @page.on(page.action("explain"), outputs=[why], data=True)
    async def explain(visit: Visit, data: dict[str, str]) -> Frames:
        shown, comparison = visit.state(Shown), shown_comparison(visit)
        chosen = {str(column): run for column, run in enumerate(comparison.runs)}.get(data.get("column", ""))
        run = chosen if chosen and chosen.guards else max(comparison.runs, key=lambda run: len(run.guards))
        variant, setup = Variant(run.variant, own=page.own), page.host.setup_like(visit, comparison)
        race = Race(comparison.query, reruns(variant), setup)
        ask = not setup.simulated and not (data.get("agreed") and shown.consent and shown.explaining == run.variant)
        shown.explanation, shown.explaining = None, run.variant
        shown.consent = most_calls(variant, setup) if ask else 0
        yield page.redraw(visit, why) | page.effect(scroll="why")
        if not ask:
            with visit.doing("explain", race):
                async with aclosing(race.frames(lambda: 5)) as frames:
                    async for _ in frames:
                        yield {}
            if shown.comparison is comparison:
                shown.explanation = attribute(race.comparison, variant)
                yield page.redraw(visit, why) | page.effect(scroll="why")

    @page.on(page.action("stop_explaining"), outputs=[why])
    async def stop_explaining(visit: Visit) -> Updates:
        visit.stop("explain")
        shown = visit.state(Shown)
        shown.explaining, shown.consent = "", 0
        return page.redraw(visit, why)
