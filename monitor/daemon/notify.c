#include "daemon/notify.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "base/text.h"

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#define GATHER (250 * MILLISECOND) /* From a burst's first hold to its notification. */
#define LULL (2 * SECOND)	   /* Without a hold, ends a burst. */
#define LONGEST (60 * SECOND)	   /* So that a steady trickle cannot hide what comes later. */
#define BETWEEN_REFUSALS (10 * SECOND)

enum {
	MAX_QUOTED = 160 /* Bytes of one text from a workspace. */
};

/* A workspace's latest burst. */
struct burst {
	struct burst *next;
	char *root;
	int64_t began, latest, due;
	size_t holds;
	struct buf first;   /* Describes the first hold, as markup. */
	struct buf refusal; /* Likewise the last program that was stopped, until that is shown. */
	int64_t refused;    /* When one last was. */
	/* The notify-send that shows it, or 0, and the pipe on which that names the choice. */
	pid_t sender;
	int choice;
};

/* The terminals to try, each with the option that comes before a command. */
static const char *const terminals[][2] = {
	{ "xdg-terminal-exec", NULL },
	{ "x-terminal-emulator", "-e" },
	{ "ptyxis", "--" },
	{ "gnome-terminal", "--" },
	{ "konsole", "-e" },
	{ "xterm", "-e" },
};

/* One of the desktop's programs. None is started that a writer could have supplied. */
struct helper {
	const char *const *argv; /* Ends with NULL. The first is a name, or an absolute path. */
	const char *cwd;
	int output;		     /* Becomes its standard output, unless it is -1. */
	const struct strings *roots; /* Nothing in these folders is run, or left on its PATH. */
};

static bool is_within(const char *path, const struct strings *roots)
{
	vec_each (root, roots)
		if (path_within(path, *root))
			return true;
	return false;
}

/* Whether a path exists, and neither it nor any folder on the way to it leads into a root. */
static bool is_safe(const char *path, const struct strings *roots, struct arena *arena)
{
	if (*path != '/')
		return false;
	for (; !streq(path, "/"); path = path_dir(arena, path)) {
		scoped(drop_mem) char *real = realpath(path, NULL);

		if (!real || is_within(real, roots))
			return false;
	}
	return true;
}

static struct strings safe_folders(const struct strings *roots, struct arena *arena)
{
	const char *path = getenv("PATH");
	char *rest = arena_strdup(arena, path ? path : "/usr/bin:/bin");
	struct strings folders = { 0 };

	for (const char *entry; (entry = strsep(&rest, ":"));) {
		const char *folder = path_clean(arena, entry);

		if (is_safe(folder, roots, arena))
			strings_add(arena, &folders, folder);
	}
	/* An empty PATH would mean the current folder. */
	strings_add(arena, &folders, "/usr/bin");
	return folders;
}

static const char *find_program(const struct helper *helper, const struct strings *folders,
				struct arena *arena)
{
	vec_each (folder, folders) {
		const char *path = path_clean(arena, path_join(arena, *folder, helper->argv[0]));

		if (access(path, X_OK) == 0 && is_safe(path, helper->roots, arena))
			return path;
	}
	return NULL;
}

static char **environment(const struct strings *folders, struct arena *arena)
{
	struct strings variables = { 0 };
	const char *path = NULL;

	vec_each (folder, folders)
		path = arena_printf(arena, "%s%c%s", path ? path : "PATH", path ? ':' : '=',
				    *folder);
	vec_push(arena, &variables, path);
	for (char **variable = environ; *variable; variable++)
		if (!skip_prefix(*variable, "PATH=") && !skip_prefix(*variable, "NOTIFY_SOCKET="))
			vec_push(arena, &variables, *variable);
	vec_push(arena, &variables, NULL);
	return (char **)variables.at;
}

/* The daemon blocks some signals and ignores others, and a child would inherit both. */
static void reset_signals(posix_spawnattr_t *attributes)
{
	sigset_t none, all;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(attributes);
	posix_spawnattr_setsigmask(attributes, &none);
	posix_spawnattr_setsigdefault(attributes, &all);
	posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						     POSIX_SPAWN_SETSID);
}

/* Starts it, without a shell and in a session of its own. Returns its id or a negative errno. */
static pid_t helper_start(const struct helper *helper)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct strings folders = safe_folders(helper->roots, &arena);
	const char *program = find_program(helper, &folders, &arena);
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	pid_t pid;

	if (!program)
		return -ENOENT;
	reset_signals(&attributes);
	posix_spawn_file_actions_init(&files);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
	if (helper->output >= 0)
		posix_spawn_file_actions_adddup2(&files, helper->output, STDOUT_FILENO);
	posix_spawn_file_actions_addchdir_np(&files, helper->cwd);
	int code = posix_spawn(&pid, program, &files, &attributes, (char *const *)helper->argv,
			       environment(&folders, &arena));

	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return code ? -code : pid;
}

static void add_markup(struct buf *out, const char *text)
{
	scoped(buf_free) struct buf safe = { 0 };
	size_t len = strnlen(text, MAX_QUOTED);

	for (int back = 0; back < 3 && (text[len] & 0xc0) == 0x80 && len > 0; back++)
		len--;
	text_escape(&safe, (struct str){ text, len }, false);
	for (const char *c = buf_str(&safe).data; *c; c++) {
		if (*c == '&')
			buf_adds(out, "&amp;");
		else if (*c == '<' || *c == '>')
			buf_adds(out, *c == '<' ? "&lt;" : "&gt;");
		else if (*c == '\\')
			buf_adds(out, "\\\\"); /* notify-send would turn \074 into "<". */
		else
			buf_addc(out, *c);
	}
	buf_adds(out, text[len] ? "..." : "");
}

static void describe(struct buf *out, const struct change *change)
{
	buf_resize(out, 0);
	add_markup(out, change->path);
	if (*change->key) {
		buf_adds(out, " (");
		add_markup(out, change->key);
		buf_addc(out, ')');
	}
	buf_addc(out, ' ');
	add_markup(out, change->kind == CHANGE_DELETED ? "was deleted" : change->says);
}

static struct burst *burst_for(struct notifier *notifier, const char *root)
{
	struct burst *burst = notifier->bursts;

	while (burst && !streq(burst->root, root))
		burst = burst->next;
	if (burst)
		return burst;
	burst = xcalloc(1, sizeof(*burst));
	*burst = (struct burst){
		.next = notifier->bursts, .root = xstrdup(root), .due = NEVER, .choice = -1
	};
	notifier->bursts = burst;
	return burst;
}

void notify_hold(struct notifier *notifier, const char *root, const struct change *change)
{
	struct burst *burst = burst_for(notifier, root);
	int64_t now = clock_steady();

	if (!burst->holds || now - burst->latest > LULL || now - burst->began > LONGEST) {
		burst->began = now;
		burst->due = now + GATHER;
		burst->holds = 0;
		describe(&burst->first, change);
	}
	burst->latest = now;
	burst->holds++;
}

void notify_refusal(struct notifier *notifier, const char *root, const char *program,
		    const char *why)
{
	struct burst *burst = burst_for(notifier, root);
	int64_t now = clock_steady();

	/* An editor that keeps starting its build must not bury the desktop. */
	if (burst->refused && now - burst->refused < BETWEEN_REFUSALS)
		return;
	burst->refused = burst->due = now;
	buf_resize(&burst->refusal, 0);
	add_markup(&burst->refusal, program);
	buf_adds(&burst->refusal, " was stopped, since ");
	add_markup(&burst->refusal, why);
}

static void take_down(struct burst *burst)
{
	/* On SIGINT notify-send closes its notification. */
	if (burst->sender > 0)
		kill(burst->sender, SIGINT);
	drop_fd(&burst->choice);
	burst->sender = 0;
	burst->choice = -1;
}

bool notify_is_open(struct notifier *notifier, const char *root)
{
	const struct burst *burst = burst_for(notifier, root);

	return burst->holds && !burst->refusal.len && (burst->due != NEVER || burst->sender > 0);
}

void notify_withdraw(struct notifier *notifier, const char *root)
{
	struct burst *burst = burst_for(notifier, root);

	take_down(burst);
	burst->holds = 0;
	burst->due = NEVER;
}

static void fail(struct notifier *notifier, const char *cause)
{
	if (notifier->trouble && streq(notifier->trouble, cause))
		return;
	free(notifier->trouble);
	notifier->trouble = xstrdup(cause);
	log_say(notifier->log, "note", NULL, "No desktop notification: %s. See --no-notify.",
		cause);
}

static void show(struct notifier *notifier, struct burst *burst)
{
	scoped(drop_mem) char *summary =
		burst->refusal.len ? xstrdup("hostgate stopped a program")
				   : xasprintf("hostgate held %zu change%s", burst->holds,
					       burst->holds == 1 ? "" : "s");
	scoped(buf_free) struct buf body = { 0 };
	int ends[2];

	buf_adds(&body, "In ");
	add_markup(&body, burst->root);
	if (burst->refusal.len)
		buf_printf(&body, ": %s", burst->refusal.data);
	else
		buf_printf(&body, ": %s%s", burst->first.data,
			   burst->holds > 1 ? ", and more" : "");
	buf_adds(&body, ".\nTo review, run there: hostgate review");
	buf_resize(&burst->refusal, 0);
	take_down(burst);
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0) {
		fail(notifier, strerror(errno));
		return;
	}
	const char *argv[] = { "notify-send",
			       "--app-name=hostgate",
			       "--icon=security-medium",
			       "--action=review=Review",
			       "--",
			       summary,
			       body.data,
			       NULL };
	pid_t pid = helper_start(&(struct helper){ argv, "/", ends[1], notifier->roots });

	close(ends[1]);
	burst->choice = ends[0];
	burst->sender = pid;
	if (pid > 0)
		return;
	fail(notifier, pid == -ENOENT ? "notify-send is not installed" : strerror(-pid));
	take_down(burst);
}

int64_t notify_due(const struct notifier *notifier)
{
	int64_t due = NEVER;

	for (const struct burst *burst = notifier->bursts; burst; burst = burst->next)
		due = sooner(due, burst->due);
	return due;
}

void notify_turn(struct notifier *notifier, int64_t now)
{
	for (struct burst *burst = notifier->bursts; burst; burst = burst->next) {
		if (burst->due > now)
			continue;
		burst->due = NEVER;
		show(notifier, burst);
	}
}

static bool open_terminal(struct notifier *notifier, const char *root, const char *terminal,
			  const char *option)
{
	scoped(drop_mem) char *self = xasprintf("%s/hostgate", notifier->bin);
	const char *with[] = { terminal, option, self, "review", NULL };
	const char *without[] = { terminal, self, "review", NULL };

	return helper_start(
		       &(struct helper){ option ? with : without, root, -1, notifier->roots }) > 0;
}

static void open_review(struct notifier *notifier, const char *root)
{
	const char *chosen = getenv("TERMINAL");

	if (chosen && *chosen && open_terminal(notifier, root, chosen, "-e"))
		return;
	for (size_t i = 0; i < countof(terminals); i++)
		if (open_terminal(notifier, root, terminals[i][0], terminals[i][1]))
			return;
	log_say(notifier->log, "error", root, "No terminal could be opened there. Set TERMINAL.");
}

static void hear_choice(struct notifier *notifier, struct burst *burst, int status)
{
	char choice[16] = "";

	/* A double click may be reported twice. */
	if (read(burst->choice, choice, sizeof(choice) - 1) > 0 && skip_prefix(choice, "review\n"))
		open_review(notifier, burst->root);
	else if (status != 0)
		fail(notifier, "notify-send failed; there may be no desktop");
	burst->sender = 0;
	take_down(burst);
}

void notify_reap(struct notifier *notifier)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
		for (struct burst *burst = notifier->bursts; burst; burst = burst->next)
			if (burst->sender == pid)
				hear_choice(notifier, burst, status);
}

void notify_close(struct notifier *notifier)
{
	for (struct burst *burst; (burst = notifier->bursts);) {
		notifier->bursts = burst->next;
		take_down(burst);
		buf_free(&burst->first);
		buf_free(&burst->refusal);
		free(burst->root);
		free(burst);
	}
	free(notifier->trouble);
}
