lesson_resources = gnome.compile_resources(
  'sts-lesson-resources',
  'lessons.gresource.xml',
  c_name: 'sts_lesson',
)

# The program has them built in; these are for a teacher to copy, and for the command line.
install_subdir(
  meson.current_source_dir(),
  exclude_files: ['meson.build', 'lessons.gresource.xml'],
  exclude_directories: '__pycache__',
  install_dir: get_option('datadir') / 'stridescope',
)
