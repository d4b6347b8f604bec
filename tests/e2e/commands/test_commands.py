"""The commands that register, show and decide, as a script would use them."""
import json
import os
import re
import subprocess

import pytest

from scene import BUILD, CHECKOUT, PAYLOAD

HOOK = ".git/hooks/pre-commit"
HOSTILE = "a\nb\x1b[2J\x9b\u202e\u200b\udcff"
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e\u200b\ud800-\udfff]")


def package(version="1.0.0", **scripts):
    return json.dumps({"name": "app", "version": version, "scripts": scripts}, indent=2) + "\n"


def answer(scene, *args, **options):
    document = json.loads(scene.hostgate(*args, "--json", **options).stdout)
    assert document["version"] == 1
    return document


def held(scene, path, content=PAYLOAD):
    scene.write(path, content)
    return scene.wait_change(path=path, held=True)["id"]


def editor(scene, text):
    scene.write(scene.bin / "editor", f"#!/bin/sh\n{text}\n")
    return {"EDITOR": "editor"}


def commands(scene):
    return re.findall(r"^  ([a-z]+) ", scene.hostgate("--help").stdout, re.M)


def test_the_manual_has_every_command_and_option(scene):
    manual = (CHECKOUT / "man/hostgate.1").read_text()
    items = re.split(r"^\.It Cm ", manual.split("\n.Sh COMMANDS")[1].split("\n.Sh ")[0], flags=re.M)
    names = commands(scene)
    assert {"scan", "init", "status", "review"} <= set(names)
    for name in names:
        text = scene.hostgate("help", name).stdout
        assert text == scene.hostgate(name, "--help").stdout
        assert max(map(len, text.splitlines()[1:])) <= 80, name
        item = "".join(item for item in items if item.split()[:1] == [name])
        assert item, f"the manual lacks {name}"
        for option in set(re.findall(r"^  (?:-\w, )?--([a-z-]+)", text, re.M)) - {"help"}:
            assert re.search(rf"(Fl|\|) -{option}\s", item), f"the manual lacks {name} --{option}"
        for letter, option in re.findall(r"^  -([^h]), --([a-z-]+)", text, re.M):
            assert f"Fl {letter} | -{option}" in item, f"the manual lacks {name} -{letter}"


@pytest.mark.parametrize("words, says", [
    ("", "usage: hostgate"),
    ("stauts", "Did you mean 'status'?"),
    ("frobnicate", "hostgate --help"),
    ("status --frob", "no option --frob"),
    ("status --json=1", "--json takes no value"),
    ("status --json --short", "exclude each other"),
    ("scan a b", "unexpected argument 'b'"),
    ("init --profile", "--profile needs a value"),
    ("init --trust --profile lax", "observe, default or strict"),
    ("init --trust --distrust", "exclude each other"),
    ("init --trust nowhere", "nowhere: No such file"),
    ("init", "no terminal"),
    ("approve", "--last, or --all"),
    ("approve --all x", "--last, or --all"),
    ("approve --all", "hostgate init"),
    ("show", "usage: hostgate show"),
    ("show xyz", "not an id"),
    ("show 0123456789ab", "no change has the id"),
    ("log -n x", "not a number"),
    ("pause 5", "such as 90s"),
    ("pause 99999999999999999999w", "too long"),
    ("review", "needs a terminal"),
])
def test_wrong_usage_names_the_cause_and_leaves_no_state(scene, words, says):
    result = scene.hostgate(*words.split(), status=2)
    assert says in result.stderr and not result.stdout
    assert not scene.state.exists()


def test_version_and_a_failed_write(scene):
    assert re.fullmatch(r"hostgate \d+\.\d+\.\d+\n", scene.hostgate("--version").stdout)
    assert "No space left" in scene.sh("hostgate scan --json >/dev/full", status=2).stderr


def test_scan_is_sorted_and_stateless_and_starts_at_the_top(scene):
    scene.write("package.json", package(test="true", postinstall="true"))
    scene.write(HOOK, PAYLOAD)
    scene.write("src/main.js", "")
    entries = answer(scene, "scan", cwd="src")["entries"]
    assert [(e["path"], e["key"], e["trigger"], e["action"]) for e in entries] == [
        (HOOK, "", "routine", "hold"),
        ("package.json", "/scripts/postinstall", "routine", "hold"),
        ("package.json", "/scripts/test", "explicit", "gate")]
    assert answer(scene, "scan", "src")["entries"] == []
    assert "3 entries" in scene.hostgate("scan").stdout
    assert not scene.state.exists()


def test_init_refuses_a_folder_with_its_own_files(scene):
    assert "hostgate's state" in scene.hostgate("init", "--trust", scene.home, status=2).stderr
    (scene.ws / "link").symlink_to(scene.root / "tmp")
    for name in ("XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"):
        for place in ("own", "link"):
            result = scene.hostgate("init", "--trust", env={name: scene.ws / place}, status=2)
            assert "cannot be a workspace" in result.stderr
    assert not scene.state.exists()


def test_init_again_changes_the_profile_and_trusts_only_if_told(scene):
    scene.init()
    scene.write(HOOK, PAYLOAD)
    scene.init("--profile", "strict")
    assert scene.status()["profile"] == "strict" and scene.changes(path=HOOK)
    assert "Approved 1 pending change" in scene.init().stdout
    assert scene.status()["profile"] == "strict" and not scene.changes()


def test_init_trusts_an_installed_tree_and_diff_names_what_changed_in_it(scene):
    scene.write("package.json", package())
    scene.write("node_modules/left/index.js", "1\n")
    assert "node_modules (holds installed packages" in scene.init().stdout
    scene.hostgate("status")
    scene.write("node_modules/left/index.js", "22\n")
    assert "  | changed left/index.js\n" in scene.hostgate("diff").stdout
    assert "is a folder" in scene.hostgate("reject", "--all", status=2).stderr


def test_distrust_holds_without_a_daemon(scene):
    scene.write(HOOK, PAYLOAD)
    scene.init("--distrust")
    scene.commit()
    assert not scene.ran()
    scene.hostgate("approve", "--all")
    scene.commit()
    assert scene.ran()


@pytest.mark.parametrize("profile, in_place", [
    ("observe", {"postinstall", "test"}), ("default", {"test"}), ("strict", set())])
def test_profiles(scene, profile, in_place):
    scene.write("package.json", package())
    scene.init("--trust", "--profile", profile)
    scene.write("package.json", package("2.0.0", postinstall="true", test="true"))
    scene.watch()
    status = scene.status()
    assert len(status["changes"]) == 2
    assert ("observe" in [hole["kind"] for hole in status["holes"]]) == (profile == "observe")
    now = json.loads(scene.read("package.json"))
    assert (now["version"], set(now.get("scripts", ()))) == ("2.0.0", in_place)
    assert len(answer(scene, "approve", "--all")["changes"]) == 2
    assert set(json.loads(scene.read("package.json"))["scripts"]) == {"postinstall", "test"}
    scene.hostgate("status")


def test_a_linked_worktree_joins_only_if_the_project_confirms_it(scene):
    scene.write(".envrc", "echo hello\n")
    scene.commit()
    scene.init()
    scene.git("worktree", "add", "-q", "../linked")
    scene.write("../claims/.git", scene.read("../linked/.git"))
    scene.write("../claims/.envrc", "echo hello\n")
    assert "shares its approvals" in scene.init("--distrust", cwd="../linked").stdout
    assert not scene.changes("../linked", path=".envrc")
    scene.init("--distrust", cwd="../claims")
    assert scene.changes("../claims", path=".envrc")


def test_a_workspace_moved_by_copying_keeps_its_approvals_and_quarantine(scene):
    scene.write(".envrc", "echo hello\n")
    scene.write(HOOK, PAYLOAD)
    scene.init("--distrust")
    scene.hostgate("approve", ".envrc")
    scene.sh("cp -a ws moved && rm -r ws", cwd="..")
    old, scene.ws = scene.ws, scene.root / "moved"
    assert f"hostgate init --from {old}" in scene.hostgate("status", status=2).stdout
    assert "has gone" in scene.hostgate("status", old, status=2).stderr
    scene.init("--from", old)
    assert [change["path"] for change in scene.changes()] == [HOOK]
    assert scene.status()["gone"] == []
    scene.hostgate("approve", "--all")
    assert scene.read(HOOK) == scene.expand(PAYLOAD)


def test_status_names_holes_until_there_are_none(scene):
    def holes(**options):
        return [hole["kind"] for hole in answer(scene, "status", **options)["holes"]]

    scene.init()
    assert holes() == ["daemon", "shims"] and not scene.status()["watching"]
    assert "not running" in scene.hostgate("status", "--short").stdout
    scene.watch()
    assert holes(shims=True) == [] and scene.status()["watching"]
    assert scene.hostgate("status", "--short").output == ""
    held(scene, HOOK)
    short = scene.hostgate("status", "--short", status=1).stdout
    assert short == "hostgate: 1 held. Run: hostgate review\n"
    assert str(scene.ws) in scene.hostgate("status", cwd=scene.home, status=2).stdout
    assert scene.hostgate("status", "--short", cwd=scene.home, status=2).output == ""


def test_status_explains_a_held_file_that_git_shows_as_modified(scene):
    scene.init()
    scene.write(".envrc", "echo hello\n")
    scene.commit()
    scene.watch()
    sentence = scene.wait_change(held=True)["git"]
    assert ".envrc" in scene.git("status", "--short").stdout
    assert sentence and sentence in scene.hostgate("status", status=1).stdout


def test_a_flag_alone_leaves_the_status_fine(scene):
    scene.init()
    scene.git("remote", "add", "origin", "https://example.invalid/app.git")
    assert "flagged" in scene.hostgate("status").stdout


def test_diff_says_when_and_through_what(scene):
    scene.write("package.json", package())
    scene.protect()
    scene.write("tools/setup.sh", PAYLOAD)
    scene.write("package.json", package(postinstall="sh tools/setup.sh"))
    caller = scene.wait_change(key="/scripts/postinstall", held=True)
    callee = scene.wait_change(path="tools/setup.sh")
    text = scene.hostgate("diff", caller["id"]).stdout
    assert re.search(r"This would have run .*npm install", text)
    assert f"Calls: tools/setup.sh ({callee['id']})" in text
    assert "Reached through: package.json" in text
    assert f"  + touch {scene.marker}\n" in text
    assert scene.changes(id=caller["id"])[0]["calls"] == [callee["id"]]
    scene.hostgate("approve", caller["id"])
    assert not scene.changes()


def test_diff_shows_modes_links_and_binaries(scene):
    scene.write(".envrc", "echo one\n", mode=0o644)
    scene.init()
    (scene.ws / ".envrc").chmod(0o755)
    (scene.ws / ".git/hooks/pre-push").symlink_to("/bin/true")
    scene.write(HOOK, b"\x7fELF" + bytes(range(256)) * 100, mode=0o755)
    scene.write(".git/hooks/post-merge", "#!/bin/sh\n\0\n" + "# filler\n" * 1000 + "last line\n")
    text = scene.hostgate("diff").stdout
    assert "mode was 644 and is now 755" in text
    assert "symbolic link to /bin/true" in text
    assert "binary, 25604 bytes" in text and "ELF" not in text
    assert "  + \\x00\n" in text and "  + last line\n" in text
    assert "  + last line\n" in answer(scene, "diff", ".git/hooks/post-merge")["changes"][0]["diff"]


def test_an_id_approves_only_what_was_shown(scene):
    scene.init()
    scene.write(HOOK, "#!/bin/sh\necho kind\n")
    shown = scene.wait_change(path=HOOK)["id"]
    scene.write(HOOK, PAYLOAD)
    scene.write(f"{shown}/.envrc", PAYLOAD)
    scene.write("0123456789ab/.envrc", PAYLOAD)
    newer = scene.wait_change(path=HOOK)["id"]
    assert f"hostgate diff {newer}" in scene.hostgate("approve", shown, status=2).stderr
    scene.hostgate("approve", "0123456789ab", status=2)
    assert len(scene.changes()) == 3
    scene.hostgate("approve", newer[:6], cwd=scene.home)
    assert "approved already" in scene.hostgate("approve", newer).stderr
    assert len(scene.changes()) == 2


def test_a_path_may_be_a_folder_or_held_or_reached_through_a_link(scene):
    for folder in ("a/b", "ab", "c", "d"):
        scene.write(f"{folder}/.envrc", f"echo {folder}\n")
    scene.init("--distrust")
    (scene.root / "door").symlink_to(scene.ws)
    (scene.ws / "trap").symlink_to("d")
    assert "3 changes are pending" in scene.hostgate("approve", "a/").stdout
    scene.hostgate("approve", "../ab/.envrc", cwd="c")
    scene.hostgate("approve", scene.root / "door/c/.envrc", cwd=scene.home)
    for path in ("trap", "trap/.envrc", "nothing"):
        assert "nothing is pending at" in scene.hostgate("approve", path, status=2).stderr
    assert [change["path"] for change in scene.changes()] == ["d/.envrc"]
    scene.hostgate("reject", "--all")
    assert scene.hostgate("approve", "--all").stdout == "Nothing is pending.\n"


def test_last_is_the_latest_burst(scene):
    scene.init()
    scene.write("old/.envrc", "echo old\n")
    scene.status()
    lull_ends = os.times().elapsed + 2.1
    scene.wait_for(lambda: os.times().elapsed > lull_ends)
    scene.write("one/.envrc", "echo one\n")
    scene.write("two/.envrc", "echo two\n")
    result = answer(scene, "approve", "--last")
    assert [change["path"] for change in result["changes"]] == ["one/.envrc", "two/.envrc"]
    assert [change["path"] for change in result["pending"]] == ["old/.envrc"]


def test_a_conflicting_release_needs_overwrite(scene):
    config = ".pre-commit-config.yaml"
    text = "repos: [{repo: local, hooks: [{id: a, name: a, entry: %s, language: system}]}]\n"
    scene.write(config, text % "one")
    scene.protect()
    theirs = held(scene, config, text % "two")
    scene.write(config, (text % "one").replace("\n", " # A remark.\n"))
    assert "--overwrite" in scene.hostgate("approve", theirs, status=2).stderr
    assert "A remark" in scene.read(config)
    scene.hostgate("approve", "--overwrite", theirs)
    assert scene.read(config) == text % "two"


def test_reject_show_undo_revoke_log_and_gc(scene):
    scene.write(".envrc", "echo one\n")
    scene.init()
    written = b"echo two \x1b\xff\0\r\n"
    scene.write(".envrc", written)
    change = scene.wait_change(path=".envrc")["id"]
    scene.hostgate("reject", change)
    assert scene.read(".envrc") == "echo one\n"
    assert os.fsencode(scene.hostgate("show", change).stdout) == written
    assert os.fsencode(answer(scene, "show", change)["content"]) == written
    assert scene.hostgate("show", "--baseline", change).stdout == "echo one\n"
    assert "no approval" in scene.hostgate("revoke", change, status=2).stderr
    scene.hostgate("undo")
    scene.hostgate("reject", change)
    scene.hostgate("approve", change)
    assert os.fsencode(scene.read(".envrc")) == written
    scene.hostgate("revoke", change)
    assert scene.changes(id=change)
    story = [event["what"] for event in answer(scene, "log")["events"] if event["id"] == change]
    words = ["rejected", "undone", "rejected", "approved", "revoked"]
    assert [what for what in story if what in words] == words
    assert len(scene.hostgate("log", "-n", "2").stdout.splitlines()) == 2
    assert answer(scene, "gc")["removed"]["events"] == 0
    assert answer(scene, "gc", "--older-than", "0s")["removed"]["events"] > 0
    assert os.fsencode(scene.hostgate("show", change).stdout) == written


def test_edit_is_approved_as_saved_and_works_on_a_private_copy(scene):
    scene.protect()
    scene.write("../text", PAYLOAD)
    env = editor(scene, f'cd {scene.root}; echo "$1" >copy; cat text >"$1"')
    scene.hostgate("edit", HOOK, env=env)
    copy = scene.read("../copy").strip()
    assert copy.startswith(f"{scene.state}/") and copy.endswith("/pre-commit")
    assert not os.path.exists(copy) and not scene.changes()
    scene.commit()
    assert scene.ran()


def test_edit_does_not_approve_what_it_left_alone(scene):
    scene.write("package.json", package())
    scene.init()
    scene.write("package.json", package(test="theirs", lint="old"))
    scene.hostgate("edit", "package.json", env=editor(scene, 'sed -i s/old/mine/ "$1"'))
    assert [change["key"] for change in scene.changes()] == ["/scripts/test"]


@pytest.mark.parametrize("then", ["exit 1", 'echo "echo theirs" >{ws}/.envrc'])
def test_edit_never_loses_the_text(scene, then):
    scene.write(".envrc", "echo one\n")
    scene.init()
    env = editor(scene, 'echo "echo mine" >"$1"; ' + then.format(ws=scene.ws))
    said = scene.hostgate("edit", ".envrc", env=env, status=2).stderr
    assert scene.read(re.search(r"kept in (\S+)", said)[1]) == "echo mine\n"
    assert "mine" not in scene.read(".envrc")


def test_pause_gates_until_resume(scene):
    scene.protect()
    assert answer(scene, "pause", "2h")["paused_until"]
    scene.write(HOOK, PAYLOAD)
    assert not scene.wait_change(path=HOOK)["held"] and scene.read(HOOK)
    assert "paused until" in scene.hostgate("status", status=1).stdout
    scene.hostgate("resume")
    assert scene.read(HOOK) is None
    assert "not paused" in scene.hostgate("resume").stdout


def test_ignore_gates_one_folder(scene):
    scene.protect()
    scene.hostgate("ignore", "tests/tmp/")
    assert scene.hostgate("ignore").stdout == "tests/tmp\n"
    scene.write("tests/tmp/.envrc", "echo in\n")
    held(scene, "tests/.envrc")
    assert scene.read("tests/tmp/.envrc")
    scene.hostgate("ignore", ".", status=2)
    scene.hostgate("ignore", "--remove", "tests", status=2)
    scene.hostgate("ignore", "--remove", "tmp", cwd="tests")
    assert scene.read("tests/tmp/.envrc") is None


@pytest.mark.parametrize("option", ["--restore", "--discard"])
def test_forget_offers_back_what_is_held(scene, option):
    scene.protect()
    change = held(scene, HOOK)
    assert change in scene.hostgate("forget", status=2).stderr
    assert scene.changes(id=change)
    scene.hostgate("forget", option)
    scene.hostgate("status", status=2)
    scene.commit()
    assert scene.ran() == (option == "--restore")


def test_forget_a_folder_that_has_gone(scene):
    scene.write(HOOK, PAYLOAD)
    scene.init("--distrust")
    old, scene.ws = scene.ws, scene.ws.rename(scene.root / "moved")
    assert "has gone" in scene.hostgate("forget", "--restore", old, status=2).stderr
    scene.hostgate("forget", "--discard", old)
    assert answer(scene, "status", status=2)["gone"] == []


def test_hostile_names_stay_text_in_every_output(scene):
    scene.ws = scene.ws.rename(scene.root / f"ws{HOSTILE}")
    text = HOSTILE[:-1]
    scene.write(f"{HOSTILE}/package.json", package(**{text: text}))
    scene.write(f"{HOSTILE}/.envrc", os.fsencode(f"echo {HOSTILE}\n"))
    steps = ["scan", "init --distrust", "status", "diff", "approve --all", "undo", "log", "forget",
             "reject --all", f"ignore {HOSTILE}", "ignore", f"approve {HOSTILE}", f"show {HOSTILE}",
             HOSTILE, f"status /{HOSTILE}"]
    for step in steps:
        for extra in ([], ["--json"]):
            result = scene.hostgate(*step.split(" "), *extra, status=(0, 1, 2))
            assert result.output and not UNSAFE.search(result.output), step
            assert not re.search(r"^b\\", result.output, re.M), step
            if extra and result.stdout:
                json.loads(result.stdout)
    paths = {event["path"] for event in answer(scene, "log")["events"]}
    assert f"{HOSTILE}/.envrc" in paths
    assert r"a\nb\x1b[2J<U+009B><U+202E><U+200B>\xff/.envrc" in scene.hostgate("log").stdout


def test_thousands_of_paths_are_approved_in_little_memory(scene):
    scene.init()
    paths = [f"p{number}/.envrc" for number in range(2000)]
    for path in paths:
        scene.write(path, "source ./env.sh\n")
        scene.write(path.replace(".envrc", "env.sh"), "true\n")
    process = scene.spawn(BUILD / "hostgate", "approve", *paths, stdout=subprocess.DEVNULL,
                          env={"ASAN_OPTIONS": scene.env["ASAN_OPTIONS"] + ":quarantine_size_mb=1"})
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0 and usage.ru_maxrss < 1 << 20  # KiB
    assert not scene.changes()
