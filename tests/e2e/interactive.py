"""Real interactive shells, with hostgate set up in them."""
SHELLS = ["bash", "zsh", "fish"]
RC = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}
PROMPTS = {
    "bash": "PS1='[$?]ready> '\n",
    "zsh": "PS1='[%?]ready> '\n",
    "fish": "function fish_prompt; printf '[%s]ready> ' $status; end\n",
}


class Shell:
    """A person's interactive shell, with hostgate set up after their own settings."""

    def __init__(self, scene, name, settings=""):
        scene.need(name)
        scene.write(scene.home / RC[name], PROMPTS[name] + settings)
        # Fish would otherwise start making completions from every manual.
        (scene.home / ".local/share/fish/generated_completions").mkdir(parents=True)
        scene.hostgate("setup")
        self.child = scene.terminal(name, "-i", env={"TERM": "dumb"}, columns=500)
        self.child.expect_exact("ready> ")
        self.start, self.count = self.child.before, 0

    def type(self, line):
        """Returns all that is shown from the command's end up to the next prompt."""
        self.count += 1
        self.child.send(f"echo start''ed{self.count}; {line}\r")
        self.child.expect_exact(f"started{self.count}")
        self.child.expect_exact("ready> ")
        return self.child.before
