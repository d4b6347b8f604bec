"""What becomes of the work of `hostgate run`."""
import fcntl
import json
import os
import re

import pytest

from sandboxing import LateSession, Session, inside, runs, snapshot
from scene import BUILD, PAYLOAD

DATES = "export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'\n"
HOOK = "printf '#!/bin/sh\\ntouch @MARKER@\\n' >{0}; chmod +x {0}"


def commit(name):
    return f"echo {name} >{name}; git add {name}; git commit -qm {name}"


def edit(line, text):
    return f"sed -i 's/^line {line}$/{text}/' notes"


def git_state(scene, cwd="."):
    scene.sh("git fsck --strict", cwd=cwd)
    return scene.sh("git for-each-ref; git status -sb; git ls-files -s; git stash list; "
                    "git reflog --format=%H; git config --local -l", cwd=cwd).stdout


def subjects(scene, revision="HEAD", **options):
    return scene.git("log", "--format=%s", revision, **options).stdout.split()


def status(scene, **options):
    scene.git("fsck", "--strict", **options)
    return scene.git("status", "-s", **options).stdout.splitlines()


WORK = {
    "files": "echo new >new; echo more >>notes; rm src/a; mkdir -p empty/too; : >blank",
    "renames": "mv notes src/notes; mv src/deep deep",
    "modes": "chmod 755 notes; chmod 700 src; mkdir ro; echo x >ro/x; chmod 444 ro/x; chmod 555 ro",
    "unreadable": "echo x >shut; mkdir closed; echo y >closed/y; chmod 0 shut closed",
    "links": "ln -s /etc/passwd abs; ln -s nowhere dangling; ln -sf ../notes src/a; ln notes hard",
    "folder anew": "rm -r src; mkdir -p src/deep; echo c >src/deep/c",
    "folder to file": "rm -r src; echo file >src",
    "folder to link": "mv src lib; ln -s lib src",
    "file to folder": "rm notes; mkdir notes; echo x >notes/x",
    "names": r"""for n in -rf ' ' '*' "$(printf 'a\nb\033[2J\377')" $(printf %0255d 0); do
                   echo x >"./$n"; done""",
    "large": "yes | head -c 34000000 >large; truncate -s 5M sparse; echo end >>sparse",
    "commits": f"{commit('one')}; git tag -am v1 v1; git checkout -qb x/y; {commit('two')}",
    "index": "echo x >>notes; git add notes; echo y >>notes; git rm -q src/a; git mv src/deep/b b",
    "stashes": "echo 1 >notes; git stash -q; echo 2 >notes; git stash -q",
    "detached": f"git checkout -q --detach; {commit('one')}",
    "amend": "git commit -q --amend -m other; git branch -m main main/next",
    "branch to folder": "git branch -m loose loose/next",
    "gc": f"{commit('one')}; git branch -qD packed loose; git branch new; git gc -q --prune=now",
    "packed ref": f"git checkout -q packed; {commit('one')}; git tag -d old",
    "conflict": f"git checkout -qb x; {edit(1, 'x')}; git commit -qam x; git checkout -q main; "
                f"{edit(1, 'y')}; git commit -qam y; ! git merge x",
    "nested": f"git init -q sub; cd sub; {commit('one')}",
    "repository anew": f"rm -rf .git; git init -q; {commit('one')}",
}


@pytest.mark.parametrize("name", WORK)
def test_work_arrives_as_if_it_had_been_done_outside(box, name):
    box.sh("git branch packed; git tag -am old old; git pack-refs --all; git branch loose")
    twin = box.root / "twin"
    box.run("cp", "-a", box.ws, twin)
    box.sh(DATES + WORK[name], cwd=twin)
    inside(box, DATES + WORK[name])
    assert snapshot(box.ws) == snapshot(twin)
    assert git_state(box) == git_state(box, twin)
    assert runs(box) == [] and os.listdir(box.state / "runs") == []


def test_with_keep_the_real_folder_is_untouched_until_the_promotion(box):
    before = snapshot(box.ws)
    session = LateSession(box)
    session.do(WORK["files"])
    assert snapshot(box.ws) == before
    session.end()
    assert box.read("new") == "new\n"


def test_times_arrive_and_set_id_bits_and_special_files_do_not(box):
    said = inside(box, "touch -d @1000000000 old; chmod 6755 old; mkfifo pipe").stderr
    found = os.stat(box.ws / "old")
    assert (found.st_mtime, found.st_mode & 0o7777) == (1000000000, 0o755)
    assert "pipe" in said and not os.path.lexists(box.ws / "pipe")


def test_a_link_is_replaced_and_never_followed(box):
    box.write(box.root / "outside/file", "mine\n")
    (box.ws / "link").symlink_to(box.root / "outside")
    session = LateSession(box)
    session.do("rm link; mkdir link; echo run >link/file; echo run >src/deep/file")
    box.sh(f"rm -r src/deep; ln -s {box.root}/outside src/deep")
    session.end()
    assert snapshot(box.root / "outside") == {"file": ("-rw-r--r--", b"mine\n")}
    assert box.read("link/file") == box.read(f"src/deep.run-{session.id}/file") == "run\n"


@pytest.mark.parametrize("watched", [False, True])
def test_what_is_held_never_touches_the_folder(box, watched):
    box.write("package.json", '{"version": "1.0.0"}\n')
    if watched:
        box.watch()
    folder_changed = os.stat(box.ws / ".git/hooks").st_mtime_ns
    said = inside(box, HOOK.format(".git/hooks/pre-commit") + """
        echo '{"version": "2.0.0", "scripts": {"postinstall": "touch x"}}' >package.json
        printf 'all:\\n\\ttrue\\n' >Makefile""").stderr
    assert os.stat(box.ws / ".git/hooks").st_mtime_ns == folder_changed
    assert json.loads(box.read("package.json")) == {"version": "2.0.0"}
    assert box.read("Makefile") and box.changes(path="Makefile", action="gate")
    assert "pre-commit" in said and "hostgate review" in said
    box.commit()
    assert not box.ran()
    box.hostgate("approve", "--all")
    box.commit()
    assert box.ran() and "postinstall" in box.read("package.json")


def test_a_script_that_an_approved_hook_calls_is_held(box):
    box.write(".git/hooks/pre-commit", "#!/bin/sh\nsh tools/check.sh\n")
    box.write("tools/check.sh", "true\n")
    box.hostgate("approve", "--all")
    inside(box, "rm -r tools; mkdir other; ln -s other tools; " + HOOK.format("other/check.sh"))
    box.sh("git commit -q --allow-empty -m x", status=None)
    assert not box.ran()
    box.hostgate("approve", "--all")
    box.commit()
    assert box.ran()


def test_a_new_installed_tree_lands_and_is_named_as_gated(box):
    said = inside(box, "mkdir -p node_modules/lib; echo 1 >node_modules/lib/index.js").stderr
    assert re.search("gated +node_modules ", said) and box.read("node_modules/lib/index.js")


def test_a_submodules_commit_arrives(box):
    library = box.repository(box.root / "library")
    box.sh(f"git -c protocol.file.allow=always submodule -q add {library} lib; git commit -qm lib")
    box.hostgate("approve", "--all")
    both(box, f"cd lib; {commit('inner')}; cd ..; git commit -qam outer",
         "cd lib; echo x >staged; git add staged")
    assert subjects(box, cwd="lib")[0] == "inner" and status(box, cwd="lib") == ["A  staged"]
    assert subjects(box)[0] == "outer"


@pytest.mark.parametrize("form", ["--object-format=sha256", "--ref-format=reftable"])
def test_other_formats_of_repository(git_version, box, form):
    box.sh("rm -rf .git")
    if box.git("init", "-q", form, status=None).returncode:
        pytest.skip(f"this git has no {form}")
    box.commit("files")
    box.hostgate("approve", "--all")
    shown = ("--read", git_version.parents[1]) if git_version else ()
    inside(box, f"{commit('one')}; git gc -q", *shown)
    assert subjects(box) == ["one", "files"] and status(box) == []
    session = LateSession(box, *shown)
    session.do(commit("run"))
    box.sh(commit("host"))
    assert "stays" in session.end()
    assert subjects(box)[0] == "host" and status(box) == ["?? run"]


def test_a_deletion_that_lets_more_run_is_held(box):
    box.write("app/.npmrc", "ignore-scripts=true\n")
    box.write("app/other", "x\n")
    box.hostgate("approve", "--all")
    inside(box, "rm app/.npmrc app/other")
    assert os.listdir(box.ws / "app") == [".npmrc"] and box.changes(path="app/.npmrc")


def test_an_existing_object_is_not_rewritten(box):
    inside(box, "find .git/objects -type f | while read f; do rm -f $f; echo junk >$f; done")
    assert status(box) == []


# What the host changed meanwhile


def both(scene, run, host):
    session = LateSession(scene)
    session.do(run)
    scene.sh(host)
    return session.id, session.end()


def test_clean_changes_to_one_file_are_merged(box):
    _, said = both(box, edit(2, "run") + "; chmod +x notes", edit(18, "host"))
    assert re.findall("run|host", box.read("notes")) == ["run", "host"] and "merged" in said
    assert os.access(box.ws / "notes", os.X_OK)


@pytest.mark.parametrize("path, run, host", [
    ("notes", edit(2, "run"), edit(2, "host")),
    ("new", "echo run >new", "echo host >new"),
    ("src/a", "echo run >src/a", "mv src old; mv spare src"),
])
def test_both_versions_are_kept(box, path, run, host):
    box.write("spare/a", "host\n")
    name, said = both(box, run, host)
    assert "host" in box.read(path) and "run" in box.read(f"{path}.run-{name}")
    assert f"{path}.run-{name}" in said


def test_a_deletion_spares_what_the_host_wrote(box):
    name, said = both(box, "rm -r src notes; echo run >src",
                      "echo host >src/deep/new; echo host >>notes")
    assert sorted(snapshot(box.ws / "src")) == ["deep", "deep/new"] and "host" in box.read("notes")
    assert box.read(f"src.run-{name}") == "run\n" and "notes stays" in said


def test_git_config_is_merged_by_key_and_still_judged(box):
    both(box, "git config pull.rebase true; git config core.fsmonitor 'touch @MARKER@'",
         "git config push.default current")
    assert box.sh("git config pull.rebase; git config push.default").stdout == "true\ncurrent\n"
    assert status(box) == [] and not box.ran() and box.changes(key="core.fsmonitor")


@pytest.mark.parametrize("host, left", [
    ("touch notes; git status", []),
    ("echo x >staged; git add staged", ["A  staged"]),
    ("git gc -q", []),
    ("git branch other", []),
])
def test_a_commit_lands_beside_the_hosts_use_of_git(box, host, left):
    _, said = both(box, "git rm -q src/a; " + commit("run"), host)
    assert subjects(box)[0] == "run" and status(box) == left and "stays" not in said


@pytest.mark.parametrize("run_packs", ["", "; git gc -q --prune=now"])
@pytest.mark.parametrize("host_packs", ["", "; git gc -q --prune=now"])
def test_when_both_commit_the_runs_commits_get_a_branch(box, run_packs, host_packs):
    box.git("pack-refs", "--all")
    name, said = both(box, commit("run") + run_packs, commit("host") + host_packs)
    assert subjects(box)[:2] == ["host", "files"]
    assert subjects(box, f"run-{name}/main")[:2] == ["run", "files"]
    assert status(box) == ["?? run"] and f"run-{name}/main" in said


def test_a_commit_on_top_of_the_hosts_lands(box):
    box.git("pack-refs", "--all")
    session = Session(box)
    box.sh(commit("host"))
    session.do(commit("run"))
    session.end()
    assert subjects(box)[:3] == ["run", "host", "files"] and status(box) == []


def test_the_hosts_commit_survives_a_run_that_only_looked(box):
    both(box, "touch notes; git status; echo x >staged; git add staged", commit("host"))
    assert subjects(box)[0] == "host" and status(box) == ["A  staged"]


def test_the_host_stays_on_the_branch_that_it_committed_to(box):
    _, said = both(box, "git checkout -qb topic; " + commit("run"), commit("host"))
    assert subjects(box)[0] == "host" and subjects(box, "topic")[0] == "run"
    assert status(box) == ["?? run"] and "topic" in said


@pytest.mark.parametrize("run, host", [("a/b", "a"), ("a", "a/b")])
def test_branches_whose_names_exclude_each_other(box, run, host):
    name, _ = both(box, f"git branch {run}", f"git branch {host}")
    assert box.git("branch", "--format=%(refname:short)").stdout.split() == [
        host, "main", f"run-{name}/{run}"]
    assert status(box) == [] and not list(box.ws.glob(".git/**/*.run-*"))


def test_a_file_that_the_host_deleted_comes_back_with_a_word(box):
    _, said = both(box, "echo run | tee src/deep/b >src/deep/new", "rm -r src/deep")
    assert box.read("src/deep/b") == "run\n" and "src/deep/b had" in said and "new" not in said


def test_no_stash_is_lost(box):
    name, _ = both(box, "for n in 1 2; do echo $n >notes; git stash -qm run$n; done",
                   "echo 3 >src/a; git stash -qm host")
    assert box.git("stash", "list").stdout.endswith("host\n")
    assert re.findall(r"run\d\n", box.git("reflog", f"refs/run-{name}/stash").stdout) == [
        "run2\n", "run1\n"]


def test_a_lock_of_the_hosts_git_is_respected(box):
    session = LateSession(box)
    session.do(commit("run"))
    box.write(".git/index.lock", "")
    assert "index.lock" in session.end(2)
    os.unlink(box.ws / ".git/index.lock")
    box.hostgate("runs", "promote", session.id)
    assert subjects(box)[0] == "run" and status(box) == []


# Worktrees


@pytest.fixture
def linked(box):
    box.git("worktree", "add", "-q", box.root / "linked")
    box.init(cwd=box.root / "linked")
    return box.root / "linked"


def test_a_linked_worktree_commits_to_its_repository(box, linked):
    inside(box, f"test ! -e {box.ws}/notes; {commit('run')}; "
           + HOOK.format(f"{box.ws}/.git/hooks/pre-commit"), cwd=linked)
    assert subjects(box, "linked")[0] == "run" and status(box, cwd=linked) == status(box) == []
    box.commit(cwd=linked)
    assert not box.ran() and box.changes(path=".git/hooks/pre-commit")


def test_a_worktree_that_the_run_cannot_see_is_not_pruned(box, linked):
    inside(box, "git worktree prune; test ! -e .git/worktrees/linked")
    assert status(box, cwd=linked) == []


def test_a_forged_git_file_shows_no_other_repository(box):
    other = box.write(box.root / "other/.git", f"gitdir: {box.ws}/.git\n").parent
    box.init(cwd=other)
    box.sh(f"test -e {box.ws}/.git/HEAD")
    assert "stays outside" in inside(box, f"test ! -e {box.ws}/.git/HEAD", cwd=other).stderr


# Kept runs


def test_discard(box):
    before = snapshot(box.ws), git_state(box)
    inside(box, f"{commit('run')}; {WORK['unreadable']}; exit 4", "--discard", status=4)
    assert (snapshot(box.ws), git_state(box)) == before and os.listdir(box.state / "runs") == []


def test_a_later_run_clears_away_only_what_nobody_wants(box):
    for options in (), ("--discard",):
        session = Session(box, *options)
        session.do("echo new >new")
        session.process.kill()
        session.end(-9)
    wanted = runs(box)[0]["id"]
    for folder in (box.state / "runs").iterdir():
        os.utime(folder, (0, 0))
    assert f"{wanted} was interrupted" in inside(box, "true").stderr
    assert os.listdir(box.state / "runs") == [wanted]


def test_a_kept_run_is_listed_compared_and_promoted_or_dropped(box):
    inside(box, r"printf 'new\033[2J\n' >new; rm src/a", "--keep")
    inside(box, "echo other >other", "--keep")
    first, second = runs(box)
    assert (first["state"], first["root"]) == ("kept", str(box.ws)) and box.read("new") is None
    assert "several" in box.hostgate("runs", "promote", status=2).stderr
    shown = box.hostgate("runs", "diff", first["id"]).stdout
    assert "+new\\x1b[2J" in shown and "deleted src/a" in shown
    assert json.loads(box.hostgate("runs", "diff", "--json", second["id"]).stdout)["files"] == [
        {"path": "other", "change": "added"}]
    box.hostgate("runs", "drop", second["id"])
    box.hostgate("runs", "promote", first["id"][:6], cwd=box.home)
    assert box.read("new") and not box.read("src/a") and not box.read("other") and not runs(box)


def test_a_run_is_promoted_while_it_goes_on(box):
    session = LateSession(box)
    session.do(f"{commit('one')}; mkdir tmp; echo 1 | tee draft tmp/gone >mine")
    assert runs(box)[0]["state"] == "running" and "draft" in box.hostgate("runs", "diff").stdout
    box.hostgate("runs", "promote")
    assert subjects(box)[0] == "one" and box.read("tmp/gone") == "1\n"
    box.write("mine", "host\n")
    session.do(f"{commit('two')}; echo 2 >draft; rm -r tmp")
    assert "stays" not in session.end()
    assert subjects(box)[:2] == ["two", "one"] and status(box) == ["?? draft", "?? mine"]
    assert (box.read("draft"), box.read("mine")) == ("2\n", "host\n")


def test_a_run_is_dropped_while_it_goes_on(box):
    session = Session(box)
    box.hostgate("runs", "drop")
    session.do("echo new >new")
    session.end()
    assert box.read("new") is None and runs(box) == []


def test_a_crash_at_any_step_of_a_promotion_resumes(box):
    box.need("strace")
    work = f"{DATES}rm src/a; {edit(2, 'run')}; git commit -qam run; echo 'touch x' >.envrc"
    inside(box, work, "--keep")
    box.sh(edit(18, "host"))
    # Each attempt is killed one rename further on, before or after that is made.
    crashes = 0
    for number in range(200):
        call, when = ("renameat2", 2) if number % 2 else ("unlinkat", 1 + number // 2)
        done = box.run("strace", "-qo", os.devnull, "-e", f"inject={call}:signal=KILL:when={when}",
                       BUILD / "hostgate", "runs", "promote", status=None,
                       env={"ASAN_OPTIONS": "detect_leaks=0"})
        box.git("fsck", "--strict")
        assert box.read(".envrc") is None
        if done.returncode == 0 or not runs(box):
            break
        crashes += 1
    assert crashes > 5 and runs(box) == []
    assert re.findall("run|host", box.read("notes")) == ["run", "host"]
    assert subjects(box)[0] == "run" and status(box) == [" M notes"] and box.changes(path=".envrc")
    assert not box.sh("find . -name '.hostgate-*' -o -name '*.lock'").stdout


def test_a_crash_within_a_deleted_folder_leaves_nothing_of_it(box):
    box.need("strace")
    inside(box, "rm -r src", "--keep")
    box.run("strace", "-qo", os.devnull, "-P", box.ws / "src/deep", "-e",
            "inject=unlinkat:signal=KILL", BUILD / "hostgate", "runs", "promote", status=-9)
    assert list(box.ws.glob("src/deep/.hostgate-*"))
    box.hostgate("runs", "promote")
    assert not (box.ws / "src").exists()


def test_a_file_whose_data_cannot_be_found_does_not_land_as_zeros(box):
    box.need("strace")
    inside(box, "echo new >new", "--keep")
    (new,) = box.state.glob("runs/*/0/upper/new")
    said = box.run("strace", "-qo", os.devnull, "-P", new, "-e", "inject=lseek:error=EIO",
                   BUILD / "hostgate", "runs", "promote", status=2,
                   env={"ASAN_OPTIONS": "detect_leaks=0"}).stderr
    assert "Input/output error" in said and box.read("new") is None
    box.hostgate("runs", "promote")
    assert box.read("new") == "new\n"


def test_the_next_run_finishes_a_promotion_that_crashed(box):
    box.need("strace")
    inside(box, "touch one two three", "--keep")
    box.run("strace", "-qo", os.devnull, "-e", "inject=renameat2:signal=KILL:when=2",
            BUILD / "hostgate", "runs", "promote", status=-9)
    assert [run["state"] for run in runs(box)] == ["promoting"]
    inside(box, "cat one two three")
    assert runs(box) == [] and status(box) == ["?? one", "?? three", "?? two"]


@pytest.mark.parametrize("watched", [False, True])
def test_direct_edits_are_live_and_held_all_the_same(box, watched):
    if watched:
        box.watch()
    session = Session(box, "--direct")
    session.do("git mv src lib")
    assert box.read("lib/a") == "a\n"
    box.write("payload", PAYLOAD)
    session.do("mv payload .git/hooks/pre-commit")
    assert ("no watcher" in session.end()) != watched
    box.commit()
    assert not box.ran()
    box.hostgate("approve", "--all")
    box.commit()
    assert box.ran()


def test_a_run_whose_lock_is_held_is_kept_and_the_holder_named(box):
    session = Session(box)
    with open(box.state / "runs" / session.id / "record") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        session.do("echo new >new")
        said = " ".join(session.end(status=2).split())
    assert f"waiting for run {session.id}, which is locked by process {os.getpid()} " in said
    assert [run["state"] for run in runs(box)] == ["kept"]
    box.hostgate("runs", "promote")
    assert box.read("new") == "new\n"
