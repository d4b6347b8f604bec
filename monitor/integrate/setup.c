/*
 * setup.c: what `hostgate setup` wants of each shell, service manager, editor and agent.
 *
 * An integration is a plan_ function. It only describes the files that it wants, and describes
 * the same ones for an undo. Comparing them with what is there, writing them and taking them away
 * again is left to edit.c. What is no edit, such as starting the service, is in setup_apply.
 */
#include "integrate/setup.h"

#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/shell.h"
#include "guard/program.h"
#include "guard/shims.h"
#include "integrate/agents.h"
#include "integrate/edit.h"
#include "report/terminal.h"

#define HEADING "# Made by `hostgate setup`, and removed by `hostgate setup --undo`.\n"
#define MOVED                                                                               \
	"hostgate: it is no longer in $__hostgate_bin, so this shell is not guarded; run: " \
	"hostgate setup"
#define UNIT "hostgate.service"
#define EXTENSION_ID "hostgate.hostgate"

enum {
	MAX_SHIPPED = 1 << 20 /* Bytes of the unit, or of the extension. */
};

static bool is_written(enum edit_need need)
{
	return need == NEED_CREATE || need == NEED_UPDATE;
}

static bool exists(const struct setup *setup, const char *folder, const char *name)
{
	return access(path_join(setup->arena, folder, name), F_OK) == 0;
}

/* Also true of a link to nothing. */
static bool has_name(const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0;
}

const char *folder_in(const char *variable, const char *usual)
{
	const char *value = variable ? getenv(variable) : NULL;

	return value && *value == '/' && !strchr(value, '\n') ? value : usual;
}

/* Writes each doubled character twice, and a backslash before each backslashed one. */
static const char *escape(struct arena *arena, const char *text, const char *doubled,
			  const char *backslashed)
{
	char *escaped = arena_alloc(arena, strlen(text) * 2 + 1), *end = escaped;

	for (; *text; text++) {
		if (strchr(doubled, *text))
			*end++ = *text;
		else if (strchr(backslashed, *text))
			*end++ = '\\';
		*end++ = *text;
	}
	return escaped;
}

static const char *shell_word(struct arena *arena, const char *text)
{
	scoped(buf_free) struct buf word = { 0 };

	text_shell(&word, text);
	return arena_strdup(arena, word.data);
}

/* Runs a command on the person's terminal. If it fails, the error ends with advice. */
static int run_tool(struct setup *setup, const char *command, const char *argument,
		    const char *advice)
{
	int status = terminal_run(command, argument, "/", STDIN_FILENO, STDOUT_FILENO, setup->err);

	if (status <= 0)
		return status;
	if (argument)
		command = arena_printf(setup->arena, "%s %s", command, argument);
	return error_say(setup->err, EIO, "`%s` failed%s", command, advice);
}

static const char *own_program(const struct setup *setup)
{
	return path_join(setup->arena, setup->dirs->bin, "hostgate");
}

/* The shims. */

static const char *shims_path(const struct setup *setup)
{
	return shims_folder(setup->dirs, setup->arena);
}

/* Shims that were there first are on a PATH of the person's own making, and so stay. */
static bool takes_shims_away(const struct setup *setup)
{
	return records_created(setup, shims_path(setup)) && has_name(shims_path(setup));
}

/* The state folder then outlives an undo anyway. */
static bool has_been_used(const struct setup *setup)
{
	return has_name(path_join(setup->arena, setup->dirs->state, "ledger.db"));
}

static void plan_shims(struct setup *setup)
{
	if (setup->undo && takes_shims_away(setup))
		vec_push(setup->arena, &setup->actions,
			 has_been_used(setup) ? "Replace the shims with links to the real tools"
					      : "Remove the shims");
	if (!setup->undo && !shims_exist(setup->dirs))
		vec_push(setup->arena, &setup->actions,
			 "Make a shim for each installed tool that the rules know");
}

static int update_shims(struct setup *setup)
{
	if (setup->undo && takes_shims_away(setup))
		return shims_remove(setup->dirs, has_been_used(setup), setup->err);
	if (setup->undo)
		return 0;
	shims_clear_links(setup->dirs);
	int status = records_mkdirs(setup, shims_path(setup));

	return status < 0 ? status : shims_make(setup->dirs, setup->policy, setup->err);
}

/* Shells. A loader says where hostgate is, and reads the shipped hook if that is there. */

/* The values of all agents' marks, in a row. */
static const char *expand_marks(const struct policy *policy, const char *before, const char *after,
				struct arena *arena)
{
	const char *text = "";

	for (size_t i = 0; policy && i < policy->agent_marks.len; i++) {
		const char *mark = policy->agent_marks.at[i];

		if (*mark && !mark[shell_name_len(mark)])
			text = arena_printf(arena, "%s%s%s%s", text, before, mark, after);
	}
	return text;
}

static const char *posix_loader(const struct dirs *dirs, const struct policy *policy,
				struct arena *arena)
{
	return arena_printf(arena,
			    HEADING "__hostgate_state=%s\n__hostgate_bin=%s\n__hostgate_data=%s\n"
				    "__hostgate_marks=%s\n"
				    "if [ -r \"$__hostgate_data/hooks/shell/hostgate.sh\" ]; then\n"
				    "\t. \"$__hostgate_data/hooks/shell/hostgate.sh\"\n"
				    "else\n"
				    "\tcase $- in *i*) echo \"" MOVED "\" >&2 ;; esac\n"
				    "fi\n",
			    shell_word(arena, dirs->state), shell_word(arena, dirs->bin),
			    shell_word(arena, dirs->data), expand_marks(policy, "${", "-}", arena));
}

static const char *fish_loader(const struct dirs *dirs, const struct policy *policy,
			       struct arena *arena)
{
	return arena_printf(
		arena,
		HEADING "set -g __hostgate_state '%s'\nset -g __hostgate_bin '%s'\n"
			"set -g __hostgate_data '%s'\n"
			"set -g __hostgate_marks \"%s\"\n"
			"if test -r $__hostgate_data/hooks/shell/hostgate.fish\n"
			"    source $__hostgate_data/hooks/shell/hostgate.fish\n"
			"else if status is-interactive\n"
			"    echo \"" MOVED "\" >&2\n"
			"end\n",
		escape(arena, dirs->state, "", "'\\"), escape(arena, dirs->bin, "", "'\\"),
		escape(arena, dirs->data, "", "'\\"), expand_marks(policy, "$", "", arena));
}

const char *setup_missing_program(const struct dirs *dirs, struct arena *arena)
{
	scoped(buf_free) struct buf loader = { 0 };
	const char *label = "\n__hostgate_bin=";
	struct error ignored;

	if (io_load(&loader, path_join(arena, dirs->state, "init.sh"), MAX_SHIPPED, &ignored) < 0)
		return NULL;
	const char *line = strstr(buf_str(&loader).data, label);

	if (!line)
		return NULL;
	line += strlen(label);
	const char *bin = arena_copy(arena, line, strcspn(line, "\n"));

	if (*bin == '\'')
		bin = text_replace(arena_copy(arena, bin + 1, strlen(bin + 1) - (bin[1] != '\0')),
				   "'\\''", "'", arena);
	return access(path_join(arena, bin, "hostgate"), X_OK) == 0 ? NULL : bin;
}

/* The line goes by "~", and does nothing without its file, so dotfiles can be shared. */
static const char *loading_line(struct setup *setup, const char *file)
{
	const char *relative = path_within(file, setup->home);
	const char *word = shell_word(setup->arena, relative ? relative : file);

	if (relative)
		word = arena_printf(setup->arena, "~/%s", word);
	return arena_printf(setup->arena, "[ ! -r %s ] || . %s " SETUP_MARK, word, word);
}

/* An undo looks at every shell's files, since the shell may have been uninstalled. */
static bool is_used(struct setup *setup, const char *shell, const char *its_file)
{
	return setup->undo || has_name(its_file) || program_is_installed(shell);
}

static void plan_bash(struct setup *setup, const char *line)
{
	/* Bash reads the first of these that exists, so a new one could hide a later one. */
	static const char *const profiles[] = { ".bash_profile", ".bash_login", ".profile" };
	const char *rc = path_join(setup->arena, setup->home, ".bashrc");

	if (is_used(setup, "bash", rc))
		edit_plan(setup, EDIT_LINE, rc, line, "bash");
	for (size_t i = 0; i < countof(profiles); i++) {
		const char *profile = path_join(setup->arena, setup->home, profiles[i]);
		bool chosen = access(profile, F_OK) == 0 || i == countof(profiles) - 1;

		if (chosen || setup->undo)
			edit_plan(setup, EDIT_LINE, profile, line, "logins");
		if (chosen && !setup->undo)
			return;
	}
}

static void plan_zsh(struct setup *setup, const char *line)
{
	const char *folder = folder_in("ZDOTDIR", setup->home);
	const char *rc = path_join(setup->arena, folder, ".zshrc");

	if (!is_used(setup, "zsh", rc))
		return;
	edit_plan(setup, EDIT_LINE, rc, line, "zsh");
	edit_plan(setup, EDIT_LINE, path_join(setup->arena, folder, ".zprofile"), line,
		  "zsh logins");
}

static int plan_shells(struct setup *setup)
{
	const struct dirs *dirs = setup->dirs;
	const char *hook = path_join(setup->arena, dirs->data, "hooks/shell/hostgate.sh");
	const char *init = path_join(setup->arena, dirs->state, "init.sh");
	const char *fish_folder = path_join(setup->arena, setup->config_home, "fish");

	if (!setup->undo && access(hook, R_OK) < 0)
		return error_set(setup->err, errno, "cannot read %s", hook);
	edit_plan(setup, EDIT_FILE, init, posix_loader(dirs, setup->policy, setup->arena),
		  "shims first on PATH, a notice at the prompt, completions");
	plan_bash(setup, loading_line(setup, init));
	plan_zsh(setup, loading_line(setup, init));
	if (is_used(setup, "fish", fish_folder))
		edit_plan(setup, EDIT_FILE,
			  path_join(setup->arena, fish_folder, "conf.d/hostgate.fish"),
			  fish_loader(dirs, setup->policy, setup->arena), "fish");
	if (!setup->undo && !shims_are_first(dirs))
		vec_push(setup->arena, &setup->advice,
			 "New shells are guarded. For programs that the desktop starts, log in "
			 "again.");
	return 0;
}

/* systemd: the desktop session's PATH, and the watcher's unit. */

static void plan_session(struct setup *setup)
{
	const char *shims = escape(setup->arena, shims_path(setup), "$", "\"\\");

	/* The name has to sort after 99-environment.conf, which sets PATH outright. */
	edit_plan(setup, EDIT_FILE,
		  path_join(setup->arena, setup->config_home, "environment.d/99-hostgate.conf"),
		  arena_printf(setup->arena, HEADING "PATH=\"%s:${PATH}\"\n", shims),
		  "shims for desktop sessions");
}

/* A running user manager has made this folder. */
static bool has_manager(const struct setup *setup)
{
	const char *runtime = getenv("XDG_RUNTIME_DIR");

	return runtime && *runtime == '/' && exists(setup, runtime, "systemd");
}

static const char *unit_path(const struct setup *setup, const char *name)
{
	return arena_printf(setup->arena, "%s/systemd/user/%s", setup->config_home, name);
}

/* The shipped unit with this copy's paths. The manager may not have the XDG variables. */
static int unit_text(struct setup *setup, const char **out)
{
	scoped(buf_free) struct buf shipped = { 0 };
	const struct dirs *dirs = setup->dirs;
	struct arena *arena = setup->arena;
	const char *file = path_join(arena, dirs->data, "systemd/" UNIT);
	int status = io_load(&shipped, file, MAX_SHIPPED, setup->err);

	if (status < 0)
		return status;
	const char *body = strstr(buf_str(&shipped).data, "[Unit]");
	const char *start = body ? strstr(body, "\nExecStart=") : NULL;

	if (!start)
		return error_say(setup->err, EINVAL, "%s has no ExecStart", file);
	*out = arena_printf(arena,
			    HEADING "# To change a setting, run: systemctl --user edit hostgate\n\n"
				    "%.*s\nExecStart=\"%s/hostgate\" watch\n"
				    "Environment=\"XDG_STATE_HOME=%s\" \"XDG_CONFIG_HOME=%s\"%s",
			    (int)(start - body), body, escape(arena, dirs->bin, "%", "\"\\"),
			    escape(arena, path_dir(arena, dirs->state), "%", "\"\\"),
			    escape(arena, setup->config_home, "%", "\"\\"),
			    strchrnul(start + 1, '\n'));
	return 0;
}

static int plan_service(struct setup *setup)
{
	const char *text = NULL;

	if (!setup->undo && !has_manager(setup)) {
		vec_push(setup->arena, &setup->advice,
			 "There is no systemd user session here, so nothing starts the watcher. "
			 "In another terminal, and from your session's start-up, run: hostgate "
			 "watch");
		return 0;
	}
	/* An undo can go by the records alone. */
	int status = unit_text(setup, &text);

	if (status < 0 && !setup->undo)
		return status;
	enum edit_need need =
		edit_plan(setup, EDIT_FILE, unit_path(setup, UNIT), text, "the watcher's service");

	/* As `systemctl enable` would, but so that an undo needs no running manager. */
	edit_plan(setup, EDIT_LINK, unit_path(setup, "default.target.wants/" UNIT), "../" UNIT,
		  "starts it at login");
	if (is_written(need))
		vec_push(setup->arena, &setup->actions, "Start the watcher");
	if (need == NEED_REMOVE && has_manager(setup))
		vec_push(setup->arena, &setup->actions, "Stop the watcher");
	return 0;
}

static int systemctl(struct setup *setup, const char *words)
{
	return run_tool(setup, arena_printf(setup->arena, "systemctl --user %s", words), NULL,
			". For the cause, see: journalctl --user -u hostgate");
}

static int stop_service(struct setup *setup)
{
	if (!has_manager(setup) || edit_need_of(setup, unit_path(setup, UNIT)) != NEED_REMOVE)
		return 0;
	return systemctl(setup, "stop " UNIT);
}

static int start_service(struct setup *setup)
{
	enum edit_need need = edit_need_of(setup, unit_path(setup, UNIT));
	bool changed = is_written(need) || need == NEED_REMOVE;

	if (!has_manager(setup))
		return 0;
	int status = changed ? systemctl(setup, "daemon-reload") : 0;

	if (status < 0 || setup->undo)
		return status;
	return systemctl(setup, changed ? "restart " UNIT : "start " UNIT);
}

/* Vim and Neovim. */

/* A Vim that is built without scripting skips all from "if" to "endif". */
static void plan_vim_plugin(struct setup *setup, const char *parent, const char *folder,
			    const char *purpose)
{
	struct arena *arena = setup->arena;
	const char *shipped = path_join(arena, setup->dirs->data, "hooks/editors/hostgate.vim");
	const char *plugin = escape(arena, shipped, "'", "");
	const char *loader = arena_printf(arena,
					  "\"%s"
					  "if filereadable('%s')\n"
					  "\tlet g:hostgate_program = '%s'\n"
					  "\texecute 'source' fnameescape('%s')\n"
					  "endif\n",
					  &HEADING[1], plugin,
					  escape(arena, own_program(setup), "'", ""), plugin);

	edit_plan(setup, EDIT_FILE,
		  arena_printf(arena, "%s/%s/plugin/hostgate.vim", parent, folder), loader,
		  purpose);
}

static void plan_vim(struct setup *setup)
{
	const char *home = setup->home, *config = setup->config_home;
	/* Vim uses the config folder only if the vimrc is there and nowhere else. */
	bool moved = exists(setup, config, "vim/vimrc") && !exists(setup, home, ".vimrc") &&
		     !exists(setup, home, ".vim/vimrc");

	if (program_is_installed("vim") || program_is_installed("gvim"))
		plan_vim_plugin(setup, moved ? config : home, moved ? "vim" : ".vim",
				"approves your own saves in Vim");
	if (program_is_installed("nvim") || exists(setup, config, "nvim"))
		plan_vim_plugin(setup, config, "nvim", "approves your own saves in Neovim");
}

/* VS Code and its forks. */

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
	const char *usual_data = path_join(setup->arena, setup->home, ".local/share");
	const char *const parents[] = { [IN_CONFIG] = setup->config_home,
					[IN_DATA] = folder_in("XDG_DATA_HOME", usual_data),
					[IN_HOME] = setup->home };

	return path_join(setup->arena, parents[fork->place], fork->folder);
}

static const char *vscode_settings(struct setup *setup)
{
	scoped(buf_free) struct buf text = { 0 };

	buf_adds(&text, "{\n    \"git.path\": ");
	text_json(&text, str_of(path_join(setup->arena, shims_path(setup), "git")));
	buf_adds(&text, ",\n    \"hostgate.path\": ");
	text_json(&text, str_of(own_program(setup)));
	buf_adds(&text, "\n}\n");
	return arena_strdup(setup->arena, text.data);
}

static const char *package_path(const struct setup *setup)
{
	return path_join(setup->arena, setup->dirs->data, "hostgate.vsix");
}

/* The editor keeps the extension. This file says which build of it the editor was given. */
static const char *receipt_path(const struct setup *setup, const struct fork *fork)
{
	return arena_printf(setup->arena, "%s/editors/%s", setup->dirs->state, fork->command);
}

static void plan_extension(struct setup *setup, const struct fork *fork)
{
	scoped(buf_free) struct buf package = { 0 };
	const char *text = NULL;

	if (!setup->undo) {
		if (io_load(&package, package_path(setup), MAX_SHIPPED, setup->err) < 0) {
			strings_add(
				setup->arena, &setup->advice,
				"The extension for VS Code has not been built. Run `make vsix`, "
				"install again, and repeat this.");
			return;
		}
		text = arena_printf(setup->arena, HEADING "%s\n",
				    record_digest(setup, buf_str(&package)));
	}
	enum edit_need need = edit_plan(setup, EDIT_FILE, receipt_path(setup, fork), text,
					"notes the extension's version");

	if (is_written(need) || need == NEED_REMOVE)
		vec_push(setup->arena, &setup->actions,
			 arena_printf(setup->arena, "Have %s %s hostgate's extension",
				      fork->command, setup->undo ? "uninstall" : "install"));
}

static bool has_command(const struct fork *fork)
{
	return fork->command && program_is_installed(fork->command);
}

static void plan_vscode(struct setup *setup)
{
	for (const struct fork *fork = forks; fork < forks + countof(forks); fork++) {
		const char *folder = fork_folder(setup, fork);
		bool installed = has_command(fork);

		if (installed || access(folder, F_OK) == 0)
			edit_plan(setup, EDIT_SETTINGS,
				  arena_printf(setup->arena, "%s/%s/settings.json", folder,
					       fork->scope),
				  vscode_settings(setup), "git.path and hostgate.path");
		if (installed)
			plan_extension(setup, fork);
	}
}

static int update_extension(struct setup *setup, const struct fork *fork)
{
	const char *receipt = receipt_path(setup, fork);
	const char *install =
		arena_printf(setup->arena, "%s --force --install-extension", fork->command);
	const char *uninstall =
		arena_printf(setup->arena, "%s --uninstall-extension", fork->command);
	enum edit_need need = edit_need_of(setup, receipt);

	if (need == NEED_REMOVE)
		return run_tool(setup, uninstall, EXTENSION_ID, "");
	if (!is_written(need))
		return 0;
	int status = run_tool(setup, install, package_path(setup), "");

	/* Without a receipt the next run tries again. */
	if (status < 0)
		unlink(receipt);
	return status;
}

/* Coding agents, which are to call `hostgate hook`. */

/* An agent that the desktop starts may have neither the shell's PATH nor its XDG variables. */
static const char *hook_command(struct setup *setup, const struct protocol *agent)
{
	struct arena *arena = setup->arena;
	const char *command = arena_printf(arena, "%s hook %s",
					   shell_word(arena, own_program(setup)), agent->name);

	if (folder_in("XDG_STATE_HOME", NULL))
		command = arena_printf(arena, "%s --state %s", command,
				       shell_word(arena, setup->dirs->state));
	if (protocol_flag(agent, "/blocks-on-failure"))
		command = arena_printf(arena, "%s || true", command);
	return command;
}

static int plugin_text(const char **out, struct setup *setup, const char *name, const char *command)
{
	scoped(buf_free) struct buf shipped = { 0 };
	scoped(buf_free) struct buf quoted = { 0 };
	struct arena *arena = setup->arena;
	const char *file = arena_printf(arena, "%s/hooks/agents/%s", setup->dirs->data, name);
	int status = io_load(&shipped, file, MAX_SHIPPED, setup->err);

	if (status < 0)
		return status;
	text_json(&quoted, str_of(command));
	*out = text_replace(arena_strdup(arena, buf_str(&shipped).data), "\"{command}\"",
			    quoted.data, arena);
	return 0;
}

static int plan_agent(struct setup *setup, const struct protocol *agent)
{
	const char *plugin = protocol_text(agent, "/plugin"), *text = NULL;
	const char *advice = protocol_text(agent, "/advice");
	const char *command = hook_command(setup, agent);
	int status = 0;

	if (plugin)
		status = plugin_text(&text, setup, plugin, command);
	else
		text = protocol_fill(agent, "/settings",
				     (const char *const[]){ "{command}", command, NULL });
	if (status < 0)
		return status;
	enum edit_need need = edit_plan(setup, plugin ? EDIT_FILE : EDIT_HOOKS,
					agent_hook_file(agent, setup->home), text,
					arena_printf(setup->arena, "tells %s what is held",
						     protocol_text(agent, "/title")));

	if (advice && is_written(need))
		vec_push(setup->arena, &setup->advice, advice);
	return 0;
}

/* A call of the hook as it was says nothing of the hook as it is now. */
static int forget_calls(struct setup *setup)
{
	struct protocols all = { 0 };
	int status = protocols_load(&all, setup->dirs, setup->arena, setup->err);

	vec_each (agent, &all)
		if (edit_need_of(setup, agent_hook_file(agent, setup->home)) != NEED_NOTHING)
			agent_forget_calls(agent, setup->dirs->state);
	return status;
}

static int plan_agents(struct setup *setup)
{
	struct protocols all = { 0 };
	int status = protocols_load(&all, setup->dirs, setup->arena, setup->err);

	vec_each (agent, &all)
		if (status == 0 && agent_is_installed(agent, setup->home))
			status = plan_agent(setup, agent);
	return status;
}

static int find_home(struct setup *setup)
{
	const struct dirs *dirs = setup->dirs;
	const char *home = getenv("HOME");

	if (!home || *home != '/')
		return error_say(setup->err, ENOENT, "HOME is not set to an absolute path");
	setup->home = path_clean(setup->arena, home);
	setup->config_home = path_dir(setup->arena, dirs->config);

	const char *const places[] = { dirs->state, dirs->bin, dirs->config, setup->home };

	for (size_t i = 0; i < countof(places); i++)
		if (strpbrk(places[i], ":\n\r"))
			return error_say(setup->err, EINVAL,
					 "%s has a colon or a line break, which PATH cannot hold",
					 places[i]);
	return 0;
}

int setup_plan(struct setup *setup)
{
	int status = find_home(setup);

	if (status == 0)
		status = records_load(setup);
	if (status == 0)
		status = plan_shells(setup);
	if (status != 0)
		return status;
	plan_shims(setup);
	plan_session(setup);
	status = plan_service(setup);
	if (status < 0)
		return status;
	plan_vim(setup);
	plan_vscode(setup);
	if (!setup->undo)
		return plan_agents(setup);
	/* Agents go by the records alone. And an earlier run may have had other shells or
	 * variables. */
	vec_each (record, &setup->undo_records)
		if (record->kind != EDIT_FOLDER)
			edit_plan(setup, record->kind, record->path, NULL, NULL);
	return 0;
}

/* Keeps the message of a failure. Returns whether there was one. */
static bool note_failure(struct setup *setup, int status)
{
	if (status < 0)
		vec_push(setup->arena, &setup->failures,
			 arena_strdup(setup->arena, setup->err->text));
	return status < 0;
}

void setup_apply(struct setup *setup)
{
	bool all_edited = true;

	note_failure(setup, update_shims(setup));
	note_failure(setup, stop_service(setup));
	note_failure(setup, forget_calls(setup));
	vec_each (edit, &setup->edits)
		if (note_failure(setup, edit_apply(setup, edit)))
			all_edited = false;
	note_failure(setup, start_service(setup));
	for (const struct fork *fork = forks; fork < forks + countof(forks); fork++)
		if (has_command(fork))
			note_failure(setup, update_extension(setup, fork));
	/* The records stay while another try could need them. */
	if (setup->undo && all_edited)
		note_failure(setup, records_remove(setup));
}
