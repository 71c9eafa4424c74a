"""Keeping the server's paths and the operator's header values from a remote caller."""

import re
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from calibrant.domain.findings import Failure
from calibrant.domain.record import Spec
from calibrant.domain.score import BareScore, ScorerInfo
from calibrant.domain.secrets import masked
from calibrant.features.workspaces.caller import Caller

Value = TypeVar("Value")

HIDDEN_HEADER = "${HIDDEN}"
"""Spelled as a variable, so that the record is still a valid one."""

_FOLDERS = re.compile(
    r"""(?<![\w/.…}\]-]) (?: ~?/ | [A-Za-z]:\\ ) (?: [^\s/\\'"`]++ [/\\] )++""", re.VERBOSE
)
# In any record, these hold Calibrant's own words or a path, and never a test's or a model's text.
_MESSAGES = {"stop_reason", "error", "message", "reason", "notices", "notes", "source"}
_PATHS = {"documents", "answers", "target", "reranker", "embedding", "model", "type", "judge"}
_USERS_DATA = {"question", "references", "contexts", "discarded", "metadata", "tests"}


def without_paths(caller: Caller, text: str) -> str:
    """Of each path only the last name is left, and of the database's address nothing."""
    if not caller.is_remote:
        return text
    location = caller.workspace.database.location
    for spelling in (location, masked(location)):  # An error's message has been masked already.
        text = text.replace(spelling, "this server")
    # The pattern would stop at a space in these.
    for folder in (caller.folder, Path.home()):
        if " " in str(folder):
            text = text.replace(str(folder), "/folder")
    return _FOLDERS.sub("…/", text)


def concealed(caller: Caller, value: Value) -> Value:
    """A record, or a list of them, as this caller may see it."""
    shown: Value = _walk(caller, value, is_path=False) if caller.is_remote else value
    return shown


def _walk(caller: Caller, value: Any, *, is_path: bool) -> Any:
    if isinstance(value, str):
        return without_paths(caller, value) if is_path else value
    if isinstance(value, list):
        return [_walk(caller, item, is_path=is_path) for item in value]
    if isinstance(value, dict):
        return {key: _walk(caller, item, is_path=is_path) for key, item in value.items()}
    if not isinstance(value, BaseModel):
        return value
    changes = {}
    for name, old in value:
        if old and name not in _USERS_DATA and (new := _field(caller, value, name, old)) != old:
            changes[name] = new
    return value.model_copy(update=changes) if changes else value


def _field(caller: Caller, record: BaseModel, name: str, value: Any) -> Any:
    if name == "folder":
        return ""
    if name == "token_command":
        return HIDDEN_HEADER
    if name == "headers":
        return dict.fromkeys(value, HIDDEN_HEADER)
    return _walk(caller, value, is_path=name in _MESSAGES or _may_hold_path(record, name))


def _may_hold_path(record: BaseModel, name: str) -> bool:
    if name in ("judge", "fallback_judge") and ":" in str(getattr(record, name)):
        return True  # As `llamacpp:/models/judge.gguf` does, in whatever record repeats it.
    if (options := record.model_extra) is not None:  # A scorer, in either of its spellings.
        is_file = name in ("schema", "nli") and not str(options[name]).lstrip().startswith("{")
        return is_file or ":" in getattr(record, "type", "")
    if isinstance(record, BareScore | Failure):
        return name in ("reasoning", "reasons") and record.score is None
    if isinstance(record, Spec | ScorerInfo):
        return name in _PATHS
    return False
