// Telling hostgate what the person typed, before it is written, and asking about any other edit.
"use strict";

const fs = require("fs");
const { isDeepStrictEqual } = require("util");
const vscode = require("vscode");
const { Journal } = require("./journal");
const program = require("./program");
const { READ_PLAINLY } = require("./reload");
const text = require("./text");

/** @typedef {import("./program").Change} Change */
/** @typedef {import("./journal").Stretch} Stretch */
/** @typedef {{original: string, saved: string}} Save */

/** The editor waits 1,500 ms for a listener, and stops calling one that keeps it waiting longer. */
const PATIENCE_MS = 1300;
/** After this long, a save that has not been reported as done is taken to have failed. */
const SAVE_MS = 4000;
/** Each edit of a longer document would cost too much to follow. */
const MAX_LINES = 50000;

/** @type {WeakMap<vscode.TextDocument, Saves>} */
const followed = new WeakMap();
/** @type {Map<string, {asked: Save, next?: Save}>} The questions on the screen, by file. */
const questions = new Map();

/** @type {string | undefined} */
let lastCause;

/** A fault that every save meets is told once. @param {unknown} error */
function complainOnce(error) {
	if (text.cause(error) !== lastCause) {
		text.complain(error);
	}
	lastCause = text.cause(error);
}

/**
 * @param {vscode.TextDocument} document
 * @param {string[]} options
 * @param {string[]} texts In pairs: before and after.
 * @returns {Promise<{changes: Change[], pending: Change[], automation?: boolean}>}
 */
function tell(document, options, texts) {
	const marked = texts.map((body) => (document.encoding === "utf8bom" ? "\ufeff" : "") + body);
	const lengths = marked.slice(0, -1).map((body) => String(Buffer.byteLength(body)));
	return program.run("saved", [...options, "--", document.uri.fsPath, ...lengths], { input: marked.join("") });
}

/**
 * The answer applies to the two texts of this save, whatever the file holds by then. Returns whether
 * there was anything to ask.
 * @param {vscode.TextDocument} document @param {Save} save
 */
async function ask(document, save) {
	const { changes, pending } = await tell(document, ["--dry-run"], [save.original, save.saved]);
	const [first, ...others] = changes.filter((change) => change.action !== "flag");
	// It has been joined to an earlier write, or builds on one, and the two need a review.
	const joined = pending.find((change) => change.held && !change.key);
	const subject = first ?? joined;
	if (!subject) {
		return false;
	}
	await vscode.commands.executeCommand("hostgate.refresh");
	const more = others.length ? ` and ${others.length} more` : "";
	// Only an error stays on the screen until it is answered.
	const answer = await vscode.window.showErrorMessage(
		`Keep the edit to ${text.name(subject)}${more}? It was not typed, and ${text.label(subject.says)}.`,
		...(first ? ["Approve", "Review"] : ["Review"]));
	if (answer === "Review") {
		await vscode.commands.executeCommand("hostgate.showList");
	} else if (answer === "Approve") {
		const done = await tell(document, [], [save.original, save.saved]);
		await vscode.commands.executeCommand("hostgate.refresh");
		if (!done.changes.length && !questions.get(document.uri.fsPath)?.next) {
			text.complain("nothing was approved, since that edit is no longer pending as it was");
		}
	}
	return true;
}

/**
 * A file has one question at a time. Of the edits that come meanwhile, the last is asked about next.
 * @param {vscode.TextDocument} document @param {Save} save
 */
async function askInTurn(document, save) {
	const file = document.uri.fsPath;
	const open = questions.get(file);
	if (open) {
		open.next = save;
		return;
	}
	for (let asked = /** @type {Save | undefined} */ (save); asked; asked = questions.get(file)?.next) {
		questions.set(file, { asked });
		const wasShown = await ask(document, asked).catch(complainOnce);
		// A slow save is reported twice: when it is overdue, and when it ends.
		if (wasShown && isDeepStrictEqual(questions.get(file)?.next, asked)) {
			break;
		}
	}
	questions.delete(file);
}

/** "Save As" fills an empty file with the text of a new document. @param {Stretch} stretch */
function wasTypedUntitled({ before, after }) {
	return !before && vscode.workspace.textDocuments.some((document) =>
		document.isUntitled && followed.get(document)?.journal.isTypedFromNothing(after));
}

/** The saves of one document. Its calls to hostgate are made one after the other. */
class Saves {
	#document;
	#queue = Promise.resolve();
	#automation = true;
	/** @type {string | undefined} What the save under way started from. */
	#original;
	/** The text that hostgate expects. */
	#told = "";
	#allTyped = true;
	/** @type {NodeJS.Timeout | undefined} */
	#overdue;

	/** @param {vscode.TextDocument} document */
	constructor(document) {
		this.#document = document;
		this.journal = new Journal(document);
	}

	/** Resolves once the file may be written. */
	before() {
		const deadline = Date.now() + PATIENCE_MS;
		// To the editor a save has failed if the watcher takes a new file away at once.
		clearTimeout(this.#overdue);
		this.#overdue = setTimeout(() => this.#allTyped || askInTurn(this.#document, this.#save()), SAVE_MS);
		const told = this.#enqueue(async () => {
			// The editor writes the text that it has when this ends, and the person may type on.
			let version;
			do {
				await this.journal.complete();
				version = this.#document.version;
				await this.#announce(this.journal.take(), this.#document.getText());
			} while (this.#automation && version !== this.#document.version && Date.now() < deadline);
		});
		return Promise.race([told, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]).then(() => {});
	}

	after() {
		clearTimeout(this.#overdue);
		return this.#enqueue(async () => {
			await this.#announceLateEdits();
			const save = this.#save();
			const [allTyped, open] = [this.#allTyped, questions.get(this.#document.uri.fsPath)];
			[this.#original, this.#allTyped] = [undefined, true];
			if (!this.#automation) {
				return;
			}
			await tell(this.#document, [], [save.saved, save.saved]);
			if (!allTyped) {
				askInTurn(this.#document, save);
			} else if (open?.asked.saved === save.original) {
				// They have typed on top of the edit in question, and a yes is to cover both.
				open.asked.saved = save.saved;
			}
		});
	}

	/** @returns {Save} */
	#save() {
		return { original: this.#original ?? this.#told, saved: this.#told };
	}

	/**
	 * The editor writes the text of some moment after before(). It then calls the document clean
	 * even if more keys have come, so only the file says which of its texts was written.
	 */
	async #announceLateEdits() {
		if (!this.#automation) {
			return;
		}
		const file = this.#document.uri.fsPath;
		const bytes = await fs.promises.readFile(file, { encoding: "utf8", flag: READ_PLAINLY }).catch(() => undefined);
		const written = bytes?.replace(/^\ufeff/, "");
		if (written === this.#told) {
			return;
		}
		await this.journal.complete();
		let late = written === undefined ? [] : this.journal.takeUpTo(written);
		// The watcher has been quicker, and has held what was written.
		if (!late.length && !this.#document.isDirty) {
			late = this.journal.take();
		}
		if (late.length) {
			await this.#announce(late, late[late.length - 1].after);
		}
	}

	/** @param {Stretch[]} stretches @param {string} result The text that they lead to. */
	async #announce(stretches, result) {
		const own = stretches.filter((stretch) => stretch.typed || wasTypedUntitled(stretch));
		const texts = own.flatMap(({ before, after }) => [before, after]);
		const wereAllTyped = this.#allTyped && own.length === stretches.length;
		if (texts.at(-1) !== result) {
			texts.push(result, result);
		}
		this.#original ??= stretches[0]?.before;
		this.#told = result;
		// If hostgate cannot be told, the question is what brings the text back.
		this.#allTyped = false;
		this.#automation = true;
		this.#automation = Boolean((await tell(this.#document, ["--before"], texts)).automation);
		this.#allTyped = wereAllTyped;
	}

	/** @param {() => Promise<void>} work */
	#enqueue(work) {
		this.#queue = this.#queue.then(work).catch(complainOnce);
		return this.#queue;
	}
}

/** @param {vscode.TextDocument} document */
function follow(document) {
	const isFile = document.uri.scheme === "file" || document.isUntitled;
	if (isFile && document.lineCount <= MAX_LINES && !followed.has(document)) {
		followed.set(document, new Saves(document));
	}
}

function watch() {
	const { languages, window, workspace } = vscode;
	workspace.textDocuments.forEach(follow);
	return vscode.Disposable.from(
		workspace.onDidOpenTextDocument(follow),
		workspace.onDidChangeTextDocument((event) => followed.get(event.document)?.journal.edited(event)),
		window.onDidChangeTextEditorSelection(({ textEditor, kind }) => followed.get(textEditor.document)?.journal.moved(kind)),
		languages.registerCompletionItemProvider({ scheme: "file" }, {
			provideCompletionItems: (document) => void followed.get(document)?.journal.askedForCompletions(),
		}),
		workspace.onWillSaveTextDocument((event) => event.waitUntil(followed.get(event.document)?.before() ?? Promise.resolve())),
		workspace.onDidSaveTextDocument((document) => followed.get(document)?.after()),
	);
}

module.exports = { watch };
