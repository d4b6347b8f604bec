#include "scan/overlay.h"

#include "base/path.h"

struct layer {
	const char *path;
	bool given;	     /* If not, it only lists the given files below it. */
	struct source *from; /* Has the bytes, or NULL if image does. */
	struct image image;
	struct {
		VEC(struct layer *);
	} children;
};

static struct layer *layer_at(struct overlay *overlay, const char *path)
{
	struct layer *layer = map_get(&overlay->files, str_of(path));

	if (layer)
		return layer;
	layer = arena_new(&overlay->arena, struct layer);
	layer->path = arena_strdup(&overlay->arena, path);
	map_put(&overlay->files, str_of(layer->path), layer);
	if (*path) {
		struct layer *parent = layer_at(overlay, path_dir(&overlay->arena, path));

		vec_push(&overlay->arena, &parent->children, layer);
	}
	return layer;
}

static void give(struct overlay *overlay, const char *path, struct image image, struct source *from)
{
	struct layer *layer = layer_at(overlay, path);

	/* A file that goes may be making way for a folder that has come already. */
	if (image.kind == FILE_ABSENT && layer->given && layer->image.kind == FILE_FOLDER)
		return;
	layer->given = true;
	layer->from = from;
	layer->image = image;
	while (image.kind != FILE_ABSENT && *layer->path) {
		layer = layer_at(overlay, path_dir(&overlay->arena, layer->path));
		if (layer->given && layer->image.kind == FILE_FOLDER)
			break;
		layer->given = true;
		layer->from = NULL;
		layer->image = (struct image){ .kind = FILE_FOLDER, .mode = 0755 };
	}
}

void overlay_put(struct overlay *overlay, const char *path, const struct image *image)
{
	struct image copy = *image;

	copy.bytes = str_copy(&overlay->arena, image->bytes);
	give(overlay, path, copy, NULL);
}

void overlay_take(struct overlay *overlay, const char *path, struct source *from)
{
	struct file_info info = { 0 };

	/* What cannot be looked at is left for a read to report. */
	if (from->stat(from, path, &info) < 0)
		info.kind = FILE_REGULAR;
	give(overlay, path, (struct image){ .kind = info.kind, .mode = info.mode }, from);
}

static const struct layer nothing = { .given = true };

/* The given file that decides what is at path, or NULL if there is none. */
static const struct layer *deciding(const struct overlay *overlay, const char *path)
{
	const struct layer *layer;

	for (const char *slash = path; overlay->files.len && (slash = strchr(slash, '/'));
	     slash++) {
		layer = map_get(&overlay->files, (struct str){ path, (size_t)(slash - path) });
		if (layer && layer->given && layer->image.kind != FILE_FOLDER)
			return &nothing;
	}
	layer = map_get(&overlay->files, str_of(path));
	return layer && layer->given ? layer : NULL;
}

static int overlay_read(struct source *source, const char *path, struct file_info *info,
			struct buf *bytes)
{
	struct overlay *overlay = (struct overlay *)source;
	const struct layer *layer = deciding(overlay, path);
	struct source *from = layer ? layer->from : overlay->below;

	if (from)
		return bytes ? from->read(from, path, info, bytes) : from->stat(from, path, info);
	if (!layer)
		layer = &nothing;
	*info = (struct file_info){
		.kind = *path ? layer->image.kind : FILE_FOLDER,
		.mode = layer->image.mode,
		.size = layer->image.bytes.len,
	};
	if (bytes)
		buf_add(bytes, layer->image.bytes.data, layer->image.bytes.len);
	return 0;
}

static int overlay_stat(struct source *source, const char *path, struct file_info *info)
{
	return overlay_read(source, path, info, NULL);
}

struct filter {
	const struct overlay *overlay;
	const char *dir;
	source_visit *visit;
	void *context;
};

static void visit_unless_given(void *context, const char *name, enum file_kind kind)
{
	const struct filter *filter = context;
	scoped(arena_free) struct arena arena = { 0 };

	if (!deciding(filter->overlay, path_join(&arena, filter->dir, name)))
		filter->visit(filter->context, name, kind);
}

static int overlay_list(struct source *source, const char *path, source_visit *visit, void *context)
{
	struct overlay *overlay = (struct overlay *)source;
	struct source *below = overlay->below;
	const struct layer *layer = map_get(&overlay->files, str_of(path));
	struct filter filter = { overlay, path, visit, context };

	if (!layer)
		return below ? below->list(below, path, visit, context) : 0;
	int status = below ? below->list(below, path, visit_unless_given, &filter) : 0;

	vec_each (child, &layer->children)
		if ((*child)->given && (*child)->image.kind != FILE_ABSENT)
			visit(context, path_base((*child)->path), (*child)->image.kind);
	return layer->given && source_says_absent(status) ? 0 : status;
}

static enum whereabouts overlay_locate(struct source *source, const char *absolute,
				       const char **inside, struct arena *arena)
{
	struct source *below = ((struct overlay *)source)->below;

	if (below)
		return below->locate(below, absolute, inside, arena);
	*inside = path_within(path_clean(arena, absolute), source->root);
	return *inside ? PLACE_INSIDE : PLACE_OUTSIDE;
}

void overlay_init(struct overlay *overlay, struct source *below, const char *root)
{
	*overlay = (struct overlay){
		.source = { root, overlay_stat, overlay_read, overlay_list, overlay_locate },
		.below = below,
	};
}

void overlay_clear(struct overlay *overlay)
{
	map_free(&overlay->files);
	arena_free(&overlay->arena);
}
