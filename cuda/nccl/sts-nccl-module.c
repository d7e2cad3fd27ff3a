/* Collectives between the GPUs of several ranks, on NCCL. A group is its communicator, and is never
 * destroyed: that would wait for ranks that may be dead. */
#include <nccl.h>
#include <string.h>

#include "engine/ops/devices/sts-transport.h"

G_STATIC_ASSERT(sizeof(StsNcclId) == sizeof(ncclUniqueId));

static const char *explain(ncclResult_t result) {
    static char text[512];
    if (result == ncclSuccess)
        return NULL;
    const char *detail = ncclGetLastError(NULL);
    g_snprintf(text, sizeof text, "%s%s%s", ncclGetErrorString(result), *detail ? ": " : "",
               detail);
    return text;
}

static const char *describe(void) {
    static char text[48];
    int version = 0;
    ncclGetVersion(&version);
    g_snprintf(text, sizeof text, "NCCL %d.%d.%d", version / 10000, version / 100 % 100,
               version % 100);
    return text;
}

static const char *select_gpu(int gpu) {
    cudaError_t result = cudaSetDevice(gpu);
    return result == cudaSuccess ? NULL : cudaGetErrorString(result);
}

/* All ranks are on this machine, so they meet over loopback unless the user says otherwise. */
static void stay_local(void) {
    g_setenv("NCCL_SOCKET_IFNAME", "lo", FALSE);
    g_setenv("NCCL_IB_DISABLE", "1", FALSE);
}

static const char *make_id(StsNcclId *id) {
    ncclUniqueId made = {0};
    stay_local();
    const char *failure = explain(ncclGetUniqueId(&made));
    memcpy(id, &made, sizeof made);
    return failure;
}

static const char *open_group(const StsNcclId *id, int place, int size, int gpu, void **group) {
    ncclUniqueId given;
    ncclComm_t made = NULL;
    memcpy(&given, id, sizeof given);
    stay_local();
    const char *failure = select_gpu(gpu);
    if (failure == NULL)
        failure = explain(ncclCommInitRank(&made, size, given, place));
    *group = failure == NULL ? made : NULL;
    return failure;
}

static ncclResult_t combine(ncclComm_t group, const StsParcel *parcel) {
    static const ncclDataType_t types[STS_N_DTYPES] = {
        [STS_INT32] = ncclInt32,       [STS_INT64] = ncclInt64,     [STS_FLOAT16] = ncclFloat16,
        [STS_BFLOAT16] = ncclBfloat16, [STS_FLOAT32] = ncclFloat32, [STS_FLOAT64] = ncclFloat64};
    static const ncclRedOp_t ops[STS_N_COMBINERS] = {[STS_COMBINER_SUM] = ncclSum,
                                                     [STS_COMBINER_PRODUCT] = ncclProd,
                                                     [STS_COMBINER_MIN] = ncclMin,
                                                     [STS_COMBINER_MAX] = ncclMax};
    ncclDataType_t type = types[parcel->dtype];
    ncclRedOp_t op = ops[parcel->combiner];
    size_t count = (size_t)parcel->n_bytes / sts_dtype_size(parcel->dtype);
    if (parcel->kind == STS_COLLECTIVE_ALL_REDUCE)
        return ncclAllReduce(parcel->input, parcel->output, count, type, op, group, parcel->stream);
    if (parcel->kind == STS_COLLECTIVE_REDUCE)
        return ncclReduce(parcel->input, parcel->output, count, type, op, parcel->root, group,
                          parcel->stream);
    return ncclReduceScatter(parcel->input, parcel->output, count, type, op, group, parcel->stream);
}

/* NCCL's own gather, scatter and all-to-all are too new to count on; its manual builds them so. */
static ncclResult_t send_and_receive(ncclComm_t group, const StsParcel *parcel) {
    size_t n_bytes = (size_t)parcel->n_bytes;
    bool is_gather = parcel->kind == STS_COLLECTIVE_GATHER;
    bool is_scatter = parcel->kind == STS_COLLECTIVE_SCATTER;
    bool is_root = parcel->place == parcel->root;
    ncclResult_t result = ncclGroupStart();
    for (int peer = 0; peer < parcel->size && result == ncclSuccess; peer++) {
        size_t offset = (size_t)peer * n_bytes;
        if (is_gather ? peer == parcel->root : !is_scatter || is_root)
            result = ncclSend((const char *)parcel->input + (is_gather ? 0 : offset), n_bytes,
                              ncclUint8, peer, group, parcel->stream);
        if (result == ncclSuccess && (is_scatter ? peer == parcel->root : !is_gather || is_root))
            result = ncclRecv((char *)parcel->output + (is_scatter ? 0 : offset), n_bytes,
                              ncclUint8, peer, group, parcel->stream);
    }
    ncclResult_t ending = ncclGroupEnd();
    return result != ncclSuccess ? result : ending;
}

static const char *run(void *group, const StsParcel *parcel) {
    const char *failure = select_gpu(parcel->gpu);
    size_t n_bytes = (size_t)parcel->n_bytes;
    if (failure != NULL)
        return failure;
    if (sts_collective_reduces(parcel->kind))
        return explain(combine(group, parcel));
    if (parcel->kind == STS_COLLECTIVE_BROADCAST)
        return explain(ncclBroadcast(parcel->input, parcel->output, n_bytes, ncclUint8,
                                     parcel->root, group, parcel->stream));
    if (parcel->kind == STS_COLLECTIVE_ALL_GATHER)
        return explain(ncclAllGather(parcel->input, parcel->output, n_bytes, ncclUint8, group,
                                     parcel->stream));
    return explain(send_and_receive(group, parcel));
}

__attribute__((visibility("default")))
const StsNcclTable sts_nccl_table = {STS_VERSION, describe, make_id, open_group, run};
