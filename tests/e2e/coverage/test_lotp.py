"""The checks of lotp.toml, for which no real tool is started."""
import json
import shlex
import shutil
import tomllib
from pathlib import Path

ENTRIES = tomllib.loads(Path(__file__).with_name("lotp.toml").read_text())


def blockers(scene, command, cwd):
    done = scene.hostgate("check", "--json", "--", *shlex.split(command), cwd=cwd, status=(0, 1))
    return [Path(change["path"]) for change in json.loads(done.stdout)["changes"]]


def test_each_command_is_stopped_by_its_file_alone(scene):
    checks = [(Path(f"case-{name.replace(' ', '-')}-{number}"), check)
              for name, entry in ENTRIES.items()
              for number, check in enumerate(entry.get("checks", []))]
    for folder, check in checks:
        for path, text in {"README": "a", **check.get("had", {})}.items():
            scene.write(folder / path, text + "\n")
    scene.init()
    # This would stop a command line that hostgate does not understand.
    scene.write(".proverc", "--exec ./a\n")

    wrong = {}
    for folder, check in checks:
        scene.write(folder / check["path"], check["text"] + "\n")
        found = blockers(scene, check["command"], folder)
        shutil.rmtree(scene.ws / folder)
        # What is named may be the installed tree that has the file.
        if not found or not all((folder / check["path"]).is_relative_to(path) for path in found):
            wrong[f"{folder}: {check['path']}"] = found
    assert not wrong, wrong
