/* overlay.h: a source that shows some given files over those of another source. */
#ifndef SCAN_OVERLAY_H
#define SCAN_OVERLAY_H

#include "base/map.h"
#include "scan/source.h"

struct overlay {
	struct source source;
	struct source *below; /* NULL: there is nothing but the given files. */
	struct map files;
	struct arena arena;
};

void overlay_init(struct overlay *overlay, struct source *below, const char *root);
/* Shows a copy of image at path, with any folders that it needs. FILE_ABSENT hides a file. */
void overlay_put(struct overlay *overlay, const char *path, const struct image *image);
/* Takes path from another source, which has to outlive the overlay, when it is asked for. */
void overlay_take(struct overlay *overlay, const char *path, struct source *from);
/* Forgets the given files and leaves the overlay ready for use. */
void overlay_clear(struct overlay *overlay);

#endif
