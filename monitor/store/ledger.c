/*
 * The ledger keeps a write-ahead log, so that a reader never waits for a writer, nor a writer for a
 * reader. A hold needs only to read before it swaps, and so no other process can delay it.
 *
 * The log and its index stay when the last connection closes. Without them the ledger could not be
 * opened on a read-only mount, which is how a sandbox shows it.
 */
#include "store/ledger.h"

#include "base/io.h"
#include "base/map.h"
#include "os/lock.h"
#include "store/sql.h"

#include <assert.h>
#include <sqlite3.h>
#include <sys/statvfs.h>

enum {
	APPLICATION_ID = 0x68676174 /* "hgat" */
};

struct queued_write {
	const char *text;
	const struct sql_value *values;
	size_t count;
};

struct batch {
	int depth;
	bool locked;
	sigset_t signals; /* As they were before the lock was taken. */
	struct {
		VEC(struct queued_write);
	} writes;
	size_t bytes;
	struct map notes;
	struct arena arena;
};

struct ledger {
	sqlite3 *db;
	char *state, *path;
	char *lock_path; /* The log's index, in which SQLite takes its locks. */
	struct map statements;
	struct lock_wait wait;
	struct batch batch;
	int status; /* The first failure that has not been reported, or 0. */
	struct error error;
};

static int describe_failure(struct ledger *ledger, struct error *err)
{
	int cause = sqlite3_system_errno(ledger->db);
	const char *message = sqlite3_errmsg(ledger->db);

	switch (sqlite3_errcode(ledger->db) & 0xff) {
	case SQLITE_CORRUPT:
	case SQLITE_NOTADB:
	case SQLITE_ERROR:
		return error_say(
			err, EUCLEAN,
			"the ledger %s is damaged (%s). Stop the daemon and move it aside, "
			"together with its -wal and -shm files. Then restore all three from a "
			"backup, or run 'hostgate init' in each workspace",
			ledger->path, message);
	case SQLITE_BUSY:
		if (ledger->wait.began)
			return lock_wait_failure(&ledger->wait, "the ledger", err);
		break;
	case SQLITE_FULL:
		return error_set(err, ENOSPC, "cannot write the ledger %s", ledger->path);
	case SQLITE_IOERR:
	case SQLITE_CANTOPEN:
		/* To callers, ENOENT means that there is no ledger. */
		if (cause && cause != ENOENT)
			return error_set(err, cause, "cannot use the ledger %s", ledger->path);
		break;
	default:
		break;
	}
	return error_say(err, EIO, "cannot use the ledger %s: %s", ledger->path, message);
}

static void fail(struct ledger *ledger)
{
	if (!ledger->status)
		ledger->status = describe_failure(ledger, &ledger->error);
}

static int on_busy(void *context, int tries)
{
	struct ledger *ledger = context;

	if (tries == 0)
		ledger->wait.began = 0;
	return lock_wait_on(&ledger->wait);
}

static void execute(struct ledger *ledger, const char *text)
{
	if (!ledger->status && sqlite3_exec(ledger->db, text, NULL, NULL, NULL) != SQLITE_OK)
		fail(ledger);
}

static int bind(sqlite3_stmt *statement, int at, const struct sql_value *value)
{
	struct str bytes = value->bytes;

	if (value->type == SQL_INTEGER)
		return sqlite3_bind_int64(statement, at, value->integer);
	if (value->type == SQL_TEXT)
		return sqlite3_bind_text64(statement, at, bytes.data, bytes.len, SQLITE_STATIC,
					   SQLITE_UTF8);
	return sqlite3_bind_blob64(statement, at, bytes.data, bytes.len, SQLITE_STATIC);
}

struct query sql_start(struct ledger *ledger, const char *text, const struct sql_value *values,
		       size_t count)
{
	sqlite3_stmt *statement = map_get(&ledger->statements, str_of(text));

	if (ledger->status)
		return (struct query){ .ledger = ledger };
	if (!statement) {
		if (sqlite3_prepare_v3(ledger->db, text, -1, SQLITE_PREPARE_PERSISTENT, &statement,
				       NULL) != SQLITE_OK) {
			fail(ledger);
			return (struct query){ .ledger = ledger };
		}
		map_put(&ledger->statements, str_of(text), statement);
	}
	for (size_t i = 0; i < count; i++)
		if (bind(statement, (int)i + 1, &values[i]) != SQLITE_OK)
			fail(ledger);
	return (struct query){ .ledger = ledger, .statement = statement };
}

bool sql_row(struct query *query)
{
	int result = query->ledger->status ? SQLITE_DONE : sqlite3_step(query->statement);

	if (result != SQLITE_ROW && result != SQLITE_DONE)
		fail(query->ledger);
	query->column = 0;
	return result == SQLITE_ROW;
}

void sql_end(struct query *query)
{
	if (query->statement && sqlite3_reset(query->statement) != SQLITE_OK)
		fail(query->ledger);
}

int64_t sql_finish(struct query query)
{
	int64_t first = sql_row(&query) ? sql_integer(&query) : 0;

	sql_end(&query);
	return first;
}

int64_t sql_integer(struct query *query)
{
	return sqlite3_column_int64(query->statement, query->column++);
}

static struct str next_bytes(struct query *query)
{
	const char *data = sqlite3_column_blob(query->statement, query->column);

	if (!data && sqlite3_errcode(query->ledger->db) == SQLITE_NOMEM)
		fail(query->ledger);
	return (struct str){ data,
			     (size_t)sqlite3_column_bytes(query->statement, query->column++) };
}

struct digest sql_digest(struct query *query)
{
	struct digest digest = { { 0 } };
	struct str bytes = next_bytes(query);

	if (bytes.data && bytes.len == sizeof(digest))
		memcpy(&digest, bytes.data, sizeof(digest));
	return digest;
}

struct str sql_blob(struct query *query, struct arena *arena)
{
	return str_copy(arena, next_bytes(query));
}

const char *sql_text(struct query *query, struct arena *arena)
{
	bool null = sqlite3_column_type(query->statement, query->column) == SQLITE_NULL;
	struct str text = sql_blob(query, arena);

	return null ? NULL : text.data;
}

int64_t sql_changed(struct ledger *ledger)
{
	return sqlite3_changes(ledger->db);
}

void sql_queue(struct ledger *ledger, const char *text, const struct sql_value *values,
	       size_t count)
{
	struct batch *batch = &ledger->batch;

	assert(batch->depth > 0);
	if (batch->locked) {
		sql_finish(sql_start(ledger, text, values, count));
		return;
	}
	struct sql_value *copies = arena_alloc(&batch->arena, count * sizeof(*copies));

	for (size_t i = 0; i < count; i++) {
		copies[i] = values[i];
		if (values[i].bytes.data)
			copies[i].bytes = str_copy(&batch->arena, values[i].bytes);
		batch->bytes += values[i].bytes.len;
	}
	vec_push(&batch->arena, &batch->writes, (struct queued_write){ text, copies, count });
}

size_t sql_queued_bytes(const struct ledger *ledger)
{
	return ledger->batch.bytes;
}

void sql_note(struct ledger *ledger, const struct digest *key, int number)
{
	struct batch *batch = &ledger->batch;

	assert(batch->depth > 0 && number > 0);
	map_put(&batch->notes, str_copy(&batch->arena, digest_str(key)), (void *)(intptr_t)number);
}

int sql_noted(const struct ledger *ledger, const struct digest *key)
{
	return (int)(intptr_t)map_get(&ledger->batch.notes, digest_str(key));
}

/* Unlike other statements, this has to run after an error too. */
static void end_transaction(struct ledger *ledger)
{
	if (!sqlite3_get_autocommit(ledger->db))
		sql_run(ledger, "COMMIT");
	if (!sqlite3_get_autocommit(ledger->db))
		sqlite3_exec(ledger->db, "ROLLBACK", NULL, NULL, NULL);
}

static void expect_write_lock(struct ledger *ledger)
{
	lock_defer_suspension(&ledger->batch.signals);
	ledger->batch.locked = true;
}

void ledger_begin(struct ledger *ledger)
{
	if (ledger->batch.depth++ == 0)
		sql_run(ledger, "BEGIN");
}

void ledger_lock(struct ledger *ledger)
{
	assert(ledger->batch.depth == 0 || ledger->batch.locked);
	if (ledger->batch.depth++ > 0)
		return;
	expect_write_lock(ledger);
	sql_run(ledger, "BEGIN IMMEDIATE");
}

void ledger_refresh(struct ledger *ledger)
{
	assert(ledger->batch.depth > 0 && !ledger->batch.locked);
	end_transaction(ledger);
	sql_run(ledger, "BEGIN");
}

void ledger_keep_reserve(const struct ledger *ledger)
{
	scoped(drop_mem) char *path = xasprintf("%s/run/reserve", ledger->state);
	struct statvfs disk;

	if (access(path, F_OK) == 0 || statvfs(ledger->state, &disk) < 0 ||
	    (uint64_t)disk.f_bavail * disk.f_frsize < (uint64_t)2 * LEDGER_RESERVE)
		return;
	scoped(drop_fd) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0 && posix_fallocate(fd, 0, LEDGER_RESERVE) != 0)
		unlink(path);
}

bool ledger_spend_reserve(const struct ledger *ledger)
{
	scoped(drop_mem) char *path = xasprintf("%s/run/reserve", ledger->state);

	return unlink(path) == 0;
}

static void run_queue(struct ledger *ledger)
{
	sql_run(ledger, "BEGIN IMMEDIATE");
	vec_each (write, &ledger->batch.writes)
		sql_finish(sql_start(ledger, write->text, write->values, write->count));
	end_transaction(ledger);
}

int ledger_end(struct ledger *ledger, struct error *err)
{
	struct batch *batch = &ledger->batch;

	assert(batch->depth > 0);
	if (--batch->depth > 0)
		return ledger_check(ledger, err);
	if (batch->writes.len && !ledger->status) {
		end_transaction(ledger);
		expect_write_lock(ledger);
		run_queue(ledger);
		if (ledger->status == -ENOSPC && ledger_spend_reserve(ledger)) {
			ledger->status = 0;
			run_queue(ledger);
		}
	}
	end_transaction(ledger);
	if (batch->locked)
		lock_allow_suspension(&batch->signals);
	map_free(&batch->notes);
	arena_free(&batch->arena);
	*batch = (struct batch){ 0 };
	return ledger_check(ledger, err);
}

void ledger_checkpoint(struct ledger *ledger)
{
	sqlite3_wal_checkpoint_v2(ledger->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
}

bool ledger_is_free(struct ledger *ledger)
{
	int64_t patience = ledger->wait.patience;
	struct error err;

	ledger_set_patience(ledger, 0);
	ledger_lock(ledger);
	int status = ledger_end(ledger, &err);

	ledger_set_patience(ledger, patience);
	return status != -EWOULDBLOCK;
}

int ledger_lock_holder(const struct ledger *ledger)
{
	return lock_holder(ledger->lock_path);
}

size_t ledger_queued(const struct ledger *ledger)
{
	return ledger->batch.writes.len;
}

int ledger_check(struct ledger *ledger, struct error *err)
{
	int status = ledger->status;

	if (status)
		*err = ledger->error;
	if (ledger->batch.depth == 0)
		ledger->status = 0;
	return status;
}

void ledger_abandon(struct ledger *ledger, int status, const struct error *err)
{
	assert(status < 0);
	if (ledger->status)
		return;
	ledger->status = status;
	ledger->error = *err;
}

bool ledger_failed(const struct ledger *ledger)
{
	return ledger->status != 0;
}

void ledger_set_patience(struct ledger *ledger, int64_t patience)
{
	ledger->wait = (struct lock_wait){ .path = ledger->lock_path, .patience = patience };
}

/* Returns the format, which is 0 for a new ledger, or a negative errno. */
static int read_format(struct ledger *ledger, struct error *err)
{
	ledger_begin(ledger);
	int64_t format = sql_run(ledger, "PRAGMA user_version");
	int64_t owner = sql_run(ledger, "PRAGMA application_id");
	bool blank = !format && !sql_run(ledger, "SELECT count(*) FROM sqlite_master");
	int status = ledger_end(ledger, err);

	if (status < 0 || blank)
		return status;
	if (owner != APPLICATION_ID || format < 1)
		return error_say(err, EUCLEAN,
				 "%s is not a ledger; move it aside and run 'hostgate init' in "
				 "each workspace",
				 ledger->path);
	if (format > LEDGER_FORMAT)
		return error_say(err, EPROTO,
				 "the ledger %s has format %lld, and this hostgate knows up to %d; "
				 "install a newer hostgate",
				 ledger->path, (long long)format, LEDGER_FORMAT);
	return (int)format;
}

/* The change of mode needs the database to itself, and SQLite does not always wait for that. */
static void use_log(struct ledger *ledger)
{
	struct lock_wait wait = { .path = ledger->path, .patience = LOCK_PATIENCE };
	int result;

	do
		result = sqlite3_exec(ledger->db, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
	while (result == SQLITE_BUSY && lock_wait_on(&wait));
	if (result == SQLITE_BUSY)
		ledger->wait = wait;
	if (result != SQLITE_OK)
		fail(ledger);
}

static int migrate(struct ledger *ledger, struct error *err)
{
	ledger_lock(ledger);
	/* Another process may have got there first. */
	for (int64_t step = sql_run(ledger, "PRAGMA user_version"); step < LEDGER_FORMAT; step++) {
		scoped(drop_mem) char *mark =
			xasprintf("PRAGMA application_id = %d; PRAGMA user_version = %d",
				  APPLICATION_ID, (int)step + 1);

		execute(ledger, schema_steps[step]);
		execute(ledger, mark);
	}
	return ledger_end(ledger, err);
}

static int connect_to(struct ledger *ledger, struct error *err)
{
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, keep = 1;

	if (sqlite3_open_v2(ledger->path, &ledger->db, flags, NULL) != SQLITE_OK)
		return describe_failure(ledger, err);
	sqlite3_file_control(ledger->db, "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
	sqlite3_busy_handler(ledger->db, on_busy, ledger);
	ledger_set_patience(ledger, LOCK_PATIENCE);
	int format = read_format(ledger, err);

	if (format < 0)
		return format;
	use_log(ledger);
	execute(ledger, "PRAGMA journal_size_limit = 1048576; PRAGMA synchronous = FULL;"
			"PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY");
	return format == LEDGER_FORMAT ? ledger_check(ledger, err) : migrate(ledger, err);
}

int ledger_open(struct ledger **out, const char *state, bool create, struct error *err)
{
	scoped(drop_ledger) struct ledger *ledger = xcalloc(1, sizeof(*ledger));
	int status = create ? io_mkdirs(state, err) : 0;

	ledger->state = xstrdup(state);
	ledger->path = xasprintf("%s/" LEDGER_FILE, state);
	ledger->lock_path = xasprintf("%s-shm", ledger->path);
	if (status < 0)
		return status;
	/* SQLite would make it readable by all. */
	if (create && mknod(ledger->path, S_IFREG | 0600, 0) < 0 && errno != EEXIST)
		return error_set(err, errno, "cannot make the ledger %s", ledger->path);
	if (access(ledger->path, F_OK) < 0)
		return error_set(err, errno, "cannot open the ledger %s", ledger->path);
	status = connect_to(ledger, err);
	if (status < 0)
		return status;
	*out = ledger;
	ledger = NULL;
	return 0;
}

void ledger_close(struct ledger *ledger)
{
	if (!ledger)
		return;
	map_each (slot, &ledger->statements)
		sqlite3_finalize(slot->value);
	map_free(&ledger->statements);
	sqlite3_close(ledger->db);
	free(ledger->state);
	free(ledger->path);
	free(ledger->lock_path);
	free(ledger);
}

bool ledger_is_read_only(const struct ledger *ledger)
{
	return sqlite3_db_readonly(ledger->db, "main") == 1;
}

long ledger_generation(struct ledger *ledger)
{
	return (long)sql_run(ledger, "PRAGMA data_version");
}

const char *ledger_state(const struct ledger *ledger)
{
	return ledger->state;
}
