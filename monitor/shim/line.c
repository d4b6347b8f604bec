#include "shim/line.h"

#include "base/io.h"
#include "base/path.h"
#include "guard/launch.h"
#include "guard/line.h"
#include "ipc/message.h"
#include "os/child.h"
#include "os/dirs.h"
#include "store/registry.h"

struct screening {
	const char *state;
	struct line_shell shell;
	struct strings roots;
	struct line line;
	struct arena *arena;
};

/* Returns "edits", "runs" or "plain", or another word if the daemon does not say. */
static const char *ask_role(const struct screening *screening, const struct line_command *command)
{
	struct strings request = { 0 }, answer = { 0 };
	struct error ignored;

	vec_push(screening->arena, &request, "typed");
	vec_each (word, &command->argv)
		vec_push(screening->arena, &request, *word);
	if (ipc_ask(&answer, screening->state, &request, IPC_BRIEF_WAIT_MS, screening->arena,
		    &ignored) < 0)
		return "ask";
	return answer.at[0];
}

static bool anything_is_pending(const struct screening *screening)
{
	scoped(drop_listing) DIR *notices =
		opendir(path_join(screening->arena, screening->state, REGISTRY_NOTICES));

	for (const struct dirent *item; notices && (item = readdir(notices));)
		if (item->d_name[0] != '.')
			return true;
	return false;
}

static bool is_in_workspace(const struct screening *screening, const char *path)
{
	return roots_around(&screening->roots, path) ||
	       roots_around(&screening->roots, io_resolve(screening->arena, "/", path));
}

static bool needs_packs(const struct screening *screening, const struct line_command *command)
{
	const char *program = line_program(command, screening->arena);

	if (line_resumes(command) || (program && is_in_workspace(screening, program)))
		return true;
	if (command->plumbing)
		return false;
	const char *role = ask_role(screening, command);

	if (!streq(role, "runs"))
		return !streq(role, "plain");
	if (!line_meets_shim(command, &screening->shell, screening->arena))
		return true;
	/* The shim would refuse only its own command, and leave the rest of the line to run. */
	return screening->line.commands.len > 1 && anything_is_pending(screening);
}

static bool is_ordinary(const struct screening *screening)
{
	vec_each (write, &screening->line.writes)
		if (write->kind != WRITE_FOREIGN && is_in_workspace(screening, write->path))
			return false;
	vec_each (command, &screening->line.commands)
		if (needs_packs(screening, command))
			return false;
	return true;
}

int line_screen(char **arguments)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct screening screening = {
		.state = arguments[0],
		.shell = { .name = arguments[1], .pid = (pid_t)strtol(arguments[2], NULL, 10) },
		.arena = &arena,
	};
	struct dirs dirs = { .state = screening.state };
	struct strings argv = { 0 };
	const char *text = getenv(LINE_VARIABLE);
	struct error err;

	for (char **alias = arguments + 3; *alias; alias++)
		vec_push(&arena, &screening.shell.aliases, *alias);
	int status = roots_read(&screening.roots, screening.state, &arena, &err);
	const char *here = roots_translate(&screening.roots, io_current_folder(&arena), &arena);

	line_read(&screening.line, text ? text : "", &screening.shell, here, &arena);
	if (status == 0 && is_ordinary(&screening))
		return 0;
	if (dirs_find(&dirs, &arena, &err) < 0) {
		complain("%s", err.text);
		return STATUS_CANNOT_RUN;
	}
	const char *start[] = { "hostgate", "typed", "--state", screening.state, "--" };

	for (size_t i = 0; i < countof(start); i++)
		vec_push(&arena, &argv, start[i]);
	for (char **word = arguments + 1; *word; word++)
		vec_push(&arena, &argv, *word);
	return program_exec(path_join(&arena, dirs.bin, "hostgate"), &argv);
}
