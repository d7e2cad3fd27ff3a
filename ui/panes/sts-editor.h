/* The script, or the builder's pending one, tied both ways to the selected step. */
#pragma once

#include "ui/panes/sts-pane.h"

#define STS_TYPE_EDITOR (sts_editor_get_type())
G_DECLARE_FINAL_TYPE(StsEditor, sts_editor, STS, EDITOR, StsPane)

/* Returns: the width in which most lines of the script would show with their hints, or 0 for a
 * short script and for one with cells, whose diagrams need the room more. */
int sts_editor_measure_code(StsEditor *self);
