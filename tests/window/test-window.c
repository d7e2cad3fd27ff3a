/* Exploring a script in the real window. */
#include "tests/window/sts-harness.h"
#include "ui/model/sts-step-finder.h"
#include "ui/panes/sts-script-view.h"
#include "ui/window/sts-settings.h"

#define HEAD "import torch\n\na = torch.arange(24)\nx = a.reshape(2, 3, 4)\n"
#define TAIL                                                                                       \
    "print(y.shape, y.stride())\n\n# A slice is one more view\npage = y[2]\n\n"                    \
    "# This is where numbers move\nz = y.contiguous()\nflat = z.view(-1)\n"
#define SCRIPT HEAD "y = x.permute(2, 0, 1)\n" TAIL

static const StsStep *get_step(StsHarness *h) {
    return sts_recording_get_step(sts_workspace_get_recording(h->workspace),
                                  sts_workspace_get_step(h->workspace));
}

static void assert_selected(StsHarness *h, int line, const char *op) {
    sts_harness_settle(h);
    g_assert_cmpstr(get_step(h)->op, ==, op);
    g_assert_cmpint(sts_step_get_script_line(get_step(h)), ==, line);
    g_assert_cmpint(sts_canvas_get_subject(h->canvas)->step, ==, get_step(h)->index);
}

static void assert_shows(StsHarness *h, const char *part, const char *text) {
    sts_harness_settle(h);
    if (sts_harness_find_text(sts_harness_find(h->window, part), text) == NULL)
        g_error("%s does not show “%s”", part, text);
}

static void assert_hint(StsHarness *h, int line, const char *want) {
    g_autofree char *hint = sts_script_view_dup_hint(
        STS_SCRIPT_VIEW(sts_harness_find(h->window, "StsScriptView")), line);
    g_autoptr(GString) plain = g_string_new(hint);
    g_string_replace(plain, "\u00A0", " ", 0);
    g_assert_cmpstr(plain->str, ==, want);
}

static void click_script(StsHarness *h, int line, int column) {
    GtkTextView *view = GTK_TEXT_VIEW(sts_harness_find(h->window, "StsScriptView"));
    GtkTextIter iter;
    GdkRectangle place;
    int x, y;
    sts_buffer_get_iter_at_place(gtk_text_view_get_buffer(view), &iter, line, column);
    gtk_text_view_get_iter_location(view, &iter, &place);
    gtk_text_view_buffer_to_window_coords(view, GTK_TEXT_WINDOW_WIDGET, place.x + 2,
                                          place.y + place.height / 2, &x, &y);
    sts_harness_click_at(view, x, y, 1);
}

static void test_selection_is_shared(void) {
    g_autoptr(StsHarness) h = sts_harness_new(SCRIPT);
    assert_selected(h, 13, "view");
    click_script(h, 5, 8);
    assert_selected(h, 5, "permute");
    assert_shows(h, "StsStepBar", "Step 3 of 6");
    assert_shows(h, "StsInspector", "from x, line 5");
    assert_shows(h, "StsInspector", "11.5");
    assert_shows(h, "StsOutputPane", "torch.Size([4, 2, 3]) (1, 12, 4)");
    assert_hint(h, 5, "(4, 2, 3)");
    assert_hint(h, 6, "");
    sts_harness_shoot(h, "explore");
    g_settings_set_string(sts_settings_get(), "style", "dark");
    sts_harness_settle(h);
    g_assert_true(sts_current_palette()->is_dark);
    sts_harness_shoot(h, "explore-dark");
    g_settings_reset(sts_settings_get(), "style");

    sts_harness_press("Up");
    assert_selected(h, 4, "reshape");
    sts_harness_press("F8 F8");
    assert_selected(h, 9, "getitem");
    sts_harness_click(sts_harness_find(h->window, "previous"));
    assert_selected(h, 5, "permute");
    sts_harness_click(sts_harness_find_text(sts_harness_find(h->window, "StsTensorList"), "page"));
    assert_selected(h, 9, "getitem");
    sts_harness_click(sts_harness_find(h->window, "play"));
    STS_WAIT_UNTIL(sts_workspace_get_step(h->workspace) == 5);
}

static void test_sub_expressions_and_calls(void) {
    g_autoptr(StsHarness) h = sts_harness_new(
        "import torch\ndef f(v):\n    return v + 1\nb = torch.ones(2, 3).t()\nc = f(b)\n"
        "a_name_that_is_long_enough = torch.zeros(10, 20)\n");
    click_script(h, 4, 11);
    assert_selected(h, 4, "ones");
    click_script(h, 5, 4);
    assert_selected(h, 3, "add");
    click_script(h, 4, 0);
    assert_selected(h, 4, "t");
    assert_hint(h, 4, "(3, 2)");
    assert_hint(h, 6, "");
}

static void test_edits_keep_the_selection(void) {
    g_autoptr(StsHarness) h = sts_harness_new(SCRIPT);
    click_script(h, 4, 21);
    sts_harness_press("F8");
    /* The script fails on the way from (2, 3, 4) to (2, 6, 2). */
    sts_harness_press("BackSpace 2");
    assert_selected(h, 4, "reshape");
    sts_harness_press("Left Left Left BackSpace 6");
    assert_selected(h, 5, "permute");
    assert_hint(h, 5, "(2, 2, 6)");

    sts_harness_press("End Return");
    assert_selected(h, 6, "permute");
    sts_harness_type("w = x.flip(0)");
    assert_selected(h, 5, "flip");
}

static void test_apply_is_one_undoable_edit(void) {
    g_autoptr(StsHarness) h = sts_harness_new(HEAD);
    sts_harness_press("ctrl+End numbersign");
    sts_workspace_apply(h->workspace, HEAD "#\ny = x.t\n", 0);
    sts_workspace_apply(h->workspace, HEAD "#\ny = x.mT\nz = -y\n", 6);
    sts_harness_settle(h);
    g_assert_cmpint(sts_step_get_script_line(get_step(h)), ==, 6);
    gtk_widget_grab_focus(GTK_WIDGET(h->canvas));
    sts_harness_press("ctrl+z");
    g_assert_cmpstr(sts_workspace_get_text(h->workspace), ==, HEAD "#\ny = x.t\n");
    sts_harness_press("ctrl+z");
    g_assert_cmpstr(sts_workspace_get_text(h->workspace), ==, HEAD "#");
    sts_harness_press("ctrl+shift+z");
    g_assert_cmpstr(sts_workspace_get_text(h->workspace), ==, HEAD "#\ny = x.t\n");
}

static void test_pending_script_leaves_no_trace(void) {
    g_autoptr(StsHarness) h = sts_harness_new(HEAD);
    sts_workspace_select_step(h->workspace, 0);
    sts_workspace_set_pending(
        h->workspace,
        HEAD "b = torch.ones(\n    5, dtype=torch.float32, device='cpu', requires_grad=False\n)\n",
        5);
    assert_selected(h, 5, "ones");
    assert_shows(h, "StsTensorList", "Storage B, once inserted");
    int first, last;
    g_assert_true(sts_workspace_get_pending_lines(h->workspace, &first, &last));
    g_assert_cmpint(first, ==, 5);
    g_assert_cmpint(last, ==, 7);
    sts_harness_shoot(h, "pending");

    sts_workspace_clear_pending(h->workspace);
    assert_selected(h, 3, "arange");
    g_assert_null(sts_harness_find_text(h->window, "Storage B"));
    g_assert_false(sts_files_is_modified(sts_main_window_get_files(h->window)));
    g_assert_false(
        gtk_text_buffer_get_can_undo(GTK_TEXT_BUFFER(sts_workspace_get_buffer(h->workspace))));
}

static void test_syntax_error_keeps_the_diagram(void) {
    g_autoptr(StsHarness) h = sts_harness_new(HEAD);
    sts_harness_press("ctrl+End");
    sts_harness_type("(");
    assert_shows(h, "StsExplorePage", "Showing the previous run");
    assert_shows(h, "StsExplorePage", "SyntaxError on line 5");
    assert_selected(h, 4, "reshape");
    sts_harness_shoot(h, "syntax-error");
    sts_harness_press("BackSpace");
    sts_harness_settle(h);
    g_assert_null(sts_harness_find_text(h->window, "Showing the previous run"));
    g_assert_null(sts_harness_find(h->window, "StsNotice"));
}

typedef struct {
    const char *path, *line;
    StsEnding ending;
    const char *shown;
} BadCase;

static const BadCase bad_cases[] = {
    {"/window/bad/exception", "x.view(5, 5)", STS_ENDING_EXCEPTION, "RuntimeError on line 5"},
    {"/window/bad/markup-stays-text", "raise ValueError('<b>&')", STS_ENDING_EXCEPTION, "<b>&"},
    {"/window/bad/endless-printing", "while True: print('<spam>' * 9)", STS_ENDING_OUTPUT_BOUND,
     "Run"},
    {"/window/bad/huge-tensor", "torch.zeros(10**6, 10**6)", STS_ENDING_MEMORY_BOUND,
     "Stopped on line 5"},
    {"/window/bad/crash", "import os; os.abort()", STS_ENDING_CRASHED, "Try Again"},
};

static void assert_responsive(StsHarness *h) {
    click_script(h, 3, 6);
    assert_selected(h, 3, "arange");
    sts_workspace_apply(h->workspace, SCRIPT, 5);
    assert_selected(h, 5, "permute");
    g_assert_null(sts_harness_find(h->window, "StsNotice"));
}

static void test_bad_script(gconstpointer data) {
    const BadCase *c = data;
    g_autofree char *script = g_strconcat(HEAD, c->line, "\n", NULL);
    g_autoptr(StsHarness) h = sts_harness_new(script);
    g_assert_cmpint(sts_recording_get_ending(sts_workspace_get_outcome(h->workspace)), ==,
                    c->ending);
    sts_workspace_select_step(h->workspace, 1);
    assert_shows(h, "StsNotice", c->shown);
    sts_harness_shoot(h, strrchr(c->path, '/') + 1);
    assert_responsive(h);
}

static void test_stop_an_endless_loop(void) {
    g_autoptr(StsHarness) h = sts_harness_new(HEAD);
    sts_workspace_apply(h->workspace, HEAD "while True: x = x + 1\n", 0);
    sts_harness_press("ctrl+Return");
    GtkWidget *button = sts_harness_find(h->window, "run");
    STS_WAIT_UNTIL(sts_harness_find_text(button, "Stop") != NULL &&
                   sts_workspace_get_n_steps(h->workspace) > 1000);
    sts_harness_shoot(h, "running");
    sts_harness_click(button);
    assert_shows(h, "run", "Run");
    g_assert_cmpint(sts_recording_get_ending(sts_workspace_get_outcome(h->workspace)), ==,
                    STS_ENDING_STOPPED);
    assert_responsive(h);
}

static void test_killed_worker(void) {
    g_autoptr(StsHarness) h = sts_harness_new(HEAD);
    sts_workspace_apply(h->workspace,
                        HEAD "import os\nos.kill(os.getppid(), 9)\nwhile True: pass\n", 0);
    sts_workspace_run(h->workspace);
    assert_shows(h, "StsNotice", "Try Again");
    assert_responsive(h);
}

static void test_typing_past_the_edge(void) {
    g_autoptr(StsHarness) h = sts_harness_new(HEAD);
    click_script(h, 4, 0);
    sts_harness_press("ctrl+End");
    sts_harness_type("a_name_long_enough_to_need_a_scrollbar = x.transpose(0, 1).flip(0)");
    assert_selected(h, 5, "flip");
}

static void test_loops_fold(void) {
    g_autoptr(StsHarness) h = sts_harness_new(
        "import torch\nx = torch.ones(1)\nfor i in range(500):\n    x = torch.cat([x, x[:1]])\n");
    assert_shows(h, "StsTensorList", "×500");
    assert_hint(h, 4, "(501,)");
    sts_workspace_select_step(h->workspace, 4);
    assert_shows(h, "StsTensorList", "(3,)");
    assert_hint(h, 4, "(3,)");
    sts_harness_shoot(h, "loop");
}

static void test_shapes_only(void) {
    g_autoptr(StsHarness) h = sts_harness_new("import torch\nx = torch.zeros(10**6, 10**6)\n");
    sts_harness_click(sts_harness_find(h->window, "device"));
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "no CUDA module") != NULL);
    g_assert_false(gtk_widget_is_sensitive(sts_harness_find_text(h->window, "CUDA")));
    sts_harness_shoot(h, "devices");
    sts_harness_click(sts_harness_find_text(h->window, "Shapes only"));
    assert_shows(h, "StsInspector", "no values");
    g_assert_null(sts_harness_find(h->window, "StsNotice"));
}

static void assert_inside(StsHarness *h, const char *name) {
    graphene_rect_t box, all;
    GtkWidget *window = GTK_WIDGET(h->window);
    g_assert_true(gtk_widget_compute_bounds(sts_harness_find(window, name), window, &box));
    g_assert_true(gtk_widget_compute_bounds(window, window, &all));
    g_assert_true(graphene_rect_contains_rect(&all, &box));
}

static void test_narrow_windows(void) {
    g_autoptr(StsHarness) h = sts_harness_new(SCRIPT);
    sts_harness_resize(h, 1024, 768);
    g_assert_null(sts_harness_find(h->window, "StsInspector"));
    assert_inside(h, "StsEditor");
    sts_harness_shoot(h, "1024");
    sts_harness_resize(h, 370, 490); /* 360 × 480 inside its frame */
    g_assert_null(sts_harness_find(h->window, "StsEditor"));
    assert_inside(h, "caption");
    assert_inside(h, "position");
    assert_inside(h, "AdwHeaderBar");
    sts_harness_shoot(h, "360");
    sts_harness_press("F9");
    sts_harness_settle(h);
    assert_inside(h, "add-operation");
    sts_harness_shoot(h, "360-script");
    sts_harness_press("F9 shift+F9");
    sts_harness_settle(h);
    assert_inside(h, "StsInspector");
    sts_harness_shoot(h, "360-inspector");
    sts_harness_resize(h, 1440, 900);
    assert_inside(h, "StsEditor");
    assert_inside(h, "StsInspector");
}

int main(int argc, char **argv) {
    sts_harness_init(&argc, &argv);
    g_test_add_func("/window/selection-is-shared", test_selection_is_shared);
    g_test_add_func("/window/sub-expressions-and-calls", test_sub_expressions_and_calls);
    g_test_add_func("/window/edits-keep-the-selection", test_edits_keep_the_selection);
    g_test_add_func("/window/apply-is-one-undoable-edit", test_apply_is_one_undoable_edit);
    g_test_add_func("/window/pending-script-leaves-no-trace", test_pending_script_leaves_no_trace);
    g_test_add_func("/window/typing-past-the-edge", test_typing_past_the_edge);
    g_test_add_func("/window/loops-fold", test_loops_fold);
    g_test_add_func("/window/shapes-only", test_shapes_only);
    g_test_add_func("/window/narrow", test_narrow_windows);
    g_test_add_func("/window/bad/syntax-error", test_syntax_error_keeps_the_diagram);
    g_test_add_func("/window/bad/killed-worker", test_killed_worker);
    g_test_add_func("/window/bad/endless-loop", test_stop_an_endless_loop);
    for (gsize i = 0; i < G_N_ELEMENTS(bad_cases); i++)
        g_test_add_data_func(bad_cases[i].path, &bad_cases[i], test_bad_script);
    return g_test_run();
}
