"""The sandbox's walls. Each probe aims at something that the test made, and works outside."""
import contextlib
import os
import shlex
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from sandboxing import Session, inside, runs
from scene import BUILD

HOSTGATE = BUILD / "hostgate"
PYTHON = "/usr/bin/python3"
MODES = pytest.mark.parametrize("mode", [(), ("--direct",)], ids=["overlay", "direct"])


def walled(scene, probe, *options, **keywords):
    """Requires that shell text fails in a working sandbox, and succeeds outside."""
    text = f"if sh -ec {shlex.quote(probe)}; then echo reached; else echo stopped; fi"
    assert inside(scene, text, *options, **keywords).stdout.endswith("stopped\n")
    scene.sh(probe, **keywords)


def python(code):
    return f"{PYTHON} -c {shlex.quote(code)}"


@contextlib.contextmanager
def listening(family, address):
    """Yields shell text that connects to it."""
    with socket.socket(family) as server:
        server.bind(address)
        server.listen()
        yield python(f"import socket; socket.socket({int(family)})"
                     f".connect({server.getsockname()!r})")


@MODES
@pytest.mark.parametrize("place", ["tmp", "home", "bin", "ws/src", "home/.rustup", "shown"])
def test_no_socket_is_in_reach_by_its_path(box, place, mode):
    for folder in (place, "shown"):
        (box.root / folder).mkdir(exist_ok=True)
    with listening(socket.AF_UNIX, str(box.root / place / "socket")) as probe:
        walled(box, probe, "--read", box.root / "shown", *mode)


def test_no_socket_is_in_reach_by_an_abstract_name(box):
    with listening(socket.AF_UNIX, f"\0{box.root}") as probe:
        walled(box, probe)


def test_the_hosts_loopback_is_out_of_reach(box):
    with listening(socket.AF_INET, ("127.0.0.1", 0)) as probe:
        walled(box, probe)


def test_sockets_made_inside_work(box):
    inside(box, python("""
import socket
for family, address in (socket.AF_INET, ('127.0.0.1', 0)), (socket.AF_UNIX, 'own'):
    server = socket.socket(family)
    server.bind(address)
    server.listen()
    socket.socket(family).connect(server.getsockname())
assert [name for _, name in socket.if_nameindex() if name == 'lo']"""))


def test_a_folder_with_a_mount_in_it_is_shown_without_its_sockets(box):
    shown = box.root / "shown"
    box.write(shown / "plain/file", "plain\n")
    box.write(shown / "top", "top\n")
    (shown / "link").symlink_to("top")
    (shown / "mounted").mkdir()
    with listening(socket.AF_UNIX, str(shown / "socket")) as first, \
            listening(socket.AF_UNIX, str(shown / "plain/socket")) as second:
        box.write("probe", f"cd {shown}; cat plain/file link mounted/new\n"
                  f"for p in {shlex.join([first, second, 'touch new', 'echo >top'])}; do\n"
                  '  sh -c "$p" 2>/dev/null && echo reached || echo stopped\ndone\n')
        done = box.run("unshare", "-Urm", "sh", "-ec",
                       f"mount -t tmpfs none {shown}/mounted; echo new >{shown}/mounted/new\n"
                       f"hostgate run --read {shown} -- sh probe; sh probe")
    files = ["plain", "top", "new"]
    assert done.stdout.split() == files + ["stopped"] * 4 + files + ["reached"] * 4


def test_an_open_descriptor_is_not_inherited(box):
    with open(box.write(box.root / "secret", "secret\n")) as file:
        walled(box, f"cat /dev/fd/{file.fileno()}", pass_fds=[file.fileno()])


@pytest.mark.parametrize("path", [".ssh/key", ".cargo/credentials.toml", ".npmrc",
                                  ".nvm/versions/node/v1/etc/npmrc", ".config/hostgate/note"])
def test_secrets_in_the_home_cannot_be_read(box, path):
    box.write(box.home / ".cargo/bin/tool", "#!/bin/sh\n")
    box.write(box.home / path, "secret\n")
    walled(box, f"grep secret ~/{path}")


def test_toolchains_run_and_cannot_be_changed(box):
    box.write(box.home / ".cargo/bin/tool", "#!/bin/sh\ncat ~/.rustup/data\n")
    box.write(box.home / ".rustup/data", "works\n")
    box.env["PATH"] += f":{box.home}/.cargo/bin"
    assert inside(box, "tool").stdout == "works\n"
    walled(box, "echo >>~/.cargo/bin/tool")
    walled(box, "touch ~/.rustup/new")


def test_a_path_is_shown_under_the_name_that_was_given(box):
    box.write(box.root / "real/data/file", "data\n")
    (box.root / "alias").symlink_to("real")
    assert inside(box, "cat ../alias/data/file", "--read", "../alias/data").stdout == "data\n"


def test_a_home_that_is_reached_through_a_link(box):
    (box.root / "alias").symlink_to("home")
    box.write(box.home / ".rustup/data", "data\n")
    done = inside(box, "touch ~/new; cat ~/.rustup/data; git config user.name",
                  env={"HOME": box.root / "alias"})
    assert done.stdout == "data\nTest\n"


def test_a_workspace_in_the_home_with_an_awkward_name(box):
    folder = box.repository(box.home / "src/a,b:c \\d")
    box.init(cwd=folder)
    inside(box, "touch made; test $(ls ~) = src", cwd=folder)
    assert box.read(folder / "made") == ""


def test_the_home_on_path_is_not_shown(box):
    box.write(box.home / "secret", "secret\n")
    (box.ws / "bin").symlink_to(box.home / "private")
    (box.root / "sbin").symlink_to(box.home)
    box.write(box.home / "private/secret", "secret\n")
    box.env["PATH"] += f":{box.home}:{box.ws}/bin:{box.root}/sbin"
    walled(box, f"cat ~/secret || cat bin/secret || cat {box.root}/sbin/secret")


def test_writes_outside_the_workspace_end_with_the_run(box):
    box.write(box.home / ".cargo/registry/old", "old\n")
    text = "touch ~/.profile @MARKER@ ~/.cargo/registry/new; rm ~/.cargo/registry/old"
    inside(box, text)
    assert not box.ran() and not (box.home / ".profile").exists()
    assert os.listdir(box.home / ".cargo/registry") == ["old"]
    box.sh(text)
    assert box.ran()


@MODES
def test_the_state_is_hidden_even_in_a_folder_that_is_shown(box, mode):
    walled(box, f"test -e {box.state}/ledger.db", "--read", box.home, *mode)
    assert inside(box, "ls -A ~/.local/state", "--read", box.home).stdout == "hostgate\n"


def test_the_environment_is_cleared(box):
    env = {"TOKEN": "secret", "OTHER": "x y", "LC_TIME": "C"}
    walled(box, 'test "$TOKEN"', env=env)
    seen = inside(box, "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline || :", "--env",
                  "OTHER", env=env).stdout
    assert "OTHER=x y\n" in seen and "LC_TIME=C\n" in seen and "secret" not in seen


def test_a_passed_variable_is_on_no_command_line(box):
    session = Session(box, "--env", "TOKEN", env={"TOKEN": "hush-hush"})
    assert session.do("echo $TOKEN") == "hush-hush\n"
    pid = session.process.pid
    child = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]
    line = Path(f"/proc/{child}/cmdline").read_text()
    assert line.startswith("bwrap") and "hush" not in line
    session.end()


def test_the_person_stays_who_they_are(box):
    box.sh(f"""git config --global includeIf.gitdir:{box.root}/.path work
        git config --global includeIf.gitdir:/elsewhere/.path other
        git config --file ~/work user.email 'wo"rk@example.invalid'
        git config --file ~/other user.email other@example.invalid
        git config --global credential.helper secret
        git config --global core.excludesFile '~/ignored'; echo '*.mine' >~/ignored""")
    text = "id -u; id -g; pwd; git config user.name; git config user.email; git check-ignore a.mine"
    assert inside(box, text, cwd="src").stdout == box.sh(text, cwd="src").stdout
    walled(box, "git config credential.helper")


def test_the_shims_are_off_path_and_pass_through(box):
    assert str(box.shims) not in inside(box, "echo $PATH; git status", shims=True).stdout
    box.write("Makefile", "all:\n\t@echo made\n")
    box.run("make", shims=True, status=126)
    box.run("cp", box.shims / "make", box.root / "make")
    done = inside(box, str(box.root / "make"), "--read", box.root / "make", "--read", BUILD)
    assert done.stdout == "made\n"


def test_other_processes_are_out_of_reach(box):
    other = box.spawn("sleep", "600")
    walled(box, f"grep -q sleep /proc/{other.pid}/cmdline && kill -0 {other.pid}")


def test_signalling_the_process_group_stays_inside(box):
    text = "trap 'echo reached' USR1; {} sh -c 'touch made; kill -USR1 0' || :"
    assert box.sh(text.format("hostgate run --")).stdout == ""
    assert box.read("made") == ""
    assert box.sh(text.format("")).stdout == "reached\n"


@pytest.mark.parametrize("killed", [False, True])
def test_nothing_outlives_the_run(box, killed):
    session = Session(box)
    session.do("echo kept >made; setsid sleep 600 &")
    if killed:
        session.process.kill()
    # The output ends only when no process has it open.
    session.end(-signal.SIGKILL if killed else 0)
    if killed:
        assert [run["state"] for run in runs(box)] == ["interrupted"]
        box.hostgate("runs", "promote")
    assert box.read("made") == "kept\n"


def test_the_kernel_keyring_is_out_of_reach(box):
    # The key goes to the probe's own keyring, which ends with it.
    probe = python("""
import ctypes
call = ctypes.CDLL('libseccomp.so.2').seccomp_syscall_resolve_name(b'add_key')
assert ctypes.CDLL(None).syscall(call, b'user', b'test', b'x', 1, -2) > 0""")
    if box.sh(probe, status=None).returncode:
        pytest.skip("this system has no keyring to keep out")
    walled(box, probe)


def test_nothing_can_be_typed_into_the_terminal(box):
    probe = python("import fcntl, termios; [fcntl.ioctl(0, termios.TIOCSTI, c) for c in 'typed']")

    def shown(prefix):
        return box.finish(box.terminal("sh", "-c", f"{prefix} {probe} 2>/dev/null; echo $?"))[1]

    if shown("") != "typed0\r\n":
        pytest.skip("this kernel refuses TIOCSTI by itself")
    assert shown("hostgate run --") == "1\r\n"


def test_an_agents_own_sandbox_starts_inside(box):
    # Root's /proc is partly covered, and the kernel then mounts no other.
    proc = "--proc /proc" if os.getuid() else ""
    inside(box, f"bwrap --unshare-all --ro-bind / / --bind $PWD $PWD --dev /dev {proc} "
           "touch made")
    assert box.read("made") == ""


@pytest.mark.parametrize("command, status", [
    (["sh", "-c", "exit 7"], 7), (["sh", "-c", "exit 1"], 1), (["no-such-program"], 127),
    (["sh", "-c", "kill -TERM $$"], 143), (["./notes"], 126), (["./a=b"], 5)])
def test_the_exit_status_is_the_commands(box, command, status):
    box.write("a=b", "#!/bin/sh\nexit 5\n")
    box.hostgate("run", *command, status=status)
    assert runs(box) == []


def test_a_signal_reaches_the_command_and_its_work_lands(box):
    process = box.spawn(HOSTGATE, "run", "sh", "-c",
                        "trap 'echo tidy >made; exit 9' TERM; sleep 600 & echo ready; wait",
                        stdout=subprocess.PIPE)
    with process.stdout:
        assert process.stdout.readline() == b"ready\n"
        process.terminate()
        assert process.wait(30) == 9
    assert box.read("made") == "tidy\n"


WAITER = """
import os, signal
signal.signal(signal.SIGINT, lambda *_: os.write(1, b'interrupted\\n'))
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b'%d wide\\n' % os.get_terminal_size(0)[0]))
os.write(1, b'ready\\n')
while line := os.read(0, 100):
    os.write(1, b'got ' + line)
"""


@pytest.mark.parametrize("tail", ["", "| (trap '' INT; cat)"], ids=["alone", "pipeline"])
def test_a_job_can_be_interrupted_resized_and_suspended(box, tail):
    box.write("waiter", WAITER)
    shell = box.terminal("bash", "--norc", env={"PS1": "outer$ ", "TERM": "dumb"})
    shell.sendline(f"hostgate run -- {PYTHON} waiter {tail}")
    shell.expect("ready")
    shell.sendline("one")
    shell.expect("got one")
    shell.sendintr()
    shell.expect("interrupted")
    shell.setwinsize(30, 77)
    shell.expect("77 wide")
    shell.sendcontrol("z")
    shell.expect(r"Stopped.*outer\$ ")
    shell.sendline("fg")
    shell.expect("waiter")
    shell.sendline("two")
    shell.expect("got two")
    shell.sendeof()
    shell.expect(r"outer\$ ")
    shell.sendline("exit")
    assert box.finish(shell)[0] == 0


def test_a_job_that_reads_in_the_background_waits_for_the_terminal(box):
    shell = box.terminal("bash", "--norc", "-b", env={"PS1": "outer$ ", "TERM": "dumb"})
    shell.sendline("hostgate run -- sh -c 'kill -STOP $$; read a; echo got $a'")
    shell.expect(r"Stopped.*outer\$ ")
    shell.sendline("bg")
    shell.expect("Stopped")
    shell.sendline("echo $((6 * 7)); fg")
    shell.expect("42")
    shell.sendline("it")
    shell.expect("got it")


@pytest.mark.parametrize("shell", ["bash", "sh"])
def test_an_interactive_shell_works_and_gives_the_terminal_back(box, shell):
    child = box.terminal("sh", "-c", f"hostgate run -- {shell}; echo status $?; read a; echo $a$a")
    child.sendline("sh -c 'echo $((6 * 7)); exec sleep 600'")
    child.expect("42")
    child.sendintr()
    child.expect(r"[$#] ")
    child.sendline("touch made; exit 3")
    child.expect(r"status \d+")
    child.sendline("back")
    shown = box.finish(child)[1]
    assert "status 3" in shown and "backback" in shown and "tty" not in shown
    assert box.read("made") == ""


@pytest.mark.parametrize("breakage, cause", [
    ("mount --bind /dev/null /usr/bin/bwrap", "Install the package 'bubblewrap'"),
    ("mount --bind /usr/bin/false /usr/bin/bwrap", "bubblewrap could not start"),
    ("echo 0 >/proc/sys/user/max_user_namespaces", "user.max_user_namespaces"),
    ("mount -t tmpfs none src/deep", "--direct"),
])
def test_without_its_walls_nothing_runs(box, breakage, cause):
    """Each breakage holds only within the namespaces that the test makes for it."""
    done = box.run("unshare", "-Urm", "sh", "-ec", f"{breakage}; hostgate run -- echo ran",
                   status=2)
    assert cause in done.stderr and done.stdout == "" and runs(box) == []


def test_an_unregistered_folder_needs_init(scene):
    assert "hostgate init" in inside(scene, "touch made", status=2).stderr
    assert scene.read("made") is None


def test_explain_runs_nothing_and_shows_no_value(box):
    shown = inside(box, "touch made", "--explain", "--env", "TOKEN", env={"TOKEN": "hush"}).stdout
    assert f"overlay   {box.ws}" in shown and "TOKEN" in shown and "hush" not in shown
    assert box.read("made") is None


def test_the_person_can_add_to_the_view(box):
    box.write(box.home / "tools/data", "data\n")
    box.write(box.config / "rules/sandbox/view.yaml", "toolchains: [~/tools]\n")
    assert inside(box, "cat ~/tools/data").stdout == "data\n"
    box.write(box.config / "rules/sandbox/view.yaml", "tools: [~/tools]\n")
    assert "view.yaml: line 1" in inside(box, "true", status=2).stderr
