// The list in the side bar, and the state and the count in the status bar.
"use strict";

const vscode = require("vscode");
const { FIXES } = require("./fixes");
const places = require("./places");
const rows = require("./rows");
const text = require("./text");

/** @typedef {import("./places").Place} Place */
/** @typedef {import("./questions").Question} Question */
/** @typedef {import("./rows").Row} Row */

const FOCUS = "hostgate.showList";
const FOCUS_TRIES = 20;
const FOCUS_RETRY_MS = 100;
const WARNING = new vscode.ThemeColor("statusBarItem.warningBackground");

/** @implements {vscode.TreeDataProvider<Row>} */
class List {
	/** @type {Row[]} */
	#rows = [];
	/** @type {vscode.EventEmitter<void>} */
	#changed = new vscode.EventEmitter();
	onDidChangeTreeData = this.#changed.event;
	view = vscode.window.createTreeView("hostgate.changes", { treeDataProvider: this, canSelectMany: true });
	#state = vscode.window.createStatusBarItem("state", vscode.StatusBarAlignment.Left, 1);
	#counter = vscode.window.createStatusBarItem("count", vscode.StatusBarAlignment.Left);

	constructor() {
		this.#state.name = "hostgate: State";
		this.#state.text = "$(loading~spin) hostgate";
		this.#state.show();
		this.#counter.name = "hostgate: Changes";
		this.#counter.command = FOCUS;
	}

	/** @param {Place[]} all @param {Question[]} questions */
	show(all, questions) {
		this.#showState(all);
		this.#showCount(all.flatMap((place) => place.changes), questions);
		const latest = rows.build(all, questions);
		// While the editor redraws, it cannot say which row was clicked. So it does that no more than needed.
		if (JSON.stringify(latest) !== JSON.stringify(this.#rows)) {
			this.#rows = latest;
			this.#changed.fire();
		}
	}

	/** @param {Place[]} all */
	#showState(all) {
		const problem = places.worst(all);
		const item = this.#state;
		item.backgroundColor = problem && problem.fix !== "register" ? WARNING : undefined;
		if (!problem) {
			item.text = all.length ? "$(shield) hostgate: protected" : "$(shield) hostgate: no folder";
			item.tooltip = all.length ? "Changes to automation wait for your review." : undefined;
			item.command = FOCUS;
			return;
		}
		const { title } = FIXES[problem.fix];
		const where = all.length > 1 && problem.fix !== "watch" ? `${places.nameOf(problem.place)} ` : "";
		item.text = `$(workspace-untrusted) hostgate: ${where}${problem.state}`;
		item.tooltip = `${problem.says}\nClick: ${title}`;
		item.command = { command: "hostgate.fix", title, arguments: [problem.fix, problem.place.root] };
	}

	/** @param {import("./program").Pending[]} changes @param {Question[]} questions */
	#showCount(changes, [question]) {
		const urgent = question || changes.some((change) => change.action !== "flag");
		this.#counter.text = question ? `${question.command} is waiting` : `${changes.length} to review`;
		this.#counter.backgroundColor = urgent ? WARNING : undefined;
		this.#counter[question || changes.length ? "show" : "hide"]();
		this.view.badge = { value: changes.length, tooltip: `${text.count(changes)} to review` };
	}

	/** The view's own command gives no row the focus if the view has never been drawn. */
	async focus() {
		await vscode.commands.executeCommand("hostgate.changes.focus");
		for (let tries = 0; this.#rows.length && tries < FOCUS_TRIES; tries++) {
			try {
				await this.view.reveal(this.#rows[0], { focus: true, select: false });
				return;
			} catch {
				// It is still being drawn, and no event tells when that ends.
				await new Promise((resolve) => setTimeout(resolve, FOCUS_RETRY_MS));
			}
		}
	}

	/** Only rows at the top are ever revealed. */
	getParent() {
		return undefined;
	}

	/** @param {Row} [parent] */
	getChildren(parent) {
		return parent ? parent.children : this.#rows;
	}

	/** @param {Row} row */
	getTreeItem({ id, label, description, tooltip, icon, changes, children }) {
		const { Expanded, None } = vscode.TreeItemCollapsibleState;
		return Object.assign(new vscode.TreeItem(label, children.length ? Expanded : None), {
			id,
			description,
			tooltip,
			iconPath: new vscode.ThemeIcon(icon),
			contextValue: changes.length ? "hostgate.changes" : undefined,
			// With arguments, a click would fail while the editor redraws.
			command: { command: "hostgate.openSelection", title: "Open" },
		});
	}

	dispose() {
		vscode.Disposable.from(this.view, this.#state, this.#counter, this.#changed).dispose();
	}
}

module.exports = { List };
