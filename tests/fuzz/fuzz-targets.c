/* The table of targets, and those of binary files. */
#include "tests/fuzz/fuzz-targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include "app/recorder/sts-attachments.h"
#include "engine/formats/sts-open.h"
#include "engine/formats/sts-pickle.h"
#include "engine/formats/sts-snapshot.h"
#include "engine/formats/tensors/sts-load-line.h"
#include "engine/formats/tensors/sts-pickled-text.h"
#include "engine/formats/tensors/sts-tensor-diff.h"
#include "engine/formats/tensors/sts-tensor-recording.h"
#include "engine/formats/tensors/sts-zip.h"
#include "engine/formats/trace/sts-trace.h"
#include "engine/record/sts-reader.h"

#define MOST_ENTRIES 32
/* A few bytes can describe a tensor that repeats one element for hours, and the user can cancel. */
#define MOST_ELEMENTS_SUMMED 100000

static const StsOpenOptions options = {.max_bytes = 32 << 20};

static bool settle(const void *result, const GError *error) {
    g_assert_true((result == NULL) == (error != NULL));
    g_assert_true(error == NULL || g_utf8_validate(error->message, -1, NULL));
    return result != NULL;
}

static StsRecording *parse_recording(GBytes *input) {
    g_autoptr(GError) error = NULL;
    StsRecording *recording =
        sts_recording_parse(g_bytes_get_data(input, NULL), g_bytes_get_size(input), &error);
    settle(recording, error);
    return recording;
}

/* Whatever opens can be saved, and then opens again with as much in it. */
static void explain_and_save(StsRecording *recording) {
    fuzz_explain(recording);
    g_autoptr(GBytes) saved = sts_recording_serialize(recording);
    g_autoptr(StsRecording) again = parse_recording(saved);
    g_assert_nonnull(again);
    g_assert_cmpint(sts_recording_get_n_steps(again), ==, sts_recording_get_n_steps(recording));
}

static bool run_recording(GBytes *input) {
    g_autoptr(StsRecording) recording = parse_recording(input);
    if (recording != NULL)
        explain_and_save(recording);
    return recording != NULL;
}

static bool run_reader(GBytes *input) {
    g_autoptr(StsRecording) recording = parse_recording(input);
    return recording != NULL;
}

static bool run_attachments(GBytes *input) {
    g_autoptr(StsRecording) recording = parse_recording(input);
    if (recording == NULL)
        return false;
    g_free(sts_attachments_dup_version(recording));
    g_autoptr(StsRecording) joined = sts_attachments_join(recording);
    sts_recording_get_activity(joined);
    sts_recording_get_memory(joined);
    return joined != recording;
}

static bool run_scenes(GBytes *input) {
    g_autoptr(StsRecording) recording = parse_recording(input);
    if (recording != NULL)
        fuzz_draw(recording, g_bytes_hash(input));
    return recording != NULL;
}

static bool use_entry(StsTensorFile *file, const StsFileEntry *entry) {
    g_assert_true(g_utf8_validate(entry->name, -1, NULL));
    if (!sts_file_entry_is_tensor(entry)) {
        g_assert_true(g_utf8_validate(entry->text, -1, NULL));
        return true;
    }
    g_auto(StsLoadLine) line = {0};
    sts_load_line_init(&line, file, entry, NULL, NULL);
    if (entry->numel > MOST_ELEMENTS_SUMMED)
        return false;
    sts_tensor_file_sum(file, entry, &(double){0}, NULL);
    g_autoptr(GBytes) shown = sts_tensor_file_read_shown(file, entry, NULL);
    return true;
}

static bool read_tensor_file(GBytes *input, const char *name) {
    g_autoptr(GError) error = NULL;
    g_autoptr(StsTensorFile) file = sts_tensor_file_parse(input, name, &options, &error);
    if (!settle(file, error))
        return false;
    bool is_small = sts_tensor_file_get_n_entries(file) <= MOST_ENTRIES;
    for (int i = 0; i < MIN(sts_tensor_file_get_n_entries(file), MOST_ENTRIES); i++)
        is_small &= use_entry(file, sts_tensor_file_get_entry(file, i));
    sts_tensor_file_get_totals(file);
    g_autoptr(StsTensorDiff) diff = sts_tensor_diff_new(file, file);
    if (is_small)
        sts_tensor_diff_compare_values(diff, &options, NULL);
    g_free(sts_tensor_diff_describe(diff));
    g_autoptr(StsRecording) recording = sts_tensor_file_to_recording(file);
    g_assert_cmpint(sts_recording_get_n_tensors(recording), ==,
                    sts_tensor_file_get_n_tensors(file));
    return true;
}

/* The content tells the format, so the seeds decide which reader these reach. */
static bool run_tensor_file(GBytes *input) { return read_tensor_file(input, "weights"); }
static bool run_table(GBytes *input) { return read_tensor_file(input, "table.csv"); }

static bool run_onnx(GBytes *input) {
    g_autoptr(StsTensorFile) file = sts_tensor_file_parse(input, "model.onnx", &options, NULL);
    /* Drawing costs far more than reading. */
    if (file != NULL && g_bytes_hash(input) % 32 == 0) {
        g_autoptr(StsRecording) recording = sts_tensor_file_to_recording(file);
        fuzz_draw(recording, g_bytes_hash(input));
    }
    return read_tensor_file(input, "model.onnx");
}

static bool run_zip(GBytes *input) {
    g_autoptr(StsMapping) mapping = sts_mapping_new(input);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) members = sts_zip_list(mapping, &error);
    if (!settle(members, error))
        return false;
    for (guint i = 0; i < MIN(members->len, MOST_ENTRIES); i++) {
        const StsExtent *extent = &g_array_index(members, StsZipMember, i).extent;
        g_autoptr(GBytes) bytes =
            sts_mapping_extract(mapping, extent, 0, extent->n_bytes, true, options.max_bytes, NULL);
        if (bytes != NULL)
            g_assert_cmpint(g_bytes_get_size(bytes), ==, extent->n_bytes);
    }
    run_tensor_file(input);
    return true;
}

static StsStream *open_stream(GBytes *input) {
    return sts_stream_new(g_bytes_get_data(input, NULL), g_bytes_get_size(input), &options);
}

static bool run_pickle(GBytes *input) {
    g_autoptr(StsStream) stream = open_stream(input);
    g_autoptr(GError) error = NULL;
    g_autoptr(StsPickle) pickle = sts_pickle_read(stream, &error);
    if (!settle(pickle, error))
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    sts_pickled_print(pickle, sts_pickle_get_root(pickle), 400, text);
    sts_pickled_name(pickle, sts_pickle_get_first_global(pickle));
    return true;
}

/* Explaining costs far more than reading, so most inputs go without. */
static bool explain_some(GBytes *input, StsRecording *recording, const GError *error) {
    if (recording != NULL && g_bytes_hash(input) % 4 == 0)
        explain_and_save(recording);
    return settle(recording, error);
}

static bool run_snapshot(GBytes *input) {
    g_autoptr(StsStream) stream = open_stream(input);
    g_autoptr(GError) error = NULL;
    g_autoptr(StsRecording) recording = sts_snapshot_read(stream, &error);
    return explain_some(input, recording, error);
}

static bool run_trace(GBytes *input) {
    g_autoptr(StsStream) stream = open_stream(input);
    g_autoptr(GError) error = NULL;
    g_autoptr(StsRecording) recording = sts_trace_read(stream, &(int){0}, &error);
    return explain_some(input, recording, error);
}

/* Only a file is unpacked as it is read, and has its format told from its first bytes. */
static bool run_file(GBytes *input) {
    int fd = memfd_create("input", MFD_CLOEXEC);
    size_t length;
    const void *bytes = g_bytes_get_data(input, &length);
    g_assert_true(length == 0 || write(fd, bytes, length) == (ssize_t)length);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(GError) error = NULL;
    sts_formats_claims(path);
    g_autoptr(StsRecording) recording = sts_formats_open(path, &options, &error);
    close(fd);
    return settle(recording, error);
}

const FuzzTarget fuzz_targets[] = {
    {"reader", "recording", run_reader, 40},
    {"recording", "recording", run_recording, 25},
    {"attachments", "attachments", run_attachments, 40},
    {"scenes", "recording", run_scenes, 4},
    {"npy", "npy", run_tensor_file, 200},
    {"safetensors", "safetensors", run_tensor_file, 200},
    {"image", "image", run_tensor_file, 30},
    {"checkpoint", "checkpoint", run_tensor_file, 100},
    {"onnx", "onnx", run_onnx, 200},
    {"zip", "zip", run_zip, 200},
    {"pickle", "pickle", run_pickle, 300},
    {"snapshot", "snapshot", run_snapshot, 200},
    {"table", "table", run_table, 100},
    {"trace", "trace", run_trace, 100},
    {"file", "file", run_file, 30},
    {"einsum", "einsum", fuzz_einsum, 300},
    {"notebook", "notebook", fuzz_notebook, 300},
    {"transcript", "transcript", fuzz_transcript, 200},
    {"source", "source", fuzz_source, 30},
    {"field", "field", fuzz_field, 100},
    {"kernel", "kernel", fuzz_kernel, 100},
    {NULL},
};
