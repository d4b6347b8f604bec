/*
 * json.h: writes a command's JSON: one object with "version", a member a line, and a line for
 * each item of its lists. Strings are escaped as by text_json.
 *
 * A name is that of the member being written, or NULL for an item of a list.
 */
#ifndef REPORT_JSON_H
#define REPORT_JSON_H

#include "report/callees.h"
#include "store/change.h"
#include "store/history.h"

#include <stdio.h>

struct json {
	FILE *out;
	unsigned depth;
	bool empty; /* The innermost list or object has nothing in it yet. */
};

struct json json_begin(FILE *out);
/* Starts a document in someone else's format, with no version. json_close ends it. */
struct json json_begin_bare(FILE *out, char bracket);
void json_end(struct json *json);

/* bracket is '{' or '[' to open, and '}' or ']' to close. */
void json_open(struct json *json, const char *name, char bracket);
void json_close(struct json *json, char bracket);
/* Closes several, the innermost first. */
void json_close_each(struct json *json, const char *brackets);

/* NULL is written as null. */
void json_string(struct json *json, const char *name, const char *text);
void json_bytes(struct json *json, const char *name, struct str bytes);
void json_strings(struct json *json, const char *name, const struct strings *list);
void json_number(struct json *json, const char *name, int64_t number);
void json_bool(struct json *json, const char *name, bool value);
/* A clock_wall, in UTC as RFC 3339 has it. */
void json_time(struct json *json, const char *name, int64_t time);
/* A change's short id, or null for a zero digest. */
void json_id(struct json *json, const char *name, const struct digest *id);

/* NULL is written as null. */
void json_provenance(struct json *json, const char *name, const struct provenance *provenance);

/* Writes those of a change's members that need no ledger into the open object. */
void json_change_facts(struct json *json, const struct change *change);
/* Writes a change's members into the open object. */
void json_change(struct json *json, const struct change *change, const struct callees *callees);
void json_changes(struct json *json, const char *name, const struct changes *changes);

#endif
