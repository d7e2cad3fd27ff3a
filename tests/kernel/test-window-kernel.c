/* From a tensor's Threads view to a kernel in the script, and to a mistake in that kernel. */
#include "app/worker/kernel/sts-nvrtc.h"
#include "tests/window/sts-harness.h"

#include "ui/panes/sts-script-view.h"
#include "ui/sts-workspace-private.h"

static bool draws(StsHarness *h, const char *text) {
    g_autofree char *texts = sts_canvas_dup_texts(h->canvas);
    return strstr(texts, text) != NULL;
}

static bool has_hint(StsHarness *h, int line, const char *text) {
    g_autofree char *hint = sts_script_view_dup_hint(
        STS_SCRIPT_VIEW(sts_harness_find(h->window, "StsScriptView")), line);
    return g_strcmp0(hint, text) == 0;
}

static void break_kernel(StsHarness *h) {
    g_autoptr(GString) text = g_string_new(sts_workspace_get_text(h->workspace));
    int line = 1;
    for (const char *at = text->str; !g_str_has_prefix(at, "in[slot]"); at++)
        line += *at == '\n';
    g_string_replace(text, "in[slot]", "in[slots]", 1);
    sts_workspace_apply(h->workspace, text->str, 0);
    STS_WAIT_UNTIL(has_hint(h, line, "does not compile"));
    sts_harness_press("alt+2");
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "NVRTC says: identifier \"slots\"") != NULL);
    sts_harness_shoot(h, "kernel-error");
}

static void test_write_and_break(void) {
    g_autoptr(StsHarness) h = sts_harness_new("import torch\nx = torch.zeros(32, 8).t()\n");
    sts_workspace_select_view(h->workspace, STS_VIEW_THREADS);
    sts_harness_settle(h);
    graphene_rect_t box;
    g_assert_true(sts_canvas_find_cell(h->canvas, (int64_t[]){3, 1}, &box));
    sts_harness_move(h->canvas, box.origin.x + 8, box.origin.y + 8);
    STS_WAIT_UNTIL(draws(h, "Thread 33 of block 1 takes x[3, 1], in slot 11"));
    sts_harness_shoot(h, "threads");

    /* The buttons are the two orders, the three sizes of a block, and Write a Kernel. */
    gtk_widget_grab_focus(GTK_WIDGET(h->canvas));
    sts_harness_press("3");
    STS_WAIT_UNTIL(draws(h, "8 blocks of 32 threads"));
    sts_harness_press("6");
    STS_WAIT_UNTIL(draws(h, "Threads over y"));
    g_assert_true(draws(h, "8 blocks of 32 threads"));
    sts_harness_shoot(h, "kernel-written");
    if (sts_nvrtc_open(0)->is_loaded)
        break_kernel(h);
    else
        g_test_skip("without NVRTC a mistake in the kernel goes unnoticed");
}

int main(int argc, char **argv) {
    sts_harness_init(&argc, &argv);
    g_test_add_func("/window/kernel/write-and-break", test_write_and_break);
    return g_test_run();
}
