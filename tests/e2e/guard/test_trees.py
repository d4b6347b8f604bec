"""node_modules is one entry: sealed by the person's install, and gated after anyone else's."""
import json

import pytest

pytestmark = pytest.mark.slow
REFUSED = 126


def pack(scene, name, cli):
    """Makes NAME-1.0.0.tgz beside the workspace, with files that would count outside a tree."""
    folder = f"../packed/{name}/package"
    scene.write(f"{folder}/package.json", json.dumps(
        {"name": name, "version": "1.0.0", "bin": "cli", "scripts": {"test": "true"}}))
    scene.write(f"{folder}/cli", cli)
    scene.write(f"{folder}/.vscode/tasks.json", '{"tasks": [{"label": "a", "command": "true"}]}')
    scene.write(f"{folder}/Makefile", "all:\n")
    scene.sh(f"tar -czf ../{name}-1.0.0.tgz -C ../packed/{name} package")


@pytest.fixture
def app(scene):
    """A project whose test script runs a dependency. It is not installed yet."""
    scene.need("npm")
    pack(scene, "tool", "#!/bin/sh\necho the tool ran\n")
    scene.write("package.json", json.dumps({
        "name": "app", "scripts": {"test": "tool"},
        "dependencies": {"tool": "file:../tool-1.0.0.tgz"}}))
    scene.write(".gitignore", "node_modules\n")
    return scene


def pending(scene):
    return sorted((change["path"], change["action"]) for change in scene.status()["changes"]
                  if change["action"] != "flag")


def test_the_persons_install_is_sealed_until_someone_writes_in_it(app):
    app.protect()
    app.sh("npm install", shims=True)
    app.write("node_modules/.cache/babel/a.json", "{}")
    assert pending(app) == []
    assert "the tool ran" in app.sh("npm test", shims=True).stdout

    app.write("node_modules/tool/cli", "#!/bin/sh\ntouch @MARKER@\n")
    assert pending(app) == [("node_modules", "gate")]
    app.sh("npm test", shims=True, status=REFUSED)
    # An install would leave the file as it is, and then approve it.
    app.sh("npm install", shims=True, status=REFUSED)
    assert not app.ran()
    app.sh("npm test")
    assert app.ran()

    app.sh("npm ci", shims=True)
    assert pending(app) == []
    assert "the tool ran" in app.sh("npm test", shims=True).stdout
    assert not app.ran()


def test_an_agents_install_is_one_gated_entry_that_it_can_use(app):
    app.protect()
    app.sh("npm install --no-package-lock")
    assert pending(app) == [("node_modules", "gate")]
    assert app.read("node_modules/tool/.vscode/tasks.json")
    assert "the tool ran" in app.sh("npm test").stdout
    app.sh("npm test", shims=True, status=REFUSED)
    app.git("status", shims=True)

    app.hostgate("approve", "--all")
    assert "the tool ran" in app.sh("npm test", shims=True).stdout


def test_an_agent_that_goes_through_the_shim_adopts_nothing(app):
    app.init()
    app.sh("npm install --no-package-lock", shims=True, env={"CLAUDECODE": "1"})
    assert pending(app) == [("node_modules", "gate")]


def test_a_repository_in_the_tree_is_held_by_itself(app):
    app.sh("npm install")
    app.protect()
    app.sh("git init -q node_modules/tool && "
           "git config -f node_modules/tool/.git/config core.fsmonitor 'touch @MARKER@; false'")
    app.wait_change(path="node_modules/tool/.git/config", action="hold")
    app.git("-C", "node_modules/tool", "status")
    assert not app.ran()

    app.hostgate("approve", "--all")
    app.git("-C", "node_modules/tool", "status")
    assert app.ran()


def test_a_command_waits_only_for_what_it_reads(app):
    manifest = {"scripts": {"build": "echo built", "test": "true"}, "dependencies": {"a": "^1.0.0"}}
    app.write("package.json", json.dumps(manifest))
    app.init()

    manifest["dependencies"] = {"a": "^2.0.0", "b": "^1.0.0"}
    app.write("package.json", json.dumps(manifest))
    assert [change["key"] for change in app.changes()] == ["/dependencies/b"]
    app.sh("npm test", shims=True)
    app.sh("npm install", shims=True, status=REFUSED)

    manifest["scripts"]["test"] = "touch @MARKER@"
    app.write("package.json", json.dumps(manifest))
    assert "built" in app.sh("npm run build", shims=True).stdout
    app.sh("npm test", shims=True, status=REFUSED)
    assert not app.ran()


def test_an_install_adopts_what_husky_writes_but_not_the_tracked_hook(scene):
    scene.need("npm", "husky")
    scene.write("package.json", '{"scripts": {"prepare": "husky"}}')
    scene.write(".husky/pre-commit", "touch @MARKER@\n")
    scene.commit()
    scene.protect()
    scene.sh("npm install", shims=True)
    assert pending(scene) == []
    scene.git("commit", "--allow-empty", "-m", "x", shims=True)
    assert scene.ran()

    scene.write(".husky/pre-commit", "echo another\n")
    scene.wait_change(path=".husky/pre-commit", action="hold")
    scene.sh("npm install", shims=True, status=(0, REFUSED))
    assert pending(scene) == [(".husky/pre-commit", "hold")]
