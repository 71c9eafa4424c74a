"""A stand-in for the OpenAI chat API: python -m benchmarks.stand_in_server LATENCY_SECONDS.

It prints its port, and `GET /calls` says how many completions it has been asked for.
"""

import asyncio
import json
import sys

from aiohttp import web

REASON = "The answer gives the same period."


def completion(model, content=None, **message):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": "stop",
    }
    return json.dumps(
        {
            "id": "stand-in",
            "object": "chat.completion",
            "created": 1,
            "model": model,
            "choices": [choice],
            "usage": {"prompt_tokens": 120, "completion_tokens": 30, "total_tokens": 150},
        }
    ).encode()


PASSED = json.dumps({"reason": REASON, "pass": True, "score": 1})
AS_TOOL_CALL = {"name": "final_result", "arguments": PASSED}
# Each tool asks for its verdict in a form of its own, so each has a judge of its own.
MESSAGES = {
    "target": {"content": "You can return any item within 30 days for a full refund."},
    "judge": {"content": json.dumps({"reasoning": REASON, "score": 1})},
    "ragas-judge": {"content": json.dumps({"reason": REASON, "value": "pass"})},
    "promptfoo-judge": {"content": PASSED},
    "pydantic-evals-judge": {
        "tool_calls": [{"id": "1", "type": "function", "function": AS_TOOL_CALL}]
    },
    "inspect-judge": {"content": f"{REASON}\nGRADE: C"},
    "deepeval-judge": {"content": json.dumps({"reason": REASON, "score": 10})},
}
REPLIES = {model: completion(model, **message) for model, message in MESSAGES.items()}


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
