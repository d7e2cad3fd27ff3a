subdir('check')
subdir('doctor')
subdir('manual')
subdir('profile')
subdir('record')

drawing_sources = files('sts-no-window.c')
drawing_uses = []
if have_window
  drawing_sources = files('sts-command-render.c', 'sts-render-chart.c', 'sts-render-findings.c', 'sts-render-subject.c')
  drawing_uses = [scene_dep, ui_dep]
endif

stridescope_exe = executable(
  'stridescope',
  'main.c',
  'sts-command.c',
  'sts-command-info.c',
  'sts-command-model.c',
  'sts-command-run.c',
  'sts-command-steps.c',
  'sts-far-command.c',
  'sts-info-profile.c',
  'sts-info-tensors.c',
  'sts-input.c',
  'sts-json-parts.c',
  'sts-onnx-report.c',
  'sts-options.c',
  'sts-terminal.c',
  check_sources,
  doctor_sources,
  drawing_sources,
  manual_sources,
  profile_command_sources,
  record_command_sources,
  c_pch: pch.format('gio'),
  include_directories: root_inc,
  dependencies: [core_dep, drawing_uses, json_glib],
  # It cannot run a script without its worker, so asking for the one builds both.
  link_depends: worker_exe,
  install: true,
)

man_page = []
if meson.can_run_host_binaries()
  man_page = custom_target(
    input: 'manual/stridescope.1.in',
    output: 'stridescope.1',
    command: [stridescope_exe, '--man-page', '@INPUT@'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif
