/* Three whole tasks, done with the keys and the pointer as a new user would. */
#include "tests/window/use-cases.h"

#include "ui/debug/sts-diagnosis.h"
#include "ui/model/sts-digest.h"
#include "ui/model/sts-tensor-rows.h"
#include "ui/present/sts-prose-slide.h"
#include "ui/window/sts-main-window-private.h"

#define LECTURE                                                                                    \
    "# %% Strides\n# A tensor is a **view** of numbers.\nimport torch\n\n"                         \
    "# %% The storage\n# One row.\na = torch.arange(6)\n\n"                                        \
    "# %% Two readings\n# Rows, then columns.\nx = a.view(2, 3)\nt = x.t()\n\n"                    \
    "# %% Summary\n# Nothing moved.\n"

static void paste(StsHarness *h, const char *text) {
    gdk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(h->window)), text);
    sts_harness_press("ctrl+v");
    STS_WAIT_UNTIL(sts_workspace_get_n_steps(h->workspace) > 0);
    sts_harness_settle(h);
}

static void wait_for_text(gpointer root, const char *text) {
    for (gint64 since = g_get_monotonic_time(); sts_harness_find_text(root, text) == NULL;)
        sts_harness_iterate(since, text);
}

/* Whether the screen shows the prose that starts with @want, or else that line of code. */
static bool presents(StsHarness *h, const char *want) {
    GtkWidget *prose = sts_harness_find(h->window, "StsProseSlide");
    return prose != NULL ? g_str_has_prefix(sts_prose_slide_get_text(STS_PROSE_SLIDE(prose)), want)
                         : sts_harness_find_text(sts_harness_find(h->window, "line"), want) != NULL;
}

static void click_on(StsHarness *h, const char *keys, const char *want) {
    sts_harness_press(keys);
    for (gint64 since = g_get_monotonic_time(); !presents(h, want);)
        sts_harness_iterate(since, want);
}

static void test_lecture(void) {
    static const char *const slides[] = {"Strides",      "The storage", "a = torch.arange",
                                         "Two readings", "x = a.view",  "t = x.t()",
                                         "Summary"};
    g_autoptr(StsHarness) h = sts_harness_new("");
    paste(h, LECTURE);
    click_on(h, "F5 w Home", slides[0]);
    for (gsize i = 1; i < G_N_ELEMENTS(slides); i++)
        click_on(h, "Next", slides[i]);
    click_on(h, "Next Prior", "t = x.t()");
    click_on(h, "p", "Two readings");
    click_on(h, "Prior", "t = x.t()");
    for (int i = G_N_ELEMENTS(slides) - 3; i >= 0; i--)
        click_on(h, "Prior", slides[i]);
    /* A question from the class: what if it were three rows? */
    click_on(h, "End", "t = x.t()");
    sts_harness_press("Escape ctrl+End");
    sts_harness_type("t.view(6)");
    sts_harness_settle(h);
    click_on(h, "F5", "t.view(6)");
    wait_for_text(h->window, "view may only choose new strides");

    /* The prose's arrows pass over what only sets a topic up. */
    sts_harness_press("Escape");
    sts_harness_wait_for(h->window, "StsProsePane");
    sts_workspace_load(
        h->workspace,
        "# %% A\nimport torch\nx = torch.ones(2)\n# %% B\ns = torch.eye(2).to_sparse()\n", NULL, 0);
    sts_harness_settle(h);
    gtk_widget_activate_action(sts_harness_find(h->window, "StsProsePane"), "prose.next", NULL);
    g_assert_cmpint(sts_workspace_get_subject(h->workspace).view, ==, STS_VIEW_SPARSE);
}

static int count_rows(StsHarness *h, const char *name) {
    StsRecording *recording = sts_workspace_get_recording(h->workspace);
    g_autoptr(GPtrArray) rows = sts_tensor_rows_new(recording);
    int count = 0;
    for (guint i = 0; i < rows->len; i++) {
        int tensor = sts_tensor_row_get_tensor(rows->pdata[i], recording, 0);
        count += g_str_equal(sts_recording_get_tensor(recording, tensor)->name, name);
    }
    return count;
}

/* Whichever step is selected. */
static void assert_last_size_hinted(StsHarness *h, int line, int64_t want) {
    const StsDigest *digest = sts_workspace_get_digest(h->workspace);
    for (int selected = 0; selected < sts_workspace_get_n_steps(h->workspace); selected++) {
        const StsStep *step = sts_recording_get_step(
            digest->recording, sts_line_results_find(digest->line_results, 0, line, selected));
        const StsTensorRecord *hint = sts_recording_get_tensor(digest->recording, step->outputs[0]);
        g_assert_cmpint(hint->shape[hint->rank - 1], ==, want);
    }
}

static void test_silent_bug(void) {
    g_autofree char *script = NULL;
    g_assert_true(g_file_get_contents(
        g_test_get_filename(G_TEST_DIST, "window", "transformer.py", NULL), &script, NULL, NULL));
    g_autoptr(StsHarness) h = sts_harness_new("");
    paste(h, script);
    wait_for_text(sts_harness_find(h->window, "StsExplorePage"), "reshape scrambles");
    g_assert_cmpint(gtk_widget_get_width(h->window->script_pane), >, 500);
    g_assert_cmpint(count_rows(h, "3.bias"), ==, 1);
    /* The layers of a Sequential are one call, not the rounds of a loop. */
    assert_last_size_hinted(h, 37, 32);
    assert_last_size_hinted(h, 44, 50);
    sts_harness_click(
        sts_harness_find_text(sts_harness_find(h->window, "StsExplorePage"), "Debug"));
    StsDiagnosis *diagnosis = sts_diagnosis_of(h->workspace);
    wait_for_text(h->window, "line 24 · scrambled-reshape");
    /* The card is made again when its fix has been tried. */
    wait_for_text(h->window, "The warning is gone");
    STS_WAIT_UNTIL(!sts_diagnosis_is_trying(diagnosis));
    sts_harness_settle(h);
    sts_harness_shoot(h, "silent-bug");
    sts_harness_click(sts_harness_find_text(h->window, "Apply"));
    wait_for_text(h->window, "nothing that ran looks wrong");
    g_assert_nonnull(strstr(sts_workspace_get_text(h->workspace),
                            "y = (weights @ v).transpose(1, 2).reshape(B, T, C)"));
}

static void add_event(GString *json, const char *category, const char *name, int start, int length,
                      int launch) {
    bool is_kernel = g_str_equal(category, "kernel");
    g_string_append_printf(
        json,
        "{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":%d,\"tid\":7,\"ts\":%d,\"dur\":%d,"
        "\"args\":{\"correlation\":%d%s}},",
        category, name, is_kernel ? 0 : 50, start, length, launch,
        is_kernel ? ",\"device\":0,\"stream\":7" : "");
}

const char *sts_write_idle_trace(StsScratch *scratch) {
    g_autoptr(GString) json = g_string_new("{\"traceEvents\":[");
    for (int i = 1; i <= 10; i++) {
        add_event(json, "user_annotation", "enumerate(DataLoader)#__next__", i * 9000, 7000, 0);
        add_event(json, "cpu_op", "aten::mm", i * 9000 + 7100, 200, 0);
        add_event(json, "cuda_runtime", "cudaLaunchKernel", i * 9000 + 7150, 50, i);
        add_event(json, "kernel", "sgemm", i * 9000 + 7300, 1500, i);
    }
    g_string_truncate(json, json->len - 1);
    g_string_append(json, "]}");
    return sts_scratch_write(scratch, "trace.json", json->str, -1);
}

static void test_idle_gpu(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) h = sts_harness_open(sts_write_idle_trace(scratch));
    wait_for_text(h->window, "The GPU is idle");
    sts_wait_for_charts(h);
    GtkWidget *findings = sts_harness_find(h->window, "StsSidePane");
    wait_for_text(findings, "enumerate(DataLoader)");
    wait_for_text(findings, "num_workers");
    sts_harness_click(sts_harness_find_text(findings, "Show"));
    wait_for_text(h->window, "In the selected 7.5");
    GtkWidget *table = sts_harness_find(h->window, "StsReportView");
    wait_for_text(table, "enumerate(DataLoader)");
    wait_for_text(table, "97.2%"); /* 7 ms of the CPU's 7.2 */
}

void sts_add_task_cases(void) {
    g_test_add_func("/tasks/lecture", test_lecture);
    g_test_add_func("/tasks/silent-bug", test_silent_bug);
    g_test_add_func("/tasks/idle-gpu", test_idle_gpu);
}
