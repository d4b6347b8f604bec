"""The guard's questions to an editor. Here the test's own process is the editor."""
import json
import os
import subprocess
from pathlib import Path

import pytest

from scene import PATIENCE, PAYLOAD

SOURCE_CONTROL = {"VSCODE_GIT_COMMAND": "pull"}


def editor_folder(scene, pid):
    start = Path(f"/proc/{pid}/stat").read_text().rsplit(") ")[-1].split()[19]
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    folder = scene.state / f"run/editors/{pid} {start} {boot}"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def behind(scene):
    """A pull would bring a hook that it then runs."""
    scene.git("config", "core.hooksPath", "hooks")
    scene.sh("git clone -q . ../origin && git remote add origin ../origin && git fetch -q &&"
             "git branch -qu origin/main")
    scene.write(scene.root / "origin/hooks/post-merge", PAYLOAD)
    scene.commit(cwd=scene.root / "origin")
    scene.init()


def start(scene, folder, *words):
    """Starts git, and returns it with its question's file."""
    git = scene.spawn("git", *words, shims=True, env={"VSCODE_GIT_COMMAND": words[0]}, text=True,
                      stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    [file] = scene.wait_for(lambda: list(folder.glob("*.json")))
    return git, file


def test_a_pull_waits_for_the_answer(scene, behind):
    folder = editor_folder(scene, os.getpid())
    git, file = start(scene, folder, "pull")
    question = json.loads(file.read_text())
    [change] = question["changes"]
    assert (question["command"], question["incoming"]) == ("git pull", True)
    assert change["path"] == "hooks/post-merge" and "touch" in change["diff"]
    file.unlink()
    output, errors = git.communicate(timeout=PATIENCE)
    assert git.returncode == 126 and not scene.ran()
    # This is the line that VS Code shows.
    assert output and "git pull was stopped" in errors.splitlines()[-1]

    git, file = start(scene, folder, "pull")
    file.rename(file.with_suffix(".yes"))
    git.communicate(timeout=PATIENCE)
    assert git.returncode == 0 and scene.ran()
    assert not scene.changes() and not list(folder.iterdir())


def test_a_yes_covers_only_what_was_asked(scene, behind):
    scene.git("fetch")
    git, file = start(scene, editor_folder(scene, os.getpid()), "merge", "origin/main")
    scene.write(scene.root / "origin/hooks/post-merge", PAYLOAD + "# Replaced.\n")
    scene.commit(cwd=scene.root / "origin")
    scene.git("fetch")
    file.rename(file.with_suffix(".yes"))
    git.communicate(timeout=PATIENCE)
    assert not scene.ran() and scene.changes(path="hooks/post-merge")


def test_nobody_is_asked_for_an_agent_or_another_window(scene, behind):
    editor_folder(scene, scene.spawn("sleep", "600").pid)
    scene.git("pull", shims=True, env=SOURCE_CONTROL, status=126)
    editor_folder(scene, os.getpid())
    scene.git("pull", shims=True, status=126)
    scene.git("pull", shims=True, env={**SOURCE_CONTROL, "CLAUDECODE": "1"}, status=126)
    # Nor for what the editor runs by itself.
    scene.git("config", "core.fsmonitor", scene.expand("touch @MARKER@"))
    scene.git("status", shims=True, env={"VSCODE_GIT_COMMAND": "status"}, status=126)
    assert not scene.ran()


def test_a_pull_stops_when_its_editor_ends(scene, behind):
    editor = scene.spawn("sh", "-c", "read go; git pull & wait", shims=True, env=SOURCE_CONTROL,
                         stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    folder = editor_folder(scene, editor.pid)
    editor.stdin.close()
    scene.wait_for(lambda: list(folder.glob("*.json")))
    editor.kill()
    editor.wait()
    assert b"git pull was stopped" in editor.stdout.read() and not scene.ran()


@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_a_command_goes_on_once_what_is_pending_is_decided(scene, verb):
    scene.init()
    scene.write(".git/hooks/post-checkout", PAYLOAD)
    folder = editor_folder(scene, os.getpid())
    git, file = start(scene, folder, "checkout", "-b", "topic")
    file.rename(file.with_suffix(".yes"))
    git.communicate(timeout=PATIENCE)
    assert git.returncode == 126 and not scene.ran()

    git, file = start(scene, folder, "checkout", "-b", "topic")
    scene.hostgate(verb, json.loads(file.read_text())["changes"][0]["id"])
    git.communicate(timeout=PATIENCE)
    assert (git.returncode, scene.ran()) == (0, verb == "approve")
