#include "engine/explain/model/sts-model-captions.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/model/sts-gradients.h"
#include "engine/explain/model/sts-modules.h"
#include "engine/explain/profile/sts-units.h"
#include "engine/explain/sts-facts.h"

char *sts_fold_dup_name(const StsRecording *recording, const StsFold *fold) {
    if (fold->kind == STS_FOLD_LAYER && fold->scope->module >= 0)
        return sts_module_dup_full_name(recording, fold->scope->module);
    const char *const names[] = {
        [STS_FOLD_LAYER] = _("Layer"),
        [STS_FOLD_BACKWARD] = _("Backward pass"),
        [STS_FOLD_UPDATE] = _("Update"),
        [STS_FOLD_SETUP] = _("Initialisation"),
        [STS_FOLD_CLIPPING] = _("Gradient clipping"),
    };
    return g_strdup(names[fold->kind]);
}

static char *dup_shape(const StsRecording *recording, int index) {
    const StsTensorRecord *tensor = sts_recording_get_tensor(recording, index);
    GString *text = g_string_new(sts_sizes_text(tensor->rank, tensor->shape).text);
    g_string_replace(text, " ", "\u00a0", 0);
    return g_string_free(text, FALSE);
}

static char *describe_layer(const StsRecording *recording, const StsFold *fold) {
    const StsScopeRecord *scope = fold->scope;
    g_autofree char *name = sts_fold_dup_name(recording, fold);
    g_autofree char *who = scope->module >= 0
                               ? g_markup_printf_escaped(
                                     "<b>%s</b> (%s)", name,
                                     sts_recording_get_module(recording, scope->module)->class_name)
                               : g_markup_escape_text(name, -1);
    if (scope->failed)
        return g_strdup_printf(_("%s failed, so this step has no result."), who);
    if (scope->n_inputs == 0 || scope->n_outputs == 0)
        return g_strdup_printf(_("%s ran here."), who);
    g_autofree char *input = dup_shape(recording, scope->inputs[0]);
    g_autofree char *output = dup_shape(recording, scope->outputs[0]);
    if (g_str_equal(input, output))
        /* Translators: a layer, then a shape. */
        return g_strdup_printf(_("%s keeps the shape %s."), who, output);
    /* Translators: a layer, then two shapes. */
    return g_strdup_printf(_("%s turns %s into %s."), who, input, output);
}

static char *describe_backward(const StsRecording *recording, const StsFold *fold) {
    int n_nodes = 0, n_leaves = 0;
    for (int i = fold->first_step; i < fold->end_step; i++) {
        int node = sts_recording_get_step(recording, i)->node;
        n_nodes += node >= 0;
        n_leaves += node >= 0 && sts_recording_get_node(recording, node)->leaf >= 0;
    }
    g_autofree char *run = g_strdup_printf(
        ngettext("The <b>backward pass</b> runs %d node, from the result to the inputs.",
                 "The <b>backward pass</b> runs %d nodes, from the result to the inputs.", n_nodes),
        n_nodes);
    if (n_leaves == 0)
        return g_steal_pointer(&run);
    g_autofree char *filled =
        g_strdup_printf(ngettext("It adds to the .grad of %d tensor.",
                                 "It adds to the .grad of %d tensors.", n_leaves),
                        n_leaves);
    return g_strdup_printf(C_("sentences", "%s %s"), run, filled);
}

char *sts_caption_fold(const StsRecording *recording, const StsFold *fold) {
    switch (fold->kind) {
    case STS_FOLD_LAYER:
        return describe_layer(recording, fold);
    case STS_FOLD_BACKWARD:
        return describe_backward(recording, fold);
    case STS_FOLD_UPDATE:
        return g_strdup(
            _("The <b>optimizer</b> moves each parameter against its gradient, in place."));
    case STS_FOLD_CLIPPING:
        return g_strdup(_("<b>Clipping</b> shrinks the gradients in place if they are too large."));
    default:
        return g_strdup(_("The <b>parameters</b> are made and given their first values."));
    }
}

char *sts_caption_node(const StsRecording *recording, const StsStep *step) {
    const StsNodeRecord *node = sts_recording_get_node(recording, step->node);
    int result = sts_node_find_result(recording, step->node, 0);
    g_autofree char *name = result >= 0 ? sts_tensor_dup_display_name(recording, result) : NULL;
    if (node->leaf >= 0 && step->effect == STS_EFFECT_IN_PLACE)
        return g_markup_printf_escaped(
            _("The gradient reaches <b>%s</b> and is added to the .grad that was there."), name);
    if (node->leaf >= 0)
        return g_markup_printf_escaped(_("The gradient reaches <b>%s</b> and becomes its .grad."),
                                       name);
    if (name == NULL)
        return g_markup_printf_escaped(
            _("<b>%s</b> turns the gradient that arrives into those of its inputs."), node->name);
    return g_markup_printf_escaped(
        _("<b>%s</b> turns the gradient of %s into those of its inputs, by the chain rule."),
        node->name, name);
}
