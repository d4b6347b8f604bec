/* questions.h: answering the enforcer about opens in one workspace. */
#ifndef DAEMON_QUESTIONS_H
#define DAEMON_QUESTIONS_H

#include "daemon/marks.h"
#include "daemon/writers.h"

/* A process waits to open a file. It belongs to whoever has it, until that one answers. */
struct question {
	struct question *next;
	unsigned connection;
	uint64_t id;
	pid_t pid;
	enum open_purpose purpose;
	int64_t waited;
	bool repeated;
	int fd; /* The file. Only a handle if it is another user's. */
	/*
	 * In the workspace: where the file is, and what the process named if that differs. Or NULL.
	 */
	const char *path, *named;
	enum order_kind answer;
	struct arena arena;
};

/* Sends its answer and frees it. */
void question_end(struct question *question, struct link *link);

/* What a watched workspace keeps for the enforcer. */
struct enforcement {
	/* Under the shared lock. */
	bool wanted;		    /* Its profile does more than observe. */
	struct question *questions; /* For the next turn, oldest first. */
	unsigned complete;	    /* The connection on which all marks have been sent, or 0. */
	unsigned confirmed;	    /* Likewise, once the enforcer has read them. */
	int mark_error;		    /* Why one has failed on this connection, or 0. */

	/* Only for the worker whose turn it is. */
	struct question *taken;
	struct marks marks;
	struct writers writers;
	struct ancestors ancestors;
	struct {
		pid_t pid;
		struct digest change;
		int64_t time;
	} refused; /* The last that was announced. */
};

struct watched;

/* These four are called with the shared lock. */

/* Whether the workspace needs a turn. */
bool enforcement_is_due(const struct watched *watched);
/* Takes the questions. Returns true if there is a new connection, so all has to be marked again. */
bool enforcement_begin_turn(struct watched *watched);
void enforcement_end_turn(struct watched *watched);
/* Allows what still waits, and takes back the marks outside the given roots. */
void enforcement_stop(struct watched *watched, const struct strings *roots);

/* Judges the questions that were taken, and sends the refusals. */
void questions_judge(struct watched *watched);
/* Sends the other answers. A hold that is due comes between the two, so that git misses it. */
void questions_answer(struct watched *watched);

#endif
