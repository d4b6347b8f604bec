"""A run's work as it is done: what shows outside, what shows inside, renames and worktrees."""
import json
import os
import random
import re
import signal

import pytest

from sandboxing import LateSession, Session, inside, runs, snapshot
from scene import wait_for


def commit(name):
    return f"echo {name} >{name}; git add {name}; git commit -qm {name}"


def subjects(scene, revision="HEAD", **options):
    return scene.git("log", "--format=%s", revision, **options).stdout.split()


def status(scene, **options):
    return scene.git("--no-optional-locks", "status", "-s", **options).stdout.splitlines()


def landed(session, top=None):
    """Waits until all that the session has done so far shows outside."""
    top = top or session.scene.ws
    session.do("echo >step")
    wait_for((top / "step").exists, "the run's file")
    session.do("rm step")
    wait_for(lambda: not (top / "step").exists(), "the run's deletion")


def mirrored(session):
    """Waits until all that the host has done so far shows inside."""
    session.do("rm -f step; echo old >step")
    wait_for(lambda: session.scene.read("step") == "old\n", "the run's file")
    session.scene.write("step", "new\n")
    wait_for(lambda: session.do("cat step") == "new\n", "the host's file")
    landed(session)


def test_each_step_shows_as_if_it_had_been_done_outside(box):
    twin = box.root / "twin"
    box.run("cp", "-a", box.ws, twin)
    session = Session(box)
    for step in [
        "echo 1 >new; echo more >>notes; mkdir -p made/deep; echo x >made/deep/x; ln -s new link",
        "echo 2 >new; rm src/a; mv made moved; chmod 700 moved; chmod +x notes",
        "git add -A; git commit -qm one; git mv src lib; git commit -qm two; git gc -q",
        "rm -r moved/deep new; echo file >moved/deep; mkdir new; echo y >new/y; git stash -qu",
        "git checkout -qb old HEAD~2",
        "git checkout -q main; git branch -qD old; git stash drop -q; rm -r new",
    ]:
        box.sh(step, cwd=twin)
        session.do(step)
        landed(session)
        assert snapshot(box.ws) == snapshot(twin), step
        text = "git --no-optional-locks status -sb; git log --format=%s; git branch; git stash list"
        assert box.sh(text).stdout.count("\n") == box.sh(text, cwd=twin).stdout.count("\n"), step
        assert status(box) == status(box, cwd=twin), step
    said = session.end()
    assert snapshot(box.ws) == snapshot(twin) and runs(box) == []
    assert said.startswith("Promoted") and said.count("\n") == 1
    box.git("fsck", "--strict")


def test_a_branch_is_renamed_below_itself_and_back_in_steps(box):
    """These are the steps of "git branch -m", between which work may land."""
    session = Session(box)
    commit = box.git("rev-parse", "HEAD").stdout.strip()
    for old, new in ("main", "main/next"), ("main/next", "main"):
        for step in (f"update-ref -d refs/heads/{old}", f"update-ref refs/heads/{new} {commit}",
                     f"symbolic-ref HEAD refs/heads/{new}"):
            session.do(f"git {step}")
            landed(session)
        assert box.git("branch").stdout == f"* {new}\n"
    assert "moved here too" not in session.end()


def test_what_is_held_does_not_show_and_the_rest_of_its_file_does(box):
    box.write("package.json", '{"version": "1.0.0"}\n')
    box.watch()
    session = Session(box)
    hook = "printf '#!/bin/sh\\ntouch @MARKER@\\n' >.git/hooks/pre-commit"
    session.do(f"{hook}; chmod +x .git/hooks/pre-commit")
    for version in range(2, 9):
        manifest = {"version": f"{version}.0.0", "scripts": {"postinstall": "touch x"}}
        session.do(f"echo '{json.dumps(manifest)}' >package.json")
        wait_for(lambda: f"{version}.0.0" in box.read("package.json"))
        assert "postinstall" not in box.read("package.json")
    # Saving a file again and again is no fight with the watcher, so the guard lets this pass.
    box.git("status", shims=True)
    box.commit()
    assert not box.ran() and "postinstall" in session.do("cat package.json")
    assert "pre-commit" in session.end()
    box.hostgate("approve", "--all")
    box.commit()
    assert box.ran()


def test_a_file_shows_once_it_is_closed(box):
    session = Session(box)
    session.do("exec 3>log; echo half >&3")
    landed(session)
    assert box.read("log") is None
    session.do("echo whole >&3; exec 3>&-")
    wait_for(lambda: box.read("log") == "half\nwhole\n")
    assert "1 file written, 0 deleted" in session.end()


def test_the_two_sides_take_turns_at_one_line_and_one_branch(box):
    session = Session(box)
    session.do("echo run >draft; " + commit("one"))
    landed(session)
    box.sh("echo host >draft; rm -r src; mkdir src; echo c >src/c; git add src; " + commit("two"))
    mirrored(session)
    assert session.do("cat draft; ls src; git status -s") == "host\nc\n?? draft\n"
    session.do("echo again >draft; " + commit("three"))
    assert "here too" not in session.end()
    assert subjects(box)[:3] == ["three", "two", "one"] and status(box) == ["?? draft"]
    assert box.read("draft") == "again\n" and sorted(snapshot(box.ws / "src")) == ["c"]


def random_work(seed, top):
    """Shell text that writes, deletes and moves a few names below top, with pauses in it."""
    chance = random.Random(f"{seed}{top}")

    def path():
        return "/".join([top, *chance.choices("abc", k=chance.randint(1, 3))])

    steps = [chance.choice([f"echo {n} >{path()}", f"echo {n} >>{path()}", f"mkdir -p {path()}",
                            f"mkdir -p {path()}", f"rm -rf {path()}", f"mv -T {path()} {path()}",
                            f"echo {n} >{top}/new; mv -T {top}/new {path()}", "$PAUSE .04"])
             for n in range(80)]
    return "".join(f"{{ {step}; }} 2>/dev/null || :\n" for step in steps)


@pytest.mark.parametrize("seed", range(int(os.environ.get("HOSTGATE_MODEL_SEEDS", 2))))
def test_both_sides_work_at_once_and_neither_disturbs_the_other(box, seed):
    twin = box.root / "twin"
    box.sh(f"mkdir -p run/a/b host/a/b; echo 1 | tee run/a/b/c host/a/b/c; cp -a . {twin}")
    box.sh("PAUSE=:\n" + random_work(seed, "run") + random_work(seed, "host"), cwd=twin)
    session = Session(box)
    # Looking makes the overlay remember what the host is about to change.
    look = "find host -type f | xargs cat host/a/a host/b/b host/c/c >/dev/null 2>&1 || :"
    session.do(f"pause() {{ {look}; sleep $1; }}; PAUSE=pause; pause 0")
    host = box.spawn("sh", "-c", "PAUSE=sleep\n" + random_work(seed, "host"))
    session.do(random_work(seed, "run"))
    assert host.wait() == 0
    listing = "find run host | sort; find run host -type f | sort | xargs cat 2>&1 || :"
    wanted = box.sh(listing, cwd=twin).stdout
    wait_for(lambda: session.do(listing) == wanted, "the host's work inside")
    assert session.end().count("\n") == 1 and snapshot(box.ws) == snapshot(twin)


def test_a_lock_of_the_hosts_git_delays_the_work_and_does_not_stick_inside(box):
    session = Session(box)
    mirrored(session)
    box.write(".git/index.lock", "")
    session.do("echo new >new; ! git add new")
    os.unlink(box.ws / ".git/index.lock")
    wait_for(lambda: session.do("git add new 2>&1 || :") == "")
    wait_for(lambda: status(box) == ["A  new"])
    lock = box.write(".git/refs/heads/topic.lock", "")
    session.do("git rev-parse HEAD >.git/refs/heads/topic; echo later >later")
    wait_for(lambda: box.read("later"))
    assert box.read(".git/refs/heads/topic") is None
    lock.unlink()
    wait_for(lambda: box.read(".git/refs/heads/topic"))
    session.end()


def test_promotion_makes_no_name_that_the_command_could_stumble_on(box):
    box.need("strace")
    trace = box.root / "trace"
    session = Session(box, "--keep")
    session.do("echo more >>notes; rm src/a; " + commit("one"))
    box.run("strace", "-yo", trace, "-e", "symlinkat,openat,renameat2", "hostgate", "runs",
            "promote", env={"ASAN_OPTIONS": "detect_leaks=0"})
    made = re.findall(r'<([^>]*)>, "(?:\.hostgate-|[^"]*\.lock"\))', box.read(trace))
    assert made and not [folder for folder in made if folder.startswith(str(box.ws))]
    assert subjects(box)[0] == "one"


def test_a_folder_that_the_host_moves_loses_nothing(box):
    box.write(box.root / "spare/deep/old", "old\n")
    session = Session(box)
    session.do("cat src/a src/deep/b; echo run >src/new; test ! -e lib")
    landed(session)
    box.sh(f"mv src lib; mv {box.root}/spare src")
    wanted = snapshot(box.ws)
    mirrored(session)
    assert session.do("cat $(find lib src -type f | sort)") == "a\nb\nrun\nold\n"
    session.end()
    assert snapshot(box.ws) == wanted


@pytest.mark.parametrize("options", [(), ("--keep",)])
def test_a_file_that_the_run_had_looked_for_can_be_opened_once_it_is_there(box, options):
    session = Session(box, *options)
    session.do("test ! -e later; test ! -e folder/later; cat notes")
    box.sh("echo 1 >later; mkdir folder; echo 2 >folder/later; echo 3 >new; mv new notes")
    wanted = snapshot(box.ws)
    wait_for(lambda: session.do("cat later folder/later notes 2>&1 || :") == "1\n2\n3\n")
    assert "Promoted" not in session.end() and snapshot(box.ws) == wanted


def test_a_linked_worktrees_commits_show_in_its_repository(box):
    linked = box.root / "linked"
    box.git("worktree", "add", "-q", linked)
    box.init(cwd=linked)
    session = Session(box, cwd=linked)
    session.do(commit("run"))
    wait_for(lambda: subjects(box, "linked")[0] == "run")
    assert "stays" not in session.end() and status(box, cwd=linked) == []


# Renames


@pytest.mark.parametrize("rename", [
    "git mv src lib",
    "mkdir lib; cd lib; python3 -c \"import os; os.rename('../src/deep/', 'deep')\"",
    "echo new >src/deep/new; chmod 555 src/deep; python3 -c \"import os; os.rename('src', 'lib')\"",
    "mkdir -p lib/full; ! python3 -c \"import os; os.rename('src', 'lib')\"",
])
def test_a_folder_is_renamed_as_it_would_be_outside(box, rename):
    twin = box.root / "twin"
    box.run("cp", "-a", box.ws, twin)
    box.sh(rename, cwd=twin)
    inside(box, rename)
    assert snapshot(box.ws) == snapshot(twin) and status(box) == status(box, cwd=twin)


# Worktrees outside the workspace


@pytest.mark.parametrize("place, options", [
    ("../side", ()), ("~/trees/side", ("--direct",)), ("/var/tmp/side", ("--keep",))])
def test_a_worktree_outside_is_kept_in_the_state_folder_and_named(box, place, options):
    said = inside(box, f"git worktree add -q {place}; cd {place}; {commit('done')}; echo x >draft",
                  *options).stderr
    if "--keep" in options:
        said = box.hostgate("runs", "promote").stderr
    (kept,) = box.state.glob("worktrees/*/side")
    assert str(kept) in said and "branch side" in said and runs(box) == []
    assert box.read(kept / "draft") == "x\n" and not (kept / ".git").exists()
    assert subjects(box, "side")[0] == "done"
    box.sh(f"test ! -e {place}; git worktree prune; git checkout -q side")


@pytest.mark.parametrize("options, later", [((), "runs promote"), (("--direct",), "run true")])
def test_a_worktree_outside_outlives_a_crash(box, options, later):
    session = Session(box, *options)
    session.do("git worktree add -q --detach ../side; echo x >../side/draft")
    session.process.kill()
    session.end(-signal.SIGKILL)
    os.utime(box.state / "runs" / session.id, (0, 0))
    assert "on no branch" in box.hostgate(*later.split()).stderr
    assert box.read(box.state / "worktrees" / session.id / "side/draft") == "x\n"


def test_a_worktree_in_a_lasting_home_is_named_and_stays_usable(box):
    box.write(box.config / "rules/loadouts/mine.yaml", "keep-home: true\n")
    said = inside(box, "git worktree add -q ~/side; echo x >~/side/draft", "--loadout", "mine")
    assert f"{box.state}/homes/mine/side" in said.stderr
    again = inside(box, "git -C ~/side status -s", "--loadout", "mine")
    assert again.stdout == "?? draft\n" and "worktree" not in again.stderr


# Two runs on one branch


def test_the_advice_after_two_runs_on_one_branch_works(box):
    first, second = LateSession(box), LateSession(box)
    first.do("sed -i 's/line 2$/first/' notes; git add notes; " + commit("one"))
    second.do("sed -i 's/line 18/second/' notes; git rm -q src/a; git add notes; "
              + commit("two") + "; echo unfinished >two")
    first.end()
    box.write("mine", "mine\n")
    box.sh(re.search("^ +(git merge .*)", second.end(), re.M)[1], shims=True)
    assert {"one", "two"} <= set(subjects(box)) and status(box) == [" M two", "?? mine"]
    assert re.findall("first|second", box.git("show", ":notes").stdout) == ["first", "second"]


def test_what_could_not_be_said_on_a_closed_terminal_is_said_later(box):
    session = LateSession(box)
    session.do(commit("run"))
    Session.end(session)
    box.sh(commit("host"))
    ours, theirs = os.openpty()
    os.close(ours)
    assert box.spawn("hostgate", "runs", "promote", stderr=theirs).wait() == 0
    os.close(theirs)
    assert f"run-{session.id}/main" in box.hostgate("runs").stderr
    assert not box.hostgate("runs").stderr


# Hidden files


def test_files_in_the_workspace_can_be_hidden(box):
    for name in ".env", "src/deep/.env", "keys/key", "src/token":
        box.write(name, "SECRET=hush\n")
    box.write(box.config / "rules/sandbox/view.yaml", f"hidden: ['**/.env', {box.ws}/keys]\n")
    before = snapshot(box.ws)
    look = "grep -rl hush . || :"
    assert len(box.sh(look).stdout.split()) == 4
    session = Session(box, "--hide", "token", cwd="src")
    session.do("cd ..; ! git mv src lib; ! rm .env; ! sh -c 'echo x >.env'")
    box.sh("echo SECRET=hush >saved; mv saved .env")
    mirrored(session)
    assert session.do(look) == ""
    session.end()
    assert snapshot(box.ws) == before
    assert "there is no" in inside(box, "true", "--hide", ".evn", status=2).stderr


def test_a_git_link_that_leads_outside_is_named(box):
    box.sh(f"mv .git {box.root}/elsewhere; ln -s {box.root}/elsewhere .git")
    assert "git will find no repository" in inside(box, "test ! -e .git/HEAD").stderr
