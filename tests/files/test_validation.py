import pytest
from pydantic import TypeAdapter, ValidationError

from calibrant.domain.case import Case
from calibrant.domain.suite import SuiteSpec
from calibrant.files.validation import explain


@pytest.mark.parametrize(
    ("model", "data", "field", "expected"),
    [
        (
            SuiteSpec,
            {"name": "a", "systems": {"s": {"type": "python", "target": "t", "timout": 1}}},
            "systems.s.timout",
            "Did you mean 'timeout'?",
        ),
        (Case, {"question": "a", "expectRefusl": True}, "expectRefusl", "'expectRefusal'?"),
        (Case, {"question": " "}, "question", "The question is empty."),
        (list[int], [1, "x"], "[1]", "This must be a whole number."),
    ],
)
def test_an_error_names_the_key_and_the_fix(model, data, field, expected):
    with pytest.raises(ValidationError) as caught:
        TypeAdapter(model).validate_python(data)
    error = explain(caught.value, "the request")
    assert error.field == field
    assert error.message.startswith(f"the request: {field}: ")
    assert expected in error.message
