"""A chat server for one model, on loopback: `python server.py PORT NAME BASE [ADAPTER]`.

It decodes greedily, and answers the requests that wait at one time as one batch.
"""

import gc
import json
import os
import sys
import threading
from concurrent.futures import Future
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

_LARGEST_BATCH = 16
_LARGEST_BATCH_TOKENS = 8192
_GATHER_SECONDS = 0.05
_LARGEST_BODY = 10_000_000
_DEFAULT_CAP = 512

Data = dict[str, Any]


class Asked(NamedTuple):
    prompt: list[int]
    cap: int
    reply: Future[list[int]]


class Model:
    def __init__(self, name: str, base: str, adapter: str | None = None) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer

        has_gpu = torch.cuda.is_available()
        model = AutoModelForCausalLM.from_pretrained(base, dtype="auto" if has_gpu else "float32")
        if adapter:
            from peft import PeftModel

            model = PeftModel.from_pretrained(model, adapter).merge_and_unload()
        self._name = name
        self._model = model.to("cuda" if has_gpu else "cpu").eval()
        self._tokenizer = AutoTokenizer.from_pretrained(base, padding_side="left")
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        ends = model.generation_config.eos_token_id
        self._ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._ends.discard(None)
        self._window = getattr(model.config, "max_position_embeddings", sys.maxsize)
        self._waiting: SimpleQueue[Asked] = SimpleQueue()
        self._tokenizing = threading.Lock()

    def read(self, request: Data) -> Asked:
        with self._tokenizing:
            prompt = self._tokenizer.apply_chat_template(
                request["messages"],
                tools=request.get("tools"),
                add_generation_prompt=True,
                return_dict=False,
            )
        if len(prompt) >= self._window:
            raise ValueError(f"The prompt exceeds the context length of {self._window} tokens.")
        cap = int(request.get("max_tokens") or request.get("max_completion_tokens") or _DEFAULT_CAP)
        return Asked(prompt, max(1, min(cap, self._window - len(prompt))), Future())

    def complete(self, asked: Asked) -> Data:
        self._waiting.put(asked)
        tokens = asked.reply.result()[: asked.cap]
        end = next((at for at, token in enumerate(tokens) if token in self._ends), None)
        with self._tokenizing:
            text = self._tokenizer.decode(tokens[:end], skip_special_tokens=True)
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": text},
            "finish_reason": "length" if end is None else "stop",
        }
        usage = {"prompt_tokens": len(asked.prompt), "completion_tokens": len(tokens[:end])}
        return {"model": self._name, "choices": [choice], "usage": usage}

    def generate_for_ever(self) -> None:
        while True:
            batch = self._next_batch()
            try:
                for asked, tokens in zip(batch, self._generate(batch), strict=True):
                    asked.reply.set_result(tokens)
            except Exception as error:
                for asked in batch:
                    asked.reply.set_exception(error)

    def _next_batch(self) -> list[Asked]:
        batch = [self._waiting.get()]
        while len(batch) < _LARGEST_BATCH:
            if len(batch) * max(len(asked.prompt) for asked in batch) > _LARGEST_BATCH_TOKENS:
                break
            try:
                batch.append(self._waiting.get(timeout=_GATHER_SECONDS))
            except Empty:
                break
        return batch

    def _generate(self, batch: list[Asked]) -> list[list[int]]:
        with self._tokenizing:
            prompts = self._tokenizer.pad(
                {"input_ids": [asked.prompt for asked in batch]}, return_tensors="pt"
            )
        output = self._model.generate(
            **prompts.to(self._model.device),
            max_new_tokens=max(asked.cap for asked in batch),
            do_sample=False,
            eos_token_id=sorted(self._ends),
            pad_token_id=self._tokenizer.pad_token_id,
        )
        replies: list[list[int]] = output[:, prompts["input_ids"].shape[1] :].tolist()
        return replies


class Server(ThreadingHTTPServer):
    request_queue_size = 1024
    model: Model


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        self._send(200, {}) if self.path == "/health" else self._refuse(404, "Not found.")

    def do_POST(self) -> None:
        if self.path != "/v1/chat/completions":
            return self._refuse(404, "Not found.")
        try:
            size = int(self.headers["Content-Length"])
            if not 0 < size <= _LARGEST_BODY:
                return self._refuse(413, f"A request has 1 to {_LARGEST_BODY:,} bytes.")
            asked = self.server.model.read(json.loads(self.rfile.read(size)))
        except Exception as error:  # A chat template may raise anything.
            return self._refuse(400, f"{type(error).__name__}: {error}")
        try:
            completion = self.server.model.complete(asked)
        except Exception as error:
            return self._refuse(500, f"{type(error).__name__}: {error}")
        return self._send(200, completion)

    def _refuse(self, status: int, message: str) -> None:
        self._send(status, {"error": {"message": message}})

    def _send(self, status: int, data: Data) -> None:
        body = json.dumps(data).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def serve(port: int, name: str, base: str, adapter: str | None = None) -> None:
    model = Model(name, base, adapter)
    with Server(("127.0.0.1", port), Handler) as server:
        server.model = model
        threading.Thread(target=server.serve_forever, daemon=True).start()
        model.generate_for_ever()


if __name__ == "__main__":
    gc.set_threshold(200_000)  # The libraries make millions of objects as they load.
    serve(int(sys.argv[1]), *sys.argv[2:])
