#include "ui/scene/devices/sts-devices-view.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "engine/explain/devices/sts-placement.h"
#include "engine/record/profile/sts-profile.h"
#include "ui/scene/devices/sts-devices-scene.h"
#include "ui/scene/sts-title.h"

static bool init_exchange(StsExchange *exchange, const StsSubject *subject) {
    return sts_exchange_init(exchange, subject->recording, subject->step);
}

static void lay_out(StsScene *scene, const StsPen *pen, StsViewState view) {
    StsDevicesScene *self = (StsDevicesScene *)scene;
    self->figures = g_ptr_array_new_with_free_func((GDestroyNotify)sts_figure_free);
    scene->mode = STS_MODE_CELLS;
    scene->modes = 1u << STS_MODE_CELLS;
    /* The badge is about one storage, and would be misread as being about all devices. */
    StsSubject unbadged = scene->subject;
    unbadged.tensor = -1;
    double y = STS_SCENE_MARGIN - 2;
    y += sts_title_draw(pen, &unbadged, sts_scene_get_row(scene, y, true)) + 12;
    StsExchange exchange;
    y += init_exchange(&exchange, &scene->subject)
             ? sts_exchange_draw(self, pen, exchange, scene->subject.part - 1, y)
             : sts_placement_draw(self, pen, view.cursor, y);
    scene->height = ceil(y + STS_SCENE_MARGIN);
}

static void draw_focus(StsScene *scene, const StsPen *pen, const StsFocus *focus) {
    if (sts_target_is_memory(focus->pointed))
        sts_scene_ring_target(scene, pen, focus->pointed);
    else if (focus->is_pinned && scene->figure != NULL && focus->cursor < scene->figure->numel)
        sts_scene_ring_target(scene, pen, sts_figure_cell(scene->figure, focus->cursor));
}

static StsFigure *find_figure(StsScene *scene, int tensor) {
    const GPtrArray *figures = ((StsDevicesScene *)scene)->figures;
    for (guint i = 0; i < figures->len; i++)
        if (((StsFigure *)figures->pdata[i])->tensor->index == tensor)
            return figures->pdata[i];
    return NULL;
}

static char *describe(StsScene *scene, StsTarget target) {
    StsFigure *figure = target.kind == STS_TARGET_CELL ? find_figure(scene, target.tensor) : NULL;
    if (figure == NULL)
        return g_strdup(((StsDevicesScene *)scene)->summary);
    g_autofree char *cell = sts_figure_describe_element(figure, target.value);
    g_autofree char *device =
        sts_recording_dup_device_label(scene->subject.recording, figure->tensor->device);
    /* Translators: "y[2, 1] is 18, slot 18, on cuda:1". */
    return g_strdup_printf(_("%s, on %s"), cell, device);
}

static void clear(StsScene *scene) {
    g_ptr_array_unref(((StsDevicesScene *)scene)->figures);
    g_free(((StsDevicesScene *)scene)->summary);
}

static const StsSceneClass scene_class = {
    sizeof(StsDevicesScene), lay_out, draw_focus, find_figure, clear, .describe = describe,
};

static bool is_on_gpu(const StsRecording *recording, int tensor) {
    return sts_recording_get_tensor(recording, tensor)->device.type == STS_DEVICE_CUDA;
}

static StsFit fit(const StsSubject *subject) {
    const StsRecording *recording = subject->recording;
    const StsStep *step = sts_recording_get_step(recording, subject->step);
    StsExchange exchange;
    if (init_exchange(&exchange, subject))
        return STS_FIT_BEST;
    bool has_subject = false, uses_gpu = false;
    for (int i = 0; i < step->n_inputs + step->n_outputs; i++) {
        int tensor = i < step->n_inputs ? step->inputs[i] : step->outputs[i - step->n_inputs];
        has_subject |= tensor == subject->tensor;
        uses_gpu |= is_on_gpu(recording, tensor);
    }
    if (!has_subject || !uses_gpu)
        return STS_FIT_NONE;
    g_autoptr(GArray) crossings = sts_step_list_crossings(recording, step);
    bool is_best = g_str_has_prefix(step->op, "comm_");
    for (guint i = 0; i < crossings->len; i++)
        is_best |= is_on_gpu(recording, g_array_index(crossings, StsCrossing, i).input) &&
                   is_on_gpu(recording, g_array_index(crossings, StsCrossing, i).output);
    if (is_best)
        return STS_FIT_BEST;
    return crossings->len > 0 || sts_recording_get_n_gpus(recording) > 1 ? STS_FIT_OFFERED
                                                                         : STS_FIT_NONE;
}

static int count_parts(const StsSubject *subject) {
    StsExchange exchange;
    return init_exchange(&exchange, subject) && exchange.record.kind != STS_COLLECTIVE_BARRIER
               ? 1 + sts_exchange_get_last_stage(&exchange)
               : 1;
}

static char *dup_caption(const StsSubject *subject) {
    StsExchange exchange;
    if (!init_exchange(&exchange, subject))
        return NULL;
    g_autofree char *sentence = sts_exchange_describe_stage(&exchange, subject->part - 1);
    /* Translators: the name of a call such as all_reduce, then a sentence. */
    return g_markup_printf_escaped(C_("collective", "<b>%s</b>: %s"),
                                   sts_collective_name(exchange.record.kind), sentence);
}

const StsViewKind sts_devices_view = {"devices", N_("Devices"), &scene_class,
                                      fit,       count_parts,   dup_caption};
