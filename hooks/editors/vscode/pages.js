// The tab that shows changes. There is one at a time, and its text never changes once it is open.
"use strict";

const crypto = require("crypto");
const vscode = require("vscode");
const program = require("./program");
const text = require("./text");

/** @typedef {import("./program").Pending} Pending */

/**
 * @typedef {object} Page
 * @property {string} token In the addresses of its documents.
 * @property {number} time When it was opened, by performance.now.
 * @property {Pending[]} chosen What was asked for.
 * @property {Pending[]} changes Those, and what they call.
 * @property {Map<string, string>} texts By the paths in those addresses.
 * @property {import("./questions").Question} [question] If git has yet to bring the changes in.
 */

const SCHEME = "hostgate";

/** @type {Page | undefined} */
let current;
let requests = 0;

/** @param {Pending} change */
function keyOf({ id, root }) {
	return `${id} ${root}`;
}

/** @param {Pending[]} changes @returns {Map<string, string[]>} */
function idsByRoot(changes) {
	const roots = new Map(changes.map(({ root }) => [root, /** @type {string[]} */ ([])]));
	changes.forEach(({ id, root }) => roots.get(root)?.push(id));
	return roots;
}

/** @param {vscode.Tab} tab */
function tokenOf({ input }) {
	const uri = input instanceof vscode.TabInputTextDiff ? input.modified
		: input instanceof vscode.TabInputText ? input.uri : undefined;
	return uri?.scheme === SCHEME ? uri.authority : undefined;
}

/** Closes all but the current page, including any that the editor has restored. */
function closeOthers() {
	const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
	return vscode.window.tabGroups.close(tabs.filter((tab) => tokenOf(tab) && tokenOf(tab) !== current?.token), true);
}

/** @param {Page} page */
async function close(page) {
	if (current === page) {
		current = undefined;
		await closeOthers();
	}
}

/** The page, if it is on the screen. */
function visible() {
	const shown = vscode.window.tabGroups.all.some(({ activeTab }) => activeTab && tokenOf(activeTab) === current?.token);
	return shown ? current : undefined;
}

/** The page on the screen, if it was opened for just these changes. @param {Pending[]} changes */
function showing(changes) {
	const page = visible();
	const keys = (/** @type {Pending[]} */ list) => list.map(keyOf).sort().join("\n");
	return page && !page.question && keys(page.chosen) === keys(changes) ? page : undefined;
}

/** @param {Pending & {before?: string?, after?: string?}} change @param {boolean} before */
async function side(change, before) {
	if (change.key) {
		const value = before ? change.before : change.after;
		return value === null ? "" : `${value}\n`;
	}
	if (change.kind === (before ? "added" : "deleted")) {
		return "";
	}
	const { type, mode, content } = await program.run("show", [...(before ? ["--baseline"] : []), change.id], { cwd: change.root });
	return (type === "link" ? "(a symbolic link to)\n" : mode & 0o100 ? "(executable)\n" : "") + content;
}

/** The names are not the file's, so that no language's extension goes to work on the content. @param {Pending} change */
async function sideBySide(change) {
	const [before, after] = (await Promise.all([side(change, true), side(change, false)]))
		.map((body) => `${text.story(change)}\n\n${text.lines(body)}`);
	return new Map([["/before.txt", before], ["/after.txt", after]]);
}

/** @param {string} title @param {Pending[]} changes @param {string} [preface] */
function oneBelowAnother(title, changes, preface) {
	const manyRoots = idsByRoot(changes).size > 1;
	const parts = changes.map((change) => [
		`==== ${text.name(change)} (${change.kind}${manyRoots ? ` in ${text.label(change.root)}` : ""})`,
		text.story(change),
		// The program indents a diff, and the editor colours a line by its first character.
		text.lines(change.diff ?? "").replace(/^ {2}/gm, "").trimEnd(),
	].join("\n"));
	return new Map([[`/${title}.diff`, `${[...(preface ? [preface] : []), ...parts].join("\n\n")}\n`]]);
}

/** @param {Omit<Page, "token" | "time">} content */
async function present(content) {
	const page = current = { ...content, token: crypto.randomUUID(), time: performance.now() };
	const uris = [...page.texts.keys()].map((path) => vscode.Uri.from({ scheme: SCHEME, authority: page.token, path }));
	const [first] = page.changes;
	const options = { preserveFocus: !page.question };
	if (uris.length === 2) {
		await vscode.commands.executeCommand("vscode.diff", ...uris, `${text.name(first)} (${first.kind})`, options);
	} else {
		await vscode.window.showTextDocument(uris[0], options);
	}
	await closeOthers();
	return page;
}

/** Shows changes with what they call. Gives nothing if there are none, or another page was asked for meanwhile. @param {Pending[]} chosen */
async function open(chosen) {
	if (!chosen.length) {
		return undefined;
	}
	const request = ++requests;
	/** @type {Pending[]} */
	const changes = [];
	for (const [root, ids] of idsByRoot(chosen)) {
		const answer = await program.run("diff", ids, { cwd: root });
		changes.push(...answer.changes.map((/** @type {Pending} */ change) => ({ ...change, root })));
	}
	// An installed tree has no stored bytes, nor has a file that is special or too big.
	const sides = changes.length === 1 ? await sideBySide(changes[0]).catch(() => undefined) : undefined;
	const texts = sides ?? oneBelowAnother(text.count(changes), changes);
	return request === requests ? present({ chosen, changes, texts }) : undefined;
}

/** Shows what git would bring in. @param {import("./questions").Question} question */
function openIncoming(question) {
	const { command, changes, root } = question;
	const preface = `${command} would bring ${text.count(changes)} into ${text.label(root)}.`;
	requests++;
	return present({ chosen: changes, changes, question, texts: oneBelowAnother(command, changes, preface) });
}

/** @type {vscode.TextDocumentContentProvider} */
const documents = {
	provideTextDocumentContent: ({ authority, path }) =>
		(authority === current?.token ? current.texts.get(path) : "This review is over. The list has what is pending now.\n"),
};

module.exports = { SCHEME, close, closeOthers, current: () => current, documents, idsByRoot, keyOf, open, openIncoming, showing, visible };
