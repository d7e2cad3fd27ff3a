explain_model_sources = files(
  'sts-descent-layers.c',
  'sts-folds.c',
  'sts-gradients.c',
  'sts-graph.c',
  'sts-model-captions.c',
  'sts-model-tree.c',
  'sts-modules.c',
  'sts-onnx-outline.c',
  'sts-outline.c',
  'sts-receptive-field.c',
  'sts-sliding.c',
  'sts-training.c',
)
