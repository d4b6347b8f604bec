#include "daemon/log.h"

#include "base/clock.h"
#include "base/text.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum {
	MAX_BACKLOG = 1024 * 1024
};

struct line {
	const char *what, *root, *message;
	/* A change's; otherwise NULL. */
	const char *id, *path, *key, *rule, *trigger, *action, *review, *approve;
};

static void add_member(struct buf *out, const char *name, const char *value)
{
	if (!value)
		return;
	buf_printf(out, ",\"%s\":", name);
	text_json(out, str_of(value));
}

static void add_json(struct buf *out, const struct line *line, time_t now)
{
	struct tm parts;
	char time[32];

	strftime(time, sizeof(time), "%FT%TZ", gmtime_r(&now, &parts));
	buf_adds(out, "{\"version\":1");
	add_member(out, "time", time);
	add_member(out, "event", line->what);
	add_member(out, "workspace", line->root);
	add_member(out, "id", line->id);
	add_member(out, "path", line->path);
	add_member(out, "key", line->key);
	add_member(out, "rule", line->rule);
	add_member(out, "trigger", line->trigger);
	add_member(out, "action", line->action);
	add_member(out, "message", line->message);
	add_member(out, "review", line->review);
	add_member(out, "approve", line->approve);
	buf_adds(out, "}\n");
}

static void add_part(struct buf *out, const char *before, const char *text, const char *after)
{
	if (!text || !*text)
		return;
	buf_adds(out, before);
	text_escape(out, str_of(text), false);
	buf_adds(out, after);
}

static void add_text(struct buf *out, const struct line *line, time_t now)
{
	struct tm parts;
	char time[32];

	strftime(time, sizeof(time), "%F %T", localtime_r(&now, &parts));
	buf_printf(out, "%s %s", time, line->what);
	add_part(out, " ", line->id, "");
	add_part(out, " ", line->root, "");
	add_part(out, "/", line->path, "");
	add_part(out, " (", line->key, ")");
	add_part(out, ": ", line->message, "");
	add_part(out, " Review: ", line->review, "");
	add_part(out, "; then: ", line->approve, "");
	buf_addc(out, '\n');
}

static void add_line(struct log *log, const struct line *line)
{
	pthread_mutex_lock(&log->lock);
	if (log->backlog.len > MAX_BACKLOG)
		log->dropped++;
	else if (log->json)
		add_json(&log->backlog, line, clock_wall() / SECOND);
	else
		add_text(&log->backlog, line, clock_wall() / SECOND);
	pthread_mutex_unlock(&log->lock);
}

void log_say(struct log *log, const char *what, const char *root, const char *fmt, ...)
{
	char message[2048];
	va_list args;

	va_start(args, fmt);
	vsnprintf(message, sizeof(message), fmt, args);
	va_end(args);
	add_line(log, &(struct line){ .what = what, .root = root, .message = message });
}

static const char *explain(const struct event *event, const struct change *change,
			   struct arena *arena)
{
	if (streq(event->what, "contested"))
		return "Something keeps writing this back. The guard refuses until it is reviewed.";
	if (change->kind == CHANGE_DELETED)
		return "This was deleted.";
	return arena_printf(arena, "This %s.", change->says ? change->says : "has changed");
}

void log_event(struct log *log, const char *root, const struct event *event,
	       const struct change *change)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct short_id id = change_short_id(&event->change);
	struct line line = { .what = event->what,
			     .root = root,
			     .message = event->detail,
			     .id = digest_is_zero(&event->change) ? NULL : id.text,
			     .path = event->path,
			     .key = event->key };

	if (change) {
		line.rule = change->rule;
		line.trigger = trigger_name(change->trigger);
		line.action = action_name(change->action);
	}
	if (change && change_is_pending(change)) {
		line.message = explain(event, change, &arena);
		line.review = arena_printf(&arena, "hostgate diff %s", id.text);
		line.approve = arena_printf(&arena, "hostgate approve %s", id.text);
	}
	add_line(log, &line);
}

void log_refusal(struct log *log, const char *root, const struct change *change,
		 const char *message)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct line line = { .what = "refused", .root = root, .message = message };

	if (change) {
		line.id = arena_strdup(&arena, change_short_id(&change->id).text);
		line.path = change->path;
		line.key = change->key;
		line.rule = change->rule;
		line.trigger = trigger_name(change->trigger);
		line.action = action_name(change->action);
		line.review = arena_printf(&arena, "hostgate diff %s", line.id);
		line.approve = arena_printf(&arena, "hostgate approve %s", line.id);
	}
	add_line(log, &line);
}

void log_trouble(struct log *log, const char *root, char **last, const struct error *err)
{
	if (*last && streq(*last, err->text))
		return;
	free(*last);
	*last = xstrdup(err->text);
	log_say(log, "error", root, "%s", err->text);
}

void log_recovery(struct log *log, const char *root, char **last)
{
	if (*last)
		log_say(log, "recovered", root, "This is over: %s", *last);
	free(*last);
	*last = NULL;
}

/* Standard output is shared with other processes, so it cannot be made non-blocking. */
static size_t write_some(struct str text)
{
	struct pollfd out = { .fd = STDOUT_FILENO, .events = POLLOUT };
	size_t done = 0;

	while (done < text.len && poll(&out, 1, 0) > 0) {
		size_t left = text.len - done;
		ssize_t len = write(out.fd, text.data + done, left < PIPE_BUF ? left : PIPE_BUF);

		if (len < 0 && errno == EAGAIN)
			break;
		/* With no reader or no room, the history in the ledger has to do. */
		done += len > 0 ? (size_t)len : left;
	}
	return done;
}

bool log_flush(struct log *log)
{
	size_t dropped = 0;

	pthread_mutex_lock(&log->lock);
	size_t done = write_some(buf_str(&log->backlog));
	bool waiting = done < log->backlog.len;

	if (waiting) {
		buf_replace(&log->backlog, 0, done, str_of(""));
	} else {
		buf_free(&log->backlog);
		dropped = log->dropped;
		log->dropped = 0;
	}
	pthread_mutex_unlock(&log->lock);
	if (dropped)
		log_say(log, "error", NULL, "%zu lines were not read in time. See: hostgate log",
			dropped);
	return waiting || dropped;
}

void log_close(struct log *log)
{
	log_flush(log);
	buf_free(&log->backlog);
}
