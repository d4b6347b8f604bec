/*
 * audit.c: an audit's findings, and those that no check describes: folders that the host trusts
 * and the writer can change, and the installed tools that read each of the workspace's entries.
 */
#include "audit/audit.h"

#include "base/io.h"
#include "base/map.h"
#include "base/path.h"
#include "formats/config.h"
#include "guard/launch.h"
#include "guard/program.h"
#include "os/kernel.h"
#include "report/screen.h"
#include "sandbox/launch.h"

#include <sys/param.h>

int audit_open(struct audit *audit, const char *root, const struct dirs *dirs, struct arena *arena,
	       struct error *err)
{
	const char *home = getenv("HOME");

	*audit = (struct audit){ .root = root, .dirs = dirs, .arena = arena };
	if (!home || *home != '/')
		return error_say(err, ENOENT, "HOME is not set to an absolute path");
	audit->home = audit_resolve(audit, home);
	/* Unlike the guard, an audit wants to know of a sandbox that leaves the ledger writable. */
	audit->confined = kernel_no_new_privs() || is_sandboxed(dirs->state);
	audit->in_run = audit->confined && getenv("HOSTGATE_RUN");
	return checks_load(&audit->checks, dirs, arena, err);
}

void audit_add(struct audit *audit, struct audit_finding finding)
{
	size_t at = audit->findings.len;

	if (!finding.evidence.len)
		return;
	finding.accepted = strings_has(&audit->checks.accepted, finding.id);
	/* In a run, what an agent may execute or write is confined too. */
	bool confined = audit->in_run && finding.contained && finding.area <= AREA_WRITE;

	if (finding.accepted || confined)
		finding.severity = SEVERITY_LOW;
	vec_push(audit->arena, &audit->findings, finding);
	for (; at && audit->findings.at[at - 1].severity > finding.severity; at--)
		audit->findings.at[at] = audit->findings.at[at - 1];
	audit->findings.at[at] = finding;
}

void audit_add_gap(struct audit *audit, const char *kind, const char *says, const char *evidence,
		   const char *fix)
{
	struct audit_finding finding = { .id = arena_printf(audit->arena, "hostgate-%s", kind),
					 .area = AREA_PROTECTION,
					 .severity = SEVERITY_HIGH,
					 .says = says,
					 .fix = fix };

	vec_push(audit->arena, &finding.evidence, evidence);
	audit_add(audit, finding);
}

size_t audit_reasons_to_run(const struct audit *audit)
{
	size_t count = 0;

	vec_each (finding, &audit->findings)
		if (finding->contained && finding->severity <= SEVERITY_HIGH)
			count++;
	return count;
}

const char *audit_advice(const struct audit *audit)
{
	size_t reasons = audit_reasons_to_run(audit);
	bool serious = audit->findings.len && audit->findings.at[0].severity <= SEVERITY_HIGH;

	if (audit->in_run)
		return serious ? "Keep to hostgate run, and give it no more than the work needs."
			       : "Keep to hostgate run.";
	if (reasons)
		return arena_printf(
			audit->arena,
			"Use hostgate run -- AGENT. It takes away %zu serious finding%s.%s",
			reasons, plural(reasons),
			sandbox_program() ? "" : " Install bubblewrap for it.");
	return serious ? "Plain use is enough once the critical and high findings are fixed."
		       : "Plain use is enough: the agent in its own sandbox, under the watcher.";
}

void audit_paths(struct strings *out, const struct audit *audit, const struct strings *globs)
{
	vec_each (glob, globs) {
		if (skip_prefix(*glob, "./"))
			config_glob_in(out, audit->root, *glob + 1, audit->arena);
		else
			config_glob(out, *glob, audit->home, audit->arena);
	}
}

const char *audit_resolve(const struct audit *audit, const char *path)
{
	scoped(drop_mem) char *real = realpath(path, NULL);

	return path_clean(audit->arena, real ? real : path);
}

bool audit_has_program(const char *name)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct strings folders = { 0 }, found = { 0 };

	io_search_path(&folders, &arena);
	vec_each (dir, &folders)
		config_glob_in(&found, *dir, arena_printf(&arena, "/%s", name), &arena);
	vec_each (path, &found)
		if (program_is_real(*path))
			return true;
	return false;
}

/* How the writer reaches a folder, or NULL. */
static const char *exposure(const struct audit *audit, const char *path)
{
	const char *real = audit_resolve(audit, path);
	struct strings temporary = { 0 };
	struct stat st;

	if (*path != '/')
		return "is relative, so it follows you into the workspace";
	if (path_within(real, audit->root) ||
	    path_within(path_clean(audit->arena, path), audit->root))
		return "lies in the workspace";
	audit_paths(&temporary, audit, &audit->checks.temporary);
	vec_each (dir, &temporary)
		if (path_within(real, audit_resolve(audit, *dir)))
			return "lies in a temporary folder";
	if (stat(real, &st) < 0)
		return NULL;
	if (st.st_mode & S_IWOTH)
		return "can be written by every user";
	if (audit->confined && access(real, W_OK) == 0)
		return "can be written from this sandbox";
	return NULL;
}

static struct strings exposed(const struct audit *audit, const struct strings *folders)
{
	struct strings evidence = { 0 };

	vec_each (dir, folders) {
		const char *how = exposure(audit, *dir);

		if (how)
			strings_add(audit->arena, &evidence,
				    arena_printf(audit->arena, "%s %s", *dir, how));
	}
	return evidence;
}

void audit_folders(struct audit *audit)
{
	const struct dirs *dirs = audit->dirs;
	const char *own[] = { dirs->state, dirs->config, dirs->admin, dirs->data, dirs->bin };
	struct strings path = { 0 };

	/* There, these paths lead to private folders and not to the host's. */
	if (audit->in_run)
		return;
	io_search_path(&path, audit->arena);
	audit_add(audit,
		  (struct audit_finding){
			  .id = "path",
			  .area = AREA_WRITE,
			  .severity = SEVERITY_HIGH,
			  .says = "The agent can write a folder on PATH, and so supply any command "
				  "that you type.",
			  .fix = "Take the folder off PATH, and start its programs by their paths.",
			  .evidence = exposed(audit, &path),
		  });
	audit_add(audit,
		  (struct audit_finding){
			  .id = "hostgate-exposed",
			  .area = AREA_PROTECTION,
			  .severity = SEVERITY_CRITICAL,
			  .says = "The agent can change hostgate's own files, and so approve its "
				  "own work.",
			  .fix = "Keep hostgate's programs, state and rules outside workspaces, "
				 "temporary folders and whatever else the agent's sandbox may "
				 "write.",
			  .evidence = exposed(audit, &(struct strings){ own, countof(own), 0 }),
		  });
}

/* A file of the workspace, and the installed tools that read it. */
struct readers {
	enum trigger trigger; /* The most dangerous in the file. */
	struct strings tools;
};

static void add_tags(struct command_reads *reads, const struct command *command,
		     struct arena *arena)
{
	vec_each (tag, &command->reads) {
		const char *placeholder = strstr(*tag, "{arg}");

		/* To read everything is what the guard assumes when it cannot tell. */
		if (!streq(*tag, "*"))
			strings_add(arena, &reads->tags,
				    placeholder ? arena_printf(arena, "%.*s*",
							       (int)(placeholder - *tag), *tag)
						: *tag);
	}
}

static const char *installed_name(const struct tool *tool)
{
	vec_each (name, &tool->names)
		if (audit_has_program(*name))
			return *name;
	return NULL;
}

static void add_reader(struct map *files, struct scan *scan, const char *name,
		       struct command_reads *reads, struct arena *arena)
{
	struct entries entries = { 0 };

	vec_push(arena, &reads->dirs, "");
	scan_reach(&entries, scan, reads, false, arena);
	vec_each (it, &entries) {
		const struct entry *entry = *it;
		struct readers *file = map_get(files, str_of(entry->path));

		if (entry->harmless || entry->trigger < TRIGGER_EXPLICIT)
			continue;
		if (!file)
			file = arena_new(arena, struct readers);
		file->trigger = MAX(file->trigger, entry->trigger);
		strings_add(arena, &file->tools, name);
		map_put(files, str_of(entry->path), file);
	}
}

static void add_tool(struct map *files, struct scan *scan, const struct tool *tool,
		     struct arena *arena)
{
	const char *name = installed_name(tool);
	struct command_reads reads = { 0 };

	if (!name)
		return;
	add_tags(&reads, &tool->always, arena);
	vec_each (command, &tool->commands)
		add_tags(&reads, command, arena);
	add_reader(files, scan, name, &reads, arena);
}

/* The packs list the tools that get shims. One like direnv is only a rule's tag. */
static void add_tag_tools(struct map *files, struct scan *scan, const struct policy *policy,
			  struct arena *arena)
{
	struct strings tags = { 0 };

	vec_each (rule, &policy->rules)
		vec_each (tag, &(*rule)->base.read_by)
			if (!strpbrk(*tag, "*?[{/"))
				strings_add(arena, &tags, *tag);
	vec_each (tag, &tags)
		if (audit_has_program(*tag))
			add_reader(files, scan, *tag,
				   &(struct command_reads){ .tags = { tag, 1, 1 } }, arena);
}

/* Keys are left out: one of git's may be a URL with a password. */
static struct strings describe(const struct map *files, bool unasked, struct arena *arena)
{
	struct strings lines = { 0 };

	map_each (slot, files) {
		struct readers *file = slot->value;
		const char *line = arena_printf(arena, "%s (%s):", slot->key.data,
						trigger_name(file->trigger));

		if ((file->trigger > TRIGGER_EXPLICIT) != unasked)
			continue;
		strings_sort(&file->tools);
		vec_each (tool, &file->tools)
			line = arena_printf(arena, "%s%s %s", line,
					    tool == file->tools.at ? "" : ",", *tool);
		vec_push(arena, &lines, line);
	}
	strings_sort(&lines);
	return lines;
}

void audit_workspace(struct audit *audit, struct scan *scan, const struct policy *policy,
		     bool watched)
{
	scoped(map_free) struct map files = { 0 };
	const char *fix =
		watched ? "Nothing more: a change to these waits for your review. To see "
			  "them: hostgate scan"
			: "Read them with hostgate scan, and have changes to them reviewed: "
			  "hostgate init, then hostgate setup";
	struct audit_finding finding = { .area = AREA_WRITE, .fix = fix, .contained = true };

	vec_each (tool, &policy->tools)
		add_tool(&files, scan, *tool, audit->arena);
	add_tag_tools(&files, scan, policy, audit->arena);

	finding.id = "runs-unasked";
	finding.severity = watched ? SEVERITY_LOW : SEVERITY_HIGH;
	finding.says = "Installed tools run what these files say, without being asked to.";
	finding.evidence = describe(&files, true, audit->arena);
	audit_add(audit, finding);

	finding.id = "runs-on-request";
	finding.severity = watched ? SEVERITY_LOW : SEVERITY_MEDIUM;
	finding.says = "Installed tools run what these files say when you build or test.";
	finding.evidence = describe(&files, false, audit->arena);
	audit_add(audit, finding);
}
