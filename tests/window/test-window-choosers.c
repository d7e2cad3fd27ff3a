/* Saving and exporting through GTK's file chooser. */
#include <sys/resource.h>

#include "tests/window/sts-harness.h"
#include "tests/window/sts-scratch.h"
#include "ui/debug/sts-diagnosis.h"
#include "ui/scene/debug/sts-finding-figure.h"
#include "ui/scene/sts-export.h"

#define SCRIPT "import torch\nx = torch.arange(6).view(2, 3)\n"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* The chooser of GTK 4.8 leaks, in too many places to list; hence a program of its own. */
int __lsan_is_turned_off(void) { return 1; }
#endif

static void answer(StsHarness *h, const char *path) {
    STS_WAIT_UNTIL(sts_harness_find_dialog(h) != NULL);
    sts_harness_focus(sts_harness_find_dialog(h));
    sts_harness_press("ctrl+a");
    sts_harness_type(path);
    sts_harness_press("Return");
    STS_WAIT_UNTIL(sts_harness_find_dialog(h) == NULL);
    sts_harness_focus(h->window);
}

/* Answers the file chooser that @action opens. */
static void choose(StsHarness *h, const char *action, const char *path) {
    gtk_widget_activate_action(GTK_WIDGET(h->window), action, NULL);
    answer(h, path);
}

static void test_save_as(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) h = sts_harness_new(SCRIPT);
    choose(h, "win.save", sts_scratch_path(scratch, "a.py"));
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "a.py") != NULL);
    g_assert_cmpstr(sts_scratch_read(scratch, "a.py"), ==, SCRIPT);

    choose(h, "win.save-recording", sts_scratch_path(scratch, "b.py"));
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "must end in .stscope") != NULL);
    g_assert_null(sts_scratch_read(scratch, "b.py"));
}

static void test_export_and_reopen(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) h = sts_harness_new(SCRIPT);
    choose(h, "win.export-figure", sts_scratch_path(scratch, "a.svg"));
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "Saved “a.svg”") != NULL);
    g_assert_nonnull(strstr(sts_scratch_read(scratch, "a.svg"), "</svg>"));
    choose(h, "win.export-handout", sts_scratch_path(scratch, "a.html"));
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "Saved “a.html”") != NULL);
    g_assert_nonnull(strstr(sts_scratch_read(scratch, "a.html"), "Step 2 of 2"));
    choose(h, "win.save-recording", sts_scratch_path(scratch, "a.stscope"));
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "Saved “a.stscope”") != NULL);

    g_autoptr(StsHarness) other = sts_harness_open(sts_scratch_path(scratch, "a.stscope"));
    g_assert_cmpstr(sts_workspace_get_text(other->workspace), ==, SCRIPT);
    g_assert_cmpint(sts_workspace_get_n_steps(other->workspace), ==, 2);
    sts_harness_type("#");
    g_assert_cmpstr(sts_workspace_get_text(other->workspace), ==, SCRIPT);
    sts_harness_shoot(other, "recording");
    sts_harness_click(sts_harness_find_text(other->window, "Edit a Copy"));
    g_assert_true(sts_workspace_is_editable(other->workspace));
}

static void test_export_to_full_disk(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) h = sts_harness_new(SCRIPT);
    struct rlimit usual;
    g_assert_no_errno(getrlimit(RLIMIT_FSIZE, &usual));
    (void)signal(SIGXFSZ, SIG_IGN);
    g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, usual.rlim_max}));
    choose(h, "win.export-figure", sts_scratch_path(scratch, "a.svg"));
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "Cannot save “a.svg”") != NULL);
    g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &usual));
    g_assert_null(sts_scratch_read(scratch, "a.svg"));
}

static void test_export_waits_for_large_values(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) h = sts_harness_new("import torch\nx = torch.rand(1024, 1024)\n");
    sts_harness_resize(h, 700, 600); /* so that the figure needs samples that the window lacks */
    choose(h, "win.export-figure", sts_scratch_path(scratch, "a.png"));
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "Saved “a.png”") != NULL);

    StsSubject subject = sts_workspace_get_subject(h->workspace);
    STS_WAIT_UNTIL(!sts_values_is_waiting(subject.values));
    g_autoptr(GBytes) complete = sts_export_to_bytes(&subject, STS_EXPORT_PNG, NULL, NULL);
    g_assert_false(sts_values_is_waiting(subject.values));
    g_autoptr(GFile) file = g_file_new_for_path(sts_scratch_path(scratch, "a.png"));
    g_autoptr(GBytes) written = g_file_load_bytes(file, NULL, NULL, NULL);
    g_assert_true(g_bytes_equal(written, complete));
}

static void test_profile_exports(void) {
    static const struct {
        const char *action, *name, *content;
    } exports[] = {{"win.export-figure", "a.svg", "</svg>"},
                   {"win.export-table", "a.csv", "arange"},
                   {"win.export-trace", "a.json", "traceEvents"}};
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) h = sts_harness_new(SCRIPT);
    sts_harness_press("alt+3 ctrl+Return");
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "In the whole recording") != NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(exports); i++) {
        choose(h, exports[i].action, sts_scratch_path(scratch, exports[i].name));
        STS_WAIT_UNTIL(sts_harness_find_text(h->window, exports[i].name) != NULL);
        g_assert_nonnull(strstr(sts_scratch_read(scratch, exports[i].name), exports[i].content));
    }
}

static void test_debug_files(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) h = sts_harness_new(SCRIPT "y = torch.nn.Linear(4, 2)(x.float())\n");
    sts_harness_press("alt+2");
    sts_harness_wait_for(h->window, "apply");
    choose(h, "win.export-figure", sts_scratch_path(scratch, "a.png"));
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "Saved “a.png”") != NULL);
    StsSubject subject = sts_workspace_get_subject(h->workspace);
    const StsFinding *error = sts_diagnosis_get_finding(sts_diagnosis_of(h->workspace), 0);
    g_autoptr(GBytes) problem =
        sts_findings_export(&subject, &error, 1, STS_EXPORT_PNG, &(StsExportOptions){0}, NULL);
    g_autoptr(GFile) file = g_file_new_for_path(sts_scratch_path(scratch, "a.png"));
    g_autoptr(GBytes) written = g_file_load_bytes(file, NULL, NULL, NULL);
    g_assert_true(g_bytes_equal(written, problem));
    choose(h, "win.save-recording", sts_scratch_path(scratch, "a.stscope"));
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "Saved “a.stscope”") != NULL);

    sts_harness_click(sts_harness_find(h->window, "runs"));
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "Recording…") != NULL);
    sts_harness_click(sts_harness_find_text(h->window, "Recording…"));
    answer(h, sts_scratch_path(scratch, "a.stscope"));
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "Against “a.stscope”") != NULL);
    sts_harness_wait_for(h->window, "StsRunComparisonView");
    sts_harness_shoot(h, "saved");

    g_autoptr(StsHarness) other = sts_harness_open(sts_scratch_path(scratch, "a.stscope"));
    sts_harness_press("alt+2");
    STS_WAIT_UNTIL(sts_harness_find_text(other->window, "untried: this is a recording") != NULL);
    g_assert_null(sts_harness_find(other->window, "apply"));
    sts_harness_shoot(other, "untried");
}

int main(int argc, char **argv) {
    sts_harness_init(&argc, &argv);
    g_test_add_func("/choosers/save-as", test_save_as);
    g_test_add_func("/choosers/full-disk", test_export_to_full_disk);
    g_test_add_func("/choosers/export-waits", test_export_waits_for_large_values);
    g_test_add_func("/choosers/export-and-reopen", test_export_and_reopen);
    g_test_add_func("/choosers/profile-exports", test_profile_exports);
    g_test_add_func("/choosers/debug-files", test_debug_files);
    return g_test_run();
}
