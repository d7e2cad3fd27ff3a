#include "ui/scene/model/sts-model-parts.h"

#include <math.h>

#include "ui/scene/sts-number-text.h"
#include "ui/scene/sts-title.h"

#define CHIP_GAP 4
#define FEW_VALUES 4

char *sts_dup_shape_markup(const StsPalette *palette, const StsSubject *subject, int index) {
    const StsTensorRecord *tensor = sts_recording_get_tensor(subject->recording, index);
    return sts_palette_shape_markup(palette, tensor->rank, tensor->shape,
                                    sts_lineage_get_axes(subject->lineage, index));
}

void sts_draw_shape(const StsPen *pen, const StsSubject *subject, int index, StsRect area) {
    const StsTensorRecord *tensor = sts_recording_get_tensor(subject->recording, index);
    const StsAxis *axes = sts_lineage_get_axes(subject->lineage, index);
    StsMark mark = sts_drawing_mark(pen->drawing);
    StsRect chip = area;
    for (int dim = 0; dim < tensor->rank; dim++) {
        g_autofree char *size = g_strdup_printf("%lld", STS_LL(tensor->shape[dim]));
        chip.width = fmax(sts_pen_chip_width(pen, size, area.height), round(area.height * 1.5));
        sts_pen_chip(pen, chip, STS_CHIP_SIZE, axes[dim].colour, size);
        chip.x += chip.width + CHIP_GAP;
    }
    if (tensor->rank > 0 && chip.x - CHIP_GAP <= sts_rect_right(area))
        return;
    sts_drawing_rewind(pen->drawing, mark);
    g_autofree char *markup = sts_dup_shape_markup(pen->palette, subject, index);
    sts_pen_put(pen, sts_pen_markup(pen, STS_MONO(12), markup, area.width, 1), area.x,
                sts_rect_middle_y(area), STS_LEFT, pen->palette->dim);
}

char *sts_dup_few_values(const StsSubject *subject, int tensor, int step) {
    int64_t numel =
        sts_tensor_record_get_numel(sts_recording_get_tensor(subject->recording, tensor));
    if (numel == 0 || numel > FEW_VALUES)
        return NULL;
    g_autoptr(StsFigure) figure = sts_figure_new(subject, tensor, step);
    const StsTensorRecord *record = figure->tensor;
    g_autoptr(GString) text = g_string_new(record->rank > 0 ? "[" : "");
    for (int64_t i = 0; i < numel; i++) {
        StsScalar value;
        if (!sts_figure_read_element(figure, i, &value))
            return NULL;
        if (i > 0)
            g_string_append(text, i % record->shape[record->rank - 1] == 0 ? "; " : ", ");
        g_string_append(text, sts_number_text(value, STS_DIGITS_CELL).text);
    }
    return g_strconcat(text->str, record->rank > 0 ? "]" : "", NULL);
}

double sts_draw_scene_title(const StsScene *scene, const StsPen *pen) {
    double y = STS_SCENE_MARGIN - 2;
    return y + sts_title_draw(pen, &scene->subject, sts_scene_get_row(scene, y, true)) + 12;
}

void sts_scene_toggle_fold(StsScene *scene, const StsFold *fold, StsSubject *next) {
    g_clear_pointer(&scene->offered_outline, sts_outline_unref);
    scene->offered_outline = sts_subject_toggle_fold(next, fold);
}

void sts_scene_go_to_step(StsScene *scene, int step, StsSubject *next) {
    if (step < 0 || step >= sts_recording_get_n_steps(next->recording))
        return;
    g_clear_pointer(&scene->offered_outline, sts_outline_unref);
    next->outline = scene->offered_outline = sts_outline_reveal(scene->subject.outline, step, 0);
    next->step = step;
    next->tensor = -1;
    next->variant = 0;
}

StsFigure *sts_scene_find_no_figure(StsScene *scene, int tensor) { return NULL; }
