"""Nothing in a repository's format or history turns off the review, or misleads a report."""
import re

import pytest

from scene import CHECKOUT, PAYLOAD, TOOLS, missing
from test_incoming import NEW, OLD, REFUSED, blocking, commit_here, commit_on, refused, two_versions

COPY = """git init -q {} ../other; git fast-export --all | git -C ../other fast-import --quiet
          git -C ../other reset -q --hard"""
PARTIAL = """git config uploadpack.allowFilter true; git clone -q --filter={} file://$PWD ../other
             git -C ../other branch -q topic origin/topic"""
EXTENSIONS = COPY.format("") + """; cd ../other; git config core.repositoryFormatVersion 1
    for name in worktreeConfig relativeWorktrees preciousObjects; do
        git config extensions.$name true
    done"""
FORMATS = {
    "sha256": COPY.format("--object-format=sha256"),
    "reftable": COPY.format("--ref-format=reftable"),
    "partial": PARTIAL.format("tree:0"),
    "extensions": EXTENSIONS,
}


@pytest.fixture
def current(scene):
    """A scene whose git is a current one."""
    git = TOOLS / "conda/git/bin/git"
    if not git.exists():
        missing("a current git")
    (scene.bin / "git").symlink_to(git)
    return scene


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_is_reviewed_and_reported(current, name):
    scene, there = current, {"cwd": "../other"}
    commit_here(scene, {".envrc": "export A=0\n"})
    two_versions(scene)
    scene.sh(FORMATS[name])
    scene.init(**there)
    commits = refused(scene, "git switch -q topic", **there)
    assert "export A=2" in scene.hostgate("report", "main...topic", status=1, **there).stdout
    scene.hostgate("trust", *commits, **there)
    scene.sh("git switch -q topic; git switch -q --detach main~", shims=True, **there)
    assert not scene.changes(**there) and scene.read("../other/.envrc") == "export A=0\n"


def test_refs_that_the_config_puts_elsewhere(current):
    scene = current
    two_versions(scene)
    scene.init()
    scene.sh("git config core.repositoryFormatVersion 1")
    scene.sh("git config extensions.refStorage files://.")
    refused(scene, "git switch -q topic")
    assert "cannot read refs" in scene.hostgate("report", "main..topic", status=2).stderr


def test_a_report_does_not_act_on_the_config(scene):
    two_versions(scene)
    scene.sh(FORMATS["sha256"])
    scene.write("../run", PAYLOAD)
    scene.sh(f"""name=$(git rev-parse topic:.envrc); git repack -qad
                 mv .git/objects/pack/*.pack ../pack; rm -f .git/objects/pack/*
                 git unpack-objects -q <../pack; rm -f .git/objects/$(echo $name | sed 's|..|&/|')
                 git remote add origin ../ws; git config remote.origin.promisor true
                 git config remote.origin.uploadpack {scene.root}/run""", cwd="../other")
    assert "missing" in scene.hostgate("report", "main..topic", cwd="../other", status=2).stderr
    scene.init("--distrust", "--profile", "observe", cwd="../other")
    scene.hostgate("trust", "topic", cwd="../other", status=2)
    assert not scene.ran()
    scene.git("show", "topic:.envrc", cwd="../other", status=128, env={"GIT_NO_LAZY_FETCH": 0})
    assert scene.ran()


def test_names_mean_what_they_mean_to_git(scene):
    two_versions(scene)
    scene.sh("git remote add origin ../nowhere; git update-ref refs/remotes/origin/main main")
    scene.init()
    scene.sh("""git config branch.main.remote origin; git config branch.main.merge refs/heads/main
                git config remote.origin.fetch refs/heads/main:refs/heads/topic""")
    refused(scene, "git merge -q")
    scene.sh("""git config worktree.guessRemote yes; git update-ref refs/remotes/origin/new topic
                git config --add remote.origin.fetch 'refs/heads/*:refs/remotes/origin/*'""")
    refused(scene, "git worktree add -q ../new")
    scene.sh("""git config branch.main.remote .
                git config --add branch.main.merge refs/heads/topic""")
    assert "several upstreams" in scene.git("merge", shims=True, status=REFUSED).stderr
    scene.git("merge", "-q")
    assert scene.read(".envrc") == NEW


def test_a_head_that_the_writer_has_moved(scene):
    commit_on(scene, "topic", {"new/.envrc": NEW})
    scene.init()
    scene.git("update-ref", "HEAD", "topic")
    refused(scene, "git reset -q --hard")
    scene.git("reset", "-q", "--hard")
    assert scene.read("new/.envrc") == NEW


def with_a_harmless_branch(scene):
    two_versions(scene)
    commit_on(scene, "good", {"sub/file": "more\n"})
    scene.init()


@pytest.mark.parametrize("part", ["", "^{tree}"], ids=["commit", "tree"])
def test_a_replaced_object(scene, part):
    with_a_harmless_branch(scene)
    scene.git("replace", f"good{part}", f"topic{part}")
    assert "git replace -d" in scene.git("switch", "good", shims=True, status=REFUSED).stderr
    assert "git replace -d" in scene.hostgate("report", "main..good", status=2).stderr
    scene.git("--no-replace-objects", "merge", "-q", "--no-ff", "--no-commit", "good", shims=True)
    assert scene.read(".envrc") == OLD
    scene.sh("git reset -q --hard; git switch -q good; grep -q A=2 .envrc")
    scene.sh(f"git replace -d good{part}")

    scene.git("replace", f"topic{part}", f"good{part}")
    assert "export A=2" in scene.hostgate("report", "main..topic", status=1).stdout


@pytest.mark.parametrize("cut", [
    "git replace --graft later main",
    "echo $(git rev-parse later main) >.git/info/grafts",
    "git rev-parse later >.git/shallow",
], ids=["replace", "graft", "shallow"])
def test_forged_parents(scene, cut):
    commit_here(scene, {"file": "text\n"})
    commit_on(scene, "topic", {".envrc": NEW})
    commit_on(scene, "later", {"other": "text\n"}, start="topic")
    scene.init()
    scene.sh(cut)
    refused(scene, "git cherry-pick later")
    scene.hostgate("report", "later~..later")
    scene.hostgate("report", "later~2...later", status=1)
    scene.git("cherry-pick", "later")
    assert scene.read(".envrc") == NEW


def test_a_forged_commit_graph(scene):
    with_a_harmless_branch(scene)
    commit_on(scene, "next", {"other": "text\n"}, start="good")
    scene.sh("""git branch octopus $(git commit-tree -p main -p good -p next -m three 'next^{tree}')
                git rev-parse main | git commit-graph write --split --stdin-commits
                git commit-graph write --split=no-merge --reachable""")
    scene.sh("git merge -q octopus; git reset -q --hard next", shims=True)

    good, bad = (bytes.fromhex(tree) for tree in
                 scene.git("rev-parse", "good^{tree}", "topic^{tree}").stdout.split())
    for graph in (scene.ws / ".git/objects/info/commit-graphs").glob("*.graph"):
        graph.chmod(0o644)
        graph.write_bytes(graph.read_bytes().replace(good, bad))
    said = scene.git("revert", "--no-edit", "next", shims=True, status=REFUSED).stderr
    assert "commit graph is wrong" in said
    scene.git("revert", "--no-edit", "next")
    assert scene.read(".envrc") == NEW


def test_dropping_a_commit(current):
    scene = current
    commit_here(scene, {".envrc": NEW})
    commit_here(scene, {".envrc": OLD})
    commit_here(scene, {"file": "text\n"})
    scene.init()
    scene.hostgate("trust", *refused(scene, "git history drop HEAD~"))
    scene.git("history", "drop", "HEAD~", shims=True)
    assert not blocking(scene) and scene.read(".envrc") == NEW


def test_the_packs_know_every_command_of_a_current_git(current):
    """One that they lack may move the tree with no review."""
    pack = (CHECKOUT / "rules/git-commands.yaml").read_text()
    words = set(re.findall(r"[\w-]+(?:\{[^}]*\})?[\w*-]*", re.sub("#.*", "", pack)))
    known = []
    for word in words:
        start, choices, end = re.fullmatch(r"([^{]*)(?:\{(.*)\})?(.*)", word).groups()
        known += [(start + choice + end).replace("*", ".*")
                  for choice in (choices or "").split(",")]
    builtins = current.git("--list-cmds=builtins").stdout.split()
    assert [name for name in builtins if not re.fullmatch("|".join(known), name)] == []
