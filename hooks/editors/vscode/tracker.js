// Knowing when to ask hostgate again, so that what is shown is never stale.
"use strict";

const pages = require("./pages");
const places = require("./places");
const program = require("./program");
const reload = require("./reload");

/** @typedef {import("./program").Pending} Pending */

/** A pause runs out with no sign. */
const WATCHED_MS = 20000;
/** Nor is there one when the watcher catches up, or of a write to a folder that the editor ignores. */
const UNWATCHED_MS = 3000;
/** Looks take at most one part in this of the time, if there is a reason for them and if not. */
const [SHARE, IDLE_SHARE] = [2, 20];

/** @param {Pending[]} changes @param {Pending[]} others */
function without(changes, others) {
	const key = (/** @type {Pending} */ change) => `${pages.keyOf(change)} ${change.held}`;
	const known = new Set(others.map(key));
	return changes.filter((change) => !known.has(key(change)));
}

class Tracker {
	/** @type {import("./places").Place[] | undefined} */
	places;
	#callback;
	#latest = Promise.resolve();
	#queued = false;
	#stamp = "";
	#written = false;
	#notBefore = Infinity;
	#notAfter = Infinity;

	/** @param {(found: import("./places").Place[], start: number) => void} callback Is called after each look. */
	constructor(callback) {
		this.#callback = callback;
	}

	/** Looks again. Calls that come while a look is under way share the next one. */
	refresh() {
		if (!this.#queued) {
			this.#queued = true;
			this.#latest = this.#latest.then(() => this.#look());
		}
		return this.#latest;
	}

	/** Notes a write to a file. Where the watcher runs, the ledger tells if it matters. */
	written() {
		this.#written ||= Boolean(this.places?.some((place) => place.unwatched));
	}

	/** Looks again if there is a reason to. @param {boolean} focused */
	async poll(focused) {
		const now = performance.now();
		if (now >= this.#notBefore && (this.#written || this.#stamp !== program.stamp() || (focused && now >= this.#notAfter))) {
			await this.refresh();
		}
	}

	async #look() {
		const start = performance.now();
		this.#queued = this.#written = false;
		this.#notBefore = Infinity;
		// Taken first, so that a write during the look leads to another.
		this.#stamp = program.stamp();
		const found = await places.load();
		const [before, after] = [this.places ?? [], found].map((all) => all.flatMap((place) => place.changes));
		const took = performance.now() - start;
		this.#notBefore = start + SHARE * took;
		this.#notAfter = start + Math.max(found.some((place) => place.unwatched) ? UNWATCHED_MS : WATCHED_MS, IDLE_SHARE * took);
		this.places = found;
		reload.expect([...without(after, before).filter(({ held }) => held), ...without(before, after)]);
		this.#callback(found, start);
	}
}

module.exports = { Tracker };
