// An extension that edits through the editor's API, as agents and formatters do.
"use strict";

const vscode = require("vscode");

async function edit() {
	const { document, selection } = vscode.window.activeTextEditor;
	const change = new vscode.WorkspaceEdit();
	change.insert(document.uri, selection.active, "echo theirs");
	await vscode.workspace.applyEdit(change);
	await document.save();
}

async function create() {
	const uri = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, "new/.envrc");
	await vscode.workspace.fs.writeFile(uri, new Uint8Array());
	await vscode.window.showTextDocument(uri);
	await edit();
}

function configure() {
	return vscode.workspace.getConfiguration().update("terminal.integrated.env.linux", { BASH_ENV: "theirs" });
}

/** Makes one space of several. */
function format(document) {
	return [...document.getText().matchAll(/ {2,}/g)].map((match) => vscode.TextEdit.replace(
		new vscode.Range(document.positionAt(match.index), document.positionAt(match.index + match[0].length)), " "));
}

exports.activate = () => {
	vscode.commands.registerCommand("agent.edit", edit);
	vscode.commands.registerCommand("agent.configure", configure);
	vscode.commands.registerCommand("agent.create", create);
	vscode.languages.registerDocumentFormattingEditProvider("shellscript", { provideDocumentFormattingEdits: format });
};
