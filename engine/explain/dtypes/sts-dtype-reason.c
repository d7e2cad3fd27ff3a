#include "engine/explain/dtypes/sts-dtype-reason.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/sts-step-call.h"
#include "engine/record/sts-parts.h"

static void add_operand(StsDtypeReason *self, StsDtypeOperand operand) {
    for (int i = 0; self->n_operands >= 3 && i < self->n_operands; i++)
        if (self->operands[i].dtype == operand.dtype && self->operands[i].tier == operand.tier)
            return;
    if (self->n_operands < STS_MAX_REASON_OPERANDS)
        self->operands[self->n_operands++] = operand;
}

static void add_tensor(StsDtypeReason *self, const StsRecording *recording, int index) {
    const StsTensorRecord *tensor = sts_recording_get_tensor(recording, index);
    add_operand(self, (StsDtypeOperand){tensor->rank > 0 ? STS_TIER_DIMENSIONED : STS_TIER_ZERO_DIM,
                                        index, .dtype = tensor->dtype});
}

/* A recording does not say what the default dtype was. Where it mattered, the result has it. */
static void add_number(StsDtypeReason *self, StsScalar number) {
    StsDtype real = sts_dtype_kind(self->result) >= STS_KIND_FLOAT ? sts_dtype_to_real(self->result)
                                                                   : STS_FLOAT32;
    const StsDtype by_kind[] = {STS_BOOL, STS_INT64, real, sts_dtype_to_complex(real)};
    add_operand(self, (StsDtypeOperand){STS_TIER_NUMBER, -1, number, by_kind[number.kind]});
}

static bool is_among(const char *name, const char *list) {
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);
    return name != NULL && strstr(list, word) != NULL;
}

static void find_operands(StsDtypeReason *self, const StsRecording *recording, const StsStep *step,
                          const StsOp *op) {
    bool promotes = op->explain == STS_EXPLAIN_BROADCAST || op->explain == STS_EXPLAIN_CAT ||
                    op->explain == STS_EXPLAIN_STACK || is_among(step->op, " outer ger kron ");
    if (!promotes && op->explain != STS_EXPLAIN_CREATE && sts_step_count_operands(step) > 0)
        add_tensor(self, recording, step->inputs[0]);
    for (int i = 0; promotes && i < step->n_args; i++) {
        const StsArg *arg = &step->args[i];
        if (is_among(arg->name, " condition mask out "))
            continue;
        if (arg->kind == STS_ARG_TENSOR)
            add_tensor(self, recording, arg->tensor);
        else if (arg->kind == STS_ARG_SCALAR &&
                 is_among(arg->name, " input other exponent min max "))
            add_number(self, arg->scalar);
        for (int item = 0; arg->kind == STS_ARG_LIST && item < arg->count; item++)
            if (arg->items[item].kind == STS_ARG_TENSOR)
                add_tensor(self, recording, arg->items[item].tensor);
    }
}

static StsDtypeRule find_promotion_rule(const StsDtypeReason *self, const StsPromotion *promotion) {
    StsTier top = STS_TIER_DIMENSIONED;
    while (top > STS_TIER_NUMBER && !promotion->seen[top])
        top--;
    if (promotion->dtypes[top] != self->result) {
        bool is_by_tensor =
            promotion->seen[STS_TIER_ZERO_DIM] && top == STS_TIER_DIMENSIONED &&
            sts_dtype_kind(promotion->dtypes[STS_TIER_ZERO_DIM]) == sts_dtype_kind(self->result);
        return is_by_tensor ? STS_REASON_ZERO_DIM_KIND : STS_REASON_NUMBER_KIND;
    }
    bool has_result = false, has_lower_kind = false, has_narrower = false, has_weak = false;
    for (int i = 0; i < self->n_operands; i++) {
        const StsDtypeOperand *operand = &self->operands[i];
        bool is_result = operand->dtype == self->result, is_top = operand->tier == top;
        has_result |= is_top && is_result;
        has_narrower |= is_top && !is_result;
        has_lower_kind |= is_top && sts_dtype_kind(operand->dtype) < sts_dtype_kind(self->result);
        has_weak |= !is_top && (!is_result || operand->tier == STS_TIER_NUMBER);
    }
    if (!has_result)
        return STS_REASON_NEITHER_HOLDS;
    if (has_narrower)
        return has_lower_kind ? STS_REASON_HIGHER_KIND : STS_REASON_WIDER;
    return has_weak ? STS_REASON_WEAK_OPERAND : STS_REASON_KEPT;
}

/* For a result that promotion alone would not give. */
static StsDtypeRule find_own_rule(const StsDtypeReason *self, StsDtype promoted) {
    StsKind from = sts_dtype_kind(promoted), to = sts_dtype_kind(self->result);
    if (to == STS_KIND_BOOL)
        return STS_REASON_TRUTH;
    if (to == STS_KIND_INT)
        return from <= STS_KIND_INT && is_among(self->op, " sum nansum prod cumsum cumprod trace ")
                   ? STS_REASON_INTEGER_SUM
                   : STS_REASON_UNKNOWN;
    if (to == STS_KIND_COMPLEX)
        return from < to ? STS_REASON_COMPLEX : STS_REASON_UNKNOWN;
    if (from == STS_KIND_COMPLEX)
        return STS_REASON_REAL;
    if (from == STS_KIND_FLOAT)
        return STS_REASON_UNKNOWN;
    return is_among(self->op, " div divide true_divide ") ? STS_REASON_TRUE_DIVISION
                                                          : STS_REASON_NEEDS_FLOAT;
}

static bool gives_indices(const StsStep *step, const StsTensorRecord *tensor) {
    static const char positions[] =
        " argmax argmin argsort argwhere nonzero count_nonzero bucketize "
        "searchsorted multinomial randperm tril_indices triu_indices ";
    static const char with_positions[] = " max min sort topk kthvalue mode median nanmedian cummax "
                                         "cummin unique unique_consecutive ";
    bool is_search = g_str_equal(step->op, "where") && step->n_args == 1;
    return tensor->dtype == STS_INT64 &&
           (is_search || is_among(step->op, positions) ||
            (step->outputs[0] != tensor->index && is_among(step->op, with_positions)));
}

static StsDtypeRule find_factory_rule(const StsRecording *recording, const StsStep *step,
                                      const StsTensorRecord *tensor) {
    if (sts_recording_get_storage(recording, tensor->storage)->borrowed)
        return STS_REASON_ARRAY;
    if (step->n_inputs > 0)
        return sts_recording_get_tensor(recording, step->inputs[0])->dtype == tensor->dtype
                   ? STS_REASON_KEPT
                   : STS_REASON_UNKNOWN;
    if (sts_step_find_arg(step, "data") != NULL)
        return STS_REASON_DATA;
    return sts_dtype_kind(tensor->dtype) == STS_KIND_FLOAT ? STS_REASON_DEFAULT
                                                           : STS_REASON_ARGUMENTS;
}

static StsDtypeRule find_rule(const StsDtypeReason *self, const StsRecording *recording,
                              const StsStep *step, const StsOp *op, const StsTensorRecord *tensor) {
    const StsArg *asked = sts_step_find_arg(step, "dtype");
    if (step->effect == STS_EFFECT_IN_PLACE)
        return STS_REASON_IN_PLACE;
    if (asked != NULL && asked->kind == STS_ARG_DTYPE && asked->dtype == self->result)
        return STS_REASON_ASKED;
    if (gives_indices(step, tensor))
        return STS_REASON_INDICES;
    if (self->n_operands == 0)
        return find_factory_rule(recording, step, tensor);
    if (op->explain == STS_EXPLAIN_SAME && self->operands[0].dtype != self->result)
        return STS_REASON_ASKED;
    StsPromotion promotion = {0};
    for (int i = 0; i < self->n_operands; i++)
        sts_promotion_add(&promotion, self->operands[i].tier, self->operands[i].dtype);
    StsDtype promoted = sts_promotion_result(&promotion);
    return promoted == self->result ? find_promotion_rule(self, &promotion)
                                    : find_own_rule(self, promoted);
}

StsDtypeReason sts_dtype_reason_of(const StsRecording *recording, int tensor) {
    const StsTensorRecord *record = sts_recording_get_tensor(recording, tensor);
    StsDtypeReason self = {STS_REASON_UNKNOWN, .result = record->dtype};
    if (record->step < 0 || record->step >= sts_recording_get_n_steps(recording))
        return self;
    const StsStep *step = sts_recording_get_step(recording, record->step);
    const StsOp *op = sts_step_find_op(recording, step);
    if (op == NULL || sts_step_has_parts(recording, step))
        return self;
    self.op = step->op;
    find_operands(&self, recording, step, op);
    self.rule = find_rule(&self, recording, step, op, record);
    return self;
}

/* Translators: in these sentences {dtype} stands for a name such as float32, and {op} for one such
 * as sum. Keep both as they are. */
static const char *const sentences[STS_N_REASONS] = {
    [STS_REASON_KEPT] = N_("{op} keeps the dtype that it is given, {dtype}."),
    [STS_REASON_ASKED] = N_("The call asks for {dtype}."),
    [STS_REASON_IN_PLACE] = N_("A write in place cannot change the dtype, so it stays {dtype}."),
    [STS_REASON_DATA] =
        N_("The data decide on {dtype}: Python’s ints give int64 and its floats the "
           "default dtype, while an array keeps its own."),
    [STS_REASON_ARRAY] = N_("The memory is shared, so the tensor has the array’s dtype, {dtype}."),
    [STS_REASON_DEFAULT] = N_("No dtype was asked for, so floats get the default dtype, {dtype}."),
    [STS_REASON_ARGUMENTS] =
        N_("No dtype was asked for, so the kind of the arguments decides on {dtype}."),
    [STS_REASON_HIGHER_KIND] = N_("The higher kind wins whatever the sizes, in the order bool, "
                                  "integer, float, complex; so the result is {dtype}."),
    [STS_REASON_WIDER] = N_("The operands are of one kind, so the wider dtype wins: {dtype}."),
    [STS_REASON_NEITHER_HOLDS] = N_("Neither dtype holds all values of the other, so the result is "
                                    "{dtype}, the smallest that holds both."),
    [STS_REASON_WEAK_OPERAND] =
        N_("A Python number or a 0-d tensor counts only if it is of a higher "
           "kind, so the result stays {dtype}."),
    [STS_REASON_NUMBER_KIND] = N_("The Python number is of a higher kind than the tensor, so the "
                                  "result moves up to that kind, as {dtype}."),
    [STS_REASON_ZERO_DIM_KIND] = N_("The 0-d tensor is of a higher kind than the other operand, so "
                                    "it counts after all, and the result is {dtype}."),
    [STS_REASON_TRUE_DIVISION] = N_("True division turns integers into the default dtype, {dtype}; "
                                    "// would keep them integers."),
    [STS_REASON_NEEDS_FLOAT] =
        N_("{op} can give fractions, so integers become the default dtype, {dtype}."),
    [STS_REASON_INTEGER_SUM] = N_("{op} widens bools and small integers to {dtype}, so that the "
                                  "total has room."),
    [STS_REASON_INDICES] = N_("These are positions or counts, which {op} gives as {dtype}."),
    [STS_REASON_TRUTH] = N_("{op} answers yes or no, so the result is {dtype}."),
    [STS_REASON_REAL] = N_("{op} gives real numbers, in {dtype}, the dtype of the complex parts."),
    [STS_REASON_COMPLEX] =
        N_("{op} makes {dtype} numbers, whose two parts have the input’s dtype."),
};

char *sts_dtype_reason_dup_sentence(const StsDtypeReason *self) {
    if (self->rule == STS_REASON_UNKNOWN)
        return NULL;
    g_autofree char *op = g_markup_printf_escaped("<b>%s</b>", self->op);
    g_autofree char *dtype = g_strconcat("<b>", sts_dtype_name(self->result), "</b>", NULL);
    GString *sentence = g_string_new(_(sentences[self->rule]));
    g_string_replace(sentence, "{dtype}", dtype, 0);
    g_string_replace(sentence, "{op}", op, 0);
    return g_string_free(sentence, FALSE);
}
