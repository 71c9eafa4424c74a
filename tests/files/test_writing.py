import errno

import pytest

from calibrant.errors import StorageError
from calibrant.files.writing import write_whole


def test_no_file_is_replaced_until_all_are_whole(tmp_path):
    def until_full():
        yield "The start"
        raise OSError(errno.ENOSPC, "No space left on device")

    first, second = tmp_path / "examples.jsonl", tmp_path / "provenance.json"
    first.write_text("older")
    first.chmod(0o600)
    with pytest.raises(StorageError, match=r"no room for .*provenance\.json"):
        write_whole({first: ["newer"], second: until_full()})
    assert (list(tmp_path.iterdir()), first.read_text()) == ([first], "older")
    write_whole({first: ["newer"], second: ["whole"]})
    assert (first.read_text(), second.read_text()) == ("newer", "whole")
    assert first.stat().st_mode & 0o777 == 0o600
