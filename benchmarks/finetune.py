"""Really trains SmolLM2-135M-Instruct on an exported run, to follow an answer format.

A scripted teacher answers with JSON, and is wrong on one test in ten. Training is killed once with
SIGKILL, and resumed. Then the tuned model, the base model and a damaged copy each meet the gate.

    python -m benchmarks.finetune [--threads 1]
"""

import argparse
import json
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.scratch import scratch_environment

BASE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CITIES = """Lisbon Oslo Cairo Lima Dublin Madrid Vienna Tokyo Paris Rome Berlin Prague Athens Boston
Denver Sydney Delhi Seoul Geneva Milan London Moscow Chicago Toronto Warsaw Munich Naples Venice
Dallas Miami Seattle Houston Nairobi Lagos Manila Jakarta Bangkok Beijing Osaka Mumbai Istanbul
Brussels Helsinki Stockholm Glasgow Budapest Havana Santiago Montreal Melbourne"""
PEOPLE = ("Ana", "Tom", "Mia", "Leo", "Eva", "Sam", "Ben")
DOINGS = ("moved to", "flew to", "lives in", "works in")
PROMPT = "Name the city."

TEACHER = """
import json, zlib

def answer(question):
    city = question.split()[-1].rstrip(".")
    return city if zlib.crc32(question.encode()) % 10 == 0 else json.dumps({"city": city})
"""
SETTINGS = """
[finetune.backends.local]
type = "local"
threads = {threads}
checkpoint_seconds = 10

[finetune.launchers.builtin]
type = "builtin"
threads = {threads}
max_output_tokens = 12
"""


def write_project(folder: Path, city_count: int, tests_per_city: int, threads: int) -> None:
    """Tests are grouped by city, so the gate asks only about cities that training never named."""
    rng = random.Random(0)
    tests = [
        {
            "question": f"{rng.choice(PEOPLE)} {doing} {city}.",
            "references": [json.dumps({"city": city})],
            "group": city,
        }
        for city in CITIES.split()[:city_count]
        for doing in rng.sample(DOINGS, tests_per_city)
    ]
    suite = {
        "name": "cities",
        "tests": tests,
        "systems": {"teacher": {"type": "python", "target": "city_teacher:answer"}},
        "scorers": [
            "exact-match",
            {"type": "json-schema", "schema": {"required": ["city"], "type": "object"}},
        ],
    }
    (folder / "suite.json").write_text(json.dumps(suite))
    (folder / "city_teacher.py").write_text(TEACHER)
    (folder / "calibrant.toml").write_text(SETTINGS.format(threads=threads))


def damage(adapter: Path) -> None:
    """As a faulty merge or conversion might: each update ends up with the wrong sign."""
    from safetensors.numpy import load_file, save_file

    path = adapter / "adapter_model.safetensors"
    weights = load_file(path)
    save_file({name: -each if "lora_B" in name else each for name, each in weights.items()}, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    threads = parser.parse_args().threads
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_project(folder, city_count=50, tests_per_city=4, threads=threads)
        environment = scratch_environment(folder / ".calibrant")
        program = [sys.executable, "-m", "calibrant"]

        def calibrant(*arguments: str) -> tuple[int, dict]:
            ended = subprocess.run(
                [*program, *arguments, "--json"],
                cwd=folder,
                env=environment,
                stdout=subprocess.PIPE,
            )
            return ended.returncode, json.loads(ended.stdout)

        [teacher] = calibrant("run", "suite.json")[1]["runs"]
        train = ["train-from-qa", teacher["id"], "--base-model", BASE_MODEL, "--prompt", PROMPT]
        train += ["--hold-out", "0.3", "--epochs", "1", "--learning-rate", "0.001", "--rank", "8"]
        with subprocess.Popen([*program, *train], cwd=folder, env=environment) as first_try:
            while first_try.poll() is None and not any(folder.glob(".calibrant/**/whole")):
                time.sleep(0.5)
            first_try.kill()
        code, tuned = calibrant("tasks", "resume")
        verdicts = {"tuned": (code, tuned["gate"])}
        gate = ["post-finetune-qa", "cities", "--finetune", "last", "--weights"]
        verdicts["base"] = calibrant(*gate, BASE_MODEL)
        calibrant("finetunes", "fetch", "last", "--out", "damaged")
        damage(folder / "damaged")
        verdicts["damaged"] = calibrant(*gate, "damaged")

        print(f"teacher {teacher['score']:.3f} on {teacher['testCount']} tests")
        print(tuned["trainingSet"]["skippedByReason"], tuned["training"], sep="\n")
        for label, (code, report) in verdicts.items():
            comparison = report["comparison"]
            low, high = comparison["interval"]
            first = calibrant("results", report["runId"])[1]["results"][0]["answer"]
            print(
                f"{label:8} exit {code}  score {report['score']:.3f} on {report['testCount']} tests"
                f"  minus teacher {comparison['difference']:+.3f} ({low:+.3f} to {high:+.3f})"
                f"  {first!r}"
            )
    assert [code for code, _ in verdicts.values()] == [0, 1, 1]


if __name__ == "__main__":
    main()
