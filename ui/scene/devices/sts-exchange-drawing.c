/* A collective: a row for each member and a column for each block, before and at one stage. */
#include <glib/gi18n-lib.h>
#include <math.h>

#include "engine/record/profile/sts-profile.h"
#include "ui/scene/devices/sts-devices-scene.h"
#include "ui/scene/sts-number-text.h"
#include "ui/scene/sts-pages.h"

#define BLOCK_HEIGHT 30
#define STRIPE_HEIGHT 4
#define ROW_HEIGHT (BLOCK_HEIGHT + 2 + STRIPE_HEIGHT)
#define ROW_GAP 8
#define ARROW_GAP 26
#define MIN_CELL 38
#define MAX_CELL 52
#define DOTS_WIDTH 20
#define MIN_BARE_BLOCK 96
#define ROOMY_GUTTER 44
#define MAX_SPOKEN_VALUES 4

typedef struct {
    const StsScene *scene;
    const StsPen *pen;
    StsExchange exchange;
    double previews[STS_MAX_GROUP_SIZE][STS_MAX_GROUP_SIZE * STS_PREVIEW_ELEMENTS];
    /* The same in every panel. */
    double left, label_width, block_width, gutter;
} Board;

/* The GPUs of one process have their values in the step's own inputs. */
static void read_preview(Board *self, int member) {
    StsCollectiveRecord *record = &self->exchange.record;
    const StsSubject *subject = &self->scene->subject;
    if (self->exchange.inputs[member] < 0 || sts_dtype_kind(record->dtype) == STS_KIND_COMPLEX)
        return;
    g_autoptr(StsFigure) input =
        sts_figure_new(subject, self->exchange.inputs[member], subject->step - 1);
    int n_pieces = sts_collective_count_pieces(record->kind, record->n_members);
    for (int piece = 0; piece < n_pieces; piece++) {
        int64_t start = sts_piece_get_start(record->count, n_pieces, piece);
        int64_t length = sts_piece_get_start(record->count, n_pieces, piece + 1) - start;
        for (int i = 0; i < MIN(length, STS_PREVIEW_ELEMENTS); i++) {
            StsScalar value;
            if (!sts_figure_read_element(input, start + i, &value))
                return;
            self->previews[member][piece * STS_PREVIEW_ELEMENTS + i] = value.real;
        }
    }
    record->members[member].preview = self->previews[member];
}

static void plan_columns(Board *self, StsRect inside) {
    const StsExchange *exchange = &self->exchange;
    self->label_width = inside.width < 420 ? 66 : 84;
    self->left = inside.x + self->label_width + 8;
    double pitch = floor((sts_rect_right(inside) - self->left) / exchange->n_columns);
    self->gutter = exchange->n_columns == 1 ? 64 : CLAMP(floor(pitch / 5), 3, 22);
    double wanted = (double)MIN(sts_exchange_get_length(exchange, 0), STS_PREVIEW_ELEMENTS);
    self->block_width = fmin(pitch - self->gutter, fmax(wanted * MAX_CELL, MIN_BARE_BLOCK));
    /* What the blocks leave over gives the arrows between them room. */
    self->gutter = fmax(self->gutter, fmin(pitch - self->block_width, ROOMY_GUTTER));
}

static StsRect find_block(const Board *self, double top, double gap, int member, int column) {
    return (StsRect){self->left + column * (self->block_width + self->gutter),
                     top + member * (ROW_HEIGHT + gap), self->block_width, BLOCK_HEIGHT};
}

static void draw_label(const Board *self, int member, double top) {
    const StsPen *pen = self->pen;
    const StsMember *who = &self->exchange.record.members[member];
    bool has_device = who->rank >= 0 && who->device.type != STS_DEVICE_META;
    double x = self->left - 8 - self->label_width;
    g_autofree char *name = sts_exchange_dup_member_name(&self->exchange, member);
    sts_pen_put(pen, sts_pen_text(pen, STS_BOLD(14), name, self->label_width), x,
                top + (has_device ? 7 : BLOCK_HEIGHT / 2.0), STS_LEFT,
                sts_member_colour(pen->palette, member));
    if (has_device)
        sts_pen_put(
            pen,
            sts_pen_text(pen, STS_SANS(12), sts_device_name(who->device).text, self->label_width),
            x, top + 25, STS_LEFT, pen->palette->dim);
}

/* Returns: false if there are no values to write, or no room. */
static bool write_values(const Board *self, StsRect box, StsBlock block, int stage,
                         int64_t length) {
    const StsPen *pen = self->pen;
    StsScalar value;
    bool is_cut = length > MIN(STS_PREVIEW_ELEMENTS, floor(box.width / MIN_CELL));
    double room = box.width - (is_cut ? DOTS_WIDTH : 0);
    int count = is_cut ? (int)fmin(floor(room / MIN_CELL), STS_PREVIEW_ELEMENTS) : (int)length;
    if (count < 1 || !sts_exchange_read(&self->exchange, block, stage, 0, &value))
        return false;
    for (int i = 0; i < count; i++) {
        StsRect cell = {box.x + room * i / count, box.y, room / count, box.height};
        if (i > 0)
            sts_pen_fill(pen, (StsRect){round(cell.x) - 0.5, cell.y + 5, 1, cell.height - 10}, 0,
                         sts_colour_fade(pen->palette->ink, 0.18));
        if (sts_exchange_read(&self->exchange, block, stage, i, &value))
            sts_pen_number(pen, sts_rect_grow(cell, -1, 0), 14, value, pen->palette->ink);
    }
    if (is_cut)
        sts_pen_dots(pen, box.x + room + DOTS_WIDTH / 2.0 - 2, sts_rect_middle_y(box), false);
    return true;
}

/* A stripe for each member, lit if the block has its share. */
static void draw_stripes(const Board *self, StsRect box, unsigned sources) {
    int size = self->exchange.record.n_members;
    double pitch = box.width / size, gap = pitch > 8 ? 2 : 0;
    for (int member = 0; member < size; member++)
        sts_pen_fill(self->pen,
                     (StsRect){box.x + member * pitch + gap / 2, sts_rect_bottom(box) + 2,
                               pitch - gap, STRIPE_HEIGHT},
                     gap,
                     sources >> member & 1 ? sts_member_colour(self->pen->palette, member)
                                           : sts_colour_fade(self->pen->palette->ink, 0.1));
}

static void draw_block(const Board *self, StsRect box, StsBlock block, int stage, int column) {
    const StsPen *pen = self->pen;
    int64_t length = sts_exchange_get_length(&self->exchange, column);
    double radius = fmin(6, box.width / 3);
    if (block.sources == 0) {
        sts_pen_outline(pen, box, radius, pen->palette->rule, 1, true);
        return;
    }
    bool is_mixed = (block.sources & (block.sources - 1)) != 0;
    StsColour colour =
        sts_member_colour(pen->palette, is_mixed ? -1 : g_bit_nth_lsf(block.sources, -1));
    sts_pen_fill(pen, box, radius, sts_colour_fade(colour, STS_DEVICE_TINT));
    sts_pen_outline(pen, box, radius, sts_colour_fade(colour, 0.6), 1, false);
    if (sts_collective_reduces(self->exchange.record.kind))
        draw_stripes(self, box, block.sources);
    if (write_values(self, box, block, stage, length))
        return;
    int64_t n_bytes = length * (int64_t)sts_dtype_size(self->exchange.record.dtype);
    StsText size = sts_pen_text(pen, STS_SANS(12), sts_bytes_text(n_bytes).text, 0);
    if (size.width <= box.width - 4)
        sts_pen_put_inside(pen, size, box, pen->palette->ink);
}

static void draw_delivery(const Board *self, StsDelivery delivery, double top) {
    StsRect from = find_block(self, top, ARROW_GAP, delivery.from, delivery.from_column);
    StsRect to = find_block(self, top, ARROW_GAP, delivery.to, delivery.to_column);
    StsColour colour = sts_member_colour(self->pen->palette, delivery.from);
    int distance = ABS(delivery.to - delivery.from);
    sts_pen_outline(self->pen, to, fmin(6, to.width / 3), self->pen->palette->ink, 2, false);
    if (distance > 1 && delivery.from_column == delivery.to_column) {
        double side = sts_rect_right(from) + 1;
        double out = side + fmin(self->gutter * 1.2, 16 + 8 * distance);
        double start = sts_rect_middle_y(from), end = sts_rect_middle_y(to);
        double bend = (end - start) * 0.12;
        sts_pen_curve(
            self->pen,
            (StsPoint[]){{side, start}, {out, start + bend}, {out, end - bend}, {side, end}},
            colour, STS_LINE_ARROW);
        return;
    }
    bool goes_down = delivery.to > delivery.from;
    /* Two that swap would otherwise lie on one line. */
    double aside =
        delivery.from_column == delivery.to_column ? 0 : from.width / (goes_down ? 5 : -5);
    sts_pen_line(
        self->pen,
        (StsPoint){sts_rect_middle_x(from) + aside, from.y + (goes_down ? ROW_HEIGHT : -2)},
        (StsPoint){sts_rect_middle_x(to) + aside, to.y + (goes_down ? -2 : ROW_HEIGHT)}, colour,
        STS_LINE_ARROW | STS_LINE_AVOIDS_TEXT);
}

/* Which elements of the flattened whole each column stands for; all of them, or none. */
static double draw_ranges(const Board *self, double top) {
    const StsPen *pen = self->pen;
    StsMark mark = sts_drawing_mark(pen->drawing);
    for (int column = 0; column < self->exchange.n_columns; column++) {
        StsText range = sts_pen_printf(pen, STS_MONO(12), "[%lld:%lld]",
                                       STS_LL(sts_exchange_get_start(&self->exchange, column)),
                                       STS_LL(sts_exchange_get_start(&self->exchange, column + 1)));
        if (range.width > self->block_width) {
            sts_drawing_rewind(pen->drawing, mark);
            return 0;
        }
        sts_pen_put(pen, range, sts_rect_middle_x(find_block(self, top, 0, 0, column)), top + 7,
                    STS_CENTRE, pen->palette->dim);
    }
    return 20;
}

/* Returns: (nullable): the arithmetic of the first element that @round combines. */
static char *dup_working(const StsExchange *exchange, int round) {
    static const char *const forms[STS_N_COMBINERS] = {"A + B",     "A + B", "A × B", "min(A, B)",
                                                       "max(A, B)", "A & B", "A | B", "A ^ B"};
    StsDelivery deliveries[STS_MAX_GROUP_SIZE];
    if (sts_exchange_list_deliveries(exchange, round, deliveries) == 0 || !deliveries[0].combines)
        return NULL;
    StsDelivery first = deliveries[0];
    StsHoldings before;
    sts_exchange_get_holdings(exchange, round - 1, &before);
    StsBlock own = before.of[first.to][first.to_column];
    StsBlock sent = before.of[first.from][first.from_column];
    StsScalar a, b, result;
    if (!sts_exchange_read(exchange, own, round, 0, &a) ||
        !sts_exchange_read(exchange, sent, round, 0, &b) ||
        !sts_exchange_read(exchange, (StsBlock){own.sources | sent.sources, own.piece}, round, 0,
                           &result))
        return NULL;
    g_autoptr(GString) sum = g_string_new(forms[exchange->record.combiner]);
    g_string_replace(sum, "B", sts_number_text(b, STS_DIGITS_CELL).text, 1);
    g_string_replace(sum, "A", sts_number_text(a, STS_DIGITS_CELL).text, 1);
    g_string_append_printf(sum, " = %s", sts_number_text(result, STS_DIGITS_CELL).text);
    g_autofree char *name = sts_exchange_dup_member_name(exchange, first.to);
    /* Translators: "Element 2 on rank 1 becomes 10 + 1 = 11". */
    return g_markup_printf_escaped(_("Element %lld on %s becomes <b>%s</b>"),
                                   STS_LL(sts_exchange_get_start(exchange, first.to_column)), name,
                                   sum->str);
}

static double draw_rows(const Board *self, int stage, double top) {
    const StsExchange *exchange = &self->exchange;
    double gap = stage >= 1 && stage <= exchange->n_rounds ? ARROW_GAP : ROW_GAP;
    StsHoldings holdings;
    sts_exchange_get_holdings(exchange, stage, &holdings);
    for (int member = 0; member < exchange->record.n_members; member++) {
        draw_label(self, member, find_block(self, top, gap, member, 0).y);
        for (int column = 0; column < exchange->n_columns; column++)
            draw_block(self, find_block(self, top, gap, member, column),
                       holdings.of[member][column], stage, column);
    }
    StsDelivery deliveries[STS_MAX_GROUP_SIZE];
    for (int i = sts_exchange_list_deliveries(exchange, stage, deliveries) - 1; i >= 0; i--)
        draw_delivery(self, deliveries[i], top);
    return exchange->record.n_members * (ROW_HEIGHT + gap) - gap;
}

static double draw_barrier(const Board *self, double top) {
    int size = self->exchange.record.n_members;
    double height = size * (ROW_HEIGHT + ROW_GAP) - ROW_GAP, wall = self->left + 140;
    for (int member = 0; member < size; member++) {
        StsRect row = find_block(self, top, ROW_GAP, member, 0);
        draw_label(self, member, row.y);
        sts_pen_line(self->pen, (StsPoint){row.x, sts_rect_middle_y(row)},
                     (StsPoint){wall - 4, sts_rect_middle_y(row)},
                     sts_member_colour(self->pen->palette, member), STS_LINE_ARROW);
    }
    sts_pen_fill(self->pen, (StsRect){wall, top, 5, height}, 2, self->pen->palette->ink);
    return height;
}

static double draw_panel(Board *self, int stage, double top) {
    const StsPen *pen = self->pen;
    bool is_barrier = self->exchange.record.kind == STS_COLLECTIVE_BARRIER;
    StsRect area = sts_scene_get_row(self->scene, top, false);
    StsRect inside = sts_rect_grow(area, -STS_PANEL_PADDING, -12);
    StsMark mark = sts_drawing_mark(pen->drawing);
    plan_columns(self, inside);
    g_autofree char *title = sts_exchange_dup_stage_title(&self->exchange, stage);
    g_autofree char *sentence = sts_exchange_describe_stage(&self->exchange, stage);
    g_autofree char *note = g_markup_escape_text(sentence, -1);
    inside.y += sts_pen_heading(pen, inside, is_barrier ? "barrier" : title, note) + 8;
    inside.y += is_barrier ? 0 : draw_ranges(self, inside.y);
    inside.y += is_barrier ? draw_barrier(self, inside.y) : draw_rows(self, stage, inside.y);
    g_autofree char *working = dup_working(&self->exchange, stage);
    if (working != NULL) {
        inside.y += 10;
        inside.y += sts_pen_paragraph(pen, inside, STS_SANS(13), working, 2, pen->palette->ink);
    }
    area.height = inside.y + 12 - top;
    sts_pen_panel(pen, mark, area);
    return area.height;
}

static char *dup_footnote(const Board *self) {
    const StsCollectiveRecord *record = &self->exchange.record;
    g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);
    if (sts_collective_reduces(record->kind) && record->n_members > 1)
        g_ptr_array_add(sentences,
                        g_strdup(_("The stripes under a block show whose values are in it.")));
    char *route = sts_exchange_describe_route(&self->exchange);
    if (route != NULL)
        g_ptr_array_add(sentences, route);
    if (record->library != NULL && *record->library != '\0')
        /* Translators: %s is MPI or NCCL. */
        g_ptr_array_add(sentences, g_strdup_printf(_("It ran on %s."), record->library));
    if (record->members[MAX(record->own, 0)].device.type == STS_DEVICE_CUDA &&
        sts_recording_get_profile_info(self->scene->subject.recording)->simulated)
        g_ptr_array_add(sentences, g_strdup(_("The GPUs are simulated.")));
    g_ptr_array_add(sentences, NULL);
    g_autofree char *all = g_strjoinv(" ", (char **)sentences->pdata);
    return g_markup_escape_text(all, -1);
}

/* "Round 1 of 2. rank 0: 1, 2; 13, 24. rank 1: …", a block at a time. */
static char *dup_summary(const StsExchange *exchange, int stage) {
    g_autofree char *title = sts_exchange_dup_stage_title(exchange, stage);
    if (exchange->record.kind == STS_COLLECTIVE_BARRIER)
        return sts_exchange_describe_stage(exchange, stage);
    GString *text = g_string_new(title);
    StsHoldings holdings;
    sts_exchange_get_holdings(exchange, stage, &holdings);
    for (int member = 0; member < exchange->record.n_members; member++) {
        g_autofree char *name = sts_exchange_dup_member_name(exchange, member);
        g_string_append_printf(text, ". %s", name);
        for (int column = 0; column < exchange->n_columns; column++) {
            StsBlock block = holdings.of[member][column];
            int64_t length = sts_exchange_get_length(exchange, column);
            g_string_append(text, column == 0 ? ": " : "; ");
            int n_told = 0;
            for (StsScalar value; n_told < MIN(length, MAX_SPOKEN_VALUES) &&
                                  sts_exchange_read(exchange, block, stage, n_told, &value);
                 n_told++)
                g_string_append_printf(text, "%s%s", n_told > 0 ? ", " : "",
                                       sts_number_text(value, STS_DIGITS_FULL).text);
            if (block.sources == 0 || n_told < length)
                g_string_append(text, block.sources == 0 ? _("empty") : "…");
        }
    }
    return g_string_free(text, FALSE);
}

double sts_exchange_draw(StsDevicesScene *devices, const StsPen *pen, StsExchange exchange,
                         int stage, double top) {
    StsScene *scene = &devices->scene;
    g_autofree Board *self = g_new0(Board, 1);
    self->scene = scene;
    self->pen = pen;
    self->exchange = exchange;
    for (int member = 0; member < exchange.record.n_members; member++)
        read_preview(self, member);
    double y = top + draw_panel(self, 0, top) + 12;
    if (stage > 0) {
        scene->part_top = y;
        y += draw_panel(self, stage, y) + 12;
        scene->part_bottom = y;
    }
    g_autofree char *footnote = dup_footnote(self);
    y += sts_pen_paragraph(pen, sts_scene_get_row(scene, y, true), STS_SANS(12), footnote, 8,
                           pen->palette->dim);
    devices->summary = dup_summary(&self->exchange, stage);
    return y - top;
}
