/* context.c: opening what a command needs, and meeting the daemon. */
#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/cli.h"
#include "guard/program.h"
#include "ipc/message.h"
#include "os/mount_table.h"
#include "os/process.h"

#include <inttypes.h>

int cli_policy(struct context *cx)
{
	if (cx->policy)
		return 0;
	int status = dirs_find(&cx->dirs, &cx->arena, &cx->err);

	return status < 0 ? status : policy_load(&cx->policy, &cx->dirs, NULL, &cx->err);
}

int cli_ledger(struct context *cx, bool create)
{
	if (cx->ledger)
		return 0;
	int status = dirs_find(&cx->dirs, &cx->arena, &cx->err);

	if (status < 0)
		return status;
	status = ledger_open(&cx->ledger, cx->dirs.state, create, &cx->err);
	/* Not is_sandboxed, which would drop the locks of any other connection in this process. */
	cx->sandboxed = (status < 0 || ledger_is_read_only(cx->ledger)) && process_is_confined();
	return status;
}

static const char *behind_mounts(struct context *cx, const char *path)
{
	struct strings roots = { 0 };
	struct error ignored; /* Whatever needs the list reports its damage. */

	if (cx->dirs.state)
		roots_read(&roots, cx->dirs.state, &cx->arena, &ignored);
	return roots_translate(&roots, path, &cx->arena);
}

int cli_follow(struct context *cx, const char *path)
{
	int status = follow_path(cx->ledger, path, &cx->err);

	if (status >= 0)
		status = follow_all(cx->ledger, &cx->err);
	return status < 0 ? status : 0;
}

int cli_resolve(struct context *cx, const char *path, const char **out)
{
	const char *known = path, *rest = "";

	for (;;) {
		scoped(drop_mem) char *real = realpath(*known ? known : ".", NULL);

		if (real) {
			const char *found = behind_mounts(cx, arena_strdup(&cx->arena, real));

			*out = path_clean(&cx->arena, path_join(&cx->arena, found, rest));
			return 0;
		}
		if (!*known || streq(known, "/") || (errno != ENOENT && errno != ENOTDIR))
			return error_set(&cx->err, errno, "cannot find %s",
					 *known ? path : "the current folder");
		rest = path_join(&cx->arena, path_base(known), rest);
		known = path_dir(&cx->arena, known);
	}
}

int cli_registration(struct context *cx, const char *dir, struct registration *out)
{
	const char *path = "";
	int status = dirs_find(&cx->dirs, &cx->arena, &cx->err);

	if (status == 0)
		status = cli_resolve(cx, dir ? dir : ".", &path);
	if (status < 0)
		return status;
	status = cli_ledger(cx, false);
	if (status == -ENOENT && cx->sandboxed && getenv("HOSTGATE_RUN"))
		return error_say(
			&cx->err, EPERM,
			"this is inside hostgate run, where your changes are all in effect and "
			"nothing can be listed or decided. The person reviews them outside");
	if (status == 0 && !cx->sandboxed)
		status = cli_follow(cx, path);
	if (status == 0 && registry_around(out, cx->ledger, path, &cx->arena) && out->active) {
		cx->root = out->root;
		return 0;
	}
	if (status == 0)
		status = ledger_check(cx->ledger, &cx->err);
	if (status < 0 && status != -ENOENT)
		return status;
	return error_say(&cx->err, ESRCH,
			 "%s is not in a registered workspace. To protect it, run there: "
			 "hostgate init",
			 path);
}

int cli_workspace(struct context *cx, const char *dir)
{
	struct registration registration = { 0 };

	if (cx->workspace)
		return 0;
	int status = cli_registration(cx, dir, &registration);

	if (status == 0)
		status = cli_policy(cx);
	if (status < 0)
		return status;
	return workspace_open(&cx->workspace, cx->ledger, cx->policy, &registration, &cx->err);
}

const char *cli_quote(struct context *cx, const char *word)
{
	scoped(buf_free) struct buf text = { 0 };

	text_shell(&text, word);
	return arena_strdup(&cx->arena, text.data);
}

const char *cli_git(struct context *cx)
{
	const char *name = "git", *program;
	struct error ignored;

	if (program_find(&program, &(struct strings){ &name, 1, 1 }, NULL, &cx->arena, &ignored) <
	    0)
		return NULL;
	return program;
}

void cli_close(struct context *cx)
{
	workspace_close(cx->workspace);
	ledger_close(cx->ledger);
	policy_free(cx->policy);
	arena_free(&cx->arena);
	*cx = (struct context){ 0 };
}

static int ask_daemon(struct context *cx, int timeout_ms)
{
	const char *root = cx->workspace ? workspace_registration(cx->workspace)->root : cx->root;
	struct strings answer = { 0 };
	int status = ipc_sync(&answer, cx->dirs.state, root ? root : "/", timeout_ms, &cx->arena);

	cx->daemon = status == 0 || status == -ETIMEDOUT;
	cx->watching = status == 0 && answer.len && streq(answer.at[0], "watching");
	cx->holes = (struct strings){ 0 };
	for (size_t i = 1; status == 0 && i < answer.len; i++)
		vec_push(&cx->arena, &cx->holes, answer.at[i]);
	return status;
}

void cli_sync(struct context *cx)
{
	fflush(stdout);
	ask_daemon(cx, IPC_LONG_WAIT_MS);
}

/* asked is what came of asking the daemon just before. */
static int refresh_here(struct context *cx, int asked)
{
	if (cx->sandboxed)
		return 0;
	int status = workspace_refresh(cx->workspace, cli_progress, &cx->err);

	if (asked == -ETIMEDOUT)
		ask_daemon(cx, IPC_BRIEF_WAIT_MS);
	return status;
}

int cli_refresh(struct context *cx)
{
	return refresh_here(cx, ask_daemon(cx, IPC_BRIEF_WAIT_MS));
}

/* Otherwise a file may be new without any event, and only a walk would find it. */
static bool raises_events(struct context *cx)
{
	struct mount_table table = { 0 };

	return mount_table_read(&table, 0, &cx->arena) == 0 &&
	       mount_table_is_local(&table, workspace_registration(cx->workspace)->root);
}

int cli_refresh_ledger(struct context *cx)
{
	const struct consultation all = { &reads_everything, .lists = true,
					  .progress = cli_progress };
	int asked = ask_daemon(cx, IPC_BRIEF_WAIT_MS);
	struct reach unused;

	if (!cx->watching || cx->sandboxed || !raises_events(cx) ||
	    !consult_reach(&unused, cx->workspace, &all, &cx->arena))
		return refresh_here(cx, asked);
	int status = registry_repair_roots(cx->ledger, &cx->err);

	return status < 0 ? status : workspace_stamp_renamed(cx->workspace, &cx->err);
}

struct guard_request cli_request(struct context *cx, char **words)
{
	struct guard_request request = { &cx->dirs, &cx->arena, &cx->err,
					 .progress = cli_progress };

	for (; *words; words++)
		vec_push(&cx->arena, &request.argv, *words);
	return request;
}

void cli_progress(const char *path, size_t files, uint64_t bytes, bool done)
{
	static int64_t next;
	static bool showing;
	scoped(arena_free) struct arena arena = { 0 };
	int64_t now = clock_steady();

	if (done && showing)
		fputs("\r\033[K", stderr);
	if (done || !next) {
		/* Work that ends within half a second needs no report. */
		next = done ? 0 : now + 500 * MILLISECOND;
		showing = false;
	} else if (now >= next && isatty(STDERR_FILENO)) {
		fprintf(stderr, "\rHashing %.40s: %zu files, %" PRIu64 " MiB\033[K",
			text_safe(&arena, path), files, bytes >> 20);
		next = now + 100 * MILLISECOND;
		showing = true;
	}
}

bool cli_interactive(void)
{
	return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}
