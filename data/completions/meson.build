# Debian's zsh looks for a package's functions in a folder of its own.
is_debian_package = get_option('prefix') == '/usr' and import('fs').exists('/etc/debian_version')
foreach shell, place : {
  'bash': 'bash-completion/completions/stridescope',
  'zsh': 'zsh' / (is_debian_package ? 'vendor-completions' : 'site-functions') / '_stridescope',
  'fish': 'fish/vendor_completions.d/stridescope.fish',
}
  install_data('stridescope.' + shell, rename: place, install_dir: get_option('datadir'))
endforeach
