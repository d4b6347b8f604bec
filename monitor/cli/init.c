#include "base/path.h"
#include "cli/upstream.h"
#include "git/discover.h"
#include "os/fs.h"
#include "report/show.h"
#include "report/terminal.h"

enum answer {
	ANSWER_NONE,
	ANSWER_TRUST,
	ANSWER_DISTRUST,
};

struct init_request {
	const char *dir, *from;
	int profile; /* -1 leaves it as it is. */
	enum answer answer;
	bool json;
	/* If the folder is the bare repository of this workspace. Then JSON is left out. */
	const struct registration *worktree;
};

struct init {
	struct context *cx;
	struct init_request request;
	struct registration registration;
	struct screen screen; /* Standard error when the output is JSON. */
	bool known;	      /* It was registered before. */
	bool added;	      /* Its record is new. */
	bool asked;
	struct decision trusted;
	struct past past; /* Of HEAD. It has no commits if there is none. */
};

static bool find_record(struct context *cx, const char *root, struct registration *out)
{
	return registry_around(out, cx->ledger, root, &cx->arena) && streq(out->root, root);
}

static int take_over(struct init *init, const char *root)
{
	struct context *cx = init->cx;
	const char *old;
	int status = choose_absolute(cx, init->request.from, &old);

	if (status < 0)
		return status;
	if (!find_record(cx, old, &init->registration) || !init->registration.active)
		return error_say(&cx->err, ENOENT, "%s is not a registered workspace", old);
	init->known = true;
	/* The move has been followed already, and this only gives up the old path. */
	if (init->registration.kind == WORKSPACE_VACANT) {
		int64_t project = init->registration.project;

		if (!find_record(cx, root, &init->registration) ||
		    init->registration.project != project)
			return error_say(&cx->err, ENOENT,
					 "the workspace has left %s. See: hostgate status", old);
	}
	init->registration.identity = fs_identity(root, &cx->arena);
	status = registration_move(cx->ledger, &init->registration, root, NULL, &cx->arena,
				   &cx->err);
	cli_sync(cx);
	if (status == 0)
		screen_say(&init->screen, "Moved the approvals and quarantine of %s here.", old);
	if (status == 0 && !streq(old, root) && !place_has_gone(old))
		screen_say(&init->screen, "That folder still exists, and is no longer protected.");
	return status;
}

static int add_record(struct init *init, const char *root)
{
	struct context *cx = init->cx;
	struct git_location worktree;
	struct registration project;

	/* An init or forget that was interrupted has left its record, perhaps with a quarantine. */
	init->added = !find_record(cx, root, &init->registration);
	if (!init->added)
		return registration_add(cx->ledger, &init->registration, &cx->arena, &cx->err);
	init->registration = (struct registration){ .root = root,
						    .profile = PROFILE_DEFAULT,
						    .policy_seen = cx->policy->since };
	if (git_linked_worktree(&worktree, root, &cx->arena) &&
	    registry_around(&project, cx->ledger, worktree.git_dir, &cx->arena) && project.active) {
		init->registration.project = project.project;
		init->registration.profile = project.profile;
		screen_say(&init->screen,
			   "This is a linked worktree of %s, and shares its approvals.",
			   project.root);
	}
	if (init->request.worktree) {
		init->registration.kind = WORKSPACE_GIT_FOLDER;
		init->registration.project = init->request.worktree->project;
		init->registration.profile = init->request.worktree->profile;
	}
	if (init->request.profile >= 0)
		init->registration.profile = init->request.profile;
	return registration_add(cx->ledger, &init->registration, &cx->arena, &cx->err);
}

static int enrol(struct init *init, const char *root)
{
	struct context *cx = init->cx;
	const struct init_request *request = &init->request;
	bool can_decide = request->answer != ANSWER_NONE || cli_interactive();
	int status = cli_ledger(cx, can_decide && !request->from);

	if (status < 0 && status != -ENOENT)
		return status;
	if (request->from)
		return cx->ledger ? take_over(init, root)
				  : error_say(&cx->err, ENOENT, "no workspace is registered");
	if (cx->ledger)
		status = cli_follow(cx, root);
	if (cx->ledger && status < 0)
		return status;
	init->known = cx->ledger && find_record(cx, root, &init->registration) &&
		      init->registration.active;
	if (init->known && init->registration.kind == WORKSPACE_WORKTREE)
		screen_say(&init->screen,
			   "This is a linked worktree of a workspace, and shares its approvals.");
	if (init->known)
		return 0;
	if (!can_decide)
		return error_say(
			&cx->err, EINVAL,
			"%s is not registered, and there is no terminal to ask on. To see what "
			"is there: hostgate scan %s. Then add --trust or --distrust",
			root, cli_quote(cx, root));
	return status < 0 ? status : add_record(init, root);
}

static int change_profile(struct init *init)
{
	int profile = init->request.profile;

	if (profile < 0 || init->registration.profile == (enum profile)profile)
		return 0;
	init->registration.profile = profile;
	return settings_save(init->cx, &init->registration, "profile", profile_name(profile));
}

static int show_all(struct context *cx, const struct changes *found, bool diffs)
{
	scoped(page_close) struct page page;

	page_open(&page, stderr);
	if (diffs)
		return show_diffs(&page.screen, cx->workspace, found, &cx->err);
	show_overview(&page.screen, found, 0);
	return 0;
}

static int ask(struct init *init, const struct changes *found)
{
	static const char *const choices[] = { "trust",		"distrust", "list all",
					       "view contents", "quit",	    NULL };
	struct screen screen = screen_for(stderr);

	screen_say(&screen, "Automation in %s:", init->registration.root);
	show_overview(&screen, found, OVERVIEW_BRIEF);
	show_marked(&screen, init->cx->workspace, found, OVERVIEW_BRIEF);
	screen_say(&screen, "Trusting approves all of this as it is now, and accepts the project's "
			    "past commits when you check them out. Distrusting keeps it from "
			    "running until you have reviewed it.");
	for (int status = 0;;) {
		int key = terminal_ask("Trust it?", choices);

		if (key == 't' || key == 'd') {
			init->request.answer = key == 't' ? ANSWER_TRUST : ANSWER_DISTRUST;
			return 0;
		}
		if (key != 'l' && key != 'v')
			return error_say(&init->cx->err, ECANCELED, "nothing was registered");
		status = show_all(init->cx, found, key == 'v');
		if (status < 0)
			return status;
	}
}

/*
 * Approving a change can bring out what it leads to, down to the limit on calls. A person who was
 * asked has answered only for what they saw, and the writer has had time to write more.
 */
static int trust(struct init *init, struct changes pending, bool asked)
{
	int rounds = asked ? 1 : SCAN_MAX_CALLS;
	struct context *cx = init->cx;
	int status = 0;

	init->trusted = (struct decision){ .by.evidence = EVIDENCE_INIT, .arena = &cx->arena };
	while (pending.len && rounds-- > 0 && status == 0) {
		status = decision_approve(cx->workspace, &pending, &init->trusted, &cx->err);
		if (status == 0)
			status = workspace_reconcile(cx->workspace, &(struct reconcile){ 0 },
						     &cx->err);
		if (status == 0)
			status = choose_pending(cx, cx->workspace, &pending);
	}
	return status;
}

/* This comes before any question, since the writer could move HEAD while the person reads. */
static void find_past(struct init *init)
{
	struct context *cx = init->cx;
	struct git_place place = { .access.program = cli_git(cx) };
	int status = repo_discover(&place.top, &place.git_dir, init->registration.root, &cx->arena,
				   &cx->err);

	if (status == 0)
		status = past_find(&init->past, &place, "HEAD", &cx->arena, &cx->err);
	if (status < 0 && status != -ENOENT)
		complain("the project's past will need a review: %s", cx->err.text);
}

static int look_and_decide(struct init *init)
{
	struct context *cx = init->cx;
	struct changes found = { 0 };
	int status = workspace_open(&cx->workspace, cx->ledger, cx->policy, &init->registration,
				    &cx->err);

	if (status == 0)
		status = cli_refresh(cx);
	if (status == 0)
		status = choose_pending(cx, cx->workspace, &found);
	bool asking = !init->known && init->request.answer == ANSWER_NONE;

	if (status == 0 && (asking || init->request.answer == ANSWER_TRUST))
		find_past(init);
	if (status < 0 || !found.len)
		return status;
	init->asked = asking;
	if (asking)
		status = ask(init, &found);
	else if (!init->request.json && !cx->many &&
		 (!init->known || init->request.answer == ANSWER_TRUST))
		show_overview(&init->screen, &found, OVERVIEW_BRIEF);
	return status == 0 && init->request.answer == ANSWER_TRUST ? trust(init, found, asking)
								   : status;
}

static int activate(struct init *init)
{
	struct context *cx = init->cx;
	int status = 0;

	if (!init->known)
		status = registration_activate(cx->ledger, &init->registration, &cx->arena,
					       &cx->err);
	if (status == 0 && init->request.answer == ANSWER_DISTRUST)
		status = workspace_reconcile(cx->workspace, &(struct reconcile){ .hold = true },
					     &cx->err);
	cli_sync(cx);
	return status;
}

static int trust_history(struct init *init)
{
	int status = 0;

	if (init->request.answer != ANSWER_TRUST)
		return 0;
	if (init->past.commits.len)
		status = past_trust(init->cx->workspace, &init->past, &init->cx->err);
	if (status == 0 && init->asked && !init->cx->many)
		upstream_offer(init->cx, &init->screen, true);
	return status;
}

static void print_text(const struct init *init, const struct changes *pending)
{
	const struct screen *screen = &init->screen;
	size_t trusted = init->trusted.done.len;

	screen_say(screen, "%s is %sregistered, with the %s profile.", init->registration.root,
		   init->known ? "" : "now ", profile_name(init->registration.profile));
	if (trusted && init->known)
		screen_say(screen, "Approved %zu pending change%s.", trusted, plural(trusted));
	else if (trusted)
		screen_say(screen, "Approved the %zu %s in it.", trusted,
			   trusted == 1 ? "entry" : "entries");
	if (init->request.answer == ANSWER_TRUST && init->past.commits.len)
		screen_say(screen, "Its past, up to commit %.12s, needs no review.",
			   init->past.commits.at[0]);
	if (init->request.answer != ANSWER_DISTRUST && !init->asked && !init->cx->many)
		upstream_offer(init->cx, screen, false);
	if (pending->len)
		screen_hint_in(screen,
			       arena_printf(&init->cx->arena, "Pending: %s. To decide",
					    changes_tally(pending, &init->cx->arena)),
			       "review", init->registration.root);
	if (!init->cx->daemon && init->cx->command == &init_command && !init->cx->many)
		screen_hint(screen, "To start the watcher", "watch");
}

static int report(struct init *init)
{
	struct changes pending;
	int status = choose_pending(init->cx, init->cx->workspace, &pending);

	if (status < 0 || !init->request.json || init->request.worktree) {
		print_text(init, &pending);
		return status;
	}
	struct json json = many_json_begin(init->cx);

	settings_json(&json, &init->registration);
	upstream_json(init->cx, &json);
	json_changes(&json, "changes", &init->trusted.done);
	json_changes(&json, "pending", &pending);
	many_json_end(init->cx, &json);
	return 0;
}

static int init_folder(struct registration *out, struct context *cx, const char *root,
		       const struct init_request *request)
{
	struct init init = { .cx = cx,
			     .request = *request,
			     .screen = screen_for(request->json ? stderr : stdout) };
	int status = place_check(cx, root);

	if (status == 0)
		status = cli_policy(cx);
	if (status == 0)
		status = enrol(&init, root);
	if (status == 0)
		status = change_profile(&init);
	if (status < 0)
		return status;
	status = look_and_decide(&init);
	if (status < 0 && init.added)
		registration_abandon(cx->ledger, &init.registration);
	if (status == 0)
		status = activate(&init);
	*out = init.registration;
	if (status == 0)
		status = trust_history(&init);
	return status < 0 ? status : report(&init);
}

/* A bare repository has no work tree of its own to be registered with, so it goes with this one. */
static int carry_out(struct context *cx, const struct init_request *request)
{
	struct registration registered, owner;
	struct git_location found;
	const char *root;
	int status = place_find(cx, request->dir, &root);

	if (status < 0)
		return status;
	bool bare = git_listed_worktree(&found, root, &cx->arena) &&
		    !git_work_tree_around(found.common, &cx->arena);

	status = init_folder(&registered, cx, root, request);
	if (status < 0 || !bare)
		return status;
	if (registry_around(&owner, cx->ledger, found.common, &cx->arena) && owner.active)
		return 0;
	struct init_request repository = { .profile = -1,
					   .answer = request->answer,
					   .json = request->json,
					   .worktree = &registered };
	struct screen screen = screen_for(request->json ? stderr : stdout);

	if (request->answer == ANSWER_NONE && !cli_interactive())
		return 0;
	screen_say(&screen, "Its hooks and git config are in %s.", found.common);
	workspace_close(cx->workspace);
	cx->workspace = NULL;
	return init_folder(&owner, cx, found.common, &repository);
}

int cli_init(struct context *cx, const char *dir)
{
	int status = cli_refuse_agent(cx, "init");

	if (status == 0)
		status = carry_out(cx, &(struct init_request){ .dir = dir, .profile = -1 });
	workspace_close(cx->workspace);
	cx->workspace = NULL;
	return status;
}

static int init_one(struct context *cx, const char *dir)
{
	const char *profile = cli_value(cx, "profile");
	struct init_request request = {
		.dir = dir,
		.from = cli_value(cx, "from"),
		.profile = profile ? profile_parse(profile) : -1,
		.json = cli_flag(cx, "json"),
	};

	if (cli_flag(cx, "trust"))
		request.answer = ANSWER_TRUST;
	if (cli_flag(cx, "distrust"))
		request.answer = ANSWER_DISTRUST;
	return carry_out(cx, &request);
}

static int run(struct context *cx, int argc, char **argv)
{
	const char *profile = cli_value(cx, "profile");
	struct screen screen = screen_for(cli_flag(cx, "json") ? stderr : stdout);
	struct strings roots = { 0 };
	int status = cli_exclusive(cx, (const char *[]){ "trust", "distrust", NULL });

	if (status < 0)
		return status;
	if (profile && profile_parse(profile) < 0)
		return cli_misuse(cx,
				  "the profile is contain, observe, default or strict, not '%s'",
				  profile);
	if (!many_asked(cx, argc))
		return init_one(cx, argv[1]);
	if (cli_flag(cx, "from"))
		return cli_misuse(cx, "--from takes one folder");
	status = many_repositories(cx, argv + 1, &roots);
	if (status == 0)
		status = many_run(cx, &roots, init_one);
	if (status == EXIT_FINE && !cx->daemon)
		screen_hint(&screen, "To start the watcher", "watch");
	return status;
}

const struct subcommand init_command = {
	.name = "init",
	.usage = "[--trust|--distrust] [OPTION...] [--profile PROFILE] [DIR...]",
	.summary = "Register a workspace",
	.details = "Shows the automation that is there and asks whether to trust it. DIR is by\n"
		   "default the top of the git work tree. Running it again is safe.\n"
		   "\n"
		   "Profiles:\n"
		   "  observe  Only reports: nothing is held and no command is refused\n"
		   "  default  Holds what would run unasked, and gates what you run yourself\n"
		   "  strict   Also holds what the default would gate\n"
		   "  contain  As the default, but builds and tests always run in the sandbox",
	.options =
		(const struct cli_option[]){
			{ .name = "trust",
			  .help = "Approve all that is there now, and accept its past" },
			{ .name = "distrust",
			  .help = "Treat all that is there as changes, and hold them" },
			{ .name = "profile",
			  .value = "PROFILE",
			  .help = "contain, observe, default or strict" },
			{ .name = "from",
			  .value = "OLD",
			  .help = "Bring approvals and quarantine from its old place" },
			{ "recursive", NULL, "Register each git repository at or below each DIR",
			  'r' },
			JSON_OPTION,
			{ 0 },
		},
	.most = ANY_NUMBER,
	.decides = true,
	.run = run,
};
