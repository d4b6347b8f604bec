"""What is no ordinary file gets the careful verdict, with its cause, and is never lost."""
import json
import os
import sqlite3

import pytest

# What the writer does, the path that it concerns, and a word of the cause.
CASES = {
    "fifo": ("mkfifo .envrc", ".envrc", "FIFO"),
    "fifo as an include": ("mkfifo team.gitconfig", "team.gitconfig", "FIFO"),
    "link to a device": ("ln -s /dev/zero .envrc", ".envrc", "/dev/zero"),
    "link loop": ("ln -s b/c a && ln -s a b && ln -s a/x .envrc", ".envrc", "loop"),
    "link to itself": ("ln -s .envrc .envrc", ".envrc", "loop"),
    "link out": ("echo secret >../outside && ln -s ../outside .envrc", ".envrc", "outside"),
    "folder link out": ("mkdir ../outside && ln -s ../outside .vscode", ".vscode", "outside"),
    "sparse": ("truncate -s 20G big && mv big package.json", "package.json", "32 MiB"),
    "unreadable": ("(umask 777 && echo x >new) && mv new .envrc", ".envrc", "Permission denied"),
    "unparseable": ("""echo '{"scripts": ' >package.json""", "package.json", "line"),
}


def causes(items, path):
    return [(item["action"], item["note"]) for item in items if item["path"] == path]


@pytest.mark.parametrize("name", CASES)
def test_it_is_held_with_its_cause(scene, name):
    write, path, cause = CASES[name]
    if name == "unreadable" and os.geteuid() == 0:
        pytest.skip("root reads everything")
    scene.git("config", "include.path", "../team.gitconfig")
    scene.init()
    scene.sh(write)
    before = os.lstat(scene.ws / path)
    ((action, note),) = causes(json.loads(scene.hostgate("scan", "--json").stdout)["entries"], path)
    assert action == "hold" and cause in note

    scene.watch()
    assert causes(scene.changes(held=True), path) == [(action, note)]
    assert not os.path.lexists(scene.ws / path)
    shown = scene.hostgate("diff", status=(0, 1)).stdout
    assert cause in shown and "secret" not in shown

    scene.hostgate("approve", "--all")
    after = os.lstat(scene.ws / path)
    assert (after.st_mode, after.st_size) == (before.st_mode, before.st_size)
    assert not scene.changes()


def parked_envrc(scene):
    scene.protect()
    scene.sh("truncate -s 40M new && mv new .envrc")
    return scene.wait_change(path=".envrc", held=True)


def rewrite(scene, change, how):
    """Changes the parked file, late enough for its ctime to show that."""
    parked = scene.ws / change["parked"]
    before = parked.stat().st_ctime_ns

    def done():
        scene.sh(how % parked)
        return parked.stat().st_ctime_ns != before
    scene.wait_for(done)


IN_PLACE = "echo other | dd of=%s conv=notrunc status=none"


@pytest.mark.parametrize("how", [IN_PLACE, "echo other >new && truncate -s 40M new && mv new %s"])
def test_a_parked_file_that_has_changed_needs_another_look(scene, how):
    shown = parked_envrc(scene)
    rewrite(scene, shown, how)
    said = scene.hostgate("approve", shown["id"], status=2).stderr
    assert not (scene.ws / ".envrc").exists()
    (change,) = scene.changes()
    assert f"hostgate diff {change['id']}" in said and change["parked"] == shown["parked"]
    scene.hostgate("approve", change["id"])
    assert not scene.changes() and scene.read(".envrc").startswith("other\n")


def test_a_parked_file_that_changes_during_the_question_is_not_approved(scene):
    shown = parked_envrc(scene)
    review = scene.terminal("hostgate", "review")
    review.expect_exact("[q]uit:")
    rewrite(scene, shown, IN_PLACE)
    review.send("a")
    status, said = scene.finish(review)
    assert status == 1 and "has changed since it was shown" in said
    assert not (scene.ws / ".envrc").exists()


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads everything")
def test_a_folder_that_cannot_be_listed_stops_commands(scene):
    scene.init()
    scene.write("sub/.envrc", "true\n")
    (scene.ws / "sub").chmod(0o111)
    assert "cannot be listed" in scene.changes(path="sub", action="gate")[0]["note"]
    scene.hostgate("check", "--", "git", "status", status=1)


def test_links_that_multiply_come_to_an_end(scene):
    scene.init()
    (scene.ws / ".git/modules").mkdir()
    for i in range(8):
        (scene.ws / f".git/modules/m{i}").symlink_to(".")
    scene.hostgate("status", status=(0, 1))


def test_a_name_with_a_newline_and_an_escape(scene):
    folder = "a\n\x1b[2J\u202eb"
    scene.protect()
    scene.write(f"{folder}/.envrc", "true\n")
    assert scene.changes(held=True)[0]["path"] == f"{folder}/.envrc"
    for text in scene.hostgate("status", status=1).output, scene.daemon.log:
        assert r"a\n\x1b[2J<U+202E>b" in text and "\x1b" not in text
    scene.hostgate("approve", "--all")
    assert scene.read(f"{folder}/.envrc") == "true\n"


@pytest.mark.parametrize("damage", ["newer", "garbage", "foreign"])
def test_a_ledger_that_cannot_be_used_is_left_alone(scene, damage):
    scene.init()
    ledger = scene.state / "ledger.db"
    if damage == "garbage":
        ledger.write_bytes(b"not a database\n" * 1000)
    else:
        database = sqlite3.connect(ledger)
        database.execute("PRAGMA user_version = 99" if damage == "newer"
                         else "PRAGMA application_id = 1")
        database.close()
    before = ledger.read_bytes()
    way_out = "newer hostgate" if damage == "newer" else "move it aside"
    for command in ["status"], ["init", "--trust"], ["watch"]:
        assert way_out in scene.hostgate(*command, status=2).stderr
    assert ledger.read_bytes() == before
