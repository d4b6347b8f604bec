"""contrib/quickstart, as a new user meets it."""
from scene import BUILD, CHECKOUT, PAYLOAD

QUICKSTART = CHECKOUT / "contrib/quickstart"
BUILT = {"HOSTGATE_BUILD": BUILD.relative_to(CHECKOUT) if CHECKOUT in BUILD.parents else BUILD}


def test_the_story_leaves_the_home_alone(scene):
    scene.need("npm")
    before = set(scene.root.rglob("*"))
    env = {**BUILT, "XDG_STATE_HOME": scene.home / "state", "GIT_DIR": scene.ws / ".git"}
    story = scene.run(QUICKSTART, env=env).stdout
    assert story.index("The payload has not run.") < story.index("The approved script has run.")
    assert set(scene.root.rglob("*")) == before


def test_a_folder_is_protected(scene):
    child = scene.terminal(QUICKSTART, scene.ws, "--trust", env=BUILT)
    child.expect("Starting the watcher")
    scene.wait_for(lambda: scene.status()["watching"])
    scene.write(".git/hooks/pre-commit", PAYLOAD)
    scene.wait_change(held=True)
    assert "running already" in scene.run(QUICKSTART, scene.ws, env=BUILT).stdout
    child.sendintr()
    assert scene.finish(child)[0] == 0
