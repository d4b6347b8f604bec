/*
 * A line's commands become steps, with their wrappers taken off. A step that goes through a shim
 * is left to it, since the shim sees the workspace as it is by then. Any other that starts a tool,
 * or a program in a workspace, is judged now.
 *
 * Without root a write has no author, and that holds among the commands of one line too. So
 * "tar -xf x.tar; ./configure" adopts nothing, and "nano .envrc; tar -xf x.tar" ends in a question.
 */
#include "guard/typed.h"

#include "base/io.h"
#include "base/path.h"
#include "guard/aside.h"
#include "guard/stub.h"
#include "guard/typed_edit.h"
#include "os/process.h"
#include "policy/typed.h"

#include <assert.h>

enum {
	MAX_WRAPPERS = 8
};

struct step {
	struct line_command command;
	const char *program; /* Or NULL. */
	bool is_tool, in_workspace;
	bool meets_shim;
	bool edits;
	bool is_bystander;
	bool git_looks; /* It brings in no text either, but may meet a shim. */
	/* What git moves into the tree is reviewed, but not what it applies or unpacks. */
	bool git_may_import;
};

struct plan {
	struct guard_request *request;
	const struct line_shell *shell;
	struct line line;
	struct {
		VEC(struct step);
	} steps;
};

static void add_step(struct plan *plan, struct line_command command, int depth);

static const char *place_of(const struct plan *plan, const char *dir, const char *name)
{
	return path_clean(plan->request->arena, path_join(plan->request->arena, dir, name));
}

static bool is_in_workspace(const struct plan *plan, const char *path)
{
	const struct guard_request *request = plan->request;

	return roots_around(&request->roots, path) ||
	       roots_around(&request->roots, io_resolve(request->arena, "/", path));
}

/* Adds the steps that a runner's command stands for. Returns false if it is no such command. */
static bool add_wrapped(struct plan *plan, struct line_command command, int depth)
{
	struct arena *arena = plan->request->arena;
	struct line inner = { 0 };
	struct wrapped wrapped;

	if (depth == MAX_WRAPPERS || !typed_unwrap(&wrapped, plan->request->policy, &command.argv))
		return false;
	struct line_command rest = command;

	command.unnamed |= wrapped.supplies;
	if (wrapped.dir)
		command.dir = place_of(plan, command.dir, wrapped.dir);
	command.argv = wrapped.command;
	if (wrapped.script)
		vec_push(arena, &command.argv, place_of(plan, command.dir, wrapped.script));
	if (wrapped.text) {
		line_read(&inner, wrapped.text, &(struct line_shell){ .name = "sh" }, command.dir,
			  arena);
		plan->line.doubtful = true;
	} else {
		vec_push(arena, &inner.commands, command);
	}
	vec_each (next, &inner.commands) {
		next->own_path = true;
		next->computed |= command.computed;
		next->unnamed |= command.unnamed;
		add_step(plan, *next, depth + 1);
	}
	if (wrapped.more.len) {
		const char *runner = rest.argv.at[0];

		rest.argv = (struct strings){ 0 };
		vec_push(arena, &rest.argv, runner);
		vec_each (word, &wrapped.more)
			vec_push(arena, &rest.argv, *word);
		add_step(plan, rest, depth + 1);
	}
	return true;
}

/* Returns whether the command does nothing but edit files that the line names. */
static bool add_edits(struct plan *plan, const struct line_command *command)
{
	struct guard_request *request = plan->request;
	struct strings files = { 0 };

	if (!typed_edits(&files, request->policy, &command->argv, request->arena))
		return false;
	if (command->unnamed)
		vec_push(request->arena, &plan->line.writes,
			 (struct line_write){ WRITE_UNNAMED, command->dir,
					      .program = command->argv.at[0] });
	if (command->unnamed || command->computed)
		return false;
	vec_each (file, &files)
		vec_push(request->arena, &plan->line.writes,
			 (struct line_write){ WRITE_APPEND, place_of(plan, command->dir, *file),
					      .program = command->argv.at[0] });
	return true;
}

/* An editor that was suspended goes on with its files. */
static void add_suspended(struct plan *plan)
{
	struct arena *arena = plan->request->arena;
	struct processes all = { 0 };
	struct error ignored;

	if (process_list(&all, arena, &ignored) < 0)
		return;
	vec_each (process, &all) {
		if (process->parent != plan->shell->pid || !process_is_suspended(process->pid))
			continue;
		struct line_command command = { process_arguments(process->pid, arena),
						.dir = process_folder(process->pid, arena) };

		if (!command.argv.len || !command.dir || !add_edits(plan, &command))
			plan->line.doubtful = true;
	}
}

static void describe_git(struct step *step, const struct plan *plan, int depth)
{
	struct invocation git;

	invocation_parse(&git, plan->request->policy, &step->command.argv, plan->request->arena);
	step->git_looks = depth == 0 && git.command && git.looks && !git.writes.len;
	step->git_may_import = !(git.command && git.command->moves);
}

static void add_step(struct plan *plan, struct line_command command, int depth)
{
	const struct policy *policy = plan->request->policy;
	struct arena *arena = plan->request->arena;
	const char *name = command.argv.at[0];
	struct step step = { command, .program = line_program(&command, arena) };

	step.is_tool = typed_is_tool(policy, &command.argv);
	step.in_workspace = step.program && is_in_workspace(plan, step.program);
	step.meets_shim = line_meets_shim(&command, plan->shell, arena);
	/* A program of the workspace's is the writer's, whatever it is called. */
	if (!step.in_workspace) {
		step.edits = add_edits(plan, &command);
		step.is_bystander =
			depth == 0 && (command.plumbing || typed_is_bystander(policy, name));
		if (git_command_applies(name))
			describe_git(&step, plan, depth);
	}
	/* Such as an environment's "activate". If it is pending, it is refused like any other. */
	if (command.sourced && typed_is_bystander(policy, name))
		step.is_bystander = true;
	if (line_resumes(&command))
		add_suspended(plan);
	if (step.edits || step.is_tool || step.in_workspace || !add_wrapped(plan, command, depth))
		vec_push(arena, &plan->steps, step);
}

static void note_company(struct typed_record *record, const struct plan *plan)
{
	bool shim_met = false, unseen = plan->line.doubtful, in_order = true;

	record->mixed = plan->line.doubtful;
	vec_each (step, &plan->steps) {
		struct dirs unused;

		if (step->is_bystander)
			continue;
		if (step->edits) {
			in_order &= !shim_met;
			continue;
		}
		record->mixed |= !step->git_looks;
		if (step->program && !step->command.nested &&
		    stub_read(&unused, step->program, plan->request->arena)) {
			shim_met = true;
			in_order &= !unseen;
		} else {
			unseen = true;
		}
	}
	record->settles_early = shim_met && in_order;
}

/* Whether the line may bring in text from elsewhere, apart from its programs in workspaces. */
static bool may_import(const struct plan *plan)
{
	const struct policy *policy = plan->request->policy;

	vec_each (write, &plan->line.writes) {
		if (!is_in_workspace(plan, write->path))
			continue;
		if (write->assumed)
			return true;
		if (write->kind != WRITE_FOREIGN)
			continue;
		if (!*write->program || typed_is_bystander(policy, write->program) ||
		    git_command_applies(write->program))
			return true;
	}
	vec_each (step, &plan->steps) {
		if (step->is_bystander || step->git_looks || step->edits || step->in_workspace)
			continue;
		if (!step->is_tool)
			return true;
		if (step->git_may_import && plan->steps.len > 1)
			return true;
	}
	return plan->line.doubtful;
}

/* A request for one command. It has to be the only one with the ledger open: see is_sandboxed. */
static struct guard_request request_like(const struct guard_request *request)
{
	return (struct guard_request){ request->dirs, request->arena, request->err,
				       .progress = request->progress, .prompts = request->prompts };
}

static void enter_nearest(const char *dir, struct arena *arena)
{
	while (chdir(dir) < 0 && !streq(dir, "/"))
		dir = path_dir(arena, dir);
}

/* Git is also what mends a damaged repository, so here a review that fails stops nothing. */
static int clear_git(struct guard_request *request)
{
	int status = request_clear_git(request);

	vec_each (target, &request->targets)
		if (status == 1 &&
		    incoming_admit(&target->incoming, target->workspace, request->err) < 0)
			status = -EIO;
	if (status >= 0)
		return status;
	complain("what %s brings in has not been reviewed", request->title);
	return 1;
}

/* What has come of the steps so far. */
struct progress {
	bool may_adopt;
	bool adopting;
	bool is_first; /* No earlier step can change the verdict on this one. */
};

/* Returns 1 if the step may run, and 0 if it is refused. */
static int judge_step(const struct plan *plan, const struct step *step, struct progress *progress)
{
	struct guard_request request = request_like(plan->request);

	request.policy = plan->request->policy;
	if (step->command.computed)
		request.prompts = NULL;
	vec_each (word, &step->command.argv)
		vec_push(request.arena, &request.argv, *word);
	assert(request.argv.at);
	if (step->program)
		request.argv.at[0] = step->program;
	enter_nearest(step->command.dir, request.arena);
	/* The line may yet put it on PATH. */
	if (request_find_program(&request) < 0)
		request.program = path_join(request.arena, "/", request.argv.at[0]);
	int status = request_open(&request);

	/* To run a program of one's choice is not to wait for all that is pending. */
	if (!step->is_tool)
		vec_each (target, &request.targets)
			target->reads.tags.len = 0;
	if (status == 0)
		status = request_clear(&request);
	if (status == 1 && request.git && progress->is_first && !step->meets_shim)
		status = clear_git(&request);
	if (status == 1 && progress->may_adopt && !step->meets_shim &&
	    request.invocation.sets_aside) {
		status = aside_begin(&request, plan->shell->pid);
		progress->adopting = true;
	}
	if (status == 1 && progress->may_adopt && !step->meets_shim) {
		int begun = adopt_begin_typed(&request, plan->shell->pid);

		progress->adopting |= begun != 0;
		progress->may_adopt = begun > 0 || step->is_tool || step->is_bystander;
		status = begun < 0 ? begun : 1;
	}
	if (status < 0)
		complain("%s was not run: %s", request.title, request.err->text);
	request.policy = NULL;
	guard_request_free(&request);
	return status == 1;
}

static bool judge_steps(const struct plan *plan, struct progress *progress)
{
	vec_each (step, &plan->steps) {
		bool is_last = step == &plan->steps.at[plan->steps.len - 1];
		/*
		 * A shim would refuse only its own command, and leave the rest of the line to run.
		 */
		bool judged = step->meets_shim ? progress->is_first && !is_last
					       : step->is_tool || step->in_workspace;

		if (judged && !judge_step(plan, step, progress))
			return false;
		if (!step->is_bystander || streq(path_base(step->command.argv.at[0]), "rm"))
			progress->is_first = false;
	}
	return true;
}

static int follow(struct plan *plan, const struct progress *progress, bool cleared)
{
	scoped(guard_request_free) struct guard_request request = request_like(plan->request);
	struct typed_record record = { .shell = plan->shell->pid };
	bool adopts = progress->adopting && progress->may_adopt && cleared, edits = false;

	vec_each (write, &plan->line.writes)
		edits |= cleared && write->kind != WRITE_FOREIGN;
	if (!progress->adopting && !edits)
		return 0;
	note_company(&record, plan);
	request.policy = plan->request->policy;
	plan->request->policy = NULL;
	int status = request_open_ledger(&request);

	if (status <= 0)
		return status;
	status = progress->adopting && !adopts
			 ? windows_close_of(request.ledger, record.shell, request.err)
			 : 0;
	if (status == 0 && edits)
		status = edits_begin(&record, &plan->line, &request);
	if (status == 0 && (adopts || record.edits.len))
		status = record_save(&record, &request);
	/* With no record, nothing would close them. */
	if (status < 0 && windows_close_of(request.ledger, record.shell, &(struct error){ 0 }) < 0)
		complain("some changes stay in place until this shell ends");
	return status;
}

/* With broken packs the person still needs a shell to mend them, and the shims refuse as well. */
static bool may_run_unjudged(const struct plan *plan)
{
	vec_each (command, &plan->line.commands) {
		const char *program = line_program(command, plan->request->arena);

		if (program && is_in_workspace(plan, program))
			return false;
	}
	return true;
}

int typed_begin(struct guard_request *request, const char *text, const struct line_shell *shell)
{
	struct plan plan = { .request = request, .shell = shell };
	int status = request_read_roots(request);

	if (status == 0)
		return 1;
	ledger_close(request->ledger);
	request->ledger = NULL;
	const char *here =
		roots_translate(&request->roots, io_current_folder(request->arena), request->arena);

	line_read(&plan.line, text, shell, here, request->arena);
	if (status > 0)
		status = policy_load(&request->policy, request->dirs, NULL, request->err);
	if (status < 0) {
		complain("this line cannot be judged: %s", request->err->text);
		return may_run_unjudged(&plan);
	}
	if (agent_is_marked(request->policy))
		return 1;
	vec_each (command, &plan.line.commands)
		add_step(&plan, *command, 0);
	struct progress progress = { .may_adopt = !may_import(&plan), .is_first = true };
	bool cleared = judge_steps(&plan, &progress);

	if (follow(&plan, &progress, cleared) < 0)
		complain("what this line writes will need a review: %s", request->err->text);
	return cleared;
}

static int end_edits(const struct typed_record *record, const struct guard_request *model)
{
	scoped(guard_request_free) struct guard_request request = request_like(model);
	int status = record->edits.len ? request_open_ledger(&request) : 0;

	return status <= 0 ? status : edits_finish(record, &request);
}

static int take_over(const struct guard_request *model, pid_t shell)
{
	scoped(guard_request_free) struct guard_request request = request_like(model);
	int status = request_open_ledger(&request);

	return status <= 0 ? status : windows_take_over(request.ledger, shell, request.err);
}

int typed_end(struct guard_request *request, pid_t shell)
{
	struct typed_record record;
	int status = dirs_find(request->dirs, request->arena, request->err);

	if (status < 0)
		return status;
	record_load(&record, shell, request);
	unlink(line_record_path(request->dirs->state, shell, request->arena));
	/* Ctrl-C ends this process and not the shell, and has to end what the line has opened. */
	if (take_over(request, shell) == 0)
		record.shell = getpid();
	if (end_edits(&record, request) < 0)
		complain("your edit is not approved: %s", request->err->text);
	return adopt_finish_typed(request, record.shell);
}

void typed_settle(const struct guard_request *model)
{
	struct guard_request request = request_like(model);
	struct typed_record record;
	struct strings files = { 0 };

	if (dirs_find(request.dirs, request.arena, request.err) < 0 ||
	    !record_load(&record, getppid(), &request) || !record.settles_early ||
	    !record.edits.len)
		return;
	scoped(drop_policy) struct policy *policy = NULL;

	/* The command may be the edit itself. */
	if (policy_load(&policy, request.dirs, NULL, request.err) < 0 ||
	    typed_edits(&files, policy, &model->argv, request.arena))
		return;
	struct typed_record named = { .shell = record.shell };
	struct typed_record later = { .shell = record.shell, .unreviewed = record.unreviewed };

	/* An unnamed edit may be yet to come. */
	vec_each (edit, &record.edits) {
		struct typed_record *part = edit->unnamed ? &later : &named;

		vec_push(request.arena, &part->edits, *edit);
	}
	if (record_save(&later, &request) < 0 || end_edits(&named, &request) < 0)
		complain("your edit is not approved: %s", request.err->text);
}
