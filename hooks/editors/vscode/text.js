// Keeping a workspace's text as text, wherever the editor shows it.
"use strict";

const vscode = require("vscode");

const HIDDEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
/** What follows this many blanks would be off the screen. */
const PADDING = /[ \t]{60,}/g;

/** @param {string} character */
function spell(character) {
	return `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`;
}

/**
 * Spells out invisible characters. The editor can mark them, but a workspace can turn that off.
 * @param {string} text
 */
function lines(text) {
	return text
		.replace(HIDDEN, (character) => ("\n\t".includes(character) ? character : spell(character)))
		.replace(PADDING, (blanks) => `<${blanks.length} blanks>`);
}

/**
 * Text for a label or a notification, where "[a](command:b)" would be a link and "$(a)" an icon.
 * @param {string} text
 */
function label(text) {
	return text.replace(HIDDEN, spell).replace(/([\]$])\(/g, "$1 (");
}

/** @param {import("./program").Change} change */
function name(change) {
	return label(change.key ? `${change.path} ${change.label ?? change.key}` : change.path);
}

/** When a change runs, through what, and what is odd about it. @param {import("./program").Change} change */
function story(change) {
	const { says, chain, note, commit, signals = [] } = change;
	const origin = commit && `From commit ${commit.id.slice(0, 12)} by ${commit.author}: ${commit.subject}`;
	const marks = signals.map((signal) => `Look closely: ${signal.line ? `line ${signal.line} of the file` : "it"} ${signal.says}.`);
	return [`This ${says}.`, chain && `Through: ${chain}`, note, origin, ...marks]
		.flatMap((line) => (line ? [label(line)] : []))
		.join("\n");
}

/** @param {import("./program").Change} change */
function standing(change) {
	return change.held ? "held" : { hold: "not held", gate: "gated", flag: "flagged" }[change.action];
}

/** As in "2 changes". @param {unknown[]} changes */
function count({ length }) {
	return `${length} change${length === 1 ? "" : "s"}`;
}

/** @param {unknown} error */
function cause(error) {
	return label(error instanceof Error ? error.message : String(error));
}

/** @param {unknown} error */
function complain(error) {
	vscode.window.showErrorMessage(`hostgate: ${cause(error)}`);
}

module.exports = { cause, complain, count, label, lines, name, standing, story };
