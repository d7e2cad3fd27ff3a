subdir('scene')
subdir('canvas')
subdir('builder')
subdir('profile')
subdir('compare')
subdir('debug')
subdir('engines')
subdir('files')
subdir('lesson')

ui_resources = gnome.compile_resources('sts-ui-resources', 'ui.gresource.xml', c_name: 'sts_ui')

ui_uses = [
  scene_dep,
  core_dep,
  dependency('gtk4', version: '>= 4.8', include_type: 'system'),
  dependency('libadwaita-1', version: '>= 1.2', include_type: 'system'),
  dependency('gtksourceview-5', version: '>= 5.6', include_type: 'system'),
  libm,
]
ui_lib = static_library(
  'sts-ui',
  files(
    'model/sts-digest.c',
    'model/sts-excerpt.c',
    'model/sts-line-results.c',
    'model/sts-selection.c',
    'model/sts-step-finder.c',
    'model/sts-tensor-rows.c',
    'model/sts-text-diff.c',
    'panes/sts-badge.c',
    'panes/sts-chip-row.c',
    'panes/sts-editor.c',
    'panes/sts-explore-page.c',
    'panes/sts-inspector.c',
    'panes/sts-model-pane.c',
    'panes/sts-node-pane.c',
    'panes/sts-notice.c',
    'panes/sts-output-pane.c',
    'panes/sts-pane.c',
    'panes/sts-script-view.c',
    'panes/sts-text-view.c',
    'panes/sts-statistics-pane.c',
    'panes/sts-step-bar.c',
    'panes/sts-tensor-item.c',
    'panes/sts-tensor-list.c',
    'panes/sts-view-switch.c',
    'present/sts-presenter.c',
    'present/sts-prose-slide.c',
    'present/sts-stage.c',
    'sts-application.c',
    'sts-data-folder.c',
    'sts-workspace-runs.c',
    'sts-workspace-script.c',
    'sts-workspace-selection.c',
    'sts-style.c',
    'sts-workspace.c',
    'window/sts-cuda-menu.c',
    'window/sts-dialogs.c',
    'window/sts-files-open.c',
    'window/sts-files-save.c',
    'window/sts-files.c',
    'window/sts-header.c',
    'window/sts-preferences.c',
    'window/sts-settings.c',
    'window/sts-shortcuts.c',
    'window/sts-main-window-actions.c',
    'window/sts-main-window-engines.c',
    'window/sts-main-window-export.c',
    'window/sts-main-window-pages.c',
    'window/sts-main-window-profile.c',
    'window/sts-main-window-tensor-export.c',
    'window/sts-main-window-tensors.c',
    'window/sts-main-window.c',
  ),
  canvas_sources,
  builder_sources,
  profile_sources,
  compare_sources,
  debug_sources,
  engines_ui_sources,
  files_ui_sources,
  lesson_ui_sources,
  data_resources,
  ui_resources,
  style_schemes,
  c_pch: pch.format('widgets'),
  include_directories: root_inc,
  dependencies: ui_uses,
)
ui_dep = declare_dependency(link_with: ui_lib, include_directories: root_inc, dependencies: ui_uses)
