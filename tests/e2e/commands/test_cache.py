"""The cache of what scripts call saves time, and does nothing else."""
import os
import random
import shlex

import pytest

from sandboxing import furnish, inside
from scene import PAYLOAD

# Short texts are not cached.
HOOK = "#!/bin/sh\n./tools/check\n" + "# padding\n" * 100


@pytest.fixture
def project(scene):
    scene.write(".githooks/pre-commit", HOOK)
    scene.write("Makefile", "all:\n\t./.githooks/pre-commit\n")
    scene.write("tools/check", "#!/bin/sh\n")
    scene.commit()
    scene.write("tools/check", PAYLOAD)
    scene.commit()
    return scene


def answers(scene, **options):
    return (scene.hostgate("scan", "--json", **options).stdout,
            scene.hostgate("report", "--json", "HEAD~..HEAD", status=1, **options).stdout)


def test_a_stateless_command_makes_no_state_folder(project):
    assert all("tools/check" in answer for answer in answers(project))
    assert not (project.home / ".local").exists()


def test_commands_commits_and_worktrees_share_it(project):
    cold = answers(project)
    project.state.mkdir(mode=0o700, parents=True)
    assert answers(project) == cold
    cache = project.state / "cache"
    os.utime(cache, (0, 0))

    assert answers(project) == cold
    project.git("worktree", "add", "-q", project.root / "other")
    assert "tools/check" in project.hostgate("scan", project.root / "other").stdout
    project.init()
    assert cache.stat().st_mtime == 0


@pytest.mark.parametrize("damage", ["callee renamed", "cut short", "noise", "a folder"])
def test_damage_hides_no_call(project, damage):
    project.write("tools/check", "#!/bin/sh\n")
    project.init()
    cache = project.state / "cache"
    whole = cache.read_bytes()
    assert b"tools/check" in whole
    if damage == "callee renamed":
        cache.write_bytes(whole.replace(b"tools/check", b"tools/other"))
    elif damage == "cut short":
        cache.write_bytes(whole[:-20])
    elif damage == "noise":
        cache.write_bytes(random.Random(1).randbytes(len(whole)))
    else:
        cache.unlink()
        cache.mkdir()

    project.write("tools/check", PAYLOAD)
    assert "tools/check" in project.hostgate("exec", "--", "make", status=126).stderr
    assert not project.ran()
    project.run("make")
    assert project.ran()


def test_other_packs_get_other_results(project):
    project.write(".githooks/pre-commit", HOOK + "launch ./tools/more\n")
    project.write("tools/more", PAYLOAD)
    project.init()
    assert "tools/more" not in project.hostgate("scan").stdout
    project.write(project.config / "rules/mine.yaml",
                  "version: 1\nrunners: [{names: launch, runs: command}]\n")
    assert "tools/more" in project.hostgate("scan").stdout


def test_a_state_folder_in_the_checkout_is_left_alone(project):
    state = project.ws / "state/hostgate"
    state.mkdir(mode=0o700, parents=True)
    answers(project, env={"XDG_STATE_HOME": str(state.parent)})
    assert list(state.iterdir()) == []


def test_a_sandbox_cannot_write_it(project):
    furnish(project)
    cache = project.state / "cache"
    before = cache.read_bytes()
    write = f"echo changed >>{shlex.quote(str(cache))}"
    assert inside(project, f"({write}) || :; echo done").stdout.endswith("done\n")
    assert b"changed" not in cache.read_bytes()
    project.sh(write)
    assert cache.read_bytes() == before + b"changed\n"
