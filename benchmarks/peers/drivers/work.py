"""What every driver is asked to do: python DRIVER BASE_URL TESTS_JSONL CONCURRENCY.

A driver runs in its peer's own environment, and fails unless every test was judged and passed.
"""

import json
import sys
from pathlib import Path

BASE_URL = sys.argv[1]
with Path(sys.argv[2]).open() as lines:
    TESTS = [json.loads(line) for line in lines]
CONCURRENCY = int(sys.argv[3])
RUBRIC = "The answer is polite."
KEY = "unused"


async def ask_target(client, question):
    """For the peers that leave the system's call to their user, who has an `openai` client."""
    messages = [{"role": "user", "content": question}]
    reply = await client.chat.completions.create(model="target", messages=messages)
    return reply.choices[0].message.content


def finish(passed_count):
    if passed_count != len(TESTS):
        sys.exit(f"Only {passed_count} of {len(TESTS)} tests were judged and passed.")
