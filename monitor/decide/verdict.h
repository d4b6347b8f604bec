/*
 * verdict.h: what happens to a change, and whether a command may run.
 *
 * Nothing in this folder reads a file, the clock or the ledger. Callers gather the facts, and all
 * of them ask here, so the watcher, the guard and the commands cannot disagree.
 */
#ifndef DECIDE_VERDICT_H
#define DECIDE_VERDICT_H

#include "decide/change.h"

enum profile {
	PROFILE_OBSERVE,
	PROFILE_DEFAULT,
	PROFILE_STRICT,
	PROFILE_CONTAIN, /* As the default, but builds and tests run in the sandbox. */
};

enum who {
	WHO_UNKNOWN,
	WHO_PERSON,
	WHO_AGENT,    /* The environment showed an agent at work. */
	WHO_UPSTREAM, /* It is from a commit that the person has chosen to trust. */
};

enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_REVIEW,
	EVIDENCE_INIT,
	EVIDENCE_COMMIT,
	EVIDENCE_EDIT,
	EVIDENCE_EDITOR,
	EVIDENCE_TYPED,
	EVIDENCE_COMMAND,
	EVIDENCE_BUILD,
	EVIDENCE_OVERLAP,
	EVIDENCE_HOOK,
	EVIDENCE_RUN,
	EVIDENCE_MERGE,
	EVIDENCE_PAST,
	EVIDENCE_FOLLOWED,
	EVIDENCE_PULL,
	EVIDENCE_CLONE,
	EVIDENCE_IMPLIED,
	EVIDENCE_MIGRATED,
	EVIDENCE_KERNEL,
};

/* Who stands behind a change or an approval, and how that is known. Zeroed, nobody does. */
struct provenance {
	enum who who;
	enum evidence evidence;
	const char *detail; /* Such as the command or the commit. Or NULL. */
};

/* Ledgers store these names. The parsers return -1 for an unknown one. */
const char *profile_name(enum profile profile);
int profile_parse(const char *name);
const char *who_name(enum who who);
int who_parse(const char *name);
const char *evidence_name(enum evidence evidence);
int evidence_parse(const char *name);
/* For people: "in a review". */
const char *evidence_text(enum evidence evidence);
/* Whether an approval on this evidence also says who made the change, as a review does not. */
bool evidence_names_author(enum evidence evidence);
/* For people: "agent, in the sandbox: DETAIL", or just "unknown". */
const char *provenance_text(const struct provenance *provenance, struct arena *arena);
/* Who made a change, by what has been attached to it or else by its hint. */
struct provenance change_provenance(const struct change *change);
/* The history's word for an approval on this evidence: "approved", "trusted" or "adopted". */
const char *evidence_verb(enum evidence evidence);

/* What the scan says of a change. */
struct change_facts {
	enum action action; /* Its rule's or its caller's. */
	enum trigger trigger;
	bool immovable; /* A folder, a mere callee, or a deletion with no place to go back to. */
	bool malformed; /* Its file has a format, but cannot be read by key. */
	bool in_git_folder; /* So git does not track it. */
	bool tightens;	    /* The approved value allows more than this one. */
	bool tidies;	    /* It is the approved text, less the blanks at the ends of its lines. */
	bool unseen; /* It is a link to where the writer can write, and the enforcer sees no open.
		      */
};

enum exemption {
	EXEMPTION_NONE,
	EXEMPTION_IGNORED,	/* It lies in an ignored folder. */
	EXEMPTION_PAUSED,	/* The workspace is. */
	EXEMPTION_UNREGISTERED, /* init has yet to ask. */
};

struct situation {
	enum profile profile;
	enum exemption exemption;
	struct provenance provenance;
	bool git_busy; /* A git that the guard did not start seems to be at work. */
	bool ordered;  /* The person has just rejected it, or undone its approval. */
};

enum timing {
	TAKE_NEVER,
	TAKE_AFTER_GIT,
	TAKE_NOW,
};

enum reason {
	REASON_RULE,
	REASON_STRICT,
	REASON_UNSEEN,
	REASON_REJECTED,
	REASON_ORDERED,
	REASON_IMMOVABLE,
	REASON_TIGHTENS,
	REASON_TIDIES,
	REASON_PREEXISTING,
	REASON_IGNORED,
	REASON_PAUSED,
	REASON_PERSON,
	REASON_OBSERVING,
	REASON_UNREGISTERED,
	REASON_GIT_BUSY,
};

struct verdict {
	enum action action; /* What it is listed as, and what the guard goes by. */
	enum timing take;   /* Whether it goes to quarantine. */
	enum reason reason;
	/* It would go there but for the situation, so no version with it is safe to put back. */
	bool unsafe;
};

struct verdict decide_change(const struct change_facts *facts, const struct change_history *history,
			     const struct situation *situation);
/* Whether a verdict that leaves a change in place can end with no write and no command. */
bool verdict_may_lapse(const struct verdict *verdict);
/* One word for programs, and a clause for people that follows "because". */
const char *reason_name(enum reason reason);
const char *reason_text(enum reason reason);

/* What becomes of the outputs of the person's command. */
enum adoption_verdict {
	ADOPT_AT_ONCE,
	ADOPT_ASK,
	ADOPT_ASK_FOR_AGENT, /* Ask, since an agent may have written them. */
};

enum adoption_verdict decide_adoption(enum profile profile, bool agent_at_work);

/* What is known of a change that git is about to bring in. */
struct arrival {
	bool by_person; /* The git command is theirs. */
	bool in_past;	/* It is as a commit of the project's past has it. */
	bool copied;	/* Git takes single files or changes from there, and the tree stays here. */
	bool followed;	/* It is as a commit of a followed branch has it. */
	bool forward;	/* That commit is the branch's latest, or is being merged. */
	bool refused;	/* The person has rejected it, or ended its approval. */
	enum change_kind kind;
};

/* How far it is accepted with no review. From the least to the most. */
enum standing {
	STANDING_NONE,
	STANDING_LENT, /* For as long as it stays in place. */
	STANDING_LASTING,
};

enum standing decide_arrival(const struct arrival *arrival);

/* How one pending change stands to a command that is about to run. */
struct encounter {
	const struct change *change;
	bool read;     /* The command reads it, directly or through calls. */
	bool run;      /* It is the very hook that git is calling. */
	bool written;  /* It is among the outputs that the command would have approved. */
	bool replaced; /* It is such an output, and nothing of it will be left. */
	bool recorded; /* The command would take its file into an index or a history. */
	bool cleaned;  /* It could not be stored, and the command would remove its renamed file. */
	/* A guarded installer above the command has written it, and is to have it approved. */
	bool being_adopted;
	bool by_agent; /* The command has an agent's mark. Gates protect the person's commands. */
	/* It is a merge conflict, which no tool will load and which git is needed to resolve. */
	bool conflict;
	/* Refusing would only make its file unreadable, and a tool is less safe without that. */
	bool safeguard;
};

struct encounters {
	VEC(struct encounter);
};

/* From the mildest to the gravest. */
enum blocker {
	BLOCKER_NONE,
	BLOCKER_RECORDED, /* The stand-in would be recorded in the place of a held change. */
	BLOCKER_CLEANED,  /* The only copy of a held change would be removed. */
	BLOCKER_PENDING,
	BLOCKER_CONTESTED,
};

struct command_verdict {
	enum blocker blocker;	/* The gravest. */
	struct changes changes; /* Those that are in the way. */
	bool refused;		/* In the observe profile, they are only reported. */
};

/* looks says that the command goes ahead while what it reads is in quarantine. */
struct command_verdict decide_command(const struct encounters *encounters, bool looks,
				      enum profile profile, struct arena *arena);

enum containment {
	CONTAIN_NEVER,
	CONTAIN_IF_CHOSEN,
	CONTAIN_ALWAYS,
};

/* Whether a command runs in the sandbox. verdict is NULL until it has been judged. */
enum containment decide_containment(enum profile profile, bool containable,
				    const struct command_verdict *verdict);

#endif
