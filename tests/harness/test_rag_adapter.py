from types import SimpleNamespace

import pytest

from calibrant.errors import InputError
from calibrant.harness import RAGAdapter


async def test_the_output_and_keyword_arguments():
    class Service:
        def query(self, question, shelf):
            source = SimpleNamespace(id=7, text="Open at nine.")
            return SimpleNamespace(
                answer=question + shelf, sources=[source], metadata={"tokens": 3}
            )

    output = await RAGAdapter(Service()).run("a", shelf="b")
    assert output["execution_metadata"].pop("latency_ms") >= 0
    assert output == {
        "content": "ab",
        "retrieved_context": ["Open at nine."],
        "execution_metadata": {"tokens": 3, "context_ids": ["7"]},
    }


async def test_only_text_is_asked():
    with pytest.raises(ValueError, match="text"):
        await RAGAdapter(str.upper).run({"question": "a"})


def test_a_service_needs_a_way_to_be_asked():
    with pytest.raises(InputError, match="query"):
        RAGAdapter(object())
