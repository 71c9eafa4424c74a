"""The practical limit: the same two calls a test with aiohttp, each result appended to a file.

python bare_loop.py BASE_URL TESTS_JSONL CONCURRENCY
"""

import asyncio
import json
import sys
from pathlib import Path

import aiohttp


async def main(base_url, tests_path, concurrency):
    async def ask(model, content):
        body = {"model": model, "messages": [{"role": "user", "content": content}]}
        async with http.post(f"{base_url}/chat/completions", json=body) as reply:
            return (await reply.json())["choices"][0]["message"]["content"]

    async def worker():
        for line in tests:
            test = json.loads(line)
            answer = await ask("target", test["question"])
            prompt = f"Is the answer polite? Reply in JSON.\n{test['question']}\n{answer}"
            verdict = json.loads(await ask("judge", prompt))
            results.write(json.dumps({"id": test["id"], "answer": answer, **verdict}) + "\n")
            results.flush()

    with Path(tests_path).open() as tests, Path("bare-results.jsonl").open("w") as results:
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
            await asyncio.gather(*(worker() for _ in range(concurrency)))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], sys.argv[2], int(sys.argv[3])))
