"""A person at an interactive shell, with hostgate set up after their own settings."""

SHELLS = ["bash", "zsh", "fish"]
RC = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}
PROMPTS = {
    "bash": "PS1='[$?]ready> '\n",
    "zsh": "PS1='[%?]ready> '\n",
    "fish": "function fish_prompt; printf '[%s]ready> ' $status; end\n",
}


class Person:
    def __init__(self, scene, name="bash", settings="", later="", **options):
        """later comes after hostgate's own line in the shell's settings."""
        scene.need(name)
        rc = scene.write(scene.home / RC[name], PROMPTS[name] + settings)
        scene.write(scene.bin / "systemctl", "#!/bin/sh\n")
        # Fish would otherwise start making completions from every manual.
        (scene.home / ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)
        scene.hostgate("setup")
        rc.write_text(rc.read_text() + later)
        self.scene, self.count = scene, 0
        self.child = scene.terminal(name, "-i", env={"TERM": "dumb"}, columns=500, **options)
        self.child.expect_exact("ready> ")
        self.start = self.child.before

    def send(self, text, until=None):
        """Types text and Enter, and may wait for something to be shown."""
        self.child.send(self.scene.expand(text).replace("\n", "\r") + "\r")
        if until:
            self.child.expect_exact(until)
            print(self.child.before + until)
        return self.child.before

    def wait(self):
        """Returns what is shown until the shell runs one more line."""
        self.count += 1
        return self.send(f"echo rea''ched{self.count}", f"reached{self.count}")

    def type(self, line):
        """For a line that reads no input and asks nothing."""
        self.send(line)
        return self.wait()

    def decline(self, question):
        """Says no if the running line ends in the question. Returns what follows that."""
        if self.child.expect_exact(["ready> ", question]):
            self.child.send("n")
            self.child.expect_exact("ready> ")
        return self.child.before

    def run(self, line):
        """Returns only what is shown from the command's start up to the next prompt."""
        self.count += 1
        self.send(f"echo start''ed{self.count}; {line}", f"started{self.count}")
        self.child.expect_exact("ready> ")
        return self.child.before
