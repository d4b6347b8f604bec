"""The manual says what the programs do: its tutorial is replayed, and its links lead somewhere."""
import re

from scene import CHECKOUT
from shells import Person

PROMPT, QUESTION = r"\[\d+\]ready> ", r"\[[a-z]\][a-z ]+: "


def steps(page):
    """Yields the lines to type for each command of a page's transcripts, and what it shows."""
    for block in re.findall(r"^```console\n(.*?)^```", page, re.M | re.S):
        for typed, shown in re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", block, re.M):
            yield typed.replace("\n> ", "\n").splitlines(), shown


def words(text):
    """The text without what depends on the machine: ids, and where lines break."""
    return re.sub(r"\b[0-9a-f]{12}\b", "ID", text).split()


def replay(person, lines, answers):
    """Returns what is shown between the last line and the next prompt."""
    child, shown = person.child, ""
    for line in lines[:-1]:
        person.send(line, "\n> ")
    person.send(lines[-1], "\n")
    while child.expect([PROMPT, QUESTION + "$"]) == 1:
        shown += child.before + child.after
        child.send(answers.pop(0))
    return (shown + child.before).replace(str(person.scene.home), "/home/you")


def start(scene):
    scene.need("make")
    scene.hostgate("setup")
    scene.watch()
    # As the page says, the notice comes a prompt later if the script ends before the watcher looks.
    return Person(scene, settings="sh() { command sh \"$@\"; hostgate status >/dev/null; }\n")


def test_the_tutorial(scene):
    person = start(scene)
    tutorial = list(steps((CHECKOUT / "docs/tutorial.md").read_text()))
    assert len(tutorial) > 10
    for lines, expected in tutorial:
        shown = replay(person, lines, re.findall(QUESTION + "([a-z])", expected))
        assert words(shown) == words(expected), lines[0]


def test_links_lead_somewhere():
    broken = []
    for page in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists():
                broken.append((page.name, path))
            elif anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                if anchor not in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]:
                    broken.append((page.name, path, anchor))
    assert not broken
