/* Files that belong to the program, found from where it lies: in the build tree or installed. */
#pragma once

#define STS_LESSONS_DOMAIN GETTEXT_PACKAGE "-lessons"
#define STS_INJECTION_NAME "libstridescope-inject.so"

/* Returns: (transfer full): the worker's executable, which may be missing. */
char *sts_paths_dup_worker(void);
/* Each returns (transfer full) where it is, if it was built. */
char *sts_paths_dup_cuda_module(void);
char *sts_paths_dup_nccl_module(void);
char *sts_paths_dup_mpi_module(void);
char *sts_paths_dup_injection(void);

/* Points gettext at the translations. The caller sets the locale. */
void sts_paths_bind_translations(void);
