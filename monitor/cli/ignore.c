#include "base/path.h"
#include "cli/cli.h"

static int list(struct context *cx)
{
	struct screen screen = screen_for(stdout);
	struct registration registration = { 0 };
	int status = cli_registration(cx, NULL, &registration);

	if (status < 0)
		return status;
	if (cli_flag(cx, "json")) {
		settings_print_json(&registration);
		return EXIT_FINE;
	}
	vec_each (dir, &registration.ignored)
		screen_say(&screen, "%s", *dir);
	return EXIT_FINE;
}

static int add(struct context *cx, struct registration *registration, const char *dir)
{
	if (!*dir)
		return error_say(&cx->err, EINVAL,
				 "that is the whole workspace. To hold nothing for a while: "
				 "hostgate pause");
	if (strings_has(&registration->ignored, dir))
		return 0;
	vec_push(&cx->arena, &registration->ignored, dir);
	strings_sort(&registration->ignored);
	return settings_save(cx, registration, "ignored", dir);
}

static int take_out(struct context *cx, struct registration *registration, const char *dir)
{
	struct strings rest = { 0 };

	vec_each (other, &registration->ignored)
		if (!streq(*other, dir))
			vec_push(&cx->arena, &rest, *other);
	if (rest.len == registration->ignored.len)
		return error_say(&cx->err, ENOENT,
				 "%s is not ignored. To list what is: hostgate ignore",
				 *dir ? dir : ".");
	registration->ignored = rest;
	return settings_save(cx, registration, "unignored", dir);
}

static int change(struct context *cx, const char *word, bool removing)
{
	struct screen screen = screen_for(stdout);
	struct registration registration = { 0 };
	const char *absolute = "";
	int status = choose_absolute(cx, word, &absolute);

	if (status == 0)
		status = cli_registration(cx, absolute, &registration);
	if (status < 0)
		return status;
	const char *dir = path_within(absolute, registration.root);

	if (!dir)
		return error_say(&cx->err, EXDEV, "%s leads out of its workspace", word);
	status = (removing ? take_out : add)(cx, &registration, dir);
	if (status < 0)
		return status;
	if (cli_flag(cx, "json"))
		settings_print_json(&registration);
	else if (removing)
		screen_say(&screen, "Changes in %s are held again.", dir);
	else
		screen_say(&screen,
			   "Changes in %s stay in place, and only guarded commands refuse them.",
			   dir);
	return EXIT_FINE;
}

static int run(struct context *cx, int argc, char **argv)
{
	bool removing = cli_flag(cx, "remove");

	if (argc > 1)
		return change(cx, argv[1], removing);
	return removing ? cli_misuse(cx, "--remove needs a folder") : list(cx);
}

const struct subcommand ignore_command = {
	.name = "ignore",
	.usage = "[--remove] [--json] [DIR]",
	.summary = "Gate changes in one folder instead of holding them, for good",
	.details = "For a folder where tests make repositories with hooks, say. It need not exist\n"
		   "yet. Without DIR, lists the ignored folders.",
	.options =
		(const struct cli_option[]){
			{ .name = "remove", .help = "Hold changes in DIR again" },
			JSON_OPTION,
			{ 0 },
		},
	.most = 1,
	.decides = true,
	.run = run,
};
