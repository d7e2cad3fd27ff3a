/* The view "field": one channel of a sliding window's input beside one of its output. The subject's
 * variant says which of the input channels that the output's reads is shown. */
#include <glib/gi18n-lib.h>
#include <math.h>

#include "ui/scene/model/sts-field-private.h"
#include "ui/scene/model/sts-model-views.h"
#include "ui/scene/sts-controls.h"
#include "ui/scene/sts-pages.h"

#define MAX_OUTPUTS_SHOWN 32
#define MAX_INPUTS_SHOWN 256
#define MAX_CELL 38
#define SHEET_GAP 44
#define LABEL_HEIGHT 22
#define LEAST_SHEET_HEIGHT 110
#define MOST_SHEET_HEIGHT 300
#define STAGES_HEIGHT 112

static StsSheet make_sheet(const StsSliding *sliding, const StsTensorRecord *tensor,
                           int64_t first) {
    int rank = tensor->rank;
    return (StsSheet){tensor,
                      sliding->n_dims,
                      first,
                      {sliding->n_dims > 1 ? tensor->shape[rank - 2] : 1, tensor->shape[rank - 1]}};
}

/* As many outputs around @position as can be drawn with all their windows. */
static void choose_stretches(StsFieldScene *self, int axis, int64_t position) {
    int64_t size = self->sliding.axes[axis].output, count = MIN(size, MAX_OUTPUTS_SHOWN);
    do {
        int64_t first = MIN(position / count * count, size - count);
        self->output.shown[axis] = (StsStretchOfAxis){first, first + count - 1};
        self->input.shown[axis] = sts_sliding_cover(&self->sliding, axis, self->output.shown[axis]);
    } while (sts_stretch_count(self->input.shown[axis]) > MAX_INPUTS_SHOWN && --count > 0);
    /* The last rows may be in no window, which is worth seeing. */
    StsStretchOfAxis *input = &self->input.shown[axis];
    if (self->output.shown[axis].last == size - 1)
        input->last = MAX(input->last, self->input.sizes[axis] - 1);
    input->first = MIN(input->first, input->last);
}

static void choose_sheets(StsFieldScene *self, int64_t cursor) {
    const StsSliding *sliding = &self->sliding;
    const StsSubject *subject = &self->scene.subject;
    int64_t index[STS_MAX_RANK], at[STS_N_SLIDING_AXES];
    sts_element_to_index(sliding->output, cursor, index);
    memset(index + sliding->channel_dim + 1, 0, sliding->n_dims * sizeof *index);
    self->output =
        make_sheet(sliding, sliding->output, sts_index_to_element(sliding->output, index));
    self->output_channel = index[sliding->channel_dim];
    self->channels = sts_sliding_get_channels(sliding, self->output_channel);
    self->channel =
        self->channels.first + MAX(subject->variant, 0) % MAX(sts_stretch_count(self->channels), 1);
    index[sliding->channel_dim] = self->channel;
    self->input = make_sheet(sliding, sliding->input, sts_index_to_element(sliding->input, index));
    sts_sheet_split(&self->output, cursor, at);
    for (int axis = 0; axis < STS_N_SLIDING_AXES; axis++)
        choose_stretches(self, axis, at[axis]);
    sts_sheet_fetch(&self->input, subject, subject->step - 1);
    sts_sheet_fetch(&self->output, subject, subject->step);
    if (sliding->weight == NULL)
        return;
    self->kernel =
        make_sheet(sliding, sliding->weight,
                   sts_sliding_locate_kernel(sliding, self->output_channel, self->channel));
    for (int axis = 0; axis < STS_N_SLIDING_AXES; axis++)
        self->kernel.shown[axis] = (StsStretchOfAxis){0, self->kernel.sizes[axis] - 1};
    sts_sheet_fetch(&self->kernel, subject, subject->step - 1);
}

static double draw_controls(StsFieldScene *self, const StsPen *pen, double y, int64_t cursor) {
    StsScene *scene = &self->scene;
    int64_t index[STS_MAX_RANK];
    sts_element_to_index(self->sliding.output, cursor, index);
    /* Where only part of the output is shown, its rows and columns can be turned too. */
    bool is_cropped = sts_stretch_count(self->output.shown[0]) < self->output.sizes[0] ||
                      sts_stretch_count(self->output.shown[1]) < self->output.sizes[1];
    double height = sts_controls_draw_spinners(
        pen, sts_scene_get_row(scene, y, true), scene->figure,
        is_cropped ? self->sliding.output->rank : scene->n_spinners, index);
    y += height > 0 ? height + 6 : 0;
    if (sts_stretch_count(self->channels) == 1)
        return y;
    StsFlow flow = {sts_scene_get_row(scene, y, true), STS_CONTROL_HEIGHT, 4};
    StsText label = sts_pen_text(pen, STS_SANS(12), _("Input channel"), flow.area.width / 2);
    sts_pen_put_inside(pen, label, sts_flow_place(&flow, ceil(label.width) + 4), pen->palette->dim);
    int64_t count = MIN(sts_stretch_count(self->channels), 7);
    int64_t first =
        CLAMP(self->channel - count / 2, self->channels.first, self->channels.last - count + 1);
    for (int64_t channel = first; channel < first + count; channel++) {
        g_autofree char *number = g_strdup_printf("%lld", STS_LL(channel));
        sts_controls_draw_button(pen, &flow, number,
                                 (int)MIN(channel - self->channels.first, G_MAXINT),
                                 channel == self->channel);
    }
    return y + sts_flow_get_height(&flow) + 6;
}

static void draw_label(const StsPen *pen, const StsSheet *sheet, const StsFigure *figure,
                       StsRect area) {
    int64_t index[STS_MAX_RANK];
    int n_leading = sheet->tensor->rank - sheet->n_dims;
    sts_element_to_index(sheet->tensor, sheet->first, index);
    g_autofree char *slice = sts_figure_dup_index_markup(figure, pen->palette, n_leading, index);
    g_autoptr(GString) markup = g_string_new(slice);
    for (int axis = STS_N_SLIDING_AXES - sheet->n_dims, dim = n_leading; dim < sheet->tensor->rank;
         axis++, dim++) {
        int64_t first = MAX(sheet->shown[axis].first, 0);
        int64_t end = MIN(sheet->shown[axis].last + 1, sheet->sizes[axis]);
        g_string_append_printf(
            markup, "%s<span foreground=\"%s\"><b>", dim > n_leading ? " × " : "  ",
            sts_colour_text(sts_figure_axis_colour(figure, pen->palette, dim)).text);
        if (end - first < sheet->sizes[axis])
            g_string_append_printf(markup, "%lld:", STS_LL(first));
        g_string_append_printf(markup, "%lld</b></span>", STS_LL(end));
    }
    sts_pen_paragraph(pen, area, STS_MONO(12), markup->str, 1, pen->palette->ink);
}

static double size_cells(StsSheet *sheet, StsRect area, double limit) {
    double across = area.width / (double)sts_stretch_count(sheet->shown[1]);
    double side =
        fmin(fmin(across, area.height / (double)sts_stretch_count(sheet->shown[0])), limit);
    side = side >= 2 ? floor(side) : side;
    /* Cells that hold numbers are better wide than square, and a single row needs some height. */
    sheet->cell = (StsPoint){side >= 20 ? floor(fmin(across, MAX_CELL)) : side,
                             sheet->n_dims == 1 ? fmax(side, 26) : side};
    return sheet->cell.y * (double)sts_stretch_count(sheet->shown[0]);
}

static double draw_sheets(StsFieldScene *self, const StsPen *pen, StsRect area) {
    bool is_stacked = self->sliding.n_dims == 1;
    StsRect half = area;
    half.width = is_stacked ? area.width : floor((area.width - SHEET_GAP) / 2);
    double heights[] = {size_cells(&self->input, half, MAX_CELL),
                        size_cells(&self->output, half, MAX_CELL)};
    StsSheet *sheets[] = {&self->input, &self->output};
    const StsFigure *figures[] = {self->input_figure, self->scene.figure};
    for (int i = 0; i < 2; i++) {
        draw_label(pen, sheets[i], figures[i], half);
        sheets[i]->origin = (StsPoint){half.x, half.y + LABEL_HEIGHT};
        sts_sheet_draw(sheets[i], pen);
        half.x += is_stacked ? 0 : half.width + SHEET_GAP;
        half.y += is_stacked ? heights[i] + LABEL_HEIGHT + 14 : 0;
    }
    return is_stacked ? half.y - 14 - area.y : LABEL_HEIGHT + ceil(fmax(heights[0], heights[1]));
}

static void append_setting(GString *text, const StsSliding *sliding, const char *name,
                           size_t offset, int64_t usual) {
    int64_t values[STS_N_SLIDING_AXES];
    for (int axis = 0; axis < STS_N_SLIDING_AXES; axis++)
        memcpy(&values[axis], (const char *)&sliding->axes[axis] + offset, sizeof *values);
    bool is_one = sliding->n_dims == 1 || values[0] == values[1];
    if (is_one && values[1] == usual)
        return;
    g_string_append_printf(text, "%s%s=", text->len > 0 ? ", " : "", name);
    if (is_one)
        g_string_append_printf(text, "%lld", STS_LL(values[1]));
    else
        g_string_append_printf(text, "(%lld,\u00a0%lld)", STS_LL(values[0]), STS_LL(values[1]));
}

/* In the words of the script, which need no translation. */
static char *dup_settings(const StsSliding *sliding) {
    if (sliding->is_adaptive)
        return g_markup_escape_text(_("the windows are cut to give the size that was asked for"),
                                    -1);
    GString *text = g_string_new(NULL);
    append_setting(text, sliding, "kernel_size", offsetof(StsSlidingAxis, kernel), 0);
    append_setting(text, sliding, "stride", offsetof(StsSlidingAxis, stride), 0);
    append_setting(text, sliding, "padding", offsetof(StsSlidingAxis, before), -1);
    append_setting(text, sliding, "dilation", offsetof(StsSlidingAxis, dilation), 1);
    if (sliding->weight != NULL && sliding->groups > 1)
        g_string_append_printf(text, ", groups=%lld", STS_LL(sliding->groups));
    return g_string_free(text, FALSE);
}

static double draw_formulas(const StsFieldScene *self, const StsPen *pen, StsRect area) {
    const StsSliding *sliding = &self->sliding;
    g_autofree char *rows = sliding->n_dims > 1 ? sts_sliding_dup_formula(sliding, 0) : NULL;
    g_autofree char *columns = sts_sliding_dup_formula(sliding, 1);
    if (columns == NULL)
        return 0;
    g_autofree char *markup =
        rows == NULL || g_str_equal(rows, columns)
            ? g_markup_printf_escaped(_("Output size: <b>%s</b>"), columns)
            : g_markup_printf_escaped(_("Rows: <b>%s</b>; columns: <b>%s</b>"), rows, columns);
    return sts_pen_paragraph(pen, area, STS_SANS(13), markup, 4, pen->palette->ink) + 10;
}

static int64_t pick_example(const StsSliding *sliding) {
    return MIN(sliding->axes[0].output - 1, 1) * sliding->axes[1].output +
           MIN(sliding->axes[1].output - 1, 1);
}

static void lay_out(StsScene *scene, const StsPen *pen, StsViewState view) {
    StsFieldScene *self = (StsFieldScene *)scene;
    const StsSubject *subject = &scene->subject;
    const StsSliding *sliding = &self->sliding;
    sts_sliding_init(&self->sliding, subject->recording, subject->step);
    scene->figure = sts_figure_new(subject, sliding->output->index, subject->step);
    self->input_figure = sts_figure_new(subject, sliding->input->index, subject->step - 1);
    scene->mode = STS_MODE_CELLS;
    scene->modes = 1u << STS_MODE_CELLS;
    scene->n_spinners = sliding->channel_dim + 1;
    scene->follows_cursor = true;
    int64_t cursor = !view.is_unset && view.cursor < scene->figure->numel ? view.cursor : 0;
    choose_sheets(self, cursor);
    scene->example = cursor == 0 &&
                             sts_stretch_count(self->output.shown[0]) > (sliding->n_dims > 1) &&
                             sts_stretch_count(self->output.shown[1]) > 1
                         ? pick_example(sliding)
                         : cursor;

    double y = sts_draw_scene_title(scene, pen) - 4;
    g_autofree char *settings = dup_settings(sliding);
    y +=
        sts_pen_heading(pen, sts_scene_get_row(scene, y, true), _("Receptive field"), settings) + 4;
    y += draw_formulas(self, pen, sts_scene_get_row(scene, y, true));
    y = (scene->options.is_interactive ? draw_controls(self, pen, y, cursor) : y) + 4;
    g_autoptr(GArray) stages = sts_receptive_field_trace(
        subject->recording, sliding,
        (int64_t[]){sliding->axes[0].output / 2, sliding->axes[1].output / 2});
    double stages_height = stages->len > 1 ? STAGES_HEIGHT : 0;
    self->panel = sts_scene_get_row(scene, 0, false);
    self->panel.height = sts_field_measure_panel(self);
    StsRect area = sts_scene_get_row(scene, y, true);
    area.height = CLAMP(scene->options.height - y - LABEL_HEIGHT - self->panel.height -
                            stages_height - 14 - STS_SCENE_MARGIN,
                        LEAST_SHEET_HEIGHT, MOST_SHEET_HEIGHT);
    self->panel.y = y + draw_sheets(self, pen, area) + 14;
    sts_pen_panel(pen, sts_drawing_mark(pen->drawing), self->panel);
    y = sts_rect_bottom(self->panel);
    if (stages_height > 0) {
        double heading = sts_pen_heading(pen, sts_scene_get_row(scene, y + 8, true),
                                         _("Through the layers before"), "");
        self->stages = sts_scene_get_row(scene, y + 12 + heading, true);
        self->stages.height = STAGES_HEIGHT - 34;
        sts_pen_fill(pen, self->stages, 0, (StsColour){0});
        y = sts_rect_bottom(self->stages);
    }
    scene->height = y + STS_SCENE_MARGIN;
}

static StsFigure *find_figure(StsScene *scene, int tensor) {
    StsFigure *input = ((StsFieldScene *)scene)->input_figure;
    return tensor == input->tensor->index ? input : scene->figure;
}

static void clear(StsScene *scene) {
    StsFieldScene *self = (StsFieldScene *)scene;
    g_clear_pointer(&self->input.values, g_bytes_unref);
    g_clear_pointer(&self->output.values, g_bytes_unref);
    g_clear_pointer(&self->kernel.values, g_bytes_unref);
    sts_figure_free(self->input_figure);
    sts_figure_free(scene->figure);
}

static const char *press(StsScene *scene, StsTarget button, StsSubject *next) {
    next->variant = (int)button.value;
    return NULL;
}

static int64_t find_element(const StsScene *scene, StsTarget target, int64_t current) {
    const StsFieldScene *self = (const StsFieldScene *)scene;
    int64_t at[STS_N_SLIDING_AXES];
    sts_sheet_split(&self->input, target.value, at);
    for (int axis = 0; axis < STS_N_SLIDING_AXES; axis++)
        at[axis] = CLAMP(sts_sliding_find_output(&self->sliding, axis, at[axis]),
                         self->output.shown[axis].first, self->output.shown[axis].last);
    return self->output.first + at[0] * self->output.sizes[1] + at[1];
}

static char *describe(StsScene *scene, StsTarget target) {
    const StsFieldScene *self = (StsFieldScene *)scene;
    int64_t place = target.value - self->output.first;
    if (target.kind != STS_TARGET_CELL || target.tensor != self->output.tensor->index ||
        place < 0 || place >= self->output.sizes[0] * self->output.sizes[1])
        return NULL;
    g_auto(GStrv) lines = sts_field_dup_sum(self, scene->options.palette, target.value, 9);
    g_autofree char *markup = g_strjoinv(". ", lines);
    char *text = NULL;
    pango_parse_markup(markup, -1, 0, NULL, &text, NULL, NULL);
    return text;
}

static const StsSceneClass field_scene_class = {
    sizeof(StsFieldScene), lay_out,  sts_field_draw_focus, find_figure, clear, press,
    find_element,          describe,
};

static StsFit fit(const StsSubject *subject) {
    StsSliding sliding;
    if (!sts_sliding_init(&sliding, subject->recording, subject->step) ||
        subject->tensor != sliding.output->index)
        return STS_FIT_NONE;
    const StsFold *fold = sts_subject_get_fold(subject);
    return fold != NULL && sts_fold_count_steps(fold) > 1 ? STS_FIT_OFFERED : STS_FIT_BEST;
}

const StsViewKind sts_field_view = {"field", N_("Receptive Field"), &field_scene_class, fit};
