datadir = get_option('datadir')
subdir('lessons')
subdir('styles')

data_resources = gnome.compile_resources('sts-data-resources', 'data.gresource.xml', c_name: 'sts_data')

# The program finds this beside itself when it runs from the build tree.
schemas = gnome.compile_schemas(build_by_default: true, depend_files: app_id + '.gschema.xml')
install_data(app_id + '.gschema.xml', install_dir: datadir / 'glib-2.0/schemas')
install_data('icons' / app_id + '.svg', install_dir: datadir / 'icons/hicolor/scalable/apps')
install_data(app_id + '.mime.xml', rename: app_id + '.xml', install_dir: datadir / 'mime/packages')
install_subdir('examples', exclude_directories: '__pycache__', install_dir: datadir / 'stridescope')
gnome.post_install(
  glib_compile_schemas: true,
  gtk_update_icon_cache: find_program('gtk4-update-icon-cache', 'gtk-update-icon-cache', required: false).found(),
  update_desktop_database: find_program('update-desktop-database', required: false).found(),
  update_mime_database: find_program('update-mime-database', required: false).found(),
)

desktop_file = i18n.merge_file(
  input: app_id + '.desktop.in',
  output: app_id + '.desktop',
  type: 'desktop',
  po_dir: meson.project_source_root() / 'po',
  install: true,
  install_dir: datadir / 'applications',
)
metainfo_file = i18n.merge_file(
  input: app_id + '.metainfo.xml.in',
  output: app_id + '.metainfo.xml',
  po_dir: meson.project_source_root() / 'po',
  install: true,
  install_dir: datadir / 'metainfo',
)

# AppStream 1.0 began to insist on a home page, which the project does not have.
appstream_args = ['validate', '--no-net', metainfo_file]
appstream = find_program('appstreamcli', required: false)
if appstream.found() and appstream.version().version_compare('>= 1.0')
  appstream_args += '--override=url-homepage-missing=info'
endif

foreach check : [
  ['desktop-entry', 'desktop-file-validate', [desktop_file]],
  ['metainfo', 'appstreamcli', appstream_args],
  ['schema', 'glib-compile-schemas', ['--strict', '--dry-run', meson.current_source_dir()]],
]
  validator = find_program(check[1], required: false)
  if validator.found()
    test(check[0], validator, args: check[2], suite: 'headless')
  endif
endforeach
