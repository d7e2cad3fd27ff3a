/* A sparse or quantized tensor where the call needs another kind. */
#include "engine/explain/diagnose/errors/sts-failure.h"
#include "engine/record/sts-parts.h"

/* Our messages name the method to call, in any language, and PyTorch's name the kind of tensor. */
static bool mentions(const StsFailure *self, const char *const *words) {
    g_autofree char *message = g_ascii_strdown(self->error->message, -1);
    for (; *words != NULL; words++)
        if (strstr(message, *words) != NULL)
            return true;
    return false;
}

/* Appends @method to each operand that has parts. */
static void offer_method(StsFailure *self, const char *method, const char *title) {
    char *edits = NULL;
    StsExpr first = {0};
    for (int i = 0; i < self->step->n_inputs; i++) {
        StsTensorRef tensor = sts_failure_get_input(self, self->step, i);
        StsExpr use = sts_failure_get_use(self, tensor);
        if (sts_recording_get_parts(self->recording, tensor->index) == NULL ||
            !sts_expr_exists(use))
            continue;
        first = sts_expr_or(first, use);
        edits = sts_edits_add(first, edits, sts_expr_append(use, ".%s()", method));
    }
    sts_failure_offer(self, first, edits, "%s", title);
}

static void explain_uncoalesced(StsFailure *self, StsTensorRef tensor) {
    const char *label = sts_failure_label(self, tensor);
    sts_failure_entitle(self, "uncoalesced", _("%s is not coalesced"), label);
    sts_failure_say(self,
                    _("The entries of %s may be in any order, and several may share a cell. %s "
                      "needs them sorted and added up."),
                    label, sts_failure_name_step(self, self->step));
    self->finding->hint = g_strdup(_("not coalesced"));
    offer_method(self, "coalesce", _("Coalesce it first"));
}

static void explain_refusal(StsFailure *self, StsTensorRef tensor, StsForm form) {
    const char *label = sts_failure_label(self, tensor);
    const bool is_sparse = sts_form_is_sparse(form);
    sts_failure_entitle(self, is_sparse ? "sparse-operand" : "quantized-operand",
                        /* Translators: an operation, and a layout or dtype such as "qint8". */
                        _("%s does not take this %s tensor"),
                        sts_failure_name_step(self, self->step), sts_form_name(form));
    if (is_sparse)
        sts_failure_say(self,
                        _("%s stores only its entries and has no strides. Few operations work on "
                          "that, and which ones depends on the layout and the other operands."),
                        label);
    else
        sts_failure_say(self,
                        _("%s stores integers that stand for floats. They can be moved and "
                          "compared, but most arithmetic needs the floats."),
                        label);
    if (sts_failure_is(self, STS_ERROR_NOT_IMPLEMENTED, NULL))
        sts_failure_say(self, _("PyTorch takes a few more such calls than Stridescope’s own torch; "
                                "“stridescope record” tells whether this is one."));
    self->finding->hint = g_strdup(sts_form_name(form));
    offer_method(self, is_sparse ? "to_dense" : "dequantize",
                 is_sparse ? _("Make it dense first") : _("Dequantize it first"));
}

bool sts_explain_compound(StsFailure *self) {
    for (int i = 0; i < self->step->n_inputs; i++) {
        StsTensorRef tensor = sts_failure_get_input(self, self->step, i);
        const StsPartsRecord *parts = sts_recording_get_parts(self->recording, tensor->index);
        if (parts == NULL)
            continue;
        const StsForm form = parts->encoding.form;
        if (form == STS_FORM_COO && mentions(self, (const char *[]){"coalesce", NULL}))
            explain_uncoalesced(self, tensor);
        else if (mentions(self, (const char *[]){"sparse", "to_dense", "quantize", "qint", "quint",
                                                 NULL}))
            explain_refusal(self, tensor, form);
        else if (self->has_verdict && self->verdict != STS_ERROR_INVALID &&
                 self->verdict != STS_ERROR_NOT_IMPLEMENTED)
            return false;
        else
            return sts_explain_other(self);
        sts_failure_show(self, tensor, 0);
        self->finding->picture = STS_PICTURE_SHAPES;
        return true;
    }
    /* PyTorch too calls it "not implemented" when a dense tensor is asked for its parts. */
    return mentions(self, (const char *[]){"to_sparse()", "quantize_per_tensor()", NULL}) &&
           sts_failure_is(self, STS_ERROR_NOT_IMPLEMENTED, NULL) && sts_explain_other(self);
}
