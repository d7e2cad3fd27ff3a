#include "engine/ops/sts-compound-call.h"

#include <glib/gi18n-lib.h>

#include "engine/ops/autograd/sts-gradient.h"
#include "engine/ops/quantized/sts-quantized.h"
#include "engine/ops/sparse/sts-entries.h"
#include "engine/ops/sts-call-private.h"

const StsOpFamily *const sts_compound_families[] = {
    &sts_sparse_make_family,       &sts_sparse_parts_family,
    &sts_sparse_arithmetic_family, &sts_sparse_product_family,
    &sts_sparse_update_family,     &sts_quantize_family,
    &sts_quantized_product_family, NULL};

typedef struct {
    StsTensor *sparse, *quantized;
} Found;

static void note_compound(StsTensor *tensor, void *user_data) {
    Found *found = user_data;
    StsTensor **place = sts_tensor_is_sparse(tensor) ? &found->sparse : &found->quantized;
    if (*place == NULL && sts_tensor_get_compound(tensor) != NULL)
        *place = tensor;
}

StsTensor *sts_call_find_compound(const StsCall *call) {
    Found found = {0};
    sts_call_foreach_input(call, note_compound, &found);
    return found.sparse != NULL ? found.sparse : found.quantized;
}

static void index_forms(GHashTable *table, const StsCompoundForm *forms) {
    for (; forms->names != NULL; forms++) {
        g_auto(GStrv) names = g_strsplit(forms->names, " ", -1);
        for (char **name = names; *name != NULL; name++)
            g_hash_table_insert(table, (void *)g_intern_string(*name), (void *)forms);
    }
}

/* Returns: (nullable) */
static const StsCompoundForm *find_form(const char *name, bool is_sparse) {
    static GHashTable *sparse, *quantized;
    if (g_once_init_enter(&sparse)) {
        GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
        index_forms(table, sts_sparse_arithmetic_forms);
        index_forms(table, sts_sparse_product_forms);
        index_forms(table, sts_sparse_shape_forms);
        index_forms(table, sts_sparse_update_forms);
        quantized = g_hash_table_new(g_str_hash, g_str_equal);
        index_forms(quantized, sts_quantized_forms);
        g_once_init_leave(&sparse, table);
    }
    return g_hash_table_lookup(is_sparse ? sparse : quantized, name);
}

gboolean sts_call_refuse_compound(StsCall *call) {
    const StsTensor *tensor = sts_call_find_compound(call);
    const StsForm form = sts_tensor_get_compound(tensor)->encoding.form;
    /* PyTorch has no kernel for most of these, and turns the others away by a check. */
    const bool is_checked =
        sts_form_is_sparse(form) &&
        (sts_call_is_named(call, "reshape") || sts_call_is_named(call, "contiguous") ||
         sts_call_is_named(call, "expand") ||
         (form != STS_FORM_COO && call->op->explain == STS_EXPLAIN_BROADCAST));
    return sts_tensor_check_dense(tensor, call->entry->name,
                                  is_checked ? STS_ERROR_INVALID : STS_ERROR_NOT_IMPLEMENTED,
                                  &call->error);
}

/* The node that made the result gets the name that the op's one node has in PyTorch. */
static gboolean compose_from_parts(StsCall *call) {
    const StsCompoundForm *form = call->op->data;
    const uint64_t newest_input = sts_call_find_compound(call)->id;
    if (!form->compose(call) || call->results.count != 1)
        return call->error == NULL;
    StsTensor *result = call->results.items[0];
    if (result->grad_fn != NULL && result->id > newest_input) {
        g_autofree char *name = g_strconcat(call->schema->name, "Backward0", NULL);
        name[0] = g_ascii_toupper(name[0]);
        sts_grad_rename(result, g_intern_string(name));
    }
    return TRUE;
}

gboolean sts_call_choose_form(StsCall *call, StsOp *op) {
    *op = *call->op;
    if (op->flags & STS_OP_TAKES_COMPOUNDS)
        return TRUE;
    Found found = {0};
    sts_call_foreach_input(call, note_compound, &found);
    const StsCompoundForm *form = found.sparse == NULL || found.quantized == NULL
                                      ? find_form(call->schema->name, found.sparse != NULL)
                                      : NULL;
    if (form == NULL)
        return sts_call_refuse_compound(call);
    if (form->compose == NULL)
        return TRUE;
    op->kernel = NULL;
    op->compose = form->keeps_gradient ? form->compose : compose_from_parts;
    op->grad = form->keeps_gradient ? op->grad : NULL;
    op->data = form;
    return TRUE;
}

static void find_shared_part(StsTensor *input, void *user_data) {
    const StsStorage **sought = user_data;
    const StsCompound *compound = sts_tensor_get_compound(input);
    for (int part = 0; compound != NULL && part < STS_MAX_PARTS; part++)
        if (compound->parts[part] != NULL && compound->parts[part]->storage == *sought)
            *sought = NULL;
}

StsEffect sts_call_find_compound_effect(const StsCall *call) {
    if (call->effect == STS_EFFECT_IN_PLACE || call->results.count == 0)
        return call->effect;
    const StsStorage *sought = sts_tensor_get_stored(call->results.items[0])->storage;
    sts_call_foreach_input(call, find_shared_part, &sought);
    return sought == NULL ? STS_EFFECT_VIEW : call->effect;
}

gboolean sts_call_write_compound(StsCall *call, StsTensor *target, const StsTensor *result) {
    const StsCompound *own = sts_tensor_get_compound(target);
    const StsCompound *other = sts_tensor_get_compound(result);
    if (other == NULL || other->encoding.form != own->encoding.form ||
        result->dtype != target->dtype)
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("the result of %s() has another layout or dtype than this %s "
                               "tensor; use the form that makes a new tensor"),
                             call->entry->name, sts_form_name(own->encoding.form));
    return sts_tensor_assign_compound(target, result, &call->error);
}

StsTensor *sts_call_rerun(StsCall *call, StsTensor *(*replace)(StsCall *, StsTensor *),
                          StsValue *results) {
    StsValue args[STS_MAX_PARAMS];
    for (int place = 0; place < call->schema->n_params; place++) {
        StsValue *arg = &args[place];
        *arg = call->args[place];
        if (arg->kind == STS_VALUE_TENSOR) {
            arg->tensor = replace(call, arg->tensor);
        } else if (arg->kind == STS_VALUE_TENSORS) {
            StsTensor **tensors = sts_call_alloc(call, (size_t)arg->count * sizeof(void *));
            for (int i = 0; i < arg->count; i++)
                tensors[i] = replace(call, arg->tensors[i]);
            arg->tensors = tensors;
        }
    }
    return sts_call_nested(call, call->schema->name, args, call->schema->n_params, results);
}

StsTensor *sts_call_rerun_on(StsCall *call, StsTensor *tensor, StsValue *results) {
    StsValue args[STS_MAX_PARAMS] = {STS_TENSOR(tensor)};
    for (int place = 1; place < call->schema->n_params; place++)
        args[place] = call->args[place];
    return sts_call_nested(call, call->schema->name, args, call->schema->n_params, results);
}

static StsTensor *outline(StsCall *call, StsTensor *tensor) {
    return sts_call_hold(
        call, sts_tensor_new(tensor->rank, tensor->shape, tensor->dtype, STS_META, &call->error));
}

StsTensor *sts_call_check_as_dense(StsCall *call) { return sts_call_rerun(call, outline, NULL); }

StsTensor *sts_call_new_compound(StsCall *call, const StsCompound *model, int rank,
                                 const int64_t *shape) {
    return call->error == NULL
               ? sts_call_hold(call, sts_tensor_new_compound(model, rank, shape, &call->error))
               : NULL;
}

StsTensor *sts_call_convert_parts(StsCall *call, StsTensor *stored) {
    StsTensor *input = call->args[0].tensor;
    const StsCompound *own = sts_tensor_get_compound(input);
    if (stored == NULL || stored == own->parts[STS_PART_STORED])
        return stored != NULL ? input : NULL;
    StsCompound converted = {own->encoding, {stored}};
    for (int part = 1; part < sts_encoding_count_parts(&own->encoding); part++)
        converted.parts[part] =
            STS_DO(call, "to", STS_TENSOR(own->parts[part]),
                   STS_DEVICE(sts_tensor_get_device(stored)), STS_NONE, STS_NONE, STS_FLAG(true));
    return sts_call_new_compound(call, &converted, input->rank, input->shape);
}

StsTensor *sts_call_share_part(StsCall *call, const StsTensor *part) {
    return sts_call_hold(call, sts_tensor_new_alias(part));
}
