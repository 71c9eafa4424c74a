"""`calibrant.toml`: the models, judge and systems that a folder's suites share."""

import tomllib
from pathlib import Path

from calibrant.domain.project import ProjectSpec
from calibrant.errors import InputError
from calibrant.files.formats.pasting import with_pasting_fix
from calibrant.files.text import read_text
from calibrant.files.validation import validate_document
from calibrant.files.values import TOO_DEEP

PROJECT_FILE = "calibrant.toml"


def read_project(folder: Path) -> ProjectSpec:
    """Empty if the folder has no `calibrant.toml`."""
    path = folder / PROJECT_FILE
    if not path.exists():
        return ProjectSpec()
    text = read_text(path)
    try:
        document = tomllib.loads(text)
    except ValueError as error:
        fix = with_pasting_fix(text, "Put text in quotes, and give each key once.")
        raise InputError(f"{path}: This is not valid TOML: {error}. {fix}") from None
    except RecursionError:
        raise InputError(f"{path}: {TOO_DEEP}") from None
    return validate_document(ProjectSpec, document, str(path))
