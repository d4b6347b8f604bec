"""Edits at the prompt whose files come from another command, as through xargs."""
import pytest

from shells import SHELLS, Person

QUESTION = "Is all of this your edit?"
HOOK = ".githooks/pre-commit"
FILES = [".envrc", HOOK, "Makefile"]
# The line goes on after its edit until it is sent another.
PAUSE = "; echo wai''ting; head -n1"


@pytest.fixture
def project(scene):
    scene.write(".envrc", "export A=old\n")
    scene.write("Makefile", "all:\n\t@echo old\n")
    scene.write(HOOK, "#!/bin/sh\necho old\n", mode=0o755)
    scene.write("notes", "plain\n")
    scene.write(scene.root / "theirs", "\ttouch @MARKER@\n")
    scene.commit()
    scene.git("config", "core.hooksPath", ".githooks")
    scene.protect()
    return scene


def pending(scene):
    return {change["path"]: change["action"] for change in scene.changes()}


def assert_only_the_guard_stops_make(scene, folder="."):
    scene.run("make", cwd=folder, shims=True, status=126)
    assert not scene.ran()
    scene.run("make", cwd=folder)
    assert scene.ran()


def answer(person, key):
    person.child.send(key)
    person.child.expect_exact("ready> ")
    return person.child.before


@pytest.mark.parametrize("name, line", [
    *[(name, "git grep -l old | xargs sed -i s/old/new/") for name in SHELLS],
    ("bash", "find . -name .git -prune -o -type f -exec sed -i s/old/new/ {} +"),
    ("bash", r"find . -name .git -prune -o -type f -exec grep -q old {} \;"
             r" -exec sed -i s/old/new/ {} \;"),
    ("bash", "git grep -l old | xargs -I{} sh -c 'sed -i s/old/new/ {}'"),
    ("bash", "sed -i s/old/new/ .envrc $(git grep -l old)"),
    ("bash", "sed -i s/old/new/ $(git grep -l old) notes"),
    ("bash", "git grep -l old | xargs sed -i s/old/new/; git status"),
    ("bash", "git grep -l old | while read f; do sed -i s/old/new/ \"$f\"; done"),
    ("fish", "for f in (git grep -l old); echo '# new' >> $f; end"),
])
def test_one_answer_keeps_the_edit(project, name, line):
    person = Person(project, name)
    shown = person.send(line, QUESTION)
    assert all(path in shown for path in FILES)
    assert "approved your edit" in answer(person, "y")
    assert pending(project) == {} and all("new" in project.read(path) for path in FILES)

    project.hostgate("undo")
    assert sorted(pending(project)) == FILES


def test_an_edit_of_no_automation_asks_nothing(project):
    project.sh("cat ../theirs >>Makefile")
    assert "your edit" not in Person(project).type("echo notes | xargs sed -i s/plain/new/")
    assert project.read("notes") == "new\n" and pending(project) == {"Makefile": "gate"}


def test_another_writer_gains_nothing_from_it(project):
    project.sh("cat ../theirs >>Makefile")
    person = Person(project)
    person.send("git grep -l old | xargs sed -i s/old/new/" + PAUSE, "waiting")
    project.sh(f"cat ../theirs >>{HOOK}; install ../theirs .githooks/post-commit\n"
               "mkdir new; cp ../theirs new/.envrc")
    for path in [".envrc", "new/.envrc", ".githooks/post-commit", HOOK]:
        project.wait_change(path=path, action="hold")
    project.wait_for(lambda: project.read(HOOK) == "#!/bin/sh\necho old\n")
    project.git("commit", "--allow-empty", "-m", "meanwhile", shims=True, status=126)

    shown = person.send("", QUESTION)
    assert "touch" in shown
    assert not any(path in shown for path in ["Makefile", "new/.envrc", "post-commit"])
    assert "approved" not in answer(person, "n")
    assert project.read(HOOK) == "#!/bin/sh\necho old\n" and not project.ran()
    assert len(pending(project)) == 5

    project.daemon.stop()
    project.sh(f"cat ../theirs >>{HOOK}")
    project.git("commit", "--allow-empty", "-m", "unprotected")
    assert project.ran()


@pytest.mark.parametrize("name, line", [
    *[(name, "git grep -l old | xargs sed -i s/old/new/") for name in SHELLS],
    ("bash", f"sed -i s/old/new/ {HOOK}; sort notes"),
])
def test_an_interrupt_at_the_question_leaves_nothing_in_place(project, name, line):
    person = Person(project, name)
    person.send(line, QUESTION)
    answer(person, "\x03")
    project.wait_for(lambda: "old" in project.read(HOOK))
    project.sh(f"cat ../theirs >>{HOOK}")
    project.wait_for(lambda: "touch" not in project.read(HOOK))


def test_an_interrupt_at_the_question_ends_the_lines_adoption(scene):
    scene.write("Makefile", "all:\n\t@echo old\n")
    scene.write("configure", "#!/bin/sh\n")
    scene.commit()
    scene.protect()
    person = Person(scene)
    person.send("sed -i s/old/new/ Makefile; ./configure", QUESTION)
    answer(person, "\x03")
    scene.write("sub/Makefile", "all:\n\ttouch @MARKER@\n")
    person.type("echo more >> notes")
    assert pending(scene) == {"Makefile": "gate", "sub/Makefile": "gate"}
    assert_only_the_guard_stops_make(scene, "sub")


def test_a_yes_approves_nothing_from_before_the_line(project):
    project.sh("cat ../theirs >>Makefile")
    person = Person(project)
    person.send("git grep -l old | xargs sed -i s/old/new/", QUESTION)
    assert "approved your edit" in answer(person, "y")
    assert pending(project) == {"Makefile": "gate"}
    assert_only_the_guard_stops_make(project)


def test_a_yes_puts_back_what_was_held_while_the_line_ran(project):
    person = Person(project)
    person.send("git grep -l old -- .githooks | xargs sed -i s/old/new/" + PAUSE, "waiting")
    project.wait_change(path=HOOK, action="hold")
    project.wait_for(lambda: "old" in project.read(HOOK))
    person.send("", QUESTION)
    answer(person, "y")
    assert pending(project) == {} and "new" in project.read(HOOK)


@pytest.mark.parametrize("name, line", [
    ("--expression=1a touch ran #c", "sed -i -e s/old/new/ *c Makefile"),
    ("x\\ntouch ran #c", 'for f in *c; do sed -i "1a # $f" Makefile; done'),
])
def test_the_name_of_a_file_is_not_typed_text(project, name, line):
    project.write(name, "")
    person = Person(project)
    person.send(line + "; echo en''ded", "ended")
    person.decline(QUESTION)
    assert "\ntouch ran" in project.read("Makefile") and pending(project) == {"Makefile": "gate"}


def test_a_name_that_find_supplies_is_not_typed_text(project):
    project.write("inbox/theirs", "")
    person = Person(project)
    person.send(r"find inbox -type f -exec sed -i '1a {}' .envrc \;", QUESTION)
    answer(person, "n")
    assert pending(project) == {".envrc": "hold"}


@pytest.mark.parametrize("name, copy", [
    ("fish", "set f Make; cat ../theirs >> {$f}file"),
    ("fish", "set f Makefile; cat ../theirs >> $f[1]"),
    ("zsh", "f=elsewhere/Makefile; cat ../theirs >> $f:t"),
    ("zsh", "cat ../theirs >> {notes,Makefile}"),
    ("bash", "cat ../theirs | tee -a Makefil{d..e}"),
])
def test_a_copy_under_an_expanded_name_is_not_part_of_an_edit(project, name, copy):
    person = Person(project, name)
    person.send(copy + "; sed -i s/old/new/ Makefile; echo en''ded", "ended")
    person.decline(QUESTION)
    assert pending(project) == {"Makefile": "gate"}
    assert_only_the_guard_stops_make(project)


@pytest.mark.parametrize("watched", [False, True], ids=["no-daemon", "daemon"])
def test_keys_and_the_git_folder(scene, watched):
    scene.write("package.json", '{"version": "old", "scripts": {"postinstall": "echo old"}}')
    scene.write(".git/hooks/pre-commit", "#!/bin/sh\necho old\n", mode=0o755)
    scene.write("Makefile", "all:\n\t@echo old\n")
    scene.protect() if watched else scene.init()
    scene.write("Makefile", "all:\n\t@echo old; touch @MARKER@\n")
    person = Person(scene)
    person.send("ls Makefile package.json .git/hooks/pre-commit | xargs sed -i s/old/new/g" + PAUSE,
                "waiting")
    if watched:
        scene.wait_for(lambda: "old" in scene.read(".git/hooks/pre-commit"))
    person.send("", QUESTION)
    answer(person, "y")
    assert pending(scene) == {"Makefile": "gate"}
    assert "old" not in scene.read("package.json") + scene.read(".git/hooks/pre-commit")
    assert_only_the_guard_stops_make(scene)
