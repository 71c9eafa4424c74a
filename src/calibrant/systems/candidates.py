"""Which of a pipeline's first-stage candidates did not become contexts, and what cut them."""

from collections.abc import Callable, Hashable, Sequence

from calibrant.domain.answer import Context, Discarded

_Key = Callable[[Context], Hashable]


def left_behind(candidates: Sequence[Context], contexts: Sequence[Context]) -> list[Discarded]:
    """A cut at k takes only the end of the list. Whatever else is gone, a later stage removed."""
    key = _identity(candidates, contexts)
    kept = set(map(key, contexts))
    ranking = list({key(each): each for each in candidates}.items())
    last_kept = max((at for at, (name, _) in enumerate(ranking) if name in kept), default=0)
    return [
        Discarded(**dict(each) | {"cut_by": "k" if contexts and at >= last_kept else "reranker"})
        for at, (name, each) in enumerate(ranking)
        if name not in kept
    ]


def _identity(candidates: Sequence[Context], contexts: Sequence[Context]) -> _Key:
    """The surest thing that both lists tell of each entry. A context's text may be trimmed."""
    everything = [*candidates, *contexts]
    # An id may be that of the document, and so the same for all of its chunks.
    are_ids_unique = len({each.id for each in candidates}) == len(set(candidates))
    if are_ids_unique and all(each.id for each in everything):
        return lambda each: each.id
    if all(each.doc and each.span for each in everything):
        return lambda each: (each.doc, each.span)
    return lambda each: each.text or (each.doc, each.id)
