import pytest

from calibrant.files.remarks import Remarks
from calibrant.files.table import read_table
from tests.support.user_files import write


@pytest.mark.parametrize(
    "criteria", [["tone", "overall"] * 2, ["tone", "tone", *["Overall"] * 12], ["mean", "sum"] * 2]
)
def test_a_label_that_comes_again_in_its_column_is_a_value(tmp_path, criteria):
    lines = ["criterion,human,judge", *(f"{each},4,5" for each in criteria), "Average,4,5"]
    remarks = Remarks("t")
    rows = read_table(write(tmp_path / "t.csv", "\n".join(lines)), remarks)
    assert [row.values["criterion"] for row in rows] == criteria
    assert remarks.notices == [
        f"t, line {len(lines)}: This is taken for a row of totals, and is skipped."
    ]
