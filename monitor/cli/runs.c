#include "base/io.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/run.h"
#include "git/lines.h"
#include "report/json.h"
#include "report/screen.h"
#include "sandbox/upper.h"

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

static void list_text(const struct runs *runs)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct screen screen = screen_for(stdout);

	if (!runs->len)
		screen_say(&screen, "No run is kept or running.");
	vec_each (run, runs) {
		screen_say(&screen, "%s  %-11s  %.16s  %s", run->id, state_names[run_state(run)],
			   local_time(run->started, &arena), run->root);
		screen_say(&screen, "  %.200s", run->command);
	}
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
		if (id ? *id && skip_prefix(run->id, id) : path_within(here, run->root) != NULL) {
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
	enum style style = origin == '+'   ? STYLE_GREEN
			   : origin == '-' ? STYLE_RED
			   : origin == '@' ? STYLE_CYAN
					   : STYLE_PLAIN;
	char start[] = { ' ', ' ', origin == '@' ? '\0' : origin, '\0' };
	struct pen pen = pen_begin(context, style, start, "    ");

	pen_code(&pen, line);
	pen_end(&pen);
}

static int show_bytes(struct screen *screen, const struct upper *upper, const struct item *item,
		      struct error *err)
{
	scoped(buf_free) struct buf before = { 0 };
	scoped(buf_free) struct buf after = { 0 };
	struct file_info info;

	if (folder_read_at(upper->host_fd, item->path, &info, &before) < 0 ||
	    upper_read(upper, item, &after) < 0)
		screen_say(screen, "  It is too big to show, or cannot be read.");
	else if (memchr(buf_str(&before).data, 0, before.len) ||
		 memchr(buf_str(&after).data, 0, after.len))
		screen_say(screen, "  It is not text.");
	else
		return lines_diff(buf_str(&before), buf_str(&after), show_diff_line, screen, err);
	return 0;
}

/* json is NULL for text. */
static int diff_item(struct context *cx, const struct upper *upper, const struct item *item,
		     const char *name, struct json *json)
{
	struct screen screen = screen_for(stdout);
	struct file_info host;

	folder_read_at(upper->host_fd, item->path, &host, NULL);
	if (upper_matches(upper, item, item->path, &host) && host.mode == item->info.mode)
		return 0;
	const char *what = host.kind == FILE_ABSENT	    ? "added"
			   : item->info.kind == FILE_ABSENT ? "deleted"
							    : "changed";

	if (json) {
		json_open(json, NULL, '{');
		json_string(json, "path", name);
		json_string(json, "change", what);
		json_close(json, '}');
		return 0;
	}
	struct pen pen =
		pen_begin(&screen, STYLE_BOLD, arena_printf(&cx->arena, "%-8s", what), "    ");

	pen_word(&pen, "", name);
	if (item->info.kind == FILE_LINK || item->info.kind == FILE_FOLDER)
		pen_word(&pen, " ", item->info.kind == FILE_LINK ? "(link)" : "(folder)");
	else if (item->info.kind != FILE_ABSENT &&
		 (host.kind == FILE_ABSENT ? item->info.mode & S_IXUSR
					   : host.mode != item->info.mode))
		pen_word(&pen, " ", arena_printf(&cx->arena, "(mode %03o)", item->info.mode));
	pen_end(&pen);
	return show_bytes(&screen, upper, item, &cx->err);
}

/* git's refs say more about a commit than its objects, logs and index do. */
static bool is_bookkeeping(const char *name)
{
	return glob_path("**/.git/objects/[0-9a-f][0-9a-f]/**", name) ||
	       glob_path("**/.git/objects/[0-9a-f][0-9a-f]", name) ||
	       glob_path("**/.git/**/logs/HEAD", name) || glob_path("**/.git/logs/refs/**", name) ||
	       glob_path("**/.git/index", name);
}

static int diff_layer(struct context *cx, const struct run *run, size_t index, struct json *json)
{
	const char *folder = run->folders.at[index];
	scoped(drop_fd) int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	scoped(upper_close) struct upper upper = { 0 };

	if (fd < 0)
		return error_set(&cx->err, errno, "cannot open %s", folder);
	int status = upper_open(&upper, run_layer(run, index, &cx->arena), fd, "", NULL, &cx->err);

	for (size_t i = 0; status == 0 && i < upper.items.len; i++) {
		const struct item *item = upper.items.at[i];
		const char *name = index ? path_join(&cx->arena, folder, item->path) : item->path;

		if (!is_bookkeeping(name + (*name == '/')))
			status = diff_item(cx, &upper, item, name, json);
	}
	return status;
}

static int diff(struct context *cx, const struct run *run)
{
	scoped(drop_fd) int claim = run_claim(run, &cx->err);
	struct json storage, *json = NULL;
	int status = claim < 0 ? claim : 0;

	if (status == 0 && cli_flag(cx, "json")) {
		storage = json_begin(stdout);
		json_open(json = &storage, "files", '[');
	}
	for (size_t i = 0; status == 0 && i < run->folders.len; i++)
		status = diff_layer(cx, run, i, json);
	if (json) {
		json_close(json, ']');
		json_end(json);
	}
	return status;
}

static int drop(struct context *cx, const struct run *run)
{
	struct screen screen = screen_for(stdout);
	scoped(drop_fd) int claim = run_claim(run, &cx->err);

	if (claim >= 0 && run_is_live(run)) {
		run_mark(run, RUN_MARK_DROPPED, true);
		screen_say(&screen, "Run %s is still going. Its work will be dropped when it ends.",
			   run->id);
		return 0;
	}
	int status = claim < 0 ? claim : run_drop(run, &cx->err);

	if (status == 0)
		screen_say(&screen, "Dropped run %s.", run->id);
	return status;
}

static int dispatch(struct context *cx, int argc, char **argv)
{
	const char *verb = argc > 1 ? argv[1] : "list";
	int (*act)(struct context *, const struct run *) = streq(verb, "diff")	    ? diff
							   : streq(verb, "promote") ? run_promote
							   : streq(verb, "drop")    ? drop
										    : NULL;
	struct runs runs = { 0 };
	int status = dirs_find(&cx->dirs, &cx->arena, &cx->err);

	if (status < 0)
		return status;
	if (!act && (!streq(verb, "list") || argc > 2))
		return cli_misuse(cx, "usage: hostgate runs %s", cx->command->usage);
	run_list(&runs, cx->dirs.state, &cx->arena);
	if (!act) {
		(cli_flag(cx, "json") ? list_json : list_text)(&runs);
		return EXIT_FINE;
	}
	const struct run *run = choose(cx, &runs, argv[2]);

	return run ? act(cx, run) : -ENOENT;
}

const struct subcommand runs_command = {
	.name = "runs",
	.usage = "[--json] [list | diff [ID] | promote [ID] | drop [ID]]",
	.summary = "List, compare, promote or drop the work of sandboxed runs",
	.details = "All of them also work on a run that is still going. Without an ID, they take\n"
		   "the only run of the current workspace.",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.most = 2,
	.run = dispatch,
};
