"""What is measured, by its job. A command is written as typed, and a page as a request.

The job is what the user asked for, however the code goes about it. Names in braces
are those that `building.py` gives. Files are written under `out/`.
"""

import re
from typing import NamedTuple

from calibrant.interfaces.cli.root import Commands
from calibrant.interfaces.web.page import all_pages

_CONSTANT = """
init out/new
scorers
schema
cancel {queued}
suites show support
suites create new
suites add-tests support one.jsonl
releases show prompt@3
releases diff prompt@3 prompt@4
releases activate prompt@3
releases rollback prompt
releases create nightly.yaml
ask prompt Where?
collections delete docs-1
ratings retract {rating}
feedback add {result} --comment Unclear.
feedback dismiss {remark}
feedback accept {remark}
loops list
suites edit support --threshold 0.5
loops show {loop}
loops apply {loop}
searches list
searches show {search}
searches apply {search} --trial 1
tasks list
tasks show {audit}
tasks cancel {paused}
tasks resume {paused} --background
loops review {reviewed} --finish --background
arena ask Where? --preset live
arena show {impression}
arena impressions --preset live
arena conversations
arena redaction
arena promote suite-0 {picked}
arena confirm suite-0 {promoted}
arena rollback --preset live
arena presets create new prompt@1
finetunes list
finetunes show {finetune}
finetunes gates
finetunes choices
finetunes sets
finetunes delete-set {training_set}
finetunes fetch {finetune} --out out/adapter
trust key
trust withdraw {trust_run}
trust delete {trust_run}
external-use tuning
external-target-add --name new --url {outside}/v1/chat/completions --model theirs \
    --api-key-env RIVAL_KEY --i-may-send-these-questions
external-target-remove {target}
external-runs nightly --limit 20
external-run-get {external}
keys create
keys revoke {key}
members add new
members remove user-1
invitations create new
invitations revoke {invitation}
webhooks create {outside}/new
webhooks list
webhooks deliveries {webhook}
webhooks ping {webhook}
GET /
POST /runs/{queued}/cancel
GET /suites/{suite}
GET /suites/{suite}/scorers
GET /suites/{nightly}/history
GET /suites/{promoted_to}/references
POST /suites/{suite}/tests question=Why?
POST /suites/{suite}/tests/upload file=@one.jsonl
POST /suites/{suite}/tests/remove test=t1
POST /suites/{promoted_to}/references/{promoted} reference=Yes
POST /suites/{suite}/grading threshold=0.5
POST /suites/{suite}/scorers type=answer-match
GET /rate
POST /rate/feedback testResultId={result} kind=bad-question comment:=null
POST /calibration/feedback ids={remark} decision=dismiss
GET /calibration/improvements/{improvement}
POST /tasks/{paused}/cancel
POST /tasks/{paused}/resume
GET /vote
POST /vote question=Where? preset={preset}
GET /vote/{impression}
POST /arena name=new variants=prompt@1
GET /arena/conversations
POST /arena/promote suite={promoted_to} impression={picked}
POST /leaderboards/{preset}/rollback
GET /loops
GET /loops/{loop}
GET /loops/{loop}/patches
POST /loops/{reviewed}/cancel
POST /loops/{reviewed}/review finish=on
POST /loops/{loop}/apply
POST /loops/{loop}/roll-back
GET /searches
GET /searches/{search}
POST /searches/{search}/apply trial=1
GET /audits
GET /audits/{audit}
GET /finetunes/{finetune}
GET /finetunes/gates/{gate}
GET /trust-runs/{trust_run}
POST /trust-runs/{trust_run}/withdraw
GET /people
POST /people user=new
POST /people/{invitation}/revoke
GET /trust-runs/{trust_run}/file?name=manifest.dsse.json
"""
_DELETION = """
runs delete {earlier}
suites delete support
arena presets delete live
webhooks delete {webhook}
clear-cache
POST /runs/{earlier}/delete
POST /suites/{suite}/delete
POST /arena/{preset}/delete
"""
_TALLY = """
GET /suites/{suite}/routes
runs list
runs list --suite support
runs show {run}
results {run} --limit 20
results {run} --only failed --tag topic-1 --limit 20
ratings default-judges
arena pick {impression} A
arena judge --preset live
arena presets show live
arena presets edit live --timeout 5
GET /runs
GET /runs?suite=support
GET /runs/{run}
GET /runs/{run}?only=failed&tag=topic-1
GET /results/{result}
POST /vote/{impression} winner=A
GET /arena/{preset}/picks
POST /arena/{preset}/settings variants=prompt@1 variants=prompt@2
POST /arena/{preset}/judge
GET /leaderboards/{preset}/changes
GET /finetunes
GET /finetunes/gates
GET /finetunes/sets
GET /trust-runs
report {run} --format markdown
"""
_LISTING = """
suites list
GET /suites
releases list
collections list
collections show handbook
arena references suite-0
external-targets
keys list
members list
invitations list
trust list
feedback list
ratings list
arena changes --preset live
GET /arena/{preset}/settings
arena presets list
GET /arena
GET /leaderboards
GET /leaderboards/{preset}/graduation?suite={tuning}
"""
_STREAM = """
run suite.yaml
report {run} --format csv --out out/report.csv
GET /finetunes/sets/{training_set}/{part}
"""
_DIGEST = """
grade answers.jsonl --scorer exact-match
estimate suite.yaml
estimate-run --suite support
gate {run} --baseline {earlier}
retry {run}
rescore {run} --scorer answer-match
compare {run} {earlier}
route-performance support
suites copy support --name copy
suites import suite.yaml --name imported
generate docs --out out/tests.jsonl --no-model --count 20
index docs
calibrate scores.jsonl
ratings sheet --run {run} --rater new --out out/sheet.csv
ratings import ratings.csv --rater new
ratings agreement --run {run}
ratings report support
ratings add-judges {run} --judge small
improve-judge support --proposer proposer --max-cost 9 --review
quick-start docs --no-model --count 20 --max-iterations 1
autofix tuning.yaml --proposer proposer --max-iterations 1 --max-cost 9 --no-review
autorag rag.yaml --trials 3 --method grid
audit rag.yaml
arena import-picks picks.jsonl --preset live
arena import-conversations chats.jsonl
arena candidates --preset live
arena erase --end-user visitor-1
arena leaderboard --preset live
arena rank votes.jsonl
arena run tuning --preset live
arena graduate tuning --preset live --allow-uncalibrated
export-sft {run} --out out/train.jsonl
export-pairs --out out/pairs.jsonl
train-from-qa {run} --no-gate
post-finetune-qa tuning --model small --baseline {tuning_run} --margin 1
trust publish {run} --out out/bundle
trust download {trust_run} --out out/bundle
trust share {trust_run} --yes
verify bundle --key key.pem
external-run tuning --target rival --answers rival.jsonl --confirm-cost
external-run-live rag --target-id {target} --confirm-cost
external-run-compare {external} --against release:{tuning_run}:tuning@1
GET /compare?run={run}&against={earlier}
POST /runs/{run}/retry
POST /suites file=@tests.jsonl
POST /suites/{suite}/start
GET /suites/{suite}/routes
GET /calibration?suite_id={suite}
POST /calibration/sheet file=@ratings.csv
POST /calibration/judges runs={run} judge=small
POST /calibration/rescore suite_id={tuning} runs={tuning_run}
POST /calibration/improvements suite_id={suite} proposer=proposer max_cost_usd=9
GET /arena/{preset}
GET /leaderboards/{preset}
POST /leaderboards/{preset}/graduation suite={tuning}
POST /leaderboards/{preset}/run suite={tuning}
GET /loops/new?suite={suite}
POST /loops suite={suite} confirm_cost=true
POST /searches suite_id={rag}
POST /audits suite={rag}
POST /finetunes run={run} launcher=lora
POST /finetunes/gates suite={suite} model=small
POST /finetunes/sets run={run}
POST /trust-runs run={run}
POST /trust-runs/{trust_run}/share confirmation={confirmation}
arena prefilter tuning Where? --preset live
suggest {run} --model proposer
"""
_IN_STEP = """
GET /suites/{suite}/start
results {run} --json
report {run} {earlier} --format html --out out/report.html
report {run} --format json --out out/report.json
report {run} --format junit --out out/report.xml
suites export support --out out/suite.yaml
ratings export --out out/ratings.csv
GET /runs/{run}/report
GET /suites/{suite}/export
GET /calibration/ratings
"""


class Excess(NamedTuple):
    """Entries that cost more than their job needs. They must still keep the bounds of `held_to`."""

    job: str
    held_to: str
    cause: str
    lines: tuple[str, ...]


KNOWN_EXCESSES = [
    Excess(
        job="tally",
        held_to="digest",
        cause="Each choice of cards reads every rating of the run's answers.",
        lines=(
            "GET /rate/cards?run_id={run}",
            "POST /rate/ratings testResultId={result} score:=1",
            "POST /rate/skips testResultId={result} scorerKey:=null",
            "POST /rate/undo testResultId={result} scorerKey:=null",
            "GET /calibration/sheet?suite_id={suite}&rater_id=new&limit=50",
        ),
    ),
    Excess(
        job="tally",
        held_to="digest",
        cause="A command reads the whole run, to tell which answers are on offer.",
        lines=(
            "ratings next --run {run}",
            "ratings add {result} 1",
            "ratings skip {result}",
        ),
    ),
]
ENTRIES = [
    (job, line)
    for job, lines in {
        "constant": _CONSTANT,
        "tally": _TALLY,
        "deletion": _DELETION,
        "listing": _LISTING,
        "stream": _STREAM,
        "digest": _DIGEST,
        "in step": _IN_STEP,
    }.items()
    for line in lines.strip().splitlines()
] + [(excess.job, line) for excess in KNOWN_EXCESSES for line in excess.lines]
EXEMPT = {
    "serve": "It runs until it is stopped. Its pages are measured.",
    "view": "It runs until it is stopped. Its pages are measured.",
    "mcp": "It runs until it is stopped, and calls the operations that commands call.",
    "worker": "It runs until it is stopped. `benchmarks.workers` measures it.",
    "finetunes serve": "It runs until it is stopped, and reads only one adapter.",
}


def is_page(line):
    return line.startswith(("GET ", "POST "))


def unaccounted_for():
    """Commands and pages that have neither an entry nor an exemption."""
    known = {*_command_names(Commands(name="calibrant")), *(_shape(p.name) for p in all_pages())}
    lines = (_shape(line) for _, line in ENTRIES)
    return sorted(known - {_subject(line, known) for line in lines} - EXEMPT.keys())


def _command_names(group):
    for name in group.commands:
        command = group.get_command(None, name)
        if hasattr(command, "commands"):
            yield from (f"{name} {inner}" for inner in _command_names(command))
        else:
            yield name


def _shape(line):
    """Without a query, and without the names of fields."""
    return re.sub(r"\?\S*", "", re.sub(r"{\w+}", "{}", line))


def _subject(line, known):
    return max((name for name in known if f"{line} ".startswith(f"{name} ")), key=len, default=None)
