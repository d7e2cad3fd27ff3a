#include "app/worker/ranks/sts-libraries.h"

#include <dlfcn.h>
#include <glib/gi18n-lib.h>

#include "app/core/sts-paths.h"

typedef struct {
    const char *variable, *symbol;
    char *(*dup_path)(void);
    const char *const *table; /* each starts with its version */
    char *failure;
} Module;

static Module mpi = {"STS_MPI_MODULE", STS_MPI_TABLE, sts_paths_dup_mpi_module};
static Module nccl = {"STS_NCCL_MODULE", STS_NCCL_TABLE, sts_paths_dup_nccl_module};

/* It is never unloaded: both libraries have threads of their own. */
static const void *load(Module *self) {
    if (self->table != NULL || self->failure != NULL)
        return self->table;
    const char *chosen = g_getenv(self->variable);
    g_autofree char *path = chosen != NULL ? g_strdup(chosen) : self->dup_path();
    bool is_there = g_file_test(path, G_FILE_TEST_EXISTS);
    void *library = is_there ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    const char *const *table = library != NULL ? dlsym(library, self->symbol) : NULL;
    if (!is_there)
        self->failure = g_strdup(_("it is not installed"));
    else if (table == NULL)
        self->failure = g_strdup(dlerror());
    else if (!g_str_equal(*table, STS_VERSION))
        self->failure = g_strdup(_("it belongs to another build of Stridescope"));
    else
        self->table = table;
    return self->table;
}

const StsMpiTable *sts_libraries_get_mpi(GError **error) {
    if (load(&mpi) == NULL)
        sts_fail(error, STS_ERROR_INVALID,
                 _("several ranks need Stridescope’s MPI module, which cannot be loaded (%s); "
                   "install stridescope-mpi, or install Open MPI (libopenmpi-dev) and build with "
                   "-Dmpi=enabled"),
                 mpi.failure);
    return load(&mpi);
}

const StsNcclTable *sts_libraries_get_nccl(GError **error) {
    if (load(&nccl) == NULL)
        sts_fail(error, STS_ERROR_INVALID, _("Stridescope’s NCCL module cannot be loaded (%s)"),
                 nccl.failure);
    return load(&nccl);
}

const char *sts_libraries_get_mpi_failure(void) { return mpi.failure; }

const char *sts_libraries_get_nccl_failure(void) { return nccl.failure; }

gboolean sts_libraries_check(const char *library, const char *failure, GError **error) {
    /* Translators: the name of a library, then its own words. */
    return failure == NULL ||
           sts_fail(error, STS_ERROR_INVALID, _("%s failed: %s"), library, failure);
}
