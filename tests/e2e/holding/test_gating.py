"""What is not dangerous to leave stays in place, and commands say what they take and leave."""
import json

import pytest


def actions(scene):
    return {it["path"]: it["action"] for it in scene.changes() if it["action"] != "flag"}


def test_a_stricter_setting_stays(scene):
    scene.write(".codex/config.toml", 'sandbox_mode = "danger-full-access"\n')
    scene.git("config", "protocol.ext.allow", "user")
    scene.protect()
    scene.write(".codex/config.toml", 'sandbox_mode = "workspace-write"\n')
    scene.git("config", "protocol.ext.allow", "always")
    assert actions(scene) == {".codex/config.toml": "gate", ".git/config": "hold"}
    assert "workspace-write" in scene.read(".codex/config.toml")


def test_source_is_held_only_if_a_hook_runs_it_directly(scene):
    scene.write(".git/hooks/pre-commit", "#!/bin/sh\nmake check\npython3 both.py\n")
    scene.write("Makefile", "check:\n\tpython3 tests.py\n\tpython3 both.py\n")
    scene.sh("echo 1 | tee tests.py >both.py")
    scene.protect()
    scene.sh("echo 2 | tee -a tests.py >>both.py")
    assert actions(scene) == {"tests.py": "gate", "both.py": "hold"}
    scene.git("commit", "--allow-empty", "-m", "work", shims=True, status=126)


def test_a_file_that_only_comes_to_be_called_stays(scene):
    scene.write("tools/lint", "#!/bin/sh\ntouch @MARKER@\n")
    scene.write("../hook", "#!/bin/sh\ntools/lint\ntools/later\n")
    scene.commit()
    scene.protect()
    scene.hostgate("exec", "--adopt", "--", "cp", "../hook", ".git/hooks/pre-commit")
    assert actions(scene) == {"tools/lint": "gate"} and scene.read("tools/lint")
    scene.git("commit", "--allow-empty", "-m", "work", shims=True, status=126)
    assert not scene.ran()

    scene.write("tools/later", "#!/bin/sh\ntrue\n")
    scene.sh("echo true >>tools/lint")
    assert {it["path"] for it in scene.changes(action="hold")} == {"tools/lint", "tools/later"}
    assert scene.read("tools/lint") == scene.git("show", "HEAD:tools/lint").stdout


def test_an_old_folder_that_is_moved_under_a_caller_is_held(scene):
    scene.write("waiting/a", "#!/bin/sh\ntouch @MARKER@\n")
    scene.write(".git/hooks/pre-commit", '#!/bin/sh\nfor it in hooks.d/*; do "$it"; done\n')
    scene.protect()
    scene.sh("mv waiting hooks.d")
    assert actions(scene) == {"hooks.d/a": "hold"}


@pytest.mark.parametrize("line", ["rm -rf ws && git clone -q far/ws.git",
                                  "mv ws old && git clone -q far/ws.git ws",
                                  "rm -rf ws && mkdir ws && cd ws && git clone -q ../far/ws.git ."])
def test_a_clone_at_the_old_path_is_left_as_it_came(scene, line):
    scene.write(".envrc", "export A=1\n")
    other = scene.repository("../far/ws.git")
    scene.write(other / ".envrc", "export A=2\n")
    scene.commit(cwd=other)
    scene.protect()
    assert "stay in place" in scene.sh(line, shims=True, cwd="..").stderr
    assert actions(scene) == {".envrc": "gate"}
    assert scene.git("status", "--short", shims=True).stdout == ""

    scene.sh("echo 'touch @MARKER@' >>.envrc")
    scene.wait_for(lambda: scene.read(".envrc") == "export A=2\n", "the clone's version")


def test_pause_resume_undo_and_forget_name_the_files(scene):
    scene.write("Makefile", "all:\n")
    scene.protect()
    scene.write("old/.envrc", "export A=1\n")
    assert "old/.envrc" in scene.hostgate("pause").stdout
    scene.write("new/.envrc", "export A=1\n")
    scene.write("Makefile", "all: more\n")
    resumed = scene.hostgate("resume").stdout
    assert "Took 1 " in resumed and "new/.envrc" in resumed and "old/" not in resumed

    undone = scene.hostgate("setup", "--undo").stdout
    assert f"kill {scene.daemon.pid}" in undone
    assert "old/.envrc" in undone and "new/.envrc" in undone
    scene.daemon.stop()
    assert "kill" not in scene.hostgate("setup", "--undo").stdout

    scene.hostgate("pause")
    scene.write("third/.envrc", "export A=1\n")
    resumed = json.loads(scene.hostgate("resume", "--json").stdout)
    assert [it["path"] for it in resumed["changes"]] == ["third/.envrc"]
    gone, left = scene.hostgate("forget", "--discard").stdout.split("stay in place")
    assert "old/.envrc" in gone and "Makefile" in left and "third/.envrc" in left
