"""A small pipeline that knows nothing of Calibrant. Its keyword arguments are what gets tuned."""

import json
import math
import os
import re
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.request import Request, urlopen

DOCS = Path(__file__).parents[1] / "demo" / "docs"


def answer(question, *, prompt, k, chunk_size, weighting):
    chunks, rarity = index(chunk_size)
    asked = words(question)

    def match(chunk):
        return sum(rarity[word] if weighting == "rarity" else 1 for word in asked & chunk["words"])

    best = sorted(chunks, key=match, reverse=True)[:k]
    contexts = [{key: chunk[key] for key in ("text", "doc", "span")} for chunk in best]
    return {"answer": generate(prompt, question, contexts), "contexts": contexts}


def words(text):
    return set(re.findall(r"\w+", text.lower()))


@cache
def index(chunk_size):
    chunks = []
    for path in sorted(DOCS.rglob("*.md")):
        doc, text = path.relative_to(DOCS).as_posix(), path.read_text(encoding="utf-8")
        for start in range(0, len(text), chunk_size // 2):
            piece = text[start : start + chunk_size]
            span = (start, start + len(piece))
            chunks.append({"text": piece, "doc": doc, "span": span, "words": words(piece)})
    counts = Counter(word for chunk in chunks for word in chunk["words"])
    return chunks, {word: math.log(len(chunks) / count) for word, count in counts.items()}


def generate(prompt, question, contexts):
    """With CHAT_URL and CHAT_MODEL set, a chat model answers. Without, the passages are quoted."""
    passages = "\n\n".join(context["text"] for context in contexts)
    if "CHAT_URL" not in os.environ:
        return passages
    messages = [
        {"role": "system", "content": prompt},
        {"role": "user", "content": f"{passages}\n\nQuestion: {question}"},
    ]
    body = json.dumps({"model": os.environ["CHAT_MODEL"], "messages": messages}).encode()
    request = Request(os.environ["CHAT_URL"], body, {"Content-Type": "application/json"})
    with urlopen(request, timeout=120) as reply:
        return json.load(reply)["choices"][0]["message"]["content"]
