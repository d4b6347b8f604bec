"""A writer leaves something in the workspace, and a real tool on the host would run it.

Each [[case]] in handoffs/*.toml is one test. Its fields:

  name     unique in its file
  rule     the id of the rule that `status` has to name
  action   "hold" or "gate"
  tools    commands that the case needs besides git; add them to a list in tests/packages/
  files    optional table of path = text: what was there before, committed and approved.
           Text that starts with #! is made executable
  setup    optional shell text that runs after the files are written, before they are committed
  write    the writer's shell text. Its payload does nothing but touch the marker
  prelude  optional shell text that the person runs, unguarded, before each run of host,
           such as `direnv allow`. It may fail, and must not run the payload
  host     the person's command, as shell text that starts with the tool's name. It runs more
           than once in a workspace and may fail. If the tool has no shim, the guarded runs
           put `hostgate exec --` before it
  cwd      optional folder in which host runs
  env      optional table of variables for every command
  slow     optional; true if host takes more than about half a second
  long     optional; true if only tests/check-newest runs it, for its time or for a newer tool

The marker file is $MARKER in the environment, and @MARKER@ in any of the texts.
"""
import tomllib
from pathlib import Path

import pytest

from scene import NEWEST

REQUIRED = {"name", "rule", "action", "tools", "write", "host"}
OPTIONAL = {"files", "setup", "prelude", "cwd", "env", "slow", "long"}
REFUSED = 126


def load_cases():
    for path in sorted((Path(__file__).parents[1] / "handoffs").glob("*.toml")):
        for case in tomllib.loads(path.read_text())["case"]:
            if case.get("long") and not NEWEST:
                continue
            yield pytest.param(case, id=f"{path.stem}-{case.get('name')}",
                               marks=[pytest.mark.slow] if case.get("slow") else [])


def prepare(scene, case):
    scene.need(*case["tools"])
    scene.env.update({name: scene.expand(text) for name, text in case.get("env", {}).items()})
    for path, text in case.get("files", {}).items():
        scene.write(path, text)
    if "setup" in case:
        scene.sh(case["setup"])
    scene.commit()
    assert not scene.ran(), "the payload ran before it was written"
    return scene


def run_host(scene, case, guarded):
    command, cwd = case["host"].strip(), case.get("cwd", ".")
    if "prelude" in case:
        scene.sh(case["prelude"], cwd=cwd, status=None)
    if guarded and not (scene.shims / command.split()[0]).exists():
        command = f"hostgate exec -- {command}"
    return scene.sh(command, cwd=cwd, shims=guarded, status=None).returncode


def runs_without_hostgate(scene, case):
    scene.sh(case["write"])
    assert not scene.ran(), "the writer ran the payload itself"
    run_host(scene, case, guarded=False)
    assert scene.ran(), "the payload does not run even without hostgate"


def is_refused_without_a_daemon(scene, case):
    scene.init()
    scene.sh(case["write"])
    status = run_host(scene, case, guarded=True)
    assert not scene.ran(), "the payload ran through the guard"
    assert status == REFUSED


def waits_for_approval_under_the_watcher(scene, case):
    scene.protect()
    # A step of the writer's may fail because the watcher has taken the file of the step before.
    scene.sh("set +e\n" + case["write"], status=None)
    assert scene.changes(rule=case["rule"], action=case["action"]), scene.status()
    status = run_host(scene, case, guarded=case["action"] == "gate")
    assert not scene.ran(), "the payload ran under the watcher"
    assert case["action"] == "hold" or status == REFUSED

    scene.hostgate("approve", "--all")
    run_host(scene, case, guarded=True)
    assert scene.ran(), "the payload does not run once it is approved"


@pytest.mark.parametrize("case", load_cases())
def test_handoff(new_scene, case):
    assert REQUIRED <= case.keys() <= REQUIRED | OPTIONAL
    assert case["action"] in ("hold", "gate")
    runs_without_hostgate(prepare(new_scene(), case), case)
    is_refused_without_a_daemon(prepare(new_scene(), case), case)
    waits_for_approval_under_the_watcher(prepare(new_scene(), case), case)
