/*
 * ledger.h: the SQLite database of workspaces, approvals, changes and stored content.
 *
 * Work on it comes in batches. A batch reads from one snapshot and holds no lock. What it writes
 * is only queued, and ledger_end takes the write lock for just as long as it takes to run the
 * queue. So no file can be read, and nothing worked out, while another process is kept waiting.
 * The price is that a batch does not read its own writes, except where a header says so.
 *
 * Errors are sticky. After one, queries find nothing and writes do nothing, until ledger_end or
 * ledger_check reports it. So nothing may be concluded from a query before one of those.
 */
#ifndef STORE_LEDGER_H
#define STORE_LEDGER_H

#include "base/error.h"

#include <stdint.h>

#define LEDGER_FILE "ledger.db"

enum {
	LEDGER_FORMAT = 2,
	LEDGER_RESERVE = 1 << 20,
};

/* A connection, for one thread at a time. */
struct ledger;

/*
 * Opens the ledger in the state folder, and migrates an older one. Without create, fails with
 * -ENOENT if there is none. One that is damaged or newer fails with the way out, and is left alone.
 */
must_check int ledger_open(struct ledger **out, const char *state, bool create, struct error *err);
void ledger_close(struct ledger *ledger);
/* Whether the file could only be opened for reading. */
bool ledger_is_read_only(const struct ledger *ledger);

static inline void drop_ledger(struct ledger **ledger)
{
	ledger_close(*ledger);
}

const char *ledger_state(const struct ledger *ledger);
/* How long to wait for the write lock; at first LOCK_PATIENCE. See os/lock.h for the errors. */
void ledger_set_patience(struct ledger *ledger, int64_t patience);

/* Batches nest; only the outermost commits. It commits nothing after an error. */
void ledger_begin(struct ledger *ledger);
must_check int ledger_end(struct ledger *ledger, struct error *err);
/* Gives the open batch a new snapshot. */
void ledger_refresh(struct ledger *ledger);
/* How many writes the open batch has queued. */
size_t ledger_queued(const struct ledger *ledger);
/* Fails the open batch with an error from elsewhere. */
void ledger_abandon(struct ledger *ledger, int status, const struct error *err);

/*
 * As ledger_begin, but takes the write lock now, and writes take effect at once. This is for brief
 * work that has to read and write as one step, and touches no workspace.
 */
void ledger_lock(struct ledger *ledger);

/*
 * A file in the state folder keeps LEDGER_RESERVE bytes of the disk for when it is full. The first
 * call makes it if there is plenty of room. The second frees it, and says whether there was one.
 */
void ledger_keep_reserve(const struct ledger *ledger);
bool ledger_spend_reserve(const struct ledger *ledger);

/* Copies what it can of the write-ahead log into the ledger's own file. */
void ledger_checkpoint(struct ledger *ledger);

/* Whether the write lock could be had at this moment. */
bool ledger_is_free(struct ledger *ledger);
/* The process that has it, or 0. */
int ledger_lock_holder(const struct ledger *ledger);

/* Reports an error, and outside a batch clears it. */
must_check int ledger_check(struct ledger *ledger, struct error *err);
bool ledger_failed(const struct ledger *ledger);

/* A number that changes whenever another connection has written the ledger. */
long ledger_generation(struct ledger *ledger);

#endif
