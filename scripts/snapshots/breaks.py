"""What would break a program or a store that relies on one snapshot, if it met another."""

from math import inf

from scripts.snapshots.shapes import CEILINGS, FLOORS

_WIDER = {"integer": "number", "int": "float"}
_FIXED = ("default", "position", "variable")


def breaks(old, new):
    """A sentence for each. With none, `new` at most adds to `old`."""
    found = []
    sides = {"takes": _Comparer(old, new, is_input=True), "gives": _Comparer(old, new, False)}
    for name, before in old.items():
        if name.startswith("#"):
            continue
        if name not in new:
            found.append(f"{name} is gone")
            continue
        after = new[name]
        found += [
            f"{name}: its {fact} was {value!r}, and is {after.get('is', {}).get(fact)!r}"
            for fact, value in before.get("is", {}).items()
            if after.get("is", {}).get(fact) != value
        ]
        lost = set(before.get("has", "").split()) - set(after.get("has", "").split())
        found += [f"{name}: {each} is gone" for each in sorted(lost)]
        for side, comparer in sides.items():
            if side in before:
                problems = comparer.compare(before[side], after.get(side, "nothing"))
                found += [f"{name}: what it {side}{problem}" for problem in problems]
    return found


class _Comparer:
    """Each problem starts with the path to it, as in `.tests[].id is gone`."""

    def __init__(self, old, new, is_input):
        self._old, self._new, self._is_input = old, new, is_input
        self._known = {}

    def compare(self, old, new):
        if not (isinstance(old, str) and isinstance(new, str)):
            return list(self._problems(old, new))
        if (old, new) not in self._known:
            self._known[old, new] = []  # A shape may hold itself.
            self._known[old, new] = list(self._problems(old, new))
        return self._known[old, new]

    def _problems(self, old, new):
        olds, news = _members(old, self._old), _members(new, self._new)
        for before in olds:
            rivals = [after for after in news if self._fits(before["type"], after["type"])]
            if rivals:
                yield from min((list(self._within(before, after)) for after in rivals), key=len)
            elif self._is_input:
                yield f" can no longer be {before['type']}"
        for after in news:
            if not (self._is_input or any(self._fits(b["type"], after["type"]) for b in olds)):
                yield f" can now be {after['type']}"

    def _fits(self, old, new):
        narrow, wide = (old, new) if self._is_input else (new, old)
        is_choice = narrow.startswith("'")
        return wide in (narrow, "any", "str" if is_choice else _WIDER.get(narrow))

    def _within(self, old, new):
        if "enum" in new:
            lost = [each for each in old.get("enum", ()) if each not in new["enum"]]
            yield from (f" can no longer be {each!r}" for each in lost)
        if self._is_input:
            yield from _narrowed(old, new)
        for key, step in (("items", "[]"), ("values", "{}")):
            if key in old or key in new:
                problems = self.compare(old.get(key, "any"), new.get(key, "any"))
                yield from (step + problem for problem in problems)
        before, after = old.get("properties", {}), new.get("properties", {})
        for name in before:
            if name not in after:
                yield f".{name} is gone"
                continue
            for key in _FIXED:
                was, now = _mark(before[name], key), _mark(after[name], key)
                is_gained = was is None and (key != "default" or _mark(before[name], "required"))
                if was != now and not is_gained:
                    yield f".{name} had the {key} {was!r}, and has {now!r}"
            yield from (f".{name}{each}" for each in self.compare(before[name], after[name]))
        for name in after:
            if _mark(after[name], "required") and not _mark(before.get(name), "required"):
                yield f".{name} is now required"


def _narrowed(old, new):
    if "enum" in new and "enum" not in old:
        yield f" must now be one of {new['enum']}"
    if old.get("open") and not new.get("open"):
        yield " no longer allows other keys"
    is_tighter = {key: new.get(key, -inf) > old.get(key, -inf) for key in FLOORS}
    is_tighter |= {key: new.get(key, inf) < old.get(key, inf) for key in CEILINGS}
    is_tighter["pattern"] = new.get("pattern") not in (None, old.get("pattern"))
    yield from (f" now has the {key} {new[key]!r}" for key in is_tighter if is_tighter[key])


def _mark(shape, key):
    return shape.get(key) if isinstance(shape, dict) else None


def _members(shape, snapshot):
    """The shapes that it is a union of, each a mapping with one plain type."""
    if isinstance(shape, list):
        return [member for each in shape for member in _members(each, snapshot)]
    if isinstance(shape, dict):
        own = {key: value for key, value in shape.items() if key != "type"}
        return [member | own for member in _members(shape["type"], snapshot)]
    if "|" in shape:
        return _members(shape.split("|"), snapshot)
    return _members(snapshot[shape], snapshot) if shape.startswith("#") else [{"type": shape}]
