#include "git/discover.h"

#include "base/io.h"
#include "base/path.h"
#include "formats/format.h"
#include "formats/gitconfig.h"

#include <limits.h>

static bool read_following(void *context, const char *path, struct buf *text)
{
	struct error ignored;

	(void)context;
	return io_load(text, path, FORMAT_MAX_BYTES, &ignored) == 0;
}

static bool read_unless_link(void *context, const char *path, struct buf *text)
{
	scoped(drop_fd) int fd =
		open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_NOFOLLOW);
	struct stat st;

	(void)context;
	if (fd < 0 || fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return false;
	return io_read(text, fd, FORMAT_MAX_BYTES) == 0;
}

const struct git_reader git_disk = { read_following, NULL };
static const struct git_reader no_links = { read_unless_link, NULL };

const char *git_read_text(const struct git_reader *reader, const char *dir, const char *name,
			  struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };

	if (!reader->read(reader->context, path_join(arena, dir, name), &text))
		return NULL;
	while (text.len && (text.data[text.len - 1] == '\n' || text.data[text.len - 1] == '\r'))
		text.len--;
	return str_copy(arena, buf_str(&text)).data;
}

const char *git_common_folder(const struct git_reader *reader, const char *git_dir,
			      struct arena *arena)
{
	const char *named = git_read_text(reader, git_dir, "commondir", arena);

	return named ? path_join(arena, git_dir, named) : git_dir;
}

/* Where a ".git" file leads, or NULL if path is something else. */
static const char *follow_gitfile(const struct git_reader *reader, const char *path,
				  struct arena *arena)
{
	const char *text = git_read_text(reader, "", path, arena);
	const char *target = text ? gitfile_target(str_of(text), arena) : NULL;

	return target ? path_join(arena, path_dir(arena, path), target) : NULL;
}

static bool has_valid_head(const char *dir, struct arena *arena)
{
	char target[PATH_MAX] = "";

	if (readlink(path_join(arena, dir, "HEAD"), target, sizeof(target) - 1) >= 0)
		return skip_prefix(target, "refs/");
	const char *head = git_read_text(&git_disk, dir, "HEAD", arena);

	if (!head)
		return false;
	const char *ref = skip_prefix(head, "ref:");

	if (ref)
		return skip_prefix(ref + strspn(ref, " \t\r\n"), "refs/");
	return strspn(head, "0123456789abcdefABCDEF") >= 40;
}

/* As is_git_directory in git's setup.c. */
static bool take_git_folder(struct git_location *out, const char *dir,
			    const struct git_overrides *overrides, struct arena *arena)
{
	struct git_overrides parts = { 0 };

	if (!has_valid_head(dir, arena))
		return false;
	if (overrides)
		parts = *overrides;
	if (!parts.common)
		parts.common = git_common_folder(&git_disk, dir, arena);
	const char *common = io_resolve(arena, "", parts.common);

	if (!parts.objects)
		parts.objects = path_join(arena, common, "objects");
	if (access(parts.objects, X_OK) < 0 || access(path_join(arena, common, "refs"), X_OK) < 0)
		return false;
	*out = (struct git_location){ .git_dir = io_resolve(arena, "", dir), .common = common };
	return true;
}

bool git_locate(struct git_location *out, const char *path, const struct git_overrides *overrides,
		struct arena *arena)
{
	const char *target = follow_gitfile(&git_disk, path, arena);

	return take_git_folder(out, target ? target : path, overrides, arena);
}

bool git_discover(struct git_location *out, const char *dir, const struct git_overrides *overrides,
		  struct arena *arena)
{
	for (;; dir = path_dir(arena, dir)) {
		if (git_locate(out, path_join(arena, dir, ".git"), overrides, arena)) {
			out->top = dir;
			return true;
		}
		if (take_git_folder(out, dir, overrides, arena))
			return true;
		if (!*dir || streq(dir, "/"))
			return false;
	}
}

const char *git_nearest_top(const char *path, struct arena *arena)
{
	struct stat st;

	for (; *path && !streq(path, "/"); path = path_dir(arena, path)) {
		if (lstat(path, &st) < 0 || !S_ISDIR(st.st_mode))
			continue;
		if (lstat(path_join(arena, path, ".git"), &st) == 0)
			return path;
	}
	return NULL;
}

bool git_linked_worktree(struct git_location *out, const char *top, struct arena *arena)
{
	const char *gitfile = path_join(arena, top, ".git");
	const char *target = follow_gitfile(&no_links, gitfile, arena);

	*out = (struct git_location){ .top = top };
	if (!target)
		return false;
	out->git_dir = io_resolve(arena, "", target);
	out->common = io_resolve(arena, "", git_common_folder(&no_links, out->git_dir, arena));
	const char *back = git_read_text(&no_links, out->git_dir, "gitdir", arena);

	return back && streq(io_resolve(arena, out->git_dir, back), gitfile);
}

bool git_listed_worktree(struct git_location *out, const char *top, struct arena *arena)
{
	return git_linked_worktree(out, top, arena) &&
	       streq(path_dir(arena, out->git_dir), path_join(arena, out->common, "worktrees"));
}

const char *git_work_tree_around(const char *git_dir, struct arena *arena)
{
	for (; *git_dir && git_dir[1]; git_dir = path_dir(arena, git_dir))
		if (streq(path_base(git_dir), ".git"))
			return path_dir(arena, git_dir);
	return NULL;
}

bool git_path_is_internal(const char *path)
{
	return glob_path("**/.git/**", path);
}
