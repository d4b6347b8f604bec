"""`hostgate clone`, and `init --distrust` on an unpacked archive."""
import json
import os
import shutil
import signal
import sqlite3
import subprocess

import pytest

from scene import BUILD, PAYLOAD

PACKAGE = '{\n  "name": "a",\n  "scripts": {\n    "postinstall": "touch @MARKER@"\n  }\n}\n'


def origin(scene, files, name="origin"):
    """Commits files to a repository beside the workspace, and returns its URL."""
    path = scene.root / name
    if not path.exists():
        scene.repository(path)
    for file, content in files.items():
        scene.write(path / file, content)
    scene.commit(cwd=path)
    return f"file://{path}"


def clone(scene, *args, **options):
    return scene.hostgate("clone", *args, cwd=scene.root, **options)


def dirty(scene, dir="../copy"):
    return set(scene.git("status", "--porcelain", cwd=dir).stdout.splitlines())


def approve_all(scene, dir="../copy"):
    scene.hostgate("approve", "--all", cwd=dir)
    assert scene.changes(dir) == []


def files_of(top):
    return {str(path.relative_to(top)):
            (path.lstat().st_mode, os.readlink(path) if path.is_symlink()
             else path.is_file() and path.read_bytes())
            for path in top.rglob("*") if ".git" not in path.relative_to(top).parts}


def assert_nothing_left(scene, dir="copy"):
    assert not (scene.root / dir).exists()
    assert not scene.ran()
    if (scene.state / "ledger.db").exists():
        ledger = sqlite3.connect(scene.state / "ledger.db")
        for (table,) in ledger.execute("SELECT name FROM sqlite_master WHERE type = 'table'"
                                       " AND name NOT LIKE 'sqlite%'").fetchall():
            assert ledger.execute(f'SELECT * FROM "{table}"').fetchall() == [], table
        ledger.close()


def crafted(scene, tree):
    """A repository whose commit has a tree that git would not make: [(mode, name, content)]."""
    path = scene.repository(scene.root / "origin")

    def store(kind, data):
        return scene.git("hash-object", "-w", "--literally", "--stdin", "-t", kind,
                         input=data, cwd=path).stdout.strip()

    def build(entries):
        return store("tree", b"".join(
            f"{mode} {name}\0".encode() + bytes.fromhex(
                build(content) if mode == "40000" else store("blob", scene.expand(content)))
            for mode, name, content in entries))

    scene.sh(f"git update-ref HEAD $(git commit-tree -m crafted {build(tree)})", cwd=path)
    return f"file://{path}"


def with_submodules(scene, modules, name="origin"):
    """modules is [(name, path, url, commit)]."""
    text = "".join(f'[submodule "{module}"]\n\tpath = {path}\n\turl = {url}\n'
                   for module, path, url, _ in modules)
    url = origin(scene, {".gitmodules": text}, name)
    for _, path, _, commit in modules:
        scene.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}",
                  cwd=scene.root / name)
    scene.git("commit", "-qm", "submodules", cwd=scene.root / name)
    return url


def head(scene, name):
    return scene.git("rev-parse", "HEAD", cwd=scene.root / name).stdout.strip()


def test_holds_what_would_run_and_approval_gives_gits_own_checkout(git_version, scene):
    origin(scene, {"package.json": PACKAGE, ".envrc": "touch @MARKER@\n", "Makefile": "all:\n",
                   "src/run.sh": "#!/bin/sh\n", "odd \n name": "x\n", "empty": "",
                   "pnpm-workspace.yaml": "blockExoticSubdeps: true\nallowBuilds:\n  a: true\n",
                   ".gitattributes": "*.bat eol=crlf\n*.id ident\n"
                                     "*.ps1 working-tree-encoding=UTF-16LE\n",
                   "a b.bat": "one\r\ntwo\r\n", "none.bat": "", "a.id": "$Id$",
                   "a.ps1": "hello\n".encode("utf-16-le")})
    (scene.root / "origin/link").symlink_to("src/run.sh")
    url = origin(scene, {})
    scene.git("clone", "-q", url, "plain", cwd=scene.root)
    summary = clone(scene, url, "copy", shims=True).stdout
    assert "scripts.postinstall = " in summary and "runs on npm install" in summary
    assert "not held" not in summary
    assert dirty(scene) == {" M package.json", " D .envrc", " D pnpm-workspace.yaml"}
    assert json.loads(scene.read("../copy/package.json"))["name"] == "a"
    assert not scene.changes("../copy", path=".git/config")
    scene.sh("make", cwd="../copy", shims=True, status=126)
    approve_all(scene)
    assert dirty(scene) == set()
    assert files_of(scene.root / "copy") == files_of(scene.root / "plain")
    scene.git("fsck", cwd="../copy")


def test_the_install_script_runs_only_after_a_plain_clone(scene):
    scene.need("npm")
    url = origin(scene, {"package.json": PACKAGE})
    scene.sh(f"git clone -q {url} plain && cd plain && npm install", cwd=scene.root)
    assert scene.ran()
    clone(scene, url, "copy")
    scene.sh("npm install", cwd="../copy")
    assert not scene.ran()


def test_nothing_held_is_ever_written(scene):
    scene.need("strace")
    url = origin(scene, {".envrc": "held-text\n", "notes": "plain-text\n"})
    log = scene.root / "calls"
    scene.run("strace", "-f", "-o", log, "-y", "-e", "trace=write,%file", BUILD / "hostgate",
              "clone", url, "copy", cwd=scene.root, env={"ASAN_OPTIONS": "detect_leaks=0"})
    calls = [line for line in log.read_text().splitlines() if f"{scene.root}/copy" in line]
    assert any("plain-text" in line for line in calls)
    assert not any("held-text" in line for line in calls)


def test_judges_a_file_as_its_encoding_attribute_makes_it(scene):
    """The blob has one harmless key. Encoded as UTF-7, its bytes are no JSON at all."""
    origin(scene, {"package.json": '{"name": "a"}\n'})
    scene.write("../origin/.gitattributes", "package.json working-tree-encoding=UTF-7\n")
    scene.sh("git add .gitattributes && git commit -qm encode", cwd="../origin")
    clone(scene, scene.root / "origin", "copy")
    assert scene.changes("../copy", path="package.json", held=True)
    assert scene.read("../copy/package.json") is None


def test_heeds_autocrlf_and_umask_and_writes_a_file_past_the_engines_limit(scene):
    url = origin(scene, {"notes": "a\nb\n", "big": bytes(33 << 20), ".envrc": bytes(33 << 20)})
    scene.git("config", "--global", "core.autocrlf", "true")
    result = scene.sh(f"umask 077; hostgate clone {url} copy", cwd=scene.root)
    assert scene.read("../copy/notes") == "a\r\nb\r\n"
    assert (scene.root / "copy/notes").stat().st_mode & 0o777 == 0o600
    assert (scene.root / "copy/big").read_bytes() == bytes(33 << 20)
    assert ".envrc would be held but is too big" in result.stdout
    assert dirty(scene) == {" D .envrc"}


def test_runs_no_hook_filter_or_template_that_the_persons_settings_lead_to(git_version, scene):
    url = origin(scene, {".gitattributes": "*.txt filter=mine eol=crlf\n", "a.txt": "a\r\n",
                         **{f"tools/{hook}": PAYLOAD for hook in
                            ("post-checkout", "post-index-change", "reference-transaction")}})
    template = scene.write("../template/hooks/post-checkout", PAYLOAD).parents[1]
    for key, value in [("core.hooksPath", "tools"), ("init.templateDir", template),
                       ("filter.mine.smudge", f"touch {scene.marker}; cat")]:
        scene.git("config", "--global", key, value)
        scene.git("clone", "-q", url, key, cwd=scene.root)
        assert scene.ran()
        assert "without running a filter: 1 file" in clone(scene, url, f"{key}-copy").stdout
        assert not scene.ran()
        assert not (scene.root / f"{key}-copy/.git/hooks").exists()
        scene.git("config", "--global", "--unset", key)


def test_leaves_lfs_pointers_and_names_the_command_that_fills_them(scene):
    scene.need("git-lfs")
    scene.sh("git lfs install --skip-repo")
    url = origin(scene, {".gitattributes": "*.bin filter=lfs -text\n", "a.bin": "content"})
    assert "git lfs pull" in clone(scene, url, "copy").stdout
    assert scene.read("../copy/a.bin").startswith("version ")
    assert dirty(scene) == set()
    scene.git("lfs", "pull", cwd="../copy", shims=True)
    assert scene.read("../copy/a.bin") == "content"
    assert dirty(scene) == set()


def test_branch_depth_progress_and_the_default_folder(scene):
    url = origin(scene, {"a": "main\n"}, "app.git")
    scene.git("checkout", "-qb", "topic", cwd="../app.git")
    origin(scene, {"a": "topic\n", ".envrc": "true\n"}, "app.git")
    scene.git("checkout", "-q", "main", cwd="../app.git")
    result = clone(scene, "-b", "topic", "--depth", "1", "--progress", "--json", url + "/",
                   env={"GIT_DIR": scene.ws / ".git", "GIT_INDEX_FILE": scene.marker})
    assert "Receiving objects" in result.stderr and "Writing files: 100%" in result.stderr
    assert [change["path"] for change in json.loads(result.stdout)["changes"]] == [".envrc"]
    assert scene.read("../app/a") == "topic\n" and not scene.ran()
    assert scene.git("rev-list", "--count", "@{u}", cwd="../app").stdout == "1\n"


def test_an_empty_repository(scene):
    scene.git("init", "-q", "--bare", scene.root / "origin")
    assert "found no automation" in clone(scene, "origin", "copy").stdout
    assert scene.changes("../copy") == []


def test_a_running_watcher_takes_the_clone_over(scene):
    url = origin(scene, {".envrc": "true\n"})
    scene.protect()
    clone(scene, url, "copy")
    scene.wait_for(lambda: scene.status("../copy")["watching"])
    hook = scene.write("../copy/.git/hooks/pre-commit", PAYLOAD)
    scene.wait_for(lambda: not hook.exists())


@pytest.mark.parametrize("options", [[], ["--shallow-submodules"]])
def test_submodules_are_cloned_in_the_same_way(git_version, scene, options):
    scene.git("config", "--global", "protocol.file.allow", "always")
    origin(scene, {".envrc": "true\n", "a": "pinned\n"}, "inner")
    with_submodules(scene, [("inner", "deep/inner", "../inner", head(scene, "inner"))], "lib")
    origin(scene, {"a": "later\n"}, "inner")
    url = with_submodules(scene, [("libs/one", "vendor/lib", "../lib", head(scene, "lib"))])
    assert "Not fetched: 1 submodule" in clone(scene, url, "without").stdout
    assert dirty(scene, "../without") == set()
    clone(scene, "--recurse-submodules", *options, url, "copy")
    inner = "../copy/vendor/lib/deep/inner"
    assert scene.read(f"{inner}/a") == "pinned\n"
    assert dirty(scene, inner) == {" D .envrc"}
    assert scene.changes("../copy", key="submodule.libs/one.url")
    assert not scene.changes("../copy", path=".git/config", key="remote.origin.url")
    approve_all(scene)
    (scene.root / "copy").rename(scene.root / "moved")
    scene.git("submodule", "update", "--recursive", cwd="../moved")
    assert dirty(scene, "../moved") == set()
    listed = scene.git("submodule", "status", "--recursive", cwd="../moved").stdout.splitlines()
    assert [line[0] for line in listed] == [" ", " "]


@pytest.mark.parametrize("names, url, allow_files", [
    (["a"], "ext::sh -c touch% @MARKER@", False),
    (["a"], "--upload-pack=touch @MARKER@", True),
    (["a"], "../lib", False),
    (["../../../outside"], "../lib", True),
    (["a", "a/hooks"], "../lib", True),
    (["a/hooks", "a"], "../lib", True),
    (["a\x1b[2J"], "../lib", True),
])
def test_hostile_submodules_fail_the_clone(scene, names, url, allow_files):
    if allow_files:
        scene.git("config", "--global", "protocol.file.allow", "always")
    origin(scene, {"post-checkout": PAYLOAD}, "lib")
    top = with_submodules(scene, [(name, f"sub{i}", url, head(scene, "lib"))
                                  for i, name in enumerate(names)])
    before = set(scene.root.iterdir())
    message = clone(scene, "--recurse-submodules", top, "copy", status=2).stderr
    assert "the submodule sub" in message and "\x1b" not in message
    assert set(scene.root.iterdir()) == before
    assert_nothing_left(scene)


HOOKS = [("40000", "hooks", [("100755", "post-checkout", PAYLOAD)])]
HOSTILE_TREES = {
    "dot-git": [("40000", ".git", HOOKS)],
    "letter-case": [("40000", "a", [("40000", ".GiT", HOOKS)])],
    "short-name": [("40000", "git~1", HOOKS)],
    "invisible": [("40000", ".g\u200cit", HOOKS)],
    "parent": [("40000", "..", [("100644", "marker", "x")])],
    "slash": [("100644", "../marker", "x")],
    "link-then-folder": [("120000", "a", ".."), ("40000", "a", [("100644", "marker", "x")])],
    "link-then-path": [("120000", "a", ".."), ("100644", "a/marker", "x")],
    "link-then-file": [("120000", "a", "../marker"), ("100644", "a", "x")],
    # These two fail only once .envrc is in the ledger.
    "nul-in-link": [("100644", ".envrc", "true\n"), ("120000", "z", "a\0b")],
    "long-name": [("100644", ".envrc", "true\n"), ("100644", "z" * 300, "x")],
}


@pytest.mark.parametrize("kind", HOSTILE_TREES)
def test_hostile_trees_fail_the_clone(scene, kind):
    url = crafted(scene, HOSTILE_TREES[kind])
    assert "nothing was cloned" in clone(scene, url, "new/copy", status=2).stderr
    assert_nothing_left(scene, "new")


def test_a_failure_spares_what_was_there(scene):
    url = origin(scene, {"a": "a\n"})
    (scene.root / "empty").mkdir()
    clone(scene, "-b", "missing", url, "empty", status=2)
    assert list((scene.root / "empty").iterdir()) == []
    kept = scene.write("../full/work", "mine")
    assert "is not empty" in clone(scene, url, "full", status=2).stderr
    assert kept.read_text() == "mine"
    scene.init()
    assert "is covered already" in clone(scene, url, "ws/in", status=2).stderr
    assert not (scene.ws / "in").exists()


def test_a_second_clone_inherits_no_approval(scene):
    url = origin(scene, {".envrc": "true\n"})
    clone(scene, url, "copy")
    approve_all(scene)
    shutil.rmtree(scene.root / "copy")
    assert "hostgate forget" in clone(scene, url, "copy", status=2).stderr
    scene.hostgate("forget", scene.root / "copy")
    clone(scene, url, "copy")
    assert dirty(scene) == {" D .envrc"}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_transfer_leaves_nothing(scene, how):
    url = origin(scene, {"a": "a\n"})
    stall = scene.write("../stall", "#!/bin/sh\ntouch @MARKER@\nexec sleep 60 2>&-\n")
    scene.git("config", "--global", "uploadpack.packObjectsHook", stall)
    process = scene.spawn("env", "--default-signal", BUILD / "hostgate", "clone", url, "copy",
                          cwd=scene.root)
    scene.wait_for(scene.ran)
    os.killpg(process.pid, how)
    assert process.wait(30) == -how
    assert_nothing_left(scene)


def test_an_interruption_does_not_wait_for_a_git_that_hangs(scene):
    scene.write(scene.bin / "git", '#!/bin/sh\ntrap "" TERM\ntouch @MARKER@\nexec sleep 60\n')
    process = scene.spawn(BUILD / "hostgate", "clone", scene.ws, "copy", cwd=scene.root)
    scene.wait_for(scene.ran)
    process.terminate()
    assert process.wait(30) == -signal.SIGTERM
    assert_nothing_left(scene)


def test_an_interruption_while_writing_leaves_nothing(scene):
    """The first line of progress goes to a pipe that nobody reads, which raises SIGPIPE."""
    url = origin(scene, {".envrc": "true\n", "a": "a\n", "b": "b\n"})
    scene.write(scene.bin / "git", f'#!/bin/sh\nexec {shutil.which("git")} "$@" 2>/dev/null\n')
    reader, writer = os.pipe()
    os.close(reader)
    process = scene.spawn(BUILD / "hostgate", "clone", "--progress", url, "copy", cwd=scene.root,
                          stdout=subprocess.DEVNULL, stderr=writer)
    os.close(writer)
    assert process.wait(30) == -signal.SIGPIPE
    assert (scene.state / "ledger.db").exists()
    assert_nothing_left(scene)


def test_the_summary_of_hundreds_of_entries_fits_a_screen(scene):
    files = {f"packages/p{i}/package.json":
             json.dumps({"scripts": {f"job{i}": "true", "postinstall": f"echo {i}"}})
             for i in range(150)}
    url = origin(scene, {**files, "z/z/z/.envrc": "true\n",
                         "package.json": '{"scripts": {"prepare": "echo \\u001b[2J"}}'})
    cloned = clone(scene, url, "copy").stdout
    for summary in cloned, scene.init("--distrust", cwd="../origin").stdout:
        assert len(summary.splitlines()) < 20 and "\x1b" not in summary
        assert "z/z/z/.envrc" in summary and "package.json scripts.prepare = " in summary
        assert "and 149 more" in summary and "150 in scripts" in summary


def test_distrust_holds_an_archives_git_folder_without_running_git(scene):
    scene.write(".git/hooks/post-index-change", PAYLOAD)
    scene.write("tools/pre-commit", PAYLOAD)
    scene.write(".git/extra", '[filter "x"]\n\tclean = touch @MARKER@ && cat\n')
    scene.write(".git/info/attributes", "* filter=x\n")
    scene.repository("nested")
    scene.sh("""git config core.fsmonitor 'touch @MARKER@' && git config include.path extra
                git config core.hooksPath tools && git config alias.st '!touch @MARKER@'
                git -C nested config core.fsmonitor 'touch @MARKER@'
                tar cf ../archive.tar . && cd .. && mkdir plain copy
                tar xf archive.tar -C plain && tar xf archive.tar -C copy""")
    work = "git status && git -C nested status && git add tools && git commit -qm x; git st || true"
    scene.sh(work, cwd="../plain")
    assert scene.ran()
    spy = scene.write(scene.bin / "git", PAYLOAD)
    scene.hostgate("init", "--distrust", scene.root / "copy")
    spy.unlink()
    assert not scene.ran()
    scene.sh(work, cwd="../copy")
    assert not scene.ran()
    held = {(change["path"], change["key"]) for change in scene.changes("../copy", held=True)}
    assert held >= {(".git/config", "core.fsmonitor"), (".git/config", "include.path"),
                    (".git/config", "core.hookspath"), (".git/config", "alias.st"),
                    (".git/hooks/post-index-change", ""), ("nested/.git/config", "core.fsmonitor")}
