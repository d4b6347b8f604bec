/*
 * addresses.h: the hosts that a run may reach without being told: the project's package registries,
 * and the servers that the person's own settings name. See hostgate-agents(5).
 *
 * A workspace only selects among these, by the names of its files. No host is ever read from it.
 */
#ifndef SANDBOX_ADDRESSES_H
#define SANDBOX_ADDRESSES_H

#include "base/error.h"
#include "formats/node.h"
#include "sandbox/own_files.h"
#include "sandbox/plan.h"

/* Each of these takes a field of a loadout or of a registry, and adds to the plan. */
must_check int addresses_allow_hosts(struct plan *plan, const struct node *hosts,
				     struct arena *arena, struct error *err);
must_check int addresses_allow_own(struct plan *plan, const struct node *sources,
				   const struct own_files *files, struct error *err);

/* Allows those of rules/sandbox/registries.yaml that the plan's workspace uses. */
must_check int addresses_allow_registries(struct plan *plan, const struct own_files *files,
					  const struct dirs *dirs, struct error *err);

#endif
