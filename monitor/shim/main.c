/*
 * hostgate-guard: what a shim, a trampoline or a relay runs. It links libc alone, since it
 * starts before every shimmed tool.
 *
 * It decides nothing itself. Outside workspaces, and on the daemon's "clear", it runs the real
 * program. Anything else goes to "hostgate exec".
 */
#include "base/io.h"
#include "base/path.h"
#include "guard/launch.h"
#include "guard/line.h"
#include "guard/mark.h"
#include "guard/program.h"
#include "guard/relay.h"
#include "guard/stub.h"
#include "guard/trampolines.h"
#include "ipc/message.h"
#include "os/child.h"
#include "shim/job.h"
#include "shim/line.h"
#include "shim/prompt.h"
#include "shim/ssh.h"
#include "store/ledger.h"

#include <stdio.h>

enum {
	STATUS_MISUSE = 2,
};

struct guard {
	struct arena *arena;
	struct dirs dirs;
	struct error err;
	struct strings argv; /* The stub's name, then its arguments. */
	struct strings roots;
	bool blind;	      /* There may be workspaces, but their list cannot be read. */
	bool agent;	      /* The shim is a coding agent's. */
	struct strings given; /* Options for "hostgate exec". */
};

static void give(struct guard *guard, const char *option, const char *value)
{
	vec_push(guard->arena, &guard->given, option);
	vec_push(guard->arena, &guard->given, value);
}

static int hand_over(struct guard *guard, const char *program)
{
	give(guard, "--state", guard->dirs.state);
	give(guard, "--config", guard->dirs.config);
	give(guard, "--", program);
	for (size_t i = 1; i < guard->argv.len; i++)
		vec_push(guard->arena, &guard->given, guard->argv.at[i]);
	return program_exec(path_join(guard->arena, guard->dirs.bin, "hostgate"), &guard->given);
}

static bool is_exempt(const struct guard *guard, const struct launch *launch)
{
	return !(guard->blind || launch_touches(launch, &guard->roots)) ||
	       is_sandboxed(guard->dirs.state);
}

/* Whether the daemon says "clear", or for git "relay". Sets *answer to all that it says. */
static bool is_clear(struct guard *guard, const struct launch *launch, struct strings *answer)
{
	struct strings request = launch_pack(launch, guard->arena);

	*answer = (struct strings){ 0 };
	if (guard->blind || launch->strays.len)
		return false;
	/* The person's edit earlier in the same line is settled before this command runs. */
	if (access(line_record_path(guard->dirs.state, getppid(), guard->arena), F_OK) == 0)
		return false;
	int status = ipc_ask(answer, guard->dirs.state, &request, IPC_BRIEF_WAIT_MS, guard->arena,
			     &guard->err);

	return status == 0 && (streq(answer->at[0], "clear") || streq(answer->at[0], "relay"));
}

/* A subcommand that the packs do not list is an alias, or else needs a relay from hostgate. */
static bool git_is_clear(struct guard *guard, const struct git_command *git, struct launch launch,
			 struct strings *answer)
{
	for (int depth = 0; depth < GIT_MAX_ALIASES && is_clear(guard, &launch, answer); depth++) {
		if (!strings_has(answer, "unmatched"))
			return true;
		if (!git_command_expand(&launch.argv, git, guard->arena))
			break;
	}
	return false;
}

static int run_with_relay(struct guard *guard, const struct git_command *git,
			  struct strings *options)
{
	const char *relay;
	int ended = 0;

	if (relay_open(&relay, options, git, &guard->dirs, guard->arena, &guard->err) < 0)
		return hand_over(guard, git->program);
	struct strings argv = git_command_join(git, options, &git->words, guard->arena);
	int status = child_run(&ended, git->program, &argv, &guard->err);

	if (status < 0)
		complain("%s", guard->err.text);
	if (relay_close(relay, ended, guard->arena) || status < 0)
		return STATUS_CANNOT_RUN;
	return child_mirror(ended);
}

static int run_git(struct guard *guard, const char *program)
{
	struct strings options = { 0 };
	struct git_command git;
	struct launch launch;
	struct strings answer;

	trampolines_leave(&guard->dirs, guard->arena);
	git_command_parse(&git, program, &guard->argv, guard->arena);
	launch_describe_git(&launch, &git, &guard->roots, guard->arena);
	if (is_exempt(guard, &launch))
		return program_exec(program, &guard->argv);
	if (!git_is_clear(guard, &git, launch, &answer))
		return hand_over(guard, program);
	bool relays = streq(answer.at[0], "relay");

	if (strings_has(&answer, "hooks") &&
	    trampolines_make(&options, &git, relays, &guard->dirs, guard->arena, &guard->err) < 0)
		return hand_over(guard, program);
	if (relays)
		return run_with_relay(guard, &git, &options);
	struct strings argv = git_command_join(&git, &options, &git.words, guard->arena);

	return program_exec(program, &argv);
}

/* Through the shims an agent's commands would pass for the person's, and adopt its own work. */
static void leave_shims(const char *shims, struct arena *arena)
{
	scoped(buf_free) struct buf path = { 0 };
	struct strings folders = { 0 };
	const char *here = io_current_folder(arena), *unwanted = io_resolve(arena, here, shims);

	io_search_path(&folders, arena);
	vec_each (folder, &folders)
		if (!streq(io_resolve(arena, here, *folder), unwanted))
			buf_printf(&path, "%s%s", path.len ? ":" : "", *folder);
	setenv("PATH", buf_str(&path).data, 1);
}

static int run_shim(struct guard *guard, const char *folder)
{
	const char *program;
	struct launch launch;
	struct strings answer;

	if (program_find(&program, &guard->argv, folder, guard->arena, &guard->err) < 0) {
		complain("%s", guard->err.text);
		return STATUS_NOT_FOUND;
	}
	if (guard->agent)
		leave_shims(folder, guard->arena);
	if (git_command_applies(program))
		return run_git(guard, program);
	launch_describe(&launch, program, &guard->argv, io_current_folder(guard->arena),
			&guard->roots, guard->arena);
	if (is_exempt(guard, &launch) || is_clear(guard, &launch, &answer)) {
		if (guard->agent)
			mark_as_agent(guard->argv.at[0]);
		return program_exec(program, &guard->argv);
	}
	/* Starting an agent is the person's command, so the mark comes after its verdict. */
	if (guard->agent)
		vec_push(guard->arena, &guard->given, "--agent");
	return hand_over(guard, program);
}

static int run_relay(struct guard *guard, const char *folder)
{
	relay_leave(folder, guard->arena);
	give(guard, "--relay", folder);
	return run_shim(guard, NULL);
}

static int run_hook(struct guard *guard)
{
	struct git_command git;
	struct launch launch;

	trampolines_leave(&guard->dirs, guard->arena);
	hook_caller(&git, guard->arena);
	struct hook hook = hook_find(&git, guard->argv.at[0], guard->arena);

	if (!hook.path && !hook.command)
		return hook_exec(&hook, &guard->argv, guard->arena);
	/* Wherever a hook lies, it works in the repository and may call what is there. */
	launch_describe_git(&launch, &git, &guard->roots, guard->arena);
	if (is_exempt(guard, &launch) && hook.personal && hook.path)
		launch_describe(&launch, hook.path, &git.words, git.cwd, &guard->roots,
				guard->arena);
	if (is_exempt(guard, &launch))
		return hook_exec(&hook, &guard->argv, guard->arena);
	vec_push(guard->arena, &guard->given, "--hook");
	return hand_over(guard, guard->argv.at[0]);
}

static int prepare(struct guard *guard, const char *stub, char **arguments)
{
	struct arena *arena = guard->arena;

	if (!stub_read(&guard->dirs, stub, arena))
		return error_say(&guard->err, EINVAL,
				 "%s is damaged. To make it again: hostgate shims", stub);
	vec_push(arena, &guard->argv, path_base(stub));
	for (; *arguments; arguments++)
		vec_push(arena, &guard->argv, *arguments);
	give(guard, "hostgate", "exec");
	int status = roots_read(&guard->roots, guard->dirs.state, arena, &guard->err);

	if (status == -ENOENT)
		guard->blind = access(path_join(arena, guard->dirs.state, LEDGER_FILE), F_OK) == 0;
	else
		guard->blind = status < 0;
	return dirs_find(&guard->dirs, arena, &guard->err);
}

int main(int argc, char **argv)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct guard guard = { .arena = &arena };
	const char *mode = argc > 2 ? argv[1] : "";

	if (streq(mode, "--prompt")) {
		prompt_notice(argv[2], argc > 3 && *argv[3] ? argv[3] : NULL);
		return 0;
	}
	if (streq(mode, "--line") && argc > 4)
		return line_screen(argv + 2);
	if (streq(mode, JOB_PLAIN) || streq(mode, JOB_INTERACTIVE))
		return job_start(argv + 2, streq(mode, JOB_INTERACTIVE));
	if (streq(mode, SSH_MODE))
		return ssh_ask_host(argv + 2);
	if (argc == 2 && streq(argv[1], "--version"))
		return puts("hostgate-guard " HOSTGATE_VERSION) < 0;
	guard.agent = streq(mode, "--agent");
	if (!guard.agent && !streq(mode, "--shim") && !streq(mode, "--hook") &&
	    !streq(mode, "--relay")) {
		complain(
			"hostgate-guard is started by shims, or as: hostgate-guard --prompt STATE");
		return STATUS_MISUSE;
	}
	if (prepare(&guard, argv[2], argv + 3) < 0) {
		complain("%s", guard.err.text);
		return STATUS_CANNOT_RUN;
	}
	if (streq(mode, "--hook"))
		return run_hook(&guard);
	const char *folder = path_dir(&arena, argv[2]);

	return streq(mode, "--relay") ? run_relay(&guard, folder) : run_shim(&guard, folder);
}
