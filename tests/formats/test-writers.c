#include "tests/formats/formats-fixture.h"

#include <json-glib/json-glib.h>
#include <math.h>

#include "engine/formats/sts-chrome-writer.h"
#include "engine/formats/sts-csv.h"

static StsRecording *reopen(const char *path) {
    g_autoptr(GError) error = NULL;
    StsRecording *recording = sts_formats_open(path, NULL, &error);
    g_assert_no_error(error);
    return recording;
}

static void test_chrome_trace(gconstpointer name) {
    g_autoptr(StsRecording) recording = open_json(step_trace);
    sts_recording_edit_profile_info(recording)->simulated = true;
    g_autofree char *path = scratch_path(name);
    g_assert_true(sts_chrome_trace_save(recording, path, NULL));
    g_autoptr(StsRecording) again = reopen(path);
    assert_same_profile(again, recording);
    g_assert_true(sts_recording_get_profile_info(again)->simulated);
    g_assert_cmpstr(sts_recording_get_gpu(again, 0)->name, ==, "Card");
    g_assert_cmpint(sts_recording_get_n_notes(again), ==, 0);
}

static void test_repaired_trace_comes_out_valid(void) {
    g_autoptr(StsRecording) recording = open_json(
        "[{'ph': 'X', 'name': 'a'b\\q\xff', 'ts': -1.5, 'dur': 1, 'args': "
        "{'Input Dims': [[nan]], 'Input type': ['C:\\x\x01']}},"
        "{'ph': 'X', 'name': '\\n', 'ts': 1, 'dur': 1, 'args': {'Input type': ['a'b']}}]");
    g_autofree char *path = scratch_path("out.json");
    g_assert_true(sts_chrome_trace_save(recording, path, NULL));
    g_autoptr(JsonParser) parser = json_parser_new();
    g_assert_true(json_parser_load_from_file(parser, path, NULL));
    g_autoptr(StsRecording) again = reopen(path);
    g_assert_cmpint(sts_recording_get_n_notes(again), ==, 0);
    g_assert_cmpint(find_event(again, "a\"b\\q\uFFFD"), ==, 0);
}

static void test_failed_save_says_why(void) {
    g_autoptr(StsRecording) recording = open_json(step_trace);
    g_autofree char *folder = scratch_path("absent");
    g_autofree char *path = g_build_filename(folder, "out.json", NULL);
    g_autoptr(GError) error = NULL;
    g_assert_false(sts_chrome_trace_save(recording, path, &error));
    g_assert_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT);
}

static void test_saved_trace(void) {
    g_autoptr(StsRecording) recording = open_json(step_trace);
    sts_recording_add_note(recording, STS_NOTE_QUOTES, 2, "a.json");
    check_saves_whole(recording);
}

static void test_saved_snapshot(void) {
    g_autoptr(GBytes) bytes = pickle_value("snapshot", 4);
    g_autofree char *path = scratch_path("made.pickle");
    g_autoptr(StsRecording) recording = reopen(path);
    check_saves_whole(recording);
}

static const struct {
    const char *text, *want;
} cells[] = {
    {"aten::mm", "\"aten::mm\""},
    {"a,\"b\"\nc", "\"a,\"\"b\"\"\nc\""},
    {"=1+1", "\"'=1+1\""},
    {" +x", "\"' +x\""},
    {"-x", "\"'-x\""},
    {"@x", "\"'@x\""},
    {"\tx", "\"'\tx\""},
    {"＝1", "\"'＝1\""},
    {"3-4", "\"'3-4\""},
    {"(32)", "\"'(32)\""},
    {"(32, 8)", "\"(32, 8)\""},
    {"True", "\"'True\""},
    {NULL, ""},
};

static void test_csv(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        g_autoptr(GString) csv = g_string_new(NULL);
        sts_csv_add_text(csv, cells[i].text);
        sts_csv_add_number(csv, -3);
        sts_csv_add_number(csv, 0.25);
        sts_csv_add_number(csv, NAN);
        sts_csv_end_row(csv);
        g_autofree char *want = g_strconcat(cells[i].want, ",-3,0.25,\r\n", NULL);
        g_assert_cmpstr(csv->str, ==, want);
    }
}

void add_writer_tests(void) {
    g_test_add_data_func("/write/chrome/plain", "out.json", test_chrome_trace);
    g_test_add_data_func("/write/chrome/gzip", "out.json.gz", test_chrome_trace);
    g_test_add_func("/write/chrome/repaired-is-valid", test_repaired_trace_comes_out_valid);
    g_test_add_func("/write/chrome/failure", test_failed_save_says_why);
    g_test_add_func("/write/recording/trace", test_saved_trace);
    g_test_add_func("/write/recording/snapshot", test_saved_snapshot);
    g_test_add_func("/write/csv", test_csv);
}
