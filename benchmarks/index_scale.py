"""Indexing and searching 100,000 chunks, beside bare bm25s on the very same chunks.

    python -m benchmarks.index_scale [--chunks N] [--queries N]

The corpus is made-up English whose words follow Zipf's law. Calibrant starts from the files and
keeps everything in a SQLite store; bm25s is handed the finished chunks and keeps nothing. Each
side runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import asyncio
import json
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

import numpy as np

K = 4
CHUNKS_PER_DOCUMENT = 50
VOCABULARY = 200_000
COMMONEST = "the of and to in a is that for was with as on by are be it from at or this an which"
SYLLABLES = [consonant + vowel for consonant in "bcdfghlmnprstv" for vowel in "aeiou"]
ENDINGS = ["", "", "s", "ed", "ing", "tion", "ly", "er"]

Figures = dict[str, float]


def write_corpus(folder: Path, chunk_count: int, query_count: int) -> None:
    from calibrant.rag.chunking import chunk_spans

    random = np.random.default_rng(0)
    words = COMMONEST.split() + [
        "".join(SYLLABLES[at] for at in parts[: 2 + number % 2]) + ENDINGS[parts[3] % len(ENDINGS)]
        for number, parts in enumerate(random.integers(len(SYLLABLES), size=(VOCABULARY, 4)))
    ]
    shares = np.cumsum(1 / np.arange(1, len(words) + 1))

    def sentence() -> str:
        drawn = shares.searchsorted(random.random(random.integers(8, 30)) * shares[-1])
        return " ".join([words[at] for at in drawn.tolist()]).capitalize() + "."

    (folder / "docs").mkdir()
    chunks: list[str] = []
    while len(chunks) < chunk_count:
        paragraphs = [
            " ".join(sentence() for _ in range(random.integers(2, 11)))
            for _ in range(CHUNKS_PER_DOCUMENT)
        ]
        text = "\n\n".join([f"# {sentence()[:40]}", *paragraphs])
        (folder / "docs" / f"{len(chunks):07}.md").write_text(text, encoding="utf-8")
        chunks += [text[start:end] for start, end in chunk_spans(text, 1000, 200)]
    asked = random.integers(len(chunks), size=query_count)
    queries = [" ".join(random.permutation(chunks[at].split())[:10]) for at in asked]
    (folder / "chunks.jsonl").write_text("\n".join(map(json.dumps, chunks)), encoding="utf-8")
    (folder / "queries.json").write_text(json.dumps(queries), encoding="utf-8")


def bare(folder: Path) -> Figures:
    import bm25s
    import Stemmer

    with (folder / "chunks.jsonl").open(encoding="utf-8") as lines:
        chunks = [json.loads(line) for line in lines]
    queries = json.loads((folder / "queries.json").read_bytes())
    analysis = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    started = perf_counter()
    retriever = bm25s.BM25()
    retriever.index(bm25s.tokenize(chunks, **analysis), show_progress=False)
    indexed = perf_counter()
    retriever.retrieve(bm25s.tokenize(queries, **analysis), k=K, show_progress=False)
    query_ms = (perf_counter() - indexed) * 1000 / len(queries)
    return {"chunks": len(chunks), "index s": indexed - started, "query ms": query_ms} | _peak()


def calibrant(folder: Path) -> Figures:
    return asyncio.run(_calibrant(folder)) | _peak()


async def _calibrant(folder: Path) -> Figures:
    from benchmarks.scratch import scratch_caller
    from calibrant.domain.progress import Listener
    from calibrant.domain.system import RagSpec
    from calibrant.rag.library import Library
    from calibrant.rag.query import Query
    from calibrant.rag.retriever import Retriever

    spec = RagSpec(type="rag", documents="docs", k=K)
    queries = json.loads((folder / "queries.json").read_bytes())
    with scratch_caller() as caller:
        workspace = caller.workspace
        library = Library(workspace.archive, workspace.shelf, Listener())
        started = perf_counter()
        [index] = library.build(spec, folder)
        built = perf_counter()
        retriever = Retriever(spec, [index.id], library)
        await retriever.prepare(Listener())
        opened = perf_counter()
        for query in queries:
            await retriever.retrieve(Query(query))
        figures = {
            "chunks": index.chunk_count,
            "index s": opened - started,
            "query ms": (perf_counter() - opened) * 1000 / len(queries),
            "of index: opening s": opened - built,
        }
        next((folder / "docs").iterdir()).write_text("One document has changed.", encoding="utf-8")
        started = perf_counter()
        library.build(spec, folder)
        return figures | {"one file changed s": perf_counter() - started}


def _peak() -> Figures:
    unit = 1 if sys.platform == "darwin" else 1024
    return {"peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6}


def main() -> None:
    parser = argparse.ArgumentParser(description="Index and query time beside bare bm25s.")
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument("--queries", type=int, default=1000)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        folder = Path(scratch)
        pool.submit(write_corpus, folder, options.chunks, options.queries).result()
        theirs, ours = (pool.submit(side, folder).result() for side in (bare, calibrant))
    print(f"{'':22}{'Calibrant':>12}{'bm25s':>12}{'ratio':>8}")
    for name, value in ours.items():
        beside = f"{theirs[name]:12,.2f}{value / theirs[name]:8.2f}" if name in theirs else ""
        print(f"{name:22}{value:12,.2f}{beside}")


if __name__ == "__main__":
    main()
