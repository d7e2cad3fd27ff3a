#include <glib/gi18n-lib.h>
#include <math.h>

#include "engine/explain/dtypes/sts-bits.h"
#include "engine/explain/dtypes/sts-dtype-reason.h"
#include "ui/scene/dtypes/sts-dtype-view.h"
#include "ui/scene/dtypes/sts-value-panels.h"
#include "ui/scene/sts-number-text.h"
#include "ui/scene/sts-pages.h"
#include "ui/scene/sts-scene.h"
#include "ui/scene/sts-title.h"

#define OPERAND_HEIGHT 46
#define CELLS_HEIGHT 100
#define CELL_HEIGHT 32
#define LINE_HEIGHT 22

typedef struct {
    StsScene scene;
    StsCellPen cells;
    int example_rating;
    double value_top;
} DtypeScene;

/* A dtype in a chip, over what has it. */
static void put_operand(const StsPen *pen, StsFlow *flow, const char *dtype, const char *owner,
                        bool is_decisive) {
    StsText label = sts_pen_text(pen, STS_SANS(12), owner, 170);
    double chip_width = sts_pen_chip_width(pen, dtype, STS_CHIP_HEIGHT) + 4;
    StsRect box = sts_flow_place(flow, ceil(fmax(chip_width, label.width)));
    double middle = sts_rect_middle_x(box);
    sts_pen_chip(pen, (StsRect){round(middle - chip_width / 2), box.y, chip_width, STS_CHIP_HEIGHT},
                 is_decisive ? STS_CHIP_SIZE : STS_CHIP_STRIDE, STS_AXIS_GREY, dtype);
    sts_pen_put(pen, label, middle, box.y + STS_CHIP_HEIGHT + 11, STS_CENTRE, pen->palette->dim);
}

static char *dup_owner(const StsRecording *recording, const StsDtypeOperand *operand) {
    if (operand->tier == STS_TIER_NUMBER)
        /* Translators: %s is a number in the script. */
        return g_strdup_printf(_("the number %s"),
                               sts_number_text(operand->number, STS_DIGITS_FULL).text);
    g_autofree char *name = sts_tensor_dup_display_name(recording, operand->tensor);
    /* Translators: %s names a tensor without axes. */
    return operand->tier == STS_TIER_ZERO_DIM ? g_strdup_printf(_("%s, 0-d"), name)
                                              : g_steal_pointer(&name);
}

static double draw_reason(const StsScene *scene, const StsPen *pen, StsRect area) {
    static const char *const python_types[] = {"bool", "int", "float", "complex"};
    StsDtypeReason reason = sts_dtype_reason_of(scene->subject.recording, scene->subject.tensor);
    g_autofree char *sentence = sts_dtype_reason_dup_sentence(&reason);
    if (sentence == NULL)
        return 0;
    StsMark mark = sts_drawing_mark(pen->drawing);
    StsRect inside = sts_rect_grow(area, -STS_PANEL_PADDING, -12);
    StsFlow flow = {inside, OPERAND_HEIGHT, 12};
    for (int i = 0; i < reason.n_operands; i++) {
        const StsDtypeOperand *operand = &reason.operands[i];
        bool is_number = operand->tier == STS_TIER_NUMBER;
        g_autofree char *owner = dup_owner(scene->subject.recording, operand);
        put_operand(pen, &flow,
                    is_number ? python_types[operand->number.kind] : sts_dtype_name(operand->dtype),
                    owner, !is_number && operand->dtype == reason.result);
    }
    if (reason.n_operands > 0) {
        StsRect gap = sts_flow_place(&flow, 28);
        double y = gap.y + STS_CHIP_HEIGHT / 2.0;
        sts_pen_line(pen, (StsPoint){gap.x, y}, (StsPoint){sts_rect_right(gap), y},
                     pen->palette->dim, STS_LINE_ARROW);
    }
    put_operand(pen, &flow, sts_dtype_name(reason.result), scene->figure->name, true);

    double height = sts_flow_get_height(&flow);
    bool is_beside = flow.y == 0 && inside.width - flow.x >= 340;
    StsRect words =
        is_beside ? (StsRect){inside.x + flow.x + 12, inside.y + 3, inside.width - flow.x - 12}
                  : (StsRect){inside.x, inside.y + height + 4, inside.width};
    words.y += sts_pen_paragraph(pen, words, STS_SANS(14), sentence, 6, pen->palette->ink) + 4;
    area.height = fmax(inside.y + height, words.y) + 8 - area.y;
    sts_pen_panel(pen, mark, area);
    return area.height + 14;
}

/* The value that fares worst makes the best example. */
static int rate_example(StsScene *scene, int64_t element, StsScalar value) {
    StsScalar old;
    if (scene->source != NULL && sts_figure_read_element(scene->source, element, &old))
        return (int)sts_conversion_of(old, scene->figure->tensor->dtype).fate;
    return (value.real != 0) + (int)sts_conversion_of(value, STS_FLOAT16).fate +
           (int)sts_conversion_of(value, STS_UINT8).fate;
}

static void draw_cell(void *data, const StsPen *pen, int64_t element, StsRect box) {
    DtypeScene *self = data;
    StsScene *scene = &self->scene;
    StsScalar value;
    bool has_value = sts_figure_read_element(scene->figure, element, &value);
    sts_cell_pen_draw(&self->cells, box, sts_element_to_slot(scene->figure->tensor, element),
                      STS_CELL_STORED, has_value ? &value : NULL);
    sts_drawing_add_region(pen->drawing, box,
                           (StsTarget){STS_TARGET_CELL, scene->subject.tensor, 0, element});
    int rating = has_value ? rate_example(scene, element, value) : 0;
    if (scene->example == STS_NO_ELEMENT || rating > self->example_rating) {
        scene->example = element;
        self->example_rating = rating;
    }
}

static double draw_cells(DtypeScene *self, const StsPen *pen, StsRect area, int64_t cursor) {
    StsFigure *figure = self->scene.figure;
    double needed_width = sts_figure_measure_cell(figure, pen);
    StsPages pages;
    sts_pages_init(&pages, figure->tensor, figure->axes, figure->name, needed_width + 6);
    pages.cell_height = CELL_HEIGHT;
    sts_pages_fit(&pages, pen, CLAMP(cursor, 0, MAX(figure->numel - 1, 0)), area.width,
                  CELLS_HEIGHT);
    self->cells = sts_cell_pen(pen, figure, needed_width, pages.cell_width, pages.cell_height);
    return sts_pages_draw(&pages, pen, area.x, area.y, &(StsPagePainter){draw_cell, NULL, self});
}

/* Two lines are set aside where one may not do. */
static double draw_origin(StsScene *scene, const StsPen *pen, StsRect area, int64_t element) {
    StsScalar old;
    int n_lines = area.width < 640 ? 2 : 1;
    if (scene->source == NULL)
        return 0;
    if (sts_figure_read_element(scene->source, element, &old)) {
        StsConversion conversion = sts_conversion_of(old, scene->figure->tensor->dtype);
        g_autofree char *note = sts_conversion_dup_note(&conversion);
        /* Translators: "It was 70000 in float32 (overflow: the largest is 65504)." */
        g_autofree char *words =
            g_markup_printf_escaped(_("It was %s in %s (%s)."), sts_exact_text(old).text,
                                    sts_dtype_name(scene->source->tensor->dtype), note);
        sts_pen_paragraph(pen, area, STS_SANS(13), words, n_lines,
                          sts_palette_fate(pen->palette, conversion.fate));
    }
    return n_lines * 18 + 4;
}

static double draw_value(StsScene *scene, const StsPen *pen, double top, int64_t element,
                         StsScalar value) {
    const StsTensorRecord *tensor = scene->figure->tensor;
    int64_t index[STS_MAX_RANK];
    sts_element_to_index(tensor, element, index);
    g_autofree char *name =
        sts_figure_dup_index_markup(scene->figure, pen->palette, tensor->rank, index);
    /* Translators: "The bits of x[0, 1] in float32". */
    g_autofree char *title =
        g_strdup_printf(_("The bits of %s in %s"), name, sts_dtype_name(tensor->dtype));
    StsRect row = sts_scene_get_row(scene, top, true);
    sts_pen_put(pen, sts_pen_markup(pen, STS_BOLD(15), title, row.width, 1), row.x,
                top + LINE_HEIGHT / 2.0, STS_LEFT, pen->palette->ink);
    double y = top + LINE_HEIGHT + 4;
    y += draw_origin(scene, pen, sts_scene_get_row(scene, y, true), element);
    y += sts_bits_panel_draw(pen, sts_scene_get_row(scene, y, false), value, tensor->dtype) + 14;
    /* After a conversion, the question is which dtype would have done better. */
    StsDtype dtype = tensor->dtype;
    if (scene->source != NULL) {
        dtype = scene->source->tensor->dtype;
        if (!sts_figure_read_element(scene->source, element, &value))
            return y - top;
    }
    y += sts_pen_heading(pen, sts_scene_get_row(scene, y, true),
                         scene->source != NULL ? _("The original in other dtypes")
                                               : _("In other dtypes"),
                         _("what .to(dtype) would make of it")) +
         6;
    return y + sts_conversion_table_draw(pen, sts_scene_get_row(scene, y, true), value, dtype) -
           top;
}

/* Returns: (nullable): the tensor that the step converted, element for element. */
static const StsTensorRecord *find_converted(const StsSubject *subject) {
    const StsTensorRecord *tensor = sts_recording_get_tensor(subject->recording, subject->tensor);
    const StsStep *step = sts_recording_get_step(subject->recording, subject->step);
    if (tensor->step != step->index || step->effect != STS_EFFECT_COPY || step->n_inputs == 0)
        return NULL;
    const StsTensorRecord *input = sts_recording_get_tensor(subject->recording, step->inputs[0]);
    return input->dtype != tensor->dtype && !sts_step_has_parts(subject->recording, step) &&
                   sts_records_share_shape(input, tensor)
               ? input
               : NULL;
}

static void lay_out(StsScene *scene, const StsPen *pen, StsViewState view) {
    DtypeScene *self = (DtypeScene *)scene;
    const StsSubject *subject = &scene->subject;
    const StsTensorRecord *converted = find_converted(subject);
    scene->figure = sts_figure_new(subject, subject->tensor, subject->step);
    if (converted != NULL)
        scene->source = sts_figure_new(subject, converted->index, subject->step - 1);
    scene->mode = STS_MODE_CELLS;
    scene->modes = 1u << STS_MODE_CELLS;

    double y = STS_SCENE_MARGIN - 2;
    y += sts_title_draw(pen, subject, sts_scene_get_row(scene, y, true)) + 12;
    y += draw_reason(scene, pen, sts_scene_get_row(scene, y, false));
    y += draw_cells(self, pen, sts_scene_get_row(scene, y, true), view.cursor) + 16;
    self->value_top = y;
    if (scene->figure->state == STS_VALUES_SHAPES_ONLY ||
        scene->figure->state == STS_VALUES_NOT_KEPT) {
        y +=
            sts_pen_paragraph(pen, sts_scene_get_row(scene, y, true), STS_SANS(13),
                              _("Without values there are no bits to show."), 2, pen->palette->dim);
        self->value_top = 0;
    } else if (scene->figure->numel > 0) {
        /* Only measured here: it changes with the pointer. */
        StsMark mark = sts_drawing_mark(pen->drawing);
        y += draw_value(scene, pen, y, 0, sts_scalar_int(0));
        sts_drawing_reserve(pen->drawing, mark);
    }
    scene->height = ceil(y + STS_SCENE_MARGIN - 8);
}

static void draw_focus(StsScene *scene, const StsPen *pen, const StsFocus *focus) {
    const DtypeScene *self = (const DtypeScene *)scene;
    int64_t element = sts_scene_get_element(scene, focus);
    StsScalar value;
    if (element == STS_NO_ELEMENT)
        return;
    sts_scene_ring_target(scene, pen,
                          (StsTarget){STS_TARGET_CELL, scene->subject.tensor, 0, element});
    if (self->value_top > 0 && sts_figure_read_element(scene->figure, element, &value))
        draw_value(scene, pen, self->value_top, element, value);
}

static StsFigure *find_figure(StsScene *scene, int tensor) {
    return tensor == scene->subject.tensor ? scene->figure : NULL;
}

static void clear(StsScene *scene) {
    g_clear_pointer(&scene->source, sts_figure_free);
    sts_figure_free(scene->figure);
}

static const StsSceneClass scene_class = {
    sizeof(DtypeScene), lay_out, draw_focus, find_figure, clear,
};

static StsFit fit(const StsSubject *subject) {
    if (subject->tensor < 0)
        return STS_FIT_NONE;
    return find_converted(subject) != NULL ? STS_FIT_BEST : STS_FIT_OFFERED;
}

const StsViewKind sts_dtype_view = {"dtype", N_("Dtype"), &scene_class, fit};
