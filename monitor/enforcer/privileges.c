#include "enforcer/privileges.h"

#include <grp.h>
#include <linux/capability.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BIT(capability) (UINT32_C(1) << (capability))

/* Gives up all but the wanted capabilities. One that the process lacks stays lacking. */
static int keep_only(uint32_t wanted)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct had[2], kept[2] = { { 0 } };

	if (syscall(SYS_capget, &header, had) < 0)
		return -1;
	kept[0].permitted = kept[0].effective = had[0].permitted & wanted;
	return (int)syscall(SYS_capset, &header, kept);
}

int privileges_limit(void)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return -1;
	return keep_only(BIT(CAP_SYS_ADMIN) | BIT(CAP_SYS_PTRACE) | BIT(CAP_SETUID) |
			 BIT(CAP_SETGID) | BIT(CAP_KILL));
}

int privileges_become(uid_t user, gid_t group)
{
	if (prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) < 0 || setgroups(0, NULL) < 0)
		return -1;
	if (setresgid(group, group, group) < 0 || setresuid(user, user, user) < 0)
		return -1;
	if (keep_only(BIT(CAP_SYS_PTRACE)) < 0)
		return -1;
	/* So that the user cannot take the fanotify descriptor out of this process. */
	return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
}
