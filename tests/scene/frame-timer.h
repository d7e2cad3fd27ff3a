/* Times the frames of a widget that lies between the panes of a 1440 × 900 window. */
#pragma once

#include <gtk/gtk.h>
#include <stdbool.h>

#define N_FRAMES 100

typedef struct {
    GtkWidget *window;
    GdkFrameClock *clock;
    bool has_painted;
    gint64 paint_start, paint_time; /* of the last frame, in microseconds */
} FrameTimer;

void frame_timer_open(FrameTimer *self, GtkWidget *child, int margin_bottom);
/* Times the frames of a whole @window that is shown already. */
void frame_timer_watch(FrameTimer *self, GtkWidget *window);
void frame_timer_wait(FrameTimer *self);
void frame_timer_close(FrameTimer *self);
/* Ends a line with the spread of N_FRAMES @times, in milliseconds. */
void frame_timer_report(double *times);

/* Microseconds on the clock of frames: the wall's, or with BENCH_CLOCK=cpu this thread's CPU time,
 * which a busy machine disturbs less. */
gint64 bench_now(void);

/* What a benchmark multiplies its size by: $BENCH_SCALE, or 1. */
double bench_scale(void);
