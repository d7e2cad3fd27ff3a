# Meson's own CUDA language neither tracks headers nor works with sanitizers and coverage, so nvcc
# runs from a generator.
cuda_option = get_option('cuda')
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', '/opt/cuda/bin/nvcc', required: cuda_option)
have_cuda = nvcc.found() and add_languages('cpp', native: false, required: cuda_option)
cuda_targets = [] # what the application needs of this folder
if not have_cuda
  subdir_done()
endif

nvcc_path = run_command('realpath', nvcc.full_path(), check: true).stdout().strip()
trial = run_command(
  [nvcc_path, '-std=c++17', '-c', files('check-toolkit.cu')],
  ['-o', meson.project_build_root() / 'check-toolkit.o'],
  check: false,
)
if trial.returncode() != 0
  have_cuda = false
  complaint = 'nvcc does not work here, so there can be no CUDA module:\n' + trial.stderr()
  assert(not cuda_option.enabled(), complaint)
  warning(complaint)
  subdir_done()
endif

fs = import('fs')
toolkit = fs.parent(fs.parent(nvcc_path))
# conda has the headers only under targets, and its lib folder would shadow the system's GLib.
machine = host_machine.cpu_family()
toolkit_target = toolkit / 'targets' / (machine == 'aarch64' ? 'sbsa' : machine) + '-linux'
if not fs.exists(toolkit / 'include/cuda_runtime_api.h') and fs.is_dir(toolkit_target)
  toolkit = toolkit_target
endif

# A distribution's toolkit lies in the compiler's own search paths, and has none of these folders.
toolkit_libdirs = []
toolkit_includes = []
if toolkit != '/usr'
  foreach folder : ['lib64', 'lib', 'extras/CUPTI/lib64']
    if fs.is_dir(toolkit / folder)
      toolkit_libdirs += toolkit / folder
    endif
  endforeach
  foreach folder : ['include', 'extras/CUPTI/include']
    if fs.is_dir(toolkit / folder)
      toolkit_includes += '-isystem' + toolkit / folder
    endif
  endforeach
endif
toolkit_headers = declare_dependency(compile_args: toolkit_includes)
toolkit_rpath = ':'.join(toolkit_libdirs)

toolkit_libs = {}
foreach name, header : {
  'cudart': 'cuda_runtime_api.h',
  'cublas': 'cublas_v2.h',
  'cusolver': 'cusolverDn.h',
}
  found = cc.find_library(
    name,
    dirs: toolkit_libdirs,
    has_headers: header,
    header_dependencies: toolkit_headers,
    required: cuda_option,
  )
  have_cuda = have_cuda and found.found()
  toolkit_libs += {name: found}
endforeach
if not have_cuda
  warning('nvcc is here but a library of its toolkit is not, so the CUDA module is left out')
  subdir_done()
endif

gpu_architectures = run_command(
  files('choose-architectures'),
  nvcc_path,
  get_option('gpu-architectures'),
  check: true,
).stdout().split()
gencode = []
foreach each : gpu_architectures
  gencode += '-gencode=arch=compute_@0@,code=sm_@0@'.format(each)
endforeach
gencode += '-gencode=arch=compute_@0@,code=compute_@0@'.format(gpu_architectures[-1])
summary('CUDA architectures', ' '.join(gpu_architectures))

# The folders add to these. The emulated module of the tests is built from the same lists.
cuda_sources = files('../engine/tensor/sts-dtype.c', '../engine/tensor/sts-scalar.c')
cuda_kernel_sources = [] # .cu files
cuda_uses = [glib, libm, threads, toolkit_headers]
cuda_nvidia_libs = [toolkit_libs['cudart']] # the emulated module has stand-ins for these
cuda_args = ['-DSTS_GPU_ARCHITECTURES="@0@"'.format(','.join(gpu_architectures))]
nvcc_args = []
subdir('runtime')
subdir('kernels')
subdir('libraries')
subdir('cupti')

glib_includes = []
foreach variable : [['includedir', 'glib-2.0'], ['libdir', 'glib-2.0/include']]
  glib_includes += ['-isystem', glib.get_variable(pkgconfig: variable[0]) / variable[1]]
endforeach
ccache = find_program('ccache', required: false)
compile_kernels = generator(
  find_program('kernels/compile-and-report'),
  output: '@BASENAME@.o',
  depfile: '@BASENAME@.d',
  arguments: ['@BUILD_DIR@/@BASENAME@.ptxas']
  + (ccache.found() ? [ccache.full_path()] : [])
  + [nvcc_path, '-std=c++17', '-O2'] + gencode + glib_includes + nvcc_args
  + (get_option('werror') ? ['-Werror=all-warnings'] : [])
  + [
    '-Xcompiler=-fPIC,-fvisibility=hidden',
    '-DGETTEXT_PACKAGE="stridescope"',
    '-DG_LOG_DOMAIN="Stridescope"',
    '-I@SOURCE_ROOT@',
    '-MD',
    '-MF',
    '@DEPFILE@',
    '-c',
    '@INPUT@',
    '-o',
    '@OUTPUT@',
  ],
)

cuda_install_dir = get_option('libdir') / 'stridescope'
cuda_module = shared_module(
  'stridescope-cuda',
  cuda_sources,
  cuda_kernel_sources.length() > 0 ? compile_kernels.process(cuda_kernel_sources) : [],
  c_args: cuda_args,
  include_directories: root_inc,
  dependencies: [cuda_uses, cuda_nvidia_libs],
  gnu_symbol_visibility: 'hidden',
  link_language: 'cpp',
  # Otherwise a missing symbol shows only on loading. Clang's sanitizers leave theirs undefined.
  link_args: cc.get_id() == 'gcc' or get_option('b_sanitize') == 'none' ? '-Wl,--no-undefined' : [],
  build_rpath: toolkit_rpath,
  install_rpath: toolkit_rpath,
  install: true,
  install_dir: cuda_install_dir,
)
cuda_targets += cuda_module

subdir('inject')
subdir('nccl')
