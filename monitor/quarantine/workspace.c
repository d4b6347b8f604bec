#include "quarantine/private.h"

#include "base/io.h"
#include "base/path.h"
#include "os/lock.h"
#include "os/process.h"
#include "quarantine/follow.h"
#include "quarantine/home.h"
#include "store/provenance.h"

#include <assert.h>
#include <stdio.h>

const struct command_reads reads_everything = {
	.tags = { (const char *[]){ "*" }, 1, 1 },
	.dirs = { (const char *[]){ "" }, 1, 1 },
};

struct approval entry_approval(const struct workspace *workspace, const struct entry *entry)
{
	return (struct approval){ workspace->registration.project, entry->path, entry->shared,
				  entry->key, entry->digest };
}

struct approval change_approval(const struct workspace *workspace, const struct change *change)
{
	return (struct approval){ workspace->registration.project, change->path, change->shared,
				  change->key, change->digest };
}

struct digest entry_change_id(const struct workspace *workspace, const struct entry *entry)
{
	return change_id(workspace->registration.project, entry->path, entry->key, &entry->digest);
}

struct digest entry_content(struct workspace *workspace, const struct entry *entry)
{
	struct stored_seal seal;

	if (!entry->tree)
		return entry->content;
	stored_seal_get(&seal, workspace->ledger, workspace->registration.id, entry->path);
	return seal.manifest;
}

/* What a worktree has from its repository, other than approvals under its own paths. */
static bool is_vouched_for(struct workspace *workspace, const struct entry *entry)
{
	const struct registration *registration = &workspace->registration;

	if (registration->prefix && *registration->prefix) {
		scoped(drop_mem) char *path = xasprintf("%s/%s", registration->prefix, entry->path);
		struct approval approval = entry_approval(workspace, entry);

		approval.shared = path;
		if (approval_lookup(workspace->ledger, &approval) != APPROVAL_NONE)
			return true;
	}
	if (entry->clause && entry->clause->names == NAMES_WORKTREE)
		return follow_is_own_worktree(entry, workspace->ledger, registration);
	return follow_vouches_for(entry, &workspace->overlay.source, workspace->ledger,
				  registration);
}

static bool is_approved_as_relative(struct workspace *workspace, const struct entry *entry)
{
	struct approval approval = entry_approval(workspace, entry);

	approval.digest = entry->relative;
	return !digest_is_zero(&entry->relative) &&
	       approval_lookup(workspace->ledger, &approval) == APPROVAL_GIVEN;
}

/* Removing a worktree may take its ".git" first. What it had stays approved while it is there. */
static bool is_left_from_worktree(struct workspace *workspace, const struct entry *entry)
{
	scoped(arena_free) struct arena arena = { 0 };
	const struct registration *registration = &workspace->registration;
	struct approval approval = entry_approval(workspace, entry);
	struct baselines baselines = { 0 };

	if (entry->shared || !strchr(entry->path, '/'))
		return false;
	struct digest last =
		baseline_digest(workspace->ledger, registration->id, entry->path, entry->key);

	if (!digest_eq(&last, &entry->digest))
		return false;
	baselines_at(&baselines, workspace->ledger, registration->id, entry->path, &arena);
	vec_each (baseline, &baselines)
		if (streq(baseline->key, entry->key))
			approval.shared = baseline->shared;
	return approval.shared && (approval_lookup(workspace->ledger, &approval) != APPROVAL_NONE ||
				   loan_covers(workspace->ledger, registration, &approval));
}

static enum approval_status look_up_approval(struct approvals *approvals, const struct entry *entry)
{
	struct workspace *workspace = (struct workspace *)approvals;
	struct approval approval = entry_approval(workspace, entry);
	enum approval_status status = approval_lookup(workspace->ledger, &approval);

	if (status == APPROVAL_GIVEN || is_vouched_for(workspace, entry) ||
	    is_approved_as_relative(workspace, entry) ||
	    loan_covers(workspace->ledger, &workspace->registration, &approval))
		return APPROVAL_GIVEN;
	if (status == APPROVAL_NONE && is_left_from_worktree(workspace, entry))
		return APPROVAL_GIVEN;
	return status;
}

bool approval_is_lent(const struct workspace *workspace, const struct approval *approval)
{
	return loan_covers(workspace->ledger, &workspace->registration, approval) &&
	       approval_lookup(workspace->ledger, approval) == APPROVAL_NONE;
}

bool baseline_is_lent(const struct workspace *workspace, const struct baseline *baseline)
{
	return approval_is_lent(workspace, &(struct approval){ workspace->registration.project,
							       baseline->path, baseline->shared,
							       baseline->key, baseline->digest });
}

bool entry_is_approved(struct workspace *workspace, const struct entry *entry)
{
	return entry->harmless || look_up_approval(&workspace->approvals, entry) != APPROVAL_NONE;
}

static bool look_up_seal(struct approvals *approvals, const struct entry *tree, int64_t touched,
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
	struct folder folder;
	int status = folder_open(&folder, registration->root, err);

	if (status < 0)
		return status;
	struct workspace *workspace = xcalloc(1, sizeof(*workspace));
	struct arena *arena = &workspace->registration_arena;
	const char *root = folder.source.root;

	workspace->approvals = (struct approvals){ look_up_approval, look_up_seal };
	workspace->ledger = ledger;
	workspace->policy = policy;
	workspace->folder = folder;
	workspace->registration = *registration;
	workspace->registration.root = root;
	workspace->registration.prefix = arena_strdup(arena, registration->prefix);
	workspace->registration.identity = arena_strdup(arena, registration->identity);
	workspace->registration.former = arena_strdup(arena, registration->former);
	workspace->registration.git_dir = arena_strdup(arena, registration->git_dir);
	workspace->registration.ignored = strings_copy(arena, &registration->ignored);
	overlay_init(&workspace->arriving, &workspace->folder.source, root);
	overlay_init(&workspace->overlay, &workspace->arriving.source, root);
	workspace->scan = scan_new(&workspace->overlay.source, policy, &workspace->approvals);
	workspace->state = xstrdup(ledger_state(ledger));
	scan_use_cache(workspace->scan, workspace->state);
	workspace_follow_home(workspace);
	*out = workspace;
	return 0;
}

void workspace_close(struct workspace *workspace)
{
	if (!workspace)
		return;
	assert(workspace->lock_depth == 0);
	scan_free(workspace->scan);
	free(workspace->state);
	overlay_clear(&workspace->overlay);
	folder_close(&workspace->folder);
	map_free(&workspace->unsettled);
	map_free(&workspace->oldest);
	map_free(&workspace->yields);
	map_free(&workspace->put_backs);
	arena_free(&workspace->recent_arena);
	arena_free(&workspace->registration_arena);
	arena_free(&workspace->home_arena);
	arena_free(&workspace->unsettled_arena);
	arena_free(&workspace->oldest_arena);
	free(workspace);
}

void workspace_use_ledger(struct workspace *workspace, struct ledger *ledger)
{
	assert(workspace->lock_depth == 0);
	workspace->ledger = ledger;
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

bool workspace_follow_home(struct workspace *workspace)
{
	arena_free(&workspace->home_arena);
	workspace->home_leads = (struct named_paths){ 0 };
	home_leads(&workspace->home_leads, workspace->registration.root, workspace->policy,
		   &workspace->home_arena);
	return scan_set_named(workspace->scan, &workspace->home_leads);
}

const struct named_paths *workspace_home_leads(const struct workspace *workspace)
{
	return &workspace->home_leads;
}

void workspace_recall(struct workspace *workspace, struct scan *scan)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct strings paths = { 0 };

	scan_set_named(scan, &workspace->home_leads);
	baseline_paths(&paths, workspace->ledger, workspace->registration.id, &arena);
	vec_each (path, &paths)
		scan_visit(scan, *path);
}

int workspace_pending(struct changes *out, const struct workspace *workspace, struct arena *arena,
		      struct error *err)
{
	*out = (struct changes){ 0 };
	changes_pending(out, workspace->ledger, workspace->registration.id, arena);
	return ledger_check(workspace->ledger, err);
}

bool workspace_is_current(const struct workspace *workspace)
{
	return workspace->revision &&
	       workspace->revision ==
		       registry_revision(workspace->ledger, workspace->registration.id);
}

int64_t workspace_revision(const struct workspace *workspace)
{
	return workspace->revision;
}

int workspace_mark_shown(struct workspace *workspace, const struct changes *changes,
			 struct error *err)
{
	ledger_begin(workspace->ledger);
	vec_each (change, changes)
		if (!change->shown && !digest_is_zero(&change->parent))
			change_mark_shown(workspace->ledger, change);
	return ledger_end(workspace->ledger, err);
}

int workspace_attribute(struct workspace *workspace, const struct changes *changes,
			const struct provenance *by, struct error *err)
{
	ledger_begin(workspace->ledger);
	vec_each (change, changes)
		provenance_save(workspace->ledger, change, by);
	return ledger_end(workspace->ledger, err);
}

bool workspace_approved_by(struct provenance *out, int64_t *time, const struct workspace *workspace,
			   const struct entry *entry, struct arena *arena)
{
	struct approval approval = entry_approval(workspace, entry);

	if (entry->approval != APPROVAL_GIVEN)
		return false;
	if (approval_is_lent(workspace, &approval))
		return loan_origin(out, time, workspace->ledger, &approval, arena);
	return approval_origin(out, time, workspace->ledger, &approval, arena);
}

const char *workspace_run_file(const struct workspace *workspace, const char *suffix,
			       struct arena *arena)
{
	return arena_printf(arena, "%s/run/workspace-%lld.%s", ledger_state(workspace->ledger),
			    (long long)workspace->registration.id, suffix);
}

/* The file is open only while it is locked, so a daemon needs one descriptor for a workspace. */
int workspace_lock(struct workspace *workspace, bool wait, struct error *err)
{
	if (workspace->lock_depth > 0) {
		workspace->lock_depth++;
		return 0;
	}
	scoped(arena_free) struct arena arena = { 0 };
	const char *path = workspace_run_file(workspace, "lock", &arena);
	const char *what = arena_printf(&arena, "the workspace %s", workspace->registration.root);
	int status = workspace->has_journal ? 0 : io_mkdirs(path_dir(&arena, path), err);

	if (status < 0)
		return status;
	/* Write-only: a sandbox that could read it could take the lock. */
	scoped(drop_fd) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0200);

	if (fd < 0) {
		workspace->has_journal = false;
		return error_set(err, errno, "cannot open %s", path);
	}
	status = lock_take(fd, path, what, wait ? LOCK_PATIENCE : 0, err);
	if (status < 0)
		return status;
	lock_defer_suspension(&workspace->signals);
	workspace->lock_fd = take_fd(&fd);
	workspace->lock_depth = 1;
	if (!workspace->has_journal)
		journal_create(workspace);
	ledger_keep_reserve(workspace->ledger);
	return 0;
}

void workspace_unlock(struct workspace *workspace)
{
	assert(workspace->lock_depth > 0);
	if (--workspace->lock_depth > 0)
		return;
	close(workspace->lock_fd);
	lock_allow_suspension(&workspace->signals);
}

void workspace_explain_wait(const struct workspace *workspace, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	pid_t holder = lock_holder(workspace_run_file(workspace, "lock", &arena));
	const char *what = holder ? "this workspace, so nothing in it is held"
				  : "the ledger, so what is held is not listed yet";

	if (!holder)
		holder = ledger_lock_holder(workspace->ledger);
	error_say(err, EWOULDBLOCK, "%s has locked %s", process_describe(holder, &arena), what);
}

void workspace_remind(struct workspace *workspace, int64_t delay)
{
	int64_t due = clock_steady() + delay;

	if (!workspace->again || due < workspace->again)
		workspace->again = due;
}

bool workspace_wait_briefly(const struct workspace *workspace)
{
	int64_t wait = workspace->again - clock_steady();

	if (!workspace->again || wait >= 20 * MILLISECOND)
		return false;
	usleep(wait > 0 ? (useconds_t)(wait / 1000) + 1 : 0);
	return true;
}

static int by_path_and_time(const void *a, const void *b)
{
	const struct change *left = *(struct change *const *)a, *right = *(struct change *const *)b;
	int order = strcmp(left->path, right->path);

	return order ? order : (left->time > right->time) - (left->time < right->time);
}

void change_list_sort(struct change_list *list)
{
	if (list->len)
		qsort(list->at, list->len, sizeof(struct change *), by_path_and_time);
}

struct image source_image(struct source *source, const char *path, struct arena *arena)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info;

	if (source->read(source, path, &info, &bytes) < 0)
		return (struct image){ .kind = FILE_SPECIAL, .bytes = { "", 0 } };
	return (struct image){ info.kind, info.mode, str_copy(arena, buf_str(&bytes)) };
}

bool source_has(struct source *source, const char *path)
{
	struct file_info info;

	return source->stat(source, path, &info) < 0 || info.kind != FILE_ABSENT;
}

bool image_has_bytes(const struct image *image)
{
	return image->kind == FILE_REGULAR || image->kind == FILE_LINK;
}

struct digest entries_digest(const struct entries *entries, const char *key)
{
	vec_each (entry, entries)
		if (streq((*entry)->key, key))
			return (*entry)->digest;
	return (struct digest){ { 0 } };
}

int workspace_seal_tree(struct workspace *workspace, const char *path, const struct rule *rule,
			bool renew, seal_progress *progress, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(seal_free) struct seal seal = { 0 };
	struct ledger *ledger = workspace->ledger;
	int64_t id = workspace->registration.id;
	struct stored_seal stored;
	struct image earlier;

	stored_seal_get(&stored, ledger, id, path);
	if (!content_get(&earlier, ledger, &stored.manifest, &arena))
		earlier.bytes.len = 0;
	stored.verified = clock_steady();
	int status = seal_tree(&seal, &workspace->folder, path, rule->tree, earlier.bytes, progress,
			       err);

	/* The scan still has the tree, and would wait for its digest for ever. */
	if (status == -ENOENT)
		scan_touch(workspace->scan, path);
	if (status < 0)
		return status == -ENOENT ? 0 : status;
	struct image manifest = { FILE_REGULAR, 0, buf_str(&seal.manifest) };
	int64_t *oldest = arena_new(&workspace->oldest_arena, int64_t);

	*oldest = seal.oldest;
	map_put(&workspace->oldest, str_copy(&workspace->oldest_arena, str_of(path)), oldest);

	if (!renew && digest_eq(&stored.digest, &seal.digest) &&
	    str_eq(earlier.bytes, manifest.bytes))
		return 0;
	ledger_begin(ledger);
	stored.digest = seal.digest;
	/* A tree that has only caches gets a manifest too, to show that it has been read. */
	if (digest_is_zero(&stored.manifest) || !str_eq(earlier.bytes, manifest.bytes))
		stored.manifest = content_lend(ledger, &manifest);
	stored_seal_save(ledger, id, path, &stored);
	registry_revise(ledger, id);
	status = ledger_end(ledger, err);
	return status < 0 ? status : 1;
}

int workspace_seal(struct workspace *workspace, const struct reconcile *how, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct entries reached = { 0 };

	scan_reach(&reached, workspace->scan, how->seal, false, &arena);
	vec_each (entry, &reached) {
		if ((*entry)->approval != APPROVAL_UNKNOWN)
			continue;
		int status = workspace_seal_tree(workspace, (*entry)->path, (*entry)->rule, true,
						 how->progress, err);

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

void workspace_summarise(struct workspace *workspace, const struct changes *pending)
{
	const struct change *latest = NULL;
	size_t held = 0, gated = 0;

	vec_each (change, pending) {
		if (!change_is_blocking(change))
			continue;
		if (change_is_held(change) || change->action == ACTION_HOLD)
			held++;
		else
			gated++;
		if (!latest || change->time > latest->time)
			latest = change;
	}
	*workspace->notice = '\0';
	if (latest && workspace->registration.active)
		snprintf(workspace->notice, sizeof(workspace->notice), "%zu %zu %s\n", held, gated,
			 change_short_id(&latest->id).text);
}

/* The notice is only a reminder, so it is neither synced nor worth an error. */
void workspace_write_notice(struct workspace *workspace)
{
	if (streq(workspace->notice, workspace->notice_written))
		return;
	scoped(arena_free) struct arena arena = { 0 };
	const char *dir = path_join(&arena, ledger_state(workspace->ledger), REGISTRY_NOTICES);
	const char *path =
		arena_printf(&arena, "%s/%lld", dir, (long long)workspace->registration.id);
	const char *root = workspace->registration.root;
	struct error ignored;

	memcpy(workspace->notice_written, workspace->notice, sizeof(workspace->notice));
	if (!*workspace->notice || io_mkdirs(dir, &ignored) < 0) {
		unlink(path);
		return;
	}
	scoped(drop_fd) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (fd >= 0 && io_write(fd, (struct str){ root, strlen(root) + 1 }) == 0)
		io_write(fd, str_of(workspace->notice));
}
