/*
 * A workspace is known by its path and by its folder's identity, and protection goes with both.
 * When the folder turns up elsewhere, its record moves there with the quarantine, and a vacant one
 * stays behind. So "mv app app.old && git clone URL app" leaves neither folder uncovered.
 *
 * The writer says where a worktree is, in the repository's worktrees/NAME/gitdir. That counts only
 * if the folder there says the same in its own ".git" file. To forge this the writer has to be able
 * to write that folder, and can then do more to it than holding could. Folders that others share,
 * such as /tmp, never count. A worktree that is covered stays so for as long as its folder lasts,
 * whatever becomes of the two files.
 *
 * Files are looked at with no lock. Each change is then made under the ledger's, if the registry
 * still calls for it.
 */
#include "quarantine/follow.h"

#include "base/path.h"
#include "formats/gitconfig.h"
#include "git/discover.h"
#include "os/fs.h"
#include "quarantine/registration.h"
#include "store/baseline.h"

bool place_has_gone(const char *root)
{
	scoped(drop_mem) char *real = realpath(root, NULL);
	struct stat st;

	if (!real)
		return errno == ENOENT || errno == ENOTDIR;
	return !streq(real, root) || (stat(root, &st) == 0 && !S_ISDIR(st.st_mode));
}

static const char *identity_at(const char *root, struct arena *arena)
{
	return place_has_gone(root) ? "" : fs_identity(root, arena);
}

/* Ends the batch of a registry_lock. If another process came first, that is a change too. */
static int end_change(struct ledger *ledger, int status, struct error *err)
{
	if (status < 0)
		ledger_abandon(ledger, status, err);
	status = ledger_end(ledger, err);
	return status < 0 ? status : 1;
}

/* Why a folder that nobody has named cannot become a workspace, or NULL. */
static const char *why_unfit(const struct registrations *all, int64_t own_id, const char *root,
			     struct ledger *ledger, struct arena *arena)
{
	struct dirs dirs = { .state = ledger_state(ledger) };
	struct error ignored;
	struct stat st;

	if (lstat(root, &st) < 0 || st.st_uid != geteuid() || (st.st_mode & S_ISVTX))
		return "the folder is shared, or another user's";
	dirs_find(&dirs, arena, &ignored);
	const char *own[] = { dirs.state, dirs.config, getenv("HOME"), getenv("XDG_RUNTIME_DIR") };

	for (size_t i = 0; i < countof(own); i++)
		if (own[i] && path_within(io_resolve(arena, "/", own[i]), root))
			return arena_printf(arena, "it contains %s", own[i]);
	vec_each (other, all) {
		if (other->id == own_id || other->kind == WORKSPACE_VACANT)
			continue;
		if (path_within(other->root, root) || path_within(root, other->root))
			return arena_printf(arena, "it overlaps the workspace %s", other->root);
	}
	return NULL;
}

/* A workspace at root that shares all with another, but for its quarantine and history. */
static struct registration relative_of(const struct registration *other, const char *root,
				       enum workspace_kind kind)
{
	return (struct registration){ .project = other->project,
				      .root = root,
				      .profile = other->profile,
				      .active = true,
				      .policy_seen = other->policy_seen,
				      .ignored = other->ignored,
				      .kind = kind };
}

static int add(struct ledger *ledger, struct registration *registration, const char *detail,
	       struct arena *arena, struct error *err)
{
	int status = registration_add(ledger, registration, arena, err);

	return status < 0 ? status
			  : registration_update(ledger, registration, "registered", detail, err);
}

/* Moves */

static int move(struct ledger *ledger, struct registration *registration, const char *root,
		struct arena *arena, struct error *err)
{
	struct registration vacant =
		relative_of(registration, registration->root, WORKSPACE_VACANT);

	if (!registry_lock(ledger, registration))
		return end_change(ledger, 0, err);
	bool vacates = registration->kind == WORKSPACE_REGISTERED &&
		       !path_within(root, vacant.root) && !path_within(vacant.root, root);
	int status =
		registration_move(ledger, registration, root, vacates ? &vacant : NULL, arena, err);

	return end_change(ledger, status, err);
}

/* Another folder took its path before its move was seen, and has had the record since. */
static int add_former(struct ledger *ledger, struct registration *successor, const char *root,
		      struct arena *arena, struct error *err)
{
	struct registration added = relative_of(successor, root, WORKSPACE_REGISTERED);

	added.identity = successor->former;
	successor->former = NULL;
	if (!registry_lock(ledger, successor))
		return end_change(ledger, 0, err);
	int status = registry_save(ledger, successor, err);

	if (status == 0)
		status = add(ledger, &added, successor->root, arena, err);
	return end_change(ledger, status, err);
}

static int follow_move(struct ledger *ledger, const struct registrations *all, const char *dir,
		       struct arena *arena, struct error *err)
{
	const char *identity = fs_identity(dir, arena);

	if (!*identity)
		return 0;
	vec_each (known, all) {
		bool current = streq(known->identity, identity);

		if (!known->active || (!current && !streq(known->former, identity)))
			continue;
		/* It is only seen here as well, through a mount. */
		if (streq(identity_at(known->root, arena), identity))
			return 0;
		if (why_unfit(all, current ? known->id : 0, dir, ledger, arena))
			return 0;
		return current ? move(ledger, known, dir, arena, err)
			       : add_former(ledger, known, dir, arena, err);
	}
	return 0;
}

/* Worktrees */

/* Where a repository says that the worktree with this git folder is, or NULL. */
static const char *listed_root(const char *git_dir, struct arena *arena)
{
	const char *named = git_read_text(&git_disk, git_dir, "gitdir", arena);

	return named ? path_dir(arena, io_resolve_folder(arena, git_dir, named)) : NULL;
}

/* The folder of the owner's in which the worktree's files have had their approvals. */
static const char *prefix_of(const struct registration *owner, const char *common,
			     struct arena *arena)
{
	const char *path = path_within(common, owner->root);
	const char *submodule = skip_prefix(path, ".git/modules/");

	if (submodule)
		return submodule;
	return streq(path_base(path), ".git") ? path_dir(arena, path) : "";
}

/* One that the person or an older hostgate has registered is from now on dropped when it goes. */
static int note_listing(struct ledger *ledger, struct registration *known,
			const struct git_location *found, struct error *err)
{
	if (known->kind == WORKSPACE_WORKTREE && streq(known->git_dir, found->git_dir))
		return 0;
	/* What it had then has been judged already, so nothing counts as older than its cover. */
	if (known->kind != WORKSPACE_WORKTREE)
		known->since = 1;
	known->kind = WORKSPACE_WORKTREE;
	known->git_dir = found->git_dir;
	if (!registry_lock(ledger, known))
		return end_change(ledger, 0, err);
	return end_change(ledger, registry_save(ledger, known, err), err);
}

/* Sets *why if root is a worktree that has to be left uncovered. */
static int follow_worktree(const char **why, struct ledger *ledger, const struct registrations *all,
			   const char *root, struct arena *arena, struct error *err)
{
	struct git_location found;
	size_t count = 0;

	if (!git_listed_worktree(&found, root, arena))
		return 0;
	const struct registration *owner = registrations_around(all, found.common);
	struct registration *known = registrations_around(all, root);

	if (!owner || !owner->active)
		return 0;
	if (known && known->kind != WORKSPACE_VACANT) {
		if (known == owner || !known->active || known->project != owner->project)
			return 0;
		return streq(known->root, root) ? note_listing(ledger, known, &found, err) : 0;
	}
	vec_each (other, all)
		count += other->project == owner->project && other->kind == WORKSPACE_WORKTREE;
	*why = why_unfit(all, 0, root, ledger, arena);
	if (!*why && count >= FOLLOW_MAX_WORKTREES)
		*why = "the project is at the limit of 256 worktrees";
	if (*why)
		return 0;

	struct registration added = relative_of(owner, root, WORKSPACE_WORKTREE), rival;

	added.identity = fs_identity(root, arena);
	added.git_dir = found.git_dir;
	added.prefix = prefix_of(owner, found.common, arena);
	added.since = owner->since;
	if (*added.prefix)
		added.ignored.len = 0;
	/* The owner's revision moves with every hold, so here it only has to be there still. */
	registry_lock(ledger, owner);
	if (!registry_revision(ledger, owner->id) ||
	    (registry_around(&rival, ledger, root, arena) && rival.kind != WORKSPACE_VACANT))
		return end_change(ledger, 0, err);
	return end_change(ledger, add(ledger, &added, "as a worktree", arena, err), err);
}

static int follow_folder(const char **why, struct ledger *ledger, const struct registrations *all,
			 const char *dir, struct arena *arena, struct error *err)
{
	int status = follow_move(ledger, all, dir, arena, err);

	return status != 0 ? status : follow_worktree(why, ledger, all, dir, arena, err);
}

static int list_all(struct registrations *out, struct ledger *ledger, struct arena *arena,
		    struct error *err)
{
	*out = (struct registrations){ 0 };
	registry_list(out, ledger, arena);
	return ledger_check(ledger, err);
}

int follow_path(struct ledger *ledger, const char *path, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct registrations all;
	const char *why;
	int status = list_all(&all, ledger, &arena, err);
	const struct registration *known = registrations_around(&all, path);

	if (known && known->kind != WORKSPACE_VACANT)
		return status;
	for (; status == 0 && *path && path[1]; path = path_dir(&arena, path))
		status = follow_folder(&why, ledger, &all, path, &arena, err);
	return status;
}

const char *follow_common_folder(const char *root, struct arena *arena)
{
	struct git_location found;

	if (git_locate(&found, path_join(arena, root, ".git"), NULL, arena) ||
	    git_locate(&found, root, NULL, arena))
		return found.common;
	return NULL;
}

int follow_worktrees(struct uncovered_list *left, struct ledger *ledger, const char *common,
		     struct arena *arena, struct error *err)
{
	const char *folder = path_join(arena, common, "worktrees");
	scoped(drop_listing) DIR *listing = opendir(folder);
	struct registrations all;
	bool changed = false;

	if (!listing)
		return source_says_absent(-errno) ? 0
						  : error_set(err, errno, "cannot list %s", folder);
	int status = list_all(&all, ledger, arena, err);

	for (const struct dirent *item; status == 0 && (item = readdir(listing));) {
		scoped(arena_free) struct arena scratch = { 0 };
		const char *root = listed_root(path_join(&scratch, folder, item->d_name), &scratch);
		const char *why = NULL;

		if (!root)
			continue;
		status = follow_folder(&why, ledger, &all, root, &scratch, err);
		if (why)
			vec_push(arena, left,
				 (struct uncovered){ arena_strdup(arena, root),
						     arena_strdup(arena, why) });
		if (status > 0) {
			changed = true;
			status = list_all(&all, ledger, arena, err);
		}
	}
	return status < 0 ? status : changed;
}

/* What is at each root */

/* While the repository lists a worktree that is missing, it may be on its way to another place. */
static bool is_removed(const struct registration *worktree, const char *identity,
		       struct arena *arena)
{
	struct git_location found;

	if (!place_has_gone(worktree->root))
		return !streq(identity, worktree->identity) &&
		       !git_listed_worktree(&found, worktree->root, arena);
	const char *listed = listed_root(worktree->git_dir, arena);

	if (!listed)
		return true;
	return !streq(listed, worktree->root) &&
	       !streq(identity_at(listed, arena), worktree->identity);
}

static int drop_worktree(struct ledger *ledger, const struct registration *worktree,
			 struct arena *arena, struct error *err)
{
	struct changes pending = { 0 };

	changes_pending(&pending, ledger, worktree->id, arena);
	vec_each (change, &pending)
		if (change_is_held(change) && change->kind != CHANGE_DELETED)
			return 0;
	int status = ledger_check(ledger, err);

	if (status < 0)
		return status;
	/* A hold raises the revision, so none is lost in between. */
	if (!registry_lock(ledger, worktree))
		return end_change(ledger, 0, err);
	return end_change(ledger, registry_remove(ledger, worktree, err), err);
}

static int follow_root(struct ledger *ledger, struct registration *known, struct arena *arena,
		       struct error *err)
{
	const char *identity = identity_at(known->root, arena);
	bool vacant = known->kind == WORKSPACE_VACANT;

	if (known->kind == WORKSPACE_WORKTREE && is_removed(known, identity, arena))
		return drop_worktree(ledger, known, arena, err);
	if (!known->active || (known->since && !vacant && streq(identity, known->identity)))
		return 0;
	if (place_has_gone(known->root))
		return 0;
	int status = vacant ? follow_path(ledger, known->root, err) : 0;

	if (status != 0)
		return status;
	if (vacant)
		known->kind = WORKSPACE_REGISTERED;
	if (!streq(identity, known->identity))
		known->former = known->identity;
	known->identity = identity;
	if (!registry_lock(ledger, known))
		return end_change(ledger, 0, err);
	return end_change(ledger, registry_save(ledger, known, err), err);
}

int follow_workspace(struct ledger *ledger, int64_t id, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct registration known;
	bool found = registry_get(&known, ledger, id, &arena);
	int status = ledger_check(ledger, err);

	return status < 0 || !found ? status : follow_root(ledger, &known, &arena, err);
}

int follow_all(struct ledger *ledger, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct registrations all;
	bool changed = false;
	int status = list_all(&all, ledger, &arena, err);

	for (size_t i = 0; status >= 0 && i < all.len; i++) {
		/* One change outdates the rest of the list. */
		status = changed ? follow_workspace(ledger, all.at[i].id, err)
				 : follow_root(ledger, &all.at[i], &arena, err);
		changed |= status > 0;
	}
	return status < 0 ? status : changed;
}

bool follow_vouches_for(const struct entry *entry, struct source *source, struct ledger *ledger,
			const struct registration *registration)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf bytes = { 0 };
	struct registration owner;
	struct file_info info;

	if (!streq(path_base(entry->path), ".git") || *entry->key ||
	    source->read(source, entry->path, &info, &bytes) < 0 || info.kind != FILE_REGULAR)
		return false;
	struct digest content =
		image_digest(&(struct image){ info.kind, info.mode, buf_str(&bytes) });
	const char *named = gitfile_target(buf_str(&bytes), &arena);

	/* Through a link, or a name that ".." takes back, it could later lead anywhere. */
	if (!digest_eq(&content, &entry->content) || !named ||
	    !streq(named, path_clean(&arena, named)))
		return false;
	const char *top = path_dir(&arena, path_join(&arena, source->root, entry->path));
	const char *git_dir = path_clean(&arena, path_join(&arena, top, named));

	if (!streq(path_base(path_dir(&arena, git_dir)), "worktrees") ||
	    !streq(io_resolve(&arena, "", git_dir), git_dir))
		return false;
	if (registry_around(&owner, ledger, git_dir, &arena) &&
	    owner.project == registration->project)
		return true;
	/* Its repository has been moved or forgotten since, which is no change of this file's. */
	struct digest baseline = baseline_digest(ledger, registration->id, entry->path, "");

	return digest_eq(&baseline, &entry->digest);
}

bool follow_is_own_worktree(const struct entry *entry, struct ledger *ledger,
			    const struct registration *registration)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *top = entry->value;
	struct git_location found;

	/* Through a link it could later lead anywhere. */
	if (!top || *top != '/' || !streq(io_resolve(&arena, "", top), top))
		return false;
	/* Its removal is no change of this entry's, and git will not work in what is not there. */
	if (access(top, F_OK) < 0 && errno == ENOENT) {
		struct digest baseline =
			baseline_digest(ledger, registration->id, entry->path, entry->key);

		return digest_eq(&baseline, &entry->digest);
	}
	const char *file = path_join(&arena, registration->root, entry->path);

	if (!git_listed_worktree(&found, top, &arena) ||
	    !streq(found.git_dir, path_dir(&arena, file)))
		return false;
	return !why_unfit(&(struct registrations){ 0 }, 0, top, ledger, &arena);
}
