// Telling what the person typed from any other edit. The editor gives an edit no source, and marks
// only some keys as the keyboard's: not Backspace, Tab or a completion. Those go by their shape.
"use strict";

const vscode = require("vscode");

/**
 * @typedef {object} Edit One change of a document in the focused editor, with offsets into before.
 * @property {string} before
 * @property {readonly vscode.TextDocumentContentChangeEvent[]} changes
 * @property {{start: number, end: number}[]} selections As they were before it.
 */

/** White space, and what starts or ends a comment. */
const NO_WORDS = /^[\s#/*<!>;"-]*$/;
/** A character, perhaps with its closing bracket or quote, or a line break with its indentation. */
const ONE_KEY = /^(.|.["'`)\]}]|\s+)$/u;
/** A comment, a string with nothing to expand, a word or a sign. Not "," or ";". */
const TOKEN = /(?:#|\/\/).*\S|(["'])([^"'$`\\\n]*)\1|[\w./-]+|[^\s,;]/g;

/** @param {string} text @param {number} offset */
function lineStart(text, offset) {
	return offset > 0 ? text.lastIndexOf("\n", offset - 1) + 1 : 0;
}

/** The offset after the line's break. @param {string} text @param {number} offset */
function lineEnd(text, offset) {
	return text.indexOf("\n", offset) + 1 || text.length;
}

/** @param {vscode.TextDocumentContentChangeEvent} change */
function rangeOf({ rangeOffset, rangeLength }) {
	return { start: rangeOffset, end: rangeOffset + rangeLength };
}

/** Whether some part of it touches a selection, as all that a key does has to. @param {Edit} edit */
function isAtCursor({ changes, selections }) {
	return changes.map(rangeOf).some((range) =>
		selections.some(({ start, end }) => range.start <= end && start <= range.end));
}

/** A character that replaces the selection, or Backspace or Delete. @param {Edit} edit */
function isOneKey({ before, changes, selections }) {
	return changes.every((change) => {
		const range = rangeOf(change);
		const erases = !change.text && ONE_KEY.test(before.slice(range.start, range.end));
		return selections.some(({ start, end }) => start === range.start && end === range.end
			? !change.text || ONE_KEY.test(change.text)
			: erases && range.start <= start && end <= range.end);
	});
}

/** Deleting, indenting, commenting, copying or moving within the selected lines. @param {Edit} edit */
function rearranges({ before, changes, selections }) {
	const inserted = changes.map((change) => change.text).join("");
	return changes.every((change) => selections.some(({ start, end }) => {
		const range = rangeOf(change);
		const [first, last] = [lineStart(before, start), lineEnd(before, end)];
		const [above, below] = [lineStart(before, first - 1), lineEnd(before, last)];
		const beyond = before.slice(range.start, Math.min(first, range.end)) +
			before.slice(Math.max(last, range.start), range.end);
		const fromNearby = NO_WORDS.test(change.text) || before.slice(above, below).includes(change.text.trim());
		const touches = range.start < Math.max(last, end + 1) && first <= range.end;
		return above <= range.start && range.end <= below && fromNearby && inserted.includes(beyond.trim()) &&
			(touches || changes.length > 1);
	}));
}

/**
 * A completion replaces the word that is being typed, or comes where one was asked for.
 * @param {Edit} edit
 * @param {{typing: boolean, asked: boolean}} state Whether either has happened since the last edit.
 */
function completes({ before, changes, selections }, { typing, asked }) {
	return changes.every((change) => selections.some(({ start, end }) => {
		const range = rangeOf(change);
		const word = before.slice(range.start, range.end);
		if (start !== end || start < range.start || range.end < start || /\s/.test(word) || /^\s/.test(change.text)) {
			return false;
		}
		return range.start < start ? typing || asked : asked;
	}));
}

/** @param {string} text */
function trimmed(text) {
	return text.split("\n").map((line) => line.trimEnd()).join("\n").trimEnd();
}

/** @param {string} text */
function tokens(text) {
	return [...text.matchAll(TOKEN)].map(([token, quote, inside]) => (quote ? `"${inside}"` : token)).join("\n");
}

/**
 * Whether it is only the tidying that the editor is set to do as it saves.
 * @param {vscode.TextDocument} document @param {string} before @param {string} after
 */
function tidies(document, before, after) {
	const settings = vscode.workspace.getConfiguration(undefined, document);
	const trims = ["trimTrailingWhitespace", "insertFinalNewline", "trimFinalNewlines"];
	if (settings.get("editor.formatOnSave")) {
		return tokens(before) === tokens(after);
	}
	return trims.some((name) => settings.get(`files.${name}`)) && trimmed(before) === trimmed(after);
}

module.exports = { completes, isAtCursor, isOneKey, rearranges, tidies };
