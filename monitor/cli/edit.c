/*
 * edit.c: the editor works on a copy in the state folder. There the writer cannot slip anything
 * into it, and the editor loads none of the workspace's own settings.
 */
#include "cli/edit.h"

#include "base/path.h"
#include "cli/choose.h"
#include "cli/commands.h"
#include "cli/decision.h"
#include "os/fs.h"
#include "report/terminal.h"
#include "store/content.h"

struct editing {
	struct context *cx;
	struct workspace *workspace;
	const char *path;
	struct image original; /* What was in the workspace. */
	struct image start;    /* What the editor opens. */
	const char *dir, *copy;
};

static const char *editor(void)
{
	const char *visual = getenv("VISUAL"), *plain = getenv("EDITOR");

	return visual && *visual ? visual : plain && *plain ? plain : "vi";
}

static int make_copy(struct editing *edit)
{
	struct context *cx = edit->cx;
	const char *parent = path_join(&cx->arena, cx->dirs.state, "edit");
	char *dir = arena_printf(&cx->arena, "%s/XXXXXX", parent);
	int status = io_mkdirs(parent, &cx->err);

	if (status == 0 && !mkdtemp(dir))
		status = error_set(&cx->err, errno, "cannot make a folder in %s", parent);
	edit->dir = dir;
	edit->copy = path_join(&cx->arena, dir, path_base(edit->path));
	return status < 0 ? status
			  : io_save(edit->copy, edit->start.bytes, S_IRUSR | S_IWUSR, &cx->err);
}

/* The editor may have left a backup beside the copy. */
static void remove_copy(const struct editing *edit)
{
	scoped(drop_fd) int parent =
		open(path_dir(&edit->cx->arena, edit->dir), O_PATH | O_CLOEXEC);

	fs_remove_tree(parent, path_base(edit->dir));
}

static int apply(const struct editing *edit, struct str text, struct decision *decision)
{
	struct image edited = { FILE_REGULAR, edit->start.mode, text };

	/* A new script is no use, and a new hook no entry, until it is executable. */
	if (edit->start.kind == FILE_ABSENT)
		edited.mode = skip_prefix(text.data, "#!") ? 0755 : 0644;
	decision->detail = "edit";
	decision->arena = &edit->cx->arena;
	return decision_edit(edit->workspace, edit->path, &edit->original, &edited, decision,
			     &edit->cx->err);
}

/* Returns as edit_change does. The copy stays for as long as it is the only one of their text. */
static int run_editor(struct editing *edit, struct decision *decision)
{
	struct context *cx = edit->cx;
	scoped(buf_free) struct buf text = { 0 };

	if (edit->start.kind != FILE_REGULAR && edit->start.kind != FILE_ABSENT)
		return error_say(&cx->err, EINVAL, "%s is not a regular file", edit->path);
	int status = make_copy(edit);

	if (status < 0)
		return status;
	int ended = terminal_run(editor(), edit->copy, edit->dir, STDIN_FILENO,
				 isatty(STDERR_FILENO) ? STDERR_FILENO : STDOUT_FILENO, &cx->err);

	status = io_load(&text, edit->copy, FORMAT_MAX_BYTES, &cx->err);
	bool changed = status < 0 || !str_eq(buf_str(&text), edit->start.bytes);

	if (ended)
		status = ended < 0 ? ended
				   : error_say(&cx->err, ECANCELED,
					       "the editor, %s, ended with status %d, "
					       "so nothing was changed",
					       editor(), ended);
	if (status == 0 && changed)
		status = apply(edit, buf_str(&text), decision);
	if (status < 0 && changed && access(edit->copy, F_OK) == 0)
		complain("your text is kept in %s", edit->copy);
	else
		remove_copy(edit);
	return status < 0 ? status : changed;
}

static int read_current(struct editing *edit)
{
	struct source *source = &workspace_folder(edit->workspace)->source;
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info = { 0 };
	int status = source->read(source, edit->path, &info, &bytes);

	if (status < 0 && info.kind != FILE_FOLDER && info.kind != FILE_SPECIAL)
		return error_set(&edit->cx->err, -status, "cannot read %s", edit->path);
	edit->original =
		(struct image){ info.kind, info.mode, str_copy(&edit->cx->arena, buf_str(&bytes)) };
	edit->start = edit->original;
	return 0;
}

/* Their version takes the place of the writer's, so what they took out of that is refused. */
static int reject_rest(const struct editing *edit, const struct change *change,
		       struct decision *decision)
{
	struct changes pending, replaced = { 0 };
	int status = choose_pending(edit->cx, edit->workspace, &pending);

	vec_each (other, &pending)
		if (change_is_held(other) && streq(other->path, change->path) &&
		    digest_eq(&other->content, &change->content))
			vec_push(&edit->cx->arena, &replaced, *other);
	if (status < 0 || !replaced.len)
		return status;
	return decision_make(edit->cx, edit->workspace, CHANGE_REJECTED, &replaced, decision);
}

int edit_change(struct context *cx, struct workspace *workspace, const struct change *change,
		struct decision *decision)
{
	struct editing edit = { .cx = cx, .workspace = workspace, .path = change->path };
	bool in_place = change_is_pending(change) && !change_is_held(change);
	int status = read_current(&edit);

	if (status < 0)
		return status;
	if (!in_place &&
	    (change->tree || change->renamed_to ||
	     !content_get(&edit.start, workspace_ledger(workspace), &change->content, &cx->arena)))
		return error_say(&cx->err, ENOENT, "that version of %s is not stored",
				 change->path);
	/* What was written beside the held change since then is merged in, not overwritten. */
	if (change_is_pending(change) && change_is_held(change))
		content_get(&edit.original, workspace_ledger(workspace), &change->stand_in,
			    &cx->arena);
	int saved = run_editor(&edit, decision);

	status = saved > 0 ? reject_rest(&edit, change, decision) : 0;
	return status < 0 ? status : saved;
}

static int edit_operand(struct context *cx, const char *word, struct decision *decision)
{
	struct editing edit = { .cx = cx, .workspace = cx->workspace };
	struct change change = { 0 };
	int status = choose_id(cx, word, &change);

	if (status != 0)
		return status < 0 ? status : edit_change(cx, cx->workspace, &change, decision);
	status = choose_path(cx, word, &edit.path);
	if (status == 0)
		status = read_current(&edit);
	return status < 0 ? status : run_editor(&edit, decision);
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
	.run = run,
};
