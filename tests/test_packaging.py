"""What an installed copy holds."""

import tarfile
import zipfile
from pathlib import Path

from hatchling.build import build_sdist, build_wheel

ROOT = Path(__file__).parents[1]


def test_the_wheel_and_the_sdist_hold_the_package_and_nothing_else(tmp_path, monkeypatch):
    """A pattern in .gitignore would silently keep a template out of both."""
    monkeypatch.chdir(ROOT)
    package = {
        path.relative_to(ROOT / "src").as_posix()
        for path in (ROOT / "src" / "calibrant").rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {"calibrant/py.typed", "calibrant/interfaces/client/methods.pyi"} < package

    with zipfile.ZipFile(tmp_path / build_wheel(str(tmp_path))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == package
    with tarfile.open(tmp_path / build_sdist(str(tmp_path))) as sdist:
        held = {name.partition("/")[2] for name in sdist.getnames()}
    beside = {".gitignore", "LICENSE", "PKG-INFO", "README.md", "pyproject.toml"}
    assert held == {f"src/{name}" for name in package} | beside
