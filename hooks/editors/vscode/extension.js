// hostgate for VS Code. It only shows and asks: the program gives every verdict.
"use strict";

const vscode = require("vscode");
const { FIXES } = require("./fixes");
const { List } = require("./list");
const pages = require("./pages");
const questions = require("./questions");
const reload = require("./reload");
const review = require("./review");
const rows = require("./rows");
const saves = require("./saves");
const text = require("./text");
const { Tracker } = require("./tracker");

/** @typedef {import("./review").Verb} Verb */
/** @typedef {import("./rows").Row} Row */

const POLL_MS = 500;

/** @param {readonly Row[]} selection */
async function openRows(selection) {
	const changes = rows.changesOf(selection);
	if (selection.length === 1 && selection[0].command) {
		await vscode.commands.executeCommand(...selection[0].command);
	} else if (changes.length && !pages.showing(changes)) {
		await pages.open(changes);
	}
}

/** @param {Verb} verb @param {readonly (Row | null | undefined)[]} chosen The editor loses a row while it redraws. */
async function decideRows(verb, chosen) {
	const known = chosen.filter((row) => !!row);
	const changes = rows.changesOf(known);
	if (known.length < chosen.length) {
		vscode.window.showInformationMessage("The list was just changing, so nothing was decided. Look again.");
	} else if (changes.length) {
		await review.decide(verb, changes);
	}
}

/** @param {Verb} verb @param {vscode.Uri} [uri] Of the tab whose button was pressed. */
async function decideShown(verb, uri) {
	const page = pages.visible();
	if (!page || (uri instanceof vscode.Uri && uri.authority !== page.token)) {
		throw new Error("nothing was decided, since that review is over");
	}
	if (!page.question) {
		await review.decidePage(verb, page, true);
	} else if (verb === "approve") {
		await questions.goOn(page.question.name);
	} else {
		questions.refuse(page.question);
	}
}

/** @param {List} list @param {Tracker} tracker */
function registerCommands(list, tracker) {
	/** @type {Record<string, (...args: any[]) => unknown>} */
	const commands = {
		refresh: () => tracker.refresh(),
		fix: (/** @type {keyof FIXES} */ fix, root) => FIXES[fix].run(root),
		showList: () => list.focus(),
		openSelection: () => openRows(list.view.selection),
		showQuestion: questions.show,
		goOn: questions.goOn,
		undo: () => review.undo(),
	};
	for (const verb of /** @type {Verb[]} */ (["approve", "reject"])) {
		commands[verb] = (uri) => decideShown(verb, uri);
		commands[`${verb}Rows`] = (row, selection) => decideRows(verb, selection ?? [row]);
		commands[`${verb}Selection`] = () => decideRows(verb, list.view.selection);
	}
	return Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`hostgate.${name}`, async (...args) => {
		try {
			await run(...args);
		} catch (error) {
			text.complain(error);
		}
	}));
}

/** @param {vscode.ExtensionContext} context */
function activate(context) {
	const { window, workspace } = vscode;
	const list = new List();
	const show = () => tracker.places && list.show(tracker.places, questions.list());
	const tracker = new Tracker((found, start) => {
		show();
		review.dropStale(found, start);
	});
	const refresh = () => tracker.refresh();
	const files = workspace.createFileSystemWatcher("**");
	const timer = setInterval(() => {
		tracker.poll(window.state.focused);
		reload.check();
		if (questions.poll()) {
			show();
		}
	}, POLL_MS);

	context.subscriptions.push(
		new vscode.Disposable(() => clearInterval(timer)),
		list,
		files,
		questions,
		saves.watch(),
		...registerCommands(list, tracker),
		...[files.onDidCreate, files.onDidChange, files.onDidDelete].map((on) => on(() => tracker.written())),
		// A click on one row opens it, but nothing else tells of a wider selection.
		list.view.onDidChangeSelection(({ selection }) => selection.length > 1 && openRows(selection).catch(text.complain)),
		workspace.registerTextDocumentContentProvider(pages.SCHEME, pages.documents),
		workspace.onDidChangeWorkspaceFolders(refresh),
		workspace.onDidChangeConfiguration((event) => ["hostgate", "git.path"].some((name) => event.affectsConfiguration(name)) && refresh()),
		window.onDidChangeWindowState(({ focused }) => focused && refresh()),
	);
	pages.closeOthers();
	refresh();
}

module.exports = { activate };
