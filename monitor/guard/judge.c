#include "guard/judge.h"

#include "base/io.h"
#include "base/path.h"

#include <sys/stat.h>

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
	struct strings moved = { 0 };

	*out = (struct command_reads){ 0 };
	add_place(out, launch->cwd, false, root, arena);
	for (size_t i = 0; i < launch->places.len; i++)
		add_place(out, launch->places.at[i], runs || i == 0, root, arena);
	if (launch->places.len)
		add_place(out, io_resolve(arena, "", launch->places.at[0]), true, root, arena);
	if (invocation->dir && *invocation->dir) {
		const char *dir = io_resolve(arena, launch->cwd, invocation->dir);

		add_place(out, dir, false, root, arena);
		places_in_words(&moved, dir, &launch->argv,
				&(struct strings){ .at = &root, .len = 1 }, arena);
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

/* Whether there is something to review, adopt or say, even though nothing is in the way. */
static bool needs_hostgate(struct workspace *workspace, const struct invocation *invocation,
			   struct arena *arena)
{
	const struct command *command = invocation->command;
	struct changes pending = { 0 };
	struct error err;

	if (invocation->writes.len || (command && (command->moves || command->relays)))
		return true;
	if (!command || !(command->records || command->pushes))
		return false;
	changes_pending(&pending, workspace_ledger(workspace),
			workspace_registration(workspace)->id, arena);
	vec_each (change, &pending)
		if (change_is_held(change) ? command->records : command->pushes)
			return true;
	return ledger_check(workspace_ledger(workspace), &err) < 0;
}

static bool is_clear(struct workspace *workspace, const struct command_reads *reads,
		     const struct invocation *invocation, struct reconcile *how,
		     struct arena *arena)
{
	struct obstacles found = { 0 };
	struct error err;

	return !needs_hostgate(workspace, invocation, arena) &&
	       workspace_judge(&found, workspace, reads, invocation->looks, how, arena, &err) >=
		       0 &&
	       !found.changes.len && !found.contested && !found.unsealed;
}

void judge_quickly(struct strings *answer, const struct launch *launch,
		   const struct workspaces *workspaces, const struct policy *policy,
		   struct reconcile *how, struct arena *arena)
{
	struct invocation invocation = { 0 };
	bool clear = launch->argv.len > 0, judged = false, enforced = false;

	if (clear)
		invocation_parse(&invocation, policy, &launch->argv, arena);
	for (size_t i = 0; clear && i < workspaces->len; i++) {
		const struct registration *registration = workspace_registration(workspaces->at[i]);
		struct command_reads reads;

		if (!launch_reads(&reads, launch, &invocation, registration->root, arena))
			continue;
		judged = true;
		enforced |= registration->profile != PROFILE_OBSERVE;
		clear = is_clear(workspaces->at[i], &reads, &invocation, how, arena);
	}
	/* The guard asks only about workspaces, so one that is not among the workspaces is
	 * unwatched. */
	clear &= judged;
	vec_push(arena, answer, clear ? "clear" : "ask");
	if (clear && enforced && invocation.command && invocation.command->hooks)
		vec_push(arena, answer, "hooks");
	if (clear && !invocation.command)
		vec_push(arena, answer, "unmatched");
}
