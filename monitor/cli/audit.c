#include "audit/audit.h"
#include "cli/cli.h"
#include "ipc/message.h"

enum {
	EVIDENCE_SHOWN = 8
};

/* Returns whether protection is whole. */
static bool check_protection(struct context *cx, struct audit *audit)
{
	struct holes holes = { 0 };
	const char *why;
	int status = cli_workspace(cx, audit->root);

	if (status == 0)
		status = cli_refresh(cx);
	if (status == 0)
		status = status_holes(cx, &holes);
	if (status == 0)
		audit->enforcing = ipc_enforcing(&why, cx->dirs.state,
						 workspace_registration(cx->workspace)->root,
						 &cx->arena) == ENFORCING_ON;
	if (status == -ESRCH)
		audit_add_gap(
			audit, "unregistered", "hostgate does not protect this folder.",
			arena_printf(&cx->arena, "%s is in no registered workspace", audit->root),
			"Run there: hostgate init");
	else if (status < 0)
		audit_add_gap(audit, "broken", "hostgate cannot judge this workspace.",
			      arena_strdup(&cx->arena, cx->err.text),
			      "Mend that, then run: hostgate status");
	vec_each (hole, &holes)
		audit_add_gap(audit, hole->kind, "hostgate's protection is not whole.", hole->says,
			      arena_printf(&cx->arena, "Run: hostgate %s",
					   hole->command ? hole->command : "status"));
	return status == 0 && !holes.len;
}

static int examine(struct context *cx, struct audit *audit)
{
	scoped(inspection_close) struct inspection inspection = { 0 };
	int status = cli_policy(cx);

	if (status == 0)
		status = inspection_open(&inspection, audit->root, cx->policy, cx->dirs.state,
					 &cx->err);
	if (status != 0)
		return status;
	audit_checks(audit);
	audit_folders(audit);
	/* A sandbox hides the ledger and the daemon, or should. */
	bool watched = !audit->confined && check_protection(cx, audit);

	audit_workspace(audit, inspection.scan, cx->policy, watched);
	return 0;
}

static void print_json(const struct audit *audit)
{
	struct json json = json_begin(stdout);
	const char *view = audit->confined ? "sandbox" : "host";

	json_string(&json, "root", audit->root);
	json_string(&json, "view", audit->in_run ? "run" : view);
	json_bool(&json, "enforcing", audit->enforcing);
	json_open(&json, "findings", '[');
	vec_each (finding, &audit->findings) {
		json_open(&json, NULL, '{');
		json_string(&json, "id", finding->id);
		json_string(&json, "severity", severity_name(finding->severity));
		json_string(&json, "area", area_name(finding->area));
		json_string(&json, "says", finding->says);
		json_strings(&json, "evidence", &finding->evidence);
		json_string(&json, "fix", finding->fix);
		json_bool(&json, "contained", finding->contained);
		json_bool(&json, "accepted", finding->accepted);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_string(&json, "recommendation",
		    audit->in_run || audit_reasons_to_run(audit) ? "run" : "plain");
	json_string(&json, "advice", audit_advice(audit));
	json_end(&json);
}

static void print_finding(const struct screen *screen, const struct audit_finding *finding)
{
	static const enum style styles[] = { STYLE_RED, STYLE_RED, STYLE_YELLOW, STYLE_CYAN };
	const struct strings *evidence = &finding->evidence;
	struct pen pen = pen_begin(screen, styles[finding->severity], "", "    ");

	pen_word(&pen, "", finding->accepted ? "accepted" : severity_name(finding->severity));
	pen_style(&pen, STYLE_BOLD);
	pen_prose(&pen, "  ", finding->says);
	pen_style(&pen, STYLE_FAINT);
	pen_word(&pen, "  ", finding->id);
	pen_end(&pen);
	if (finding->accepted)
		return;
	for (size_t i = 0; i < evidence->len && i < EVIDENCE_SHOWN; i++)
		screen_say(screen, "    %s", evidence->at[i]);
	if (evidence->len > EVIDENCE_SHOWN)
		screen_say(screen, "    and %zu more, which --json lists",
			   evidence->len - EVIDENCE_SHOWN);
	screen_say(screen, "    Fix: %s", finding->fix);
}

static void print_text(const struct audit *audit)
{
	struct screen screen = screen_for(stdout);

	screen_say(&screen, "%s: %zu finding%s", audit->root, audit->findings.len,
		   plural(audit->findings.len));
	if (audit->confined)
		screen_say(
			&screen,
			"This is the view from inside %s. The watcher and the shims can be checked "
			"only from outside.",
			audit->in_run ? "hostgate run" : "a sandbox");
	vec_each (finding, &audit->findings) {
		putchar('\n');
		print_finding(&screen, finding);
	}
	putchar('\n');
	if (!audit->confined)
		screen_say(&screen, "%s", status_of_enforcer(audit->enforcing));
	screen_say(&screen, "%s", audit_advice(audit));
}

static int run(struct context *cx, int argc, char **argv)
{
	struct audit audit;
	const char *root = "";
	int status = place_find(cx, argv[1], &root);

	(void)argc;
	if (status == 0)
		status = cli_policy(cx);
	if (status == 0)
		status = audit_open(&audit, root, &cx->dirs, &cx->arena, &cx->err);
	if (status == 0)
		status = examine(cx, &audit);
	if (status != 0)
		return status;
	if (cli_flag(cx, "json"))
		print_json(&audit);
	else
		print_text(&audit);
	return EXIT_FINE;
}

const struct subcommand audit_command = {
	.name = "audit",
	.usage = "[--json] [DIR]",
	.summary = "Say what on this host could turn a write into execution",
	.details = "Lists what an agent can execute, which installed tools obey the workspace,\n"
		   "which sockets and credentials are in reach, and gaps in hostgate's own\n"
		   "protection, each with evidence and a fix. It prints no secret. Inside a\n"
		   "sandbox, it reports what that sandbox sees.",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.most = 1,
	.run = run,
};
