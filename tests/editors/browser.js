// Chromium on a page of code-server, worked by test_vscode.py.
// usage: node browser.js COMMAND...   The command starts the server.
// Each line of input is a JSON list, an action and its arguments, and gets a line in answer.
"use strict";

const { spawn } = require("child_process");
const readline = require("readline");
const { chromium } = require("playwright-core");

const PATIENCE_MS = 90000;
const SOON_MS = 2000;

/** @param {import("playwright-core").Page} page */
function actions(page) {
	const find = (selector, hasText) => page.locator(selector, { hasText }).first();
	return {
		click: (selector, text) => find(selector, text).click(),
		see: (selector, text) => find(selector, text).waitFor(),
		soon: (selector) => find(selector).waitFor({ timeout: SOON_MS }).then(() => true, () => false),
		gone: (selector, text) => find(selector, text).waitFor({ state: "hidden" }),
		count: (selector) => page.locator(selector).count(),
		press: async (...keys) => {
			for (const key of keys) {
				await page.keyboard.press(key);
			}
		},
		type: (text, delay = 0) => page.keyboard.type(text, { delay }),
		fill: (selector, text) => find(selector).fill(text).then(() => null),
		screenshot: (path) => page.screenshot({ path }).then(() => null),
	};
}

/** Starts the server, and returns the address that it prints. */
async function serve([program, ...words]) {
	const server = spawn(program, words, { stdio: ["ignore", "pipe", "inherit"] });
	for await (const line of readline.createInterface({ input: server.stdout })) {
		const url = line.match(/http:\/\/127\.0\.0\.1:\d+\//);
		if (url) {
			server.stdout.resume();
			return url[0];
		}
	}
	throw new Error("the server ended");
}

async function main(command) {
	const [url, browser] = await Promise.all([
		serve(command),
		chromium.launch({ executablePath: "/usr/bin/chromium" }),
	]);
	const page = await browser.newPage({ viewport: { width: 1100, height: 520 }, permissions: ["clipboard-read", "clipboard-write"] });
	page.setDefaultTimeout(PATIENCE_MS);
	await page.goto(url);
	for await (const line of readline.createInterface({ input: process.stdin })) {
		const [action, ...words] = JSON.parse(line);
		const answer = await actions(page)[action](...words).then(
			(value) => ({ value: value ?? null }),
			async (error) => ({ error: `${error.message}\n${await page.locator("body").innerText()}` }),
		);
		console.log(JSON.stringify(answer));
	}
	await browser.close();
	process.exit();
}

main(process.argv.slice(2));
