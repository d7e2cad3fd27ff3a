ops_sources += files(
  'sts-entries.c',
  'sts-ops-sparse-arithmetic.c',
  'sts-ops-sparse-make.c',
  'sts-ops-sparse-parts.c',
  'sts-ops-sparse-product.c',
  'sts-ops-sparse-update.c',
  'sts-sparse-shape.c',
)
