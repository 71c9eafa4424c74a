"""A stand-in for the OpenAI chat API: python -m benchmarks.stand_in_server LATENCY_SECONDS.

It prints its port, and `GET /calls` says how many completions it has been asked for.
"""

import asyncio
import json
import sys

from aiohttp import web


def completion(model, content):
    return json.dumps(
        {
            "model": model,
            "choices": [
                {"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
            ],
            "usage": {"prompt_tokens": 120, "completion_tokens": 30, "total_tokens": 150},
        }
    ).encode()


REPLIES = {
    "target": completion("target", "You can return any item within 30 days for a full refund."),
    "judge": completion(
        "judge", json.dumps({"reasoning": "The answer gives the same period.", "score": 1})
    ),
}


async def serve(latency):
    calls = 0

    async def handle(request):
        nonlocal calls
        if request.method == "GET":
            return web.Response(text=str(calls))
        model = json.loads(await request.read())["model"]
        calls += 1
        if latency:
            await asyncio.sleep(latency)
        return web.Response(body=REPLIES[model], content_type="application/json")

    runner = web.ServerRunner(web.Server(handle, access_log=None, handler_cancellation=True))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1])))
