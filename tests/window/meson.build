scratch_dep = declare_dependency(
  link_with: static_library('sts-scratch', 'sts-scratch.c', include_directories: root_inc, dependencies: glib),
)
harness_uses = [ui_dep, scratch_dep, libdl, dependency('gtk4-x11', include_type: 'system')]
harness_dep = declare_dependency(
  link_with: static_library('sts-harness', 'sts-harness.c', 'sts-wait-guard.c', dependencies: harness_uses),
  dependencies: harness_uses,
)

c_tests += [
  {'name': 'document', 'sources': files('test-document.c'), 'dependencies': [core_dep, scratch_dep]},
  {
    'name': 'window-text',
    'sources': files('long-recording.c', 'test-long.c', 'test-text.c'),
    'dependencies': [ui_dep, scratch_dep],
  },
]
foreach name : ['window', 'window-files', 'window-choosers', 'window-debug', 'window-own-work']
  c_tests += {
    'name': name,
    'sources': files('test-@0@.c'.format(name), name == 'window-own-work' ? '../remote/sts-sshd.c' : []),
    'dependencies': [harness_dep],
    'depends': [worker_exe, schemas],
    'display': true,
    'timeout': 300,
  }
endforeach
c_tests += {
  'name': 'window-use',
  'sources': files('key-cases.c', 'sts-audit.c', 'task-cases.c', 'test-window-use.c', 'tour-cases.c'),
  'dependencies': [harness_dep],
  'depends': [worker_exe, schemas],
  'display': true,
  'timeout': 400,
}

bench_window = executable(
  'bench-window',
  ['bench-load.c', 'bench-window.c', 'long-recording.c', '../scene/frame-timer.c'],
  dependencies: harness_dep,
)
foreach kind : ['start', 'edit', 'scrub', 'idle', 'memory']
  benchmark(
    'window-' + kind,
    find_program('../with-display'),
    args: [bench_window, kind, kind == 'edit' ? files('../../data/examples/gpt.py') : []],
    depends: [worker_exe, schemas],
    env: test_env,
    timeout: 900,
    suite: kind == 'idle' ? ['one-size'] : [],
  )
endforeach

test(
  'mime-type',
  find_program('check-mime-type'),
  args: meson.project_source_root() / 'data' / app_id + '.mime.xml',
  suite: 'headless',
)
