#include "guard/launch.h"

#include "base/io.h"
#include "base/path.h"
#include "ipc/message.h"
#include "store/registry.h"

#include <ctype.h>
#include <limits.h>

enum {
	MAX_ROOTS_BYTES = 16 << 20
};

int roots_read(struct strings *roots, const char *state, struct arena *arena, struct error *err)
{
	scoped(buf_free) struct buf text = { 0 };
	const char *path = path_join(arena, state, REGISTRY_ROOTS);
	int status = io_load(&text, path, MAX_ROOTS_BYTES, err);

	if (status == 0 && text.len && !ipc_unpack(roots, buf_str(&text), arena))
		return error_say(err, EINVAL, "%s is damaged", path);
	return status;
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
