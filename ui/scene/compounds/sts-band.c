#include "ui/scene/compounds/sts-band.h"

#include <math.h>

#include "ui/scene/compounds/sts-compound-scene.h"
#include "ui/scene/sts-grid-plan.h"

#define LABEL_FONT STS_MONO(12)
#define DOTS_WIDTH 16
#define LABEL_WIDTH (STS_BAND_INDENT - DOTS_WIDTH)
#define MIN_PITCH 34
#define FRACTION_PITCH 46

void sts_band_add_row(StsBand *self, StsColour colour, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_vsnprintf(self->labels[self->n_rows], sizeof self->labels[0], format, args);
    va_end(args);
    self->colours[self->n_rows++] = colour;
}

bool sts_band_locate(const StsBand *self, int64_t first, int64_t end, StsRect *box) {
    first = MAX(first, self->first);
    end = MIN(end, self->first + self->count);
    if (first >= end)
        return false;
    *box = (StsRect){self->left + (double)(first - self->first) * self->pitch,
                     self->area.y + (self->numbers_below ? 0 : STS_BAND_NUMBERS),
                     (double)(end - first) * self->pitch - STS_GRID_GUTTER,
                     self->n_rows * STS_BAND_ROW - STS_GRID_GUTTER};
    return true;
}

static void choose_stretch(StsBand *self, const StsPen *pen, int64_t anchor) {
    long long largest = MAX(self->largest, self->length);
    double digits = sts_pen_printf(pen, STS_SANS(12), "%lld", largest).width + 10;
    double room = self->area.width - LABEL_WIDTH - 2 * DOTS_WIDTH;
    self->left = round(self->area.x) + STS_BAND_INDENT;
    self->pitch = ceil(fmax(digits, self->has_fractions ? FRACTION_PITCH : MIN_PITCH));
    self->count = MIN(self->length, MAX((int64_t)(room / self->pitch), 1));
    int64_t centred = MIN(anchor - (self->count - 1) / 2, self->length - self->count);
    self->first = anchor + 1 < self->count ? 0 : MAX(centred, 0);
}

static void draw_column(const StsBand *self, const StsPen *pen, int64_t column, StsRect all) {
    const StsCellPen cells = {pen, self->length, 12};
    double y = self->numbers_below ? sts_rect_bottom(all) + 11 : all.y - 11;
    sts_pen_put(pen, sts_pen_printf(pen, STS_TICK_FONT, "%lld", STS_LL(column)),
                sts_rect_middle_x(all), y, STS_CENTRE, pen->palette->dim);
    for (int row = 0; row < self->n_rows; row++) {
        StsRect box = {all.x, all.y + row * STS_BAND_ROW, all.width,
                       STS_BAND_ROW - STS_GRID_GUTTER};
        StsScalar value;
        bool has_value = self->read(self->data, row, column, &value);
        if (!self->is_plain) {
            sts_cell_pen_draw(&cells, box, column, STS_CELL_STORED, has_value ? &value : NULL);
            continue;
        }
        sts_drawing_add(pen->drawing, (StsItem){STS_ITEM_BOX, box, pen->palette->panel,
                                                pen->palette->rule, 1, .radius = 3});
        if (has_value)
            sts_pen_fine_number(pen, box, value, pen->palette->ink);
    }
    StsTarget target = self->target;
    target.value = column;
    sts_drawing_add_region(pen->drawing, all, target);
}

void sts_band_draw(StsBand *self, const StsPen *pen, int64_t anchor) {
    choose_stretch(self, pen, anchor);
    double top = self->area.y + (self->numbers_below ? 0 : STS_BAND_NUMBERS);
    for (int row = 0; row < self->n_rows; row++)
        sts_pen_put(pen, sts_pen_text(pen, LABEL_FONT, self->labels[row], LABEL_WIDTH),
                    self->area.x, top + (row + 0.5) * STS_BAND_ROW - 1, STS_LEFT,
                    self->colours[row]);
    StsRect box = {0};
    for (int64_t column = self->first; sts_band_locate(self, column, column + 1, &box); column++)
        draw_column(self, pen, column, box);
    if (self->first > 0)
        sts_pen_dots(pen, self->left - DOTS_WIDTH / 2.0 - 2, sts_rect_middle_y(box), false);
    if (self->first + self->count < self->length)
        sts_pen_dots(pen, sts_rect_right(box) + DOTS_WIDTH / 2.0 + 2, sts_rect_middle_y(box),
                     false);
}
