project(
  'stridescope',
  'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release'],
)

gnome = import('gnome')
i18n = import('i18n')
cc = meson.get_compiler('c')
app_id = 'app.stridescope.Stridescope'
# Reading it makes Meson configure again after install-dependencies has added a package.
import('fs').read('build-aux/dependencies.txt')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGETTEXT_PACKAGE="stridescope"',
  '-DG_LOG_DOMAIN="Stridescope"',
  '-DSTS_APP_ID="@0@"'.format(app_id),
  '-DSTS_VERSION="@0@"'.format(meson.project_version()),
  # Debian 12 is the floor: newer API must not slip in unnoticed on a newer system.
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
  '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
  '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
  '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wformat=2',
    '-Wvla',
    '-Wmissing-prototypes',
    '-Wno-unused-parameter',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

# Headers are included by their path from here: #include "engine/tensor/sts-tensor.h".
root_inc = include_directories('.')

# Reading the libraries' headers is much of the time that a file takes to compile, so the large
# targets precompile them. Each file still includes what it uses.
pch = meson.current_source_dir() / 'build-aux/pch/sts-@0@-pch.h'

libm = cc.find_library('m')
threads = dependency('threads')
glib = dependency('glib-2.0', version: '>= 2.74', include_type: 'system')
gio = dependency('gio-unix-2.0', version: '>= 2.74', include_type: 'system')
json_glib = dependency('json-glib-1.0', include_type: 'system')
have_window = get_option('window')

if have_window
  pangocairo = dependency('pangocairo', include_type: 'system')
  subdir('data')
else
  subdir('data/lessons')
endif
subdir('data/completions')
subdir('engine')
subdir('cuda')
subdir('app/recorder')
subdir('app/core')
subdir('app/worker')
if have_window
  subdir('ui')
endif
subdir('app')
window_targets = []
if have_window
  subdir('po')
  window_targets = [schemas, translations, lesson_translations]
endif
if get_option('tests')
  subdir('tests')
endif

doc_folder = get_option('datadir') / 'doc/stridescope'
install_data('README.md', install_dir: doc_folder)
install_subdir('docs', exclude_files: 'images/take-screenshots', install_dir: doc_folder)

# What ./start builds: the program without its tests.
alias_target(
  'application',
  [stridescope_exe, worker_exe] + window_targets + cuda_targets + mpi_targets,
)
