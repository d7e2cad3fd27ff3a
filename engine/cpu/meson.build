# OpenBLAS is opened at run time, so only its header is needed here.
openblas = dependency('openblas', include_type: 'system').partial_dependency(compile_args: true)
libdl = cc.find_library('dl', required: false)
libmvec = cc.find_library('mvec', required: false)

# Nothing reads errno or the floating-point flags, and keeping them exact forbids vectorising.
# A product and a sum are fused only where the source asks, so elementwise ops round alike everywhere.
cpu_args = ['-fno-math-errno', '-fno-trapping-math', '-ffp-contract=off']
has_vector_tanh = cc.has_function('_ZGVdN8v_tanhf', dependencies: [libmvec, libm])
if cc.get_id() == 'gcc' and has_vector_tanh
  cpu_args += '-DSTS_HAVE_LIBMVEC'
endif

# The inner loops are built for each level of processor, and sts-cpu-level.c picks one at run time.
# Each level has its flags, and the level that it borrows the loops of narrow_sources from.
cpu_levels = {'portable': [[], 'portable']}
if host_machine.cpu_family() == 'x86_64' and get_option('b_sanitize') == 'none'
  avx2_args = ['-mavx2', '-mfma', '-mf16c']
  avx512_args = ['-mavx512vl', '-mavx512dq', '-mavx512bw', '-mprefer-vector-width=512']
  cpu_levels += {'avx2': [avx2_args, 'avx2'], 'avx512': [avx2_args + avx512_args, 'avx2']}
  cpu_args += '-DSTS_HAVE_X86_LEVELS'
endif
wide_sources = files(
  'vector/sts-cpu-floats.c',
  'vector/sts-cpu-loops-real.c',
  'vector/sts-cpu-product.c',
)
narrow_sources = files(
  'vector/sts-cpu-cast.c',
  'vector/sts-cpu-loops-integer.c',
  'vector/sts-cpu-move.c',
)
cpu_level_libs = []
foreach name, level : cpu_levels
  cpu_level_libs += static_library(
    'sts-cpu-' + name,
    wide_sources,
    name == level[1] ? narrow_sources : [],
    c_args: [cpu_args, level[0], '-DSTS_LEVEL=' + name, '-DSTS_NARROW_LEVEL=' + level[1]],
    include_directories: root_inc,
    dependencies: glib,
  )
endforeach
cpu_levels_dep = declare_dependency(link_with: cpu_level_libs, dependencies: [libmvec, libm])

cpu_uses = [cpu_levels_dep, tensor_dep, threads, libdl]
cpu_lib = static_library(
  'sts-cpu',
  files(
    'fused/sts-cpu-attention.c',
    'fused/sts-cpu-column-norm.c',
    'fused/sts-cpu-convolution.c',
    'fused/sts-cpu-depthwise.c',
    'fused/sts-cpu-fused.c',
    'fused/sts-cpu-norm.c',
    'sts-cpu-blas.c',
    'sts-cpu-copy.c',
    'sts-cpu-formula.c',
    'sts-cpu-gemm.c',
    'sts-cpu-index.c',
    'sts-cpu-iter.c',
    'sts-cpu-lanes.c',
    'sts-cpu-lapack.c',
    'sts-cpu-level.c',
    'sts-cpu-loops-complex.c',
    'sts-cpu-map.c',
    'sts-cpu-memory.c',
    'sts-cpu-plane.c',
    'sts-cpu-pool.c',
    'sts-cpu-random.c',
    'sts-cpu-reduce.c',
    'sts-cpu-rows.c',
    'sts-cpu-scan.c',
    'sts-cpu-softmax.c',
    'sts-cpu-sort.c',
    'sts-cpu.c',
  ),
  c_args: cpu_args,
  include_directories: root_inc,
  dependencies: [cpu_uses, openblas],
)
cpu_dep = declare_dependency(
  link_with: cpu_lib,
  include_directories: root_inc,
  dependencies: cpu_uses,
)
