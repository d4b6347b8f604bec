/*
 * exec_hook.c: what a trampoline has hostgate do with a hook of a workspace's.
 *
 * The writer may change any file between one look and the next. So after the verdict the hook
 * is found again from the versions of the config and links that were judged, and run from the bytes
 * that were judged.
 */
#include "base/io.h"
#include "base/path.h"
#include "cli/passage.h"
#include "git/config.h"
#include "guard/trampolines.h"
#include "os/exec.h"

#include <limits.h>

enum {
	MAX_LINKS = 40 /* As in the kernel. */
};

/* The innermost stop that guards a place, or NULL. Sets *path to the place from its root. */
static struct stop *stop_around(struct passage *passage, const char *place, const char **path)
{
	for (size_t i = passage->stops.len; i--;) {
		struct stop *stop = &passage->stops.at[i];

		*path = path_within(place, stop->registration.root);
		if (*path && stop_enforces(stop))
			return stop;
	}
	return NULL;
}

/* Returns 1 and the judged version, 0 for a place in no workspace, or a negative errno. */
static int judged_image(struct image *image, struct passage *passage, const char *place)
{
	const char *path;
	struct stop *stop = stop_around(passage, place, &path);

	if (!stop)
		return 0;
	if (!scan_file(workspace_scan(stop->workspace), path))
		return -ESTALE;
	int status = scan_image(workspace_scan(stop->workspace), path, image);

	return status < 0 ? status : 1;
}

/* Reads a link: in a workspace as it was judged, and elsewhere from the disk. Else NULL. */
static const char *judged_link(struct passage *passage, const char *place)
{
	struct arena *arena = &passage->cx->arena;
	struct image image = { 0 };
	char target[PATH_MAX];
	int status = judged_image(&image, passage, place);
	ssize_t len = status == 0 ? readlink(place, target, sizeof(target)) : -1;

	if (len >= 0)
		return arena_copy(arena, target, (size_t)len);
	return status == 1 && image.kind == FILE_LINK ? str_copy(arena, image.bytes).data : NULL;
}

/* Where a path leads from dir, through the links that were judged and no others. */
static const char *judged_place(struct passage *passage, const char *dir, const char *path)
{
	struct arena *arena = &passage->cx->arena;
	char *rest = arena_strdup(arena, path_join(arena, dir, path));
	const char *place = "/";
	int links = 0;

	for (const char *step; (step = strsep(&rest, "/"));) {
		const char *next = path_clean(arena, path_join(arena, place, step));
		const char *link = links < MAX_LINKS ? judged_link(passage, next) : NULL;

		if (link) {
			rest = arena_printf(arena, "%s/%s", link, rest ? rest : "");
			next = *link == '/' ? "/" : place;
			links++;
		}
		place = next;
	}
	return place;
}

/* Reads a file: in a workspace as it was judged, and elsewhere from the disk. */
static bool read_judged(void *context, const char *file, struct buf *text)
{
	struct passage *passage = context;
	const char *place = judged_place(passage, passage->git->cwd, file);
	struct image image = { 0 };
	struct error ignored;
	int status = judged_image(&image, passage, place);

	if (status == 0)
		return io_load(text, place, FORMAT_MAX_BYTES, &ignored) == 0;
	if (status < 0 || image.kind != FILE_REGULAR)
		return false;
	buf_add(text, image.bytes.data, image.bytes.len);
	return true;
}

/* Whether dir/name, as it was judged, is the wanted folder or a file that names it. */
static bool points_to(struct passage *passage, const char *dir, const char *name, const char *label,
		      const char *wanted)
{
	scoped(buf_free) struct buf text = { 0 };
	const char *file = path_join(&passage->cx->arena, dir, name);

	if (read_judged(passage, file, &text) && text.len && skip_prefix(text.data, label)) {
		text.data[strcspn(text.data, "\r\n")] = '\0';
		file = text.data + strlen(label);
	}
	return streq(judged_place(passage, dir, file), wanted);
}

/* A repository in a workspace may lead out of it only by files that were judged. */
static bool repository_was_judged(struct passage *passage)
{
	const struct git_command *git = passage->git;
	const char *path;

	if (!git->git_dir || stop_around(passage, git->common, &path))
		return true;
	if (stop_around(passage, git->git_dir, &path))
		return points_to(passage, git->git_dir, "commondir", "", git->common);
	/* The person may have named a git folder outside, as for a repository of dotfiles. */
	return getenv("GIT_WORK_TREE") || !git->top || !stop_around(passage, git->top, &path) ||
	       points_to(passage, git->top, ".git", "gitdir: ", git->git_dir);
}

static int changed(struct passage *passage)
{
	return error_say(&passage->cx->err, ESTALE,
			 "it changed while it was being judged. See: hostgate status");
}

/* No rule leads to a hook that the person's own config names. Others are too big to keep. */
static bool has_no_bytes(struct passage *passage, const struct hook *hook, const char *place)
{
	const char *path;
	struct stop *stop = stop_around(passage, place, &path);
	struct scan *scan = stop ? workspace_scan(stop->workspace) : NULL;
	const struct entry *entry = scan ? scan_find(scan, path, "") : NULL;
	struct stat st;

	if (!scan)
		return stat(place, &st) == 0 && st.st_size > FORMAT_MAX_BYTES;
	return entry ? entry->unstorable : hook->personal && !scan_file(scan, path);
}

/* The packs only flag a hook that nothing in the workspace names, but this one is about to run. */
static bool refuse_flagged(struct passage *passage, const char *place)
{
	const char *path;
	struct stop *stop = stop_around(passage, place, &path);
	struct hindrance hindrance = { 0 };
	struct changes pending = { 0 };
	struct arena *arena = &passage->cx->arena;

	if (!stop)
		return false;
	changes_pending(&pending, passage->cx->ledger, stop->registration.id, arena);
	vec_each (change, &pending)
		if (change->action == ACTION_FLAG && change->kind < CHANGE_DELETED &&
		    streq(change->path, path))
			vec_push(arena, &hindrance.changes, *change);
	if (hindrance.changes.len)
		passage_explain(passage, stop, &hindrance, stderr);
	return hindrance.changes.len && stop_enforces(stop);
}

static int run_judged(struct passage *passage, const struct hook *hook)
{
	struct context *cx = passage->cx;
	const char *place = judged_place(passage, passage->git->cwd, hook->path);
	scoped(buf_free) struct buf judged = { 0 };
	scoped(buf_free) struct buf now = { 0 };
	struct image image = { 0 };

	if (hook->personal && refuse_flagged(passage, place))
		return EXIT_REFUSED;
	if (has_no_bytes(passage, hook, place))
		return hook_exec(hook, &passage->argv, &cx->arena);
	int status = judged_image(&image, passage, place);

	/* A hook that is absent, empty or not executable has not been judged as one. */
	if (status == 1 && !(image.mode & S_IXUSR && image.bytes.len))
		return 0;
	if (!read_judged(passage, place, &judged))
		return changed(passage);
	status = exec_judged(hook->path, buf_str(&judged), &passage->argv, &cx->err);
	if (status != -ENOTSUP)
		return status;
	if (io_load(&now, hook->path, FORMAT_MAX_BYTES, &cx->err) < 0 ||
	    !str_eq(buf_str(&now), buf_str(&judged)))
		return changed(passage);
	return hook_exec(hook, &passage->argv, &cx->arena);
}

/* The hook reads what git does, and what the packs say that a hook of its name does. */
static void describe(struct passage *passage, const struct hook *hook)
{
	struct arena *arena = &passage->cx->arena;
	struct invocation *invocation = &passage->invocation;
	static const struct tool git;

	launch_describe_git(&passage->launch, passage->git, &passage->roots, arena);
	if (hook->path)
		passage->launch.places.at[0] =
			io_resolve_folder(arena, passage->git->cwd, hook->path);
	*invocation = (struct invocation){ .tool = &git, .looks = true, .dir = "" };
	vec_push(arena, &invocation->reads, "git");
	vec_push(arena, &invocation->reads,
		 arena_printf(arena, "git-hook:%s", passage->argv.at[0]));
}

/* The ledger knows no file that is wholly harmless, so a recall alone would leave those out. */
static void show_file(struct passage *passage, const char *file)
{
	const char *path, *place = io_resolve_folder(&passage->cx->arena, passage->git->cwd, file);
	struct stop *stop = stop_around(passage, place, &path);

	if (stop)
		scan_touch(workspace_scan(stop->workspace), path);
}

static int judge_and_run(struct passage *passage, const struct hook *found)
{
	struct arena *arena = &passage->cx->arena;

	describe(passage, found);
	int status = passage_enter(passage);

	if (status < 0)
		return status;
	vec_each (file, &passage->git->files)
		show_file(passage, *file);
	if (found->path)
		show_file(passage, found->path);
	status = passage_clear(passage);
	if (status <= 0)
		return status < 0 ? status : EXIT_REFUSED;
	if (!repository_was_judged(passage))
		return changed(passage);
	git_settings_load(passage->git, &(struct git_reader){ read_judged, passage }, arena);
	struct hook hook = hook_find(passage->git, passage->argv.at[0], arena);

	if (!found->path)
		return hook_exec(&(struct hook){ .command = hook.command }, &passage->argv, arena);
	if (!hook.path || !streq(hook.path, found->path))
		return changed(passage);
	return run_judged(passage, &hook);
}

int passage_hook(struct passage *passage, struct context *cx, int argc, char **argv)
{
	passage->cx = cx;
	passage->title = arena_printf(&cx->arena, "git's %s hook", argv[0]);
	passage->git = arena_new(&cx->arena, struct git_command);
	for (int i = 0; i < argc; i++)
		vec_push(&cx->arena, &passage->argv, argv[i]);
	int status = passage_roots(passage);

	if (status < 0)
		return status;
	hook_caller(passage->git, &cx->arena);
	struct hook hook = hook_find(passage->git, argv[0], &cx->arena);

	if (status == 0 || !(hook.path || hook.command))
		return hook_exec(&hook, &passage->argv, &cx->arena);
	return judge_and_run(passage, &hook);
}
