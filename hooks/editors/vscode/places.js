// What hostgate says of the open folders: how well each is protected, and what is pending in it.
"use strict";

const path = require("path");
const vscode = require("vscode");
const program = require("./program");
const text = require("./text");

/**
 * @typedef {object} Problem A reason why a place is not protected.
 * @property {string} state A few words, for the status bar.
 * @property {string} says
 * @property {keyof typeof import("./fixes").FIXES} fix
 */

/**
 * @typedef {object} Place A workspace, or an open folder that is in none.
 * @property {string} root
 * @property {Problem[]} problems The worst first.
 * @property {import("./program").Pending[]} changes
 * @property {boolean} [unwatched] A write there does not reach the ledger until someone looks.
 */

/** From worst to least. */
const STATES = ["cannot tell", "not registered", "not watched", "paused", "only observing", "partly protected"];

/** @type {Record<string, Omit<Problem, "says">>} By the kind of hole that status reports. */
const HOLES = {
	daemon: { state: "not watched", fix: "watch" },
	paused: { state: "paused", fix: "resume" },
	observe: { state: "only observing", fix: "enforce" },
	shims: { state: "partly protected", fix: "setup" },
	setup: { state: "partly protected", fix: "setup" },
};

/** @param {Problem} a @param {Problem} b */
function bySeverity(a, b) {
	return STATES.indexOf(a.state) - STATES.indexOf(b.state);
}

/** The status of a workspace, or for a folder that is in none the list of workspaces. @param {string} folder */
async function status(folder) {
	// The editor's git is guarded by a setting, and its terminals by the shell, whatever PATH is here.
	const env = { ...process.env, PATH: `${program.inState("shims")}:${process.env.PATH}` };
	try {
		return await program.run("status", ["--", folder], { env });
	} catch (/** @type {any} */ error) {
		if (!error.output) {
			throw error;
		}
		return { ...JSON.parse(error.output), failure: text.cause(error) };
	}
}

/** @param {any} answer Of status. @returns {Place} */
function registered({ root, holes, changes, watching, failure }) {
	/** @type {Problem[]} */
	const problems = holes.map((/** @type {{kind: string, says: string}} */ { kind, says }) =>
		({ ...(HOLES[kind] ?? { state: "partly protected", fix: "explain" }), says: text.label(says) }));
	const git = [vscode.workspace.getConfiguration("git").get("path")].flat()[0];
	if (git !== program.inState("shims/git")) {
		problems.push({ state: "partly protected", says: "Source Control's git is not guarded.", fix: "setup" });
	}
	if (failure) {
		problems.push({ state: "cannot tell", says: failure, fix: "explain" });
	}
	return {
		root,
		problems: problems.sort(bySeverity),
		changes: changes.map((/** @type {import("./program").Change} */ change) => ({ ...change, root })),
		unwatched: !watching,
	};
}

/** A folder's place, and those of the workspaces below it. @param {string} folder @returns {Promise<Place[]>} */
async function look(folder) {
	try {
		const answer = await status(folder);
		if (answer.root) {
			return [registered(answer)];
		}
		/** @type {Place[]} */
		const found = [{
			root: folder,
			problems: [{ state: "not registered", says: "hostgate does not protect this folder yet.", fix: "register" }],
			changes: [],
		}];
		for (const root of answer.workspaces) {
			if (root !== folder && program.isWithin(root, folder)) {
				found.push(...await look(root));
			}
		}
		return found;
	} catch (error) {
		return [{ root: folder, problems: [{ state: "cannot tell", says: text.cause(error), fix: "explain" }], changes: [] }];
	}
}

/** Never fails: what cannot be found out is a problem of that place. */
async function load() {
	const found = (await Promise.all(program.folders().map(look))).flat();
	// Several folders may be in one workspace.
	return [...new Map(found.map((place) => [place.root, place])).values()];
}

/** @param {{root: string}} place */
function nameOf({ root }) {
	return text.label(path.basename(root) || root);
}

/** The worst problem of all, with its place. @param {Place[]} places */
function worst(places) {
	return places.flatMap((place) => place.problems.map((problem) => ({ ...problem, place }))).sort(bySeverity).at(0);
}

module.exports = { load, nameOf, worst };
