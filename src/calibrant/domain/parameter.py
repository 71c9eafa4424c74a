"""A setting of a user's own system, which Calibrant passes to it and may tune."""

from typing import Any, Self

from pydantic import Field, StrictBool, StrictFloat, StrictInt, StrictStr, model_validator

from calibrant.domain.record import Spec

PROMPT = "prompt"
"""The parameter that Auto-Fix rewrites."""

Value = StrictBool | StrictInt | StrictFloat | StrictStr
Number = StrictInt | StrictFloat


class Parameter(Spec):
    value: Value
    """What the system receives."""
    choices: list[Value] = Field(default_factory=list, max_length=100)
    """Other values for AutoRAG to try."""
    min: Number | None = None
    """With `max`, a range for AutoRAG to search: of whole numbers, if all its numbers are whole."""
    max: Number | None = None
    """The top of that range."""
    step: Number | None = None
    """The distance between the values that are tried, from `min` on."""

    @model_validator(mode="before")
    @classmethod
    def _from_value_alone(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Parameter) else {"value": given}

    @model_validator(mode="after")
    def _has_a_sound_range(self) -> Self:
        if self.min is None and self.max is None and self.step is None:
            return self
        if self.choices:
            raise ValueError("give either `choices`, or `min` and `max`")
        if self.min is None or self.max is None or self.min >= self.max:
            raise ValueError("a range needs a `min` that is less than its `max`")
        if isinstance(self.value, str | bool) or not self.min <= self.value <= self.max:
            raise ValueError(f"`value` must be a number from {self.min} to {self.max}")
        if self.step is not None and not 0 < self.step <= self.max - self.min:
            raise ValueError("`step` must be more than 0, and at most `max` less `min`")
        return self
