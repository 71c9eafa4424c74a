from hypothesis import given
from hypothesis import strategies as st

from calibrant.interfaces.web.differences import diff_lines

TEXTS = st.text("ab é.\n", max_size=30)


def test_the_words_that_changed_are_marked():
    same, removed, added = diff_lines("Be brief.\nSay 30 days.", "Be brief.\nSay 45 days.")
    assert same == ("same", [("Be brief.", False)])
    assert removed == ("removed", [("Say ", False), ("30", True), (" days.", False)])
    assert added == ("added", [("Say ", False), ("45", True), (" days.", False)])


@given(TEXTS, TEXTS)
def test_both_texts_can_be_read_from_the_diff(before, after):
    lines = diff_lines(before, after)
    for text, other_side in ((before, "added"), (after, "removed")):
        own = [
            "".join(piece for piece, _ in pieces) for kind, pieces in lines if kind != other_side
        ]
        assert "\n".join(own) == "\n".join(text.splitlines())
