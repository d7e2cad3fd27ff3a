explain_compounds_sources = files(
  'sts-compound-facts.c',
  'sts-part-reader.c',
  'sts-rounding.c',
  'sts-unpacked.c',
)
