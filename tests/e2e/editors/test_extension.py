"""The logic of the extension for VS Code, with no browser. The cases are in tests/editors."""
import pytest

from scene import BUILD, CHECKOUT


def test_which_edits_count_as_typed(scene):
    scene.need("node")
    scene.run("node", CHECKOUT / "tests/editors/journal_test.js")


@pytest.mark.parametrize("case", ["states", "unwatched", "shown", "many", "switching", "overtaken",
                                  "reloading"])
def test_with_a_made_up_editor(scene, case):
    scene.need("node")
    ws = scene.repository(scene.root / "src/ws")
    (ws.parent / "other").mkdir()
    scene.sh("git switch -qc topic && echo 'export TOPIC=1' >.envrc && git add .envrc &&"
             "git commit -qm topic && git switch -q main", cwd=ws)
    scene.init(cwd=ws)
    if case != "unwatched":
        scene.watch()
    scene.run("node", CHECKOUT / "tests/editors/extension_test.js", BUILD / "hostgate", case,
              cwd=ws, shims=True)
