"use strict";

const { configs } = require("@eslint/js");

const globals = ["Buffer", "clearInterval", "clearTimeout", "console", "performance", "process", "setInterval", "setTimeout"];

module.exports = [
	configs.recommended,
	{
		languageOptions: {
			sourceType: "commonjs",
			globals: Object.fromEntries(globals.map((name) => [name, "readonly"])),
		},
		rules: {
			curly: "error",
			eqeqeq: "error",
			"no-eval": "error",
			"no-shadow": "error",
			"no-var": "error",
			"prefer-const": "error",
			strict: "error",
		},
	},
];
