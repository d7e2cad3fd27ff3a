ops_sources += files(
  'sts-exchange-families.c',
  'sts-ops-data.c',
  'sts-ops-raw.c',
  'sts-print-compound.c',
  'sts-print.c',
)
