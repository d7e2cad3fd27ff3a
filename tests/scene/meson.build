foreach name, sources : {
  'scene-layout': files('scene-faults.c', 'test-scene-layout.c'),
  'stepping': files('test-stepping.c'),
  'flow': files('scene-faults.c', 'test-flow.c'),
  'model-views': files('scene-faults.c', 'test-model-views.c'),
  'compound-views': files('scene-faults.c', 'test-compound-views.c'),
  'devices-view': files('scene-faults.c', 'test-devices-view.c'),
  'evidence': files('scene-faults.c', 'test-evidence.c'),
  'viewer': files('test-viewer.c'),
  'export': files('test-export.c'),
}
  c_tests += {
    'name': name,
    'sources': sources,
    'dependencies': [scene_dep, script_fixture_dep],
    'depends': [worker_exe, translations, mpi_targets],
  }
endforeach

c_tests += {
  'name': 'canvas',
  'sources': files('test-canvas.c'),
  'dependencies': [harness_dep],
  'depends': [worker_exe],
  'display': true,
  'timeout': 300,
}

benchmark(
  'pan',
  find_program('../with-display'),
  args: executable(
    'bench-pan',
    ['bench-pan.c', 'frame-timer.c'],
    dependencies: ui_dep,
    build_by_default: false,
  ),
  depends: worker_exe,
  env: test_env,
  timeout: 300,
)
