/* Serves PMIx to the ranks, as a batch system does, so that they need no mpirun. That program
 * listens on every network interface and owns the ranks' output and exit; this listens on loopback
 * alone. */
#include "app/worker/ranks/mpi/sts-pmix-host.h"

#include <glib.h>
#include <pmix.h>
#include <pmix_server.h>
#include <unistd.h>

static pmix_nspace_t job;
static char *job_folder;

/* All ranks are here, so what they brought is already all that there is. */
static pmix_status_t fence(const pmix_proc_t procs[], size_t n_procs, const pmix_info_t info[],
                           size_t n_info, char *data, size_t n_bytes, pmix_modex_cbfunc_t done,
                           void *done_data) {
    done(PMIX_SUCCESS, data, n_bytes, done_data, NULL, NULL);
    return PMIX_SUCCESS;
}

static const char *explain(pmix_status_t status) {
    return status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED ? NULL
                                                                        : PMIx_Error_string(status);
}

static void add_rank(void *job_facts, int number) {
    pmix_rank_t rank = (pmix_rank_t)number;
    uint16_t local_rank = (uint16_t)number;
    uint32_t zero = 0;
    void *facts = PMIx_Info_list_start();
    PMIx_Info_list_add(facts, PMIX_RANK, &rank, PMIX_PROC_RANK);
    PMIx_Info_list_add(facts, PMIX_GLOBAL_RANK, &rank, PMIX_PROC_RANK);
    PMIx_Info_list_add(facts, PMIX_LOCAL_RANK, &local_rank, PMIX_UINT16);
    PMIx_Info_list_add(facts, PMIX_NODE_RANK, &local_rank, PMIX_UINT16);
    PMIx_Info_list_add(facts, PMIX_NODEID, &zero, PMIX_UINT32);
    PMIx_Info_list_add(facts, PMIX_APPNUM, &zero, PMIX_UINT32);
    pmix_data_array_t array;
    PMIx_Info_list_convert(facts, &array);
    PMIx_Info_list_add(job_facts, PMIX_PROC_DATA, &array, PMIX_DATA_ARRAY);
    PMIx_Info_list_release(facts);
}

static const char *register_job(int n_ranks) {
    static const char *const sizes[] = {PMIX_UNIV_SIZE, PMIX_JOB_SIZE, PMIX_LOCAL_SIZE,
                                        PMIX_NODE_SIZE, PMIX_MAX_PROCS};
    uint32_t size = (uint32_t)n_ranks, one = 1;
    g_autoptr(GString) peers = g_string_new("0");
    for (int rank = 1; rank < n_ranks; rank++)
        g_string_append_printf(peers, ",%d", rank);
    g_autofree char *node_map = NULL, *rank_map = NULL;
    PMIx_generate_regex(g_get_host_name(), &node_map);
    PMIx_generate_ppn(peers->str, &rank_map);
    void *facts = PMIx_Info_list_start();
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        PMIx_Info_list_add(facts, sizes[i], &size, PMIX_UINT32);
    PMIx_Info_list_add(facts, PMIX_NUM_NODES, &one, PMIX_UINT32);
    PMIx_Info_list_add(facts, PMIX_JOB_NUM_APPS, &one, PMIX_UINT32);
    PMIx_Info_list_add(facts, PMIX_LOCAL_PEERS, peers->str, PMIX_STRING);
    PMIx_Info_list_add(facts, PMIX_NODE_MAP, node_map, PMIX_REGEX);
    PMIx_Info_list_add(facts, PMIX_PROC_MAP, rank_map, PMIX_REGEX);
    PMIx_Info_list_add(facts, PMIX_TMPDIR, job_folder, PMIX_STRING);
    PMIx_Info_list_add(facts, PMIX_NSDIR, job_folder, PMIX_STRING);
    for (int rank = 0; rank < n_ranks; rank++)
        add_rank(facts, rank);
    pmix_data_array_t array;
    PMIx_Info_list_convert(facts, &array);
    PMIx_Info_list_release(facts);
    return explain(PMIx_server_register_nspace(job, n_ranks, array.array, array.size, NULL, NULL));
}

const char *sts_pmix_open_host(int n_ranks, const char *folder) {
    static pmix_server_module_t services = {.fence_nb = fence};
    job_folder = g_strdup(folder);
    g_snprintf(job, sizeof job, "stridescope.%d", getpid());
    /* The facts of the job stay in memory. hwloc's plugins would open displays and GPUs. */
    g_setenv("PMIX_MCA_gds", "hash", TRUE);
    g_setenv("PMIX_MCA_psec", "native", TRUE);
    g_setenv("HWLOC_PLUGINS_PATH", "", TRUE);
    bool no = false;
    pmix_info_t settings[3] = {0};
    PMIx_Info_load(&settings[0], PMIX_SERVER_TMPDIR, folder, PMIX_STRING);
    PMIx_Info_load(&settings[1], PMIX_SYSTEM_TMPDIR, folder, PMIX_STRING);
    PMIx_Info_load(&settings[2], PMIX_SERVER_REMOTE_CONNECTIONS, &no, PMIX_BOOL);
    const char *failure = explain(PMIx_server_init(&services, settings, G_N_ELEMENTS(settings)));
    return failure != NULL ? failure : register_job(n_ranks);
}

const char *sts_pmix_prepare_rank(int rank, char ***environment) {
    static const char *const settings[][2] = {
        /* It is started directly, not by mpirun nor alone. */
        {"OMPI_MCA_schizo", "ompi"},
        {"OMPI_MCA_ess", "pmi"},
        /* Shared memory, and no network. */
        {"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", "self,vader"},
        {"OMPI_MCA_osc", "sm"},
        {"OMPI_MCA_coll", "basic,tuned,libnbc,self"},
        /* Containers forbid one process to read another's memory. */
        {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"},
        /* There may be more ranks than cores, and each has threads. */
        {"OMPI_MCA_mpi_yield_when_idle", "1"},
        {"OMPI_MCA_hwloc_base_binding_policy", "none"},
        /* It is a guest, which keeps away from signals and from malloc. */
        {"OMPI_MCA_opal_signal", ""},
        {"OMPI_MCA_memory", "^patcher"},
        {"OMPI_MCA_mpi_warn_on_fork", "0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        *environment = g_environ_setenv(*environment, settings[i][0], settings[i][1], TRUE);
    *environment =
        g_environ_setenv(*environment, "OMPI_MCA_btl_vader_backing_directory", job_folder, TRUE);
    pmix_proc_t process = {.rank = (pmix_rank_t)rank};
    g_strlcpy(process.nspace, job, sizeof process.nspace);
    const char *failure =
        explain(PMIx_server_register_client(&process, getuid(), getgid(), NULL, NULL, NULL));
    return failure != NULL ? failure : explain(PMIx_server_setup_fork(&process, environment));
}
