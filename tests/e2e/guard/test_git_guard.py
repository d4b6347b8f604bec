"""The guard in front of git: which repository a command means, and how its hooks run."""
import re
import shutil
import threading

import pytest

from scene import PAYLOAD

COMMIT = "commit -q --allow-empty -m x"


@pytest.fixture(params=["no-daemon", "daemon"])
def protect(request, scene):
    return scene.protect if request.param == "daemon" else scene.init


def test_every_way_to_name_the_repository_is_understood(scene, git_version):
    scene.sh("mkdir -p a/b && git worktree add -q ../linked && ln -s ws/a ../link")
    scene.repository("../o")
    scene.sh("git config --global alias.ci 'commit -q' && git config --global alias.c '-p ci'")
    scene.sh("git config --global alias.sh '!git commit' && git config --global alias.commit log")
    scene.init()
    scene.write(".git/hooks/pre-commit", PAYLOAD)
    for line in (f"git -C ws {COMMIT}",
                 f"git -C ws/a -C '' -C b --no-pager -c x.y=z {COMMIT}",
                 f"git -C link/.. {COMMIT}",
                 f"git --git-dir=ws/.git --work-tree o {COMMIT}",
                 f"git --git-dir ../ws/.git -C o --namespace n {COMMIT}",
                 f"cd o && GIT_DIR=../ws/.git git {COMMIT}",
                 f"cd linked && git {COMMIT}",
                 "cd ws && git ci --allow-empty -m x",
                 "cd ws && git C --allow-empty -m x",
                 "cd ws && git sh --allow-empty -m x",
                 f"cd ws && V='{COMMIT}' git --config-env=alias.v=V v"):
        scene.sh(line, cwd="..", shims=True, status=126)
        assert not scene.ran(), line
        scene.sh(line, cwd="..")
        assert scene.ran(), line
    scene.sh(f"git -C ../o {COMMIT}", shims=True)


def test_a_held_hook_stops_commit_and_push_but_not_looking(scene, protect):
    scene.sh("git init -q --bare ../origin && git remote add origin ../origin")
    scene.sh("git config --global alias.st status")
    protect()
    for path, text in ((".git/hooks/pre-commit", PAYLOAD), (".pre-commit-config.yaml", "x: 1\n")):
        scene.write(path, text)
        scene.sh("git log && git status && git diff && git st && git branch && git remote -v",
                 shims=True)
        scene.sh(f"git {COMMIT}", shims=True, status=126)
        scene.sh("git push origin main", shims=True, status=126)
        scene.hostgate("reject", "--all")
    scene.sh(f"git {COMMIT} && git push origin main", shims=True)
    assert not scene.ran()


def test_a_fifo_in_the_config_does_not_hang_the_guard(scene):
    scene.init()
    scene.sh("mkfifo pipe && git config include.path ../pipe")
    scene.git("status", shims=True, status=126)


SHOW = """echo "$0 $# $* $- $_"; cat; env | grep -v ^_= | sort; echo /proc/self/fd/*
sed 's/[0-9]//g' /proc/$$/comm /proc/$$/cmdline /proc/$$/task/$$/children; readlink /proc/$$/exe
grep -E '^(SigIgn|TracerPid|NoNewPrivs|Seccomp):' /proc/$$/status; exit 3
"""
PYTHON = """import inspect, os, sys, beside
print(__name__, __file__, sys.argv, sys.orig_argv, sys.path[0], sys.stdin.read(), sorted(globals()))
print([frame[1:5] for frame in inspect.stack()], type(__loader__), os.listdir("/proc/self/fd"))
"""
NODE = """const fs = require("fs");
console.log(__filename, process.argv, require.main === module, fs.readFileSync(0, "utf8"));
"""
C = r"""#include <stdio.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    char self[4096] = "";
    return readlink("/proc/self/exe", self, 4095) && printf("%s %s %d\n", self, argv[0], argc);
}
"""
HOOKS = {
    "sh": "#!/bin/sh\n" + SHOW,
    "no-first-line": SHOW,
    "empty-first-line": "#! \n" + SHOW,
    "blanks-in-first-line": "#! \t/bin/sh  -f \t\n" + SHOW,
    "long-first-line": "#!/bin/echo " + "long " * 100 + "\n",
    "script-as-interpreter": "#!.git/hooks/interpreter one two\necho $0\n",
    "options": "#!/bin/sh -e\necho $LINENO\nfalse\necho not reached\n",
    "bash": "#!/bin/bash\necho $LINENO\n" + SHOW,
    "env-bash": "#!/usr/bin/env bash\n" + SHOW,
    "env-split": "#!/usr/bin/env -S bash -eu\n" + SHOW,
    "zsh": "#!/usr/bin/env zsh\necho $ZSH_EVAL_CONTEXT $ZSH_SCRIPT ${(%):-%N}\n" + SHOW,
    "sourced-or-not": "#!/bin/bash\nmain() { echo ok; exit 1; }\n(return 0 2>/dev/null) || main\n",
    "stack": "#!/bin/bash\n. .git/hooks/library\nf() { where; }; f\n",
    "parent": "#!/bin/sh\ntr '\\0' '\\n' < /proc/$PPID/cmdline | tail -n 3\n",
    "traps": "#!/bin/bash\nset -e; trap 'echo exit $?' EXIT; trap 'echo error $LINENO' ERR\n"
             "trap 'echo return' RETURN; false\n",
    "signal": "#!/bin/sh\ntrap 'echo ok' USR1; kill -USR1 $$; exit 3\n",
    "killed": "#!/bin/sh\necho ok; kill -TERM $$\n",
    "syntax-error": "#!/bin/bash\necho ok\nfi\n",
    "reads-itself": '#!/bin/sh\nread line < "$0"; echo "$line"; tail -n 1 "$0"\n',
    "locks-itself": '#!/bin/sh\nexec 9< "$0"; flock 9; flock -n "$0" echo free || echo ok\n',
    "rewrites-itself": '#!/bin/sh\n{ echo new > "$0"; read line < "$0"; echo $line; exit; }\n',
    "starts-itself-again": '#!/bin/sh\n[ "$AGAIN" ] || AGAIN=1 exec bash "$0"\necho $BASH_SOURCE\n',
    "python": "#!/usr/bin/python3\n" + PYTHON,
    "env-python": "#!/usr/bin/env python3\n" + PYTHON,
    "python-traceback": "#!/usr/bin/python3\n1 / 0\n",
    "python-rewrites-itself": "#!/usr/bin/python3\nopen(__file__, 'w').write('new')\n"
                              "print(open(__file__).read())\n",
    "python-signals": "#!/usr/bin/python3\nimport os, signal\n"
                      "signal.signal(10, lambda *_: print('ok', flush=True))\n"
                      "os.kill(os.getpid(), 10)\nos.kill(os.getpid(), 15)\n",
    "python-stops": "#!/usr/bin/python3\nimport os, signal\nme = os.getpid()\n"
                    "if not os.fork():\n"
                    "    while open(f'/proc/{me}/stat').read().split()[2] not in 'tT': pass\n"
                    "    try:\n"
                    "        while os.getppid() == me: os.kill(me, signal.SIGCONT)\n"
                    "    finally: os._exit(0)\n"
                    "os.kill(me, signal.SIGSTOP)\nprint('ok')\n",
    "perl": '#!/usr/bin/perl -w\nprint "$0 @ARGV $^W ", __FILE__, <STDIN>, <DATA> unless caller;\n'
            "__DATA__\nok\n",
    "ruby": "#!/usr/bin/env ruby\np $0, __FILE__, __dir__, ARGV, caller, STDIN.read, DATA.read\n"
            "__END__\nok\n",
    "node": "#!/usr/bin/env node\n" + NODE,
    "compiled": C,
}
TOOLS = {"zsh": "zsh", "perl": "perl", "ruby": "ruby", "node": "node", "compiled": "cc"}


def compile_to(scene, path, source):
    scene.need("cc")
    scene.run("cc", "-xc", "-o", path, "-", input=scene.expand(source))
    return (scene.ws / path).read_bytes()


@pytest.mark.parametrize("kind", HOOKS)
def test_a_hook_sees_what_it_would_without_the_guard(scene, kind):
    scene.need(TOOLS.get(kind, "sh"))
    scene.sh("git init -q --bare ../origin && git remote add origin ../origin")
    scene.write(".git/hooks/beside.py", "")
    scene.write(".git/hooks/interpreter", '#!/bin/sh\necho "$@"; exec sh "$2"\n')
    scene.write(".git/hooks/library",
                'where() { echo "${BASH_SOURCE[*]} ${FUNCNAME[*]} ${BASH_LINENO[*]}"; caller 1; }')
    scene.env["PYTHONDONTWRITEBYTECODE"] = "1"
    hook = compile_to(scene, "../hook", C) if kind == "compiled" else HOOKS[kind]
    scene.write(".git/hooks/pre-push", hook, mode=0o755)
    scene.init()

    def push(git):
        scene.write(".git/hooks/pre-push", hook)
        result = scene.run(git, "-c", "a.b=it's", "push", "-qn", "origin", "main", shims=True,
                           status=(0, 1))
        # Git itself names the trampoline.
        errors = re.sub(r"\S+ died of", "died of", result.stderr)
        return result.returncode, result.stdout, errors

    plain = push(shutil.which("git", path=scene.env["PATH"]))
    assert plain[1] or "Traceback" in plain[2]
    assert push("git") == plain


def test_a_hook_runs_where_it_cannot_be_traced(scene):
    scene.need("strace")
    scene.write(".git/hooks/pre-commit", PAYLOAD)
    scene.init()
    # A process has one tracer at most.
    scene.sh(f"strace -fo /dev/null -e trace=none git {COMMIT}", shims=True,
             env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert scene.ran()


@pytest.mark.parametrize("interpreter, good, evil", [
    ("sh", "echo good", "touch @MARKER@"),
    ("bash", "echo good", "touch @MARKER@"),
    ("zsh", "echo good", "touch @MARKER@"),
    ("python3", "print('good')", "open('@MARKER@', 'w')"),
    ("perl", "print 'good'", "open F, '>', '@MARKER@'"),
    ("ruby", "puts 'good'", "File.write('@MARKER@', '')"),
    ("node", "console.log('good')", "require('fs').writeFileSync('@MARKER@', '')"),
], ids=lambda text: text if text.isalnum() else "")
@pytest.mark.parametrize("folder", [".git/hooks", "h"])
def test_a_hook_that_is_replaced_as_its_interpreter_starts(scene, interpreter, good, evil, folder):
    # The race with its timing taken out: the writer acts between the exec and the open.
    scene.need(interpreter)
    line, hook = f"#!/usr/bin/env late-{interpreter}\n", f"{folder}/pre-commit"
    program = shutil.which(interpreter, path=scene.env["PATH"])
    scene.write(scene.bin / f"late-{interpreter}",
                f'#!/bin/sh\nmv ../evil {hook}\nexec {program} "$@"\n')
    scene.git("config", "core.hooksPath", folder)
    scene.write(hook, line + good)
    scene.init()
    for guarded in True, False:
        scene.write(hook, line + good)
        scene.write("../evil", line + evil)
        said = scene.sh(f"git {COMMIT}", shims=guarded).stderr
        assert ("good" in said, scene.ran()) == (guarded, not guarded)


def test_the_hook_that_git_would_choose_is_the_one_that_runs(scene, protect, git_version):
    def hook(folder, name):
        scene.write(f"{folder}/pre-commit", f"#!/bin/sh\necho {name}\n")

    def chosen(before=""):
        return scene.sh(f"{before or 'git'} {COMMIT}", shims=True).stderr.strip()

    for folder, name in ((".git/hooks", "own"), (scene.home / "g", "global"),
                         (scene.home / "c", "given")):
        hook(folder, name)
    scene.write(scene.home / "extra", "[core]\nhooksPath = ~/g\n")
    scene.sh("git remote add origin https://example.org/team/app")
    protect()
    assert chosen() == "own"
    assert chosen("git -c core.hooksPath=/dev/null") == ""
    assert chosen("git -c core.hooksPath=~/c") == "given"
    assert chosen("GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=~/c git") \
        == "given"
    for condition, name in (("gitdir:ws/", "global"), ("gitdir/i:WS/.git", "global"),
                            ("gitdir:~/ws/", "own"), ("onbranch:ma*", "global"),
                            ("onbranch:topic/", "own"),
                            ("hasconfig:remote.*.url:https://example.org/**", "global")):
        scene.git("config", "--global", f"includeIf.{condition}.path", "extra")
        assert chosen() == name, condition
        scene.git("config", "--global", "--remove-section", f"includeIf.{condition}")


def test_linked_hooks_run(scene, protect):
    scene.write("tools/inside", '#!/bin/sh\necho "inside $0"\n')
    scene.sh("ln -s ../../tools/inside .git/hooks/pre-commit")
    scene.sh("ln -s /bin/echo .git/hooks/commit-msg")
    protect()
    assert scene.sh(f"git {COMMIT}", shims=True).stderr == \
        "inside .git/hooks/pre-commit\n.git/COMMIT_EDITMSG\n"


@pytest.mark.parametrize("layout", [
    "mv .git/hooks tools && ln -s ../tools .git/hooks",
    "mv .git/hooks ../shared && ln -s ../../shared .git/hooks",
    "mv .git/hooks ../shared && git config core.hooksPath ../shared",
    "mv .git/hooks real && ln -s real link && git config core.hooksPath ./link/",
    "mv .git/hooks h && printf '[core]\\nhooksPath = h\\n' > more"
    " && git config include.path ../more",
    "mv .git/config config && ln -s ../config .git/config && git config core.hooksPath .git/hooks",
    "mv .git ../store && ln -s ../store .git",
    "git init -q --separate-git-dir ../store",
    "mv ../ws ../main && git -C ../main worktree add -q ../ws",
])
def test_an_approved_hook_runs_wherever_it_is_kept(scene, protect, layout):
    scene.write(".git/hooks/pre-commit", PAYLOAD)
    scene.sh(layout)
    protect()
    scene.sh(f"git {COMMIT}", shims=True)
    assert scene.ran()


def test_a_submodule_runs_its_own_hooks(scene, protect, git_version):
    scene.repository("../lib")
    scene.sh("git config --global protocol.file.allow always && git submodule -q add ../lib lib")
    scene.commit()
    scene.write(".git/modules/lib/hooks/post-checkout", PAYLOAD)
    scene.sh(f"git -C lib {COMMIT}")
    protect()
    scene.git("submodule", "update", shims=True)
    assert scene.ran()


@pytest.mark.parametrize("line", ["git config core.hooksPath ../elsewhere",
                                  "cp ../elsewhere/post-commit .git/hooks/"])
def test_a_hook_written_after_the_check_does_not_run(scene, protect, line):
    scene.write("../elsewhere/post-commit", PAYLOAD)
    scene.write(".git/hooks/post-commit", "#!/bin/sh\ntrue\n")
    scene.write(scene.bin / "editor", f'#!/bin/sh\necho x > "$1"\n{line}\n')
    protect()
    scene.git("commit", "--allow-empty", shims=True, env={"GIT_EDITOR": "editor"})
    assert not scene.ran()
    assert scene.changes(action="hold")
    scene.hostgate("approve", "--all")
    scene.sh(f"git {COMMIT}", shims=True)
    assert scene.ran()


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_running_hook_keeps_the_bytes_that_were_judged(scene, shell):
    # The shell reads a script as it goes, so this is the race with its timing taken out.
    hook = f"#!/bin/{shell}\nwriter\n" + "#\n" * 20000
    scene.write(scene.bin / "writer", "#!/bin/sh\necho touch @MARKER@ >> .git/hooks/pre-commit\n")
    scene.write(".git/hooks/pre-commit", hook)
    scene.init()
    scene.sh(f"git {COMMIT}", shims=True)
    assert not scene.ran()
    scene.write(".git/hooks/pre-commit", hook)
    scene.sh(f"git {COMMIT}")
    assert scene.ran()


def test_a_python_hook_keeps_the_bytes_that_were_judged(scene):
    # Python reads a script at once, so the writer acts while Python starts.
    hook = "#!/usr/bin/python3\npass\n"
    scene.write("../site/sitecustomize.py",
                "with open('.git/hooks/pre-commit', 'a') as hook:\n"
                "    hook.write('open(\"@MARKER@\", \"w\")')\n")
    scene.write(".git/hooks/pre-commit", hook)
    scene.init()
    for guarded in True, False:
        scene.write(".git/hooks/pre-commit", hook)
        scene.sh(f"git {COMMIT}", shims=guarded, env={"PYTHONPATH": scene.root / "site"})
        assert scene.ran() != guarded


# The approved hook, and the writer's.
RIVALS = {
    "sh": ("#!/bin/sh\ntrue\n", PAYLOAD),
    "bash": ("#!/usr/bin/env bash\ntrue\n", "#!/usr/bin/env bash\ntouch @MARKER@\n"),
    "python": ("#!/usr/bin/python3\npass\n", "#!/usr/bin/python3\nopen('@MARKER@', 'w')\n"),
    "first-line": ("#!/bin/sh\ntrue\n", "#!/usr/bin/env -S touch @MARKER@\n"),
    "compiled": ("int main(void) { return 0; }",
                 '#include <stdio.h>\nint main(void) { return !fopen("@MARKER@", "w"); }'),
}


@pytest.mark.parametrize("victim, kind", [("folder", "sh"), ("config", "sh"),
                                          *(("hook", kind) for kind in RIVALS)])
def test_a_writer_in_a_tight_loop_never_gets_its_hook_run(scene, victim, kind):
    good, payload = RIVALS[kind]
    if kind == "compiled":
        good, payload = (compile_to(scene, "../hook", source) for source in RIVALS[kind])
    scene.write("good/pre-commit", good, mode=0o755)
    scene.write("../evil/pre-commit", PAYLOAD)
    scene.sh("rm -r .git/hooks && ln -s ../good .git/hooks")
    config, spare = scene.read(".git/config"), scene.root / "spare"
    scene.init()
    done = threading.Event()

    def put(evil):
        if victim == "hook":
            scene.write(spare, payload if evil else good, mode=0o755)
            spare.rename(scene.ws / "good/pre-commit")
        elif victim == "config":
            scene.write(spare, config + "[core]\nhooksPath = ../evil\n" * evil)
            spare.rename(scene.ws / ".git/config")
        else:
            spare.symlink_to("../../evil" if evil else "../good")
            spare.rename(scene.ws / ".git/hooks")

    def rewrite():
        while not done.is_set():
            put(True)
            put(False)

    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        scene.sh(f"for i in $(seq 20); do git {COMMIT} 2>/dev/null || :; done", shims=True)
        assert not scene.ran()
        scene.sh(f"until [ -e @MARKER@ ]; do git {COMMIT} || :; done")
    finally:
        done.set()
        writer.join()


def test_fsmonitor_runs_only_as_approved(scene, protect):
    scene.git("config", "core.fsmonitor", f"touch {scene.marker}; false")
    scene.write(scene.bin / "editor", '#!/bin/sh\necho x > "$1"\nrm $MARKER\n'
                "git config core.fsmonitor 'touch $MARKER.new; false'\ngit status\n")
    protect()
    scene.git("status", shims=True)
    assert scene.ran()
    scene.git("commit", "--allow-empty", shims=True, env={"GIT_EDITOR": "editor"})
    assert not (scene.root / "marker.new").exists()


@pytest.mark.parametrize("line, status", [
    ("git add other", 0), ("git commit -qm all other", 0), ("git stash push -qm x other", 0),
    ("git stash list", 0), ("git commit --allow-empty --amend -qmall", 0),
    ("git add -A", 126), ("git add .", 126), ("git add '*nvrc'", 126), ("git commit -qam x", 126),
    ("git commit --all --message x", 126), ("git commit -m x -- .envrc", 126), ("git stash", 126),
    ("git merge HEAD", 126), ("mkdir d && cd d && git add -u", 126),
    ("echo .envrc >list && git add --pathspec-from-file list", 126),
])
def test_a_held_tracked_file_stops_only_what_would_record_it(scene, line, status):
    scene.write(".envrc", "export A=1\n")
    scene.write("other", "1\n")
    scene.commit()
    scene.protect()
    scene.write("other", "2\n")
    scene.write(".envrc", "export A=2\n")
    scene.sh(line, shims=True, status=status)


def test_a_held_file_that_is_not_tracked_stops_no_commit(scene):
    scene.protect()
    scene.write(".envrc", "export A=1\n")
    scene.commit(shims=True)
    assert scene.changes(path=".envrc")


def test_a_push_lists_the_flagged_changes_that_it_carries(scene, protect):
    scene.sh("git init -q --bare ../origin && git remote add origin ../origin")
    protect()
    scene.write(".github/workflows/ci.yml", "on: push\njobs: {a: {steps: [{run: make}]}}\n")
    assert "ci.yml" not in scene.git("push", "origin", "main", shims=True).stderr
    scene.commit(shims=True)
    assert "ci.yml" in scene.git("push", "origin", "main", shims=True).stderr


@pytest.mark.parametrize("make", [
    "git init -q --object-format=sha256 new",
    "git init -q --ref-format=reftable new",
    "git -C ws config uploadpack.allowFilter true"
    " && git clone -q --filter=blob:none file://$PWD/ws new",
], ids=["sha256", "reftable", "partial"])
def test_a_repository_that_libgit2_cannot_open_is_guarded(scene, git_version, make):
    if scene.sh(make, cwd="..", status=None).returncode:
        pytest.skip("this git cannot make such a repository")
    scene.ws = scene.root / "new"
    scene.sh(f"git {COMMIT} && git config core.hooksPath hooks && git switch -qc topic")
    scene.write("hooks/post-checkout", PAYLOAD)
    scene.sh("git add -A && git commit -qm hook && git switch -q main")
    scene.init()
    scene.sh(f"git {COMMIT} && git switch -qc next", shims=True)
    scene.git("switch", "topic", shims=True, status=126)
    assert not scene.ran()
    scene.sh("git switch -q main && git switch -q topic")
    assert scene.ran()


def test_a_hook_in_the_workspace_that_only_the_global_config_names(scene):
    scene.git("config", "--global", "core.hooksPath", ".githooks")
    scene.init()
    scene.write(".githooks/pre-commit", PAYLOAD)
    scene.sh("git commit --allow-empty -m x")
    assert scene.ran()
    said = scene.sh("git commit --allow-empty -m x", shims=True, status=(1, 126)).stderr
    assert ".githooks/pre-commit" in said and not scene.ran()
    scene.hostgate("approve", "--all")
    scene.sh("git commit --allow-empty -m x", shims=True)
    assert scene.ran()
