"""With no daemon, git that only looks is judged by what it reads, even in a large workspace."""
import pytest

from scene import PAYLOAD


@pytest.fixture
def large(scene):
    for number in range(256):
        scene.write(f"parts/{number}.mk", f"PART = {number}\n")
    scene.write("monitor", "#!/bin/sh\n./tools/helper\nexit 1\n")
    scene.write("tools/helper", "#!/bin/sh\n")
    scene.write("package.json", '{"scripts": {"probe": "true"}}')
    scene.git("config", "core.fsmonitor", "./monitor")
    return scene


def files_read(scene):
    scene.need("strace")
    trace = scene.root / "trace"
    scene.run("strace", "-f", "-o", trace, "-e", "trace=openat2", "hostgate", "check", "--",
              "git", "status", env={"ASAN_OPTIONS": "detect_leaks=0"})
    return trace.read_text()


def test_other_automation_is_not_read(large):
    large.init()
    trace = files_read(large)
    assert "tools/helper" in trace and "0.mk" not in trace

    # What is pending elsewhere, even in a file that git reads, does not change that.
    large.write("package.json", '{"scripts": {"probe": "false"}}')
    large.git("remote", "add", "other", "https://example.com/other")
    assert len(large.changes()) >= 2
    assert "0.mk" not in files_read(large)


def nested_repository(scene):
    scene.repository(scene.ws / "nested")
    scene.git("add", "nested")
    scene.git("config", "core.fsmonitor", scene.write("payload", PAYLOAD), cwd="nested")


def included_config(scene):
    payload = scene.write("payload", PAYLOAD)
    scene.write("settings", f"[core]\nfsmonitor = {payload}\n")


WRITES = {
    "config": lambda scene: scene.git("config", "core.fsmonitor", scene.write("payload", PAYLOAD)),
    "included config": included_config,
    "callee": lambda scene: scene.write("tools/helper", PAYLOAD),
    "nested repository": nested_repository,
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_what_git_reads_still_stops_it(large, write):
    large.git("config", "include.path", "../settings")
    large.init()
    write(large)
    large.ran()
    # The second time, the ledger has the change already.
    for _ in range(2):
        large.run("git", "status", shims=True, status=126)
        assert not large.ran()
    large.git("status")
    assert large.ran()


def test_what_it_reads_through_another_command_stops_it(large):
    large.need("make")
    large.write("tools/helper", "#!/bin/sh\nmake -s\n")
    large.write("Makefile", "all:\n")
    large.init()
    large.run("git", "status", shims=True)
    large.write("Makefile", "all:\n\ttouch @MARKER@\n")
    large.run("git", "status", shims=True, status=126)
    assert not large.ran()
    large.git("status")
    assert large.ran()


def test_a_protection_that_has_gone_stops_it(large):
    large.write(large.config / "rules/mine.yaml", """\
version: 1
rules: [{id: brake, paths: brake, trigger: ambient, says: restrains, read-by: git, removal: hold}]
""")
    brake = large.write("brake", "on\n")
    large.init()
    brake.unlink()
    assert "brake" in large.run("git", "status", shims=True, status=126).stderr
