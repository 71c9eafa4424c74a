"""What copying from a chat, a web page or a word processor does to JSON, YAML and TOML."""

import re

_MARKS = (
    (re.compile(r"\A\s*```"), "Remove the lines with ``` at the start and the end."),
    (
        re.compile(r"^[ -]*+\xa0|[:=] ?\xa0|\xa0=", re.MULTILINE),
        "The text has no-break spaces, as a copy of a web page may. Type plain ones instead.",
    ),
    (
        re.compile(r"[{\[=] ?[“„‘]|^ *+[“„‘]|\": ?[“„‘]", re.MULTILINE),
        'The text has curly quotes, as a word processor makes them. Type straight ones (").',
    ),
)


def with_pasting_fix(text: str, usual_fix: str) -> str:
    """For text that does not parse. A mark may be a value's own, so the usual fix is kept."""
    fix = next((fix for mark, fix in _MARKS if mark.search(text)), None)
    return f"{fix} If that is not the cause: {usual_fix}" if fix else usual_fix
