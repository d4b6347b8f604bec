#include "ipc/enforcer.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Padding leaves room for a second descriptor, so a packet may bring two. */
union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static int send_packet(int socket, const void *data, size_t size, int fd)
{
	struct iovec part = { (void *)data, size };
	struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1 };
	union control control = { .bytes = { 0 } };

	if (fd >= 0) {
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		control.header.cmsg_len = CMSG_LEN(sizeof(fd));
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

static int reject(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	return -EBADMSG;
}

/* Returns the packet's size. No descriptor stays open after a failure. */
static int receive_packet(int socket, void *data, size_t size, int *fd)
{
	union control control;
	struct iovec part = { data, size };
	struct msghdr message = { .msg_iov = &part,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };
	ssize_t len = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	size_t count = 0;

	*fd = -1;
	if (len < 0)
		return errno == ECONNRESET ? -EPIPE : -errno;
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);

	if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
		count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(*fd);
	for (size_t i = 0; i < count; i++) {
		if (*fd >= 0)
			close(*fd);
		memcpy(fd, CMSG_DATA(header) + i * sizeof(*fd), sizeof(*fd));
	}
	if (count > 1 || (message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)))
		return reject(fd);
	if (len == 0)
		return count ? reject(fd) : -EPIPE;
	return (int)len;
}

int order_send(int socket, const struct order *order, int fd)
{
	return send_packet(socket, order, sizeof(*order), fd);
}

int report_send(int socket, const struct report *report, int fd)
{
	size_t size = offsetof(struct report, text) + strlen(report->text) + 1;

	return send_packet(socket, report, size, fd);
}

int order_receive(int socket, struct order *order, int *fd)
{
	int size = receive_packet(socket, order, sizeof(*order), fd);

	if (size < 0)
		return size;
	if (size != sizeof(*order) || order->kind < ORDER_MARK || order->kind > ORDER_ASK_AGAIN)
		return reject(fd);
	if ((order->kind <= ORDER_UNMARK) != (*fd >= 0))
		return reject(fd);
	return 0;
}

int report_receive(int socket, struct report *report, int *fd)
{
	int size = receive_packet(socket, report, sizeof(*report), fd);

	if (size < 0)
		return size;
	int text_size = size - (int)offsetof(struct report, text);

	if (text_size < 1 || report->text[text_size - 1])
		return reject(fd);
	if (report->kind < REPORT_WELCOME || report->kind > REPORT_QUESTION)
		return reject(fd);
	if ((report->kind == REPORT_QUESTION) != (*fd >= 0))
		return reject(fd);
	return 0;
}
