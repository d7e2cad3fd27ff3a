/* A stand-in for NCCL, for tests alone. Ranks pass each other files, and a call does its work at
 * once, after what its stream holds. It refuses what NCCL would: another GPU than the
 * communicator's, memory that is not that GPU's, and a send or receive outside a group. */
#include <glib.h>
#include <nccl.h>
#include <string.h>
#include <unistd.h>

#include "engine/tensor/sts-scalar.h"
#include "tests/cuda/runtime/sts-standin.h"

#define MAX_RANKS 16
#define NAP_US 200

struct ncclComm {
    char *prefix; /* of its files */
    int rank, size, gpu;
    int n_put[MAX_RANKS], n_got[MAX_RANKS];
};

/* Those of a group wait for its end, so that all its sends have gone first. */
typedef struct {
    void *to;
    size_t n_bytes;
    int peer;
    ncclComm_t comm;
    cudaStream_t stream;
} Receive;

static GArray *receives;

/* The header declares these with empty brackets, which in C is no prototype. */
ncclResult_t ncclGroupStart(void);
ncclResult_t ncclGroupEnd(void);

const char *ncclGetErrorString(ncclResult_t result) {
    return result == ncclInvalidArgument ? "invalid argument" : "invalid usage";
}

const char *ncclGetLastError(ncclComm_t comm) { return ""; }

ncclResult_t ncclGetVersion(int *version) {
    *version = NCCL_VERSION_CODE;
    return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
    g_snprintf(id->internal, sizeof id->internal, "nccl-%d-%08x", getpid(), g_random_int());
    return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int size, ncclUniqueId id, int rank) {
    if (!g_str_has_prefix(id.internal, "nccl-") || size > MAX_RANKS || rank < 0 || rank >= size)
        return ncclInvalidArgument;
    *comm = g_new(struct ncclComm, 1);
    **comm = (struct ncclComm){g_build_filename(g_get_tmp_dir(), id.internal, NULL), rank, size};
    return cudaGetDevice(&(*comm)->gpu) == cudaSuccess ? ncclSuccess : ncclUnhandledCudaError;
}

static bool can_use(ncclComm_t comm, const void *memory, size_t n_bytes) {
    int gpu;
    return cudaGetDevice(&gpu) == cudaSuccess && gpu == comm->gpu &&
           sts_standin_is_reachable(memory, n_bytes);
}

static bool copy(void *to, const void *from, size_t n_bytes, enum cudaMemcpyKind kind,
                 cudaStream_t stream) {
    return cudaMemcpyAsync(to, from, n_bytes, kind, stream) == cudaSuccess &&
           cudaStreamSynchronize(stream) == cudaSuccess;
}

static bool put(ncclComm_t comm, int peer, const void *from, size_t n_bytes, cudaStream_t stream) {
    g_autofree char *bytes = g_malloc(n_bytes);
    g_autofree char *path =
        g_strdup_printf("%s.%d.%d.%d", comm->prefix, comm->rank, peer, comm->n_put[peer]++);
    return can_use(comm, from, n_bytes) &&
           copy(bytes, from, n_bytes, cudaMemcpyDeviceToHost, stream) &&
           g_file_set_contents_full(
               path, bytes, (gssize)n_bytes,
               G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, NULL);
}

/* Returns: (transfer full) (nullable): NULL if @peer put another number of bytes. */
static char *get(ncclComm_t comm, int peer, size_t n_bytes) {
    g_autofree char *path =
        g_strdup_printf("%s.%d.%d.%d", comm->prefix, peer, comm->rank, comm->n_got[peer]++);
    g_autofree char *bytes = NULL;
    gsize length;
    while (!g_file_get_contents(path, &bytes, &length, NULL))
        g_usleep(NAP_US);
    unlink(path);
    return length == n_bytes ? g_steal_pointer(&bytes) : NULL;
}

static bool store(ncclComm_t comm, void *to, const char *bytes, size_t n_bytes,
                  cudaStream_t stream) {
    return bytes != NULL && can_use(comm, to, n_bytes) &&
           copy(to, bytes, n_bytes, cudaMemcpyHostToDevice, stream);
}

static bool receive(Receive self) {
    g_autofree char *bytes = get(self.comm, self.peer, self.n_bytes);
    return store(self.comm, self.to, bytes, self.n_bytes, self.stream);
}

static StsDtype to_dtype(ncclDataType_t type) {
    static const StsDtype dtypes[ncclNumTypes] = {
        [ncclInt8] = STS_INT8,         [ncclUint8] = STS_UINT8,     [ncclInt32] = STS_INT32,
        [ncclInt64] = STS_INT64,       [ncclFloat16] = STS_FLOAT16, [ncclFloat32] = STS_FLOAT32,
        [ncclBfloat16] = STS_BFLOAT16, [ncclFloat64] = STS_FLOAT64};
    return dtypes[type];
}

static size_t measure(size_t count, ncclDataType_t type) {
    return count * sts_dtype_size(to_dtype(type));
}

static StsScalar combine(ncclRedOp_t op, StsScalar a, StsScalar b) {
    bool is_whole = a.kind == STS_KIND_INT;
    if (op == ncclMin || op == ncclMax)
        return (is_whole ? a.integer < b.integer : a.real < b.real) == (op == ncclMin) ? a : b;
    uint64_t x = (uint64_t)a.integer, y = (uint64_t)b.integer;
    return is_whole ? sts_scalar_int((int64_t)(op == ncclSum ? x + y : x * y))
                    : sts_scalar_float(op == ncclSum ? a.real + b.real : a.real * b.real);
}

/* @root: -1 for every rank. @stride: how far apart the parts for the ranks lie in @from. */
static ncclResult_t reduce(const char *from, size_t stride, void *to, size_t count,
                           ncclDataType_t type, ncclRedOp_t op, int root, ncclComm_t comm,
                           cudaStream_t stream) {
    StsDtype dtype = to_dtype(type);
    size_t n_bytes = measure(count, type);
    for (int peer = 0; peer < comm->size; peer++)
        if ((root < 0 || peer == root) && !put(comm, peer, from + peer * stride, n_bytes, stream))
            return ncclInvalidArgument;
    if (root >= 0 && root != comm->rank)
        return ncclSuccess;
    g_autofree char *total = get(comm, 0, n_bytes);
    for (int peer = 1; peer < comm->size; peer++) {
        g_autofree char *part = get(comm, peer, n_bytes);
        if (total == NULL || part == NULL)
            return ncclInvalidUsage;
        for (size_t at = 0; at < n_bytes; at += sts_dtype_size(dtype))
            sts_scalar_store(
                combine(op, sts_scalar_load(dtype, total + at), sts_scalar_load(dtype, part + at)),
                dtype, total + at);
    }
    return store(comm, to, total, n_bytes, stream) ? ncclSuccess : ncclInvalidArgument;
}

ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
    return reduce(from, 0, to, count, type, op, -1, comm, stream);
}

ncclResult_t ncclReduce(const void *from, void *to, size_t count, ncclDataType_t type,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream) {
    return reduce(from, 0, to, count, type, op, root, comm, stream);
}

ncclResult_t ncclReduceScatter(const void *from, void *to, size_t count, ncclDataType_t type,
                               ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
    return reduce(from, measure(count, type), to, count, type, op, -1, comm, stream);
}

ncclResult_t ncclBroadcast(const void *from, void *to, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream) {
    bool done = true;
    for (int peer = 0; comm->rank == root && peer < comm->size; peer++)
        done &= put(comm, peer, from, measure(count, type), stream);
    return done && receive((Receive){to, measure(count, type), root, comm, stream})
               ? ncclSuccess
               : ncclInvalidArgument;
}

ncclResult_t ncclAllGather(const void *from, void *to, size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
    size_t n_bytes = measure(count, type);
    bool done = true;
    for (int peer = 0; peer < comm->size; peer++)
        done &= put(comm, peer, from, n_bytes, stream);
    for (int peer = 0; done && peer < comm->size; peer++)
        done = receive((Receive){(char *)to + peer * n_bytes, n_bytes, peer, comm, stream});
    return done ? ncclSuccess : ncclInvalidArgument;
}

ncclResult_t ncclGroupStart(void) {
    if (receives != NULL)
        return ncclInvalidUsage;
    receives = g_array_new(FALSE, FALSE, sizeof(Receive));
    return ncclSuccess;
}

ncclResult_t ncclSend(const void *from, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
    if (receives == NULL)
        return ncclInvalidUsage;
    return put(comm, peer, from, measure(count, type), stream) ? ncclSuccess : ncclInvalidArgument;
}

ncclResult_t ncclRecv(void *to, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
    if (receives == NULL)
        return ncclInvalidUsage;
    g_array_append_vals(receives, &(Receive){to, measure(count, type), peer, comm, stream}, 1);
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void) {
    g_autoptr(GArray) waiting = g_steal_pointer(&receives);
    for (guint i = 0; waiting != NULL && i < waiting->len; i++)
        if (!receive(g_array_index(waiting, Receive, i)))
            return ncclInvalidArgument;
    return waiting != NULL ? ncclSuccess : ncclInvalidUsage;
}
