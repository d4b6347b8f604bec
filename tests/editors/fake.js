// As much of VS Code as the extension needs, with the screen as plain data, for extension_test.js.
"use strict";

const Module = require("module");

const nothing = () => ({ dispose() {} });

/** What is on the screen, and how the next dialogs are answered. */
const screen = {
	items: {}, tabs: [], messages: [], dialogs: [], terminals: [], selection: [], tree: undefined,
	answer: () => true,
};
const commands = new Map();
const settings = new Map();
let provider;

class Uri {
	static from(parts) {
		return Object.assign(new Uri(), parts);
	}
}

class TabInputText {
	constructor(uri) {
		this.uri = uri;
	}
}

async function openTab(uri) {
	screen.tabs.push({ input: new TabInputText(uri), text: provider.provideTextDocumentContent(uri) });
}

async function say(message, options, button) {
	if (!options?.modal) {
		screen.messages.push(message);
		return undefined;
	}
	screen.dialogs.push(message);
	return await screen.answer() ? button : undefined;
}

/** The last listener of each event, for a test to call. */
const listeners = {};

function withEvents(object) {
	const event = (name) => (listener) => nothing(listeners[name] = listener);
	return new Proxy(object, { get: (target, name) => target[name] ?? (String(name).startsWith("on") ? event(name) : undefined) });
}

const vscode = {
	Uri,
	TabInputText,
	TabInputTextDiff: class {},
	ThemeColor: class {},
	Disposable: class {
		static from = nothing;
	},
	EventEmitter: class {
		fire() {}
	},
	StatusBarAlignment: {},
	ProgressLocation: {},
	TextEditorSelectionChangeKind: { Keyboard: 1, Mouse: 2, Command: 3 },
	languages: { registerCompletionItemProvider: nothing },
	commands: {
		registerCommand: (name, run) => commands.set(name, run),
		executeCommand: (name, ...args) => (name === "vscode.diff" ? openTab(args[1]) : commands.get(name)?.(...args)),
	},
	workspace: withEvents({
		workspaceFolders: [],
		textDocuments: [],
		getConfiguration: (section) => ({
			get: (name) => settings.get(`${section}.${name}`),
			inspect: (name) => ({ globalValue: settings.get(`${section}.${name}`) }),
		}),
		createFileSystemWatcher: () => withEvents({ onDidChange: (listener) => (screen.written = listener) }),
		registerTextDocumentContentProvider: (_, given) => (provider = given),
	}),
	window: withEvents({
		state: { focused: false },
		createStatusBarItem: (id) => (screen.items[id] = {
			show() {
				this.visible = true;
			},
			hide() {
				this.visible = false;
			},
		}),
		createTreeView(_, { treeDataProvider }) {
			screen.tree = treeDataProvider;
			return withEvents({ selection: screen.selection });
		},
		createTerminal: (options) => ({ show: () => screen.terminals.push(options) }),
		showTextDocument: openTab,
		showErrorMessage: say,
		showWarningMessage: say,
		showInformationMessage: say,
		setStatusBarMessage: nothing,
		withProgress: (_, task) => task(undefined, { onCancellationRequested: nothing }),
		tabGroups: {
			get all() {
				return [{ tabs: screen.tabs, activeTab: screen.tabs.at(-1) }];
			},
			close: (tabs) => (screen.tabs = screen.tabs.filter((tab) => !tabs.includes(tab))),
		},
	}),
};

const load = Module._load;
Module._load = (name, ...more) => (name === "vscode" ? vscode : load(name, ...more));

module.exports = { listeners, screen, settings, vscode };
