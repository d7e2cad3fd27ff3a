ops_sources = files(
  'sts-call-bind.c',
  'sts-call-cost.c',
  'sts-call-repeat.c',
    'sts-call-run.c',
  'sts-call-target.c',
  'sts-call.c',
  'sts-compound-call.c',
  'sts-op-table.c',
  'sts-signature.c',
)
subdir('autograd')
subdir('layout')
subdir('numeric')
subdir('linalg')
subdir('nn')
subdir('exchange')
subdir('optim')
subdir('sparse')
subdir('quantized')
subdir('devices')

ops_uses = [tensor_dep, record_dep]
ops_lib = static_library(
  'sts-ops',
  ops_sources,
  c_pch: pch.format('glib'),
  include_directories: root_inc,
  dependencies: ops_uses,
)
ops_dep = declare_dependency(
  link_with: ops_lib,
  include_directories: root_inc,
  dependencies: ops_uses,
)
