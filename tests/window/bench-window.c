/* Benchmarks of the whole window. Sizes are multiplied by $BENCH_SCALE.
 *
 *   bench-window start          from exec to the first diagram of a 30-line script
 *   bench-window edit [FILE…]   from a change of that script, then of each file, to its diagram
 *   bench-window scrub          opening and scrubbing a recording of a million steps
 *   bench-window idle           the CPU time of a window that is left alone
 *   bench-window memory         resident memory over a thousand live runs */
#include <math.h>
#include <stdlib.h>

#include "tests/scene/frame-timer.h"
#include "tests/window/bench-load.h"
#include "tests/window/sts-scratch.h"
#include "tests/window/sts-wait-guard.h"
#include "ui/sts-application.h"

#define N_STARTS 11
#define N_IMPORTS 5
#define N_EDITS 21
#define N_LINES 30
#define ROWS_MARKER "randn("
#define PAUSE_US (G_USEC_PER_SEC / 5)

static char *dup_script(void) {
    static const char *const statements[] = {"y = x.permute(2, 0, 1)",     "z = y.contiguous()",
                                             "flat = z.view(4, -1)",       "gram = flat @ flat.t()",
                                             "weights = gram.softmax(-1)", "x = x @ weights + 1",
                                             "page = x.transpose(0, 1)"};
    GString *script = g_string_new("import torch\nx = torch.randn(2, 3, 4)\n");
    for (int i = 0; i + 2 < (int)round(N_LINES * bench_scale()); i++)
        g_string_append_printf(script, "%s\n", statements[i % G_N_ELEMENTS(statements)]);
    return g_string_free(script, FALSE);
}

static int compare_times(const void *a, const void *b) {
    return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

static void report(const char *what, gint64 *times, int count) {
    qsort(times, count, sizeof *times, compare_times);
    gint64 median = times[count / 2];
    g_print("%s: %.0f ms (%.0f to %.0f)\n", what, (double)median / 1e3, (double)times[0] / 1e3,
            (double)times[count - 1] / 1e3);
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
    g_autofree char *script = dup_script();
    char *argv[] = {program, "open", (char *)sts_scratch_write(scratch, "a.py", script, -1), NULL};
    gint64 times[N_STARTS];
    for (int i = 0; i < N_STARTS; i++) {
        g_autofree char *painted = NULL;
        gint64 started = g_get_monotonic_time();
        g_spawn_sync(NULL, argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, &painted, NULL, NULL, NULL);
        g_assert_true(painted != NULL && painted[0] != '\0');
        times[i] = g_ascii_strtoll(painted, NULL, 10) - started;
    }
    report("Start to first diagram", times, N_STARTS);
}

static void time_imports(const char *python) {
    const char *argv[] = {python, "-c", "import torch", NULL};
    gint64 times[N_IMPORTS];
    for (int i = 0; i < N_IMPORTS; i++) {
        int status = -1;
        gint64 started = g_get_monotonic_time();
        g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                     &status, NULL);
        g_assert_cmpint(status, ==, 0);
        times[i] = g_get_monotonic_time() - started;
    }
    report("PyTorch's import", times, N_IMPORTS);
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

/* $BENCH_SCALE applies to its loop of 20 training steps. */
static void time_edits_of_file(const char *path) {
    g_autofree char *text = NULL, *name = g_path_get_basename(path);
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_autoptr(GString) script = g_string_new(text);
    g_autofree char *loop = g_strdup_printf("range(%.0f)", ceil(20 * bench_scale()));
    g_string_replace(script, "range(20)", loop, 1);
    g_string_append(script, "edited = 2\n");
    g_autofree char *what = g_strdup_printf("Edit to new diagram of `%s`", name);
    time_edits(what, script->str, "edited = ");
}

int main(int argc, char **argv) {
    const char *kind = argc > 1 ? argv[1] : "edit";
    if (argc == 3 && g_str_equal(kind, "open"))
        return open_once(argv[0], argv[2]);
    if (g_str_equal(kind, "start")) {
        time_starts(argv[0]);
        if (bench_scale() == 1 && g_getenv("STS_TORCH_PYTHON") != NULL)
            time_imports(g_getenv("STS_TORCH_PYTHON"));
        return 0;
    }
    sts_harness_init(&argc, &argv);
    sts_wait_guard_stop();
    g_autofree char *script = dup_script();
    if (g_str_equal(kind, "scrub")) {
        bench_scrub();
    } else if (g_str_equal(kind, "idle")) {
        bench_idle();
    } else if (g_str_equal(kind, "memory")) {
        g_autoptr(StsHarness) h = sts_harness_new(script);
        bench_memory(h, edit_rows);
    } else {
        time_edits("Edit to new diagram", script, ROWS_MARKER);
        for (int i = 2; i < argc; i++)
            time_edits_of_file(argv[i]);
    }
    return 0;
}
