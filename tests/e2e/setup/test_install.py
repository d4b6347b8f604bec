"""`make install`, `make dist`, the packaging recipes, and installing the tests' own tools."""
import json
import re
import tarfile

from sandboxing import can_confine
from scene import BUILD, CHECKOUT, PAYLOAD, missing


def make(scene, target, stage):
    # -o keeps make from rebuilding the programs that other tests are running.
    scene.run("make", "-C", CHECKOUT, "-o", "all", target, f"BUILD={BUILD}", "PREFIX=/opt/gate",
              f"DESTDIR={stage}")


def test_a_staged_install_works_by_itself_and_uninstalls(scene):
    stage = scene.root / "stage area"
    make(scene, "install", stage)
    files = [path for path in stage.rglob("*") if not path.is_dir()]
    assert all(path.is_relative_to(stage / "opt/gate") and not path.is_symlink() for path in files)

    hostgate = stage / "opt/gate/bin/hostgate"
    scene.write(".git/hooks/pre-commit", PAYLOAD)
    entries = json.loads(scene.run(hostgate, "scan", "--json").stdout)["entries"]
    assert ".git/hooks/pre-commit" in [entry["path"] for entry in entries]

    prefix = stage / "opt/gate"
    for name in ("man/man1/hostgate.1", "man/man5/hostgate-rules.5", "zsh/site-functions/_hostgate",
                 "bash-completion/completions/hostgate", "fish/vendor_completions.d/hostgate.fish"):
        assert (prefix / "share" / name).is_file()
    unit = (prefix / "lib/systemd/user/hostgate.service").read_text()
    assert '\nExecStart="/opt/gate/bin/hostgate" watch\n' in unit
    unit = (prefix / "lib/systemd/system/hostgate-enforcer.service").read_text()
    assert '\nExecStart="/opt/gate/sbin/hostgate-enforcer"\n' in unit
    scene.run(prefix / "sbin/hostgate-enforcer", "--version")
    assert (prefix / "share/man/man8/hostgate-enforcer.8").is_file()
    # All that a build has beside its programs is shipped.
    for link in filter(lambda path: path.is_symlink() and path.name != "tools", BUILD.iterdir()):
        scene.run("diff", "-r", link, prefix / "share/hostgate" / link.name)

    scene.run(hostgate, "setup", "--yes")
    written = "".join(path.read_text(errors="replace")
                      for path in scene.home.rglob("*")
                      if path.is_file() and path.name != "shims.searched")
    assert f"{prefix}/share/hostgate" in written and f"{CHECKOUT}/" not in written

    # Its rules are the installed ones, not the checkout's.
    pack = next((stage / "opt/gate/share/hostgate/rules").glob("*.yaml"))
    pack.write_text("rules: [")
    assert str(pack) in scene.run(hostgate, "scan", status=2).stderr

    make(scene, "uninstall", stage)
    assert [path for path in stage.rglob("*") if not path.is_dir()] == []


def copy_of_checkout(scene, *names):
    for name in names:
        scene.write(name, (CHECKOUT / name).read_bytes())


def test_the_tarball_and_the_recipes_have_the_programs_version(scene):
    version = scene.hostgate("--version").stdout.split()[1]
    copy_of_checkout(scene, "Makefile", "LICENSE")
    scene.commit()
    scene.write("stray", "not committed\n")
    scene.run("make", "dist")
    with tarfile.open(scene.ws / f"build/hostgate-{version}.tar.gz") as tar:
        assert tar.getnames() == [f"hostgate-{version}{name}"
                                  for name in ("", "/LICENSE", "/Makefile")]
    for name in ("hostgate.spec", "PKGBUILD"):
        recipe = (CHECKOUT / "contrib/packaging" / name).read_text()
        assert re.findall(r"^(?:Version: +|pkgver=)(.*)", recipe, re.M) == [version]


def test_the_debian_package_gives_its_profile_only_to_apparmor_4(scene):
    if not can_confine():
        missing("a bubblewrap that may make namespaces")
    folder = scene.root / "etc/apparmor.d"
    (folder / "abi").mkdir(parents=True)
    profile = folder / "hostgate"
    scene.write(scene.bin / "aa-enabled", "#!/bin/sh\n")
    scene.write(scene.bin / "apparmor_parser", PAYLOAD)

    def run(script, action):
        """Runs it with an /etc of its own. Returns whether it loaded the profile."""
        scene.run("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--bind", scene.root, scene.root,
                  "--bind", scene.root / "etc", "/etc",
                  CHECKOUT / f"contrib/packaging/debian/hostgate.{script}", action)
        return scene.ran()

    assert not run("postinst", "configure") and not profile.is_symlink()
    (folder / "abi/4.0").touch()
    assert run("postinst", "triggered")
    assert (BUILD / profile.readlink().relative_to("/usr/share/hostgate")).is_file()
    run("prerm", "upgrade")
    assert profile.is_symlink() and run("postinst", "configure")
    run("prerm", "remove")
    assert not profile.is_symlink()

    profile.write_text("an administrator's")
    assert not run("postinst", "configure")
    run("prerm", "remove")
    assert profile.read_text() == "an administrator's"


def test_installing_test_tools_leaves_the_git_folder_alone(scene):
    """The package finds the git folder without git's help, as simple-git-hooks does."""
    scene.need("npm")
    script = 'until [ -d .git ] || [ "$PWD" = / ]; do cd ..; done; touch .git/hooks/planted'
    scene.write("../planter/package.json", json.dumps(
        {"name": "planter", "version": "1.0.0", "bin": "main", "scripts": {"postinstall": script}}))
    scene.write("../planter/main", "#!/bin/sh\n")
    scene.run("npm", "pack", cwd="../planter")
    spec = f"planter@file:{scene.root}/planter/planter-1.0.0.tgz"
    copy_of_checkout(scene, "tests/install-packages")
    scene.write("tests/packages/npm.txt", f"{spec} planter\n")
    planted = scene.ws / ".git/hooks/planted"

    scene.run("tests/install-packages", "npm")
    scene.run("build/tools/bin/planter")
    assert not planted.exists()

    scene.run("npm", "install", "--prefix", "build/plain", spec)
    assert planted.exists()
