/* The functions of sts-failure.h that name things and write the finding. */
#include "engine/explain/diagnose/errors/sts-size-origin.h"

#include "engine/explain/diagnose/source/sts-code-text.h"

#define MAX_FIXES 5
#define LONGEST_QUOTE 56

const char *sts_failure_keep(StsFailure *self, char *text) {
    g_ptr_array_add(self->strings, text);
    return text;
}

const char *sts_failure_format(StsFailure *self, const char *format, ...) {
    char *text = NULL;
    STS_FORMAT_INTO(text, format);
    return sts_failure_keep(self, text);
}

const char *sts_failure_label(StsFailure *self, StsTensorRef tensor) {
    if (tensor == self->subject)
        return sts_failure_quote(self, self->subject_code);
    const StsModuleRecord *layer =
        sts_failure_get_module(self, sts_failure_get_maker(self, tensor));
    /* What passes between the layers of a Sequential is written nowhere. */
    if (layer != NULL && tensor->name == NULL &&
        !sts_expr_exists(sts_failure_locate(self, tensor)) &&
        sts_source_find_owner(self->source, tensor->index, NULL) == NULL)
        return sts_failure_format(self, "%s(…)", sts_failure_name_module(self, layer));
    const char *name = NULL;
    const StsModuleRecord *owner = sts_source_find_owner(self->source, tensor->index, &name);
    if (owner != NULL && owner->is_builtin)
        return sts_failure_format(self, "%s.%s", sts_failure_name_module(self, owner), name);
    return sts_failure_keep(self, sts_source_dup_label(self->source, self->step, tensor->index));
}

const char *sts_failure_shape(StsFailure *self, StsTensorRef tensor) {
    return sts_failure_keep(self, sts_format_tuple(tensor->rank, tensor->shape));
}

const char *sts_failure_quote(StsFailure *self, StsExpr expr) {
    const char *text = sts_failure_keep(self, sts_expr_dup_line(expr));
    if (text == NULL || g_utf8_strlen(text, -1) <= LONGEST_QUOTE)
        return text != NULL ? text : "";
    return sts_failure_format(
        self, "%.*s…", (int)(g_utf8_offset_to_pointer(text, LONGEST_QUOTE - 1) - text), text);
}

const char *sts_failure_name_module(StsFailure *self, const StsModuleRecord *module) {
    if (module->parent < 0)
        return module->name;
    const StsModuleRecord *parent = sts_recording_get_module(self->recording, module->parent);
    if (g_ascii_isdigit(module->name[0]))
        return sts_failure_format(self, "%s[%s]", sts_failure_name_module(self, parent),
                                  module->name);
    return parent->parent < 0 && !parent->is_builtin
               ? module->name
               : sts_failure_format(self, "%s.%s", sts_failure_name_module(self, parent),
                                    module->name);
}

const char *sts_failure_name_step(StsFailure *self, const StsStep *step) {
    const StsModuleRecord *module = sts_failure_get_module(self, step);
    StsExpr sign;
    if (module != NULL)
        return sts_failure_name_module(self, module);
    if (!step->in_library && sts_expr_split(sts_failure_get_code(self, step), NULL, &sign, NULL))
        return sts_failure_quote(self, sign);
    return sts_step_is(step, "getitem setitem") ? "[…]"
                                                : sts_failure_format(self, "%s()", step->op);
}

const char *sts_failure_spell_nn(StsFailure *self, StsExpr where) {
    return sts_failure_keep(self, sts_source_dup_module_name(where, "torch.nn"));
}

const char *sts_failure_spell_functional(StsFailure *self, StsExpr where) {
    const char *name =
        sts_failure_keep(self, sts_source_dup_module_name(where, "torch.nn.functional"));
    return strchr(name, '.') == NULL
               ? name
               : sts_failure_format(self, "%s.functional", sts_failure_spell_nn(self, where));
}

void sts_failure_entitle(StsFailure *self, const char *kind, const char *format, ...) {
    char *title = NULL;
    STS_FORMAT_INTO(title, format);
    self->finding->kind = kind;
    g_free(self->finding->title);
    self->finding->title = title;
}

static void append_sentence(char **text, char *sentence) {
    g_autofree char *earlier = *text;
    *text = earlier != NULL ? g_strconcat(earlier, " ", sentence, NULL) : g_strdup(sentence);
    g_free(sentence);
}

void sts_failure_say(StsFailure *self, const char *format, ...) {
    char *sentence = NULL;
    STS_FORMAT_INTO(sentence, format);
    append_sentence(&self->finding->message, sentence);
}

StsExhibit *sts_failure_show(StsFailure *self, StsTensorRef tensor, uint64_t marked) {
    if (self->finding->picture == STS_PICTURE_NONE)
        self->finding->picture = STS_PICTURE_SHAPES;
    return sts_finding_add_exhibit(self->finding, g_strdup(sts_failure_label(self, tensor)), tensor,
                                   marked);
}

StsExhibit *sts_failure_show_shape(StsFailure *self, const char *label, int rank,
                                   const int64_t *shape, uint64_t marked) {
    StsExhibit *exhibit = sts_finding_add_exhibit(self->finding, g_strdup(label), NULL, marked);
    exhibit->rank = MIN(rank, STS_MAX_RANK);
    memcpy(exhibit->shape, shape, exhibit->rank * sizeof *shape);
    return exhibit;
}

void sts_failure_contrast(StsFailure *self, StsSide one, StsSide other) {
    g_free(self->finding->hint);
    self->finding->hint = g_strdup_printf("%lld ≠ %lld", one.size, other.size);
    sts_failure_trace_size(self, one);
    sts_failure_trace_size(self, other);
}

void sts_trail_note(StsTrail *self, const StsStep *step, StsExpr where, const char *format, ...) {
    char *text = NULL;
    STS_FORMAT_INTO(text, format);
    StsSpan span = step != NULL && !sts_expr_exists(where) ? step->span : sts_expr_get_span(where);
    sts_trail_add_clue(self, &span, step != NULL ? step->index : -1, text);
}

StsFix *sts_failure_offer(StsFailure *self, StsExpr where, char *source, const char *format, ...) {
    if (source == NULL || self->finding->fixes->len >= MAX_FIXES ||
        g_str_equal(source, where.script->text)) {
        g_free(source);
        return NULL;
    }
    char *title = NULL;
    STS_FORMAT_INTO(title, format);
    StsSpan span = sts_expr_get_span(where);
    g_autofree char *file =
        g_path_get_basename(sts_recording_get_source(self->recording, span.file)->path);
    char *detail = span.file == 0 ? g_strdup_printf(_("Line %d."), span.line)
                                  : g_strdup_printf(_("Line %d of %s."), span.line, file);
    return sts_finding_add_fix(self->finding, title, detail, span.file, source);
}

void sts_fix_remark(StsFix *fix, const char *format, ...) {
    if (fix == NULL)
        return;
    char *sentence = NULL;
    STS_FORMAT_INTO(sentence, format);
    append_sentence(&fix->detail, sentence);
}

char *sts_edits_add(StsExpr where, char *edits, char *more) {
    if (edits == NULL || more == NULL)
        return edits != NULL ? edits : more;
    g_autofree char *earlier = edits;
    if (g_str_equal(edits, more))
        return more;
    char *both = sts_expr_combine(where, g_strdup(earlier), more);
    return both != NULL ? both : g_steal_pointer(&earlier);
}
