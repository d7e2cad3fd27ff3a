lesson_ui_sources = files(
  'sts-cell-marks.c',
  'sts-cell-prose.c',
  'sts-exercise-bar.c',
  'sts-paste-handler.c',
  'sts-prose-pane.c',
  'sts-start-page.c',
)
