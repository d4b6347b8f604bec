/* handover.h: a message with open descriptors, over a local socket. Needs only libc. */
#ifndef OS_HANDOVER_H
#define OS_HANDOVER_H

#include "base/buf.h"

enum {
	HANDOVER_MAX_FDS = 3,
};

struct handover {
	char text[4096]; /* A NUL follows the last byte. */
	size_t len;	 /* 0 if the other end has been closed. */
	int fds[HANDOVER_MAX_FDS];
	size_t count;
};

/* Both return 0 or a negative errno. text is not empty. */
must_check int handover_send(int socket, struct str text, const int *fds, size_t count);
/* The descriptors are the caller's to close. Fails with -EMSGSIZE if not all of it fits. */
must_check int handover_receive(struct handover *out, int socket);
void handover_close(struct handover *handover);

#endif
