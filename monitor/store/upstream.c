#include "store/upstream.h"

#include "store/sql.h"

static void get_pasts(struct upstreams *out, struct ledger *ledger, int64_t project,
		      struct arena *arena)
{
	scoped(sql_end) struct query query = sql_query(
		ledger, "SELECT commits FROM past WHERE project = ? ORDER BY rowid", V(project));

	while (sql_row(&query)) {
		char *rest = arena_strdup(arena, sql_blob(&query, arena).data);
		struct past past = { 0 };

		for (const char *commit; (commit = strsep(&rest, " "));)
			vec_push(arena, &past.commits, commit);
		vec_push(arena, &out->pasts, past);
	}
}

void upstreams_get(struct upstreams *out, struct ledger *ledger, int64_t project,
		   struct arena *arena)
{
	const char *text =
		"SELECT name, address, branch, tip FROM followed WHERE project = ? ORDER BY name";

	*out = (struct upstreams){ 0 };
	get_pasts(out, ledger, project, arena);
	scoped(sql_end) struct query query = sql_query(ledger, text, V(project));

	while (sql_row(&query)) {
		struct followed followed = { .name = sql_blob(&query, arena).data };

		followed.address = sql_blob(&query, arena).data;
		followed.branch = sql_blob(&query, arena).data;
		followed.tip = sql_text(&query, arena);
		vec_push(arena, &out->followed, followed);
	}
}

void past_add(struct ledger *ledger, int64_t project, const struct past *past)
{
	scoped(buf_free) struct buf commits = { 0 };

	vec_each (commit, &past->commits)
		buf_printf(&commits, "%s%s", commits.len ? " " : "", *commit);
	sql_write(ledger, "INSERT OR IGNORE INTO past VALUES (?, ?)", V(project), V(commits.data));
}

void pasts_drop(struct ledger *ledger, int64_t project)
{
	sql_write(ledger, "DELETE FROM past WHERE project = ?", V(project));
}

void followed_save(struct ledger *ledger, int64_t project, const struct followed *followed)
{
	sql_write(ledger, "INSERT OR REPLACE INTO followed VALUES (?, ?, ?, ?, ?)", V(project),
		  V(followed->name), V(followed->address), V(followed->branch), V(followed->tip));
}

void followed_move(struct ledger *ledger, int64_t project, const struct followed *followed)
{
	sql_write(ledger,
		  "UPDATE followed SET tip = ? WHERE project = ? AND name = ? AND address = ?",
		  V(followed->tip), V(project), V(followed->name), V(followed->address));
}

void followed_drop(struct ledger *ledger, int64_t project, const char *name)
{
	sql_write(ledger, "DELETE FROM followed WHERE project = ? AND name = ?", V(project),
		  V(name));
}
