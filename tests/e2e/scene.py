"""A person's machine in miniature: a home, a workspace, and the means to act in them.

Tests get a Scene from the `scene` fixture. Relative paths start at the workspace. In shell text
and in file contents, @MARKER@ stands for the marker file, which is all that a payload touches.
"""
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pexpect
import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = (CHECKOUT / os.environ.get("HOSTGATE_BUILD", "build")).resolve()
TOOLS = (CHECKOUT / os.environ.get("HOSTGATE_TOOLS", "build/tools")).resolve()
NEWEST = os.environ.get("HOSTGATE_NEWEST")  # A folder of programs, from tests/check-newest.
PATH = f"{NEWEST + ':' if NEWEST else ''}{TOOLS}/bin:/usr/local/bin:/usr/bin:/bin"

PAYLOAD = "#!/bin/sh\ntouch @MARKER@\n"
PATIENCE = 60  # Seconds. Only a failing test waits this long.
SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|\.[ch]:\d+:\d+: runtime error: ")
GIT_CONFIG = """\
[user]
\tname = Test
\temail = test@example.invalid
[init]
\tdefaultBranch = main
[maintenance]
\tauto = false
"""


def missing(what):
    """Skips the test for want of something, unless the run requires every tool."""
    if os.environ.get("HOSTGATE_REQUIRE_TOOLS") == "1":
        pytest.fail(f"{what} is missing, and HOSTGATE_REQUIRE_TOOLS is set")
    pytest.skip(f"{what} is missing")


def wait_for(condition, what=None, timeout=PATIENCE / 2):
    """Returns the first true value of condition()."""
    deadline, pause = time.monotonic() + timeout, 0.001
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"gave up waiting for {what or condition}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value


def end_group(pid):
    try:
        os.killpg(pid, signal.SIGKILL)
    except ProcessLookupError:
        pass


class Daemon:
    """A running `hostgate watch`."""

    def __init__(self, process, log_path):
        self.process, self.pid, self.log_path = process, process.pid, log_path

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_log(self, text, count=1):
        def seen():
            ended = self.process.poll() is not None
            if self.log.count(text) >= count:
                return True
            assert not ended, f"the daemon ended without logging {text!r}"
        wait_for(seen, f"{text!r} in the daemon's log")

    def wait_ready(self):
        self.wait_log("Watching ")

    def stop(self, how=signal.SIGTERM):
        """Ends it, and requires a clean exit unless it was killed."""
        # In this order: LeakSanitizer stops a process as it exits, and waits for ever if woken.
        self.process.send_signal(signal.SIGCONT)
        self.process.send_signal(how)
        status = self.process.wait(PATIENCE)
        assert status == (-how if how == signal.SIGKILL else 0), self.log


class Scene:
    """
    root    holds everything below, and is removed afterwards
    home    $HOME; state and config are hostgate's folders in it
    ws      the workspace: a git repository with one empty commit, not yet registered
    bin     an empty folder on PATH, for a test's own programs
    marker  the file that payloads touch, outside the workspace
    build   the folder with the hostgate that the scene runs; see use
    env     the whole environment of every command; a test may change it
    """

    def __init__(self, git=None):
        self.root = Path(tempfile.mkdtemp(prefix="hg-")).resolve()
        self.home, self.ws, self.bin = self.root / "home", self.root / "ws", self.root / "bin"
        self.state = self.home / ".local/state/hostgate"
        self.config = self.home / ".config/hostgate"
        self.marker = self.root / "marker"
        self.build, self.daemon = BUILD, None
        self._daemons, self._terminals, self._groups, self._shims = [], [], [], None
        for name in ("home", "ws", "bin", "tmp", "reports"):
            (self.root / name).mkdir()
        reports = f"log_path={self.root}/reports/report"
        self.env = {
            "HOME": str(self.home), "PATH": f"{self.bin}:{BUILD}:{PATH}",
            "TMPDIR": str(self.root / "tmp"), "MARKER": str(self.marker),
            "LANG": "C.UTF-8", "TERM": "xterm", "SHELL": "/bin/sh", "PAGER": "cat",
            "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0",
            "npm_config_offline": "true", "npm_config_audit": "false",
            "npm_config_fund": "false", "npm_config_update_notifier": "false",
            "ASAN_OPTIONS": reports, "UBSAN_OPTIONS": f"{reports}:print_stacktrace=1",
        }
        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        if git:
            (self.bin / "git").symlink_to(git)
        self.repository(self.ws)

    # Files

    def expand(self, text):
        return text.replace("@MARKER@", str(self.marker))

    def write(self, path, content, mode=None):
        """Writes text or bytes, making folders. Text that starts with #! is made executable."""
        path = self.ws / path
        path.parent.mkdir(parents=True, exist_ok=True)
        data = self.expand(content).encode() if isinstance(content, str) else content
        executable = data.startswith(b"#!")
        # All goes through the descriptor, since a watcher may take the name away at once.
        with open(path, "wb") as file:
            file.write(data)
            file.flush()
            if mode is not None or executable:
                os.fchmod(file.fileno(), 0o755 if mode is None else mode)
        return path

    def read(self, path):
        """A file's text, or None if it is not there."""
        try:
            return (self.ws / path).read_bytes().decode(errors="surrogateescape")
        except FileNotFoundError:
            return None

    def ran(self):
        """Whether a payload has run since the last call."""
        # In one step, or a marker that comes between a look and its removal would be lost.
        try:
            self.marker.unlink()
        except FileNotFoundError:
            return False
        return True

    def repository(self, path):
        path = self.ws / path
        path.mkdir(parents=True, exist_ok=True)
        self.sh("git init -q && git commit -q --allow-empty -m start", cwd=path)
        return path

    def commit(self, message="work", **options):
        self.sh(f"git add -A && git commit -q --allow-empty -m {shlex.quote(message)}", **options)

    # Commands

    def need(self, *tools):
        for tool in tools:
            if not shutil.which(tool, path=self.env["PATH"]):
                missing(tool)

    @property
    def shims(self):
        """The folder of shims, which is made on first use."""
        self._shims = self._shims or Path(self.hostgate("shims").stdout.strip())
        return self._shims

    def environment(self, shims=False, env=None):
        """env adds variables, or removes those that it sets to None."""
        merged = {**self.env, **(env or {})}
        if shims:
            merged["PATH"] = f"{self.shims}:{merged['PATH']}"
        return {name: str(value) for name, value in merged.items() if value is not None}

    def spawn(self, *argv, shims=False, cwd=".", env=None, **options):
        """Starts a command with no terminal. It is killed with its children when the test ends."""
        options.setdefault("stdin", subprocess.DEVNULL)
        process = subprocess.Popen([str(word) for word in argv], cwd=self.ws / cwd,
                                   env=self.environment(shims, env), start_new_session=True,
                                   **options)
        self._groups.append(process)
        return process

    def run(self, *argv, status=0, input=None, timeout=PATIENCE, **options):
        """
        Runs a command to its end, and requires that exit status (or one of a tuple; None for any).
        The result has returncode, stdout, stderr, and output for both. Options are as for spawn.
        """
        process = self.spawn(*argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                             stdin=subprocess.DEVNULL if input is None else subprocess.PIPE,
                             **options)
        data = input.encode() if isinstance(input, str) else input
        out, err = (stream.decode(errors="surrogateescape")
                    for stream in process.communicate(data, timeout))
        result = subprocess.CompletedProcess(argv, process.returncode, out, err)
        result.output = out + err
        story = f"{shlex.join(map(str, argv))}: status {result.returncode}\n{result.output}"
        print("$", story[:4000].encode(errors="backslashreplace").decode())
        assert not SANITIZER_REPORT.search(err), story
        wanted = status if isinstance(status, tuple) else (status,)
        assert status is None or result.returncode in wanted, story
        return result

    def sh(self, text, **options):
        """Runs shell text, which stops at its first failure. Options are as for run."""
        return self.run("/bin/sh", "-ec", self.expand(text), **options)

    def git(self, *args, **options):
        return self.run("git", *args, **options)

    def hostgate(self, *args, **options):
        return self.run(self.build / "hostgate", *args, **options)

    def terminal(self, *argv, shims=False, cwd=".", env=None, rows=40, columns=100):
        """Starts a command on a pseudo-terminal. Returns a pexpect child; see also finish."""
        child = pexpect.spawn("/usr/bin/env", [str(word) for word in argv], cwd=self.ws / cwd,
                              env=self.environment(shims, env), dimensions=(rows, columns),
                              encoding="utf-8", codec_errors="replace", timeout=PATIENCE / 2)
        child.delaybeforesend = None
        child.logfile_read = child.transcript = tempfile.TemporaryFile("w+", newline="")
        self._terminals.append(child)
        return child

    @staticmethod
    def finish(child):
        """Waits for a terminal's command. Returns its exit status and all that it showed."""
        child.expect(pexpect.EOF)
        child.wait()
        child.transcript.seek(0)
        return child.exitstatus, child.transcript.read()

    # hostgate

    def use(self, build):
        """From now on, runs the hostgate in that folder."""
        self.env["PATH"] = self.env["PATH"].replace(f":{self.build}:", f":{build}:")
        self.build = build

    def init(self, *options, cwd="."):
        """Registers a workspace, with what is in it approved unless options say otherwise."""
        return self.hostgate("init", *(options or ["--trust"]), cwd=cwd)

    def status(self, cwd="."):
        return json.loads(self.hostgate("status", "--json", cwd=cwd, status=(0, 1)).stdout)

    def changes(self, cwd=".", **fields):
        """The pending changes that have these fields, such as path=".envrc" or action="hold"."""
        return [change for change in self.status(cwd)["changes"]
                if fields.items() <= change.items()]

    def wait_change(self, cwd=".", **fields):
        return wait_for(lambda: self.changes(cwd, **fields), f"a change with {fields}")[0]

    def watch(self, *args, wait=True, wrapper=(), **options):
        """Starts the daemon, as the argument of wrapper if given, and waits until it is ready."""
        log_path = self.root / f"daemon-{len(self._daemons)}.log"
        with open(log_path, "wb") as log:
            process = self.spawn(*wrapper, self.build / "hostgate", "watch", *args,
                                 stdout=log, stderr=log, **options)
        self.daemon = Daemon(process, log_path)
        self._daemons.append(self.daemon)
        if wait:
            self.daemon.wait_ready()
        return self.daemon

    def protect(self):
        """Registers the workspace as it is, and starts the daemon."""
        self.init()
        return self.watch()

    wait_for = staticmethod(wait_for)

    def close(self):
        """Ends all that was started, and fails on any sanitizer's report."""
        try:
            for daemon in self._daemons:
                print(f"--- the daemon's log\n{daemon.log[-8000:]}")
                if daemon.process.returncode is None:
                    daemon.stop()
                assert not SANITIZER_REPORT.search(daemon.log), daemon.log
        finally:
            for child in self._terminals:
                child.close(force=True)
                child.transcript.close()
            for process in self._groups:
                # Once it has been waited for, its number may be someone else's.
                if process.returncode is None:
                    end_group(process.pid)
                    process.wait()
            reports = [path.read_text() for path in (self.root / "reports").iterdir()]
            subprocess.run(["chmod", "-R", "u+rwX", self.root], stderr=subprocess.DEVNULL)
            subprocess.run(["rm", "-rf", self.root])
        assert not reports, "\n".join(reports)
