/* The arrays that a sparse tensor stores. They follow the pointer, since they may be long. */
#include <glib/gi18n-lib.h>
#include <math.h>

#include "ui/scene/compounds/sts-band.h"
#include "ui/scene/compounds/sts-sparse-scene.h"

#define MAX_INDEX_ROWS 6
#define MAX_VALUE_ROWS (STS_BAND_MAX_ROWS - MAX_INDEX_ROWS)
#define MAX_NAMED_ENTRIES 4
#define FUNNEL_HEIGHT 22

typedef struct {
    StsUnpacked *tensor;
    int n_index_rows;
    int64_t first_value; /* within the block of an entry */
} Rows;

static StsForm form_of(const StsUnpacked *tensor) { return tensor->record->encoding.form; }

/* Of a compressed form: the axis whose indices are not stored one by one. */
static int get_line_dim(const StsUnpacked *tensor) { return form_of(tensor) == STS_FORM_CSC; }

static int64_t get_line(const StsUnpacked *tensor, int64_t element) {
    const int dim = get_line_dim(tensor);
    return element / tensor->dense.strides[dim] % tensor->dense.shape[dim];
}

static bool read_entry(void *data, int row, int64_t entry, StsScalar *value) {
    const Rows *rows = data;
    StsUnpacked *tensor = rows->tensor;
    if (row >= rows->n_index_rows)
        return sts_part_reader_read(
            &tensor->parts[STS_PART_STORED],
            entry * tensor->block + rows->first_value + row - rows->n_index_rows, value);
    return sts_part_reader_read(
        &tensor->parts[form_of(tensor) == STS_FORM_COO ? STS_PART_INDICES : STS_PART_PLACES],
        row * tensor->n_entries + entry, value);
}

static bool read_start(void *data, int row, int64_t line, StsScalar *value) {
    return sts_part_reader_read(&((StsUnpacked *)data)->parts[STS_PART_STARTS], line, value);
}

/* The entries of @line run from @range[0] up to @range[1]. */
static bool read_range(StsUnpacked *tensor, int64_t line, StsScalar *range) {
    return read_start(tensor, 0, line, &range[0]) && read_start(tensor, 0, line + 1, &range[1]);
}

static void add_value_rows(StsBand *band, const StsPen *pen, Rows *rows, int64_t element) {
    const StsTensorRecord *values = &rows->tensor->record->parts[STS_PART_STORED];
    const int64_t block = rows->tensor->block, count = MIN(block, MAX_VALUE_ROWS);
    if (count > 0)
        rows->first_value = MIN(MAX(element, 0) % block / count * count, block - count);
    for (int64_t row = 0; row < count; row++) {
        int64_t index[STS_MAX_RANK];
        g_autoptr(GString) label = g_string_new(values->name);
        StsTensorRecord one = {.rank = values->rank - 1, .shape = values->shape + 1};
        sts_element_to_index(&one, rows->first_value + row, index);
        for (int dim = 0; dim < one.rank; dim++)
            g_string_append_printf(label, "%s,%lld%s", dim == 0 ? "[:" : "", STS_LL(index[dim]),
                                   dim == one.rank - 1 ? "]" : "");
        sts_band_add_row(band, pen->palette->ink, "%s", label->str);
    }
}

static void add_index_rows(StsBand *band, const StsPen *pen, Rows *rows, const StsFigure *figure) {
    const StsUnpacked *tensor = rows->tensor;
    const StsTensorRecord *parts = tensor->record->parts;
    for (int dim = 0; dim < MIN(tensor->n_sparse, MAX_INDEX_ROWS); dim++) {
        StsColour colour = sts_figure_axis_colour(figure, pen->palette, dim);
        band->largest = MAX(band->largest, tensor->dense.shape[dim]);
        if (form_of(tensor) == STS_FORM_COO)
            sts_band_add_row(band, colour, "%s[%d]", parts[STS_PART_INDICES].name, dim);
        else if (dim != get_line_dim(tensor))
            sts_band_add_row(band, colour, "%s", parts[STS_PART_PLACES].name);
    }
    rows->n_index_rows = band->n_rows;
}

/* Returns where the band of the starts ends. */
static double draw_starts(const StsScene *scene, const StsPen *pen, const StsBand *entries,
                          int64_t anchor, int64_t element) {
    StsUnpacked *tensor = scene->figure->unpacked;
    const StsTensorRecord *starts = &tensor->record->parts[STS_PART_STARTS];
    const double top = entries->area.y + sts_band_get_height(entries);
    const StsColour colour =
        sts_figure_axis_colour(scene->figure, pen->palette, get_line_dim(tensor));
    StsBand band = {sts_scene_get_row(scene, top + FUNNEL_HEIGHT, true),
                    .length = starts->shape[0],
                    .largest = tensor->n_entries,
                    .is_plain = true,
                    .numbers_below = true,
                    .target = {STS_TARGET_SLOT, tensor->dense.index, STS_BAND_OF_STARTS},
                    .read = read_start,
                    .data = tensor};
    sts_band_add_row(&band, colour, "%s", starts->name);
    sts_band_draw(&band, pen, anchor >= 0 ? get_line(tensor, anchor) : 0);

    const int64_t line = element >= 0 ? get_line(tensor, element) : 0;
    StsRect pair, run;
    StsScalar range[2];
    if (element >= 0 && sts_band_locate(&band, line, line + 2, &pair)) {
        sts_pen_outline(pen, sts_rect_grow(pair, 2, 2), 5, colour, 2, false);
        if (read_range(tensor, line, range) &&
            sts_band_locate(entries, range[0].integer, range[1].integer, &run))
            sts_pen_funnel(pen, (StsRect){run.x, top, run.width, FUNNEL_HEIGHT - 2}, pair.x,
                           sts_rect_right(pair), sts_colour_fade(colour, 0.3));
    }
    return band.area.y + sts_band_get_height(&band);
}

static void link_entries(const StsScene *scene, const StsPen *pen, const StsBand *band,
                         int64_t element) {
    const StsRegion *cell = sts_scene_find(scene, sts_figure_cell(scene->figure, element));
    const StsRect box = cell != NULL ? cell->box : (StsRect){0};
    const StsLineFlags flags = STS_LINE_THIN | STS_LINE_AVOIDS_TEXT;
    /* A link leaves the grid straight down, so that it crosses few cells. */
    const StsPoint start = {sts_rect_middle_x(box), sts_rect_bottom(box) + 2};
    const StsPoint exit = {start.x, ((const StsSparseScene *)scene)->cells_bottom + 2};
    const int64_t *entries;
    const int64_t count = sts_unpacked_find_entries(scene->figure->unpacked, element, &entries);
    if (count > 0 && box.width > 0 && start.y < exit.y)
        sts_pen_line(pen, start, exit, pen->palette->dim, flags);
    for (int64_t i = 0; i < count; i++) {
        StsRect column;
        if (!sts_band_locate(band, entries[i], entries[i] + 1, &column))
            continue;
        sts_pen_ring(pen, column);
        if (box.width > 0)
            sts_pen_link(pen, exit, (StsPoint){sts_rect_middle_x(column), band->area.y - 2},
                         pen->palette->ink, flags | STS_LINE_ARROW);
    }
}

double sts_sparse_draw_entries(const StsScene *scene, const StsPen *pen, double y, int64_t anchor,
                               int64_t element) {
    StsUnpacked *tensor = scene->figure->unpacked;
    Rows rows = {tensor};
    StsBand band = {sts_scene_get_row(scene, y, true),
                    .length = tensor->n_entries,
                    .has_fractions = sts_dtype_kind(tensor->dense.dtype) != STS_KIND_INT,
                    .target = {STS_TARGET_SLOT, tensor->dense.index, STS_BAND_OF_ENTRIES},
                    .read = read_entry,
                    .data = &rows};
    add_index_rows(&band, pen, &rows, scene->figure);
    add_value_rows(&band, pen, &rows, anchor);
    const int64_t *nearest;
    sts_unpacked_find_entries(tensor, MAX(anchor, 0), &nearest);
    sts_band_draw(&band, pen, *nearest);
    if (element != STS_NO_ELEMENT)
        link_entries(scene, pen, &band, element);
    return form_of(tensor) == STS_FORM_COO ? y + sts_band_get_height(&band)
                                           : draw_starts(scene, pen, &band, anchor, element);
}

static char *describe_cell(StsFigure *figure, int64_t element) {
    g_autofree char *name = sts_compound_dup_cell_name(figure, element);
    const int64_t *entries, count = sts_unpacked_find_entries(figure->unpacked, element, &entries);
    StsScalar value;
    if (!sts_unpacked_read(figure->unpacked, element, &value))
        return g_strdup(sts_compound_explain_lack(figure));
    const StsNumberText number = sts_number_text(value, STS_DIGITS_FULL);
    if (count == 0)
        /* Translators: "s[0, 1] has no entry, so it reads as 0." */
        return g_strdup_printf(_("%s has no entry, so it reads as %s."), name, number.text);
    if (count == 1)
        /* Translators: "s[0, 1] is 2.5, stored as entry 3." */
        return g_strdup_printf(_("%s is %s, stored as entry %lld."), name, number.text,
                               STS_LL(entries[0]));
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < MIN(count, MAX_NAMED_ENTRIES); i++)
        g_string_append_printf(list, "%s%lld", i > 0 ? C_("list", ", ") : "", STS_LL(entries[i]));
    if (count > MAX_NAMED_ENTRIES)
        g_string_append(list, " …");
    /* Translators: the last %s lists the numbers of several entries. */
    return g_strdup_printf(_("%s is %s, the sum of the entries that share its cell: %s."), name,
                           number.text, list->str);
}

char *sts_sparse_describe_element(StsFigure *figure, int64_t element) {
    StsUnpacked *tensor = figure->unpacked;
    g_autofree char *cell = describe_cell(figure, element);
    StsScalar range[2];
    if (form_of(tensor) == STS_FORM_COO || !read_range(tensor, get_line(tensor, element), range))
        return g_steal_pointer(&cell);
    const long long line = get_line(tensor, element), from = range[0].integer;
    const long long to = range[1].integer;
    g_autofree char *run =
        form_of(tensor) == STS_FORM_CSR
            ? g_strdup_printf(_("Row %lld starts at entry %lld, and ends before entry %lld."), line,
                              from, to)
            : g_strdup_printf(_("Column %lld starts at entry %lld, and ends before entry %lld."),
                              line, from, to);
    return g_strdup_printf(C_("sentences", "%s %s"), cell, run);
}
