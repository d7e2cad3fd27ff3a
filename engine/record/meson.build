subdir('profile')

record_uses = [tensor_dep, libdl]
record_lib = static_library(
  'sts-record',
  files(
    'sts-arena.c',
    'sts-backing.c',
    'sts-collectives.c',
    'sts-decode-network.c',
    'sts-decode-trace.c',
    'sts-decode.c',
    'sts-effect.c',
    'sts-ending.c',
    'sts-exports.c',
    'sts-index.c',
    'sts-network.c',
    'sts-parts.c',
    'sts-reader.c',
    'sts-recording.c',
    'sts-remarks.c',
    'sts-samples.c',
    'sts-sampling.c',
    'sts-source.c',
    'sts-survey.c',
    'sts-values.c',
    'sts-writer.c',
  ),
  record_profile_sources,
  c_pch: pch.format('glib'),
  include_directories: root_inc,
  dependencies: record_uses,
)
record_dep = declare_dependency(
  link_with: record_lib,
  include_directories: root_inc,
  dependencies: record_uses,
)
