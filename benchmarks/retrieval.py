"""How often a retrieved context holds the whole answer.

    python -m benchmarks.retrieval DATA [--local]

DATA holds covidqa/ and xquad-en/, -de/ and -zh/, each with docs/ and questions.jsonl, whose rows
have `question`, `references`, `doc` and `answer_span`. --local adds dense and hybrid retrieval
and the reranker on covidqa, which needs the `local` extra and takes many minutes on a CPU.
"""

import argparse
import asyncio
from pathlib import Path

from benchmarks.public_data import (
    Row,
    read_questions,
)
from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.progress import Listener
from calibrant.domain.system import RagSpec
from calibrant.llm.pool import ModelPool
from calibrant.llm.shelf import MemoryShelf, Shelf
from calibrant.net.client import HttpClient
from calibrant.rag.library import Library
from calibrant.stats import mean_interval
from calibrant.systems.rag import RagSystem

XQUAD = {"chunk_size": 500, "chunk_overlap": 100, "k": 3}
COVIDQA = {"chunk_size": 1000, "chunk_overlap": 200, "k": 4}
DATA_SETS = {"xquad-en": XQUAD, "xquad-de": XQUAD, "xquad-zh": XQUAD, "covidqa": COVIDQA}
LOCAL_METHODS = {
    "dense": {"retrieval": "dense"},
    "hybrid": {"retrieval": "hybrid"},
    "hybrid + reranker": {"retrieval": "hybrid", "reranker": True},
}


async def answers(folder: Path, rows: list[Row], settings: Row, shelf: Shelf) -> list[Answer]:
    spec = RagSpec(type="rag", documents="docs", **settings)
    library = Library(shelf, shelf, Listener())
    index_ids = [index.id for index in library.build(spec, folder)]
    async with HttpClient() as http:
        system = RagSystem(spec, index_ids, library, ModelPool({}, http, shelf=shelf))
        await system.prepare(Listener())
        return [await system.answer(Case(question=row["question"])) for row in rows]


def is_hit(row: Row, answer: Answer) -> bool:
    start, end = row["answer_span"]
    return any(
        context.doc == row["doc"] and context.span[0] <= start and end <= context.span[1]
        for context in answer.contexts
    )


def measure(folder: Path, method: str, settings: Row, shelf: Shelf) -> None:
    rows = read_questions(folder)
    pairs = list(zip(rows, asyncio.run(answers(folder, rows, settings, shelf)), strict=True))
    hit = mean_interval([float(is_hit(*pair)) for pair in pairs])
    quoted = sum(row["references"][0] in answer.text for row, answer in pairs) / len(rows)
    length = sum(len(answer.text) for _, answer in pairs) / len(rows)
    print(
        f"{folder.name:10}{method:19}{len(rows):10}{hit.estimate:8.3f}"
        f"  {hit.low:.3f} to {hit.high:.3f}{quoted:14.3f}{length:12.0f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="How often a context holds the answer.")
    parser.add_argument("data", type=Path, help="the folder that holds covidqa/ and xquad-*/")
    parser.add_argument("--local", action="store_true", help="also measure the local models")
    options = parser.parse_args()
    shelf = MemoryShelf()
    print(
        f"{'':29}{'questions':>10}{'hit':>8}{'interval':>16}{'in the quote':>14}{'its length':>12}"
    )
    for name, settings in DATA_SETS.items():
        measure(options.data / name, "BM25", settings, shelf)
    for method, extra in LOCAL_METHODS.items() if options.local else ():
        measure(options.data / "covidqa", method, COVIDQA | extra, shelf)


if __name__ == "__main__":
    main()
