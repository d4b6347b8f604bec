#include "cli/cli.h"
#include "report/show.h"
#include "report/terminal.h"

static void print_event(const struct screen *screen, const struct event *event)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct pen pen = pen_begin(screen, STYLE_FAINT, "", "      ");
	struct short_id id = change_short_id(&event->change);
	const char *what = arena_printf(&arena, "%-*s", event->path ? 9 : 0, event->what);

	pen_word(&pen, "", local_time(event->time, &arena));
	pen_style(&pen, STYLE_PLAIN);
	if (!digest_is_zero(&event->change))
		pen_word(&pen, "  ", id.text);
	pen_word(&pen, "  ", what);
	if (event->path)
		show_name(&pen, event->path, event->key);
	pen_style(&pen, STYLE_FAINT);
	if (event->detail && !(event->path && event->decision))
		pen_prose(&pen, " ", arena_printf(&arena, "(%s)", event->detail));
	if (event->path)
		pen_prose(&pen, " ",
			  arena_printf(&arena, "(by %s)", provenance_text(&event->by, &arena)));
	pen_end(&pen);
}

static void print_text(const struct events *events)
{
	scoped(page_close) struct page page;

	page_open(&page, stdout);
	vec_each (event, events)
		print_event(&page.screen, event);
}

static void print_json(const struct events *events)
{
	struct json json = json_begin(stdout);

	json_open(&json, "events", '[');
	vec_each (event, events) {
		json_open(&json, NULL, '{');
		json_time(&json, "time", event->time);
		json_string(&json, "what", event->what);
		json_id(&json, "id", &event->change);
		json_string(&json, "path", event->path);
		json_string(&json, "key", event->key);
		json_string(&json, "detail", event->detail);
		json_number(&json, "decision", event->decision);
		json_provenance(&json, "provenance", event->path ? &event->by : NULL);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_end(&json);
}

static int run(struct context *cx, int argc, char **argv)
{
	const char *count = cli_value(cx, "count");
	size_t limit = count ? strtoul(count, NULL, 10) : 0;
	struct registration registration = { 0 };
	struct events events = { 0 };

	(void)argc;
	if (count && (!limit || count[strspn(count, "0123456789")]))
		return cli_misuse(cx, "'%s' is not a number above 0", count);
	int status = cli_registration(cx, argv[1], &registration);

	if (status < 0)
		return status;
	history_list(&events, cx->ledger, registration.id, limit, &cx->arena);
	status = ledger_check(cx->ledger, &cx->err);
	if (status == 0)
		(cli_flag(cx, "json") ? print_json : print_text)(&events);
	return status;
}

const struct subcommand log_command = {
	.name = "log",
	.usage = "[-n N] [--json] [DIR]",
	.summary = "List what was held and decided, oldest first",
	.options =
		(const struct cli_option[]){
			{ .name = "count",
			  .letter = 'n',
			  .value = "N",
			  .help = "Only the latest N events" },
			JSON_OPTION,
			{ 0 },
		},
	.most = 1,
	.run = run,
};
