zlib = dependency('zlib', include_type: 'system')
yajl = dependency('yajl', include_type: 'system')
pixbuf = dependency('gdk-pixbuf-2.0', include_type: 'system')

subdir('onnx')

formats_uses = [record_dep, zlib, yajl, pixbuf, libm, onnx_schema_dep]
formats_lib = static_library(
  'sts-formats',
  files(
    'sts-chrome-save.c',
    'sts-chrome-writer.c',
    'sts-csv.c',
    'sts-foreign.c',
    'sts-open.c',
    'sts-pickle-values.c',
    'sts-pickle.c',
    'sts-replace.c',
    'sts-snapshot.c',
    'sts-stream.c',
    'tensors/sts-cell.c',
    'tensors/sts-checkpoint-list.c',
    'tensors/sts-checkpoint.c',
    'tensors/sts-element.c',
    'tensors/sts-grid.c',
    'tensors/sts-image.c',
    'tensors/sts-load-line.c',
    'tensors/sts-mapping.c',
    'tensors/sts-npy.c',
    'tensors/sts-number-table.c',
    'tensors/sts-pickled-text.c',
    'tensors/sts-safetensors.c',
    'tensors/sts-tensor-diff-text.c',
    'tensors/sts-tensor-diff.c',
    'tensors/sts-tensor-export.c',
    'tensors/sts-tensor-file.c',
    'tensors/sts-tensor-open.c',
    'tensors/sts-tensor-recording.c',
    'tensors/sts-tensor-writers.c',
    'tensors/sts-zip-writer.c',
    'tensors/sts-zip.c',
    'trace/sts-json-scan.c',
    'trace/sts-json-text.c',
    'trace/sts-trace-builder.c',
    'trace/sts-trace-fields.c',
    'trace/sts-trace-folder.c',
    'trace/sts-trace-memory.c',
    'trace/sts-trace-span.c',
    'trace/sts-trace.c',
  ),
  onnx_sources,
  c_pch: pch.format('glib'),
  include_directories: root_inc,
  dependencies: formats_uses,
)
formats_dep = declare_dependency(
  link_with: formats_lib,
  include_directories: root_inc,
  dependencies: formats_uses,
)
