tensor_uses = [glib, libm]
tensor_lib = static_library(
  'sts-tensor',
  files(
    'device/sts-cache.c',
    'device/sts-card.c',
    'device/sts-gpus.c',
    'device/sts-pinned.c',
    'device/sts-segments.c',
    'device/sts-summary.c',
    'device/sts-traffic.c',
    'sts-backend.c',
    'sts-compound.c',
    'sts-device.c',
    'sts-dtype.c',
    'sts-encoding.c',
    'sts-error.c',
    'sts-generator.c',
    'sts-layout.c',
    'sts-scalar.c',
    'sts-storage.c',
    'sts-tensor-copy.c',
    'sts-tensor.c',
  ),
  c_pch: pch.format('glib'),
  include_directories: root_inc,
  dependencies: tensor_uses,
)
tensor_dep = declare_dependency(
  link_with: tensor_lib,
  include_directories: root_inc,
  dependencies: tensor_uses,
)
