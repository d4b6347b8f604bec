/*
 * Fuzzes both readers of the enforcer's messages, over a real socket. The input's first byte says
 * how many descriptors go with the packet, and the rest is the packet.
 */
#include "ipc/enforcer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	MAX_DESCRIPTORS = 4
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void send_packet(int socket, const uint8_t *data, size_t size, size_t count)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(MAX_DESCRIPTORS * sizeof(int))];
	} control = { .header = { CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec part = { (void *)data, size };
	struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1 };

	for (size_t i = 0; i < count; i++)
		memcpy(CMSG_DATA(&control.header) + i * sizeof(int), &(int){ STDERR_FILENO },
		       sizeof(int));
	if (count) {
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(count * sizeof(int));
	}
	require(sendmsg(socket, &message, 0) == (ssize_t)size);
}

/* Closes what came with a message. Then no descriptor may be open above the sockets' own. */
static void check_descriptors(int status, int fd, size_t count, int last)
{
	require(status == 0 ? (size_t)(fd >= 0) == count : fd == -1);
	require(status == 0 || status == -EBADMSG || status == -EPIPE);
	if (fd >= 0)
		close(fd);
	for (int leaked = last + 1; leaked <= last + MAX_DESCRIPTORS; leaked++)
		require(close(leaked) < 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct report report;
	struct order order;
	int ends[2], fd;

	if (size < 1 || size > 2 * sizeof(report))
		return 0;
	size_t count = data[0] % (MAX_DESCRIPTORS + 1);

	data++, size--;
	require(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);

	send_packet(ends[0], data, size, count);
	int status = order_receive(ends[1], &order, &fd);

	if (status == 0) {
		require(size == sizeof(order) && memcmp(&order, data, size) == 0);
		require(order.kind >= ORDER_MARK && order.kind <= ORDER_ASK_AGAIN);
		require((fd >= 0) == (order.kind <= ORDER_UNMARK));
	}
	check_descriptors(status, fd, count, ends[1]);

	send_packet(ends[0], data, size, count);
	status = report_receive(ends[1], &report, &fd);
	if (status == 0) {
		require(offsetof(struct report, text) + strlen(report.text) < size);
		require((fd >= 0) == (report.kind == REPORT_QUESTION));
	}
	check_descriptors(status, fd, count, ends[1]);

	require(order_receive(ends[1], &order, &fd) == -EAGAIN);
	close(ends[0]);
	close(ends[1]);
	return 0;
}
