"""What differs between two releases: settings, models, code and documents."""

from collections.abc import Iterator
from difflib import unified_diff
from typing import Any, Literal

from calibrant.domain.record import Record
from calibrant.domain.release import Release, Setup
from calibrant.domain.system import plain_source
from calibrant.features.releases.setups import library_of
from calibrant.features.workspaces.caller import Caller

DIFFED_AT_MOST = 20
LONGEST_DIFFED_TEXT = 200_000


class SettingChange(Record):
    key: str
    before: Any
    after: Any
    lines: list[str]
    """A unified diff, where the setting is a text of several lines."""


class DocumentChange(Record):
    doc: str
    change: Literal["added", "removed", "changed"]
    lines: list[str]
    """A unified diff, for the first changed documents that are not too long for one."""


class ReleaseDiff(Record):
    before: str
    after: str
    settings: list[SettingChange]
    documents: list[DocumentChange]


def diff_releases(caller: Caller, before: Release, after: Release) -> ReleaseDiff:
    then, now = _settings(before.setup), _settings(after.setup)
    changed = [key for key in then | now if then.get(key) != now.get(key)]
    return ReleaseDiff(
        before=before.id,
        after=after.id,
        settings=[_setting_change(key, then.get(key), now.get(key)) for key in changed],
        documents=list(_document_changes(caller, before.setup, after.setup)),
    )


def _settings(setup: Setup) -> dict[str, Any]:
    """A model's own settings go under the key that names it, as in `model.temperature`."""
    settings = setup.plain_spec.model_dump(mode="json")
    for role in ("model", "embedding"):
        if model := setup.models.get(settings.get(role) or ""):
            settings |= {f"{role}.{key}": value for key, value in model.model_dump().items()}
    for name, parameter in settings.pop("parameters", {}).items():
        settings[f"parameters.{name}"] = parameter.pop("value")
        settings |= {
            f"parameters.{name}.{key}": each for key, each in parameter.items() if each != []
        }
    if setup.spec.type == "python":
        settings |= {"code": setup.code_version, "folder": setup.folder}
    return settings


def _setting_change(key: str, before: Any, after: Any) -> SettingChange:
    texts = [value or "" for value in (before, after)]
    is_long_text = all(isinstance(text, str) for text in texts) and "\n" in "".join(texts)
    lines = _changed_lines(*texts) if is_long_text else []
    return SettingChange(key=key, before=before, after=after, lines=lines)


def _document_changes(caller: Caller, before: Setup, after: Setup) -> Iterator[DocumentChange]:
    if not (before.indexes or after.indexes):
        return
    library = library_of(caller)
    # A lone folder is the same one under any name; in a group, folders go by their names.
    is_group = max(len(before.indexes), len(after.indexes)) > 1
    then, now = (
        {
            f"{plain_source(index.source, setup.folder)}/{doc}" if is_group else doc: (
                digest,
                index.id,
                doc,
            )
            for index in setup.indexes
            for doc, digest in library.documents(index.id).items()
        }
        for setup in (before, after)
    )
    diffs_left = DIFFED_AT_MOST
    for name in sorted(then | now):
        if name not in then or name not in now:
            yield DocumentChange(doc=name, change="added" if name in now else "removed", lines=[])
        elif then[name][0] != now[name][0]:
            lines: list[str] = []
            if diffs_left:
                diffs_left -= 1
                lines = _changed_lines(library.text(*then[name][1:]), library.text(*now[name][1:]))
            yield DocumentChange(doc=name, change="changed", lines=lines)


def _changed_lines(before: str, after: str) -> list[str]:
    if max(len(before), len(after)) > LONGEST_DIFFED_TEXT:
        return []
    return list(unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=1))[2:]
