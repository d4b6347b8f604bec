/*
 * enforcer.h: the messages between a user's daemon and hostgate-enforcer. Needs only libc.
 *
 * The socket is SOCK_SEQPACKET. Each packet is one message, with at most one descriptor. The daemon
 * gives orders, which all have one size, and the enforcer sends reports. Nothing here waits.
 */
#ifndef IPC_ENFORCER_H
#define IPC_ENFORCER_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ENFORCER_FOLDER "/run/hostgate"
#define ENFORCER_SOCKET ENFORCER_FOLDER "/enforcer.sock"

enum {
	ENFORCER_VERSION = 1,
	/* For each connection. */
	ENFORCER_MAX_MARKS = 65536,
	ENFORCER_MAX_UNREVIEWED = 4096,
	ENFORCER_MAX_WAITING =
		900, /* Each has a descriptor, of the 1024 that a session may have. */
};

struct inode_id {
	uint64_t device, inode;
};

static inline bool inode_id_eq(struct inode_id a, struct inode_id b)
{
	return a.device == b.device && a.inode == b.inode;
}

enum order_kind {
	/* These three come with a descriptor, and the others with none. */
	ORDER_MARK = 1, /* Ask about opens of this file, or of the files in this folder. */
	ORDER_MARK_TOP, /* Likewise, and about listing this folder and those in it. */
	ORDER_UNMARK,
	/* Whether to refuse a file while the daemon is silent. */
	ORDER_UNREVIEWED,
	ORDER_REVIEWED,
	/* Answers to a question. */
	ORDER_ALLOW,
	ORDER_ALLOW_STEADY, /* And have writers wait while the opener reads what was judged. */
	ORDER_ALLOW_VIEWER, /* And what that thread reads next, while it runs the same program. */
	ORDER_ALLOW_DATA, /* And any reading of that file, while it and the marks stay the same. */
	ORDER_REFUSE,
	ORDER_ASK_AGAIN, /* In a moment, once the earlier orders have taken effect. */
};

struct order {
	uint64_t kind;
	uint64_t id; /* The question's; or for a mark, any number, to be told back if it fails. */
	struct inode_id file;
};

enum report_kind {
	REPORT_WELCOME = 1, /* The first message. Its id is ENFORCER_VERSION. */
	REPORT_TURNED_AWAY, /* The only message. Its text says why. */
	REPORT_MARK_FAILED, /* Its code is an errno. */
	/*
	 * A process waits to open the file whose descriptor comes along. Its code is an
	 * open_purpose, and its text the name that the process gave, or "" if that is not known.
	 */
	REPORT_QUESTION,
};

enum open_purpose {
	OPEN_READ, /* Also if it cannot be told. */
	OPEN_WRITE,
	OPEN_UPDATE, /* To read and write. */
	OPEN_EXECUTE,
};

struct report {
	uint64_t id;
	int32_t kind, code;
	int32_t pid;
	int32_t waited_ms, repeats; /* How long it has waited, and how often it was put off. */
	int32_t folder; /* The process's descriptor at which a relative name starts, or AT_FDCWD. */
	char text[PATH_MAX];
};

/* Sending returns 0 or a negative errno. fd is -1 for none, and stays the caller's. */
int order_send(int socket, const struct order *order, int fd);
int report_send(int socket, const struct report *report, int fd);

/*
 * These fail with -EAGAIN if nothing is waiting, -EPIPE at the end, and -EBADMSG for what is no
 * such message. On success *fd is the caller's to close, or -1.
 */
int order_receive(int socket, struct order *order, int *fd);
int report_receive(int socket, struct report *report, int *fd);

#endif
