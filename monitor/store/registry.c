#include "store/registry.h"

#include "base/io.h"
#include "base/path.h"
#include "store/sql.h"

static const char *const profiles[] = { "observe", "default", "strict" };

const char *profile_name(enum profile profile)
{
	return profiles[profile];
}

int profile_parse(const char *name)
{
	for (size_t i = 0; i < countof(profiles); i++)
		if (streq(name, profiles[i]))
			return (int)i;
	return -1;
}

#define WORKSPACES                                                                       \
	"SELECT workspace.id, project, root, profile, active, paused_until, policy_seen" \
	" FROM workspace JOIN project ON project.id = project "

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

static int write_roots(struct ledger *ledger, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf roots = { 0 };
	struct registrations all = { 0 };

	registry_list(&all, ledger, &arena);
	if (ledger_failed(ledger))
		return 0;
	vec_each (registration, &all)
		if (registration->active)
			buf_add(&roots, registration->root, strlen(registration->root) + 1);
	return io_save(path_join(&arena, ledger_state(ledger), REGISTRY_ROOTS), buf_str(&roots),
		       0600, err);
}

/* The list is written inside the transaction, whose lock keeps two writers apart. */
static int publish(struct ledger *ledger, struct error *err)
{
	int status = write_roots(ledger, err);

	if (status < 0)
		ledger_abandon(ledger, status, err);
	return ledger_end(ledger, err);
}

int registry_save(struct ledger *ledger, struct registration *registration, struct error *err)
{
	const char *profile = profile_name(registration->profile);

	ledger_begin(ledger);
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

	ledger_begin(ledger);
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
	sql_run(ledger,
		"UPDATE workspace SET revision = revision + 1"
		" WHERE project = (SELECT project FROM workspace WHERE id = ?)",
		V(workspace));
}

void registry_set_policy_seen(struct ledger *ledger, int64_t workspace, int64_t since)
{
	sql_run(ledger, "UPDATE workspace SET policy_seen = ? WHERE id = ?", V(since),
		V(workspace));
}
