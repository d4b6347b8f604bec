#include "daemon/notify.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "daemon/desktop.h"
#include "formats/node.h"

#include <signal.h>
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
	bool has_button;
};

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
	scoped(arena_free) struct arena arena = { 0 };

	buf_resize(out, 0);
	add_markup(out, change->path);
	if (*change->key) {
		buf_adds(out, " (");
		add_markup(out, key_text(change->key, &arena));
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

void notify_init(struct notifier *notifier, struct log *log, const struct dirs *dirs,
		 const struct strings *roots)
{
	*notifier = (struct notifier){ .log = log,
				       .roots = roots,
				       .terminals = { .log = log, .dirs = dirs, .roots = roots } };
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

static void show(struct notifier *notifier, struct burst *burst, bool with_button)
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
	pid_t pid = desktop_notify(summary, body.data, with_button ? "review=Review" : NULL,
				   ends[1], notifier->roots);

	close(ends[1]);
	burst->choice = ends[0];
	burst->sender = pid;
	burst->has_button = with_button;
	if (pid > 0)
		return;
	fail(notifier, pid == -ENOENT ? "notify-send is not installed" : strerror(-pid));
	take_down(burst);
}

int64_t notify_due(const struct notifier *notifier)
{
	int64_t due = terminal_due(&notifier->terminals);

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
		show(notifier, burst, true);
	}
	terminal_turn(&notifier->terminals, now);
}

static void hear_choice(struct notifier *notifier, struct burst *burst, int status)
{
	char choice[16] = "";

	/* A double click may be reported twice. */
	bool chosen = read(burst->choice, choice, sizeof(choice) - 1) > 0 &&
		      skip_prefix(choice, "review\n");

	burst->sender = 0;
	take_down(burst);
	if (chosen)
		terminal_open(&notifier->terminals, burst->root);
	else if (WIFEXITED(status) && status != 0 && burst->has_button)
		show(notifier, burst, false); /* Before 0.7.10, notify-send refuses --action. */
	else if (status != 0)
		fail(notifier, "notify-send failed; there may be no desktop");
}

void notify_reap(struct notifier *notifier)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		terminal_child_ended(&notifier->terminals, pid, status);
		for (struct burst *burst = notifier->bursts; burst; burst = burst->next)
			if (burst->sender == pid)
				hear_choice(notifier, burst, status);
	}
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
	terminal_close(&notifier->terminals);
	free(notifier->trouble);
}
