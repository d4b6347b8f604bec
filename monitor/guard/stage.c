#include "guard/stage.h"

#include "workspace/folder.h"

static int arrived_read(struct source *source, const char *path, struct file_info *info,
			struct buf *bytes)
{
	struct stage *stage = (struct stage *)source;
	const struct git_arrival *arrival = stage_arrival(stage, path);
	struct error err;

	if (arrival->bytes) {
		*info = (struct file_info){ arrival->version.kind, .mode = arrival->version.mode };
		if (bytes)
			buf_add(bytes, arrival->bytes->data, arrival->bytes->len);
		return 0;
	}
	*info = version_info(&arrival->version);
	int status = bytes ? version_read(bytes, stage->repo, &arrival->version, &err) : 0;

	if (status < 0 && status != -EFBIG)
		stage->failure = err;
	return status;
}

static int arrived_stat(struct source *source, const char *path, struct file_info *info)
{
	return arrived_read(source, path, info, NULL);
}

struct stage *stage_new(const struct simulation *simulation, struct workspace *workspace,
			const struct strings *known, struct approvals *approvals)
{
	struct stage *stage = xcalloc(1, sizeof(*stage));
	struct source *local = &workspace_folder(workspace)->source;

	stage->arrived = (struct source){ local->root, .stat = arrived_stat, .read = arrived_read };
	stage->repo = simulation->repo;
	overlay_init(&stage->overlay, local, local->root);
	map_each (slot, &simulation->files) {
		map_put(&stage->files, slot->key, slot->value);
		overlay_take(&stage->overlay, slot->key.data, &stage->arrived);
	}
	stage->scan = scan_new(&stage->overlay.source, workspace_policy(workspace), approvals);
	workspace_recall(workspace, stage->scan);
	vec_each (path, known)
		scan_touch(stage->scan, *path);
	map_each (slot, &stage->files)
		scan_touch(stage->scan, slot->key.data);
	stage->entries = scan_update(stage->scan);
	return stage;
}

static const char *copy(struct arena *arena, const char *text)
{
	return text ? arena_strdup(arena, text) : NULL;
}

static const struct entry *deletion_of(const struct entry *entry, struct arena *arena)
{
	struct entry *deletion = arena_new(arena, struct entry);

	*deletion = (struct entry){ .path = copy(arena, entry->path),
				    .key = copy(arena, entry->key),
				    .rule = entry->rule,
				    .seen_as = copy(arena, entry->seen_as),
				    .shared = copy(arena, entry->shared),
				    .says = copy(arena, entry->says),
				    .unstorable = true,
				    .trigger = entry->trigger,
				    .action = entry->removal };
	return deletion;
}

static bool is_lost(struct stage *stage, const struct entry *entry)
{
	struct source *source = &stage->overlay.source;
	struct file_info home;

	/* A file that cannot be read by key has one entry, and has lost none. */
	return !scan_find(stage->scan, entry->path, entry->key) &&
	       !scan_find(stage->scan, entry->path, "") &&
	       source->stat(source, entry->home, &home) == 0 && home.kind != FILE_ABSENT;
}

void stage_deletions(struct entries *out, struct stage *stage, const struct scan *now,
		     struct arena *arena)
{
	vec_each (subject, scan_files(now)) {
		if (!stage_arrival(stage, (*subject)->path))
			continue;
		vec_each (entry, &(*subject)->entries)
			if ((*entry)->removal == ACTION_HOLD &&
			    (*entry)->approval != APPROVAL_NONE && is_lost(stage, *entry))
				vec_push(arena, out, deletion_of(*entry, arena));
	}
}

void stage_free(struct stage *stage)
{
	scan_free(stage->scan);
	overlay_clear(&stage->overlay);
	map_free(&stage->files);
	free(stage);
}
