/*
 * Follows every lead from the files that rules match, and so works out each entry's trigger.
 *
 * The first round goes only through approved entries: what it meets, the host would run as
 * things stand. The second goes on from the unapproved ones. What it alone meets is at most
 * gated, and needs the entry that it was reached through.
 */
#include "scan/private.h"

#include "base/clock.h"
#include "base/path.h"

#include <assert.h>

enum {
	/* Past this many roles, a sourced file's $0 is known only by its folder. */
	MAX_NAMED_ROLES = 32,
	/* Or past this many, once they have taken this much work. */
	MIN_NAMED_ROLES = 4,
	NAMED_ROLES_WORK = 2 << 20,
	MAX_ROLES = 1024,
};

/* One way in which an item is reached, and what it passes on to those that it calls. */
struct flow {
	struct item *item;
	enum trigger trigger;
	enum action action;
	const struct entry *caller; /* The nearest one that is not silent. */
	const struct rule *rule;
	const char *says;
	const char *home; /* Of a called file. */
	const struct entry *needs;
	unsigned depth;
	bool through_task; /* It has passed a package script, a makefile or the like. */
};

struct flows {
	VEC(struct flow);
};

struct trace {
	struct scan *scan;
	struct arena arena;
	struct flows queue, commands, deferred;
	struct map by_home; /* The items that a command could raise. */
	struct units stale;
	bool second, reads_ahead;
};

static int rank_of(const struct flow *flow)
{
	return (int)flow->action * 16 + (int)flow->trigger * 2 + !flow->through_task + 1;
}

static void count_role(struct file *file, struct unit *unit)
{
	bool is_program = unit->role.kind == ROLE_EXECUTED || unit->role.kind == ROLE_INTERPRETED;

	if (file->pass != unit->pass) {
		file->pass = unit->pass;
		file->roles = 0;
		file->work = 0;
		file->general = NULL;
	}
	file->roles++;
	file->work += unit->work;
	if (is_program && unit->reliance == RELIES_ON_TEXT)
		file->general = unit;
}

static struct unit *unit_for(struct trace *trace, const struct role *role,
			     struct held_file *held_file)
{
	struct scan *scan = trace->scan;
	struct str id = role->id;

	if (held_file) {
		char *longer = arena_alloc(&trace->arena, id.len + sizeof(held_file->content));

		memcpy(mempcpy(longer, id.data, id.len), &held_file->content,
		       sizeof(held_file->content));
		id = (struct str){ longer, id.len + sizeof(held_file->content) };
	}
	struct unit *unit = map_get(&scan->units, id);

	if (unit && unit->pass == scan->pass)
		return unit;
	if (!unit || !probes_hold(&unit->probes)) {
		if (unit)
			vec_push(&trace->arena, &trace->stale, unit);
		unit = scan_read_unit(scan, role, held_file ? &held_file->image : NULL);
		map_put(&scan->units, held_file ? str_copy(&unit->arena, id) : unit->role.id, unit);
	}
	unit->fresh = !unit->pass || unit->pass + 1 != scan->pass;
	unit->pass = scan->pass;
	unit->held_file = held_file;
	if (unit->file)
		count_role(unit->file, unit);
	unit->hidden = false;
	if (unit->tree && !held_file) {
		unit->next_tree = map_get(&scan->trees, str_of(unit->tree));
		map_put(&scan->trees, str_of(unit->tree), unit);
	}
	return unit;
}

/* Also sets the tree's digest. */
static bool is_sealed(struct approvals *approvals, struct item *tree)
{
	return approvals->seal &&
	       approvals->seal(approvals, &tree->entry, tree->unit->touched, &tree->entry.digest);
}

static void look_up_approval(struct scan *scan, struct item *item)
{
	struct approvals *approvals = scan->approvals;
	struct entry *entry = &item->entry;

	if (item->epoch == scan->epoch)
		return;
	item->epoch = scan->epoch;
	item->unit->fresh = true;
	/* What the approvals do is neither the scan's memory nor to be cut short. */
	budget_current = NULL;
	if (item->silent || entry->harmless || !approvals || role_is_elsewhere(&item->unit->role))
		entry->approval = APPROVAL_GIVEN;
	else if (item->unit->held_file)
		entry->approval = APPROVAL_NONE;
	else if (entry->tree && !is_sealed(approvals, item))
		entry->approval = APPROVAL_UNKNOWN;
	else
		entry->approval = approvals->lookup(approvals, entry);
	budget_current = &scan->budget;
}

void items_add(struct map *map, const char *key, struct item *item, struct arena *arena)
{
	struct items *items = map_get(map, str_of(key));

	if (!items) {
		items = arena_new(arena, struct items);
		map_put(map, str_of(key), items);
	}
	vec_push(arena, items, item);
}

static void apply_flow(struct item *item, const struct flow *flow)
{
	struct entry *entry = &item->entry;

	item->rank = rank_of(flow);
	entry->trigger = flow->trigger;
	entry->action = item->dependent && flow->action > ACTION_GATE ? ACTION_GATE : flow->action;
	entry->caller = flow->caller;
	entry->needs = flow->needs;
	entry->says = flow->says;
	entry->note = item->own_note;
	if (!item->own_says) {
		entry->rule = flow->rule;
		entry->home = flow->home;
	}
	if (flow->depth >= SCAN_MAX_CALLS && item->edges.len)
		entry->note =
			"it ends a chain of 16 calls, the limit: what it calls is not followed";
}

static void mark_urgent(struct unit *unit)
{
	if (!unit->urgent)
		probes_mark_urgent(&unit->probes);
	unit->urgent = true;
}

static void meet(struct trace *trace, struct flow flow)
{
	struct scan *scan = trace->scan;
	struct item *item = flow.item;

	if (budget_exceeded())
		return;
	if (flow.action == ACTION_HOLD)
		mark_urgent(item->unit);
	if (item->pass != scan->pass) {
		item->pass = scan->pass;
		item->rank = item->followed_rank = 0;
		item->dependent = trace->second;
		item->callees.len = 0;
		vec_push(&scan->arena, &scan->items, item);
		if (!item->silent && !item->fixed_action && item->own_trigger == TRIGGER_EXPLICIT)
			items_add(&trace->by_home, item->home, item, &trace->arena);
	}
	if (item->dependent == trace->second && rank_of(&flow) > item->rank)
		apply_flow(item, &flow);
	look_up_approval(scan, item);
	if (rank_of(&flow) <= item->followed_rank || !item->edges.len ||
	    flow.depth >= SCAN_MAX_CALLS)
		return;
	item->followed_rank = rank_of(&flow);
	bool waits = !trace->second && item->entry.approval == APPROVAL_NONE;

	if (waits)
		flow.needs = &item->entry;
	vec_push(&trace->arena, waits ? &trace->deferred : &trace->queue, flow);
}

static void add_callee(struct item *caller, struct item *callee)
{
	vec_push(&caller->unit->arena, &caller->callees, callee);
}

/* What an unapproved text leads to is only gated, or a writer could have any file held. */
static bool is_unapproved_elsewhere(const struct scan *scan, const struct item *item)
{
	if (!role_is_elsewhere(&item->unit->role) || item->unit->personal || !item->edges.len ||
	    !scan->approvals)
		return false;
	struct budget *budget = budget_current;

	budget_current = NULL;
	enum approval_status approval = scan->approvals->lookup(scan->approvals, &item->entry);

	budget_current = budget;
	return approval == APPROVAL_NONE;
}

/* Meets a unit's items. from says how its caller was reached; it has no item for a root. */
static void enter(struct trace *trace, struct unit *unit, const struct flow *from)
{
	vec_each (it, &unit->items) {
		struct flow flow = *from;
		struct item *item = flow.item = *it;

		if (unit->held_file &&
		    (item->silent || !map_get(&unit->held_file->keys, str_of(item->entry.key))))
			continue;
		if (item->own_says) {
			flow.trigger = item->own_trigger;
			flow.action = item->own_action;
			flow.rule = item->entry.rule;
			flow.says = item->own_says;
			flow.through_task = false;
		} else if (flow.through_task && !unit->script && flow.action > ACTION_GATE) {
			/* It is the source that people work on, though a hook tests it. */
			flow.action = ACTION_GATE;
		}
		if (flow.action > ACTION_GATE && is_unapproved_elsewhere(trace->scan, item))
			flow.action = ACTION_GATE;
		meet(trace, flow);
		if (from->item)
			add_callee(from->item, item);
	}
}

/* The installed tree that answers for a file, if there is one. rule is NULL for a called file. */
static struct unit *tree_hiding(const struct scan *scan, const char *path, const struct rule *rule)
{
	if (rule && rule->in_trees)
		return NULL;
	for (struct unit *tree = scan_tree_around(scan, path); tree;
	     tree = scan_next_tree(scan, tree)) {
		const struct tree_rule *how = tree->rule->tree;

		if (tree->hidden)
			continue;
		if (!how->marker || any_glob_path(&how->opaque, path_within(path, tree->tree)) ||
		    (rule && strings_has(&how->covers, rule->id)))
			return tree;
	}
	return NULL;
}

bool scan_hides(const struct scan *scan, const char *path, struct arena *arena)
{
	struct matches matches = { 0 };

	if (!scan_tree_around(scan, path))
		return false;
	policy_match(&matches, scan->policy, path, arena);
	vec_each (match, &matches) {
		const struct rule *rule = match->rule;
		/* A marker does not hide the tree that it makes. */
		const char *judged =
			rule->tree && rule->tree->marker ? path_dir(arena, path) : path;

		if (!tree_hiding(scan, judged, rule))
			return false;
	}
	return matches.len || tree_hiding(scan, path, NULL);
}

static bool was_met(const struct scan *scan, const struct role *role)
{
	const struct unit *unit = map_get(&scan->units, role->id);

	return unit && unit->pass == scan->pass;
}

static bool has_too_many_names(const struct file *file, const struct edge *edge)
{
	/* One that only a computed name leads to is a guess, and worth less work. */
	if (edge->gated || file->roles >= MAX_NAMED_ROLES)
		return true;
	return file->roles >= MIN_NAMED_ROLES && file->work > NAMED_ROLES_WORK;
}

/* Keeps a library that a thousand scripts source from being read a thousand times. */
static struct unit *unit_at_end(struct trace *trace, const struct edge *edge)
{
	const struct scan *scan = trace->scan;
	struct arena *arena = &trace->arena;
	struct role role = edge->role;
	const struct file *file = map_get(&scan->files.by_path, str_of(role.path));

	if (!file || file->pass != scan->pass)
		return unit_for(trace, &role, NULL);
	/* A held version is read in the same roles, and may rely on more of them. */
	struct unit *general = map_get(&scan->held_files, str_of(role.path)) ? NULL : file->general;

	if (general && general->role.kind == role.kind && general->role.language == role.language)
		return general;
	if (*role.zero && has_too_many_names(file, edge) && !was_met(scan, &role)) {
		role.zero = path_join(arena, path_dir(arena, role.zero), path_base(role.path));
		role = role_make(role, arena);
	}
	if (file->roles >= MAX_ROLES && !was_met(scan, &role))
		role = role_make((struct role){ .kind = ROLE_TOO_MANY, .path = role.path }, arena);
	return unit_for(trace, &role, NULL);
}

/* A hook that runs the tests does not make automation of all that they import. */
static bool imports_program_source(const struct flow *flow, const struct edge *edge)
{
	const struct role *role = &edge->role;
	const struct policy *policy = flow->item->unit->policy;

	if (!edge->gated || role->kind != ROLE_INTERPRETED || !language_imports(role->language))
		return false;
	if (!edge->automation)
		return true;
	return !flow->item->own_says &&
	       any_glob_path(&policy->languages[role->language].program, role->path);
}

static bool goes_along(const struct flow *flow, const struct edge *edge)
{
	const struct role *role = &edge->role;

	if (flow->through_task && flow->trigger > TRIGGER_EXPLICIT &&
	    imports_program_source(flow, edge))
		return false;
	if (role->kind == ROLE_RULES || role->kind == ROLE_INCLUDED)
		return true;
	if (flow->trigger != TRIGGER_EXPLICIT)
		return flow->trigger > TRIGGER_EXPLICIT;
	if (edge->automation || role->kind != ROLE_INTERPRETED)
		return true;
	return role->language == LANGUAGE_SHELL || role->language == LANGUAGE_MAKE;
}

static void follow_edge(struct trace *trace, const struct flow *flow, const struct edge *edge);

/* Program source is no entry, but what would shadow the modules that it uses is. */
static void follow_search(struct trace *trace, const struct flow *flow, const struct unit *unit)
{
	vec_each (item, &unit->items)
		vec_each (edge, &(*item)->edges)
			if (edge->role.kind == ROLE_SEARCHED)
				follow_edge(trace, flow, edge);
}

/* The installed tree that an edge leads to in place of its file, or NULL. */
static struct unit *tree_at_end(const struct scan *scan, const struct edge *edge)
{
	const struct role *role = &edge->role;

	if (role->kind == ROLE_SEARCHED && role->language == LANGUAGE_SHELL)
		return scan_tree_around(scan, role->path);
	return role->kind != ROLE_RULES || edge->gated ? tree_hiding(scan, role->path, NULL) : NULL;
}

static void follow_edge(struct trace *trace, const struct flow *flow, const struct edge *edge)
{
	struct scan *scan = trace->scan;
	const struct role *role = &edge->role;
	struct flow along = *flow;
	bool called = role->kind != ROLE_RULES;

	/* What the source has at a helper's path is another file. */
	if (role_is_elsewhere(role)) {
		if (edge->gated && along.action > ACTION_GATE)
			along.action = ACTION_GATE;
		enter(trace, unit_for(trace, role, NULL), &along);
		return;
	}
	struct unit *tree = tree_at_end(scan, edge);

	if (tree) {
		vec_each (item, &tree->items)
			add_callee(flow->item, *item);
		return;
	}
	if (!goes_along(flow, edge))
		return;
	struct unit *unit = unit_at_end(trace, edge);

	if (edge->gated && along.action > ACTION_GATE)
		along.action = ACTION_GATE;
	along.home = role->home;
	flow = &along;
	role = &unit->role;

	/* Rules may hold anything in a file that is seen as another, once it exists. */
	if (!called || flow->action == ACTION_HOLD)
		mark_urgent(unit);
	/*
	 * An installer's programs are there to shadow the host's, and their tree answers for them.
	 */
	if (unit->rule && unit->rule->shadows.len && scan_tree_around(scan, role->path))
		return;
	if (!called || unit->script || edge->automation || role->kind == ROLE_SEARCHED ||
	    flow->trigger > TRIGGER_EXPLICIT)
		enter(trace, unit, flow);
	else
		follow_search(trace, flow, unit);
	for (struct held_file *held_file = map_get(&scan->held_files, str_of(role->path));
	     called && held_file; held_file = held_file->next)
		if (held_file->role.kind != ROLE_RULES)
			enter(trace, unit_for(trace, role, held_file), flow);
}

/* What a hook runs through "npm run" or "make" is as routine as the hook. */
static void follow_command(struct trace *trace, const struct flow *flow,
			   const struct command_reads *reads)
{
	for (const char *dir = reads->dirs.at[0];; dir = path_dir(&trace->arena, dir)) {
		const struct items *items = map_get(&trace->by_home, str_of(dir));
		bool found = false;

		for (size_t i = 0; items && i < items->len; i++) {
			struct flow raised = *flow;

			raised.item = items->at[i];
			raised.through_task = true;
			if (!item_has_tag(raised.item, reads))
				continue;
			found = true;
			meet(trace, raised);
			add_callee(flow->item, raised.item);
		}
		if (found || !*dir)
			return;
	}
}

static void follow_commands(struct trace *trace, struct flow flow)
{
	vec_each (edge, &flow.item->edges)
		if (edge->reads)
			follow_command(trace, &flow, edge->reads);
}

/* Follows an item's edges to files, and puts those to commands in their queue. */
static void follow_files(struct trace *trace, struct flow flow)
{
	bool has_commands = false;

	if (!flow.item->silent)
		flow.caller = &flow.item->entry;
	/* Going down a folder that is seen as another is no call. */
	if (flow.item->own_says || flow.item->unit->role.kind != ROLE_RULES)
		flow.depth++;
	if (flow.item->unit->role.language == LANGUAGE_MAKE)
		flow.through_task = true;
	vec_each (edge, &flow.item->edges) {
		if (edge->reads)
			has_commands = true;
		else if (!budget_exceeded())
			follow_edge(trace, &flow, edge);
	}
	if (has_commands && flow.action == ACTION_HOLD)
		vec_push(&trace->arena, &trace->commands, flow);
}

/* Roles that are sure enough to be wanted for reading them ahead to pay. */
struct foresight {
	struct roles roles;
	struct map paths; /* To the roles among them for each. */
	struct arena arena;
};

static void foresee(struct foresight *sight, const struct scan *scan, const struct edge *edge)
{
	const struct role *role = &edge->role;
	struct roles *same = map_get(&sight->paths, str_of(role->path));
	const struct file *file = map_get(&scan->files.by_path, str_of(role->path));

	if (same && same->len >= (*role->zero && !edge->gated ? MIN_NAMED_ROLES : 1))
		return;
	if ((file && file->pass == scan->pass) || map_get(&scan->units, role->id))
		return;
	if (!same) {
		same = arena_new(&sight->arena, struct roles);
		map_put(&sight->paths, str_of(role->path), same);
	}
	vec_each (other, same)
		if (str_eq(other->id, role->id))
			return;
	vec_push(&sight->arena, same, *role);
	vec_push(&sight->arena, &sight->roles, *role);
}

static void read_callees_ahead(struct trace *trace, size_t first)
{
	struct foresight sight = { 0 };

	for (const struct flow *flow = trace->queue.at + first;
	     flow < trace->queue.at + trace->queue.len; flow++)
		vec_each (edge, &flow->item->edges)
			if (!edge->reads && goes_along(flow, edge) &&
			    !tree_at_end(trace->scan, edge))
				foresee(&sight, trace->scan, edge);
	scan_read_ahead(trace->scan, &sight.roles);
	map_free(&sight.paths);
	arena_free(&sight.arena);
}

static void drain(struct trace *trace)
{
	size_t next = 0, next_command = 0, foreseen = 0;

	/* Commands come last, when all that they could raise has been met. */
	while (!budget_exceeded()) {
		if (trace->reads_ahead && next == foreseen && next < trace->queue.len) {
			read_callees_ahead(trace, next);
			foreseen = trace->queue.len;
		}
		if (next < trace->queue.len)
			follow_files(trace, trace->queue.at[next++]);
		else if (next_command < trace->commands.len)
			follow_commands(trace, trace->commands.at[next_command++]);
		else
			break;
	}
	trace->queue.len = trace->commands.len = 0;
}

static int compare_roles(const void *a, const void *b)
{
	return strcmp((*(const struct role *const *)a)->path,
		      (*(const struct role *const *)b)->path);
}

struct root_roles {
	VEC(struct role *);
};

static void read_roots_ahead(struct trace *trace, const struct root_roles *roots)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct roles roles = { 0 };

	vec_each (role, roots)
		if (!map_get(&trace->scan->units, (*role)->id) &&
		    !scan_tree_around(trace->scan, (*role)->path))
			vec_push(&arena, &roles, **role);
	scan_read_ahead(trace->scan, &roles);
}

static void enter_roots(struct trace *trace)
{
	struct scan *scan = trace->scan;
	struct root_roles roots = { 0 };
	struct roles named = { 0 };

	/* Trees first, since they decide which other files count. */
	map_each (slot, &scan->roots) {
		struct root *root = slot->value;

		vec_push(&trace->arena, &roots, &root->role);
		if (root->tree && !budget_exceeded())
			unit_for(trace, &root->role, NULL);
	}
	if (roots.len)
		qsort(roots.at, roots.len, sizeof(*roots.at), compare_roles);
	if (trace->reads_ahead)
		read_roots_ahead(trace, &roots);
	vec_each (role, &roots) {
		if (budget_exceeded())
			return;
		if (scan_hides(scan, (*role)->path, &trace->arena)) {
			struct unit *unit = map_get(&scan->units, (*role)->id);

			/* It still hears of writes, as it may come to count again. */
			if (unit)
				unit->hidden = true;
			continue;
		}
		struct unit *unit = unit_for(trace, *role, NULL);

		enter(trace, unit, &(struct flow){ 0 });
		if (!unit->items.len && !unit->rule && !budget_exceeded())
			root_free(scan, map_remove(&scan->roots, (*role)->id));
	}
	named_roles(&named, scan, &trace->arena);
	vec_each (role, &named)
		if (!budget_exceeded())
			enter(trace, unit_for(trace, role, NULL), &(struct flow){ 0 });
	map_each (slot, &scan->held_files)
		for (struct held_file *held_file = slot->value; held_file;
		     held_file = held_file->next)
			if (held_file->role.kind == ROLE_RULES && !budget_exceeded())
				enter(trace, unit_for(trace, &held_file->role, held_file),
				      &(struct flow){ 0 });
}

/* Frees the units that this pass did not come to. */
static void sweep(struct trace *trace)
{
	struct scan *scan = trace->scan;
	struct steps ids = { 0 };

	map_each (slot, &scan->units)
		if (((struct unit *)slot->value)->pass != scan->pass)
			vec_push(&trace->arena, &ids, slot->key);
	vec_each (id, &ids)
		vec_push(&trace->arena, &trace->stale, map_remove(&scan->units, *id));
	vec_each (unit, &trace->stale) {
		if (!(*unit)->held_file && !(*unit)->absent)
			vec_push(&scan->arena, &scan->departed,
				 arena_strdup(&scan->arena, (*unit)->role.path));
		if ((*unit)->tree)
			vec_push(&scan->arena, &scan->departed,
				 arena_strdup(&scan->arena, (*unit)->tree));
		unit_free(*unit);
	}
}

void scan_trace(struct scan *scan)
{
	/* Later updates read little, and would only pay for looking ahead. */
	struct trace trace = { .scan = scan, .reads_ahead = scan->has_helper && !scan->units.len };

	assert(budget_current == &scan->budget && scan->items.len == 0);
	scan->files.pass = ++scan->pass;
	enter_roots(&trace);
	drain(&trace);

	trace.second = true;
	trace.queue = trace.deferred;
	drain(&trace);

	sweep(&trace);
	scan->files.pass = 0;
	map_free(&trace.by_home);
	arena_free(&trace.arena);
}

void scan_trace_overrun(struct scan *scan)
{
	struct unit *unit = unit_unscanned(&scan->files, scan->overrun.message);
	struct item *item = unit->items.at[0];

	map_put(&scan->units, unit->role.id, unit);
	unit->fresh = true;
	unit->pass = item->pass = scan->pass;
	apply_flow(item, &(struct flow){ item, item->own_trigger, item->own_action,
					 .says = item->own_says });
	item->entry.approval = APPROVAL_NONE;
	vec_push(&scan->arena, &scan->items, item);
}
