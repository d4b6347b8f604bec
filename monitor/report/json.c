#include "report/json.h"

#include "base/clock.h"
#include "base/text.h"
#include "formats/node.h"

#include <assert.h>
#include <inttypes.h>

enum {
	JSON_VERSION = 1,
	BROKEN_DEPTH = 2, /* Down to here, each value starts a line. */
};

static void start_value(struct json *json, const char *name)
{
	if (!json->empty)
		fputc(',', json->out);
	if (json->depth <= BROKEN_DEPTH)
		fprintf(json->out, "\n%*s", (int)json->depth * 2, "");
	else if (!json->empty)
		fputc(' ', json->out);
	if (name)
		fprintf(json->out, "\"%s\": ", name);
	json->empty = false;
}

struct json json_begin_bare(FILE *out, char bracket)
{
	fputc(bracket, out);
	return (struct json){ .out = out, .depth = 1, .empty = true };
}

struct json json_begin(FILE *out)
{
	struct json json = json_begin_bare(out, '{');

	json_number(&json, "version", JSON_VERSION);
	return json;
}

void json_end(struct json *json)
{
	assert(json->depth == 1);
	json_close(json, '}');
	fputc('\n', json->out);
}

void json_open(struct json *json, const char *name, char bracket)
{
	start_value(json, name);
	fputc(bracket, json->out);
	json->depth++;
	json->empty = true;
}

void json_close(struct json *json, char bracket)
{
	assert(json->depth > 0);
	json->depth--;
	if (json->depth < BROKEN_DEPTH && !json->empty)
		fprintf(json->out, "\n%*s", (int)json->depth * 2, "");
	fputc(bracket, json->out);
	json->empty = false;
}

void json_close_each(struct json *json, const char *brackets)
{
	for (; *brackets; brackets++)
		json_close(json, *brackets);
}

void json_bytes(struct json *json, const char *name, struct str bytes)
{
	scoped(buf_free) struct buf quoted = { 0 };

	text_json(&quoted, bytes);
	start_value(json, name);
	fputs(quoted.data, json->out);
}

void json_string(struct json *json, const char *name, const char *text)
{
	if (text) {
		json_bytes(json, name, str_of(text));
		return;
	}
	start_value(json, name);
	fputs("null", json->out);
}

void json_strings(struct json *json, const char *name, const struct strings *list)
{
	json_open(json, name, '[');
	vec_each (text, list)
		json_string(json, NULL, *text);
	json_close(json, ']');
}

void json_number(struct json *json, const char *name, int64_t number)
{
	start_value(json, name);
	fprintf(json->out, "%" PRId64, number);
}

void json_bool(struct json *json, const char *name, bool value)
{
	start_value(json, name);
	fputs(value ? "true" : "false", json->out);
}

void json_time(struct json *json, const char *name, int64_t time)
{
	time_t seconds = time / SECOND;
	struct tm parts;
	char text[32];

	strftime(text, sizeof(text), "%FT%TZ", gmtime_r(&seconds, &parts));
	json_string(json, name, text);
}

void json_id(struct json *json, const char *name, const struct digest *id)
{
	struct short_id hex = change_short_id(id);

	json_string(json, name, digest_is_zero(id) ? NULL : hex.text);
}

void json_provenance(struct json *json, const char *name, const struct provenance *provenance)
{
	if (!provenance) {
		json_string(json, name, NULL);
		return;
	}
	json_open(json, name, '{');
	json_string(json, "who", who_name(provenance->who));
	json_string(json, "evidence", evidence_name(provenance->evidence));
	json_string(json, "detail", provenance->detail);
	json_close(json, '}');
}

void json_change_facts(struct json *json, const struct change *change)
{
	scoped(arena_free) struct arena arena = { 0 };

	json_id(json, "id", &change->id);
	json_string(json, "path", change->path);
	json_string(json, "key", change->key);
	json_string(json, "label", key_text(change->key, &arena));
	json_string(json, "rule", change->rule);
	json_string(json, "trigger", trigger_name(change->trigger));
	json_string(json, "action", action_name(change->action));
	json_string(json, "kind", change_kind_name(change->kind));
	json_bool(json, "tree", change->tree);
	json_string(json, "says", change->says);
	json_number(json, "line", change->line);
	json_string(json, "note", change->note);
	json_string(json, "chain", change->chain);
}

static void json_hint(struct json *json, const struct hint *hint)
{
	if (!hint->agent) {
		json_string(json, "hint", NULL);
		return;
	}
	json_open(json, "hint", '{');
	json_bool(json, "verified", false);
	json_string(json, "agent", hint->agent);
	json_string(json, "session", hint->session);
	json_string(json, "tool", hint->tool);
	json_string(json, "call", hint->call);
	json_string(json, "subject", hint->subject);
	json_close(json, '}');
}

void json_change(struct json *json, const struct change *change, const struct callees *callees)
{
	struct provenance by = change_provenance(change);

	json_change_facts(json, change);
	json_string(json, "state", change_state_name(change->state));
	json_bool(json, "held", change_is_held(change));
	json_bool(json, "contested", change_is_contested(change));
	json_string(json, "parked", change->renamed_to);
	json_time(json, "time", change->time);
	json_hint(json, &change->hint);
	json_provenance(json, "provenance", &by);
	json_id(json, "parent", &change->parent);
	json_open(json, "calls", '[');
	vec_each (callee, callees_of(callees, change))
		json_id(json, NULL, &callee->id);
	json_close(json, ']');
}

void json_changes(struct json *json, const char *name, const struct changes *changes)
{
	scoped(callees_free) struct callees callees = callees_among(changes);

	json_open(json, name, '[');
	vec_each (change, changes) {
		json_open(json, NULL, '{');
		json_change(json, change, &callees);
		json_close(json, '}');
	}
	json_close(json, ']');
}
