import pytest

from calibrant.domain.answer import Answer, Context
from tests.support.scoring import build, grade

DOCUMENT = " ".join(f"w{number:03}" for number in range(200))
SPAN = (250, 349)
PASSAGE = DOCUMENT[slice(*SPAN)]


async def hit(contexts, **source):
    return await grade(build("context-hit"), Answer(text="", contexts=contexts), **source)


def chunks(size, doc="a.md"):
    return [
        Context(text=DOCUMENT[start : start + size - 1], doc=doc, span=(start, start + size - 1))
        for start in range(0, len(DOCUMENT), size)
    ]


@pytest.mark.parametrize("size", [20, 60, 300, 1000])
@pytest.mark.parametrize("source", [{"doc": "./a.md", "span": SPAN}, {"passages": [PASSAGE]}])
async def test_chunk_size_does_not_change_the_meaning(size, source):
    assert (await hit(chunks(size), **source)).score == 1
    without_a_part = [each for each in chunks(size) if not each.span[0] <= 310 < each.span[1]]
    assert (await hit(without_a_part, **source)).score == 0


async def test_the_same_span_of_another_document_is_a_miss():
    verdict = await hit(chunks(1000, doc="b.md"), doc="a.md", span=SPAN)
    assert verdict.score == 0
    assert verdict.reasoning == "Not in the context: a.md [250, 349). The system found b.md."


async def test_ids_give_the_share_found():
    contexts = [Context(text="", id="x"), Context(text="", doc="y")]
    assert (await hit(contexts, context_ids=["x", "y", "z", "zz"])).score == 0.5


async def test_a_system_that_returns_only_text():
    contexts = [Context(text=DOCUMENT.upper().replace(" ", "\n"))]
    assert (await hit(contexts, doc="a.md", span=SPAN, passages=[PASSAGE])).score == 1
    assert (await hit(contexts, doc="a.md", span=SPAN)).status == "skipped"


async def test_finding_nothing_is_a_miss_and_having_no_source_a_skip():
    assert (await hit([], doc="a.md", span=SPAN)).score == 0
    assert (await hit(chunks(100))).status == "skipped"
