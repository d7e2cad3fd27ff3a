c_tests += {
  'name': 'hostile',
  'sources': files(
    '../ops/gradient-arguments.c',
    '../ops/gradient-samples.c',
    'allocation-cases.c',
    'failing-memory.c',
    'test-hostile.c',
  ),
  'dependencies': binding_dep,
  'timeout': 300,
}
c_tests += {
  'name': 'break',
  'sources': files('confinement-cases.c', 'killed-worker-cases.c', 'save-cases.c', 'test-break.c'),
  'dependencies': [script_support_dep, seccomp],
  'depends': [worker_exe],
  'timeout': 300,
}

test(
  'limits',
  find_program('check-limits.py'),
  args: get_option('b_sanitize') == 'none' ? [] : ['--sanitized'],
  depends: [stridescope_exe, worker_exe],
  env: test_env,
  protocol: 'tap',
  timeout: 300,
  suite: 'headless',
)
