"""What is searched for, given a test's question."""

from typing import NamedTuple

from calibrant.domain.case import Message, Question

_EARLIER_MESSAGES = 2


class Query(NamedTuple):
    text: str
    earlier: str = ""
    """What the user said before, which a follow-up such as "And in Spain?" leans on."""

    @property
    def parts(self) -> list[str]:
        return [self.text, self.earlier] if self.earlier else [self.text]

    @property
    def whole(self) -> str:
        """For a reranker to read. The question comes first, since a model drops the end."""
        return f"{self.text}\n{self.earlier}".strip()


def query_of(question: Question) -> Query:
    if isinstance(question, str):
        return Query(question)
    if isinstance(question, dict):
        return Query(" ".join(map(str, question.values())))
    said = [text for each in question if each["role"] == "user" and (text := _text_of(each))]
    last, *earlier = said[::-1] or [_text_of(question[-1])]
    return Query(last, "\n".join(earlier[:_EARLIER_MESSAGES]))


def _text_of(message: Message) -> str:
    content = message.get("content") or ""
    if not isinstance(content, list):
        return str(content).strip()
    parts = [part.get("text", "") if isinstance(part, dict) else part for part in content]
    return " ".join(map(str, parts)).strip()
