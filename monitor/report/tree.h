/* tree.h: a change to an installed tree, for a person and in JSON. */
#ifndef REPORT_TREE_H
#define REPORT_TREE_H

#include "report/json.h"
#include "report/packages.h"
#include "report/screen.h"

/* Edited files with their content, then packages, then the other files. */
void show_tree_summary(const struct screen *screen, const struct tree_summary *tree);
/* Writes the members "edited" and "packages". */
void json_tree_summary(struct json *json, const struct tree_summary *tree);

#endif
