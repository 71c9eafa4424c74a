"""Which variants are worth asking a question, by their history."""

from calibrant.domain.record import Record


class Prediction(Record):
    variant: str
    predicted_score: float | None
    """Its weighted mean. None if it has no history."""
    history_count: int
    similar_count: int
    """How many of those scores are on questions like this one."""
    is_warm: bool


class Savings(Record):
    """What the prefilter has spared the live arena."""

    generations_made: int
    generations_saved: int
    saved_usd: float | None
    """None if the cost of a variant that was left out is unknown."""

    @property
    def share(self) -> float:
        return self.generations_saved / max(self.generations_made + self.generations_saved, 1)


class Prefilter(Record):
    recommended_keep: list[str]
    """The top K warm variants, and every cold one."""
    dropped: list[str]
    predictions: list[Prediction]
    """Best first."""
    top_k: int
    savings: Savings | None = None
