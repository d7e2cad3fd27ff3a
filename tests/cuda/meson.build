# The emulated module: the sources of the real one, compiled for the CPU and linked to stand-ins for
# NVIDIA's libraries. It is never installed; STS_CUDA_MODULE makes a worker load it.
if not have_cuda
  subdir_done()
endif

# The folders add to these.
emulated_sources = []
emulated_uses = []
emulated_cpp_args = []
emulated_depends = [] # what it loads at run time
subdir('runtime')
subdir('device')
subdir('libraries')
subdir('cupti')
subdir('nccl')

# Meson would hand a .cu file to nvcc, so each gets a C++ file that includes it.
include_as_cpp = generator(
  find_program('sh'),
  output: '@BASENAME@.cpp',
  arguments: ['-c', 'printf \'#include "%s"\' "$0" >"$1"', '@INPUT@', '@OUTPUT@'],
)
emulated_args = cuda_args + ['-DSTS_CUDA_EMULATED']
emulated_module = shared_module(
  'stridescope-cuda-emulated',
  cuda_sources,
  emulated_sources,
  cuda_kernel_sources.length() > 0 ? include_as_cpp.process(cuda_kernel_sources) : [],
  c_args: emulated_args,
  cpp_args: emulated_args + emulated_cpp_args
  + ['-D_GNU_SOURCE', '-DGETTEXT_PACKAGE="stridescope"', '-DG_LOG_DOMAIN="Stridescope"'],
  include_directories: root_inc,
  dependencies: [cuda_uses, emulated_uses],
  gnu_symbol_visibility: 'hidden',
  link_args: cc.get_id() == 'gcc' or get_option('b_sanitize') == 'none' ? '-Wl,--no-undefined' : [],
  link_depends: [standin_libraries, emulated_depends],
  override_options: ['cpp_std=c++17'],
)
test_env.set('STS_REAL_MODULE', cuda_module.full_path())
test_env.set('STS_EMULATED_MODULE', emulated_module.full_path())
subdir('kernels')
