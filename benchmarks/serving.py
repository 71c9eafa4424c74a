"""What the chat endpoint saves by keeping a release ready, against building it for each question.

Both answer through one server on loopback, from the same `rag` release with no model, so all the
time is Calibrant's own. `POST ask` is the one that builds. Run: python -m benchmarks.serving
"""

import http.client
import json
import random
import threading
import time
from statistics import median

from benchmarks.scratch import scratch_caller
from calibrant.domain.access import SCOPES
from calibrant.domain.system import RagSpec
from calibrant.features.releases.versions import release_system
from calibrant.features.workspaces.keys import create_key
from calibrant.interfaces.server.app import create_app
from calibrant.interfaces.server.serving import listen, server_for

DOCUMENTS = 500
QUESTIONS = 30


def main() -> None:
    chance = random.Random(0)
    vocabulary = ["".join(chance.choices("abcdefghiklmnoprstu", k=7)) for _ in range(5000)]

    def sentence() -> str:
        return " ".join(chance.choices(vocabulary, k=10)).capitalize() + ". "

    with scratch_caller() as caller:
        folder, workspace = caller.folder, caller.workspace
        (folder / "docs").mkdir()
        for number in range(DOCUMENTS):
            text = "".join(sentence() for _ in range(100))
            (folder / "docs" / f"{number}.txt").write_text(text, encoding="utf-8")
        with listen("127.0.0.1", 0) as listener:
            spec = RagSpec(type="rag", documents="docs")
            release_system(caller, "docs", spec)
            headers = {"Authorization": f"Bearer {create_key(workspace, SCOPES, None).key}"}
            server = server_for(create_app(workspace.database, folder))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            connection = http.client.HTTPConnection(*listener.getsockname())

            def milliseconds(path: str, body: object) -> float:
                started = time.perf_counter()
                connection.request("POST", path, json.dumps(body), headers)
                response = connection.getresponse()
                content = response.read()
                assert response.status == 200, content
                return (time.perf_counter() - started) * 1000

            kept, built = [], []
            try:
                for question in (sentence() for _ in range(QUESTIONS)):
                    messages = [{"role": "user", "content": question}]
                    kept.append(milliseconds("/v1/chat/completions", {"messages": messages}))
                    built.append(milliseconds("/api/v1/qa/ask", {"question": question}))
            finally:
                connection.close()
                server.should_exit = True
                thread.join()
    print(f"{DOCUMENTS} documents, the median of {QUESTIONS} questions")
    print(f"kept ready       {median(kept):7.1f} ms (the first took {kept[0]:.0f})")
    ratio = median(built) / median(kept)
    print(f"built each time  {median(built):7.1f} ms, {ratio:.0f} times as long")


if __name__ == "__main__":
    main()
