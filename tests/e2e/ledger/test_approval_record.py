"""Approvals are a record that only grows: what was approved, by whom, when and on what evidence."""
import contextlib
import sqlite3
import time

import pytest

COLUMNS = ["serial", "project", "path", "key", "digest", "content", "what", "who", "evidence",
           "detail", "time"]
WORDS = {
    "what": {"given", "replaced", "revoked"},
    "who": {"person", "agent", "upstream", "unknown"},
    "evidence": {"review", "init", "commit", "edit", "editor", "command", "merge", "clone",
                 "migrated"},
}


def ledger(scene):
    return contextlib.closing(sqlite3.connect(scene.state / "ledger.db", isolation_level=None))


def record(scene):
    with ledger(scene) as connection:
        rows = connection.execute(f"SELECT {', '.join(COLUMNS)} FROM approval_record ORDER BY 1")
        rows = [dict(zip(COLUMNS, row)) for row in rows]
    assert all(row[column] in words for row in rows for column, words in WORDS.items())
    return rows


def appended(scene, *command, **options):
    """Runs a command, which may only append to the record. Returns the new rows."""
    before = record(scene)
    scene.run(*command, **options)
    after = record(scene)
    assert after[:len(before)] == before
    return after[len(before):]


def given(rows):
    return [(row["path"], row["key"], row["evidence"]) for row in rows if row["what"] == "given"]


def test_the_ledger_has_format_2_and_a_write_ahead_log(scene):
    scene.init()
    with ledger(scene) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (2,)
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_an_approval_says_who_and_when(scene):
    scene.init()
    scene.write(".envrc", "echo 1\n")
    start = time.time_ns()
    row, = appended(scene, "hostgate", "approve", "--all")
    assert given([row]) == [(".envrc", "", "review")]
    assert row["who"] == "person" and start <= row["time"] <= time.time_ns()


def test_each_way_to_approve_is_its_own_evidence(scene):
    scene.write(".envrc", "echo 1\n")
    scene.commit()
    scene.sh("git switch -qc topic; echo echo 2 > .envrc; git commit -qam x; git switch -q main")
    scene.write(scene.bin / "editor", '#!/bin/sh\necho echo 3 > "$1"\n')
    scene.init()
    assert (".envrc", "", "init") in given(record(scene))

    rows = appended(scene, "hostgate", "trust", "topic")
    assert given(rows) == [(".envrc", "", "commit")]
    assert scene.git("rev-parse", "topic").stdout[:12] in rows[-1]["detail"]
    rows = appended(scene, "hostgate", "edit", ".envrc", env={"EDITOR": "editor"})
    assert given(rows) == [(".envrc", "", "edit")]
    scene.write(".envrc", "echo 4\n")
    rows = appended(scene, "hostgate", "saved", ".envrc", "7", input="echo 3\necho 4\n")
    assert given(rows) == [(".envrc", "", "editor")]
    rows = appended(scene, "git", "config", "core.pager", "my-pager", shims=True)
    assert given(rows) == [(".git/config", "core.pager", "command")]


@pytest.mark.parametrize("verb", ["revoke", "undo"])
def test_taking_an_approval_back_appends(scene, verb):
    scene.init()
    scene.write(".envrc", "echo 1\n")
    change = scene.wait_change(path=".envrc")["id"]
    first, = appended(scene, "hostgate", "approve", change)
    rows = appended(scene, "hostgate", verb, *([change] if verb == "revoke" else []))
    assert [(row["what"], row["digest"]) for row in rows] == [("revoked", first["digest"])]
    assert scene.changes(id=change)
    again, = appended(scene, "hostgate", "approve", change)
    assert (again["what"], again["digest"]) == ("given", first["digest"])
    assert not scene.changes()
    assert appended(scene, "hostgate", "gc") == []


@pytest.mark.parametrize("statement", ["UPDATE approval_record SET who = 'upstream'",
                                       "DELETE FROM approval_record"])
def test_the_record_cannot_be_rewritten(scene, statement):
    scene.write(".envrc", "echo 1\n")
    scene.init()
    before = record(scene)
    with ledger(scene) as connection, pytest.raises(sqlite3.IntegrityError):
        connection.execute(statement)
    assert before and record(scene) == before


def test_the_record_goes_with_its_project(scene):
    scene.write(".envrc", "echo 1\n")
    scene.init()
    assert record(scene)
    scene.hostgate("forget")
    with ledger(scene) as connection:
        assert connection.execute("SELECT count(*) FROM project").fetchone() == (0,)
    assert record(scene) == []
