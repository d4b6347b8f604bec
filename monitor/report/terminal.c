#include "report/terminal.h"

#include "base/io.h"
#include "os/child.h"
#include "os/kernel.h"

#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <termios.h>

enum {
	QUESTION_ROWS = 3,
	INTERRUPTED = -1,
};

static void put_question(const char *question, const char *const *choices)
{
	struct screen screen = screen_for(stderr);
	struct pen pen = pen_begin(&screen, STYLE_BOLD, "", "  ");

	pen_prose(&pen, "", question);
	pen_style(&pen, STYLE_PLAIN);
	for (; *choices; choices++) {
		scoped(drop_mem) char *label =
			xasprintf("[%c]%s%s", **choices, *choices + 1, choices[1] ? "," : ":");

		pen_word(&pen, " ", label);
	}
	fputc(' ', stderr);
}

/* All that arrived at once has to start one choice, so a paste or an arrow key chooses nothing. */
static const char *match_choice(char *typed, const char *const *choices)
{
	size_t len = strcspn(typed, "\r\n");

	if (typed[len + strspn(typed + len, "\r\n")])
		return NULL;
	typed[len] = '\0';
	for (; *choices; choices++) {
		if (len == 0 && streq(*choices, "no"))
			return *choices;
		if (len > 0 && skip_prefix(*choices, typed))
			return *choices;
	}
	return NULL;
}

static int read_choice(int signals, const char *const *choices)
{
	struct pollfd waits[] = { { STDIN_FILENO, POLLIN, 0 }, { signals, POLLIN, 0 } };

	for (;;) {
		char typed[256] = "";

		if (poll(waits, countof(waits), -1) < 0 || waits[1].revents)
			return INTERRUPTED;
		if (read(STDIN_FILENO, typed, sizeof(typed) - 1) <= 0 || *typed == CEOF)
			return 0;
		const char *choice = match_choice(typed, choices);

		if (choice) {
			fputs(choice, stderr);
			return *choice;
		}
	}
}

/* Blocks the signals that are not blocked yet, and returns a descriptor that shows them. */
static int divert_signals(sigset_t *old)
{
	sigset_t set;

	sigprocmask(SIG_SETMASK, NULL, old);
	sigfillset(&set);
	for (int number = 1; number < NSIG; number++)
		if (sigismember(old, number) == 1)
			sigdelset(&set, number);
	/* These two stop a background job before it has changed the terminal. */
	sigdelset(&set, SIGTTIN);
	sigdelset(&set, SIGTTOU);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return kernel_signal_fd(&set);
}

/* A signal waits until the terminal has been restored, and then has its usual effect. */
static int ask_once(const char *question, const char *const *choices)
{
	struct termios usual;
	sigset_t mask;
	int key = 0;

	if (tcdrain(STDIN_FILENO) < 0 || tcgetattr(STDIN_FILENO, &usual) < 0)
		return 0;
	scoped(drop_fd) int signals = divert_signals(&mask);
	struct termios keys = usual;

	keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	keys.c_cc[VMIN] = 1;
	keys.c_cc[VTIME] = 0;
	if (signals >= 0 && tcsetattr(STDIN_FILENO, TCSAFLUSH, &keys) == 0) {
		put_question(question, choices);
		key = read_choice(signals, choices);
		fputc('\n', stderr);
		tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
	}
	sigprocmask(SIG_SETMASK, &mask, NULL);
	return key;
}

int terminal_ask(const char *question, const char *const *choices)
{
	int key;

	fflush(stdout);
	do
		key = ask_once(question, choices);
	while (key == INTERRUPTED);
	return key;
}

/* The interrupt and quit keys are meant for the child. */
static int await_child(pid_t pid)
{
	struct sigaction ignore = { .sa_handler = SIG_IGN }, interrupt, quit;
	int status = 0;

	sigaction(SIGINT, &ignore, &interrupt);
	sigaction(SIGQUIT, &ignore, &quit);
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	sigaction(SIGINT, &interrupt, NULL);
	sigaction(SIGQUIT, &quit, NULL);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int terminal_run(const char *command, const char *argument, const char *dir, int in, int out,
		 struct error *err)
{
	/* With a trap the shell outlives a key that its command handles, as less does. */
	scoped(drop_mem) char *script = xasprintf("trap : INT QUIT; %s \"$@\"", command);
	const char *argv[] = { "sh", "-c", script, "sh", argument, NULL };
	posix_spawn_file_actions_t actions;
	pid_t pid;

	fflush(stdout);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
	posix_spawn_file_actions_addchdir_np(&actions, dir);
	int code = posix_spawn(&pid, "/bin/sh", &actions, NULL, (char **)argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	return code ? error_set(err, code, "cannot run %s", command) : await_child(pid);
}

void page_open(struct page *page, FILE *target)
{
	*page = (struct page){ .screen = screen_for(target) };
	if (!page->screen.width)
		return;
	page->target = target;
	page->screen.out = capture_begin(&page->capture).out;
}

bool page_fits(struct page *page)
{
	size_t rows = QUESTION_ROWS;

	if (!page->target || !page->screen.height)
		return true;
	struct str text = capture_text(&page->capture);

	for (size_t i = 0; i < text.len; i++)
		rows += text.data[i] == '\n';
	return rows <= page->screen.height;
}

/* Returns false if the text has still to be shown. */
static bool run_pager(struct str text, FILE *target)
{
	const char *pager = getenv("PAGER");
	scoped(drop_fd) int input = kernel_memory_file(text);
	struct error err;

	if (!pager)
		pager = "LESS=${LESS-FRX} less -R 2>/dev/null";
	if (!*pager || input < 0)
		return false;
	/* Not in the workspace, where a relative folder on PATH would find the writer's program. */
	int status = terminal_run(pager, NULL, "/", input, fileno(target), &err);

	/* The shell's statuses from there up mean that nothing was shown. */
	return status >= 0 && status < STATUS_CANNOT_RUN;
}

void page_close(struct page *page)
{
	if (page->target) {
		struct str text = capture_text(&page->capture);

		if (page_fits(page) || !run_pager(text, page->target))
			fwrite(text.data, 1, text.len, page->target);
	}
	page_discard(page);
}

void page_discard(struct page *page)
{
	capture_free(&page->capture);
	*page = (struct page){ 0 };
}
