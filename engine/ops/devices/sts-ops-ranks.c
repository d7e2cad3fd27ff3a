/* The collectives of torch.distributed. Each packs its tensors into one run of elements, has the
 * program exchange that, and unpacks the answer. */
#include "engine/ops/devices/sts-devices-ops.h"
#include "engine/ops/numeric/sts-numeric.h"

const StsRanks *sts_ranks;

gboolean sts_call_get_combiner(StsCall *call, StsDtype dtype, StsCombiner *combiner) {
    const StsValue *name = sts_call_find_arg(call, "op");
    *combiner = STS_COMBINER_SUM;
    if (name == NULL)
        return TRUE;
    sts_combiner_from_name(name->string, combiner);
    int kinds = *combiner == STS_COMBINER_SUM    ? STS_ALL_KINDS
                : *combiner == STS_COMBINER_AVG  ? STS_NUMBERS
                : *combiner >= STS_COMBINER_BAND ? STS_BITS
                                                 : STS_ORDERED;
    g_autofree char *word = g_ascii_strup(name->string, -1);
    return sts_dtype_is_among(dtype, kinds) ||
           sts_call_fail(
               call, sts_dtype_is_among(dtype, STS_COMPLEXES) ? STS_ERROR_VALUE : STS_ERROR_DTYPE,
               _("ReduceOp.%s cannot combine tensors of %s"), word, sts_dtype_name(dtype));
}

void sts_call_average(StsCall *call, StsTensor *sum, int count) {
    bool is_exact = sum != NULL && sts_dtype_is_among(sum->dtype, STS_INTEGERS);
    STS_DO(call, "div_", STS_TENSOR(sum), STS_INT(count),
           is_exact ? STS_STRING("trunc") : STS_NONE);
}

static bool is_one_run(StsValue tensors) {
    return tensors.count == 1 &&
           sts_tensor_is_contiguous(tensors.tensors[0], STS_FORMAT_CONTIGUOUS);
}

StsTensor *sts_call_pack(StsCall *call, StsValue tensors) {
    StsTensor **flat = sts_call_alloc(call, (size_t)tensors.count * sizeof(void *));
    for (int i = 0; i < tensors.count; i++)
        flat[i] = STS_DO(call, "reshape", STS_TENSOR(tensors.tensors[i]),
                         STS_SIZES(tensors.tensors[i]->numel));
    return is_one_run(tensors) ? flat[0] : STS_DO(call, "cat", STS_TENSORS(tensors.count, flat));
}

void sts_call_unpack(StsCall *call, StsTensor *packed, StsValue tensors) {
    int64_t start = 0;
    for (int i = 0; i < tensors.count; i++) {
        StsTensor *tensor = tensors.tensors[i];
        StsValue part = STS_THEN(call, "narrow", STS_TENSOR(packed), STS_INT(0), STS_INT(start),
                                 STS_INT(tensor->numel));
        STS_DO(call, "copy_", STS_TENSOR(tensor),
               STS_THEN(call, "reshape", part, STS_INTS(tensor->rank, tensor->shape)));
        start += tensor->numel;
    }
}

gboolean sts_call_return_written(StsCall *call, StsValue tensors) {
    for (int i = 0; i < tensors.count && call->error == NULL; i++) {
        sts_tensor_count_write(tensors.tensors[i]);
        sts_call_return(call, tensors.tensors[i]);
    }
    return call->error == NULL;
}

static int64_t count_elements(StsValue tensors) {
    int64_t count = 0;
    for (int i = 0; i < tensors.count; i++)
        count += tensors.tensors[i]->numel;
    return count;
}

static int get_int(const StsCall *call, const char *name) {
    const StsValue *value = sts_call_find_arg(call, name);
    return value != NULL ? (int)CLAMP(value->scalar.integer, -1, G_MAXINT) : 0;
}

typedef struct {
    StsCollective collective;
    StsValue inputs, outputs; /* lists, which may be empty or the same */
    int place, size;
} Plan;

static gboolean check_alike(StsCall *call, StsValue tensors, const StsCollective *collective) {
    for (int i = 0; i < tensors.count; i++) {
        const StsTensor *tensor = tensors.tensors[i];
        if (tensor->dtype != collective->dtype)
            return sts_call_fail(call, STS_ERROR_VALUE,
                                 _("the tensors of a collective need one dtype, but these have %s "
                                   "and %s"),
                                 sts_dtype_name(collective->dtype), sts_dtype_name(tensor->dtype));
        if (!sts_device_equal(sts_tensor_get_device(tensor), collective->device))
            return sts_call_fail(call, STS_ERROR_DEVICE,
                                 _("a rank’s tensors in a collective need one device, but these "
                                   "are on %s and %s"),
                                 sts_device_name(collective->device).text,
                                 sts_device_name(sts_tensor_get_device(tensor)).text);
    }
    return TRUE;
}

static gboolean begin(StsCall *call, Plan *plan) {
    const StsValue *both = sts_call_find_arg(call, "tensors");
    const StsValue *inputs = both != NULL ? both : sts_call_find_arg(call, "inputs");
    const StsValue *outputs = both != NULL ? both : sts_call_find_arg(call, "outputs");
    *plan =
        (Plan){{call->op->variant, .group = get_int(call, "group"), .root = get_int(call, "root"),
                .tag = get_int(call, "tag"), .dtype = STS_UINT8, .device = STS_CPU},
               inputs != NULL ? *inputs : STS_NONE,
               outputs != NULL ? *outputs : STS_NONE};
    StsCollective *collective = &plan->collective;
    if (sts_ranks == NULL || !sts_ranks->find_group(collective->group, &plan->place, &plan->size))
        return sts_call_fail(call, STS_ERROR_VALUE,
                             _("this rank is in no such group; call init_process_group() first"));
    if (collective->root < 0 || collective->root >= plan->size)
        return sts_call_fail(call, STS_ERROR_VALUE, _("a group of %d has no rank %d"), plan->size,
                             collective->root);
    StsValue some = plan->inputs.count > 0 ? plan->inputs : plan->outputs;
    if (some.count == 0)
        return collective->kind == STS_COLLECTIVE_BARRIER ||
               sts_call_fail(call, STS_ERROR_VALUE, _("a collective needs at least one tensor"));
    collective->dtype = some.tensors[0]->dtype;
    collective->device = sts_tensor_get_device(some.tensors[0]);
    for (int i = 0; i < plan->outputs.count; i++)
        if (!sts_tensor_check_writable(plan->outputs.tensors[i], &call->error))
            return FALSE;
    return check_alike(call, plan->inputs, collective) &&
           check_alike(call, plan->outputs, collective) &&
           sts_call_get_combiner(call, collective->dtype, &collective->combiner);
}

/* @whole is cut into a part for each rank, or made of one from each. */
static gboolean check_parts(StsCall *call, const Plan *plan, StsValue whole, int64_t part) {
    int64_t total = count_elements(whole);
    if (whole.count != 1 && whole.count != plan->size)
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("%s needs a list with a tensor for each of the %d ranks, not %d"),
                             sts_collective_name(plan->collective.kind), plan->size, whole.count);
    bool fits = total % plan->size == 0 && total / plan->size == part;
    for (int i = 0; whole.count > 1 && i < whole.count; i++)
        fits &= whole.tensors[i]->numel == part;
    return fits || sts_call_fail(call, STS_ERROR_INVALID,
                                 _("%s among %d ranks needs as many equal parts of %lld elements, "
                                   "but was given %lld elements in all"),
                                 sts_collective_name(plan->collective.kind), plan->size,
                                 STS_LL(part), STS_LL(total));
}

static gboolean check_sizes(StsCall *call, Plan *plan) {
    int64_t n_in = count_elements(plan->inputs), n_out = count_elements(plan->outputs);
    bool is_root = plan->place == plan->collective.root;
    plan->collective.count = n_in;
    switch (plan->collective.kind) {
    case STS_COLLECTIVE_GATHER:
        return !is_root || check_parts(call, plan, plan->outputs, n_in);
    case STS_COLLECTIVE_ALL_GATHER:
        return check_parts(call, plan, plan->outputs, n_in);
    case STS_COLLECTIVE_SCATTER:
        plan->collective.count = n_out * plan->size;
        return !is_root || check_parts(call, plan, plan->inputs, n_out);
    case STS_COLLECTIVE_REDUCE_SCATTER:
        return check_parts(call, plan, plan->inputs, n_out);
    case STS_COLLECTIVE_ALL_TO_ALL:
        return check_parts(call, plan, plan->inputs, n_in / plan->size) &&
               check_parts(call, plan, plan->outputs, n_in / plan->size);
    default:
        return TRUE;
    }
}

static StsTensor *make_room(StsCall *call, const Plan *plan) {
    int64_t count = count_elements(plan->outputs);
    if (is_one_run(plan->outputs))
        return sts_call_pack(call, plan->outputs);
    return sts_call_hold(call, sts_tensor_new(1, &count, plan->collective.dtype,
                                              plan->collective.device, &call->error));
}

static gboolean exchange(StsCall *call) {
    Plan plan;
    if (!begin(call, &plan) || !check_sizes(call, &plan))
        return FALSE;
    StsCollective *collective = &plan.collective;
    if (plan.inputs.count > 0)
        collective->input = sts_call_pack(call, plan.inputs);
    bool is_in_place = sts_call_find_arg(call, "tensors") != NULL;
    if (plan.outputs.count > 0)
        collective->output = is_in_place ? collective->input : make_room(call, &plan);
    if (call->error == NULL && !is_in_place && collective->input != NULL &&
        collective->output != NULL &&
        sts_tensor_overlap(collective->input, collective->output) != STS_OVERLAP_NONE)
        collective->input = STS_DO(call, "clone", STS_TENSOR(collective->input));
    if (call->error != NULL || !sts_ranks->run(collective, &call->error))
        return FALSE;
    bool has_sum = collective->kind != STS_COLLECTIVE_REDUCE || plan.place == collective->root;
    if (collective->combiner == STS_COMBINER_AVG && has_sum)
        sts_call_average(call, collective->output, plan.size);
    if (!is_one_run(plan.outputs))
        sts_call_unpack(call, collective->output, plan.outputs);
    return sts_call_return_written(call, plan.outputs);
}

static gboolean send_message(StsCall *call) {
    Plan plan;
    int ticket;
    if (!begin(call, &plan) || !check_sizes(call, &plan) ||
        (plan.collective.input = sts_call_pack(call, plan.inputs)) == NULL ||
        !sts_ranks->start_send(&plan.collective, &ticket, &call->error))
        return FALSE;
    call->scalar = sts_scalar_int(ticket);
    return TRUE;
}

static gboolean receive_message(StsCall *call) {
    Plan plan;
    StsTensor *room = begin(call, &plan) ? make_room(call, &plan) : NULL;
    if (room == NULL || !sts_ranks->finish_receive(get_int(call, "ticket"), room, &call->error))
        return FALSE;
    if (!is_one_run(plan.outputs))
        sts_call_unpack(call, room, plan.outputs);
    return sts_call_return_written(call, plan.outputs);
}

#define COMBINER "str{sum|avg|product|min|max|band|bor|bxor} op='sum'"
#define ROW(name, params, kind, sentence)                                                          \
    {                                                                                              \
        .signature = "dist_" name "(" params "int group=0) -> None", .compose = exchange,          \
        .flags = STS_DEVICES_OP | STS_OP_NO_GRAD, .variant = STS_COLLECTIVE_##kind,                \
        .caption = (sentence)                                                                      \
    }
#define IN_PLACE "Tensor[]! tensors, "
#define APART "Tensor[]! outputs, Tensor[] inputs, "

static const StsOp ops[] = {
    ROW("all_reduce", IN_PLACE COMBINER ", ", ALL_REDUCE,
        N_("%s combines the tensors of all ranks, and leaves the result on each.")),
    ROW("reduce", IN_PLACE "int root, " COMBINER ", ", REDUCE,
        N_("%s combines the tensors of all ranks, and leaves the result on one.")),
    ROW("reduce_scatter", APART COMBINER ", ", REDUCE_SCATTER,
        N_("%s combines the tensors of all ranks, and leaves one shard of the result on each.")),
    ROW("broadcast", IN_PLACE "int root, ", BROADCAST,
        N_("%s copies one rank’s tensor to all the others.")),
    ROW("all_gather", APART, ALL_GATHER, N_("%s gives every rank the shards of all ranks.")),
    ROW("gather", APART "int root, ", GATHER, N_("%s gives one rank the shards of all ranks.")),
    ROW("scatter", APART "int root, ", SCATTER,
        N_("%s hands each rank one shard of one rank’s data.")),
    ROW("all_to_all", APART, ALL_TO_ALL,
        N_("%s has every rank hand a shard of its own to every rank.")),
    ROW("barrier", "", BARRIER, N_("%s waits until every rank has come this far.")),
    {.signature = "dist_send(Tensor[] inputs, int root, int tag=0, int group=0) -> Scalar",
     .compose = send_message,
     .flags = STS_DEVICES_OP | STS_OP_NO_GRAD,
     .variant = STS_COLLECTIVE_SEND,
     .caption = N_("%s sends a tensor to one other rank.")},
    {.signature = "dist_recv(Tensor[]! outputs, int ticket, int group=0) -> None",
     .compose = receive_message,
     .flags = STS_DEVICES_OP | STS_OP_NO_GRAD,
     .variant = STS_COLLECTIVE_SEND,
     .caption = N_("%s fills a tensor with what another rank sent.")},
};

STS_NUMERIC_FAMILY(ranks, N_("Several GPUs"), ops);

const StsOpFamily *const sts_devices_families[] = {&sts_comm_family, &sts_ranks_family, NULL};
