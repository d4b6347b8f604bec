// The extension with the real program, and a made-up editor. Run by test_extension.py.
// usage: node extension_test.js PROGRAM CASE   In a registered workspace, beside a folder "other".
"use strict";

const assert = require("assert");
const { execFileSync, spawn } = require("child_process");
const { once } = require("events");
const fs = require("fs");
const path = require("path");
const { listeners, screen, settings, vscode } = require("./fake");
const extension = require("../../hooks/editors/vscode/extension");
const program = require("../../hooks/editors/vscode/program");

const [PROGRAM, CASE] = process.argv.slice(2);

const hostgate = (...words) => execFileSync(PROGRAM, words, { encoding: "utf8" });
const run = (name, ...args) => vscode.commands.executeCommand(`hostgate.${name}`, ...args);
const flatten = (rows) => rows.flatMap((row) => [row, ...flatten(row.children)]);
const row = (label) => flatten(screen.tree.getChildren()).find((other) => other.label === label ||
	(!other.children.length && other.changes[0]?.key === label));
const state = () => screen.items.state.text.replace(/^\S+ hostgate: /, "");
const count = () => (screen.items.count.visible ? parseInt(screen.items.count.text, 10) : 0);

/** Nothing here asks for a refresh, so this waits for the extension to notice by itself. */
async function until(condition) {
	while (!condition()) {
		await new Promise((resolve) => setTimeout(resolve, 20));
	}
}

function openFolders(...names) {
	vscode.workspace.workspaceFolders = names.map((name) => ({ uri: { scheme: "file", fsPath: path.resolve(name) } }));
	return run("refresh");
}

function click(label) {
	screen.selection.splice(0, Infinity, row(label));
	return run("openSelection");
}

function clickState() {
	const { command, arguments: args } = screen.items.state.command;
	return vscode.commands.executeCommand(command, ...args);
}

async function write(file, text) {
	fs.writeFileSync(file, text);
	await run("refresh");
}

/** A file of one line in the focused editor. Each method sends the events that the real editor does. */
class Document {
	text = "";
	version = 1;
	lineCount = 1;
	isDirty = false;

	constructor(file) {
		this.uri = { scheme: "file", fsPath: path.resolve(file) };
		vscode.window.state.focused = true;
		listeners.onDidOpenTextDocument(this);
	}

	getText() {
		return this.text;
	}

	insert(text) {
		const cursor = { line: 0, character: this.text.length };
		vscode.window.activeTextEditor = { document: this, selections: [{ start: cursor, end: cursor }] };
		this.text += text;
		this.version++;
		listeners.onDidChangeTextDocument({ document: this, contentChanges: [{ rangeOffset: cursor.character, rangeLength: 0, text }] });
	}

	/** What follows the insertion of a key or a paste, in later messages. */
	markTyped() {
		this.isDirty = true;
		listeners.onDidChangeTextDocument({ document: this, contentChanges: [] });
		listeners.onDidChangeTextEditorSelection({ textEditor: { document: this }, kind: vscode.TextEditorSelectionChangeKind.Keyboard });
	}

	type(text) {
		this.insert(text);
		this.markTyped();
	}

	willSave() {
		return new Promise((waitUntil) => listeners.onWillSaveTextDocument({ document: this, waitUntil }));
	}

	write() {
		fs.writeFileSync(this.uri.fsPath, this.text);
	}

	didSave() {
		this.isDirty = false;
		return listeners.onDidSaveTextDocument(this);
	}
}

function assertKept(file, text) {
	assert.deepEqual(JSON.parse(hostgate("status", "--json")).changes, []);
	assert.doesNotMatch(hostgate("log"), /held/);
	assert.equal(fs.readFileSync(file, "utf8"), text);
}

const cases = {
	async states() {
		assert.equal(state(), "protected");
		hostgate("pause");
		await until(() => state() === "paused");
		await clickState();
		await until(() => state() === "protected");

		hostgate("init", "--profile", "observe");
		await run("refresh");
		assert.equal(state(), "only observing");
		await clickState();
		settings.delete("git.path");
		await run("refresh");
		assert.equal(state(), "partly protected");

		// A folder that is not registered, or is missing, hides nothing of the others.
		fs.writeFileSync(".envrc", "a\n");
		await openFolders("../other", ".", ".git");
		assert.deepEqual([state(), count()], ["other not registered", 1]);
		await clickState();
		assert.deepEqual(screen.terminals[0].shellArgs.slice(2), [PROGRAM, "init", "--", path.resolve("../other")]);
		await openFolders("../missing", ".");
		assert.deepEqual([row("missing").icon, count()], ["warning", 1]);
		await openFolders("..");
		assert.equal(count(), 1);

		settings.set("hostgate.path", "/missing");
		await run("refresh");
		assert.equal(state(), "cannot tell");
	},

	async unwatched() {
		assert.equal(state(), "not watched");
		fs.writeFileSync("Makefile", "all:\n");
		screen.written();
		await until(() => count() === 1);
		// Its own looks must not keep it looking.
		const stamp = program.stamp();
		await run("refresh");
		assert.equal(program.stamp(), stamp);
	},

	async shown() {
		await write("Makefile", "first:\n");
		await click("Makefile");
		const [{ input, text }] = screen.tabs;
		assert.match(text, /first:/);
		await write("Makefile", `second:${" ".repeat(800)}hidden\n`);
		assert.deepEqual(screen.tabs, []);
		assert.match(screen.messages.pop(), /changed again/);
		await run("approve", input.uri);
		assert.match(screen.messages.pop(), /nothing was decided/);

		// The row has new content, so that is shown and asked about. It is rejected during the question.
		screen.answer = () => {
			assert.match(screen.tabs[0].text, /second:<800 blanks>hidden/);
			return hostgate("reject", "--all");
		};
		await run("approveRows", row("Makefile"));
		assert.match(screen.messages.pop(), /nothing was decided/);
		assert(!fs.existsSync("Makefile"));
		await run("rejectRows", null);
		assert.match(screen.messages.pop(), /nothing was decided/);
	},

	async many() {
		hostgate("init", "--trust", "../other");
		fs.writeFileSync("../other/Makefile", "all:\n");
		fs.writeFileSync("package.json", JSON.stringify({ scripts: { a: "echo a", b: "echo b" } }));
		await openFolders(".", "../other");
		// One more arrives during the question.
		screen.answer = () => write("Makefile", "late:\n").then(() => true);
		await run("approveRows", row("ws"), [row("ws"), row("/scripts/a"), row("other")]);
		assert.deepEqual(screen.dialogs, ["Approve 3 changes?"]);
		await until(() => count() === 1);
		await run("undo");
		await until(() => count() === 4);

		// Undo does not reach a decision that was made elsewhere.
		await click("/scripts/a");
		await run("rejectSelection");
		hostgate("approve", "Makefile");
		await run("undo");
		assert.match(screen.messages.pop(), /nothing was undone/);
		await run("refresh");
		assert.deepEqual([count(), screen.dialogs.length], [2, 1]);
	},

	async switching() {
		await until(() => fs.existsSync(program.inState("run/editors")));
		const git = spawn(settings.get("git.path"), ["checkout", "topic"], { env: { ...process.env, VSCODE_GIT_COMMAND: "checkout" } });
		const ended = once(git, "exit");
		await until(() => screen.tabs.length && row("git checkout is waiting"));
		assert.match(screen.tabs[0].text, /^\+ export TOPIC=1$/m);
		assert.match(screen.tabs[0].text, /^From commit \w+ by Test.*: topic$/m);
		// A command alone does not answer.
		screen.answer = () => false;
		await run("approve");
		assert(!fs.existsSync(".envrc") && git.exitCode === null);
		screen.answer = () => true;
		await run("approve");
		assert.deepEqual(await ended, [0, null]);
		await until(() => !screen.tabs.length && !row("git checkout is waiting"));
		assert.equal(fs.readFileSync(".envrc", "utf8"), "export TOPIC=1\n");
	},

	async overtaken() {
		const document = new Document(".envrc");
		document.type("a=1");
		await document.willSave();
		document.type("2");
		document.write();
		document.type("3");
		await document.didSave();
		assertKept(".envrc", "a=12");

		// A save starts between a paste and the events that show it to be one.
		document.insert(" b=pasted");
		const ready = document.willSave();
		setTimeout(() => document.markTyped());
		await ready;
		document.write();
		await document.didSave();
		assertKept(".envrc", "a=123 b=pasted");
	},

	async reloading() {
		const file = path.resolve(".envrc");
		const document = { uri: { scheme: "file", fsPath: file }, version: 1, getText: () => "" };
		await write(file, "a\n");
		await until(() => row(".envrc")?.description === "held");
		hostgate("approve", "--all");
		await run("refresh");
		vscode.workspace.textDocuments.push(document);
		// The editor misses the first new time, and gets another.
		for (let times = 0; times < 2; times++) {
			const { mtimeMs } = fs.statSync(file);
			await until(() => fs.statSync(file).mtimeMs !== mtimeMs);
		}
	},
};

async function main() {
	settings.set("hostgate.path", PROGRAM).set("git.path", program.inState("shims/git"));
	extension.activate({ subscriptions: [] });
	await openFolders(".");
	await cases[CASE]();
	assert.deepEqual(screen.messages.filter((message) => message.startsWith("hostgate:")), []);
	process.exit();
}

main();
