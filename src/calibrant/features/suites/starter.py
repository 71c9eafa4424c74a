"""The starter project that `calibrant init` writes."""

import json
from importlib.resources import files
from pathlib import Path

from calibrant.errors import ConflictError
from calibrant.files.suite_schema import suite_json_schema
from calibrant.files.writing import write_whole


def write_starter(folder: Path) -> list[Path]:
    """The files written, the suite first. None is written if any is already there."""
    templates = files(__package__) / "starter_files"
    contents = {
        folder / name: (templates / f"{name}.txt").read_text(encoding="utf-8")
        for name in ("suite.yaml", "tests.csv", "assistant.py")
    }
    contents[folder / "suite.schema.json"] = json.dumps(suite_json_schema(), indent=2) + "\n"
    if taken := [str(path) for path in contents if path.exists()]:
        raise ConflictError(
            f"This would overwrite {', '.join(taken)}. Name another folder: `calibrant init evals`."
        )
    write_whole({path: [content] for path, content in contents.items()})
    return list(contents)
