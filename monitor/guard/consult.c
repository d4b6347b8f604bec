/*
 * Both ends of three requests. A LIST is a count in decimal, and then that many words.
 *
 *   reach ROOT BASIS DESCENT TAGS DIRS FILES CLAIMS  ->  reached REVISION FACTS READ TREES | ask
 *       TAGS, DIRS and FILES are lists, as in a command_reads. CLAIMS lists a path and a digest for
 *       each claim. The answer holds for one REVISION of the ledger's records. FACTS lists words
 *       for the flags of a reach, READ the ids of the pending changes that the command reads, and
 *       TREES a path, a rule and "sealed" or "touched" for each installed tree.
 *   stakes ROOT BASIS DESCENT TAGS DIRS FILES  ->  staked PATHS | ask
 *   minds ROOT BASIS PROSPECTS  ->  minded BITS | ask
 *       PROSPECTS lists a path, a kind and a mode for each. BITS has "1" or "0" for each.
 *
 * BASIS stands for all that a scan depends on besides the workspace. A command that has other
 * packs or another home than the daemon would find other entries, and gets no answer.
 */
#include "guard/consult.h"

#include "base/clock.h"
#include "base/path.h"
#include "ipc/message.h"

#include <limits.h>
#include <unistd.h>

enum {
	MAX_TRIES = 4,
	/* It has to fit into a socket's buffer, since the daemon waits for no client. */
	MAX_ANSWER = 64 << 10,
};

/* Held versions of a file are joined within this time. */
#define FOR_A_JOIN (20 * MILLISECOND)

static const char *decimal(long long number, struct arena *arena)
{
	return arena_printf(arena, "%lld", number);
}

static const char *hex(const struct digest *digest, struct arena *arena)
{
	return arena_strdup(arena, digest_hex(digest).text);
}

static void put_list(struct strings *words, const struct strings *list, struct arena *arena)
{
	vec_push(arena, words, decimal((long long)list->len, arena));
	vec_each (word, list)
		vec_push(arena, words, *word);
}

/* Takes words from the front. After a fault it gives only empty ones. */
struct reader {
	const struct strings *words;
	size_t at;
	bool failed;
};

static const char *take_word(struct reader *reader)
{
	if (reader->at == reader->words->len)
		reader->failed = true;
	return reader->failed ? "" : reader->words->at[reader->at++];
}

/* The list has to be of groups of this many words. */
static struct strings take_list(struct reader *reader, size_t group)
{
	size_t len = strtoul(take_word(reader), NULL, 10);

	if (len > reader->words->len - reader->at || len % group)
		reader->failed = true;
	if (reader->failed)
		return (struct strings){ 0 };
	reader->at += len;
	return (struct strings){ reader->words->at + reader->at - len, len, len };
}

static bool is_whole(const struct reader *reader)
{
	return !reader->failed && reader->at == reader->words->len;
}

static const char *basis_of(const struct workspace *workspace, struct arena *arena)
{
	const struct policy *policy = workspace_policy(workspace);
	scoped(buf_free) struct buf text = { 0 };

	buf_adds(&text, HOSTGATE_VERSION);
	buf_add(&text, &policy->identity, sizeof(policy->identity));
	vec_each (lead, workspace_home_leads(workspace))
		buf_printf(&text, "%c%s%c%s%c%d%s", 0, lead->path, 0, lead->seen_as, 0,
			   lead->in_each_repository, lead->text ? lead->text : "");
	struct digest digest = digest_of(buf_str(&text));

	return hex(&digest, arena);
}

/* The command's end */

static struct strings begin_request(const char *verb, const struct workspace *workspace,
				    struct arena *arena)
{
	struct strings words = { 0 };

	vec_push(arena, &words, verb);
	vec_push(arena, &words, workspace_registration(workspace)->root);
	vec_push(arena, &words, basis_of(workspace, arena));
	return words;
}

/* The daemon has just answered a sync, so it is worth waiting for. */
static struct strings ask(const struct strings *request, const struct workspace *workspace,
			  struct arena *arena)
{
	struct strings answer = { 0 };
	struct error ignored;

	if (ipc_ask(&answer, ledger_state(workspace_ledger(workspace)), request, IPC_LONG_WAIT_MS,
		    arena, &ignored) < 0)
		answer.len = 0;
	return answer;
}

static void put_reads(struct strings *words, const struct command_reads *reads, struct arena *arena)
{
	vec_push(arena, words, decimal(reads->descent, arena));
	put_list(words, &reads->tags, arena);
	put_list(words, &reads->dirs, arena);
	put_list(words, &reads->files, arena);
}

static struct strings reach_request(const struct consultation *consultation,
				    const struct workspace *workspace, struct arena *arena)
{
	struct strings words = begin_request("reach", workspace, arena), claims = { 0 };

	vec_each (claim, &consultation->claims) {
		struct digest content = image_digest(&claim->image);

		vec_push(arena, &claims, claim->path);
		vec_push(arena, &claims, hex(&content, arena));
	}
	put_reads(&words, consultation->reads, arena);
	put_list(&words, &claims, arena);
	return words;
}

/*
 * A write into a tree through a hard link raises no event, so even a sealed one is compared with
 * its manifest. Returns how many have got a new seal, or a negative errno.
 */
static int check_trees(const struct strings *trees, struct map *checked,
		       struct workspace *workspace, seal_progress *progress)
{
	struct error ignored; /* The command's own scan will meet it again. */
	int renewed = 0;

	for (size_t i = 0; i < trees->len; i += 3) {
		const char *path = trees->at[i];
		const struct rule *rule =
			policy_rule(workspace_policy(workspace), trees->at[i + 1]);
		bool sealed = streq(trees->at[i + 2], "sealed");

		if (!rule || !rule->tree)
			return -EPROTO;
		if (sealed && map_get(checked, str_of(path)))
			continue;
		int status =
			workspace_seal_tree(workspace, path, rule, !sealed, progress, &ignored);

		if (status < 0)
			return status;
		map_put(checked, str_of(path), workspace);
		renewed += status || !sealed;
	}
	return renewed;
}

/* Fails if the records are no longer those that the answer is about. */
static bool meet_pending(struct reach *out, const struct strings *read, int64_t revision,
			 const struct command_reads *reads, struct workspace *workspace,
			 struct arena *arena)
{
	scoped(map_free) struct map ids = { 0 };
	bool all = strings_has(&reads->tags, "*");
	struct changes pending;
	struct error ignored;

	if (workspace_pending(&pending, workspace, arena, &ignored) < 0)
		return false;
	if (registry_revision(workspace_ledger(workspace), workspace_registration(workspace)->id) !=
	    revision)
		return false;
	vec_each (id, read)
		map_put(&ids, str_of(*id), workspace);
	vec_each (change, &pending) {
		bool is_read = all || map_get(&ids, str_of(digest_hex(&change->id).text));

		vec_push(arena, &out->encounters, (struct encounter){ change, .read = is_read });
	}
	return true;
}

bool consult_reach(struct reach *out, struct workspace *workspace,
		   const struct consultation *consultation, struct arena *arena)
{
	struct strings request = reach_request(consultation, workspace, arena);
	scoped(map_free) struct map checked = { 0 };
	bool may_wait = consultation->lists;

	for (int tries = 0; tries < MAX_TRIES; tries++) {
		struct strings answer = ask(&request, workspace, arena);
		struct reader reader = { .words = &answer };
		bool reached = streq(take_word(&reader), "reached");
		int64_t revision = strtoll(take_word(&reader), NULL, 10);
		struct strings facts = take_list(&reader, 1);
		struct strings read = take_list(&reader, 1);
		struct strings trees = take_list(&reader, 3);

		if (!reached || !is_whole(&reader))
			return false;
		int renewed = check_trees(&trees, &checked, workspace, consultation->progress);

		if (renewed < 0)
			return false;
		if (renewed)
			continue;
		if (may_wait && strings_has(&facts, "unfinished")) {
			usleep(FOR_A_JOIN / 1000);
			may_wait = false;
			continue;
		}
		*out = (struct reach){ .sets_aside = strings_has(&facts, "sets-aside"),
				       .build_script = strings_has(&facts, "build-script"),
				       .hook_outputs = strings_has(&facts, "hook-outputs") };
		if (meet_pending(out, &read, revision, consultation->reads, workspace, arena))
			return true;
	}
	return false;
}

bool consult_at_stake(struct strings *out, struct workspace *workspace,
		      const struct command_reads *reads, struct arena *arena)
{
	struct strings request = begin_request("stakes", workspace, arena);

	put_reads(&request, reads, arena);
	struct strings answer = ask(&request, workspace, arena);
	struct reader reader = { .words = &answer };
	bool staked = streq(take_word(&reader), "staked");
	struct strings paths = take_list(&reader, 1);

	if (!staked || !is_whole(&reader))
		return false;
	vec_each (path, &paths)
		vec_push(arena, out, *path);
	return true;
}

void consult_minds(struct prospects *prospects, struct workspace *workspace, struct arena *arena)
{
	struct strings request = begin_request("minds", workspace, arena), list = { 0 };

	if (!prospects->len)
		return;
	vec_each (prospect, prospects) {
		vec_push(arena, &list, prospect->path);
		vec_push(arena, &list, decimal(prospect->kind, arena));
		vec_push(arena, &list, decimal(prospect->mode, arena));
	}
	put_list(&request, &list, arena);
	struct strings answer = ask(&request, workspace, arena);
	bool answered = answer.len == 2 && streq(answer.at[0], "minded") &&
			strlen(answer.at[1]) == prospects->len;

	for (size_t i = 0; i < prospects->len; i++)
		prospects->at[i].minded = !answered || answer.at[1][i] != '0';
}

/* The daemon's end, where the words may be anyone's */

bool consult_is_request(const struct strings *words)
{
	const char *verb = words->at[0];

	return words->len > 2 &&
	       (streq(verb, "reach") || streq(verb, "stakes") || streq(verb, "minds"));
}

/* Whether the first word of each group is a path as a scan takes it. */
static bool are_paths(const struct strings *list, size_t group, struct arena *arena)
{
	for (size_t i = 0; i < list->len; i += group) {
		const char *path = list->at[i];
		const char *absolute = arena_printf(arena, "/%s", path);

		if (strlen(path) >= PATH_MAX || !streq(path_clean(arena, absolute), absolute))
			return false;
	}
	return true;
}

static struct command_reads take_reads(struct reader *reader, struct arena *arena)
{
	long descent = strtol(take_word(reader), NULL, 10);
	struct command_reads reads = { .descent = (enum descent)descent };

	reads.tags = take_list(reader, 1);
	reads.dirs = take_list(reader, 1);
	reads.files = take_list(reader, 1);
	if (descent < DESCENT_ALL || descent > DESCENT_NONE)
		reader->failed = true;
	if (!are_paths(&reads.dirs, 1, arena) || !are_paths(&reads.files, 1, arena))
		reader->failed = true;
	return reads;
}

static bool claims_hold(const struct strings *claims, const struct scan *scan)
{
	static const struct digest nothing;

	for (size_t i = 0; i < claims->len; i += 2) {
		const struct scanned_file *file = scan_file(scan, claims->at[i]);

		if (!streq(digest_hex(file ? &file->content : &nothing).text, claims->at[i + 1]))
			return false;
	}
	return true;
}

static bool answer_reach(struct strings *out, struct reader *reader, struct workspace *workspace,
			 struct reconcile *how, struct arena *arena)
{
	struct command_reads reads = take_reads(reader, arena);
	struct strings claims = take_list(reader, 2);
	struct strings facts = { 0 }, read = { 0 }, trees = { 0 };
	struct reach reach;
	struct error ignored;

	if (!is_whole(reader))
		return false;
	if (judge_reach(&reach, workspace, &reads, how, arena, &ignored) < 0 ||
	    !claims_hold(&claims, workspace_scan(workspace)))
		return false;

	if (reach.sets_aside)
		vec_push(arena, &facts, "sets-aside");
	if (reach.build_script)
		vec_push(arena, &facts, "build-script");
	if (strings_has(&reads.tags, "*") && adopt_has_hook_outputs(workspace, arena))
		vec_push(arena, &facts, "hook-outputs");
	if (how->again && how->again < clock_steady() + FOR_A_JOIN)
		vec_push(arena, &facts, "unfinished");
	vec_each (encounter, &reach.encounters)
		if (encounter->read && !strings_has(&reads.tags, "*"))
			vec_push(arena, &read, hex(&encounter->change->id, arena));
	vec_each (it, &reach.trees) {
		const struct entry *tree = *it;

		vec_push(arena, &trees, arena_strdup(arena, tree->path));
		vec_push(arena, &trees, arena_strdup(arena, tree->rule->id));
		vec_push(arena, &trees, tree->approval == APPROVAL_UNKNOWN ? "touched" : "sealed");
	}
	vec_push(arena, out, "reached");
	vec_push(arena, out, decimal(workspace_revision(workspace), arena));
	put_list(out, &facts, arena);
	put_list(out, &read, arena);
	put_list(out, &trees, arena);
	return true;
}

static bool answer_stakes(struct strings *out, struct reader *reader, struct workspace *workspace,
			  struct reconcile *how, struct arena *arena)
{
	struct command_reads reads = take_reads(reader, arena);
	struct scan *scan = workspace_scan(workspace);
	scoped(map_free) struct map read = { 0 };
	struct entries reached = { 0 };
	struct strings paths = { 0 };
	struct error ignored;

	if (!is_whole(reader) || workspace_reconcile(workspace, how, &ignored) < 0 ||
	    workspace_registration(workspace)->profile == PROFILE_STRICT)
		return false;
	scan_reach(&reached, scan, &reads, false, arena);
	vec_each (entry, &reached)
		map_put(&read, str_of((*entry)->path), workspace);
	vec_each (file, scan_files(scan))
		if (!(*file)->absent &&
		    (scanned_may_be_held(*file) || map_get(&read, str_of((*file)->path))))
			vec_push(arena, &paths, arena_strdup(arena, (*file)->path));
	vec_push(arena, out, "staked");
	put_list(out, &paths, arena);
	return true;
}

static bool answer_minds(struct strings *out, struct reader *reader, struct workspace *workspace,
			 struct reconcile *how, struct arena *arena)
{
	struct strings list = take_list(reader, 3);
	char *bits = arena_alloc(arena, list.len / 3 + 1);
	struct error ignored;

	if (!is_whole(reader) || !are_paths(&list, 3, arena) ||
	    workspace_reconcile(workspace, how, &ignored) < 0)
		return false;
	for (size_t i = 0; i < list.len; i += 3) {
		enum file_kind kind = (enum file_kind)strtoul(list.at[i + 1], NULL, 10);
		unsigned mode = (unsigned)strtoul(list.at[i + 2], NULL, 10);

		bits[i / 3] =
			scan_minds(workspace_scan(workspace), list.at[i], kind, mode) ? '1' : '0';
	}
	bits[list.len / 3] = '\0';
	vec_push(arena, out, "minded");
	vec_push(arena, out, bits);
	return true;
}

struct strings consult_answer(const struct strings *words, struct workspace *workspace,
			      struct reconcile *how, struct arena *arena)
{
	struct reader reader = { words, .at = 2 };
	struct strings answer = { 0 };
	bool answered = streq(take_word(&reader), basis_of(workspace, arena));
	size_t size = 0;

	if (answered && streq(words->at[0], "reach"))
		answered = answer_reach(&answer, &reader, workspace, how, arena);
	else if (answered && streq(words->at[0], "stakes"))
		answered = answer_stakes(&answer, &reader, workspace, how, arena);
	else if (answered)
		answered = answer_minds(&answer, &reader, workspace, how, arena);
	vec_each (word, &answer)
		size += strlen(*word) + 1;
	if (!answered || size > MAX_ANSWER) {
		answer.len = 0;
		vec_push(arena, &answer, "ask");
	}
	return answer;
}
