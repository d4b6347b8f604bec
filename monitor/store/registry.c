#include "store/registry.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "store/sql.h"

#define WORKSPACES                                                                        \
	"SELECT workspace.id, project, root, profile, active, paused_until, policy_seen," \
	" revision, kind, identity, former, git_dir, prefix, since"                       \
	" FROM workspace JOIN project ON project.id = project"                            \
	" LEFT JOIN folder ON folder.workspace = workspace.id "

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
	registration.kind = (enum workspace_kind)sql_integer(query);
	registration.identity = sql_blob(query, arena).data;
	registration.former = sql_blob(query, arena).data;
	registration.git_dir = sql_blob(query, arena).data;
	registration.prefix = sql_blob(query, arena).data;
	registration.since = sql_integer(query);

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

struct registration *registrations_around(const struct registrations *all, const char *path)
{
	struct registration *found = NULL;

	vec_each (registration, all)
		if (path_within(path, registration->root))
			found = registration;
	return found;
}

bool registry_around(struct registration *out, struct ledger *ledger, const char *path,
		     struct arena *arena)
{
	struct registrations all = { 0 };

	registry_list(&all, ledger, arena);
	const struct registration *found = registrations_around(&all, path);

	if (found)
		*out = *found;
	return found != NULL;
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
	vec_each (registration, &all) {
		const char *words[] = { registration->root, registration->identity,
					registration->former };

		for (size_t i = 0; registration->active && i < countof(words); i++)
			if (*words[i])
				buf_add(out, words[i], strlen(words[i]) + 1);
	}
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

static void store(struct ledger *ledger, struct registration *registration)
{
	const char *profile = profile_name(registration->profile);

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
	if (!registration->since)
		registration->since = clock_wall();
	sql_run(ledger, "INSERT OR REPLACE INTO folder VALUES (?, ?, ?, ?, ?, ?, ?)",
		V(registration->id), V(registration->kind), V(registration->identity),
		V(registration->former), V(registration->git_dir), V(registration->prefix),
		V(registration->since));
	sql_run(ledger, "DELETE FROM ignored WHERE workspace = ?", V(registration->id));
	vec_each (path, &registration->ignored)
		sql_run(ledger, "INSERT OR IGNORE INTO ignored VALUES (?, ?)", V(registration->id),
			V(*path));
	registry_revise(ledger, registration->id);
}

int registry_save(struct ledger *ledger, struct registration *registration, struct error *err)
{
	ledger_lock(ledger);
	store(ledger, registration);
	return publish(ledger, err);
}

int registry_save_both(struct ledger *ledger, struct registration *first,
		       struct registration *second, struct error *err)
{
	ledger_lock(ledger);
	store(ledger, first);
	store(ledger, second);
	return publish(ledger, err);
}

int registry_remove(struct ledger *ledger, const struct registration *registration,
		    struct error *err)
{
	scoped(drop_mem) char *notice = xasprintf(
		"%s/" REGISTRY_NOTICES "/%lld", ledger_state(ledger), (long long)registration->id);

	ledger_lock(ledger);
	sql_run(ledger, "DELETE FROM workspace WHERE id = ?", V(registration->id));
	/* A vacant path, or a worktree that is left out, does not keep a project alive. */
	sql_run(ledger,
		"DELETE FROM workspace WHERE project = ?1 AND NOT EXISTS ("
		"  SELECT 1 FROM workspace LEFT JOIN folder ON folder.workspace = workspace.id"
		"  WHERE project = ?1 AND kind IS NOT ?2 AND (active OR kind IS NOT ?3))",
		V(registration->project), V(WORKSPACE_VACANT), V(WORKSPACE_WORKTREE));
	sql_run(ledger, "DELETE FROM project WHERE id NOT IN (SELECT project FROM workspace)");
	unlink(notice);
	return publish(ledger, err);
}

bool registry_lock(struct ledger *ledger, const struct registration *registration)
{
	ledger_lock(ledger);
	return registry_revision(ledger, registration->id) == registration->revision;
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
