"""The enforcer allows some readings without asking again. Nothing unreviewed may ride on that."""
import os
import select
import time

import pytest

from enforcing import ALICE, BAD_MAKEFILE, MAKEFILE, Client
from scene import wait_for

READ_OFTEN = "for i in $(seq 200); do read line <notes; done"


def questions(scene, client, answer, script):
    """Runs a shell's script, gives each question the answer, and lists them as (path, purpose)."""
    shell, asked = scene.spawn("sh", "-ec", script), []
    while shell.poll() is None:
        if select.select([client.socket], [], [], 0.01)[0]:
            question = client.hear()
            asked.append((question["file"].name, question["code"]))
            client.order(answer, id=question["id"])
    assert shell.returncode == 0
    return asked


@pytest.fixture
def client(alice, connect):
    alice.write("notes", "text\n")
    alice.write("other", "text\n")
    client = connect(ALICE)
    client.order(Client.MARK, alice.ws)
    client.settle()
    return client


def age(path):
    """Waits until a pass may be given for the file, and a change would show in its ctime."""
    wait_for(lambda: time.time() - os.stat(path).st_ctime > 2.1, "the file to be old enough")


@pytest.mark.parametrize("answer", [Client.VIEWER, Client.DATA])
def test_a_pass_covers_reading_and_not_writing(alice, client, answer):
    assert len(questions(alice, client, Client.ALLOW, READ_OFTEN)) == 200
    asked = questions(alice, client, answer, f"{READ_OFTEN}; echo more >>notes")
    assert len(asked) < 100 and asked[-1] == ("notes", Client.WRITE)


def test_a_viewers_pass_ends_when_it_executes_another_program(alice, client):
    asked = questions(alice, client, Client.VIEWER, "read line <notes; exec cat other")
    assert asked == [("notes", Client.READ), ("other", Client.READ)]


@pytest.mark.parametrize("step", ["mv", "ln"])
def test_a_files_pass_does_not_go_along_to_another_name(alice, client, step):
    age(alice.ws / "notes")
    asked = questions(alice, client, Client.DATA, f"cat notes; {step} notes Makefile; cat Makefile")
    assert asked == [("notes", Client.READ), ("Makefile", Client.READ)]


def test_a_new_mark_ends_the_passes_of_files(alice, client):
    assert questions(alice, client, Client.DATA, "cat notes")
    client.order(Client.MARK, alice.ws / "notes")
    client.settle()
    assert questions(alice, client, Client.DATA, "cat notes")


@pytest.mark.parametrize("step", ["mv notes Makefile", "ln -f notes Makefile",
                                  "ln -sf notes Makefile"])
def test_a_file_that_is_read_all_the_time_is_refused_once_it_counts(alice, enforcer, step):
    alice.write("Makefile", MAKEFILE)
    alice.write("notes", BAD_MAKEFILE)
    alice.enforce(enforcer)
    age(alice.ws / "notes")
    reader = alice.spawn("sh", "-c", "while :; do read line <notes; done")
    alice.sh(f"read line <notes; {step}; make", status=2)
    alice.wait_change(path="Makefile")
    alice.sh("for i in $(seq 20); do make; done || :", status=None)
    reader.kill()
    assert not alice.ran()
    alice.hostgate("approve", "--all")
    alice.run("make")
    assert alice.ran()


def test_an_agent_is_seen_above_a_writer_although_its_shell_was_known_before(alice, enforcer):
    alice.sh(f"cp /bin/sh {alice.bin}/claude")
    alice.enforce(enforcer)
    alice.sh("echo 'all: ; true' | tee Makefile; exec claude -c 'echo : | tee configure; :'")
    by = {change["path"]: change["provenance"]["who"] for change in alice.changes()}
    assert by == {"Makefile": "unknown", "configure": "agent"}


@pytest.mark.parametrize("is_being_judged", [True, False])
def test_a_file_keeps_its_mark_while_it_is_being_judged(alice, client, is_being_judged):
    alice.sh("ln notes ../link")
    client.order(Client.MARK, alice.ws / "notes")
    client.settle()
    scripts = ["cat notes"] * is_being_judged + ["echo one >../link"]
    waiting = [(alice.spawn("sh", "-c", script), client.hear()) for script in scripts]
    client.order(Client.UNMARK, alice.ws / "notes")
    for shell, question in waiting:
        client.order(Client.ALLOW, id=question["id"])
        assert shell.wait() == 0
    assert bool(questions(alice, client, Client.ALLOW, "echo two >../link")) == is_being_judged
