#include "cli/settings.h"

#include "base/clock.h"
#include "quarantine/registration.h"
#include "report/screen.h"

int settings_save(struct context *cx, struct registration *registration, const char *what,
		  const char *detail)
{
	int status = registry_save(cx->ledger, registration, &cx->err);

	if (status < 0)
		return status;
	history_add(
		cx->ledger,
		&(struct event){ .workspace = registration->id, .what = what, .detail = detail });
	status = ledger_check(cx->ledger, &cx->err);
	cli_sync(cx);
	return status;
}

int settings_activate(struct context *cx, struct registration *registration, bool active)
{
	/* A reconcile may have written the record since it was read. */
	registry_get(registration, cx->ledger, registration->id, &cx->arena);
	registration->active = active;
	return registry_save(cx->ledger, registration, &cx->err);
}

int settings_register(struct context *cx, struct registration *registration)
{
	return registration_activate(cx->ledger, registration, &cx->arena, &cx->err);
}

int settings_make_room(struct context *cx, const char *root, int64_t own_id)
{
	return registration_make_room(cx->ledger, root, own_id, &cx->arena, &cx->err);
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
