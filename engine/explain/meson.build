subdir('cells')
subdir('aliasing')
subdir('provenance')
subdir('compare')
subdir('compounds')
subdir('devices')
subdir('diagnose')
subdir('dtypes')
subdir('model')
subdir('profile')
subdir('runs')
subdir('search')
subdir('stages')
subdir('threads')

explain_uses = [ops_dep, record_dep, formats_dep]
explain_lib = static_library(
  'sts-explain',
  files(
    'sts-axis-names.c',
    'sts-captions.c',
    'sts-descent-views.c',
    'sts-descent.c',
    'sts-facts.c',
    'sts-failure-caption.c',
    'sts-lineage.c',
    'sts-replay.c',
    'sts-slots.c',
    'sts-step-call.c',
  ),
  cells_sources,
  diagnose_sources,
  explain_aliasing_sources,
  provenance_sources,
  explain_compare_sources,
  explain_compounds_sources,
  explain_devices_sources,
  explain_dtypes_sources,
  explain_model_sources,
  profile_analysis_sources,
  explain_runs_sources,
  explain_search_sources,
  stages_sources,
  explain_threads_sources,
  c_pch: pch.format('glib'),
  include_directories: root_inc,
  dependencies: explain_uses,
)
explain_dep = declare_dependency(
  link_with: explain_lib,
  include_directories: root_inc,
  dependencies: explain_uses,
)
