#include "daemon/tools.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "guard/shims.h"

#include <signal.h>
#include <spawn.h>

/* An installation writes many files. */
#define FOR_MORE (200 * MILLISECOND)

enum {
	TOOL_EVENTS = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO | IN_ATTRIB
};

static void hear(struct listener *listener, const char *path, uint32_t mask)
{
	struct tool_watch *tools = (struct tool_watch *)listener;

	(void)path;
	if ((mask & TOOL_EVENTS) && !tools->due)
		tools->due = clock_steady() + FOR_MORE;
}

/* Fails once the program has been deleted, as by an upgrade, and then the old place stands. */
static void find_program(struct tool_watch *tools, const struct dirs *dirs)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct dirs now = { 0 };
	struct error ignored;
	const char *bin = tools->bin ? tools->bin : dirs->bin;

	if (dirs_find_packs(&now, &arena, &ignored) == 0)
		bin = now.bin;
	char *copy = xstrdup(bin);

	free(tools->bin);
	tools->bin = copy;
}

/* Should a watch fail, the prompt and status still refresh the shims. */
static void watch_folders(struct tool_watch *tools, struct watches *watches,
			  const struct dirs *dirs)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct strings folders = shims_sources(dirs, &arena);

	watch_free(watches, tools->top);
	ancestor_watch_stop(&tools->program, watches);
	tools->program.alarmed = false;
	tools->listener.hear = hear;
	tools->top = watch_new(&tools->listener);
	tools->listed = true;
	find_program(tools, dirs);
	if (!folders.len)
		return;
	for (size_t i = 0; i < folders.len; i++)
		watch_add(watches, tools->top, arena_printf(&arena, "%zu", i), folders.at[i],
			  TOOL_EVENTS);
	ancestor_watch_start(&tools->program, watches, tools->bin);
}

/* Listing the folders takes too long for this thread, and the packs may have moved as well. */
static void start_refresh(const struct tool_watch *tools, const struct dirs *dirs, struct log *log)
{
	scoped(drop_mem) char *program = xasprintf("%s/hostgate", tools->bin);
	const char *argv[] = { program,	  "shims",     "--refresh", "--force",
			       "--state", dirs->state, NULL };
	posix_spawnattr_t attributes;
	sigset_t none;
	pid_t pid;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	int code = posix_spawn(&pid, program, NULL, &attributes, (char *const *)argv, environ);

	posix_spawnattr_destroy(&attributes);
	if (code)
		log_say(log, "error", NULL,
			"The shims may be out of date, since %s cannot be run: %s. If hostgate has "
			"been moved, run: hostgate setup",
			program, strerror(code));
}

int64_t tool_watch_turn(struct tool_watch *tools, struct watches *watches, const struct dirs *dirs,
			struct log *log)
{
	bool moved = tools->program.alarmed, first = !tools->top;
	bool due = tools->due && tools->due <= clock_steady();

	if (moved || due || !tools->listed)
		watch_folders(tools, watches, dirs);
	if (moved || due || (first && tools->program.top && shims_are_stale(dirs, NULL))) {
		tools->due = 0;
		start_refresh(tools, dirs, log);
	}
	return tools->due ? tools->due : NEVER;
}

void tool_watch_stop(struct tool_watch *tools, struct watches *watches)
{
	watch_free(watches, tools->top);
	ancestor_watch_stop(&tools->program, watches);
	free(tools->bin);
}
