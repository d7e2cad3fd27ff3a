/* Loads the modules that wrap MPI and NCCL, each on first need.
 *
 * STS_MPI_MODULE and STS_NCCL_MODULE in the environment name others than the build's, or if empty
 * none. */
#pragma once

#include "engine/ops/devices/sts-transport.h"

/* Both return (transfer none) the module's table, or NULL with @error. */
const StsMpiTable *sts_libraries_get_mpi(GError **error);
const StsNcclTable *sts_libraries_get_nccl(GError **error);
/* Both return (nullable) why that failed, as a clause. */
const char *sts_libraries_get_mpi_failure(void);
const char *sts_libraries_get_nccl_failure(void);

/* Turns what a module's function returned into @error. @library: "MPI" or "NCCL". */
gboolean sts_libraries_check(const char *library, const char *failure, GError **error);
