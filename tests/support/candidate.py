"""A candidate that costs nothing to start: `python candidate.py PORT WEIGHTS`.

It behaves as the file `behaviour` in the working folder says, and records itself in `launches`.
"""

import fcntl
import json
import os
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

FOLDER = Path()


def behaviour():
    return (FOLDER / "behaviour").read_text() if (FOLDER / "behaviour").exists() else "good"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(503 if behaviour() == "sick" else 200, {})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number = request["messages"][-1]["content"].partition("Question <")[2].partition(">")[0]
        with (FOLDER / "asked").open("a") as asked:
            print(json.dumps(request["messages"]), file=asked)
        if behaviour() == "hangs":
            time.sleep(600)
        text = "nonsense" if behaviour() == "bad" else f"answer {number}"
        self.answer(200, {"choices": [{"message": {"content": text}}]})

    def answer(self, status, data):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())


if __name__ == "__main__":
    if behaviour() == "crashes":
        sys.exit("No room for the weights")
    fcntl.flock(os.open(f"{os.getpid()}.alive", os.O_CREAT), fcntl.LOCK_EX)
    HTTPServer.request_queue_size = 64
    server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    launch = {"pid": os.getpid(), "keeper": os.getppid(), "weights": sys.argv[2]}
    launch["files"] = sorted(path.name for path in Path(sys.argv[2]).glob("*"))
    with (FOLDER / "launches").open("a") as launches:
        print(json.dumps(launch), file=launches)
    server.serve_forever()
