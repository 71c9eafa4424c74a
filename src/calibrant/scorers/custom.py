"""Users' own scorers: any function or `Scorer`, held to the rules that the built-in ones keep."""

import inspect
import json
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial
from numbers import Real
from pathlib import PurePath
from re import Pattern
from types import CodeType
from typing import Any, cast

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.record import text_digest
from calibrant.domain.score import Score
from calibrant.domain.text import shortened
from calibrant.errors import CallError, InputError, RunStoppedError
from calibrant.files.user_calls import call_user_code
from calibrant.files.user_code import describe_exception
from calibrant.scorers.base import Scorer
from calibrant.scorers.options import checked_options, option_parameters


class CustomScorer(Scorer):
    """Calls a user's code, and turns whatever it returns or raises into a `Score`."""

    def __init__(self, function: Callable[..., Any], owner: object) -> None:
        """`owner` is what the user wrote: the function itself, or the object whose method it is."""
        self._function = function
        self._owner = owner
        self._version = _declared(owner, "version", None) or fingerprint(owner)
        # Nothing says that a user's code is free, so it is costly unless it says otherwise.
        defaults = {"grades_retrieval": False, "needs_contexts": False, "is_costly": True}
        for flag, default in defaults.items():
            setattr(self, flag, bool(_declared(owner, flag, default)))

    @property
    def version(self) -> str:
        return str(self._version)

    def skip_reason(self, case: Case) -> str | None:
        return self._owner.skip_reason(case) if isinstance(self._owner, Scorer) else None

    async def score(self, case: Case, answer: Answer) -> Score:
        try:
            return to_score(await call_user_code(self._function, case, answer))
        except (CallError, RunStoppedError):
            raise
        except (Exception, SystemExit) as error:
            return Score.failed(f"the scorer raised {describe_exception(error)}")


def as_scorer(obj: object) -> Scorer:
    """A scorer from a `Scorer`, or from a function `(case, answer)`, sync or async."""
    if isinstance(obj, Scorer):
        is_ours = type(obj).score.__module__.startswith("calibrant.")
        return obj if is_ours else CustomScorer(obj.score, obj)
    return build_custom(obj, {})


def build_custom(target: object, options: Mapping[str, Any]) -> Scorer:
    """A scorer from a class or a function, with `options` as its keyword arguments."""
    if isinstance(target, type):
        return as_scorer(_instance_of(target, options))
    if isinstance(target, Scorer):
        return as_scorer(target) if not options else _refuse_options(options)
    if not callable(target):
        raise InputError(
            f"{shortened(repr(target))} is not a scorer. "
            "Give a function of (case, answer), or a subclass of Scorer."
        )
    try:
        inspect.signature(target).bind_partial(None, None)
    except (TypeError, ValueError):
        raise InputError("a scoring function must take two arguments: (case, answer).") from None
    keywords = checked_options(options, option_parameters(target, after=2))
    function = partial(target, **keywords) if keywords else target
    return CustomScorer(function, function)


def to_score(value: object) -> Score:
    """What a user's code returned, as a score. A value out of range fails; it is never clamped."""
    if isinstance(value, Score):
        return value
    if value is None:
        return Score.skipped("the scorer returned None")
    if getattr(value, "shape", None) == () and hasattr(value, "item"):  # a NumPy or torch scalar
        value = value.item()
    if isinstance(value, Decimal):
        value = float(value)
    if isinstance(value, Real) and 0 <= cast(float, value) <= 1:
        return Score(score=float(value), reasoning=f"The scorer returned {value}.")
    return Score.failed(
        f"the scorer returned {shortened(repr(value))}; "
        "it must return a number from 0 to 1, a bool, a Score, or None to skip"
    )


def fingerprint(code: object) -> str:
    """A digest of a function's or an object's source, and of the plain data that configures it."""
    return text_digest(json.dumps(_described(code, depth=6)))


def _instance_of(scorer_class: type, options: Mapping[str, Any]) -> object:
    keywords = checked_options(options, option_parameters(scorer_class))
    try:
        return scorer_class(**keywords)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{scorer_class.__name__} could not be built: {describe_exception(error)}"
        ) from error


def _refuse_options(options: Mapping[str, Any]) -> Scorer:
    raise InputError(
        f"it is built already, so it cannot take {', '.join(options)}. Name its class instead."
    )


def _declared(owner: object, name: str, default: Any) -> Any:
    """An attribute that the user set, as against one inherited from Calibrant's own classes."""
    if isinstance(owner, partial):
        return default if name == "version" else _declared(owner.func, name, default)
    holders = [owner, *(c for c in type(owner).__mro__ if not _is_library_class(c))]
    is_set = any(name in getattr(holder, "__dict__", ()) for holder in holders)
    return getattr(owner, name) if is_set else default


def _is_library_class(cls: type) -> bool:
    return cls.__module__.partition(".")[0] in ("calibrant", "builtins", "abc", "typing")


def _described(value: object, depth: int, *, is_code: bool = True) -> Any:
    """Plain data that stands for `value`, and is the same in every process."""
    if value is None or isinstance(value, str | bytes | int | float | Decimal | PurePath):
        return repr(value)
    if isinstance(value, Pattern):
        return [repr(value.pattern), value.flags]
    if depth == 0:
        return None
    part = partial(_described, depth=depth - 1, is_code=False)
    if isinstance(value, Mapping):
        return sorted(([part(key), part(item)] for key, item in value.items()), key=repr)
    if isinstance(value, set | frozenset):
        return sorted(map(part, value), key=repr)
    if isinstance(value, list | tuple):
        return list(map(part, value))
    if isinstance(value, partial):
        return [_described(value.func, depth - 1), part(value.args), part(value.keywords)]
    if inspect.ismethod(value):
        return [value.__name__, _described(value.__self__, depth - 1)]
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, part(value.co_consts)]
    if inspect.isfunction(value):
        # A captured list or dict is more often a record of calls than a setting.
        captured = inspect.getclosurevars(value).nonlocals.values()
        settings = [each for each in captured if not isinstance(each, list | dict | set)]
        source = _source(value) if value.__name__ != "<lambda>" else None
        return [source or part(value.__code__), part(value.__defaults__), part(settings)]
    if not is_code:  # a client or a model: its insides change from one run to the next
        return type(value).__qualname__
    classes = [cls for cls in type(value).__mro__ if not _is_library_class(cls)]
    sources = [_source(cls) or part(_methods(cls)) for cls in classes]
    return [sources, part(getattr(value, "__dict__", None))]


def _methods(cls: type) -> dict[str, object]:
    return {name: each for name, each in vars(cls).items() if inspect.isfunction(each)}


def _source(code: Callable[..., Any]) -> str | None:
    try:
        return inspect.getsource(code)
    except (OSError, TypeError):  # typed at a prompt, or compiled
        return None
