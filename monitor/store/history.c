#include "store/history.h"

#include "base/clock.h"
#include "store/change.h"
#include "store/provenance.h"
#include "store/sql.h"

#define EVENTS                                                                             \
	"SELECT workspace, time, what, decision, change, path, key, who, evidence, detail" \
	" FROM event LEFT JOIN event_provenance USING (serial) "

void history_add(struct ledger *ledger, struct event *event)
{
	event->time = clock_wall();
	sql_write(ledger,
		  "INSERT INTO event (workspace, time, what, decision, change, path, key, detail)"
		  " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		  V(event->workspace), V(event->time), V(event->what), V(event->decision),
		  V(&event->change), V(event->path), V(event->key), V(event->detail));
	if (event->by.evidence != EVIDENCE_NONE)
		sql_write(ledger,
			  "INSERT OR REPLACE INTO event_provenance VALUES (last_insert_rowid(), ?, "
			  "?)",
			  V(who_name(event->by.who)), V(evidence_name(event->by.evidence)));
}

static void read_events(struct events *out, struct query query, struct arena *arena)
{
	while (sql_row(&query)) {
		struct event event = { .workspace = sql_integer(&query) };

		event.time = sql_integer(&query);
		event.what = sql_blob(&query, arena).data;
		event.decision = sql_integer(&query);
		event.change = sql_digest(&query);
		event.path = sql_text(&query, arena);
		event.key = sql_text(&query, arena);
		event.by = provenance_read(&query, arena);
		event.detail = event.by.detail;
		vec_push(arena, out, event);
	}
	sql_end(&query);
}

void history_list(struct events *out, struct ledger *ledger, int64_t workspace, size_t limit,
		  struct arena *arena)
{
	const char *text = EVENTS "WHERE serial IN (SELECT serial FROM event WHERE workspace = ?"
				  "  ORDER BY serial DESC LIMIT ?) ORDER BY serial";

	read_events(out, sql_query(ledger, text, V(workspace), V(limit ? (int64_t)limit : -1)),
		    arena);
	vec_each (event, out) {
		struct change change;

		if (!event->decision &&
		    change_get(&change, ledger, workspace, &event->change, arena))
			event->by = change_provenance(&change);
	}
}

struct digest history_latest_pending(struct ledger *ledger, int64_t workspace)
{
	scoped(sql_end) struct query query = sql_query(
		ledger,
		"SELECT id FROM event JOIN change ON id = event.change AND change.workspace = ?1"
		" WHERE event.workspace = ?1 AND state = 0 AND NOT decision"
		" ORDER BY serial DESC LIMIT 1",
		V(workspace));

	return sql_row(&query) ? sql_digest(&query) : (struct digest){ { 0 } };
}

int64_t history_next_decision(struct ledger *ledger)
{
	return sql_run(ledger, "SELECT max(decision) FROM event WHERE decision > 0") + 1;
}

void history_last_decision(struct events *out, struct ledger *ledger, int64_t workspace,
			   struct arena *arena)
{
	int64_t decision = sql_run(
		ledger,
		"SELECT decision FROM event WHERE decision > 0 AND workspace = ? AND NOT undone"
		" ORDER BY decision DESC LIMIT 1",
		V(workspace));

	read_events(
		out,
		sql_query(ledger,
			  EVENTS
			  "WHERE decision > 0 AND decision = ? AND workspace = ? ORDER BY serial",
			  V(decision), V(workspace)),
		arena);
}

void history_mark_undone(struct ledger *ledger, int64_t workspace, int64_t decision)
{
	sql_write(
		ledger,
		"UPDATE event SET undone = 1 WHERE decision > 0 AND decision = ? AND workspace = ?",
		V(decision), V(workspace));
}
