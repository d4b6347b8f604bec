/*
 * There is a shim only for a tool that is installed, or "command -v" would lie. But shells and
 * sessions have different PATHs, so a record lists every folder that has been searched, and a shim
 * stays while any of them has its tool. The record also lists the tools that were found. Its time
 * is that of the search, so a shell can tell by itself that a folder has changed since.
 */
#include "guard/shims.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "guard/launch.h"
#include "guard/program.h"
#include "guard/stub.h"
#include "ipc/message.h"
#include "os/lock.h"

#include <dirent.h>

/* A download is made executable by a later command, which leaves its folder's time as it was. */
#define FOR_CHMOD (600 * SECOND)

enum {
	MAX_RECORD = 1 << 20
};

struct search {
	struct strings folders, tools;
	int64_t time; /* A clock_wall. A folder that has changed since has to be searched again. */
};

const char *shims_folder(const struct dirs *dirs, struct arena *arena)
{
	return path_join(arena, dirs->state, "shims");
}

static struct strings names_in(const char *folder, struct arena *arena)
{
	struct strings names = { 0 };
	DIR *dir = opendir(folder);

	if (!dir)
		return names;
	for (const struct dirent *item; (item = readdir(dir));)
		if (item->d_name[0] != '.')
			vec_push(arena, &names, arena_strdup(arena, item->d_name));
	closedir(dir);
	return names;
}

static const char *record_path(const struct dirs *dirs, struct arena *arena)
{
	return path_join(arena, dirs->state, SHIMS_RECORD);
}

/* A record that is missing or damaged is as good as an empty one: no shim is then removed. */
static struct search read_record(const struct dirs *dirs, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	const char *path = record_path(dirs, arena);
	struct search search = { 0 };
	struct strings words = { 0 };
	struct error ignored;
	struct stat st;

	if (stat(path, &st) < 0 || io_load(&text, path, MAX_RECORD, &ignored) < 0 ||
	    !ipc_unpack(&words, buf_str(&text), arena))
		return search;
	search.time = clock_ns(st.st_mtim);
	vec_each (word, &words)
		vec_push(arena, **word == '/' ? &search.folders : &search.tools, *word);
	return search;
}

static int write_record(const struct dirs *dirs, const struct search *search, struct arena *arena,
			struct error *err)
{
	scoped(buf_free) struct buf text = { 0 };
	scoped(buf_free) struct buf old = { 0 };
	const char *path = record_path(dirs, arena);
	const struct timespec time = { search->time / SECOND, search->time % SECOND };

	ipc_pack(&text, &search->folders);
	ipc_pack(&text, &search->tools);
	bool same =
		io_load(&old, path, MAX_RECORD, err) == 0 && str_eq(buf_str(&old), buf_str(&text));
	int status = same ? 0 : io_save(path, buf_str(&text), 0600, err);

	if (status == 0 && utimensat(AT_FDCWD, path, (struct timespec[]){ time, time }, 0) < 0)
		return error_set(err, errno, "cannot write %s", path);
	return status;
}

struct strings shims_sources(const struct dirs *dirs, struct arena *arena)
{
	return read_record(dirs, arena).folders;
}

/* The folders on PATH that are worth a search. Those in workspaces are the writer's. */
static struct strings path_folders(const struct dirs *dirs, bool in_workspaces, struct arena *arena)
{
	const char *shims = io_resolve(arena, "", shims_folder(dirs, arena));
	struct strings listed = { 0 }, folders = { 0 }, roots = { 0 };
	struct error ignored;

	if (!in_workspaces)
		roots_read(&roots, dirs->state, arena, &ignored);
	io_search_path(&listed, arena);
	vec_each (folder, &listed) {
		if (**folder != '/' && !in_workspaces)
			continue;
		const char *real = io_resolve(arena, io_current_folder(arena), *folder);

		if (!streq(real, shims) && !roots_around(&roots, real) && access(real, X_OK) == 0)
			strings_add(arena, &folders, real);
	}
	return folders;
}

static void search_folder(struct search *search, const char *folder, const struct policy *policy,
			  struct arena *arena)
{
	struct strings names = names_in(folder, arena);

	vec_each (name, &names) {
		const struct tool *tool = policy_tool(policy, *name);
		struct stat st;

		if (!tool || !tool->shim)
			continue;
		const char *path = path_join(arena, folder, *name);

		if (program_is_real(path))
			strings_add(arena, &search->tools, *name);
		else if (stat(path, &st) == 0 && S_ISREG(st.st_mode) && !(st.st_mode & 0111) &&
			 clock_wall() - clock_ns(st.st_ctim) < FOR_CHMOD)
			search->time = 0;
	}
}

/*
 * Unless it is asked for, an update leaves alone the shims that work, which may be another
 * hostgate's, and those that it has no record of.
 */
static int update(const struct dirs *dirs, const struct policy *policy, bool asked_for,
		  struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *folder = shims_folder(dirs, &arena);
	scoped(drop_fd) int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int status = lock < 0 ? error_set(err, errno, "cannot open %s", folder)
			      : lock_take(lock, folder, "the shims", LOCK_PATIENCE, err);

	if (status < 0 || (!asked_for && !shims_exist(dirs)))
		return status;
	struct search last = read_record(dirs, &arena);
	/* Files get their times from a clock that is up to a tick behind. */
	struct search search = { path_folders(dirs, asked_for, &arena),
				 .time = clock_wall() - 10 * MILLISECOND };
	struct strings old = names_in(folder, &arena);

	vec_each (source, &last.folders)
		if (access(*source, X_OK) == 0)
			strings_add(&arena, &search.folders, *source);
	vec_each (source, &search.folders)
		search_folder(&search, *source, policy, &arena);
	vec_each (name, &search.tools) {
		const char *path = path_join(&arena, folder, *name);
		const char *mode = policy_tool(policy, *name)->agent ? "--agent" : "--shim";

		if (status == 0 && (asked_for || !stub_works(path)))
			status = stub_write(path, mode, dirs, err);
	}
	vec_each (name, &old) {
		const char *path = path_join(&arena, folder, *name);
		struct dirs unused;

		if (strings_has(&search.tools, *name) || !stub_read(&unused, path, &arena))
			continue;
		if (!asked_for && !strings_has(&last.tools, *name) && stub_works(path))
			continue;
		if (unlink(path) < 0 && errno != ENOENT)
			return error_set(err, errno, "cannot remove %s", path);
	}
	if (status == 0)
		status = write_record(dirs, &search, &arena, err);
	return status < 0 ? status : (int)search.tools.len;
}

int shims_make(const struct dirs *dirs, const struct policy *policy, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	int status = io_mkdirs(shims_folder(dirs, &arena), err);

	return status < 0 ? status : update(dirs, policy, true, err);
}

int shims_refresh(const struct dirs *dirs, const struct policy *policy, struct error *err)
{
	return shims_exist(dirs) ? update(dirs, policy, false, err) : 0;
}

const char *shims_sample(struct dirs *made_for, const struct dirs *dirs, struct arena *arena)
{
	const char *folder = shims_folder(dirs, arena);
	struct strings names = names_in(folder, arena);

	vec_each (name, &names)
		if (stub_read(made_for, path_join(arena, folder, *name), arena))
			return path_join(arena, folder, *name);
	return NULL;
}

bool shims_exist(const struct dirs *dirs)
{
	scoped(arena_free) struct arena arena = { 0 };

	return shims_sample(&(struct dirs){ 0 }, dirs, &arena) != NULL;
}

bool shims_are_broken(const struct dirs *dirs)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *shim = shims_sample(&(struct dirs){ 0 }, dirs, &arena);

	return shim && !stub_works(shim);
}

bool shims_are_stale(const struct dirs *dirs, const struct policy *policy)
{
	scoped(arena_free) struct arena arena = { 0 };

	if (!shims_exist(dirs))
		return false;
	struct search last = read_record(dirs, &arena);
	struct strings wanted = path_folders(dirs, false, &arena), all = last.folders;
	struct stat st;

	if (shims_are_broken(dirs) || (policy && policy->since > last.time))
		return true;
	vec_each (folder, &wanted)
		if (!strings_has(&last.folders, *folder))
			return true;
	/* These too, or a shell would find one of them newer than the record at every prompt. */
	io_search_path(&all, &arena);
	vec_each (folder, &all) {
		if (streq(*folder, shims_folder(dirs, &arena)))
			continue;
		bool present = stat(*folder, &st) == 0;

		if (present ? clock_ns(st.st_mtim) > last.time
			    : strings_has(&last.folders, *folder))
			return true;
	}
	return false;
}

static const char *real_tool(const char *shims, const char *name, struct arena *arena)
{
	struct strings folders = { 0 };

	io_search_path(&folders, arena);
	vec_each (folder, &folders) {
		const char *path = path_join(arena, *folder, name);

		if (**folder == '/' && program_is_real(path) &&
		    !streq(io_resolve(arena, "", *folder), io_resolve(arena, "", shims)))
			return path;
	}
	return NULL;
}

int shims_remove(const struct dirs *dirs, bool leave_links, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *folder = shims_folder(dirs, &arena);
	scoped(drop_fd) int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int status = lock < 0 ? 0 : lock_take(lock, folder, "the shims", LOCK_PATIENCE, err);
	struct strings names = names_in(folder, &arena);

	if (status < 0)
		return status;
	unlink(record_path(dirs, &arena));
	vec_each (name, &names) {
		const char *path = path_join(&arena, folder, *name);
		const char *tool = leave_links ? real_tool(folder, *name, &arena) : NULL;
		struct dirs unused;

		if (stub_read(&unused, path, &arena) &&
		    (unlink(path) < 0 || (tool && symlink(tool, path) < 0)))
			return error_set(err, errno, "cannot remove %s", path);
	}
	return 0;
}

void shims_clear_links(const struct dirs *dirs)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *folder = shims_folder(dirs, &arena);
	struct strings names = names_in(folder, &arena);
	struct stat st;

	vec_each (name, &names)
		if (lstat(path_join(&arena, folder, *name), &st) < 0 || !S_ISLNK(st.st_mode))
			return;
	vec_each (name, &names)
		unlink(path_join(&arena, folder, *name));
	if (names.len)
		rmdir(folder);
}

bool shims_are_first(const struct dirs *dirs)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *shims = io_resolve(&arena, "", shims_folder(dirs, &arena));
	struct strings folders = { 0 }, names = names_in(shims, &arena);

	io_search_path(&folders, &arena);
	vec_each (folder, &folders) {
		if (streq(io_resolve(&arena, io_current_folder(&arena), *folder), shims))
			return shims_exist(dirs);
		vec_each (name, &names)
			if (program_is_real(path_join(&arena, *folder, *name)))
				return false;
	}
	return false;
}
