/* What the program draws of a recording once the reader has accepted it. */
#include "engine/explain/diagnose/sts-diagnose.h"
#include "tests/fuzz/fuzz-targets.h"
#include "ui/scene/debug/sts-finding-figure.h"
#include "ui/scene/profile/sts-chart-export.h"

#define MOST_STEPS_DRAWN 2
#define MOST_POINTED 2

static void draw_scene(const StsSubject *subject, GRand *random) {
    static StsTypesetter *typesetter;
    typesetter = typesetter != NULL ? typesetter : sts_typesetter_new(NULL);
    const StsSceneOptions options = {790, 600, sts_palette_get(false), true, typesetter};
    fuzz_take_markup(sts_subject_dup_caption(subject));
    g_autoptr(StsScene) scene = sts_export_lay_out(subject, &options);
    const StsDrawing *still = scene->layers[STS_LAYER_STILL];
    for (int i = 0; still->regions->len > 0 && i < MOST_POINTED; i++) {
        guint region = (guint)g_rand_int_range(random, 0, (int)still->regions->len);
        StsTarget target = sts_drawing_region(still, region)->target;
        g_free(sts_scene_describe(scene, target));
        sts_scene_set_focus(scene, &(StsFocus){target});
    }
    sts_typesetter_trim(typesetter);
}

static void draw_step(StsSubject subject, GRand *random) {
    unsigned views = sts_subject_list_views(&subject);
    for (subject.view = STS_VIEW_TENSOR; subject.view < STS_N_VIEWS; subject.view++) {
        if ((views >> subject.view & 1) == 0)
            continue;
        subject.part = g_rand_int_range(random, 0, sts_subject_count_parts(&subject)) + 1;
        draw_scene(&subject, random);
    }
}

static void draw_findings(const StsSubject *subject) {
    g_autoptr(GPtrArray) findings = sts_diagnose(subject->recording);
    if (findings->len > 0)
        g_bytes_unref(sts_findings_export(subject, (const StsFinding *const *)findings->pdata,
                                          (int)findings->len, STS_EXPORT_PNG,
                                          &(StsExportOptions){.scale = 0.05}, NULL));
}

static void draw_charts(StsRecording *recording) {
    g_autoptr(StsChartData) data = sts_chart_data_new(recording);
    StsChartView view = sts_chart_view_of_all(data);
    g_bytes_unref(sts_chart_export(data, &view, NULL, STS_CHART_BOTH, STS_EXPORT_PNG,
                                   &(StsExportOptions){.scale = 0.05}, NULL));
}

void fuzz_draw(StsRecording *recording, guint choice) {
    sts_recording_get_activity(recording);
    sts_recording_get_memory(recording);
    g_autoptr(GRand) random = g_rand_new_with_seed(choice);
    g_auto(StsSubject) subject = {0};
    sts_subject_copy(&subject, &(StsSubject){recording, .tensor = -1});
    int n_steps = sts_recording_get_n_steps(recording);
    for (int i = 0; i < MIN(n_steps, MOST_STEPS_DRAWN); i++) {
        subject.step = g_rand_int_range(random, 0, n_steps);
        draw_step(subject, random);
    }
    if (g_rand_boolean(random) && n_steps > 0)
        draw_findings(&subject);
    else
        draw_charts(recording);
}
