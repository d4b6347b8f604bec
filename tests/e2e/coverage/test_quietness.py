"""The quietness benchmark counts what the engine asks about."""
import json
import sys

from scene import BUILD, CHECKOUT


def test_commits_are_counted_once_by_their_strongest_action(scene):
    for files in (
        {"requirements.txt": "click==8.0\n"},
        {"requirements.txt": "click==8.1\n", "app.py": "pass\n"},
        {".envrc": "export A=1\n", "Makefile": "all:\n"},
        {".gitlab-ci.yml": "test: {script: make}\n"},
    ):
        for path, text in files.items():
            scene.write(path, text)
        scene.commit()
    done = scene.run(sys.executable, CHECKOUT / "tests/bench/quiet.py", ".", "--json",
                     "--hostgate", BUILD / "hostgate")
    result = json.loads(done.stdout)
    assert (result["commits"], result["held"], result["gated"]) == (4, 1, 1)
