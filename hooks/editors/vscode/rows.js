// The rows of the list, as plain data: a place, then what it needs, its files and their keys.
"use strict";

const path = require("path");
const { FIXES } = require("./fixes");
const places = require("./places");
const text = require("./text");

/** @typedef {import("./program").Pending} Pending */

/**
 * @typedef {object} Row
 * @property {string} id A change's row has a new one when its content is replaced.
 * @property {string} label
 * @property {string} [description]
 * @property {string} tooltip
 * @property {string} icon
 * @property {Pending[]} changes All that it stands for.
 * @property {Row[]} children
 * @property {[string, ...string[]]} [command] What a click runs, unless that is to show the changes.
 */

const ICONS = { hold: "shield", gate: "lock", flag: "info" };
const ORDER = ["hold", "gate", "flag"];

/** @param {Pending} change @param {string} label @param {string} [folder] @returns {Row} */
function changeRow(change, label, folder) {
	return {
		id: `change ${change.id} ${change.root}`,
		label: text.label(label),
		description: [text.standing(change), folder].filter(Boolean).join(" · "),
		tooltip: `${text.name(change)}\n${text.story(change)}`,
		icon: ICONS[change.action],
		changes: [change],
		children: [],
	};
}

/** The list is narrow, so a name comes first and its folder last. @param {Pending[]} changes Of one file. @returns {Row} */
function fileRow(changes) {
	const [first] = changes;
	const { base, dir } = path.parse(first.path);
	if (changes.length === 1 && !first.key) {
		return changeRow(first, base, text.label(dir));
	}
	return {
		id: `file ${first.root}//${first.path}`,
		label: text.label(base),
		description: text.label(dir),
		tooltip: text.label(first.path),
		icon: "symbol-file",
		changes,
		children: changes.map((change) => changeRow(change, change.label || change.key || base)),
	};
}

/** @param {import("./places").Place} place @returns {Row} */
function placeRow(place) {
	const changes = [...place.changes].sort((a, b) => ORDER.indexOf(a.action) - ORDER.indexOf(b.action));
	/** @type {Map<string, Pending[]>} */
	const files = new Map(changes.map((change) => [change.path, []]));
	changes.forEach((change) => files.get(change.path)?.push(change));
	/** @type {Row[]} */
	const problems = [...new Set(place.problems.map(({ fix }) => fix))].map((fix) => ({
		id: `fix ${fix} ${place.root}`,
		label: FIXES[fix].title,
		tooltip: place.problems.filter((problem) => problem.fix === fix).map(({ says }) => says).join("\n"),
		icon: "play",
		changes: [],
		children: [],
		command: ["hostgate.fix", fix, place.root],
	}));
	return {
		id: `place ${place.root}`,
		label: places.nameOf(place),
		description: place.problems[0]?.state ?? "protected",
		tooltip: text.label(place.root),
		icon: problems.length ? "warning" : "pass",
		changes,
		children: [...problems, ...[...files.values()].map(fileRow)],
	};
}

/** @param {import("./questions").Question} question @returns {Row} */
function questionRow(question) {
	return {
		id: `question ${question.name}`,
		label: `${question.command} is waiting`,
		description: places.nameOf(question),
		tooltip: `It needs a review of ${text.count(question.changes)}.`,
		icon: "git-pull-request",
		changes: [],
		children: [],
		command: ["hostgate.showQuestion", question.name],
	};
}

/** @param {import("./places").Place[]} all @param {import("./questions").Question[]} questions */
function build(all, questions) {
	return [...questions.map(questionRow), ...all.map(placeRow)];
}

/** A file's row may be selected together with its keys. @param {readonly Row[]} rows */
function changesOf(rows) {
	return [...new Set(rows.flatMap((row) => row.changes))];
}

module.exports = { build, changesOf };
