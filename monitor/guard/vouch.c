#include "guard/vouch.h"

#include "git/ask.h"

static bool descends(const struct voucher *voucher, const char *revision, const char *commit,
		     bool by_first_parents)
{
	const char *tip = revision ? repo_commit(voucher->repo, revision) : NULL;
	struct error ignored; /* The person is asked instead. */

	return tip && repo_descends(voucher->repo, tip, commit, by_first_parents, &ignored) > 0;
}

/* The latest commit of a past that git has not pruned, or NULL. */
static const char *latest_of(const struct voucher *voucher, const struct past *past)
{
	vec_each (commit, &past->commits)
		if (repo_has(voucher->repo, *commit))
			return *commit;
	return NULL;
}

/* The writer can forge this, and gains only a question to the server. */
static bool seems_fetched(const struct voucher *voucher, const struct followed *followed,
			  const char *commit)
{
	const char *tracking = arena_printf(voucher->arena, "refs/remotes/%s", followed->name);

	return descends(voucher, tracking, commit, true) ||
	       descends(voucher, "FETCH_HEAD", commit, true);
}

static int look_at_branch(struct voucher *voucher, struct followed *followed, struct error *err)
{
	const char *tip = NULL;
	int status = git_ask_remote(&tip, voucher->access->program, followed->address,
				    followed->branch, voucher->arena, err);

	if (status < 0)
		return status;
	if (!tip)
		return error_say(err, ENOENT, "it has no such branch");
	/* It has moved on since the person's fetch, and the commits between are the proof. */
	if (!repo_has(voucher->repo, tip))
		status = repo_fetch(voucher->repo, followed->address, followed->branch, err);
	if (status < 0)
		return status;
	followed->tip = tip;
	followed_move(workspace_ledger(voucher->workspace),
		      workspace_registration(voucher->workspace)->project, followed);
	return 0;
}

static bool is_on_branch(struct voucher *voucher, struct followed *followed, const char *commit)
{
	struct error err;

	if (followed->tip && repo_has(voucher->repo, followed->tip) &&
	    descends(voucher, followed->tip, commit, true))
		return true;
	if (strings_has(&voucher->asked, followed->name) ||
	    !seems_fetched(voucher, followed, commit))
		return false;
	vec_push(voucher->arena, &voucher->asked, followed->name);
	if (look_at_branch(voucher, followed, &err) == 0)
		return descends(voucher, followed->tip, commit, true);
	voucher->notice = arena_printf(voucher->arena, "cannot check %s at %s: %s", followed->name,
				       followed->address, err.text);
	return false;
}

static void load(struct voucher *voucher)
{
	if (!voucher->loaded)
		upstreams_get(&voucher->upstreams, workspace_ledger(voucher->workspace),
			      workspace_registration(voucher->workspace)->project, voucher->arena);
	voucher->loaded = true;
}

const char *vouch_end_of_past(struct voucher *voucher)
{
	const char *latest = NULL;

	load(voucher);
	for (size_t i = voucher->upstreams.pasts.len; !latest && i--;)
		latest = latest_of(voucher, &voucher->upstreams.pasts.at[i]);
	return latest;
}

const struct commit_origin *vouch_commit(struct voucher *voucher, const char *commit)
{
	struct commit_origin *origin = map_get(&voucher->origins, str_of(commit));

	if (origin)
		return origin;
	load(voucher);
	origin = arena_new(voucher->arena, struct commit_origin);
	map_put(&voucher->origins, str_copy(voucher->arena, str_of(commit)), origin);
	vec_each (past, &voucher->upstreams.pasts) {
		origin->in_past = descends(voucher, latest_of(voucher, past), commit, false);
		if (origin->in_past)
			return origin;
	}
	vec_each (followed, &voucher->upstreams.followed) {
		if (!is_on_branch(voucher, followed, commit))
			continue;
		origin->followed = followed;
		origin->is_tip = streq(followed->tip, commit);
		break;
	}
	return origin;
}

void voucher_free(struct voucher *voucher)
{
	map_free(&voucher->origins);
}
