"""Ends every run with one line that counts the unit and end-to-end tests together."""
from collections import Counter

import pytest


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if not reporter or hasattr(config, "workerinput") or not reporter.stats:
        return

    def tests(*outcomes):
        return {report.nodeid: report for outcome in outcomes
                for report in reporter.stats.get(outcome, [])}

    failed, skipped = tests("failed", "error"), tests("skipped", "xfailed")
    # A cmocka program is one test to pytest, and reports how many it holds.
    counts = [dict(report.user_properties) for name, report in tests("passed").items()
              if name not in failed]
    passes = sum(count.get("passed", 1) for count in counts)
    skips = len(skipped) + sum(count.get("skipped", 0) for count in counts)
    sequences = sum((Counter(dict(report.user_properties).get("sequences"))
                     for report in tests("passed", "failed").values()), Counter())
    if sequences:
        kinds = "equal", "conflict named", "silently different"
        reporter.write_line("Sequences of writes: " + ", ".join(
            f"{sequences[kind]} {kind}" for kind in kinds))
    reporter.write_line(f"{passes} passed, {len(failed)} failed, {skips} skipped")
