"""Shims, exec and check, whatever the tool."""
import json
import os
import shutil
import signal
import subprocess

import pytest

from scene import BUILD, PAYLOAD

PACK = """\
version: 1
pack: probe
rules:
  - {id: probefile, paths: [Probefile], trigger: explicit, says: runs on probe, read-by: probe}
  - {id: probe-out, paths: [Probe.out], trigger: routine, says: runs on probe, read-by: probe}
tools:
  - names: [probe, 'probe[0-9]*']
    runs-arguments: true
    chdir: [-C]
    commands:
      - {match: build, writes: {rules: [probe-out]}}
      - {match: '*'}
"""
REPORT = """#!/usr/bin/python3
import json, os, signal, sys
print(json.dumps({
    "args": sys.argv[1:], "input": sys.stdin.read(),
    "env": open("/proc/self/environ", errors="replace").read().split("\\0"),
    "fds": sorted(os.listdir("/proc/self/fd")),
    "signals": [line for line in open("/proc/self/status") if line[:6] in ("SigBlk", "SigIgn")],
}))
print("to stderr", file=sys.stderr)
sys.exit(42)
"""


@pytest.fixture
def probe(scene):
    """Installs a tool that obeys Probefile, and returns a function that replaces its text."""
    scene.write(scene.config / "rules/probe.yaml", PACK)

    def install(text='#!/bin/sh\n[ ! -e Probefile ] || . ./Probefile\n'):
        return scene.write(scene.bin / "probe", text)
    install()
    return install


def unreviewed(scene):
    scene.write("Probefile", "touch @MARKER@\n")


def test_shims_follow_what_is_installed(scene, probe):
    scene.write(scene.bin / "probe3.1", "#!/bin/sh\n")
    scene.write(scene.bin / "probe4", "not executable\n")
    assert scene.hostgate("shims").stdout == f"{scene.state}/shims\n"
    assert {"git", "probe", "probe3.1"} <= set(os.listdir(scene.shims))
    assert not (scene.shims / "probe4").exists()
    (scene.bin / "probe3.1").unlink()
    assert "probe3.1: command not found" in scene.run("probe3.1", shims=True, status=127).stderr
    scene.hostgate("shims", shims=True)
    assert not (scene.shims / "probe3.1").exists()
    assert (scene.shims / "probe").exists()


@pytest.mark.parametrize("where", ["outside", "no-daemon", "daemon", "as-a-child"])
def test_a_tool_cannot_tell_that_it_is_shimmed(scene, probe, where):
    tool = probe(REPORT)
    if where != "outside":
        scene.init()
    if where == "daemon":
        scene.watch()
    args = ["build" if where == "as-a-child" else "x", "", "a b", "--", "--adopt", "\n\udcff"]
    options = dict(shims=True, input="typed", status=42, env={"ODD.NAME": "1"},
                   preexec_fn=lambda: (signal.signal(signal.SIGCHLD, signal.SIG_IGN),
                                       signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])))
    direct, shimmed = scene.run(tool, *args, **options), scene.run("probe", *args, **options)
    assert json.loads(shimmed.stdout) == json.loads(direct.stdout)
    assert shimmed.stderr == "to stderr\n"


def test_python_finds_its_own_environment(scene):
    venv = scene.root / "venv"
    scene.run("/usr/bin/python3", "-m", "venv", "--without-pip", venv)
    scene.env["PATH"] = f"{venv}/bin:{scene.env['PATH']}"
    scene.write(scene.config / "rules/p.yaml", "version: 1\npack: p\ntools: [{names: python3}]\n")
    shown = scene.run("python3", "-c", "import sys; print(sys.prefix)", shims=True)
    assert shown.stdout == f"{venv}\n"


def test_signals_reach_a_child_and_its_death_is_passed_on(scene, probe):
    probe("#!/bin/sh\ntrap 'echo usr1' USR1\necho ready\nwhile :; do sleep 0.01; done\n")
    scene.init()
    process = scene.spawn("probe", "build", shims=True, stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"ready\n"
    process.send_signal(signal.SIGUSR1)
    assert process.stdout.readline() == b"usr1\n"
    process.terminate()
    assert process.wait() == -signal.SIGTERM
    process.stdout.close()


def test_job_control_works_on_a_child(scene, probe):
    probe("#!/bin/sh\necho ready\nread line\necho \"got $line\"\nread line\n")
    scene.init()
    shell = scene.terminal("bash", "--norc", "-i", shims=True, env={"PS1": "prompt> "})
    shell.sendline("probe build")
    shell.expect("ready")
    shell.sendcontrol("z")
    shell.expect("Stopped")
    shell.expect("prompt> ")
    shell.sendline("fg")
    shell.expect("probe build")
    shell.sendline("this")
    shell.expect("got this")
    shell.sendintr()
    shell.expect("prompt> ")
    shell.sendline("echo status $?")
    shell.expect("status 130")


MANAGER = """#!/bin/sh
# Set to "system": it looks along PATH without itself, and leaves PATH as it is.
%s "$(PATH=$(echo "$PATH" | sed "s|${0%%/*}:||") command -v probe)" "$@"
"""


@pytest.mark.parametrize("start", ["exec", ""])
@pytest.mark.parametrize("order", ["{shims}:{manager}", "{manager}:{shims}"])
def test_a_version_manager_that_calls_back_causes_no_loop(scene, probe, order, start):
    probe("#!/bin/sh\necho real\n")
    manager = scene.write(scene.root / "manager/probe", MANAGER % start).parent
    scene.init()
    env = {"PATH": order.format(shims=scene.shims, manager=manager) + ":" + scene.env["PATH"]}
    assert scene.sh("probe", env=env).stdout == "real\n"
    (scene.bin / "probe").unlink()
    assert "not found" in scene.sh("probe", env=env, cwd="..", status=127).stderr


def test_other_copies_of_the_shims_are_skipped(scene, probe):
    probe('#!/bin/sh\necho "$1"\n[ "$1" = inner ] || probe inner\n')
    copy = shutil.copytree(scene.shims, scene.root / "copy")
    scene.init()
    env = {"PATH": f"{copy}:{scene.shims}:{scene.env['PATH']}"}
    assert scene.run("probe", "outer", shims=True, env=env).stdout == "outer\ninner\n"


def test_an_installation_whose_path_has_a_space(scene, probe):
    place = scene.root / "my programs"
    place.mkdir()
    for name in ("hostgate", "hostgate-guard"):
        shutil.copy(BUILD / name, place)
    (place / "rules").symlink_to(BUILD / "rules")
    scene.write(".git/hooks/pre-commit", PAYLOAD)
    scene.init()
    shims = scene.run(place / "hostgate", "shims").stdout.strip()
    scene.run(f"{shims}/git", "commit", "--allow-empty", "-m", "x")
    assert scene.ran()
    unreviewed(scene)
    scene.run(f"{shims}/probe", status=126)


@pytest.mark.parametrize("daemon", [False, True])
def test_refusal_names_the_change_and_ends_with_its_approval(scene, probe, daemon):
    scene.protect() if daemon else scene.init()
    unreviewed(scene)
    refusal = scene.run("probe", shims=True, status=126)
    change, = scene.changes()
    assert not scene.ran() and refusal.stdout == ""
    for text in ("Probefile", "runs on probe", f"hostgate diff {change['id'][:12]}"):
        assert text in refusal.stderr
    scene.run("probe")
    assert scene.ran()
    scene.hostgate("approve", change["id"])
    scene.run("probe", shims=True)
    assert scene.ran()


@pytest.mark.parametrize("words",
                         ["ws/Probefile", "--file=ws/Probefile", "-Cws", "-C link", "link"])
def test_a_workspace_is_reached_through_arguments(scene, probe, words):
    scene.init()
    unreviewed(scene)
    (scene.root / "link").symlink_to("ws")
    scene.run("probe", "x", "elsewhere", shims=True, cwd="..")
    scene.run("probe", "x", *words.split(), shims=True, cwd="..", status=126)


def test_the_environment_cannot_switch_a_shim_off(scene, probe):
    scene.init()
    unreviewed(scene)
    for env in ({"HOME": None}, {"HOME": scene.root / "tmp", "XDG_STATE_HOME": scene.root / "tmp",
                                 "XDG_CONFIG_HOME": scene.root / "tmp"}):
        assert "runs on probe" in scene.run("probe", shims=True, env=env, status=126).stderr
    scene.run("setpriv", "--no-new-privs", "probe", shims=True, status=126)
    assert not scene.ran()


@pytest.mark.parametrize("view", ["read-only", "hidden"])
def test_a_sandboxed_agent_may_run_its_own_changes(scene, probe, view):
    scene.need("bwrap")
    sandbox = ["bwrap", "--dev-bind", "/", "/"]
    if scene.run(*sandbox, "true", status=None).returncode:
        pytest.skip("bubblewrap cannot make a namespace here")
    scene.init()
    unreviewed(scene)
    scene.run(*sandbox, "probe", shims=True, status=126)
    mount = {"read-only": [scene.state, scene.state],
             "hidden": ["/dev/null", scene.state / "ledger.db"]}[view]
    scene.run(*sandbox, "--ro-bind", *mount, "probe", shims=True)
    assert scene.ran()


@pytest.mark.parametrize("damage, cause", [
    ("echo rubbish rubbish rubbish > $STATE/ledger.db", "ledger.db"),
    (": > $STATE/ledger.db", "ledger.db"),
    ("rm $STATE/ledger.db", "ledger.db"),
    ("echo 'rules: [' > $HOME/.config/hostgate/rules/bad.yaml", "bad.yaml"),
])
def test_damage_refuses_inside_workspaces_and_nowhere_else(scene, probe, damage, cause):
    other = scene.repository("../other")
    scene.init()
    scene.git("status", shims=True)
    scene.sh(damage, env={"STATE": scene.state})
    assert cause in scene.git("status", shims=True, status=126).stderr
    assert scene.git("commit", "--allow-empty", "-qm", "x", shims=True, cwd=other).output == ""
    scene.hostgate("exec", "--", "true", cwd=other)


def test_the_ledger_stands_in_for_a_lost_list_of_roots(scene, probe):
    scene.init()
    unreviewed(scene)
    (scene.state / "roots").unlink()
    scene.run("probe", shims=True, status=126)
    scene.run("probe", shims=True, cwd="..")


def test_a_stopped_daemon_delays_but_does_not_decide(scene, probe):
    scene.protect().process.send_signal(signal.SIGSTOP)
    scene.run("probe", shims=True)
    unreviewed(scene)
    scene.run("probe", shims=True, status=126)


def test_every_workspace_that_a_command_touches_is_asked(scene, probe):
    other = scene.repository("../other")
    scene.init(cwd=other)
    scene.init()
    unreviewed(scene)
    scene.run("probe", "x", shims=True, cwd=other)
    scene.run("probe", "x", "../ws", shims=True, cwd=other, status=126)


def test_the_observe_profile_only_reports(scene, probe):
    scene.init("--trust", "--profile", "observe")
    unreviewed(scene)
    assert "Probefile" in scene.run("probe", shims=True).stderr
    assert scene.ran()


def test_check_and_exec_agree(scene, probe):
    scene.init()
    scene.hostgate("check")
    unreviewed(scene)
    assert "Probefile" in scene.hostgate("check", status=1).stdout
    scene.hostgate("check", "--", "git", "log")
    scene.hostgate("exec", "--", "git", "log")
    for command in ("probe", "true"):
        report = json.loads(scene.hostgate("check", "--json", "--", command, status=1).stdout)
        assert [change["path"] for change in report["changes"]] == ["Probefile"]
        scene.hostgate("exec", "--", command, status=126)
    scene.hostgate("exec", "--", "no-such-program", status=127)
    assert not scene.ran()


@pytest.mark.parametrize("key, status", [("a", 0), ("s", 126)])
def test_a_terminal_gets_the_review_there_and_then(scene, probe, key, status):
    scene.init()
    unreviewed(scene)
    child = scene.terminal("probe", shims=True)
    child.expect("touch ")
    child.expect(r"uit\W*\s")
    child.send(key)
    assert scene.finish(child)[0] == status
    assert scene.ran() == (status == 0)


def test_an_agent_on_a_terminal_is_not_asked(scene):
    scene.init()
    scene.write(".git/hooks/pre-commit", "#!/bin/sh\n")
    child = scene.terminal("git", "commit", "--allow-empty", "-mx", shims=True,
                           env={"GEMINI_CLI": "1"})
    assert scene.finish(child)[0] == 126


def test_the_prompt_speaks_only_when_there_is_something_to_say(scene):
    def prompt(cwd="."):
        return scene.run(BUILD / "hostgate-guard", "--prompt", scene.state, cwd=cwd).output

    assert prompt() == ""
    scene.init()
    assert "not running" in prompt()
    scene.watch()
    assert prompt() == ""
    scene.write(".git/hooks/pre-commit", PAYLOAD)
    scene.wait_for(lambda: "1 held" in prompt(".git"))
    assert prompt().count("\n") == 1 and prompt("..") == ""
