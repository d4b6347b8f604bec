// The questions of the guard, when it has stopped a git command of this window's Source Control.
// They are files in the state folder, which a writer cannot change. See monitor/guard/editor.c.
"use strict";

const fs = require("fs");
const path = require("path");
const vscode = require("vscode");
const pages = require("./pages");
const program = require("./program");
const review = require("./review");
const text = require("./text");

/**
 * @typedef {object} Question
 * @property {string} name Of its file.
 * @property {string} file
 * @property {string} source The file's text.
 * @property {string} asker The identity of the process that waits.
 * @property {string} root
 * @property {string} command Such as "git pull".
 * @property {boolean} incoming Git would bring the changes in. Otherwise they are pending already.
 * @property {import("./program").Pending[]} changes
 */

/** @type {Map<string, {question: Question, end: () => void}>} By name. */
const open = new Map();

/** @param {string} file */
function read(file) {
	try {
		return fs.readFileSync(file, "utf8");
	} catch {
		return undefined;
	}
}

/** "PID START BOOT" for a process that is running. @param {number} pid */
function identity(pid) {
	const fields = read(`/proc/${pid}/stat`)?.split(") ").at(-1)?.split(" ");
	return fields && `${pid} ${fields[19]} ${read("/proc/sys/kernel/random/boot_id")?.trim()}`;
}

/** @param {string} name An identity. */
function isRunning(name) {
	return identity(parseInt(name, 10)) === name;
}

const FOLDER = program.inState(`run/editors/${identity(process.pid)}`);

/** Makes this window's folder, and removes those of windows that have ended. */
function offer() {
	fs.mkdirSync(FOLDER, { recursive: true, mode: 0o700 });
	for (const name of fs.readdirSync(path.dirname(FOLDER)).filter((other) => !isRunning(other))) {
		fs.rmSync(path.join(path.dirname(FOLDER), name), { recursive: true, force: true });
	}
}

/** @param {string} name */
async function show(name) {
	const question = open.get(name)?.question;
	if (question) {
		await (question.incoming ? pages.openIncoming(question) : pages.open(await stillPending(question)));
	}
}

/** @param {Question} question */
async function stillPending({ root, changes }) {
	const { changes: pending } = await program.run("status", [], { cwd: root });
	return changes.filter(({ id }) => pending.some((/** @type {{id: string}} */ other) => other.id === id));
}

/** @param {Question} question */
function refuse({ file, source }) {
	if (read(file) === source) {
		fs.rmSync(file, { force: true });
	}
}

/** @param {string} name */
async function goOn(name) {
	const question = open.get(name)?.question;
	if (!question) {
		return;
	}
	if (!question.incoming) {
		await review.decide("approve", await stillPending(question));
		return;
	}
	if (pages.visible()?.question !== question) {
		await pages.openIncoming(question);
	}
	const { command, changes, file, source } = question;
	if (!await review.confirm(`Approve ${text.count(changes)}, and go on with ${command}?`, changes, "Approve and Go On")) {
		return;
	}
	if (read(file) !== source) {
		throw new Error(`nothing was approved, since ${command} is no longer waiting`);
	}
	fs.renameSync(file, file.replace(/json$/, "yes"));
}

/** Only a notification of progress can be taken away again. @param {Question} question */
function announce(question) {
	const { command, name, changes, incoming } = question;
	const link = `[Approve and go on](command:hostgate.goOn?${encodeURIComponent(JSON.stringify([name]))})`;
	const title = `${command} ${incoming ? "would bring in" : "depends on"} ${text.count(changes)} that you have not reviewed. ${link}`;
	const ended = new Promise((resolve) => open.set(name, { question, end: () => resolve(undefined) }));
	vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title, cancellable: true }, (_, token) => {
		token.onCancellationRequested(() => refuse(question));
		return ended;
	});
	show(name).catch(text.complain);
}

/** Takes up the new questions, and drops those that are over. Returns whether there were any of either. */
function poll() {
	let changed = false;
	for (const [name, { question, end }] of open) {
		if (read(question.file) !== question.source || !isRunning(question.asker)) {
			const page = pages.current();
			open.delete(name);
			end();
			changed = true;
			if (page?.question === question) {
				pages.close(page);
			}
		}
	}
	if (!fs.existsSync(FOLDER)) {
		// Until a workspace is registered there is no guard, and perhaps no state folder.
		if (fs.existsSync(program.inState("roots"))) {
			offer();
		}
		return changed;
	}
	for (const name of fs.readdirSync(FOLDER).filter((other) => other.endsWith(".json") && !open.has(other))) {
		const file = path.join(FOLDER, name);
		const source = read(file);
		const asked = source && JSON.parse(source);
		if (asked && isRunning(asked.asker)) {
			const changes = asked.changes.map((/** @type {object} */ change) => ({ ...change, root: asked.root }));
			announce({ ...asked, command: text.label(asked.command), name, file, source, changes });
			changed = true;
		}
	}
	return changed;
}

function list() {
	return [...open.values()].map(({ question }) => question);
}

/** Whatever is waiting takes this for a no. */
function dispose() {
	fs.rmSync(FOLDER, { recursive: true, force: true });
}

module.exports = { dispose, goOn, list, poll, refuse, show };
