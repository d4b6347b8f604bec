/* decision.h: what the commands that decide have in common. */
#ifndef CLI_DECISION_H
#define CLI_DECISION_H

#include "cli/cli.h"
#include "report/screen.h"

/*
 * Approves or rejects changes, having looked at their files again, since the person may have
 * taken a while. outcome is CHANGE_APPROVED or CHANGE_REJECTED.
 */
int decision_make(struct context *cx, struct workspace *workspace, enum change_state outcome,
		  const struct changes *changes, struct decision *decision);
/* Reconciles after a decision, and lets the daemon act on it. */
int decision_settle(struct context *cx, struct workspace *workspace);

/* Lists what was decided under a title such as "Approved", and what of it is still held. */
void decision_show(const struct screen *screen, const char *title, const struct changes *done);
/* Settles the open workspace, then prints what was decided and what is pending, as text or JSON. */
int decision_finish(struct context *cx, const char *title, const struct decision *decision);

/* Runs approve or reject. The words end with NULL. */
int decision_command(struct context *cx, enum change_state outcome, char **words);

#endif
