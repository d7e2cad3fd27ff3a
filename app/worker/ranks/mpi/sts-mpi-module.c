/* Collectives and messages on Open MPI. Groups and requests are its own handles, which are
 * pointers. MPI_Finalize() is never called: it would wait for ranks that may be dead. */
#include <mpi.h>
#include <string.h>

#include "app/worker/ranks/mpi/sts-pmix-host.h"
#include "engine/ops/devices/sts-transport.h"

#define TOO_LARGE "MPI counts at most 2147483647 items at once"

static const char *explain(int status) {
    static char text[MPI_MAX_ERROR_STRING];
    int length;
    if (status == MPI_SUCCESS)
        return NULL;
    MPI_Error_string(status, text, &length);
    return text;
}

static const char *describe(void) {
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(text, &length);
    text[strcspn(text, ",\n")] = '\0';
    return text;
}

static const char *join(void) {
    int provided;
    int status = MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    if (status == MPI_SUCCESS)
        status = MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    return explain(status);
}

static const char *open_group(const int *ranks, int size, int id, void **group) {
    MPI_Group world, members;
    MPI_Comm made = NULL;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, size, ranks, &members);
    int status = MPI_Comm_create_group(MPI_COMM_WORLD, members, id, &made);
    MPI_Group_free(&members);
    MPI_Group_free(&world);
    *group = made;
    return explain(status);
}

/* What is only moved goes as the widest words that divide it. Returns: their number. */
static int64_t choose_words(int64_t n_bytes, MPI_Datatype *type) {
    int width = n_bytes % 8 == 0 ? 8 : n_bytes % 4 == 0 ? 4 : 1;
    *type = width == 8 ? MPI_UINT64_T : width == 4 ? MPI_UINT32_T : MPI_BYTE;
    return n_bytes / width;
}

static int64_t choose_items(const StsParcel *parcel, MPI_Datatype *type) {
    if (!sts_collective_reduces(parcel->kind))
        return choose_words(parcel->n_bytes, type);
    *type = parcel->dtype == STS_INT32     ? MPI_INT32_T
            : parcel->dtype == STS_INT64   ? MPI_INT64_T
            : parcel->dtype == STS_FLOAT32 ? MPI_FLOAT
                                           : MPI_DOUBLE;
    return parcel->n_bytes / (int64_t)sts_dtype_size(parcel->dtype);
}

static const char *run(void *group, const StsParcel *parcel) {
    const MPI_Op combiners[STS_N_COMBINERS] = {MPI_SUM, MPI_SUM,  MPI_PROD, MPI_MIN,
                                               MPI_MAX, MPI_BAND, MPI_BOR,  MPI_BXOR};
    MPI_Op op = combiners[parcel->combiner];
    MPI_Datatype type;
    int64_t n_items = choose_items(parcel, &type);
    if (n_items > G_MAXINT)
        return TOO_LARGE;
    int count = (int)n_items, root = parcel->root;
    const void *in = parcel->input;
    void *out = parcel->output;
    switch (parcel->kind) {
    case STS_COLLECTIVE_ALL_REDUCE:
        return explain(MPI_Allreduce(MPI_IN_PLACE, out, count, type, op, group));
    case STS_COLLECTIVE_REDUCE:
        return explain(parcel->place == root
                           ? MPI_Reduce(MPI_IN_PLACE, out, count, type, op, root, group)
                           : MPI_Reduce(in, NULL, count, type, op, root, group));
    case STS_COLLECTIVE_REDUCE_SCATTER:
        return explain(MPI_Reduce_scatter_block(in, out, count, type, op, group));
    case STS_COLLECTIVE_BROADCAST:
        return explain(MPI_Bcast(out, count, type, root, group));
    case STS_COLLECTIVE_ALL_GATHER:
        return explain(MPI_Allgather(in, count, type, out, count, type, group));
    case STS_COLLECTIVE_GATHER:
        return explain(MPI_Gather(in, count, type, out, count, type, root, group));
    case STS_COLLECTIVE_SCATTER:
        return explain(MPI_Scatter(in, count, type, out, count, type, root, group));
    case STS_COLLECTIVE_ALL_TO_ALL:
        return explain(MPI_Alltoall(in, count, type, out, count, type, group));
    default:
        return explain(MPI_Barrier(group));
    }
}

/* A send is done only once it has met its receive, as gloo's is. */
static const char *start_message(void *group, bool is_send, void *bytes, int64_t n_bytes, int peer,
                                 int tag, void **request) {
    if (n_bytes > G_MAXINT)
        return TOO_LARGE;
    MPI_Request *handle = (MPI_Request *)request;
    return explain(is_send ? MPI_Issend(bytes, (int)n_bytes, MPI_BYTE, peer, tag, group, handle)
                           : MPI_Irecv(bytes, (int)n_bytes, MPI_BYTE,
                                       peer >= 0 ? peer : MPI_ANY_SOURCE, tag, group, handle));
}

static const char *test_message(void **request, bool *is_done, int *peer, int64_t *n_bytes) {
    MPI_Status status = {0};
    int done = 0, count = 0, kind = MPI_SUCCESS;
    int result = MPI_Test((MPI_Request *)request, &done, &status);
    MPI_Error_class(result, &kind);
    *is_done = done || result != MPI_SUCCESS;
    *peer = status.MPI_SOURCE;
    MPI_Get_count(&status, MPI_BYTE, &count);
    *n_bytes = kind == MPI_ERR_TRUNCATE ? INT64_MAX : count;
    return kind == MPI_ERR_TRUNCATE ? NULL : explain(result);
}

static void progress(void) {
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

__attribute__((visibility("default"))) const StsMpiTable sts_mpi_table = {
    STS_VERSION, describe, sts_pmix_open_host, sts_pmix_prepare_rank, join,
    open_group,  run,      start_message,      test_message,          progress,
};
