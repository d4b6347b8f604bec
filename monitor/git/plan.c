/* One function for each way of moving the tree. The options are from git's manual pages. */
#include "git/plan.h"

#include "base/path.h"
#include "git/args.h"

struct planner {
	struct git_plan *plan;
	struct repo *repo;
	struct git_args args;
	const char *head; /* NULL on a branch that has no commit yet. */
	struct arena *arena;
	struct error *err;
};

static const char *option(const struct planner *p, const char *name)
{
	return git_args_get(&p->args, name);
}

static const char *operand(const struct planner *p, size_t index, const char *fallback)
{
	return index < p->args.operands.len ? p->args.operands.at[index] : fallback;
}

/*
 * Where history is cut off, or git would make up a base from several, the whole difference from a
 * to b is the most that a merge can bring.
 */
static const char *widest_base(const struct planner *p, const char *a, const char *b)
{
	const char *base = NULL;
	int bases = a && b ? repo_merge_base(&base, p->repo, a, b, p->err) : 0;

	if (bases == -EBADMSG)
		repo_note(p->repo, p->err);
	return bases < 0 || bases > 1 ? a : base;
}

static const char *merge_base(const struct planner *p, const char *a, const char *b)
{
	const char *base = NULL;

	if (a && b && repo_merge_base(&base, p->repo, a, b, p->err) < 0)
		repo_note(p->repo, p->err);
	return base;
}

static bool same(const char *a, const char *b)
{
	return a && b && streq(a, b);
}

/* A revision as these commands take it: "-" is the previous branch, "A...B" their merge base. */
static const char *resolve(const struct planner *p, const char *word)
{
	const char *dots = strstr(word, "...");

	if (!dots)
		return repo_resolve(p->repo, streq(word, "-") ? "@{-1}" : word);
	const char *left = dots > word ? arena_copy(p->arena, word, (size_t)(dots - word)) : "HEAD";

	return merge_base(p, repo_commit(p->repo, left),
			  repo_commit(p->repo, dots[3] ? dots + 3 : "HEAD"));
}

static const char *local_branch(const struct planner *p, const char *name)
{
	return repo_commit(p->repo, arena_printf(p->arena, "refs/heads/%s", name));
}

/* What to check out by this name: a branch before a tag, and last a remote's branch. */
static const char *resolve_branch(const struct planner *p, const char *name)
{
	const char *found = local_branch(p, name);
	const char *preferred = repo_config(p->repo, "checkout.defaultremote");
	struct strings remotes = repo_remotes(p->repo);

	if (!found)
		found = resolve(p, name);
	if (found)
		return found;
	vec_each (remote, &remotes) {
		const char *commit = repo_commit(
			p->repo, arena_printf(p->arena, "refs/remotes/%s/%s", *remote, name));

		if (commit && (!found || streq(*remote, preferred ? preferred : "origin")))
			found = commit;
	}
	return found;
}

static void add_step(const struct planner *p, struct git_step step)
{
	vec_push(p->arena, &p->plan->steps, step);
}

static int check_out(const struct planner *p, const char *tree)
{
	if (tree)
		add_step(p, (struct git_step){ STEP_CHECKOUT, NULL, tree, tree });
	return 0;
}

static int discard_for(const struct planner *p, const char *tree)
{
	p->plan->discards = true;
	return check_out(p, tree);
}

static void merge_in(const struct planner *p, const char *base, const char *theirs)
{
	add_step(p, (struct git_step){ STEP_MERGE, base, theirs, theirs });
}

static void pick(const struct planner *p, const char *commit, bool revert)
{
	const char *mainline = option(p, "mainline");
	const char *parent =
		repo_parent(p->repo, commit, mainline ? (unsigned)strtoul(mainline, NULL, 10) : 1);

	p->plan->copies |= revert;
	merge_in(p, revert ? commit : parent, revert ? parent : commit);
}

/* The operands from first on, and all after "--", are pathspecs. */
static void take_paths(const struct planner *p, size_t first)
{
	for (size_t i = first; i < p->args.operands.len; i++)
		vec_push(p->arena, &p->plan->pathspecs, p->args.operands.at[i]);
	vec_each (path, &p->args.paths)
		vec_push(p->arena, &p->plan->pathspecs, *path);
	if (option(p, "pathspec-from-file") || (option(p, "patch") && !p->plan->pathspecs.len))
		vec_push(p->arena, &p->plan->pathspecs, ":/");
}

static void note_autostash(const struct planner *p, const char *key)
{
	p->plan->carries = !option(p, "no-autostash") &&
			   (option(p, "autostash") || repo_config_is_on(p->repo, key));
}

static int plan_switch(struct planner *p)
{
	const char *name = operand(p, 0, NULL);

	p->plan->discards = option(p, "force") || option(p, "discard-changes");
	p->plan->carries = option(p, "merge") || option(p, "conflict");
	return check_out(p, name ? resolve_branch(p, name) : p->head);
}

static int discard_for_index(const struct planner *p)
{
	p->plan->from_index = true;
	return discard_for(p, p->plan->start);
}

static int plan_checkout(struct planner *p)
{
	const char *name = operand(p, 0, NULL);

	/* Git takes the first operand for a path if it is no revision. */
	if (name && !resolve_branch(p, name)) {
		take_paths(p, 0);
		return discard_for_index(p);
	}
	take_paths(p, 1);
	if (!p->plan->pathspecs.len)
		return plan_switch(p);
	p->plan->only_adds = !option(p, "no-overlay");
	return name ? discard_for(p, resolve(p, name)) : discard_for_index(p);
}

static int plan_restore(struct planner *p)
{
	const char *source = option(p, "source");

	if (option(p, "staged") && !option(p, "worktree"))
		return 0;
	take_paths(p, 0);
	if (!p->plan->pathspecs.len)
		return 0;
	if (!option(p, "staged") && !source)
		return discard_for_index(p);
	p->plan->only_adds = option(p, "overlay");
	return discard_for(p, resolve(p, source ? source : "HEAD"));
}

static int plan_reset(struct planner *p)
{
	if (!option(p, "hard") && !option(p, "merge") && !option(p, "keep"))
		return 0;
	p->plan->discards = !option(p, "keep");
	return check_out(p, resolve(p, operand(p, 0, "HEAD")));
}

static struct strings lines_of(const struct planner *p, const char *name)
{
	const char *file = repo_file(p->repo, name);
	char *text = file ? arena_strdup(p->arena, file) : NULL;
	struct strings lines = { 0 };

	for (const char *line; (line = strsep(&text, "\n"));)
		vec_push(p->arena, &lines, line);
	return lines;
}

/* For a merge, FETCH_HEAD stands for every commit in it that is not marked otherwise. */
static struct strings merge_heads(const struct planner *p)
{
	struct strings heads = { 0 }, fetched;

	if (!p->args.operands.len && !p->args.paths.len)
		vec_push(p->arena, &heads, "@{upstream}");
	vec_each (word, &p->args.paths)
		vec_push(p->arena, &heads, *word);
	vec_each (word, &p->args.operands) {
		if (!streq(*word, "FETCH_HEAD")) {
			vec_push(p->arena, &heads, *word);
			continue;
		}
		fetched = lines_of(p, "FETCH_HEAD");
		vec_each (line, &fetched)
			if (skip_prefix(strchrnul(*line, '\t'), "\t\t"))
				vec_push(p->arena, &heads,
					 arena_copy(p->arena, *line, strcspn(*line, "\t")));
	}
	return heads;
}

/* Whether a word names what was fetched. Under "git pull" it may be any id. */
static bool is_fetched(const struct planner *p, const char *word)
{
	const char *action = getenv("GIT_REFLOG_ACTION");
	struct strings remotes = repo_remotes(p->repo);

	if (action && skip_prefix(action, "pull"))
		return true;
	vec_each (remote, &remotes)
		if (skip_prefix(word, arena_printf(p->arena, "%s/", *remote)))
			return true;
	return streq(word, "FETCH_HEAD") || strcasestr(word, "@{u");
}

static int plan_merge(struct planner *p)
{
	if (option(p, "abort"))
		return discard_for(p, p->head);
	if (option(p, "continue") || option(p, "quit") || same(option(p, "strategy"), "ours"))
		return 0;
	/* Git would merge them all, and has a name for only the first. */
	if (!p->args.operands.len && !p->args.paths.len && repo_has_two_upstreams(p->repo))
		return error_say(p->err, EINVAL,
				 "a branch has several upstreams, so name what is to be merged");
	struct strings heads = merge_heads(p);
	bool only_forward = option(p, "ff-only") && !option(p, "ff") && !option(p, "no-ff");

	note_autostash(p, "merge.autostash");
	p->plan->joins = true;
	p->plan->pulls = is_fetched(p, operand(p, 0, "@{upstream}"));
	vec_each (word, &heads) {
		const char *theirs = resolve(p, *word), *base = widest_base(p, p->head, theirs);
		bool refused = only_forward && p->head && !same(base, p->head);

		if (theirs && !refused)
			merge_in(p, base, theirs);
	}
	return 0;
}

/* Adds the commits of a list such as "pick ID subject", from its line first on. */
static void pick_listed(const struct planner *p, const char *name, size_t first)
{
	static const char *verbs[] = { "pick",	 "p", "reword", "r", "edit",  "e", "revert",
				       "squash", "s", "fixup",	"f", "merge", "m" };
	struct strings lines = lines_of(p, name);

	for (size_t i = first; i < lines.len; i++) {
		char *rest = NULL;
		const char *verb = strtok_r(arena_strdup(p->arena, lines.at[i]), " \t", &rest);
		const char *word = verb ? strtok_r(NULL, " \t", &rest) : NULL;

		if (word && *word == '-')
			word = strtok_r(NULL, " \t", &rest);
		if (!word ||
		    !strings_has(&(struct strings){ .at = verbs, .len = countof(verbs) }, verb))
			continue;
		const char *commit = repo_commit(p->repo, word);

		if (commit)
			pick(p, commit, streq(verb, "revert"));
	}
}

/* The commit that a file of an operation in progress names, or NULL. */
static const char *noted_commit(const struct planner *p, const char *name)
{
	const char *text = repo_file(p->repo, name);

	return text ? repo_commit(p->repo, text) : NULL;
}

/* Whether the line takes up an operation that has stopped; if so, plans what comes first. */
static bool resumes(const struct planner *p)
{
	if (option(p, "skip"))
		discard_for(p, p->head);
	p->plan->on_local = option(p, "continue");
	return option(p, "skip") || option(p, "continue");
}

/* Picks what is in tip but not in upstream, which may be NULL. Like git, leaves out merges. */
static int replay(const struct planner *p, const char *upstream, const char *tip)
{
	struct strings words = { 0 }, commits = { 0 };

	vec_push(p->arena, &words,
		 upstream ? arena_printf(p->arena, "^%s", upstream) : "^refs/none/*");
	vec_push(p->arena, &words, tip);
	int status = repo_commits(&commits, p->repo, &words, p->err);

	vec_each (commit, &commits)
		if (!repo_parent(p->repo, *commit, 2))
			pick(p, *commit, false);
	return status;
}

static int start_rebase(const struct planner *p)
{
	bool root = option(p, "root");
	const char *branch = operand(p, !root, NULL);
	const char *tip = branch ? resolve_branch(p, branch) : p->head;
	const char *upstream = root ? NULL : resolve(p, operand(p, 0, "@{upstream}"));
	const char *fork = merge_base(p, upstream, tip), *onto = upstream;
	bool forced = option(p, "interactive") || option(p, "exec") || option(p, "force-rebase") ||
		      option(p, "no-ff") || option(p, "signoff");

	if (option(p, "onto"))
		onto = resolve(p, option(p, "onto"));
	else if (option(p, "keep-base"))
		onto = fork;
	if (!tip)
		return 0;
	if (!root && (!upstream || !onto))
		return 0;
	note_autostash(p, "rebase.autostash");
	p->plan->joins = true;
	p->plan->pulls = !root && is_fetched(p, operand(p, 0, "@{upstream}"));
	if (!forced && same(fork, onto))
		return check_out(p, tip);
	add_step(p, (struct git_step){ STEP_CHECKOUT, NULL, onto, onto });
	return replay(p, root ? onto : upstream, tip);
}

static int plan_rebase(struct planner *p)
{
	const char *applying = noted_commit(p, "rebase-apply/orig-head");

	if (option(p, "abort"))
		return discard_for(p,
				   applying ? applying : noted_commit(p, "rebase-merge/orig-head"));
	if (option(p, "quit") || option(p, "edit-todo") || option(p, "show-current-patch"))
		return 0;
	if (!resumes(p))
		return start_rebase(p);
	pick_listed(p, "rebase-merge/git-rebase-todo", 0);
	const char *stopped = applying ? repo_commit(p->repo, "REBASE_HEAD") : NULL;

	return stopped ? replay(p, stopped, applying) : 0;
}

static int plan_picks(struct planner *p, bool revert)
{
	const char *before = noted_commit(p, "sequencer/head");
	struct strings commits = { 0 };
	bool range = false;

	if (option(p, "abort"))
		return discard_for(p, before ? before : p->head);
	if (resumes(p)) {
		/* The first line is the commit at which it stopped. */
		pick_listed(p, "sequencer/todo", 1);
		return 0;
	}
	p->plan->on_local = option(p, "no-commit");
	vec_each (word, &p->args.operands) {
		if (streq(*word, "-"))
			*word = "@{-1}";
		if (**word == '^' || strstr(*word, ".."))
			range = true;
	}
	int status = repo_commits(&commits, p->repo, &p->args.operands, p->err);

	for (size_t i = 0; status == 0 && i < commits.len; i++)
		pick(p, commits.at[revert && range ? commits.len - 1 - i : i], revert);
	return status == -ENOENT ? 0 : status;
}

static int plan_cherry_pick(struct planner *p)
{
	return plan_picks(p, false);
}

static int plan_revert(struct planner *p)
{
	return plan_picks(p, true);
}

/* A stash is a commit on the one that it was made at. A third parent has its untracked files. */
static int apply_stash(const struct planner *p, const char *name, bool at_its_base)
{
	if (!name[strspn(name, "0123456789")])
		name = arena_printf(p->arena, "refs/stash@{%s}", name);
	const char *stash = repo_commit(p->repo, name);

	if (!stash)
		return 0;
	const char *base = repo_parent(p->repo, stash, 1),
		   *untracked = repo_parent(p->repo, stash, 3);

	p->plan->on_local = true;
	check_out(p, at_its_base ? base : NULL);
	merge_in(p, base, stash);
	if (untracked)
		add_step(p, (struct git_step){ STEP_MERGE, NULL, untracked, stash });
	return 0;
}

static int plan_stash(struct planner *p)
{
	const char *verb = operand(p, 0, "push");

	if (streq(verb, "pop") || streq(verb, "apply"))
		return apply_stash(p, operand(p, 1, "refs/stash"), false);
	if (streq(verb, "branch"))
		return apply_stash(p, operand(p, 2, "refs/stash"), true);
	if (streq(verb, "push"))
		take_paths(p, 1);
	return streq(verb, "push") || streq(verb, "save") ? discard_for(p, p->head) : 0;
}

static int plan_worktree(struct planner *p)
{
	vec_each (word, &p->args.paths)
		vec_push(p->arena, &p->args.operands, *word);
	const char *folder = operand(p, 1, NULL), *name = operand(p, 2, NULL), *tree = NULL;

	if (!streq(operand(p, 0, ""), "add") || !folder || option(p, "no-checkout") ||
	    option(p, "orphan"))
		return 0;
	p->plan->worktree = folder;
	if (name)
		return discard_for(p, resolve_branch(p, name));
	bool guesses =
		option(p, "guess-remote") || (repo_config_is_on(p->repo, "worktree.guessremote") &&
					      !option(p, "no-guess-remote"));

	name = path_base(path_clean(p->arena, folder));
	if (!option(p, "branch") && !option(p, "Branch") && !option(p, "detach"))
		tree = guesses ? resolve_branch(p, name) : local_branch(p, name);
	return discard_for(p, tree ? tree : p->head);
}

static int plan_read_tree(struct planner *p)
{
	size_t count = p->args.operands.len;

	if (!option(p, "update") || option(p, "dry-run") || !count)
		return 0;
	if (option(p, "prefix"))
		return error_say(p->err, ENOTSUP, "git read-tree --prefix is not followed");
	const char *theirs = resolve(p, operand(p, count - 1, ""));

	p->plan->discards = option(p, "reset");
	if (count < 3 || !theirs)
		return check_out(p, theirs);
	merge_in(p, resolve(p, operand(p, 0, "")), theirs);
	return 0;
}

/* Of its forms only "drop" moves the tree, which then has all but that commit's changes. */
static int plan_history(struct planner *p)
{
	vec_each (word, &p->args.paths)
		vec_push(p->arena, &p->args.operands, *word);
	if (!streq(operand(p, 0, ""), "drop") || option(p, "dry-run"))
		return 0;
	const char *commit = repo_commit(p->repo, operand(p, 1, ""));

	if (commit && same(merge_base(p, p->head, commit), commit))
		pick(p, commit, true);
	return 0;
}

#define BRANCHING "force/f merge/m conflict= orphan= track/t? "
#define MERGING "abort continue quit strategy-option/X= gpg-sign/S? cleanup= "
#define STASHING "autostash no-autostash strategy/s= "
#define PICKING MERGING "skip mainline/m= no-commit/n strategy= empty="
#define PATHS "patch/p pathspec-from-file= "

/* Options that have only a letter get a name that git has no use for. */
static const struct {
	const char *moves, *options;
	int (*plan)(struct planner *p);
} planners[] = {
	{ "checkout", BRANCHING PATHS "branch/b= Branch/B= no-overlay", plan_checkout },
	{ "switch", BRANCHING "create/c= force-create/C= discard-changes", plan_switch },
	{ "restore", PATHS "source/s= staged/S worktree/W overlay conflict=", plan_restore },
	{ "reset", "hard merge keep", plan_reset },
	{ "merge", MERGING STASHING "ff no-ff ff-only message/m= file/F= into-name=", plan_merge },
	{ "rebase",
	  MERGING STASHING "skip edit-todo show-current-patch onto= keep-base root interactive/i "
			   "exec/x= force-rebase/f no-ff signoff rebase-merges/r? whitespace= "
			   "Context/C= empty=",
	  plan_rebase },
	{ "cherry-pick", PICKING, plan_cherry_pick },
	{ "revert", PICKING, plan_revert },
	{ "stash", PATHS "message/m=", plan_stash },
	{ "worktree",
	  "branch/b= Branch/B= detach/d no-checkout orphan guess-remote no-guess-remote reason=",
	  plan_worktree },
	{ "read-tree", "update/u dry-run/n reset prefix= index-output=", plan_read_tree },
	{ "history", "dry-run/n update-refs= empty=", plan_history },
};

/* The steps that are known are still worth judging, so a failure comes after them. */
static void admit_failure(const struct planner *p)
{
	if (repo_check(p->repo, p->err) == 0)
		return;
	/* What was taken for a path may be a revision that could not be read. */
	p->plan->from_index = false;
	add_step(p, (struct git_step){ .kind = STEP_UNKNOWN });
}

int git_plan_make(struct git_plan *out, struct repo *repo, const char *moves,
		  const struct strings *words, struct arena *arena, struct error *err)
{
	struct planner p = { .plan = out, .repo = repo, .arena = arena, .err = err };

	p.head = repo_commit(repo, "HEAD");
	/* After a clone with no checkout there is no index, and every file is yet to come. */
	*out = (struct git_plan){ .start = repo_file_time(repo, "index") ? p.head : NULL };
	for (size_t i = 0; i < countof(planners); i++) {
		if (!streq(planners[i].moves, moves))
			continue;
		git_args_parse(&p.args, planners[i].options, words, arena);
		int status = planners[i].plan(&p);

		out->copies |= out->pathspecs.len > 0;
		admit_failure(&p);
		return status;
	}
	return 0;
}

void git_plan_commits(struct git_plan *out, struct repo *repo, const struct strings *commits,
		      struct arena *arena)
{
	struct error err;
	struct planner p = { .plan = out, .repo = repo, .arena = arena, .err = &err };

	*out = (struct git_plan){ .start = repo_commit(repo, "HEAD") };
	vec_each (it, commits) {
		const char *parent = repo_parent(repo, *it, 1), *third = repo_parent(repo, *it, 3);
		bool follows = it > commits->at && same(it[-1], parent);
		const char *base = follows ? parent : widest_base(&p, out->start, *it);

		/* As in a cherry-pick, as in a merge, and a stash's untracked files. */
		add_step(&p, (struct git_step){ STEP_LAY, parent, *it, *it });
		if (!same(base, parent))
			add_step(&p, (struct git_step){ STEP_LAY, base, *it, *it });
		if (third && !repo_parent(repo, third, 1))
			add_step(&p, (struct git_step){ STEP_LAY, NULL, third, *it });
	}
	vec_each (it, commits) {
		if (it == commits->at)
			add_step(&p, (struct git_step){ STEP_LAY, NULL, *it, *it });
		check_out(&p, *it);
	}
	admit_failure(&p);
}
