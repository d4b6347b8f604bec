#include "base/clock.h"
#include "cli/cli.h"
#include "report/show.h"

static int run(struct context *cx, int argc, char **argv)
{
	struct screen screen = screen_for(stdout);
	struct registration registration = { 0 };
	struct changes held = { 0 };
	int64_t span = 0;
	int status = argc > 1 ? cli_duration(cx, argv[1], &span) : 0;

	if (status == 0 && argc > 1 && span == 0)
		status = cli_misuse(cx, "a pause has to last some time");
	if (status == 0)
		status = cli_registration(cx, NULL, &registration);
	if (status < 0)
		return status;
	registration.paused_until = span ? clock_wall() + span : INT64_MAX;
	const char *until = settings_pause(&registration, &cx->arena);

	status = settings_save(cx, &registration, "paused", until);
	if (status == 0)
		status = settings_pending(&held, cx, &registration, change_is_held);
	if (status < 0)
		return status;
	if (cli_flag(cx, "json")) {
		settings_print_changes(&registration, &held);
		return EXIT_FINE;
	}
	screen_say(&screen,
		   "Paused %s. New changes stay in place, and only guarded commands refuse them.",
		   until);
	screen_hint(&screen, "To hold them again", "resume");
	if (held.len) {
		screen_say(&screen, "What is in quarantine already stays there:");
		show_list(&screen, &held, 0);
		screen_hint(&screen, "To put it back", "review");
	}
	return EXIT_FINE;
}

const struct subcommand pause_command = {
	.name = "pause",
	.usage = "[--json] [TIME]",
	.summary = "Gate changes instead of holding them, for a while",
	.details = "TIME is such as 90s, 30m or 2h. Without it the pause lasts until you resume.\n"
		   "What is still unapproved when the pause ends is held then.",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.most = 1,
	.decides = true,
	.run = run,
};
