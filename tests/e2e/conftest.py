"""Fixtures for the end-to-end tests. scene.py has what a scene can do.

    /usr/bin/python3 -m pytest tests/e2e/watcher/test_watch.py -k overflow

HOSTGATE_BUILD          the folder with the programs (build)
HOSTGATE_TOOLS          the folder that tests/install-packages fills (build/tools)
HOSTGATE_REQUIRE_TOOLS  if 1, a missing tool fails a test instead of skipping it
HOSTGATE_ALL_AGENTS     if 1, all five real agents are driven, and not just one
HOSTGATE_SHARE          N runs only every Nth end-to-end test, from a start that HOSTGATE_TURN gives
HOSTGATE_CASES          N runs every end-to-end test, but only every Nth of its cases, likewise
"""
import collections
import contextlib
import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("enforcing", "real_agents", "sandboxing", "scene")

from sandboxing import furnish  # noqa: E402
from scene import TOOLS, Scene, missing  # noqa: E402


def is_end_to_end(item):
    return Path(__file__).parent in item.path.parents


def some_cases(items, step, turn):
    """Keeps at least one case of each test."""
    cases = collections.defaultdict(list)
    for item in items:
        cases[item.nodeid.partition("[")[0]].append(item)
    kept = {item for group in cases.values() for item in group[turn % min(step, len(group))::step]}
    return [item for item in items if item in kept or not is_end_to_end(item)]


def pytest_collection_modifyitems(items):
    if os.environ.get("HOSTGATE_ALL_AGENTS") != "1":
        items[:] = [item for item in items if not item.get_closest_marker("all_agents")]
    share, turn = int(os.environ.get("HOSTGATE_SHARE", 1)), int(os.environ.get("HOSTGATE_TURN", 0))
    items[:] = [item for number, item in enumerate(items)
                if not is_end_to_end(item) or (number + turn) % share == 0]
    items[:] = some_cases(items, int(os.environ.get("HOSTGATE_CASES", 1)), turn)


@pytest.fixture(params=["system-git", "current-git"])
def git_version(request):
    """A test that takes this runs twice, and the second time its scenes use a current git."""
    if request.param == "system-git":
        return None
    git = TOOLS / "conda/git/bin/git"
    if not git.exists():
        missing("a current git")
    return git


@pytest.fixture
def new_scene(request):
    """Makes scenes that share nothing, such as one with hostgate and one without."""
    git = request.getfixturevalue("git_version") if "git_version" in request.fixturenames else None
    with contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(contextlib.closing(Scene(git)))


@pytest.fixture
def scene(new_scene):
    return new_scene()


@pytest.fixture
def box(scene):
    """A scene for `hostgate run`, whose registered workspace has a few committed files."""
    return furnish(scene)
