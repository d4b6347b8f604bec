// Which edits the extension takes for typing, with the editor's events made up. Run by test_extension.py.
"use strict";

const assert = require("assert");
const Module = require("module");

const [Keyboard, Mouse, Command] = [1, 2, 3];
const settings = new Map();
const vscode = {
	TextEditorSelectionChangeKind: { Keyboard, Mouse, Command },
	window: { state: { focused: true } },
	workspace: { getConfiguration: () => settings },
};
const load = Module._load;
Module._load = (name, ...more) => (name === "vscode" ? vscode : load(name, ...more));
const { Journal } = require("../../hooks/editors/vscode/journal");

/** A document that is open and focused, with the cursor at the "|" of its text. */
class Editor {
	isDirty = false;

	constructor(marked, kind = Mouse) {
		const lines = marked.split("|")[0].split("\n");
		const cursor = { line: lines.length - 1, character: lines.at(-1).length };
		this.text = marked.replace("|", "");
		this.journal = new Journal(this);
		vscode.window.activeTextEditor = { document: this, selections: [{ start: cursor, end: cursor }] };
		this.journal.moved(kind);
	}

	getText() {
		return this.text;
	}

	/** Replaces the last place that has old. A reload leaves the document clean. */
	replace(old, text, { reason, reload } = {}) {
		const at = this.text.lastIndexOf(old);
		this.text = this.text.slice(0, at) + text + this.text.slice(at + old.length);
		this.journal.edited({ contentChanges: [{ rangeOffset: at, rangeLength: old.length, text }], reason });
		if (!reload && !this.isDirty) {
			this.isDirty = true;
			this.journal.edited({ contentChanges: [] });
		}
		return this;
	}

	move(kind) {
		this.journal.moved(kind);
		return this;
	}

	expect(...typed) {
		assert.deepStrictEqual(this.journal.take().map((stretch) => stretch.typed), typed);
		return this;
	}
}

const undo = { reason: 1 };

// A paste; the same text from the API; and an edit elsewhere, just before an arrow key.
new Editor("a\n|").replace("", "some words").move(Keyboard).expect(true);
new Editor("a\n|").replace("", "some words").move(undefined).move(Keyboard).expect(false);
new Editor("a|\nb\nc\n").replace("", "some words").move(Keyboard).expect(false);

// Deleting the cursor's line, but not another, nor where a command has put the cursor.
new Editor("one\ntw|o\nthree\n").replace("two\n", "").expect(true);
new Editor("one\n|two\nthree\n").replace("one\n", "").expect(false);
new Editor("one\ntw|o\nthree\n").replace("three\n", "").expect(false);
new Editor("one\ntw|o\nthree\n", Command).replace("two\n", "").expect(false);

// A reload has the shape of Backspace, and what is typed next must not take it in.
const reloaded = new Editor("#|a\n").replace("#", "", { reload: true });
reloaded.replace("", "b");
assert.strictEqual(reloaded.journal.take()[0].before, "a\n");

// Undo counts, but not when it brings back what was held.
new Editor("a|").replace("", "b").expect(true).replace("b", "", undo).expect(true);
const held = new Editor("a|\n").replace("", "theirs").expect(false);
held.isDirty = false;
held.replace("theirs", "", { reload: true }).replace("", "theirs", undo).expect(false);

// Formatting counts if it is switched on, follows typing, and wakes no comment or substitution.
const typing = () => new Editor("f( 'a' ) # g\n'$(h)'\n\n\n|").replace("", "x");
typing().replace("( 'a' )", "(\"a\");").expect(true, false);
settings.set("editor.formatOnSave", true);
typing().replace("( 'a' )", "(\"a\");").expect(true);
typing().replace("# g", "#\ng").expect(true, false);
typing().replace("'$(h)'", "\"$(h)\"").expect(true, false);
new Editor("f( a )\n\n\n|").replace("( a )", "(a)").expect(false);

// What was written is taken for typed only if the document had that very text.
const racing = new Editor("a|").replace("", "b");
assert.deepStrictEqual(racing.journal.takeUpTo("a theirs"), []);
assert.deepStrictEqual(racing.journal.takeUpTo("ab"), [{ before: "a", after: "ab", typed: true }]);

// The editor may have written any text on the way, and what came after it is left for the next save.
const overtaken = new Editor("a|\n\n\n").replace("a", "ab").move(Keyboard).replace("b", "bc").move(Keyboard);
overtaken.replace("", "theirs");
assert.deepStrictEqual(overtaken.journal.takeUpTo("ab\n\n\n"), [{ before: "a\n\n\n", after: "ab\n\n\n", typed: true }]);
overtaken.expect(true, false);
