"""How often Auto-Fix claims a gain, when its proposer's edits change nothing but noise.

Whole loops run on a real store. Each answer is right by the toss of a seeded coin, so some prompts
look better on the tests that chose them. Where `lift` is above 0, every edit truly helps by that
much, which shows what the caution costs.

    python -m benchmarks.autofix_noise [RUNS]
"""

import json
import logging
import random
import sys
from statistics import fmean

from benchmarks.scratch import scratch_caller
from calibrant.domain.autofix import AutoFixLoop
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.autofix import start_auto_fix_loop_file
from tests.support.model_server import ModelServer, Request

BOT = """
import random
from collections import Counter

asked = Counter()

def answer(question, prompt, world, lift):
    chance = 0.5 + (lift if prompt != "Answer." else 0)
    asked[key := f"{world} {lift} {prompt} {question}"] += 1
    return "yes" if random.Random(f"{key} {asked[key]}").random() < chance else "no"
"""


def rewording(request: Request) -> str:
    mark = "".join(random.Random(request.text).choices("abcdefgh", k=12))
    return json.dumps({"reasoning": "Other words.", "prompt": f"Answer, {mark}."})


def simulate(caller: Caller, runs: int, test_count: int, lift: float = 0) -> list[AutoFixLoop]:
    (caller.folder / "coin_bot.py").write_text(BOT)
    path, loops = caller.folder / "suite.json", []
    tests = [{"question": f"Case {n}", "references": ["yes"]} for n in range(test_count)]
    with ModelServer(rewording) as server:
        free = {"input": 0, "output": 0}
        for seed in range(runs):
            parameters = {"prompt": "Answer.", "world": seed, "lift": lift}
            bot = {"type": "python", "target": "coin_bot:answer", "parameters": parameters}
            suite = {
                "name": "noise",
                "tests": tests,
                "models": {"m": {"model": "m", "base_url": server.base_url, "price": free}},
                "systems": {f"bot-{seed}": bot},
                "scorers": ["exact-match"],
            }
            path.write_text(json.dumps(suite))
            options = {"proposer": "m", "review": False, "seed": seed}
            loops.append(start_auto_fix_loop_file(caller, path=path, **options))
    return loops


def main() -> None:
    logging.disable(logging.WARNING)
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    print("tests  lift  runs  kept an edit  gain on tuning tests  held-out gain  claimed a gain")
    with scratch_caller() as caller:
        for test_count, lift, count in ((60, 0, runs), (60, 0.4, max(runs // 5, 1))):
            loops = simulate(caller, count, test_count, lift)
            first, last = ([loop.iterations[at] for loop in loops] for at in (0, -1))
            seeming = fmean(i.score_after for i in last) - fmean(i.score_before for i in first)
            claims = sum(loop.held_out.verdict == "gain" for loop in loops)
            print(
                f"{test_count:5}  {lift:4}  {count:4}  {fmean(bool(x.kept) for x in loops):12.0%}  "
                f"{seeming:+20.3f}  {fmean(x.held_out.gain for x in loops):+13.3f}  "
                f"{claims:6} ({claims / count:.1%})",
                flush=True,
            )


if __name__ == "__main__":
    main()
