/* The Profile page in the real window. */
#include "engine/formats/sts-chrome-writer.h"
#include "engine/record/sts-collectives.h"
#include "tests/charts/synthetic.h"
#include "tests/window/sts-harness.h"
#include "tests/window/sts-scratch.h"
#include "ui/profile/sts-chart-area.h"
#include "ui/window/sts-main-window-private.h"

#define SCRIPT                                                                                     \
    "import torch\n"                                                                               \
    "x = torch.randn(512, 512).cuda()\n"                                                           \
    "s = x @ x\n"                                                                                  \
    "w = (s * 0.5).softmax(-1)\n"

static StsProfileModel *get_model(StsHarness *h) {
    return sts_profile_page_get_model(h->window->profile);
}

static void wait_for_text(StsHarness *h, const char *text) {
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, text) != NULL);
}

static GtkWidget *wait_for_charts(StsHarness *h) {
    STS_WAIT_UNTIL(h->window->profile != NULL && !sts_profile_model_is_busy(get_model(h)) &&
                   sts_profile_model_get_findings(get_model(h)) != NULL);
    sts_harness_settle(h);
    return sts_harness_find(h->window, "StsChartArea");
}

static const StsChart *get_chart(GtkWidget *area) {
    return sts_chart_area_get_chart(STS_CHART_AREA(area));
}

static bool table_has(StsHarness *h, const char *text) {
    g_autofree char *csv = sts_profile_page_dup_csv(h->window->profile);
    return csv != NULL && strstr(csv, text) != NULL;
}

static void choose_table(StsHarness *h, const char *title) {
    GtkDropDown *chooser = GTK_DROP_DOWN(sts_harness_find(h->window, "chooser"));
    GtkStringList *titles = GTK_STRING_LIST(gtk_drop_down_get_model(chooser));
    guint position = 0;
    while (!g_str_equal(gtk_string_list_get_string(titles, position), title))
        position++;
    gtk_drop_down_set_selected(chooser, position);
}

static void click_box(GtkWidget *area, StsRect box) {
    sts_harness_click_at(area, sts_rect_middle_x(box), sts_rect_middle_y(box), 1);
}

static void test_script(void) {
    g_autoptr(StsHarness) h = sts_harness_new(SCRIPT);
    g_assert_null(h->window->profile);
    sts_harness_press("alt+3");
    GtkWidget *area = wait_for_charts(h);
    g_assert_nonnull(sts_harness_find_text(h->window, "Run to record time and memory"));
    sts_harness_wait_for(h->window, "simulated");
    g_assert_cmpfloat(get_chart(area)->timeline.height, ==, 0);
    StsRect box;
    g_assert_true(sts_chart_locate_allocation(get_chart(area), 1, &box));
    click_box(area, box);
    g_assert_cmpint(sts_workspace_get_step(h->workspace), ==, 2);
    wait_for_text(h, "Selected allocation");
    sts_harness_shoot(h, "profile-live");

    sts_harness_press("ctrl+Return");
    wait_for_text(h, "peak 4");
    wait_for_charts(h);
    StsChartData *profile = sts_profile_model_get_data(get_model(h));
    g_assert_true(sts_chart_locate_event(get_chart(area), profile->step_events[4], &box));
    click_box(area, box);
    g_assert_cmpint(sts_workspace_get_step(h->workspace), ==, 4);
    sts_workspace_select_step(h->workspace, 2);
    g_assert_cmpint(sts_profile_model_get_focus(get_model(h))->selected.event, ==,
                    profile->step_events[2]);
    wait_for_text(h, "x @ x");
    sts_harness_shoot(h, "profile-run");

    /* Explore gets its values back, and the profile stays. */
    sts_harness_press("alt+1");
    sts_harness_settle(h);
    g_assert_true(sts_recording_keeps_values(sts_workspace_get_recording(h->workspace)));
    sts_harness_press("alt+3");
    g_assert_true(sts_profile_model_get_data(get_model(h)) == profile);
    sts_harness_settle(h);

    sts_harness_click(sts_harness_find_text(h->window, "Apply"));
    g_assert_nonnull(strstr(sts_workspace_get_text(h->workspace), "s.mul_(0.5)"));
    wait_for_charts(h);
    sts_harness_press("ctrl+Return");
    wait_for_text(h, "peak 3");
    gtk_widget_activate_action(area, "profile.compare-previous", NULL);
    wait_for_text(h, "From the other recording");
    sts_harness_shoot(h, "profile-compare");

    sts_harness_resize(h, 400, 700);
    sts_harness_shoot(h, "profile-narrow");
    sts_harness_click(
        sts_harness_find_text(sts_harness_find(h->window, "switcher_bar"), "Explore"));
    g_assert_false(sts_main_window_shows_profile(h->window));
}

static void test_benchmark(void) {
    g_autoptr(StsHarness) h = sts_harness_new("import torch\nx = torch.randn(16, 16)\ny = x @ x\n");
    sts_harness_press("alt+3");
    gtk_widget_activate_action(wait_for_charts(h), "profile.benchmark", NULL);
    STS_WAIT_UNTIL(sts_harness_find_dialog(h) != NULL);
    GtkWindow *dialog = sts_harness_find_dialog(h);
    sts_harness_focus(dialog);
    adw_combo_row_set_selected(ADW_COMBO_ROW(sts_harness_find(dialog, "sweep")), 1);
    gtk_spin_button_set_value(GTK_SPIN_BUTTON(sts_harness_find(dialog, "repeats")), 5);
    sts_harness_click(sts_harness_find(dialog, "start"));
    STS_WAIT_UNTIL(sts_harness_find(dialog, "StsPenArea") != NULL);
    sts_harness_shoot(h, "profile-benchmark");
}

static void test_out_of_memory(void) {
    g_autoptr(StsHarness) h = sts_harness_new("");
    gtk_widget_activate_action(GTK_WIDGET(h->window), "win.device", "s", "meta");
    gtk_widget_activate_action(GTK_WIDGET(h->window), "win.gpu-memory", "i", 2);
    sts_workspace_apply(
        h->workspace, "import torch\nx = torch.empty(400_000_000, device='cuda')\ny = x + 1\n", 0);
    sts_harness_settle(h);
    sts_harness_press("alt+3");
    wait_for_charts(h);
    g_assert_nonnull(sts_harness_find_text(h->window, "OutOfMemoryError on line 3"));
    sts_harness_click(sts_harness_find_text(sts_harness_find(h->window, "findings"), "Show"));
    const StsHeapChart *heap = &sts_profile_model_get_data(get_model(h))
                                    ->heaps[sts_profile_model_get_view(get_model(h))->heap];
    g_assert_cmpuint(heap->failures->len, ==, 1);
    g_assert_cmpint(sts_profile_model_get_focus(get_model(h))->moment, >=, 0);
    choose_table(h, "Map of segments");
    STS_WAIT_UNTIL(sts_harness_find(h->window, "segment_map") != NULL);
    sts_harness_shoot(h, "profile-out-of-memory");
    sts_harness_press("ctrl+Return");
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "Run to record time and memory") == NULL);
}

static void test_ranks(void) {
    if (g_strcmp0(g_getenv("STS_HAS_MPI"), "") == 0) {
        g_test_skip("built without MPI");
        return;
    }
    g_autoptr(StsHarness) h = sts_harness_new("");
    gtk_widget_activate_action(GTK_WIDGET(h->window), "win.ranks", "i", 2);
    sts_workspace_apply(h->workspace,
                        "import torch, torch.distributed as dist\n"
                        "x = torch.ones(250, device='cuda')\n"
                        "dist.init_process_group()\n"
                        "dist.all_reduce(x)\n",
                        0);
    wait_for_text(h, "needs its other ranks");
    sts_harness_shoot(h, "ranks-live");
    sts_harness_press("alt+3");
    sts_harness_press("ctrl+Return");
    STS_WAIT_UNTIL(sts_recording_get_n_peers(sts_workspace_get_recording(h->workspace)) > 0);
    wait_for_charts(h);
    choose_table(h, "Memory and traffic by device");
    STS_WAIT_UNTIL(table_has(h, "1,\"cuda:0 (simulated)\",1024,2097152,,,,1000"));
    sts_harness_shoot(h, "profile-ranks");
}

static void navigate(StsHarness *h, GtkWidget *area) {
    const StsChartView *view = sts_profile_model_get_view(get_model(h));
    double all = view->end - view->start;
    sts_harness_press("plus plus");
    double start = view->start;
    g_assert_cmpfloat(view->end - view->start, <, all / 2);
    sts_harness_drag(area, GRAPHENE_POINT_INIT(600, 60), GRAPHENE_POINT_INIT(400, 60));
    g_assert_cmpfloat(view->start, >, start);
    sts_harness_press("Down Down Right Return");
    wait_for_text(h, "Selected op");
    g_assert_cmpfloat(view->end - view->start, ==, 18000);
    sts_harness_shoot(h, "profile-zoomed");
    sts_harness_press("Escape 0");
    g_assert_cmpfloat(view->end - view->start, ==, all);
}

static void test_trace(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsRecording) recording = synthetic_new(700);
    g_assert_true(sts_chrome_trace_save(recording, sts_scratch_path(scratch, "a.json"), NULL));
    g_autoptr(StsHarness) h = sts_harness_open(sts_scratch_path(scratch, "a.json"));
    GtkWidget *area = wait_for_charts(h);
    g_assert_null(sts_harness_find(h->window, "StsEditor"));
    g_assert_null(sts_harness_find(h->window, "run"));
    STS_WAIT_UNTIL(table_has(h, ",100,"));
    navigate(h, area);

    sts_harness_drag(area, GRAPHENE_POINT_INIT(300, 14), GRAPHENE_POINT_INIT(500, 14));
    wait_for_text(h, "In the selected");
    g_assert_false(table_has(h, ",100,"));
    sts_harness_click(sts_harness_find(h->window, "search"));
    sts_harness_type("softmax");
    STS_WAIT_UNTIL(!table_has(h, "gelu"));
    g_assert_true(table_has(h, "softmax"));
    sts_harness_shoot(h, "profile-range");

    sts_main_window_compare_with(h->window, sts_scratch_write(scratch, "b.json", "{}", -1));
    wait_for_text(h, "Cannot compare with “b.json”");
    sts_main_window_compare_with(h->window, sts_scratch_path(scratch, "a.json"));
    wait_for_text(h, "From the other recording");

    const char *text = sts_scratch_read(scratch, "a.json");
    StsFiles *files = sts_main_window_get_files(h->window);
    sts_files_open(files, sts_scratch_write(scratch, "cut.json", text, (gssize)strlen(text) / 2));
    STS_WAIT_UNTIL(sts_harness_find(h->window->profile, "StsNotice") != NULL);
    sts_files_start(files, NULL, SCRIPT, 0);
    sts_harness_settle(h);
    g_assert_false(sts_main_window_shows_profile(h->window));
    STS_WAIT_UNTIL(sts_harness_find(h->window, "StsEditor") != NULL);

    sts_files_open(files, sts_scratch_path(scratch, "a.json"));
    gtk_widget_activate_action(GTK_WIDGET(h->window), "win.cancel-opening", NULL);
    sts_harness_settle(h);
    g_assert_cmpstr(sts_workspace_get_text(h->workspace), ==, SCRIPT);
}

int main(int argc, char **argv) {
    sts_harness_init(&argc, &argv);
    g_test_add_func("/profile-page/script", test_script);
    g_test_add_func("/profile-page/benchmark", test_benchmark);
    g_test_add_func("/profile-page/out-of-memory", test_out_of_memory);
    g_test_add_func("/profile-page/ranks", test_ranks);
    g_test_add_func("/profile-page/trace", test_trace);
    return g_test_run();
}
