# NCCL is large, so it has a module of its own, which only a collective between GPUs loads.
nccl = cc.find_library(
  'nccl',
  dirs: toolkit_libdirs,
  has_headers: 'nccl.h',
  header_dependencies: toolkit_headers,
  required: get_option('nccl'),
)
have_nccl = nccl.found()
summary('NCCL', have_nccl)
nccl_sources = files('sts-nccl-module.c', '../../engine/tensor/sts-dtype.c')
if have_nccl
  cuda_targets += shared_module(
    'stridescope-nccl',
    nccl_sources,
    include_directories: root_inc,
    dependencies: [glib, toolkit_headers, toolkit_libs['cudart'], nccl],
    gnu_symbol_visibility: 'hidden',
    build_rpath: toolkit_rpath,
    install_rpath: toolkit_rpath,
    install: true,
    install_dir: cuda_install_dir,
  )
endif
