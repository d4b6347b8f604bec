/* setup_systemd.c: the steps for the desktop session's PATH, and for the watcher's unit. */
#include "base/io.h"
#include "base/path.h"
#include "cli/setup.h"
#include "guard/shims.h"
#include "report/terminal.h"

#define UNIT "hostgate.service"

enum {
	MAX_UNIT = 64 * 1024
};

/* Escapes text for double quotes. Writing sigil twice keeps it from being expanded. */
static const char *escape(struct arena *arena, const char *text, char sigil)
{
	char *escaped = arena_alloc(arena, strlen(text) * 2 + 1);

	for (char *end = escaped; *text; *end++ = *text++)
		if (*text == sigil || *text == '"' || *text == '\\')
			*end++ = *text == sigil ? sigil : '\\';
	return escaped;
}

static int plan_session(struct setup *setup)
{
	const char *shims = escape(setup->arena, shims_folder(&setup->cx->dirs, setup->arena), '$');

	/* The name has to sort after 99-environment.conf, which sets PATH outright. */
	setup_want(setup, EDIT_FILE,
		   path_join(setup->arena, setup->config_home, "environment.d/99-hostgate.conf"),
		   arena_printf(setup->arena, SETUP_HEADING "PATH=\"%s:${PATH}\"\n", shims),
		   "shims for desktop sessions");
	return 0;
}

const struct setup_step session_step = { .plan = plan_session };

/* A running user manager has made this folder. */
static bool has_manager(const struct setup *setup)
{
	const char *runtime = getenv("XDG_RUNTIME_DIR");

	return runtime && *runtime == '/' &&
	       access(path_join(setup->arena, runtime, "systemd"), F_OK) == 0;
}

static const char *unit_path(const struct setup *setup, const char *name)
{
	return arena_printf(setup->arena, "%s/systemd/user/%s", setup->config_home, name);
}

/* The shipped unit with this copy's paths. The manager may not have the XDG variables. */
static int unit_text(struct setup *setup, const char **out)
{
	scoped(buf_free) struct buf shipped = { 0 };
	const struct dirs *dirs = &setup->cx->dirs;
	struct arena *arena = setup->arena;
	const char *file = path_join(arena, dirs->data, "systemd/" UNIT);
	int status = io_load(&shipped, file, MAX_UNIT, &setup->cx->err);

	if (status < 0)
		return status;
	const char *body = strstr(buf_str(&shipped).data, "[Unit]");
	const char *start = body ? strstr(body, "\nExecStart=") : NULL;

	if (!start)
		return error_say(&setup->cx->err, EINVAL, "%s has no ExecStart", file);
	*out = arena_printf(arena,
			    SETUP_HEADING
			    "# To change a setting, run: systemctl --user edit hostgate\n\n"
			    "%.*s\nExecStart=\"%s/hostgate\" watch\n"
			    "Environment=\"XDG_STATE_HOME=%s\" \"XDG_CONFIG_HOME=%s\"%s",
			    (int)(start - body), body, escape(arena, dirs->bin, '%'),
			    escape(arena, path_dir(arena, dirs->state), '%'),
			    escape(arena, setup->config_home, '%'), strchrnul(start + 1, '\n'));
	return 0;
}

static int plan_service(struct setup *setup)
{
	const char *text = NULL;

	if (!setup->undo && !has_manager(setup)) {
		vec_push(setup->arena, &setup->advice,
			 "There is no systemd user session here, so nothing starts the watcher. "
			 "Have your session's start-up run: hostgate watch");
		return 0;
	}
	/* An undo can go by the record alone. */
	int status = unit_text(setup, &text);

	if (status < 0 && !setup->undo)
		return status;
	setup_want(setup, EDIT_FILE, unit_path(setup, UNIT), text, "the watcher's service");
	/* As `systemctl enable` would, but so that an undo needs no running manager. */
	setup_want(setup, EDIT_LINK, unit_path(setup, "default.target.wants/" UNIT), "../" UNIT,
		   "starts it at login");
	enum edit_need need = setup_need(setup, unit_path(setup, UNIT));

	if (need == NEED_CREATE || need == NEED_UPDATE)
		vec_push(setup->arena, &setup->actions, "Start the watcher");
	if (need == NEED_REMOVE && has_manager(setup))
		vec_push(setup->arena, &setup->actions, "Stop the watcher");
	return 0;
}

static int systemctl(struct setup *setup, const char *words)
{
	const char *command = arena_printf(setup->arena, "systemctl --user %s", words);
	int status = terminal_run(command, NULL, "/", STDIN_FILENO, STDOUT_FILENO, &setup->cx->err);

	if (status > 0)
		return error_say(&setup->cx->err, EIO,
				 "`%s` failed. For the cause, see: journalctl --user -u hostgate",
				 command);
	return status;
}

static int stop_service(struct setup *setup)
{
	if (!has_manager(setup) || setup_need(setup, unit_path(setup, UNIT)) != NEED_REMOVE)
		return 0;
	return systemctl(setup, "stop " UNIT);
}

static int start_service(struct setup *setup)
{
	enum edit_need need = setup_need(setup, unit_path(setup, UNIT));
	bool changed = need == NEED_CREATE || need == NEED_UPDATE || need == NEED_REMOVE;

	if (!has_manager(setup))
		return 0;
	int status = changed ? systemctl(setup, "daemon-reload") : 0;

	if (status < 0 || setup->undo)
		return status;
	return systemctl(setup, changed ? "restart " UNIT : "start " UNIT);
}

const struct setup_step service_step = { plan_service, stop_service, start_service };
