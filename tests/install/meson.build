# The sanitizers have nothing to add about files, shells and compositors.
if get_option('b_sanitize') not in ['none', '']
  subdir_done()
endif

test(
  'completion',
  find_program('check-completion'),
  args: stridescope_exe,
  env: test_env,
  protocol: 'tap',
  timeout: 120,
  suite: 'headless',
)

mandoc = find_program('mandoc', required: false)
if mandoc.found()
  test('man-page', mandoc, args: ['-Tlint', '-Wwarning', man_page], suite: 'headless')
endif

test(
  'installed',
  find_program('../with-display'),
  args: [files('staged'), meson.project_build_root(), get_option('prefix')],
  depends: [stridescope_exe, man_page, desktop_file, metainfo_file, window_targets],
  env: test_env,
  timeout: 300,
  suite: 'display',
)
test(
  'wayland',
  find_program('with-wayland'),
  args: [files('open-lesson'), stridescope_exe],
  depends: schemas,
  env: test_env,
  timeout: 300,
  suite: 'display',
)
