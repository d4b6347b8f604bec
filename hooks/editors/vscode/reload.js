// Keeping a document in step with a file that is held or released.
//
// The editor's watcher takes the exchange of a file for a creation and a deletion, and reports
// neither. A new time on the file makes the editor read it again. But if that comes in the same
// batch of events, it is dropped with them, so it is repeated until the document has the file's text.
"use strict";

const fs = require("fs");
const path = require("path");
const vscode = require("vscode");

/** A document in another encoding never compares equal. */
const MAX_TOUCHES = 30;
const MAX_BYTES = 4 << 20;
/** A writer could have put a FIFO in the file's place. */
const READ_PLAINLY = fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | fs.constants.O_NOFOLLOW;

/** @type {Map<string, {touches: number, agreed?: string}>} The files that have had changes. */
const files = new Map();

/** @param {string} text */
function plain(text) {
	return text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
}

/** Notes that these have been held, or are no longer pending. @param {import("./program").Pending[]} changes */
function expect(changes) {
	for (const change of changes) {
		files.set(path.join(change.root, change.path), { touches: 0 });
	}
}

/** @param {vscode.TextDocument} document */
async function catchUp(document) {
	const file = await fs.promises.realpath(document.uri.fsPath);
	const known = files.get(file);
	if (!known || known.touches === MAX_TOUCHES) {
		return;
	}
	const { ino, size, ctimeMs } = await fs.promises.lstat(file);
	const state = `${ino} ${ctimeMs} ${document.version}`;
	if (state === known.agreed) {
		return;
	}
	// With unsaved edits one new time is enough: by it the editor's save will notice the conflict.
	const comparable = !document.isDirty && size <= MAX_BYTES;
	if (comparable && plain(await fs.promises.readFile(file, { encoding: "utf8", flag: READ_PLAINLY })) === plain(document.getText())) {
		known.agreed = state;
	} else if (comparable || (!known.touches && !known.agreed)) {
		known.touches++;
		await fs.promises.lutimes(file, new Date(), new Date());
	}
}

function check() {
	const documents = files.size ? vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === "file") : [];
	// A file that is held whole may have gone, which the editor does notice.
	return Promise.allSettled(documents.map(catchUp));
}

module.exports = { READ_PLAINLY, check, expect };
