/*
 * A result's key has the text, the policy, $HOME, and as much of the site as the result relied on.
 * That is known only afterwards, so a look-up tries each reliance in turn. Most scripts never come
 * to the workspace's root, and so their results serve every worktree and commit.
 *
 * The files that were read for their variables are not in the key. The result has their digests,
 * and they are read and compared before it is used.
 */
#include "calls/memo.h"

#include "base/codec.h"

#include <sys/param.h>

enum {
	MIN_TEXT_BYTES = 512, /* Less is resolved as fast as it is looked up. */
	MAX_RECENT_BYTES = 8 << 20,
};

/* Changing struct call or struct call_site changes what has to be encoded, and what a key has. */
_Static_assert(sizeof(void *) != 8 || (sizeof(struct call) == 80 && sizeof(struct call_site) == 96),
	       "memo.c has to know each member");

static struct digest text_key(const struct policy *policy, enum language language,
			      const struct digest *id)
{
	const char *home = getenv("HOME"), number = (char)language;

	return digest_of(checksum_str(&policy->identity), str_of(home ? home : ""), { &number, 1 },
			 digest_str(id));
}

static struct digest site_key(const struct digest *text, const struct call_site *site,
			      enum reliance reliance)
{
	scoped(buf_free) struct buf facts = { 0 };

	if (reliance == RELIES_ON_TEXT)
		return *text;
	encode_text(&facts, site->self);
	encode_text(&facts, site->cwd);
	encode_text(&facts, site->home);
	encode_text(&facts, site->top);
	encode_text(&facts, site->search);
	if (reliance >= RELIES_ON_ZERO)
		encode_text(&facts, site->zero);
	if (reliance >= RELIES_ON_ROOT) {
		encode_text(&facts, site->root);
		encode_text(&facts, site->common);
	}
	return digest_of(digest_str(text), buf_str(&facts));
}

static struct digest digest_read(struct str text)
{
	return text.data ? digest_of(text) : (struct digest){ { 0 } };
}

static void encode_call(struct buf *out, const struct call *call)
{
	encode_number(out, call->kind);
	encode_number(out, call->language);
	encode_number(out, call->glob);
	encode_number(out, call->sourced);
	encode_number(out, call->optional);
	encode_number(out, call->gated);
	encode_number(out, call->automation);
	encode_number(out, call->if_executable);
	encode_text(out, call->path);
	encode_text(out, call->cwd);
	encode_text(out, call->search);
	encode_text(out, call->text);
	encode_number(out, call->argv.len);
	vec_each (word, &call->argv)
		encode_str(out, str_of(*word));
}

static struct call decode_call(struct decoder *in, struct arena *arena)
{
	struct call call = { 0 };

	call.kind = (enum call_kind)decode_below(in, CALL_UNRESOLVED + 1);
	call.language = (enum language)decode_below(in, LANGUAGE_COUNT);
	call.glob = decode_number(in);
	call.sourced = decode_number(in);
	call.optional = decode_number(in);
	call.gated = decode_number(in);
	call.automation = decode_number(in);
	call.if_executable = decode_number(in);
	call.path = decode_text(in);
	call.cwd = decode_text(in);
	call.search = decode_text(in);
	call.text = decode_text(in);
	for (size_t words = decode_count(in); words; words--)
		vec_push(arena, &call.argv, decode_str(in).data);
	return call;
}

/* A result is each file that was read with its digest, a NULL, the work, and the calls. */
static bool decode_result(struct calls *out, size_t *work, struct str result,
			  const struct call_site *site, struct arena *arena)
{
	struct decoder in = { .rest = str_copy(arena, result) };
	size_t first = out->len;

	for (const char *path; (path = decode_text(&in));) {
		struct digest now = digest_read(site->read(site, path));

		if (!str_eq(decode_str(&in), digest_str(&now)))
			return false;
	}
	*work = (size_t)decode_number(&in);
	while (in.rest.len)
		vec_push(arena, out, decode_call(&in, arena));
	if (in.failed)
		out->len = first;
	return !in.failed;
}

static bool recall(struct calls *out, size_t *work, struct memo *memo, const struct digest *key,
		   const struct call_site *site, struct arena *arena)
{
	scoped(buf_free) struct buf stored = { 0 };
	const struct str *recent = map_get(&memo->recent, digest_str(key));

	if (recent)
		return decode_result(out, work, *recent, site, arena);
	return cache_get(&stored, &memo->cache, key) &&
	       decode_result(out, work, buf_str(&stored), site, arena);
}

static void remember(struct memo *memo, const struct digest *key, struct str result)
{
	cache_put(&memo->cache, key, result);
	if (memo->arena.size + result.len > MAX_RECENT_BYTES)
		return;
	struct str *kept = arena_new(&memo->arena, struct str);

	*kept = str_copy(&memo->arena, result);
	map_put(&memo->recent, str_copy(&memo->arena, digest_str(key)), kept);
}

/* Stands between the resolver and its site, and notes what is read. */
struct recorder {
	const struct call_site *site;
	struct buf result;
	struct arena copies;

	pthread_mutex_t *lock;
	struct budget *shared, own; /* The latter stands in while the lock is given up. */
	ptrdiff_t used_before;
};

static void give_up_lock(struct recorder *recorder)
{
	if (!recorder->lock)
		return;
	recorder->shared = budget_current;
	recorder->own = *recorder->shared;
	recorder->own.peak = recorder->used_before = recorder->own.used;
	budget_current = &recorder->own;
	pthread_mutex_unlock(recorder->lock);
}

static void take_lock(struct recorder *recorder)
{
	struct budget *shared = recorder->shared;

	if (!recorder->lock)
		return;
	pthread_mutex_lock(recorder->lock);
	shared->used += recorder->own.used - recorder->used_before;
	shared->peak = MAX(shared->peak, recorder->own.peak);
	shared->exceeded |= recorder->own.exceeded;
	shared->crowded |= recorder->own.crowded;
	budget_current = shared;
}

static struct str record_read(const struct call_site *site, const char *path)
{
	struct recorder *recorder = site->context;

	take_lock(recorder);
	struct str text = recorder->site->read(recorder->site, path);

	/* Another thread may drop the site's bytes. */
	if (text.data && recorder->lock)
		text = str_copy(&recorder->copies, text);
	give_up_lock(recorder);
	struct digest digest = digest_read(text);

	encode_text(&recorder->result, path);
	encode_str(&recorder->result, digest_str(&digest));
	return text;
}

/* Fills in the recorder's result. */
static size_t resolve(struct calls *out, enum reliance *reliance, struct recorder *recorder,
		      enum language language, struct str text, struct arena *arena)
{
	struct call_site site = *recorder->site;
	size_t first = out->len;

	site.read = record_read;
	site.context = recorder;
	site.reliance = reliance;
	give_up_lock(recorder);
	size_t work = calls_in_text(out, language, text, &site, arena);

	encode_text(&recorder->result, NULL);
	encode_number(&recorder->result, work);
	for (size_t i = first; i < out->len; i++)
		encode_call(&recorder->result, &out->at[i]);
	arena_free(&recorder->copies);
	take_lock(recorder);
	return work;
}

size_t memo_calls(struct calls *out, struct memo *memo, enum language language, struct str text,
		  const struct digest *id, const struct call_site *site, struct arena *arena)
{
	if (text.len < MIN_TEXT_BYTES || language == LANGUAGE_OTHER)
		return calls_in_text(out, language, text, site, arena);
	const struct digest of_text = text_key(site->policy, language, id);
	size_t work = 0;

	for (enum reliance tried = RELIES_ON_TEXT; tried <= RELIES_ON_ROOT; tried++) {
		struct digest key = site_key(&of_text, site, tried);

		if (recall(out, &work, memo, &key, site, arena)) {
			reliance_raise(site->reliance, tried);
			return work;
		}
	}
	struct recorder recorder = { site, .lock = memo->lock };
	enum reliance reliance = RELIES_ON_TEXT;

	work = resolve(out, &reliance, &recorder, language, text, arena);
	struct digest key = site_key(&of_text, site, reliance);

	/* Past the budget, the resolver has stopped early. */
	if (!budget_exceeded())
		remember(memo, &key, buf_str(&recorder.result));
	buf_free(&recorder.result);
	reliance_raise(site->reliance, reliance);
	return work;
}

void memo_rest(struct memo *memo)
{
	cache_close(&memo->cache);
	map_free(&memo->recent);
	arena_free(&memo->arena);
}
