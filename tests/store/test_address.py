import traceback
from pathlib import Path

import pytest

from calibrant.errors import InputError
from calibrant.store.address import database_url, describe


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://ann:s3%40cret@db/qa",
        "postgres://ann:s3%40cret@db/qa",
        " PostgreSQL://ann:s3%40cret@db/qa\n",
        "postgresql+psycopg2://ann:s3%40cret@db/qa",
        "postgresql+asyncpg://ann:s3%40cret@db/qa?sslmode=require",
        "postgresql://db/qa?user=ann&password=s3%40cret",
        "host=db dbname=qa user=ann password='s3@cret'",
    ],
)
def test_the_usual_spellings_name_one_database_and_show_no_password(text):
    url = database_url(text)
    assert url.drivername == "postgresql+psycopg"
    assert (url.username, url.password, url.database) == ("ann", "s3@cret", "qa")
    assert (url.host or url.query["host"]) == "db"
    assert "cret" not in f"{url} {url!r} {describe(url)}"


def test_an_sqlite_url_names_a_file():
    assert describe(database_url("sqlite:///here.db")) == str(Path.cwd() / "here.db")


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://ann:s3@cret@db/qa",
        "postgresql://ann:s3cret/qa",
        "mysql://ann:s3cret@db/qa",
        "ann:s3cret@db/qa",
        "password=s3 cret",
        "sqlite://",
    ],
)
def test_a_wrong_one_is_explained_without_being_repeated(text):
    with pytest.raises(InputError, match="CALIBRANT_DATABASE_URL") as raised:
        database_url(text)
    assert "cret" not in "".join(traceback.format_exception(raised.value))
