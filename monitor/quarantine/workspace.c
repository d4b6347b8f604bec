#include "quarantine/round.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"

#include <stdio.h>
#include <sys/file.h>

struct approval workspace_approval(const struct workspace *workspace, const struct entry *entry)
{
	return (struct approval){ workspace->registration.project, entry->path, entry->shared,
				  entry->key, entry->digest };
}

struct approval change_approval(const struct workspace *workspace, const struct change *change)
{
	return (struct approval){ workspace->registration.project, change->path, change->shared,
				  change->key, change->digest };
}

static enum approval_status give_verdict(struct approvals *approvals, const struct entry *entry)
{
	struct workspace *workspace = (struct workspace *)approvals;
	struct approval approval = workspace_approval(workspace, entry);

	return approval_lookup(workspace->ledger, &approval);
}

static bool give_seal(struct approvals *approvals, const struct entry *tree, int64_t touched,
		      struct digest *digest)
{
	struct workspace *workspace = (struct workspace *)approvals;
	struct stored_seal seal;

	stored_seal_get(&seal, workspace->ledger, workspace->registration.id, tree->path);
	*digest = seal.digest;
	return seal.verified > touched;
}

int workspace_open(struct workspace **out, struct ledger *ledger, const struct policy *policy,
		   const struct registration *registration, struct error *err)
{
	scoped(drop_workspace) struct workspace *workspace = xcalloc(1, sizeof(*workspace));
	int status = folder_open(&workspace->folder, registration->root, err);

	workspace->lock_fd = workspace->journal_fd = -1;
	if (status < 0)
		return status;
	workspace->approvals = (struct approvals){ give_verdict, give_seal };
	workspace->ledger = ledger;
	workspace->policy = policy;
	workspace->registration = *registration;
	workspace->registration.root = workspace->folder.source.root;
	workspace->registration.ignored = (struct strings){ 0 };
	vec_each (path, &registration->ignored)
		vec_push(&workspace->record, &workspace->registration.ignored,
			 arena_strdup(&workspace->record, *path));
	strcpy(workspace->notice, "?");
	overlay_init(&workspace->arriving, &workspace->folder.source, workspace->registration.root);
	overlay_init(&workspace->overlay, &workspace->arriving.source,
		     workspace->registration.root);
	workspace->scan = scan_new(&workspace->overlay.source, policy, &workspace->approvals);
	*out = workspace;
	workspace = NULL;
	return 0;
}

void workspace_close(struct workspace *workspace)
{
	if (!workspace)
		return;
	scan_free(workspace->scan);
	overlay_clear(&workspace->overlay);
	folder_close(&workspace->folder);
	drop_fd(&workspace->lock_fd);
	drop_fd(&workspace->journal_fd);
	map_free(&workspace->oldest);
	arena_free(&workspace->record);
	arena_free(&workspace->lasting);
	free(workspace);
}

const struct registration *workspace_registration(const struct workspace *workspace)
{
	return &workspace->registration;
}

struct ledger *workspace_ledger(const struct workspace *workspace)
{
	return workspace->ledger;
}

const struct policy *workspace_policy(const struct workspace *workspace)
{
	return workspace->policy;
}

struct folder *workspace_folder(struct workspace *workspace)
{
	return &workspace->folder;
}

struct scan *workspace_scan(struct workspace *workspace)
{
	return workspace->scan;
}

struct approvals *workspace_approvals(struct workspace *workspace)
{
	return &workspace->approvals;
}

void workspace_recall(struct workspace *workspace, struct scan *scan)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct strings paths = { 0 };

	baseline_paths(&paths, workspace->ledger, workspace->registration.id, &arena);
	vec_each (path, &paths)
		scan_visit(scan, *path);
}

int workspace_lock(struct workspace *workspace, bool wait, struct error *err)
{
	if (workspace->lock_fd < 0) {
		scoped(arena_free) struct arena arena = { 0 };
		const char *dir = path_join(&arena, ledger_state(workspace->ledger), "run");
		const char *path = arena_printf(&arena, "%s/workspace-%lld.lock", dir,
						(long long)workspace->registration.id);
		int status = io_mkdirs(dir, err);

		if (status < 0)
			return status;
		/* Write-only: a sandbox that could read it could take the lock. */
		workspace->lock_fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0200);
		if (workspace->lock_fd < 0)
			return error_set(err, errno, "cannot open %s", path);
		journal_open(workspace, arena_printf(&arena, "%s/workspace-%lld.spare", dir,
						     (long long)workspace->registration.id));
	}
	if (!workspace->lock_depth &&
	    TEMP_FAILURE_RETRY(flock(workspace->lock_fd, wait ? LOCK_EX : LOCK_EX | LOCK_NB)) < 0)
		return error_set(err, errno, "cannot lock %s", workspace->registration.root);
	workspace->lock_depth++;
	return 0;
}

void workspace_unlock(struct workspace *workspace)
{
	if (--workspace->lock_depth == 0)
		flock(workspace->lock_fd, LOCK_UN);
}

void workspace_remind(struct workspace *workspace, int64_t delay)
{
	int64_t due = clock_steady() + delay;

	if (!workspace->again || due < workspace->again)
		workspace->again = due;
}

static struct image read_image(struct source *source, const char *path, struct arena *arena)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info;

	if (source->read(source, path, &info, &bytes) < 0)
		return (struct image){ .kind = FILE_SPECIAL, .bytes = { "", 0 } };
	return (struct image){ info.kind, info.mode, str_copy(arena, buf_str(&bytes)) };
}

struct image workspace_view(struct workspace *workspace, const char *path, struct arena *arena)
{
	return read_image(&workspace->overlay.source, path, arena);
}

struct image workspace_read(struct workspace *workspace, const char *path, struct arena *arena)
{
	return read_image(&workspace->folder.source, path, arena);
}

bool workspace_has(struct workspace *workspace, const char *path)
{
	struct source *source = &workspace->overlay.source;
	struct file_info info;

	return source->stat(source, path, &info) < 0 || info.kind != FILE_ABSENT;
}

static int seal_one(struct workspace *workspace, const struct entry *tree, seal_progress *progress,
		    struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(seal_free) struct seal seal = { 0 };
	struct stored_seal stored;
	struct image manifest;

	stored_seal_get(&stored, workspace->ledger, workspace->registration.id, tree->path);
	if (!content_get(&manifest, workspace->ledger, &stored.manifest, &arena))
		manifest.bytes.len = 0;
	stored.verified = clock_steady();
	int status = seal_tree(&seal, &workspace->folder, tree->path, tree->rule->tree,
			       manifest.bytes, progress, err);

	if (status < 0)
		return status == -ENOENT ? 0 : status;
	int64_t *oldest = arena_new(&workspace->lasting, int64_t);

	*oldest = seal.oldest;
	map_put(&workspace->oldest, str_copy(&workspace->lasting, str_of(tree->path)), oldest);

	ledger_begin(workspace->ledger);
	stored.digest = seal.digest;
	if (!str_eq(manifest.bytes, buf_str(&seal.manifest)))
		stored.manifest =
			content_lend(workspace->ledger,
				     &(struct image){ FILE_REGULAR, 0, buf_str(&seal.manifest) });
	stored_seal_save(workspace->ledger, workspace->registration.id, tree->path, &stored);
	registry_revise(workspace->ledger, workspace->registration.id);
	return ledger_end(workspace->ledger, err);
}

/* Hashing takes long, so it happens before the lock is taken. */
int workspace_seal(struct workspace *workspace, const struct reconcile *how, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct entries reached = { 0 };

	if (!scan_is_current(workspace->scan)) {
		ledger_begin(workspace->ledger);
		scan_update(workspace->scan);
		/* No round has seen what this found, and it may be old by the time one does. */
		workspace->revision = 0;
		int status = ledger_end(workspace->ledger, err);

		if (status < 0)
			return status;
	}
	scan_reach(&reached, workspace->scan, how->seal, false, &arena);
	vec_each (entry, &reached) {
		int status = (*entry)->approval == APPROVAL_UNKNOWN
				     ? seal_one(workspace, *entry, how->progress, err)
				     : 0;

		if (status < 0)
			return status;
	}
	return 0;
}

int64_t workspace_tree_oldest(const struct workspace *workspace, const char *path)
{
	const int64_t *oldest = map_get(&workspace->oldest, str_of(path));

	return oldest ? *oldest : 0;
}

/* The notice is only a reminder, so it is neither synced nor worth an error. */
void workspace_write_notice(struct workspace *workspace, const struct changes *pending)
{
	scoped(arena_free) struct arena arena = { 0 };
	const struct change *latest = NULL;
	size_t held = 0, gated = 0;
	char summary[sizeof(workspace->notice)] = "";
	struct error ignored;

	vec_each (change, pending) {
		if (change->action == ACTION_FLAG && !change->held)
			continue;
		*(change->held || change->action == ACTION_HOLD ? &held : &gated) += 1;
		if (!latest || change->time > latest->time)
			latest = change;
	}
	if (latest && workspace->registration.active)
		snprintf(summary, sizeof(summary), "%zu %zu %s\n", held, gated,
			 change_short_id(&latest->id).text);
	if (streq(summary, workspace->notice))
		return;
	memcpy(workspace->notice, summary, sizeof(summary));
	const char *dir = path_join(&arena, ledger_state(workspace->ledger), WORKSPACE_NOTICES);
	const char *path =
		arena_printf(&arena, "%s/%lld", dir, (long long)workspace->registration.id);
	const char *root = workspace->registration.root;

	if (!*summary || io_mkdirs(dir, &ignored) < 0) {
		unlink(path);
		return;
	}
	scoped(drop_fd) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (fd >= 0 && io_write(fd, (struct str){ root, strlen(root) + 1 }) == 0)
		io_write(fd, str_of(summary));
}
