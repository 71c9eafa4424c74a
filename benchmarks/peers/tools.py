"""The peers: how each is installed, apart from the others, and how it is given the work."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.bench import CONCURRENCY

DRIVERS = Path(__file__).parent / "drivers"
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "RAGAS_DO_NOT_TRACK": "true",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
}


@dataclass(frozen=True)
class Peer:
    name: str
    version: str
    home: Path

    def ensure_installed(self):
        marker = self.home / f"installed-{self.version}"
        if not marker.exists():
            print(f"Installing {self.name} {self.version} in {self.home}", file=sys.stderr)
            self.install()
            marker.touch()

    def variables(self, bench):
        """A new home folder each time, so that nothing is cached or left in the user's own."""
        path = f"{self.home / 'bin'}{os.pathsep}{os.environ['PATH']}"
        return NO_TELEMETRY | {"PATH": path, "HOME": mkdtemp(dir=bench.folder)}


@dataclass(frozen=True)
class PythonPeer(Peer):
    packages: tuple[str, ...]
    """The first is the peer itself, and gets its version."""
    driver: str
    start_up_arguments: tuple[str, ...]

    def install(self):
        itself, *others = self.packages
        subprocess.run([sys.executable, "-m", "venv", self.home], check=True)
        install = [self.home / "bin/pip", "install", "--quiet"]
        subprocess.run([*install, f"{itself}=={self.version}", *others], check=True)

    def start_up(self):
        program, *arguments = self.start_up_arguments
        return [str(self.home / "bin" / program), *arguments]

    def command(self, bench):
        work = [f"{bench.url}/v1", "tests.jsonl", str(CONCURRENCY)]
        return [str(self.home / "bin/python"), str(DRIVERS / self.driver), *work]


class Promptfoo(Peer):
    """It exits with 100 unless every test passed."""

    def install(self):
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", self.home]
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run([*create, *channel, "nodejs=24"], check=True)
        npm = ["micromamba", "run", "--prefix", self.home, "npm"]
        package = f"promptfoo@{self.version}"
        subprocess.run([*npm, "install", "--global", "--silent", package], check=True)

    def start_up(self):
        return [str(self.home / "bin/promptfoo"), "--help"]

    def command(self, bench):
        def provider(model):
            config = {"apiBaseUrl": f"{bench.url}/v1", "apiKey": "unused"}
            return {"id": f"openai:chat:{model}", "config": config}

        with (bench.folder / "tests.jsonl").open() as lines:
            tests = [{"vars": {"question": json.loads(line)["question"]}} for line in lines]
        config = {
            "prompts": ["{{question}}"],
            "providers": [provider("target")],
            "defaultTest": {
                "assert": [{"type": "llm-rubric", "value": "The answer is polite."}],
                "options": {"provider": provider("promptfoo-judge")},
            },
            "tests": tests,
        }
        (bench.folder / "promptfooconfig.json").write_text(json.dumps(config))
        flags = ["--no-cache", "--no-table", "--no-progress-bar", "-j", str(CONCURRENCY)]
        return [str(self.home / "bin/promptfoo"), "eval", *flags]


def peers_in(folder):
    def python_peer(name, version, packages, start_up):
        driver = f"with_{name.replace('-', '_')}.py"
        return PythonPeer(name, version, folder / name, packages, driver, start_up)

    return [
        python_peer(
            "ragas",
            "0.4.3",
            # It imports a module that later releases of this package lack.
            ("ragas", "langchain-community==0.4.1"),
            ("python", "-c", "import ragas"),
        ),
        Promptfoo("promptfoo", "0.126.0", folder / "promptfoo"),
        python_peer(
            "pydantic-evals",
            "2.82.0",
            ("pydantic-evals", "pydantic-ai-slim[openai]"),
            ("python", "-c", "import pydantic_evals"),
        ),
        python_peer("inspect", "0.3.298", ("inspect-ai", "openai"), ("inspect", "--help")),
        python_peer("deepeval", "4.3.1", ("deepeval",), ("deepeval", "--help")),
    ]
