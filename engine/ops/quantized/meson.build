ops_sources += files(
  'sts-ops-quantize.c',
  'sts-ops-quantized-product.c',
  'sts-quantized-forms.c',
  'sts-quantized.c',
)
