"""What the tests of `hostgate run` share."""
import functools
import json
import os
import stat
import subprocess

from scene import BUILD, PATIENCE, missing


@functools.cache
def can_confine():
    probe = ["/usr/bin/bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    return os.path.exists(probe[0]) and subprocess.run(probe, capture_output=True).returncode == 0


def furnish(scene):
    if not can_confine():
        missing("a bubblewrap that may make namespaces")
    scene.write("notes", "".join(f"line {number}\n" for number in range(1, 21)))
    scene.write("src/a", "a\n")
    scene.write("src/deep/b", "b\n")
    scene.commit("files")
    scene.init()
    return scene


def inside(scene, text, *options, **keywords):
    """Runs shell text in the sandbox."""
    return scene.hostgate("run", *options, "--", "sh", "-ec", scene.expand(text), **keywords)


def runs(scene):
    return json.loads(scene.hostgate("runs", "--json").stdout)["runs"]


class Session:
    """A shell that stays in the sandbox while the test acts outside."""

    def __init__(self, scene, *options, **keywords):
        self.scene = scene
        self.process = scene.spawn(BUILD / "hostgate", "run", *options, "--", "sh", "-e",
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, text=True, **keywords)
        self.id = self.do("echo $HOSTGATE_RUN").strip()

    def do(self, text):
        """Runs shell text there, and returns its output."""
        self.process.stdin.write(f"{self.scene.expand(text)}\necho @done\n")
        self.process.stdin.flush()
        lines = []
        while (line := self.process.stdout.readline()) != "@done\n":
            assert line, self.process.stderr.read()
            lines.append(line)
        return "".join(lines)

    def end(self, status=0):
        """Returns what hostgate said."""
        said = self.process.communicate(timeout=PATIENCE)[1]
        print(said)
        assert self.process.returncode == status, said
        return said


class LateSession(Session):
    """Its work lands all at once when it has ended, so that the host can get in the way."""

    def __init__(self, scene, *options, **keywords):
        super().__init__(scene, "--keep", *options, **keywords)

    def end(self, status=0):
        super().end()
        return self.scene.hostgate("runs", "promote", self.id, status=status).stderr


def snapshot(top):
    """Everything outside .git: each path's type and mode, and its bytes or target."""
    found = {}
    for folder, names, files in os.walk(top):
        for name in names + files:
            path = os.path.join(folder, name)
            mode = os.lstat(path).st_mode
            content = os.readlink(path) if stat.S_ISLNK(mode) else None
            if stat.S_ISREG(mode) and os.access(path, os.R_OK):
                with open(path, "rb") as file:
                    content = file.read()
            found[os.path.relpath(path, top)] = (stat.filemode(mode), content)
        names[:] = set(names) - {".git"}
    return found
