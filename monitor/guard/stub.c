#include "guard/stub.h"

#include "base/io.h"
#include "base/text.h"

#include <limits.h>

#define MARK "\n# Made by hostgate, which may replace it.\n"
#define STATE "# state: "
#define CONFIG "# config: "
#define GUARD "# guard: "

enum {
	MAX_INTERPRETER_LINE = 255, /* BINPRM_BUF_SIZE, less the newline. */
	MAX_STUB = 4 * PATH_MAX,
};

static void compose(struct buf *text, const char *mode, const struct dirs *dirs)
{
	scoped(drop_mem) char *guard = xasprintf("%s/hostgate-guard", dirs->bin);
	scoped(drop_mem) char *line = xasprintf("#!%s %s", guard, mode);
	bool direct = !strpbrk(guard, " \t\n") && strlen(line) <= MAX_INTERPRETER_LINE;

	buf_printf(text, "%s" MARK STATE "%s\n" CONFIG "%s\n", direct ? line : "#!/bin/sh",
		   dirs->state, dirs->config);
	if (direct)
		return;
	if (!strchr(guard, '\n'))
		buf_printf(text, GUARD "%s\n", guard);
	buf_adds(text, "exec ");
	text_shell(text, guard);
	buf_printf(text, " %s \"$0\" \"$@\"\n", mode);
}

int stub_write(const char *path, const char *mode, const struct dirs *dirs, struct error *err)
{
	scoped(buf_free) struct buf text = { 0 };
	scoped(buf_free) struct buf old = { 0 };

	if (strchr(dirs->state, '\n') || strchr(dirs->config, '\n'))
		return error_say(err, EINVAL, "the state or config folder's path has a line break");
	compose(&text, mode, dirs);
	if (io_load(&old, path, MAX_STUB, err) == 0 && str_eq(buf_str(&old), buf_str(&text)) &&
	    access(path, X_OK) == 0)
		return 0;
	return io_save(path, buf_str(&text), 0500, err);
}

static const char *take_line(const char **rest, const char *label, struct arena *arena)
{
	const char *value = skip_prefix(*rest, label), *end = value ? strchr(value, '\n') : NULL;

	if (!end || *value != '/')
		return NULL;
	*rest = end + 1;
	return arena_copy(arena, value, (size_t)(end - value));
}

static bool parse(struct dirs *dirs, const char **guard, const char *path, struct arena *arena)
{
	scoped(drop_fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	char text[MAX_STUB];
	ssize_t len = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);

	if (len < 0)
		return false;
	text[len] = '\0';
	const char *rest = skip_prefix(strchrnul(text, '\n'), MARK);

	if (!rest)
		return false;
	dirs->state = take_line(&rest, STATE, arena);
	dirs->config = take_line(&rest, CONFIG, arena);
	*guard = take_line(&rest, GUARD, arena);
	if (!*guard && skip_prefix(text, "#!"))
		*guard = arena_copy(arena, text + 2, strcspn(text + 2, " \n"));
	return dirs->state && dirs->config && *guard;
}

bool stub_read(struct dirs *dirs, const char *path, struct arena *arena)
{
	const char *guard;

	return parse(dirs, &guard, path, arena);
}

bool stub_works(const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *guard;

	return parse(&(struct dirs){ 0 }, &guard, path, &arena) && access(guard, X_OK) == 0;
}
