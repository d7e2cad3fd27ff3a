/* `stridescope info`: what a file holds. It runs nothing. */
#include <glib/gi18n-lib.h>
#include <stdlib.h>

#include "app/sts-info-profile.h"
#include "app/sts-info-tensors.h"
#include "app/sts-input.h"
#include "app/sts-json-parts.h"
#include "engine/explain/compounds/sts-compound-facts.h"
#include "engine/explain/sts-facts.h"
#include "engine/formats/tensors/sts-tensor-recording.h"
#include "engine/record/profile/sts-profile.h"

#define MAX_LISTED 10

/* Values that a run had and its recording has not. */
typedef struct {
    const StsStorageRecord *storage;
    int step;         /* after which they were there */
    const char *name; /* (nullable): of the first named tensor on the storage */
} Gap;

typedef struct {
    int64_t n_kept_bytes;
    int n_shapes_only;
    GArray *gaps;
} Inventory;

static void take_inventory(Inventory *self, const StsRecording *recording) {
    int n_storages = sts_recording_get_n_storages(recording);
    g_autofree const char **names = g_new0(const char *, n_storages + 1);
    /* The storage of a sparse or quantized tensor lacks nothing: its parts have the values. */
    g_autofree bool *has_parts = g_new0(bool, n_storages + 1);
    for (int i = sts_recording_get_n_tensors(recording) - 1; i >= 0; i--) {
        const StsTensorRecord *tensor = sts_recording_get_tensor(recording, i);
        has_parts[tensor->storage] |= sts_recording_get_parts(recording, i) != NULL;
        if (tensor->name != NULL)
            names[sts_tensor_record_get_stored(recording, tensor)->storage] = tensor->name;
    }
    for (int i = 0; i < n_storages; i++) {
        const StsStorageRecord *storage = sts_recording_get_storage(recording, i);
        int n_versions = sts_recording_get_n_versions(recording, i);
        Gap gap = {storage, storage->created_step, names[i]};
        self->n_shapes_only += !storage->has_values && !has_parts[i];
        if (storage->has_values && n_versions == 0 && sts_recording_keeps_values(recording))
            g_array_append_val(self->gaps, gap);
        for (int number = 0; number < n_versions; number++) {
            const StsVersion *version = sts_recording_get_version(recording, i, number);
            gap.step = version->step;
            if (version->bytes != NULL)
                self->n_kept_bytes += storage->n_bytes;
            else
                g_array_append_val(self->gaps, gap);
        }
    }
}

static int count_lines(const char *text) {
    int count = 0;
    for (; *text != '\0'; text++)
        count += *text == '\n' || text[1] == '\0';
    return count;
}

static void add_recording_json(JsonBuilder *json, const StsRecording *recording,
                               const Inventory *inventory) {
    sts_json_add_int(json, "version", STS_FORMAT_VERSION);
    sts_json_add_string(json, "level",
                        sts_recording_keeps_values(recording) ? "inspect" : "profile");
    sts_json_begin_array(json, "sources");
    for (int i = 0; i < sts_recording_get_n_sources(recording); i++)
        json_builder_add_string_value(json, sts_recording_get_source(recording, i)->path);
    json_builder_end_array(json);
    sts_json_add_int(json, "step_count", sts_recording_get_n_steps(recording));
    sts_json_add_int(json, "tensor_count", sts_recording_get_n_tensors(recording));
    sts_json_add_int(json, "storage_count", sts_recording_get_n_storages(recording));
    sts_json_add_int(json, "shapes_only_storage_count", inventory->n_shapes_only);
    sts_json_add_int(json, "kept_value_bytes", inventory->n_kept_bytes);
    sts_json_begin_array(json, "missing_values");
    for (guint i = 0; i < inventory->gaps->len; i++) {
        const Gap *gap = &g_array_index(inventory->gaps, Gap, i);
        json_builder_begin_object(json);
        sts_json_add_int(json, "storage", gap->storage->index);
        sts_json_add_int(json, "step", gap->step + 1);
        sts_json_add_string(json, "name", gap->name);
        sts_json_add_int(json, "bytes", gap->storage->n_bytes);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
    sts_json_add_string(json, "output", sts_recording_get_output(recording));
    sts_json_add_outcome(json, recording);
}

static void print_json(const StsInput *input, const Inventory *inventory) {
    g_autoptr(JsonBuilder) json = json_builder_new();
    json_builder_begin_object(json);
    sts_json_add_string(json, "kind", input->recording != NULL ? "recording" : "script");
    sts_json_add_int(json, "bytes", input->n_bytes);
    if (input->recording != NULL)
        add_recording_json(json, input->recording, inventory);
    else
        sts_json_add_int(json, "line_count", count_lines(input->text));
    sts_json_print(json_builder_end_object(json));
}

static char *describe_gap(const Gap *gap) {
    g_autofree char *size = g_format_size_full(gap->storage->n_bytes, G_FORMAT_SIZE_IEC_UNITS);
    StsStorageLetter letter = sts_storage_letter(gap->storage->index);
    if (gap->name == NULL)
        /* Translators: a storage's letter, then a size such as "1.5 MiB". */
        return g_strdup_printf(_("storage %s (%s) after step %d"), letter.text, size,
                               gap->step + 1);
    /* Translators: a storage's letter, a tensor's name, then a size such as "1.5 MiB". */
    return g_strdup_printf(_("storage %s of %s (%s) after step %d"), letter.text, gap->name, size,
                           gap->step + 1);
}

static void add_gaps(StsTable *table, const GArray *gaps) {
    if (gaps->len == 0)
        sts_info_add_text(table, _("Values missing"), _("none"));
    for (guint i = 0; i < MIN(gaps->len, MAX_LISTED + 1); i++) {
        guint n_left = gaps->len - i;
        g_autofree char *text =
            i < MAX_LISTED
                ? describe_gap(&g_array_index(gaps, Gap, i))
                : g_strdup_printf(ngettext("and %u more", "and %u more", n_left), n_left);
        sts_info_add_text(table, i == 0 ? _("Values missing") : "", text);
    }
}

static void add_recording_rows(StsTable *table, const StsRecording *recording,
                               const Inventory *inventory) {
    for (int i = 0; i < sts_recording_get_n_sources(recording); i++)
        sts_info_add_text(table, i == 0 ? _("Source") : "",
                          sts_recording_get_source(recording, i)->path);
    sts_info_add_count(table, _("Steps"), sts_recording_get_n_steps(recording));
    if (sts_recording_get_n_dropped_steps(recording) > 0)
        sts_info_add_count(table, _("Steps left out"),
                           sts_recording_get_n_dropped_steps(recording));
    sts_info_add_count(table, _("Tensors"), sts_recording_get_n_tensors(recording));
    sts_info_add_count(table, _("Storages"), sts_recording_get_n_storages(recording));
    if (inventory->n_shapes_only > 0)
        sts_info_add_count(table, _("Storages with shapes only"), inventory->n_shapes_only);
    if (sts_recording_keeps_values(recording)) {
        sts_info_add_size(table, _("Values kept"), inventory->n_kept_bytes);
        add_gaps(table, inventory->gaps);
    } else {
        sts_info_add_text(table, _("Values kept"), _("none, at the profile level"));
    }
    sts_info_add_size(table, _("Output"), (int64_t)strlen(sts_recording_get_output(recording)));
    g_autofree char *cause = sts_recording_describe_cause(recording);
    if (sts_recording_get_ending(recording) == STS_ENDING_NONE)
        sts_info_add_text(table, _("Ending"), _("The recording was cut before its run ended."));
    else
        sts_info_add_text(table, _("Ending"),
                          cause != NULL ? cause : _("The script ran to its end."));
}

static void print_table(const StsInput *input, const Inventory *inventory) {
    g_autoptr(StsTable) table = sts_table_new();
    sts_info_add_text(table, _("Kind"),
                      input->recording != NULL ? _("Recording") : _("Script (not run)"));
    sts_info_add_size(table, _("Size"), input->n_bytes);
    if (input->recording != NULL)
        add_recording_rows(table, input->recording, inventory);
    else
        sts_info_add_count(table, _("Lines"), count_lines(input->text));
    sts_table_print(table);
}

/* Any text would pass for a script here, since nothing tries to run it. */
static bool looks_like_script(const StsInput *input) {
    g_autofree char *name = g_path_get_basename(input->path);
    return input->is_converted || strchr(name, '.') == NULL || g_str_has_suffix(name, ".py") ||
           g_str_has_suffix(name, ".pyw") || g_str_has_prefix(input->text, "#!");
}

static void options_clear(StsInfoOptions *self) {
    g_free(self->against);
    g_free(self->export_path);
    g_free(self->tensor_name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StsInfoOptions, options_clear)

static int work_on_tensors(StsInput *input, const StsInfoOptions *options) {
    StsTensorFile *file =
        input->recording != NULL ? sts_recording_get_tensor_file(input->recording) : NULL;
    if (options->export_path == NULL && options->tensor_name != NULL)
        return sts_complain(_("--tensor says what to export, so it needs --export."));
    if (options->export_path != NULL && (options->against != NULL || options->as_json))
        return sts_complain(_("--export goes with neither --against nor --json."));
    if (options->export_path != NULL && input->recording != NULL)
        return sts_info_export_tensors(input, options);
    if (file == NULL)
        return sts_complain(_("“%s” is not a tensor file."), input->path);
    if (options->against == NULL)
        return sts_info_list_tensors(file, options);
    g_auto(StsInput) other = {0};
    return sts_input_open(&other, options->against)
               ? sts_info_compare_tensors(file, &other, options)
               : STS_STATUS_TROUBLE;
}

static int info_main(int argc, char **argv) {
    g_auto(StsInfoOptions) options = {0};
    g_auto(StsInput) input = {0};
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &options.as_json, N_("Print one JSON object"), NULL},
        {"sums", 0, 0, G_OPTION_ARG_NONE, &options.wants_sums,
         N_("Add up every tensor of a tensor file, however large"), NULL},
        {"shapes", 0, 0, G_OPTION_ARG_NONE, &options.only_shapes,
         N_("Read no values of a tensor file"), NULL},
        {"against", 0, 0, G_OPTION_ARG_FILENAME, &options.against,
         N_("Compare a tensor file with another, or with a recorded model"), N_("FILE")},
        {"export", 'o', 0, G_OPTION_ARG_FILENAME, &options.export_path,
         N_("Write tensors as .npy, .safetensors, .csv or .pt"), N_("FILE")},
        {"tensor", 0, 0, G_OPTION_ARG_FILENAME, &options.tensor_name,
         N_("Export only this tensor, or those under this key"), N_("NAME")},
        {NULL},
    };
    g_autoptr(GOptionContext) context = sts_command_new_context(&sts_info_command, entries);
    if (!sts_input_read(&input, context, argc, argv))
        return STS_STATUS_TROUBLE;
    if (options.against != NULL || options.export_path != NULL || options.tensor_name != NULL ||
        (input.recording != NULL && sts_recording_get_tensor_file(input.recording) != NULL))
        return work_on_tensors(&input, &options);
    if (input.recording == NULL && !looks_like_script(&input))
        return sts_complain(_("“%s” is not a Python script, a recording, a tensor file, a profiler "
                              "trace or a memory snapshot."),
                            input.path);
    if (input.recording != NULL && sts_recording_is_imported(input.recording)) {
        (options.as_json ? sts_info_print_profile_json
                         : sts_info_print_profile_table)(input.recording, input.n_bytes);
        return EXIT_SUCCESS;
    }
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(Gap));
    Inventory inventory = {.gaps = gaps};
    if (input.recording != NULL)
        take_inventory(&inventory, input.recording);
    if (options.as_json)
        print_json(&input, &inventory);
    else
        print_table(&input, &inventory);
    return EXIT_SUCCESS;
}

const StsCommand sts_info_command = {
    "info",
    N_("FILE"),
    N_("Say what a file holds, without running it"),
    info_main,
};
