"""Nothing that happens in one workspace, or to one command, keeps a hold in another waiting."""
import contextlib
import json
import os
import re
import shutil
import sqlite3
from pathlib import Path

import pytest
from watching import ENVRC, lines, logged, proc_status

from scene import BUILD, PAYLOAD, wait_for

HOOK, COMMIT = ".git/hooks/pre-commit", ("git", "commit", "-q", "--allow-empty", "-m", "x")
STOP = "import os, signal\nos.kill(os.getpid(), signal.SIGSTOP)\n"
TAKE_WORKSPACE = """
import fcntl, sys
lock = open(sys.argv[1], "a")
fcntl.flock(lock, fcntl.LOCK_EX)
fcntl.lockf(lock, fcntl.LOCK_EX)
"""
TAKE_LEDGER = """
import sqlite3, sys
ledger = sqlite3.connect(sys.argv[1], timeout=30)
ledger.execute("BEGIN EXCLUSIVE")
"""


def second_workspace(scene):
    other = scene.repository(scene.root / "other")
    scene.init(cwd=other)
    return other


def write_and_see_it_go(scene, root, text=ENVRC):
    scene.write(root / ".envrc", text)
    wait_for(lambda: not (root / ".envrc").exists(), f"the hold in {root}")


def stopped_holder(scene, lock):
    """A stopped process that has the "ledger" lock, or that of the "workspace" registered first."""
    if lock == "ledger":
        take, path = TAKE_LEDGER, scene.state / "ledger.db"
    else:
        take, path = TAKE_WORKSPACE, min(scene.state.glob("run/workspace-*.lock"))
    holder = scene.spawn("/usr/bin/python3", "-c", take + STOP, path)
    wait_for(lambda: proc_status(holder, "State") == "T", "the holder to stop")
    return holder


def end(holder):
    holder.kill()
    holder.wait()


# Locks

@pytest.mark.parametrize("writes", [1, 2])
def test_a_hold_does_not_wait_for_the_ledger(scene, writes):
    scene.protect()
    texts = [f"echo {number}\n" for number in range(writes)]
    with contextlib.closing(sqlite3.connect(scene.state / "ledger.db", timeout=30)) as ledger:
        ledger.execute("BEGIN EXCLUSIVE")
        for text in texts:
            write_and_see_it_go(scene, scene.ws, text)
    change = scene.wait_change(path=".envrc", held=True)
    events = json.loads(scene.hostgate("log", "--json").stdout)["events"]
    assert {scene.hostgate("show", event["id"]).stdout
            for event in events if event["path"] == ".envrc"} >= set(texts)
    scene.hostgate("approve", change["id"])
    assert scene.read(".envrc") == "".join(texts)
    assert not scene.changes()
    wait_for(lambda: not list(scene.ws.glob(".hostgate-*")), "the swapped-out files to go")


@pytest.mark.parametrize("lock", ["workspace", "ledger"])
def test_a_hold_does_not_wait_for_a_stopped_command(scene, lock):
    scene.init()
    other = second_workspace(scene)
    scene.watch()
    holder = stopped_holder(scene, lock)
    # This one leaves the daemon with something to record, and in need of the lock.
    scene.write("Makefile", "all:\n")
    scene.write(".envrc", ENVRC)
    for number in range(2):
        write_and_see_it_go(scene, other, f"echo {number}\n")
    end(holder)
    wait_for(lambda: scene.read(".envrc") is None, "the hold that had to wait")
    assert scene.wait_change(other, path=".envrc", held=True)
    assert scene.wait_change(path="Makefile")


@pytest.mark.parametrize("lock, daemon", [("workspace", False), ("workspace", True),
                                          ("ledger", False)])
@pytest.mark.parametrize("command, status", [(COMMIT, 126), (("hostgate", "status"), 2)],
                         ids=["shim", "status"])
def test_a_command_gives_up_on_a_lock_and_names_its_holder(scene, lock, daemon, command, status):
    scene.protect() if daemon else scene.init()
    assert scene.shims
    holder = stopped_holder(scene, lock)
    scene.write(HOOK, PAYLOAD)
    said = scene.run(*command, shims=True, status=status, timeout=30).stderr
    assert re.search(rf"\b{holder.pid}\b", said)
    assert not scene.ran()
    end(holder)
    scene.hostgate("approve", "--all")
    scene.run(*COMMIT, shims=True)
    assert scene.ran()


@pytest.mark.parametrize("daemon", [False, True])
def test_a_command_with_nothing_to_record_needs_no_write_lock(scene, daemon):
    scene.write(HOOK, PAYLOAD)
    scene.protect() if daemon else scene.init()
    scene.run(*COMMIT, shims=True)
    assert scene.ran()
    stopped_holder(scene, "ledger")
    scene.run(*COMMIT, shims=True, timeout=30)
    assert scene.ran()


# SQLite's write lock is one byte of one file: with a write-ahead log, and with a journal.
WRITE_LOCK = {"ledger.db-shm": 120, "ledger.db": 0x40000001}
LOCKING = re.compile(r"fcntl\(\d+<.*/(ledger\.db(?:-shm)?)>, F_\w*SETLKW?, "
                     r"\{l_type=F_(WR|UN)LCK, l_whence=SEEK_SET, l_start=(\d+), l_len=(\d+)")


def opened_under_the_write_lock(trace, root):
    locked, ever, opened = False, False, set()
    for line in trace.splitlines():
        if (call := LOCKING.search(line)) and "= -1" not in line:
            start, length = int(call[3]), int(call[4]) or float("inf")
            if start <= WRITE_LOCK[call[1]] < start + length:
                locked = call[2] == "WR"
                ever |= locked
        elif locked and "O_PATH" not in line and (call := re.search(r"= \d+<(.*)>$", line)):
            opened.add(Path(call[1]))
    assert ever, "the trace shows no write lock"
    return {path for path in opened if path.is_relative_to(root) and not path.is_dir()}


@pytest.mark.parametrize("command", ["status", "approve --all", "init --distrust"])
def test_no_workspace_file_is_read_in_a_write_transaction(scene, command):
    def write_all(version):
        scene.write(".envrc", f"sh tools/enter.sh {version}\n")
        scene.write("tools/enter.sh", f"echo {version}\n")
        scene.write("Makefile", f"all:\n\techo {version}\n")
        scene.write("package.json", json.dumps({"scripts": {"prepare": version, "test": version}}))
        scene.write("node_modules/a/index.js", version)
        scene.git("config", "core.pager", version)

    scene.need("strace")
    write_all("one")
    if command != "init --distrust":
        scene.init()
        write_all("two")
    if command == "approve --all":
        scene.watch().stop()
    trace = scene.root / "trace"
    scene.run("strace", "-fyo", trace, "-e", "trace=fcntl,?open,openat,openat2",
              BUILD / "hostgate", *command.split(), status=(0, 1),
              env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert opened_under_the_write_lock(trace.read_text(), scene.ws) == set()


# Time and memory

def processor_ticks(daemon):
    fields = Path(f"/proc/{daemon.pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[11]) + int(fields[12])


def manifest(scripts):
    commands = "; ".join(f"sh tools/{number}.sh" for number in range(10))
    return json.dumps({"scripts": {f"task{number}": commands for number in range(scripts)}})


COSTLY = {
    "many files": lambda: {f"costly/{number}/package.json": manifest(10) for number in range(400)},
    "one file": lambda: {"costly/package.json": json.dumps(
        {"scripts": {"test": "true"}, "files": [f"{number}" for number in range(900_000)]})},
    "one script": lambda: {"costly/.envrc": "".join(
        f"f{number}() {{ sh ./$1.{number}; }}; f{number} a\n" for number in range(20_000))},
}


@pytest.mark.parametrize("kind", COSTLY)
def test_a_hold_does_not_wait_for_a_costly_scan(scene, kind):
    scene.init()
    other = second_workspace(scene)
    daemon = scene.watch("--json")
    files = COSTLY[kind]()
    for path, text in files.items():
        scene.write(scene.root / path, text)
    idle = processor_ticks(daemon)
    (scene.root / "costly").rename(scene.ws / "costly")
    wait_for(lambda: processor_ticks(daemon) > idle + 1, "the daemon to be at work")
    write_and_see_it_go(scene, other)

    def told():
        return [line["path"] for line in lines(daemon) if "path" in line]

    wait_for(lambda: {".envrc", *files} <= set(told()), "all to be in the log", timeout=120)
    assert told()[0] == ".envrc"


def aliases():
    """14 KB that stand for 14 MB."""
    return f"a0: &a0 {'x' * 14_000}\n" + "".join(
        f"a{n + 1}: &a{n + 1} [{','.join([f'*a{n}'] * 10)}]\n" for n in range(3))


@pytest.mark.skipif("sanitize" in BUILD.name, reason="the sanitizers cannot run under such a cap")
@pytest.mark.parametrize("when", ["before it starts", "while it runs"])
def test_the_daemon_outlives_a_workspace_that_is_past_its_memory_budget(scene, when):
    def names_the_cause(text):
        return "budget" in text and "/lefthook.yml" in text

    cap = "prlimit", f"--as={150_000 * 1024}"
    scene.write(HOOK, PAYLOAD)
    scene.init()
    other = second_workspace(scene)
    for number in range(12):
        scene.write(f"../costly/{number}/lefthook.yml", aliases())
    if when == "while it runs":
        scene.watch("--json", wrapper=cap)
    (scene.root / "costly").rename(scene.ws / "costly")
    daemon = scene.daemon or scene.watch("--json", wrapper=cap)

    wait_for(lambda: names_the_cause(daemon.log) or daemon.process.poll(), "the cause in the log")
    assert daemon.process.poll() is None, daemon.log
    write_and_see_it_go(scene, other)
    assert names_the_cause(scene.run(*cap, "hostgate", "status", status=(1, 2)).output)
    assert names_the_cause(scene.run(*cap, *COMMIT, shims=True, status=126).stderr)
    assert not scene.ran()

    shutil.rmtree(scene.ws / "costly")
    write_and_see_it_go(scene, scene.ws)
    logged(daemon, "held", path=".envrc", workspace=str(scene.ws))
    assert scene.status()["watching"]
    assert scene.changes(path=".envrc", held=True) and not scene.changes(action="gate")


@pytest.mark.parametrize("limit", [128, 64])
def test_more_workspaces_than_descriptors(scene, limit):
    roots = [scene.root / f"many/{number}" for number in range(100)]
    for root in roots:
        os.makedirs(root)
        scene.init(cwd=root)
    daemon = scene.watch(wrapper=["prlimit", f"--nofile={limit}"])
    ready = re.search(r"Watching (?:(\d+) of )?100 workspaces", daemon.log)
    watched = []
    for root in roots:
        status = scene.status(root)
        if status["watching"]:
            watched.append(root)
        else:
            said = " ".join(hole["says"] for hole in status["holes"]).replace(str(root), "")
            assert re.search(rf"\b{limit}\b|ulimit -n", said)
    assert len(watched) == int(ready[1] or 100) > 0
    for root in watched:
        write_and_see_it_go(scene, root)
    for root in watched:
        assert scene.changes(root, path=".envrc", held=True)
