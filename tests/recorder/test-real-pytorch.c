/* The recorder on the PyTorch of STS_TORCH_PYTHON. Importing that is slow, so one process imports
 * it and forks for every script; see record_each.py. */
#include <glib/gstdio.h>

#include "app/recorder/sts-attachments.h"
#include "app/recorder/sts-payload.h"
#include "engine/explain/compounds/sts-unpacked.h"
#include "engine/explain/diagnose/sts-diagnose.h"
#include "engine/record/profile/sts-profile.h"
#include "engine/record/sts-network.h"
#include "tests/recorder/recorder-tests.h"

#define EACH                                                                                       \
    "\"$STS_TORCH_PYTHON\" -c \"$(cat \"$G_TEST_SRCDIR/recorder/record_each.py\")\" . < jobs"

typedef struct {
    const char *name, *script; /* in cases/, with any argument after a tab */
    StsPayloadOptions options;
    bool is_compared; /* with what it prints unrecorded */
    int status;
    const char *steps; /* a pattern for the lines of describe() */
} Case;

#define LOOP_FAILS "16 ones new  (3)\n16 add failed\n"
#define ONE_UPDATE                                                                                 \
    "11 sum new loss ()\n12 SumBackward0 new  (2)\n12 AccumulateGrad new weight.grad (2)\n"        \
    "13 add_ in-place weight (2)\n"

static const Case cases[] = {
    {"same", "same_numbers.py", .is_compared = true,
     .steps = "*_transformer_encoder_layer_fwd new*AccumulateGrad in-place 0.weight.grad (8,4)\n*"
              "_foreach_*cumsum new*"},
    {"odd", "odd_tensors.py", .is_compared = true, .steps = "*to_sparse*from_numpy new  (3)\n*"},
    {"parts", "parts.py", .steps = "*to_sparse copy coo (2,3)\n*to_sparse_bsr*"},
    {"compilers", "compilers.py", .is_compared = true, .steps = "*compiled new y (2,4)\n*"},
    {"loader", "loader.py", .is_compared = true,
     .steps = "14 empty new  ()\n*15 sum new  ()\n*15 sum new  ()\n"},
    {"last", "long_loop.py", {.last = 6}, .status = 1, .steps = ONE_UPDATE LOOP_FAILS},
    {"first",
     "long_loop.py",
     {.max_steps = 5},
     .status = 1,
     .steps = "7 zeros new weight (2)\n" ONE_UPDATE "13 omitted_writes*\n16 add failed\n"},
    {"skip", "long_loop.py", {.skip = 797}, .status = 1, .steps = ONE_UPDATE LOOP_FAILS},
    {"updates", "long_loop.py", {.skip_updates = 199}, .status = 1, .steps = ONE_UPDATE LOOP_FAILS},
    {"interrupted", "long_loop.py\tSIGINT", .status = 130, .steps = "7 zeros*" ONE_UPDATE},
    {"killed", "long_loop.py\tSIGKILL", .status = -9, .steps = "7 zeros*" ONE_UPDATE},
    {"profiled",
     "profiled.py\tcpu",
     {.shapes_only = true, .profile = true},
     true,
     .steps = "*7 matmul new product (256,256)\n*"},
};

static bool has_pytorch(void) {
    const char *python = g_getenv("STS_TORCH_PYTHON");
    if (python == NULL || *python == '\0')
        g_test_skip("STS_TORCH_PYTHON names no Python with PyTorch");
    return python != NULL && *python != '\0';
}

/* @options: (nullable): NULL to run it unrecorded. */
static void add_job(GString *jobs, const char *name, const StsPayloadOptions *options,
                    const char *folder, const char *script) {
    g_autofree char *payload = g_strconcat(name, "/" STS_PAYLOAD_NAME, NULL);
    if (options != NULL) {
        g_autofree char *source = sts_payload_new(options);
        g_assert_cmpint(g_mkdir(sts_test_get_path(name), 0700), ==, 0);
        sts_test_write(payload, source);
    }
    g_string_append_printf(jobs, "%s%s\t%s\t%s/%s\n", name, options != NULL ? "" : "-plain",
                           options != NULL ? payload : "-", folder, script);
}

static void run_jobs(const GString *jobs) {
    sts_test_write("jobs", jobs->str);
    g_auto(StsOutcome) outcome = sts_test_run_line(EACH);
    g_assert_cmpstr(outcome.err, ==, "");
    g_assert_cmpint(outcome.status, ==, 0);
}

static const char *read_result(const char *name, const char *ending) {
    g_autofree char *file = g_strconcat(name, ending, NULL);
    return sts_test_read(file);
}

static StsRecording *load_result(const char *name) {
    g_autofree char *file = g_strconcat(name, ".stscope", NULL);
    g_autoptr(StsRecording) recording = load_recording(sts_test_get_path(file));
    g_autofree char *fault = sts_attachments_dup_fault(recording);
    g_assert_cmpstr(fault, ==, NULL);
    return sts_attachments_join(recording);
}

/* A line for each step: "LINE OP EFFECT NAME (SHAPE)". */
static char *describe(const StsRecording *recording) {
    GString *text = g_string_new(NULL);
    for (int i = 0; i < sts_recording_get_n_steps(recording); i++) {
        const StsStep *step = sts_recording_get_step(recording, i);
        g_string_append_printf(text, "%d %s %s", step->span.line, step->op,
                               step->failed ? "failed" : sts_effect_name(step->effect));
        if (step->n_outputs > 0) {
            const StsTensorRecord *tensor = sts_recording_get_tensor(recording, step->outputs[0]);
            g_string_append_printf(text, " %s (", tensor->name != NULL ? tensor->name : "");
            for (int dim = 0; dim < tensor->rank; dim++)
                g_string_append_printf(text, "%s%d", dim > 0 ? "," : "", (int)tensor->shape[dim]);
            g_string_append_c(text, ')');
        }
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

static void check_window_values(void) {
    g_autoptr(StsRecording) recording = load_result("last");
    int storage = sts_test_get_output(recording, 3)->storage;
    const float *before = g_bytes_get_data(sts_recording_get_bytes(recording, storage, 0), NULL);
    const float *after = g_bytes_get_data(sts_recording_get_bytes(recording, storage, 3), NULL);
    g_assert_cmpfloat(before[1], ==, -199);
    g_assert_cmpfloat(after[1], ==, -200);
    g_assert_cmpint(sts_recording_get_error(recording)->step, ==, 5);
    g_assert_cmpint(sts_recording_get_n_dropped_steps(recording), ==, 797);
}

/* Each of the script's sparse and quantized tensors stands for the same matrix. */
static void check_parts(void) {
    static const double cells[] = {0, 2, 0, 3, 0, 4};
    g_autoptr(StsRecording) recording = load_result("parts");
    g_autoptr(StsValues) values = sts_values_new(recording);
    g_autoptr(GString) forms = g_string_new(NULL);
    for (int i = 0; i < sts_recording_get_n_tensors(recording); i++) {
        g_autoptr(StsUnpacked) tensor =
            sts_unpacked_new(recording, values, i, sts_recording_get_tensor(recording, i)->step);
        if (tensor == NULL)
            continue;
        g_string_append_printf(forms, "%s ", sts_form_name(tensor->record->encoding.form));
        for (size_t element = 0; element < G_N_ELEMENTS(cells); element++) {
            StsScalar value;
            g_assert_true(sts_unpacked_read(tensor, (int64_t)element, &value));
            g_assert_cmpfloat(value.real, ==, cells[element]);
        }
    }
    g_assert_cmpstr(forms->str, ==, "sparse_coo sparse_csr sparse_csc sparse_coo quint4x2 qint8 ");
}

static void check_profile(void) {
    g_autoptr(StsRecording) recording = load_result("profiled");
    const StsActivity *activity = sts_recording_get_activity(recording);
    g_autoptr(GString) products = g_string_new(NULL);
    for (int i = 0; i < sts_activity_get_n_events(activity); i++) {
        const StsEvent *event = sts_activity_get_event(activity, i);
        if (g_str_equal(sts_activity_get_name(activity, event->name), "aten::mm"))
            g_string_append_printf(products, "%s ",
                                   sts_recording_get_step(recording, event->step)->op);
    }
    g_assert_cmpstr(products->str, ==, "matmul MmBackward0 MmBackward0 ");
    g_assert_false(sts_recording_keeps_values(recording));
    const StsHeap *heap = sts_memory_get_heap(sts_recording_get_memory(recording), 0);
    g_assert_cmpint(heap->allocations[1].step, ==, 1);
    g_assert_cmpint(heap->allocations[1].storage, ==, 1);
}

static void check_case(const Case *each) {
    g_test_message("%s: %s", each->name, read_result(each->name, ".err"));
    g_assert_cmpint(g_ascii_strtoll(read_result(each->name, ".status"), NULL, 10), ==,
                    each->status);
    g_autoptr(StsRecording) recording = load_result(each->name);
    g_autofree char *steps = describe(recording);
    sts_assert_matches(steps, each->steps);
    if (each->status == 130)
        g_assert_cmpint(sts_recording_get_ending(recording), ==, STS_ENDING_STOPPED);
    if (each->is_compared) {
        g_assert_cmpstr(read_result(each->name, ".out"), ==, read_result(each->name, "-plain.out"));
        g_assert_cmpstr(read_result(each->name, ".err"), ==, read_result(each->name, "-plain.err"));
        g_assert_cmpstr(sts_recording_get_output(recording), ==, read_result(each->name, ".out"));
    }
}

/* Returns: (transfer full): a line "KIND LINE" for each finding of that severity. */
static GStrv list_findings(StsRecording *recording, StsFindingSeverity severity) {
    g_autoptr(GPtrArray) findings = sts_diagnose(recording);
    GPtrArray *lines = g_ptr_array_new();
    for (guint i = 0; i < findings->len; i++) {
        const StsFinding *finding = findings->pdata[i];
        if (finding->severity == severity)
            g_ptr_array_add(lines, g_strdup_printf("%s %d", finding->kind, finding->span.line));
    }
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, FALSE);
}

static void check_model(const char *name, const char *path, const char *class_name) {
    if (strstr(read_result(name, ".err"), "ModuleNotFoundError") != NULL) {
        g_test_skip("torchvision or transformers is missing");
        return;
    }
    g_assert_cmpstr(read_result(name, ".status"), ==, "0");
    g_autoptr(StsRecording) recording = load_result(name);
    g_autoptr(GPtrArray) findings = sts_diagnose(recording);
    g_assert_cmpuint(findings->len, ==, 0);
    g_assert_cmpstr(sts_recording_get_module(recording, 0)->name, ==, "model");
    const char *found = NULL;
    for (int i = 0; i < sts_recording_get_n_scopes(recording); i++) {
        int index = sts_recording_get_scope(recording, i)->module;
        if (index >= 0 && g_str_equal(sts_recording_get_module(recording, index)->path, path))
            found = sts_recording_get_module(recording, index)->class_name;
    }
    g_assert_cmpstr(found, ==, class_name);
}

/* What that Python lacks is no gap in our own torch. */
static void check_missing_package(void) {
    g_autoptr(StsRecording) recording = load_result("missing");
    g_auto(GStrv) errors = list_findings(recording, STS_FINDING_ERROR);
    g_assert_cmpstr(errors[0], ==, STS_KIND_OTHER_ERROR " 7");
}

static void test_programs(void) {
    if (!has_pytorch())
        return;
    g_autofree char *folder = g_test_build_filename(G_TEST_DIST, "recorder", "cases", NULL);
    g_autoptr(GString) jobs = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        add_job(jobs, cases[i].name, &cases[i].options, folder, cases[i].script);
        if (cases[i].is_compared)
            add_job(jobs, cases[i].name, NULL, folder, cases[i].script);
    }
    add_job(jobs, "resnet", &(StsPayloadOptions){0}, folder, "resnet.py");
    add_job(jobs, "gpt2", &(StsPayloadOptions){0}, folder, "gpt2.py");
    add_job(jobs, "missing", &(StsPayloadOptions){0}, folder, "missing_package.py");
    run_jobs(jobs);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_case(&cases[i]);
    check_window_values();
    check_parts();
    check_profile();
    check_missing_package();
    check_model("resnet", "layer2.0.downsample.1", "BatchNorm2d");
    check_model("gpt2", "transformer.h.1.attn", "GPT2Attention");
}

static void compare_findings(const char *folder, const char *name, int *n_warnings, int *n_found) {
    g_autofree char *path = g_build_filename(folder, name, NULL), *quoted = g_shell_quote(path);
    g_autofree char *line = g_strconcat("sts run -o own.stscope ", quoted, NULL);
    g_auto(StsOutcome) outcome = sts_test_run_line(line);
    g_autoptr(StsRecording) own = load_recording(sts_test_get_path("own.stscope"));
    g_autoptr(StsRecording) real = load_result(name);
    g_auto(GStrv) errors = list_findings(own, STS_FINDING_ERROR);
    g_auto(GStrv) real_errors = list_findings(real, STS_FINDING_ERROR);
    g_auto(GStrv) warnings = list_findings(own, STS_FINDING_WARNING);
    g_auto(GStrv) real_warnings = list_findings(real, STS_FINDING_WARNING);
    if (g_strcmp0(errors[0], real_errors[0]) != 0)
        g_test_fail_printf("%s: %s, but on PyTorch %s", name, errors[0], real_errors[0]);
    *n_warnings += (int)g_strv_length(warnings);
    for (char **warning = real_warnings; *warning != NULL; warning++) {
        bool is_expected = g_strv_contains((const char *const *)warnings, *warning);
        if (!is_expected)
            g_test_fail_printf("%s: a false alarm on PyTorch, %s", name, *warning);
        *n_found += is_expected;
    }
}

static void test_bugs(void) {
    g_autofree char *beside = g_test_build_filename(G_TEST_DIST, "../../shared/bugs", NULL);
    const char *folder = g_getenv("STS_BUGS") != NULL ? g_getenv("STS_BUGS") : beside;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (listing == NULL)
        g_test_skip("STS_BUGS names no folder of scripts");
    if (listing == NULL || !has_pytorch())
        return;
    g_autoptr(GString) jobs = g_string_new(NULL);
    for (const char *name; (name = g_dir_read_name(listing)) != NULL;)
        if (g_str_has_suffix(name, ".py"))
            add_job(jobs, name, &(StsPayloadOptions){0}, folder, name);
    run_jobs(jobs);
    int n_warnings = 0, n_found = 0;
    g_dir_rewind(listing);
    for (const char *name; (name = g_dir_read_name(listing)) != NULL;)
        if (g_str_has_suffix(name, ".py"))
            compare_findings(folder, name, &n_warnings, &n_found);
    g_test_message("%d of %d warnings", n_found, n_warnings);
    g_assert_cmpint(n_warnings, >, 0);
    g_assert_cmpfloat(n_found, >=, 0.8 * n_warnings);
}

/* The ranks meet on the loopback interface. */
static void test_ranks(void) {
    if (!has_pytorch())
        return;
    g_auto(StsOutcome) outcome = sts_test_run_line(
        "GLOO_SOCKET_IFNAME=lo sts record -o r.stscope \"$STS_TORCH_PYTHON\" -m "
        "torch.distributed.run --nproc-per-node 2 --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0 "
        "--local-addr 127.0.0.1 \"$G_TEST_SRCDIR/recorder/cases/ranks.py\" > /dev/null && ls");
    g_test_message("%s", outcome.err);
    g_assert_cmpstr(outcome.out, ==, "r.rank1.stscope\nr.stscope\n");
    for (int rank = 0; rank < 2; rank++) {
        g_autoptr(StsRecording) recording = load_result(rank == 0 ? "r" : "r.rank1");
        int step = 0;
        while (!g_str_equal(sts_recording_get_step(recording, step)->op, "full"))
            step++;
        const StsArg *value =
            sts_step_find_arg(sts_recording_get_step(recording, step), "fill_value");
        g_assert_cmpfloat(value->scalar.real, ==, rank);
    }
}

void add_real_pytorch_tests(void) {
    g_test_add_func("/recorder/pytorch/programs", test_programs);
    g_test_add_func("/recorder/pytorch/bugs", test_bugs);
    g_test_add_func("/recorder/pytorch/ranks", test_ranks);
}
