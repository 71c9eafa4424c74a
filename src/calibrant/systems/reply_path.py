"""Paths into a JSON reply, such as `choices.0.message.content` or `$.hits[*].text`."""

import re
from typing import Any

from calibrant.errors import CallError
from calibrant.net.bodies import encode, excerpt


class ReplyPath:
    def __init__(self, path: str, setting: str) -> None:
        self._path = path
        self._setting = setting
        self._steps: list[str] = re.findall(r"[^.\[\]'\"]+", path.strip().removeprefix("$"))

    @property
    def is_whole_reply(self) -> bool:
        return not self._steps

    def find(self, reply: Any) -> Any:
        """Raises `CallError`, showing what the reply had, if the path leads nowhere."""
        return self._follow(reply, 0, may_be_absent=False)

    def find_if_any(self, reply: Any) -> Any:
        """As `find`, but None if only the last key is absent, as APIs leave out an empty list."""
        return self._follow(reply, 0, may_be_absent=True)

    def _follow(self, node: Any, start: int, *, may_be_absent: bool) -> Any:
        for position, step in enumerate(self._steps[start:], start):
            if isinstance(node, dict) and step in node:
                node = node[step]
            elif isinstance(node, list) and step == "*":
                return [self._follow(item, position + 1, may_be_absent=False) for item in node]
            elif isinstance(node, list) and _is_index(step, len(node)):
                node = node[int(step)]
            elif may_be_absent and isinstance(node, dict) and position == len(self._steps) - 1:
                return None
            else:
                place = ".".join(self._steps[:position]) or "the reply"
                raise CallError(
                    f"The reply has nothing at {self._path!r}: {place} {_describe(node)}. "
                    f"Check `{self._setting}`."
                )
        return node


def _is_index(step: str, length: int) -> bool:
    return re.fullmatch(r"-?[0-9]{1,9}", step) is not None and -length <= int(step) < length


def _describe(node: Any) -> str:
    if isinstance(node, dict) and node:
        return f"has the keys {excerpt(', '.join(node))}, in {excerpt(encode(node), 150)}"
    if isinstance(node, list):
        return f"is a list of {len(node)}"
    return f"is {excerpt(encode(node), 150)}"
