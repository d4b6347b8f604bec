"""The shims keep up with the tools and hostgate's own place, and the prompt tells of a lapse."""
import shutil
import signal

import pytest

from scene import BUILD
from shells import SHELLS, Person

JUST = "#!/bin/sh\nsh ./justfile.sh\n"


@pytest.fixture
def tampered(scene):
    """A workspace whose justfile has changed, on a machine that has no just."""
    scene.env["PATH"] = f"{scene.bin}:{BUILD}:/usr/bin:/bin"
    if shutil.which("just", path=scene.env["PATH"]):
        pytest.skip("just is installed")
    scene.write("justfile", "test:\n\ttrue\n")
    scene.write("justfile.sh", "touch @MARKER@\n")
    scene.init()
    scene.write("justfile", "test:\n\tfalse\n")


def test_the_daemon_follows_tools_as_they_come_and_go(scene, tampered):
    shim = scene.shims / "just"
    scene.watch(env={"PATH": "/usr/bin"})
    tool = scene.write(scene.bin / "just", JUST, mode=0o644)
    tool.chmod(0o755)
    scene.wait_for(shim.exists)
    scene.run("just", "test", shims=True, status=126)
    assert not scene.ran()
    scene.run("just", "test")
    assert scene.ran()
    tool.unlink()
    scene.wait_for(lambda: not shim.exists())


def test_a_narrower_path_takes_no_shim_away(scene, tampered):
    scene.write(scene.bin / "just", JUST)
    shim = scene.shims / "just"
    for command in ("status", "shims"):
        scene.hostgate(command, env={"PATH": "/usr/bin"}, status=None)
        assert shim.exists()


@pytest.mark.parametrize("name", SHELLS)
def test_the_prompt_keeps_up(scene, tampered, name):
    scene.hostgate("reject", "--all")
    # A script's commands are not typed, so only a shim can stop them.
    scene.write(scene.bin / "errand", "#!/bin/sh\njust test </dev/null\n")
    daemon = scene.watch()
    shell = Person(scene, name)
    assert "hostgate" not in shell.start
    daemon.stop(signal.SIGKILL)
    assert "not running" in shell.run("true")
    assert "hostgate" not in shell.run("true") + shell.run("cd .git") + shell.run("cd ..")

    scene.write(scene.root / "later/just", JUST, mode=0o644)
    shell.run(f'export PATH="$PATH:{scene.root}/later"')
    shell.run(f"chmod +x {scene.root}/later/just")
    scene.write("justfile", "test:\n\techo\n")
    assert "stopped just" in shell.run("errand")
    assert not scene.ran()

    if scene.run("stat", "-c", "%W", ".").stdout.strip() != "0":
        shell.run("cd ..")
        scene.ws = scene.ws.rename(scene.root / "moved")
        assert "1 gated" in shell.run("cd moved")


def install(scene, name):
    prefix = scene.root / name
    prefix.mkdir()
    for program in ("hostgate", "hostgate-guard"):
        shutil.copy(BUILD / program, prefix)
    for data in BUILD.iterdir():
        if data.is_symlink():
            (prefix / data.name).symlink_to(data.resolve())
    scene.use(prefix)
    return prefix


@pytest.mark.parametrize("watched", [False, True], ids=["no-daemon", "daemon"])
def test_hostgate_is_moved_to_another_prefix(scene, watched):
    def holes():
        return [hole["kind"] for hole in scene.status()["holes"] if hole["kind"] != "daemon"]

    prefix = install(scene, "first")
    scene.write("Makefile", "all:\n\t@true\n")
    scene.init()
    shell = Person(scene, "bash")
    scene.env["PATH"] = f"{scene.shims}:{scene.env['PATH']}"
    if watched:
        scene.watch()
    scene.use(prefix.rename(scene.root / "second"))
    scene.write("Makefile", "all:\n\t@touch @MARKER@\n")
    if watched:
        scene.wait_for(lambda: "second" in (scene.shims / "make").read_text())
    else:
        scene.run("env", "make")
        assert scene.ran() and holes() == ["shims", "setup"]
    scene.run("env", "make", status=126)
    assert not scene.ran()

    shell.child.sendline("")
    shell.child.expect_exact(f"no longer in {prefix}")
    assert "hostgate setup" in scene.run("bash", "-ic", "true").stderr
    scene.wait_for(lambda: holes() == ["setup"])
    scene.hostgate("setup")
    assert holes() == []
