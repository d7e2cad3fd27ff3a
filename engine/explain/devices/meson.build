explain_devices_sources = files(
  'sts-exchange-words.c',
  'sts-exchange.c',
  'sts-placement.c',
  'sts-traffic-tables.c',
)
