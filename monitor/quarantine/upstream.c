#include "quarantine/upstream.h"

#include "base/io.h"
#include "base/path.h"
#include "git/refs.h"
#include "quarantine/private.h"

enum {
	FURTHEST_FALLBACK = 256, /* In commits from the one that is trusted. */
};

int past_find(struct past *out, const struct git_place *place, const char *revision,
	      struct arena *arena, struct error *err)
{
	scoped(drop_repo) struct repo *repo = NULL;
	int status = repo_open_with(&repo, place->git_dir, &place->access, err);

	*out = (struct past){ 0 };
	if (status < 0)
		return status;
	const char *commit = repo_commit(repo, revision);

	if (!commit && (status = repo_check(repo, err)) < 0)
		return status;
	if (!commit)
		return error_say(err, ENOENT, "'%s' is no commit in this repository", revision);
	for (unsigned depth = 0; commit && depth <= FURTHEST_FALLBACK; depth++) {
		bool power_of_two = !(depth & (depth - 1));

		if (power_of_two)
			vec_push(arena, &out->commits, arena_strdup(arena, commit));
		commit = repo_parent(repo, commit, 1);
	}
	return 0;
}

/* Ends the batch that has changed what is trusted. */
static int commit_with_event(struct workspace *workspace, const char *what, const char *detail,
			     struct error *err)
{
	history_add(workspace->ledger, &(struct event){ .workspace = workspace->registration.id,
							.what = what,
							.detail = detail });
	return ledger_end(workspace->ledger, err);
}

int past_trust(struct workspace *workspace, const struct past *past, struct error *err)
{
	ledger_begin(workspace->ledger);
	past_add(workspace->ledger, workspace->registration.project, past);
	return commit_with_event(workspace, "past", past->commits.at[0], err);
}

int pasts_end(struct workspace *workspace, struct error *err)
{
	ledger_begin(workspace->ledger);
	pasts_drop(workspace->ledger, workspace->registration.project);
	return commit_with_event(workspace, "past", "no longer trusted", err);
}

/* As git tells them apart. Returns NULL for an address that is no path on this machine. */
static const char *local_path(const char *address)
{
	if (skip_prefix(address, "file://"))
		return skip_prefix(address, "file://");
	return address[strcspn(address, ":/")] == ':' ? NULL : address;
}

bool followed_is_exposed(const struct followed *followed, struct workspace *workspace)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct source *folder = &workspace->folder.source;
	const char *path = local_path(followed->address), *inside;

	return path && *path == '/' &&
	       folder->locate(folder, path, &inside, &arena) != PLACE_OUTSIDE;
}

/* A new network address is only flagged, and so stays in the config. */
static int check_reviewed(struct workspace *workspace, const char *key, struct arena *arena,
			  struct error *err)
{
	struct changes pending;
	int status = workspace_pending(&pending, workspace, arena, err);

	vec_each (change, &pending)
		if (status == 0 && streq(change->key, key) && !change_is_held(change))
			status = error_say(err, EPERM,
					   "%s has an unreviewed change. See: hostgate diff %s",
					   key, change_short_id(&change->id).text);
	return status;
}

int followed_find(struct followed *out, struct workspace *workspace, const struct git_place *place,
		  const char *name, struct arena *arena, struct error *err)
{
	scoped(drop_repo) struct repo *repo = NULL;
	int status = repo_open_with(&repo, place->git_dir, &place->access, err);

	if (status < 0)
		return status;
	struct strings remotes = repo_remotes(repo);
	const char *upstream = repo_upstream(repo, "HEAD");

	if (!name && upstream)
		name = skip_prefix(upstream, "refs/remotes/");
	if (!name)
		return error_say(err, ENOENT, "the current branch has no upstream");
	vec_each (remote, &remotes) {
		const char *branch = skip_prefix(name, arena_printf(arena, "%s/", *remote));
		const char *key = arena_printf(arena, "remote.%s.url", *remote);

		if (!branch || !refs_is_name(arena_printf(arena, "refs/heads/%s", branch)))
			continue;
		*out = (struct followed){ arena_strdup(arena, name),
					  arena_strdup(arena, repo_config_first(repo, key)),
					  .branch = arena_strdup(arena, branch) };
		/* A link on the way could later be pointed elsewhere. */
		if (local_path(out->address) == out->address && *out->address != '~')
			out->address = io_resolve(arena, place->top, out->address);
		return check_reviewed(workspace, key, arena, err);
	}
	return error_say(err, ENOENT, "'%s' is not REMOTE/BRANCH for any remote of this repository",
			 name);
}

int followed_begin(struct workspace *workspace, const struct followed *followed, struct error *err)
{
	ledger_begin(workspace->ledger);
	followed_save(workspace->ledger, workspace->registration.project, followed);
	return commit_with_event(workspace, "following", followed->name, err);
}

int followed_end(struct workspace *workspace, const char *name, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct upstreams upstreams;

	upstreams_get(&upstreams, workspace->ledger, workspace->registration.project, &arena);
	vec_each (followed, &upstreams.followed) {
		if (!streq(followed->name, name))
			continue;
		ledger_begin(workspace->ledger);
		followed_drop(workspace->ledger, workspace->registration.project, name);
		return commit_with_event(workspace, "unfollowed", name, err);
	}
	int status = ledger_check(workspace->ledger, err);

	return status < 0 ? status : error_say(err, ENOENT, "%s is not followed", name);
}

bool git_is_reviewed(struct workspace *workspace)
{
	scoped(arena_free) struct arena arena = { 0 };
	const struct command_reads reads = { .tags = { (const char *[]){ "git" }, 1, 1 },
					     .dirs = reads_everything.dirs };
	struct entries reached = { 0 };

	scan_reach(&reached, workspace->scan, &reads, false, &arena);
	vec_each (it, &reached) {
		const struct entry *entry = *it;
		/* What is in quarantine is reached too, but is not there for git. */
		bool in_place = scan_find(workspace->scan, entry->path, entry->key) == entry;

		if (in_place && entry->approval == APPROVAL_NONE && entry->action > ACTION_FLAG)
			return false;
	}
	return true;
}
