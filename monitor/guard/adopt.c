#include "guard/adopt.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "formats/node.h"
#include "git/discover.h"
#include "git/tree.h"
#include "guard/agents.h"
#include "guard/built.h"
#include "ipc/message.h"
#include "os/process.h"
#include "store/adoption.h"
#include "store/authored.h"
#include "store/baseline.h"
#include "store/content.h"
#include "store/window.h"

/* The word is the key, as in "core.pager" and "scripts.test=x", or its end, as in "lodash@4". */
static bool names_key(const char *word, const char *key, struct arena *arena)
{
	struct steps steps = { 0 };
	scoped(buf_free) struct buf dotted = { 0 };

	if (*key != '/' || !pointer_split(&steps, key, arena))
		return *key && strcasecmp(word, key) == 0;
	vec_each (step, &steps)
		buf_printf(&dotted, "%s%.*s", dotted.len ? "." : "", (int)step->len, step->data);
	struct str names[] = { buf_str(&dotted), steps.at[steps.len - 1] };

	for (size_t i = 0; i < countof(names); i++)
		if (names[i].len && strncasecmp(word, names[i].data, names[i].len) == 0 &&
		    strchr("@=<>~![", word[names[i].len]))
			return true;
	return false;
}

/* npm saves a path as seen from the package, however it was typed. */
static bool names_path(const char *word, const char *saved, struct arena *arena)
{
	const char *typed = path_clean(arena, path_join(arena, "/", word));
	const char *tail = path_clean(arena, path_join(arena, "/", saved));
	size_t len = strlen(typed), tail_len = strlen(tail);

	return tail_len > 1 && len >= tail_len && streq(typed + len - tail_len, tail);
}

/* The word is the value, after at most one plain label such as "file:" or "exec ". */
static bool names_value(const char *word, struct str value)
{
	size_t label = strspn(value.data, "abcdefghijklmnopqrstuvwxyz");

	if (value.len && value.data[value.len - 1] == '\n')
		value.len--;
	if (str_eq(value, str_of(word)))
		return true;
	if (label >= value.len || !(value.data[label] == ':' || skip_prefix(value.data, "exec ")))
		return false;
	return str_eq((struct str){ value.data + label + 1, value.len - label - 1 }, str_of(word));
}

static bool is_named(const struct change *change, struct str value, const struct strings *argv,
		     struct arena *arena)
{
	const char *file = skip_prefix(value.data, "file:");

	for (size_t i = 1; i < argv->len; i++) {
		const char *word = argv->at[i], *equals = strchr(word, '=');

		if (word[0] == '-' && word[1] == '-')
			word = equals ? equals + 1 : "";
		else if (word[0] == '-' && word[1])
			word += 2;
		if (*word && (names_key(word, change->key, arena) || names_value(word, value)))
			return true;
		if (file && strchr(word, '/') && names_path(word, file, arena))
			return true;
	}
	return false;
}

static struct str value_of(const struct change *change, struct workspace *workspace,
			   struct arena *arena)
{
	struct image image = { 0 };

	if (*change->key || change->tree)
		return str_of(change->after ? change->after : "");
	content_get(&image, workspace_ledger(workspace), &change->content, arena);
	return str_copy(arena, image.bytes);
}

static bool output_covers(const struct output *output, const struct change *change,
			  const struct adoption *adoption, struct workspace *workspace,
			  struct arena *arena)
{
	if ((output->rules.len && !strings_has(&output->rules, change->rule)) ||
	    (output->paths.len && !any_glob_path(&output->paths, change->path)) ||
	    (output->keys.len && !any_glob_name(&output->keys, change->key)))
		return false;
	if (!output->value && !output->named)
		return true;
	struct str value = value_of(change, workspace, arena);

	return (!output->value || pattern_matches(output->value, value, NULL)) &&
	       (!output->named || is_named(change, value, adoption->argv, arena));
}

const struct output *adopt_output_of(const struct change *change, const struct adoption *adoption,
				     struct workspace *workspace, struct arena *arena)
{
	vec_each (output, &adoption->outputs)
		if (!output->moved && !output->built &&
		    output_covers(output, change, adoption, workspace, arena))
			return output;
	return NULL;
}

const struct output *adopt_declared_output(const struct change *change,
					   const struct adoption *adoption,
					   struct workspace *workspace, struct arena *arena)
{
	vec_each (output, &adoption->outputs)
		if (!output->moved && output_covers(output, change, adoption, workspace, arena))
			return output;
	return NULL;
}

/* An empty list stands for anything, which a window spells NULL. */
static const char *item_or_any(const struct strings *list, size_t at)
{
	return list->len ? list->at[at] : NULL;
}

static void open_windows(const struct output *output, pid_t owner, struct workspace *workspace)
{
	for (size_t r = 0; r == 0 || r < output->rules.len; r++)
		for (size_t p = 0; p == 0 || p < output->paths.len; p++)
			for (size_t k = 0; k == 0 || k < output->keys.len; k++)
				window_open(
					workspace_ledger(workspace),
					workspace_registration(workspace)->id,
					&(struct window){ .rule = item_or_any(&output->rules, r),
							  .path = item_or_any(&output->paths, p),
							  .key = item_or_any(&output->keys, k),
							  .owner = owner });
}

static bool is_for_git_folder(const struct rule *rule)
{
	return rule && rule->paths.len && git_path_is_internal(rule->paths.at[0]);
}

static bool may_be_in_git_folder(const struct output *output, const struct policy *policy)
{
	vec_each (id, &output->rules)
		if (is_for_git_folder(policy_rule(policy, *id)))
			return true;
	return false;
}

/* It names its rules, since a window with only a path is no adoption's. */
static struct output all_in_git_folder(const char *folder, const struct policy *policy,
				       struct arena *arena)
{
	struct output all = { 0 };

	vec_each (rule, &policy->rules)
		if (is_for_git_folder(*rule))
			vec_push(arena, &all.rules, (*rule)->id);
	vec_push(arena, &all.paths, path_join(arena, literal_glob(arena, folder), "**"));
	return all;
}

struct outputs adopt_shared_outputs(const struct outputs *outputs, const char *folder,
				    const struct policy *policy, struct arena *arena)
{
	struct outputs shared = { 0 };

	vec_each (output, outputs) {
		if (!output->rules.len && !output->moved)
			vec_push(arena, &shared, all_in_git_folder(folder, policy, arena));
		else if (may_be_in_git_folder(output, policy))
			vec_push(arena, &shared, *output);
	}
	return shared;
}

static bool may_be_tree(const struct output *output, const struct policy *policy)
{
	vec_each (rule, &policy->rules)
		if ((*rule)->tree && !output->moved &&
		    (!output->rules.len || strings_has(&output->rules, (*rule)->id)))
			return true;
	return false;
}

bool adopt_wants_trees(const struct adoption *adoption, const struct policy *policy)
{
	vec_each (output, &adoption->outputs)
		if (may_be_tree(output, policy))
			return true;
	return adoption->builds;
}

int adopt_hash_trees(struct workspace *workspace, seal_progress *progress, struct error *err)
{
	struct reconcile how = { .seal = &reads_everything, .progress = progress };

	return workspace_reconcile(workspace, &how, err);
}

int adopt_prepare(const struct adoption *adoption, struct workspace *workspace,
		  seal_progress *progress, struct error *err)
{
	vec_each (output, &adoption->outputs)
		if (!output->built && may_be_tree(output, workspace_policy(workspace)))
			return adopt_hash_trees(workspace, progress, err);
	return 0;
}

/* The program, or the script that it is given, from the workspace's root. NULL if outside. */
static const char *path_run(const struct launch *launch, const struct workspace *workspace,
			    struct arena *arena)
{
	if (!launch->places.len || !launch->argv.len)
		return NULL;
	size_t script = invocation_script(workspace_policy(workspace), &launch->argv);
	const char *word = script ? launch->argv.at[script] : launch->places.at[0];

	return path_within(io_resolve(arena, launch->cwd, word),
			   workspace_registration(workspace)->root);
}

bool adopt_runs_automation(const struct launch *launch, struct workspace *workspace,
			   struct arena *arena)
{
	const char *path = path_run(launch, workspace, arena);
	const struct entry *entry = path ? scan_find(workspace_scan(workspace), path, "") : NULL;

	/*
	 * A hook is no build. Its interpreter has to stay the process that the trampoline started.
	 */
	if (entry && !entry->caller && entry->trigger >= TRIGGER_ROUTINE)
		return false;
	return entry && !entry->tree && !entry->harmless && entry->approval == APPROVAL_GIVEN;
}

bool adopt_may_run_automation(const struct launch *launch, struct workspace *workspace,
			      struct arena *arena)
{
	const char *path = path_run(launch, workspace, arena);

	if (!path)
		return false;
	struct digest approved = baseline_digest(workspace_ledger(workspace),
						 workspace_registration(workspace)->id, path, "");

	return !digest_is_zero(&approved);
}

bool adopt_is_build_script(const struct entry *entry, const struct policy *policy)
{
	const struct tool *tool = *entry->key ? NULL : policy_tool(policy, path_base(entry->path));

	return tool && tool->always.builds;
}

/* The packs' word on a build script, such as configure, when it has no arguments. */
static struct invocation parse_script(const char *name, const struct policy *policy,
				      struct arena *arena)
{
	struct strings argv = { 0 };
	struct invocation invocation;

	vec_push(arena, &argv, name);
	invocation_parse(&invocation, policy, &argv, arena);
	return invocation;
}

static void add_script(struct adoption *adoption, const char *name, const struct policy *policy,
		       struct arena *arena)
{
	struct invocation script = parse_script(name, policy, arena);
	struct outputs all = { 0 };

	/* The list may be shared with other workspaces' adoptions. */
	vec_each (output, &adoption->outputs)
		vec_push(arena, &all, *output);
	vec_each (output, &script.writes)
		if (output->built)
			vec_push(arena, &all, *output);
	adoption->outputs = all;
	vec_push(arena, &adoption->scripts, name);
}

static bool is_among(const struct entry *entry, const struct changes *changes)
{
	vec_each (change, changes)
		if (streq(change->path, entry->path) && streq(change->key, entry->key))
			return true;
	return false;
}

static bool reads_unapproved(const struct command_reads *reads, struct workspace *workspace,
			     struct arena *arena)
{
	struct changes adopting = adopt_under_way(workspace, arena);
	struct entries inputs = { 0 };

	scan_reach(&inputs, workspace_scan(workspace), reads, false, arena);
	vec_each (input, &inputs)
		if ((*input)->approval == APPROVAL_NONE && (*input)->action >= ACTION_GATE &&
		    !is_among(*input, &adopting))
			return true;
	return false;
}

void adopt_follow_scripts(struct adoption *adoption, const struct command_reads *reads,
			  struct workspace *workspace, struct arena *arena)
{
	const struct policy *policy = workspace_policy(workspace);
	struct command_reads own = *reads;
	struct entries reached = { 0 };

	/* A program that may read anything is only known to run its files. */
	if (strings_has(&own.tags, "*"))
		own.tags.len = 0;
	scan_reach(&reached, workspace_scan(workspace), &own, false, arena);
	vec_each (entry, &reached) {
		const char *name = arena_strdup(arena, path_base((*entry)->path));
		struct entries callers = { 0 };

		if (!adopt_is_build_script(*entry, policy) || strings_has(&adoption->scripts, name))
			continue;
		scan_callers(&callers, workspace_scan(workspace), (*entry)->path, arena);
		if (!callers.len && !strings_has(&reads->files, (*entry)->path))
			continue;
		struct command_reads inputs = *reads;

		inputs.tags = parse_script(name, policy, arena).reads;
		if (reads_unapproved(&inputs, workspace, arena)) {
			adopt_nothing(adoption);
			return;
		}
		add_script(adoption, name, policy, arena);
	}
}

/* Gives NULL for a folder that is in no repository, or in one with no commit. */
static int find_head(const char **out, const char *dir, struct arena *arena, struct error *err)
{
	scoped(drop_repo) struct repo *repo = NULL;
	const char *top, *git_dir;
	int status = repo_discover(&top, &git_dir, dir, arena, err);

	*out = NULL;
	if (status == -ENOENT)
		return 0;
	if (status == 0)
		status = repo_open(&repo, git_dir, err);
	if (status < 0)
		return status;
	*out = arena_strdup(arena, repo_commit(repo, "HEAD"));
	return repo_check(repo, err);
}

/*
 * Whether a file was in HEAD at the start, or that cannot be told. A repository inside the
 * workspace goes by its HEAD as that is now.
 */
static bool is_committed(const char *file, const struct adoption *adoption, const char *root,
			 struct arena *arena)
{
	scoped(drop_repo) struct repo *repo = NULL;
	const char *path = path_join(arena, root, file), *head = adoption->head;
	const char *top, *git_dir;
	struct version version;
	struct error err;
	int status = repo_discover(&top, &git_dir, path_dir(arena, path), arena, &err);

	if (status < 0)
		return status != -ENOENT;
	if (!path_within(path, top) || repo_open(&repo, git_dir, &err) < 0)
		return true;
	if (!path_within(root, top))
		head = repo_commit(repo, "HEAD");
	if (tree_find(&version, repo, head, path_within(path, top), &err) < 0)
		return true;
	return version.kind != FILE_ABSENT || repo_check(repo, &err) < 0;
}

/* Each change's id, path, key and action, which are all that was_pending needs. */
static struct str pack_pending(const struct changes *changes, struct arena *arena)
{
	scoped(buf_free) struct buf bytes = { 0 };

	vec_each (change, changes) {
		const char *words[] = { change->path, change->key, action_name(change->action) };

		buf_add(&bytes, &change->id, sizeof(change->id));
		ipc_pack(&bytes, &(struct strings){ words, countof(words), countof(words) });
	}
	return str_copy(arena, buf_str(&bytes));
}

static struct changes unpack_pending(struct str bytes, struct arena *arena)
{
	struct changes changes = { 0 };

	for (size_t at = 0; at + sizeof(struct digest) < bytes.len;) {
		const char *words[3] = { "", "", "" };
		struct change change = { 0 };

		memcpy(&change.id, bytes.data + at, sizeof(change.id));
		at += sizeof(change.id);
		for (size_t i = 0; i < countof(words) && at < bytes.len; i++) {
			words[i] = bytes.data + at;
			at += strlen(words[i]) + 1;
		}
		int action = action_parse(words[2]);

		change.path = words[0];
		change.key = words[1];
		change.action = action < 0 ? ACTION_GATE : (enum action)action;
		vec_push(arena, &changes, change);
	}
	return changes;
}

/* The untracked files that a build may write, although a hook leads to them. */
static struct strings outputs_for_hooks(const struct adoption *adoption,
					struct workspace *workspace, struct arena *arena)
{
	const char *root = workspace_registration(workspace)->root;
	struct strings called = { 0 }, outputs = { 0 };

	if (adoption->builds)
		called = built_for_hook_next(workspace, !adoption->agent, arena);
	vec_each (path, &called)
		if (!is_committed(*path, adoption, root, arena))
			vec_push(arena, &outputs, *path);
	return outputs;
}

bool adopt_has_hook_outputs(struct workspace *workspace, struct arena *arena)
{
	return built_for_hook_next(workspace, true, arena).len > 0;
}

int adopt_begin(struct adoption *adoption, struct workspace *workspace, struct arena *arena,
		struct error *err)
{
	const struct registration *registration = workspace_registration(workspace);
	struct ledger *ledger = workspace_ledger(workspace);
	scoped(buf_free) struct buf words = { 0 };
	scoped(buf_free) struct buf scripts = { 0 };
	int status = 0;

	if (adoption->builds)
		status = find_head(&adoption->head, registration->root, arena, err);
	if (status == 0)
		status = workspace_pending(&adoption->before, workspace, arena, err);
	if (status < 0)
		return status;
	adoption->agent = agent_at_work_in(registration->root, workspace_policy(workspace), arena);
	/* Files' times come from this clock, which lags the exact one. */
	adoption->start = clock_read(CLOCK_REALTIME_COARSE);
	ipc_pack(&words, adoption->argv);
	ipc_pack(&scripts, &adoption->scripts);
	struct strings for_hooks = outputs_for_hooks(adoption, workspace, arena);

	ledger_begin(ledger);
	adoption_save(ledger, registration->id,
		      &(struct adoption_record){
			      .owner = adoption->shell ? adoption->shell : getpid(),
			      .start = adoption->start,
			      .head = adoption->head,
			      .agent = adoption->agent,
			      .typed = adoption->shell != 0,
			      .builds = adoption->builds,
			      .words = buf_str(&words),
			      .scripts = buf_str(&scripts),
			      .pending = pack_pending(&adoption->before, arena),
		      });
	vec_each (output, &adoption->outputs)
		open_windows(output, adoption->shell, workspace);
	vec_each (path, &for_hooks) {
		struct window window = window_for_file(*path, adoption->shell, arena);

		window_open(ledger, registration->id, &window);
	}
	return ledger_end(ledger, err);
}

static struct adoption_records records_of(struct workspace *workspace, struct arena *arena)
{
	struct adoption_records records = { 0 };

	adoptions_list(&records, workspace_ledger(workspace), workspace_registration(workspace)->id,
		       arena);
	return records;
}

/* It has no outputs and no words. */
static struct adoption adoption_of(const struct adoption_record *record, struct arena *arena)
{
	return (struct adoption){ .builds = record->builds,
				  .shell = record->typed ? record->owner : 0,
				  .before = unpack_pending(record->pending, arena),
				  .start = record->start,
				  .head = record->head,
				  .agent = record->agent };
}

/* A command that runs in another worktree has opened windows here for only some of its outputs. */
static struct outputs outputs_begun(const struct outputs *outputs, pid_t owner,
				    struct workspace *workspace, struct arena *arena)
{
	struct windows windows = workspace_view(workspace, arena).windows;
	struct outputs begun = { 0 };

	vec_each (output, outputs) {
		bool has_window = false;

		vec_each (window, &windows)
			if (window->owner == owner)
				has_window |= window->rule
						      ? strings_has(&output->rules, window->rule)
						      : !output->rules.len;
		if (has_window)
			vec_push(arena, &begun, *output);
	}
	return begun;
}

void adopt_recall(struct adoptions *out, pid_t shell, struct workspace *workspace,
		  struct arena *arena)
{
	struct adoption_records records = records_of(workspace, arena);

	vec_each (record, &records) {
		struct strings *argv = arena_new(arena, struct strings);
		struct strings scripts = { 0 };
		struct invocation invocation;

		if (record->owner != shell || !ipc_unpack(argv, record->words, arena) || !argv->len)
			continue;
		struct adoption adoption = adoption_of(record, arena);

		invocation_parse(&invocation, workspace_policy(workspace), argv, arena);
		adoption.argv = argv;
		adoption.outputs = outputs_begun(&invocation.writes, shell, workspace, arena);
		ipc_unpack(&scripts, record->scripts, arena);
		vec_each (name, &scripts)
			add_script(&adoption, *name, workspace_policy(workspace), arena);
		vec_push(arena, out, adoption);
	}
}

/* Whether the change, or one that it may have been written over, was there before the command. */
static bool was_pending(const struct change *change, const struct adoption *adoption)
{
	vec_each (earlier, &adoption->before) {
		if (digest_eq(&earlier->id, &change->id))
			return true;
		if (earlier->action >= ACTION_GATE && streq(earlier->path, change->path) &&
		    streq(earlier->key, change->key))
			return true;
	}
	return false;
}

static bool is_tree_written_since(const struct change *change, int64_t start,
				  struct workspace *workspace)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct image approved, present;

	if (!content_get(&present, workspace_ledger(workspace), &change->content, &arena) ||
	    present.kind == FILE_ABSENT)
		return false;
	if (!content_get(&approved, workspace_ledger(workspace), &change->baseline, &arena))
		approved.bytes.len = 0;
	return seal_written_since(approved.bytes, present.bytes, start);
}

/*
 * A file can become an entry without being written, as those in a folder do when core.hooksPath
 * names it. A tree that was pending has to be replaced, down to its last file.
 */
static bool is_written_since(const struct change *change, bool replaces,
			     const struct adoption *adoption, struct workspace *workspace)
{
	const struct entry *entry = scan_find(workspace_scan(workspace), change->path, change->key);
	bool tree = change->tree && change->kind != CHANGE_DELETED;

	if (was_pending(change, adoption))
		return tree && replaces &&
		       workspace_tree_oldest(workspace, change->path) >= adoption->start;
	if (tree)
		return is_tree_written_since(change, adoption->start, workspace);
	return !entry || change->kind == CHANGE_DELETED || entry->ctime >= adoption->start;
}

/* Whether automation that is approved, or among those found, has the file's literal name. */
static bool is_named_by_automation(const struct change *change, const struct changes *found,
				   struct workspace *workspace, struct arena *arena)
{
	struct entries callers = { 0 };

	scan_callers(&callers, workspace_scan(workspace), change->path, arena);
	vec_each (caller, &callers) {
		if ((*caller)->harmless)
			continue;
		if ((*caller)->approval == APPROVAL_GIVEN || is_among(*caller, found))
			return true;
	}
	return false;
}

static bool is_declared_by_build(const struct change *change, const struct adoption *adoption,
				 struct workspace *workspace, struct arena *arena)
{
	vec_each (output, &adoption->outputs)
		if (output->built && output_covers(output, change, adoption, workspace, arena))
			return true;
	return false;
}

/* Whether it would be gated on its own merits, and not only for the moment. */
static bool is_gated(const struct change *change, struct workspace *workspace)
{
	const struct entry *entry = scan_find(workspace_scan(workspace), change->path, change->key);

	return entry && change->action == ACTION_GATE &&
	       (entry->tree || entry->action == ACTION_GATE);
}

static bool may_be_output(const struct change *change, struct workspace *workspace)
{
	if (is_gated(change, workspace))
		return true;
	return change->action >= ACTION_GATE && !*change->key &&
	       built_for_hook(workspace, change->path, &change->content);
}

static bool is_generated(const struct change *change, const struct changes *found,
			 const struct adoption *adoption, struct workspace *workspace,
			 struct arena *arena)
{
	if (change_is_contested(change) || !is_written_since(change, false, adoption, workspace))
		return false;
	bool expected = is_declared_by_build(change, adoption, workspace, arena);

	if (!expected && may_be_output(change, workspace))
		expected = change->tree || is_named_by_automation(change, found, workspace, arena);
	return expected && !is_committed(change->path, adoption,
					 workspace_registration(workspace)->root, arena);
}

static bool has_window(const struct change *change, const struct windows *windows, pid_t owner)
{
	vec_each (window, windows) {
		/* One with only a path is for what git brings in, which nobody has adopted. */
		if (window->path && !window->rule)
			continue;
		if (window->owner == owner && window_covers(window, change))
			return true;
	}
	return false;
}

/* A generated makefile may include another, so this goes on until it finds no more. */
static void find_generated(struct changes *found, const struct changes *pending,
			   const struct adoption *adoption, struct workspace *workspace,
			   struct arena *arena)
{
	for (size_t had = SIZE_MAX; adoption->builds && had != found->len;) {
		struct changes rest = group_without(pending, found, arena);

		had = found->len;
		vec_each (change, &rest)
			if (is_generated(change, found, adoption, workspace, arena))
				vec_push(arena, found, *change);
	}
}

/* A file in an installed tree is also an entry of its own if something runs it by name. */
static void find_in_trees(struct changes *found, const struct changes *pending,
			  const struct adoption *adoption, struct workspace *workspace,
			  struct arena *arena)
{
	struct changes rest = group_without(pending, found, arena);
	struct strings trees = { 0 };

	vec_each (change, found)
		if (change->tree)
			vec_push(arena, &trees, change->path);
	vec_each (change, &rest) {
		bool inside = false;

		vec_each (tree, &trees)
			inside |= path_within(change->path, *tree) != NULL;
		if (!inside || !change->chain || change_is_contested(change))
			continue;
		if (is_gated(change, workspace) &&
		    is_written_since(change, false, adoption, workspace))
			vec_push(arena, found, *change);
	}
}

/* A build may use files that it removes again, as configure does to try make out. */
static bool may_be_scratch(const struct change *change, const struct adoption *adoption,
			   struct workspace *workspace, struct arena *arena)
{
	if (!adoption->builds || change_provenance(change).who == WHO_AGENT)
		return false;
	return may_be_output(change, workspace) &&
	       is_written_since(change, false, adoption, workspace) &&
	       !is_committed(change->path, adoption, workspace_registration(workspace)->root,
			     arena);
}

struct changes adopt_under_way(struct workspace *workspace, struct arena *arena)
{
	return adopt_under_way_above(getpid(), workspace, arena);
}

struct changes adopt_under_way_above(pid_t process, struct workspace *workspace,
				     struct arena *arena)
{
	struct adoption_records records = records_of(workspace, arena);
	struct changes pending = { 0 }, found = { 0 };
	struct process self;

	if (!records.len || !process_get(&self, process, arena))
		return found;
	struct windows windows = workspace_view(workspace, arena).windows;

	changes_pending(&pending, workspace_ledger(workspace),
			workspace_registration(workspace)->id, arena);
	vec_each (record, &records) {
		/* A later command of the same typed line is no part of this one. */
		bool follows =
			record->typed && (self.parent == record->owner || process == record->owner);

		if (follows ? record->agent != NULL : !process_is_ancestor(record->owner, process))
			continue;
		struct adoption adoption = adoption_of(record, arena);

		vec_each (change, &pending) {
			if (change_is_held(change) || change_is_contested(change))
				continue;
			if (has_window(change, &windows, record->owner) &&
			    is_written_since(change, true, &adoption, workspace))
				vec_push(arena, &found, *change);
			else if (!follows && may_be_scratch(change, &adoption, workspace, arena))
				vec_push(arena, &found, *change);
		}
		find_in_trees(&found, &pending, &adoption, workspace, arena);
		find_generated(&found, &pending, &adoption, workspace, arena);
	}
	return found;
}

/* Whether the change is an approved entry that the command has taken from another path. */
static bool has_moved(const struct change *change, const struct changes *pending,
		      const struct adoption *adoption, struct workspace *workspace)
{
	if (change->tree || change->kind == CHANGE_DELETED || was_pending(change, adoption))
		return false;
	vec_each (gone, pending) {
		if (gone->kind != CHANGE_DELETED || !streq(gone->key, change->key) ||
		    !streq(gone->rule, change->rule) || was_pending(gone, adoption))
			continue;
		struct digest approved = baseline_digest(workspace_ledger(workspace),
							 gone->workspace, gone->path, gone->key);

		if (digest_eq(&approved, &change->digest))
			return true;
	}
	return false;
}

static bool moves_files(const struct adoption *adoption)
{
	vec_each (output, &adoption->outputs)
		if (output->moved)
			return true;
	return false;
}

static bool is_installed(const struct change *change, const struct adoption *adoption,
			 struct workspace *workspace, struct arena *arena)
{
	const struct output *output = adopt_output_of(change, adoption, workspace, arena);

	return output && is_written_since(change, output->replaces, adoption, workspace);
}

/* A file that the person has typed is no entry until something, such as a new hook, calls it. */
static bool was_typed(const struct change *change, const struct adoption *adoption,
		      struct workspace *workspace, struct arena *arena)
{
	struct ledger *ledger = workspace_ledger(workspace);
	struct image image;

	if (!change->chain || change->tree || was_pending(change, adoption))
		return false;
	return content_get(&image, ledger, &change->content, arena) && image.kind == FILE_REGULAR &&
	       authored_has(ledger, change->workspace, change->path, image.bytes);
}

bool adopt_may_find(const struct adoption *adoption, const struct encounters *pending)
{
	/* A tree that was pending may have been replaced by its like. */
	vec_each (encounter, pending)
		if (encounter->change->tree || !group_has(&adoption->before, encounter->change))
			return true;
	return false;
}

int adopt_find(struct changes *out, const struct adoption *adoption, struct workspace *workspace,
	       struct arena *arena, struct error *err)
{
	struct changes pending;
	int status = workspace_pending(&pending, workspace, arena, err);

	if (status < 0)
		return status;
	vec_each (change, &pending) {
		if (change_is_contested(change))
			continue;
		if (moves_files(adoption) && has_moved(change, &pending, adoption, workspace))
			vec_push(arena, out, *change);
		else if (is_installed(change, adoption, workspace, arena) ||
			 was_typed(change, adoption, workspace, arena))
			vec_push(arena, out, *change);
	}
	find_in_trees(out, &pending, adoption, workspace, arena);
	find_generated(out, &pending, adoption, workspace, arena);
	return ledger_check(workspace_ledger(workspace), err);
}

const char *adopt_rival(const struct adoption *adoption, struct workspace *workspace,
			struct arena *arena)
{
	struct adoption_records records = records_of(workspace, arena);

	vec_each (record, &records)
		if (record->start == adoption->start && record->agent)
			return record->agent;
	if (adoption->agent)
		return adoption->agent;
	return agent_at_work_in(workspace_registration(workspace)->root,
				workspace_policy(workspace), arena);
}

bool adopt_is_certain(const struct change *change, const struct adoption *adoption,
		      struct workspace *workspace, struct arena *arena)
{
	const struct output *output = adopt_output_of(change, adoption, workspace, arena);

	if (!output)
		return !adoption->builds && moves_files(adoption);
	if (!output->named)
		return false;
	struct str value = value_of(change, workspace, arena);

	for (size_t i = 1; i < adoption->argv->len; i++) {
		const char *word = adoption->argv->at[i], *equals = strchr(word, '=');

		if (names_value(word, value) || (equals && names_value(equals + 1, value)))
			return true;
	}
	return false;
}
