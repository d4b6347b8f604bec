"""Desktop notifications: the real notify-send, and a mock desktop on a private bus."""
import os
import subprocess

import pytest

from scene import BUILD, PAYLOAD, missing
from watching import ENVRC, frozen, held, lines, logged, start

NAME, OBJECT = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"
MOCK = "org.freedesktop.DBus.Mock"
BUS = """<busconfig><type>session</type><listen>unix:path={}</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


class Desktop:
    def __init__(self, scene, bus):
        self.scene, self.bus, self.mock = scene, bus, bus.get_object(NAME, OBJECT)

    def shown(self):
        calls = self.mock.GetMethodCalls("Notify", dbus_interface=MOCK)
        return [dict(zip(("summary", "body", "actions"), args[3:6])) for _, args in calls]

    def wait(self, count=1):
        return self.scene.wait_for(lambda: self.shown()[count - 1:], "a notification")[0]

    def press(self, action):
        self.mock.EmitSignal(NAME, "ActionInvoked", "us", [1, action], dbus_interface=MOCK)

    def manage(self, *variables):
        """Puts a mock of the user's systemd on the bus, with this environment."""
        name, path = "org.freedesktop.systemd1", "/org/freedesktop/systemd1"
        self.scene.spawn("/usr/bin/python3", "-m", "dbusmock", "--session", name, path,
                         f"{name}.Manager", stdout=subprocess.DEVNULL)
        self.scene.wait_for(lambda: self.bus.name_has_owner(name), "the mock systemd")
        import dbus
        self.bus.get_object(name, path).AddProperty(
            f"{name}.Manager", "Environment", dbus.Array(variables, "s"), dbus_interface=MOCK)


@pytest.fixture
def desktop(scene):
    scene.need("dbus-daemon", "notify-send")
    try:
        import dbus
        import dbusmock  # noqa: F401
    except ImportError:
        missing("python3-dbusmock")
    config = scene.write(scene.root / "bus.conf", BUS.format(scene.root / "bus"))
    server = scene.spawn("dbus-daemon", f"--config-file={config}", "--print-address",
                         stdout=subprocess.PIPE)
    address = scene.env["DBUS_SESSION_BUS_ADDRESS"] = server.stdout.readline().decode().strip()
    scene.spawn("/usr/bin/python3", "-m", "dbusmock", "--session", "-t", "notification_daemon",
                "-p", '{"capabilities": "body body-markup actions"}', stdout=subprocess.DEVNULL)
    bus = dbus.bus.BusConnection(address)
    scene.wait_for(lambda: bus.name_has_owner(NAME), "the mock desktop")
    yield Desktop(scene, bus)
    bus.close()


def test_a_burst_is_one_notification_that_offers_only_review(scene, desktop):
    other = scene.repository(scene.root / "other")
    scene.init(cwd=other)
    with frozen(start(scene)):
        for i in range(5):
            scene.write(f"all/{i}/.envrc", ENVRC)
    shown = desktop.wait()
    assert "5 changes" in shown["summary"] and str(scene.ws) in shown["body"]
    assert list(shown["actions"]) == ["review", "Review"]
    # This one comes after any other that the first burst might have caused.
    scene.write(other / ".envrc", ENVRC)
    assert str(other) in desktop.wait(2)["body"]


def test_a_notification_is_taken_down_once_nothing_is_held(scene, desktop):
    start(scene)
    scene.write(".envrc", ENVRC)
    desktop.wait()
    scene.hostgate("approve", ".envrc")
    scene.wait_for(lambda: desktop.mock.GetMethodCalls("CloseNotification", dbus_interface=MOCK),
                   "the notification to close")


def test_the_writers_text_is_no_markup(scene, desktop):
    start(scene)
    scene.write('<a href="x">&\\074b\\076\n\u202e/.envrc', ENVRC)
    assert r'&lt;a href="x"&gt;&amp;\074b\076\n&lt;U+202E&gt;/.envrc' in desktop.wait()["body"]


def test_review_opens_a_terminal_as_the_person_would(scene, desktop):
    report = scene.root / "report"
    scene.write(scene.bin / "my-terminal",
                '#!/bin/sh\n{ pwd; echo "$@"; echo "$PATH"; cat /proc/self/status; } '
                f">{report}~\nmv {report}~ {report}\n")
    (scene.ws / "bin").mkdir()
    start(scene, env={"TERMINAL": "my-terminal", "PATH": f"{scene.ws}/bin::.:{scene.env['PATH']}"})
    scene.write(".envrc", ENVRC)
    desktop.wait()
    scene.wait_for(lambda: desktop.press("review") or report.exists(), "the terminal")
    cwd, arguments, path, *status = report.read_text().splitlines()
    assert cwd == str(scene.ws)
    assert arguments.startswith(f"-e /bin/sh {BUILD}/hooks/desktop/review {BUILD}/hostgate ")
    assert all(entry.startswith("/") and str(scene.ws) not in entry for entry in path.split(":"))
    assert f"SigBlk:\t{0:016}" in status
    assert scene.changes(path=".envrc", held=True)


# Like a real one, it needs a display, and it runs its command on a pseudo-terminal.
TERMINAL = """#!/usr/bin/python3
import os, pty, sys
if os.environ.get("DISPLAY") != ":77":
    sys.exit("cannot open the display")
with open("@MARKER@.env", "w") as file:
    file.writelines(f"{name}={value}\\n" for name, value in os.environ.items())
pid, window = pty.fork()
if pid == 0:
    os.execv(sys.argv[2], sys.argv[2:])
for awaited, key in ((b"[q]uit: ", b"a"), (b"Press Enter", b"\\n")):
    shown = b""
    while awaited not in shown:
        shown += os.read(window, 4096)
    os.write(window, key)
os.waitpid(pid, 0)
open("@MARKER@", "w").close()
sys.exit(1)
"""


def click_at_once(scene):
    """Every notification with a button is clicked, and no terminal of this machine's is found."""
    scene.write(scene.bin / "notify-send",
                '#!/bin/sh\ncase $* in *--action*) echo review;; *) echo "$*" >@MARKER@.said; esac')
    for name in os.listdir("/usr/bin"):
        if "term" in name or name in ("ptyxis", "kgx", "konsole", "alacritty", "kitty", "foot"):
            scene.write(scene.bin / name, "#!/bin/sh\nexit 1\n")


def test_review_works_in_a_desktop_that_came_after_the_daemon(scene, desktop):
    scene.need("busctl")
    scene.write(scene.bin / "xdg-terminal-exec", "#!/bin/sh\nexit 3\n")
    scene.write(scene.bin / "x-terminal-emulator", TERMINAL)
    daemon = start(scene, env={"WAYLAND_DISPLAY": "of-an-earlier-login", "NO_COLOR": "1"})
    desktop.manage("DISPLAY=:77", "XAUTHORITY=/a b/\"c", "TERMINAL=gone", "LD_PRELOAD=none")
    scene.write(".envrc", ENVRC)
    desktop.wait()
    scene.wait_for(lambda: desktop.press("review") or lines(daemon, event="note"), "the click")
    scene.wait_for(scene.ran, "the review to end")
    assert scene.read(".envrc") and not scene.changes()
    variables = scene.read(f"{scene.marker}.env")
    assert 'XAUTHORITY=/a b/"c\n' in variables
    assert "WAYLAND_DISPLAY" not in variables and "LD_PRELOAD" not in variables
    # The last one's status is no failure, since its window had opened.
    assert [line["message"] for line in lines(daemon, event="note")] == [
        "Cannot start gone: No such file or directory.", "xdg-terminal-exec failed with status 3."]
    assert not lines(daemon, event="error") and not list(scene.state.glob("run/window-*"))


@pytest.mark.parametrize("display, advice", [(None, "import-environment"), (":78", "Set TERMINAL")])
def test_review_says_why_no_terminal_opened(scene, display, advice):
    click_at_once(scene)
    scene.write(scene.bin / "my-terminal", "#!/bin/sh\necho cannot open the display >&2; exit 1\n")
    daemon = start(scene, env={"TERMINAL": "my-terminal", "DISPLAY": display})
    scene.write(".envrc", ENVRC)
    assert advice in logged(daemon, "error", workspace=str(scene.ws))["message"]
    assert "status 1: cannot open the display" in lines(daemon, event="note")[0]["message"]
    assert "could not open a terminal" in scene.wait_for(lambda: scene.read(f"{scene.marker}.said"))


@pytest.mark.slow
def test_review_gives_up_on_a_systemd_and_a_terminal_that_do_nothing(scene):
    click_at_once(scene)
    scene.write(scene.bin / "busctl", "#!/bin/sh\nexec sleep 60\n")
    scene.write(scene.bin / "my-terminal", PAYLOAD)
    daemon = start(scene, env={"TERMINAL": "my-terminal"})
    scene.write(".envrc", ENVRC)
    scene.wait_for(scene.ran, "the terminal")
    assert "systemd did not tell" in logged(daemon, "note")["message"]
    assert "none came up" in logged(daemon, "error")["message"]


def test_a_notify_send_that_knows_no_buttons_still_notifies(scene):
    """Such is the one of Ubuntu 22.04."""
    scene.write(scene.bin / "notify-send",
                '#!/bin/sh\ncase $* in *--action*) exit 1; esac; echo "$*" >@MARKER@')
    start(scene)
    scene.write(".envrc", ENVRC)
    assert "hostgate review" in scene.wait_for(lambda: scene.read(scene.marker))


def test_a_double_click_opens_the_review(scene):
    scene.write(scene.bin / "notify-send", "#!/bin/sh\necho review; echo review\n")
    scene.write(scene.bin / "my-terminal", PAYLOAD)
    start(scene, env={"TERMINAL": "my-terminal"})
    scene.write(".envrc", ENVRC)
    scene.wait_for(scene.ran, "the terminal")


@pytest.mark.parametrize("entry", ["ws/bin", "link-to-bin", "links"])
def test_a_workspaces_notify_send_is_never_run(scene, desktop, entry):
    fake = scene.write("bin/notify-send", PAYLOAD)
    (scene.root / "link-to-bin").symlink_to(fake.parent)
    (scene.root / "links").mkdir()
    (scene.root / "links/notify-send").symlink_to(fake)
    env = {"PATH": f"{scene.root / entry}:{scene.env['PATH']}"}
    scene.sh("notify-send", env=env)
    assert scene.ran()
    start(scene, env=env)
    scene.write(".envrc", ENVRC)
    desktop.wait()
    assert not scene.ran()


def test_a_notify_send_that_hangs_stops_nothing(scene):
    scene.write(scene.bin / "notify-send", PAYLOAD + "exec sleep 100\n")
    start(scene)
    scene.write(".envrc", ENVRC)
    scene.wait_for(scene.ran)
    scene.write("next/.envrc", ENVRC)
    held(scene, "next/.envrc")


def test_without_a_desktop_it_says_so(scene):
    daemon = start(scene)
    scene.write(".envrc", ENVRC)
    assert "--no-notify" in logged(daemon, "note")["message"]
