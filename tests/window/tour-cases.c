/* Every page and dialog, in one window. It knows no text, so it serves any language and style:
 * tests/window/look keeps a picture of each stop. */
#include "tests/window/use-cases.h"

#include "tests/window/sts-audit.h"
#include "tests/window/sts-scratch.h"
#include "ui/debug/sts-diagnosis.h"
#include "ui/scene/sts-views.h"
#include "ui/window/sts-main-window-private.h"

#define MODEL                                                                                      \
    "import torch\nfrom torch import nn\n\nscore = torch.rand(8, 4) @ torch.rand(4, 1)\n"          \
    "kept = score * torch.ones(8)\nprint(kept.shape)\n"                                            \
    "net = nn.Sequential(nn.Conv2d(3, 6, 5), nn.Flatten(), nn.Linear(256, 10))\n"                  \
    "for size in (8, 4):\n    x = torch.rand(size, 3).t().reshape(-1)\n"                           \
    "out = net(torch.rand(8, 3, 12, 12))\n"
#define ON_GPU                                                                                     \
    "import torch\nq = torch.ones(8, 256, 64).cuda()\ns = q @ q.mT\nw = (s * 0.1).softmax(-1)\n"

static void stop_at(StsHarness *h, const char *place) {
    sts_harness_settle(h);
    GtkWindow *dialog = sts_harness_find_dialog(h);
    if (dialog != NULL)
        sts_harness_focus(dialog);
    sts_harness_shoot(h, place);
    sts_audit_window(dialog != NULL ? dialog : GTK_WINDOW(h->window), place);
}

static void act(gpointer widget, const char *detailed_action) {
    g_autofree char *name = NULL;
    g_autoptr(GVariant) target = NULL;
    g_assert_true(g_action_parse_detailed_name(detailed_action, &name, &target, NULL));
    g_assert_true(gtk_widget_activate_action_variant(widget, name, target));
}

static void stop_at_dialog(StsHarness *h, const char *place) {
    STS_WAIT_UNTIL(sts_harness_find_dialog(h) != NULL);
    stop_at(h, place);
    gtk_window_destroy(sts_harness_find_dialog(h));
}

static void visit_dialog(StsHarness *h, const char *action) {
    act(h->window, action);
    stop_at_dialog(h, strchr(action, '.') + 1);
}

static void start(StsHarness *h, const char *script) {
    sts_files_start(sts_main_window_get_files(h->window), NULL, script, 0);
    sts_harness_settle(h);
}

static void visit_lesson(StsHarness *h) {
    act(h->window, "win.open-lesson::04-strides.py");
    stop_at(h, "lesson");
    act(sts_harness_find(h->window, "StsProsePane"), "prose.show-exercise(0)");
    stop_at(h, "exercise");
    sts_workspace_select_step(h->workspace, 0);
    act(h->window, "win.present");
    stop_at(h, "present-prose");
    g_signal_emit_by_name(sts_harness_find(h->window, "next"), "clicked");
    stop_at(h, "present");
    act(h->window, "win.present");
}

static void visit_explore(StsHarness *h) {
    static const char *const sheets[] = {"win.new-tensor", "win.add-operation", "win.edit-strides"};
    start(h, "import torch\nx = torch.arange(24).view(2, 3, 4)\ny = x.permute(2, 0, 1)\n");
    stop_at(h, "explore");
    for (gsize i = 0; i < G_N_ELEMENTS(sheets); i++) {
        act(h->window, sheets[i]);
        stop_at(h, strchr(sheets[i], '.') + 1);
        sts_builder_close(h->window->builder);
        sts_harness_settle(h);
    }
    sts_workspace_select_view(h->workspace, STS_VIEW_OTHER_WAY);
    stop_at(h, "compare");
}

static void visit_debug(StsHarness *h) {
    static const char *const tools[] = {"problems", "search", "broadcasts",
                                        "copies",   "loop",   "runs"};
    StsDiagnosis *diagnosis = sts_diagnosis_of(h->workspace);
    start(h, MODEL);
    STS_WAIT_UNTIL(sts_diagnosis_is_current(diagnosis));
    stop_at(h, "failure");
    for (gsize i = 0; i < G_N_ELEMENTS(tools); i++) {
        g_autofree char *place = g_strconcat("debug-", tools[i], NULL);
        gtk_widget_activate_action(GTK_WIDGET(h->window), "win.debug-tool", "s", tools[i]);
        sts_harness_settle(h);
        STS_WAIT_UNTIL(!sts_diagnosis_is_trying(diagnosis));
        stop_at(h, place);
    }
}

static const char *name_of_cell(void) {
    return gtk_get_minor_version() < 12 ? "GtkColumnViewCell" : "GtkColumnViewCellWidget";
}

void sts_wait_for_charts(StsHarness *h) {
    sts_harness_settle(h);
    StsProfileModel *model = sts_profile_page_get_model(h->window->profile);
    STS_WAIT_UNTIL(!sts_profile_model_is_busy(model) &&
                   sts_profile_model_get_findings(model) != NULL);
    sts_harness_wait_for(h->window, name_of_cell());
}

static void visit_profile(StsHarness *h, StsScratch *scratch) {
    start(h, ON_GPU);
    act(h->window, "win.page::profile");
    act(h->window, "win.run");
    sts_wait_for_charts(h);
    stop_at(h, "profile");
    act(h->window->profile, "profile.benchmark");
    stop_at_dialog(h, "benchmark");
    sts_files_open(h->window->files, sts_write_idle_trace(scratch));
    STS_WAIT_UNTIL(!sts_workspace_is_editable(h->workspace));
    sts_wait_for_charts(h);
    stop_at(h, "trace");
}

static const char *write_weights(StsScratch *scratch, const char *name, const char *values) {
    static const char header[] =
        "{\"fc.weight\":{\"dtype\":\"U8\",\"shape\":[2,2],\"data_offsets\":"
        "[0,4]},\"fc.bias\":{\"dtype\":\"U8\",\"shape\":[2],"
        "\"data_offsets\":[4,6]}}";
    guint64 length = GUINT64_TO_LE(strlen(header));
    g_autoptr(GString) bytes = g_string_new_len((const char *)&length, sizeof length);
    g_string_append_printf(bytes, "%s%s", header, values);
    return sts_scratch_write(scratch, name, bytes->str, (gssize)bytes->len);
}

static void visit_files(StsHarness *h, StsScratch *scratch) {
    const char *weights = write_weights(scratch, "a.safetensors", "abcdef");
    sts_files_open(h->window->files, weights);
    sts_harness_wait_for(h->window, "StsFilePane");
    stop_at(h, "tensor-file");
    sts_main_window_compare_checkpoint(h->window,
                                       write_weights(scratch, "b.safetensors", "abcxyz"));
    STS_WAIT_UNTIL(sts_harness_find(sts_harness_find_dialog(h), name_of_cell()) != NULL);
    stop_at_dialog(h, "checkpoints");
    start(h, "");
    sts_main_window_load_tensor(h->window, weights);
    stop_at_dialog(h, "load-tensor");
    gtk_text_buffer_insert_at_cursor(GTK_TEXT_BUFFER(sts_workspace_get_buffer(h->workspace)), "#",
                                     -1);
    gtk_window_close(GTK_WINDOW(h->window));
    stop_at_dialog(h, "unsaved");
}

void test_tour(void) {
    static const char *const dialogs[] = {"win.lessons", "win.shortcuts", "app.preferences",
                                          "app.about", "win.set-up-pytorch"};
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) h = sts_harness_new("");
    sts_harness_resize(h, 1366, 768);
    stop_at(h, "start");
    for (gsize i = 0; i < G_N_ELEMENTS(dialogs); i++)
        visit_dialog(h, dialogs[i]);
    visit_lesson(h);
    visit_explore(h);
    visit_debug(h);
    visit_profile(h, scratch);
    visit_files(h, scratch);
}
