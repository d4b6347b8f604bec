// What has happened to a document since it was saved, and which of that the person typed.
"use strict";

const crypto = require("crypto");
const vscode = require("vscode");
const typed = require("./typed");

/** @typedef {{before: string, after: string, typed: boolean}} Stretch Edits in a row, of one kind. */

/** A key's move of the cursor is reported right after its edit. A later one is another key's. */
const CURSOR_MS = 250;
const POLL_MS = 5;
const MAX_STRETCHES = 8;
const MAX_REMEMBERED = 20000;

/** @param {string} text */
function digest(text) {
	return crypto.createHash("sha256").update(text).digest("base64");
}

class Journal {
	#document;
	/** The text as of the last event. */
	#text;
	/** @type {Stretch[]} */
	#stretches = [];
	/** @type {Map<string, Stretch>} The stretch that has led through each text, by the text's digest. */
	#passed = new Map();
	/** @type {(Stretch & {atCursor: boolean}) | undefined} It may yet prove to be typed. */
	#latest;
	#editTime = 0;
	/** Each edit that is not typed starts an era. Undo and redo count as typing only within one. */
	#era = 0;
	#lastEra = 0;
	/** @type {Map<string, number>} The era of each text that the document has had, by its digest. */
	#eras = new Map();
	/** Whether the person has put the cursor where it is, typed there, and asked for completions there. */
	#cursor = { placed: false, typing: false, asked: false };

	#lastWasTyped = false;
	/** A first edit looks just like a reload, until the document is said to be dirty. */
	#mayBeReload = false;

	/** @param {vscode.TextDocument} document */
	constructor(document) {
		this.#document = document;
		this.#text = document.getText();
		this.#eras.set(digest(this.#text), this.#era);
	}

	/** @param {vscode.TextDocumentChangeEvent} event */
	edited({ contentChanges: changes, reason }) {
		if (!changes.length) {
			this.#mayBeReload &&= !this.#document.isDirty;
			return;
		}
		this.#catchUp();
		// A new document has no file to reload, and is never said to have become dirty.
		this.#mayBeReload = !this.#document.isDirty && !this.#document.isUntitled;
		const [before, after] = [this.#text, this.#document.getText()];
		const editor = vscode.window.activeTextEditor;
		const latest = { before, after, typed: false, atCursor: false };
		if (reason) {
			latest.typed = this.#eras.get(digest(after)) === this.#era;
		} else if (editor?.document === this.#document && vscode.window.state.focused) {
			const edit = { before, changes, selections: offsets(before, editor.selections) };
			latest.atCursor = typed.isAtCursor(edit);
			latest.typed = typed.isOneKey(edit) || typed.completes(edit, this.#cursor) ||
				(this.#cursor.placed && typed.rearranges(edit));
		}
		if (!latest.typed && this.#lastWasTyped) {
			latest.typed = typed.tidies(this.#document, before, after);
		}
		this.#cursor.typing = latest.typed;
		this.#cursor.asked = false;
		this.#text = after;
		this.#latest = latest;
		this.#editTime = Date.now();
	}

	/** @param {vscode.TextEditorSelectionChangeKind | undefined} kind */
	moved(kind) {
		const { Keyboard, Command } = vscode.TextEditorSelectionChangeKind;
		const latest = this.#latest;
		const byEdit = latest && Date.now() - this.#editTime < CURSOR_MS;
		if (byEdit && latest.atCursor && kind === Keyboard) {
			latest.typed = true;
		}
		this.#cursor.typing = Boolean(byEdit && latest.typed);
		if (kind) {
			this.#cursor.placed = kind !== Command;
		}
		if (!byEdit) {
			this.#cursor.asked = false;
		}
		this.#settle();
	}

	askedForCompletions() {
		this.#cursor.asked = true;
	}

	/** What tells a key from any other edit comes in later events. Resolves once they are here or overdue. */
	async complete() {
		const start = Date.now();
		const inDoubt = () => this.#mayBeReload || (this.#latest?.atCursor && !this.#latest.typed);
		while (inDoubt() && Date.now() - Math.min(start, this.#editTime) < CURSOR_MS) {
			await new Promise((resolve) => setTimeout(resolve, POLL_MS));
		}
	}

	/** Returns the stretches since the last call. They lead to the present text. */
	take() {
		this.#catchUp();
		this.#passed.clear();
		return this.#stretches.splice(0);
	}

	/**
	 * Returns the stretches since the last call that lead to a text, or none if the document never had it.
	 * @param {string} text
	 * @returns {Stretch[]}
	 */
	takeUpTo(text) {
		this.#catchUp();
		const through = this.#passed.get(digest(text));
		if (!through || !this.#stretches.includes(through)) {
			return [];
		}
		const taken = this.#stretches.splice(0, this.#stretches.indexOf(through));
		taken.push({ ...through, after: text });
		through.before = text;
		if (through.after === text) {
			this.#stretches.shift();
		}
		return taken;
	}

	/** Whether all of the present text was typed, and is this. @param {string} text */
	isTypedFromNothing(text) {
		this.#catchUp();
		const [only, ...more] = this.#stretches;
		return only?.typed && !more.length && !only.before && only.after.trimEnd() === text.trimEnd();
	}

	/** A reload is nobody's edit, whatever its shape, and nothing before it is going to be saved. */
	#catchUp() {
		this.#settle();
		if (this.#mayBeReload) {
			this.#mayBeReload = this.#lastWasTyped = this.#cursor.typing = false;
			this.#stretches = [];
			this.#era = ++this.#lastEra;
			this.#eras.set(digest(this.#text), this.#era);
		}
	}

	#settle() {
		const latest = this.#latest;
		if (!latest) {
			return;
		}
		this.#latest = undefined;
		this.#lastWasTyped = latest.typed;
		const last = this.#stretches.at(-1);
		if (last?.typed === latest.typed) {
			last.after = latest.after;
		} else {
			this.#stretches.push({ before: latest.before, after: latest.after, typed: latest.typed });
		}
		if (this.#stretches.length > MAX_STRETCHES) {
			const [first, second] = this.#stretches;
			this.#stretches.splice(0, 2, { before: first.before, after: second.after, typed: false });
		}
		if (this.#eras.size > MAX_REMEMBERED) {
			this.#eras.clear();
			this.#passed.clear();
		}
		const key = digest(latest.after);
		this.#passed.set(key, this.#stretches[this.#stretches.length - 1]);
		if (!latest.typed) {
			this.#era = this.#eras.get(key) ?? ++this.#lastEra;
		}
		this.#eras.set(key, this.#era);
	}
}

/**
 * The document has changed by now, so its own offsetAt would be wrong.
 * @param {string} text @param {readonly vscode.Selection[]} selections
 */
function offsets(text, selections) {
	const starts = [0];
	for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) {
		starts.push(at + 1);
	}
	const offset = (/** @type {vscode.Position} */ { line, character }) => starts[line] + character;
	return selections.map(({ start, end }) => ({ start: offset(start), end: offset(end) }));
}

module.exports = { Journal };
