test(
  'compatibility',
  find_program('check'),
  args: stridescope_exe.full_path(),
  depends: [stridescope_exe, worker_exe],
  env: test_env,
  protocol: 'tap',
  timeout: 240,
  suite: 'headless',
)
