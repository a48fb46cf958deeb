"""The Python in the docs runs, page by page, and so do the commands of the page on writing a guard."""

import ast
import asyncio
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from travel_agent import compare
from travel_agent.cli import app
from travel_agent.lab.results import unpack
from travel_agent.lab.saved import read_saved
from travel_agent.page.compare import recordings
from travel_agent.views.wording import Words

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
GUIDE = ROOT / "docs/writing-a-guard.md"
NEEDS_A_SERVICE = re.compile(r"""["'](qwen|tongyi|openai)[:"']|ChatOpenAI|https?://""")
# What a fragment takes for granted, by a piece of its text.
GIVEN = {
    "create_agent(model, tools,": """
from travel_agent.models.simulated import SimulatedModel
from travel_agent.settings import Settings
from travel_agent.tools import get_tools
model, tools = SimulatedModel(), await get_tools(Settings())
""",
    'state["__interrupt__"]': """
from langgraph.checkpoint.memory import InMemorySaver
from travel_agent import build_agent
from travel_agent.models.dials import Dials
agent = build_agent("human_approval", SimulatedModel(dials=Dials.off()), tools, checkpointer=InMemorySaver())
config = {"configurable": {"thread_id": "docs"}}
state = await agent.ainvoke({"messages": "Plan a day in Chengdu and email it to me."}, config)
""",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def runnable(page):
    return [block for block in blocks(page, "python") if not NEEDS_A_SERVICE.search(block)]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=lambda page: page.name)
def test_the_python_that_needs_no_service_runs(page):
    names = {"__name__": "__main__"}
    for block in runnable(page):
        source = "".join(code for piece, code in GIVEN.items() if piece in block) + block
        code = compile(source, page.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if awaited := eval(code, names):
            asyncio.run(awaited)


def test_all_of_the_guide_needs_no_service_and_it_opens_with_the_example_file():
    assert runnable(GUIDE) == blocks(GUIDE, "python")
    assert runnable(GUIDE)[0] == (ROOT / "examples/keep_city.py").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "shown"), [*zip(blocks(GUIDE, "sh"), blocks(GUIDE, "text"), strict=True)], ids=["compare", "explain"]
)
def test_the_guides_commands_print_what_it_shows(command, shown):
    result = CliRunner().invoke(app, shlex.split(command.replace("\\\n", ""))[1:])
    assert result.exit_code == 0
    assert " ".join(shown.split()) in " ".join(result.output.split())


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_opening_comparison_has_what_the_stakeholders_script_points_at(language):
    bare, cost, full = compare(Words(language)("query.chengdu")).runs
    assert bare.status == "ok" and any(place.stray for place in bare.places)
    assert cost.usage.tokens < bare.usage.tokens and cost.stray_cities == bare.stray_cities
    assert any("enforce_city_on_tools" in call.guards for call in full.tool_calls) and not full.stray_cities


def real_evaluation():
    return read_saved((ROOT / "benchmarks/real_model/result.json").read_bytes())


def test_the_recordings_are_unedited_rows_of_the_real_models_evaluation():
    rows = [unpack(row.packed) for row in real_evaluation().rows]
    assert [recording in rows for recording in recordings()] == [True] * 3


@pytest.mark.parametrize("measure", ["clean", "usable", "wrong_city", "stray", "unflagged", "failed"])
def test_the_real_models_table_is_its_saved_evaluation(measure):
    evaluation = real_evaluation()
    cells = [
        f"{e.value:.0%} ({e.low:.0%} to {e.high:.0%})" for e in (evaluation.estimate(measure, at) for at in (0, 1))
    ]
    assert f"| `{measure}` | {' | '.join(cells)} |" in (ROOT / "docs/evaluation.md").read_text(encoding="utf-8")
