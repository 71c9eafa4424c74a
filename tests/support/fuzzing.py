"""Damaged copies of real inputs, for property tests.

`pytest -m hypothesis --hypothesis-profile long` runs every property test fifty times as long.
"""

import io
import zipfile

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

chances = st.randoms(use_true_random=True)
"""Seeded. Drawing each choice from Hypothesis would cost more than the parser that is tested."""

PIECES = [
    *"\"'\\,;|\t\n\r []{}()<>:#-*&!%@=.$/_`\0\x1b\x85\u2028\ufeff\ud800",
    *[
        "\r\n",
        '""',
        ": ",
        "- ",
        "---",
        "<<",
        "```",
        "{{",
        "}}",
        "\\u0000",
        "\\ud83d",
        "\\U00110000",
    ],
    *["null", "true", "NaN", "Infinity", "1e999", "-0", "0042", "1.10", "1/0", "9" * 5000],
    *["²", "½", "٣", "ſ", "İ", "ß", "ﬁ", "\u0301", "十", "万", "。", "👍", "[" * 2000],
]
ODD_VALUES = [
    *[None, True, False, 0, -1, 2, 0.5, 1e308, -1e308, 10**30, 10**400, float("nan"), float("inf")],
    *["", " ", "a", "1", "\0", "\ud800", "[", "[]", "{}", "[[1]]", "http://[", "x" * 300],
    *[[], [None], [[]], [{}], ["a", 1], [1, 0], {}, {"": None}, {"a": {"b": []}}, {"role": 1}],
]


def examples(count):
    """As `@settings`: this many examples in CI, and in proportion under another profile."""
    return settings(
        max_examples=count * settings.default.max_examples // 100,
        suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
    )


def mutated(text, chance):
    """With a few stretches cut out, repeated, moved or replaced by something awkward."""
    for _ in range(chance.randint(1, 4)):
        start, other = chance.randint(0, len(text)), chance.randint(0, len(text))
        end = start + chance.choice([0, 0, 1, 1, 3, 20])
        choices = ["", text[start:end] * 2, text[other : other + 12], *chance.sample(PIECES, 4)]
        text = text[:start] + chance.choice(choices) + text[end:]
    return text


def mutated_data(data, chance):
    """A copy in which one value, at any depth, is dropped or replaced by one of another kind."""
    if not data or not isinstance(data, dict | list) or chance.random() < 0.1:
        return chance.choice(ODD_VALUES)
    copy = data.copy()
    place = chance.choice(list(data) if isinstance(data, dict) else range(len(data)))
    if chance.random() < 0.1:
        del copy[place]
    else:
        copy[place] = mutated_data(data[place], chance)
    return copy


def mutated_bytes(content, chance):
    damaged = bytearray(content)
    for _ in range(chance.randint(1, 4)):
        damaged[chance.randrange(len(damaged))] = chance.choice([0, 255, chance.randrange(256)])
    return bytes(damaged)


def mutated_archive(content, chance, part=""):
    """A sound zip file, with one damaged text among those whose names hold `part`."""
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
        chosen = chance.choice([name for name in old.namelist() if part in name])
        for name in old.namelist():
            text = old.read(name)
            new.writestr(name, as_bytes(mutated(text.decode(), chance)) if name == chosen else text)
    return packed.getvalue()


def as_bytes(text):
    return text.encode(errors="surrogatepass")
