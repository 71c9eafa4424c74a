import pytest

from calibrant.domain.end_users import DETAILS, Redaction
from calibrant.errors import InputError
from calibrant.features.arena.redacting import Redactor
from calibrant.operations import arena_learning as learning

redact = Redactor(Redaction(details=DETAILS)).text


def test_details_are_found_as_people_write_them():
    written = {
        "[email]": ["ada.l+x@mail.example.co.uk", "o'neil@example.com", "jürgen@bücher.de"],
        "[card]": [
            *("4111 1111 1111 1111", "4111-1111-1111-1111", "5555555555554444"),
            *("3782 822463 10005", "４１１１１１１１１１１１１１１１"),
        ],
        "[phone]": [
            *("+44 (0)20 7946 0958", "(415) 555-0132", "415.555.0132", "1-800-555-0199"),
            *("4155550132", "020 7946 0958", "030/901820", "06 12 34 56 78", "+4915123456789"),
            *("138 0013 8000", "98765 43210", "0044 20 7946 0958"),
        ],
    }
    for mark, details in written.items():
        for detail in details:
            assert redact(f"Use {detail}. Thanks") == f"Use {mark}. Thanks"
            assert redact(f"请用{detail}联系") == f"请用{mark}联系"
    assert redact("Tel:415-555-0132, 4111 1111 1111 1111 12/27") == "Tel:[phone], [card] 12/27"


def test_other_numbers_stay():
    for text in [
        *("On 2024-03-15 at 09:30", "01.02.2024 10:00", "05-06-2023", "It costs $1,234,567.89"),
        *("Version 10.15.7", "192.168.100.200", "Order #4155550132", "SKU AB-4155550132"),
        *("4111 1111 1111 1112", "3.14159265358979", "0.000123456789", "From 1990-2024", "@ada"),
    ]:
        assert redact(text) == text


def test_nothing_redacted_is_stored_or_sent(live):
    learning.set_redaction(live.caller, details=["email"], patterns=[r"CUST-\d+"])
    asked = live.ask("I am CUST-881, ada@example.com", metadata={"from": ["ada@example.com"]})
    assert asked.question == "I am [redacted], [email]"
    live.log([{"role": "user", "content": "ada@example.com"}], old="Hello, CUST-881")
    conversation = {
        "question": "Call 415-555-0132",
        "answer": "Yes",
        "contexts": [{"text": "CUST-881"}],
    }
    learning.import_conversations(live.caller, conversations=[conversation], redact=True)

    seen = live.bench.stored_bytes().decode("latin-1") + " ".join(
        r.text for r in live.server.requests
    )
    assert [each for each in ("CUST-881", "ada@example", "555-0132") if each in seen] == []
    for pattern in ("(", "x*"):
        with pytest.raises(InputError, match=r"patterns\[0\]"):
            learning.set_redaction(live.caller, patterns=[pattern])
