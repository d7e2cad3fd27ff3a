ranks_sources = files(
  'sts-board.c',
  'sts-collective-run.c',
  'sts-groups.c',
  'sts-libraries.c',
  'sts-messages.c',
  'sts-rank.c',
  'sts-ranks-module.c',
  'sts-supervisor.c',
)

# Open MPI by name: its ranks find each other through PMIx, whose server is in the module too.
mpi = dependency('ompi-c', required: get_option('mpi'), include_type: 'system')
pmix = dependency('pmix', version: '>= 4', required: get_option('mpi'), include_type: 'system')
have_mpi = mpi.found() and pmix.found()
summary('Several ranks (MPI)', have_mpi)
mpi_targets = []
if have_mpi
  mpi_targets += shared_module(
    'stridescope-mpi',
    files('mpi/sts-mpi-module.c', 'mpi/sts-pmix-host.c'),
    include_directories: root_inc,
    dependencies: [glib, mpi, pmix],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: get_option('libdir') / 'stridescope',
  )
endif
