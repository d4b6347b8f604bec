/*
 * clone.c: cloning a repository with nothing in it approved.
 *
 * Judging a large tree takes a while and cannot be cut short, so a child does it and can be
 * killed. This process stays behind, to take everything back unless the child gets to the end.
 */
#include "cli/clone.h"

#include "base/path.h"
#include "base/text.h"
#include "cli/choose.h"
#include "cli/commands.h"
#include "cli/place.h"
#include "cli/settings.h"
#include "guard/program.h"
#include "os/child.h"
#include "os/fs.h"
#include "report/show.h"
#include "store/content.h"

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>

/* What there is to take back. The two processes share it. */
struct traces {
	const char *existing; /* The innermost folder that was there before: the root or above. */
	bool claimed;	      /* All that is in the root is this clone's. */
	bool finished;
	struct registration workspace; /* Its strings are the child's. */
};

static size_t without_suffix(const char *text, size_t len, const char *suffix)
{
	size_t count = strlen(suffix);

	return len >= count && memcmp(text + len - count, suffix, count) == 0 ? len - count : len;
}

/* "app" for "host:team/app.git" and "/srv/app/.git/", as git has it. NULL if there is no name. */
static const char *folder_for(const char *url, struct arena *arena)
{
	size_t len = strlen(url);

	while (len && url[len - 1] == '/')
		len--;
	len = without_suffix(url, len, "/.git");
	len = without_suffix(url, without_suffix(url, len, ".git"), ".bundle");
	size_t start = len;

	while (start && !strchr("/:", url[start - 1]))
		start--;
	const char *name = arena_copy(arena, url + start, len - start);

	/* With no path, what is left is the host, perhaps after a password. */
	return !*name || streq(name, ".") || streq(name, "..") || strchr(name, '@') ? NULL : name;
}

static int list_root(struct strings *out, struct clone *clone)
{
	struct arena *arena = &clone->cx->arena;
	int fd = fs_open_beneath(clone->root_fd, "", O_RDONLY | O_DIRECTORY);
	scoped(drop_listing) DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	if (!listing)
		return fd < 0 ? fd : -ENOMEM;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
			vec_push(arena, out, arena_strdup(arena, entry->d_name));
	return 0;
}

static int claim_folder(struct clone *clone, struct traces *traces)
{
	struct context *cx = clone->cx;
	const char *dir = clone->root;
	struct strings names = { 0 };

	while (access(dir, F_OK) < 0 && !streq(dir, "/"))
		dir = path_dir(&cx->arena, dir);
	traces->existing = dir;
	scoped(drop_fd) int above = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	scoped(drop_fd) int made =
		above < 0 ? -errno : fs_mkdirs_beneath(above, path_within(clone->root, dir), 0777);

	clone->root_fd = made < 0 ? made : fs_open_beneath(made, "", O_RDONLY | O_DIRECTORY);
	int status = clone->root_fd < 0 ? clone->root_fd : list_root(&names, clone);

	if (status < 0)
		return error_set(&cx->err, -status, "cannot make the folder %s", clone->root);
	/* Without the lock, the loser of two clones into one folder would clear away the winner. */
	if (names.len || (flock(clone->root_fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)) {
		traces->existing = clone->root;
		return error_say(&cx->err, EEXIST, "%s exists and is not empty", clone->root);
	}
	traces->claimed = true;
	return 0;
}

/* An earlier workspace's approvals must not pass to the clone, nor its quarantine be dropped. */
static int check_registry(struct context *cx, const char *root)
{
	struct registration old;
	int status = cli_ledger(cx, false);

	if (status < 0)
		return status == -ENOENT ? 0 : status;
	if (registry_around(&old, cx->ledger, root, &cx->arena) && old.active &&
	    streq(old.root, root))
		return error_say(
			&cx->err, EEXIST,
			"%s is still registered from before. First run: hostgate forget %s", root,
			root);
	return settings_make_room(cx, root, 0);
}

/* Comes before any file has been written, and reads only the repository that was named. */
static int approve_remote(struct context *cx)
{
	struct changes pending = { 0 }, remote = { 0 };
	struct decision decision = {
		.what = "trusted", .detail = "clone", .alone = true, .arena = &cx->arena
	};

	scan_walk(workspace_scan(cx->workspace), "");
	int status = workspace_reconcile(cx->workspace, &(struct reconcile){ 0 }, &cx->err);

	if (status == 0)
		status = choose_pending(cx, cx->workspace, &pending);
	vec_each (change, &pending)
		if (streq(change->path, ".git/config") && glob_name("remote.*.url", change->key))
			vec_push(&cx->arena, &remote, *change);
	return status == 0 && remote.len
		       ? decision_approve(cx->workspace, &remote, &decision, &cx->err)
		       : status;
}

static int enrol(struct clone *clone, struct registration *registration)
{
	struct context *cx = clone->cx;
	int status = cli_ledger(cx, true);

	registration->root = clone->root;
	registration->policy_seen = cx->policy->since;
	if (status == 0)
		status = check_registry(cx, clone->root);
	if (status == 0)
		status = registry_save(cx->ledger, registration, &cx->err);
	if (status == 0)
		status = workspace_open(&cx->workspace, cx->ledger, cx->policy, registration,
					&cx->err);
	return status < 0 ? status : approve_remote(cx);
}

static int activate(struct clone *clone, struct registration *registration)
{
	struct context *cx = clone->cx;
	int status = cli_refresh(cx);

	if (status == 0)
		status = settings_register(cx, registration);
	if (status < 0)
		return status;
	/* Git has put the addresses of submodules into its config. */
	status = workspace_reconcile(cx->workspace, &(struct reconcile){ .hold = true }, &cx->err);
	cli_sync(cx);
	return status;
}

static int remove_files(struct clone *clone, const struct traces *traces)
{
	struct strings names = { 0 };
	int status = traces->claimed ? list_root(&names, clone) : 0;

	vec_each (name, &names)
		if (status == 0)
			status = fs_remove_tree(clone->root_fd, *name);
	for (const char *dir = clone->root; traces->existing && !streq(dir, traces->existing);
	     dir = path_dir(&clone->cx->arena, dir))
		rmdir(dir);
	return status;
}

static int remove_record(struct clone *clone, int64_t id, struct error *err)
{
	struct context *cx = clone->cx;
	struct registration record;
	int status = ledger_open(&cx->ledger, cx->dirs.state, false, err);

	if (status < 0 || !registry_get(&record, cx->ledger, id, &cx->arena) ||
	    !streq(record.root, clone->root))
		return status;
	status = registry_remove(cx->ledger, &record, err);
	return status < 0 ? status : content_prune(&(struct pruned){ 0 }, cx->ledger, 0, err);
}

static void take_back(struct clone *clone, const struct traces *traces)
{
	struct error err;

	if (traces->workspace.id && remove_record(clone, traces->workspace.id, &err) < 0)
		complain("%s", err.text);
	int status = remove_files(clone, traces);

	if (status < 0)
		complain("cannot remove %s: %s", clone->root, strerror(-status));
}

static void print_leftovers(const struct screen *screen, const struct clone *clone)
{
	vec_each (path, &clone->unstored)
		screen_say(screen, "%s would be held but is too big to store, so only git has it.",
			   *path);
	if (clone->unfetched_submodules)
		screen_say(screen, "Not fetched: %zu submodule%s.", clone->unfetched_submodules,
			   plural(clone->unfetched_submodules));
	if (clone->lfs_files)
		screen_say(screen,
			   "Left as Git LFS pointers: %zu file%s. After review, run: git lfs pull",
			   clone->lfs_files, plural(clone->lfs_files));
	if (clone->filtered_files)
		screen_say(screen, "Written as stored, without running a filter: %zu file%s.",
			   clone->filtered_files, plural(clone->filtered_files));
}

static void print_text(const struct clone *clone, const struct changes *pending)
{
	struct context *cx = clone->cx;
	struct screen screen = screen_for(stdout);
	scoped(buf_free) struct buf root = { 0 };

	if (!cli_flag(cx, "quiet"))
		show_overview(&screen, pending, OVERVIEW_BRIEF);
	screen_say(&screen, "Cloned into %s, %s.", clone->root,
		   pending->len ? "with nothing in it approved" : "and found no automation");
	print_leftovers(&screen, clone);
	text_shell(&root, clone->root);
	if (pending->len)
		screen_hint(&screen,
			    arena_printf(&cx->arena, "Pending: %s. To decide",
					 changes_tally(pending, &cx->arena)),
			    "review %s", root.data);
	if (!cx->daemon && !cli_flag(cx, "quiet"))
		screen_hint(&screen, "To start the watcher", "watch");
}

static int report(const struct clone *clone, const struct registration *registration)
{
	struct context *cx = clone->cx;
	struct changes pending = { 0 };
	int status = choose_pending(cx, cx->workspace, &pending);

	if (status == 0 && cli_flag(cx, "json")) {
		struct screen screen = screen_for(stderr);
		struct json json = json_begin(stdout);

		settings_json(&json, registration);
		json_changes(&json, "changes", &pending);
		json_end(&json);
		print_leftovers(&screen, clone);
	} else if (status == 0) {
		print_text(clone, &pending);
	}
	return status;
}

static int prepare(struct clone *clone, const char *dir)
{
	struct context *cx = clone->cx;
	const char *name = "git";
	int status = cli_policy(cx);

	clone->umask = umask(0);
	umask(clone->umask);
	if (status == 0)
		status = cli_resolve(cx, dir, &clone->root);
	if (status == 0)
		status = place_check(cx, clone->root);
	if (status == 0)
		status = program_find(&clone->git, &(struct strings){ &name, 1, 1 }, NULL,
				      &cx->arena, &cx->err);
	return status;
}

static int settle_in(struct clone *clone, struct traces *traces)
{
	int status = enrol(clone, &traces->workspace);

	if (status == 0)
		status = clone_write(clone);
	if (status == 0)
		status = activate(clone, &traces->workspace);
	if (status < 0)
		return error_wrap(&clone->cx->err, status, "nothing was cloned");
	traces->finished = true;
	return report(clone, &traces->workspace);
}

static int fetch(struct clone *clone, struct traces *traces, const char *url)
{
	struct context *cx = clone->cx;
	int status = claim_folder(clone, traces);

	if (status == 0)
		status = check_registry(cx, clone->root);
	/* A connection to SQLite must not cross a fork. */
	if (cx->ledger)
		ledger_close(cx->ledger);
	cx->ledger = NULL;
	if (status == 0 && (status = clone_fetch(clone, url)) < 0)
		error_wrap(&cx->err, status, "nothing was cloned");
	return status;
}

/* Returns in both processes. The child reports its own errors. */
static int carry_out(struct clone *clone, struct traces *traces, const char *url)
{
	int status = fetch(clone, traces, url), ended = 0;
	pid_t child = status < 0 ? -1 : clone_fork();

	if (child == 0)
		return settle_in(clone, traces);
	if (child > 0)
		ended = clone_wait(child);
	else if (status == 0)
		status = error_set(&clone->cx->err, errno, "cannot start a process");
	if (!traces->finished)
		take_back(clone, traces);
	if (clone_signal())
		return child_mirror(W_EXITCODE(0, clone_signal()));
	return status < 0 ? status : child_mirror(ended);
}

static void drop_clone(struct clone *clone)
{
	vec_each (checkout, &clone->checkouts) {
		repo_close((*checkout)->repo);
		drop_mapping(&(*checkout)->converted);
	}
	map_free(&clone->tracked);
	drop_fd(&clone->root_fd);
}

static int run(struct context *cx, int argc, char **argv)
{
	scoped(drop_clone) struct clone clone = { .cx = cx, .root = "", .root_fd = -1 };
	const char *dir = argc > 2 ? argv[2] : folder_for(argv[1], &cx->arena);
	const char *named = cli_value(cx, "profile");
	int profile = named ? profile_parse(named) : PROFILE_DEFAULT;

	if (profile != PROFILE_DEFAULT && profile != PROFILE_STRICT)
		return cli_misuse(cx, "a clone's profile is default or strict, not '%s'", named);
	if (!dir || !*dir)
		return cli_misuse(cx, "name a folder to clone into");
	int status = prepare(&clone, dir);

	if (status < 0)
		return status;
	struct traces *traces = mmap(NULL, sizeof(*traces), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (traces == MAP_FAILED)
		return error_set(&cx->err, errno, "cannot share memory");
	traces->workspace.profile = profile;
	clone_catch_signals();
	return carry_out(&clone, traces, argv[1]);
}

const struct subcommand clone_command = {
	.name = "clone",
	.usage = "[OPTION...] [--profile PROFILE] URL [DIR]",
	.summary = "Clone a repository with nothing in it approved",
	.details =
		"Your git fetches it, and hostgate writes the files. What would run unasked goes\n"
		"straight to quarantine, and git status shows those files as changed until you\n"
		"approve them. A clone that fails leaves nothing behind.",
	.options =
		(const struct cli_option[]){
			{ "branch", "NAME", "Check out this branch or tag", 'b' },
			{ .name = "depth",
			  .value = "NUMBER",
			  .help = "Fetch only so many commits" },
			{ .name = "single-branch", .help = "Fetch no other branch" },
			{ .name = "recurse-submodules",
			  .help = "Clone the submodules in the same way" },
			{ .name = "recursive" },
			{ .name = "shallow-submodules",
			  .help = "Fetch one commit of each submodule" },
			{ .name = "profile", .value = "PROFILE", .help = "default or strict" },
			{ .name = "progress", .help = "Show progress even without a terminal" },
			{ "quiet", NULL, "Show no progress, and only count what is pending", 'q' },
			JSON_OPTION,
			{ 0 },
		},
	.least = 1,
	.most = 2,
	.run = run,
};
