#include "store/change.h"

#include "store/sql.h"

#include <ctype.h>
#include <endian.h>

#define SELECT_CHANGE "SELECT * FROM change LEFT JOIN hint USING (id, workspace) "

const char *change_state_name(enum change_state state)
{
	return (const char *[]){ "pending", "superseded", "approved", "rejected" }[state];
}

const char *change_kind_name(enum change_kind kind)
{
	return (const char *[]){ "added", "modified", "deleted", "returned" }[kind];
}

struct digest change_id(int64_t project, const char *path, const char *key,
			const struct digest *digest)
{
	uint64_t number = htole64((uint64_t)project);

	return digest_of({ (const char *)&number, sizeof(number) }, str_of(path), str_of(key),
			 digest_str(digest));
}

struct short_id change_short_id(const struct digest *id)
{
	struct short_id brief = { "" };

	memcpy(brief.text, digest_hex(id).text, sizeof(brief.text) - 1);
	return brief;
}

static struct hint read_hint(struct query *query, struct arena *arena)
{
	struct hint hint = { .agent = sql_text(query, arena) };

	hint.session = sql_text(query, arena);
	hint.tool = sql_text(query, arena);
	hint.call = sql_text(query, arena);
	hint.subject = sql_text(query, arena);
	return hint;
}

static struct change read_change(struct query *query, struct arena *arena)
{
	struct change change = { .id = sql_digest(query) };

	change.workspace = sql_integer(query);
	change.path = sql_blob(query, arena).data;
	change.key = sql_blob(query, arena).data;
	change.digest = sql_digest(query);
	change.state = (enum change_state)(sql_integer(query) & 3);
	change.kind = (enum change_kind)(sql_integer(query) & 3);
	change.time = sql_integer(query);
	change.rule = sql_blob(query, arena).data;
	change.seen_as = sql_blob(query, arena).data;
	change.shared = sql_text(query, arena);
	change.says = sql_blob(query, arena).data;
	change.note = sql_text(query, arena);
	change.chain = sql_text(query, arena);
	change.line = (unsigned)sql_integer(query);
	int trigger = trigger_parse(sql_blob(query, arena).data);
	int action = action_parse(sql_blob(query, arena).data);

	change.trigger = trigger < 0 ? TRIGGER_AMBIENT : (enum trigger)trigger;
	change.action = action < 0 ? ACTION_GATE : (enum action)action;
	change.tree = sql_integer(query);
	change.before = sql_text(query, arena);
	change.after = sql_text(query, arena);
	change.content = sql_digest(query);
	change.baseline = sql_digest(query);
	change.stand_in = sql_digest(query);
	change.held = sql_integer(query);
	change.renamed_to = sql_text(query, arena);
	change.contested = sql_integer(query);
	change.standing = sql_integer(query);
	change.rejected = sql_integer(query);
	change.streak = (int)sql_integer(query);
	change.parent = sql_digest(query);
	change.shown = sql_integer(query);
	change.hint_time = sql_integer(query);
	change.hint = read_hint(query, arena);
	return change;
}

void change_save(struct ledger *ledger, const struct change *c)
{
	sql_run(ledger,
		"INSERT OR REPLACE INTO change VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
		" ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		V(&c->id), V(c->workspace), V(c->path), V(c->key), V(&c->digest), V(c->state),
		V(c->kind), V(c->time), V(c->rule), V(c->seen_as), V(c->shared), V(c->says),
		V(c->note), V(c->chain), V(c->line), V(trigger_name(c->trigger)),
		V(action_name(c->action)), V(c->tree), V(c->before), V(c->after), V(&c->content),
		V(&c->baseline), V(&c->stand_in), V(c->held), V(c->renamed_to), V(c->contested),
		V(c->standing), V(c->rejected), V(c->streak), V(&c->parent), V(c->shown));
}

static int compare_danger(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	int order = strcmp(a->path, b->path);

	if (a->action != b->action)
		return (int)b->action - (int)a->action;
	if (a->trigger != b->trigger)
		return (int)b->trigger - (int)a->trigger;
	return order ? order : strcmp(a->key, b->key);
}

void changes_pending(struct changes *out, struct ledger *ledger, int64_t workspace,
		     struct arena *arena)
{
	scoped(sql_end) struct query query =
		sql_query(ledger, SELECT_CHANGE "WHERE workspace = ? AND state = 0", V(workspace));
	size_t start = out->len;

	while (sql_row(&query))
		vec_push(arena, out, read_change(&query, arena));
	if (out->len > start)
		qsort(out->at + start, out->len - start, sizeof(*out->at), compare_danger);
}

void changes_pending_at(struct changes *out, struct ledger *ledger, int64_t workspace,
			const char *path, struct arena *arena)
{
	scoped(sql_end) struct query query =
		sql_query(ledger, SELECT_CHANGE "WHERE workspace = ? AND path = ? AND state = 0",
			  V(workspace), V(path));

	while (sql_row(&query))
		vec_push(arena, out, read_change(&query, arena));
}

void changes_rejected(struct changes *out, struct ledger *ledger, int64_t workspace,
		      struct arena *arena)
{
	scoped(sql_end) struct query query =
		sql_query(ledger, SELECT_CHANGE "WHERE workspace = ? AND state = 3", V(workspace));

	while (sql_row(&query))
		vec_push(arena, out, read_change(&query, arena));
}

bool change_get(struct change *out, struct ledger *ledger, int64_t workspace,
		const struct digest *id, struct arena *arena)
{
	scoped(sql_end) struct query query = sql_query(
		ledger, SELECT_CHANGE "WHERE id = ? AND workspace = ?", V(id), V(workspace));

	if (!sql_row(&query))
		return false;
	*out = read_change(&query, arena);
	return true;
}

/* The digest that starts with hex and goes on with fill. */
static struct digest bound(const char *hex, unsigned char fill)
{
	struct digest digest;

	memset(&digest, fill, sizeof(digest));
	for (size_t i = 0; hex[i]; i++) {
		unsigned shift = i % 2 ? 0 : 4;
		unsigned value = (unsigned)(isdigit((unsigned char)hex[i])
						    ? hex[i] - '0'
						    : tolower((unsigned char)hex[i]) - 'a' + 10);

		digest.bytes[i / 2] =
			(unsigned char)((digest.bytes[i / 2] & ~(0xfU << shift)) | value << shift);
	}
	return digest;
}

int change_lookup(struct change *out, struct ledger *ledger, int64_t workspace, const char *hex,
		  struct arena *arena, struct error *err)
{
	size_t len = strspn(hex, "0123456789abcdefABCDEF");
	struct changes found = { 0 };

	if (hex[len] || len < 6 || len > 2 * sizeof(struct digest))
		return error_say(err, ENOENT, "'%s' is not a change's id", hex);
	struct digest low = bound(hex, 0), high = bound(hex, 0xff);
	/* Past changes count too, or a writer could swap in one whose id starts alike. */
	struct query query =
		sql_query(ledger,
			  SELECT_CHANGE "WHERE id BETWEEN ?1 AND ?2 AND ?3 IN (0, workspace)"
					" GROUP BY id LIMIT 2",
			  V(&low), V(&high), V(workspace));

	while (sql_row(&query))
		vec_push(arena, &found, read_change(&query, arena));
	sql_end(&query);
	if (ledger_failed(ledger))
		return ledger_check(ledger, err);
	if (!found.len)
		return error_say(err, ENOENT, "no change has the id %s", hex);
	if (found.len > 1)
		return error_say(err, ENOTUNIQ, "more than one id starts with %s: %s and %s", hex,
				 digest_hex(&found.at[0].id).text,
				 digest_hex(&found.at[1].id).text);
	*out = found.at[0];
	return 0;
}

void changes_mark_shown(struct ledger *ledger, const struct changes *changes)
{
	vec_each (change, changes)
		if (!change->shown && !digest_is_zero(&change->parent))
			sql_run(ledger,
				"UPDATE change SET shown = 1 WHERE id = ? AND workspace = ?",
				V(&change->id), V(change->workspace));
}
