#include "engine/explain/search/sts-step-query.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/sts-facts.h"
#include "engine/formats/onnx/sts-onnx-graph.h"
#include "engine/formats/tensors/sts-tensor-recording.h"
#include "engine/record/sts-network.h"

#define ANY_SIZE (-1)
#define ANY_AXES (-2)

typedef enum { NAME = 1 << 0, OP = 1 << 1, MODULE = 1 << 2, LINE = 1 << 3, SHAPE = 1 << 4 } Field;

typedef struct {
    Field fields;
    GPatternSpec *word;
    int count;
    int64_t sizes[STS_MAX_RANK]; /* or the line */
} Term;

struct StsStepQuery {
    GArray *terms;
};

static void clear_term(gpointer term) {
    g_clear_pointer(&((Term *)term)->word, g_pattern_spec_free);
}

void sts_step_query_free(StsStepQuery *self) {
    g_array_unref(self->terms);
    g_free(self);
}

static bool read_number(const char *text, int64_t *number) {
    return g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, number, NULL);
}

static bool read_sizes(const char *text, const char *separators, Term *term) {
    g_auto(GStrv) parts = g_strsplit_set(text, separators, -1);
    *term = (Term){SHAPE};
    for (int i = 0; parts[i] != NULL; i++) {
        const char *part = parts[i];
        int64_t size = ANY_SIZE;
        if (*part == '\0')
            continue;
        if (g_str_equal(part, "...") || g_str_equal(part, "…"))
            size = ANY_AXES;
        else if (!g_strv_contains((const char *[]){"*", "?", "_", "-1", NULL}, part) &&
                 !read_number(part, &size))
            return false;
        if (size == ANY_AXES && term->count > 0 && term->sizes[term->count - 1] == ANY_AXES)
            continue;
        if (term->count == STS_MAX_RANK)
            return false;
        term->sizes[term->count++] = size;
    }
    return true;
}

static bool read_word(const char *text, Term *term, GError **error) {
    static const struct {
        const char *prefix;
        Field field;
    } prefixes[] = {{"name:", NAME}, {"op:", OP}, {"module:", MODULE}, {"line:", LINE}};
    int64_t size;
    if (read_number(text, &size)) {
        *term = (Term){SHAPE, .count = 3, .sizes = {ANY_AXES, size, ANY_AXES}};
        return true;
    }
    if (strpbrk(text, "0123456789") != NULL && *text != 'x' && read_sizes(text, "x,", term))
        return true;
    *term = (Term){NAME | OP | MODULE};
    const char *word = text;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(text, prefixes[i].prefix)) {
            term->fields = prefixes[i].field;
            word += strlen(prefixes[i].prefix);
        }
    }
    if (strchr(word, ':') != NULL || (term->fields == LINE && !read_number(word, term->sizes)))
        return sts_fail(error, STS_ERROR_VALUE,
                        _("Cannot search for “%s”. Try name:x, op:add, module:attn or line:12."),
                        text);
    g_autofree char *folded = g_utf8_casefold(word, -1);
    g_autofree char *anywhere = g_strconcat("*", folded, "*", NULL);
    term->word = g_pattern_spec_new(strpbrk(word, "*?") != NULL ? folded : anywhere);
    return true;
}

StsStepQuery *sts_step_query_new(const char *text, GError **error) {
    g_autoptr(StsStepQuery) self = g_new(StsStepQuery, 1);
    self->terms = g_array_new(FALSE, FALSE, sizeof(Term));
    g_array_set_clear_func(self->terms, clear_term);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) plain = g_string_new(valid);
    g_string_replace(plain, "×", "x", 0);
    g_string_replace(plain, "\u00a0", " ", 0);
    g_string_replace(plain, "torch.Size([", "[", 0);
    for (const char *at = plain->str; *(at += strspn(at, " \t\n)]")) != '\0';) {
        bool is_shape = *at == '(' || *at == '[';
        size_t length = strcspn(at + is_shape, is_shape ? ")]" : " \t\n");
        g_autofree char *part = g_strndup(at + is_shape, length);
        at += is_shape + length;
        /* A shape that is still being typed stands for all that begin with it. */
        g_autofree char *sizes = g_strconcat(part, *at == '\0' ? ",..." : "", NULL);
        Term term;
        if (is_shape && !read_sizes(sizes, ", x", &term)) {
            sts_fail(error, STS_ERROR_VALUE,
                     _("“%s” is not a shape. Write sizes, * for any size and ... for any axes."),
                     part);
            return NULL;
        }
        if (!is_shape && !read_word(part, &term, error))
            return NULL;
        g_array_append_val(self->terms, term);
    }
    return g_steal_pointer(&self);
}

/* As a glob is matched: a miss lets the latest `...` take one more axis. */
static bool has_shape(const Term *term, const StsTensorRecord *tensor) {
    int at = 0, dots = -1, taken = 0;
    for (int dim = 0; dim < tensor->rank;) {
        if (at < term->count && term->sizes[at] == ANY_AXES) {
            dots = at++;
            taken = dim;
        } else if (at < term->count &&
                   (term->sizes[at] == ANY_SIZE || term->sizes[at] == tensor->shape[dim])) {
            at++;
            dim++;
        } else if (dots >= 0) {
            at = dots + 1;
            dim = ++taken;
        } else {
            return false;
        }
    }
    return at == term->count || (at == term->count - 1 && term->sizes[at] == ANY_AXES);
}

static bool has_word(const Term *term, const char *text) {
    g_autofree char *folded = text != NULL ? g_utf8_casefold(text, -1) : NULL;
    return folded != NULL && g_pattern_spec_match_string(term->word, folded);
}

static bool is_in_module(const Term *term, const StsRecording *recording, const StsStep *step) {
    for (int index = step->scope; index >= 0;) {
        const StsScopeRecord *scope = sts_recording_get_scope(recording, index);
        const StsModuleRecord *module =
            scope->module >= 0 ? sts_recording_get_module(recording, scope->module) : NULL;
        if (module != NULL && (has_word(term, module->class_name) ||
                               has_word(term, module->parent < 0 ? module->name : module->path)))
            return true;
        index = scope->parent;
    }
    return has_word(term, step->module_path);
}

static bool has_onnx_result(const Term *term, const StsOnnxNode *node) {
    for (int i = 0; i < (node->is_end ? 1 : node->n_outputs); i++) {
        const StsOnnxValue *value = node->outputs[i];
        int64_t shape[STS_MAX_RANK];
        if (value == NULL)
            continue;
        for (int dim = 0; dim < value->rank; dim++)
            shape[dim] =
                sts_onnx_size_is_fixed(value->shape[dim]) ? value->shape[dim].offset : ANY_SIZE;
        if (term->fields == SHAPE
                ? value->rank >= 0 &&
                      has_shape(term, &(StsTensorRecord){.rank = value->rank, .shape = shape})
                : (term->fields & NAME) && has_word(term, value->name))
            return true;
    }
    return false;
}

static bool meets(const Term *term, const StsRecording *recording, const StsStep *step) {
    if (term->fields == LINE)
        return step->span.line == term->sizes[0];
    const StsOnnxGraph *onnx = sts_recording_get_onnx(recording);
    if (onnx != NULL && has_onnx_result(term, onnx->steps->pdata[step->index]))
        return true;
    for (int i = 0; i < (step->failed ? step->n_inputs : step->n_outputs); i++) {
        int tensor = (step->failed ? step->inputs : step->outputs)[i];
        if (term->fields == SHAPE
                ? has_shape(term, sts_recording_get_tensor(recording, tensor))
                : (term->fields & NAME) && has_word(term, sts_tensor_find_name(recording, tensor)))
            return true;
    }
    return ((term->fields & OP) && has_word(term, step->op)) ||
           ((term->fields & MODULE) && is_in_module(term, recording, step));
}

bool sts_step_query_matches(const StsStepQuery *self, const StsRecording *recording, int step) {
    for (guint i = 0; i < self->terms->len; i++)
        if (!meets(&g_array_index(self->terms, Term, i), recording,
                   sts_recording_get_step(recording, step)))
            return false;
    return true;
}
