"""Commands take their answers from the daemon's scan, and are as right as with their own."""
import json
import mmap
import os
import time

import pytest

from scene import PAYLOAD
from watching import ask, sync

HOOK = ".git/hooks/pre-commit"
BLANK = "#!/bin/sh\n" + "#" * 200 + "\n"


def project(scene):
    scene.write("Makefile", "all: $(wildcard *.c)\n\t./tools/build.sh\n")
    scene.write("tools/build.sh", BLANK)
    scene.write("tools/lint.sh", BLANK)
    scene.write("main.c", "int one;\n")
    scene.commit()
    scene.write(HOOK, "#!/bin/sh\nsh tools/lint.sh\n")


def traced(scene, calls, line):
    scene.need("strace")
    log = scene.root / "trace"
    scene.run("strace", "-fqo", log, "-e", calls, "sh", "-ec", line, shims=True,
              env={"ASAN_OPTIONS": "detect_leaks=0"})
    return log.read_text()


def test_commands_read_no_script_while_the_daemon_watches(scene):
    project(scene)
    scene.sh("git clone -q . ../theirs && git remote add origin ../theirs && git fetch -q && "
             "git branch -qu origin/main && cd ../theirs && echo 'int two;' >>main.c")
    scene.commit(cwd="../theirs")
    scene.init()
    assert "tools/build.sh" in traced(scene, "openat2", "hostgate status")
    scene.watch()
    trace = traced(scene, "openat2,execve", "git pull -q --ff-only")
    assert trace.count(f'execve("{scene.build}/hostgate"') == 1
    assert "two" in scene.read("main.c")
    trace += traced(scene, "openat2", """
        hostgate status; hostgate diff; hostgate check; hostgate exec -- true
        git checkout -qb other; git commit -q --allow-empty -m work""")
    assert HOOK in trace and "tools/build.sh" not in trace


def test_a_write_through_a_mapping_is_found(scene):
    """Whether the mapping is older than the daemon's last reading of the file, or newer."""
    def mapped(path):
        with open(scene.ws / path, "r+b") as file:
            return mmap.mmap(file.fileno(), 0)

    payload = scene.expand(PAYLOAD).encode()
    project(scene)
    with mapped("tools/lint.sh") as lint:
        lint[0] = ord("#")
        scene.protect()
        # Only files of that age are taken for unchanged by their ctime.
        scene.wait_for(lambda: time.time() > (scene.ws / "tools/lint.sh").stat().st_ctime + 2.1)
        assert not scene.changes()
        with mapped("tools/build.sh") as build:
            build[:len(payload)] = payload
            assert [change["path"] for change in scene.changes()] == ["tools/build.sh"]
        lint[:len(payload)] = payload
        scene.sh("sh tools/lint.sh")
        assert scene.ran()
        scene.hostgate("exec", "--", "git", "commit", "--allow-empty", "-m", "work", status=126)
        assert not scene.ran()


def test_a_write_into_an_installed_tree_through_a_hard_link_is_found(scene):
    scene.write("package.json", "{}")
    os.link(scene.write("node_modules/a/index.js", "1\n"), scene.root / "store")
    scene.protect()
    assert not scene.changes()
    scene.write(scene.root / "store", "2\n")
    assert scene.changes(path="node_modules")


def test_a_command_with_other_packs_than_the_daemon_scans_for_itself(scene):
    scene.protect()
    scene.write("own.run", "true\n")
    scene.write(scene.root / "other/hostgate/rules/own.yaml", json.dumps({
        "version": 1, "pack": "own",
        "rules": [{"id": "own", "paths": "own.run", "trigger": "explicit", "says": "runs"}]}))
    scene.hostgate("check")
    scene.hostgate("check", env={"XDG_CONFIG_HOME": scene.root / "other"}, status=1)


@pytest.mark.parametrize("watched", [True, False])
def test_a_later_step_brings_a_called_file_in_a_new_folder(scene, watched):
    project(scene)
    scene.write(HOOK, "#!/bin/sh\n[ ! -e ./new/deep/step.sh ] || ./new/deep/step.sh\n")
    scene.init()
    scene.sh("git checkout -qb other && echo >>Makefile && git commit -qam one")
    scene.write("new/deep/step.sh", PAYLOAD)
    scene.commit()
    assert scene.ran()
    scene.git("checkout", "-q", "main")
    if watched:
        scene.watch()
    scene.hostgate("check", "--", "git", "cherry-pick", "other~")
    result = scene.hostgate("check", "--", "git", "cherry-pick", "main..other", status=1)
    assert "new/deep/step.sh" in result.stdout


def test_malformed_consultations_get_no_answer(scene):
    scene.need("strace")
    scene.protect()
    scene.run("strace", "-qo", scene.root / "trace", "-s200", "-xx", "-e", "sendto", "hostgate",
              "check", env={"ASAN_OPTIONS": "detect_leaks=0"})
    trace = (scene.root / "trace").read_text()
    sent = [bytes.fromhex(line.split('"')[1].replace("\\x", "")).decode().split("\0")[:-1]
            for line in trace.splitlines() if line.startswith("sendto")]
    [(_, root, basis, *rest)] = [words for words in sent if words[0] == "reach"]
    assert ask(scene, "reach", root, basis, *rest)[0] == "reached"
    for verb, *words in (["reach"], ["reach", *rest[:-1]], ["reach", *rest, "more"],
                         ["reach", "7", *rest[1:]], ["reach", "0", "-1"], ["stakes", "0", "9" * 30],
                         ["stakes", "0", "0", "1", "/etc", "0"], ["minds", "2", "a", "1"],
                         ["minds", "3", "../a", "1", "0"]):
        assert ask(scene, verb, root, basis, *words) == ["ask"], words
    assert sync(scene) == ["watching"]
