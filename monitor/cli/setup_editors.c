/* setup_editors.c: the steps for Vim and Neovim, and for VS Code and its forks. */
#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/setup.h"
#include "guard/shims.h"
#include "report/terminal.h"

#define EXTENSION_ID "hostgate.hostgate"

enum {
	MAX_PACKAGE = 1 << 20
};

static bool exists(const struct setup *setup, const char *folder, const char *name)
{
	return access(path_join(setup->arena, folder, name), F_OK) == 0;
}

static const char *own_program(const struct setup *setup)
{
	return path_join(setup->arena, setup->cx->dirs.bin, "hostgate");
}

/* Escapes text for Vim's single quotes. */
static const char *vim_text(struct arena *arena, const char *text)
{
	char *escaped = arena_alloc(arena, strlen(text) * 2 + 1);

	for (char *end = escaped; *text; *end++ = *text++)
		if (*text == '\'')
			*end++ = '\'';
	return escaped;
}

/* A Vim that is built without scripting skips all from "if" to "endif". */
static const char *vim_loader(struct setup *setup)
{
	struct arena *arena = setup->arena;
	const char *plugin = vim_text(
		arena, path_join(arena, setup->cx->dirs.data, "hooks/editors/hostgate.vim"));

	return arena_printf(arena,
			    "\"%s"
			    "if filereadable('%s')\n"
			    "\tlet g:hostgate_program = '%s'\n"
			    "\texecute 'source' fnameescape('%s')\n"
			    "endif\n",
			    &SETUP_HEADING[1], plugin, vim_text(arena, own_program(setup)), plugin);
}

static void want_vim_plugin(struct setup *setup, const char *parent, const char *folder,
			    const char *purpose)
{
	setup_want(setup, EDIT_FILE,
		   arena_printf(setup->arena, "%s/%s/plugin/hostgate.vim", parent, folder),
		   vim_loader(setup), purpose);
}

static int plan_vim(struct setup *setup)
{
	const char *home = setup->home, *config = setup->config_home;
	/* Vim uses the config folder only if the vimrc is there and nowhere else. */
	bool moved = exists(setup, config, "vim/vimrc") && !exists(setup, home, ".vimrc") &&
		     !exists(setup, home, ".vim/vimrc");

	if (setup_is_installed(setup, "vim") || setup_is_installed(setup, "gvim"))
		want_vim_plugin(setup, moved ? config : home, moved ? "vim" : ".vim",
				"approves your own saves in Vim");
	if (setup_is_installed(setup, "nvim") || exists(setup, config, "nvim"))
		want_vim_plugin(setup, config, "nvim", "approves your own saves in Neovim");
	return 0;
}

const struct setup_step vim_step = { .plan = plan_vim };

/* A server reads the settings that name programs only from its "Machine" folder. */
static const struct fork {
	const char *command; /* NULL if it has none to install an extension with. */
	enum {
		IN_CONFIG,
		IN_DATA,
		IN_HOME
	} place;
	const char *folder, *scope;
} forks[] = {
	{ "code", IN_CONFIG, "Code", "User" },
	{ "code-insiders", IN_CONFIG, "Code - Insiders", "User" },
	{ "code-oss", IN_CONFIG, "Code - OSS", "User" },
	{ "codium", IN_CONFIG, "VSCodium", "User" },
	{ "cursor", IN_CONFIG, "Cursor", "User" },
	{ "kiro", IN_CONFIG, "Kiro", "User" },
	{ "positron", IN_CONFIG, "Positron", "User" },
	{ "windsurf", IN_CONFIG, "Windsurf", "User" },
	{ "code-server", IN_DATA, "code-server", "Machine" },
	{ NULL, IN_HOME, ".vscode-server/data", "Machine" },
	{ NULL, IN_HOME, ".cursor-server/data", "Machine" },
};

static const char *fork_folder(const struct setup *setup, const struct fork *fork)
{
	const char *data = getenv("XDG_DATA_HOME");

	if (!data || *data != '/' || strchr(data, '\n'))
		data = path_join(setup->arena, setup->home, ".local/share");
	const char *const parents[] = {
		[IN_CONFIG] = setup->config_home, [IN_DATA] = data, [IN_HOME] = setup->home
	};

	return path_join(setup->arena, parents[fork->place], fork->folder);
}

static const char *vscode_settings(struct setup *setup)
{
	scoped(buf_free) struct buf text = { 0 };
	const char *shims = shims_folder(&setup->cx->dirs, setup->arena);

	buf_adds(&text, "{\n    \"git.path\": ");
	text_json(&text, str_of(path_join(setup->arena, shims, "git")));
	buf_adds(&text, ",\n    \"hostgate.path\": ");
	text_json(&text, str_of(own_program(setup)));
	buf_adds(&text, "\n}\n");
	return arena_strdup(setup->arena, text.data);
}

static const char *package_path(const struct setup *setup)
{
	return path_join(setup->arena, setup->cx->dirs.data, "hostgate.vsix");
}

/* The editor keeps the extension. This file says which build of it the editor was given. */
static const char *receipt_path(const struct setup *setup, const struct fork *fork)
{
	return arena_printf(setup->arena, "%s/editors/%s", setup->cx->dirs.state, fork->command);
}

static void plan_extension(struct setup *setup, const struct fork *fork)
{
	scoped(buf_free) struct buf package = { 0 };
	const char *receipt = receipt_path(setup, fork), *text = NULL;
	struct error cause;

	if (!setup->undo && io_load(&package, package_path(setup), MAX_PACKAGE, &cause) < 0) {
		strings_add(
			setup->arena, &setup->advice,
			"The extension for VS Code has not been built. Run `make vsix`, install "
			"again, and repeat this.");
		return;
	}
	if (!setup->undo)
		text = arena_printf(setup->arena, SETUP_HEADING "%s\n",
				    setup_hex(setup, buf_str(&package)));
	setup_want(setup, EDIT_FILE, receipt, text, "notes the extension's version");
	enum edit_need need = setup_need(setup, receipt);

	if (need == NEED_CREATE || need == NEED_UPDATE || need == NEED_REMOVE)
		vec_push(setup->arena, &setup->actions,
			 arena_printf(setup->arena, "Have %s %s hostgate's extension",
				      fork->command, setup->undo ? "uninstall" : "install"));
}

static bool has_command(struct setup *setup, const struct fork *fork)
{
	return fork->command && setup_is_installed(setup, fork->command);
}

static int plan_vscode(struct setup *setup)
{
	for (const struct fork *fork = forks; fork < forks + countof(forks); fork++) {
		const char *folder = fork_folder(setup, fork);
		bool installed = has_command(setup, fork);

		if (installed || access(folder, F_OK) == 0)
			setup_want(setup, EDIT_SETTINGS,
				   arena_printf(setup->arena, "%s/%s/settings.json", folder,
						fork->scope),
				   vscode_settings(setup), "git.path and hostgate.path");
		if (installed)
			plan_extension(setup, fork);
	}
	return 0;
}

static int run_fork(struct setup *setup, const struct fork *fork, const char *option,
		    const char *argument)
{
	const char *command = arena_printf(setup->arena, "%s %s", fork->command, option);

	fflush(stdout);
	int status =
		terminal_run(command, argument, "/", STDIN_FILENO, STDOUT_FILENO, &setup->cx->err);

	if (status > 0)
		return error_say(&setup->cx->err, EIO, "`%s %s` failed", command, argument);
	return status;
}

static int update_extension(struct setup *setup, const struct fork *fork)
{
	const char *receipt = receipt_path(setup, fork);
	enum edit_need need = setup_need(setup, receipt);

	if (need == NEED_REMOVE)
		return run_fork(setup, fork, "--uninstall-extension", EXTENSION_ID);
	if (need != NEED_CREATE && need != NEED_UPDATE)
		return 0;
	int status = run_fork(setup, fork, "--force --install-extension", package_path(setup));

	/* Without a receipt the next run tries again. */
	if (status < 0)
		unlink(receipt);
	return status;
}

static int update_extensions(struct setup *setup)
{
	int failure = 0;

	for (const struct fork *fork = forks; fork < forks + countof(forks); fork++) {
		int status = has_command(setup, fork) ? update_extension(setup, fork) : 0;

		failure = status < 0 ? status : failure;
	}
	return failure;
}

const struct setup_step vscode_step = { .plan = plan_vscode, .after = update_extensions };
