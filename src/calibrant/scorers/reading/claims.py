"""What an answer asserts, as opposed to its greetings, questions, headings and citations."""

import re

from calibrant.domain.text import words
from calibrant.scorers.reading.citations import without_citations
from calibrant.scorers.reading.numbers import without_list_markers
from calibrant.scorers.reading.statements import Statement, cut, read_statement

_COURTESY = re.compile(
    r"""(?: (?:hi|hello|hey|bye|goodbye|cheers)(?:\ there)?
          | good\ (?:morning|afternoon|evening|luck) | (?:best|kind)\ regards
          | (?:many\ )?thanks?(?:\ you)?(?:\ (?:so|very)\ much)?(?:\ for(?:\ [a-z]+){1,4})?
          | (?:that\ s\ a\ |what\ a\ )?(?:great|good|excellent)\ question
          | sure(?:\ thing)? | certainly | of\ course | absolutely | ok(?:ay)? | no\ problem
          | yes | no | you\ (?:re|are)\ (?:very\ )?welcome | my\ pleasure | sorry
          | (?:i\ (?:m|am|d\ be)\ )?(?:happy|glad)\ (?:to|i\ could)\ (?:help|assist)(?:\ you)?
          | (?:i\ )?hope\ (?:this|that|it)\ (?:helps|(?:is|was)\ helpful)
          | (?:please\ )?(?:let\ (?:me|us)\ know\ if|feel\ free\ to\ ask)(?:\ [a-z]+){0,12}+
          | if\ you\ have\ any\ (?:\w+\ )?questions(?:\ [a-z]+){0,10}+
          | have\ a\ (?:great|good|nice|lovely|wonderful)\ (?:day|one|weekend)
          | hallo | guten\ (?:tag|morgen|abend) | danke | vielen\ dank | gerne? | ja | nein
          | [你您]\ 好 | 谢\ 谢(?:\ [你您])?(?:\ 的(?:\ \w){1,4})? | 不\ 客\ 气 | 再\ 见
          | [好是]\ 的 | 不(?:\ 是)? | 当\ 然 | 希\ 望(?:\ \w){0,8}\ 帮(?:\ \w){1,3}
        )(?:\ |\Z)""",
    re.VERBOSE,
)
# How a sentence opens before it comes to the point. "No, it opens at nine" denies nothing in it.
_FRAME = re.compile(
    r"""(?: [\W_]*+ (?:
        (?: yes | yeah | no | nope | well | oh | sure | ja | nein | 是的 | 不是? | hi | hello
          | not\ (?:really|exactly|quite) | that\ ?(?:['’]s|is)\ (?:true|right|correct)
          | (?:according\ to|based\ on)\ (?:the|our|these|this)\ (?:\w+\ ){0,2}
            (?:contexts?|documents?|documentation|information|passages?|sources?|text)
            (?:\ (?:provided|given|above))?
          | 根据[^，。,]{0,8}(?:资料|文档|信息|上下文|内容)
        ) \ ?[,，:;–—.!]
      | i\ ?(?:['’]m|am)\ not\ (?:sure|certain)\ ?,?\ but\b
      | i\ can\ tell\ you(?:\ that)?\b
      | the\ (?:\w+\ )?(?:context|document|passage|text)\ (?:says|states|mentions)(?:\ that)?\b
      | (?:the\ answer\ is|answer\ ?:|答案是)
    ) ){0,4}""",
    re.VERBOSE | re.IGNORECASE,
)
_ASKS = re.compile(r"[?？؟][\W_]{0,5}\Z|[吗呢][。！]?\Z")
_RHETORICAL = re.compile(r"(?:\w+\W+)?(?:(?:did|do) )?you know\b", re.IGNORECASE)
_QUESTION_WORD = re.compile(
    r"\W*(?:wh\w+|how|do|does|did|is|are|can|could|would|will|shall|should|may|if|to)\b|请问",
    re.IGNORECASE,
)
_SHORTEST_CLAUSE = 4
_LEADS_IN = re.compile(r"#+ |\W*here(?:'s| is| are)\b.*:\W*\Z", re.IGNORECASE)


def read_claims(text: str, language: str) -> list[Statement]:
    pieces = map(_without_question, cut(without_list_markers(without_citations(text))))
    said = [piece for piece in pieces if not _is_courtesy(piece)]
    body = [piece for piece in said if not _LEADS_IN.match(piece)] or said
    statements = [read_statement(piece, language, _frame_length(piece)) for piece in body]
    return [each for each in statements if each.size]


def _frame_length(sentence: str) -> int:
    frame = _FRAME.match(sentence)
    return frame.end() if frame else 0


def _without_question(sentence: str) -> str:
    """What a sentence asserts before it turns into a question."""
    if not _ASKS.search(sentence) or _RHETORICAL.match(sentence):
        return sentence
    opening = sentence[: max(map(sentence.rfind, (", ", ". ", "，"))) + 1]
    is_statement = len(words(opening)) >= _SHORTEST_CLAUSE and not _QUESTION_WORD.match(opening)
    return opening if is_statement else ""


def _is_courtesy(text: str) -> bool:
    line, position = " ".join(words(text)), 0
    while position < len(line) and (found := _COURTESY.match(line, position)):
        position = found.end()
    return position == len(line)
