nvrtc_dep = declare_dependency(
  link_with: static_library(
    'sts-test-nvrtc',
    '../../app/worker/kernel/sts-nvrtc.c',
    include_directories: root_inc,
    dependencies: [glib, libdl],
  ),
  dependencies: libdl,
)

c_tests += [
  {
    'name': 'own-kernel',
    'sources': files('test-own-kernel.c'),
    'c_args': have_cuda and have_cupti ? ['-DSTS_WITH_CUPTI'] : [],
    'dependencies': [script_support_dep, nvrtc_dep],
    'depends': [worker_exe, stridescope_exe] + (have_cuda ? [emulated_module] : []),
  },
  {
    'name': 'threads',
    'sources': files('../scene/scene-faults.c', 'test-threads.c'),
    'dependencies': [scene_dep, script_fixture_dep],
    'depends': [worker_exe],
  },
  {
    'name': 'window-kernel',
    'sources': files('test-window-kernel.c'),
    'dependencies': [harness_dep, nvrtc_dep],
    'depends': [worker_exe, schemas],
    'display': true,
  },
]
