onnx_sources = files(
  'sts-onnx-graph.c',
  'sts-onnx-infer-layers.c',
  'sts-onnx-infer-layout.c',
  'sts-onnx-infer.c',
  'sts-onnx-size.c',
  'sts-onnx-text.c',
  'sts-onnx-tidy.c',
  'sts-onnx-weights.c',
)

protobuf_c = dependency('libprotobuf-c', required: get_option('onnx'), include_type: 'system')
protoc_c = find_program('protoc-c', required: get_option('onnx'))
onnx_folder = ''
foreach prefix : [get_option('prefix'), '/usr/local', '/usr']
  if onnx_folder == '' and import('fs').is_file(prefix / 'include/onnx/onnx.proto')
    onnx_folder = prefix / 'include/onnx'
  endif
endforeach
have_onnx = get_option('onnx').require(
  protobuf_c.found() and protoc_c.found() and onnx_folder != '',
  error_message: 'include/onnx/onnx.proto was not found',
).allowed()

if have_onnx
  onnx_schema = custom_target(
    'onnx-schema',
    input: onnx_folder / 'onnx.proto',
    output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
    command: [protoc_c, '--proto_path', onnx_folder, '--c_out', '@OUTDIR@', '@INPUT@'],
  )
  onnx_schema_dep = declare_dependency(
    link_with: static_library('onnx-schema', onnx_schema, dependencies: protobuf_c),
    dependencies: protobuf_c,
  )
  onnx_sources += [
    files(
      'sts-onnx-decode-info.c',
      'sts-onnx-decode-tensor.c',
      'sts-onnx-decode.c',
      'sts-onnx-encode.c',
      'sts-onnx-order.c',
      'sts-onnx-skim.c',
    ),
    onnx_schema[1],
  ]
else
  onnx_schema_dep = declare_dependency()
  onnx_sources += files('sts-onnx-absent.c')
endif
