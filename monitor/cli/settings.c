#include "base/clock.h"
#include "cli/cli.h"

int settings_save(struct context *cx, struct registration *registration, const char *what,
		  const char *detail)
{
	int status = registration_update(cx->ledger, registration, what, detail, &cx->err);

	cli_sync(cx);
	return status;
}

const char *settings_pause(const struct registration *registration, struct arena *arena)
{
	if (registration->paused_until <= clock_wall())
		return NULL;
	if (registration->paused_until == INT64_MAX)
		return "until you resume";
	return arena_printf(arena, "until %s", local_time(registration->paused_until, arena));
}

void settings_json(struct json *json, const struct registration *registration)
{
	bool paused = registration->paused_until > clock_wall();

	json_string(json, "root", registration->root);
	json_string(json, "profile", profile_name(registration->profile));
	json_bool(json, "paused", paused);
	if (paused && registration->paused_until != INT64_MAX)
		json_time(json, "paused_until", registration->paused_until);
	else
		json_string(json, "paused_until", NULL);
	json_strings(json, "ignored", &registration->ignored);
}

void settings_print_json(const struct registration *registration)
{
	struct json json = json_begin(stdout);

	settings_json(&json, registration);
	json_end(&json);
}

void settings_print_changes(const struct registration *registration, const struct changes *changes)
{
	struct json json = json_begin(stdout);

	settings_json(&json, registration);
	json_changes(&json, "changes", changes);
	json_end(&json);
}

int settings_pending(struct changes *out, struct context *cx,
		     const struct registration *registration, bool (*test)(const struct change *))
{
	struct changes pending = { 0 };

	changes_pending(&pending, cx->ledger, registration->id, &cx->arena);
	*out = group_where(&pending, test, &cx->arena);
	return ledger_check(cx->ledger, &cx->err);
}
