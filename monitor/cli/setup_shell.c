/* setup_shell.c: the steps that make the shims, and put them on the PATH of each shell. */
#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/setup.h"
#include "guard/program.h"
#include "guard/shims.h"

static bool exists(const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0;
}

static const char *shims_path(const struct setup *setup)
{
	return shims_folder(&setup->cx->dirs, setup->arena);
}

/* Shims that were there first are on a PATH of the person's own making, and so stay. */
static bool takes_shims_away(const struct setup *setup)
{
	return record_created(setup, shims_path(setup)) && exists(shims_path(setup));
}

/* The state folder then outlives an undo anyway. */
static bool has_been_used(const struct setup *setup)
{
	return exists(path_join(setup->arena, setup->cx->dirs.state, "ledger.db"));
}

static int plan_shims(struct setup *setup)
{
	if (setup->undo && takes_shims_away(setup))
		vec_push(setup->arena, &setup->actions,
			 has_been_used(setup) ? "Replace the shims with links to the real tools"
					      : "Remove the shims");
	if (!setup->undo && !shims_exist(&setup->cx->dirs))
		vec_push(setup->arena, &setup->actions,
			 "Make a shim for each installed tool that the rules know");
	return setup->undo ? 0 : cli_policy(setup->cx);
}

static int update_shims(struct setup *setup)
{
	struct context *cx = setup->cx;

	if (setup->undo)
		return takes_shims_away(setup)
			       ? shims_remove(&cx->dirs, has_been_used(setup), &cx->err)
			       : 0;
	shims_clear_links(&cx->dirs);
	int status = record_folders(setup, shims_path(setup));

	if (status == 0)
		status = shims_make(&cx->dirs, cx->policy, &cx->err);
	return status < 0 ? status : 0;
}

const struct setup_step shims_step = { .plan = plan_shims, .before = update_shims };

bool setup_is_installed(struct setup *setup, const char *program)
{
	struct strings folders = { 0 };

	io_search_path(&folders, setup->arena);
	vec_each (folder, &folders)
		if (program_is_real(path_join(setup->arena, *folder, program)))
			return true;
	return false;
}

/* An undo looks at every shell's files, since the shell may have been uninstalled. */
static bool is_used(struct setup *setup, const char *shell, const char *its_file)
{
	return setup->undo || exists(its_file) || setup_is_installed(setup, shell);
}

static void quote_fish(struct buf *out, const char *text)
{
	buf_addc(out, '\'');
	for (; *text; text++)
		buf_printf(out, "%s%c", strchr("'\\", *text) ? "\\" : "", *text);
	buf_addc(out, '\'');
}

/* How one shell language says where hostgate is, and reads the shipped hook if that is there. */
struct dialect {
	const char *set, *equals, *load;
	void (*quote)(struct buf *out, const char *text);
};

static const struct dialect posix = {
	"",
	"=",
	"if [ -r \"$__hostgate_data/hooks/shell/hostgate.sh\" ]; then\n"
	"\t. \"$__hostgate_data/hooks/shell/hostgate.sh\"\n"
	"fi\n",
	text_shell,
};

static const struct dialect fish = {
	"set -g ",
	" ",
	"if test -r $__hostgate_data/hooks/shell/hostgate.fish\n"
	"    source $__hostgate_data/hooks/shell/hostgate.fish\n"
	"end\n",
	quote_fish,
};

static const char *loader(struct setup *setup, const struct dialect *dialect)
{
	const struct dirs *dirs = &setup->cx->dirs;
	const char *const values[][2] = { { "state", dirs->state },
					  { "bin", dirs->bin },
					  { "data", dirs->data } };
	scoped(buf_free) struct buf text = { 0 };

	buf_adds(&text, SETUP_HEADING);
	for (size_t i = 0; i < countof(values); i++) {
		buf_printf(&text, "%s__hostgate_%s%s", dialect->set, values[i][0], dialect->equals);
		dialect->quote(&text, values[i][1]);
		buf_addc(&text, '\n');
	}
	buf_adds(&text, dialect->load);
	return arena_strdup(setup->arena, text.data);
}

/* The line goes by "~", and does nothing without its file, so dotfiles can be shared. */
static const char *loading_line(struct setup *setup, const char *file)
{
	scoped(buf_free) struct buf word = { 0 };
	const char *relative = path_within(file, setup->home);

	buf_adds(&word, relative ? "~/" : "");
	text_shell(&word, relative ? relative : file);
	return arena_printf(setup->arena, "[ ! -r %s ] || . %s " SETUP_MARK, word.data, word.data);
}

static void plan_bash(struct setup *setup, const char *line)
{
	/* Bash reads the first of these that exists, so a new one could hide a later one. */
	static const char *const profiles[] = { ".bash_profile", ".bash_login", ".profile" };
	const char *rc = path_join(setup->arena, setup->home, ".bashrc");

	if (is_used(setup, "bash", rc))
		setup_want(setup, EDIT_LINE, rc, line, "bash");
	for (size_t i = 0; i < countof(profiles); i++) {
		const char *profile = path_join(setup->arena, setup->home, profiles[i]);
		bool chosen = access(profile, F_OK) == 0 || i == countof(profiles) - 1;

		if (chosen || setup->undo)
			setup_want(setup, EDIT_LINE, profile, line, "logins");
		if (chosen && !setup->undo)
			return;
	}
}

static void plan_zsh(struct setup *setup, const char *line)
{
	const char *folder = getenv("ZDOTDIR");

	folder = folder && *folder == '/' && !strchr(folder, '\n') ? folder : setup->home;
	const char *rc = path_join(setup->arena, folder, ".zshrc");

	if (!is_used(setup, "zsh", rc))
		return;
	setup_want(setup, EDIT_LINE, rc, line, "zsh");
	setup_want(setup, EDIT_LINE, path_join(setup->arena, folder, ".zprofile"), line,
		   "zsh logins");
}

static int plan_shells(struct setup *setup)
{
	const struct dirs *dirs = &setup->cx->dirs;
	const char *hook = path_join(setup->arena, dirs->data, "hooks/shell/hostgate.sh");
	const char *init = path_join(setup->arena, dirs->state, "init.sh");
	const char *fish_folder = path_join(setup->arena, setup->config_home, "fish");

	if (!setup->undo && access(hook, R_OK) < 0)
		return error_set(&setup->cx->err, errno, "cannot read %s", hook);
	setup_want(setup, EDIT_FILE, init, loader(setup, &posix),
		   "shims first on PATH, a notice at the prompt, completions");
	plan_bash(setup, loading_line(setup, init));
	plan_zsh(setup, loading_line(setup, init));
	if (is_used(setup, "fish", fish_folder))
		setup_want(setup, EDIT_FILE,
			   path_join(setup->arena, fish_folder, "conf.d/hostgate.fish"),
			   loader(setup, &fish), "fish");
	if (!setup->undo && !shims_are_first(dirs))
		vec_push(setup->arena, &setup->advice,
			 "New shells are guarded. For programs that the desktop starts, log in "
			 "again.");
	return 0;
}

const struct setup_step shell_step = { .plan = plan_shells };
