// Deciding changes, and taking that back. A decision is always about a page, and goes by the ids
// that the page was made from, which cover the content.
"use strict";

const vscode = require("vscode");
const pages = require("./pages");
const program = require("./program");
const text = require("./text");

/** @typedef {import("./program").Pending} Pending */
/** @typedef {"approve" | "reject"} Verb */
/** @typedef {{root: string, id: string}[]} Decision One of its changes in each workspace. */

const MAX_NAMED = 8;
const MESSAGE_MS = 8000;
const WORDS = { approve: ["Approve", "Approved"], reject: ["Reject", "Rejected"] };

/** @type {Decision[]} */
let decisions = [];

/** @param {Decision[]} latest */
function remember(latest) {
	decisions = latest;
	vscode.commands.executeCommand("setContext", "hostgate.canUndo", decisions.length > 0);
}

/**
 * Asks in a dialog, which no command can answer.
 * @param {string} question @param {Pending[]} changes @param {string} yes
 */
async function confirm(question, changes, yes) {
	const names = changes.slice(0, MAX_NAMED).map(text.name);
	if (changes.length > MAX_NAMED) {
		names.push(`and ${changes.length - MAX_NAMED} more, which the tab shows`);
	}
	return await vscode.window.showWarningMessage(question, { modal: true, detail: names.join("\n") }, yes) === yes;
}

/** The program would also approve by its id what has been rejected since. @param {Pending[]} changes */
async function requirePending(changes) {
	for (const [root, ids] of pages.idsByRoot(changes)) {
		const pending = new Set((await program.run("status", [], { cwd: root })).changes.map((/** @type {Pending} */ { id }) => id));
		if (!ids.every((id) => pending.has(id))) {
			throw new Error("nothing was decided, since what was shown has been replaced or decided meanwhile");
		}
	}
}

/** @param {Verb} verb @param {Pending[]} changes */
async function carryOut(verb, changes) {
	/** @type {Decision} */
	const decision = [];
	const done = [];
	for (const [root, ids] of pages.idsByRoot(changes)) {
		const answer = await program.run(verb, ids, { cwd: root });
		if (answer.changes.length) {
			done.push(...answer.changes);
			decision.push({ root, id: answer.changes[0].id });
			// The next workspace may fail.
			remember([...decisions.filter((other) => other !== decision), decision]);
		}
	}
	const message = `${WORDS[verb][1]} ${text.count(done)}.`;
	if (changes.length === 1) {
		vscode.window.setStatusBarMessage(message, MESSAGE_MS);
		return;
	}
	vscode.window.showInformationMessage(message, "Undo").then((answer) => answer && undo(decision).catch(text.complain));
}

/**
 * One change that the person has had before their eyes needs no further question.
 * @param {Verb} verb @param {import("./pages").Page} page @param {boolean} wasVisible
 */
async function decidePage(verb, page, wasVisible) {
	// What a change calls is approved with it, and stops counting if it is rejected.
	const changes = verb === "approve" ? page.changes : page.chosen;
	const [word] = WORDS[verb];
	if ((changes.length > 1 || !wasVisible) && !await confirm(`${word} ${text.count(changes)}?`, changes, word)) {
		return;
	}
	await pages.close(page);
	await requirePending(changes);
	await carryOut(verb, changes);
}

/** Shows the changes first, unless they are on the screen. @param {Verb} verb @param {Pending[]} changes */
async function decide(verb, changes) {
	const shown = pages.showing(changes);
	const page = shown ?? await pages.open(changes);
	if (page) {
		await decidePage(verb, page, Boolean(shown));
	}
}

/** The program refuses if anything has been decided there since. @param {Decision} [decision] */
async function undo(decision = decisions.at(-1)) {
	if (!decision || !decisions.includes(decision)) {
		throw new Error("there is no decision of this window to undo");
	}
	remember(decisions.filter((other) => other !== decision));
	const undone = [];
	for (const { root, id } of decision) {
		undone.push(...(await program.run("undo", [id], { cwd: root })).changes);
	}
	vscode.window.setStatusBarMessage(`Took back the decision on ${text.count(undone)}.`, MESSAGE_MS);
}

/**
 * Closes the page once any of it is no longer pending.
 * @param {import("./places").Place[]} places @param {number} time When they were looked at.
 */
function dropStale(places, time) {
	const page = pages.current();
	const pending = places.flatMap((place) => place.changes);
	const keys = new Set(pending.map(pages.keyOf));
	const gone = page?.changes.find((change) => places.some(({ root }) => root === change.root) && !keys.has(pages.keyOf(change)));
	if (!page || page.question || page.time > time || !gone) {
		return;
	}
	if (pages.visible() && pending.some(({ root, path, key }) => root === gone.root && path === gone.path && key === gone.key)) {
		vscode.window.showWarningMessage(`${text.name(gone)} has changed again, so its review was closed. The list has the new version.`);
	}
	pages.close(page);
}

module.exports = { confirm, decide, decidePage, dropStale, undo };
