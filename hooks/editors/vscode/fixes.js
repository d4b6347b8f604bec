// What one click does about each reason why a folder is not protected.
"use strict";

const { execFile, spawn } = require("child_process");
const { once } = require("events");
const fs = require("fs");
const path = require("path");
const { promisify } = require("util");
const vscode = require("vscode");
const program = require("./program");
const text = require("./text");

/** A terminal closes with its program, so this leaves time to read what it has printed. */
const RUN_AND_WAIT = '"$0" "$@"; printf "\\nPress Enter to close. "; read -r _';

/** For commands that show what they would do, and ask. @param {string[]} words */
function inTerminal(words) {
	vscode.window.createTerminal({
		name: `hostgate ${words[0]}`,
		shellPath: "/bin/sh",
		shellArgs: ["-c", RUN_AND_WAIT, program.locate(), ...words],
		cwd: "/",
		// A workspace's settings can add to the environment of any other terminal.
		env: { ...process.env, TERM: "xterm-256color" },
		strictEnv: true,
		isTransient: true,
	}).show();
}

/** Through its service if there is one, and otherwise as a process that outlives the editor. */
async function startWatcher() {
	try {
		await promisify(execFile)("/usr/bin/systemctl", ["--user", "start", "hostgate"], { cwd: "/" });
		return;
	} catch {
		// There is no service manager, or no unit.
	}
	const log = program.inState("run/watch.log");
	fs.mkdirSync(path.dirname(log), { recursive: true, mode: 0o700 });
	const output = fs.openSync(log, "w", 0o600);
	const watcher = spawn(program.locate(), ["watch"], { cwd: "/", detached: true, stdio: ["ignore", output, output] });
	fs.closeSync(output);
	watcher.on("exit", (status) => status && text.complain(`the watcher has ended. See ${log}`)).unref();
	await once(watcher, "spawn");
}

/** @param {string} root */
async function resume(root) {
	const { changes } = await program.run("resume", [], { cwd: root });
	if (changes.length) {
		vscode.window.showWarningMessage(`Resumed. The list has ${text.count(changes)} from the pause, to be held until approved.`);
	}
}

/** @satisfies {Record<string, {title: string, run: (root: string) => unknown}>} */
const FIXES = {
	register: { title: "Protect this folder", run: (root) => inTerminal(["init", "--", root]) },
	watch: { title: "Start the watcher", run: startWatcher },
	resume: { title: "Resume", run: resume },
	enforce: { title: "Use the default profile", run: (root) => program.run("init", ["--profile", "default", "--", root]) },
	setup: { title: "Run setup", run: () => inTerminal(["setup"]) },
	explain: { title: "Show what is wrong", run: (root) => inTerminal(["status", "--", root]) },
};

module.exports = { FIXES };
