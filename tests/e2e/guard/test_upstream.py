"""The project's past and a followed branch need no review, and a pull is one question."""
import json
import sqlite3
import zlib

import pytest

from test_incoming import REFUSED, commit_here, lines, refused

# The writer makes a commit on HEAD with an .envrc that nobody has seen.
FORGE = r"""blob=$(echo 'touch @MARKER@' | git hash-object -w --stdin)
            tree=$(printf '100644 blob %s\t.envrc\n' $blob | git mktree)
            forged=$(git commit-tree -p HEAD -m forged $tree)"""


def rev(scene, name, **options):
    return scene.git("rev-parse", name, **options).stdout.strip()


def approvals(scene):
    with sqlite3.connect(scene.state / "ledger.db") as ledger:
        return set(ledger.execute("SELECT path, key, digest FROM approval"))


def decisions(scene):
    with sqlite3.connect(scene.state / "ledger.db") as ledger:
        return set(ledger.execute(
            "SELECT path, who, evidence FROM approval_record"))


def make_past(scene):
    """Tags v1 to v4. Only v2 has an .npmrc, whose deletion would be held. v3 has the bug."""
    for n in range(1, 5):
        scene.sh(f"""echo 'export N={n}' >.envrc
                     printf 'all:\\n\\t@sh build{n % 2}.sh\\n' >Makefile
                     echo 'exit {int(n >= 3)}' | tee build0.sh >build1.sh
                     rm -f .npmrc; [ {n} != 2 ] || echo ignore-scripts=true >.npmrc
                     git add -A; git commit -qm c{n}; git tag v{n}""")


def test_the_past_is_accepted_while_the_tree_is_there(scene):
    make_past(scene)
    scene.protect()
    lasting = approvals(scene)
    scene.sh("""git commit -q --allow-empty -m later
                git switch -q --detach v2; make; git switch -q main
                git bisect start HEAD v1; git bisect run sh -c 'make || exit 1'
                test $(git rev-parse refs/bisect/bad) = $(git rev-parse v3); git bisect reset
                git rebase -q --force-rebase v1
                git switch -qc fix v2; git commit -q --allow-empty -m fix; make""", shims=True)
    assert not scene.changes() and scene.read(".envrc") == "export N=2\n"
    assert "the project's past" in " ".join(scene.hostgate("why", ".envrc").stdout.split())
    assert approvals(scene) == lasting

    scene.git("switch", "-q", "main", shims=True)
    scene.sh("git show v2:.envrc >.envrc; git show v1:Makefile >Makefile")
    assert scene.changes(path=".envrc", action="hold") and scene.read(".envrc") == "export N=4\n"
    scene.git("checkout", "-q", "v1", "--", ".envrc", shims=True, status=REFUSED)
    scene.run("make", shims=True, status=REFUSED)


def test_a_branch_from_the_past_can_be_left_and_returned_to(scene):
    make_past(scene)
    scene.protect()
    scene.sh("""git switch -qc fix v1; git commit -q --allow-empty -m fix
                git switch -q main; git switch -q fix; make""", shims=True)
    assert not scene.changes() and scene.read(".envrc") == "export N=1\n"
    scene.sh(f"{FORGE}; git branch forged $forged")
    refused(scene, "git switch -q forged")


@pytest.mark.parametrize("watched", [True, False])
def test_a_visit_does_not_reopen_an_approved_deletion(scene, watched):
    def commit(scripts):
        scene.write("package.json", json.dumps({"scripts": scripts}))
        scene.commit()
    commit({"a": "one"})
    scene.init()
    for scripts in {"a": "two"}, {}:
        commit(scripts)
        scene.hostgate("approve", "--all")
    if watched:
        scene.watch()
    scene.sh("git checkout -q HEAD~2; git checkout -q main", shims=True)
    assert not scene.changes()

    commit({"a": "three"})
    scene.hostgate("approve", "--all")
    scene.write("package.json", "{}")
    assert scene.changes(kind="deleted")


@pytest.mark.parametrize("watched", [True, False])
def test_a_bisection_leaves_no_deletion_in_a_file_that_is_now_empty(scene, watched):
    for text in "", "ignore-scripts=true\n", "":
        scene.write(".npmrc", text)
        scene.commit()
    scene.protect() if watched else scene.init()
    scene.sh("git bisect start HEAD HEAD~2; test -s .npmrc; git bisect reset", shims=True)
    assert not scene.changes()


@pytest.mark.parametrize("command", [
    "git stash -q", "git reset -q --hard", "git checkout -q HEAD -- Makefile",
    "git restore Makefile", "git checkout -q -- Makefile", "git checkout -q .",
    "mkdir -p sub; cd sub; git checkout -q ../Makefile"])
def test_going_back_to_head_flags_no_return(scene, command):
    def edit(text):
        scene.write("Makefile", text)
        scene.hostgate("approve", "--all")
    scene.protect()
    edit("a:\n")
    scene.commit()
    edit("b:\n")
    edit("c:\n")
    scene.sh(command, shims=True)
    assert not scene.changes() and scene.read("Makefile") == "a:\n"

    edit("d:\n")
    scene.sh(command, shims=True, env={"CLAUDECODE": "1"})
    assert scene.changes(kind="returned")
    edit("e:\n")
    scene.hostgate("trust", "--no-past")
    scene.sh(command, shims=True)
    assert scene.changes(kind="returned")


@pytest.mark.parametrize("command", ["git restore .", "git checkout -q HEAD -- .", "git stash -q"])
@pytest.mark.parametrize("head", ["", "git commit -qm later --allow-empty"], ids=["past", "later"])
def test_discarding_an_added_entry_flags_no_deletion(scene, head, command):
    scene.write("package.json", '{"scripts": {"test": "true"}}')
    scene.commit()
    scene.protect()
    scene.sh(head)
    scene.write("package.json", '{"scripts": {"test": "true", "lint": "true"}}')
    scene.hostgate("approve", "--all")
    scene.sh(f"{command}; git switch -qc other", shims=True)
    assert not scene.changes() and "lint" not in scene.read("package.json")


@pytest.mark.parametrize("command", ["git restore Makefile", "git checkout HEAD -- Makefile"])
def test_restoring_a_file_lends_nothing_from_where_a_writer_has_moved_head(scene, command):
    for text in "all:\n\ttouch @MARKER@\n", "all:\n":
        scene.write("Makefile", text)
        scene.commit()
    scene.protect()
    scene.git("reset", "-q", "HEAD~")
    scene.sh(command, shims=True)
    scene.run("make", shims=True, status=126)
    assert not scene.ran()
    scene.run("make")
    assert scene.ran()


def test_restoring_from_the_index_needs_nothing_of_head(scene):
    scene.write("Makefile", "old:\n")
    scene.commit()
    scene.write("Makefile", "staged:\n")
    scene.git("add", "Makefile")
    scene.init()
    scene.sh("rm -f .git/objects/$(git rev-parse HEAD:Makefile | sed 's|..|&/|') Makefile")
    scene.git("restore", "Makefile", shims=True)
    assert scene.read("Makefile") == "staged:\n"


def test_a_writers_commit_hides_no_deletion(scene):
    scene.write("package.json", '{"scripts": {"test": "true"}}')
    scene.write(".npmrc", "fund=false\n")
    scene.commit()
    scene.init()
    scene.write(".npmrc", "ignore-scripts=true\n")
    scene.hostgate("approve", "--all")
    scene.sh("""git update-index --cacheinfo \\
                    100644,$(echo {} | git hash-object -w --stdin),package.json
                git commit -qm theirs""")
    scene.git("restore", ".", shims=True)
    assert {(change["path"], change["kind"]) for change in scene.changes()} == {
        ("package.json", "deleted"), (".npmrc", "deleted")}


@pytest.mark.parametrize("commit", ["", "git commit -qm theirs"], ids=["staged", "committed"])
def test_the_index_brings_nothing_that_was_never_approved(scene, commit):
    scene.write("Makefile", "all:\n")
    scene.commit()
    scene.protect()
    scene.write("Makefile", "all:\n\ttouch @MARKER@\n")
    scene.sh(f"git add Makefile; {commit}")
    scene.write("Makefile", "mine:\n")
    scene.hostgate("approve", "--all")
    scene.git("restore", "Makefile", shims=True)
    scene.run("make", shims=True, status=126)
    assert not scene.ran()
    scene.run("make")
    assert scene.ran()


def test_a_worktree_in_the_past_with_no_watcher(scene):
    make_past(scene)
    scene.init()
    scene.sh("git worktree add -q --detach ../outer v1; make -C ../outer", shims=True)
    assert not scene.changes(cwd="../outer") and scene.read("../outer/.envrc") == "export N=1\n"


def test_a_worktree_in_the_past(scene):
    make_past(scene)
    scene.protect()
    scene.sh("""git worktree add -q --detach inner v1; make -C inner
                git switch -q --detach v2; git worktree add -q --detach ../outer; make -C ../outer
                git switch -q main""", shims=True)
    assert not scene.changes() and not scene.changes(cwd="../outer")
    assert scene.read("../outer/.envrc") == "export N=2\n"
    scene.sh("cp ../outer/.envrc .envrc")
    assert scene.changes(path=".envrc", action="hold")


def test_a_visit_ends_however_the_tree_leaves(scene):
    make_past(scene)
    scene.protect()
    scene.git("switch", "-q", "--detach", "v1", shims=True)
    scene.git("switch", "-q", "main")
    assert not scene.changes()
    scene.git("switch", "-q", "--detach", "v1")
    [held] = scene.changes(path=".envrc", action="hold")
    scene.hostgate("reject", held["id"])
    scene.git("checkout", "-qf", "main")
    refused(scene, "git switch -q --detach v1")

    scene.git("switch", "-q", "--detach", "v3", shims=True)
    scene.hostgate("undo")
    assert scene.changes(path=".envrc", action="hold")


def test_the_writer_cannot_add_to_the_past(scene):
    make_past(scene)
    scene.init()
    scene.sh(f"""{FORGE}; git branch forged $forged
                 git branch copied $(git commit-tree -p HEAD -m copied 'v1^{{tree}}')
                 git replace --graft v2 v1 forged
                 echo $(git rev-parse v3 v2 forged) >.git/info/grafts""")
    for branch in "forged", "copied":
        refused(scene, f"git switch -q {branch}")
    scene.git("switch", "-q", "--detach", "v1", shims=True, env={"CLAUDECODE": 1}, status=REFUSED)

    name, text = rev(scene, "v1:.envrc"), scene.expand("touch @MARKER@\n").encode()
    loose = scene.ws / ".git/objects" / name[:2] / name[2:]
    loose.unlink()
    loose.write_bytes(zlib.compress(b"blob %d\0%s" % (len(text), text)))
    assert "mismatch" in scene.git("switch", "--detach", "v1", shims=True, status=REFUSED).stderr
    scene.git("switch", "-q", "--detach", "v1")
    assert scene.read(".envrc") == text.decode() and scene.changes(path=".envrc", action="hold")


def test_the_past_can_be_taken_up_and_ended(scene):
    make_past(scene)
    scene.init()
    assert scene.status()["past"] == [rev(scene, "HEAD")]
    scene.hostgate("trust", "--no-past")
    assert "trust --past" in scene.git("checkout", "v1", shims=True, status=REFUSED).stderr
    scene.hostgate("trust", "--past", "v2")
    refused(scene, "git checkout -q v3")
    scene.git("checkout", "-q", "v1", shims=True)


def make_origin(scene, files):
    commit_here(scene, files)
    scene.sh("""git clone -q . ../origin; git remote add origin ../origin
                git fetch -q; git branch -qu origin/main""")


def publish(scene, files):
    for path, content in files.items():
        scene.write(f"../origin/{path}", content)
    scene.commit(cwd="../origin")


def test_a_followed_branch_asks_nothing(scene):
    make_origin(scene, {".envrc": lines(), "AGENTS.md": "One.\n"})
    assert "trust --follow origin/main" in scene.init().stdout
    scene.watch()
    assert "Warning" in scene.hostgate("trust", "--follow", "origin/main").stderr
    assert f"Following origin/main, at {scene.root}/origin" in " ".join(
        scene.hostgate("status").stdout.split())
    scene.sh("git rm -q AGENTS.md", cwd="../origin")
    publish(scene, {".envrc": lines(a=1), "Makefile": "all:\n\t@sh x.sh\n", "x.sh": "true\n"})
    scene.sh("git pull -q; make", shims=True)
    assert not scene.changes() and (".envrc", "upstream", "followed") in decisions(scene)

    # The branch moves on after the fetch, and the person has a change of their own in the file.
    commit_here(scene, {"sub/file": "text\n"})
    scene.hostgate("edit", ".envrc", env={"EDITOR": "sed -i s/j=0/j=1/"})
    scene.commit()
    publish(scene, {".envrc": lines(a=2)})
    scene.git("fetch", "-q")
    publish(scene, {".envrc": lines(a=3)})
    scene.git("rebase", "-q", shims=True)
    assert not scene.changes() and scene.read(".envrc") == lines(a=2, j=1)
    assert rev(scene, "origin/main") == rev(scene, "HEAD~", cwd="../origin")

    scene.hostgate("trust", "--follow", "origin/main", env={"CLAUDECODE": 1}, status=2)
    scene.hostgate("trust", "--unfollow", "origin/main")
    assert scene.status()["followed"] == []
    refused(scene, "git pull -q --rebase")


def test_the_writer_cannot_pass_for_a_followed_branch(scene):
    make_origin(scene, {".envrc": lines()})
    scene.init()
    scene.hostgate("trust", "--follow", "origin/main")
    scene.sh(f"""{FORGE}; git update-ref refs/remotes/origin/main $forged
                 printf '%s\\t\\tbranch main of ../origin\\n' $forged >.git/FETCH_HEAD
                 git push -q origin $forged:refs/heads/a/refs/heads/main $forged:refs/heads/side
                 git clone -q --bare . fake.git; git -C fake.git update-ref HEAD $forged""")
    for name in "origin/main", "FETCH_HEAD":
        refused(scene, f"git merge -q {name}")

    # A side branch is no more trusted for having been merged.
    scene.git("merge", "-q", "--no-ff", "-s", "ours", "-m", "merged", "side", cwd="../origin")
    refused(scene, "git merge -q origin/main")

    scene.git("remote", "set-url", "origin", scene.ws / "fake.git")
    assert "unreviewed" in scene.hostgate("trust", "--follow", "origin/main", status=2).stderr
    scene.hostgate("approve", "--all")
    refused(scene, "git pull -q")
    assert scene.read(".envrc") == lines()


def test_init_offers_to_follow(scene):
    make_origin(scene, {".envrc": lines()})
    child = scene.terminal("hostgate", "init")
    for question, key in (r"Trust it\?", "t"), (r"Follow it\?", "y"):
        child.expect(question)
        child.send(key)
    assert scene.finish(child)[0] == 0
    status = scene.status()
    assert [status["followed"][0]["commit"]] == status["past"] == [rev(scene, "HEAD")]
    for name, cause in ("origin/gone", "has no branch"), ("main", "is not REMOTE/BRANCH"):
        assert cause in scene.hostgate("trust", "--follow", name, status=2).stderr


def pull_and_answer(scene, key, *options):
    child = scene.terminal("git", "pull", "-q", *options, shims=True)
    child.expect(r"Approve what git pull brings in.*\]")
    child.send(key)
    status, shown = scene.finish(child)
    assert status == 0 and shown.count("Approve what") == 1


def test_one_pull_is_one_question(scene):
    make_origin(scene, {".envrc": lines(), "Makefile": "all:\n", "CLAUDE.md": "One.\n"})
    scene.protect()
    scene.sh("git switch -qc side; git rm -q CLAUDE.md", cwd="../origin")
    publish(scene, {"AGENTS.md": "Two.\n", "Makefile": "all:\n\t@sh x.sh\n", "x.sh": "true\n"})
    scene.git("switch", "-q", "main", cwd="../origin")
    publish(scene, {".envrc": lines(a=1)})
    scene.git("merge", "-q", "--no-edit", "side", cwd="../origin")
    commit_here(scene, {"sub/Makefile": "pending:\n"})
    pull_and_answer(scene, "y", "--rebase")
    assert [change["path"] for change in scene.changes()] == ["sub/Makefile"]
    assert ("AGENTS.md", "upstream", "pull") in decisions(scene)
    scene.hostgate("approve", "--all")

    for key, status in ("y", 0), ("n", REFUSED):
        publish(scene, {"x.sh": f"true {key}\n"})
        pull_and_answer(scene, key, "--no-rebase", "--no-edit")
        assert scene.read("x.sh") == f"true {key}\n"
        scene.run("make", shims=True, status=status)


def test_a_deletion_that_was_pulled_stays_trusted_after_a_visit_to_the_past(scene):
    text = "catalog:\n  a: ^1.0.0\n  b: ^1.0.0\nonlyBuiltDependencies:\n  - x\n"
    make_origin(scene, {"pnpm-workspace.yaml": text})
    scene.protect()
    scene.hostgate("trust", "--follow", "origin/main")
    publish(scene, {"pnpm-workspace.yaml": text.replace("  b: ^1.0.0\n", "")})
    scene.sh("""git pull -q; echo '# mine' >>pnpm-workspace.yaml; git commit -qam mine
                git checkout -q HEAD~2; git checkout -q main""", shims=True)
    assert not scene.changes()
