benchmark_sources = files(
  'sts-benchmark-results.c',
  'sts-benchmark-sizes.c',
  'sts-benchmark.c',
  'sts-device-comparison.c',
  'sts-run-series.c',
)
