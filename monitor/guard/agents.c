/*
 * Each live process is asked three things.
 *
 * - Has it inherited the folder in which hostgate started an agent or a sandbox? That finds a
 *   descendant wherever it has gone, even after the agent has ended.
 * - Is it an agent, by its program or by a mark in its environment, and is it in the workspace?
 * - Has it mounts of its own that let it write the workspace? Services and packaged desktop
 * programs have those too, for the whole home. So it also has to be in the workspace, or have been
 * given the workspace in particular.
 */
#include "guard/agents.h"

#include "base/io.h"
#include "base/map.h"
#include "base/path.h"
#include "guard/mark.h"
#include "os/mount_table.h"
#include "os/process.h"

/* A folder as the mount tables of all namespaces name it. */
struct location {
	const char *device, *path;
};

struct search {
	const char *root, *home;
	const struct policy *policy;
	struct processes processes;
	struct mount_table own_mounts;
	long own_mounts_id;
	struct location workspace;
	struct map access; /* By the id of a namespace's mounts: its enum access. */
	struct arena arena;
};

enum access {
	ACCESS_NONE,
	ACCESS_GENERAL,
	ACCESS_PARTICULAR,
};

static void search_free(struct search *search)
{
	map_free(&search->access);
	arena_free(&search->arena);
}

static const char *value_in(const struct strings *environment, const char *name)
{
	vec_each (setting, environment) {
		const char *rest = skip_prefix(*setting, name);

		if (rest && rest[0] == '=' && rest[1])
			return rest + 1;
	}
	return NULL;
}

/* A folder of projects stands for each of them. The home, or what is above it, does not. */
static bool is_at_workspace(const struct search *search, const char *folder, struct arena *arena)
{
	if (!folder || *folder != '/')
		return false;
	folder = io_resolve(arena, "", folder);
	if (path_within(folder, search->root))
		return true;
	return path_within(search->root, folder) && !path_within(search->home, folder);
}

/* A process may hide its folder. The shell that waits for it is in the same one. */
static const char *folder_of(const struct process *process, struct arena *arena)
{
	const char *folder = process_folder(process->pid, arena);

	return folder ? folder : process_folder(process->parent, arena);
}

static bool is_agent_program(const struct policy *policy, const char *program)
{
	const struct tool *tool = policy_tool(policy, program);

	return tool && tool->agent;
}

static bool runs_an_agent(const struct policy *policy, const struct process *process,
			  const struct strings *argv)
{
	if (is_agent_program(policy, process->name))
		return true;
	if (!argv->len)
		return false;
	return is_agent_program(policy, argv->at[invocation_script(policy, argv)]);
}

/* As in "codex --cd DIR" and "claude --add-dir=DIR". */
static bool is_sent_to_workspace(const struct search *search, const struct strings *argv,
				 const char *folder, struct arena *arena)
{
	for (size_t i = 1; folder && i < argv->len; i++) {
		const char *word = argv->at[i], *equals = strchr(word, '=');

		if (*word == '-' && equals)
			word = equals + 1;
		if (path_within(io_resolve(arena, folder, word), search->root))
			return true;
	}
	return false;
}

static bool is_own_mount(const struct search *search, const struct mounted *mount)
{
	vec_each (own, &search->own_mounts)
		if (streq(own->device, mount->device) && streq(own->source, mount->source) &&
		    streq(own->point, mount->point))
			return true;
	return false;
}

static enum access access_through(const struct search *search, const struct mount_table *table,
				  const struct mounted *mount, struct arena *arena)
{
	const char *below = path_within(search->workspace.path, mount->source);

	if (!mount->writable || !streq(mount->device, search->workspace.device))
		return ACCESS_NONE;
	if (!below && !path_within(mount->source, search->workspace.path))
		return ACCESS_NONE;
	if (mount_table_find(table, path_join(arena, mount->point, below ? below : "")) != mount)
		return ACCESS_NONE;
	const struct mounted *top = mount_table_find(table, "/");

	/* A new namespace starts with copies of the host's mounts. */
	if (is_own_mount(search, mount) && top && top->writable)
		return ACCESS_GENERAL;
	if (!below)
		return ACCESS_PARTICULAR;
	/* Where the mounted folder lies on the host. */
	size_t root_len = strlen(search->root), below_len = strlen(below);

	if (below_len >= root_len)
		return ACCESS_GENERAL;
	const char *given =
		path_clean(arena, arena_copy(arena, search->root, root_len - below_len));

	return is_at_workspace(search, given, arena) ? ACCESS_PARTICULAR : ACCESS_GENERAL;
}

/* What a process can write of the workspace as a sandbox: nothing, if it has the host's mounts. */
static enum access sandbox_access(struct search *search, pid_t pid)
{
	scoped(arena_free) struct arena arena = { 0 };
	long id = process_mounts_id(pid);
	struct str key = { (const char *)&id, sizeof(id) };
	struct mount_table table = { 0 };

	if (id < 0 || id == search->own_mounts_id)
		return ACCESS_NONE;
	enum access *access = map_get(&search->access, key);

	if (access)
		return *access;
	if (mount_table_read(&table, pid, &arena) < 0)
		return ACCESS_NONE;
	access = arena_new(&search->arena, enum access);
	vec_each (mount, &table) {
		enum access through = access_through(search, &table, mount, &arena);

		if (through > *access)
			*access = through;
	}
	map_put(&search->access, str_copy(&search->arena, key), access);
	return *access;
}

static bool is_at_work(const struct search *search, const struct process *process,
		       enum access access)
{
	scoped(arena_free) struct arena arena = { 0 };

	if (access == ACCESS_PARTICULAR)
		return true;
	if (process->user != geteuid())
		return false;
	struct strings environment = process_environment(process->pid, &arena);
	struct strings argv = process_arguments(process->pid, &arena);
	bool named = runs_an_agent(search->policy, process, &argv), marked = false;

	if (is_at_workspace(search, value_in(&environment, AGENT_FOLDER_VARIABLE), &arena))
		return true;
	vec_each (mark, &search->policy->agent_marks)
		marked |= value_in(&environment, *mark) != NULL;
	if (!named && !marked && access == ACCESS_NONE)
		return false;
	const char *folder = folder_of(process, &arena);

	if (is_at_workspace(search, folder, &arena) ||
	    is_at_workspace(search, value_in(&environment, "PWD"), &arena))
		return true;
	return named && is_sent_to_workspace(search, &argv, folder, &arena);
}

static const struct process *find_process(const struct search *search, pid_t pid)
{
	vec_each (process, &search->processes)
		if (process->pid == pid)
			return process;
	return NULL;
}

static int prepare(struct search *search, struct error *err)
{
	struct arena *arena = &search->arena;
	const char *home = getenv("HOME");
	int status = mount_table_read(&search->own_mounts, 0, arena);

	if (status < 0)
		return error_set(err, -status, "cannot read the mounts in /proc");
	const struct mounted *mount = mount_table_find(&search->own_mounts, search->root);

	/* In a chroot, the mount that holds the root is not listed. */
	search->workspace = (struct location){ "", search->root };
	if (mount) {
		const char *below = path_within(search->root, mount->point);

		search->workspace.device = mount->device;
		search->workspace.path = path_clean(arena, path_join(arena, mount->source, below));
	}
	search->home = io_resolve(arena, "/", home ? home : "/");
	search->own_mounts_id = process_mounts_id(0);
	return process_list(&search->processes, arena, err);
}

const char *agent_at_work_in(const char *root, const struct policy *policy, struct arena *arena)
{
	scoped(search_free) struct search search = { .root = root, .policy = policy };
	struct error err;

	if (prepare(&search, &err) < 0)
		return arena_printf(arena, "any process (%s)", err.text);
	vec_each (process, &search.processes)
		if (is_at_work(&search, process, sandbox_access(&search, process->pid)))
			return process_describe(process->pid, arena);
	return NULL;
}

const char *agent_above_in(const char *root, const struct policy *policy, struct arena *arena)
{
	scoped(search_free) struct search search = { .root = root, .policy = policy };
	struct error ignored;

	if (prepare(&search, &ignored) < 0)
		return NULL;
	const struct process *process = find_process(&search, getppid());

	/* The list is no snapshot, so its parents could form a loop. */
	for (size_t i = 0; process && i < search.processes.len; i++) {
		if (is_at_work(&search, process, ACCESS_NONE))
			return process_describe(process->pid, arena);
		process = find_process(&search, process->parent);
	}
	return NULL;
}
