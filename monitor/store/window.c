#include "store/window.h"

#include "base/path.h"
#include "os/process.h"
#include "store/registry.h"
#include "store/sql.h"

#include <unistd.h>

static const char *own_identity(struct arena *arena)
{
	const char *identity = process_identity(getpid(), arena);

	return identity ? identity : "";
}

void window_open(struct ledger *ledger, int64_t workspace, const struct window *window)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *owner = own_identity(&arena);

	sql_run(ledger, "INSERT INTO window VALUES (?, ?, ?, ?, ?, ?)", V(workspace), V(owner),
		V(window->rule), V(window->path), V(window->key), V(window->lasting));
	registry_revise(ledger, workspace);
}

void windows_close(struct ledger *ledger)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *owner = own_identity(&arena);

	sql_run(ledger,
		"UPDATE workspace SET revision = revision + 1"
		" WHERE id IN (SELECT workspace FROM window WHERE owner = ?)",
		V(owner));
	sql_run(ledger, "DELETE FROM window WHERE owner = ? AND NOT lasting", V(owner));
}

static bool is_running(const char *owner, struct arena *arena)
{
	const char *identity = process_identity((pid_t)strtol(owner, NULL, 10), arena);

	return identity && streq(identity, owner);
}

static bool has_pending(struct ledger *ledger, int64_t workspace, const struct window *window,
			struct arena *arena)
{
	scoped(sql_end) struct query query = sql_query(
		ledger, "SELECT path FROM change WHERE workspace = ? AND state = 0 AND NOT held",
		V(workspace));

	while (window->path && sql_row(&query))
		if (glob_path(window->path, sql_blob(&query, arena).data))
			return true;
	return false;
}

void windows_list(struct windows *out, struct ledger *ledger, int64_t workspace,
		  struct arena *arena)
{
	struct query query = sql_query(ledger,
				       "SELECT rowid, owner, rule, path, key, lasting FROM window "
				       "WHERE workspace = ? ORDER BY owner",
				       V(workspace));
	struct {
		VEC(int64_t);
	} ended = { 0 };
	const char *asked = "";
	bool running = false;

	while (sql_row(&query)) {
		int64_t row = sql_integer(&query);
		const char *owner = sql_blob(&query, arena).data;
		struct window window = { .rule = sql_text(&query, arena) };

		window.path = sql_text(&query, arena);
		window.key = sql_text(&query, arena);
		window.lasting = sql_integer(&query);
		if (!streq(owner, asked))
			running = is_running(asked = owner, arena);
		window.attended = running;
		window.owner = (pid_t)strtol(owner, NULL, 10);
		if (running || (window.lasting && has_pending(ledger, workspace, &window, arena)))
			vec_push(arena, out, window);
		else
			vec_push(arena, &ended, row);
	}
	sql_end(&query);
	vec_each (row, &ended)
		sql_run(ledger, "DELETE FROM window WHERE rowid = ?", V(*row));
}

bool window_covers(const struct window *window, const char *rule, const char *path, const char *key)
{
	return (!window->rule || streq(window->rule, rule)) &&
	       (!window->path || glob_path(window->path, path)) &&
	       (!window->key || glob_name(window->key, key));
}
