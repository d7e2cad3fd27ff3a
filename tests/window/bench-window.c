/* Benchmarks of the whole window. Sizes are multiplied by $BENCH_SCALE.
 *
 *   bench-window start          from exec to the first diagram of a 30-line script
 *   bench-window edit [FILE…]   from a change of that script, then of each file, to its diagram
 *   bench-window scrub          opening and scrubbing a recording of a million steps
 *   bench-window idle           the CPU time of a window that is left alone
 *   bench-window memory         resident memory over a thousand live runs */
#include <stdlib.h>

#include "tests/scene/frame-timer.h"
#include "tests/window/bench-load.h"
#include "tests/window/sts-scratch.h"
#include "ui/sts-application.h"

#define N_STARTS 11
#define N_EDITS 41
#define N_BLOCKS 4
#define ROWS_MARKER "randn("
#define PAUSE_US (G_USEC_PER_SEC / 5)

static char *dup_script(int rows) {
    GString *script = g_string_new(NULL);
    g_string_printf(script, "import torch\nx = torch.randn(%d, 3, 4)\n", rows);
    for (int i = 0; i < N_BLOCKS * bench_scale(); i++)
        g_string_append(script, "y = x.permute(2, 0, 1)\n"
                                "z = y.contiguous()\n"
                                "flat = z.view(4, -1)\n"
                                "gram = flat @ flat.t()\n"
                                "weights = gram.softmax(-1)\n"
                                "x = x @ weights + 1\n"
                                "page = x.transpose(0, 1)\n");
    return g_string_free(script, FALSE);
}

static int compare_times(const void *a, const void *b) {
    return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

static void report(const char *what, gint64 *times, int count) {
    qsort(times, count, sizeof *times, compare_times);
    gint64 median = times[count / 2];
    g_print("%s: median %.1f ms, least %.1f, most %.1f, of %d\n", what, (double)median / 1e3,
            (double)times[0] / 1e3, (double)times[count - 1] / 1e3, count);
}

static bool shows_current_diagram(StsMainWindow *window) {
    StsWorkspace *workspace = sts_main_window_get_workspace(window);
    return sts_workspace_is_current(workspace) && sts_workspace_get_step(workspace) >= 0;
}

static void on_first_frames(GdkFrameClock *clock, StsMainWindow *window) {
    if (!shows_current_diagram(window))
        return;
    g_signal_handlers_disconnect_by_data(clock, window);
    gdk_display_sync(gdk_display_get_default());
    g_print("%" G_GINT64_FORMAT "\n", g_get_monotonic_time());
    g_application_quit(g_application_get_default());
}

static void on_realized(GtkWidget *window) {
    g_signal_connect_after(gtk_widget_get_frame_clock(window), "after-paint",
                           G_CALLBACK(on_first_frames), window);
}

static void on_window_added(GtkApplication *application, GtkWindow *window) {
    g_signal_connect_after(window, "realize", G_CALLBACK(on_realized), NULL);
}

static int open_once(char *program, char *path) {
    g_autoptr(GApplication) application = sts_application_new();
    g_signal_connect(application, "window-added", G_CALLBACK(on_window_added), NULL);
    return g_application_run(application, 2, (char *[]){program, path, NULL});
}

static void time_starts(char *program) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autofree char *script = dup_script(2);
    char *argv[] = {program, "open", (char *)sts_scratch_write(scratch, "a.py", script, -1), NULL};
    gint64 times[N_STARTS];
    for (int i = 0; i < N_STARTS; i++) {
        g_autofree char *painted = NULL;
        gint64 started = g_get_monotonic_time();
        g_spawn_sync(NULL, argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, &painted, NULL, NULL, NULL);
        g_assert_true(painted != NULL && painted[0] != '\0');
        times[i] = g_ascii_strtoll(painted, NULL, 10) - started;
    }
    report("start to first diagram", times, N_STARTS);
}

static void on_frame(GdkFrameClock *clock, gpointer data) {
    gint64 *painted = data;
    GtkApplication *application = GTK_APPLICATION(g_application_get_default());
    if (*painted != 0 ||
        !shows_current_diagram(STS_MAIN_WINDOW(gtk_application_get_active_window(application))))
        return;
    gdk_display_sync(gdk_display_get_default());
    *painted = bench_now();
}

/* Swaps the digit that follows the first @marker of the script between 2 and 3. */
static gint64 edit_digit(StsHarness *h, const char *marker, int number) {
    GtkTextBuffer *buffer = GTK_TEXT_BUFFER(sts_workspace_get_buffer(h->workspace));
    GdkFrameClock *clock = gtk_widget_get_frame_clock(GTK_WIDGET(h->window));
    gint64 started = bench_now(), painted = 0;
    gulong handler = g_signal_connect_after(clock, "after-paint", G_CALLBACK(on_frame), &painted);
    GtkTextIter from, to;
    gtk_text_buffer_get_start_iter(buffer, &to);
    g_assert_true(gtk_text_iter_forward_search(&to, marker, 0, NULL, &from, NULL));
    to = from;
    gtk_text_iter_forward_char(&to);
    gtk_text_buffer_delete(buffer, &from, &to);
    gtk_text_buffer_insert(buffer, &from, number % 2 == 0 ? "3" : "2", 1);
    while (painted == 0)
        g_main_context_iteration(NULL, TRUE);
    g_signal_handler_disconnect(clock, handler);
    return painted - started;
}

static void edit_rows(StsHarness *h, int number) { edit_digit(h, ROWS_MARKER, number); }

static void time_edits(const char *what, const char *script, const char *marker) {
    g_autoptr(StsHarness) h = sts_harness_new(script);
    gint64 times[N_EDITS];
    for (int i = 0; i < N_EDITS; i++) {
        gint64 end_of_pause = g_get_monotonic_time() + PAUSE_US;
        STS_WAIT_UNTIL(g_get_monotonic_time() >= end_of_pause);
        times[i] = edit_digit(h, marker, i);
    }
    report(what, times, N_EDITS);
}

static void time_edits_of_file(const char *path) {
    g_autofree char *text = NULL, *name = g_path_get_basename(path);
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_autofree char *script = g_strconcat(text, "edited = 2\n", NULL);
    g_autofree char *what = g_strconcat("edit to new diagram of ", name, NULL);
    time_edits(what, script, "edited = ");
}

int main(int argc, char **argv) {
    const char *kind = argc > 1 ? argv[1] : "edit";
    if (argc == 3 && g_str_equal(kind, "open"))
        return open_once(argv[0], argv[2]);
    if (g_str_equal(kind, "start")) {
        time_starts(argv[0]);
        return 0;
    }
    sts_harness_init(&argc, &argv);
    g_autofree char *script = dup_script(2);
    if (g_str_equal(kind, "scrub")) {
        bench_scrub();
    } else if (g_str_equal(kind, "idle")) {
        bench_idle();
    } else if (g_str_equal(kind, "memory")) {
        g_autoptr(StsHarness) h = sts_harness_new(script);
        bench_memory(h, edit_rows);
    } else {
        time_edits("edit to new diagram", script, ROWS_MARKER);
        for (int i = 2; i < argc; i++)
            time_edits_of_file(argv[i]);
    }
    return 0;
}
