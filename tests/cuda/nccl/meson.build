# The NCCL module over a stand-in for its library; STS_NCCL_MODULE makes a worker load it.
emulated_nccl_targets = []
if have_nccl
  emulated_nccl_targets += shared_module(
    'stridescope-nccl-emulated',
    nccl_sources,
    files('sts-standin-nccl.c', '../../../engine/tensor/sts-scalar.c'),
    dependencies: [glib, libm, standin_cudart_dep],
    gnu_symbol_visibility: 'hidden',
  )
  test_env.set('STS_EMULATED_NCCL_MODULE', emulated_nccl_targets[0].full_path())
endif
