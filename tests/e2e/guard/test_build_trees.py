"""Virtual environments and build folders: one entry each, which ordinary work does not disturb."""
import pytest

REFUSED = 126
C_PROJECT = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nproject(app C)\n"
                      "add_executable(app main.c)\n",
    "meson.build": "project('app', 'c')\nexecutable('app', 'main.c')\n",
    "main.c": "#include <stdio.h>\nint main(void) { return 1; }\n",
    ".gitignore": "build\n",
}
EDITED = "#include <stdlib.h>\nint main(void) { return 0; }\n"


def pending(scene):
    return {(change["path"], change["action"]) for change in scene.changes()
            if change["action"] != "flag"}


def start(scene, files):
    for path, text in files.items():
        scene.write(path, text)
    scene.commit()
    scene.protect()


def site_packages(scene):
    return next(scene.ws.glob(".venv/lib/python3*/site-packages"))


@pytest.mark.parametrize("command", [
    pytest.param("python3 -m venv .venv", marks=pytest.mark.slow),
    "virtualenv -q --no-pip --no-wheel .venv",
    "uv venv -q --offline",
])
def test_an_agents_environment_is_one_gate_and_stays_usable(scene, command):
    scene.need(command.split()[0])
    scene.protect()
    scene.sh(command)
    assert pending(scene) == {(".venv", "gate")}
    prefix = scene.sh(". .venv/bin/activate && python -c 'import sys; print(sys.prefix)'").stdout
    assert prefix.strip() == str(scene.ws / ".venv")
    scene.hostgate("exec", "--", ".venv/bin/python", "-c", "pass", status=REFUSED)


@pytest.mark.parametrize("command", ["python3 -m venv --without-pip .venv", "uv venv -q --offline"])
def test_the_persons_environment_asks_nothing(scene, command):
    scene.need(command.split()[0])
    scene.protect()
    scene.sh(command, shims=True)
    assert not pending(scene)
    scene.hostgate("exec", "--", ".venv/bin/python", "-c", "pass")


def test_bytecode_keeps_the_seal_and_a_module_breaks_it(scene):
    scene.sh("python3 -m venv --without-pip .venv")
    module = scene.write(site_packages(scene) / "tool.py", "pass\n")
    scene.protect()
    scene.sh(".venv/bin/python -c 'import tool'")
    assert (module.parent / "__pycache__").is_dir()
    assert not pending(scene)
    scene.write(module, "print(1)\n")
    assert pending(scene) == {(".venv", "gate")}


def test_an_editable_install_is_not_held_but_its_sitecustomize_is(scene):
    scene.sh("python3 -m venv --without-pip .venv")
    scene.write("src/app.py", "print('app')\n")
    scene.protect()
    scene.write(site_packages(scene) / "__editable__.app-1.0.pth", f"{scene.ws}/src\n")
    assert pending(scene) == {(".venv", "gate")}
    assert scene.sh(".venv/bin/python -m app").stdout == "app\n"
    scene.write("src/sitecustomize.py", "open('@MARKER@', 'w')\n")
    assert pending(scene) == {(".venv", "gate"), ("src/sitecustomize.py", "hold")}


@pytest.mark.parametrize("tampered", [False, True])
def test_releasing_a_file_into_a_tree_approves_no_more_than_that(scene, tampered):
    scene.sh("python3 -m venv --without-pip .venv")
    scene.protect()
    scene.write(site_packages(scene) / "local.pth", "import os\n")
    held = scene.wait_change(rule="python-pth")
    if tampered:
        scene.write(site_packages(scene) / "tool.py", "pass\n")
    scene.hostgate("approve", held["id"])
    assert (site_packages(scene) / "local.pth").exists()
    assert pending(scene) == ({(".venv", "gate")} if tampered else set())


def test_a_folder_moved_into_a_build_folder_breaks_the_seal(scene):
    scene.write("build/CMakeCache.txt", "A:STRING=1\n")
    scene.protect()
    scene.write(scene.root / "sub/Makefile", "all:\n")
    (scene.root / "sub").rename(scene.ws / "build/sub")
    scene.sh("make -C build/sub", shims=True, status=REFUSED)


def test_a_dropped_marker_hides_nothing_that_runs_unasked(scene):
    scene.protect()
    for marker in ("pyvenv.cfg", "CMakeCache.txt", ".rustc_info.json"):
        scene.write(f"in-{marker}/{marker}", "home = /usr/bin\n")
        scene.write(f"in-{marker}/.envrc", "touch @MARKER@\n")
        assert (f"in-{marker}/.envrc", "hold") in pending(scene)


@pytest.mark.slow
@pytest.mark.parametrize("configure, build", [
    ("cmake -S . -B build", "make -C build"),
    ("cmake -G Ninja -S . -B build", "cmake --build build"),
    ("meson setup build", "ninja -C build"),
])
def test_building_asks_nothing_whoever_builds(scene, configure, build):
    scene.need("cc", "make", "ninja", configure.split()[0])
    start(scene, C_PROJECT)
    scene.sh(f"{configure} && {build}", shims=True)
    assert not pending(scene)
    scene.write("main.c", EDITED)
    scene.sh(f"{build} && build/app")
    assert not pending(scene)
    scene.write("main.c", EDITED + "\n")
    scene.sh(build, shims=True)
    assert not pending(scene)


@pytest.mark.slow
def test_make_may_regenerate_the_tree_once_the_lists_are_approved(scene):
    scene.need("cc", "make", "cmake")
    start(scene, C_PROJECT)
    scene.sh("cmake -S . -B build", shims=True)
    scene.write("CMakeLists.txt", C_PROJECT["CMakeLists.txt"] + "add_executable(other main.c)\n")
    scene.sh("make -C build", shims=True, status=REFUSED)
    scene.hostgate("approve", "--all")
    scene.sh("make -C build", shims=True)
    assert (scene.ws / "build/other").exists()
    assert not pending(scene)


@pytest.mark.slow
@pytest.mark.parametrize("path", ["GNUmakefile", "CMakeFiles/app.dir/compiler_depend.make"])
def test_code_in_a_build_folder_stops_make(scene, path):
    scene.need("cc", "make", "cmake")
    start(scene, C_PROJECT)
    scene.sh("cmake -S . -B build", shims=True)
    scene.write(f"build/{path}", "A := $(shell touch @MARKER@)\n")
    scene.sh("make -C build", shims=True, status=REFUSED)
    assert not scene.ran()
    scene.sh("make -C build", status=None)
    assert scene.ran()


@pytest.mark.slow
def test_cargo_builds_ask_nothing_whoever_builds(scene):
    scene.need("cargo")
    start(scene, {"Cargo.toml": "[package]\nname = 'app'\nversion = '1.0.0'\n",
                  "src/main.rs": "fn main() {}\n", ".gitignore": "target\n"})
    scene.sh("cargo check -q --offline", shims=True)
    assert not pending(scene)
    scene.write("src/main.rs", "fn main() { println!(); }\n")
    scene.sh("cargo build -q --offline")
    assert not pending(scene)


def test_vendor_is_a_tree_only_beside_composer_json(scene):
    scene.need("composer")
    scene.env.update(COMPOSER_ALLOW_SUPERUSER="1", COMPOSER_DISABLE_NETWORK="1")
    start(scene, {"php/composer.json": '{"name": "a/app"}'})
    scene.sh("composer dump-autoload -n", cwd="php", shims=True)
    scene.write("c/vendor/lib.c", "int a;\n")
    assert not pending(scene)
    scene.write("php/vendor/autoload.php", "<?php\n")
    scene.write("c/vendor/.envrc", "touch @MARKER@\n")
    assert pending(scene) == {("php/vendor", "gate"), ("c/vendor/.envrc", "hold")}
