// Running hostgate, and the shapes of its answers. See JSON in hostgate(1).
"use strict";

const { execFile } = require("child_process");
const fs = require("fs");
const os = require("os");
const path = require("path");
const vscode = require("vscode");

/**
 * @typedef {object} Change
 * @property {string} id
 * @property {string} path
 * @property {string} key Empty for a whole file.
 * @property {"hold" | "gate" | "flag"} action
 * @property {"added" | "modified" | "deleted" | "returned"} kind
 * @property {boolean} held
 * @property {string} says
 * @property {string?} note
 * @property {string?} chain
 * @property {string[]} calls
 * @property {string} [label] The key as people write it.
 * @property {string} [diff] This and the rest come only where the content was asked for.
 * @property {{id: string, author: string, subject: string}?} [commit]
 * @property {{says: string, line: number}[]} [signals]
 */

/** @typedef {Change & {root: string}} Pending A change, with the workspace that it is in. */

const MAX_OUTPUT = 256 << 20;

/** The paths of the folders that are open. */
function folders() {
	return (vscode.workspace.workspaceFolders ?? [])
		.filter((folder) => folder.uri.scheme === "file")
		.map((folder) => folder.uri.fsPath);
}

/** @param {string} file @param {string} folder */
function isWithin(file, folder) {
	return path.relative(folder, file).split(path.sep)[0] !== "..";
}

/** The program that the person's own settings name. Neither PATH nor a workspace has a say. */
function locate() {
	const setting = vscode.workspace.getConfiguration("hostgate").inspect("path");
	const program = String(setting?.globalValue ?? setting?.defaultValue);
	if (!path.isAbsolute(program) || !fs.existsSync(program)) {
		throw new Error(`hostgate.path is not the full path of a program: ${program}. Run: hostgate setup`);
	}
	const real = fs.realpathSync(program);
	for (const folder of folders().filter(fs.existsSync)) {
		if (isWithin(program, folder) || isWithin(real, fs.realpathSync(folder))) {
			throw new Error(`${program} is in an open folder, so it is not run`);
		}
	}
	return real;
}

/** @param {string} name A path in hostgate's state folder. */
function inState(name) {
	const base = process.env.XDG_STATE_HOME;
	return path.join(base?.startsWith("/") ? base : path.join(os.homedir(), ".local/state"), "hostgate", name);
}

/**
 * Runs a command and returns its JSON. Status 1 only means that something is pending. After any
 * other failure, the error has what was printed as its "output".
 * @param {string} command
 * @param {string[]} words
 * @param {{cwd?: string, input?: string, env?: NodeJS.ProcessEnv}} options An id is looked for in the workspace around cwd.
 * @returns {Promise<any>}
 */
async function run(command, words, { cwd = "/", input = "", env } = {}) {
	const argv = [command, "--json", ...words];
	const program = locate();
	/** @type {string} */
	const output = await new Promise((resolve, reject) => {
		const child = execFile(program, argv, { cwd, env, maxBuffer: MAX_OUTPUT }, (error, stdout, stderr) => {
			if (error && error.code !== 1) {
				const cause = stderr.trim().replace(/^hostgate: /, "") || error.message;
				reject(Object.assign(new Error(cause), { output: stdout }));
			} else {
				resolve(stdout);
			}
		});
		// If it ends without reading, its status says why.
		child.stdin?.on("error", () => {}).end(input);
	});
	return JSON.parse(output);
}

/** Differs after every write to the ledger, and when the watcher starts or ends. It costs no process. */
function stamp() {
	return ["ledger.db", "ledger.db-wal", "roots", "shims", "run/daemon.alive"].map((name) => {
		try {
			const { mtimeMs, size } = fs.statSync(inState(name));
			return `${mtimeMs} ${size}`;
		} catch {
			return "";
		}
	}).join();
}

module.exports = { folders, inState, isWithin, locate, run, stamp };
