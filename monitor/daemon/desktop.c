#include "daemon/desktop.h"

#include "base/io.h"
#include "base/path.h"

#include <signal.h>
#include <spawn.h>

static bool is_within(const char *path, const struct strings *roots)
{
	vec_each (root, roots)
		if (path_within(path, *root))
			return true;
	return false;
}

/* Whether a path exists, and neither it nor any folder on the way to it leads into a root. */
static bool is_safe(const char *path, const struct strings *roots, struct arena *arena)
{
	if (*path != '/')
		return false;
	for (; !streq(path, "/"); path = path_dir(arena, path)) {
		scoped(drop_mem) char *real = realpath(path, NULL);

		if (!real || is_within(real, roots))
			return false;
	}
	return true;
}

static struct strings safe_folders(const struct strings *roots, struct arena *arena)
{
	const char *path = getenv("PATH");
	char *rest = arena_strdup(arena, path ? path : "/usr/bin:/bin");
	struct strings folders = { 0 };

	for (const char *entry; (entry = strsep(&rest, ":"));) {
		const char *folder = path_clean(arena, entry);

		if (is_safe(folder, roots, arena))
			strings_add(arena, &folders, folder);
	}
	/* An empty PATH would mean the current folder. */
	strings_add(arena, &folders, "/usr/bin");
	return folders;
}

static const char *find_program(const struct desktop_program *program,
				const struct strings *folders, struct arena *arena)
{
	vec_each (folder, folders) {
		const char *path = path_clean(arena, path_join(arena, *folder, program->argv[0]));

		if (access(path, X_OK) == 0 && is_safe(path, program->roots, arena))
			return path;
	}
	return NULL;
}

static char **environment(const struct strings *given, const struct strings *folders,
			  struct arena *arena)
{
	struct strings variables = { 0 }, own = { 0 };
	const char *path = NULL;

	for (char **variable = environ; *variable; variable++)
		vec_push(arena, &own, *variable);
	if (!given)
		given = &own;
	vec_each (folder, folders)
		path = arena_printf(arena, "%s%c%s", path ? path : "PATH", path ? ':' : '=',
				    *folder);
	vec_push(arena, &variables, path);
	vec_each (variable, given)
		if (!skip_prefix(*variable, "PATH=") && !skip_prefix(*variable, "NOTIFY_SOCKET="))
			vec_push(arena, &variables, *variable);
	vec_push(arena, &variables, NULL);
	return (char **)variables.at;
}

/* The daemon blocks some signals and ignores others, and a child would inherit both. */
static void reset_signals(posix_spawnattr_t *attributes)
{
	sigset_t none, all;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(attributes);
	posix_spawnattr_setsigmask(attributes, &none);
	posix_spawnattr_setsigdefault(attributes, &all);
	posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						     POSIX_SPAWN_SETSID);
}

pid_t desktop_start(const struct desktop_program *program)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct strings folders = safe_folders(program->roots, &arena);
	const char *path = find_program(program, &folders, &arena);
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	pid_t pid;

	if (!path)
		return -ENOENT;
	reset_signals(&attributes);
	posix_spawn_file_actions_init(&files);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
	if (program->output >= 0)
		posix_spawn_file_actions_adddup2(&files, program->output, STDOUT_FILENO);
	if (program->errors >= 0)
		posix_spawn_file_actions_adddup2(&files, program->errors, STDERR_FILENO);
	posix_spawn_file_actions_addchdir_np(&files, program->cwd);
	int code = posix_spawn(&pid, path, &files, &attributes, (char *const *)program->argv,
			       environment(program->environment, &folders, &arena));

	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return code ? -code : pid;
}

pid_t desktop_notify(const char *summary, const char *body, const char *button, int output,
		     const struct strings *roots)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct strings argv = { 0 };

	vec_push(&arena, &argv, "notify-send");
	vec_push(&arena, &argv, "--app-name=hostgate");
	vec_push(&arena, &argv, "--icon=security-medium");
	if (button)
		vec_push(&arena, &argv, arena_printf(&arena, "--action=%s", button));
	vec_push(&arena, &argv, "--");
	vec_push(&arena, &argv, summary);
	vec_push(&arena, &argv, body);
	vec_push(&arena, &argv, NULL);
	return desktop_start(&(struct desktop_program){ argv.at, "/", output, -1, roots, NULL });
}
