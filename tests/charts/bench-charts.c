/* The cost of a frame while a trace of ten million events is panned and zoomed. */
#include <adwaita.h>

#include "tests/charts/synthetic.h"
#include "tests/scene/frame-timer.h"
#include "ui/profile/sts-chart-area.h"

#define N_EVENTS 10000000
/* The page's heading and tables take this much of the window's height. */
#define MARGIN_BOTTOM 290

/* Each frame pans by @shift of the view and zooms by @factor, from a view @length ns long. */
static void move(FrameTimer *timer, StsProfileModel *model, double length, double shift,
                 double factor) {
    const StsChartView *view = sts_profile_model_get_view(model);
    double times[N_FRAMES];
    sts_profile_model_zoom_to_all(model);
    sts_profile_model_zoom(model, view->end / 3, view->end / length);
    frame_timer_wait(timer);
    for (int frame = 0; frame < N_FRAMES; frame++) {
        double by = (view->end - view->start) * shift;
        sts_profile_model_move(model, view->start + by, view->end + by);
        sts_profile_model_zoom(model, (view->start + view->end) / 2, factor);
        frame_timer_wait(timer);
        times[frame] = (double)timer->paint_time / 1000;
    }
    frame_timer_report(times);
}

int main(void) {
    g_setenv("GSK_RENDERER", "cairo", FALSE);
    adw_init();
    gtk_source_init();
    g_autoptr(StsSession) session = sts_session_new();
    g_autoptr(StsWorkspace) workspace = sts_workspace_new(session);
    g_autoptr(StsProfileModel) model = sts_profile_model_new(workspace);
    g_autoptr(StsRecording) recording =
        synthetic_new((int)(N_EVENTS * bench_scale()) / SYNTHETIC_EVENTS_PER_OP);
    gint64 before = g_get_monotonic_time();
    StsChartData *data = sts_chart_data_new(recording);
    g_print("Preparing a trace's charts, on another thread: %.0f ms\n",
            (double)(g_get_monotonic_time() - before) / 1000);
    FrameTimer timer = {0};
    frame_timer_open(&timer, sts_chart_area_new(model), MARGIN_BOTTOM);
    sts_profile_model_take_data(model, data);
    while (sts_profile_model_get_findings(model) == NULL)
        g_main_context_iteration(NULL, TRUE);

    g_print("Panning with most of a trace in view");
    move(&timer, model, 2e10 * bench_scale(), 0.001, 1);
    const double lengths[] = {1e8, 5e6, 3e5};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        g_print("Panning with %.0f events in view",
                lengths[i] / SYNTHETIC_OP_NS * SYNTHETIC_EVENTS_PER_OP);
        move(&timer, model, lengths[i], 0.001, 1);
    }
    g_print("Zooming from all events to a few");
    move(&timer, model, 2.5e10 * bench_scale(), 0, 1.095);
    frame_timer_close(&timer);
    return 0;
}
