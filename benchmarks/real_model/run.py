"""Evaluates SmolLM2 on a file of queries: `python benchmarks/real_model/run.py QUERIES OUT.json`.

It is `travel-agent evaluate` but for one thing. This model often repeats itself until it is cut off, which at the
usual 1,500 tokens takes minutes on a CPU, so every variant gets a lower cap. An OUT.json that exists is
carried on from its last row.
"""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd

from travel_agent.lab.evaluate import Batch
from travel_agent.lab.results import Evaluation, unpack
from travel_agent.lab.setup import Setup
from travel_agent.middleware.edits import is_echo, prose
from travel_agent.middleware.last_call import OUTLINE
from travel_agent.settings import Settings

MAX_TOKENS = 300


class Capped(Setup):
    def make_model(self):
        return super().make_model().model_copy(update={"max_tokens": MAX_TOKENS})


def behind(evaluation: Evaluation) -> pd.DataFrame:
    """Counts of runs that say what the rates are made of."""
    runs = [
        {
            "variant": run.variant,
            "called a tool": bool(run.tool_calls),
            "copied markup": (copied := any(is_echo(reply.text) for reply in run.replies)),
            "markup in the answer": is_echo(run.answer),
            "strays outside markup": bool(run.stray_cities and prose(run.answer)),
            "cut short": run.status == "cut_short",
            "cut short, no markup": run.status == "cut_short" and not is_echo(run.answer),
            "usable": run.usable,
            "usable after a second ask": run.usable and copied,
            "usable as the guard's outline": run.usable and run.answer.startswith(OUTLINE.en),
            "usable with no place from the map": run.usable and not run.places,
        }
        for row in evaluation.rows
        for run in unpack(row.packed).runs
    ]
    return pd.DataFrame(runs).groupby("variant", sort=False).sum().T


def main(queries: Path, out: Path) -> None:
    def save(evaluation):
        out.write_text(evaluation.model_dump_json(), "utf-8")
        print(f"{len(evaluation.rows)} of {evaluation.planned}", flush=True)

    settings = Settings(model_concurrency=1, model_timeout=600, max_seconds=1200)
    setup = Capped(model="openai:smollm2", seed=84, tools=["maps_text_search", "maps_weather"], settings=settings)
    batch = Batch(queries, ["none", "full"], 1, setup)
    if out.exists():
        batch.evaluation = Evaluation.model_validate_json(out.read_bytes())
    with suppress(KeyboardInterrupt):
        asyncio.run(batch.finish(save))
    save(batch.evaluation)
    print(batch.evaluation.summary().T, batch.evaluation.differences().T, behind(batch.evaluation), sep="\n\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
