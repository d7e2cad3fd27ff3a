#include "tests/scene/frame-timer.h"

#include <time.h>

gint64 bench_now(void) {
    struct timespec time;
    bool is_cpu = g_strcmp0(g_getenv("BENCH_CLOCK"), "cpu") == 0;
    clock_gettime(is_cpu ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC, &time);
    return (gint64)time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static void on_before_paint(FrameTimer *self) { self->paint_start = bench_now(); }

static void on_after_paint(FrameTimer *self) {
    /* The pixels count as drawn only once the display server has them. */
    gdk_display_sync(gtk_widget_get_display(self->window));
    self->paint_time = bench_now() - self->paint_start;
    self->has_painted = true;
}

void frame_timer_wait(FrameTimer *self) {
    self->has_painted = false;
    gdk_frame_clock_request_phase(self->clock, GDK_FRAME_CLOCK_PHASE_AFTER_PAINT);
    while (!self->has_painted)
        g_main_context_iteration(NULL, TRUE);
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void frame_timer_report(double *times) {
    qsort(times, N_FRAMES, sizeof times[0], compare);
    g_print(": %.1f / %.1f / %.1f ms\n", times[N_FRAMES / 2], times[N_FRAMES * 95 / 100 - 1],
            times[N_FRAMES - 1]);
}

void frame_timer_open(FrameTimer *self, GtkWidget *child, int margin_bottom) {
    g_object_set(child, "margin-start", 360, "margin-end", 290, "margin-top", 47, "margin-bottom",
                 margin_bottom, NULL);
    self->window = g_object_new(GTK_TYPE_WINDOW, "default-width", 1440, "default-height", 900,
                                "decorated", FALSE, "child", child, NULL);
    gtk_window_present(GTK_WINDOW(self->window));
    frame_timer_watch(self, self->window);
}

void frame_timer_watch(FrameTimer *self, GtkWidget *window) {
    self->window = window;
    self->clock = gtk_widget_get_frame_clock(self->window);
    g_signal_connect_swapped(self->clock, "before-paint", G_CALLBACK(on_before_paint), self);
    g_signal_connect_data(self->clock, "after-paint", G_CALLBACK(on_after_paint), self, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
}

void frame_timer_close(FrameTimer *self) {
    g_signal_handlers_disconnect_by_data(self->clock, self);
    gtk_window_destroy(GTK_WINDOW(self->window));
}

double bench_scale(void) {
    const char *text = g_getenv("BENCH_SCALE");
    double scale = text != NULL ? g_ascii_strtod(text, NULL) : 1;
    if (!(scale > 0 && scale <= 100))
        g_error("BENCH_SCALE must be above 0 and at most 100");
    return scale;
}
