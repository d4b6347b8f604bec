"""The daemon as a service: starting, stopping, its log, its socket, and files that go bad."""
import contextlib
import fcntl
import os
import re
import shutil
import signal
import socket
import subprocess

import pytest

from scene import BUILD
from watching import (ENVRC, ask, check, connect, descriptors, held, lines, logged, proc_status,
                      send, start, sync)

PACK = """\
version: 1
pack: mine
rules:
  - {id: mine, paths: [custom.rc], trigger: ambient, says: runs when my tool starts}
"""
AWKWARD = "a\nb\x1b[2J\u202e\udcff"


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_clean_stop(scene, how):
    daemon = start(scene, wrapper=["env", "--default-signal"])
    assert scene.status()["watching"]
    daemon.stop(how)
    assert lines(daemon)[-1]["event"] == "stopped"
    assert not (scene.state / "run/daemon.sock").exists()
    assert not scene.status()["watching"]


def test_one_instance_at_a_time(scene):
    daemon = start(scene)
    assert f"process {daemon.pid}" in scene.hostgate("watch", status=2).stderr
    assert sync(scene) == ["watching"]
    assert (scene.state / "run/daemon.lock").stat().st_mode & 0o777 == 0o200
    daemon.stop(signal.SIGKILL)
    scene.watch()
    assert sync(scene) == ["watching"]


def test_an_unregistered_folder_goes_through_init(scene):
    scene.write(".envrc", ENVRC)
    assert "--trust" in scene.hostgate("watch", ".", status=2).stderr
    terminal = scene.terminal("hostgate", "watch", ".")
    terminal.expect(r"\.envrc(.|\n)*\[t\]rust")
    terminal.send("t")
    terminal.expect("Watching 1 workspace")
    terminal.sendintr()
    assert scene.finish(terminal)[0] == 0
    assert scene.read(".envrc") and not scene.changes()


def test_wrong_usage(scene):
    assert "text or json" in scene.hostgate("watch", "--log", "xml", status=2).stderr
    assert "nowhere" in scene.hostgate("watch", "../nowhere", status=2).stderr


@pytest.mark.parametrize("abstract", [False, True])
def test_systemd_hears_that_it_is_ready_after_the_first_hold(scene, abstract):
    path = str(scene.root / "notify")
    scene.init()
    scene.write(".envrc", ENVRC)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.settimeout(30)
        manager.bind("\0" + path if abstract else path)
        scene.watch(wait=False, env={"NOTIFY_SOCKET": "@" + path if abstract else path})
        assert manager.recv(100) == b"READY=1"
    assert scene.read(".envrc") is None


SOCKETS = """#!/usr/bin/python3
import os, socket
def can(family):
    try:
        return bool(socket.socket(family))
    except OSError:
        return False
with open("@MARKER@~", "w") as report:
    print(can(socket.AF_UNIX), can(socket.AF_INET), file=report)
os.rename("@MARKER@~", "@MARKER@")
"""


def test_it_gives_up_the_network_and_new_privileges(scene):
    """Its children inherit both, so one of them tries."""
    scene.run(scene.write(scene.bin / "notify-send", SOCKETS))
    assert scene.read(scene.marker) == "True True\n" and scene.ran()
    assert proc_status(start(scene), "NoNewPrivs") == "1"
    scene.write(".envrc", ENVRC)
    assert scene.wait_for(lambda: scene.read(scene.marker)) == "True False\n"


def test_the_text_log_is_escaped_and_its_commands_work(scene):
    daemon = scene.protect()
    scene.write(f"{AWKWARD}/.envrc", ENVRC)
    scene.write("package.json", '{"scripts": {"test": "touch x"}}')
    daemon.wait_log("Review: ", 2)
    assert all(re.match(r"\d{4}-\d\d-\d\d ", line) and line.isascii() and line.isprintable()
               for line in daemon.log.splitlines())
    assert r"a\nb\x1b[2J<U+202E>\xff/.envrc" in daemon.log
    for word in ("held", "gated"):
        review = re.search(rf" {word} .* Review: (.*?);", daemon.log)[1]
        assert "touch" in scene.sh(review, cwd=scene.root, status=(0, 1)).stdout


def test_the_json_log_keeps_names_exact(scene):
    daemon = start(scene)
    scene.write(f"{AWKWARD}/.envrc", ENVRC)
    line, change = held(scene, f"{AWKWARD}/.envrc"), scene.changes()[0]
    assert all(line[name] == change[name] for name in ("id", "key", "rule", "trigger", "action"))
    assert daemon.log.isascii() and "\x1b" not in daemon.log


def test_a_reader_that_stalls_or_leaves_does_not_stop_it(scene):
    scene.init()
    process = scene.spawn(BUILD / "hostgate", "watch", "--no-notify", stdout=subprocess.PIPE,
                          pipesize=4096)
    scene.wait_for(lambda: scene.status()["watching"])
    files = [scene.write(f"{i}/.envrc", ENVRC) for i in range(60)]
    scene.wait_for(lambda: not any(file.exists() for file in files))
    announced = (line for line in process.stdout if b" held " in line)
    assert len({next(announced) for _ in files}) == len(files)
    process.stdout.close()
    scene.write(".envrc", ENVRC)
    assert sync(scene) == ["watching"] and scene.read(".envrc") is None
    process.terminate()
    assert process.wait() == 0


def test_a_request_is_a_barrier(scene):
    start(scene)
    with open(scene.ws / ".envrc", "wb", buffering=0) as file:
        file.write(b"touch x\n")
        assert sync(scene) == ["watching"]
        assert scene.read(".envrc") is None


def test_check_is_clear_only_while_nothing_is_in_the_way(scene):
    start(scene)
    assert check(scene, "git", "commit") == "clear"
    scene.write(".git/hooks/pre-commit", "#!/bin/sh\n")
    assert check(scene, "git", "commit") == "ask"
    assert check(scene, "git", "log") == "clear"
    assert check(scene, "git", "log", cwd=scene.home) == "ask"


def test_bad_requests_get_no_clearance(scene):
    start(scene)
    ws = str(scene.ws)
    for words in (["approve", "--all"], ["sync"], ["check"], ["check", ws, "0"], [""],
                  ["check", ws, "1", "git"], ["check", ws, "-1", "git"], ["check", ws, "", "git"],
                  ["check", ws, "9" * 30, "git"], ["check", "ws", "0", "git", "log"]):
        assert ask(scene, *words) == ["ask"], words
    for message in (b"", b"sync", b"sync\0" + b"x" * (1 << 20) + b"\0"):
        assert send(scene, message) == []
    assert sync(scene) == ["watching"]


def test_silent_clients_hold_nobody_up(scene):
    daemon = start(scene)
    before = descriptors(daemon)
    with contextlib.ExitStack() as stack:
        for _ in range(200):
            stack.enter_context(connect(scene)).send(b"sync\0")
        assert sync(scene) == ["watching"]
        assert descriptors(daemon) <= before + 64
    scene.wait_for(lambda: descriptors(daemon) == before)


def test_it_holds_once_a_command_lets_go_of_the_workspace(scene):
    start(scene)
    [lock] = (scene.state / "run").glob("workspace-*.lock")
    with open(os.open(lock, os.O_WRONLY), "wb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        scene.write(".envrc", ENVRC)
        assert sync(scene)[0] == "behind" and scene.read(".envrc")
    held(scene, ".envrc")


def test_packs_are_reloaded_and_a_broken_one_changes_nothing(scene):
    daemon = start(scene)
    pack = scene.write(scene.config / "rules/mine.yaml", PACK)
    assert sync(scene) == ["watching"]
    scene.write("custom.rc", ENVRC)
    held(scene, "custom.rc")

    pack.write_text("rules: [")
    state, hole = sync(scene)
    assert state == "behind" and "mine.yaml" in hole
    assert check(scene, "git", "log") == "ask"
    scene.write("sub/custom.rc", ENVRC)
    held(scene, "sub/custom.rc")
    assert len(lines(daemon, event="error")) == 1

    pack.write_text(PACK)
    assert check(scene, "git", "log") == "clear"


def test_it_does_not_start_with_a_broken_pack(scene):
    scene.write(scene.config / "rules/mine.yaml", "rules: [")
    assert "mine.yaml" in scene.hostgate("watch", status=2).stderr


def test_a_damaged_ledger_is_named_and_left_alone(scene):
    ledger = scene.write(scene.state / "ledger.db", "not a database " * 100)
    assert str(ledger) in scene.hostgate("watch", status=2).stderr
    assert ledger.read_text() == "not a database " * 100


@pytest.mark.parametrize("remove", [lambda state: (state / "ledger.db").rename(state / "aside"),
                                    lambda state: shutil.rmtree(state, ignore_errors=True)])
def test_it_ends_rather_than_answer_from_a_ledger_that_has_gone(scene, remove):
    daemon = scene.protect()
    remove(scene.state)
    assert daemon.process.wait(30) == 2
    assert "removed or replaced" in daemon.log


def test_a_failure_is_logged_once_and_tried_again(scene):
    if os.geteuid() == 0:
        pytest.skip("root can open any file")
    scene.init()
    scene.write(".envrc", ENVRC)
    [lock] = (scene.state / "run").glob("workspace-*.lock")
    lock.chmod(0)
    daemon = scene.watch("--json")
    for _ in range(3):
        assert "Permission denied" in sync(scene)[1]
    lock.chmod(0o200)
    held(scene, ".envrc")
    logged(daemon, "recovered")
    assert len(lines(daemon, event="error")) == 1
