scene_threads_sources = files(
  'sts-thread-cells.c',
  'sts-threads-scene.c',
  'sts-threads-view.c',
  'sts-warp-panel.c',
)
