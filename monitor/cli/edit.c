/*
 * edit.c: the editor works on a copy in the state folder. There the writer cannot slip anything
 * into it, and the editor loads none of the workspace's own settings.
 */
#include "base/io.h"
#include "base/path.h"
#include "cli/cli.h"
#include "os/fs.h"
#include "report/terminal.h"

static const char *editor(void)
{
	const char *visual = getenv("VISUAL"), *plain = getenv("EDITOR");

	if (visual && *visual)
		return visual;
	return plain && *plain ? plain : "vi";
}

/* Sets *copy to a file in a new folder of its own. */
static int make_copy(struct context *cx, const struct file_edit *edit, const char **copy)
{
	const char *parent = path_join(&cx->arena, cx->dirs.state, "edit");
	char *dir = arena_printf(&cx->arena, "%s/XXXXXX", parent);
	int status = io_mkdirs(parent, &cx->err);

	if (status == 0 && !mkdtemp(dir))
		status = error_set(&cx->err, errno, "cannot make a folder in %s", parent);
	*copy = path_join(&cx->arena, dir, path_base(edit->path));
	return status < 0 ? status : io_save(*copy, edit->start.bytes, S_IRUSR | S_IWUSR, &cx->err);
}

static void remove_folder(struct context *cx, const char *dir)
{
	scoped(drop_fd) int parent = open(path_dir(&cx->arena, dir), O_PATH | O_CLOEXEC);

	fs_remove_tree(parent, path_base(dir));
}

int edit_file(struct context *cx, struct workspace *workspace, const char *path,
	      const struct change *change, struct decision *decision)
{
	scoped(buf_free) struct buf text = { 0 };
	struct file_edit edit;
	const char *copy;
	int status = edit_begin(&edit, workspace, path, change, &cx->arena, &cx->err);

	if (status != 0)
		return status;
	status = make_copy(cx, &edit, &copy);
	if (status < 0)
		return status;
	const char *dir = path_dir(&cx->arena, copy);
	int ended = terminal_run(editor(), copy, dir, STDIN_FILENO,
				 isatty(STDERR_FILENO) ? STDERR_FILENO : STDOUT_FILENO, &cx->err);

	status = io_load(&text, copy, FORMAT_MAX_BYTES, &cx->err);
	bool changed = status < 0 || !str_eq(buf_str(&text), edit.start.bytes);

	if (ended < 0)
		status = ended;
	if (ended > 0)
		status = error_say(&cx->err, ECANCELED,
				   "the editor, %s, ended with status %d, so nothing was changed",
				   editor(), ended);
	decision->arena = &cx->arena;
	if (status == 0 && changed)
		status = decision_edit(workspace, &edit, buf_str(&text), decision, &cx->err);
	/* The copy stays if it is the only one of their text. The editor may have left a backup. */
	if (status < 0 && changed && access(copy, F_OK) == 0)
		complain("your text is kept in %s", copy);
	else
		remove_folder(cx, dir);
	return status < 0 ? status : changed;
}

static int edit_operand(struct context *cx, const char *word, struct decision *decision)
{
	struct change change = { 0 };
	const char *path = "";
	int status = choose_id(cx, word, &change);

	if (status > 0)
		return edit_file(cx, cx->workspace, change.path, &change, decision);
	if (status == 0)
		status = choose_path(cx, word, &path);
	return status < 0 ? status : edit_file(cx, cx->workspace, path, NULL, decision);
}

static int run(struct context *cx, int argc, char **argv)
{
	struct screen screen = screen_for(stdout);
	struct decision decision = { 0 };
	int status = choose_fresh_workspace(cx, argv[1]);

	(void)argc;
	if (status == 0)
		status = edit_operand(cx, argv[1], &decision);
	if (status < 0)
		return status;
	if (!cli_flag(cx, "json"))
		screen_say(&screen, status ? "Saved your version." : "You changed nothing.");
	return decision_finish(cx, "Decided", &decision);
}

const struct subcommand edit_command = {
	.name = "edit",
	.usage = "[--json] FILE|ID",
	.summary = "Edit a file yourself, approved as you save it",
	.details = "Runs $VISUAL or $EDITOR on a private copy, and approves what you changed when\n"
		   "the editor ends. With the ID of a held or rejected change you start from the\n"
		   "writer's version, and all that you keep of it is approved.",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.least = 1,
	.most = 1,
	.decides = true,
	.run = run,
};
