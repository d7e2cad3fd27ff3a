/* torch.cuda.comm and torch.cuda.nccl: collectives among the GPUs of one process, made of copies.
 * A GPU is given by its number; a negative one leaves a tensor where it is. */
#include "engine/ops/autograd/sts-gradient.h"
#include "engine/ops/devices/sts-devices-ops.h"
#include "engine/ops/numeric/sts-numeric.h"

static StsTensor *move(StsCall *call, StsTensor *tensor, StsDevice device) {
    return STS_DO(call, "to", STS_TENSOR(tensor), STS_DEVICE(device));
}

static StsTensor *move_to_gpu(StsCall *call, StsTensor *tensor, int64_t gpu) {
    if (gpu > INT8_MAX) {
        sts_call_fail(call, STS_ERROR_DEVICE, _("a device’s index goes from 0 to %d, not %ld"),
                      INT8_MAX, (long)gpu);
        return NULL;
    }
    return gpu < 0 ? tensor : move(call, tensor, (StsDevice){STS_DEVICE_CUDA, (int)gpu});
}

static gboolean need_some(StsCall *call, StsValue list) {
    return list.count > 0 || sts_call_fail(call, STS_ERROR_INVALID,
                                           _("%s() was given an empty list"), call->entry->name);
}

/* Returns: @tensors joined along @dim on @device. */
static StsTensor *join_on(StsCall *call, StsValue tensors, StsValue dim, StsDevice device) {
    StsTensor **moved = sts_call_alloc(call, (size_t)tensors.count * sizeof(void *));
    for (int i = 0; i < tensors.count; i++)
        moved[i] = move(call, tensors.tensors[i], device);
    return STS_DO(call, "cat", STS_TENSORS(tensors.count, moved), dim);
}

/* Returns: new memory on @device, with those of @tensors combined that are not NULL. */
static StsTensor *combine_on(StsCall *call, StsValue tensors, StsCombiner combiner,
                             StsDevice device) {
    static const char *const names[STS_N_COMBINERS] = {
        "add", "add", "mul", "minimum", "maximum", "bitwise_and", "bitwise_or", "bitwise_xor"};
    StsTensor *total = NULL;
    int n_combined = 0;
    for (int i = 0; i < tensors.count; i++) {
        if (tensors.tensors[i] == NULL)
            continue;
        StsTensor *part = move(call, tensors.tensors[i], device);
        total = n_combined++ == 0
                    ? part
                    : STS_DO(call, names[combiner], STS_TENSOR(total), STS_TENSOR(part));
    }
    if (n_combined == 1)
        total = STS_DO(call, "clone", STS_TENSOR(total));
    if (combiner == STS_COMBINER_AVG)
        sts_call_average(call, total, n_combined);
    return total;
}

static gboolean scatter(StsCall *call) {
    const StsValue input = call->args[0], gpus = call->args[1], sizes = call->args[2];
    bool is_even = sts_value_is_none(&sizes);
    if (!need_some(call, gpus))
        return FALSE;
    if (!is_even && sizes.count != gpus.count)
        return sts_call_fail(call, STS_ERROR_INVALID, _("%d chunk sizes were given for %d devices"),
                             sizes.count, gpus.count);
    StsValue shards;
    STS_DO_ALL(call, &shards, is_even ? "chunk" : "split", input,
               is_even ? STS_INT(gpus.count) : sizes, call->args[3]);
    for (int i = 0; i < shards.count; i++)
        sts_call_return(call, move_to_gpu(call, shards.tensors[i], gpus.ints[i]));
    return call->error == NULL;
}

static gboolean scatter_grad(StsCall *call, StsTensor *const *grads) {
    int count = call->results.count;
    StsTensor **shards = sts_call_alloc(call, (size_t)count * sizeof(void *));
    for (int i = 0; i < count; i++)
        shards[i] = sts_grad_or_zeros(call, grads, i);
    return sts_grad_give(call, 0,
                         join_on(call, STS_TENSORS(count, shards), call->args[3],
                                 sts_tensor_get_device(call->args[0].tensor)));
}

static StsDevice get_destination(const StsCall *call) {
    const StsValue *destination = sts_call_find_arg(call, "destination");
    return sts_value_is_none(destination) ? sts_tensor_get_device(call->args[0].tensors[0])
                                          : destination->device;
}

static gboolean gather(StsCall *call) {
    return need_some(call, call->args[0]) &&
           sts_call_return(call,
                           join_on(call, call->args[0], call->args[1], get_destination(call)));
}

/* The engine takes each gradient back to its input's device. */
static gboolean gather_grad(StsCall *call, StsTensor *const *grads) {
    const StsValue shards = call->args[0];
    int rank = call->results.items[0]->rank;
    int64_t dim = (call->args[1].scalar.integer + rank) % rank, start = 0;
    for (int i = 0; i < shards.count; i++) {
        if (shards.tensors[i]->rank != rank)
            continue;
        int64_t length = shards.tensors[i]->shape[dim];
        if (sts_grad_needs_item(call, 0, i))
            sts_grad_give_item(call, 0, i,
                               STS_DO(call, "narrow", STS_TENSOR(grads[0]), STS_INT(dim),
                                      STS_INT(start), STS_INT(length)));
        start += length;
    }
    return call->error == NULL;
}

static gboolean broadcast(StsCall *call) {
    StsTensor *input = call->args[0].tensor;
    const StsValue gpus = call->args[1];
    for (int i = 0; need_some(call, gpus) && i < gpus.count; i++) {
        StsTensor *copy = move_to_gpu(call, input, gpus.ints[i]);
        /* The original's own share of the gradient is to pass through the same node. */
        if (copy == input && call->is_recorded)
            copy = STS_DO(call, "view_as", call->args[0], call->args[0]);
        sts_call_return(call, copy);
    }
    return call->error == NULL;
}

static gboolean broadcast_grad(StsCall *call, StsTensor *const *grads) {
    return sts_grad_give(call, 0,
                         combine_on(call, STS_TENSORS(call->results.count, grads), STS_COMBINER_SUM,
                                    sts_tensor_get_device(call->args[0].tensor)));
}

static gboolean reduce_add(StsCall *call) {
    const StsValue inputs = call->args[0];
    for (int i = 1; i < inputs.count; i++)
        if (!sts_tensor_same_shape(inputs.tensors[0], inputs.tensors[i]))
            return sts_call_fail(
                call, STS_ERROR_VALUE, _("the tensors to add need one shape, not %s and %s"),
                sts_sizes_text(inputs.tensors[0]->rank, inputs.tensors[0]->shape).text,
                sts_sizes_text(inputs.tensors[i]->rank, inputs.tensors[i]->shape).text);
    return need_some(call, inputs) &&
           sts_call_return(call, combine_on(call, inputs, STS_COMBINER_SUM, get_destination(call)));
}

static StsValue one_of(StsValue list, int place) { return STS_TENSORS(1, &list.tensors[place]); }

static gboolean check_list(StsCall *call, StsValue list, int count, const StsTensor *model,
                           int64_t numel) {
    if (list.count != count)
        return sts_call_fail(call, STS_ERROR_INVALID, _("%s() needs %d outputs, not %d"),
                             call->entry->name, count, list.count);
    for (int i = 0; i < count; i++)
        if (list.tensors[i]->dtype != model->dtype || list.tensors[i]->numel != numel)
            return sts_call_fail(call, STS_ERROR_INVALID,
                                 _("%s() needs tensors of %lld elements of %s here, but one has "
                                   "%lld of %s"),
                                 call->entry->name, STS_LL(numel), sts_dtype_name(model->dtype),
                                 STS_LL(list.tensors[i]->numel),
                                 sts_dtype_name(list.tensors[i]->dtype));
    return TRUE;
}

static gboolean check_exchange(StsCall *call, StsValue outputs, StsValue inputs, int64_t root) {
    StsCollectiveKind kind = call->op->variant;
    int size = inputs.count;
    if (!need_some(call, inputs))
        return FALSE;
    const StsTensor *first = inputs.tensors[0];
    if (root < 0 || root >= size)
        return sts_call_fail(call, STS_ERROR_INVALID, _("%d tensors have no root %lld"), size,
                             STS_LL(root));
    if (kind == STS_COLLECTIVE_REDUCE_SCATTER && first->numel % size != 0)
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("%lld elements do not make %d equal shards"), STS_LL(first->numel),
                             size);
    int64_t n_out = kind == STS_COLLECTIVE_ALL_GATHER       ? first->numel * size
                    : kind == STS_COLLECTIVE_REDUCE_SCATTER ? first->numel / size
                                                            : first->numel;
    return check_list(call, inputs, size, first, first->numel) &&
           check_list(call, outputs, kind == STS_COLLECTIVE_REDUCE ? 1 : size, first, n_out);
}

/* Returns: what the output at @place gets, on its own @device. @flat: the inputs, each packed. */
static StsTensor *find_share(StsCall *call, StsValue flat, StsCombiner combiner, int place,
                             StsDevice device) {
    if (call->op->variant == STS_COLLECTIVE_ALL_GATHER)
        return join_on(call, flat, STS_INT(0), device);
    int64_t length = flat.tensors[0]->numel / flat.count;
    StsTensor **pieces = sts_call_alloc(call, (size_t)flat.count * sizeof(void *));
    for (int i = 0; i < flat.count; i++)
        pieces[i] = STS_DO(call, "narrow", STS_TENSOR(flat.tensors[i]), STS_INT(0),
                           STS_INT(place * length), STS_INT(length));
    return combine_on(call, STS_TENSORS(flat.count, pieces), combiner, device);
}

static gboolean exchange(StsCall *call) {
    StsCollectiveKind kind = call->op->variant;
    const StsValue outputs = call->args[0];
    const StsValue inputs = kind == STS_COLLECTIVE_BROADCAST ? outputs : call->args[1];
    const StsValue *given_root = sts_call_find_arg(call, "root");
    int64_t root = given_root != NULL ? given_root->scalar.integer : 0;
    StsCombiner combiner;
    if (!check_exchange(call, outputs, inputs, root) ||
        !sts_call_get_combiner(call, inputs.tensors[0]->dtype, &combiner))
        return FALSE;
    StsTensor **packed = sts_call_alloc(call, (size_t)inputs.count * sizeof(void *));
    for (int i = 0; i < inputs.count; i++)
        if ((packed[i] = sts_call_pack(call, one_of(inputs, i))) == NULL)
            return FALSE;
    const StsValue flat = STS_TENSORS(inputs.count, packed);
    StsTensor *common = kind == STS_COLLECTIVE_BROADCAST ? packed[root] : NULL;
    if (kind == STS_COLLECTIVE_ALL_REDUCE || kind == STS_COLLECTIVE_REDUCE)
        common = combine_on(call, flat, combiner, sts_tensor_get_device(packed[root]));
    /* An output may be an input too, so none is written before all are known. */
    StsTensor **shares = sts_call_alloc(call, (size_t)outputs.count * sizeof(void *));
    for (int i = 0; i < outputs.count && call->error == NULL; i++)
        shares[i] = common != NULL ? common
                                   : find_share(call, flat, combiner, i,
                                                sts_tensor_get_device(outputs.tensors[i]));
    for (int i = 0; i < outputs.count; i++)
        sts_call_unpack(call, shares[i], one_of(outputs, i));
    return sts_call_return_written(call, outputs);
}

#define COMM_OP (STS_DEVICES_OP | STS_OP_ANY_DEVICE)
#define COMBINER ", str{sum|avg|product|min|max} op='sum'"
#define APART "Tensor[]! outputs, Tensor[] inputs"
#define NCCL_ROW(name, params, kind, sentence)                                                     \
    {                                                                                              \
        .signature = "nccl_" name "(" params ") -> None", .compose = exchange,                     \
        .flags = COMM_OP | STS_OP_NO_GRAD, .variant = STS_COLLECTIVE_##kind, .caption = (sentence) \
    }

static const StsOp ops[] = {
    {.signature = "comm_scatter(Tensor input, int[] devices, int[]? chunk_sizes=None, Dim dim=0) "
                  "-> Tensor[]",
     .compose = scatter,
     .grad = STS_GRADIENT("ScatterBackward", .together = scatter_grad),
     .explain = STS_EXPLAIN_SLICE,
     .flags = COMM_OP | STS_OP_COPIES,
     .caption = N_("%s cuts a tensor into shards, and puts one on each GPU.")},
    {.signature = "comm_gather(Tensor[] tensors, Dim dim=0, Device? destination=None) -> Tensor",
     .compose = gather,
     .grad = STS_GRADIENT("GatherBackward", .together = gather_grad),
     .explain = STS_EXPLAIN_CAT,
     .flags = COMM_OP,
     .caption = N_("%s brings the shards to one device, and joins them.")},
    {.signature = "comm_broadcast(Tensor input, int[] devices) -> Tensor[]",
     .compose = broadcast,
     .grad = STS_GRADIENT("BroadcastBackward", .together = broadcast_grad),
     .explain = STS_EXPLAIN_SAME,
     .flags = COMM_OP | STS_OP_COPIES,
     .caption = N_("%s puts a copy of a tensor on each GPU.")},
    {.signature = "comm_reduce_add(Tensor[] inputs, Device? destination=None) -> Tensor",
     .compose = reduce_add,
     .flags = COMM_OP,
     .caption = N_("%s brings a tensor from each GPU to one, and adds them.")},
    NCCL_ROW("all_reduce", APART COMBINER, ALL_REDUCE,
             N_("%s combines the tensors of all GPUs, and leaves the result on each.")),
    NCCL_ROW("reduce", APART ", int root=0" COMBINER, REDUCE,
             N_("%s combines the tensors of all GPUs, and leaves the result on one.")),
    NCCL_ROW("reduce_scatter", APART COMBINER, REDUCE_SCATTER,
             N_("%s combines the tensors of all GPUs, and leaves one shard of the result on "
                "each.")),
    NCCL_ROW("broadcast", "Tensor[]! tensors, int root=0", BROADCAST,
             N_("%s copies one GPU’s tensor over those of the others.")),
    NCCL_ROW("all_gather", APART, ALL_GATHER, N_("%s gives every GPU the shards of all GPUs.")),
};

STS_NUMERIC_FAMILY(comm, N_("Several GPUs"), ops);
