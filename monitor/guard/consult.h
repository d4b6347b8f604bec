/*
 * consult.h: having the daemon's scan answer for a command, which then need not make its own.
 *
 * The daemon only says what its scan shows. The verdict is still the command's, from the ledger.
 * Any doubt on either side gives no answer, and the command scans for itself.
 */
#ifndef GUARD_CONSULT_H
#define GUARD_CONSULT_H

#include "guard/judge.h"

/* What a command has read from a file, and is going to rely on. */
struct claim {
	const char *path;
	struct image image;
};

struct claims {
	VEC(struct claim);
};

struct consultation {
	const struct command_reads *reads;
	struct claims claims; /* Each has to be the version that the daemon has judged. */
	bool lists;	      /* The pending changes are to be shown, so their ids have to last. */
	seal_progress *progress;
};

/*
 * As judge_reach with a seal: the daemon reconciles and reads the command's files again, and the
 * installed trees among them are checked here. Returns false if there is no answer.
 */
must_check bool consult_reach(struct reach *out, struct workspace *workspace,
			      const struct consultation *consultation, struct arena *arena);

/*
 * Appends the files that a command reads, and those that could be held. Other versions of any
 * other file may come and go without harm to the command. Returns false if there is no answer.
 */
must_check bool consult_at_stake(struct strings *out, struct workspace *workspace,
				 const struct command_reads *reads, struct arena *arena);

/* A path, and what may come to be there. */
struct prospect {
	const char *path;
	enum file_kind kind;
	unsigned mode;
	bool minded;
};

struct prospects {
	VEC(struct prospect);
};

/* Sets minded as scan_minds does. With no answer all are. */
void consult_minds(struct prospects *prospects, struct workspace *workspace, struct arena *arena);

/* For the daemon: whether a request is one of these. Its second word is then a workspace's root. */
bool consult_is_request(const struct strings *words);
/* Returns the answer, for a workspace that events cover and that has caught up with them. */
struct strings consult_answer(const struct strings *words, struct workspace *workspace,
			      struct reconcile *how, struct arena *arena);

#endif
