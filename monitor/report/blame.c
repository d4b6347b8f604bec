/*
 * blame.c: walking back from a commit for as long as some parent has the same value.
 *
 * A key is compared by its value, so a later commit to another key of the file is not blamed for
 * it. The work is bounded, for one change and for all together, and past that no commit is named.
 */
#include "report/blame.h"

#include "base/path.h"
#include "git/discover.h"
#include "git/tree.h"
#include "store/content.h"

enum {
	MOST_COMMITS = 1000, /* For one change. */
	MOST_STEPS = 30000,  /* For all. */
	MOST_PARENTS = 16,
	LARGEST_PARSED = 2 << 20,
	MOST_PARSED = 8 << 20,
};

/* The value that is being traced. */
struct trace {
	struct blame *blame;
	const struct blame_query *query;
	const struct rule *rule;  /* NULL if whole files are compared. */
	const struct node *value; /* NULL if the key is absent. */
	struct version known;	  /* The latest version of the file that has the value. */
};

void blame_free(struct blame *blame)
{
	repo_close(blame->repo);
	map_free(&blame->parsed);
	arena_free(&blame->arena);
}

/* Returns NULL past the limits. What does not parse has no keys. */
static const struct node *parse(struct blame *blame, const struct rule *rule, struct str name,
				struct str text)
{
	static const struct node empty = { .type = NODE_MAP };
	struct node *root;
	struct error ignored;

	if (text.len > LARGEST_PARSED || blame->bytes > MOST_PARSED)
		return NULL;
	blame->bytes += text.len;
	text = str_copy(&blame->arena, text.len ? text : str_of(""));
	if (rule->format->read(&root, text, &blame->arena, &ignored) < 0)
		root = (struct node *)&empty;
	else
		node_label(root, &rule->labels, &blame->arena);
	map_put(&blame->parsed, str_copy(&blame->arena, name), root);
	return root;
}

static const struct node *value_in(const struct trace *trace, const struct node *root)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *key = trace->query->change->key;

	return trace->rule->format->flat ? node_child(root, str_of(key))
					 : node_find(root, key, &arena);
}

/* A key that is in no tree, such as the origin of a lockfile's packages, goes by its whole file. */
static void choose_value(struct trace *trace)
{
	const struct change *change = trace->query->change;
	const struct rule *rule =
		change->rule ? policy_rule(trace->query->policy, change->rule) : NULL;

	if (!*change->key || !rule || !rule->format)
		return;
	struct str text = trace->query->content->bytes;
	struct digest digest = digest_of(str_of(rule->id), text);
	const struct node *root = map_get(&trace->blame->parsed, digest_str(&digest));

	if (!root)
		root = parse(trace->blame, rule, digest_str(&digest), text);
	if (!root)
		return;
	trace->rule = rule;
	trace->value = value_in(trace, root);
	if (!trace->value && change->kind != CHANGE_DELETED)
		trace->rule = NULL;
}

static int has_key(struct trace *trace, const struct version *version)
{
	scoped(buf_free) struct buf bytes = { 0 };
	scoped(drop_mem) char *name = xasprintf("%s %s", trace->rule->id, version->id);
	const struct node *root = map_get(&trace->blame->parsed, str_of(name));
	struct error ignored;

	if (!root && version_read(&bytes, trace->query->repo, version, &ignored) == 0)
		root = parse(trace->blame, trace->rule, str_of(name), buf_str(&bytes));
	return root ? node_equal(value_in(trace, root), trace->value) : -E2BIG;
}

static int has_file(const struct trace *trace, const struct version *version)
{
	scoped(buf_free) struct buf bytes = { 0 };
	const struct image *content = trace->query->content;
	struct error ignored;

	/* Once one version is known to have it, the ids tell. */
	if (trace->known.id || version->kind != content->kind)
		return false;
	int status = version_read(&bytes, trace->query->repo, version, &ignored);

	return status < 0 ? status : str_eq(buf_str(&bytes), content->bytes);
}

/* Returns whether the commit has the value, or a negative errno if that cannot be told. */
static int has_value(struct trace *trace, const char *commit)
{
	const struct blame_query *query = trace->query;
	struct version version;
	struct error ignored;

	if (++trace->blame->steps > MOST_STEPS)
		return -E2BIG;
	int status = tree_find(&version, query->repo, commit, query->path, &ignored);

	if (status < 0)
		return status;
	if (!version_is_file(&version))
		return query->change->kind == CHANGE_DELETED;
	if (trace->known.id && version_eq(&version, &trace->known))
		return true;
	status = trace->rule ? has_key(trace, &version) : has_file(trace, &version);
	if (status > 0)
		trace->known = version;
	return status;
}

static const struct commit_summary *summarise(struct trace *trace, const char *commit)
{
	struct commit_summary *summary = arena_new(&trace->blame->arena, struct commit_summary);
	struct repo *repo = trace->query->repo;

	if (!repo_summary(summary, repo, commit))
		return NULL;
	if (repo_parent(repo, commit, 1))
		return summary;
	/* A first commit deletes nothing, and the end of a shallow history is no beginning. */
	return summary->first && trace->query->change->kind != CHANGE_DELETED ? summary : NULL;
}

const struct commit_summary *blame_change(struct blame *blame, const struct blame_query *query)
{
	struct trace trace = { .blame = blame, .query = query };
	const char *commit = query->tip;

	if (!commit || query->change->tree || blame->steps > MOST_STEPS)
		return NULL;
	choose_value(&trace);
	if (has_value(&trace, commit) <= 0)
		return NULL;
	for (int depth = 0; depth < MOST_COMMITS; depth++) {
		const char *parent = NULL;
		int same = 0;

		for (unsigned number = 1; !same && number <= MOST_PARENTS; number++) {
			parent = repo_parent(query->repo, commit, number);
			if (!parent)
				break;
			same = has_value(&trace, parent);
		}
		if (same <= 0)
			return same < 0 ? NULL : summarise(&trace, commit);
		commit = parent;
	}
	return NULL;
}

const struct commit_summary *blame_in_workspace(struct blame *blame, struct workspace *workspace,
						const struct change *change)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *root = workspace_registration(workspace)->root;
	const char *path = path_join(&arena, root, change->path), *top, *git_dir;
	struct image content = { .bytes = str_of("") };
	struct error ignored;

	if (change->tree || git_path_is_internal(path) ||
	    !content_get(&content, workspace_ledger(workspace), &change->content, &arena))
		return NULL;
	if (repo_discover(&top, &git_dir, path_dir(&arena, path), &arena, &ignored) < 0)
		return NULL;
	if (!blame->git_dir || !streq(blame->git_dir, git_dir)) {
		repo_close(blame->repo);
		blame->repo = NULL;
		blame->git_dir = arena_strdup(&blame->arena, git_dir);
		if (repo_open(&blame->repo, git_dir, &ignored) < 0)
			blame->repo = NULL;
	}
	if (!blame->repo || !path_within(path, top))
		return NULL;
	const char *tip = change->commit ? change->commit : repo_commit(blame->repo, "HEAD");

	return blame_change(blame,
			    &(struct blame_query){ change, workspace_policy(workspace), blame->repo,
						   tip, path_within(path, top), &content });
}

void json_commit(struct json *json, const struct commit_summary *commit)
{
	if (!commit) {
		json_string(json, "commit", NULL);
		return;
	}
	json_open(json, "commit", '{');
	json_string(json, "id", commit->id);
	json_string(json, "author", commit->author);
	json_string(json, "subject", commit->subject);
	json_close(json, '}');
}
