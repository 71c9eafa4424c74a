from hypothesis import given

from calibrant.domain.record import well_formed
from calibrant.errors import InputError
from calibrant.store.address import database_url, describe
from tests.support.fuzzing import chances, examples, mutated


@examples(100)
@given(chance=chances)
def test_a_database_address_is_read_or_refused_and_its_password_is_not_shown(chance):
    form = chance.choice(
        [
            "postgres://ada:{}@db.test:5432/app?a=b",
            "host=db.test password={} port=1",
            "sqlite:///{}",
        ]
    )
    before, after = form.split("{}")
    password = "" if "sqlite" in form else "hunter2"
    text = well_formed(
        before + mutated("x", chance) + password + after[:1] + mutated(after[1:], chance)
    )
    try:
        shown = describe(database_url(text.replace("\0", "")))
    except InputError as error:
        shown = error.message
    assert "hunter2" not in shown
