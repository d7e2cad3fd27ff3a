/* In the inspector: the inputs, results and attributes of the selected node of an ONNX model. It
 * hides itself for any other step. */
#pragma once

#include "ui/panes/sts-pane.h"

#define STS_TYPE_NODE_PANE (sts_node_pane_get_type())
G_DECLARE_FINAL_TYPE(StsNodePane, sts_node_pane, STS, NODE_PANE, StsPane)
