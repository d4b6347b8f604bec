#include "store/change.h"

#include "store/provenance.h"
#include "store/sql.h"

#include <assert.h>
#include <ctype.h>

#define SELECT_CHANGE                                               \
	"SELECT * FROM change LEFT JOIN hint USING (id, workspace)" \
	" LEFT JOIN change_provenance USING (id, workspace) "

/* A state is stored in three columns. Queries and indexes rely on these numbers. */
static const struct {
	int state;
	bool held, contested;
} columns[] = {
	[CHANGE_IN_PLACE] = { 0, false, false },
	[CHANGE_HELD] = { 0, true, false },
	[CHANGE_CONTESTED_IN_PLACE] = { 0, false, true },
	[CHANGE_CONTESTED_HELD] = { 0, true, true },
	[CHANGE_INCOMING] = { -1, false, false },
	[CHANGE_SUPERSEDED] = { 1, false, false },
	[CHANGE_APPROVED] = { 2, false, false },
	[CHANGE_APPROVED_HELD] = { 2, true, false },
	[CHANGE_REJECTED] = { 3, true, false },
};

static enum change_state state_of(int64_t state, bool held, bool contested)
{
	if (state == columns[CHANGE_SUPERSEDED].state)
		return CHANGE_SUPERSEDED;
	if (state == columns[CHANGE_REJECTED].state)
		return CHANGE_REJECTED;
	if (state == columns[CHANGE_APPROVED].state)
		return held ? CHANGE_APPROVED_HELD : CHANGE_APPROVED;
	if (contested)
		return held ? CHANGE_CONTESTED_HELD : CHANGE_CONTESTED_IN_PLACE;
	return held ? CHANGE_HELD : CHANGE_IN_PLACE;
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
	int64_t state = sql_integer(query);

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
	bool held = sql_integer(query);

	change.renamed_to = sql_text(query, arena);
	change.state = state_of(state, held, sql_integer(query));
	change.history.preexisting = sql_integer(query);
	change.history.rejected = sql_integer(query);
	change.history.streak = (int)sql_integer(query);
	change.parent = sql_digest(query);
	change.shown = sql_integer(query);
	change.hint_time = sql_integer(query);
	change.hint = read_hint(query, arena);
	struct provenance by = provenance_read(query, arena);

	if (by.evidence != EVIDENCE_NONE)
		change.by = memcpy(arena_new(arena, struct provenance), &by, sizeof(by));
	return change;
}

void change_save(struct ledger *ledger, const struct change *c)
{
	assert(c->state != CHANGE_INCOMING);
	sql_write(ledger,
		  "INSERT OR REPLACE INTO change VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
		  " ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		  V(&c->id), V(c->workspace), V(c->path), V(c->key), V(&c->digest),
		  V(columns[c->state].state), V(c->kind), V(c->time), V(c->rule), V(c->seen_as),
		  V(c->shared), V(c->says), V(c->note), V(c->chain), V(c->line),
		  V(trigger_name(c->trigger)), V(action_name(c->action)), V(c->tree), V(c->before),
		  V(c->after), V(&c->content), V(&c->baseline), V(&c->stand_in),
		  V(columns[c->state].held), V(c->renamed_to), V(columns[c->state].contested),
		  V(c->history.preexisting), V(c->history.rejected), V(c->history.streak),
		  V(&c->parent), V(c->shown));
	if (c->by)
		provenance_save(ledger, c, c->by);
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

static void read_changes(struct changes *out, struct query query, struct arena *arena)
{
	while (sql_row(&query))
		vec_push(arena, out, read_change(&query, arena));
	sql_end(&query);
}

void changes_pending(struct changes *out, struct ledger *ledger, int64_t workspace,
		     struct arena *arena)
{
	const char *text = SELECT_CHANGE "WHERE workspace = ? AND state = 0";
	size_t start = out->len;

	read_changes(out, sql_query(ledger, text, V(workspace)), arena);
	if (out->len > start)
		qsort(out->at + start, out->len - start, sizeof(*out->at), compare_danger);
}

void changes_pending_at(struct changes *out, struct ledger *ledger, int64_t workspace,
			const char *path, struct arena *arena)
{
	const char *text = SELECT_CHANGE "WHERE workspace = ? AND path = ? AND state = 0";

	read_changes(out, sql_query(ledger, text, V(workspace), V(path)), arena);
}

void changes_rejected(struct changes *out, struct ledger *ledger, int64_t workspace,
		      struct arena *arena)
{
	const char *text = SELECT_CHANGE "WHERE workspace = ? AND state = 3";

	read_changes(out, sql_query(ledger, text, V(workspace)), arena);
}

void changes_renamed(struct changes *out, struct ledger *ledger, int64_t workspace,
		     struct arena *arena)
{
	const char *text = SELECT_CHANGE "WHERE workspace = ?1 AND state = 0 AND parked NOT NULL"
					 " UNION ALL " SELECT_CHANGE
					 "WHERE workspace = ?1 AND state = 3 AND parked NOT NULL";

	read_changes(out, sql_query(ledger, text, V(workspace)), arena);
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
	const char *text = SELECT_CHANGE
		"WHERE id BETWEEN ?1 AND ?2 AND ?3 IN (0, workspace) GROUP BY id LIMIT 2";

	read_changes(&found, sql_query(ledger, text, V(&low), V(&high), V(workspace)), arena);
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

void change_mark_shown(struct ledger *ledger, const struct change *change)
{
	sql_write(ledger, "UPDATE change SET shown = 1 WHERE id = ? AND workspace = ?",
		  V(&change->id), V(change->workspace));
}

void intent_save(struct ledger *ledger, int64_t workspace, const struct intent *intent)
{
	sql_write(ledger, "INSERT OR REPLACE INTO swap VALUES (?, ?, ?, ?, ?, ?, ?)", V(workspace),
		  V(intent->temp), V(intent->path), V(&intent->expected), V(&intent->placed),
		  V(intent->renames), V(intent->time));
}

void intent_drop(struct ledger *ledger, int64_t workspace, const struct intent *intent)
{
	sql_write(ledger, "DELETE FROM swap WHERE workspace = ? AND temp = ?", V(workspace),
		  V(intent->temp));
}

void intents_list(struct intents *out, struct ledger *ledger, int64_t workspace,
		  struct arena *arena)
{
	scoped(sql_end) struct query query =
		sql_query(ledger,
			  "SELECT path, temp, expected, placed, parks, time FROM swap"
			  " WHERE workspace = ? ORDER BY time",
			  V(workspace));

	while (sql_row(&query)) {
		struct intent intent = { .path = sql_blob(&query, arena).data };

		intent.temp = sql_blob(&query, arena).data;
		intent.expected = sql_digest(&query);
		intent.placed = sql_digest(&query);
		intent.renames = sql_integer(&query);
		intent.time = sql_integer(&query);
		vec_push(arena, out, intent);
	}
}
