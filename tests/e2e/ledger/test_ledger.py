"""
A ledger of every released format opens whole. Each file in dumps/ is an SQL dump, made by the
release, of a workspace that had FILES approved, and then had HELD written and taken away.
"""
import contextlib
import sqlite3
from pathlib import Path

import pytest

DUMPS = sorted((Path(__file__).parent / "dumps").glob("format-*.sql"))
OLD_ROOT = "/nonexistent/project"
FILES = {
    ".git/hooks/pre-commit": "#!/bin/sh\ntrue\n",
    "package.json": '{"scripts": {"test": "true"}, "dependencies": {"a": "^1.0.0"}}\n',
    ".vscode/tasks.json": '{"tasks": [{"label": "b", "command": "make", "args": [1, null]}]}\n',
    "node_modules/a/index.js": "1\n",
}
HELD = {
    ".envrc": "export A=1\n",
    "package.json": FILES["package.json"].replace('"true"', '"true", "prepare": "true"'),
}


def restore(scene, dump):
    scene.state.mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(scene.state / "ledger.db")) as ledger:
        ledger.executescript(dump.read_text())


@pytest.mark.parametrize("dump", DUMPS, ids=lambda path: path.stem)
def test_approvals_and_quarantine_survive(scene, dump):
    restore(scene, dump)
    for path, text in FILES.items():
        scene.write(path, text)

    scene.hostgate("init", "--from", OLD_ROOT)
    assert {(change["path"], change["held"]) for change in scene.changes()} == {
        (path, True) for path in HELD}
    assert "trusted" in scene.hostgate("log").stdout
    scene.hostgate("approve", "--all")
    assert {path: scene.read(path) for path in HELD} == HELD


@pytest.mark.parametrize("dump", DUMPS, ids=lambda path: path.stem)
def test_an_old_ledger_ends_up_with_the_tables_of_a_new_one(new_scene, dump):
    """So a released format cannot change without a migration."""
    def schema(scene):
        scene.init()
        with contextlib.closing(sqlite3.connect(scene.state / "ledger.db")) as ledger:
            return {"".join((sql or "").split())
                    for sql, in ledger.execute("SELECT sql FROM sqlite_master")}

    old = new_scene()
    restore(old, dump)
    assert schema(old) == schema(new_scene())


def test_gc_keeps_an_old_change_that_was_rejected_lately(scene):
    scene.init()
    scene.write(".envrc", "echo work\n")
    scene.watch().stop()
    change = scene.wait_change(path=".envrc")["id"]
    with contextlib.closing(sqlite3.connect(scene.state / "ledger.db")) as ledger, ledger:
        ledger.execute("UPDATE change SET time = 1")
        ledger.execute("UPDATE event SET time = 1")
    scene.hostgate("reject", change)
    scene.hostgate("gc")
    scene.hostgate("undo")
    scene.hostgate("approve", change)
    assert scene.read(".envrc") == "echo work\n"
