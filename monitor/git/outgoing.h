/* outgoing.h: what git takes from the work tree into commits, and from there to a remote. */
#ifndef GIT_OUTGOING_H
#define GIT_OUTGOING_H

#include "base/map.h"
#include "git/command.h"
#include "git/tree.h"

/*
 * Adds to out the files that a command would record from the work tree, by their paths from its
 * top: tracked ones, and others too if it takes untracked ones. words have any alias expanded. This
 * runs "git ls-files", so the repository's config has to be an approved one.
 */
must_check int outgoing_recorded(struct map *out, const struct git_command *git,
				 const struct strings *words, bool untracked, struct arena *arena,
				 struct error *err);
/* Whether a command that removes untracked files may come to this one, given from the top. */
bool outgoing_cleans(const struct git_command *git, const struct strings *words, const char *path,
		     struct arena *arena);

/* Adds to out those of the paths that are changed by a commit that "git push ARGS" may send. */
must_check int outgoing_pushed(struct strings *out, struct repo *repo, const struct strings *args,
			       const struct strings *paths, struct arena *arena, struct error *err);

/* A file whose content was taken out of the work tree, and what stands in its place. */
struct held_file {
	const char *path; /* From the top of the work tree. */
	struct image held, stand_in;
	int64_t since; /* By clock_wall. */
};

/* A sentence about what the commits have made of such a file, or NULL if nothing is known. */
const char *outgoing_explain(struct repo *repo, const struct held_file *file, struct arena *arena);

#endif
