/*
 * The guard asks which pending changes a command would read. The enforcer stops a process that is
 * already opening one file, so the question is narrower: would it run the changes in that file?
 *
 * - Executing a file runs it.
 * - A viewer runs nothing.
 * - A tool runs what the packs say that its command line reads, or that of a tool above it, as
 *   rustc does for cargo.
 * - An interpreter runs whatever it opens, but for the files that its script is given as data.
 * - A program that no pack knows may run anything.
 *
 * A tool may take a file that it cannot read for an absent one, and the kernel is not asked about
 * installed trees at all. So whatever the guard would refuse a tool for also stops it at any file
 * of its own: make at its makefile, npm at package.json. Git is spared that, since all its commands
 * die of an unreadable config, and it runs nothing that it does not execute.
 */
#include "guard/open.h"

#include "base/io.h"
#include "base/path.h"
#include "git/command.h"
#include "guard/adopt.h"
#include "os/fs.h"
#include "os/process.h"
#include "policy/typed.h"

static const char *root_of(const struct judged_open *open)
{
	return workspace_registration(open->workspace)->root;
}

static bool leads_to_file(const struct judged_open *open, const char *word)
{
	struct arena *arena = open->opener->arena;
	const char *named = opener_resolve(open->opener, word);
	const char *file = path_join(arena, root_of(open), open->path);

	return named && (streq(named, file) || streq(io_resolve(arena, "", named), file));
}

static bool is_among_arguments(const struct judged_open *open)
{
	const struct strings *words = &open->opener->words;

	for (size_t i = 1; i < words->len; i++) {
		const char *word = words->at[i], *equals = strchr(word, '=');

		if (leads_to_file(open, word) || (equals && leads_to_file(open, equals + 1)))
			return true;
		if (word[0] == '-' && word[1] && leads_to_file(open, word + 2))
			return true;
	}
	return false;
}

/* A workspace's own script is not what the packs mean by its name. */
static bool runs_own_script(const struct judged_open *open)
{
	const struct opener *opener = open->opener;
	const char *script = opener->script ? opener_resolve(opener, opener->script) : NULL;

	return script && path_within(script, root_of(open));
}

bool open_only_views(const struct judged_open *open)
{
	return !open->executes && opener_is_viewer(open->opener) && !runs_own_script(open);
}

/* Whether the process would run the whole file, whatever the packs say of its entries. */
static bool runs_whole_file(const struct judged_open *open, const struct invocation *invocation)
{
	const struct opener *opener = open->opener;

	if (open->executes || !invocation->tool)
		return true;
	if (opener->script && leads_to_file(open, opener->script))
		return true;
	if (invocation->script && leads_to_file(open, invocation->script))
		return true;
	bool takes_data = invocation->script || !invocation->runs_arguments;

	if (invocation_interprets(opener->policy, opener_name(opener)) || runs_own_script(open))
		return invocation->unknown || !takes_data || !is_among_arguments(open);
	return !takes_data && is_among_arguments(open);
}

/* The process has the file before it, so where it works plays no part. */
static struct command_reads reads_of(const struct judged_open *open, const struct opener *opener,
				     const struct invocation *invocation)
{
	struct arena *arena = opener->arena;
	struct command_reads reads = { .descent = DESCENT_NONE };

	vec_push(arena, &reads.dirs, path_dir(arena, open->path));
	vec_each (tag, &invocation->reads)
		vec_push(arena, &reads.tags, *tag);
	/* An alias has git read any file as data. What it runs is another process. */
	if (invocation->unknown)
		vec_push(arena, &reads.tags,
			 git_command_applies(opener_name(opener)) ? "git*" : "*");
	return reads;
}

/* Adds what the tools above the opener read. An editor or an agent starts tools for any purpose. */
static void add_reads_above(struct command_reads *reads, const struct judged_open *open)
{
	for (struct opener *above = open->opener; (above = opener_parent(above));) {
		struct invocation invocation = opener_invocation(above);

		if (!invocation.tool || invocation.looks)
			continue;
		struct command_reads more = reads_of(open, above, &invocation);

		vec_each (tag, &more.tags)
			strings_add(above->arena, &reads->tags, *tag);
	}
}

bool open_may_run(const struct judged_open *open)
{
	struct invocation invocation = opener_invocation(open->opener);
	struct command_reads reads = reads_of(open, open->opener, &invocation);

	if (runs_whole_file(open, &invocation))
		return true;
	if (!invocation.looks)
		add_reads_above(&reads, open);
	return scan_reaches_file(workspace_scan(open->workspace), &reads, open->path);
}

bool open_is_safeguard(struct workspace *workspace, const char *path)
{
	const struct scanned_file *file = scan_file(workspace_scan(workspace), path);

	return file && file->rule &&
	       strings_has(&workspace_policy(workspace)->safeguards, file->rule->id);
}

static bool is_among(const struct change *change, const struct entries *entries)
{
	vec_each (entry, entries)
		if (streq((*entry)->path, change->path) && streq((*entry)->key, change->key))
			return true;
	return false;
}

/* Whether the scan can tell which commands read a change: it has its key, in place or held. */
static bool is_traced(const struct change *change, const struct changes *pending, struct scan *scan)
{
	vec_each (other, pending)
		if (change_is_held(other) && digest_eq(&other->id, &change->id))
			return scan_has_held(scan, &other->id);
	return scan_find(scan, change->path, change->key) != NULL;
}

static bool has_written(const struct writer *writer, pid_t above)
{
	vec_each (pid, &writer->lineage)
		if (*pid == above)
			return !writer->beside_agent;
	return false;
}

/* Nothing is seen of the writes in a folder that is too new to have been marked. */
static bool is_in_folder_since(const struct judged_open *open, const char *path, int64_t start)
{
	const char *dir = path_dir(open->opener->arena, path);
	scoped(drop_fd) int fd =
		fs_open_beneath(workspace_folder(open->workspace)->fd, dir, O_PATH);

	return *dir && fd >= 0 && fs_file_id(fd).birth >= start;
}

/* Whether the change is the work of an installer or a build, which is the opener or above it. */
static bool is_output_of(const struct opener *tool, const struct judged_open *open,
			 const struct change *change)
{
	struct invocation invocation = opener_invocation(tool);
	const struct adoption adoption = { invocation.writes, .argv = &tool->words };
	const struct output *output =
		adopt_declared_output(change, &adoption, open->workspace, tool->arena);

	if (change->tree)
		return output && !output->built;
	if (!output && !(invocation.builds && change->action == ACTION_GATE))
		return false;
	int64_t start = process_start_time(tool->pid), ctime = open->ctime;
	const struct writer *writer = open->writer;

	if (!streq(change->path, open->path)) {
		const struct entry *entry =
			scan_find(workspace_scan(open->workspace), change->path, change->key);

		ctime = entry ? entry->ctime : 0;
		writer = open->writer_at(open->context, change->path);
	}
	if (ctime < start)
		return false;
	if (writer)
		return has_written(writer, tool->pid);
	/* Otherwise it may have been renamed into place from anywhere. */
	return (output || tool != open->opener) && is_in_folder_since(open, change->path, start);
}

static bool is_own_output(const struct judged_open *open, const struct change *change)
{
	for (struct opener *tool = open->opener; tool; tool = opener_parent(tool))
		if (is_output_of(tool, open, change))
			return true;
	return false;
}

static void add_circumstances(struct encounters *encounters, const struct judged_open *open,
			      const struct invocation *invocation)
{
	struct opener *opener = open->opener;
	struct changes adopting =
		adopt_under_way_above(opener->pid, open->workspace, opener->arena);
	/* An agent's own program obeys its settings outside any sandbox that it has. */
	bool obeys = invocation->tool && invocation->tool->agent && !open->executes;
	bool by_agent = !obeys && opener_agent(opener);

	vec_each (encounter, encounters) {
		const struct change *change = encounter->change;

		encounter->by_agent = by_agent;
		encounter->safeguard = open_is_safeguard(open->workspace, open->path);
		encounter->being_adopted =
			group_has(&adopting, change) || is_own_output(open, change);
	}
}

/* What is in quarantine is not run, but a writer that keeps putting it back may yet get through. */
static bool may_be_met(const struct change *change)
{
	if (change_is_contested(change))
		return true;
	return change_is_blocking(change) && !change_is_held(change) &&
	       change->kind != CHANGE_DELETED;
}

static void meet_in_file(struct encounters *out, const struct judged_open *open,
			 const struct invocation *invocation, const struct changes *in_file,
			 const struct changes *pending)
{
	struct arena *arena = open->opener->arena;
	struct scan *scan = workspace_scan(open->workspace);
	struct command_reads reads = reads_of(open, open->opener, invocation);
	bool whole = runs_whole_file(open, invocation);
	struct entries reached = { 0 };

	if (!whole && !invocation->looks)
		add_reads_above(&reads, open);
	if (!whole)
		scan_reach(&reached, scan, &reads, false, arena);
	vec_each (change, in_file)
		if (whole || is_among(change, &reached) || !is_traced(change, pending, scan))
			vec_push(arena, out, (struct encounter){ change, .read = true });
}

static void meet_elsewhere(struct encounters *out, const struct judged_open *open,
			   const struct invocation *invocation, const struct changes *changes)
{
	struct opener *opener = open->opener;
	struct scan *scan = workspace_scan(open->workspace);
	const char *cwd = process_folder(opener->pid, opener->arena);
	const char *dir = cwd ? path_within(cwd, root_of(open)) : NULL;
	struct command_reads reads = { invocation->reads,
				       { &dir, 1, 1 },
				       .descent = invocation->descent };
	bool is_git = git_command_applies(opener_name(opener));
	struct entries reached = { 0 };

	if (!dir || !invocation->tool || invocation->unknown || invocation->looks || open->executes)
		return;
	if (invocation_interprets(opener->policy, opener_name(opener)) ||
	    open_is_safeguard(open->workspace, open->path) ||
	    !scan_reaches_file(scan, &reads, open->path))
		return;
	scan_reach(&reached, scan, &reads, false, opener->arena);
	vec_each (change, changes) {
		bool is_seen = streq(change->path, open->path) || is_git;

		if ((change_is_contested(change) || !is_seen) && is_among(change, &reached))
			vec_push(opener->arena, out, (struct encounter){ change, .read = true });
	}
}

int judge_open(struct command_verdict *out, const struct judged_open *open, struct error *err)
{
	struct arena *arena = open->opener->arena;
	struct workspace *workspace = open->workspace;
	struct changes in_file = { 0 }, pending;
	struct encounters encounters = { 0 };

	*out = (struct command_verdict){ BLOCKER_NONE, .refused = false };
	changes_in_version(&in_file, workspace, open->path, open->version, arena);
	int status = workspace_pending(&pending, workspace, arena, err);

	if (status < 0)
		return status;
	struct changes elsewhere = group_where(&pending, may_be_met, arena);

	if (!in_file.len && !elsewhere.len)
		return 0;
	struct invocation invocation = opener_invocation(open->opener);

	if (in_file.len)
		meet_in_file(&encounters, open, &invocation, &in_file, &pending);
	if (elsewhere.len)
		meet_elsewhere(&encounters, open, &invocation, &elsewhere);
	if (encounters.len &&
	    !opener_is_sandboxed(open->opener, ledger_state(workspace_ledger(workspace)))) {
		add_circumstances(&encounters, open, &invocation);
		*out = decide_command(&encounters, false,
				      workspace_registration(workspace)->profile, arena);
	}
	return ledger_check(workspace_ledger(workspace), err);
}
