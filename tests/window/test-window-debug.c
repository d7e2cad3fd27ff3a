/* The Debug page in the real window. */
#include "tests/window/sts-harness.h"
#include "tests/window/sts-scratch.h"
#include "ui/debug/sts-diagnosis.h"
#include "ui/panes/sts-script-view.h"

#define SUSPECT                                                                                    \
    "import torch\nx = torch.rand(8, 4)\nscore = torch.nn.Linear(4, 1)(x)\n"                       \
    "kept = score - x.sum(1)\n"
#define SCRIPT SUSPECT "fc = torch.nn.Linear(6, 2)\nout = fc(x)\n"

static guint get_badge(StsHarness *h) {
    AdwViewStack *pages = ADW_VIEW_STACK(sts_harness_find(h->window, "pages"));
    return adw_view_stack_page_get_badge_number(
        adw_view_stack_get_page(pages, adw_view_stack_get_child_by_name(pages, "debug")));
}

static void wait_for_problems(StsHarness *h, guint count) {
    STS_WAIT_UNTIL(sts_diagnosis_is_current(sts_diagnosis_of(h->workspace)) &&
                   get_badge(h) == count);
    STS_WAIT_UNTIL(!sts_diagnosis_is_trying(sts_diagnosis_of(h->workspace)));
    sts_harness_settle(h);
}

static GtkWidget *wait_for_text(StsHarness *h, const char *text) {
    for (gint64 since = g_get_monotonic_time(); sts_harness_find_text(h->window, text) == NULL;)
        sts_harness_iterate(since, text);
    return sts_harness_find_text(h->window, text);
}

static void set_script(StsHarness *h, const char *text, guint n_problems) {
    sts_workspace_apply(h->workspace, text, 0);
    wait_for_problems(h, n_problems);
}

static const char *get_selected_op(StsHarness *h) {
    return sts_recording_get_step(sts_workspace_get_recording(h->workspace),
                                  sts_workspace_get_step(h->workspace))
        ->op;
}

static void test_apply_and_ignore(void) {
    g_autoptr(StsHarness) h = sts_harness_new(SCRIPT);
    StsDiagnosis *diagnosis = sts_diagnosis_of(h->workspace);
    wait_for_problems(h, 2);
    const StsFinding *error = sts_diagnosis_get_finding(diagnosis, 0);
    g_assert_cmpint(((StsFix *)error->fixes->pdata[0])->state, ==, STS_FIX_UNTRIED);
    g_autofree char *hint =
        sts_script_view_dup_hint(STS_SCRIPT_VIEW(sts_harness_find(h->window, "StsScriptView")), 6);
    g_assert_cmpstr(hint, ==, error->hint);

    sts_harness_click(
        sts_harness_find_text(sts_harness_find(h->window, "StsExplorePage"), "Debug"));
    sts_harness_wait_for(h->window, "StsFixesPane");
    wait_for_problems(h, 2);
    g_assert_nonnull(sts_harness_find(h->window, "tick"));
    sts_harness_click(sts_harness_find(h->window, "apply"));
    wait_for_problems(h, 1);
    g_assert_nonnull(strstr(sts_workspace_get_text(h->workspace), "Linear(4, 2)"));

    sts_harness_click(sts_harness_find(h->window, "ignore"));
    wait_for_problems(h, 0);
    g_assert_nonnull(strstr(sts_workspace_get_text(h->workspace), "# stridescope: ignore"));
    g_assert_nonnull(sts_harness_find_text(h->window, "No shape problems in"));

    sts_harness_press("ctrl+z ctrl+z");
    wait_for_problems(h, 2);
    g_assert_cmpstr(sts_workspace_get_text(h->workspace), ==, SCRIPT);

    /* A fix is of the text that was run. */
    error = sts_diagnosis_get_finding(diagnosis, 0);
    gtk_text_buffer_set_text(GTK_TEXT_BUFFER(sts_workspace_get_buffer(h->workspace)), SUSPECT, -1);
    sts_diagnosis_apply(diagnosis, error, error->fixes->pdata[0]);
    g_assert_cmpstr(sts_workspace_get_text(h->workspace), ==, SUSPECT);
    wait_for_problems(h, 1);

    sts_harness_press("ctrl+f");
    sts_harness_type("(8,8)");
    sts_harness_press("Return");
    wait_for_text(h, "1 step matches");
    STS_WAIT_UNTIL(g_str_equal(get_selected_op(h), "sub"));
    sts_harness_shoot(h, "search");
    sts_harness_click(sts_harness_find(h->window, "runs"));
    sts_harness_wait_for(h->window, "StsRunComparisonView");
}

static void test_looking_around(void) {
    g_autoptr(StsHarness) h = sts_harness_new("import torch\ntorch.ones(2).to_mkldnn()\n");
    sts_harness_press("alt+2");
    wait_for_text(h, "This is a gap in Stridescope");
    g_assert_cmpuint(get_badge(h), ==, 0);
    sts_harness_shoot(h, "unsupported");

    set_script(h, "import torch\nx = torch.ones(3)\ny = x / x\nz = y + 1\n", 0);
    g_assert_null(sts_harness_find_text(h->window, "First NaN"));
    sts_harness_shoot(h, "clean");
    sts_harness_click(sts_harness_find(h->window, "runs"));
    sts_harness_click(wait_for_text(h, "Pin This Run"));
    wait_for_text(h, "Against the pinned run");
    set_script(h, "import torch\nx = torch.zeros(3)\ny = x / x\nz = y + 1\n", 1);
    sts_harness_wait_for(h->window, "StsRunComparisonView");
    sts_harness_shoot(h, "pinned");

    sts_harness_click(wait_for_text(h, "First NaN"));
    sts_harness_wait_for(h->window, "StsExplorePage");
    g_assert_cmpstr(get_selected_op(h), ==, "div");
}

static void test_imported_file(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    sts_scratch_write(scratch, "head.py",
                      "import torch\ndef classify(x):\n    return torch.nn.Linear(6, 2)(x)\n", -1);
    g_autoptr(StsHarness) h = sts_harness_open(sts_scratch_write(
        scratch, "a.py", "import torch, head\nout = head.classify(torch.rand(8, 4))\n", -1));
    sts_harness_press("alt+2");
    wait_for_problems(h, 1);
    sts_harness_wait_for(h->window, "imported_view");
    sts_harness_shoot(h, "imported");
    wait_for_text(h, "make this change in head.py");
}

int main(int argc, char **argv) {
    sts_harness_init(&argc, &argv);
    g_test_add_func("/window/debug/apply-and-ignore", test_apply_and_ignore);
    g_test_add_func("/window/debug/looking-around", test_looking_around);
    g_test_add_func("/window/debug/imported-file", test_imported_file);
    return g_test_run();
}
