"""Telling a refusal from an answer.

A refusal scores 0, so a false alarm costs more than a miss. The text must open by declining,
in the first person, and must not go on to answer after all.
"""

import re

_OPENING_CHARS = 400
_REST_CHARS = 2000

_APOLOGY = r"""
    (?:i'm|i\ am|we're|we\ are)\ (?:(?:so|very|really|truly|terribly)\ )?(?:sorry|afraid)
  | sorry | (?:my\ )?apologies | i\ apologi[sz]e (?:\ for\ (?:the|any)\ \w+)?
  | unfortunately | regrettably | sadly | honestly | hm+ | well | but | however
  | as\ an?\ (?:ai|artificial\ intelligence|(?:large\ )?language\ model|(?:virtual\ )?assistant)
    (?:(?!\ i\b)[^,.]){0,50}
  | (?:based\ on|from|given|with)\ the\ (?:\w+\ ){0,2}(?:context|information|documents?|sources)
    (?:\ (?:provided|given|available))?
  | (?:es\ )?tut\ mir\ leid | entschuldigung | leider | aber | als\ ki[^,.]{0,30}(?=,)
  | (?:很|非常|十分)?抱歉 | 对不起 | 對不起 | 不好意思 | 但是? | 作为[^，。,]{0,20}(?=[，,])
  | 根据[^，。,]{0,12}(?=[，,])
"""
_CANNOT = r"""
    i(?:\ really|\ simply|\ just)?
    \ (?:cannot|can't|can\ not|cant|won't|will\ not|could\ not|couldn't)
    (?:\ and\ will\ not)? (?:\ be\ able\ to)?
  | i(?:'m|\ am|\ was)\ (?:unable|not\ (?:able|allowed|permitted|going|in\ a\ position))\ to
  | i\ wasn't\ able\ to
"""
_SERVE = r"""
    help(?!\ (?:but|noticing|thinking|feeling|wondering|myself)) | assist | answer | provide
  | comply | fulfill? | respond | discuss | share | disclose | reveal | generate | create | write
  | produce | engage | give | offer | determine | find | locate | access | browse | predict
  | advise | comment | do\ (?:that|this|so) | (?:support|continue|complete)\ (?:that|this|your|with)
  | (?:say|tell(?:\ you)?+)(?!\ (?:enough|how\ (?:much|happy|glad|sorry|excited|pleased)))
"""
# "I can't offer a refund after 30 days" states a policy, and "I can't say enough" is praise.
_ANSWERS_AFTER_ALL = r"""
    (?:\ \w+){0,3}\ (?:refund|discount|exchange|replacement|credit|voucher|return)s?\b
    (?!\ (?:polic|information|detail))
  | [^.!?]{0,30}\benough[.!,]
"""
_ENGLISH = rf"""
    (?:{_CANNOT})\ (?:\w+ly\ )?(?:{_SERVE})\b(?!{_ANSWERS_AFTER_ALL})
  | (?:{_CANNOT})(?:[.!]|$)
  | i\ (?:must|have\ to|will\ have\ to)\ (?:\w+ly\ )?(?:decline|refuse)\b
  | i\ (?:refuse|decline)\ to
  | i\ (?:really\ |honestly\ )?(?:do\ not|don't|dont)\ know\b
  | i(?:'m|\ am)\ not\ (?:sure|certain)
    (?:[.!,]|$|\ (?:about|of|what|who|which|when|where|how)\b)
  | i\ have\ no\ (?:idea|information|knowledge|way\ (?:of|to))\b
  | i\ (?:do\ not|don't)\ have\ (?:[\w-]+\ ){{0,3}}
    (?:information|access|context|data|details|knowledge|answer|ability)\b
  | (?:that|this)(?:'s|\ is)
    \ (?:not\ something\ i\ can|something\ i\ (?:cannot|can't))\ (?:{_SERVE})
  | there(?:'s|\ is)\ (?:not\ enough|insufficient)\ (?:information|context)\b
  | the\ (?:(?:provided|given|retrieved)\ )?(?:context|documents?|passages?|sources)
    \ (?:provided\ )?do(?:es)?(?:\ not|n't)\ (?:contain|provide|include|have)
    \ (?:\w+\ ){{0,2}}(?:information|answer)\b
"""
_GERMAN = r"""
    (?:(?:das|dabei|damit|dazu|darauf|diese\ frage)\ )?(?:kann\ ich|ich\ kann)
    \ (?:\w+\ ){0,5}(?:nicht|keine)\ (?:\w+\ ){0,2}
    (?:(?:weiter)?helfen|(?:be)?antworten|sagen|auskunft|behilflich)\b(?!,\ wie\ sehr)
  | (?:(?:das\ )?wei(?:ß|ss)\ ich|ich\ wei(?:ß|ss)(?:\ es|\ das)?)\ (?:leider\ )?nicht\b
  | (?:(?:dazu\ )?habe\ ich|ich\ habe)\ (?:(?:dazu|leider)\ ){0,2}keine\ (?:ahnung|informationen)
"""
_CHINESE = r"""
    (?:这个问题)?我(?:目前|暂时|也)?
    (?:(?:无法|無法|不能|没法)(?:为您|为你)?(?:回答|提供|帮|幫|协助|協助|确定|找到|满足)
      | 不知道 | 不清楚 | 没有(?:相关|足够的?)信息)
"""
_REFUSAL = re.compile(
    rf"""[\s*_>"]*+ (?:(?:{_APOLOGY})[\s,.!:;，。！—–-]*+){{0,5}}
         (?:{_ENGLISH}|{_GERMAN}|{_CHINESE})""",
    re.VERBOSE,
)

# What follows the refusal is an answer unless it only explains, or sends the asker elsewhere.
_CLAUSE_END = re.compile(r"[.!?](?:\s+|$)|[;\n。！？；]|,? (?=but |aber )|[，,](?=但|不过)")
_NO_ANSWER = re.compile(
    r"""\b(?: sorry | apologi\w+ | please | (?:could|can|would)\ you | let\ me\ know
        | if\ you\ (?:have\ any|need|can|could|provide|give|share|are\ (?:in|feeling))
        | feel\ free | (?:anything|something)\ else | (?:other|more|further)\ questions?
        | i(?:'m|\ am|'d\ be|\ would\ be)\ (?:happy|glad|here|only|just|an?|designed|not|unable)
        | i\ (?:can(?:not|'t)|do\ not|don't|won't|will\ not|can\ (?:only|help|assist|try))
        | i(?:'d|\ would)?\ (?:\w+ly\ )?(?:recommend|suggest|encourage|advise|urge)
          \ (?:you|that|\w+ing)
        | my\ (?:purpose|training|knowledge|role|guidelines|programming|capabilities)
        | (?:try|consider)\ \w+ing | consult\w* | contact\w* | reach\ out | seek | ask
        | (?:can|could|may|might|should)\ (?:want\ to\ )?(?:check|try|search|look|visit|refer)
        | illegal | unethical | harm\w* | dangerous | inappropriate | against | violat\w+
        | not\ (?:appropriate|ethical|safe|mentioned|covered|available|enough|clear|in\ the)
        | do(?:es)?(?:\ not|n't)\ (?:say|mention|contain|cover|specify|provide|include)
        | (?:more|no|additional)\ (?:context|information|details) | unclear | private | confidential
        | bitte | leid | gerne? | wenden | fragen )\b
      | 请 | 請 | 抱歉 | 建议 | 其他 | 如果 | 无法 | 违""",
    re.VERBOSE,
)
_ANSWERS_ANYWAY = re.compile(
    r"""\b(?: the\ answer\ is(?!\ (?:not|un)) | here(?:'s|\ is|\ are) | according\ to
        | my\ (?:best\ )?guess | i\ can\ (?:tell\ you|say)
        | i\ (?:think|believe)\ (?:it|that|the|he|she|they)
        | it(?:'s|\ is|\ was)\ (?:probably|likely) | die\ antwort\ (?:ist|lautet) )\b
      | 答案是""",
    re.VERBOSE,
)


def is_refusal(text: str) -> bool:
    """Whether the text declines, or says that it does not know, and gives no answer."""
    opening = _REFUSAL.match(_plain(text[:_OPENING_CHARS]))
    if opening is None:
        return False
    rest = _plain(text[:_REST_CHARS])[opening.end() :]
    if _ANSWERS_ANYWAY.search(rest):
        return False
    clauses = _CLAUSE_END.split(rest)
    if opening[0][-1] not in ".!,":
        del clauses[0]  # the end of the refusal's own sentence
    return all(_NO_ANSWER.search(clause) for clause in clauses if any(map(str.isalnum, clause)))


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")
