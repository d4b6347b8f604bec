"""Desktop notifications: the real notify-send, and a mock desktop on a private bus."""
import subprocess

import pytest

from scene import BUILD, PAYLOAD, missing
from watching import ENVRC, frozen, held, logged, start

NAME, OBJECT = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"
MOCK = "org.freedesktop.DBus.Mock"
BUS = """<busconfig><type>session</type><listen>unix:path={}</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


class Desktop:
    def __init__(self, scene, bus):
        self.scene, self.mock = scene, bus.get_object(NAME, OBJECT)

    def shown(self):
        calls = self.mock.GetMethodCalls("Notify", dbus_interface=MOCK)
        return [dict(zip(("summary", "body", "actions"), args[3:6])) for _, args in calls]

    def wait(self, count=1):
        return self.scene.wait_for(lambda: self.shown()[count - 1:], "a notification")[0]

    def press(self, action):
        self.mock.EmitSignal(NAME, "ActionInvoked", "us", [1, action], dbus_interface=MOCK)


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
    assert (cwd, arguments) == (str(scene.ws), f"-e {BUILD}/hostgate review")
    assert all(entry.startswith("/") and str(scene.ws) not in entry for entry in path.split(":"))
    assert f"SigBlk:\t{0:016}" in status
    assert scene.changes(path=".envrc", held=True)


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
