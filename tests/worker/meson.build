c_tests += {'name': 'binding', 'sources': files('test-binding.c'), 'dependencies': binding_dep}
script_support_dep = declare_dependency(
  link_with: static_library(
    'sts-script-support',
    'sts-command-support.c',
    'sts-script-support.c',
    '../../app/worker/sts-process.c',
    include_directories: root_inc,
    dependencies: core_dep,
  ),
  dependencies: core_dep,
)

foreach name : ['recorder', 'live-runs', 'large-values', 'commands', 'devices', 'trace', 'network']
  c_tests += {
    'name': 'worker-' + name,
    'sources': files('test-@0@.c'.format(name)),
    'dependencies': [script_support_dep, json_glib, seccomp],
    'depends': name == 'commands' ? [worker_exe, stridescope_exe] : [worker_exe],
  }
endforeach

c_tests += {
  'name': 'worker-check',
  'sources': files('test-check.c'),
  'dependencies': [script_support_dep],
  'depends': [worker_exe, stridescope_exe],
}

reference_exe = executable('test-reference', 'test-reference.c', dependencies: script_support_dep)
test(
  'operations-page',
  reference_exe,
  args: '--tap',
  depends: [worker_exe, stridescope_exe],
  env: test_env,
  protocol: 'tap',
  suite: 'headless',
)
run_target(
  'operations-page',
  command: [reference_exe, '--write'],
  depends: [worker_exe, stridescope_exe],
  env: test_env,
)

benchmark(
  'recording-cost',
  find_program('bench-recording.py'),
  args: [stridescope_exe],
  depends: [worker_exe],
)

if have_cuda
  c_tests += {
    'name': 'worker-cuda',
    'sources': files('test-cuda.c'),
    'c_args': have_cupti ? [] : ['-DSTS_WITHOUT_CUPTI'],
    'dependencies': [script_support_dep, cuda_loader_dep],
    'depends': [worker_exe, stridescope_exe, emulated_module, cuda_module],
  }
endif
