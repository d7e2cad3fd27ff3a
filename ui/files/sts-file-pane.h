/* What takes the script's place while a tensor file is open: a summary, and its tensors. */
#pragma once

#include "engine/formats/tensors/sts-tensor-file.h"
#include "ui/panes/sts-pane.h"

#define STS_TYPE_FILE_PANE (sts_file_pane_get_type())
G_DECLARE_FINAL_TYPE(StsFilePane, sts_file_pane, STS, FILE_PANE, StsPane)

/* Shows a tensor of the file that is open in @workspace. */
void sts_workspace_select_entry(StsWorkspace *workspace, const StsFileEntry *entry);
