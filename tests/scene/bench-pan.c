/* The cost of a frame while a 4096 × 4096 tensor is dragged about, one of 100 million elements is
 * zoomed, the pointer hovers and a step is animated, in a 1440 × 900 window whose canvas has the
 * size that it has between the panes. Arguments pick among `pan`, `animate`, `hover` and `zoom`. */
#include <adwaita.h>
#include <math.h>

#include "app/core/sts-session.h"
#include "tests/scene/frame-timer.h"
#include "ui/canvas/sts-canvas-private.h"

typedef struct {
    StsCanvas *canvas;
    FrameTimer timer;
} Bench;

/* Of a square whose elements are multiplied by $BENCH_SCALE. */
static int scale_side(int side) { return (int)round(side * sqrt(bench_scale())); }

static const StsHeatMap *get_map(Bench *bench) {
    return sts_viewer_get_scene(bench->canvas->viewer)->map;
}

/* The drag goes far out and back, so that it crosses tiles that are not there yet. */
static void pan_at(Bench *bench, double zoom) {
    StsViewer *viewer = bench->canvas->viewer;
    StsRect viewport = get_map(bench)->viewport;
    StsPoint start = {sts_rect_middle_x(viewport), sts_rect_middle_y(viewport)};
    sts_viewer_run(viewer, STS_COMMAND_FIT);
    sts_viewer_zoom(viewer, start,
                    zoom / (fmin(viewport.width, viewport.height) / scale_side(4096)));
    sts_viewer_press(viewer, start, 1);
    sts_canvas_sync(bench->canvas);
    frame_timer_wait(&bench->timer);

    double times[N_FRAMES];
    for (int frame = 0; frame < N_FRAMES; frame++) {
        double angle = 2 * G_PI * (frame + 1) / N_FRAMES,
               reach = fmin(zoom * scale_side(1200), 700);
        gint64 before = bench_now();
        sts_viewer_point_at(
            viewer, (StsPoint){start.x + reach * sin(angle), start.y + reach * sin(2 * angle) / 2});
        sts_canvas_sync(bench->canvas);
        gint64 input_time = bench_now() - before;
        frame_timer_wait(&bench->timer);
        times[frame] = (double)(input_time + bench->timer.paint_time) / 1000;
    }
    sts_viewer_cancel(viewer);
    g_print("Panning a tensor at %g pixels a cell", zoom);
    frame_timer_report(times);
}

static StsRecording *run(StsSession *session, const char *text) {
    sts_session_run(session,
                    &(StsRunOptions){text, .time_limit_ms = 60000,
                                     .memory_limit = (int64_t)(2e9 * fmax(bench_scale(), 1))});
    while (sts_session_is_running(session))
        g_main_context_iteration(NULL, TRUE);
    StsRecording *recording = sts_session_get_recording(session);
    if (sts_recording_get_ending(recording) != STS_ENDING_FINISHED)
        g_error("the script ended as %s", sts_ending_name(sts_recording_get_ending(recording)));
    return recording;
}

/* Goes back and forth over the last step of @text. The frames that set out are counted too. */
static void animate(Bench *bench, StsSession *session, const char *label, const char *text) {
    StsRecording *recording = run(session, text);
    StsSubject subject = {recording, sts_session_get_values(session),
                          .step = sts_recording_get_n_steps(recording) - 1, .tensor = -1,
                          .part = 2};
    sts_canvas_set_subject(bench->canvas, &subject);
    frame_timer_wait(&bench->timer);
    double times[N_FRAMES];
    for (int frame = 0, direction = -1; frame < N_FRAMES; frame++) {
        if (!sts_canvas_is_moving(bench->canvas)) {
            sts_subject_advance(&subject, direction);
            sts_canvas_set_subject(bench->canvas, &subject);
            direction = -direction;
        }
        frame_timer_wait(&bench->timer);
        times[frame] = (double)bench->timer.paint_time / 1000;
    }
    g_print("Animating %s", label);
    frame_timer_report(times);
}

static void show_last_step(Bench *bench, StsSession *session, const char *text) {
    StsRecording *recording = run(session, text);
    sts_canvas_set_subject(bench->canvas,
                           &(StsSubject){recording, sts_session_get_values(session),
                                         .step = sts_recording_get_n_steps(recording) - 1,
                                         .tensor = -1});
    do
        frame_timer_wait(&bench->timer);
    while (sts_canvas_is_moving(bench->canvas) ||
           (get_map(bench) != NULL && get_map(bench)->plane.state == STS_VALUES_PENDING));
}

/* Returns: the milliseconds of input since @before, and of the frame that answers it. */
static double finish_frame(Bench *bench, gint64 before) {
    sts_canvas_sync(bench->canvas);
    gint64 input_time = bench_now() - before;
    frame_timer_wait(&bench->timer);
    return (double)(input_time + bench->timer.paint_time) / 1000;
}

/* Only moves that land on something count, since the others draw nothing. */
static void hover(Bench *bench, const char *label) {
    GtkWidget *widget = GTK_WIDGET(bench->canvas);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double times[N_FRAMES];
    for (int frame = 0; frame < N_FRAMES;) {
        StsPoint point = {g_rand_double(random) * gtk_widget_get_width(widget),
                          g_rand_double(random) * gtk_widget_get_height(widget)};
        gint64 before = bench_now();
        if (sts_viewer_point_at(bench->canvas->viewer, point) != STS_TARGET_NONE)
            times[frame++] = finish_frame(bench, before);
    }
    sts_viewer_leave(bench->canvas->viewer);
    g_print("Hovering over %s", label);
    frame_timer_report(times);
}

/* From the whole tensor to 40 pixels a cell and back. */
static void zoom_large(Bench *bench, StsSession *session) {
    int side = scale_side(10000);
    g_autofree char *text = g_strdup_printf("import torch\nx = torch.rand(%d, %d)\n", side, side);
    show_last_step(bench, session, text);
    StsRect viewport = get_map(bench)->viewport;
    StsPoint middle = {sts_rect_middle_x(viewport), sts_rect_middle_y(viewport)};
    double factor = pow(40.0 * side / fmin(viewport.width, viewport.height), 2.0 / N_FRAMES);
    double times[N_FRAMES];
    for (int frame = 0; frame < N_FRAMES; frame++) {
        gint64 before = bench_now();
        sts_viewer_zoom(bench->canvas->viewer, middle, frame < N_FRAMES / 2 ? factor : 1 / factor);
        times[frame] = finish_frame(bench, before);
    }
    g_print("Zooming a huge tensor");
    frame_timer_report(times);
    hover(bench, "a huge tensor");
}

static void pan(Bench *bench, StsSession *session) {
    int side = scale_side(4096);
    g_autofree char *text = g_strdup_printf("import torch\nx = torch.randn(%d, %d)\n", side, side);
    show_last_step(bench, session, text);
    static const double zooms[] = {0.3, 2, 10, 26, 40};
    for (size_t i = 0; i < G_N_ELEMENTS(zooms); i++)
        pan_at(bench, zooms[i]);
}

static char *dup_transpose(void) {
    int side = scale_side(18);
    return g_strdup_printf("import torch\ntorch.arange(%d).view(%d, -1).T", side * side, side);
}

static void animate_steps(Bench *bench, StsSession *session) {
    static const char *const small_steps[][2] = {
        {"a permute of 24 cells", "import torch\ntorch.arange(24).view(2, 3, 4).permute(2, 0, 1)"},
        {"a copy of 24 cells", "import torch\ntorch.arange(24).view(4, 6).T.reshape(-1)"},
        {"a stretch to 12 cells", "import torch\ntorch.arange(3).view(3, 1) + torch.arange(4)"},
    };
    for (size_t i = 0; bench_scale() == 1 && i < G_N_ELEMENTS(small_steps); i++)
        animate(bench, session, small_steps[i][0], small_steps[i][1]);
    g_autofree char *transpose = dup_transpose();
    animate(bench, session, "a transpose", transpose);
}

static void hover_over_steps(Bench *bench, StsSession *session) {
    g_autofree char *transpose = dup_transpose();
    show_last_step(bench, session, transpose);
    hover(bench, "a transpose");
    int outer = scale_side(8), inner = scale_side(12);
    g_autofree char *product = g_strdup_printf(
        "import torch\ntorch.rand(%d, %d) @ torch.rand(%d, %d)", outer, inner, inner, outer);
    show_last_step(bench, session, product);
    hover(bench, "a matrix product");
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(Bench *bench, StsSession *session);
    } parts[] = {{"pan", pan},
                 {"animate", animate_steps},
                 {"hover", hover_over_steps},
                 {"zoom", zoom_large}};
    g_setenv("GSK_RENDERER", "cairo", FALSE);
    adw_init();
    Bench bench = {STS_CANVAS(sts_canvas_new())};
    frame_timer_open(&bench.timer, GTK_WIDGET(bench.canvas), 92);

    g_autoptr(StsSession) session = sts_session_new();
    g_signal_connect_swapped(session, "values-arrived", G_CALLBACK(sts_canvas_values_changed),
                             bench.canvas);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (argc == 1 || g_strv_contains((const char *const *)argv, parts[i].name))
            parts[i].run(&bench, session);
    g_signal_handlers_disconnect_by_data(session, bench.canvas);
    frame_timer_close(&bench.timer);
    return 0;
}
