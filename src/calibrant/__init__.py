"""Evaluate LLM and RAG applications, with scores you can defend."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from calibrant.domain.answer import Answer, Context
    from calibrant.domain.case import Case
    from calibrant.domain.score import Score
    from calibrant.errors import CalibrantError
    from calibrant.interfaces.client.clients import AsyncClient, Client
    from calibrant.interfaces.python import Evaluation, evaluate, evaluate_async
    from calibrant.scorers.base import Scorer

__all__ = [
    "Answer",
    "AsyncClient",
    "CalibrantError",
    "Case",
    "Client",
    "Context",
    "Evaluation",
    "Score",
    "Scorer",
    "evaluate",
    "evaluate_async",
]

# Loaded on first use, so that the command line and the pytest plugin start quickly.
_HOMES = {
    "Answer": "domain.answer",
    "AsyncClient": "interfaces.client.clients",
    "CalibrantError": "errors",
    "Case": "domain.case",
    "Client": "interfaces.client.clients",
    "Context": "domain.answer",
    "Evaluation": "interfaces.python",
    "Score": "domain.score",
    "Scorer": "scorers.base",
    "evaluate": "interfaces.python",
    "evaluate_async": "interfaces.python",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
