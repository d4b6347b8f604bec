/*
 * A launch has two steps, each a child that the main loop waits for without blocking.
 *
 * First busctl asks the user's service manager for its environment. A unit may start before the
 * desktop has told the manager its display, and may outlive that desktop, so what the daemon
 * inherited says little about where the person clicked.
 *
 * Then the terminals are tried in turn. Their exit statuses do not tell whether a window opened:
 * some hand the work to a server and end at once, and some pass on their command's status. So the
 * script in the window removes a file as its first act. The same file takes the terminal's
 * complaints, for the log.
 */
#include "daemon/terminal.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "daemon/desktop.h"
#include "formats/format.h"

#include <assert.h>
#include <signal.h>
#include <sys/wait.h>

enum {
	MANAGER_SECONDS = 5, /* For the service manager to answer. */
	WINDOW_SECONDS = 15, /* For a terminal to start its command. */
	MAX_OUTPUT = 1 << 20,
	MAX_COMPLAINT = 300,
};

/* In the order in which they are tried. TERMINAL goes first. */
static const struct terminal {
	const char *program;
	const char *option; /* Comes before the command, unless it is NULL. */
} known[] = {
	{ "xdg-terminal-exec", NULL },
	{ "x-terminal-emulator", "-e" },
	{ "ptyxis", "--" },
	{ "gnome-terminal", "--" },
	{ "kgx", "--" },
	{ "konsole", "-e" },
	{ "xfce4-terminal", "-x" },
	{ "mate-terminal", "-x" },
	{ "alacritty", "-e" },
	{ "kitty", NULL },
	{ "foot", NULL },
	{ "xterm", "-e" },
};

/* These describe one desktop, so they are never mixed from two sources. */
static const char *const of_the_display[] = { "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
					      "XDG_CURRENT_DESKTOP", "XDG_SESSION_TYPE" };
/* For these the daemon's own values win, since the person may have set them for it. */
static const char *const preferences[] = { "TERMINAL", "VISUAL", "EDITOR", "XDG_CONFIG_DIRS",
					   "XDG_DATA_DIRS" };

struct launch {
	struct launch *next;
	struct arena arena;
	const char *root;
	struct strings environment; /* The terminal's. */
	struct {
		VEC(struct terminal);
	} candidates;
	size_t tried; /* How many of them. While it is 0, the child is busctl. */
	bool any_installed;
	pid_t child; /* Or 0. */
	int output;  /* A file with what the child has said, or -1. */
	const char *output_path;
	int64_t due;
};

/* Returns a variable's value in a list of NAME=VALUE, or NULL if it is unset or empty. */
static const char *value_in(const struct strings *environment, const char *name)
{
	vec_each (variable, environment) {
		const char *rest = skip_prefix(*variable, name);

		if (rest && *rest == '=')
			return rest[1] ? rest + 1 : NULL;
	}
	return NULL;
}

static bool has_display(const struct strings *environment)
{
	return value_in(environment, "DISPLAY") || value_in(environment, "WAYLAND_DISPLAY");
}

/* Makes a variable as it is in another environment, even if that means unsetting it. */
static void take_variable(struct launch *launch, const struct strings *from, const char *name)
{
	struct arena *arena = &launch->arena;
	const char *prefix = arena_printf(arena, "%s=", name), *value = value_in(from, name);
	struct strings variables = { 0 };

	vec_each (variable, &launch->environment)
		if (!skip_prefix(*variable, prefix))
			vec_push(arena, &variables, *variable);
	if (value)
		vec_push(arena, &variables, arena_printf(arena, "%s%s", prefix, value));
	launch->environment = variables;
}

static bool output_is_removed(const struct launch *launch)
{
	struct stat st;

	return fstat(launch->output, &st) == 0 && st.st_nlink == 0;
}

static void drop_output(struct launch *launch)
{
	if (launch->output < 0)
		return;
	if (!output_is_removed(launch))
		unlink(launch->output_path);
	close(take_fd(&launch->output));
}

static int new_output(const struct terminals *terminals, struct launch *launch)
{
	char *path = arena_printf(&launch->arena, "%s/run/window-XXXXXX", terminals->dirs->state);

	drop_output(launch);
	launch->output_path = path;
	launch->output = mkostemp(path, O_CLOEXEC | O_APPEND);
	return launch->output < 0 ? -errno : 0;
}

/* Empty if it cannot be read. */
static struct str read_output(struct launch *launch)
{
	scoped(buf_free) struct buf text = { 0 };

	if (lseek(launch->output, 0, SEEK_SET) < 0 ||
	    io_read(&text, launch->output, MAX_OUTPUT) < 0)
		return str_of("");
	return str_copy(&launch->arena, buf_str(&text));
}

static void finish(struct terminals *terminals, struct launch *launch)
{
	struct launch **link = &terminals->launches;

	while (*link != launch)
		link = &(*link)->next;
	*link = launch->next;
	drop_output(launch);
	arena_free(&launch->arena);
	free(launch);
}

static void give_up(struct terminals *terminals, struct launch *launch, const char *reason)
{
	log_say(terminals->log, "error", launch->root,
		"Review could not open a terminal: %s. To review, run there: hostgate review",
		reason);
	/* The person is waiting for a window, and is not reading the log. */
	desktop_notify("hostgate could not open a terminal",
		       "Run hostgate review in the workspace. The watcher's log has the reason.",
		       NULL, -1, terminals->roots);
	finish(terminals, launch);
}

static const char *why_none_opened(const struct launch *launch)
{
	if (!launch->any_installed)
		return "none is installed that hostgate knows. Set TERMINAL to yours";
	if (!has_display(&launch->environment))
		return "neither DISPLAY nor WAYLAND_DISPLAY is set. Have your desktop run "
		       "\"systemctl --user import-environment DISPLAY WAYLAND_DISPLAY XAUTHORITY\"";
	return "each that was tried has failed. Set TERMINAL to one that works";
}

static pid_t start_terminal(const struct terminals *terminals, struct launch *launch,
			    const struct terminal *terminal)
{
	struct arena *arena = &launch->arena;
	struct strings argv = { 0 };

	/* The workspace is only its folder, since some terminals give these words to a shell. */
	vec_push(arena, &argv, terminal->program);
	if (terminal->option)
		vec_push(arena, &argv, terminal->option);
	vec_push(arena, &argv, "/bin/sh");
	vec_push(arena, &argv, path_join(arena, terminals->dirs->data, "hooks/desktop/review"));
	vec_push(arena, &argv, path_join(arena, terminals->dirs->bin, "hostgate"));
	vec_push(arena, &argv, launch->output_path);
	vec_push(arena, &argv, NULL);
	return desktop_start(&(struct desktop_program){ argv.at, launch->root, -1, launch->output,
							terminals->roots, &launch->environment });
}

static void try_next_terminal(struct terminals *terminals, struct launch *launch)
{
	int status = access(launch->root, X_OK) < 0 ? -errno : new_output(terminals, launch);

	if (status < 0) {
		give_up(terminals, launch, strerror(-status));
		return;
	}
	while (launch->tried < launch->candidates.len) {
		const struct terminal *terminal = &launch->candidates.at[launch->tried++];
		bool is_chosen = launch->tried == 1 && launch->candidates.len > countof(known);
		pid_t pid = start_terminal(terminals, launch, terminal);

		launch->any_installed |= pid != -ENOENT;
		if (pid > 0) {
			launch->child = pid;
			launch->due = clock_steady() + WINDOW_SECONDS * SECOND;
			return;
		}
		if (pid != -ENOENT || is_chosen)
			log_say(terminals->log, "note", launch->root, "Cannot start %s: %s.",
				terminal->program, strerror(-pid));
	}
	give_up(terminals, launch, why_none_opened(launch));
}

static void start_terminals(struct terminals *terminals, struct launch *launch)
{
	struct terminal chosen = { value_in(&launch->environment, "TERMINAL"), "-e" };

	if (chosen.program) {
		for (size_t i = 0; i < countof(known); i++)
			if (streq(known[i].program, path_base(chosen.program)))
				chosen.option = known[i].option;
		vec_push(&launch->arena, &launch->candidates, chosen);
	}
	for (size_t i = 0; i < countof(known); i++)
		vec_push(&launch->arena, &launch->candidates, known[i]);
	try_next_terminal(terminals, launch);
}

/* The answer is {"type": "as", "data": ["NAME=VALUE", ...]}. */
static void hear_manager(struct launch *launch)
{
	struct strings theirs = { 0 };
	struct node *answer;
	struct error ignored;

	if (format_find("json")->read(&answer, read_output(launch), &launch->arena, &ignored) < 0)
		return;
	const struct node *data = node_child(answer, str_of("data"));

	if (!data)
		return;
	node_each (item, data)
		if (item->type == NODE_STRING)
			vec_push(&launch->arena, &theirs, item->text.data);
	if (has_display(&theirs))
		for (size_t i = 0; i < countof(of_the_display); i++)
			take_variable(launch, &theirs, of_the_display[i]);
	for (size_t i = 0; i < countof(preferences); i++)
		if (!value_in(&launch->environment, preferences[i]))
			take_variable(launch, &theirs, preferences[i]);
}

void terminal_open(struct terminals *terminals, const char *root)
{
	static const char *const ask[] = { "busctl",
					   "--user",
					   "--json=short",
					   "get-property",
					   "org.freedesktop.systemd1",
					   "/org/freedesktop/systemd1",
					   "org.freedesktop.systemd1.Manager",
					   "Environment",
					   NULL };
	struct launch *launch = xcalloc(1, sizeof(*launch));

	*launch = (struct launch){ .next = terminals->launches,
				   .output = -1,
				   .due = clock_steady() + MANAGER_SECONDS * SECOND };
	terminals->launches = launch;
	launch->root = arena_strdup(&launch->arena, root);
	for (char **variable = environ; *variable; variable++)
		vec_push(&launch->arena, &launch->environment, *variable);
	pid_t pid = new_output(terminals, launch);

	if (pid == 0)
		pid = desktop_start(&(struct desktop_program){ ask, "/", launch->output, -1,
							       terminals->roots, NULL });
	/* With no systemd, the daemon's own environment is all that there is. */
	if (pid > 0)
		launch->child = pid;
	else
		start_terminals(terminals, launch);
}

/* Logs what became of the terminal that was tried last, and what it said. */
static void log_failure(const struct terminals *terminals, struct launch *launch, const char *what)
{
	assert(launch->tried > 0);
	struct arena *arena = &launch->arena;
	const char *said = text_replace(read_output(launch).data, "\n", " ", arena);

	log_say(terminals->log, "note", launch->root, "%s %s%s%s",
		launch->candidates.at[launch->tried - 1].program, what, *said ? ": " : ".",
		text_shorten(arena, said, MAX_COMPLAINT));
}

static void terminal_ended(struct terminals *terminals, struct launch *launch, int status)
{
	if (output_is_removed(launch)) {
		finish(terminals, launch);
		return;
	}
	/* A server may yet open the window. */
	if (status == 0)
		return;
	if (WIFSIGNALED(status))
		log_failure(
			terminals, launch,
			arena_printf(&launch->arena, "was ended by signal %d", WTERMSIG(status)));
	else
		log_failure(
			terminals, launch,
			arena_printf(&launch->arena, "failed with status %d", WEXITSTATUS(status)));
	try_next_terminal(terminals, launch);
}

void terminal_child_ended(struct terminals *terminals, pid_t pid, int status)
{
	struct launch *launch = terminals->launches;

	while (launch && launch->child != pid)
		launch = launch->next;
	if (!launch)
		return;
	launch->child = 0;
	if (launch->tried) {
		terminal_ended(terminals, launch, status);
		return;
	}
	if (status == 0)
		hear_manager(launch);
	start_terminals(terminals, launch);
}

int64_t terminal_due(const struct terminals *terminals)
{
	int64_t due = NEVER;

	for (const struct launch *launch = terminals->launches; launch; launch = launch->next)
		due = sooner(due, launch->due);
	return due;
}

static void stop_asking(const struct launch *launch)
{
	if (!launch->tried && launch->child > 0)
		kill(launch->child, SIGKILL);
}

static void run_out_of_patience(struct terminals *terminals, struct launch *launch)
{
	if (!launch->tried) {
		log_say(terminals->log, "note", launch->root,
			"systemd did not tell its display within %d seconds.", MANAGER_SECONDS);
		stop_asking(launch);
		start_terminals(terminals, launch);
	} else if (output_is_removed(launch)) {
		finish(terminals, launch);
	} else {
		/* No other is tried: this one may only be slow, and then there would be two. */
		log_failure(terminals, launch, "has not started the review");
		give_up(terminals, launch,
			arena_printf(&launch->arena, "none came up within %d seconds",
				     WINDOW_SECONDS));
	}
}

void terminal_turn(struct terminals *terminals, int64_t now)
{
	for (struct launch *launch = terminals->launches, *next; launch; launch = next) {
		next = launch->next;
		if (launch->due <= now)
			run_out_of_patience(terminals, launch);
	}
}

void terminal_close(struct terminals *terminals)
{
	while (terminals->launches) {
		stop_asking(terminals->launches);
		finish(terminals, terminals->launches);
	}
}
