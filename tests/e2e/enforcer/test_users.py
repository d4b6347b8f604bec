"""What the root program lets one user do to another, and what it keeps of root."""
import contextlib
import errno
import os
import re
import signal
import struct
import subprocess

import pytest

from enforcing import ALICE, BAD_MAKEFILE, BOB, MAKEFILE, Client, Enforcer, status_of
from scene import BUILD, CHECKOUT, wait_for

UNIT = CHECKOUT / "contrib/systemd/hostgate-enforcer.service"


def test_a_user_can_mark_only_what_they_own(alice, bob, enforcer, connect):
    alice.write("file", "text\n")
    bob.sh(f"mkfifo pipe && ln -s {alice.ws}/file link && echo text >own")
    client = connect(BOB)
    roots = enforcer.folder / "log"
    for number, path in enumerate([alice.ws, alice.ws / "file", bob.ws / "link", roots,
                                   enforcer.folder, bob.ws / "pipe", bob.ws / "own"]):
        client.order(Client.MARK, path, id=number)
    assert [(report["id"], report["code"]) for report in client.settle()] == [
        *((number, errno.EPERM) for number in range(5)), (5, errno.EINVAL)]
    bob.run("cat", alice.ws / "file", roots)
    assert client.settle() == []


def test_a_user_is_asked_only_about_their_own_processes(alice, bob, connect):
    bob.write("file", "text\n")
    client = connect(BOB)
    client.order(Client.MARK, bob.ws)
    stat = (bob.ws / "file").stat()
    client.order(Client.UNREVIEWED, file=(stat.st_dev, stat.st_ino))
    client.settle()
    # Had these waited for the silent client, they would have been refused.
    alice.run("cat", bob.ws / "file")
    subprocess.run(["cat", bob.ws / "file"], check=True)
    assert client.settle() == []

    own = bob.spawn("cat", "file", stderr=subprocess.DEVNULL)
    question = client.hear()
    assert [question[field] for field in ("pid", "text", "file")] == [
        own.pid, "file", bob.ws / "file"]
    client.order(Client.REFUSE, id=question["id"])
    assert own.wait() == 1


def test_a_user_cannot_take_anothers_marks_or_answer_for_them(alice, enforcer, connect):
    alice.write("Makefile", MAKEFILE)
    alice.enforce(enforcer)
    alice.write("Makefile", BAD_MAKEFILE)
    client = connect(BOB)
    for path in (alice.ws, alice.ws / "Makefile"):
        client.order(Client.UNMARK, path)
    client.settle()
    make = alice.spawn("make", stderr=subprocess.DEVNULL)
    while make.poll() is None:
        for number in range(1, 50):
            client.order(Client.ALLOW, id=number)
    assert make.returncode == 2 and not alice.ran() and client.settle() == []


def test_a_user_at_their_limit_of_connections_keeps_out_no_other(alice, enforcer, connect):
    clients = [connect(BOB) for _ in range(5)]
    assert [client.greeting["kind"] for client in clients] == [
        *[Client.WELCOME] * 4, Client.TURNED_AWAY]
    alice.enforce(enforcer)
    clients[0].close()
    wait_for(lambda: connect(BOB).greeting["kind"] == Client.WELCOME, "a free place")


@pytest.mark.skipif(not os.environ.get("HOSTGATE_ALL_FAULTS"), reason="make check-long runs it")
def test_marks_are_limited(bob, connect):
    client = connect(BOB)
    folder = bob.root / "many"
    folder.mkdir()
    for number in range(65537):
        fd = os.open(f"{folder}/{number}", os.O_CREAT | os.O_WRONLY)
        os.fchown(fd, BOB, BOB)
        os.close(fd)
        client.order(Client.MARK, f"{folder}/{number}", id=1000 + number)
    assert [(report["id"], report["code"]) for report in client.settle()] == [
        (1000 + 65536, errno.ENOSPC)]


@pytest.mark.parametrize("namespaces", ["-U", "-Urm"])
def test_a_daemon_in_another_namespace_is_turned_away(alice, enforcer, namespaces):
    if alice.run("unshare", namespaces, "true", status=None).returncode:
        pytest.skip("users may not make namespaces")
    alice.watch("--enforcer", enforcer.socket, wrapper=("unshare", namespaces), wait=False)
    alice.daemon.wait_log("is not enforcing")
    heard = alice.run("unshare", namespaces, "/usr/bin/python3", "-c",
                      "import socket, sys; s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)"
                      "; s.connect(sys.argv[1]); print(s.recv(999))", enforcer.socket)
    assert "another mount or user namespace" in heard.stdout and enforcer.sessions() == []


def test_a_bad_message_ends_only_its_own_session(alice, enforcer, connect):
    alice.enforce(enforcer)
    for packet in (b"x", bytes(32), struct.pack("4Q", Client.MARK, 0, 0, 0), bytes(9000)):
        client = connect(BOB)
        client.socket.send(packet)
        assert client.hear() is None
    assert alice.status()["enforcing"] and "hung up" not in alice.daemon.log


def test_it_works_within_its_unit_and_a_session_is_not_root(alice):
    names = re.search("CapabilityBoundingSet=(.*)", UNIT.read_text())[1].lower().split()
    bounds = ",".join(["-all", *(name.replace("cap_", "+") for name in names)])
    wrapper = ("setpriv", f"--bounding-set={bounds}")
    with contextlib.closing(Enforcer(wrapper)) as enforcer:
        alice.enforce(enforcer)
        alice.write("Makefile", BAD_MAKEFILE)
        alice.run("make", status=2)
        [session] = map(status_of, enforcer.sessions())
        assert set(session["Uid"].split() + session["Gid"].split()) == {str(ALICE)}
        assert int(session["CapPrm"], 16) == 1 << 19, "CAP_SYS_PTRACE alone"
        alice.run("ls", f"/proc/{session['Pid']}/fd", status=2)
        assert enforcer.stop(signal.SIGTERM) == 0 and not enforcer.socket.exists()


def test_it_says_what_it_lacks_and_leaves_others_files_alone(alice, enforcer):
    program = BUILD / "hostgate-enforcer"
    assert "needs root" in alice.run(program, "--socket", "socket", status=1).stderr
    for path, says in [(enforcer.socket, "is in use"), (enforcer.folder / "log", "cannot listen")]:
        second = subprocess.run([program, "--socket", path], capture_output=True, text=True)
        assert second.returncode == 1 and says in second.stderr and path.exists()
    if "sanitize" not in BUILD.name:
        needed = re.findall(r"NEEDED.*\[(.*)\]", alice.run("readelf", "-d", program).stdout)
        assert needed == ["libc.so.6"]
