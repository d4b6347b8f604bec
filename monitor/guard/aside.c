/*
 * aside.c: pre-commit, lint-staged and lefthook save the unstaged changes as a patch, check out the
 * index, let formatters at it, and apply the patch again. A file that is swapped in between makes
 * that fail, and the person's unstaged work is then gone from every file.
 *
 * So the files that differ from HEAD are only gated while the command runs. The writer can write
 * the index too, and a window would let what it has staged there run. Each staged version is
 * therefore judged first, and gets no window unless it has been reviewed.
 */
#include "guard/aside.h"

#include "base/io.h"
#include "base/path.h"
#include "git/discover.h"
#include "guard/program.h"
#include "os/child.h"
#include "os/process.h"
#include "quarantine/staged.h"
#include "report/screen.h"

enum {
	MAX_PATHSPECS = 256 /* Past this, git is quicker with none. */
};

struct aside {
	struct guard_request *request;
	struct workspace *workspace;
	const struct git_command *git;
	struct arena *arena;
	struct map
		files; /* From the top of the work tree, to the same from the workspace's root. */
	struct strings left_alone, unsafe;
	bool scanned;
};

static void aside_free(struct aside *aside)
{
	map_free(&aside->files);
}

/* The git that the tool will use, unless the writer could have put it there. Or NULL. */
static const struct git_command *find_git(struct guard_request *request)
{
	struct git_command *git = arena_new(request->arena, struct git_command);
	struct strings folders = { 0 }, argv = { 0 };

	vec_push(request->arena, &argv, "git");
	io_search_path(&folders, request->arena);
	vec_each (folder, &folders) {
		const char *program = io_resolve(request->arena, request->launch.cwd,
						 path_join(request->arena, *folder, "git"));

		if (roots_around(&request->roots, program) || !program_is_real(program))
			continue;
		git_command_parse(git, program, &argv, request->arena);
		return git;
	}
	return NULL;
}

static int ask_git(struct str *out, const struct aside *aside, const struct strings *words)
{
	const char *start[] = { "git", "--no-optional-locks", "-c", "core.fsmonitor=false" };
	scoped(buf_free) struct buf answer = { 0 };
	struct strings argv = { 0 };

	for (size_t i = 0; i < countof(start); i++)
		vec_push(aside->arena, &argv, start[i]);
	vec_each (word, words)
		vec_push(aside->arena, &argv, *word);
	int status = child_output(&answer, aside->git->program, &argv, aside->request->err);

	*out = str_copy(aside->arena, buf_str(&answer));
	return status < 0 ? error_wrap(aside->request->err, status, "git %s", words->at[0]) : 0;
}

/* The files that have a say in what runs, less those that an earlier hook has seen to. */
static void find_files(struct aside *aside, const struct guard_target *target)
{
	const char *root = workspace_registration(aside->workspace)->root;
	struct windows windows = workspace_view(aside->workspace, aside->arena).windows;
	struct strings paths = { 0 };

	/* Git takes as long to look at all of them as the commit itself does. */
	if (!aside->request->git || !target->warm ||
	    !consult_at_stake(&paths, aside->workspace, &target->reads, aside->arena))
		baseline_paths(&paths, workspace_ledger(aside->workspace),
			       workspace_registration(aside->workspace)->id, aside->arena);
	vec_each (it, &paths) {
		const char *path = *it;
		const char *from_top =
			path_within(path_join(aside->arena, root, path), aside->git->top);
		bool wanted = from_top && *from_top && !git_path_is_internal(path);

		vec_each (window, &windows)
			if (!window->rule && window->path && glob_path(window->path, path) &&
			    window->owner && process_is_ancestor(window->owner, getpid()))
				wanted = false;
		if (wanted)
			map_put(&aside->files, str_of(from_top), (void *)path);
	}
}

/* Through the filters, so that an encrypted file is judged by its text. */
static int read_version(struct image *out, const struct aside *aside, const char *mode,
			const char *id, const char *path)
{
	const char *words[] = { "cat-file", "--filters",
				arena_printf(aside->arena, "--path=%s", path), id };

	*out = (struct image){ .kind = FILE_ABSENT, .bytes = { "", 0 } };
	if (!skip_prefix(mode, "100"))
		return 0;
	out->kind = FILE_REGULAR;
	out->mode = streq(mode, "100755") ? 0755 : 0644;
	return ask_git(&out->bytes, aside, &(struct strings){ .at = words, .len = countof(words) });
}

/* One line of "git status --porcelain=v2". Only a changed file's starts with "1". */
static int judge_line(struct aside *aside, char *line)
{
	enum {
		KIND,
		HEAD_MODE = 3,
		INDEX_MODE,
		HEAD_ID = 6,
		INDEX_ID,
		FIELDS
	};
	const char *fields[FIELDS];

	for (size_t i = 0; i < FIELDS; i++)
		fields[i] = strsep(&line, " ");
	if (!line || !streq(fields[KIND], "1"))
		return 0;
	struct staged_file file = { .path = map_get(&aside->files, str_of(line)) };

	if (!file.path)
		return 0;
	/* Until now the daemon's scan may have been enough. */
	int status = aside->scanned
			     ? 0
			     : workspace_reconcile(aside->workspace, &(struct reconcile){ 0 },
						   aside->request->err);
	const struct scanned_file *scanned = scan_file(workspace_scan(aside->workspace), file.path);

	aside->scanned = true;
	if (status < 0 || !scanned || scanned->absent || digest_is_zero(&scanned->content))
		return status;
	status = read_version(&file.index, aside, fields[INDEX_MODE], fields[INDEX_ID], line);
	if (status == 0)
		status = read_version(&file.head, aside, fields[HEAD_MODE], fields[HEAD_ID], line);
	if (status < 0 || file.index.kind != FILE_REGULAR)
		return status;
	status = staged_judge(aside->workspace, &file, aside->arena, aside->request->err);
	if (status == STAGED_REVIEWED)
		vec_push(aside->arena, &aside->left_alone, file.path);
	if (status == STAGED_UNSAFE)
		vec_push(aside->arena, &aside->unsafe, file.path);
	return status < 0 ? status : 0;
}

static int judge_files(struct aside *aside)
{
	const char *start[] = { "status",	"--porcelain=v2",	   "-z", "-uno",
				"--no-renames", "--ignore-submodules=all", "--" };
	struct strings words = { 0 };
	struct str lines;

	for (size_t i = 0; i < countof(start); i++)
		vec_push(aside->arena, &words, start[i]);
	if (aside->files.len <= MAX_PATHSPECS)
		map_each (slot, &aside->files)
			vec_push(aside->arena, &words,
				 arena_printf(aside->arena, ":(top,literal)%s", slot->key.data));
	int status = ask_git(&lines, aside, &words);

	for (size_t at = 0; status == 0 && at < lines.len; at += strlen(lines.data + at) + 1)
		status = judge_line(aside, arena_strdup(aside->arena, lines.data + at));
	return status;
}

static int open_windows(const struct aside *aside, pid_t owner)
{
	struct ledger *ledger = workspace_ledger(aside->workspace);

	ledger_begin(ledger);
	vec_each (path, &aside->left_alone) {
		struct window window = window_for_file(*path, owner, aside->arena);

		window_open(ledger, workspace_registration(aside->workspace)->id, &window);
	}
	return ledger_end(ledger, aside->request->err);
}

static void explain(const struct aside *aside)
{
	struct screen screen = screen_for(stderr);

	screen_say(&screen,
		   "hostgate stopped %s: it would put in place staged versions that nobody has "
		   "reviewed, of these files in %s:",
		   aside->request->title, workspace_registration(aside->workspace)->root);
	vec_each (path, &aside->unsafe)
		screen_say(&screen, "  %s", *path);
	screen_hint(&screen, "If they are held, to review them", "review");
	screen_say(&screen, "Otherwise see git diff --cached, and stage each file again.");
}

static int begin_in(struct guard_request *request, struct guard_target *target, pid_t owner)
{
	scoped(aside_free) struct aside aside = { request, target->workspace, request->git,
						  .arena = request->arena,
						  .scanned = !target->warm };
	const struct invocation *invocation = &request->invocation;
	bool through_script = !invocation->unknown && target->sets_aside;

	if (!invocation->sets_aside && !through_script)
		return 1;
	if (!aside.git)
		aside.git = find_git(request);
	if (aside.git && aside.git->top)
		find_files(&aside, target);
	if (!aside.files.len)
		return 1;
	int status = judge_files(&aside);

	if (status < 0)
		return error_wrap(request->err, status, "cannot tell what is staged");
	/* Any hook may run a formatter, but few check out the index. */
	if (aside.unsafe.len && (through_script || !request->git)) {
		explain(&aside);
		return 0;
	}
	status = open_windows(&aside, owner);
	return status < 0 ? status : 1;
}

int aside_begin(struct guard_request *request, pid_t owner)
{
	int status = 1;

	for (size_t i = 0; status == 1 && !request->agent && i < request->targets.len; i++)
		if (target_enforces(&request->targets.at[i]))
			status = begin_in(request, &request->targets.at[i], owner);
	return status;
}
