"""The daemon sees every way in which a file can arrive, and keeps up with a moving tree."""
import ctypes
import json
import os
import shutil
import time
from pathlib import Path

import pytest

from scene import PAYLOAD, missing
from watching import (ENVRC, check, descriptors, frozen, held, lines, logged, proc_status, start,
                      sync, watch_count, watches_fall_to)

HOOK = ".git/hooks/pre-commit"


def test_a_hook_is_held_and_does_not_run(new_scene):
    control, scene = new_scene(), new_scene()
    control.write(HOOK, PAYLOAD)
    control.commit()
    assert control.ran()

    start(scene)
    scene.write(HOOK, PAYLOAD)
    line = held(scene, HOOK)
    scene.commit()
    assert not scene.ran()
    scene.sh(line["approve"])
    scene.commit()
    assert scene.ran()


@pytest.mark.parametrize("arrival", [
    "echo 'touch x' >.envrc",
    "echo 'touch x' >new && mv new .envrc",
    "echo 'touch x' >../outside && mv ../outside .envrc",
    "echo 'touch x' >other && ln other .envrc",
    "echo 'touch x' >other && ln -s other .envrc",
    "mkfifo .envrc",
])
def test_each_way_to_make_a_file(scene, arrival):
    start(scene)
    scene.sh(arrival)
    held(scene, ".envrc")


def test_every_save_by_rename_is_judged(scene):
    scene.write(".envrc", "export A=1\n")
    start(scene)
    for save in (1, 2):
        scene.write("save.tmp", f"touch {save}\n").rename(scene.ws / ".envrc")
        logged(scene.daemon, "held", save, path=".envrc")
        scene.wait_for(lambda: scene.read(".envrc") == "export A=1\n")


def test_a_file_that_is_never_closed(scene):
    start(scene)
    with open(scene.ws / ".envrc", "wb", buffering=0) as file:
        file.write(b"touch x\n")
        held(scene, ".envrc")


@pytest.mark.parametrize("alias", ["notes.txt", "../notes.txt"])
def test_a_write_through_a_hard_link(scene, alias):
    scene.write(".envrc", "export A=1\n")
    daemon = scene.protect()
    for count in (1, 2):
        scene.sh(f"ln .envrc {alias}; echo 'export A={count + 1}' >> {alias}; rm {alias}")
        scene.wait_for(lambda: daemon.log.count(" held ") == count, "the hold")
        assert scene.read(".envrc") == "export A=1\n"


def test_a_slow_save_of_the_same_content_is_no_change(scene):
    text = '{"scripts": {"prepare": "true"}}'
    path = scene.write("package.json", text)
    daemon = scene.protect()
    with open(path, "wb", buffering=0) as file:
        file.write(text[:12].encode())
        daemon.wait_log(" held ")
        file.write(text[12:].encode())
    scene.wait_for(lambda: not scene.changes(), "the half to be superseded")
    assert scene.read("package.json") == text


def test_a_hook_counts_once_it_is_executable(scene):
    start(scene)
    hook = scene.write(HOOK, PAYLOAD, mode=0o644)
    assert sync(scene) == ["watching"] and hook.exists()
    hook.chmod(0o755)
    held(scene, HOOK)


def test_deleting_and_then_creating_the_same_file_is_no_change(scene):
    scene.write(".envrc", ENVRC)
    daemon = start(scene)
    with frozen(daemon):
        (scene.ws / ".envrc").rename(scene.ws / ".envrc~")
        scene.write(".envrc", ENVRC)
    sync(scene)
    assert not lines(daemon, path=".envrc")
    began = time.monotonic()
    (scene.ws / ".envrc").unlink()
    logged(daemon, "flagged", path=".envrc")
    assert time.monotonic() - began >= 0.1, "it did not wait for the file to come back"


def test_a_folder_that_is_filled_before_its_watch_exists(scene):
    with frozen(start(scene)):
        scene.write("a/b/c/.envrc", ENVRC)
    held(scene, "a/b/c/.envrc")
    scene.write("a/b/.envrc", ENVRC)
    held(scene, "a/b/.envrc")


def test_a_renamed_folder_is_judged_and_watched_under_its_new_name(scene):
    scene.write("notes/hooks/pre-commit", PAYLOAD)
    scene.write("notes/deep/er/text", "")
    start(scene)
    shutil.rmtree(scene.ws / ".git/hooks")
    (scene.ws / "notes/hooks").rename(scene.ws / ".git/hooks")
    held(scene, HOOK)
    (scene.ws / "notes").rename(scene.ws / "papers")
    sync(scene)
    scene.write("papers/deep/er/.envrc", ENVRC)
    held(scene, "papers/deep/er/.envrc")


def many_folders(top, count=60):
    """More than the daemon lists in one turn. Returns the last of each branch."""
    for i in range(count * count):
        (top / f"{i // count}/{i % count}").mkdir(parents=True)
    return [f"{i}/{count - 1}" for i in range(count)]


def test_a_large_tree_is_walked_whole_and_in_turns_with_other_work(scene):
    other = scene.repository(scene.root / "other")
    scene.init(cwd=other)
    leaves = many_folders(scene.root / "big")
    for leaf in leaves:
        scene.write(scene.root / f"big/{leaf}/.envrc", ENVRC)
    daemon = start(scene)
    with frozen(daemon):
        (scene.root / "big").rename(scene.ws / "big")
        scene.write(other / ".envrc", ENVRC)
    logged(daemon, "held", len(leaves) + 1)
    assert lines(daemon, event="held")[-1]["workspace"] == str(scene.ws)
    assert [line["workspace"] for line in lines(daemon, event="held")].index(str(other)) < 30

    with frozen(daemon):
        (scene.ws / "big").rename(scene.ws / "renamed")
    sync(scene)
    for leaf in leaves[::20]:
        scene.write(f"renamed/{leaf}/.envrc", ENVRC)
        held(scene, f"renamed/{leaf}/.envrc")


def test_exchanged_folders_are_both_watched(scene):
    for name in ("a/in-a", "b/in-b"):
        (scene.ws / name).mkdir(parents=True)
    start(scene)
    at_cwd, exchange = -100, 2
    assert ctypes.CDLL(None).renameat2(at_cwd, bytes(scene.ws / "a"), at_cwd,
                                       bytes(scene.ws / "b"), exchange) == 0
    sync(scene)
    for path in ("a/in-b/.envrc", "b/in-a/.envrc"):
        scene.write(path, ENVRC)
        held(scene, path)


def test_a_folder_that_leaves_takes_its_watches_along(scene):
    daemon = start(scene)
    before = watch_count(daemon)
    (scene.ws / "a/b/c").mkdir(parents=True)
    sync(scene)
    assert watch_count(daemon) == before + 3
    (scene.ws / "a").rename(scene.root / "a")
    outside = scene.write(scene.root / "a/b/.envrc", ENVRC)
    sync(scene)
    assert outside.exists()
    watches_fall_to(daemon, before)


def test_a_folder_that_could_not_be_listed_is_walked_once_it_can(scene):
    with frozen(start(scene)):
        scene.write("closed/inner/.envrc", ENVRC)
        (scene.ws / "closed").chmod(0)
    sync(scene)
    (scene.ws / "closed").chmod(0o755)
    held(scene, "closed/inner/.envrc")


def test_a_workspace_that_cannot_be_listed_is_polled(scene):
    if os.geteuid() == 0:
        pytest.skip("root can list any folder")
    scene.init()
    scene.write(".envrc", ENVRC)
    scene.ws.chmod(0)
    scene.watch("--json", cwd=scene.root)
    assert sync(scene)[0] == "behind"
    scene.ws.chmod(0o755)
    held(scene, ".envrc")
    assert sync(scene) == ["watching"]


def test_a_hooks_folder_that_git_ignores(scene):
    scene.write(".gitignore", "local/\n")
    scene.git("config", "core.hooksPath", "local/hooks")
    start(scene)
    scene.write("local/hooks/pre-commit", PAYLOAD)
    held(scene, "local/hooks/pre-commit")


def test_the_real_git_folder_behind_a_git_file(scene):
    scene.sh("git init -q --separate-git-dir store sub")
    start(scene)
    scene.write("store/hooks/pre-commit", PAYLOAD)
    held(scene, "store/hooks/pre-commit")


def test_a_script_that_an_approved_hook_calls(scene):
    scene.write(HOOK, "#!/bin/sh\n./tools/lint.sh\n")
    start(scene)
    scene.write("tools/lint.sh", PAYLOAD)
    held(scene, "tools/lint.sh")


def test_what_only_a_build_runs_is_gated_with_or_without_a_request(scene):
    scene.write("Makefile", "-include parts/*.mk\nall:\n")
    (scene.ws / "parts").mkdir()
    daemon = start(scene)
    scene.write("parts/a.mk", "A := $(shell touch x)\n")
    logged(daemon, "gated", path="parts/a.mk")
    scene.write("parts/b.mk", "B := $(shell touch x)\n")
    sync(scene)
    daemon.stop()
    assert lines(daemon, event="gated", path="parts/b.mk")


def test_a_lone_write_is_judged_with_what_it_calls(scene):
    scene.write("tools/lint.sh", PAYLOAD)
    start(scene)
    scene.write("new", "#!/bin/sh\n./tools/lint.sh\n").rename(scene.ws / HOOK)
    scene.sh(held(scene, HOOK)["approve"])
    assert not scene.changes()


@pytest.mark.parametrize("before", [{"lint": "true"}, {}])
def test_a_lone_write_is_judged_with_what_calls_it(scene, before):
    scene.write(HOOK, "#!/bin/sh\nnpm run lint\n")
    scene.write("package.json", json.dumps({"scripts": {"test": "true", **before}}))
    daemon = start(scene)
    scripts = {"test": "false", "lint": "touch x", "postinstall": "touch x"}
    scene.write("new", json.dumps({"scripts": scripts})).rename(scene.ws / "package.json")
    logged(daemon, "held", 2)
    assert json.loads(scene.read("package.json"))["scripts"] == {"test": "false", **before}
    scene.hostgate("approve", "--all")
    assert json.loads(scene.read("package.json"))["scripts"] == scripts


@pytest.mark.parametrize("work", [
    "git init -q nested && git clone -q https://example.invalid/app copy",
    "git clone -q . copy",
    "git worktree add -q side",
    "git push -q -u origin main",
])
def test_ordinary_git_asks_nothing(scene, work):
    scene.sh("git clone -q --bare . ../app && git remote add origin https://example.invalid/app")
    scene.git("config", "--global", f"url.{scene.root}/.insteadOf", "https://example.invalid/")
    start(scene)
    scene.sh(work)
    assert not scene.changes(action="hold") and not scene.changes(action="gate")


def test_a_write_in_an_installed_tree_ends_the_quick_answer(scene):
    scene.write("package.json", '{"scripts": {"test": "node test.js"}}')
    scene.write("node_modules/dep/index.js", "1\n")
    start(scene)
    scene.hostgate("check", "--", "npm", "test")
    assert check(scene, "npm", "test") == "clear"
    scene.write("node_modules/dep/index.js", "2\n")
    assert check(scene, "npm", "test") == "ask"
    scene.hostgate("check", "--", "npm", "test", status=1)


def test_a_faked_sign_of_git_only_delays_a_hold(scene):
    scene.write("package.json", "{}")
    scene.commit()
    start(scene)
    began = time.monotonic()
    scene.write(".git/index.lock", "")
    scene.write("package.json", '{"scripts": {"postinstall": "touch x"}}')
    logged(scene.daemon, "held", key="/scripts/postinstall")
    assert time.monotonic() - began >= 1, "it did not wait for git"
    assert "postinstall" not in scene.read("package.json")


def test_a_writer_that_fights_back_is_announced_as_contested(scene):
    daemon = start(scene)
    scene.wait_for(lambda: scene.write(".envrc", ENVRC) and lines(daemon, event="contested"))
    assert lines(daemon, event="contested")[0]["review"].startswith("hostgate ")
    assert check(scene, "git", "status") == "ask"


def test_changes_made_while_it_was_down(scene):
    scene.write("kept/.envrc", ENVRC)
    start(scene).stop()
    scene.write("new/.envrc", ENVRC)
    shutil.rmtree(scene.ws / "kept")
    daemon = scene.watch("--json")
    assert not (scene.ws / "new/.envrc").exists()
    assert lines(daemon, event="flagged", path="kept/.envrc")


def test_an_overflow_is_followed_by_a_scan(scene):
    queue = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if queue > 1 << 20:
        pytest.skip("the event queue is too long to fill")
    noise = [scene.write(name, "") for name in "ab"]  # Equal events in a row would be merged.
    (scene.ws / "old/sub").mkdir(parents=True)
    daemon = start(scene)
    before = watch_count(daemon)
    with frozen(daemon):
        for i in range(queue + 1):
            os.utime(noise[i % 2])
        (scene.ws / "old").rename(scene.root / "old")
        scene.write("new/sub/.envrc", ENVRC)
    logged(daemon, "overflow")
    held(scene, "new/sub/.envrc")
    assert sync(scene) == ["watching"]
    watches_fall_to(daemon, before)
    scene.write("new/.envrc", ENVRC)
    held(scene, "new/.envrc")


def test_past_the_watch_limit_the_rest_is_polled(scene):
    # The limit that is lowered is the new user namespace's own.
    limited = ["unshare", "--user", "--map-root-user", "sh", "-ec",
               'echo 60 >/proc/sys/user/max_inotify_watches; exec "$@"', "sh"]
    if scene.run(*limited, "true", status=None).returncode:
        missing("a user namespace")
    daemon = start(scene, wrapper=limited)
    assert check(scene, "git", "status") == "clear"
    for i in range(60):
        (scene.ws / f"many/{i}").mkdir(parents=True)
    logged(daemon, "polling")
    status = scene.status()
    assert not status["watching"]
    assert "sysctl fs.inotify.max_user_watches=" in json.dumps(status["holes"])
    assert check(scene, "git", "status") == "ask"

    scene.write("late/deep/text", "")
    sync(scene)
    scene.write("late/deep/.envrc", ENVRC)
    held(scene, "late/deep/.envrc")
    shutil.rmtree(scene.ws / "many")
    scene.wait_for(lambda: sync(scene) == ["watching"])


@pytest.mark.parametrize("leave, come_back", [
    ("mv up/down/ws up/away", "mv up/away up/down/ws"),
    ("mv up away", "mv away up"),
    ("rm -rf up/down/ws", "git init -q up/down/ws"),
    ("rm -rf up", "git init -q up/down/ws"),
    ("mv up/down away && ln -s ../away up/down", "rm up/down && mv away up/down"),
])
def test_a_workspace_that_goes_and_comes_back(scene, leave, come_back):
    root = scene.repository(scene.root / "up/down/ws")
    scene.init(cwd=root)
    daemon = scene.watch("--json")
    scene.sh(leave, cwd=scene.root)
    logged(daemon, "gone", workspace=str(root))
    assert sync(scene, root)[0] == "behind" and check(scene, "git", "status", cwd=root) == "ask"
    scene.sh(come_back, cwd=scene.root)
    scene.write(root / ".envrc", ENVRC)
    held(scene, ".envrc", root=root)
    assert sync(scene, root) == ["watching"]


def test_a_workspace_that_is_replaced_before_the_daemon_looks(scene):
    with frozen(start(scene)):
        scene.ws.rename(scene.root / "old")
        scene.repository(scene.ws)
        old = scene.write(scene.root / "old/.envrc", ENVRC)
        scene.write(".envrc", ENVRC)
    held(scene, ".envrc")
    assert old.exists()


def test_workspaces_that_are_registered_and_forgotten_later(scene):
    daemon = scene.watch("--json")
    assert "no ledger" in lines(daemon, event="note")[0]["message"]
    idle = watch_count(daemon)
    assert sync(scene) == ["unwatched"]
    scene.init()
    scene.write(".envrc", ENVRC)
    scene.hostgate("reject", held(scene, ".envrc")["id"])
    scene.hostgate("forget")
    logged(daemon, "forgotten")
    scene.write(".envrc", ENVRC)
    assert sync(scene) == ["unwatched"] and scene.read(".envrc")
    watches_fall_to(daemon, idle)


def test_a_flood_in_one_workspace_does_not_stop_holds_in_another(scene):
    noisy = scene.repository(scene.root / "noisy")
    scene.init(cwd=noisy)
    daemon = start(scene)
    flood = scene.spawn("sh", "-c", "while :; do i=$((i + 1)); echo $i >.envrc; done", cwd=noisy)
    logged(daemon, "held", workspace=str(noisy))
    scene.write(".envrc", ENVRC)
    held(scene, ".envrc")
    assert flood.poll() is None


@pytest.mark.slow  # A sanitizer keeps freed memory on purpose.
def test_churn_leaves_memory_descriptors_and_watches_flat(scene):
    daemon = start(scene)
    watches = watch_count(daemon)

    def churn(first):
        for batch in range(first, first + 10):
            for i in range(100):
                scene.write(f"churn/{batch}-{i:0240}/{batch}-{i:0240}", "text")
            sync(scene)
            shutil.rmtree(scene.ws / "churn")
        sync(scene)
        watches_fall_to(daemon, watches)
        return descriptors(daemon)

    # Keeping just the name of each folder or file would take 240 KiB.
    before, memory = churn(0), int(proc_status(daemon, "RssAnon"))
    assert churn(100) == before
    assert int(proc_status(daemon, "RssAnon")) < memory + 160


def test_it_sleeps_without_a_timeout_when_nothing_is_due(scene):
    daemon = start(scene, "--no-notify")
    scene.write(".envrc", ENVRC)
    held(scene, ".envrc")
    call = Path(f"/proc/{daemon.pid}/syscall")
    # The fourth argument of epoll_wait and epoll_pwait is the timeout.
    scene.wait_for(lambda: "".join(call.read_text().split()[4:5]).endswith("ffffffff"))
