/*
 * Judging a large tree takes a while and cannot be cut short, so a child does it and can be
 * killed. This process stays behind, to take everything back unless the child gets to the end.
 */
#include "quarantine/clone.h"

#include "base/path.h"
#include "formats/format.h"
#include "git/index.h"
#include "os/child.h"
#include "os/fs.h"
#include "quarantine/decision.h"
#include "quarantine/registration.h"
#include "quarantine/write.h"
#include "store/content.h"

#include <assert.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>

/* What there is to take back. The two processes share it. */
struct undo_record {
	const char *existing; /* The innermost folder that was there before: the root or above. */
	bool claimed;	      /* All that is in the root is this clone's. */
	bool finished;
	struct registration workspace; /* Its strings are the child's. */
};

/* The files as the engine sees them. It is asked only for their own paths. */
struct fetched {
	struct source source;
	struct clone *clone;
	struct error failure; /* Why an object could not be read, or "". */
};

struct delivery {
	struct import import;
	struct fetched fetched;
	const struct clone_request *request;
};

static int list_root(struct strings *out, struct clone *clone)
{
	struct arena *arena = clone->arena;
	int fd = fs_open_beneath(clone->root_fd, "", O_RDONLY | O_DIRECTORY);
	scoped(drop_listing) DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	if (!listing)
		return fd < 0 ? fd : -ENOMEM;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
			vec_push(arena, out, arena_strdup(arena, entry->d_name));
	return 0;
}

static int claim_folder(struct clone *clone, struct undo_record *undo)
{
	const char *dir = clone->root;
	struct strings names = { 0 };

	while (access(dir, F_OK) < 0 && !streq(dir, "/"))
		dir = path_dir(clone->arena, dir);
	undo->existing = dir;
	scoped(drop_fd) int above = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	scoped(drop_fd) int made =
		above < 0 ? -errno : fs_mkdirs_beneath(above, path_within(clone->root, dir), 0777);

	clone->root_fd = made < 0 ? made : fs_open_beneath(made, "", O_RDONLY | O_DIRECTORY);
	int status = clone->root_fd < 0 ? clone->root_fd : list_root(&names, clone);

	if (status < 0)
		return error_set(clone->err, -status, "cannot make the folder %s", clone->root);
	/* Without the lock, the loser of two clones into one folder would clear away the winner. */
	if (names.len || (flock(clone->root_fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)) {
		undo->existing = clone->root;
		return error_say(clone->err, EEXIST, "%s exists and is not empty", clone->root);
	}
	undo->claimed = true;
	return 0;
}

/* An earlier workspace's approvals must not pass to the clone, nor its quarantine be dropped. */
static int check_registry(struct clone *clone, struct ledger *ledger)
{
	const char *root = clone->root;
	struct registration old;

	if (registry_around(&old, ledger, root, clone->arena) && old.active &&
	    old.kind != WORKSPACE_VACANT && streq(old.root, root))
		return error_say(
			clone->err, EEXIST,
			"%s is still registered from before. First run: hostgate forget %s", root,
			root);
	return registration_make_room(ledger, root, 0, clone->arena, clone->err);
}

static int fetched_read(struct source *source, const char *path, struct file_info *info,
			struct buf *bytes)
{
	struct fetched *self = (struct fetched *)source;
	const struct tracked *file = map_get(&self->clone->tracked, str_of(path));

	*info = (struct file_info){ 0 };
	if (!file)
		return 0;
	*info = version_info(&file->version);
	/* The engine's own versions have no inode, which is how they are told from these. */
	info->inode |= 1;
	if (info->kind != FILE_LINK)
		info->mode = (info->mode | 0666) & ~self->clone->umask;
	if (!bytes)
		return 0;
	if (!file->bytes.data)
		return version_read(bytes, file->checkout->repo, &file->version, &self->failure);
	if (file->bytes.len > FORMAT_MAX_BYTES)
		return -EFBIG;
	buf_add(bytes, file->bytes.data, file->bytes.len);
	return 0;
}

static int fetched_stat(struct source *source, const char *path, struct file_info *info)
{
	return fetched_read(source, path, info, NULL);
}

static int put(struct clone *clone, const struct file_write *file, struct error *err)
{
	const struct image *image = &file->image;

	if (image->kind == FILE_FOLDER) {
		scoped(drop_fd) int fd = fs_mkdirs_beneath(clone->root_fd, file->path, 0777);

		return fd < 0 ? error_set(err, -fd, "cannot make %s", file->path) : 0;
	}
	/* The kernel would cut it short, to a target that has not been judged. */
	if (image->kind == FILE_LINK && strlen(image->bytes.data) != image->bytes.len)
		return error_say(err, EINVAL, "the link %s has a NUL in its target", file->path);
	int status = write_file(clone->root_fd, file, err);

	if (status == -ESTALE)
		return error_say(err, EEXIST, "cannot write %s: another file has taken its name",
				 file->path);
	return status;
}

static int deliver(struct fetched *fetched, const char *path, struct source *safe,
		   struct error *err)
{
	struct clone *clone = fetched->clone;
	const struct tracked *file = map_get(&clone->tracked, str_of(path));
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info;

	assert(file);
	int status = safe->read(safe, path, &info, &bytes);
	struct file_write request = { .path = path,
				      .image = { info.kind, info.mode, buf_str(&bytes) } };

	if (status == -EFBIG && file->bytes.data)
		request.image.bytes = file->bytes;
	else if (status < 0)
		return error_say(err, -status, "cannot read %s: %s", path, fetched->failure.text);
	if (info.kind == FILE_ABSENT)
		return 0;
	if (info.inode && info.kind != FILE_FOLDER)
		vec_push(clone->arena, &file->checkout->intact,
			 path_within(file->path, file->checkout->dir));
	return put(clone, &request, err);
}

static int stamp_index(struct clone *clone, const struct checkout *checkout)
{
	const char *index = clone_path(clone, path_join(clone->arena, checkout->git_dir, "index"));
	scoped(drop_fd) int fd = fs_open_beneath(clone->root_fd, checkout->dir, O_PATH);

	if (fd < 0)
		return error_set(clone->err, -fd, "cannot open %s",
				 clone_path(clone, checkout->dir));
	return checkout->intact.len ? index_stamp(index, fd, &checkout->intact, clone->err) : 0;
}

static int deliver_all(struct import *import, struct source *safe, struct error *err)
{
	struct delivery *delivery = (struct delivery *)import;

	for (size_t i = 0; i < import->paths.len; i++) {
		int status = deliver(&delivery->fetched, import->paths.at[i], safe, err);

		if (status < 0)
			return status;
		delivery->request->writing(delivery->request->context, i + 1, import->paths.len);
	}
	return 0;
}

static int write_files(const struct clone_request *request, struct workspace *workspace)
{
	struct clone *clone = request->clone;
	struct delivery delivery = {
		.import = { &delivery.fetched.source, clone->paths, deliver_all,
			    .arena = clone->arena },
		.fetched = { { clone->root, .stat = fetched_stat, .read = fetched_read },
			     .clone = clone },
		.request = request,
	};
	int status =
		workspace_import(workspace, &delivery.import, &(struct reconcile){ 0 }, clone->err);

	clone->unstored = delivery.import.unstored;
	for (size_t i = 0; status == 0 && i < clone->checkouts.len; i++)
		status = stamp_index(clone, clone->checkouts.at[i]);
	return status;
}

static bool is_remote_address(const struct change *change)
{
	return streq(change->path, ".git/config") && glob_name("remote.*.url", change->key);
}

/* Comes before any file has been written, and reads only the repository that was named. */
static int approve_remote(struct clone *clone, struct workspace *workspace)
{
	struct decision decision = { .by = { .evidence = EVIDENCE_CLONE, .detail = "clone" },
				     .arena = clone->arena };

	scan_walk(workspace_scan(workspace), "");
	return decision_approve_where(workspace, is_remote_address, &decision, clone->err);
}

static int activate(const struct clone_request *request, struct workspace *workspace,
		    struct registration *registration)
{
	struct clone *clone = request->clone;
	int status = workspace_refresh(workspace, request->hashing, clone->err);

	if (status == 0)
		status = registration_activate(workspace_ledger(workspace), registration,
					       clone->arena, clone->err);
	if (status < 0)
		return status;
	/* Git has put the addresses of submodules into its config. */
	return workspace_reconcile(workspace, &(struct reconcile){ .hold = true }, clone->err);
}

static int run_child(const struct clone_request *request, struct undo_record *undo)
{
	struct clone *clone = request->clone;
	scoped(drop_ledger) struct ledger *ledger = NULL;
	scoped(drop_workspace) struct workspace *workspace = NULL;
	int status = ledger_open(&ledger, request->state, true, clone->err);

	undo->workspace = (struct registration){ .root = clone->root,
						 .profile = request->profile,
						 .policy_seen = request->policy->since };
	if (status == 0)
		status = check_registry(clone, ledger);
	if (status == 0)
		status = registry_save(ledger, &undo->workspace, clone->err);
	if (status == 0)
		status = workspace_open(&workspace, ledger, request->policy, &undo->workspace,
					clone->err);
	if (status == 0)
		status = approve_remote(clone, workspace);
	if (status == 0)
		status = write_files(request, workspace);
	if (status == 0)
		status = activate(request, workspace, &undo->workspace);
	if (status < 0)
		return error_wrap(clone->err, status, "nothing was cloned");
	undo->finished = true;
	return request->finished(request->context, workspace);
}

static int remove_files(struct clone *clone, const struct undo_record *undo)
{
	struct strings names = { 0 };
	int status = undo->claimed ? list_root(&names, clone) : 0;

	vec_each (name, &names)
		if (status == 0)
			status = fs_remove_tree(clone->root_fd, *name);
	for (const char *dir = clone->root; undo->existing && !streq(dir, undo->existing);
	     dir = path_dir(clone->arena, dir))
		rmdir(dir);
	return status;
}

static int remove_record(const struct clone_request *request, int64_t id, struct error *err)
{
	scoped(drop_ledger) struct ledger *ledger = NULL;
	struct registration record;
	int status = ledger_open(&ledger, request->state, false, err);

	if (status < 0)
		return status;
	if (!registry_get(&record, ledger, id, request->clone->arena) ||
	    !streq(record.root, request->clone->root))
		return ledger_check(ledger, err);
	status = registry_remove(ledger, &record, err);
	return status < 0 ? status : content_prune(&(struct pruned){ 0 }, ledger, 0, err);
}

static void take_back(const struct clone_request *request, const struct undo_record *undo)
{
	struct error err;

	if (undo->workspace.id && remove_record(request, undo->workspace.id, &err) < 0)
		complain("%s", err.text);
	int status = remove_files(request->clone, undo);

	if (status < 0)
		complain("cannot remove %s: %s", request->clone->root, strerror(-status));
}

/* Spares the person a fetch that would be in vain. A connection to SQLite must not cross a fork. */
static int check_early(const struct clone_request *request)
{
	scoped(drop_ledger) struct ledger *ledger = NULL;
	int status = ledger_open(&ledger, request->state, false, request->clone->err);

	if (status == -ENOENT)
		return 0;
	return status < 0 ? status : check_registry(request->clone, ledger);
}

static int fetch(const struct clone_request *request, struct undo_record *undo)
{
	int status = claim_folder(request->clone, undo);

	if (status == 0)
		status = check_early(request);
	if (status < 0)
		return status;
	status = clone_fetch(request->clone);
	return status < 0 ? error_wrap(request->clone->err, status, "nothing was cloned") : 0;
}

int clone_workspace(const struct clone_request *request)
{
	struct error *err = request->clone->err;
	struct undo_record *undo = mmap(NULL, sizeof(*undo), PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (undo == MAP_FAILED)
		return error_set(err, errno, "cannot share memory");
	child_catch_signals();
	int status = fetch(request, undo), ended = 0;
	pid_t child = status < 0 ? -1 : child_fork();

	if (child == 0)
		return run_child(request, undo);
	if (child > 0)
		ended = child_wait(child);
	else if (status == 0)
		status = error_set(err, errno, "cannot start a process");
	if (!undo->finished)
		take_back(request, undo);
	if (child_caught_signal())
		return child_mirror(W_EXITCODE(0, child_caught_signal()));
	return status < 0 ? status : child_mirror(ended);
}
