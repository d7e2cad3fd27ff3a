#include "app/core/sts-paths.h"

#include <glib/gi18n-lib.h>

#define WORKER_NAME "stridescope-worker"
#define WORKER_IN_BUILD_TREE "app/worker/" WORKER_NAME
#define CUDA_MODULE_NAME "libstridescope-cuda.so"
#define NCCL_MODULE_NAME "libstridescope-nccl.so"
#define MPI_MODULE_NAME "libstridescope-mpi.so"
/* How far below the build tree or the prefix any of our executables lies. */
#define MAX_DEPTH 3

/* Returns: (transfer full) (nullable): the nearest folder above this executable with @file in it.
 */
static char *find_root(const char *file) {
    g_autofree char *path = g_file_read_link("/proc/self/exe", NULL);
    for (int depth = 0; path != NULL && depth <= MAX_DEPTH; depth++) {
        char *folder = g_path_get_dirname(path);
        g_free(path);
        path = folder;
        g_autofree char *candidate = g_build_filename(folder, file, NULL);
        if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static char *locate(const char *in_build_tree, const char *in_prefix) {
    g_autofree char *build_tree = find_root(WORKER_IN_BUILD_TREE);
    if (build_tree != NULL)
        return g_build_filename(build_tree, in_build_tree, NULL);
    g_autofree char *prefix = find_root(STS_LIBEXECDIR "/" WORKER_NAME);
    return g_build_filename(prefix != NULL ? prefix : STS_PREFIX, in_prefix, NULL);
}

char *sts_paths_dup_worker(void) {
    return locate(WORKER_IN_BUILD_TREE, STS_LIBEXECDIR "/" WORKER_NAME);
}

char *sts_paths_dup_cuda_module(void) {
    return locate("cuda/" CUDA_MODULE_NAME, STS_LIBDIR "/stridescope/" CUDA_MODULE_NAME);
}

char *sts_paths_dup_nccl_module(void) {
    return locate("cuda/nccl/" NCCL_MODULE_NAME, STS_LIBDIR "/stridescope/" NCCL_MODULE_NAME);
}

char *sts_paths_dup_mpi_module(void) {
    return locate("app/worker/ranks/" MPI_MODULE_NAME, STS_LIBDIR "/stridescope/" MPI_MODULE_NAME);
}

char *sts_paths_dup_injection(void) {
    return locate("cuda/inject/" STS_INJECTION_NAME, STS_LIBDIR "/stridescope/" STS_INJECTION_NAME);
}

void sts_paths_bind_translations(void) {
    g_autofree char *folder = locate("po", STS_LOCALEDIR);
    bindtextdomain(GETTEXT_PACKAGE, folder);
    bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
    textdomain(GETTEXT_PACKAGE);
    g_autofree char *lessons_folder = locate("po/lessons", STS_LOCALEDIR);
    bindtextdomain(STS_LESSONS_DOMAIN, lessons_folder);
    bind_textdomain_codeset(STS_LESSONS_DOMAIN, "UTF-8");
}
