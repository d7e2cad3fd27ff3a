# Each folder adds rows to c_tests: {'name', 'sources', 'dependencies'} and, if it needs them,
# 'c_args', 'depends' (programs it starts), 'timeout' (seconds) and 'display' (true to run under Xvfb).
c_tests = []

test_env = environment(
  {
    'G_DEBUG': 'gc-friendly,fatal-warnings',
    'G_TEST_SRCDIR': meson.current_source_dir(),
    'G_TEST_BUILDDIR': meson.current_build_dir(),
    'GSETTINGS_BACKEND': 'memory',
    'GSETTINGS_SCHEMA_DIR': meson.project_build_root() / 'data',
    'LC_ALL': 'C.UTF-8',
    'LANGUAGE': 'C',
    'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'leaks.supp',
    'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
    # The tests of the simulated GPU must not find a real one.
    'STS_CUDA_MODULE': '',
    'XDG_STATE_HOME': meson.current_build_dir() / 'state',
    'STS_TEST_PROGRAM': meson.project_build_root() / 'app/stridescope',
  },
)

# Real traces and snapshots are not in the repository; their tests skip without them.
samples = meson.project_source_root() / '../shared/samples'
if import('fs').is_dir(samples)
  test_env.set('STS_SAMPLES', samples)
endif

bugs = meson.project_source_root() / '../shared/bugs'
if import('fs').is_dir(bugs)
  test_env.set('STS_BUGS', bugs)
endif

folders = [
  'tensor',
  'cpu',
  'cuda',
  'ops',
  'record',
  'formats',
  'tensor-files',
  'onnx',
  'explain',
  'analysis',
  'diagnose',
  'worker',
  'cupti',
  'ranks',
  'recorder',
  'core',
  'edit',
  'window',
  'remote',
  'lessons',
  'scene',
  'charts',
  'builder',
  'class',
  'compare',
  'kernel',
  'layers',
  'oracle',
  'models',
  'fuzz',
  'break',
  'compatibility',
  'install',
]
# Without the window, only what tests/gpu-check needs.
foreach folder : have_window ? folders : ['cuda']
  subdir(folder)
endforeach

with_display = find_program('with-display')
foreach row : c_tests
  program = executable(
    'test-' + row['name'],
    row['sources'],
    c_args: row.get('c_args', []),
    objects: row.get('objects', []),
    dependencies: row['dependencies'],
  )
  on_display = row.get('display', false)
  test(
    row['name'],
    on_display ? with_display : program,
    args: on_display ? [program, '--tap'] : ['--tap'],
    depends: row.get('depends', []),
    env: test_env,
    protocol: 'tap',
    timeout: row.get('timeout', 120),
    suite: on_display ? 'display' : 'headless',
  )
endforeach
