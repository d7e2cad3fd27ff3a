subdir('benchmark')
subdir('document')
subdir('edit')
subdir('engines')
subdir('gpu')
subdir('import')
subdir('lesson')
subdir('remote')
subdir('trials')

# What the program and the worker share.
protocol_lib = static_library(
  'sts-protocol',
  files(
    'sts-direct-run.c',
    'sts-gpu-count.c',
    'sts-paths.c',
    'sts-protocol.c',
    'sts-time-bounds.c',
  ),
  c_args: [
    '-DSTS_PREFIX="@0@"'.format(get_option('prefix')),
    '-DSTS_LIBEXECDIR="@0@"'.format(get_option('libexecdir')),
    '-DSTS_LIBDIR="@0@"'.format(get_option('libdir')),
    '-DSTS_LOCALEDIR="@0@"'.format(get_option('localedir')),
  ],
  include_directories: root_inc,
  dependencies: glib,
)
protocol_dep = declare_dependency(
  link_with: protocol_lib,
  include_directories: root_inc,
  dependencies: glib,
)

core_uses = [explain_dep, formats_dep, protocol_dep, gio, yajl]
core_lib = static_library(
  'sts-core',
  files('sts-fetcher.c', 'sts-file-values.c', 'sts-launcher.c', 'sts-run.c', 'sts-session.c'),
  benchmark_sources,
  document_sources,
  edit_sources,
  engines_sources,
  gpu_sources,
  import_sources,
  lesson_sources,
  recorder_sources,
  remote_sources,
  trials_sources,
  c_pch: pch.format('gio'),
  include_directories: root_inc,
  dependencies: core_uses,
)
core_dep = declare_dependency(
  link_with: core_lib,
  include_directories: root_inc,
  dependencies: core_uses,
)
