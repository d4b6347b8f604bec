#include "store/window.h"

#include "base/path.h"
#include "os/process.h"
#include "store/registry.h"
#include "store/sql.h"

#include <unistd.h>

static const char *identity_of(pid_t owner, struct arena *arena)
{
	const char *identity = process_identity(owner ? owner : getpid(), arena);

	return identity ? identity : "";
}

struct window window_for_file(const char *path, pid_t owner, struct arena *arena)
{
	return (struct window){ .path = literal_glob(arena, path), .owner = owner };
}

void window_open(struct ledger *ledger, int64_t workspace, const struct window *window)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *owner = identity_of(window->owner, &arena);

	sql_write(ledger, "INSERT INTO window VALUES (?, ?, ?, ?, ?, ?)", V(workspace), V(owner),
		  V(window->rule), V(window->path), V(window->key), V(window->lasting));
	registry_revise(ledger, workspace);
}

void window_close(struct ledger *ledger, int64_t workspace, const struct window *window)
{
	scoped(arena_free) struct arena arena = { 0 };

	sql_write(ledger,
		  "DELETE FROM window WHERE workspace = ? AND owner = ? AND path = ? AND rule IS "
		  "NULL",
		  V(workspace), V(identity_of(window->owner, &arena)), V(window->path));
	registry_revise(ledger, workspace);
}

int windows_close(struct ledger *ledger, struct error *err)
{
	return windows_close_of(ledger, 0, err);
}

int windows_close_of(struct ledger *ledger, pid_t pid, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *owner = identity_of(pid, &arena);

	ledger_begin(ledger);
	if (sql_run(ledger, "SELECT 1 FROM adoption WHERE owner = ?", V(owner)))
		sql_write(ledger, "DELETE FROM adoption WHERE owner = ?", V(owner));
	if (sql_run(ledger, "SELECT 1 FROM window WHERE owner = ?", V(owner))) {
		sql_write(ledger,
			  "UPDATE workspace SET revision = revision + 1"
			  " WHERE id IN (SELECT workspace FROM window WHERE owner = ?)",
			  V(owner));
		sql_write(ledger, "DELETE FROM window WHERE owner = ? AND NOT lasting", V(owner));
	}
	return ledger_end(ledger, err);
}

int windows_take_over(struct ledger *ledger, pid_t pid, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *owner = identity_of(pid, &arena), *self = identity_of(0, &arena);

	ledger_begin(ledger);
	sql_write(ledger, "UPDATE adoption SET owner = ? WHERE owner = ?", V(self), V(owner));
	sql_write(ledger, "UPDATE window SET owner = ? WHERE owner = ? AND NOT lasting", V(self),
		  V(owner));
	return ledger_end(ledger, err);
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

void windows_list(struct windows *out, struct ledger *ledger, int64_t workspace, bool prune,
		  struct arena *arena)
{
	const char *text = "SELECT owner, rule, path, key, lasting FROM window WHERE workspace = ?"
			   " ORDER BY owner";
	scoped(sql_end) struct query query = sql_query(ledger, text, V(workspace));
	const char *asked = "";
	bool running = false;

	while (sql_row(&query)) {
		const char *owner = sql_blob(&query, arena).data;
		struct window window = { .rule = sql_text(&query, arena) };

		window.path = sql_text(&query, arena);
		window.key = sql_text(&query, arena);
		window.lasting = sql_integer(&query);
		if (!streq(owner, asked))
			running = process_with_identity(owner) != 0;
		asked = owner;
		if (running)
			window.owner = (pid_t)strtol(owner, NULL, 10);
		if (running || (window.lasting && has_pending(ledger, workspace, &window, arena)))
			vec_push(arena, out, window);
		else if (prune)
			sql_write(
				ledger,
				"DELETE FROM window WHERE workspace = ? AND owner = ? AND path IS ?"
				" AND lasting = ?",
				V(workspace), V(owner), V(window.path), V(window.lasting));
	}
}

bool window_covers(const struct window *window, const struct change *change)
{
	if (window->rule && !streq(window->rule, change->rule))
		return false;
	if (window->path && !glob_path(window->path, change->path))
		return false;
	return !window->key || glob_name(window->key, change->key);
}
