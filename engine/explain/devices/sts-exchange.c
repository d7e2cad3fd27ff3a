#include "engine/explain/devices/sts-exchange.h"

#include <math.h>

#include "engine/record/profile/sts-memory.h"

#define ONE_PROCESS_PREFIX "nccl_"
/* Whole numbers up to here are exact in a preview. */
#define MAX_EXACT 9007199254740992.0

static bool find_kind(const char *name, StsCollectiveKind *kind) {
    for (*kind = 0; *kind <= STS_COLLECTIVE_ALL_GATHER; (*kind)++)
        if (g_str_equal(name, sts_collective_name(*kind)))
            return true;
    return false;
}

/* torch.cuda.nccl has all its members among the step's arguments, so it needs no record. */
static bool read_one_process(StsExchange *self, const StsRecording *recording,
                             const StsStep *step) {
    StsCollectiveRecord *record = &self->record;
    *record = (StsCollectiveRecord){.library = "", .own = -1};
    if (!g_str_has_prefix(step->op, ONE_PROCESS_PREFIX) ||
        !find_kind(step->op + strlen(ONE_PROCESS_PREFIX), &record->kind))
        return false;
    const StsArg *list =
        sts_step_find_arg(step, record->kind == STS_COLLECTIVE_BROADCAST ? "tensors" : "inputs");
    const StsArg *root = sts_step_find_arg(step, "root"), *op = sts_step_find_arg(step, "op");
    if (list == NULL || list->kind != STS_ARG_LIST || list->count < 1 ||
        list->count > STS_MAX_GROUP_SIZE)
        return false;
    if (root != NULL && root->kind == STS_ARG_SCALAR)
        record->root = (int)CLAMP(root->scalar.integer, 0, list->count - 1);
    if (op != NULL && op->kind == STS_ARG_STRING && op->string != NULL)
        sts_combiner_from_name(op->string, &record->combiner);
    record->n_members = list->count;
    for (int member = 0; member < list->count; member++) {
        if (list->items[member].kind != STS_ARG_TENSOR)
            return false;
        const StsTensorRecord *input =
            sts_recording_get_tensor(recording, list->items[member].tensor);
        if (member > 0 && sts_tensor_record_get_numel(input) != record->count)
            return false;
        self->inputs[member] = input->index;
        record->members[member] = (StsMember){-1, input->device};
        record->dtype = input->dtype;
        record->count = sts_tensor_record_get_numel(input);
    }
    return record->count <= STS_MAX_MEMORY_BYTES / STS_MAX_GROUP_SIZE / STS_MAX_GROUP_SIZE;
}

static int count_rounds(StsCollectiveKind kind, int size) {
    if (size == 1 || kind == STS_COLLECTIVE_BARRIER)
        return 0;
    switch (kind) {
    case STS_COLLECTIVE_ALL_REDUCE:
        return 2 * (size - 1);
    case STS_COLLECTIVE_REDUCE_SCATTER:
    case STS_COLLECTIVE_ALL_GATHER:
        return size - 1;
    case STS_COLLECTIVE_BROADCAST:
    case STS_COLLECTIVE_REDUCE:
        return (int)g_bit_storage((gulong)size - 1);
    case STS_COLLECTIVE_ALL_TO_ALL:
        return size == 2 ? 1 : size;
    default:
        return 1;
    }
}

static bool joins_inputs(StsCollectiveKind kind) {
    return kind == STS_COLLECTIVE_ALL_GATHER || kind == STS_COLLECTIVE_GATHER;
}

bool sts_exchange_init(StsExchange *self, const StsRecording *recording, int index) {
    const StsStep *step = sts_recording_get_step(recording, index);
    const StsCollectiveRecord *record = sts_recording_get_collective(recording, index);
    for (int member = 0; member < STS_MAX_GROUP_SIZE; member++)
        self->inputs[member] = -1;
    if (step->failed || (record == NULL && !read_one_process(self, recording, step)))
        return false;
    if (record != NULL)
        self->record = *record;
    StsCollectiveKind kind = self->record.kind;
    int size = self->record.n_members;
    self->n_columns = joins_inputs(kind) ? size : sts_collective_count_pieces(kind, size);
    self->n_rounds = count_rounds(kind, size);
    return true;
}

int64_t sts_exchange_get_start(const StsExchange *self, int column) {
    return joins_inputs(self->record.kind)
               ? column * self->record.count
               : sts_piece_get_start(self->record.count, self->n_columns, column);
}

int64_t sts_exchange_get_length(const StsExchange *self, int column) {
    return sts_exchange_get_start(self, column + 1) - sts_exchange_get_start(self, column);
}

static int wrap(int place, int size) { return (place % size + size) % size; }

/* In the first lap a block gathers sums as it goes, and comes to rest on the member of its own
 * column. In the second it sets out from there, finished. */
static StsDelivery pass_on(int member, int size, int turn, bool combines) {
    int column = wrap(member - turn - combines, size);
    return (StsDelivery){member, column, wrap(member + 1, size), column, combines};
}

/* Returns: whether @member sends anything in the round after @turn others. */
static bool find_delivery(const StsExchange *self, int turn, int member, StsDelivery *delivery) {
    int size = self->record.n_members, root = self->record.root;
    int distance = wrap(member - root, size);
    switch (self->record.kind) {
    case STS_COLLECTIVE_ALL_REDUCE:
    case STS_COLLECTIVE_REDUCE_SCATTER:
        *delivery = turn < size - 1 ? pass_on(member, size, turn, true)
                                    : pass_on(member, size, turn - (size - 1), false);
        return true;
    case STS_COLLECTIVE_ALL_GATHER:
        *delivery = pass_on(member, size, turn, false);
        return true;
    case STS_COLLECTIVE_REDUCE: {
        int reach = 1 << (self->n_rounds - 1 - turn);
        *delivery = (StsDelivery){member, 0, wrap(member - reach, size), 0, true};
        return distance >= reach && distance < 2 * reach;
    }
    case STS_COLLECTIVE_GATHER:
        *delivery = (StsDelivery){member, member, root, member};
        return member != root;
    case STS_COLLECTIVE_SCATTER: /* All come from the root, so here it is the receiver. */
        *delivery = (StsDelivery){root, member, member, member};
        return member != root;
    case STS_COLLECTIVE_ALL_TO_ALL: {
        int partner = wrap(turn + 1 - member, size);
        *delivery = (StsDelivery){member, partner, partner, member};
        return partner != member;
    }
    default:
        *delivery = (StsDelivery){member, 0, wrap(member + (1 << turn), size), 0};
        return distance < 1 << turn && distance + (1 << turn) < size;
    }
}

int sts_exchange_list_deliveries(const StsExchange *self, int round,
                                 StsDelivery deliveries[STS_MAX_GROUP_SIZE]) {
    int count = 0;
    for (int member = 0; round >= 1 && round <= self->n_rounds && member < self->record.n_members;
         member++)
        count += find_delivery(self, round - 1, member, &deliveries[count]) &&
                 sts_exchange_get_length(self, deliveries[count].from_column) > 0;
    return count;
}

static bool starts_with(const StsCollectiveRecord *record, int member, int column) {
    switch (record->kind) {
    case STS_COLLECTIVE_ALL_GATHER:
    case STS_COLLECTIVE_GATHER:
        return column == member;
    case STS_COLLECTIVE_BROADCAST:
    case STS_COLLECTIVE_SCATTER:
    case STS_COLLECTIVE_SEND:
        return member == record->root;
    default:
        return true;
    }
}

static bool is_result(const StsCollectiveRecord *record, int member, int column) {
    switch (record->kind) {
    case STS_COLLECTIVE_REDUCE_SCATTER:
    case STS_COLLECTIVE_SCATTER:
        return column == member;
    case STS_COLLECTIVE_REDUCE:
    case STS_COLLECTIVE_GATHER:
        return member == record->root;
    default:
        return true;
    }
}

static void play_round(const StsExchange *self, int round, StsHoldings *holdings) {
    StsDelivery deliveries[STS_MAX_GROUP_SIZE];
    StsBlock sent[STS_MAX_GROUP_SIZE];
    int count = sts_exchange_list_deliveries(self, round, deliveries);
    for (int i = 0; i < count; i++)
        sent[i] = holdings->of[deliveries[i].from][deliveries[i].from_column];
    for (int i = 0; i < count; i++) {
        StsBlock *block = &holdings->of[deliveries[i].to][deliveries[i].to_column];
        sent[i].sources |= deliveries[i].combines ? block->sources : 0;
        *block = sent[i];
    }
}

void sts_exchange_get_holdings(const StsExchange *self, int stage, StsHoldings *holdings) {
    const StsCollectiveRecord *record = &self->record;
    *holdings = (StsHoldings){0};
    for (int member = 0; member < record->n_members; member++)
        for (int column = 0; column < self->n_columns; column++)
            if (starts_with(record, member, column) && sts_exchange_get_length(self, column) > 0)
                holdings->of[member][column] =
                    (StsBlock){1u << member, joins_inputs(record->kind) ? 0 : column};
    for (int round = 1; round <= MIN(stage, self->n_rounds); round++)
        play_round(self, round, holdings);
    for (int member = 0; stage > self->n_rounds && member < record->n_members; member++)
        for (int column = 0; column < self->n_columns; column++)
            if (!is_result(record, member, column))
                holdings->of[member][column] = (StsBlock){0};
}

int64_t sts_exchange_count_most_sent(const StsExchange *self) {
    int64_t sent[STS_MAX_GROUP_SIZE] = {0}, most = 0;
    for (int round = 1; round <= self->n_rounds; round++) {
        StsDelivery deliveries[STS_MAX_GROUP_SIZE];
        for (int i = sts_exchange_list_deliveries(self, round, deliveries) - 1; i >= 0; i--) {
            sent[deliveries[i].from] += sts_exchange_get_length(self, deliveries[i].from_column);
            most = MAX(most, sent[deliveries[i].from]);
        }
    }
    return most * (int64_t)sts_dtype_size(self->record.dtype);
}

static double combine(StsCombiner combiner, double a, double b) {
    if (combiner >= STS_COMBINER_BAND) {
        int64_t x = (int64_t)a, y = (int64_t)b;
        return (double)(combiner == STS_COMBINER_BAND  ? x & y
                        : combiner == STS_COMBINER_BOR ? x | y
                                                       : x ^ y);
    }
    if (combiner == STS_COMBINER_MIN || combiner == STS_COMBINER_MAX)
        return isnan(a) || (combiner == STS_COMBINER_MIN) == (a < b) ? a : b;
    return combiner == STS_COMBINER_PRODUCT ? a * b : a + b;
}

bool sts_exchange_read(const StsExchange *self, StsBlock block, int stage, int position,
                       StsScalar *value) {
    const StsCollectiveRecord *record = &self->record;
    bool is_whole =
        sts_dtype_kind(record->dtype) < STS_KIND_FLOAT || record->combiner >= STS_COMBINER_BAND;
    double total = 0;
    int n_combined = 0;
    for (int member = 0; member < record->n_members; member++) {
        const double *preview = record->members[member].preview;
        if ((block.sources >> member & 1) == 0)
            continue;
        if (preview == NULL || position >= STS_PREVIEW_ELEMENTS)
            return false;
        double own = preview[block.piece * STS_PREVIEW_ELEMENTS + position];
        if (is_whole && !(fabs(own) < MAX_EXACT))
            return false;
        total = n_combined++ == 0 ? own : combine(record->combiner, total, own);
        if (is_whole && !(fabs(total) < MAX_EXACT))
            return false;
    }
    /* Through the dtype, so that it wraps and rounds as the tensor does. */
    double stored[2];
    sts_scalar_store(is_whole ? sts_scalar_int((int64_t)total) : sts_scalar_float(total),
                     record->dtype, stored);
    *value = sts_scalar_load(record->dtype, stored);
    if (record->combiner == STS_COMBINER_AVG && stage > self->n_rounds)
        *value = is_whole ? sts_scalar_int(value->integer / record->n_members)
                          : sts_scalar_float(value->real / record->n_members);
    return n_combined > 0;
}
