/*
 * The person's own ssh runs on the host, with their config, known hosts and keys, and is joined to
 * the streams of the git inside. Its command line is made anew from a user, a host, a port, one of
 * git's services and a path. Nothing else that the sandbox sends gets there.
 */
#include "sandbox/git_ssh.h"

#include "base/io.h"
#include "os/child.h"
#include "os/handover.h"
#include "sandbox/netlog.h"
#include "shim/job.h"
#include "shim/ssh.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#define PLAIN "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz._-"

enum {
	ASK_SECONDS = 30,
};

struct login {
	const char *user;      /* Or NULL. */
	struct destination at; /* With no port, it is the one that ssh chooses. */
};

struct call {
	struct login login;
	const char *service, *command;
};

static bool is_plain(const char *text, const char *allowed)
{
	return *text && *text != '-' && !text[strspn(text, allowed)];
}

static bool parse_login(struct login *out, const char *text, struct arena *arena)
{
	const char *at = strrchr(text, '@');

	out->user = at ? arena_copy(arena, text, (size_t)(at - text)) : NULL;
	return (!at || is_plain(out->user, PLAIN)) &&
	       destination_parse(&out->at, str_of(at ? at + 1 : text)) && *out->at.host != '-';
}

int git_ssh_check(const char *text, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct login login;

	if (parse_login(&login, text, &arena))
		return 0;
	return error_say(err, EINVAL,
			 "'%s' is not a host. Write it like example.org, git@example.org or "
			 "example.org:2222",
			 text);
}

void git_ssh_announce(struct plan *plan, struct arena *arena)
{
	if (!plan->ssh_hosts.len)
		return;
	plan_setenv(plan, "GIT_SSH_COMMAND", JOB_STARTER " " SSH_MODE, arena);
	plan_setenv(plan, "GIT_SSH_VARIANT", "ssh", arena);
}

/* The server gives it to a shell, so the path may have nothing that a shell would act on. */
static bool parse_command(struct call *out, const char *command, struct arena *arena)
{
	static const char *const services[] = { "git-upload-pack", "git-receive-pack",
						"git-upload-archive" };

	for (size_t i = 0; i < countof(services); i++) {
		const char *path = skip_prefix(command, arena_printf(arena, "%s '", services[i]));
		size_t len = path ? strcspn(path, "'") : 0;

		if (!path || !streq(path + len, "'"))
			continue;
		out->service = services[i];
		out->command = command;
		return is_plain(arena_copy(arena, path, len), PLAIN "/~+@ ");
	}
	return false;
}

/* git gives "[-o OPTION] [-4|-6] [-p PORT] [USER@]HOST COMMAND". Only the port is passed on. */
static bool parse_call(struct call *out, const struct handover *message, struct arena *arena)
{
	struct strings words = { 0 };
	const char *port = "";

	for (size_t at = 0; at < message->len; at += strlen(message->text + at) + 1)
		vec_push(arena, &words, message->text + at);
	if (words.len < 2)
		return false;
	for (size_t i = 0; i + 3 < words.len; i++)
		if (streq(words.at[i], "-p"))
			port = arena_printf(arena, ":%s", words.at[i + 1]);
	const char *login = words.at[words.len - 2], *at = strrchr(login, '@');
	const char *host = at ? at + 1 : login;

	if (strchr(host, ':'))
		login = arena_printf(arena, "%.*s[%s]", (int)(host - login), login, host);
	return parse_login(&out->login, arena_printf(arena, "%s%s", login, port), arena) &&
	       parse_command(out, words.at[words.len - 1], arena);
}

static bool is_allowed(const struct login *login, const struct plan *plan, struct arena *arena)
{
	vec_each (text, &plan->ssh_hosts) {
		struct login rule;

		if (!parse_login(&rule, *text, arena) || !streq(rule.at.host, login->at.host))
			continue;
		if (rule.user && (!login->user || !streq(rule.user, login->user)))
			continue;
		if ((rule.at.port ? rule.at.port : 22) == (login->at.port ? login->at.port : 22))
			return true;
	}
	return false;
}

static char **command_line(const struct call *call, const struct plan *plan, struct arena *arena)
{
	/* There is no terminal to ask on, and nothing of the host's is forwarded. */
	static const char *const ssh[] = {
		"ssh", "-Tax", "-e", "none", "-oBatchMode=yes", "-oClearAllForwardings=yes"
	};
	struct strings argv = { 0 };

	vec_push(arena, &argv, "env");
	vec_push(arena, &argv, arena_printf(arena, "PATH=%s", plan_outside_path(plan, arena)));
	for (size_t i = 0; i < countof(ssh); i++)
		vec_push(arena, &argv, ssh[i]);
	if (call->login.at.port)
		vec_push(arena, &argv, arena_printf(arena, "-p%u", call->login.at.port));
	if (call->login.user)
		vec_push(arena, &argv, arena_printf(arena, "-l%s", call->login.user));
	vec_push(arena, &argv, "--");
	vec_push(arena, &argv, call->login.at.host);
	vec_push(arena, &argv, call->command);
	return program_words(&argv, arena);
}

/* In the home folder, since the person's ssh config may run commands. */
static int run_ssh(char **argv, struct handover *streams, const char *home)
{
	pid_t parent = getpid(), pid = fork();
	int ended = 0;

	if (pid == 0) {
		for (int fd = 0; fd < HANDOVER_MAX_FDS; fd++)
			if (dup2(streams->fds[fd], fd) < 0)
				_exit(SSH_STATUS_ERROR);
		if (child_die_with(parent, SIGKILL) && chdir(home) == 0)
			execv("/usr/bin/env", argv);
		_exit(SSH_STATUS_ERROR);
	}
	handover_close(streams);
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &ended, 0)) < 0)
		return SSH_STATUS_ERROR;
	return job_status(ended);
}

/* Returns the exit status. */
static int answer(const struct inside *inside, struct handover *message)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *log = netlog_path(inside->state, inside->run->id, &arena);
	const char *cause = "only git's fetch, push and archive pass, with a plain path";
	const char *name = "request", *result = "malformed";
	struct call call;

	if (parse_call(&call, message, &arena)) {
		name = arena_printf(&arena, "ssh://%s", destination_text(&call.login.at, &arena));
		result = "refused";
		cause = "no --allow-ssh names it";
		if (is_allowed(&call.login, inside->plan, &arena)) {
			if (netlog_add(log, "allowed", name, call.service))
				return run_ssh(command_line(&call, inside->plan, &arena), message,
					       inside->plan->home);
			cause = "the log cannot be written, or is full";
		}
	}
	netlog_add(log, result, name, cause);
	dprintf(message->fds[STDERR_FILENO], "hostgate: %s %s: %s\n", result, name, cause);
	return SSH_STATUS_ERROR;
}

void git_ssh_serve(int client, const struct service *service)
{
	scoped(handover_close) struct handover message = { .count = 0 };

	stream_timeout(client, SO_RCVTIMEO, ASK_SECONDS);
	if (handover_receive(&message, client) < 0 || message.count != HANDOVER_MAX_FDS)
		return;
	char status = (char)answer(service->context, &message);

	io_write(client, (struct str){ &status, 1 });
}
