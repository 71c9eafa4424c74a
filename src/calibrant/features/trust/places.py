"""Keeping the publisher's folders and servers out of a bundle."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from calibrant.domain.record import text_digest
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.concealing import without_paths

# A URL, or a socket's address as Python prints it.
_ADDRESS = re.compile(r"\bhttps?://\S*[^\s.,:;)]|\('[\w.:%-]+'(?:, \d+)+\)")
_FOLDER = re.compile(r"(?!https?:)(?:[\w-]+:)?(?P<folder>~?[/\\].*[/\\])(?=.)")
_AS_WRITTEN = ("question", "references", "passages", "text", "toolCalls")


class Places:
    """Frameworks name a document by its full path, and local servers do so with their model."""

    def __init__(self, caller: Caller) -> None:
        self._outsider = replace(caller, is_remote=True)
        self._models: set[str] = set()

    def note_models(self, names: Iterable[str | None]) -> None:
        self._models |= _folders_of(names)

    def hidden(self, data: Any) -> Any:
        """Plain data, without the folders of the models that have been noted."""
        return _without(self._models, data)

    def hidden_in_sample(self, test: dict[str, Any], details: dict[str, Any]) -> list[Any]:
        verdicts = list(details["scores"].values())
        verdicts += [member for verdict in verdicts for member in verdict["members"].values()]
        self.note_models(verdict["judge"] for verdict in verdicts)

        # Calibrant's own messages, on what failed, may name any server or folder.
        ours = [(details, "error"), *((each, "reasoning") for each in verdicts if _is_ours(each))]
        for holder, field in ours:
            if holder[field]:
                message = _ADDRESS.sub("its address", holder[field])
                holder[field] = without_paths(self._outsider, message)

        names = [test.get("doc"), test.get("group"), *test.get("contextIds", ())]
        names += details.get("route", {}).values()
        names += [each.get(key) for each in details.get("contexts", ()) for key in ("doc", "id")]
        folders = self._models | _folders_of(names)
        # Two folders may hold documents of one name, which are still two clusters.
        cluster = details["cluster"]
        if cluster and _FOLDER.match(cluster):
            details["cluster"] = text_digest(cluster)
        return [_without(folders, test), _without(folders, details)]


def _is_ours(verdict: dict[str, Any]) -> bool:
    """A jury's reasoning tells of any member that failed."""
    return any(each["score"] is None for each in [verdict, *verdict.get("members", {}).values()])


def _folders_of(names: Iterable[str | None]) -> set[str]:
    return {found["folder"] for name in names if name and (found := _FOLDER.match(name))}


def _without(folders: set[str], data: Any) -> Any:
    if not folders:
        return data
    if isinstance(data, str):
        for folder in sorted(folders, key=len, reverse=True):
            data = data.replace(folder, "…/")
    elif isinstance(data, list | tuple):
        return [_without(folders, item) for item in data]
    elif isinstance(data, dict):
        return {
            _without(folders, key): value if key in _AS_WRITTEN else _without(folders, value)
            for key, value in data.items()
        }
    return data
