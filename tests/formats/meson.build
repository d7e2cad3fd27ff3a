c_tests += {
  'name': 'formats',
  'sources': files(
    'formats-fixture.c',
    'test-formats.c',
    'test-hostile.c',
    'test-model.c',
    'test-program.c',
    'test-snapshots.c',
    'test-traces.c',
    'test-writers.c',
  ),
  'dependencies': [core_dep, json_glib],
  'depends': [stridescope_exe],
}

benchmark(
  'open-trace',
  find_program('bench-trace.py'),
  args: [stridescope_exe, '1000'],
  timeout: 600,
)
