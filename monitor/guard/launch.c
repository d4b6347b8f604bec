#include "guard/launch.h"

#include "base/io.h"
#include "base/path.h"
#include "git/config.h"
#include "git/discover.h"
#include "ipc/message.h"
#include "os/fs.h"
#include "os/mount_table.h"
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

const char *roots_stray(const struct strings *roots, const char *path, struct arena *arena)
{
	for (; roots->len && *path && path[1]; path = path_dir(arena, path)) {
		const char *identity = fs_identity(path, arena);
		struct git_location worktree;

		if (*identity && strings_has(roots, identity))
			return path;
		if (git_listed_worktree(&worktree, path, arena) &&
		    roots_around(roots, worktree.common))
			return path;
	}
	return NULL;
}

/* A search for the places of one command. */
struct search {
	const struct strings *roots;
	struct arena *arena;
	struct strings *strays; /* NULL to go by the roots' own paths alone. */
	struct mount_table mounts;
	const char *searched; /* The last folder that was looked at for a stray. */
};

static bool is_same_folder(const char *one, const char *other)
{
	struct stat a, b;

	return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

static const char *translate(struct search *search, const char *path)
{
	struct arena *arena = search->arena;

	if (!search->roots->len || roots_around(search->roots, path))
		return path;
	/* Without the table, a mount of a whole workspace is still found as a stray. */
	if (!search->mounts.len && mount_table_read(&search->mounts, 0, arena) < 0)
		return path;
	const struct mounted *own = mount_table_find(&search->mounts, path);

	if (!own)
		return path;
	const char *source = path_join(arena, own->source, path_within(path, own->point));

	vec_each (mount, &search->mounts) {
		const char *rest = path_within(source, mount->source);

		if (mount == own || !rest || !streq(mount->device, own->device))
			continue;
		const char *other = path_clean(arena, path_join(arena, mount->point, rest));

		/* Something else may have been mounted over it there. */
		if (roots_around(search->roots, other) &&
		    (is_same_folder(other, path) ||
		     is_same_folder(path_dir(arena, other), path_dir(arena, path))))
			return other;
	}
	return path;
}

const char *roots_translate(const struct strings *roots, const char *path, struct arena *arena)
{
	return translate(&(struct search){ roots, .arena = arena }, path);
}

void roots_translate_git(const struct strings *roots, struct git_command *git, struct arena *arena)
{
	const char **folders[] = { &git->cwd, &git->git_dir, &git->common, &git->top };
	struct search search = { roots, .arena = arena };

	for (size_t i = 0; i < countof(folders); i++)
		if (*folders[i])
			*folders[i] = translate(&search, *folders[i]);
	vec_each (file, &git->files)
		*file = translate(&search, *file);
}

/* Returns the path by which the roots know a place, and notes a stray around it. */
static const char *locate(struct search *search, const char *place)
{
	struct stat st;

	if (!search->strays)
		return place;
	place = translate(search, place);
	if (roots_around(search->roots, place) || lstat(place, &st) < 0)
		return place;
	const char *folder = S_ISDIR(st.st_mode) ? place : path_dir(search->arena, place);

	if (search->searched && path_within(search->searched, folder))
		return place;
	search->searched = folder;
	const char *stray = roots_stray(search->roots, folder, search->arena);

	if (stray)
		strings_add(search->arena, search->strays, stray);
	return place;
}

/* Both a link and what it leads to: either may be the change. */
static void add_place(struct strings *out, const char *dir, const char *path, struct search *search)
{
	struct arena *arena = search->arena;

	if (!*path || strlen(path) >= PATH_MAX)
		return;
	const char *name = locate(search, io_resolve_folder(arena, dir, path));
	struct stat st;

	if (roots_around(search->roots, name))
		vec_push(arena, out, name);
	if (lstat(name, &st) < 0 || !S_ISLNK(st.st_mode))
		return;
	const char *target = locate(search, io_resolve(arena, "", name));

	if (roots_around(search->roots, target))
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

static void add_words(struct strings *out, const char *dir, const struct strings *words,
		      struct search *search)
{
	struct arena *arena = search->arena;

	for (size_t i = 1; i < words->len; i++) {
		const char *word = words->at[i], *equals = strchr(word, '=');

		if (word[0] != '-')
			add_place(out, dir, word, search);
		else if (word[1] && word[1] != '-')
			add_place(out, dir, word + 2, search);
		if (equals)
			add_place(out, dir, equals + 1, search);
		const char *named =
			path_of_uri(word[0] == '-' && equals ? equals + 1 : word, arena);

		if (named)
			add_place(out, dir, named, search);
	}
}

void places_in_words(struct strings *out, const char *dir, const struct strings *words,
		     const struct strings *roots, struct arena *arena)
{
	add_words(out, dir, words, &(struct search){ roots, .arena = arena });
}

static void describe(struct launch *out, const char *program, const struct strings *argv,
		     const char *dir, struct search *search)
{
	struct arena *arena = search->arena;

	*out = (struct launch){ .argv = *argv };
	out->cwd = locate(search, dir);
	vec_push(arena, &out->places, translate(search, io_resolve_folder(arena, dir, program)));
	add_place(&out->places, dir, program, search);
	add_words(&out->places, dir, argv, search);
}

void launch_describe(struct launch *out, const char *program, const struct strings *argv,
		     const char *dir, const struct strings *roots, struct arena *arena)
{
	describe(out, program, argv, dir, &(struct search){ roots, arena, .strays = &out->strays });
}

bool launch_touches(const struct launch *launch, const struct strings *roots)
{
	vec_each (place, &launch->places)
		if (roots_around(roots, *place))
			return true;
	return launch->strays.len || roots_around(roots, launch->cwd);
}

/* Given no folder, git clones into one that it names after the address. */
static void add_clone_folders(struct launch *out, const struct git_command *git,
			      struct search *search)
{
	struct arena *arena = search->arena;

	for (size_t i = 2; i < git->words.len; i++) {
		const char *address = path_clean(arena, git->words.at[i]);
		const char *name = path_base(address);

		if (streq(name, ".git"))
			name = path_base(path_dir(arena, address));
		if (strchr(name, ':'))
			name = strrchr(name, ':') + 1;
		if (glob_name("?*.git", name))
			name = arena_copy(arena, name, strlen(name) - strlen(".git"));
		add_place(&out->places, git->cwd, name, search);
	}
}

void launch_describe_git(struct launch *out, const struct git_command *git,
			 const struct strings *roots, struct arena *arena)
{
	const char *others[] = { git->cwd, git->git_dir, git->common, git->exec_path };
	struct search search = { roots, arena, .strays = &out->strays };

	describe(out, io_resolve_folder(arena, io_current_folder(arena), git->program), &git->words,
		 git->cwd, &search);
	for (size_t i = 0; i < countof(others); i++)
		if (others[i])
			vec_push(arena, &out->places,
				 locate(&search, io_resolve(arena, git->cwd, others[i])));
	if (git->words.len > 1 && streq(git->words.at[1], "clone"))
		add_clone_folders(out, git, &search);
	/* The person's own config and hooks may lie in a workspace, such as one of dotfiles. */
	struct search own = { roots, .arena = arena };
	const struct git_value *hooks = git_settings_get(git, "core.hookspath");

	vec_each (file, &git->personal_files)
		add_place(&out->places, "/", file->path, &own);
	if (hooks && hooks->file && !hooks->local && hooks->value && strchr("/~", *hooks->value))
		add_place(&out->places, "/", git_settings_path(git, hooks->value, arena), &own);
	if (git->top)
		out->cwd = locate(&search, git->top);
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
