#include "os/handover.h"

#include "base/io.h"

#include <assert.h>
#include <sys/socket.h>

union control {
	struct cmsghdr header;
	char space[CMSG_SPACE(HANDOVER_MAX_FDS * sizeof(int))];
};

int handover_send(int socket, struct str text, const int *fds, size_t count)
{
	union control control = { .header = { .cmsg_len = CMSG_LEN(count * sizeof(int)),
					      .cmsg_level = SOL_SOCKET,
					      .cmsg_type = SCM_RIGHTS } };
	struct msghdr message = { .msg_iov = &(struct iovec){ (char *)text.data, text.len },
				  .msg_iovlen = 1 };

	assert(text.len && count <= HANDOVER_MAX_FDS);
	if (count) {
		memcpy(CMSG_DATA(&control.header), fds, count * sizeof(int));
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(count * sizeof(int));
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

int handover_receive(struct handover *out, int socket)
{
	union control control = { 0 };
	struct msghdr message = { .msg_iov = &(struct iovec){ out->text, sizeof(out->text) - 1 },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = CMSG_LEN(sizeof(out->fds)) };
	ssize_t len = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));

	out->len = out->count = 0;
	if (len < 0)
		return -errno;
	out->len = (size_t)len;
	out->text[len] = '\0';
	if (CMSG_FIRSTHDR(&message) && control.header.cmsg_type == SCM_RIGHTS) {
		out->count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(out->fds, CMSG_DATA(&control.header), out->count * sizeof(int));
	}
	if (!(message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)))
		return 0;
	handover_close(out);
	return -EMSGSIZE;
}

void handover_close(struct handover *handover)
{
	while (handover->count)
		close(handover->fds[--handover->count]);
}
