#include "app/sts-info-tensors.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "app/sts-info-profile.h"
#include "app/sts-onnx-report.h"
#include "engine/explain/sts-facts.h"
#include "engine/formats/tensors/sts-tensor-diff.h"
#include "engine/formats/tensors/sts-tensor-export.h"
#include "engine/formats/tensors/sts-tensor-recording.h"

/* Past either, listing reads no values unless it is asked to. */
#define MAX_SUMMED_BYTES (64 << 20)
#define MAX_SUMMED_ELEMENTS (32 << 20)

static void print_sentence(const char *text) {
    g_autofree char *escaped = sts_terminal_escape(text);
    puts(escaped);
}

/* Returns: (transfer full): the sum of each tensor, NaN where there is none; or NULL. */
static double *add_up(StsTensorFile *file, bool is_wanted) {
    int count = sts_tensor_file_get_n_tensors(file);
    g_autofree double *sums = g_new(double, count + 1);
    for (int i = 0; i < count; i++) {
        const StsFileEntry *entry = sts_tensor_file_get_tensor(file, i);
        g_autoptr(GError) error = NULL;
        sums[i] = NAN;
        if (is_wanted && entry->has_values && !sts_tensor_file_sum(file, entry, &sums[i], &error)) {
            sts_complain(_("Cannot read “%s”: %s"), sts_tensor_file_get_path(file), error->message);
            return NULL;
        }
    }
    return g_steal_pointer(&sums);
}

static void add_double(JsonBuilder *json, const char *key, double value) {
    if (isfinite(value))
        json_builder_add_double_value(json_builder_set_member_name(json, key), value);
}

static int by_name(gconstpointer a, gconstpointer b) {
    return strcmp((*(const StsFileEntry *const *)a)->name, (*(const StsFileEntry *const *)b)->name);
}

static void add_tensors_json(JsonBuilder *json, const StsTensorFile *file, const double *sums) {
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (int i = 0; i < sts_tensor_file_get_n_tensors(file); i++)
        g_ptr_array_add(sorted, (void *)sts_tensor_file_get_tensor(file, i));
    g_ptr_array_sort(sorted, by_name);
    sts_json_begin_array(json, "tensors");
    for (guint i = 0; i < sorted->len; i++) {
        const StsFileEntry *entry = sorted->pdata[i];
        json_builder_begin_object(json);
        sts_json_add_string(json, "name", entry->name);
        sts_json_add_string(json, "dtype", entry->element->name);
        sts_json_add_ints(json, "shape", entry->rank, entry->shape);
        sts_json_add_ints(json, "stride", entry->rank, entry->strides);
        sts_json_add_int(json, "offset", entry->offset);
        sts_json_add_int(json, "storage", entry->storage);
        sts_json_add_string(json, "device", entry->device);
        add_double(json, "sum", sums[entry->step]);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

static void print_json(const StsTensorFile *file, const double *sums, bool has_sums) {
    g_autoptr(JsonBuilder) json = json_builder_new();
    StsFileTotals totals = sts_tensor_file_get_totals(file);
    json_builder_begin_object(json);
    sts_json_add_string(json, "kind", "tensors");
    sts_json_add_string(json, "format", sts_tensor_format_name(sts_tensor_file_get_format(file)));
    sts_json_add_int(json, "bytes", sts_tensor_file_get_size(file));
    sts_json_add_int(json, "element_count", totals.n_elements);
    sts_json_add_int(json, "storage_bytes", totals.n_bytes);
    sts_json_add_bool(json, "summed", has_sums);
    if (sts_tensor_file_get_graph(file) != NULL)
        sts_onnx_add_info_json(json, sts_tensor_file_get_graph(file));
    add_tensors_json(json, file, sums);
    sts_json_begin_array(json, "values");
    for (int i = 0; i < sts_tensor_file_get_n_entries(file); i++) {
        const StsFileEntry *entry = sts_tensor_file_get_entry(file, i);
        if (sts_file_entry_is_tensor(entry))
            continue;
        json_builder_begin_object(json);
        sts_json_add_string(json, "name", entry->name);
        sts_json_add_string(json, "value", entry->text);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
    sts_json_begin_array(json, "notes");
    for (const char *const *note = sts_tensor_file_get_notes(file); *note != NULL; note++)
        json_builder_add_string_value(json, *note);
    json_builder_end_array(json);
    sts_json_print(json_builder_end_object(json));
}

/* @sum: (nullable) */
static void add_tensor_cells(StsTable *table, const StsTensorFile *file, const StsFileEntry *entry,
                             const double *sum) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    sts_table_add_cell(table, "%s", entry->element->name);
    sts_table_add_cell(table, "%s", sts_sizes_text(entry->rank, entry->shape).text);
    sts_table_add_cell(table, "%s", sts_sizes_text(entry->rank, entry->strides).text);
    sts_table_add_cell(table, "%lld", STS_LL(entry->offset));
    sts_table_add_cell(table,
                       sts_tensor_file_count_sharers(file, entry) > 1 ? _("%s (shared)") : "%s",
                       sts_storage_letter(entry->storage).text);
    sts_table_add_cell(table, "%s", entry->device);
    if (sum != NULL && entry->has_values)
        sts_table_add_cell(table, "%s",
                           isnan(*sum) ? "nan" : g_ascii_formatd(text, sizeof text, "%.6g", *sum));
}

static void print_table(const StsTensorFile *file, const double *sums, bool has_sums) {
    g_autoptr(StsTable) summary = sts_table_new();
    StsFileTotals totals = sts_tensor_file_get_totals(file);
    sts_info_add_text(summary, _("Kind"),
                      sts_tensor_format_title(sts_tensor_file_get_format(file)));
    sts_info_add_size(summary, _("Size"), sts_tensor_file_get_size(file));
    if (sts_tensor_file_get_graph(file) != NULL)
        sts_onnx_add_info_rows(summary, sts_tensor_file_get_graph(file));
    sts_info_add_count(summary, _("Tensors"), sts_tensor_file_get_n_tensors(file));
    sts_info_add_count(summary, _("Elements"), totals.n_elements);
    for (const char *const *note = sts_tensor_file_get_notes(file); *note != NULL; note++)
        sts_info_add_text(summary, _("Note"), *note);
    sts_table_print(summary);
    if (sts_tensor_file_get_n_entries(file) == 0)
        return;

    g_autoptr(StsTable) table = sts_table_new();
    const char *const titles[] = {_("Name"),   _("Dtype"),   _("Shape"),  _("Strides"),
                                  _("Offset"), _("Storage"), _("Device"), _("Sum")};
    sts_table_add_row(table);
    for (size_t i = 0; i < G_N_ELEMENTS(titles) - !has_sums; i++)
        sts_table_add_cell(table, "%s", titles[i]);
    for (int i = 0; i < sts_tensor_file_get_n_entries(file); i++) {
        const StsFileEntry *entry = sts_tensor_file_get_entry(file, i);
        sts_table_add_row(table);
        sts_table_add_cell(table, "%s", *entry->name != '\0' ? entry->name : "-");
        if (sts_file_entry_is_tensor(entry))
            add_tensor_cells(table, file, entry, has_sums ? &sums[entry->step] : NULL);
        else
            sts_table_add_cell(table, "= %s", entry->text);
    }
    putchar('\n');
    sts_table_print(table);
}

int sts_info_list_tensors(StsTensorFile *file, const StsInfoOptions *options) {
    StsFileTotals totals = sts_tensor_file_get_totals(file);
    bool is_small = totals.n_bytes <= MAX_SUMMED_BYTES && totals.n_elements <= MAX_SUMMED_ELEMENTS;
    bool has_sums = options->wants_sums || (is_small && !options->only_shapes);
    g_autofree double *sums = add_up(file, has_sums);
    if (sums == NULL)
        return STS_STATUS_TROUBLE;
    (options->as_json ? print_json : print_table)(file, sums, has_sums);
    return EXIT_SUCCESS;
}

static void add_side_json(JsonBuilder *json, const char *key, const StsDiffSide *side) {
    if (side->name == NULL)
        return;
    sts_json_begin_object(json, key);
    sts_json_add_string(json, "name", side->name);
    sts_json_add_string(json, "dtype", side->dtype);
    sts_json_add_ints(json, "shape", side->rank, side->shape);
    json_builder_end_object(json);
}

static void print_diff_json(const StsTensorDiff *diff) {
    g_autoptr(JsonBuilder) json = json_builder_new();
    json_builder_begin_object(json);
    sts_json_add_string(json, "kind", "tensor-comparison");
    sts_json_add_bool(json, "same", sts_tensor_diff_is_same(diff));
    sts_json_add_string(json, "prefix_a", diff->prefix_a);
    sts_json_add_string(json, "prefix_b", diff->prefix_b);
    sts_json_begin_array(json, "rows");
    for (const StsDiffRow *row = diff->rows; row < diff->rows + diff->n_rows; row++) {
        json_builder_begin_object(json);
        sts_json_add_string(json, "kind", sts_diff_kind_name(row->kind));
        add_side_json(json, "a", &row->a);
        add_side_json(json, "b", &row->b);
        if (row->has_values) {
            sts_json_add_int(json, "different_count", row->n_different);
            add_double(json, "max_difference", row->max_difference);
        }
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
    sts_json_print(json_builder_end_object(json));
}

static void print_diff_table(const StsTensorDiff *diff) {
    g_autoptr(StsTable) table = sts_table_new();
    for (const StsDiffRow *row = diff->rows; row < diff->rows + diff->n_rows; row++) {
        if (row->kind == STS_DIFF_MATCHES || row->kind == STS_DIFF_EQUAL)
            continue;
        g_autofree char *text = sts_tensor_diff_describe_row(diff, row);
        const char *name = row->a.name != NULL ? row->a.name : row->b.name;
        sts_info_add_text(table, *name != '\0' ? name : "-", text);
    }
    sts_table_print(table);
    if (table->len > 0)
        putchar('\n');
    g_autofree char *summary = sts_tensor_diff_describe(diff);
    print_sentence(summary);
}

int sts_info_compare_tensors(StsTensorFile *file, StsInput *other, const StsInfoOptions *options) {
    if (other->recording == NULL)
        return sts_complain(
            _("“%s” is a script, and info runs nothing. Record it with “stridescope "
              "run -o FILE”, and compare against that."),
            other->path);
    StsTensorFile *other_file = sts_recording_get_tensor_file(other->recording);
    g_autoptr(StsTensorDiff) diff = other_file != NULL
                                        ? sts_tensor_diff_new(file, other_file)
                                        : sts_tensor_diff_new_for_model(file, other->recording, -1);
    g_autoptr(GError) error = NULL;
    if (diff == NULL)
        return sts_complain(_("“%s” is neither a tensor file nor the recording of a model."),
                            other->path);
    if (!options->only_shapes && !sts_tensor_diff_compare_values(diff, NULL, &error))
        return sts_complain(_("Cannot compare the values: %s"), error->message);
    (options->as_json ? print_diff_json : print_diff_table)(diff);
    return sts_tensor_diff_is_same(diff) ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Takes the tensor called @name, or else all under that key; with no name, all. */
static gboolean take_from_file(GArray *tensors, StsTensorFile *file, const char *name,
                               GError **error) {
    const StsFileEntry *only = name != NULL ? sts_tensor_file_find(file, name) : NULL;
    g_autofree char *prefix = name != NULL ? g_strconcat(name, ".", NULL) : g_strdup("");
    for (int i = 0; i < sts_tensor_file_get_n_tensors(file); i++) {
        const StsFileEntry *entry = sts_tensor_file_get_tensor(file, i);
        StsExportTensor tensor = {0};
        if (only != NULL ? entry != only : !g_str_has_prefix(entry->name, prefix))
            continue;
        if (!sts_export_tensor_init(&tensor, file, entry, error))
            return FALSE;
        if (only == NULL)
            memmove(tensor.name, tensor.name + strlen(prefix),
                    strlen(tensor.name + strlen(prefix)) + 1);
        g_array_append_val(tensors, tensor);
    }
    return TRUE;
}

/* Takes the last tensor called @name, or with no name the last result, as its step left it. */
static gboolean take_from_recording(GArray *tensors, const StsInput *input, const char *name,
                                    GError **error) {
    for (int i = sts_recording_get_n_tensors(input->recording) - 1; i >= 0; i--) {
        const StsTensorRecord *record = sts_recording_get_tensor(input->recording, i);
        if (name != NULL ? g_strcmp0(record->name, name) != 0 : record->step < 0)
            continue;
        int step = name != NULL ? sts_recording_get_n_steps(input->recording) - 1 : record->step;
        g_autoptr(StsTensorGather) gather =
            sts_tensor_gather_new(input->values, record, step, error);
        StsExportTensor tensor = {0};
        if (gather == NULL)
            return FALSE;
        if (sts_tensor_gather_continue(gather, &tensor) != STS_VALUES_READY) {
            g_set_error_literal(error, STS_FORMATS_ERROR, STS_FORMATS_ERROR_UNKNOWN,
                                _("The recording did not keep this tensor’s values."));
            return FALSE;
        }
        g_array_append_val(tensors, tensor);
        break;
    }
    return TRUE;
}

int sts_info_export_tensors(StsInput *input, const StsInfoOptions *options) {
    const char *path = options->export_path, *name = options->tensor_name;
    StsExportFormat format;
    if (!sts_export_format_from_path(path, &format))
        return sts_complain(_("“%s” must end in .npy, .safetensors, .csv or .pt."), path);
    if (sts_is_same_file(path, input->path))
        return sts_complain(_("“%s” is the file that is being read. Choose another name."), path);
    StsTensorFile *file = sts_recording_get_tensor_file(input->recording);
    g_autoptr(GArray) tensors = g_array_new(FALSE, FALSE, sizeof(StsExportTensor));
    g_array_set_clear_func(tensors, (GDestroyNotify)sts_export_tensor_clear);
    g_autoptr(GError) error = NULL;
    if (file != NULL ? !take_from_file(tensors, file, name, &error)
                     : !take_from_recording(tensors, input, name, &error))
        return sts_complain(_("Cannot read “%s”: %s"), input->path, error->message);
    if (tensors->len == 0 && name != NULL)
        return sts_complain(_("“%s” has no tensor called “%s”."), input->path, name);
    if (tensors->len == 0)
        return sts_complain(_("“%s” has no tensors."), input->path);
    if (!sts_tensors_export((StsExportTensor *)tensors->data, (int)tensors->len, format, path,
                            &error))
        return sts_complain(_("Cannot write “%s”: %s"), path, error->message);
    return EXIT_SUCCESS;
}
