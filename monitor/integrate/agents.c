/*
 * An agent's settings show why a hook cannot work, but not that it does: only a call shows that.
 * So the hook touches a file in the state folder, and the settings are read for obstacles.
 */
#include "integrate/agents.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/format.h"
#include "guard/program.h"
#include "integrate/edit.h"

enum {
	MAX_SETTINGS = 1 << 20
};

static const char *agent_folder(const struct protocol *agent, const char *home)
{
	struct arena *arena = agent->arena;
	const char *above = folder_in(protocol_text(agent, "/home-variable"), home);

	if (protocol_flag(agent, "/in-config"))
		above = folder_in("XDG_CONFIG_HOME", path_join(arena, home, ".config"));
	const char *folder = folder_in(protocol_text(agent, "/folder-variable"),
				       protocol_text(agent, "/folder"));

	return path_clean(arena, path_join(arena, above, folder));
}

const char *agent_hook_file(const struct protocol *agent, const char *home)
{
	return path_join(agent->arena, agent_folder(agent, home), protocol_text(agent, "/file"));
}

bool agent_is_installed(const struct protocol *agent, const char *home)
{
	struct strings programs = protocol_texts(agent, "/programs");

	vec_each (program, &programs)
		if (program_is_installed(*program))
			return true;
	return access(agent_folder(agent, home), F_OK) == 0;
}

static const char *call_file(const struct protocol *agent, const char *state)
{
	return arena_printf(agent->arena, "%s/%s.called", state, agent->name);
}

void agent_note_call(const struct protocol *agent, const char *state)
{
	const char *file = call_file(agent, state);

	if (utimensat(AT_FDCWD, file, NULL, AT_SYMLINK_NOFOLLOW) < 0)
		mknod(file, S_IFREG | 0600, 0);
}

void agent_forget_calls(const struct protocol *agent, const char *state)
{
	unlink(call_file(agent, state));
}

const char *hook_state_name(enum hook_state state)
{
	static const char *const names[] = {
		[HOOK_LIVE] = "live",		[HOOK_UNUSED] = "unused",
		[HOOK_MISSING] = "missing",	[HOOK_DISABLED] = "disabled",
		[HOOK_UNTRUSTED] = "untrusted",
	};

	return names[state];
}

/* NULL if the file is absent or malformed. The agent then has no settings from it either. */
static const struct node *read_settings(const char *file, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	const char *format = glob_name("*.toml", file) ? "toml" : "jsonc";
	struct error ignored;
	struct node *root;

	if (io_load(&text, file, MAX_SETTINGS, &ignored) < 0)
		return NULL;
	if (format_find(format)->read(&root, str_copy(arena, buf_str(&text)), arena, &ignored) < 0)
		return NULL;
	return root;
}

/* Returns the hook's place in the list of the first event after a call, or -1. */
static int find_hook(const struct protocol *agent, const char *file)
{
	scoped(buf_free) struct buf text = { 0 };
	struct arena *arena = agent->arena;
	const char *command = arena_printf(arena, " hook %s", agent->name);
	struct strings events = protocol_texts(agent, "/after/events");
	int place = 0;

	if (protocol_text(agent, "/plugin"))
		return access(file, R_OK);
	const struct node *list = node_find(read_settings(file, arena),
					    arena_printf(arena, "/hooks/%s", events.at[0]), arena);

	for (const struct node *item = list ? list->first : NULL; item; item = item->next) {
		buf_resize(&text, 0);
		node_render(&text, item);
		if (strstr(buf_str(&text).data, "hostgate") && strstr(text.data, command))
			return place;
		place++;
	}
	return -1;
}

static const char *setting(const struct protocol *agent, const char *file, const char *pointer)
{
	struct strings values =
		member_texts(read_settings(file, agent->arena), pointer, agent->arena);

	return values.len ? values.at[0] : NULL;
}

/* The first file that has the key decides. One that starts with "./" is in the workspace. */
static const char *find_switch(const struct protocol *agent, const char *folder, const char *root)
{
	struct arena *arena = agent->arena;
	struct strings files = protocol_texts(agent, "/switch/files");
	const char *key = protocol_text(agent, "/switch/key");
	const char *off = protocol_text(agent, "/switch/off");

	for (size_t i = 0; key && off && i < files.len; i++) {
		const char *in_root = skip_prefix(files.at[i], "./");
		const char *file = path_join(arena, in_root ? root : folder, files.at[i]);
		const char *value = setting(agent, file, key);

		if (!value)
			continue;
		if (!streq(value, off))
			return NULL;
		return arena_printf(arena, "%s is %s in %s.", key, off, path_clean(arena, file));
	}
	return NULL;
}

static bool is_trusted(const struct protocol *agent, const char *folder, const char *hook_file,
		       int place)
{
	scoped(buf_free) struct buf pointer = { 0 };
	struct arena *arena = agent->arena;
	const char *file = protocol_text(agent, "/trust/file");
	struct strings steps = protocol_texts(agent, "/trust/key");

	if (!file)
		return true;
	vec_each (step, &steps) {
		const char *name =
			text_replace(*step, "{place}", arena_printf(arena, "%d", place), arena);

		pointer_add(&pointer, str_of(text_replace(name, "{file}", hook_file, arena)));
	}
	return setting(agent, path_join(arena, folder, file), buf_str(&pointer).data) != NULL;
}

static struct agent_hook examine(const struct protocol *agent, const char *state, const char *home,
				 const char *root)
{
	struct agent_hook hook = { .name = agent->name, .title = protocol_text(agent, "/title") };
	const char *folder = agent_folder(agent, home), *file = agent_hook_file(agent, home);
	int place = find_hook(agent, file);
	struct stat st;

	if (lstat(call_file(agent, state), &st) == 0)
		hook.called = clock_ns(st.st_mtim);
	if (place < 0) {
		hook.state = HOOK_MISSING;
		return hook;
	}
	hook.obstacle = find_switch(agent, folder, root);
	if (hook.obstacle) {
		hook.state = HOOK_DISABLED;
	} else if (!is_trusted(agent, folder, file, place)) {
		hook.state = HOOK_UNTRUSTED;
		hook.obstacle = protocol_text(agent, "/advice");
	} else {
		hook.state = hook.called ? HOOK_LIVE : HOOK_UNUSED;
	}
	return hook;
}

int agent_hooks_find(struct agent_hooks *out, const struct dirs *dirs, const char *root,
		     struct arena *arena, struct error *err)
{
	const char *home = folder_in("HOME", NULL);
	struct protocols all = { 0 };

	if (!home)
		return 0;
	int status = protocols_load(&all, dirs, arena, err);

	vec_each (agent, &all)
		if (agent_is_installed(agent, home))
			vec_push(arena, out, examine(agent, dirs->state, home, root));
	return status;
}
