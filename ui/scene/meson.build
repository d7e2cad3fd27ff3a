subdir('aliasing')
subdir('compare')
subdir('compounds')
subdir('debug')
subdir('devices')
subdir('dtypes')
subdir('flow')
subdir('model')
subdir('profile')
subdir('threads')

scene_uses = [explain_dep, pangocairo, libm]
subdir('stages')
scene_lib = static_library(
  'sts-scene',
  files(
    'handout/sts-handout-html.c',
    'handout/sts-handout-pdf.c',
    'handout/sts-handout.c',
    'sts-before.c',
    'sts-chip-rows.c',
    'sts-controls.c',
    'sts-drawing-paint.c',
    'sts-drawing.c',
    'sts-export.c',
    'sts-failure-scene.c',
    'sts-figure.c',
    'sts-grid-plan.c',
    'sts-grid.c',
    'sts-heat-map-camera.c',
    'sts-heat-map.c',
    'sts-hops.c',
    'sts-memory.c',
    'sts-number-text.c',
    'sts-offset-formula.c',
    'sts-pages.c',
    'sts-painters.c',
    'sts-palette.c',
    'sts-pen.c',
    'sts-plane.c',
    'sts-question-scene.c',
    'sts-raster.c',
    'sts-scene.c',
    'sts-slides.c',
    'sts-stamps.c',
    'sts-strip.c',
    'sts-subject.c',
    'sts-tensor-scene-focus.c',
    'sts-tensor-scene.c',
    'sts-tiles.c',
    'sts-title.c',
    'sts-transition.c',
    'sts-typesetter.c',
    'sts-viewer-keys.c',
    'sts-viewer-pointer.c',
    'sts-viewer.c',
    'sts-views.c',
  ),
  scene_aliasing_sources,
  scene_compare_sources,
  scene_compounds_sources,
  scene_debug_sources,
  scene_devices_sources,
  scene_dtypes_sources,
  flow_sources,
  scene_model_sources,
  profile_scene_sources,
  stage_scene_sources,
  scene_threads_sources,
  c_pch: pch.format('pango'),
  include_directories: root_inc,
  dependencies: scene_uses,
)
scene_dep = declare_dependency(
  link_with: scene_lib,
  include_directories: root_inc,
  dependencies: scene_uses,
)
