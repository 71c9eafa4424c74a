"""The files of `QAService`: a dataset in, results out."""

import re
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex

from calibrant.errors import InputError
from calibrant.files.cases import CaseFile
from calibrant.harness.records import QualityCase, QualityEvaluationResult


def read_dataset(path: Path) -> list[QualityCase]:
    return [QualityCase.from_case(case) for case in CaseFile(path)]


class ResultsFile:
    """A new JSON Lines file in a folder, with each result added as soon as it is known."""

    def __init__(self, folder: Path, service_name: str) -> None:
        stem = re.sub(r"[^\w-]+", "-", service_name)[:50]
        self.path = (
            folder.absolute() / f"{stem}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{token_hex(3)}.jsonl"
        )
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self.path.touch()
        except OSError as error:
            raise InputError(
                f"Results cannot be written in {folder}: {error.strerror}. "
                "Set `output_path` to a folder that you may write to.",
                field="output_path",
            ) from None

    def add(self, result: QualityEvaluationResult) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(result.model_dump_json() + "\n")
