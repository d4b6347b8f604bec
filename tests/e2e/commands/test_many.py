"""init, status, review and forget over several repositories at once."""
import json

import pytest

from test_review import press, start

NAMES = ["a", "b c", "group/d"]


@pytest.fixture
def src(scene):
    for name in NAMES:
        scene.write(scene.repository(scene.home / "src" / name) / ".envrc", "true\n")
    scene.repository(scene.home / "src/a/nested")
    (scene.home / "src/notes").mkdir()
    (scene.home / "src/link").symlink_to(scene.ws)
    return scene.home / "src"


def listed(scene, *words, **options):
    return json.loads(scene.hostgate(*words, "--json", **options).stdout)


def roots(answer):
    return [workspace["root"] for workspace in answer["workspaces"]]


def test_all_under_a_folder(scene, src):
    wanted = [str(src / name) for name in NAMES]
    assert roots(listed(scene, "init", "--trust", "--recursive", src)) == wanted
    scene.init()
    assert roots(listed(scene, "status", "-r", cwd=src)) == wanted
    assert roots(listed(scene, "status", "--all")) == wanted + [str(scene.ws)]

    scene.write(src / "a/.envrc", "echo first\n")
    scene.write(src / "group/d/.envrc", "echo second\n")
    text = scene.hostgate("status", "-r", src, status=1).stdout
    assert f"{src}/b c: nothing is pending" in text and text.count("watcher is not running") == 1
    child = start(scene, "review", "-r", src)
    assert "+ echo first" in press(child, "a")
    assert "+ echo second" in press(child, "r")
    assert scene.finish(child)[0] == 0
    assert scene.read(src / "a/.envrc") == "echo first\n"
    assert scene.read(src / "group/d/.envrc") == "true\n"

    child = start(scene, "forget", "-r", src)
    press(child, "n", r"\[n\]o: ")
    assert scene.finish(child)[0] == 2
    assert roots(listed(scene, "forget", "-r", src)) == wanted
    assert roots(listed(scene, "status", "--all")) == [str(scene.ws)]


def test_one_failure_stops_no_other(scene, src):
    answer = listed(scene, "init", "--distrust", src / "missing", src / "a", src / "b c", status=2)
    assert len(roots(answer)) == 2 and answer["failed"] == [str(src / "missing")]
    assert len(roots(listed(scene, "status", src / "notes", src / "a", status=2))) == 1
    assert len(listed(scene, "forget", "--all", status=2)["failed"]) == 2
    scene.hostgate("forget", "--all", "--restore")
    assert scene.read(src / "a/.envrc")


def test_each_is_asked_about_and_quitting_stops(scene, src):
    child = start(scene, "init", "-r", src)
    assert f"{src}/a:" in press(child, "d")
    press(child, "d")
    press(child, "q")
    assert scene.finish(child)[0] == 2
    child = start(scene, "review", "--all")
    press(child, "q")
    status, shown = scene.finish(child)
    assert status == 1 and "b c" not in shown
    assert len(roots(listed(scene, "status", "--all", status=1))) == 2
