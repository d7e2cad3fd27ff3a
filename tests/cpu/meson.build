c_tests += [
  {'name': 'math', 'sources': files('test-math.c'), 'dependencies': cpu_dep},
  {'name': 'iter', 'sources': files('test-iter.c'), 'dependencies': cpu_dep},
  {'name': 'pool', 'sources': files('test-pool.c'), 'dependencies': cpu_dep},
  {'name': 'primitives', 'sources': files('test-primitives.c'), 'dependencies': cpu_dep},
  {'name': 'levels', 'sources': files('test-levels.c'), 'dependencies': cpu_dep},
  {'name': 'fused', 'sources': files('test-fused.c'), 'dependencies': [cpu_dep, ops_dep]},
]

benchmark(
  'engine',
  find_program('bench-engine.py'),
  args: [stridescope_exe],
  depends: [worker_exe],
  timeout: 1800,
)
benchmark(
  'layers',
  find_program('bench-layers.py'),
  args: [stridescope_exe],
  depends: [worker_exe],
  timeout: 600,
)
