python_embed = dependency('python3-embed', version: '>= 3.11', include_type: 'system')

shells = gnome.compile_resources(
  'sts-py-shells',
  'shells/shells.gresource.xml',
  source_dir: 'shells',
  c_name: 'sts_py_shells',
)

binding_uses = [ops_dep, cpu_dep, python_embed, gio]
binding_lib = static_library(
  'sts-binding',
  'sts-binding.c',
  'sts-py-arguments.c',
  'sts-py-autograd.c',
  'sts-py-call.c',
  'sts-py-callbacks.c',
  'sts-py-constants.c',
  'sts-py-cuda-streams.c',
  'sts-py-cuda.c',
  'sts-py-device.c',
  'sts-py-error.c',
  'sts-py-files.c',
  'sts-py-functions.c',
  'sts-py-generator.c',
  'sts-py-importer.c',
  'sts-py-index.c',
  'sts-py-legacy.c',
  'sts-py-limits.c',
  'sts-py-node.c',
  'sts-py-numbers.c',
  'sts-py-numpy.c',
  'sts-py-ops.c',
  'sts-py-printing.c',
  'sts-py-shell-support.c',
  'sts-py-size.c',
  'sts-py-storage.c',
  'sts-py-tensor-compound.c',
  'sts-py-tensor-grad.c',
  'sts-py-tensor-layout.c',
  'sts-py-tensor-operators.c',
  'sts-py-tensor-values.c',
  'sts-py-tensor.c',
  shells,
  c_pch: pch.format('python'),
  include_directories: root_inc,
  dependencies: binding_uses,
)
binding_dep = declare_dependency(
  link_with: binding_lib,
  include_directories: root_inc,
  dependencies: [binding_uses, formats_dep],
)
