"""When git or its repository cannot be asked, the guard says so rather than find nothing."""
import shutil

import pytest

from scene import PATH

REFUSED = 126


def object_file(scene, revision):
    name = scene.git("rev-parse", revision).stdout.strip()
    return scene.ws / ".git/objects" / name[:2] / name[2:]


def make_topic(scene):
    scene.sh("git switch -qc topic && echo 'export A=1' >.envrc && git add -A")
    scene.sh("git commit -qm topic && git switch -q main")


@pytest.mark.parametrize("action, message", [
    ("exit 3", "failed with status 3"),
    ("exec sleep 50", "did not answer within 10 seconds"),
], ids=["fails", "hangs"])
def test_a_commit_is_refused_if_the_tracked_files_cannot_be_listed(scene, action, message):
    scene.write(".envrc", "export A=1\n")
    scene.commit()
    scene.protect()
    scene.write(".envrc", "export A=2\n")
    scene.wait_change(path=".envrc")
    real = shutil.which("git", path=PATH)
    scene.write(scene.bin / "git",
                f'#!/bin/sh\ncase " $* " in *" ls-files "*) {action};; esac\nexec {real} "$@"\n')
    before = scene.git("rev-parse", "HEAD").stdout
    said = scene.git("commit", "--allow-empty", "-qam", "all", shims=True, status=REFUSED).stderr
    assert "git ls-files" in said and f"{scene.bin}/git {message}" in said
    assert scene.git("rev-parse", "HEAD").stdout == before


def test_a_push_says_so_if_its_commits_cannot_be_read(scene):
    scene.sh("git init -q --bare ../origin && git remote add origin ../origin")
    scene.init()
    scene.write("AGENTS.md", "Do this.\n")
    scene.commit()
    object_file(scene, "HEAD^{tree}").unlink()
    result = scene.git("push", "-q", "origin", "main", shims=True, status=None)
    assert "cannot tell whether this push carries flagged changes" in result.stderr
    assert result.returncode != REFUSED


@pytest.mark.parametrize("command", ["switch", "merge", "cherry-pick", "rebase"])
def test_a_commit_that_cannot_be_read_is_not_taken_for_no_commit(scene, command):
    make_topic(scene)
    scene.init()
    object_file(scene, "topic").unlink()
    said = scene.git(command, "topic", shims=True, status=REFUSED).stderr
    assert "cannot tell what it would bring in: read the revision" in said


@pytest.mark.parametrize("word", ["nothing", "a file", ".", ":!other", "main~5"])
def test_a_word_that_names_no_commit_is_no_failure(scene, word):
    scene.init()
    assert "hostgate" not in scene.git("checkout", word, shims=True, status=None).stderr


def test_a_reset_is_reviewed_if_the_committed_file_is_too_big_to_compare(scene):
    scene.write(".envrc", b"#" * (33 << 20))
    scene.commit()
    scene.write(".envrc", "export A=1\n")
    scene.init()
    assert ".envrc" in scene.git("reset", "--hard", shims=True, status=REFUSED).stderr
