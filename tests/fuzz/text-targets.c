/* The targets that read text. Their callers have made it valid UTF-8, so these do too. */
#include <string.h>

#include "app/core/edit/sts-literal.h"
#include "app/core/edit/sts-subscript-text.h"
#include "app/core/import/sts-notebook.h"
#include "app/core/import/sts-paste.h"
#include "app/core/import/sts-transcript.h"
#include "app/worker/kernel/sts-kernel-log.h"
#include "app/worker/kernel/sts-kernel-signature.h"
#include "engine/explain/cells/sts-cells.h"
#include "engine/explain/cells/sts-exercises.h"
#include "engine/explain/cells/sts-prose.h"
#include "engine/explain/diagnose/source/sts-definition.h"
#include "engine/ops/numeric/sts-einsum-equation.h"
#include "tests/fuzz/fuzz-targets.h"

#define MOST_OPERANDS 6
#define MOST_EXPRESSIONS 40

static char *dup_text(GBytes *input, size_t skipped) {
    size_t length = g_bytes_get_size(input);
    if (length <= skipped)
        return g_strdup("");
    return g_utf8_make_valid((const char *)g_bytes_get_data(input, NULL) + skipped,
                             (gssize)(length - skipped));
}

static void take_text(char *text) {
    g_assert_true(text == NULL || g_utf8_validate(text, -1, NULL));
    g_free(text);
}

static void check_term(const StsEinsumTerm *term) {
    g_assert_true(term->rank >= 0 && term->rank <= STS_MAX_RANK);
    for (int dim = 0; dim < term->rank; dim++)
        g_assert_cmpint(term->labels[dim], <, STS_EINSUM_LABELS);
}

/* The input is the operands' ranks, each as the character that far after '0'; a colon; the text. */
bool fuzz_einsum(GBytes *input) {
    size_t length;
    const uint8_t *bytes = g_bytes_get_data(input, &length);
    int ranks[MOST_OPERANDS], count = 0;
    for (; count < MOST_OPERANDS && (size_t)count < length && bytes[count] != ':'; count++)
        ranks[count] = (uint8_t)(bytes[count] - '0') % (STS_MAX_RANK + 1);
    g_autofree char *text = dup_text(input, (size_t)count + 1);
    g_autoptr(GError) error = NULL;
    g_autofree StsEinsumEquation *equation = sts_einsum_equation_parse(text, count, ranks, &error);
    if (equation == NULL) {
        g_assert_true(g_utf8_validate(error->message, -1, NULL));
        return false;
    }
    check_term(&equation->result);
    for (int i = 0; i < count; i++) {
        check_term(&equation->operands[i]);
        g_assert_cmpint(equation->operands[i].rank, ==, ranks[i]);
    }
    return true;
}

bool fuzz_notebook(GBytes *input) {
    g_autofree char *json = dup_text(input, 0);
    g_autoptr(GError) error = NULL;
    char *script = sts_notebook_to_script(json, &(int){0}, &error);
    g_assert_true((script == NULL) == (error != NULL));
    take_text(script);
    return error == NULL;
}

bool fuzz_transcript(GBytes *input) {
    g_autofree char *text = dup_text(input, 0);
    take_text(sts_paste_adapt(text, ""));
    take_text(sts_paste_adapt("  x = 1\n  y = 2\n", text));
    take_text(sts_transcript_to_script(g_strdelimit(text, "\r", '\n'), "", &(int){0}));
    return sts_text_is_transcript(text);
}

static void read_cells(const char *text) {
    g_ptr_array_unref(sts_exercises_find(text));
    g_autoptr(GPtrArray) cells = sts_cells_parse(text);
    for (guint i = 0; i < cells->len; i++) {
        const StsCell *cell = cells->pdata[i];
        fuzz_take_markup(sts_prose_line_to_markup(cell->title));
        fuzz_take_markup(sts_prose_to_markup(cell->prose));
        take_text(sts_prose_unwrap(cell->prose));
        take_text(sts_prose_wrap(cell->title, 12));
    }
}

static void take_apart(StsExpr expr) {
    StsExpr left = STS_NO_EXPR, right = STS_NO_EXPR;
    sts_expr_split(expr, &left, NULL, &right);
    const StsExpr parts[] = {
        left,
        right,
        sts_expr_unwrap(expr),
        sts_expr_get_callee(expr),
        sts_expr_get_name(expr),
        sts_expr_get_receiver(expr),
        sts_expr_get_inside(expr),
        sts_expr_get_item(expr, sts_expr_count_items(expr) - 1),
        sts_expr_get_argument(expr, 1, "dim"),
        sts_expr_get_statement(expr),
        sts_expr_get_target(expr),
        sts_expr_get_next_statement(expr),
        sts_expr_find_header(expr, "for while def"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        sts_expr_get_span(parts[i]);
        sts_expr_read_int(parts[i], NULL);
        take_text(sts_expr_dup_primary(parts[i]));
    }
    take_text(sts_expr_append(expr, ".float()"));
    take_text(sts_expr_set_argument(expr, 1, "dim", "0"));
    take_text(sts_expr_insert_before(expr, "a = 1\nb = 2"));
    take_text(sts_expr_insert_after(expr, "a = 1"));
    take_text(sts_expr_enclose(expr, expr, "with torch.no_grad():"));
    take_text(sts_expr_remove_statement(expr));
}

bool fuzz_source(GBytes *input) {
    g_autofree char *text = g_strdelimit(dup_text(input, 0), "\r", '\n');
    read_cells(text);
    g_autoptr(StsScript) script = sts_script_new(text, NULL);
    for (int i = 0; i < MIN(script->n_lines, MOST_EXPRESSIONS); i++) {
        StsExpr line = sts_expr_at(script, script->lines[i].tokens);
        take_apart(line);
        take_apart(sts_expr_get_value(line));
    }
    return !script->is_broken;
}

/* What is typed into the builder: a number, or a subscript. */
bool fuzz_field(GBytes *input) {
    static const int64_t shape[] = {3, 0, INT64_MAX, 1};
    g_autofree char *text = dup_text(input, 0);
    StsTake takes[G_N_ELEMENTS(shape)];
    bool is_accepted = sts_subscript_text_parse(text, G_N_ELEMENTS(shape), shape, takes);
    if (is_accepted)
        take_text(sts_subscript_text_format(G_N_ELEMENTS(shape), shape, takes));
    static const StsDtype dtypes[] = {STS_BOOL, STS_UINT8, STS_INT64, STS_FLOAT16, STS_COMPLEX64};
    for (size_t i = 0; i < G_N_ELEMENTS(dtypes); i++) {
        char *literal = sts_literal_convert(text, dtypes[i], NULL);
        is_accepted |= literal != NULL;
        take_text(literal);
    }
    return is_accepted;
}

/* The input serves as a kernel's source, as the compiler's log and as the script around it. */
bool fuzz_kernel(GBytes *input) {
    g_autofree char *text = dup_text(input, 0);
    StsKernelSignature signature = sts_kernel_signature_read(text, "ops::scale<float>");
    bool has_parameters = signature.parameters != NULL;
    sts_kernel_signature_correct(&signature, text);
    sts_kernel_signature_clear(&signature);
    g_autoptr(GArray) complaints = sts_kernel_log_parse(text);
    for (guint i = 0; i < complaints->len; i++)
        sts_kernel_log_find_place(&g_array_index(complaints, StsComplaint, i), text, text, 0, 5,
                                  &(StsSpan){0});
    return has_parameters;
}
