"""A later write is a change to the stand-in. test_differential.py tries random sequences."""
import contextlib
import json
import os
import sqlite3

import pytest
from watching import frozen

from scene import wait_for

A, B, C = (f"export {name}=1\n" for name in "ABC")
HOOK, YAML = ".git/hooks/pre-commit", ".pre-commit-config.yaml"


def write(scene, path, text, mode="w"):
    """Lets the daemon meet each write by itself."""
    with frozen(scene.daemon), open(scene.ws / path, mode) as file:
        file.write(text)
    scene.status()


def shown(scene, items):
    return [scene.hostgate("show", item["id"]).stdout for item in items]


def history(scene, what):
    events = json.loads(scene.hostgate("log", "--json").stdout)["events"]
    return [event for event in events if event["what"] == what]


def test_appends_to_a_new_file_add_up_and_say_that_this_is_a_guess(scene):
    scene.protect()
    for text, mode in (A, "w"), (B, "a"), (C, "a"):
        write(scene, ".envrc", text, mode)
    assert scene.read(".envrc") is None
    assert shown(scene, scene.changes()) == [A + B + C]
    assert "taken for an addition" in scene.hostgate("approve", "--all").stdout
    assert scene.read(".envrc") == A + B + C and not scene.changes()


def test_two_slow_appends_that_start_alike_keep_their_places(scene):
    start = "export START=1\n"
    scene.write(".envrc", start)
    scene.protect()
    first = open(scene.ws / ".envrc", "ab", buffering=0)
    first.write(b"exp")
    scene.wait_for(lambda: scene.read(".envrc") == start)
    with frozen(scene.daemon):
        with first:
            first.write(b"ort A=1\n")
        second = open(scene.ws / ".envrc", "ab", buffering=0)
        second.write(b"exp")
    scene.wait_for(lambda: start + A in shown(scene, scene.changes()))
    write(scene, ".envrc", C, "a")
    with second:
        second.write(b"ort B=1\n")
    scene.wait_for(lambda: len(texts := shown(scene, scene.changes())) == 1 and B in texts[0])
    scene.hostgate("approve", "--all")
    assert scene.read(".envrc") == start + A + B + C


def test_two_slow_appends_that_start_alike_and_end_together(scene):
    start = "export START=1\n"
    scene.write(".envrc", start)
    scene.protect()
    slow = []
    for _ in range(2):
        slow.append(open(scene.ws / ".envrc", "ab", buffering=0))
        slow[-1].write(b"exp")
        scene.wait_for(lambda: scene.read(".envrc") == start)
    scene.status()
    with frozen(scene.daemon), open(scene.ws / ".envrc", "a") as quick:
        for file, text in zip(slow, [A, B]):
            with file:
                file.write(text.removeprefix("exp").encode())
        quick.write(C)
    scene.wait_for(lambda: len(texts := shown(scene, scene.changes())) == 1
                   and all(text in texts[0] for text in [A, B, C]))
    scene.hostgate("approve", "--all")
    assert scene.read(".envrc") == start + A + B + C


def test_a_file_that_is_written_anew_in_steps_and_ends_as_it_began(scene):
    scene.write(".envrc", A + B)
    scene.protect()
    write(scene, ".envrc", A)
    assert scene.changes()
    write(scene, ".envrc", B, "a")
    assert scene.read(".envrc") == A + B and not scene.changes()


def test_what_is_appended_to_a_held_hook_joins_it(scene):
    scene.protect()
    with frozen(scene.daemon):
        scene.write(HOOK, "#!/bin/sh\n")
    scene.wait_change(held=True)
    write(scene, HOOK, scene.expand("touch @MARKER@\n"), "a")
    scene.commit()
    assert not scene.ran()
    scene.hostgate("approve", "--all")
    scene.commit(shims=True)
    assert scene.ran()


def test_two_hooks_that_are_appended_in_turn(scene):
    start = "repos:\n- repo: local\n  hooks:\n"
    hooks = [f"  - id: {name}\n    entry: echo\n    language: system\n" for name in "abc"]
    scene.write(YAML, start + hooks[0])
    scene.protect()
    write(scene, YAML, hooks[1], "a")
    write(scene, YAML, hooks[2], "a")
    scene.hostgate("approve", "--all")
    assert scene.read(YAML) == start + "".join(hooks) and not scene.changes()


@pytest.mark.parametrize("path, texts", [
    (".envrc", [f"export A={n}\n" for n in range(3)]),
    ("package.json", [f'{{"scripts": {{"prepare": "echo {n}"}}}}\n' for n in range(3)])])
def test_the_person_chooses_between_versions_that_conflict(scene, path, texts):
    scene.write(path, texts[0])
    scene.protect()
    write(scene, path, texts[1])
    write(scene, path, texts[2])
    changes = dict(zip(shown(scene, scene.changes()), scene.changes()))
    first, second = changes[texts[1]], changes[texts[2]]
    assert first["rivals"] == [second["id"]]
    assert "versions that conflict" in scene.hostgate("status", status=1).stdout

    said = scene.hostgate("approve", "--all", status=2).stderr
    assert first["id"] in said and second["id"] in said and scene.read(path) == texts[0]
    asked = scene.terminal("hostgate", "approve", path)
    assert asked.expect(["Approve these", "nothing was approved"]) == 1
    assert scene.finish(asked)[0] == 2
    assert second["id"] in scene.hostgate("approve", first["id"]).stdout
    assert scene.read(path) == texts[1] and not scene.changes()
    assert shown(scene, history(scene, "replaced")) == [texts[2]]


def test_review_and_overwrite_choose_too(scene):
    scene.write(".envrc", A)
    scene.protect()
    for text in "echo 1\n", "echo 2\n":
        write(scene, ".envrc", text)
    scene.hostgate("approve", "--all", "--overwrite")
    assert scene.read(".envrc") == "echo 2\n" and not scene.changes()

    for text in "echo 3\n", "echo 4\n":
        write(scene, ".envrc", text)
    review = scene.terminal("hostgate", "review")
    review.expect(r"versions that conflict[\s\S]*\+ echo (\d)[\s\S]*This change:")
    chosen = review.match[1]
    review.send("a")
    assert scene.finish(review)[0] == 0
    assert scene.read(".envrc") == f"echo {chosen}\n"


def test_every_write_to_a_contested_file_can_be_reached(scene):
    scene.write(".envrc", A)
    scene.protect()
    lines = [f"export N{n}=1\n" for n in range(20)]
    for line in lines:
        with open(scene.ws / ".envrc", "a") as file:
            file.write(line)
        wait_for(lambda: scene.read(".envrc") == A)
    assert shown(scene, scene.changes()) == [A + "".join(lines)]
    assert shown(scene, history(scene, "held") + history(scene, "contested")).count(A + lines[-1])

    rewrites = [f"echo {n}\n" for n in range(12)]
    for text in rewrites:
        scene.write(".envrc", text)
        wait_for(lambda: scene.read(".envrc") == A)
    assert len(scene.changes()) < len(rewrites)
    assert set(rewrites) <= set(shown(scene, scene.changes() + history(scene, "replaced")))


def test_a_write_that_the_swap_did_not_see_is_merged_by_key(scene):
    scene.protect()
    with open(scene.ws / ".git/config", "a") as slow:
        print("[alias]\n\tx = !true", file=slow, flush=True)
        scene.wait_change(key="alias.x", held=True)
        scene.git("config", "branch.later.description", "d")
        print('[branch "late"]\n\tdescription = d', file=slow)
    wait_for(lambda: '"late"' in scene.read(".git/config"))
    assert '"later"' in scene.read(".git/config") and "alias" not in scene.read(".git/config")
    scene.hostgate("approve", "--all")
    assert scene.git("config", "alias.x").stdout == "!true\n"


def test_half_a_file_never_stands_in(scene):
    first, second, third = (f"  - {{id: {name}, name: n, entry: date, language: system}}\n"
                            for name in "abc")
    start = "repos:\n- repo: local\n  hooks:\n" + first
    scene.write(YAML, start + second)
    scene.protect()
    with open(scene.ws / YAML, "w") as slow:
        print(start, end="", file=slow, flush=True)
        scene.wait_change(kind="deleted")
        slow.write(second + third)
    scene.wait_change(held=True)
    assert scene.read(YAML) == start + second


@pytest.mark.parametrize("then", ["edited", "deleted"])
def test_a_hold_that_the_ledger_could_not_record_is_listed_later(scene, then):
    scene.write("package.json", '{"version": "1"}\n')
    scene.protect()
    with contextlib.closing(sqlite3.connect(scene.state / "ledger.db", timeout=30)) as ledger:
        ledger.execute("BEGIN IMMEDIATE")
        scene.write("package.json", '{"version": "1", "scripts": {"prepare": "true"}}\n')
        wait_for(lambda: "prepare" not in scene.read("package.json"))
        scene.sh("sed -i s/1/2/ package.json" if then == "edited" else "rm package.json")
    scene.wait_change(key="/scripts/prepare", held=True)
    if then == "deleted":
        assert scene.read("package.json") is None
    else:
        scene.hostgate("approve", "--all")
        assert json.loads(scene.read("package.json")) == {"version": "2",
                                                          "scripts": {"prepare": "true"}}


def facts(path):
    status = path.stat()
    return status.st_mode, status.st_gid, status.st_mtime_ns, os.getxattr(path, "user.note")


@pytest.mark.parametrize("is_new", [False, True])
def test_attributes_and_hard_links_come_back(scene, is_new):
    path, other = scene.ws / ".envrc", scene.ws / "other-name"
    scene.write(other, A, mode=0o640)
    try:
        os.setxattr(other, "user.note", b"mine")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    os.utime(other, (1000, 2000))
    if not is_new:
        other.rename(path)
    approved = facts(other if is_new else path)
    scene.protect()
    with frozen(scene.daemon):
        other.rename(path) if is_new else os.link(path, other)
        scene.sh(f"printf '{B}' >> .envrc && touch -d @3000 .envrc")
        written = facts(path)
    scene.wait_change(held=True)
    assert is_new or facts(path) == approved
    scene.hostgate("approve", "--all")
    assert facts(path) == written and scene.read(".envrc") == A + B
    assert is_new or path.samefile(other)
    assert not list(scene.state.glob("run/*.links"))


def test_last_goes_by_order_when_the_clock_has_gone_back(scene):
    scene.protect()
    write(scene, ".envrc", A)
    with contextlib.closing(sqlite3.connect(scene.state / "ledger.db", timeout=30)) as ledger:
        ledger.executescript("UPDATE change SET time = time + 3600e9")
    write(scene, "Makefile", "all:\n")
    scene.hostgate("approve", "--last")
    assert [change["path"] for change in scene.changes()] == [".envrc"]
