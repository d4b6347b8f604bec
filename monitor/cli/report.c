#include "cli/cli.h"
#include "report/forms.h"

/* Returns the mildest action that fails, or a negative errno. */
static int read_fail_on(struct context *cx)
{
	const char *word = cli_value(cx, "fail-on");

	if (!word)
		return ACTION_GATE;
	if (streq(word, "never") || streq(word, "none"))
		return ACTION_HOLD + 1;
	int action = action_parse(word);

	return action >= 0 ? action : cli_misuse(cx, "'%s' is not hold, gate, flag or never", word);
}

static int read_form(struct context *cx, const struct form **out)
{
	const char *name = cli_value(cx, "format");

	if (!name)
		name = cli_flag(cx, "json") ? "json" : "text";
	*out = form_named(name);
	if (!*out)
		return cli_misuse(cx, "'%s' is not text, json, markdown, sarif, github or gitlab",
				  name);
	return cli_exclusive(cx, (const char *const[]){ "json", "format", NULL });
}

static int run(struct context *cx, int argc, char **argv)
{
	scoped(range_close) struct range range = { 0 };
	const char *commits = argv[1], *here = "";
	const struct form *form;
	struct report report;
	struct error ignored;
	int fail_on = read_fail_on(cx);
	int status = read_form(cx, &form);

	(void)argc;
	if (status < 0 || fail_on < 0)
		return -EINVAL;
	if (!commits == !cli_flag(cx, "staged"))
		return cli_misuse(cx,
				  "give either a range, such as main or main..topic, or --staged");
	status = cli_resolve(cx, ".", &here);
	if (status == 0)
		status = range_open(&range, here, cli_git(cx), &cx->err);
	if (status == 0)
		status = commits ? range_parse(&range, commits, &cx->err)
				 : range_staged(&range, &cx->err);
	if (status == 0)
		status = report_policy(&cx->policy, &range, &cx->arena, &cx->err);
	if (status != 0)
		return status;
	if (commits && !strstr(commits, "..") && range.base && streq(range.base, range.head))
		complain("warning: HEAD has no commit that %s lacks, so nothing is compared",
			 commits);
	/* With no home there is no state folder, which only means no cache. */
	dirs_find(&cx->dirs, &cx->arena, &ignored);
	status = report_compare(&report, &range, cx->policy, cx->dirs.state, &cx->arena, &cx->err);
	if (status < 0)
		return range_explain(&range, status, &cx->err);
	status = form_write(stdout, form, &report, &cx->err);
	if (status < 0)
		return status;
	/* The report is of the real commits, but git here would check out something else. */
	status = repo_check_replaced(range.repo, &cx->err);
	if (status < 0)
		complain("%s", cx->err.text);
	for (int action = fail_on; action <= ACTION_HOLD; action++)
		if (report.counts[action])
			return EXIT_PENDING;
	return status < 0 ? EXIT_ERROR : EXIT_FINE;
}

const struct subcommand report_command = {
	.name = "report",
	.usage = "[--format FORMAT] [--json] [--fail-on ACTION] BASE|BASE..HEAD|--staged",
	.summary = "List the automation that changed between two commits",
	.details = "BASE..HEAD compares the two; BASE...HEAD shows what HEAD has changed since it\n"
		   "left BASE, as a pull request does. BASE alone means BASE...HEAD. It needs no\n"
		   "checkout and no workspace.",
	.options =
		(const struct cli_option[]){
			{ .name = "format",
			  .value = "FORMAT",
			  .help = "text, json, markdown, sarif, github or gitlab" },
			{ .name = "fail-on",
			  .value = "ACTION",
			  .help = "Exit 1 from hold, gate (the default) or flag up; or never" },
			{ .name = "staged", .help = "Compare HEAD with the index" },
			JSON_OPTION,
			{ 0 } },
	.most = 1,
	.run = run,
};
