#include "store/baseline.h"

#include "os/process.h"
#include "store/content.h"
#include "store/sql.h"

void baselines_at(struct baselines *out, struct ledger *ledger, int64_t workspace, const char *path,
		  struct arena *arena)
{
	scoped(sql_end) struct query query =
		sql_query(ledger,
			  "SELECT key, digest, content, value, rule, seen_as, home, shared, says,"
			  " trigger, removal FROM baseline WHERE workspace = ? AND path = ?",
			  V(workspace), V(path));

	while (sql_row(&query)) {
		struct baseline baseline = { .path = path, .key = sql_blob(&query, arena).data };

		baseline.digest = sql_digest(&query);
		baseline.content = sql_digest(&query);
		baseline.value = sql_text(&query, arena);
		baseline.rule = sql_blob(&query, arena).data;
		baseline.seen_as = sql_blob(&query, arena).data;
		baseline.home = sql_blob(&query, arena).data;
		baseline.shared = sql_text(&query, arena);
		baseline.says = sql_blob(&query, arena).data;
		int trigger = trigger_parse(sql_blob(&query, arena).data);
		int removal = action_parse(sql_blob(&query, arena).data);

		baseline.trigger = trigger < 0 ? TRIGGER_AMBIENT : (enum trigger)trigger;
		baseline.removal = removal < 0 ? ACTION_NONE : (enum action)removal;
		vec_push(arena, out, baseline);
	}
}

struct digest baseline_digest(struct ledger *ledger, int64_t workspace, const char *path,
			      const char *key)
{
	scoped(sql_end) struct query query = sql_query(
		ledger, "SELECT digest FROM baseline WHERE workspace = ? AND path = ? AND key = ?",
		V(workspace), V(path), V(key));

	return sql_row(&query) ? sql_digest(&query) : (struct digest){ { 0 } };
}

void baseline_save(struct ledger *ledger, int64_t workspace, const struct baseline *b)
{
	sql_write(ledger,
		  "INSERT OR REPLACE INTO baseline VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		  V(workspace), V(b->path), V(b->key), V(&b->digest), V(&b->content), V(b->value),
		  V(b->rule), V(b->seen_as), V(b->home), V(b->shared), V(b->says),
		  V(trigger_name(b->trigger)), V(b->removal ? action_name(b->removal) : "none"));
}

void baseline_drop(struct ledger *ledger, int64_t workspace, const char *path, const char *key)
{
	sql_write(ledger, "DELETE FROM baseline WHERE workspace = ? AND path = ? AND key = ?",
		  V(workspace), V(path), V(key));
}

bool known_get(struct known *out, struct ledger *ledger, int64_t workspace, const char *path)
{
	scoped(sql_end) struct query query =
		sql_query(ledger, "SELECT safe, clean FROM known WHERE workspace = ? AND path = ?",
			  V(workspace), V(path));

	*out = (struct known){ 0 };
	if (!sql_row(&query))
		return false;
	out->safe = sql_digest(&query);
	out->clean = sql_digest(&query);
	return true;
}

static void release_known(struct ledger *ledger, const struct known *known)
{
	content_release(ledger, &known->safe);
	if (!digest_eq(&known->safe, &known->clean))
		content_release(ledger, &known->clean);
}

void known_save(struct ledger *ledger, int64_t workspace, const char *path,
		const struct known *known)
{
	struct known old;

	known_get(&old, ledger, workspace, path);
	sql_write(ledger, "INSERT OR REPLACE INTO known VALUES (?, ?, ?, ?)", V(workspace), V(path),
		  V(&known->safe), V(&known->clean));
	release_known(ledger, &old);
}

void known_add(struct ledger *ledger, int64_t workspace, const char *path)
{
	struct known known;

	if (!known_get(&known, ledger, workspace, path))
		sql_write(ledger, "INSERT OR IGNORE INTO known VALUES (?, ?, ?, ?)", V(workspace),
			  V(path), V(&known.safe), V(&known.clean));
}

void known_drop(struct ledger *ledger, int64_t workspace, const char *path)
{
	struct known old;

	if (!known_get(&old, ledger, workspace, path))
		return;
	sql_write(ledger, "DELETE FROM known WHERE workspace = ? AND path = ?", V(workspace),
		  V(path));
	release_known(ledger, &old);
}

bool baselines_at_least(struct ledger *ledger, int64_t workspace, int count)
{
	return sql_run(ledger, "SELECT 1 FROM baseline WHERE workspace = ? LIMIT 1 OFFSET ?",
		       V(workspace), V(count - 1));
}

void baseline_protections(struct strings *out, struct ledger *ledger, int64_t workspace,
			  struct arena *arena)
{
	scoped(sql_end) struct query query = sql_query(
		ledger,
		"SELECT DISTINCT path FROM baseline WHERE workspace = ? AND removal IN (?, ?)",
		V(workspace), V(action_name(ACTION_GATE)), V(action_name(ACTION_HOLD)));

	while (sql_row(&query))
		vec_push(arena, out, sql_blob(&query, arena).data);
}

void baseline_paths(struct strings *out, struct ledger *ledger, int64_t workspace,
		    struct arena *arena)
{
	scoped(sql_end) struct query query =
		sql_query(ledger,
			  "SELECT path FROM baseline WHERE workspace = ?1"
			  " UNION SELECT path FROM known WHERE workspace = ?1"
			  " UNION SELECT path FROM change WHERE workspace = ?1 AND state = 0",
			  V(workspace));

	while (sql_row(&query))
		vec_push(arena, out, sql_blob(&query, arena).data);
}

bool stored_seal_get(struct stored_seal *out, struct ledger *ledger, int64_t workspace,
		     const char *path)
{
	scoped(sql_end) struct query query =
		sql_query(ledger,
			  "SELECT digest, manifest, verified * (boot = ?) FROM seal"
			  " WHERE workspace = ? AND path = ?",
			  V(process_boot_id()), V(workspace), V(path));

	*out = (struct stored_seal){ 0 };
	if (!sql_row(&query))
		return false;
	out->digest = sql_digest(&query);
	out->manifest = sql_digest(&query);
	out->verified = sql_integer(&query);
	return true;
}

void stored_seal_save(struct ledger *ledger, int64_t workspace, const char *path,
		      const struct stored_seal *seal)
{
	struct stored_seal old;

	stored_seal_get(&old, ledger, workspace, path);
	sql_write(ledger, "INSERT OR REPLACE INTO seal VALUES (?, ?, ?, ?, ?, ?)", V(workspace),
		  V(path), V(&seal->digest), V(&seal->manifest), V(process_boot_id()),
		  V(seal->verified));
	if (!digest_eq(&old.manifest, &seal->manifest))
		content_release(ledger, &old.manifest);
}
