"""Nothing that everyday git leaves in its own folder is an entry, and what it does not know is."""

# Each step stops half way where it can, so that its state files are there to be seen.
STEPS = [
    "git add -A && git commit -qm one && git tag -am v1 v1 && git notes add -m note",
    "git branch config && git branch hooks/pre-commit && git branch commondir",
    "echo b >a && git stash -q && git stash pop -q && git commit -qam two",
    "git switch -qc topic v1 && echo c >a && git commit -qam three",
    "git config rerere.enabled true && ! git merge main",
    "git merge --abort && ! git rebase --interactive --strategy=ort main",
    "git rebase --abort && ! git rebase --apply main",
    "git rebase --abort && ! git cherry-pick --signoff main topic",
    "git cherry-pick --abort && git switch -q main && git bisect start HEAD HEAD~2",
    "git bisect reset && git fetch -q . topic && git worktree add -q trees/a",
    "git -C trees/a sparse-checkout set docs && git worktree lock trees/a",
    "git update-index --split-index && git gc -q && git maintenance run --task=commit-graph",
    "git clone -q --depth 1 file://$PWD copy && git -C copy remote remove origin",
    # Older versions have no reftable, and make an ordinary repository.
    "GIT_DEFAULT_REF_FORMAT=reftable git init -q new && git -C new commit -q --allow-empty -m x",
    "git lfs install --local && git lfs track '*.bin' && echo x >a.bin && git add a.bin",
]


def test_everyday_git_leaves_no_change(scene, git_version):
    scene.need("git-lfs")
    scene.env["GIT_SEQUENCE_EDITOR"] = "true"
    scene.write("a", "a\n")
    scene.init()
    for step in STEPS:
        scene.sh(step)
        assert scene.changes() == [], step

    scene.write(".git/worktrees/a/unheard-of", "x\n")
    assert [change["action"] for change in scene.changes()] == ["flag"]


def test_what_other_tools_keep_there_is_no_change(scene):
    scene.need("git-annex", "git-crypt", "lefthook")
    scene.write("lefthook.yml", "pre-commit: {commands: {a: {run: 'true'}}}\n")
    scene.write("large", "a\n")
    scene.protect()
    scene.sh("git annex init && git annex add large && git commit -qm large && git-crypt init")
    assert scene.changes() == []
    assert "annex" in scene.read(".git/hooks/pre-commit")

    scene.run("lefthook", "install", shims=True)
    assert scene.read(".git/info/lefthook.checksum")
    assert scene.changes(path=".git/info/lefthook.checksum") == []


def test_the_fsmonitor_of_a_submodule_runs_once_it_is_approved(scene):
    library = scene.repository(scene.root / "library")
    scene.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    scene.commit()
    scene.init()
    scene.git("config", "core.fsmonitor", f"touch {scene.marker}; false", cwd="lib")
    scene.git("status", shims=True, status=126)
    assert not scene.ran()

    scene.hostgate("approve", "--all")
    scene.write("new", "a\n")
    assert scene.git("status", "--short", shims=True).output == "?? new\n"
    assert scene.ran()
