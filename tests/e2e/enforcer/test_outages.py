"""The daemon and the enforcer are killed, suspended and flooded. No open may hang."""
import os
import signal
import subprocess

import pytest

from enforcing import ALICE, BAD_MAKEFILE, BOB, MAKEFILE, Client
from scene import wait_for
from watching import frozen

FLOOD = """
import sys, threading
threading.stack_size(65536)
def work():
    for _ in range(int(sys.argv[2])):
        open("README").close()
threads = [threading.Thread(target=work) for _ in range(int(sys.argv[1]))]
for thread in threads: thread.start()
for thread in threads: thread.join()
"""


@pytest.fixture
def gated(alice, enforcer):
    alice.write("README", "text\n")
    alice.write("Makefile", MAKEFILE)
    alice.enforce(enforcer)
    alice.write("Makefile", BAD_MAKEFILE)
    alice.wait_change(path="Makefile")
    return alice


def is_enforced(scene):
    scene.run("make", status=None)
    return not scene.ran()


def marks_of(enforcer):
    [session] = enforcer.sessions()
    folder = f"/proc/{session}/fdinfo"
    return subprocess.run(["grep", "-rs", "^fanotify ino", folder],
                          capture_output=True).stdout.count(b"\n")


def test_while_the_daemon_is_suspended_only_what_is_unreviewed_is_refused(gated):
    with frozen(gated.daemon):
        assert is_enforced(gated)
        # Only the first open has waited, or these would take minutes.
        gated.sh("for i in $(seq 200); do read line <README; done; echo more >>README")
        assert not gated.status()["enforcing"]
    gated.wait_enforcing()
    gated.run("cat", "Makefile")
    assert is_enforced(gated)


def test_a_killed_daemon_leaves_no_mark_and_a_new_one_enforces(gated, enforcer):
    gated.daemon.stop(signal.SIGKILL)
    wait_for(lambda: not enforcer.sessions(), "the session to end")
    assert not is_enforced(gated) and not gated.status()["enforcing"]
    gated.watch("--no-notify", "--enforcer", enforcer.socket)
    gated.wait_enforcing()
    assert is_enforced(gated)


def test_enforcement_returns_with_a_killed_enforcer(gated, enforcer):
    enforcer.stop()
    gated.daemon.wait_log("is not enforcing")
    assert not is_enforced(gated) and not gated.status()["enforcing"]
    enforcer.start()
    gated.daemon.wait_log("is in use", 2)
    gated.wait_enforcing()
    assert is_enforced(gated)


def test_a_suspended_enforcer_ends_itself(gated, enforcer):
    [session] = enforcer.sessions()
    for pid in (enforcer.process.pid, session):
        os.kill(pid, signal.SIGSTOP)
    gated.run("cat", "README")
    wait_for(lambda: not enforcer.sessions(), "the session to end")
    gated.wait_enforcing(False)
    enforcer.process.send_signal(signal.SIGCONT)
    gated.wait_enforcing()
    assert is_enforced(gated)


def test_a_flood_of_opens_or_orders_stops_nothing(gated, enforcer, connect):
    client = connect(BOB)
    flood = gated.spawn("/usr/bin/python3", "-c", FLOOD, 200, 10)
    while flood.poll() is None:
        for number in range(500):
            client.order(Client.UNREVIEWED, file=(1, number))
        assert is_enforced(gated)
    assert flood.returncode == 0 and gated.status()["enforcing"]


def test_past_the_limit_of_waiting_opens_the_list_decides(alice, connect):
    alice.write("README", "text\n")
    client = connect(ALICE)
    client.order(Client.MARK, alice.ws)
    client.settle()
    alice.sh("for i in $(seq 20); do cat README & done; wait")
    client.order(Client.REVIEWED)
    # The client is this Python, whose other processes the enforcer would take for hostgate's.
    alice.sh(f"cp $(realpath /usr/bin/python3) {alice.bin}/python")
    assert not alice.run("python", "-c", FLOOD, 1000, 1).stderr


def test_what_has_left_the_workspace_loses_its_marks(gated, enforcer):
    gated.write(".vscode/notes", "text\n")
    gated.status()
    before = marks_of(enforcer)
    gated.sh("mv .vscode ../moved && cat ../moved/notes")
    assert marks_of(enforcer) == before - 1
    gated.sh("mv ../moved .vscode")
    wait_for(lambda: marks_of(enforcer) == before, "the folder to be marked again")
    gated.hostgate("forget")
    wait_for(lambda: marks_of(enforcer) == 0, "the marks to go")
