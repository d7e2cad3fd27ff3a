# A part's objects are taken rather than its library, which would bring its own dependencies along.
foreach name, part : {
  'tensor': [tensor_lib, [glib, libm]],
  'cpu': [cpu_lib, [cpu_levels_dep, tensor_dep, threads]],
  'record': [record_lib, [tensor_dep]],
  'formats': [formats_lib, [record_dep, zlib, yajl, pixbuf, libm, onnx_schema_dep]],
  'ops': [ops_lib, [tensor_dep, record_dep]],
  'explain': [explain_lib, [ops_dep, formats_dep]],
  'export': [export_lib, [ops_dep, formats_dep]],
  'core': [core_lib, [explain_dep, formats_dep, protocol_dep, gio, yajl]],
  'scene': [scene_lib, [explain_dep, pangocairo]],
}
  c_tests += {
    'name': 'layer-' + name,
    'sources': files('test-layer.c'),
    'dependencies': [
      part[1],
      cc.find_library('dl', required: false),
    ],
    'objects': part[0].extract_all_objects(recursive: false),
  }
endforeach
