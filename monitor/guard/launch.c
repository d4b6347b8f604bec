#include "guard/launch.h"

#include "base/io.h"
#include "base/path.h"
#include "ipc/message.h"
#include "os/process.h"
#include "store/registry.h"

#include <ctype.h>
#include <limits.h>

bool is_sandboxed(const char *state)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *file = path_join(&arena, state, LEDGER_FILE);
	struct stat st;

	/* A ledger that has been lost is not one that is hidden. */
	if (lstat(file, &st) < 0 && errno == ENOENT)
		file = path_join(&arena, state, REGISTRY_ROOTS);
	if (!process_is_confined())
		return false;
	/* A sandbox may hide a file behind /dev/null. */
	if (stat(file, &st) < 0 || !S_ISREG(st.st_mode))
		return true;
	/* Only a real open shows what Landlock forbids. */
	scoped(drop_fd) int fd = open(file, O_WRONLY | O_CLOEXEC);

	return fd < 0 && (errno == EACCES || errno == EPERM || errno == EROFS);
}

int roots_read(struct strings *roots, const char *state, struct arena *arena, struct error *err)
{
	scoped(buf_free) struct buf text = { 0 };
	const char *path = path_join(arena, state, REGISTRY_ROOTS);
	int status = io_load(&text, path, REGISTRY_MAX_ROOTS_BYTES, err);

	if (status < 0)
		return status;
	if (!text.len || !ipc_unpack(roots, buf_str(&text), arena) || *roots->at[roots->len - 1])
		return error_say(err, EINVAL, "%s is damaged", path);
	roots->len--;
	return 0;
}

const char *roots_around(const struct strings *roots, const char *path)
{
	const char *best = NULL;

	vec_each (root, roots)
		if (**root == '/' && path_within(path, *root) &&
		    (!best || strlen(*root) > strlen(best)))
			best = *root;
	return best;
}

/* Both a link and what it leads to: either may be the change. */
static void add_place(struct strings *out, const char *dir, const char *path,
		      const struct strings *roots, struct arena *arena)
{
	if (!*path || strlen(path) >= PATH_MAX)
		return;
	const char *name = io_resolve_folder(arena, dir, path);
	struct stat st;

	if (roots_around(roots, name))
		vec_push(arena, out, name);
	if (lstat(name, &st) < 0 || !S_ISLNK(st.st_mode))
		return;
	const char *target = io_resolve(arena, "", name);

	if (roots_around(roots, target))
		vec_push(arena, out, target);
}

/* VS Code takes a folder or file as a URI too. Returns NULL for any other word. */
static const char *path_of_uri(const char *word, struct arena *arena)
{
	const char *rest = skip_prefix(word, "file://");

	if (!rest)
		return NULL;
	char *path = arena_alloc(arena, strlen(rest) + 1), *end = path;

	for (rest = strchrnul(rest, '/'); *rest; rest++) {
		if (*rest == '%' && isxdigit((unsigned char)rest[1]) &&
		    isxdigit((unsigned char)rest[2])) {
			*end++ = (char)strtol((char[]){ rest[1], rest[2], '\0' }, NULL, 16);
			rest += 2;
		} else {
			*end++ = *rest;
		}
	}
	*end = '\0';
	return path;
}

void places_in_words(struct strings *out, const char *dir, const struct strings *words,
		     const struct strings *roots, struct arena *arena)
{
	for (size_t i = 1; i < words->len; i++) {
		const char *word = words->at[i], *equals = strchr(word, '=');

		if (word[0] != '-')
			add_place(out, dir, word, roots, arena);
		else if (word[1] && word[1] != '-')
			add_place(out, dir, word + 2, roots, arena);
		if (equals)
			add_place(out, dir, equals + 1, roots, arena);
		const char *named =
			path_of_uri(word[0] == '-' && equals ? equals + 1 : word, arena);

		if (named)
			add_place(out, dir, named, roots, arena);
	}
}

void launch_describe(struct launch *out, const char *program, const struct strings *argv,
		     const char *dir, const struct strings *roots, struct arena *arena)
{
	*out = (struct launch){ .cwd = dir, .argv = *argv };
	vec_push(arena, &out->places, io_resolve_folder(arena, dir, program));
	add_place(&out->places, dir, program, roots, arena);
	places_in_words(&out->places, dir, argv, roots, arena);
}

bool launch_touches(const struct launch *launch, const struct strings *roots)
{
	vec_each (place, &launch->places)
		if (roots_around(roots, *place))
			return true;
	return roots_around(roots, launch->cwd);
}

void launch_describe_git(struct launch *out, const struct git_command *git,
			 const struct strings *roots, struct arena *arena)
{
	const char *others[] = { git->cwd, git->git_dir, git->common, git->exec_path };

	launch_describe(out, io_resolve_folder(arena, io_current_folder(arena), git->program),
			&git->words, git->cwd, roots, arena);
	for (size_t i = 0; i < countof(others); i++)
		if (others[i])
			vec_push(arena, &out->places, io_resolve(arena, git->cwd, others[i]));
	if (git->top)
		out->cwd = git->top;
}

struct strings launch_pack(const struct launch *launch, struct arena *arena)
{
	struct strings words = { 0 };

	vec_push(arena, &words, "check");
	vec_push(arena, &words, launch->cwd);
	vec_push(arena, &words, arena_printf(arena, "%zu", launch->places.len));
	vec_each (place, &launch->places)
		vec_push(arena, &words, *place);
	vec_each (word, &launch->argv)
		vec_push(arena, &words, *word);
	return words;
}

bool launch_unpack(struct launch *out, const struct strings *words, struct arena *arena)
{
	char *end;

	if (words->len < 4 || !streq(words->at[0], "check") || *words->at[1] != '/')
		return false;
	unsigned long places = strtoul(words->at[2], &end, 10);

	if (end == words->at[2] || *end || places > words->len - 4)
		return false;
	*out = (struct launch){ .cwd = words->at[1] };
	for (size_t i = 3; i < words->len; i++)
		vec_push(arena, i - 3 < places ? &out->places : &out->argv, words->at[i]);
	vec_each (place, &out->places)
		if (**place != '/')
			return false;
	return true;
}
