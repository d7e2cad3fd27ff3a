/* A step among devices: a lane for each, with what the step read there on the left and what it
 * made there on the right. */
#include <glib/gi18n-lib.h>
#include <math.h>

#include "engine/explain/devices/sts-placement.h"
#include "ui/scene/devices/sts-devices-scene.h"
#include "ui/scene/sts-pages.h"

#define MAX_TENSORS_A_SIDE 2
#define NAME_HEIGHT 22
#define ROW_PITCH (STS_MIN_CELL + 2)
#define LANE_GAP 10
#define WIDE_SIDE 220

typedef struct {
    StsDevicesScene *devices;
    const StsPen *pen;
    const StsRecording *recording;
    const StsStep *step;
    StsSharding sharding;
    int64_t cursor;
    double side_width, middle_width, max_grid_height;
    GHashTable *boxes; /* of StsRect, by tensor: where its cells are */
    StsFigure *figure; /* that is being drawn */
} Lanes;

static StsColour colour_of(const Lanes *self, StsDevice device) {
    return sts_member_colour(self->pen->palette,
                             device.type == STS_DEVICE_CUDA ? device.index : -1);
}

static StsDevice device_of(const Lanes *self, int tensor) {
    return sts_recording_get_tensor(self->recording, tensor)->device;
}

/* A cell of the whole has the colour of the device on which its shard lies. */
static void draw_cell(void *data, const StsPen *pen, int64_t element, StsRect box) {
    Lanes *self = data;
    int tensor = self->figure->tensor->index;
    if (tensor == self->sharding.whole)
        tensor = sts_sharding_find_shard(&self->sharding, self->recording, element);
    StsColour colour = colour_of(self, device_of(self, tensor));
    StsScalar value;
    sts_pen_fill(pen, box, 5, sts_colour_fade(colour, STS_DEVICE_TINT));
    sts_pen_outline(pen, box, 5, sts_colour_fade(colour, 0.6), 1, false);
    if (sts_figure_read_element(self->figure, element, &value))
        sts_pen_number(pen, box, 13, value, pen->palette->ink);
    sts_drawing_add_region(pen->drawing, box, sts_figure_cell(self->figure, element));
}

static double draw_tensor(Lanes *self, int tensor, bool is_output, double x, double y) {
    StsScene *scene = &self->devices->scene;
    const StsPen *pen = self->pen;
    StsFigure *figure = sts_figure_new(&scene->subject, tensor, self->step->index - !is_output);
    g_ptr_array_add(self->devices->figures, self->figure = figure);
    if (tensor == scene->subject.tensor) {
        scene->figure = figure;
        scene->example = figure->numel > 0 ? 0 : STS_NO_ELEMENT;
    }
    const StsTensorRecord *record = figure->tensor;
    bool is_gradient = self->step->node >= 0 && record->name == NULL;
    g_autofree char *title =
        g_markup_printf_escaped("<b>%s</b> %s", is_gradient ? _("gradient") : figure->name,
                                sts_sizes_text(record->rank, record->shape).text);
    StsRect box = sts_pen_put(pen, sts_pen_markup(pen, STS_MONO(13), title, self->side_width, 1), x,
                              y + 8, STS_LEFT, pen->palette->ink);
    double height = NAME_HEIGHT;
    if (figure->numel > 0) {
        StsPages pages;
        sts_pages_init(&pages, record, figure->axes, figure->name,
                       sts_figure_measure_cell(figure, pen) + 4);
        pages.has_labels = false;
        int64_t reveal = figure == scene->figure ? CLAMP(self->cursor, 0, figure->numel - 1) : 0;
        sts_pages_fit(&pages, pen, reveal, self->side_width, self->max_grid_height);
        height += sts_pages_draw(&pages, pen, x, y + NAME_HEIGHT,
                                 &(StsPagePainter){draw_cell, NULL, self});
        box = (StsRect){x, y + NAME_HEIGHT, pages.width, pages.height};
    }
    g_hash_table_insert(self->boxes, GINT_TO_POINTER(tensor), g_memdup2(&box, sizeof box));
    return height + 8;
}

static bool is_drawn(const Lanes *self, int tensor) {
    return g_hash_table_contains(self->boxes, GINT_TO_POINTER(tensor));
}

/* The tensor shown is never among those that are left out. */
static double draw_side(Lanes *self, StsDevice device, bool is_output, double x, double top) {
    const int *tensors = is_output ? self->step->outputs : self->step->inputs;
    int count = is_output ? self->step->n_outputs : self->step->n_inputs;
    int n_drawn = 0, n_left_out = 0;
    double y = top;
    for (int i = 0; i < count; i++) {
        if (!sts_device_equal(device_of(self, tensors[i]), device) || is_drawn(self, tensors[i]))
            continue;
        if (n_drawn++ < MAX_TENSORS_A_SIDE || tensors[i] == self->devices->scene.subject.tensor)
            y += draw_tensor(self, tensors[i], is_output, x, y);
        else
            n_left_out++;
    }
    if (n_left_out == 0)
        return y - top;
    g_autofree char *more = g_strdup_printf(
        ngettext("and %d more tensor", "and %d more tensors", n_left_out), n_left_out);
    return y - top + 8 +
           sts_pen_paragraph(self->pen, (StsRect){x, y, self->side_width}, STS_SANS(12), more, 2,
                             self->pen->palette->dim);
}

static double draw_lane(Lanes *self, const StsResidents *residents, double top, GString *summary) {
    const StsPen *pen = self->pen;
    StsRect area = sts_scene_get_row(&self->devices->scene, top, false);
    StsRect inside = sts_rect_grow(area, -STS_PANEL_PADDING, -10);
    StsMark mark = sts_drawing_mark(pen->drawing);
    g_autofree char *name = sts_recording_dup_device_label(self->recording, residents->device);
    g_autofree char *held = sts_residents_describe(residents);
    g_autofree char *note = g_markup_escape_text(held, -1);
    g_string_append_printf(summary, "%s%s %s", summary->len > 0 ? ". " : "", name, held);
    sts_pen_fill(pen, (StsRect){inside.x, inside.y + 5, 12, 12}, 4,
                 colour_of(self, residents->device));
    double right = inside.x + self->side_width + self->middle_width;
    StsRect head = {inside.x + 20, inside.y, inside.width - 20};
    /* Where there is room the note stands on the right, clear of the arrows. */
    bool is_wide = self->side_width >= WIDE_SIDE;
    double head_height = sts_pen_heading(pen, head, name, is_wide ? "" : note);
    if (is_wide)
        head_height =
            fmax(head_height,
                 4 + sts_pen_paragraph(pen, (StsRect){right, inside.y + 4, self->side_width},
                                       STS_SANS(12), note, 3, pen->palette->dim));
    double y = inside.y + head_height + 8;
    double height = draw_side(self, residents->device, false, inside.x, y);
    y += fmax(height, draw_side(self, residents->device, true, right, y));
    area.height = y + 4 - top;
    sts_pen_panel(pen, mark, area);
    return area.height;
}

static void draw_arrow(const Lanes *self, int input, int output, bool crosses) {
    const StsRect *from = g_hash_table_lookup(self->boxes, GINT_TO_POINTER(input));
    const StsRect *to = g_hash_table_lookup(self->boxes, GINT_TO_POINTER(output));
    if (from == NULL || to == NULL)
        return;
    StsPoint start = {sts_rect_right(*from) + 6, sts_rect_middle_y(*from)};
    StsPoint end = {to->x - 6, sts_rect_middle_y(*to)};
    double middle = fmax((start.x + end.x) / 2, end.x - self->middle_width);
    /* In the colour of the shard that it carries. */
    int carried = input == self->sharding.whole ? output : input;
    sts_pen_curve(self->pen, (StsPoint[]){start, {middle, start.y}, {middle, end.y}, end},
                  crosses ? colour_of(self, device_of(self, carried)) : self->pen->palette->dim,
                  STS_LINE_ARROW | STS_LINE_AVOIDS_TEXT |
                      (crosses ? 0 : STS_LINE_DASHED | STS_LINE_THIN));
}

/* Returns: the bytes that crossed. */
static int64_t draw_arrows(const Lanes *self) {
    g_autoptr(GArray) crossings = sts_step_list_crossings(self->recording, self->step);
    int64_t total = 0;
    for (guint i = 0; i < crossings->len; i++) {
        const StsCrossing *crossing = &g_array_index(crossings, StsCrossing, i);
        draw_arrow(self, crossing->input, crossing->output, true);
        total += crossing->n_bytes;
    }
    /* What copy_() overwrites has no part in its result. */
    for (int i = g_str_equal(self->step->op, "copy_"); i < self->step->n_inputs; i++)
        for (int o = 0; is_drawn(self, self->step->inputs[i]) && o < self->step->n_outputs; o++)
            if (sts_device_equal(device_of(self, self->step->inputs[i]),
                                 device_of(self, self->step->outputs[o])))
                draw_arrow(self, self->step->inputs[i], self->step->outputs[o], false);
    return total;
}

double sts_placement_draw(StsDevicesScene *devices, const StsPen *pen, int64_t cursor, double top) {
    StsScene *scene = &devices->scene;
    const StsRecording *recording = scene->subject.recording;
    const StsStep *step = sts_recording_get_step(recording, scene->subject.step);
    g_autoptr(GArray) all = sts_list_residents(recording, step);
    g_autoptr(GHashTable) boxes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    StsRect inside = sts_rect_grow(sts_scene_get_row(scene, top, false), -STS_PANEL_PADDING, 0);
    double middle_width = round(CLAMP(inside.width * 0.16, 36, 120));
    Lanes self = {devices,
                  pen,
                  recording,
                  step,
                  sts_step_get_sharding(recording, step),
                  cursor,
                  floor((inside.width - middle_width) / 2),
                  middle_width,
                  (all->len <= 3 ? 6 : 4) * ROW_PITCH,
                  boxes};
    sts_pen_put(pen, sts_pen_text(pen, STS_SANS(12), _("What it reads"), self.side_width), inside.x,
                top + 7, STS_LEFT, pen->palette->dim);
    sts_pen_put(pen, sts_pen_text(pen, STS_SANS(12), _("What it makes"), self.side_width),
                inside.x + self.side_width + middle_width, top + 7, STS_LEFT, pen->palette->dim);
    double y = top + 20;
    GString *summary = g_string_new(NULL);
    for (guint i = 0; i < all->len; i++)
        y += draw_lane(&self, &g_array_index(all, StsResidents, i), y, summary) + LANE_GAP;
    devices->summary = g_string_free(summary, FALSE);
    int64_t crossed = draw_arrows(&self);
    g_autofree char *verdict =
        crossed > 0
            ? g_markup_printf_escaped(_("Solid arrows are copies between devices: "
                                        "<b>%s</b> in all."),
                                      sts_bytes_text(crossed).text)
            : g_markup_escape_text(_("Nothing is copied between devices in this step."), -1);
    return y + 2 - top +
           sts_pen_paragraph(pen, sts_scene_get_row(scene, y + 2, true), STS_SANS(13), verdict, 3,
                             pen->palette->ink);
}
