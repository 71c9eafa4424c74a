import pytest

from calibrant.errors import StoreError
from calibrant.features.workspaces.opening import open_database


@pytest.mark.parametrize(
    ("pragma", "advice"), [("max_page_count = 1", "no room left"), ("query_only = 1", "may write")]
)
def test_a_store_that_cannot_be_written_says_what_to_do(pragma, advice):
    with (
        open_database() as database,
        pytest.raises(StoreError, match=advice) as caught,
        database.write() as connection,
    ):
        connection.exec_driver_sql(f"PRAGMA {pragma}")
        connection.exec_driver_sql("CREATE TABLE large AS SELECT zeroblob(100000)")
    assert not caught.value.is_passing


def test_a_damaged_store_is_named_and_left_alone(project):
    project.cli("runs")
    path = project.folder / ".calibrant" / "calibrant.db"
    path.write_bytes(cut := path.read_bytes()[:30_000])
    assert "The file is damaged" in project.cli("runs", code=3).err
    assert path.read_bytes() == cut


def test_a_folder_whose_making_was_cut_short_is_still_kept_from_git(project):
    ignore = project.write(".calibrant/.gitignore", "")
    project.cli("runs")
    assert ignore.read_text() == "*\n"
