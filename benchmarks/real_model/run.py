"""Evaluates SmolLM2 on a file of queries: `python benchmarks/real_model/run.py QUERIES OUT.json`.

It is `travel-agent evaluate` but for one thing. This model often repeats itself until it is cut off, which at the
usual 1,500 tokens takes minutes on a CPU, so every variant gets a lower cap. An OUT.json that exists is
carried on from its last row.
"""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path

from travel_agent.lab.evaluate import Batch
from travel_agent.lab.results import Evaluation
from travel_agent.lab.setup import Setup
from travel_agent.settings import Settings

MAX_TOKENS = 300


class Capped(Setup):
    def make_model(self):
        return super().make_model().model_copy(update={"max_tokens": MAX_TOKENS})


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
    print(batch.evaluation.summary().T, batch.evaluation.differences().T, sep="\n\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
