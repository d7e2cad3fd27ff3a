export_uses = [ops_dep, formats_dep]
export_lib = static_library(
  'sts-export',
  files(
    'sts-exporter-arguments.c',
    'sts-exporter-finish.c',
    'sts-exporter-formula.c',
    'sts-exporter-tracks.c',
    'sts-exporter.c',
    'sts-forms-attention.c',
    'sts-forms-create.c',
    'sts-forms-elementwise.c',
    'sts-forms-index.c',
    'sts-forms-layers.c',
    'sts-forms-layout.c',
    'sts-forms-recurrent.c',
    'sts-forms-reduce.c',
    'sts-forms-windows.c',
  ),
  c_pch: pch.format('glib'),
  include_directories: root_inc,
  dependencies: export_uses,
)
export_dep = declare_dependency(
  link_with: export_lib,
  include_directories: root_inc,
  dependencies: export_uses,
)
