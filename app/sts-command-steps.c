/* `stridescope steps`: a row for each step. Steps are numbered from 1, as the window does. */
#include <glib/gi18n-lib.h>
#include <math.h>
#include <stdio.h>

#include "app/sts-input.h"
#include "app/sts-json-parts.h"
#include "app/sts-onnx-report.h"
#include "engine/explain/compounds/sts-compound-facts.h"
#include "engine/explain/model/sts-model-captions.h"
#include "engine/explain/search/sts-step-query.h"
#include "engine/explain/sts-facts.h"
#include "engine/formats/tensors/sts-tensor-recording.h"
#include "engine/record/profile/sts-profile.h"
#include "engine/record/sts-network.h"

/* The longest loop body that is folded, and the fewest steps that are worth hiding. */
#define MAX_PERIOD 1000
#define MIN_HIDDEN 2
#define MAX_OUTPUT_ROWS 8

static void add_parts_json(JsonBuilder *json, const StsPartsRecord *parts) {
    const StsEncoding *encoding = &parts->encoding;
    if (sts_form_is_sparse(encoding->form)) {
        sts_json_add_string(json, "layout", sts_form_name(encoding->form));
        sts_json_add_int(json, "nnz", parts->parts[STS_PART_STORED].shape[0]);
    } else if (encoding->axis != STS_PER_TENSOR) {
        sts_json_add_int(json, "axis", encoding->axis);
    } else if (isfinite(encoding->scale)) {
        json_builder_add_double_value(json_builder_set_member_name(json, "scale"), encoding->scale);
        sts_json_add_int(json, "zero_point", encoding->zero_point);
    }
    sts_json_add_int(json, "bytes", sts_parts_record_count_bytes(parts));
}

static void add_output_json(JsonBuilder *json, const StsRecording *recording, int index) {
    const StsTensorRecord *tensor = sts_recording_get_tensor(recording, index);
    const StsPartsRecord *parts = sts_recording_get_parts(recording, index);
    StsLayout layout;
    sts_tensor_record_get_told_layout(recording, tensor, &layout);
    json_builder_begin_object(json);
    sts_json_add_string(json, "name", tensor->name);
    sts_json_add_ints(json, "shape", tensor->rank, tensor->shape);
    sts_json_add_ints(json, "stride", layout.rank, layout.strides);
    sts_json_add_int(json, "offset", layout.offset);
    sts_json_add_string(json, "dtype", sts_recording_get_dtype_name(recording, tensor));
    sts_json_add_string(json, "device", sts_device_name(tensor->device).text);
    sts_json_add_int(json, "storage", sts_tensor_record_get_stored(recording, tensor)->storage);
    if (parts != NULL)
        add_parts_json(json, parts);
    json_builder_end_object(json);
}

static void print_json(const StsRecording *recording, const StsStepQuery *query) {
    g_autoptr(JsonBuilder) json = json_builder_new();
    json_builder_begin_object(json);
    sts_json_begin_array(json, "steps");
    for (int i = 0; i < sts_recording_get_n_steps(recording); i++) {
        const StsStep *step = sts_recording_get_step(recording, i);
        if (!sts_step_query_matches(query, recording, i))
            continue;
        json_builder_begin_object(json);
        sts_json_add_int(json, "step", i + 1);
        sts_json_add_place(json, recording, &step->span);
        sts_json_add_string(json, "op", step->op);
        sts_json_add_string(json, "effect", sts_effect_name(step->effect));
        sts_json_add_bool(json, "failed", step->failed);
        sts_json_add_string(json, "phase", sts_phase_name(step->phase));
        sts_json_add_string(json, "module", step->module_path);
        if (sts_recording_get_onnx(recording) != NULL) {
            sts_onnx_add_step_json(json, sts_recording_get_onnx(recording), i);
            json_builder_end_object(json);
            continue;
        }
        sts_json_begin_array(json, "outputs");
        for (int j = 0; j < step->n_outputs; j++)
            add_output_json(json, recording, step->outputs[j]);
        json_builder_end_object(json_builder_end_array(json));
    }
    json_builder_end_array(json);
    sts_json_add_outcome(json, recording);
    sts_json_print(json_builder_end_object(json));
}

/* Whether the later step is the same work again: a step that gives a new shape is worth a row. */
static bool repeats(const StsRecording *recording, int earlier, int later) {
    const StsStep *a = sts_recording_get_step(recording, earlier);
    const StsStep *b = sts_recording_get_step(recording, later);
    if (memcmp(&a->span, &b->span, sizeof a->span) != 0 || !g_str_equal(a->op, b->op) ||
        a->effect != b->effect || a->failed != b->failed || a->n_outputs != b->n_outputs)
        return false;
    for (int i = 0; i < a->n_outputs; i++) {
        const StsTensorRecord *x = sts_recording_get_tensor(recording, a->outputs[i]);
        const StsTensorRecord *y = sts_recording_get_tensor(recording, b->outputs[i]);
        if (x->dtype != y->dtype || !sts_records_share_shape(x, y) ||
            !sts_shape_equal(x->rank, x->strides, y->rank, y->strides))
            return false;
    }
    return true;
}

typedef struct {
    int period, count;
} Fold;

/* Finds the passes from @start on that repeat the steps just before it, as many steps as can be. */
static Fold find_fold(const StsRecording *recording, int start) {
    int n_steps = sts_recording_get_n_steps(recording);
    Fold best = {0, 0};
    for (int period = 1; period <= MIN(start, MAX_PERIOD); period++) {
        int end = start;
        while (end < n_steps && repeats(recording, end - period, end))
            end++;
        int count = (end - start) / period;
        if (count * period > best.count * best.period)
            best = (Fold){period, count};
        if (best.count > 1 || end == n_steps)
            break;
    }
    return best.count * best.period >= MIN_HIDDEN ? best : (Fold){0, 0};
}

static void add_cells(StsTable *table, const char *const *cells, size_t count) {
    for (size_t i = 0; i < count; i++)
        sts_table_add_cell(table, "%s", cells[i]);
}

static const char *describe_effect(const StsStep *step) {
    if (step->failed)
        return _("failed");
    if (step->n_outputs == 0)
        return "";
    const char *const names[] = {
        [STS_EFFECT_NEW] = _("new"),
        [STS_EFFECT_VIEW] = _("view"),
        [STS_EFFECT_COPY] = _("copy"),
        [STS_EFFECT_IN_PLACE] = _("in place"),
    };
    return names[step->effect];
}

static bool has_gpu(const StsRecording *recording) {
    return sts_recording_get_n_gpus(recording) > 0;
}

static void add_line(StsTable *table, const StsRecording *recording, const StsSpan *span) {
    g_autofree char *file =
        g_path_get_basename(sts_recording_get_source(recording, span->file)->path);
    if (span->file == 0)
        sts_table_add_cell(table, "%d", span->line);
    else
        sts_table_add_cell(table, "%s:%d", file, span->line);
}

/* The strides and the offset; of a sparse tensor, its layout and entries instead. */
static void add_layout(StsTable *table, const StsRecording *recording,
                       const StsTensorRecord *tensor) {
    const StsPartsRecord *parts = sts_recording_get_parts(recording, tensor->index);
    if (parts != NULL && sts_form_is_sparse(parts->encoding.form)) {
        g_autofree char *summary = sts_compound_dup_summary(recording, tensor->index);
        add_cells(table, (const char *[]){summary, ""}, 2);
        return;
    }
    StsLayout layout;
    sts_tensor_record_get_told_layout(recording, tensor, &layout);
    sts_table_add_cell(table, "%s", sts_sizes_text(layout.rank, layout.strides).text);
    sts_table_add_cell(table, "%lld", STS_LL(layout.offset));
}

static void add_step_rows(StsTable *table, const StsRecording *recording, const StsStep *step) {
    sts_table_add_row(table);
    sts_table_add_cell(table, "%d", step->index + 1);
    add_line(table, recording, &step->span);
    add_cells(table, (const char *[]){step->op, describe_effect(step)}, 2);
    for (int i = 0; i < step->n_outputs; i++) {
        if (i > 0) {
            sts_table_add_row(table);
            add_cells(table, (const char *[]){"", "", "", ""}, 4);
        }
        gulong n_left = step->n_outputs - i;
        if (i == MAX_OUTPUT_ROWS && n_left > 1) {
            sts_table_add_cell(table, ngettext("… %lu more result", "… %lu more results", n_left),
                               n_left);
            return;
        }
        const StsTensorRecord *tensor = sts_recording_get_tensor(recording, step->outputs[i]);
        sts_table_add_cell(table, "%s", tensor->name != NULL ? tensor->name : "");
        sts_table_add_cell(table, "%s", sts_sizes_text(tensor->rank, tensor->shape).text);
        add_layout(table, recording, tensor);
        sts_table_add_cell(table, "%s", sts_recording_get_dtype_name(recording, tensor));
        sts_table_add_cell(
            table, "%s",
            sts_storage_letter(sts_tensor_record_get_stored(recording, tensor)->storage).text);
        g_autofree char *device = sts_recording_dup_device_label(recording, tensor->device);
        if (has_gpu(recording))
            sts_table_add_cell(table, "%s", device);
    }
}

static void add_fold_row(StsTable *table, int start, Fold fold) {
    sts_table_add_row(table);
    if (fold.period == 1)
        sts_table_add_cell(table,
                           ngettext("… step %d repeats %d more time",
                                    "… step %d repeats %d more times", fold.count),
                           start, fold.count);
    else
        sts_table_add_cell(table,
                           ngettext("… steps %d to %d repeat %d more time",
                                    "… steps %d to %d repeat %d more times", fold.count),
                           start - fold.period + 1, start, fold.count);
}

static void add_closed_row(StsTable *table, const StsRecording *recording, const StsFold *fold,
                           int start) {
    g_autofree char *name = sts_fold_dup_name(recording, fold);
    sts_table_add_row(table);
    sts_table_add_cell(table, "%d–%d", start + 1, fold->end_step);
    add_line(table, recording, &fold->span);
    sts_table_add_cell(table, "%s", name);
    if (fold->kind != STS_FOLD_LAYER || fold->scope->n_outputs == 0)
        return;
    const StsTensorRecord *output = sts_recording_get_tensor(recording, fold->scope->outputs[0]);
    add_cells(table, (const char *[]){"", output->name != NULL ? output->name : ""}, 2);
    sts_table_add_cell(table, "%s", sts_sizes_text(output->rank, output->shape).text);
    sts_table_add_cell(table, "%s", sts_sizes_text(output->rank, output->strides).text);
}

static bool has_match(const StsRecording *recording, const StsStepQuery *query) {
    for (int i = 0; i < sts_recording_get_n_steps(recording); i++)
        if (sts_step_query_matches(query, recording, i))
            return true;
    return false;
}

static void print_table(StsRecording *recording, const StsStepQuery *query, bool folds) {
    g_autoptr(StsTable) table = sts_table_new();
    const char *const headings[] = {_("step"),  _("line"),   _("op"),      _("effect"),
                                    _("name"),  _("shape"),  _("strides"), _("offset"),
                                    _("dtype"), _("storage")};
    sts_table_add_row(table);
    add_cells(table, headings, G_N_ELEMENTS(headings));
    if (has_gpu(recording))
        sts_table_add_cell(table, "%s", _("device"));
    g_autoptr(StsOutline) outline = sts_outline_new(recording, NULL);
    for (int i = 0; i < sts_recording_get_n_steps(recording);) {
        Fold fold = folds ? find_fold(recording, i) : (Fold){0, 0};
        const StsFold *closed = folds ? sts_outline_find_closed(outline, i) : NULL;
        if (closed != NULL && closed->end_step - i > MAX(fold.count * fold.period, 1)) {
            add_closed_row(table, recording, closed, i);
            i = closed->end_step;
            continue;
        }
        if (fold.count > 0)
            add_fold_row(table, i, fold);
        else if (sts_step_query_matches(query, recording, i))
            add_step_rows(table, recording, sts_recording_get_step(recording, i));
        i += MAX(fold.count * fold.period, 1);
    }
    gulong n_dropped = sts_recording_get_n_dropped_steps(recording);
    if (n_dropped > 0) {
        sts_table_add_row(table);
        sts_table_add_cell(table,
                           ngettext("%lu more step ran and was not recorded.",
                                    "%lu more steps ran and were not recorded.", n_dropped),
                           n_dropped);
    }
    sts_table_print(table);
}

static int steps_main(int argc, char **argv) {
    gboolean as_json = FALSE, shows_all = FALSE;
    g_autofree char *wanted = NULL;
    g_auto(StsInput) input = {0};
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, N_("Print one JSON object"), NULL},
        {"all", 0, 0, G_OPTION_ARG_NONE, &shows_all,
         N_("Show every pass of a loop, and the steps inside layers"), NULL},
        {"find", 0, 0, G_OPTION_ARG_STRING, &wanted,
         N_("Only the steps with a shape, name, op or module, such as “(8, *, 5)” or “op:conv”"),
         N_("QUERY")},
        {NULL},
    };
    g_autoptr(GOptionContext) context = sts_command_new_context(&sts_steps_command, entries);
    sts_input_add_options(&input, context);
    if (!sts_input_read(&input, context, argc, argv))
        return STS_STATUS_TROUBLE;
    g_autoptr(GError) error = NULL;
    g_autoptr(StsStepQuery) query = sts_step_query_new(wanted != NULL ? wanted : "", &error);
    if (query == NULL)
        return sts_complain("%s", error->message);
    if (!sts_input_run(&input))
        return STS_STATUS_TROUBLE;
    if (as_json)
        print_json(input.recording, query);
    else if (sts_recording_get_onnx(input.recording) != NULL && has_match(input.recording, query))
        sts_onnx_print_steps(input.recording, query);
    else if (has_match(input.recording, query))
        print_table(input.recording, query, !shows_all && wanted == NULL);
    else if (sts_recording_get_n_steps(input.recording) > 0)
        puts(_("No step matches"));
    else if (sts_recording_is_imported(input.recording))
        puts(_("A trace or a memory snapshot has no steps. Try “stridescope profile”."));
    else if (sts_recording_get_ending(input.recording) == STS_ENDING_FINISHED)
        puts(_("The script did nothing with tensors."));
    return sts_input_report_ending(&input);
}

const StsCommand sts_steps_command = {
    "steps",
    N_("FILE"),
    N_("List the steps of a script or a recording: shapes, strides, views and copies"),
    steps_main,
};
