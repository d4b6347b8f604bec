/*
 * why.c: `hostgate why`: why a file is or is not an entry.
 *
 * What counts comes from a scan of the whole workspace, since any file may call this
 * one. The policy is consulted only to explain what the scan left out.
 */
#include "cli/why.h"

#include "base/io.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/inspection.h"
#include "git/discover.h"

static int by_place(const void *a, const void *b)
{
	const struct entry *one = *(const struct entry *const *)a;
	const struct entry *other = *(const struct entry *const *)b;

	return one->line != other->line ? (one->line > other->line) - (one->line < other->line)
					: strcmp(one->key, other->key);
}

static void add_rule(struct why *why, const struct rule *rule)
{
	vec_each (known, &why->rules)
		if (*known == rule)
			return;
	vec_push(why->arena, &why->rules, rule);
}

static void find_entries(struct why *why, const struct scanned_files *subjects)
{
	vec_each (subject, subjects)
		vec_each (each, &(*subject)->entries) {
			const struct entry *entry = *each;

			if (streq(entry->path, why->path) && *entry->seen_as)
				add_rule(why, entry->rule);
			if (entry->harmless)
				continue;
			if (streq(entry->path, why->path))
				vec_push(why->arena, &why->entries, entry);
			else if (entry->tree && path_within(why->path, entry->path))
				why->tree = entry;
			else if (path_within(entry->path, why->path))
				why->below++;
		}
	if (why->entries.len)
		qsort(why->entries.at, why->entries.len, sizeof(*why->entries.at), by_place);
}

/* Lists what lies at or below node, whose key is key, and is part of no entry. */
static void find_harmless(struct why *why, const struct node *node, const char *key, bool flat)
{
	bool deeper = !node->parent;

	vec_each (entry, &why->entries) {
		const char *rest = skip_prefix((*entry)->key, key);

		if (rest && !*rest)
			return;
		deeper |= rest && *rest == '/' && !flat;
	}
	if (!deeper) {
		vec_push(why->arena, &why->harmless, key);
		return;
	}
	node_each (child, node) {
		scoped(buf_free) struct buf pointer = { 0 };

		buf_adds(&pointer, key);
		pointer_add(&pointer, child->key);
		find_harmless(why, child,
			      flat ? child->key.data : arena_strdup(why->arena, pointer.data),
			      flat);
	}
}

static void read_keys(struct why *why, struct scan *scan, const struct rule *rule)
{
	struct image image;
	struct node *root;
	struct error ignored; /* The file's entry has the cause. */

	if (scan_image(scan, why->path, &image) < 0 || image.kind != FILE_REGULAR ||
	    rule->format->read(&root, image.bytes, why->arena, &ignored) < 0)
		return;
	node_label(root, &rule->labels, why->arena);
	find_harmless(why, root, "", rule->format->flat);
}

static const struct rule *excepting_rule(const struct policy *policy, const char *path)
{
	for (const char *rest = path; *rest; rest++)
		if (rest == path || rest[-1] == '/')
			vec_each (rule, &policy->rules)
				if (any_glob_path(&(*rule)->except, rest) &&
				    any_glob_path(&(*rule)->paths, rest))
					return *rule;
	return NULL;
}

static bool lacks_neighbour(const struct why *why, struct source *source, const struct rule *rule)
{
	const char *folder = path_dir(why->arena, why->path);
	struct file_info info;

	vec_each (name, &rule->beside)
		if (source->stat(source, path_join(why->arena, folder, *name), &info) == 0 &&
		    info.kind != FILE_ABSENT)
			return false;
	return rule->beside.len > 0;
}

/* Why a rule that matches the path of a file with bytes in it gives no entry. */
static enum reason rule_reason(const struct why *why, struct source *source,
			       const struct rule *rule, const struct file_info *info)
{
	if (lacks_neighbour(why, source, rule))
		return REASON_ALONE;
	if (rule->executable && !(info->mode & 0111))
		return REASON_NOT_EXECUTABLE;
	return REASON_HARMLESS;
}

static enum reason find_reason(struct why *why, struct source *source, const struct policy *policy)
{
	struct file_info info = { 0 };

	if (why->entries.len)
		return REASON_ENTRY;
	vec_each (change, &why->changes)
		if (change_is_held(change))
			return REASON_HELD;
	if (why->tree && !(why->rules.len && why->judged))
		return REASON_IN_TREE;
	if (source->stat(source, why->path, &info) < 0)
		return REASON_UNREADABLE;
	if (info.kind == FILE_FOLDER)
		return REASON_FOLDER;
	if (!why->rules.len) {
		why->decisive = excepting_rule(policy, why->path);
		return why->decisive ? REASON_EXCEPTED : REASON_NO_RULE;
	}
	why->decisive = why->rules.at[0];
	if (info.kind == FILE_ABSENT || (info.kind == FILE_REGULAR && !info.size))
		return info.kind == FILE_ABSENT ? REASON_ABSENT : REASON_EMPTY;
	return rule_reason(why, source, why->decisive, &info);
}

static void explain(struct why *why, struct scan *scan, struct source *source,
		    const struct policy *policy)
{
	const struct scanned_file *subject = scan_file(scan, why->path);
	struct matches matches = { 0 };

	if (subject && subject->rule)
		add_rule(why, subject->rule);
	policy_match(&matches, policy, why->path, why->arena);
	vec_each (match, &matches)
		add_rule(why, match->rule);
	why->judged = subject != NULL;
	find_entries(why, scan_files(scan));
	if (subject && subject->rule && subject->rule->format && !subject->absent)
		read_keys(why, scan, subject->rule);
	why->reason = find_reason(why, source, policy);
}

static int explain_in_workspace(struct context *cx, struct why *why, const char *path)
{
	struct changes pending = { 0 };
	int status = cli_refresh(cx);

	if (status < 0)
		return status;
	const struct registration *registration = workspace_registration(cx->workspace);

	why->root = registration->root;
	why->path = path_within(path, why->root);
	why->registered = true;
	changes_pending(&pending, cx->ledger, registration->id, &cx->arena);
	vec_each (change, &pending)
		if (streq(change->path, why->path))
			vec_push(&cx->arena, &why->changes, *change);
	explain(why, workspace_scan(cx->workspace), &workspace_folder(cx->workspace)->source,
		cx->policy);
	why_report(why, cli_flag(cx, "json"));
	return EXIT_FINE;
}

/* Without a workspace: the repository around the path, the current folder, or its own. */
static const char *likely_root(struct context *cx, const char *path)
{
	const char *here = NULL, *folder = path_dir(&cx->arena, path);
	const char *top = git_nearest_top(path, &cx->arena);

	if (top)
		return top;
	if (cli_resolve(cx, ".", &here) == 0 && !streq(here, "/") && path_within(path, here))
		return here;
	/* Some rules start at a folder above the file, such as .vscode. */
	struct matches matches = { 0 };

	policy_match(&matches, cx->policy, path + 1, &cx->arena);
	return matches.len ? arena_copy(&cx->arena, path, matches.at[0].home_len + 1) : folder;
}

static int explain_in_folder(struct context *cx, struct why *why, const char *path)
{
	scoped(inspection_close) struct inspection inspection = { 0 };
	int status = cli_policy(cx);

	if (status < 0)
		return status;
	why->root = likely_root(cx, path);
	why->path = path_within(path, why->root);
	if (streq(why->root, "/"))
		return error_say(&cx->err, EINVAL, "%s is in no project's folder", path);
	status = inspection_open(&inspection, cx, why->root);
	if (status != 0)
		return status;
	explain(why, inspection.scan, &inspection.folder.source, cx->policy);
	why_report(why, cli_flag(cx, "json"));
	return EXIT_FINE;
}

static int run(struct context *cx, int argc, char **argv)
{
	struct why why = { .arena = &cx->arena };
	const char *folder;
	/* The last step is left alone: a link is a file of its own here. */
	int status = cli_resolve(cx, path_dir(&cx->arena, argv[1]), &folder);

	(void)argc;
	if (status < 0)
		return status;
	const char *path =
		path_clean(&cx->arena, path_join(&cx->arena, folder, path_base(argv[1])));
	struct stat st;

	status = cli_workspace(cx, lstat(path, &st) == 0 && S_ISDIR(st.st_mode) ? path : folder);
	if (status == -ESRCH)
		return explain_in_folder(cx, &why, path);
	return status < 0 ? status : explain_in_workspace(cx, &why, path);
}

const struct subcommand why_command = {
	.name = "why",
	.usage = "[--json] PATH",
	.summary = "Say why a file is or is not an entry",
	.details = "Shows the rules that match, which keys count and which are harmless, and\n"
		   "what calls the file. In a workspace it also says what has been approved.",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.least = 1,
	.most = 1,
	.run = run,
};
