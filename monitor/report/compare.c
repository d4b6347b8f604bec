/*
 * compare.c: finding the changes between two trees, and then the line that stands for each.
 *
 * One scan serves both sides. It walks the base, since any file there may call one that has
 * changed, and remembers what it found. Then its source is switched to the head and it is told
 * which paths differ, as the watcher's is after a checkout, so it reads only those again.
 * The scan's callbacks cannot fail, so a failure is kept in the tree source until the end.
 */
#include "report/compare.h"

#include "base/path.h"
#include "git/lines.h"
#include "report/blame.h"
#include "scan/overlay.h"
#include "scan/scan.h"
#include "workspace/folder.h"

#include <assert.h>
#include <sys/param.h>

struct comparer {
	struct approvals approvals;
	struct report *out;
	struct tree_source source, head;
	struct overlay overlay; /* Empty, until it shows the changed files over the target. */
	struct tree_changes changes;
	struct scan *scan;
	bool learning;	    /* What the scan finds now is known from then on. */
	struct map known;   /* Every path, key and digest that the base has. */
	struct map by_name; /* From a path and key to the base's entry. */
	struct entries base;
	struct error overrun; /* Set once any update has gone past the memory budget. */
	struct arena *arena;
};

static void drop_comparer(struct comparer *self)
{
	scan_free(self->scan);
	overlay_clear(&self->overlay);
	map_free(&self->known);
	map_free(&self->by_name);
}

/* The path, the key and, if wanted, the digest as one string. */
static struct str name_of(const struct entry *entry, bool with_digest, struct arena *arena)
{
	size_t len = strlen(entry->path) + strlen(entry->key) + 2;
	char *name = arena_alloc(arena, len + sizeof(entry->digest));

	stpcpy(stpcpy(name, entry->path) + 1, entry->key);
	memcpy(name + len, &entry->digest, sizeof(entry->digest));
	return (struct str){ name, len + (with_digest ? sizeof(entry->digest) : 0) };
}

/*
 * The base's entries stand in for approvals. What is new is not called unapproved, since the
 * scan would then take it for quarantined, and the question is what runs once it is merged.
 */
static enum approval_status look_up(struct approvals *approvals, const struct entry *entry)
{
	struct comparer *self = (struct comparer *)approvals;
	struct str name = name_of(entry, true, self->arena);

	if (self->learning)
		map_put(&self->known, name, self);
	return map_get(&self->known, name) ? APPROVAL_GIVEN : APPROVAL_REPLACED;
}

static struct version version_in(struct comparer *self, const char *tree, const char *path)
{
	struct version version;

	if (tree_find(&version, self->source.repo, tree, path, &self->source.failure) < 0)
		return (struct version){ .kind = FILE_ABSENT };
	return version;
}

/* Git's id covers all of a folder, so a committed cache is no place to hide. */
static bool seal(struct approvals *approvals, const struct entry *tree, int64_t touched,
		 struct digest *digest)
{
	struct comparer *self = (struct comparer *)approvals;
	const char *id = version_in(self, self->source.tree, tree->path).id;

	(void)touched;
	*digest = digest_of(str_of(id ? id : ""));
	return true;
}

static const char *copy(struct comparer *self, const char *text)
{
	return text ? arena_strdup(self->arena, text) : NULL;
}

static void remember(struct comparer *self, const struct entry *entry)
{
	struct entry *kept = arena_new(self->arena, struct entry);

	*kept = (struct entry){ .path = arena_strdup(self->arena, entry->path),
				.key = arena_strdup(self->arena, entry->key),
				.value = copy(self, entry->value),
				.home = copy(self, entry->home),
				.says = entry->harmless ? "restricts a tool"
							: copy(self, entry->says),
				.rule = entry->rule,
				.tree = entry->tree,
				.removal = entry->removal,
				.trigger = entry->trigger,
				.action = entry->action };
	vec_push(self->arena, &self->base, kept);
	map_put(&self->by_name, name_of(kept, false, self->arena), kept);
}

static const struct entries *update(struct comparer *self)
{
	static const struct entries none;
	const struct entries *entries = scan_update(self->scan);

	return scan_check(self->scan, &self->overrun) < 0 ? &none : entries;
}

static void scan_base(struct comparer *self)
{
	struct strings changed = { 0 };

	self->learning = true;
	vec_each (file, &self->changes.files)
		vec_push(self->arena, &changed, file->path);
	scan_walk_for(self->scan, &changed);
	const struct entries *entries = update(self);

	vec_each (entry, entries)
		remember(self, *entry);
}

static void touch(struct comparer *self, const struct tree_changes *changes)
{
	vec_each (folder, &changes->folders)
		scan_touch(self->scan, *folder);
	vec_each (file, &changes->files)
		scan_touch(self->scan, file->path);
}

static const struct entries *scan_again(struct comparer *self, const char *tree, bool learning)
{
	self->learning = learning;
	self->source.tree = tree;
	touch(self, &self->changes);
	scan_reconsider(self->scan);
	return update(self);
}

static struct delta delta_of(struct comparer *self, const struct entry *entry)
{
	return (struct delta){ .change = {
				       .id = change_id(0, entry->path, entry->key, &entry->digest),
				       .path = arena_strdup(self->arena, entry->path),
				       .key = arena_strdup(self->arena, entry->key),
				       .rule = entry->rule ? entry->rule->id : "called",
				       .says = copy(self, entry->says ? entry->says : "is called"),
				       .note = copy(self, entry->note),
				       .chain = entry_chain(entry, self->arena),
				       .line = entry->line,
				       .trigger = entry->trigger,
				       .action = entry->action,
				       .tree = entry->tree,
			       } };
}

static void find_change(struct comparer *self, const struct entry *entry)
{
	const struct range *range = self->out->range;
	const struct entry *old = map_get(&self->by_name, name_of(entry, false, self->arena));
	bool known = entry->approval == APPROVAL_GIVEN;
	bool raised = !old || entry->action > old->action || entry->trigger > old->trigger;

	if (entry->harmless || (known && !raised))
		return;
	struct version before = version_in(self, range->base, entry->path);
	struct version after = version_in(self, range->head, entry->path);
	struct delta delta = delta_of(self, entry);
	bool existed = old || (!*entry->key && version_is_file(&before));

	delta.unchanged = known || version_eq(&before, &after);
	if (!delta.unchanged && existed) {
		delta.change.kind = CHANGE_MODIFIED;
		delta.change.before = old ? old->value : NULL;
	}
	delta.change.after = copy(self, entry->value);
	vec_push(self->arena, &self->out->deltas, delta);
}

/* A file that goes from being read by key to being judged whole, or back, has lost nothing. */
static bool is_judged_otherwise(const struct scanned_file *file, const struct entry *old)
{
	if (!file || file->absent)
		return false;
	if (*old->key)
		return file->entries.len == 1 && !*file->entries.at[0]->key;
	return file->rule && file->rule->format;
}

static void find_deletion(struct comparer *self, const struct entry *old)
{
	const struct range *range = self->out->range;
	const struct scanned_file *file = scan_file(self->scan, old->path);

	if (!old->removal || scan_find(self->scan, old->path, old->key) ||
	    is_judged_otherwise(file, old))
		return;
	struct version before = version_in(self, range->base, old->path);
	struct version after = version_in(self, range->head, old->path);
	bool only_uncalled = version_eq(&before, &after) || (!file && after.kind == before.kind);

	if (only_uncalled && old->removal < ACTION_HOLD)
		return;
	struct delta delta = delta_of(self, old);

	delta.change.kind = CHANGE_DELETED;
	delta.change.before = old->value;
	/* Nothing is let loose where the whole folder has gone. */
	delta.change.action =
		version_in(self, range->head, old->home).kind ? old->removal : ACTION_FLAG;
	vec_push(self->arena, &self->out->deltas, delta);
}

/* Its files are in another repository. It is gated where the scan would have looked inside. */
static void add_submodule(struct comparer *self, const struct submodule_move *move)
{
	struct digest digest = digest_of(str_of(move->after ? move->after : ""));
	bool read = move->after && scan_concern(self->scan, move->path) != CONCERN_NONE;
	struct change change = {
		.id = change_id(0, move->path, "submodule", &digest),
		.path = move->path,
		.key = "",
		.kind = move->before ? CHANGE_MODIFIED : CHANGE_ADDED,
		.rule = "submodule",
		.says = read ? "is a submodule from which automation is read or run"
			     : "is a submodule, which may have automation of its own",
		.note = "its files are not in this repository, and were not compared",
		.trigger = read ? TRIGGER_EXPLICIT : TRIGGER_REMOTE,
		.action = read ? ACTION_GATE : ACTION_FLAG,
		.before = move->before,
		.after = move->after,
	};

	if (!move->after)
		change.kind = CHANGE_DELETED;
	vec_push(self->arena, &self->out->deltas, (struct delta){ .change = change });
}

/* Shows a changed file over the target as a merge would leave it, or else as the head has it. */
static void merge_file(struct comparer *self, const struct difference *file)
{
	struct version theirs = version_in(self, self->out->range->target, file->path);
	const struct version *versions[] = { &file->before, &file->after, &theirs };
	struct buf texts[countof(versions)] = { 0 };
	scoped(buf_free) struct buf merged = { 0 };
	bool merges = !version_eq(&file->before, &theirs);
	struct error cause; /* A conflict, or a file that is not to be had: the head's stands. */

	for (size_t i = 0; merges && i < countof(versions); i++)
		merges = versions[i]->kind == FILE_REGULAR &&
			 version_read(&texts[i], self->source.repo, versions[i], &cause) == 0;
	if (merges && lines_merge(&merged, buf_str(&texts[0]), buf_str(&texts[1]),
				  buf_str(&texts[2]), &cause) == 0)
		overlay_put(&self->overlay, file->path,
			    &(struct image){ FILE_REGULAR, file->after.mode | theirs.mode,
					     buf_str(&merged) });
	else
		overlay_take(&self->overlay, file->path, &self->head.source);
	for (size_t i = 0; i < countof(texts); i++)
		buf_free(&texts[i]);
}

/*
 * A branch may start from before the hook that calls one of its files, and its author chooses
 * where it starts. So its files are also judged among those that the target has now.
 */
static void find_changes_in_target(struct comparer *self)
{
	const struct range *range = self->out->range;
	scoped(map_free) struct map changed = { 0 };
	struct tree_changes moved = { 0 };
	size_t first = self->out->deltas.len;

	tree_compare_all(&moved, range->repo, range->base, range->target, self->arena,
			 &self->source.failure);
	touch(self, &moved);
	scan_again(self, range->target, true);
	vec_each (file, &self->changes.files) {
		merge_file(self, file);
		map_put(&changed, str_of(file->path), file);
	}
	const struct entries *entries = scan_again(self, range->target, false);

	vec_each (entry, entries)
		if (map_get(&changed, str_of((*entry)->path)) &&
		    (*entry)->approval != APPROVAL_GIVEN)
			find_change(self, *entry);
	for (size_t i = first; i < self->out->deltas.len; i++)
		self->out->deltas.at[i].merged = true;
}

static int by_danger(const void *a, const void *b)
{
	const struct delta *left = a, *right = b;
	int order = (int)right->change.action - (int)left->change.action;

	if (!order)
		order = (right->marks.len > 0) - (left->marks.len > 0);
	if (!order)
		order = strcmp(left->change.path, right->change.path);
	if (!order)
		order = strcmp(left->change.key, right->change.key);
	return order ? order : left->merged - right->merged;
}

/* Of a change that was found twice, the more dangerous reading stays. */
static void put_in_order(struct report *report)
{
	scoped(map_free) struct map seen = { 0 };
	size_t kept = 0;

	qsort(report->deltas.at, report->deltas.len, sizeof(*report->deltas.at), by_danger);
	vec_each (delta, &report->deltas) {
		const struct change *change = &delta->change;
		struct entry entry = { .path = change->path, .key = change->key };
		struct str name = name_of(&entry, false, report->arena);
		const struct delta *first = map_get(&seen, name);

		if (first && first->merged != delta->merged)
			continue;
		assert(change->action <= ACTION_HOLD);
		report->counts[change->action]++;
		report->deltas.at[kept] = *delta;
		map_put(&seen, name, &report->deltas.at[kept++]);
	}
	report->deltas.len = kept;
}

static int find_deltas(void *context, struct error *err)
{
	struct comparer *self = context;

	scan_base(self);
	const struct entries *entries = scan_again(self, self->out->range->head, false);

	vec_each (entry, entries)
		find_change(self, *entry);
	vec_each (old, &self->base)
		find_deletion(self, *old);
	vec_each (move, &self->changes.submodules)
		add_submodule(self, move);
	if (self->out->range->target)
		find_changes_in_target(self);
	if (*self->overrun.text)
		return error_say(err, ENOMEM, "%s", self->overrun.text);
	*err = *self->source.failure.text ? self->source.failure : self->head.failure;
	return *err->text ? -EIO : 0;
}

/* The two versions of a file. Its changes come one after another, and share this. */
struct file_pair {
	const char *path;
	struct image before, after;
	struct {
		VEC(unsigned);
	} edits; /* Lines of the head that were added, or that follow removed ones. */
	struct {
		VEC(unsigned);
	} widths; /* Of each line of the head, in characters. */
	unsigned line;
	struct arena *arena;
};

static int load_image(struct image *out, const struct report *report, const char *tree,
		      const char *path, struct error *err)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct version version;
	int status = tree_find(&version, report->range->repo, tree, path, err);

	*out = (struct image){ .bytes = str_of("") };
	if (status == 0)
		status = version_read(&bytes, report->range->repo, &version, err);
	if (status == 0 && version_is_file(&version))
		*out = (struct image){ version.kind, version.mode,
				       str_copy(report->arena, buf_str(&bytes)) };
	return status == -EFBIG ? 0 : status;
}

static void note_edit(void *context, char origin, struct str line)
{
	struct file_pair *pair = context;
	const char *start = origin == '@' ? memchr(line.data, '+', line.len) : NULL;

	if (start)
		pair->line = (unsigned)strtoul(start + 1, NULL, 10);
	if (origin == '+' || origin == '-')
		vec_push(pair->arena, &pair->edits, pair->line);
	if (origin == '+' || origin == ' ')
		pair->line++;
}

static void measure_lines(struct file_pair *pair)
{
	struct str text = pair->after.bytes;
	unsigned width = 0;

	for (size_t i = 0; i < text.len; i++) {
		if (text.data[i] == '\n') {
			vec_push(pair->arena, &pair->widths, width);
			width = 0;
		} else if (text.data[i] != '\r' && (text.data[i] & 0xc0) != 0x80) {
			width++;
		}
	}
	if (width || !pair->widths.len)
		vec_push(pair->arena, &pair->widths, width);
}

static int load_pair(struct file_pair *pair, const struct report *report, const char *path,
		     struct error *err)
{
	*pair = (struct file_pair){ .path = path, .arena = report->arena };
	int status = load_image(&pair->before, report, report->range->base, path, err);

	if (status == 0)
		status = load_image(&pair->after, report, report->range->head, path, err);
	if (status < 0)
		return status;
	measure_lines(pair);
	return lines_diff(pair->before.bytes, pair->after.bytes, note_edit, pair, err);
}

/* A pull request shows a remark only on a line of its diff, which a long value may not start on. */
static unsigned line_for(const struct change *change, const struct file_pair *pair)
{
	if (change->line && change->kind == CHANGE_ADDED)
		return change->line;
	vec_each (edit, &pair->edits)
		if (*edit >= change->line)
			return *edit;
	return change->line;
}

static void place_in_file(struct delta *delta, const struct file_pair *pair)
{
	unsigned line = line_for(&delta->change, pair);

	assert(pair->widths.at && pair->widths.len > 0);
	if (!delta->unchanged)
		delta->before = pair->before;
	delta->after = pair->after;
	delta->line = (unsigned)MIN(MAX(line, 1), pair->widths.len);
	delta->columns = pair->widths.at[delta->line - 1];
}

static int place_in_tree(struct delta *delta, const struct report *report, struct error *err)
{
	const struct range *range = report->range;
	struct version before, after;
	int status = tree_find(&before, range->repo, range->base, delta->file, err);

	if (status == 0)
		status = tree_find(&after, range->repo, range->head, delta->file, err);
	if (status != 0)
		return status;
	status = tree_compare(&delta->files, range->repo,
			      before.kind == FILE_FOLDER ? before.id : NULL,
			      after.kind == FILE_FOLDER ? after.id : NULL, report->arena, err);
	if (delta->files.len)
		delta->file = path_join(report->arena, delta->file, delta->files.at[0].path);
	return status;
}

static int place_deltas(struct report *report, struct error *err)
{
	struct file_pair pair = { 0 };

	vec_each (delta, &report->deltas) {
		int status = 0;

		delta->file = delta->change.path;
		delta->before.bytes = delta->after.bytes = str_of("");
		delta->line = 1;
		if (delta->change.tree)
			status = place_in_tree(delta, report, err);
		else if (!pair.path || !streq(pair.path, delta->file))
			status = load_pair(&pair, report, delta->file, err);
		if (status < 0)
			return status;
		if (!delta->change.tree)
			place_in_file(delta, &pair);
	}
	return 0;
}

static void explain_deltas(struct report *report, const struct policy *policy)
{
	scoped(blame_free) struct blame blame = { 0 };
	const struct range *range = report->range;
	size_t searched = 0;

	vec_each (delta, &report->deltas) {
		const struct change *change = &delta->change;
		const struct blame_query query = { change,	policy,	      range->repo,
						   range->head, change->path, &delta->after };
		const struct commit_summary *commit = NULL;

		delta->marks = marks_in_change(policy, change, delta->before.bytes,
					       delta->after.bytes, &searched, report->arena);
		if (!delta->unchanged && !range->staged)
			commit = blame_change(&blame, &query);
		if (commit)
			delta->commit = memcpy(arena_new(report->arena, struct commit_summary),
					       commit, sizeof(*commit));
	}
	qsort(report->deltas.at, report->deltas.len, sizeof(*report->deltas.at), by_danger);
}

/* Some CI jobs put HOME in the checkout, where a commit could bring packs of its own. */
int report_policy(struct policy **out, const struct range *range, struct arena *arena,
		  struct error *err)
{
	struct dirs *dirs = arena_new(arena, struct dirs);
	int status = dirs_find_packs(dirs, arena, err);

	if (status < 0)
		return status;
	if (dirs->config && range->top) {
		scoped(drop_mem) char *real = realpath(dirs->config, NULL);

		if (!real || path_within(dirs->config, range->top) || path_within(real, range->top))
			dirs->config = NULL;
	}
	return policy_load(out, dirs, NULL, err);
}

int report_compare(struct report *out, const struct range *range, const struct policy *policy,
		   const char *state, struct arena *arena, struct error *err)
{
	scoped(drop_comparer) struct comparer self = { .approvals = { look_up, seal },
						       .out = out,
						       .arena = arena };
	const struct tree_changes *changes = &self.changes;
	int status =
		tree_compare_all(&self.changes, range->repo, range->base, range->head, arena, err);

	*out = (struct report){ .range = range, .arena = arena };
	if (status < 0 || changes->files.len + changes->folders.len + changes->submodules.len == 0)
		return status;
	const char *root = range->top ? range->top : "/repository";

	tree_source_init(&self.source, range->repo, range->base, root);
	tree_source_init(&self.head, range->repo, range->head, root);
	overlay_init(&self.overlay, &self.source.source, root);
	self.scan = scan_new(&self.overlay.source, policy, &self.approvals);
	scan_use_cache(self.scan, folder_cache_for(root, state));
	status = repo_batch(find_deltas, &self, err);
	if (status < 0 || !out->deltas.len)
		return status;
	put_in_order(out);
	status = place_deltas(out, err);
	if (status == 0)
		explain_deltas(out, policy);
	return status;
}
