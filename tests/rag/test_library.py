import shutil

import pytest

from calibrant.errors import InputError, NotFoundError, StoreError
from calibrant.rag import edits
from calibrant.rag.index import group_id
from calibrant.rag.terms import Analyser
from tests.support.documents import Corpus, pdf, write

FILES = {
    "returns.md": "Returns take 30 days.\r\n\r\nKeep the receipt. Sofas cost $40 to send back.",
    "zh/hours.txt": "商店九点开门。周日休息！",
}


@pytest.fixture
def corpus(tmp_path):
    return Corpus(tmp_path, FILES)


def test_a_chunk_is_its_document_s_span(corpus):
    chunks = corpus.chunks(chunk_size=30)
    assert len(chunks) == 4
    assert all(each.text == FILES[each.doc][slice(*each.span)] for each in chunks)
    assert chunks[0].id == "returns.md#0-21"


def test_a_chunk_is_the_same_by_number_as_in_turn(tmp_path):
    corpus = Corpus(tmp_path, {f"{number}.md": f"Text {number}." for number in range(250)})
    index = corpus.library.open(corpus.build()[0].id)
    assert [index[number] for number in range(250)] == list(index)
    assert all(each.text == f"Text {each.doc[:-2]}" for each in index)


def test_an_index_is_named_by_what_it_holds(corpus, tmp_path):
    def name(**settings):
        return corpus.build(**settings)[0].id

    shutil.copytree(tmp_path / "docs", tmp_path / "copy")
    plain = name()
    assert plain == name(documents=str(tmp_path / "copy"), k=9, chunk_overlap=200)
    first, second = {"doc": "returns.md", "span": [0, 7]}, {"doc": "./zh\\hours.txt"}
    assert name(exclusions=[first, second]) == name(exclusions=[second, first, first])
    names = [
        plain,
        name(chunk_size=999),
        name(chunk_overlap=0),
        name(exclusions=[first]),
        name(patches=[first | {"text": "Refunds"}]),
        name(patches=[first | {"text": "Swaps"}]),
    ]
    (tmp_path / "docs/returns.md").rename(tmp_path / "docs/refunds.md")
    assert len({*names, name()}) == 7


def test_an_index_outlives_its_folder_its_cache_and_its_splitter(corpus, monkeypatch):
    [info], before = corpus.build(chunk_size=30), corpus.chunks(chunk_size=30)
    terms = corpus.library.terms(corpus.library.open(info.id))
    monkeypatch.setattr(edits, "chunk_spans", lambda *_: [(0, 1)])
    assert corpus.chunks(chunk_size=30) == before
    shutil.rmtree(corpus.folder / "docs")
    corpus.cache.entries.clear()
    index = corpus.library.open(info.id)
    assert list(index) == before
    assert corpus.library.terms(index) == terms
    assert corpus.library.text(info.id, "returns.md") == FILES["returns.md"]


async def test_only_what_changed_is_indexed_again(corpus, monkeypatch):
    [first] = corpus.build()
    analysed, analyse = [], Analyser.chunks
    monkeypatch.setattr(
        Analyser, "chunks", lambda *given: analysed.append(given[1]) or analyse(*given)
    )
    write(corpus.folder / "docs", {"returns.md": "Returns take 60 days.", "scan.pdf": pdf(None)})
    [second], [third] = corpus.build(), corpus.build()
    await corpus.system()
    assert [info.changed_count for info in (first, second, third)] == [2, 1, 0]
    assert (third.document_count, third.chunk_count, len(third.skipped)) == (2, 2, 1)
    assert analysed == [["\nReturns take 60 days."]]
    old, new = (corpus.library.documents(info.id) for info in (first, second))
    assert [doc for doc in old if old[doc] != new[doc]] == ["returns.md"]


def test_a_patched_chunk_keeps_the_document_s_span_and_gets_its_own_id(corpus):
    patch = {"doc": "returns.md", "span": [13, 15], "text": "365"}
    chunk = corpus.chunks(chunk_size=30, patches=[patch])[0]
    assert (chunk.text, chunk.span) == ("Returns take 365 days.", (0, 21))
    assert chunk.id.startswith("returns.md#0-21~")


def test_an_edit_that_matches_nothing_is_told(corpus):
    corpus.build(exclusions=[{"doc": "return.md"}, {"doc": "returns.md", "span": [500, 600]}])
    misspelled, too_far = corpus.listener.notices
    assert "Did you mean 'returns.md'?" in misspelled
    assert "position 500" in too_far
    with pytest.raises(InputError, match=r"patch does not fit.*position 600 of returns\.md"):
        corpus.build(patches=[{"doc": "returns.md", "span": [5, 600], "text": "x"}])


def test_a_name_that_two_sources_share_stays_unambiguous(corpus):
    write(corpus.folder, {"old/returns.md": "Returns took 14 days.", "old/own.md": "Own."})
    settings = {"documents": ["docs", "old", "./docs/"]}
    assert [info.source for info in corpus.build(**settings)] == ["docs", "old"]
    assert corpus.build(**settings)[0].id == corpus.build()[0].id
    assert "goes by old/returns.md" in corpus.listener.notices[0]
    left = corpus.chunks(**settings, exclusions=[{"doc": "returns.md"}])
    assert [chunk.doc for chunk in left] == ["zh/hours.txt", "old/returns.md", "own.md"]


@pytest.mark.parametrize(
    ("documents", "count"), [(["docs", "docs/zh"], 1), (["docs/zh", "docs"], 2)]
)
def test_a_file_that_two_sources_reach_is_indexed_once(corpus, documents, count):
    indexes = corpus.build(documents=documents)
    assert "overlaps an earlier source" in corpus.listener.notices[0]
    assert len(indexes) == count
    assert sum(each.chunk_count for each in indexes) == corpus.build()[0].chunk_count


def test_what_is_not_on_the_shelf_is_an_error(corpus):
    [info] = corpus.build()
    with pytest.raises(NotFoundError, match="no index"):
        corpus.library.open("idx_0")
    with pytest.raises(NotFoundError, match="no document"):
        corpus.library.text(info.id, "other.md")
    del corpus.archive.entries[next(iter(corpus.archive.entries))]
    with pytest.raises(StoreError, match="lost a part"):
        list(corpus.library.open(info.id))


def test_a_group_s_name_ignores_order():
    assert group_id(["a", "b"]) == group_id(["b", "a"]) != group_id(["a"])
