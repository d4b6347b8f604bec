#include "guard/worktree.h"

#include "base/io.h"
#include "base/path.h"
#include "git/discover.h"
#include "quarantine/registration.h"

static bool has_dot_git(const char *dir, struct arena *arena)
{
	return faccessat(AT_FDCWD, path_join(arena, dir, ".git"), F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

void worktrees_note(struct worktrees *out, const struct git_command *git,
		    const struct strings *words, struct arena *arena)
{
	for (size_t i = 3; i < words->len; i++) {
		const char *dir = io_resolve(arena, git->cwd, words->at[i]);

		vec_push(arena, has_dot_git(dir, arena) ? &out->present : &out->absent, dir);
	}
}

static bool belongs_to(const char *dir, const struct git_command *git, struct arena *arena)
{
	struct git_location there;

	return git_locate(&there, path_join(arena, dir, ".git"), NULL, arena) &&
	       streq(there.common, git->common);
}

static bool is_dot_git(const struct change *change)
{
	return streq(change->path, ".git");
}

/* The .git file leads out of the new workspace, so it is a change, and git has just written it. */
static int adopt_dot_git(const struct registration *registration, const struct workspace *parent,
			 struct arena *arena, struct error *err)
{
	struct decision decision = {
		.by = { .evidence = EVIDENCE_COMMAND, .detail = "git worktree" }, .arena = arena
	};
	scoped(drop_workspace) struct workspace *workspace = NULL;
	int status = workspace_open(&workspace, workspace_ledger(parent), workspace_policy(parent),
				    registration, err);

	if (status < 0)
		return status;
	scan_walk(workspace_scan(workspace), "");
	return decision_approve_where(workspace, is_dot_git, &decision, err);
}

static int enrol(const char *dir, struct workspace *workspace, struct arena *arena,
		 struct error *err)
{
	const struct registration *parent = workspace_registration(workspace);
	struct ledger *ledger = workspace_ledger(workspace);
	struct registration registration = { .project = parent->project,
					     .root = dir,
					     .profile = parent->profile,
					     .policy_seen = parent->policy_seen };
	int status = registration_add(ledger, &registration, arena, err);

	/* Until it is active, the daemon holds nothing there. */
	if (status == 0)
		status = adopt_dot_git(&registration, workspace, arena, err);
	return status < 0 ? status : registration_activate(ledger, &registration, arena, err);
}

static int release(const char *dir, struct workspace *workspace, struct arena *arena,
		   struct error *err)
{
	struct changes pending = { 0 };
	struct registration gone;

	if (access(dir, F_OK) == 0 ||
	    !registry_around(&gone, workspace_ledger(workspace), dir, arena) ||
	    !streq(gone.root, dir) || gone.project != workspace_registration(workspace)->project)
		return 0;
	changes_pending(&pending, workspace_ledger(workspace), gone.id, arena);
	vec_each (change, &pending)
		if (change_is_held(change) && change->kind != CHANGE_DELETED)
			return 0;
	return registry_remove(workspace_ledger(workspace), &gone, err);
}

int worktrees_update(const struct worktrees *noted, const struct git_command *git,
		     struct workspace *workspace, struct arena *arena, struct error *err)
{
	struct registration around;
	int status = 0;

	vec_each (dir, &noted->absent)
		if (status >= 0 && belongs_to(*dir, git, arena) &&
		    !registry_around(&around, workspace_ledger(workspace), *dir, arena))
			status = enrol(*dir, workspace, arena, err);
	vec_each (dir, &noted->present)
		if (status >= 0)
			status = release(*dir, workspace, arena, err);
	return status;
}
