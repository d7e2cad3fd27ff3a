/* What the prose pane and the presenter both need of a script's cells. */
#pragma once

#include "engine/explain/cells/sts-cells.h"
#include "ui/sts-workspace-private.h"

/* Returns: (transfer full): the first @max_chars of the prose, as Pango markup. */
char *sts_cell_dup_markup(const StsCell *cell, glong max_chars);
/* Returns: the line of the shown text that led to @step, or 0. */
int sts_workspace_find_calling_line(StsWorkspace *workspace, int step);
