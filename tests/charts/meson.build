c_tests += [
  {
    'name': 'charts',
    'sources': files('synthetic.c', 'test-charts.c'),
    'dependencies': [scene_dep, scratch_dep],
    'depends': [stridescope_exe],
  },
  {
    'name': 'profile-page',
    'sources': files('synthetic.c', 'test-profile-page.c'),
    'dependencies': [harness_dep],
    'depends': [worker_exe, schemas, mpi_targets],
    'display': true,
    'timeout': 300,
  },
]

benchmark(
  'charts',
  find_program('../with-display'),
  args: executable(
    'bench-charts',
    ['bench-charts.c', 'synthetic.c', '../scene/frame-timer.c'],
    dependencies: ui_dep,
    build_by_default: false,
  ),
  depends: worker_exe,
  env: test_env,
  timeout: 300,
)
