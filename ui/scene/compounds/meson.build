scene_compounds_sources = files(
  'sts-band.c',
  'sts-compound-scene.c',
  'sts-number-line.c',
  'sts-quantized-cards.c',
  'sts-quantized-scene.c',
  'sts-sparse-entries.c',
  'sts-sparse-product.c',
  'sts-sparse-scene.c',
)
