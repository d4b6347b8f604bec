/*
 * The simulation's files are laid over the folder, and scanned there. One scan serves every step,
 * and reads again only what a step has changed. It starts with the first step that matters, so a
 * command that brings only program source costs no scan.
 */
#include "guard/forecast.h"

#include "base/clock.h"
#include "base/path.h"
#include "guard/consult.h"
#include "store/content.h"
#include "store/loan.h"

void forecast_free(struct forecast *forecast)
{
	scan_free(forecast->view.scan);
	overlay_clear(&forecast->overlay);
	map_free(&forecast->accepted);
	voucher_free(&forecast->voucher);
	map_free(&forecast->judged);
	map_free(&forecast->shown);
	map_free(&forecast->settled);
	map_free(&forecast->windowed);
	map_free(&forecast->simulation.files);
	repo_close(forecast->repo);
}

const struct incoming_file *forecast_file(const struct forecast *forecast, const char *path)
{
	return map_get(&forecast->simulation.files, str_of(path));
}

static void note_unread(struct forecast *forecast, int status, const struct error *err)
{
	if (status >= 0 || status == -EFBIG || forecast->read_status < 0)
		return;
	forecast->read_status = status;
	forecast->read_error = *err;
}

static int arrived_read(struct source *source, const char *path, struct file_info *info,
			struct buf *bytes)
{
	struct forecast *forecast = (void *)((char *)source - offsetof(struct forecast, arrived));
	const struct incoming_file *file = forecast_file(forecast, path);
	struct error err;

	if (file->bytes) {
		*info = (struct file_info){ file->version.kind, file->version.mode,
					    .size = file->bytes->len };
		if (bytes)
			buf_add(bytes, file->bytes->data, file->bytes->len);
		return 0;
	}
	*info = version_info(&file->version);
	int status = bytes ? version_read(bytes, forecast->repo, &file->version, &err) : 0;

	/* By this the scan knows that there are bytes to be read again. */
	if (bytes)
		info->size = bytes->len;
	note_unread(forecast, status, &err);
	return status;
}

static int arrived_stat(struct source *source, const char *path, struct file_info *info)
{
	return arrived_read(source, path, info, NULL);
}

enum standing forecast_standing(struct forecast *forecast, const struct entry *entry,
				enum approval_status *lasting)
{
	const struct registration *registration = workspace_registration(forecast->workspace);
	struct ledger *ledger = workspace_ledger(forecast->workspace);
	const struct approval approval = { registration->project, entry->path, entry->shared,
					   entry->key, entry->digest };
	struct digest id = change_id(approval.project, entry->path, entry->key, &entry->digest);
	const enum standing *accepted = map_get(&forecast->accepted, digest_str(&id));
	struct approvals *in_force = workspace_approvals(forecast->workspace);
	bool lent = loan_covers(ledger, registration, &approval);

	*lasting = lent ? approval_lookup(ledger, &approval) : in_force->lookup(in_force, entry);
	if (*lasting == APPROVAL_GIVEN)
		return STANDING_LASTING;
	if (accepted)
		return *accepted;
	return lent && !forecast->without_loans ? STANDING_LENT : STANDING_NONE;
}

enum approval_status forecast_look_up(struct approvals *approvals, const struct entry *entry)
{
	enum approval_status lasting;

	if (forecast_standing((struct forecast *)approvals, entry, &lasting) != STANDING_NONE)
		return APPROVAL_GIVEN;
	return lasting;
}

int forecast_update(struct forecast *forecast, struct error *err)
{
	scan_update(forecast->view.scan);
	vec_each (file, scan_files(forecast->view.scan))
		if ((*file)->fresh)
			map_remove(&forecast->settled, str_of((*file)->path));
	if (forecast->read_status == 0)
		return scan_check(forecast->view.scan, err);
	*err = forecast->read_error;
	return forecast->read_status;
}

/* The ledger has every file that the daemon's scan has judged, and every pending change. */
void forecast_find_known(struct forecast *forecast)
{
	struct workspace *workspace = forecast->workspace;

	if (forecast->judged.len)
		return;
	baseline_paths(&forecast->known, workspace_ledger(workspace),
		       workspace_registration(workspace)->id, forecast->arena);
	vec_each (path, &forecast->known)
		map_put(&forecast->judged, str_of(*path), forecast);
	vec_each (file, scan_files(workspace_scan(workspace))) {
		const char *path = (*file)->path;

		if (map_get(&forecast->judged, str_of(path)))
			continue;
		vec_push(forecast->arena, &forecast->known, path);
		map_put(&forecast->judged, str_of(path), forecast);
	}
}

static void begin_scan(struct forecast *forecast)
{
	struct workspace *workspace = forecast->workspace;
	struct source *local = &workspace_folder(workspace)->source;
	struct source *source = &forecast->overlay.source;

	forecast->arrived =
		(struct source){ local->root, .stat = arrived_stat, .read = arrived_read };
	overlay_init(&forecast->overlay, local, local->root);
	struct scan *scan = scan_new(source, workspace_policy(workspace), &forecast->approvals);

	/* With no windows, since git's changes are judged for what becomes of them afterwards. */
	forecast->view = (struct view){ workspace, scan, source, .now = clock_wall() };
	scan_use_cache(scan, ledger_state(workspace_ledger(workspace)));
	forecast_find_known(forecast);
	scan_set_named(scan, workspace_home_leads(workspace));
	vec_each (path, &forecast->known)
		scan_visit(scan, *path);
}

/* Adds what is in the place of a folder above path, or is missing there. */
static void add_non_folders(struct strings *out, struct source *source, const char *path,
			    struct arena *arena)
{
	struct file_info info;

	for (path = path_dir(arena, path); *path; path = path_dir(arena, path)) {
		if (source->stat(source, path, &info) == 0 && info.kind == FILE_FOLDER)
			break;
		vec_push(arena, out, path);
	}
}

/* A file that goes may take its folder along, and one that comes may have a folder's place. */
static bool leaves_folders_alone(struct forecast *forecast, const struct incoming_file *file)
{
	struct source *source = forecast->view.source;
	struct file_info info;

	return file->version.kind == FILE_REGULAR && source->stat(source, file->path, &info) == 0 &&
	       info.kind != FILE_FOLDER;
}

int forecast_scan_step(struct forecast *forecast, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct strings changed = { 0 }, folders = { 0 };
	bool first = !forecast->view.scan, only_edits = !first;

	if (first)
		begin_scan(forecast);
	map_each (slot, &forecast->simulation.files) {
		if (map_get(&forecast->shown, slot->key) == slot->value)
			continue;
		map_put(&forecast->shown, slot->key, slot->value);
		map_remove(&forecast->settled, slot->key);
		vec_push(&arena, &changed, slot->key.data);
		if (!first)
			add_non_folders(&folders, forecast->view.source, slot->key.data, &arena);
		only_edits = only_edits && leaves_folders_alone(forecast, slot->value);
	}
	if (only_edits && !folders.len) {
		vec_each (path, &changed)
			overlay_take(&forecast->overlay, *path, &forecast->arrived);
	} else {
		overlay_clear(&forecast->overlay);
		map_each (slot, &forecast->simulation.files)
			overlay_take(&forecast->overlay, slot->key.data, &forecast->arrived);
	}
	vec_each (path, &changed)
		scan_touch(forecast->view.scan, *path);
	vec_each (path, &folders)
		scan_touch(forecast->view.scan, *path);
	scan_reconsider_unapproved(forecast->view.scan);
	return forecast_update(forecast, err);
}

/* Asks the latest scan: the forecast's, or else the workspace's own or the daemon's. */
static void find_minded(struct prospects *prospects, struct forecast *forecast, struct arena *arena)
{
	const struct scan *latest = forecast->view.scan;

	if (!latest && forecast->warm) {
		consult_minds(prospects, forecast->workspace, arena);
		return;
	}
	if (!latest)
		latest = workspace_scan(forecast->workspace);
	vec_each (it, prospects)
		it->minded = scan_minds(latest, it->path, it->kind, it->mode);
}

bool forecast_step_matters(struct forecast *forecast)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct prospects prospects = { 0 };

	vec_each (it, &forecast->simulation.news) {
		const struct incoming_file *file = *it;

		vec_push(&arena, &prospects,
			 (struct prospect){ file->path, file->version.kind,
					    .mode = file->version.mode });
	}
	find_minded(&prospects, forecast, &arena);
	vec_each (prospect, &prospects)
		if (prospect->minded)
			return true;
	return false;
}

struct strings forecast_arriving(struct forecast *forecast, struct arena *arena)
{
	struct strings paths = { 0 };

	map_each (slot, &forecast->simulation.files) {
		bool scanned = scan_file(forecast->view.scan, slot->key.data);

		if (scanned ? !map_get(&forecast->settled, slot->key)
			    : map_get(&forecast->judged, slot->key) != NULL)
			vec_push(arena, &paths, slot->key.data);
	}
	strings_sort(&paths);
	return paths;
}

struct strings forecast_affected(struct forecast *forecast, struct arena *arena)
{
	struct strings paths = forecast_arriving(forecast, arena);

	vec_each (file, scan_files(forecast->view.scan)) {
		bool unapproved = false;

		vec_each (entry, &(*file)->entries)
			unapproved |= (*entry)->approval == APPROVAL_NONE;
		if (unapproved && !forecast_file(forecast, (*file)->path))
			vec_push(arena, &paths, (*file)->path);
	}
	strings_sort(&paths);
	return paths;
}

/*
 * Discarding also writes the files that the work tree lacks although HEAD has them, and the writer
 * can point HEAD at any commit. A sparse checkout lacks files that git will not write.
 */
int forecast_add_missing(struct forecast *forecast, struct error *err)
{
	const struct git_plan *plan = &forecast->plan;
	struct source *local = forecast->simulation.local;
	scoped(arena_free) struct arena arena = { 0 };
	struct differences files = { 0 };
	struct prospects missing = { 0 };
	struct file_info info;

	if (!plan->discards || repo_config_is_on(forecast->repo, "core.sparsecheckout"))
		return 0;
	int status = tree_compare(&files, forecast->repo, NULL, plan->start, &arena, err);

	vec_each (file, &files) {
		const char *path = path_within(
			path_join(&arena, forecast->simulation.top, file->path), local->root);

		if (path && local->stat(local, path, &info) == 0 && info.kind == FILE_ABSENT)
			vec_push(&arena, &missing,
				 (struct prospect){ path, file->after.kind,
						    .mode = file->after.mode });
	}
	find_minded(&missing, forecast, &arena);
	vec_each (file, &missing)
		if (file->minded)
			vec_push(forecast->arena, &forecast->known,
				 arena_strdup(forecast->arena, file->path));
	return status;
}

bool forecast_is_new(const struct forecast *forecast, const struct finding *finding)
{
	return !finding->change.tree &&
	       !map_get(&forecast->accepted, digest_str(&finding->change.id));
}

int forecast_list(struct forecast *forecast, struct changes *list, const struct finding *finding,
		  struct error *err)
{
	struct change change = change_copy(&finding->change, forecast->arena);
	struct image image;

	if (!digest_is_zero(&change.content)) {
		if (scan_image(forecast->view.scan, change.path, &image) < 0)
			return error_say(err, ESTALE, "%s changed meanwhile; try again",
					 change.path);
		change.content = content_put(workspace_ledger(forecast->workspace), &image);
	}
	change.state = CHANGE_INCOMING;
	vec_push(forecast->arena, list, change);
	return 0;
}

int forecast_accept(struct forecast *forecast, struct changes *list, const struct finding *finding,
		    enum standing standing, struct error *err)
{
	enum standing *kept = arena_new(forecast->arena, enum standing);

	*kept = standing;
	map_put(&forecast->accepted, str_copy(forecast->arena, digest_str(&finding->change.id)),
		kept);
	return forecast_list(forecast, list, finding, err);
}
