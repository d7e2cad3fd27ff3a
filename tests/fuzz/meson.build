fuzz_sources = files(
  '../../app/worker/kernel/sts-kernel-log.c',
  '../../app/worker/kernel/sts-kernel-signature.c',
  'drawing.c',
  'explaining.c',
  'fuzz-targets.c',
  'mutator.c',
  'text-targets.c',
)
c_tests += {
  'name': 'fuzz',
  'sources': [fuzz_sources, files('test-fuzz.c')],
  'dependencies': [scene_dep, core_dep],
}

# Only ./run builds it, with clang, in a folder of its own.
executable(
  'libfuzzer',
  fuzz_sources,
  'libfuzzer-main.c',
  link_args: '-fsanitize=fuzzer',
  dependencies: [scene_dep, core_dep],
  build_by_default: false,
)
