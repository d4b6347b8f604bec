/* sql.h: running statements on the ledger. Private to the store. */
#ifndef STORE_SQL_H
#define STORE_SQL_H

#include "base/digest.h"
#include "store/ledger.h"

struct sql_value {
	enum {
		SQL_INTEGER,
		SQL_TEXT,
		SQL_BLOB
	} type;
	int64_t integer;
	struct str bytes; /* Without data it is NULL. */
};

static inline struct sql_value sql_of_integer(int64_t integer)
{
	return (struct sql_value){ .type = SQL_INTEGER, .integer = integer };
}

static inline struct sql_value sql_of_text(const char *text)
{
	return (struct sql_value){ .type = SQL_TEXT, .bytes = { text, text ? strlen(text) : 0 } };
}

static inline struct sql_value sql_of_blob(struct str bytes)
{
	return (struct sql_value){ .type = SQL_BLOB,
				   .bytes = { bytes.data ? bytes.data : "", bytes.len } };
}

static inline struct sql_value sql_of_digest(const struct digest *digest)
{
	return sql_of_blob(digest_str(digest));
}

/* A value for a statement's next parameter. It is borrowed until the statement ends. */
/* clang-format off */
#define V(x) _Generic((x), \
	char *: sql_of_text, const char *: sql_of_text, struct str: sql_of_blob, \
	struct digest *: sql_of_digest, const struct digest *: sql_of_digest, \
	default: sql_of_integer)(x)
/* clang-format on */

struct query {
	struct ledger *ledger;
	struct sqlite3_stmt *statement;
	int column;
};

/* The text has to be a constant, since statements are cached by it. */
struct query sql_start(struct ledger *ledger, const char *text, const struct sql_value *values,
		       size_t count);
#define SQL_VALUES(...)                      \
	(struct sql_value[]){ __VA_ARGS__ }, \
		sizeof((struct sql_value[]){ __VA_ARGS__ }) / sizeof(struct sql_value)
#define sql_query(ledger, text, ...) sql_start(ledger, text, SQL_VALUES(__VA_ARGS__))
bool sql_row(struct query *query);
void sql_end(struct query *query);

/* Runs a statement to its end. Returns the first column of its first row, or else 0. */
int64_t sql_finish(struct query query);
#define sql_run(...) sql_finish(sql_query(__VA_ARGS__))

/* Queues a statement for the end of the open batch, with copies of its values. */
void sql_queue(struct ledger *ledger, const char *text, const struct sql_value *values,
	       size_t count);
#define sql_write(ledger, text, ...) sql_queue(ledger, text, SQL_VALUES(__VA_ARGS__))
/* The size of the values that are queued. */
size_t sql_queued_bytes(const struct ledger *ledger);

/* A number above 0 under a key, until the batch ends: for seeing what has been queued. */
void sql_note(struct ledger *ledger, const struct digest *key, int number);
int sql_noted(const struct ledger *ledger, const struct digest *key);

/* Each reads the row's next column. */
int64_t sql_integer(struct query *query);
struct digest sql_digest(struct query *query);
struct str sql_blob(struct query *query, struct arena *arena);
/* Returns NULL for NULL. */
const char *sql_text(struct query *query, struct arena *arena);

/* The number of rows that the last statement changed. */
int64_t sql_changed(struct ledger *ledger);

/* Step N takes a ledger from format N to N + 1. A released step never changes. */
extern const char *const schema_steps[LEDGER_FORMAT];

#endif
