/* workspace.c: the engine's entries, and the installed tools that would obey each. */
#include "audit/audit.h"

#include "base/map.h"

struct obeyed {
	enum trigger trigger; /* The most dangerous in the file. */
	struct strings tools;
};

static void add_tags(struct command_reads *reads, const struct command *command,
		     struct arena *arena)
{
	vec_each (tag, &command->reads) {
		const char *hole = strstr(*tag, "{arg}");

		/* To read everything is what the guard assumes when it cannot tell. */
		if (!streq(*tag, "*"))
			strings_add(arena, &reads->tags,
				    hole ? arena_printf(arena, "%.*s*", (int)(hole - *tag), *tag)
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
		struct obeyed *file = map_get(files, str_of(entry->path));

		if (entry->harmless || entry->trigger < TRIGGER_EXPLICIT)
			continue;
		file = file ? file : arena_new(arena, struct obeyed);
		file->trigger = entry->trigger > file->trigger ? entry->trigger : file->trigger;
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

/* The packs' tools are what the guard stands before. One like direnv is only a rule's tag. */
static void add_namesakes(struct map *files, struct scan *scan, const struct policy *policy,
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
		struct obeyed *file = slot->value;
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

	vec_each (tool, &policy->tools)
		add_tool(&files, scan, *tool, audit->arena);
	add_namesakes(&files, scan, policy, audit->arena);
	audit_add(
		audit,
		(struct audit_finding){
			.id = "runs-unasked",
			.area = AREA_WRITE,
			.severity = watched ? SEVERITY_LOW : SEVERITY_HIGH,
			.says = "Installed tools run what these files say, without being asked to.",
			.fix = fix,
			.evidence = describe(&files, true, audit->arena),
			.contained = true,
		});
	audit_add(
		audit,
		(struct audit_finding){
			.id = "runs-on-request",
			.area = AREA_WRITE,
			.severity = watched ? SEVERITY_LOW : SEVERITY_MEDIUM,
			.says = "Installed tools run what these files say when you build or test.",
			.fix = fix,
			.evidence = describe(&files, false, audit->arena),
			.contained = true,
		});
}
