"""
What the guard predicts for incoming commits is what the watcher then does.

Each seed gives a history of decisions and a teammate's commit. HOSTGATE_MODEL_SEEDS makes a run
longer, as for the model.
"""
import json
import os
import random
import re

import pytest
from watching import frozen

SEEDS = 6 * int(os.environ.get("HOSTGATE_MODEL_SEEDS", 2))
PACKAGE, SETTINGS, BROKEN = "package.json", ".claude/settings.json", '{"scripts": {'
ECHOES = [f"echo {n}" for n in range(3)]

# The values that each path and key can have, besides None for absent. A tree is a dict from
# these to one value each. A file with keys has the key "" only for what is not valid JSON.
VALUES = {
    (".envrc", ""): [*ECHOES, "sh tools/enter.sh"],
    ("fixtures/.envrc", ""): ECHOES,
    ("tools/enter.sh", ""): ECHOES,
    ("tools/install.sh", ""): ECHOES,
    ("Makefile", ""): [f"all:\n\t{echo}" for echo in ECHOES],
    (".github/copilot-instructions.md", ""): ["Be brief.", "Be thorough."],
    (".codex/rules/a.rules", ""): ["# one", "# two"],
    (PACKAGE, "/scripts/postinstall"): [*ECHOES, "sh tools/install.sh"],
    (PACKAGE, "/scripts/test"): ECHOES,
    (PACKAGE, "/dependencies/left"): ["^1.0.0", "github:someone/left"],
    (PACKAGE, "/allowScripts/left"): [False],
    (PACKAGE, ""): [BROKEN],
    (SETTINGS, "/env/A"): ["0", "1"],
    (SETTINGS, "/sandbox/enabled"): [True],
    (SETTINGS, ""): [BROKEN],
}
PATHS = sorted({path for path, _ in VALUES})
KEYED = PACKAGE, SETTINGS


def write_file(scene, root, tree, path):
    values = {key: value for (at, key), value in tree.items() if at == path and value is not None}
    document = {}
    for key, value in values.items():
        if key:
            _, group, name = key.split("/")
            document.setdefault(group, {})[name] = value
    if values:
        scene.write(root / path, values.get("", json.dumps(document, indent=2)) + "\n")
    else:
        (root / path).unlink(missing_ok=True)


def read_tree(scene, root):
    tree = dict.fromkeys(VALUES)
    for path in PATHS:
        text = (scene.read(root / path) or "").strip()
        if path not in KEYED or text == BROKEN:
            tree[path, ""] = text or None
            continue
        for group, members in json.loads(text or "{}").items():
            tree.update({(path, f"/{group}/{name}"): value for name, value in members.items()})
    return tree


def differences(one, other):
    names = {name for name in VALUES if one[name] != other[name]}
    return {(path, key) for path, key in names if not key or (path, "") not in names}


def name_of(change):
    return change["path"], change["key"] or ""


class Story:
    """The same seed tells the same story in any scene."""

    def __init__(self, scene, seed):
        self.scene, self.random, self.tried = scene, random.Random(seed), []
        self.begin()
        for _ in range(self.random.randint(2, 6)):
            self.edit_and_decide()
        scene.commit("mine")
        self.teammate_commits()
        if self.random.random() < 0.3:
            scene.hostgate("ignore", "fixtures")
        if self.random.random() < 0.15:
            scene.hostgate("pause")
        self.command = self.random.choice([["git", "switch", "-q", "topic"],
                                           ["git", "merge", "-q", "--no-edit", "topic"]])
        if self.random.random() < 0.5:
            scene.commit("diverge")

    def begin(self):
        tree = {name: self.random.choice([*values, *values, None])
                for name, values in VALUES.items() if values != [BROKEN]}
        for path in PATHS:
            write_file(self.scene, self.scene.ws, tree, path)
        # A deletion lets nothing more run if its whole folder goes, so the folders mostly stay.
        for folder in ".claude", ".codex/rules", "fixtures", "tools":
            if self.random.random() < 0.8:
                self.scene.write(f"{folder}/notes", "text\n")
        self.scene.commit()
        profile = self.random.choice(["default", "default", "strict"])
        self.scene.init("--trust", "--profile", profile)
        self.scene.watch()

    def any_edit(self):
        name = self.random.choice(list(VALUES))
        return name, self.random.choice([*VALUES[name], None])

    def edit_and_decide(self):
        """Leaves nothing in quarantine, since that alone would stop a merge."""
        scene, tree = self.scene, read_tree(self.scene, self.scene.ws)
        name, value = self.any_edit()
        print("edit", name, repr(value))
        self.tried += [(name, value), (name, tree[name])]
        with frozen(scene.daemon):
            write_file(scene, scene.ws, {**tree, name: value}, name[0])
        left = set()
        while changes := [change for change in scene.changes() if change["id"] not in left]:
            change = min(changes, key=name_of)
            verb = self.random.choice(["approve", "reject", "reject"])
            if not change["held"] and self.random.random() < 0.3:
                left.add(change["id"])
            else:
                scene.hostgate("reject" if value == BROKEN else verb, change["id"])

    def teammate_commits(self):
        scene, theirs = self.scene, self.scene.root / "theirs"
        scene.git("clone", "-q", ".", theirs)
        before = read_tree(scene, theirs)
        tree = dict(before)
        for _ in range(self.random.randint(1, 6)):
            name, value = self.random.choice([self.any_edit(), self.random.choice(self.tried)])
            tree[name] = value
        if self.random.random() < 0.15:
            gone = self.random.choice(KEYED)
            tree.update({name: None for name in VALUES if name[0] == gone})
        # Holding a caller brings back the old one, and with it what that calls. The guard
        # refuses such a commit for the caller, and does not say what would follow from holding it.
        for (path, key), value in before.items():
            calls = re.fullmatch("sh (.*)", str(value))
            if calls and differences(before, tree) & {(path, key), (path, "")}:
                tree[calls[1], ""] = before[calls[1], ""]
        for path in PATHS:
            write_file(scene, theirs, tree, path)
        self.incoming = read_tree(scene, theirs)
        print("incoming", {name: tree[name] for name in differences(before, self.incoming)})
        scene.commit("theirs", cwd=theirs)
        scene.git("fetch", "-q", theirs, "main:topic")

    def predicted(self):
        said = self.scene.hostgate("check", "--json", "--", *self.command, status=(0, 1))
        names = {name_of(change) for change in json.loads(said.stdout)["changes"]
                 if change["action"] == "hold"}
        assert said.returncode == 1 or not names
        return names

    def taken(self):
        """Runs the command without the guard, and gives what the watcher has put otherwise."""
        with frozen(self.scene.daemon):
            self.scene.run(*self.command)
            assert read_tree(self.scene, self.scene.ws) == self.incoming
        assert self.scene.status()["watching"]
        return differences(self.incoming, read_tree(self.scene, self.scene.ws))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_watcher_takes_what_the_guard_predicts(scene, seed):
    story = Story(scene, seed)
    predicted = story.predicted()
    taken = story.taken()
    # A deleted file comes back whole, also with the keys whose loss is only flagged.
    back = {path for path, _ in predicted
            if not any(value for (at, _), value in story.incoming.items() if at == path)}
    assert predicted <= taken
    assert all(path in back for path, _ in taken - predicted)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_watcher_takes_nothing_from_a_trusted_commit(scene, seed):
    story = Story(scene, seed)
    scene.hostgate("trust", "topic")
    assert story.predicted() == set()
    assert story.taken() == set()


def test_a_teammate_brings_a_dependency_that_was_rejected(scene):
    without, wanted = '{"dependencies": {}}\n', '{"dependencies": {"left": "^1.0.0"}}\n'
    scene.write(PACKAGE, without)
    scene.commit()
    scene.sh("git clone -q . ../origin && git remote add origin ../origin")
    scene.write(f"../origin/{PACKAGE}", wanted)
    scene.commit(cwd="../origin")
    scene.protect()
    scene.write(PACKAGE, wanted)
    scene.hostgate("reject", scene.wait_change(key="/dependencies/left")["id"])
    scene.git("checkout", PACKAGE)

    pull = "pull", "-q", "--no-rebase", "origin", "main"
    said = scene.git(*pull, shims=True, status=126).stderr
    assert "dependencies.left" in said and scene.read(PACKAGE) == without
    scene.hostgate("trust", re.search(r"hostgate trust\s+([0-9a-f]+)", said)[1])
    scene.git(*pull, shims=True)
    assert not scene.changes()
    assert scene.read(PACKAGE) == wanted
