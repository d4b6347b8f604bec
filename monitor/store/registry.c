#include "store/registry.h"

#include "base/io.h"
#include "base/path.h"
#include "store/sql.h"

#define WORKSPACES                                                                        \
	"SELECT workspace.id, project, root, profile, active, paused_until, policy_seen," \
	" revision FROM workspace JOIN project ON project.id = project "

static struct registration read_workspace(struct query *query, struct arena *arena)
{
	struct registration registration = { .id = sql_integer(query) };

	registration.project = sql_integer(query);
	registration.root = sql_blob(query, arena).data;
	int profile = profile_parse(sql_blob(query, arena).data);

	registration.profile = profile < 0 ? PROFILE_DEFAULT : (enum profile)profile;
	registration.active = sql_integer(query);
	registration.paused_until = sql_integer(query);
	registration.policy_seen = sql_integer(query);
	registration.revision = sql_integer(query);

	scoped(sql_end) struct query ignored = sql_query(
		query->ledger, "SELECT path FROM ignored WHERE workspace = ?", V(registration.id));

	while (sql_row(&ignored))
		vec_push(arena, &registration.ignored, sql_blob(&ignored, arena).data);
	return registration;
}

void registry_list(struct registrations *out, struct ledger *ledger, struct arena *arena)
{
	scoped(sql_end) struct query query = sql_query(ledger, WORKSPACES "ORDER BY root");

	while (sql_row(&query))
		vec_push(arena, out, read_workspace(&query, arena));
}

bool registry_around(struct registration *out, struct ledger *ledger, const char *path,
		     struct arena *arena)
{
	struct registrations all = { 0 };
	bool found = false;

	registry_list(&all, ledger, arena);
	vec_each (registration, &all) {
		if (path_within(path, registration->root)) {
			*out = *registration;
			found = true;
		}
	}
	return found;
}

bool registry_get(struct registration *out, struct ledger *ledger, int64_t id, struct arena *arena)
{
	scoped(sql_end) struct query query =
		sql_query(ledger, WORKSPACES "WHERE workspace.id = ?", V(id));

	if (!sql_row(&query))
		return false;
	*out = read_workspace(&query, arena);
	return true;
}

static void list_roots(struct buf *out, struct ledger *ledger)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct registrations all = { 0 };

	registry_list(&all, ledger, &arena);
	vec_each (registration, &all)
		if (registration->active)
			buf_add(out, registration->root, strlen(registration->root) + 1);
	buf_addc(out, '\0');
}

/* Ends the batch. The list is written under its lock, which keeps two writers apart. */
static int publish(struct ledger *ledger, struct error *err)
{
	scoped(drop_mem) char *path = xasprintf("%s/" REGISTRY_ROOTS, ledger_state(ledger));
	scoped(buf_free) struct buf roots = { 0 };

	list_roots(&roots, ledger);
	int status = ledger_failed(ledger) ? 0 : io_save(path, buf_str(&roots), 0600, err);

	if (status < 0)
		ledger_abandon(ledger, status, err);
	return ledger_end(ledger, err);
}

int registry_repair_roots(struct ledger *ledger, struct error *err)
{
	scoped(drop_mem) char *path = xasprintf("%s/" REGISTRY_ROOTS, ledger_state(ledger));
	scoped(buf_free) struct buf wanted = { 0 };
	scoped(buf_free) struct buf present = { 0 };

	list_roots(&wanted, ledger);
	int status = ledger_check(ledger, err);

	if (status < 0)
		return status;
	if (io_load(&present, path, REGISTRY_MAX_ROOTS_BYTES, err) < 0)
		buf_resize(&present, 0);
	if (str_eq(buf_str(&present), buf_str(&wanted)))
		return 0;
	/* A ledger with no workspace may have lost them, and then the list keeps the guard up. */
	if (wanted.len == 1 && present.len > 1)
		return 0;
	ledger_lock(ledger);
	return publish(ledger, err);
}

int registry_save(struct ledger *ledger, struct registration *registration, struct error *err)
{
	const char *profile = profile_name(registration->profile);

	ledger_lock(ledger);
	if (!registration->project)
		registration->project =
			sql_run(ledger, "INSERT INTO project (profile) VALUES (?) RETURNING id",
				V(profile));
	sql_run(ledger, "UPDATE project SET profile = ? WHERE id = ?", V(profile),
		V(registration->project));
	if (!registration->id)
		registration->id = sql_run(
			ledger,
			"INSERT INTO workspace (project, root, active, paused_until, policy_seen)"
			" VALUES (?, ?, 0, 0, 0) RETURNING id",
			V(registration->project), V(registration->root));
	sql_run(ledger, "UPDATE workspace SET root = ?, active = ?, paused_until = ? WHERE id = ?",
		V(registration->root), V(registration->active), V(registration->paused_until),
		V(registration->id));
	sql_run(ledger, "DELETE FROM ignored WHERE workspace = ?", V(registration->id));
	vec_each (path, &registration->ignored)
		sql_run(ledger, "INSERT OR IGNORE INTO ignored VALUES (?, ?)", V(registration->id),
			V(*path));
	registry_revise(ledger, registration->id);
	return publish(ledger, err);
}

int registry_remove(struct ledger *ledger, const struct registration *registration,
		    struct error *err)
{
	scoped(drop_mem) char *notice = xasprintf(
		"%s/" REGISTRY_NOTICES "/%lld", ledger_state(ledger), (long long)registration->id);

	ledger_lock(ledger);
	sql_run(ledger, "DELETE FROM workspace WHERE id = ?", V(registration->id));
	sql_run(ledger, "DELETE FROM project WHERE id NOT IN (SELECT project FROM workspace)");
	unlink(notice);
	return publish(ledger, err);
}

int64_t registry_revision(struct ledger *ledger, int64_t workspace)
{
	return sql_run(ledger, "SELECT revision FROM workspace WHERE id = ?", V(workspace));
}

void registry_revise(struct ledger *ledger, int64_t workspace)
{
	sql_write(ledger,
		  "UPDATE workspace SET revision = revision + 1"
		  " WHERE project = (SELECT project FROM workspace WHERE id = ?)",
		  V(workspace));
}

void registry_set_policy_seen(struct ledger *ledger, int64_t workspace, int64_t since)
{
	sql_write(ledger, "UPDATE workspace SET policy_seen = ? WHERE id = ?", V(since),
		  V(workspace));
}
