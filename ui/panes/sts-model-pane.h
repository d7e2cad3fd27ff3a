/* The tree of a workspace's layers, with their output shapes and, where it is wide enough, their
 * parameters and bytes. A row selects its step, and its arrow opens or closes the layer for every
 * pane. It hides itself while the recording has no layer, and scrolls beyond its greatest height.
 */
#pragma once

#include "ui/panes/sts-pane.h"

#define STS_TYPE_MODEL_PANE (sts_model_pane_get_type())
G_DECLARE_FINAL_TYPE(StsModelPane, sts_model_pane, STS, MODEL_PANE, StsPane)

/* @text: (nullable): what the row of the layer that failed says, in place of "Stopped here". */
void sts_model_pane_set_failure(StsModelPane *self, const char *text);
