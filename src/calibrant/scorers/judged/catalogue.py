"""The scorers that need a judge, by their key in a suite."""

from calibrant.scorers.judged.base import JudgedScorer
from calibrant.scorers.judged.claims import Completeness, ContextRecall, Faithfulness
from calibrant.scorers.judged.scaled import Correctness, Relevance, Rubric, ToneAlignment

JUDGED_SCORERS: dict[str, type[JudgedScorer]] = {
    "llm-correctness": Correctness,
    "llm-relevance": Relevance,
    "llm-completeness-coverage": Completeness,
    "llm-faithfulness": Faithfulness,
    "llm-context-recall": ContextRecall,
    "llm-tone-alignment": ToneAlignment,
    "llm-rubric": Rubric,
}
