/* The words, exhibits and fixes that several rules of this folder use. */
#include "engine/explain/diagnose/state/sts-state-private.h"

#include <inttypes.h>
#include <math.h>

#include "engine/explain/sts-facts.h"

#define LONGEST_CODE 40
#define MAX_OPERANDS 2

char *sts_state_dup_code(const StsState *self, const StsStep *step) {
    g_autofree char *code = sts_expr_dup_line(sts_state_find_code(self, step));
    bool is_short = code != NULL && g_utf8_strlen(code, -1) <= LONGEST_CODE;
    return is_short ? g_steal_pointer(&code) : g_strdup(step->op);
}

StsValueText sts_value_text(StsScalar value) {
    StsValueText number = {"NaN"};
    if (value.kind <= STS_KIND_INT)
        g_snprintf(number.text, sizeof number.text, "%" PRId64, value.integer);
    else if (!isnan(value.real))
        g_ascii_formatd(number.text, sizeof number.text, "%.5g", value.real + 0.0);
    return number;
}

static bool is_elementwise(const StsStep *step) {
    return step->n_outputs > 0 &&
           (sts_step_get_kind(step) == STS_EXPLAIN_BROADCAST || step->effect == STS_EFFECT_COPY);
}

static bool is_repeated_operand(const StsStep *step, int position) {
    return position > 0 && step->inputs[position] == step->inputs[0];
}

char *sts_state_dup_operands(const StsState *self, const StsStep *step, int64_t element) {
    char *labels[MAX_OPERANDS] = {NULL}, *text = NULL;
    StsValueText values[MAX_OPERANDS];
    int count = 0;
    for (int i = 0; is_elementwise(step) && i < MIN(step->n_inputs, MAX_OPERANDS); i++) {
        StsElements elements;
        int64_t behind = sts_element_behind(sts_state_get_input(self, step, i),
                                            sts_state_get_output(self, step, 0), element);
        if (behind < 0 || is_repeated_operand(step, i) ||
            !sts_elements_init(&elements, self->recording, step->inputs[i], step->index - 1))
            continue;
        values[count] = sts_value_text(sts_elements_get(&elements, behind));
        labels[count++] = sts_source_dup_label(self->source, step, step->inputs[i]);
    }
    if (count == 1)
        /* Translators: a tensor's name, then the value of one of its elements. */
        text = g_strdup_printf(C_("an element's value", "%s is %s"), labels[0], values[0].text);
    else if (count == 2)
        /* Translators: two tensors' names, each with the value of one of its elements. */
        text = g_strdup_printf(_("%s is %s and %s is %s"), labels[0], values[0].text, labels[1],
                               values[1].text);
    g_free(labels[0]);
    g_free(labels[1]);
    return text;
}

static void show(StsFinding *finding, char *label, const StsTensorRecord *tensor, int step,
                 int64_t element) {
    StsExhibit *exhibit = sts_finding_add_exhibit(finding, label, tensor, 0);
    exhibit->step = step;
    exhibit->element = element;
    exhibit->note = g_strdup(sts_dtype_name(tensor->dtype));
}

static const char *find_symbol(const StsStep *step) {
    static const struct {
        const char *ops, *symbol;
    } symbols[] = {{"add", "+"},
                   {"sub subtract", "−"},
                   {"mul multiply", "×"},
                   {"div divide true_divide", "÷"},
                   {"matmul mm bmm mv dot", "@"}};
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        if (sts_step_is(step, symbols[i].ops))
            return symbols[i].symbol;
    return NULL;
}

void sts_state_show_values(const StsState *self, StsFinding *finding, const StsStep *step,
                           int result, int64_t element) {
    const StsTensorRecord *output = sts_state_get_tensor(self, result);
    finding->picture = STS_PICTURE_VALUES;
    finding->symbol = step->n_inputs == MAX_OPERANDS ? find_symbol(step) : NULL;
    for (int i = 0; i < MIN(sts_step_count_operands(step), MAX_OPERANDS); i++) {
        const StsTensorRecord *input = sts_state_get_input(self, step, i);
        bool lines_up = is_elementwise(step) || sts_records_share_shape(input, output);
        show(finding,
             step->node >= 0 ? g_strdup(_("gradient in"))
                             : sts_source_dup_label(self->source, step, input->index),
             input, step->index - 1, lines_up ? sts_element_behind(input, output, element) : -1);
    }
    show(finding,
         step->node >= 0 ? g_strdup(_("gradient out"))
                         : sts_tensor_dup_display_name(self->recording, result),
         output, step->index, element);
}

void sts_offer_fix(StsFinding *finding, const char *title, const char *detail, StsExpr where,
                   char *source) {
    if (source != NULL)
        sts_finding_add_fix(finding, g_strdup(title), g_strdup(detail), sts_expr_get_file(where),
                            source);
}

char *sts_expr_spell_out(StsExpr code, const char *method) {
    StsExpr left, sign, right;
    if (!sts_expr_split(code, &left, &sign, &right) || !sts_expr_is_name(left))
        return NULL;
    g_autofree char *name = sts_expr_dup_text(left), *symbol = sts_expr_dup_text(sign);
    g_autofree char *value =
        right.end - right.first == 1 ? sts_expr_dup_text(right) : sts_expr_dup_primary(right);
    return sts_expr_replace(code, "%s = %s%s %.*s %s", name, name, method, (int)strlen(symbol) - 1,
                            symbol, value);
}

void sts_state_offer_cast(const StsState *self, StsFinding *finding, const StsStep *step,
                          StsDtype dtype, const char *method, const char *title) {
    StsExpr code = sts_state_find_code(self, step), cast[MAX_OPERANDS] = {STS_NO_EXPR};
    if (step->effect == STS_EFFECT_IN_PLACE) {
        sts_offer_fix(finding, title, NULL, code, sts_expr_spell_out(code, method));
        return;
    }
    if (step->in_library)
        return;
    /* Elementwise ops promote the other operand, if it has an axis no more than this one has. */
    int wanted = is_elementwise(step) ? 1 : MAX_OPERANDS, count = 0;
    for (int i = 0; i < step->n_args && count < wanted; i++) {
        const StsArg *arg = &step->args[i];
        if (arg->kind == STS_ARG_TENSOR &&
            sts_state_get_tensor(self, arg->tensor)->dtype == dtype &&
            (wanted > 1 || sts_state_get_tensor(self, arg->tensor)->rank > 0 ||
             sts_state_get_output(self, step, 0)->rank == 0))
            cast[count++] = sts_source_find_argument(self->source, step, arg->name);
    }
    char *source = sts_expr_append(cast[0], "%s", method);
    if (count > 1)
        source = sts_expr_combine(code, source, sts_expr_append(cast[1], "%s", method));
    sts_offer_fix(finding, title, NULL, code, source);
}
