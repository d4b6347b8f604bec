/*
 * notify.h: one desktop notification for each burst of holds in a workspace.
 *
 * It offers Review, which opens `hostgate review` in a terminal. It never offers Approve: one
 * line of text is too little to decide on, and whoever reaches the bus could press the button.
 */
#ifndef DAEMON_NOTIFY_H
#define DAEMON_NOTIFY_H

#include "daemon/log.h"
#include "daemon/terminal.h"

struct notifier {
	struct log *log;
	const struct strings *roots; /* Of every workspace. */
	struct burst *bursts;
	struct terminals terminals;
	char *trouble;
};

/* It borrows all that it is given. */
void notify_init(struct notifier *notifier, struct log *log, const struct dirs *dirs,
		 const struct strings *roots);
void notify_hold(struct notifier *notifier, const char *root, const struct change *change);
/* The enforcer has stopped a program. This is shown at once, in place of any holds. */
void notify_refusal(struct notifier *notifier, const char *root, const char *program,
		    const char *why);
/* Whether a workspace has a notification that is due or shown, and taking that back. */
bool notify_is_open(struct notifier *notifier, const char *root);
void notify_withdraw(struct notifier *notifier, const char *root);
/* When the next notification is due, and showing those that are. */
int64_t notify_due(const struct notifier *notifier);
void notify_turn(struct notifier *notifier, int64_t now);
/* Collects the children that have ended, and acts on what the person chose. */
void notify_reap(struct notifier *notifier);
/* Takes down what is still shown. */
void notify_close(struct notifier *notifier);

#endif
