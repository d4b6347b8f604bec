"""A command waits only for what it can reach."""


def stopped(scene, line, cwd="."):
    return scene.hostgate("check", "--", *line.split(), cwd=cwd, status=(0, 1)).returncode == 1


def project(scene, makefile="all:\n\t@true\n"):
    scene.write("Makefile", makefile)
    scene.write("package.json", '{"scripts": {"test": "true"}}')
    scene.write("conftest.py", "a = 1\n")
    scene.commit()
    scene.init()


def change_all(scene, folder):
    scene.sh("echo '# more' | tee -a Makefile >>conftest.py", cwd=folder)
    scene.write(f"{folder}/package.json", '{"scripts": {"test": "false", "postinstall": "false"}}')


def test_a_worktree_in_a_hidden_folder_stops_only_itself(scene):
    project(scene)
    scene.git("worktree", "add", "-q", ".worktrees/a")
    change_all(scene, ".worktrees/a")
    for line in ("make", "npm test", "npm install", "pytest"):
        assert not stopped(scene, line) and stopped(scene, line, ".worktrees/a"), line
    for line in ("make -C .worktrees/a", "make -f .worktrees/a/Makefile", "pytest .worktrees",
                 "npm test --prefix .worktrees/a", "unknown-program"):
        assert stopped(scene, line), line


def test_a_visible_worktree_stops_the_tools_that_search_for_files(scene):
    """The writer can make any package of a monorepo look like a worktree."""
    project(scene)
    scene.git("worktree", "add", "-q", "packages/a")
    change_all(scene, "packages/a")
    for line in ("make", "npm test"):
        assert not stopped(scene, line), line
    for line in ("pytest", "npm install", "npm test --workspaces", "npm test -w a"):
        assert stopped(scene, line), line


def test_a_makefile_that_may_enter_a_worktree_waits_for_it(scene):
    project(scene)
    scene.git("worktree", "add", "-q", "a")
    scene.git("worktree", "add", "-q", "--detach", ".worktrees/a")
    for folder, recipe in [("a", "$(MAKE) -C $$(cat folder)"), ("a", "$$(cat program)"),
                           ("a", "for it in */; do (cd $$it && make); done"),
                           (".worktrees/a", "$(MAKE) -C .worktrees/$$(cat name)")]:
        scene.write("Makefile", f"all:\n\t{recipe}\n")
        scene.hostgate("approve", "--all")
        assert not stopped(scene, "make"), recipe
        scene.write(f"{folder}/Makefile", f"# {recipe}\nall:\n")
        assert stopped(scene, "make"), recipe


def test_a_worktree_does_not_wait_for_the_outer_trees_tasks(scene):
    project(scene)
    scene.git("worktree", "add", "-q", ".worktrees/a")
    scene.sh("echo '# more' >>Makefile && sed -i s/true/false/ package.json")
    for line in ("make", "npm test"):
        assert stopped(scene, line) and not stopped(scene, line, ".worktrees/a"), line
    assert stopped(scene, "make -C ../..", ".worktrees/a")


def test_a_file_that_is_only_an_argument(scene):
    project(scene)
    scene.sh("echo 'b = 2' >>conftest.py && ln -s conftest.py link.py")
    for line in ("python3 count.py conftest.py", "python3 -u count.py --in=conftest.py",
                 "node count.js conftest.py", "python3 -m json.tool conftest.py"):
        assert not stopped(scene, line), line
    for line in ("python3 conftest.py count.py", "python3 link.py", "python3 -m pdb conftest.py",
                 "python3 -W count.py conftest.py", "python3 --odd count.py conftest.py",
                 "node --test a.js conftest.py", "node node_modules/a/cli.js conftest.py"):
        assert stopped(scene, line), line
