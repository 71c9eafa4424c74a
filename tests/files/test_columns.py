import re
from pathlib import Path

from calibrant.files.columns import FIELDS, column_key


def test_no_name_means_two_fields():
    keys = [column_key(name) for field in FIELDS.values() for name in field.names.split()]
    assert len(keys) == len(set(keys))


def test_the_manual_lists_every_name_in_its_order():
    manual = (Path(__file__).parents[2] / "docs/reference/test-files.md").read_text(
        encoding="utf-8"
    )
    listed = re.findall(r"^\| `(\w+)` \| .* \| (`.*`) \|$", manual, re.MULTILINE)
    assert {field: re.findall(r"\w+", names) for field, names in listed} == {
        field: about.names.split() for field, about in FIELDS.items()
    }
