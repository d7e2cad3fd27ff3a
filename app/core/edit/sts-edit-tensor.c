/* Adding a tensor to a script, reading one back into the form, and changing it. */
#include <glib/gi18n-lib.h>
#include <string.h>

#include "app/core/edit/sts-axis-comment.h"
#include "app/core/edit/sts-literal.h"
#include "app/core/edit/sts-place.h"
#include "app/core/edit/sts-sizes.h"

static gboolean list_names(const StsTensorSpec *spec, char **names, GError **error) {
    for (int i = 0; i < spec->rank; i++) {
        names[i] = spec->axes[i].name != NULL ? spec->axes[i].name : "";
        if (!sts_axis_comment_check_name(names[i], error))
            return FALSE;
    }
    names[spec->rank] = NULL;
    return TRUE;
}

StsEdit *sts_edit_add_tensor(const StsScript *script, const StsTensorSpec *spec, GError **error) {
    char *names[STS_MAX_RANK + 1];
    if (!sts_edit_check_name(script, spec->name, error) || !list_names(spec, names, error))
        return NULL;
    g_autofree char *statement = sts_tensor_spec_write(spec, error);
    if (statement == NULL)
        return NULL;
    g_autofree char *comment = sts_axis_comment_format(names);
    g_autofree char *code = g_strconcat(statement, comment, NULL);
    return sts_place_append(script, code, error);
}

/* Moves @token past a comma that only ends a list. */
static int skip_trailing_comma(const StsScript *script, int token) {
    return token +
           (sts_script_is(script, token, ",") && sts_script_is_any(script, token + 1, ") ]"));
}

static bool is_same_token(const StsScript *a, int in_a, const StsScript *b, int in_b) {
    g_autofree char *left = sts_script_dup_text(a, (StsRange){in_a, in_a + 1});
    g_autofree char *right = sts_script_dup_text(b, (StsRange){in_b, in_b + 1});
    if (a->tokens[in_a].kind == STS_TOKEN_NUMBER && b->tokens[in_b].kind == STS_TOKEN_NUMBER)
        return g_ascii_strtod(left, NULL) == g_ascii_strtod(right, NULL);
    return g_str_equal(g_strdelimit(left, "'", '"'), g_strdelimit(right, "'", '"'));
}

/* Whether @spec is written as @line is, but for spacing, quotes and the spelling of numbers. */
static bool writes_line(const StsTensorSpec *spec, const StsScript *script, int line) {
    g_autofree char *code = sts_tensor_spec_write(spec, NULL);
    if (code == NULL)
        return false;
    g_autoptr(StsScript) written = sts_script_new(code, NULL);
    StsRange range = script->lines[line].tokens;
    int i = 0, j = range.first;
    while (i < written->n_tokens && j < range.end && is_same_token(written, i, script, j)) {
        i = skip_trailing_comma(written, i + 1);
        j = skip_trailing_comma(script, j + 1);
    }
    return i == written->n_tokens && j == range.end;
}

/* Fills in what the first call of @line says, where the recording does not. */
static void read_source(StsTensorSpec *spec, const StsScript *script, const StsStep *source) {
    int open = sts_script_find_call(script, source);
    if (open < 0)
        return;
    g_autoptr(GArray) arguments = sts_script_split(script, sts_script_inside(script, open));
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    StsLayout shape, wanted;
    if (g_str_equal(source->op, "from_file") && source->args[0].kind == STS_ARG_STRING)
        spec->path = g_strdup(source->args[0].string);
    else if (g_str_equal(source->op, "tensor") && arguments->len > 0 &&
             sts_literal_read_nested(script, g_array_index(arguments, StsRange, 0), &shape,
                                     values) &&
             sts_tensor_spec_get_layout(spec, &wanted, NULL) &&
             sts_shape_equal(shape.rank, shape.shape, wanted.rank, wanted.shape))
        spec->values = g_steal_pointer(&values);
}

static void read_order(StsTensorSpec *spec, const StsStep *last) {
    const StsArg *format = sts_step_find_arg(last, "memory_format");
    if (format != NULL && format->kind == STS_ARG_FORMAT)
        sts_tensor_spec_set_format(spec, format->format);
    if (!g_str_equal(last->op, "permute") || last->n_args != 2 || last->args[1].count != spec->rank)
        return;
    int order[STS_MAX_RANK] = {0};
    for (int i = 0; i < spec->rank; i++) {
        int dim = 0;
        if (!sts_wrap_dim(last->args[1].items[i].scalar.integer, spec->rank, &dim, NULL))
            return;
        order[dim] = i;
    }
    memcpy(spec->order, order, sizeof order);
}

/* Writing the statement anew would lose it. */
static bool has_inner_comment(const StsScript *script, int line) {
    StsRange range = script->lines[line].tokens;
    for (int i = range.first + 1; i < range.end; i++)
        if (sts_script_gap_holds(script, i, '#'))
            return true;
    return false;
}

/* Whether the form can describe the whole statement that made @tensor; if so, @spec does. */
static bool read_whole(StsTensorSpec *spec, const StsScript *script, int tensor, int line) {
    const StsStep *last = sts_find_maker(script, tensor), *source = last;
    while (source != NULL && source->n_inputs == 1)
        source = sts_find_maker(script, source->inputs[0]);
    if (source == NULL || source->statement.line != last->statement.line ||
        has_inner_comment(script, line))
        return false;
    read_source(spec, script, source);
    read_order(spec, last);
    for (int attempt = 0; attempt < 2 * STS_N_FILLS; attempt++) {
        spec->fill = attempt / 2;
        spec->spells_dtype = attempt % 2;
        bool lacks_values = spec->fill == STS_FILL_VALUES && !g_str_equal(source->op, "tensor");
        if (!lacks_values && writes_line(spec, script, line))
            return true;
    }
    sts_tensor_spec_set_format(spec, STS_FORMAT_CONTIGUOUS);
    g_clear_pointer(&spec->values, g_ptr_array_unref);
    return false;
}

/* Edited cells leave a tensor's definition where it was. */
static int find_definition(const StsScript *script, int tensor) {
    const StsStep *step = sts_find_maker(script, tensor);
    while (step != NULL && g_str_equal(step->op, "setitem")) {
        tensor = step->inputs[0];
        step = sts_find_maker(script, tensor);
    }
    return sts_sizes_find_result(script, tensor);
}

/* Whether the comment on @line is about @tensor, and not about what the line makes of it. */
static bool ends_line(const StsScript *script, int tensor, int line) {
    StsRange range;
    if (sts_recording_get_tensor(script->recording, tensor)->name != NULL)
        return true;
    return sts_script_find_range(script, &sts_find_maker(script, tensor)->span, &range) &&
           range.end == script->lines[line].tokens.end;
}

StsTensorSpec *sts_edit_read_tensor(const StsScript *script, int tensor, GError **error) {
    if (!sts_require_tensor(script, tensor, error))
        return NULL;
    tensor = find_definition(script, tensor);
    const StsTensorRecord *record = sts_recording_get_tensor(script->recording, tensor);
    g_autoptr(StsTensorSpec) spec = sts_tensor_spec_new(record->name, record->rank, record->shape);
    spec->dtype = record->dtype;
    spec->device =
        (StsDevice){record->device.type, record->device.index > 0 ? record->device.index : -1};
    const StsStep *step = sts_find_maker(script, tensor);
    int line = step != NULL ? sts_script_find_line(script, &step->span) : -1;
    spec->is_axes_only = line < 0 || spec->name == NULL || !read_whole(spec, script, tensor, line);
    if (spec->is_axes_only && (line = sts_sizes_find_line(script, tensor, error)) < 0)
        return NULL;
    g_auto(GStrv) names =
        ends_line(script, tensor, line) ? sts_axis_comment_read(script, line, spec->rank) : NULL;
    for (int i = 0; i < spec->rank; i++) {
        spec->axes[i].origin = i;
        if (names != NULL)
            spec->axes[i].name = g_strdup(names[i]);
    }
    return g_steal_pointer(&spec);
}

static gboolean rename_axes(StsPatch *patch, const StsScript *script, int tensor, int line,
                            const StsTensorSpec *spec, GError **error) {
    char *names[STS_MAX_RANK + 1];
    if (!list_names(spec, names, error))
        return FALSE;
    int old_rank = sts_recording_get_tensor(script->recording, tensor)->rank;
    g_autofree char *comment = sts_axis_comment_format(names);
    if (ends_line(script, tensor, line))
        sts_axis_comment_write(patch, script, line, old_rank, names);
    else if (*comment != '\0')
        return sts_refuse(error, STS_EDIT_ERROR_UNSAFE,
                          _("Only the axes of a line’s result can have names."));
    return TRUE;
}

StsEdit *sts_edit_change_tensor(const StsScript *script, int tensor, const StsTensorSpec *spec,
                                GError **error) {
    if (!sts_require_tensor(script, tensor, error))
        return NULL;
    tensor = find_definition(script, tensor);
    int line = sts_script_find_line(script, &sts_find_maker(script, tensor)->span);
    g_autoptr(StsPatch) patch = sts_patch_new(script);
    if (spec->is_axes_only) {
        if (!sts_sizes_rewrite(patch, script, tensor, spec, error))
            return NULL;
    } else {
        g_autofree char *code = sts_tensor_spec_write(spec, error);
        if (code == NULL)
            return NULL;
        sts_patch_replace_statement(patch, line, code);
    }
    sts_patch_focus(patch, line);
    return rename_axes(patch, script, tensor, line, spec, error) ? sts_patch_finish(patch) : NULL;
}
