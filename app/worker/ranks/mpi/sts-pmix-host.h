/* The supervisor's half of the MPI module; see StsMpiTable. */
#pragma once

const char *sts_pmix_open_host(int n_ranks, const char *folder);
const char *sts_pmix_prepare_rank(int rank, char ***environment);
