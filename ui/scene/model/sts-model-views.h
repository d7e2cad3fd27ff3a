/* The views of models: a closed layer, the tree of layers, the graph and a sliding window. */
#pragma once

#include "ui/scene/sts-views.h"

extern const StsViewKind sts_layer_view, sts_model_view, sts_graph_view, sts_field_view;
/* What the view "graph" draws of an ONNX model. */
extern const StsSceneClass sts_onnx_scene_class;
