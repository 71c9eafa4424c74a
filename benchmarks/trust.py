"""Publishing and verifying a large run: python -m benchmarks.trust [RESULT_COUNT].

Each result has an answer of 300 characters, two contexts of 500 and two scores. Each step is a
process of its own, and its peak memory is what counts.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.bench import CALIBRANT, Bench

TARGET_MEGABYTES = 300


def write_answers(path, count):
    with path.open("w") as file:
        for number in range(count):
            row = {
                "question": f"How long do I have to return order {number}?",
                "references": ["30 days"],
                "answer": f"You have {30 + number % 3} days. " + "We are glad to help. " * 13,
                "contexts": [f"Returns, part {number % 97 + n}. " * 28 for n in range(2)],
            }
            file.write(json.dumps(row) + "\n")


def main(count):
    with TemporaryDirectory() as name:
        folder = Path(name)
        bench = Bench(folder, "http://127.0.0.1", 0)

        def step(*arguments):
            return bench.measure([*CALIBRANT, *arguments], new_store=False)

        write_answers(folder / "answers.jsonl", count)
        graded = step("grade", "answers.jsonl", "--scorer=exact-match", "--scorer=numeric")
        (folder / "key.pem").write_bytes(step("trust", "key").output)
        steps = {
            "publish": step("trust", "publish", "last", "--out", "bundle"),
            "verify": step("verify", "bundle", "--key", "key.pem"),
            "share": step("trust", "share", "last", "--yes"),
        }
        size = sum(path.stat().st_size for path in (folder / "bundle").rglob("*")) / 1e6
    print(f"{count:,} results, a bundle of {size:.0f} MB (target: under {TARGET_MEGABYTES} MB)")
    for title, (seconds, megabytes, _) in steps.items():
        print(f"{title}: peak {megabytes:.0f} MB, {seconds / graded.seconds:.2f}x grading's time")
    return max(each.megabytes for each in steps.values()) >= TARGET_MEGABYTES


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100_000))
