#include "cli/cli.h"
#include "report/terminal.h"
#include "store/content.h"

#include <unistd.h>

static int load(struct context *cx, const struct change *change, struct image *out)
{
	struct short_id id = change_short_id(&change->id);
	bool baseline = cli_flag(cx, "baseline");

	if (change->tree)
		return error_say(&cx->err, EISDIR,
				 "%s is an installed tree, whose files are not stored. See: "
				 "hostgate diff %s",
				 id.text, id.text);
	if (change->renamed_to && !baseline)
		return error_say(&cx->err, ENOENT, "%s could not be stored, and was renamed to %s",
				 id.text, change->renamed_to);
	bool stored = content_get(out, cx->ledger, baseline ? &change->baseline : &change->content,
				  &cx->arena);
	int status = ledger_check(cx->ledger, &cx->err);

	if (status < 0 || (stored && out->kind != FILE_ABSENT))
		return status;
	if (!baseline && change->kind == CHANGE_DELETED)
		return error_say(
			&cx->err, ENOENT,
			"%s is a deletion. To see what was there: hostgate show --baseline %s",
			id.text, id.text);
	if (baseline && stored)
		return error_say(&cx->err, ENOENT, "%s replaced no approved version", id.text);
	return error_say(&cx->err, ENOENT, "that version of %s is not stored", id.text);
}

static void print_json(const struct change *change, const struct image *image)
{
	struct json json = json_begin(stdout);

	json_change(&json, change, &(struct callees){ 0 });
	json_string(&json, "type", image->kind == FILE_LINK ? "link" : "file");
	json_number(&json, "mode", image->mode);
	json_bytes(&json, "content", image->bytes);
	json_end(&json);
}

static void print_escaped(const struct image *image)
{
	scoped(page_close) struct page page;

	page_open(&page, stdout);
	if (image->kind == FILE_LINK)
		screen_say(&page.screen, "A symbolic link to:");
	for (size_t at = 0, len; at < image->bytes.len; at += len + 1) {
		const char *line = image->bytes.data + at;
		const char *end = memchr(line, '\n', image->bytes.len - at);
		struct pen pen = pen_begin(&page.screen, STYLE_PLAIN, "", "");

		len = end ? (size_t)(end - line) : image->bytes.len - at;
		pen_code(&pen, (struct str){ line, len });
		pen_end(&pen);
	}
}

static int run(struct context *cx, int argc, char **argv)
{
	struct change change = { 0 };
	struct image image = { 0 };
	int status = choose_only_id(cx, argv[1], &change);

	(void)argc;
	if (status == 0)
		status = load(cx, &change, &image);
	if (status < 0)
		return status;
	if (cli_flag(cx, "json"))
		print_json(&change, &image);
	else if (isatty(STDOUT_FILENO))
		print_escaped(&image);
	else if (image.bytes.len)
		fwrite(image.bytes.data, 1, image.bytes.len, stdout);
	return EXIT_FINE;
}

const struct subcommand show_command = {
	.name = "show",
	.usage = "[--baseline] [--json] ID",
	.summary = "Print a change's file as the writer left it",
	.details = "Works for a change in any state. A pipe or file gets the exact bytes; on a\n"
		   "terminal, control and invisible characters are spelt out.",
	.options =
		(const struct cli_option[]){
			{ .name = "baseline",
			  .help = "Print the approved version that it replaced" },
			JSON_OPTION,
			{ 0 },
		},
	.least = 1,
	.most = 1,
	.run = run,
};
