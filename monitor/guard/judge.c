#include "guard/judge.h"

#include "base/io.h"
#include "base/path.h"
#include "guard/committed.h"

#include <sys/stat.h>

enum {
	MAX_TRIES = 16
};

static void drop_repeats(struct strings *list)
{
	size_t kept = 0;

	strings_sort(list);
	vec_each (item, list)
		if (kept == 0 || !streq(*item, list->at[kept - 1]))
			list->at[kept++] = *item;
	list->len = kept;
}

/* A command works in a folder that it is given, and beside a file. */
static void add_place(struct command_reads *reads, const char *place, bool runs, const char *root,
		      struct arena *arena)
{
	const char *path = path_within(place, root);
	struct stat st;

	if (!path)
		return;
	if (lstat(place, &st) == 0 && S_ISDIR(st.st_mode)) {
		vec_push(arena, &reads->dirs, path);
		return;
	}
	vec_push(arena, &reads->dirs, path_dir(arena, path));
	if (runs)
		vec_push(arena, &reads->files, path);
}

bool launch_reads(struct command_reads *out, const struct launch *launch,
		  const struct invocation *invocation, const char *root, struct arena *arena)
{
	bool runs = !invocation->tool || invocation->runs_arguments;
	const struct strings roots = { .at = &root, .len = 1 };
	struct strings moved = { 0 }, scripts = { 0 };

	*out = (struct command_reads){ .descent = invocation->descent };
	if (invocation->script && !*invocation->dir) {
		const char *words[] = { "", invocation->script };

		places_in_words(&scripts, launch->cwd, &(struct strings){ .at = words, .len = 2 },
				&roots, arena);
		runs = false;
	}
	vec_each (place, &scripts)
		add_place(out, *place, true, root, arena);
	add_place(out, launch->cwd, false, root, arena);
	for (size_t i = 0; i < launch->places.len; i++)
		add_place(out, launch->places.at[i], runs || i == 0, root, arena);
	if (launch->places.len)
		add_place(out, io_resolve(arena, "", launch->places.at[0]), true, root, arena);
	if (invocation->dir && *invocation->dir) {
		const char *dir = io_resolve(arena, launch->cwd, invocation->dir);

		add_place(out, dir, false, root, arena);
		places_in_words(&moved, dir, &launch->argv, &roots, arena);
	}
	vec_each (place, &moved)
		add_place(out, *place, runs, root, arena);
	drop_repeats(&out->dirs);
	drop_repeats(&out->files);

	if (invocation->unknown || !invocation->tool)
		vec_push(arena, &out->tags, "*");
	vec_each (tag, &invocation->reads)
		vec_push(arena, &out->tags, *tag);
	return out->dirs.len > 0;
}

static struct str entry_name(const char *path, const char *key, struct arena *arena)
{
	size_t len = strlen(path) + 1 + strlen(key);
	char *name = arena_alloc(arena, len + 1);

	stpcpy(stpcpy(name, path) + 1, key);
	return (struct str){ name, len };
}

/* The files that an answer depends on are checked again, since not every write raises an event. */
static int find_entries(struct entries *out, struct workspace *workspace,
			const struct command_reads *reads, struct reconcile *how,
			struct arena *arena, struct error *err)
{
	struct scan *scan = workspace_scan(workspace);
	int status = workspace_reconcile(workspace, how, err);

	if (status == 0 && scan_reach(out, scan, reads, true, arena)) {
		out->len = 0;
		status = workspace_reconcile(workspace, how, err);
		scan_reach(out, scan, reads, false, arena);
	}
	scan_trim(scan);
	return status;
}

static bool has_unhashed(const struct entries *entries)
{
	vec_each (entry, entries)
		if ((*entry)->approval == APPROVAL_UNKNOWN)
			return true;
	return false;
}

int judge_reach(struct reach *out, struct workspace *workspace, const struct command_reads *reads,
		struct reconcile *how, struct arena *arena, struct error *err)
{
	scoped(arena_free) struct arena scratch = { 0 };
	scoped(map_free) struct map read = { 0 };
	struct entries reached = { 0 };
	struct changes pending = { 0 };

	*out = (struct reach){ 0 };
	/*
	 * Another process may end a change that this scan still has, and a hook runs from the scan.
	 */
	for (int tries = 0;; tries++) {
		int status = find_entries(&reached, workspace, reads, how, &scratch, err);

		if (status == 0)
			status = workspace_pending(&pending, workspace, arena, err);
		if (status < 0)
			return status;
		out->unhashed = has_unhashed(&reached);
		/* An installer that is at work makes trees while others are being hashed. */
		bool hash_more = out->unhashed && how->seal && tries < MAX_TRIES;

		if (workspace_is_current(workspace) && !hash_more)
			break;
		if (tries == MAX_TRIES)
			return error_say(err, EINPROGRESS,
					 "the changes in %s keep changing. Try again",
					 workspace_registration(workspace)->root);
		reached.len = 0;
	}
	vec_each (entry, &reached) {
		if ((*entry)->tree)
			vec_push(arena, &out->trees, *entry);
		out->sets_aside |= (*entry)->sets_aside;
		out->build_script |= adopt_is_build_script(*entry, workspace_policy(workspace));
		if (pending.len)
			map_put(&read, entry_name((*entry)->path, (*entry)->key, &scratch),
				workspace);
	}
	vec_each (change, &pending) {
		struct encounter encounter = { change, .read = strings_has(&reads->tags, "*") };

		if (map_get(&read, entry_name(change->path, change->key, &scratch)))
			encounter.read = true;
		/* A file that cannot be told apart by key stands for all of them. */
		if (change_is_held(change) &&
		    map_get(&read, entry_name(change->path, "", &scratch)))
			encounter.read = true;
		vec_push(arena, &out->encounters, encounter);
	}
	return 0;
}

static struct command_verdict ask_verdict(const struct encounters *encounters, bool looks,
					  const struct workspace *workspace, struct arena *arena)
{
	return decide_command(encounters, looks, workspace_registration(workspace)->profile, arena);
}

static bool has_conflict_markers(const struct change *change, struct scan *scan)
{
	const struct scanned_file *file = scan_file(scan, change->path);
	struct image image;

	if (change_is_held(change) || !file || !file->broken)
		return false;
	/* Otherwise its tool would load it all the same. */
	if (!file->rule || !file->rule->format || !file->rule->format->strict)
		return false;
	return scan_image(scan, change->path, &image) == 0 && format_has_conflict(image.bytes);
}

/* Moving the tree is the way out of anyone's conflict, and its hooks are judged as they run. */
static bool is_conflict_to_resolve(const struct change *change,
				   const struct judged_command *command,
				   const struct windows *windows)
{
	bool expected = command->invocation->command && command->invocation->command->moves;

	vec_each (window, windows)
		if (window->lasting && window_covers(window, change))
			expected = true;
	return expected && has_conflict_markers(change, workspace_scan(command->workspace));
}

static void add_circumstances(struct encounters *encounters, const struct judged_command *command,
			      struct arena *arena)
{
	struct workspace *workspace = command->workspace;
	bool by_agent = agent_is_marked(workspace_policy(workspace));
	struct changes adopting = { 0 };
	struct windows windows = { 0 };

	if (encounters->len && command->scanned) {
		adopting = adopt_under_way(workspace, arena);
		windows = workspace_view(workspace, arena).windows;
	}
	vec_each (encounter, encounters) {
		const struct change *change = encounter->change;
		const struct output *output =
			adopt_output_of(change, command->adoption, workspace, arena);

		encounter->by_agent = by_agent;
		encounter->written = output != NULL;
		encounter->replaced = output && output->replaces;
		encounter->being_adopted = group_has(&adopting, change);
		encounter->conflict = command->git && command->scanned &&
				      is_conflict_to_resolve(change, command, &windows);
	}
}

/*
 * Git in another repository reads only the person's own config and hooks here. A change to those
 * that is in quarantine must not stop their work everywhere.
 */
static bool works_elsewhere(const struct judged_command *command, struct arena *arena)
{
	const char *root = workspace_registration(command->workspace)->root;
	const struct git_command *git = command->git;

	if (!git || path_within(git->cwd, root) || (git->common && path_within(git->common, root)))
		return false;
	if (git->top && (path_within(git->top, root) || path_within(root, git->top)))
		return false;
	vec_each (file, &git->personal_files)
		if (path_within(io_resolve(arena, "/", file->path), root))
			return true;
	return false;
}

int judge_command(struct command_verdict *out, const struct judged_command *command,
		  struct reach *reach, struct arena *arena, struct error *err)
{
	const struct invocation *invocation = command->invocation;
	struct workspace *workspace = command->workspace;
	struct encounters *encounters = &reach->encounters;
	bool elsewhere = works_elsewhere(command, arena);
	int status = 0;

	add_circumstances(encounters, command, arena);
	*out = ask_verdict(encounters, invocation->looks || elsewhere, workspace, arena);
	if (out->blocker != BLOCKER_NONE)
		return ledger_check(workspace_ledger(workspace), err);
	if (reach->unhashed)
		return error_say(
			err, EAGAIN,
			"an installed tree in %s could not be hashed. See: hostgate status",
			workspace_registration(workspace)->root);
	/* The tool itself has to be asked what it would record, which is safe only now. */
	if (!elsewhere && invocation->command &&
	    (invocation->command->records || invocation->command->cleans)) {
		status = committed_mark(encounters, command, arena, err);
		*out = ask_verdict(encounters, invocation->looks, workspace, arena);
	}
	return status < 0 ? status : ledger_check(workspace_ledger(workspace), err);
}

int judge_hook(struct command_verdict *out, struct workspace *workspace, const char *path,
	       struct arena *arena, struct error *err)
{
	struct encounters encounters = { 0 };
	struct changes pending;
	int status = workspace_pending(&pending, workspace, arena, err);

	vec_each (change, &pending)
		vec_push(arena, &encounters,
			 (struct encounter){ change, .run = streq(change->path, path) });
	*out = ask_verdict(&encounters, true, workspace, arena);
	return status;
}

bool judge_quickly(struct workspace *workspace, const struct command_reads *reads,
		   const struct invocation *invocation, struct reconcile *how, struct arena *arena)
{
	static const struct command plain;
	const struct command *command = invocation->command ? invocation->command : &plain;
	struct reach reach;
	struct error err;

	if (invocation->writes.len || invocation->builds || command->moves)
		return false;
	if (decide_containment(workspace_registration(workspace)->profile, invocation->containable,
			       NULL) == CONTAIN_ALWAYS)
		return false;
	if (judge_reach(&reach, workspace, reads, how, arena, &err) < 0 || reach.unhashed)
		return false;
	if (invocation->sets_aside || (reach.sets_aside && !invocation->unknown && !command->hooks))
		return false;
	/* The daemon runs no git, so it assumes the worst. */
	vec_each (encounter, &reach.encounters) {
		encounter->recorded = command->records;
		encounter->cleaned = command->cleans && encounter->change->renamed_to;
		if (command->pushes && !change_is_held(encounter->change))
			return false;
	}
	return ask_verdict(&reach.encounters, invocation->looks, workspace, arena).blocker ==
	       BLOCKER_NONE;
}
