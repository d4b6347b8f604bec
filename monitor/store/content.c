#include "store/content.h"

#include "store/sql.h"

#include <sys/statvfs.h>

static int64_t bytes_used(struct ledger *ledger)
{
	return (sql_run(ledger, "PRAGMA page_count") - sql_run(ledger, "PRAGMA freelist_count")) *
	       sql_run(ledger, "PRAGMA page_size");
}

bool content_fits(struct ledger *ledger, size_t len)
{
	size_t queued = sql_queued_bytes(ledger) + len;
	struct statvfs disk;

	if (bytes_used(ledger) + (int64_t)queued > CONTENT_QUOTA)
		return false;
	/* A little always fits, thanks to the reserve. */
	if (len <= LEDGER_RESERVE / 8 || statvfs(ledger_state(ledger), &disk) < 0)
		return true;
	/* It is written twice: to the write-ahead log, and from there to the ledger. */
	return (uint64_t)disk.f_bavail * disk.f_frsize >= 2 * queued;
}

/* The bytes are queued even if they are there now, since another process may drop them first. */
static struct digest store(struct ledger *ledger, const struct image *image, bool transient)
{
	struct digest digest = image_digest(image);

	if (image->kind == FILE_ABSENT || sql_noted(ledger, &digest))
		return digest;
	if (!transient)
		sql_note(ledger, &digest, true);
	sql_write(ledger,
		  "INSERT INTO content VALUES (?1, ?2, ?3, ?4, ?5)"
		  " ON CONFLICT (digest) DO UPDATE SET transient = 0 WHERE transient AND NOT ?2",
		  V(&digest), V(transient), V(image->kind), V(image->mode), V(image->bytes));
	return digest;
}

struct digest content_put(struct ledger *ledger, const struct image *image)
{
	return store(ledger, image, false);
}

struct digest content_lend(struct ledger *ledger, const struct image *image)
{
	return store(ledger, image, true);
}

void content_release(struct ledger *ledger, const struct digest *digest)
{
	if (digest_is_zero(digest))
		return;
	sql_write(ledger,
		  "DELETE FROM content WHERE digest = ?1 AND transient"
		  " AND NOT EXISTS (SELECT 1 FROM known WHERE safe = ?1 OR clean = ?1)"
		  " AND NOT EXISTS (SELECT 1 FROM seal WHERE manifest = ?1)"
		  " AND NOT EXISTS (SELECT 1 FROM baseline WHERE content = ?1)"
		  " AND NOT EXISTS (SELECT 1 FROM change WHERE state = 0 AND content = ?1)"
		  " AND NOT EXISTS (SELECT 1 FROM change WHERE state = 0 AND baseline = ?1)",
		  V(digest));
}

bool content_get(struct image *out, struct ledger *ledger, const struct digest *digest,
		 struct arena *arena)
{
	*out = (struct image){ .kind = FILE_ABSENT, .bytes = { "", 0 } };
	if (digest_is_zero(digest))
		return true;
	scoped(sql_end) struct query query = sql_query(
		ledger, "SELECT kind, mode, bytes FROM content WHERE digest = ?", V(digest));

	if (!sql_row(&query))
		return false;
	out->kind = (enum file_kind)sql_integer(&query);
	out->mode = (unsigned)sql_integer(&query);
	out->bytes = sql_blob(&query, arena);

	/* Damaged content must never be put into a workspace. */
	struct digest actual = image_digest(out);

	return digest_eq(&actual, digest);
}

void content_save_attributes(struct ledger *ledger, int64_t workspace, const char *path,
			     const struct digest *content, struct str attributes)
{
	if (attributes.len)
		sql_write(ledger, "INSERT OR REPLACE INTO attributes VALUES (?, ?, ?, ?)",
			  V(workspace), V(path), V(content), V(attributes));
}

struct str content_attributes(struct ledger *ledger, int64_t workspace, const char *path,
			      const struct digest *content, struct arena *arena)
{
	scoped(sql_end) struct query query = sql_query(
		ledger,
		"SELECT bytes FROM attributes WHERE workspace = ? AND path = ? AND content = ?",
		V(workspace), V(path), V(content));

	return sql_row(&query) ? sql_blob(&query, arena) : str_of("");
}

int content_prune(struct pruned *out, struct ledger *ledger, int64_t before, struct error *err)
{
	ledger_lock(ledger);
	int64_t used = bytes_used(ledger);

	/* A rejection lasts, and an approval keeps its id so that it can be revoked. */
	sql_run(ledger, "DELETE FROM change WHERE state = 1 AND time < ?", V(before));
	out->changes = sql_changed(ledger);
	sql_run(ledger,
		"DELETE FROM hint WHERE (id, workspace) NOT IN (SELECT id, workspace FROM change)");
	sql_run(ledger, "DELETE FROM change_provenance"
			" WHERE (id, workspace) NOT IN (SELECT id, workspace FROM change)");
	sql_run(ledger, "DELETE FROM told WHERE (id, workspace) NOT IN ("
			"  SELECT id, workspace FROM change WHERE state = 0)");
	sql_run(ledger, "DELETE FROM event WHERE time < ?", V(before));
	out->events = sql_changed(ledger);
	sql_run(ledger,
		"WITH live AS (SELECT * FROM change WHERE state = 0 OR (state = 2 AND held)"
		"  OR time >= ? OR id IN (SELECT change FROM event))"
		" DELETE FROM content WHERE digest NOT IN ("
		"  SELECT content FROM approval UNION SELECT content FROM baseline"
		"  UNION SELECT safe FROM known UNION SELECT clean FROM known"
		"  UNION SELECT manifest FROM seal UNION SELECT expected FROM swap"
		"  UNION SELECT content FROM live UNION SELECT baseline FROM live"
		"  UNION SELECT stand_in FROM live)",
		V(before));
	sql_run(ledger, "DELETE FROM attributes WHERE content NOT IN (SELECT digest FROM content)");
	out->bytes = used - bytes_used(ledger);
	int status = ledger_end(ledger, err);

	if (status < 0 || !out->bytes)
		return status;
	sql_run(ledger, "VACUUM");
	return ledger_check(ledger, err);
}
