from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from calibrant.features.generation.passages import spread_passages


def manual(sentences, name="Rule"):
    return " ".join(f"{name} number {n} is stated in this sentence." for n in range(sentences))


def test_the_first_passages_reach_every_part_of_a_long_document():
    text = manual(4000)
    for seed in range(5):
        first = spread_passages({"manual.txt": text}, seed)[:20]
        assert {passage.start * 10 // len(text) for passage in first} == set(range(10))


def test_a_long_document_gets_more_but_does_not_crowd_out_short_ones():
    texts = {f"note{n}.txt": manual(3, f"Note {n}") for n in range(20)} | {"big.txt": manual(4000)}
    first = Counter(passage.doc for passage in spread_passages(texts, 0)[:30])
    assert 5 <= first["big.txt"] <= 15


def test_the_seed_alone_decides_the_order():
    texts = {"manual.txt": manual(1000)}
    assert spread_passages(texts, 1) == spread_passages(texts, 1) != spread_passages(texts, 2)


def test_a_copied_document_is_asked_about_once():
    assert len(spread_passages({"a.txt": manual(3), "copy.txt": manual(3)}, 0)) == 1


def test_groups_are_documents_unless_there_are_few():
    many = {f"{n}.txt": manual(500, f"Rule {n}") for n in range(10)}
    assert {passage.group for passage in spread_passages(many, 0)} == set(many)
    one = spread_passages({"0.txt": many["0.txt"]}, 0)
    assert {passage.group for passage in one} == {"0.txt#1", "0.txt#2", "0.txt#3"}


def test_a_passage_knows_the_heading_that_it_is_far_from():
    text = f"# Handbook\n\n## Pears\n\n{manual(100)}\n\n## Plums\n\nPlums are blue."
    last = max(spread_passages({"fruit.md": text}, 0), key=lambda passage: passage.start)
    assert last.subject() == "Handbook > Pears"
    assert last.subject(last.text.index("Plums are")) == "Handbook > Plums"


@given(st.lists(st.sampled_from(["word " * 7, "短句。", "\n", "\r\n", "# ", "- ", "End. "])))
def test_passages_are_slices_that_leave_nothing_out(pieces):
    text = "".join(pieces)
    passages = sorted(spread_passages({"a.md": text}, 0), key=lambda passage: passage.start)
    assert all(text.startswith(passage.text, passage.start) for passage in passages)
    assert "".join(" ".join(each.text for each in passages).split()) == "".join(text.split())
