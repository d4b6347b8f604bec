#include "guard/contain.h"

#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "os/child.h"
#include "report/screen.h"

bool contain_is_required(const struct guard_request *request)
{
	if (request->uncontained)
		return false;
	vec_each (target, &request->targets)
		if (decide_containment(target->registration.profile,
				       request->invocation.containable, NULL) == CONTAIN_ALWAYS)
			return true;
	return false;
}

/* The sandbox shows the workspace around the current folder, and no other. */
static bool starts_in(const struct guard_request *request, const struct guard_target *target)
{
	return path_within(io_current_folder(request->arena), target->registration.root);
}

bool contain_is_offered(const struct guard_request *request, const struct guard_target *target,
			const struct command_verdict *verdict)
{
	return !request->uncontained && starts_in(request, target) &&
	       decide_containment(target->registration.profile, request->invocation.containable,
				  verdict) != CONTAIN_NEVER;
}

void contain_hint(const struct guard_request *request, FILE *out)
{
	scoped(buf_free) struct buf line = { 0 };
	struct screen screen = screen_for(out);

	text_shell(&line, *request->program == '/' ? request->argv.at[0] : request->program);
	for (size_t i = 1; i < request->argv.len; i++) {
		buf_addc(&line, ' ');
		text_shell(&line, request->argv.at[i]);
	}
	screen_hint(&screen, "To run it in the sandbox, with no review", "run -- %s", line.data);
}

int contain_run(const struct guard_request *request)
{
	const struct dirs *dirs = request->dirs;
	const char *start[] = { "hostgate",   "run",	   "--contained",
				"--state",    dirs->state, "--config",
				dirs->config, "--",	   request->program };
	struct strings argv = { 0 };
	bool inside = false;

	vec_each (target, &request->targets)
		inside |= starts_in(request, target);
	if (!inside)
		return error_say(request->err, EINVAL,
				 "the contain profile runs it in the sandbox, so it has to start "
				 "within %s",
				 request->targets.at[0].registration.root);
	for (size_t i = 0; i < countof(start); i++)
		vec_push(request->arena, &argv, start[i]);
	for (size_t i = 1; i < request->argv.len; i++)
		vec_push(request->arena, &argv, request->argv.at[i]);
	complain("running %s in the sandbox", request->title);
	program_exec(path_join(request->arena, dirs->bin, "hostgate"), &argv);
	return error_say(request->err, ENOEXEC, "the sandbox could not start");
}
