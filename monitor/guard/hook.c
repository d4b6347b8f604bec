/*
 * hook.c: what a trampoline has hostgate do with a hook of a workspace's.
 *
 * The writer may change any file between one look and the next. So after the verdict the hook
 * is found again from the versions of the config and links that were judged, and run from the bytes
 * that were judged.
 *
 * If a daemon watches, those versions are read here beforehand, in a rehearsal of that search. They
 * are claims, and count as judged once the daemon has confirmed that its scan has the same.
 */
#include "base/io.h"
#include "base/path.h"
#include "formats/gitconfig.h"
#include "git/config.h"
#include "git/discover.h"
#include "guard/aside.h"
#include "guard/trampolines.h"
#include "os/child.h"
#include "os/exec.h"

#include <limits.h>

enum {
	MAX_LINKS = 40 /* As in the kernel. */
};

/* The innermost target that guards a place, or NULL. Sets *path to the place from its root. */
static struct guard_target *target_around(struct guard_request *request, const char *place,
					  const char **path)
{
	for (size_t i = request->targets.len; i--;) {
		struct guard_target *target = &request->targets.at[i];

		*path = path_within(place, target->registration.root);
		if (*path && target_enforces(target))
			return target;
	}
	return NULL;
}

static int claimed_image(struct image *image, struct guard_request *request,
			 struct guard_target *target, const char *path)
{
	struct source *source = &workspace_folder(target->workspace)->source;
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info;

	vec_each (claim, &target->claims) {
		if (streq(claim->path, path)) {
			*image = claim->image;
			return 1;
		}
	}
	if (!request->rehearsing)
		return -ESTALE;
	if (source->read(source, path, &info, &bytes) < 0 || info.kind == FILE_SPECIAL) {
		target->warm = false;
		return -ESTALE;
	}
	/* As in a scan, a folder has no content. */
	*image = (struct image){ info.kind == FILE_FOLDER ? FILE_ABSENT : info.kind, info.mode,
				 str_copy(request->arena, buf_str(&bytes)) };
	vec_push(request->arena, &target->claims,
		 (struct claim){ arena_strdup(request->arena, path), *image });
	return 1;
}

/* Returns 1 and the judged version, 0 for a place in no workspace, or a negative errno. */
static int judged_image(struct image *image, struct guard_request *request, const char *place)
{
	const char *path;
	struct guard_target *target = target_around(request, place, &path);

	if (!target)
		return 0;
	if (target->warm)
		return claimed_image(image, request, target, path);
	if (!scan_file(workspace_scan(target->workspace), path))
		return -ESTALE;
	int status = scan_image(workspace_scan(target->workspace), path, image);

	return status < 0 ? status : 1;
}

/* Reads a link: in a workspace as it was judged, and elsewhere from the disk. Else NULL. */
static const char *judged_link(struct guard_request *request, const char *place)
{
	struct arena *arena = request->arena;
	struct image image = { 0 };
	char text[PATH_MAX];
	int status = judged_image(&image, request, place);
	ssize_t len = status == 0 ? readlink(place, text, sizeof(text)) : -1;

	if (len >= 0)
		return arena_copy(arena, text, (size_t)len);
	return status == 1 && image.kind == FILE_LINK ? str_copy(arena, image.bytes).data : NULL;
}

/* Where a path leads from dir, through the links that were judged and no others. */
static const char *judged_place(struct guard_request *request, const char *dir, const char *path)
{
	struct arena *arena = request->arena;
	char *rest = arena_strdup(arena, path_join(arena, dir, path));
	const char *place = "/";
	int links = 0;

	for (const char *step; (step = strsep(&rest, "/"));) {
		const char *next = path_clean(arena, path_join(arena, place, step));
		const char *link = links < MAX_LINKS ? judged_link(request, next) : NULL;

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
	struct guard_request *request = context;
	const char *place = judged_place(request, request->git->cwd, file);
	struct image image = { 0 };
	struct error ignored;
	int status = judged_image(&image, request, place);

	if (status == 0)
		return io_load(text, place, FORMAT_MAX_BYTES, &ignored) == 0;
	if (status < 0 || image.kind != FILE_REGULAR)
		return false;
	buf_add(text, image.bytes.data, image.bytes.len);
	return true;
}

/* Whether the git folder is where the judged ".git" leads, as a folder, a link or a file. */
static bool dot_git_was_judged(struct guard_request *request)
{
	const struct git_reader judged = { read_judged, request };
	const struct git_command *git = request->git;
	const char *text = git_read_text(&judged, git->top, ".git", request->arena);
	const char *named = text ? gitfile_target(str_of(text), request->arena) : NULL;

	return streq(judged_place(request, git->top, named ? named : ".git"), git->git_dir);
}

/* A repository in a workspace may lead out of it only by files that were judged. */
static bool repository_was_judged(struct guard_request *request)
{
	const struct git_command *git = request->git;
	const char *path;

	if (!git->git_dir || target_around(request, git->common, &path))
		return true;
	if (target_around(request, git->git_dir, &path)) {
		const char *common = git_common_folder(&(struct git_reader){ read_judged, request },
						       git->git_dir, request->arena);

		return streq(judged_place(request, "/", common), git->common);
	}
	/* The person may have named a git folder outside, as for a repository of dotfiles. */
	if (getenv("GIT_WORK_TREE") || !git->top || !target_around(request, git->top, &path))
		return true;
	return dot_git_was_judged(request);
}

static int changed(struct guard_request *request)
{
	return error_say(request->err, ESTALE,
			 "it changed while it was being judged. See: hostgate status");
}

/* No rule leads to a hook that the person's own config names. Others are too big to keep. */
static bool has_no_bytes(struct guard_request *request, const struct hook *hook, const char *place)
{
	const char *path;
	struct guard_target *target = target_around(request, place, &path);
	struct scan *scan = target ? workspace_scan(target->workspace) : NULL;
	const struct entry *entry = scan ? scan_find(scan, path, "") : NULL;
	struct stat st;

	if (!scan)
		return stat(place, &st) == 0 && st.st_size > FORMAT_MAX_BYTES;
	/* The daemon confirms no claim on such a file. */
	if (target->warm)
		return false;
	return entry ? entry->unstorable : hook->personal && !scan_file(scan, path);
}

/* Returns whether the file that is about to run as a hook is refused, or a negative errno. */
static int is_refused(struct guard_request *request, const char *place)
{
	const char *path;
	struct guard_target *target = target_around(request, place, &path);
	struct command_verdict verdict;

	if (!target)
		return 0;
	int status = judge_hook(&verdict, target->workspace, path, request->arena, request->err);

	if (status == 0 && verdict.refused)
		target_explain(request, target, &verdict, stderr);
	return status < 0 ? status : verdict.refused;
}

/* The person's own hook is nobody else's to change, unless a workspace lies on the way to it. */
static bool is_out_of_reach(struct guard_request *request, const struct hook *hook,
			    const char *place)
{
	const char *path;

	return hook->personal && streq(hook->path, place) && !target_around(request, place, &path);
}

static int run_judged(struct guard_request *request, const struct hook *hook)
{
	const char *place = judged_place(request, request->git->cwd, hook->path);
	scoped(buf_free) struct buf judged = { 0 };
	scoped(buf_free) struct buf now = { 0 };
	struct image image = { 0 };
	int status = hook->personal ? is_refused(request, place) : 0;

	if (status != 0)
		return status < 0 ? status : STATUS_CANNOT_RUN;
	if (is_out_of_reach(request, hook, place) || has_no_bytes(request, hook, place))
		return hook_exec(hook, &request->argv, request->arena);
	status = judged_image(&image, request, place);
	/* A hook that is absent, empty or not executable has not been judged as one. */
	if (status == 1 && !(image.mode & S_IXUSR && image.bytes.len))
		return 0;
	if (!read_judged(request, place, &judged))
		return changed(request);
	status = exec_judged(hook->path, buf_str(&judged), &request->argv, request->err);
	if (status != -ENOTSUP)
		return status;
	if (io_load(&now, hook->path, FORMAT_MAX_BYTES, request->err) < 0 ||
	    !str_eq(buf_str(&now), buf_str(&judged)))
		return changed(request);
	return hook_exec(hook, &request->argv, request->arena);
}

/* The hook reads what git does, and what the packs say that a hook of its name does. */
static void describe(struct guard_request *request, const struct hook *hook)
{
	struct arena *arena = request->arena;
	struct invocation *invocation = &request->invocation;
	static const struct tool git;

	launch_describe_git(&request->launch, request->git, &request->roots, arena);
	if (hook->path)
		request->launch.places.at[0] =
			io_resolve_folder(arena, request->git->cwd, hook->path);
	*invocation = (struct invocation){ .tool = &git, .looks = true, .dir = "" };
	vec_push(arena, &invocation->reads, "git");
	vec_push(arena, &invocation->reads,
		 arena_printf(arena, "git-hook:%s", request->argv.at[0]));
}

/* The ledger knows no file that is wholly harmless, so a recall alone would leave those out. */
static void show_file(struct guard_request *request, const char *file)
{
	const char *path, *place = io_resolve_folder(request->arena, request->git->cwd, file);
	struct guard_target *target = target_around(request, place, &path);

	if (target)
		scan_touch(workspace_scan(target->workspace), path);
}

/* The windows are git's, since what a formatter has done in one hook is there for the next. */
static int make_way(struct guard_request *request)
{
	const char *name = arena_printf(request->arena, "git-hook:%s", request->argv.at[0]);
	const struct tool *hook = policy_tool(request->policy, name);

	request->invocation.sets_aside = hook && hook->always.sets_aside;
	return request->invocation.sets_aside ? aside_begin(request, getppid()) : 1;
}

/* Makes claims of all the files that finding and running the hook will need. */
static void rehearse(struct guard_request *request, const struct hook *found)
{
	scoped(buf_free) struct buf text = { 0 };
	struct git_command git;

	request->rehearsing = true;
	repository_was_judged(request);
	git = *request->git;
	memset(&git.personal_files, 0, sizeof(git.personal_files));
	git_settings_load(&git, &(struct git_reader){ read_judged, request }, request->arena);
	if (found->path)
		read_judged(request, found->path, &text);
	request->rehearsing = false;
}

static int judge_and_run(struct guard_request *request, const struct hook *found)
{
	struct arena *arena = request->arena;

	describe(request, found);
	int status = request_open_targets(request);

	if (status < 0)
		return status;
	vec_each (file, &request->git->files)
		show_file(request, *file);
	if (found->path)
		show_file(request, found->path);
	rehearse(request, found);
	status = request_clear(request);
	if (status <= 0)
		return status < 0 ? status : STATUS_CANNOT_RUN;
	if (!repository_was_judged(request))
		return changed(request);
	git_settings_load(request->git, &(struct git_reader){ read_judged, request }, arena);
	struct hook hook = hook_find(request->git, request->argv.at[0], arena);

	if (!found->path)
		return hook_exec(&(struct hook){ .command = hook.command }, &request->argv, arena);
	if (!hook.path || !streq(hook.path, found->path))
		return changed(request);
	status = make_way(request);
	if (status <= 0)
		return status < 0 ? status : STATUS_CANNOT_RUN;
	return run_judged(request, &hook);
}

int guard_run_hook(struct guard_request *request)
{
	request->title = arena_printf(request->arena, "git's %s hook", request->argv.at[0]);
	request->git = arena_new(request->arena, struct git_command);
	int status = request_read_roots(request);

	if (status < 0)
		return status;
	hook_caller(request->git, request->arena);
	roots_translate_git(&request->roots, request->git, request->arena);
	struct hook hook = hook_find(request->git, request->argv.at[0], request->arena);

	if (status == 0 || !(hook.path || hook.command))
		return hook_exec(&hook, &request->argv, request->arena);
	return judge_and_run(request, &hook);
}
