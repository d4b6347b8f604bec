#include "base/map.h"
#include "base/path.h"
#include "cli/cli.h"

enum {
	LEAST_ID = 6,
	SHOWN_ID = sizeof(struct short_id) - 1,
};

static size_t hex_length(const char *word)
{
	size_t len = strspn(word, "0123456789abcdef");

	return word[len] ? 0 : len;
}

static int no_such_id(struct context *cx, const char *word)
{
	return error_say(&cx->err, ENOENT, "no change has the id %s. See: hostgate status", word);
}

/* A refusal here may have named a change in another worktree, or in the repository's own folder. */
static int look_up_in_project(struct context *cx, const struct registration *here, const char *word,
			      struct change *out)
{
	struct registrations all = { 0 };
	int status = -ENOENT;

	registry_list(&all, cx->ledger, &cx->arena);
	vec_each (other, &all)
		if (status == -ENOENT && other->project == here->project)
			status = change_lookup(out, cx->ledger, other->id, word, &cx->arena,
					       &cx->err);
	return status;
}

int choose_id(struct context *cx, const char *word, struct change *out)
{
	struct registration here = { 0 };
	size_t len = hex_length(word);

	if (len < LEAST_ID)
		return 0;
	if (cx->workspace)
		here = *workspace_registration(cx->workspace);
	else if (cli_registration(cx, NULL, &here) < 0)
		here.id = 0;
	int status = cli_ledger(cx, false);

	if (status == 0)
		status = change_lookup(out, cx->ledger, here.id, word, &cx->arena, &cx->err);
	if (status == -ENOENT && here.id)
		status = look_up_in_project(cx, &here, word, out);
	if (status != -ENOENT)
		return status < 0 ? status : 1;
	/* A writer could name a folder after an id that has been pruned, or never was one. */
	return len >= SHOWN_ID ? no_such_id(cx, word) : 0;
}

int choose_only_id(struct context *cx, const char *word, struct change *out)
{
	int found = choose_id(cx, word, out);

	if (found == 0 && hex_length(word) < LEAST_ID)
		return cli_misuse(cx, "'%s' is not an id, which has at least %d hex digits", word,
				  LEAST_ID);
	return found == 0 ? no_such_id(cx, word) : found < 0 ? found : 0;
}

int choose_absolute(struct context *cx, const char *word, const char **out)
{
	struct registration registration = { 0 };
	const char *here = "";

	if (!*word)
		return cli_misuse(cx, "an empty argument names nothing");
	int status = *word == '/' ? 0 : cli_resolve(cx, ".", &here);

	if (status < 0)
		return status;
	*out = path_clean(&cx->arena, path_join(&cx->arena, here, word));
	/* Follow only the links that lead to the workspace, such as a link for /home. */
	for (const char *rest = *out; cli_ledger(cx, false) == 0 && *rest;) {
		const char *real = "";

		rest = strchrnul(rest + 1, '/');
		status =
			cli_resolve(cx, arena_copy(&cx->arena, *out, (size_t)(rest - *out)), &real);
		if (status < 0)
			return status;
		if (registry_around(&registration, cx->ledger, real, &cx->arena)) {
			*out = path_join(&cx->arena, real, rest + (*rest == '/'));
			break;
		}
	}
	return 0;
}

int choose_path(struct context *cx, const char *word, const char **out)
{
	const char *root = workspace_registration(cx->workspace)->root, *absolute = "";
	int status = choose_absolute(cx, word, &absolute);

	if (status < 0)
		return status;
	*out = path_within(absolute, root);
	if (!*out)
		return error_say(&cx->err, EXDEV, "%s is not in the workspace %s", word, root);
	return 0;
}

static int find_root(struct context *cx, const char *word, const char **out)
{
	struct registration registration = { 0 };
	struct change change = { 0 };
	int status = choose_id(cx, word, &change);

	if (status > 0 && registry_get(&registration, cx->ledger, change.workspace, &cx->arena))
		*out = registration.root;
	if (status != 0)
		return status;
	status = choose_absolute(cx, word, out);
	if (status == 0 && cx->ledger &&
	    registry_around(&registration, cx->ledger, *out, &cx->arena))
		*out = registration.root;
	return status;
}

int choose_workspace(struct context *cx, const char *word)
{
	const char *dir = NULL;
	int status = word ? find_root(cx, word, &dir) : 0;

	return status < 0 ? status : cli_workspace(cx, dir);
}

int choose_fresh_workspace(struct context *cx, const char *word)
{
	int status = choose_workspace(cx, word);

	if (status == 0 && cli_refresh(cx) < 0)
		complain("%s", cx->err.text);
	return status;
}

int choose_pending(struct context *cx, struct workspace *workspace, struct changes *out)
{
	return workspace_pending(out, workspace, &cx->arena, &cx->err);
}

const struct change *choose_rival(const struct workspace *workspace, const struct changes *changes)
{
	scoped(map_free) struct map by_path = { 0 };

	/* Rivals come from different versions, which few files have. */
	vec_each (change, changes) {
		const struct change *first = map_get(&by_path, str_of(change->path));

		if (!first)
			map_put(&by_path, str_of(change->path), change);
		if (!first || digest_eq(&first->content, &change->content))
			continue;
		for (const struct change *other = first; other < change; other++)
			if (changes_are_rivals(workspace, other, change))
				return change;
	}
	return NULL;
}

/* chosen has the ids of out's changes. */
static void add_once(struct change_choice *out, struct map *chosen, const struct change *change,
		     struct arena *arena)
{
	if (map_get(chosen, digest_str(&change->id)))
		return;
	map_put(chosen, str_copy(arena, digest_str(&change->id)), out);
	vec_push(arena, &out->changes, *change);
}

static int add_path(struct context *cx, const char *word, const struct changes *pending,
		    struct map *chosen, struct change_choice *out)
{
	const char *path = "";
	bool matched = false;
	int status = choose_path(cx, word, &path);

	if (status < 0)
		return status;
	vec_each (change, pending) {
		if (!path_within(change->path, path))
			continue;
		matched = true;
		add_once(out, chosen, change, &cx->arena);
	}
	out->by_path = true;
	if (!matched && !out->unmatched)
		out->unmatched = word;
	return 0;
}

int choose_changes(struct context *cx, char **words, const struct changes *pending,
		   struct change_choice *out)
{
	scoped(map_free) struct map chosen = { 0 };

	*out = (struct change_choice){ 0 };
	for (; *words; words++) {
		struct change change = { 0 };
		int status = choose_id(cx, *words, &change);

		if (status > 0 && change.workspace != workspace_registration(cx->workspace)->id)
			return error_say(&cx->err, EXDEV,
					 "%s is in another workspace. Name one workspace's changes "
					 "at a time",
					 *words);
		if (status > 0)
			add_once(out, &chosen, &change, &cx->arena);
		if (status == 0)
			status = add_path(cx, *words, pending, &chosen, out);
		if (status < 0)
			return status;
	}
	return 0;
}
