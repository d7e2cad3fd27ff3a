test_env.set('STS_HAS_MPI', have_mpi ? '1' : '')
test(
  'ranks',
  find_program('check'),
  args: [stridescope_exe],
  depends: [worker_exe, mpi_targets] + (have_cuda ? [emulated_module] + emulated_nccl_targets : []),
  env: test_env,
  protocol: 'tap',
  timeout: 300,
  suite: 'headless',
)
