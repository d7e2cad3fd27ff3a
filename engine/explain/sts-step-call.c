#include "engine/explain/sts-step-call.h"

struct StsStepCall {
    StsCall call;
    bool is_bound; /* whether `call` needs clearing */
    const StsRecording *recording;
    int replaced;
    const StsLayout *replacement;
    GPtrArray *tensors, *blocks;
    StsArguments arguments;
    const char *names[STS_MAX_PARAMS];
    StsValue positional[STS_MAX_PARAMS], keywords[STS_MAX_PARAMS];
};

static const StsValue unfit = {STS_VALUE_OTHER, .string = "object"};

static void *hold_block(StsStepCall *self, int count, size_t size) {
    void *block = g_malloc0_n(count + 1, size);
    g_ptr_array_add(self->blocks, block);
    return block;
}

static StsTensor *hold_tensor(StsStepCall *self, const StsLayout *layout, StsDtype dtype) {
    StsTensor *tensor = sts_tensor_new_strided(layout, dtype, STS_META, NULL);
    if (tensor != NULL)
        g_ptr_array_add(self->tensors, tensor);
    return tensor;
}

static StsTensor *stand_in(StsStepCall *self, int tensor) {
    const StsTensorRecord *record = sts_recording_get_tensor(self->recording, tensor);
    if (tensor == self->replaced)
        return hold_tensor(self, self->replacement, record->dtype);
    StsLayout layout;
    sts_tensor_record_get_layout(record, &layout);
    return hold_tensor(self, &layout, record->dtype);
}

static StsIndexItem slice_item(const StsArg *slice) {
    StsIndexItem item = {STS_INDEX_SLICE, .step = 1};
    int64_t *fields[] = {&item.start, &item.stop, &item.step};
    bool given[3] = {false};
    for (int i = 0; i < MIN(slice->count, 3); i++) {
        given[i] = slice->items[i].kind == STS_ARG_SCALAR;
        if (given[i])
            *fields[i] = slice->items[i].scalar.integer;
    }
    item.has_start = given[0];
    item.has_stop = given[1];
    return item;
}

static bool fill_index_item(StsStepCall *self, const StsArg *arg, StsIndexItem *item) {
    *item = (StsIndexItem){.step = 1};
    switch (arg->kind) {
    case STS_ARG_SCALAR:
        item->kind = arg->scalar.kind == STS_KIND_BOOL ? STS_INDEX_BOOL : STS_INDEX_INT;
        item->start = arg->scalar.integer;
        return true;
    case STS_ARG_SLICE:
        *item = slice_item(arg);
        return true;
    case STS_ARG_NONE:
        item->kind = STS_INDEX_NEW_AXIS;
        return true;
    case STS_ARG_ELLIPSIS:
        item->kind = STS_INDEX_ELLIPSIS;
        return true;
    case STS_ARG_TENSOR:
        item->kind = STS_INDEX_TENSOR;
        item->tensor = stand_in(self, arg->tensor);
        return item->tensor != NULL;
    default:
        return false;
    }
}

static StsValue subscript_value(StsStepCall *self, const StsArg *list) {
    StsIndexItem *items = hold_block(self, list->count, sizeof *items);
    for (int i = 0; i < list->count; i++)
        if (!fill_index_item(self, &list->items[i], &items[i]))
            return unfit;
    return STS_INDEX(list->count, items);
}

static StsValue tensors_value(StsStepCall *self, const StsArg *list) {
    StsTensor **tensors = hold_block(self, list->count, sizeof(StsTensor *));
    for (int i = 0; i < list->count; i++) {
        if (list->items[i].kind == STS_ARG_TENSOR)
            tensors[i] = stand_in(self, list->items[i].tensor);
        if (tensors[i] == NULL)
            return unfit;
    }
    return STS_TENSORS(list->count, tensors);
}

static StsValue ints_value(StsStepCall *self, const StsArg *list) {
    int64_t *ints = hold_block(self, list->count, sizeof *ints);
    for (int i = 0; i < list->count; i++) {
        if (list->items[i].kind != STS_ARG_SCALAR)
            return unfit;
        ints[i] = list->items[i].scalar.integer;
    }
    return STS_INTS(list->count, ints);
}

/* A recording keeps neither Python data nor generators. */
static StsValue other_value(StsStepCall *self, const StsParam *param) {
    if (param->type != STS_PARAM_DATA)
        return param->type == STS_PARAM_LAYOUT ? (StsValue){STS_VALUE_STRIDED} : STS_NONE;
    StsTensor *data = hold_tensor(self, &(StsLayout){0}, STS_FLOAT32);
    return data != NULL ? (StsValue){STS_VALUE_DATA, .tensor = data} : unfit;
}

static StsValue value_of(StsStepCall *self, const StsArg *arg, const StsParam *param) {
    switch (arg->kind) {
    case STS_ARG_NONE:
        return STS_NONE;
    case STS_ARG_SCALAR:
        return STS_SCALAR(arg->scalar);
    case STS_ARG_TENSOR: {
        StsTensor *tensor = stand_in(self, arg->tensor);
        return tensor != NULL ? STS_TENSOR(tensor) : unfit;
    }
    case STS_ARG_LIST:
        if (param->type == STS_PARAM_INDEX)
            return subscript_value(self, arg);
        return param->type == STS_PARAM_TENSOR ? tensors_value(self, arg) : ints_value(self, arg);
    case STS_ARG_STRING:
        return STS_STRING(arg->string);
    case STS_ARG_DTYPE:
        return STS_DTYPE(arg->dtype);
    case STS_ARG_DEVICE:
        /* Whatever the step named, running it again must allocate nothing. */
        return STS_DEVICE(STS_META);
    case STS_ARG_FORMAT:
        return STS_FORMAT(arg->format);
    case STS_ARG_OTHER:
        return param->choices != NULL ? STS_FORM(arg->string) : other_value(self, param);
    default:
        return unfit;
    }
}

static bool is_out(const StsArg *arg) { return g_strcmp0(arg->name, "out") == 0; }

/* Only the first parameter goes by position: names are what tell overloads apart. */
static bool gather_arguments(StsStepCall *self, const StsStep *step, const StsSchema *schema) {
    StsArguments *arguments = &self->arguments;
    *arguments = (StsArguments){self->positional, 0, self->names, self->keywords, 0, false};
    for (int i = 0; i < step->n_args; i++) {
        const StsArg *arg = &step->args[i];
        if (is_out(arg))
            continue;
        int position = arg->name != NULL ? sts_schema_find_param(schema, arg->name) : -1;
        if (position < 0 || arguments->n_keywords == STS_MAX_PARAMS)
            return false;
        StsValue value = value_of(self, arg, &schema->params[position]);
        if (position == 0 && value.kind == STS_VALUE_TENSOR) {
            self->positional[0] = value;
            arguments->n_positional = 1;
            arguments->as_method = schema->is_method;
        } else {
            self->names[arguments->n_keywords] = arg->name;
            self->keywords[arguments->n_keywords++] = value;
        }
    }
    return true;
}

StsStepCall *sts_step_call_new_with_layout(const StsRecording *recording, const StsStep *step,
                                           int tensor, const StsLayout *layout) {
    const StsOpEntry *entry = sts_op_table_lookup(step->op);
    /* That op has no shape rule apart from its work, which may create the file that it names. */
    if (entry == NULL || g_str_equal(entry->name, "from_file"))
        return NULL;
    g_autoptr(StsStepCall) self = g_new0(StsStepCall, 1);
    self->recording = recording;
    self->replaced = tensor;
    self->replacement = layout;
    self->tensors = g_ptr_array_new_with_free_func((GDestroyNotify)sts_tensor_unref);
    self->blocks = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < entry->n_schemas; i++) {
        if (!gather_arguments(self, step, entry->schemas[i]))
            continue;
        self->is_bound = sts_call_bind(&self->call, entry, &self->arguments);
        if (self->is_bound)
            return g_steal_pointer(&self);
        sts_call_clear(&self->call);
    }
    return NULL;
}

StsStepCall *sts_step_call_new(const StsRecording *recording, const StsStep *step) {
    return sts_step_call_new_with_layout(recording, step, -1, NULL);
}

void sts_step_call_free(StsStepCall *self) {
    if (self->is_bound)
        sts_call_clear(&self->call);
    g_ptr_array_unref(self->tensors);
    g_ptr_array_unref(self->blocks);
    g_free(self);
}

StsCall *sts_step_call_get(StsStepCall *self) { return &self->call; }

const StsOp *sts_step_find_op(const StsRecording *recording, const StsStep *step) {
    const StsOpEntry *entry = sts_op_table_lookup(step->op);
    if (entry == NULL)
        return NULL;
    g_autoptr(StsStepCall) call = entry->n_schemas > 1 ? sts_step_call_new(recording, step) : NULL;
    const StsSchema *schema = call != NULL ? call->call.schema : NULL;
    return (schema != NULL ? schema : entry->schemas[0])->op;
}

int sts_step_count_operands(const StsStep *step) {
    if (step->n_args == 0 || !is_out(&step->args[step->n_args - 1]))
        return step->n_inputs;
    const StsArg *out = &step->args[step->n_args - 1];
    int n_targets = out->kind == STS_ARG_LIST ? out->count : out->kind == STS_ARG_TENSOR;
    return MAX(step->n_inputs - n_targets, 0);
}
