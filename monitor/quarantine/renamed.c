#include "quarantine/renamed.h"

#include "base/clock.h"
#include "quarantine/round.h"

#include <endian.h>

/* Zero if the file has gone, which releasing reports. */
static struct digest stamp_of(struct file_info *info, struct workspace *workspace,
			      const struct change *change)
{
	if (folder_read_at(workspace->folder.fd, change->renamed_to, info, NULL) < 0 || !info->kind)
		return (struct digest){ { 0 } };
	uint64_t facts[] = { htole64(info->inode), htole64(info->size),
			     htole64((uint64_t)info->ctime) };

	return digest_of(str_of(change->renamed_to), { (const char *)facts, sizeof(facts) });
}

static bool has_outgrown(const struct change *change, const struct digest *stamp)
{
	return !digest_is_zero(stamp) && !digest_is_zero(&change->content) &&
	       !digest_eq(stamp, &change->content);
}

/* Gives the changes that need a new stamp. A rejection can be overruled, so those count too. */
static struct changes find_unstamped(struct workspace *workspace, struct arena *arena)
{
	struct changes all = { 0 }, found = { 0 };
	struct file_info info;

	changes_pending(&all, workspace->ledger, workspace->registration.id, arena);
	changes_rejected(&all, workspace->ledger, workspace->registration.id, arena);
	vec_each (change, &all) {
		if (!change->renamed_to)
			continue;
		struct digest stamp = stamp_of(&info, workspace, change);

		if (!digest_is_zero(&stamp) && !digest_eq(&stamp, &change->content))
			vec_push(arena, &found, *change);
	}
	return found;
}

static void restamp(struct round *round, struct change change)
{
	struct workspace *workspace = round->workspace;
	struct file_info info;
	struct digest stamp = stamp_of(&info, workspace, &change);

	if (digest_is_zero(&stamp))
		return;
	if (has_outgrown(&change, &stamp)) {
		struct change old = change;

		old.state = CHANGE_SUPERSEDED;
		change_save(workspace->ledger, &old);
		change.id =
			change_id(workspace->registration.project, change.path, change.key, &stamp);
		change.time = clock_wall();
		round_tell(round, "held", &change, NULL);
	}
	change.content = stamp;
	change_save(workspace->ledger, &change);
}

int renamed_stamp(struct workspace *workspace, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct round round = { .workspace = workspace };

	if (!find_unstamped(workspace, &arena).len)
		return ledger_check(workspace->ledger, err);
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	round_begin(&round);
	struct changes changes = find_unstamped(workspace, &arena);

	vec_each (change, &changes)
		restamp(&round, *change);
	status = round_end(&round, err);
	workspace_unlock(workspace);
	return status;
}

int renamed_check(struct file_info *info, struct workspace *workspace, const struct change *change,
		  struct error *err)
{
	struct digest stamp = stamp_of(info, workspace, change);

	if (!has_outgrown(change, &stamp))
		return 0;
	return error_say(err, ESTALE,
			 "%s has changed since it was shown, so nothing was decided; "
			 "'hostgate status' lists what is pending",
			 change_short_id(&change->id).text);
}

bool renamed_is_back(struct workspace *workspace, const struct entry *entry,
		     const struct file_info *checked)
{
	struct file_info info;

	return folder_read_at(workspace->folder.fd, entry->path, &info, NULL) == 0 &&
	       info.ctime == entry->ctime && info.inode == checked->inode &&
	       info.size == checked->size;
}
