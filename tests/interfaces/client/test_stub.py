from scripts.write_client_stub import STUB, stub_text


def test_the_clients_static_types_are_current():
    assert STUB.read_text(encoding="utf-8") == stub_text(), "Run scripts/write_client_stub.py"
