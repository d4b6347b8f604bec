#include "base/io.h"
#include "base/path.h"
#include "cli/cli.h"
#include "git/lines.h"
#include "sandbox/proxy.h"

static const char *const state_names[] = {
	[RUN_RUNNING] = "running",
	[RUN_KEPT] = "kept",
	[RUN_INTERRUPTED] = "interrupted",
	[RUN_PROMOTING] = "promoting",
};

static void list_json(const struct runs *runs)
{
	struct json json = json_begin(stdout);

	json_open(&json, "runs", '[');
	vec_each (run, runs) {
		json_open(&json, NULL, '{');
		json_string(&json, "id", run->id);
		json_string(&json, "state", state_names[run_state(run)]);
		json_time(&json, "started", run->started);
		json_string(&json, "root", run->root);
		json_string(&json, "command", run->command);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_end(&json);
}

static void list_text(struct context *cx, const struct runs *runs)
{
	struct screen screen = screen_for(stdout);

	if (!runs->len)
		screen_say(&screen, "No run is kept or running.");
	vec_each (run, runs) {
		screen_say(&screen, "%s  %-11s  %.16s  %s", run->id, state_names[run_state(run)],
			   local_time(run->started, &cx->arena), run->root);
		screen_say(&screen, "  %.200s", run->command);
		const char *refused = run_is_live(run) ? run_refusals(cx, run) : "";

		if (!*refused)
			continue;
		screen_say(&screen, "  The proxy has refused %s.", refused);
		screen_hint(&screen, "  To allow one", "runs allow HOST %s", run->id);
	}
	run_print_unread(cx);
}

static bool is_meant(const struct run *run, const char *id, const char *here)
{
	if (!id)
		return path_within(here, run->root);
	return *id && skip_prefix(run->id, id);
}

/* With no id: the current workspace's run, if it has just one. */
static const struct run *choose(struct context *cx, const struct runs *runs, const char *id)
{
	const struct run *found = NULL;
	const char *here = "";
	size_t count = 0;

	if (!id && cli_resolve(cx, ".", &here) < 0)
		return NULL;
	vec_each (run, runs)
		if (is_meant(run, id, here)) {
			found = run;
			count++;
		}
	if (count == 1)
		return found;
	error_say(&cx->err, ENOENT, "%s %s%s. To list them: hostgate runs",
		  count ? "there are several runs" : "there is no run", id ? id : "here",
		  count && id ? "..." : "");
	return NULL;
}

static void show_diff_line(void *context, char origin, struct str line)
{
	static const enum style styles[128] = {
		['+'] = STYLE_GREEN, ['-'] = STYLE_RED, ['@'] = STYLE_CYAN
	};
	char start[] = { ' ', ' ', origin == '@' ? '\0' : origin, '\0' };
	struct pen pen = pen_begin(context, styles[(int)origin], start, "    ");

	pen_code(&pen, line);
	pen_end(&pen);
}

static const char *change_name(const struct run_difference *file)
{
	if (file->host.kind == FILE_ABSENT)
		return "added";
	return file->run.kind == FILE_ABSENT ? "deleted" : "changed";
}

static int difference_json(void *json, const struct run_difference *file, struct error *err)
{
	(void)err;
	json_open(json, NULL, '{');
	json_string(json, "path", file->path);
	json_string(json, "change", change_name(file));
	json_close(json, '}');
	return 0;
}

static bool has_notable_mode(const struct run_difference *file)
{
	if (file->host.kind == FILE_ABSENT)
		return file->run.mode & S_IXUSR;
	return file->run.kind != FILE_ABSENT && file->host.mode != file->run.mode;
}

static int difference_text(void *screen, const struct run_difference *file, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct pen pen = pen_begin(screen, STYLE_BOLD,
				   arena_printf(&arena, "%-8s", change_name(file)), "    ");

	pen_word(&pen, "", file->path);
	if (file->run.kind == FILE_LINK)
		pen_word(&pen, " ", "(link)");
	else if (file->run.kind == FILE_FOLDER)
		pen_word(&pen, " ", "(folder)");
	else if (has_notable_mode(file))
		pen_word(&pen, " ", arena_printf(&arena, "(mode %03o)", file->run.mode));
	pen_end(&pen);
	if (!file->has_bytes)
		screen_say(screen, "  It is too big to show, or cannot be read.");
	else if (memchr(file->before.data, 0, file->before.len) ||
		 memchr(file->after.data, 0, file->after.len))
		screen_say(screen, "  It is not text.");
	else
		return lines_diff(file->before, file->after, show_diff_line, screen, err);
	return 0;
}

static int diff(struct context *cx, const struct run *run)
{
	scoped(drop_fd) int claim = run_claim(run, &cx->err);
	struct screen screen = screen_for(stdout);
	struct run_diff how = { difference_text, &screen, .bytes = true };
	struct json json;
	int status = 0;

	if (claim < 0)
		return claim;
	if (cli_flag(cx, "json")) {
		json = json_begin(stdout);
		json_open(&json, "files", '[');
		how = (struct run_diff){ difference_json, &json, .bytes = false };
	}
	for (size_t i = 0; status == 0 && i < run->folders.len; i++)
		status = run_diff(run, i, &how, &cx->err);
	if (cli_flag(cx, "json")) {
		json_close(&json, ']');
		json_end(&json);
	}
	return status;
}

static int drop(struct context *cx, const struct run *run)
{
	struct screen screen = screen_for(stdout);
	int status = run_discard(run, &cx->err);

	if (status < 0)
		return status;
	if (status == 1)
		screen_say(&screen,
			   "Run %s is still going. What has landed stays, and the rest will be "
			   "dropped when it ends.",
			   run->id);
	else
		screen_say(&screen, "Dropped run %s.", run->id);
	return 0;
}

static int allow(struct context *cx, const struct run *run, const char *host)
{
	struct screen screen = screen_for(stdout);
	int status = proxy_allow(run, host, &cx->err);

	if (status == 0)
		screen_say(&screen, "Run %s may reach %s from now on.", run->id, host);
	return status;
}

static int dispatch(struct context *cx, int argc, char **argv)
{
	const char *verb = argc > 1 ? argv[1] : "list";
	bool allows = streq(verb, "allow") && argc > 2;
	bool takes_run =
		allows || streq(verb, "diff") || streq(verb, "promote") || streq(verb, "drop");
	struct runs runs = { 0 };
	int status = dirs_find(&cx->dirs, &cx->arena, &cx->err);

	if (status < 0)
		return status;
	if ((!takes_run && (!streq(verb, "list") || argc > 2)) || (!allows && argc > 3))
		return cli_misuse(cx, "usage: hostgate runs %s", cx->command->usage);
	run_list(&runs, cx->dirs.state, &cx->arena);
	if (!takes_run) {
		if (cli_flag(cx, "json"))
			list_json(&runs);
		else
			list_text(cx, &runs);
		return EXIT_FINE;
	}
	const struct run *run = choose(cx, &runs, argv[allows ? 3 : 2]);

	if (!run)
		return -ENOENT;
	if (allows)
		return allow(cx, run, argv[2]);
	if (streq(verb, "diff"))
		return diff(cx, run);
	return streq(verb, "drop") ? drop(cx, run) : run_promote(cx, run);
}

const struct subcommand runs_command = {
	.name = "runs",
	.usage = "[--json] [list | diff [ID] | promote [ID] | drop [ID] | allow HOST [ID]]",
	.summary = "List, compare, promote or drop the work of sandboxed runs",
	.details = "All of them also work on a run that is still going, and allow lets such a run\n"
		   "reach one more host. Without an ID, they take the only run of the current\n"
		   "workspace.",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.most = 3,
	.decides_with = (const char *const[]){ "promote", "drop", "allow", NULL },
	.run = dispatch,
};
