import pytest

_MEANING = """\
This test opens what an earlier version stored, as its users will after upgrading. If your change
made it fail, keep reading the old form beside the new, or add a migration. Do not write a released
folder again. See docs/stability.md."""


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and "kept" in getattr(item, "fixturenames", ()):
        report.sections.append(("What this failure means", _MEANING))
    return report
