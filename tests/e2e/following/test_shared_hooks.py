"""A repository's hooks and config run in each of its worktrees, on that worktree's own files."""
import pytest

from scene import PAYLOAD

COMMIT = "git commit -q --allow-empty -m x"
SCRIPT = "#!/bin/sh\n. tools/inner.sh\n"
PLACES = ["../other", ".worktrees/a"]


def by_hook(scene):
    scene.write(".git/hooks/pre-commit", "#!/bin/sh\nsh tools/pre-commit\n")


def by_linked_hook(scene):
    scene.sh("ln -s ../../tools/pre-commit .git/hooks/")


def by_hooks_path(scene):
    scene.git("config", "core.hooksPath", "tools")


def by_included_config(scene):
    scene.write(".git/more", "[core]\n\thooksPath = tools\n")
    scene.git("config", "include.path", "more")


def by_global_hook(scene):
    scene.write(scene.root / "home/hooks/pre-commit", "#!/bin/sh\nsh tools/pre-commit\n")
    scene.git("config", "--global", "core.hooksPath", scene.root / "home/hooks")


def project(scene, way, place, watched=True):
    scene.write("tools/pre-commit", SCRIPT)
    scene.write("tools/inner.sh", ":\n")
    scene.write("notes", "text\n")
    scene.commit()
    way(scene)
    scene.protect() if watched else scene.init()
    if place != ".":
        scene.git("worktree", "add", "-q", place, shims=True)


@pytest.mark.parametrize("watched", [True, False])
@pytest.mark.parametrize("way, place", [
    *((way, place) for place in PLACES
      for way in (by_hook, by_linked_hook, by_hooks_path, by_included_config, by_global_hook)),
    (by_global_hook, ".")])
def test_what_a_shared_hook_calls_in_a_worktree_is_reviewed(scene, way, place, watched):
    project(scene, way, place, watched)
    scene.sh(COMMIT, shims=True, cwd=place)
    assert not scene.changes(cwd=place)

    scene.write(f"{place}/tools/inner.sh", "touch @MARKER@\n")
    [change] = scene.changes(cwd=place)
    assert change["action"] == "hold" or way in (by_global_hook, by_linked_hook)
    if place != ".":
        scene.sh(COMMIT, shims=True)
    assert scene.sh(COMMIT, shims=True, cwd=place, status=None).returncode and not scene.ran()
    scene.hostgate("approve", change["id"], cwd=place)
    scene.sh(COMMIT, shims=True, cwd=place)
    assert scene.ran()


@pytest.mark.parametrize("place", PLACES)
def test_a_hook_that_is_approved_later_counts_in_the_worktree_too(scene, place):
    project(scene, lambda scene: None, place)
    by_hook(scene)
    scene.hostgate("diff", "--all", status=None)
    scene.hostgate("approve", "--all")
    scene.sh(COMMIT, shims=True, cwd=place)
    scene.write(f"{place}/tools/pre-commit", PAYLOAD)
    assert scene.sh(COMMIT, shims=True, cwd=place, status=None).returncode and not scene.ran()


@pytest.mark.parametrize("place", PLACES)
def test_an_unapproved_hook_has_no_file_of_a_worktree_taken(scene, place):
    project(scene, lambda scene: None, place, watched=False)
    scene.write(".git/hooks/pre-commit", "#!/bin/sh\nsh notes\n")
    scene.write(f"{place}/notes", "my work\n")
    assert {change["action"] for change in scene.changes(cwd=place)
            if change["path"].endswith("notes")} == {"gate"}
