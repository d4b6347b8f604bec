"""An enforcer of a test's own, and ordinary users who work under it. All of this needs root.

Nothing is marked but folders on a file system that only this process and its children can see.
"""
import contextlib
import ctypes
import errno
import os
import signal
import socket
import stat
import struct
import subprocess
import tempfile
from pathlib import Path

from scene import BUILD, PATIENCE, SANITIZER_REPORT, Scene, wait_for

ALICE, BOB = 61001, 61002
MAKEFILE = "all:\n\t@true\n"
BAD_MAKEFILE = "all:\n\t@touch @MARKER@\n"
CLONE_NEWNS, MS_REC_PRIVATE, MNT_DETACH, FAN_CLASS_CONTENT = 0x20000, 0x44000, 2, 4
libc = ctypes.CDLL(None, use_errno=True)


def what_is_lacking():
    """Why no enforcer can run here, or None."""
    if os.geteuid() != 0:
        return "the enforcer needs root"
    group = libc.fanotify_init(FAN_CLASS_CONTENT, os.O_RDONLY)
    if group >= 0:
        return os.close(group)
    if ctypes.get_errno() == errno.EPERM:
        return "the enforcer needs CAP_SYS_ADMIN"
    return "the kernel lacks fanotify's permission events"


def mount(source, target, kind=None, flags=0, options=None):
    words = [word and os.fsencode(word) for word in (source, target, kind, options)]
    if libc.mount(*words[:3], flags, words[3]) < 0:
        raise OSError(ctypes.get_errno(), f"cannot mount {target}")


@contextlib.contextmanager
def scratch_file_system():
    """Gives this process mounts of its own for good, and has scenes made on a tmpfs meanwhile."""
    assert libc.unshare(CLONE_NEWNS) == 0, os.strerror(ctypes.get_errno())
    mount(None, "/", flags=MS_REC_PRIVATE)
    with tempfile.TemporaryDirectory(prefix="hg-fs-") as folder:
        mount("scratch", folder, "tmpfs", options="mode=1777")
        former, tempfile.tempdir = tempfile.tempdir, folder
        try:
            yield Path(folder)
        finally:
            tempfile.tempdir = former
            libc.umount2(os.fsencode(folder), MNT_DETACH)


class Enforcer:
    def __init__(self, wrapper=()):
        self.folder = Path(tempfile.mkdtemp(prefix="enforcer-"))
        self.folder.chmod(0o755)
        self.socket, self.wrapper = self.folder / "socket", wrapper
        self.start()

    def start(self):
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                [*self.wrapper, BUILD / "hostgate-enforcer", "--socket", self.socket],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        wait_for(self.is_listening, "the enforcer to listen")

    def is_listening(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        return "NoNewPrivs:\t1" in Path(f"/proc/{self.process.pid}/status").read_text()

    def sessions(self):
        """The processes that are serving a daemon now."""
        pid = self.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return [int(child) for child in children if status_of(child).get("State", "Z")[0] != "Z"]

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)

    def close(self):
        self.stop()
        assert not SANITIZER_REPORT.search((self.folder / "log").read_text())


def status_of(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        return dict(line.split(":\t", 1) for line in lines)
    return {}


class UserScene(Scene):
    """A scene whose files and commands are one ordinary user's."""

    def __init__(self, uid=ALICE):
        self.uid = None
        super().__init__()
        self.uid = uid
        self.root.chmod(0o755)
        self.own(self.root)

    def own(self, path):
        subprocess.run(["chown", "-hR", f"{self.uid}:{self.uid}", path], check=True)

    def become_user(self):
        if stat.S_ISFIFO(os.fstat(2).st_mode):
            os.fchown(2, self.uid, self.uid)
        os.setgroups([])
        os.setgid(self.uid)
        os.setuid(self.uid)

    def spawn(self, *argv, **options):
        options.setdefault("stderr", subprocess.DEVNULL)
        return super().spawn(*argv, preexec_fn=self.uid and self.become_user, **options)

    def terminal(self, *argv, **options):
        return super().terminal("setpriv", f"--reuid={self.uid}", f"--regid={self.uid}",
                                "--clear-groups", *argv, **options)

    def write(self, path, content, env=None):
        """As in any scene, but by a shell of the user's."""
        self.run("sh", "-ec", 'mkdir -p "$(dirname "$1")"; exec 3>"$1"; cat >&3; '
                 '[ "$2" = 0 ] || chmod +x /proc/self/fd/3', "sh", self.ws / path,
                 int(content.startswith("#!")), input=self.expand(content), env=env)

    def enforce(self, enforcer, *options):
        """Registers the workspace as it is, and starts a daemon that uses the enforcer."""
        self.init()
        self.watch("--enforcer", enforcer.socket, *(options or ["--no-notify"]))
        self.wait_enforcing()

    def wait_enforcing(self, wanted=True):
        wait_for(lambda: self.status()["enforcing"] == wanted, f"enforcing to be {wanted}")


class Client:
    """A user's connection to the enforcer, on which a test plays the daemon: ipc/enforcer.h."""
    MARK, MARK_TOP, UNMARK, UNREVIEWED, REVIEWED, ALLOW = range(1, 7)
    STEADY, VIEWER, DATA, REFUSE, AGAIN = range(7, 12)
    WELCOME, TURNED_AWAY, MARK_FAILED, QUESTION = range(1, 5)
    READ, WRITE = range(2)

    def __init__(self, enforcer, uid):
        self.unmarkable = enforcer.socket
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.socket.settimeout(PATIENCE / 2)
        os.setresgid(uid, uid, 0)
        os.setresuid(uid, uid, 0)
        try:
            self.socket.connect(str(enforcer.socket))
            self.greeting = self.hear()
        finally:
            os.setresuid(0, 0, 0)
            os.setresgid(0, 0, 0)

    def order(self, kind, path=None, id=0, file=(0, 0)):
        fds = [os.open(path, os.O_PATH)] if path else []
        socket.send_fds(self.socket, [struct.pack("4Q", kind, id, *file)], fds)
        for fd in fds:
            os.close(fd)

    def hear(self):
        """The next report, or None at the end."""
        try:
            data, fds, _, _ = socket.recv_fds(self.socket, 8192, 1)
        except ConnectionResetError:
            return None
        if not data:
            return None
        report = dict(zip(("id", "kind", "code", "pid"), struct.unpack_from("Q3i", data)),
                      text=data[32:-1].decode())
        for fd in fds:
            report["file"] = Path(os.readlink(f"/proc/self/fd/{fd}"))
            os.close(fd)
        return report

    def settle(self):
        """Waits until all orders have been obeyed. Returns the reports that came meanwhile."""
        self.order(self.MARK, self.unmarkable, id=999)
        return list(iter(lambda: (report := self.hear())["id"] != 999 and report, False))

    def close(self):
        self.socket.close()
