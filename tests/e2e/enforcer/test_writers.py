"""The enforcer names who has written a file, and so knows the person's saves."""
import pytest

from enforcing import BAD_MAKEFILE, MAKEFILE
from scene import wait_for


def edit(scene, path, line, editor="vim", **options):
    """Adds a line with an editor that has no plugin, and that no prompt hook has seen start."""
    scene.need(editor)
    if editor == "vim":
        child = scene.terminal("vim", "-u", "NONE", "-i", "NONE", "-N", path, **options)
        keys = f"Go{scene.expand(line)}\x1b:wq\r"
    else:
        child = scene.terminal("nano", "-I", path, **options)
        keys = f"{scene.expand(line)}\r\x13\x18"
    child.expect(path)
    child.send(keys)
    assert scene.finish(child)[0] == 0


def test_review_names_the_writer_and_the_agent_above_it(alice, enforcer):
    alice.sh(f"cp /bin/sh {alice.bin}/claude")
    alice.enforce(enforcer)
    alice.run("claude", "-c", "echo 'all: ; true' | tee draft && mv draft Makefile; :")
    alice.sh("echo 'export A=1' | dd of=.envrc")
    by = {change["path"]: change["provenance"] for change in alice.changes()}
    assert by == {
        "Makefile": dict(who="agent", evidence="kernel", detail="written by tee, under claude"),
        ".envrc": dict(who="unknown", evidence="kernel", detail=by[".envrc"]["detail"])}
    assert by[".envrc"]["detail"].startswith("written by dd")
    assert "written by tee, under claude" in alice.hostgate("diff", "Makefile").stdout


@pytest.mark.parametrize("editor", ["vim", "nano"])
def test_a_save_in_a_plain_editor_is_the_persons(alice, enforcer, editor):
    alice.write(".envrc", "export A=1\n")
    alice.enforce(enforcer)
    edit(alice, ".envrc", "export B=2", editor)
    alice.daemon.wait_log(" approved ")
    assert "B=2" in alice.read(".envrc") and alice.changes() == []
    assert " held " not in alice.daemon.log
    assert f"written by {editor}" in alice.hostgate("log").stdout


def test_a_save_is_not_held_when_the_editor_sets_the_mode_before_it_closes(alice, enforcer):
    alice.write(".envrc", "export A=1\n")
    # The last reading waits for the daemon, which has heard of the mode by then.
    alice.write("save", "read line <.envrc; exec 3>>.envrc; echo 'export B=2' >&3\n"
                        "chmod 644 .envrc; read line <save\n")
    alice.sh(f"cp /bin/sh {alice.bin}/nano")
    alice.enforce(enforcer)
    assert alice.finish(alice.terminal("nano", "save"))[0] == 0
    alice.daemon.wait_log(" approved ")
    assert "B=2" in alice.read(".envrc") and " held " not in alice.daemon.log


def test_a_new_file_is_the_persons_too(alice, enforcer):
    alice.enforce(enforcer)
    edit(alice, "Makefile", "all: ; @touch @MARKER@")
    alice.run("make")
    assert alice.ran() and alice.changes() == []


def test_a_save_does_not_approve_what_was_unreviewed_in_the_file(alice, enforcer):
    alice.write("Makefile", MAKEFILE)
    alice.enforce(enforcer)
    alice.write("Makefile", BAD_MAKEFILE)
    edit(alice, "Makefile", "# mine")
    assert "# mine" in alice.read("Makefile")
    alice.run("make", status=2)
    assert not alice.ran() and alice.changes(path="Makefile")


def test_an_editor_that_an_agent_or_a_script_drives_is_not_the_person(alice, enforcer):
    alice.write(".envrc", "export A=1\n")
    alice.enforce(enforcer)
    edit(alice, ".envrc", "export B=2", env={"CLAUDECODE": "1"})
    wait_for(lambda: alice.read(".envrc") == "export A=1\n", "the agent's edit to be held")
    alice.run("vim", "-u", "NONE", "-e", "Makefile", input="a\nall: ; true\n.\nwq\n", status=None)
    assert {change["path"] for change in alice.changes()} == {".envrc", "Makefile"}
