# Stand-ins for cuBLAS and cuSOLVER, under the file names that the module opens.
standin_uses = [standin_cudart_dep, glib, libm, libdl, dependency('openblas', include_type: 'system')]
standin_libraries = []
foreach name, header : {'cublas': 'cublas_v2.h', 'cusolver': 'cusolverDn.h'}
  major = cc.get_define(
    name.to_upper() + '_VER_MAJOR',
    prefix: '#include <@0@>'.format(header),
    dependencies: toolkit_headers,
  )
  standin_libraries += shared_library(
    name,
    files('sts-standin-@0@.c'.format(name), 'sts-standin-job.c'),
    files('../../../engine/tensor/sts-dtype.c', '../../../engine/tensor/sts-scalar.c'),
    dependencies: standin_uses,
    name_suffix: 'so.' + major,
    link_args: '-Wl,-Bsymbolic',
  )
endforeach

# The stand-in driver has an emulator of its own, to which it links the kernels that it compiles.
host_compiler = meson.get_compiler('cpp').cmd_array() + toolkit_includes + [
  '-std=c++17',
  '-shared',
  '-fPIC',
  '-w',
  '-I' + meson.project_source_root(),
  '-include',
  meson.current_source_dir() / '../device/sts-user-shim.h',
]
if get_option('b_sanitize') != 'none'
  host_compiler += '-fsanitize=' + get_option('b_sanitize')
endif
standin_libraries += shared_library(
  'sts-standin-driver',
  'sts-standin-driver.c',
  emulator_sources,
  c_args: '-DSTS_HOST_COMPILER="@0@"'.format('\t'.join(host_compiler)),
  dependencies: [standin_cudart_dep, glib, libdl],
  link_args: '-Wl,-Bsymbolic',
)
emulated_uses += declare_dependency(
  compile_args: '-DSTS_LIBRARY_FOLDER="@0@/"'.format(meson.current_build_dir()),
)
