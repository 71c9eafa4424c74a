"""The examples of every third page. Three files share the pages, so that processes can."""

import pytest

from tests.docs.pages import PAGES, name_of
from tests.docs.reader import follow


@pytest.mark.parametrize("page", PAGES[2::3], ids=name_of)
def test_a_reader_can_follow(page, tmp_path):
    follow(page, tmp_path)
