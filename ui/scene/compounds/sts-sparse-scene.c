#include "ui/scene/compounds/sts-sparse-scene.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "engine/explain/sts-captions.h"
#include "ui/scene/compounds/sts-band.h"
#include "ui/scene/compounds/sts-compound-views.h"
#include "ui/scene/sts-controls.h"
#include "ui/scene/sts-grid.h"

#define MAX_GRID_HEIGHT 400
#define ROOMY_GRID_HEIGHT 190
/* About what the arrays and the bars take; cells grow only into what that leaves of the window. */
#define REST_HEIGHT 380
#define PATTERN_SIZE 144
#define PATTERN_GAP 24

/* An entry from the middle, where a row's start and an entry's number are not 0. */
static int64_t pick_example(StsFigure *figure) {
    int64_t n_listed = sts_unpacked_count_listed(figure->unpacked);
    for (int64_t entry = 0; entry < n_listed && !figure->unpacked->record->encoding.is_coalesced;
         entry++) {
        const int64_t *entries, element = sts_unpacked_get_element(figure->unpacked, entry);
        if (element >= 0 && sts_unpacked_find_entries(figure->unpacked, element, &entries) > 1)
            return element;
    }
    return MAX(sts_unpacked_get_element(figure->unpacked, MIN(n_listed / 2, 4)), 0);
}

/* A dot for each entry of a matrix that is too large to show cell by cell. */
static double draw_pattern(StsFigure *figure, const StsPen *pen, double x, double y) {
    const int64_t *shape = figure->tensor->shape;
    const double longest = (double)MAX(shape[0], shape[1]);
    const double zoom = fmax(floor(PATTERN_SIZE / longest), 2);
    const int width = (int)MIN(shape[1], PATTERN_SIZE / 2);
    const int height = (int)MIN(shape[0], PATTERN_SIZE / 2);
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width, height);
    uint32_t *pixels = (uint32_t *)(void *)cairo_image_surface_get_data(image);
    const int64_t n_listed = sts_unpacked_count_listed(figure->unpacked);
    /* The pixels first count their entries. */
    for (int64_t entry = 0; entry < n_listed && pixels != NULL; entry++) {
        int64_t element = sts_unpacked_get_element(figure->unpacked, entry);
        if (element == STS_NO_ELEMENT)
            continue;
        int64_t row = element / shape[1], column = element % shape[1];
        int down = MIN((int)((double)row * height / (double)shape[0]), height - 1);
        int across = MIN((int)((double)column * width / (double)shape[1]), width - 1);
        pixels[down * width + across]++;
    }
    const double cells_per_pixel = (double)figure->numel / width / height;
    for (int i = 0; i < width * height && pixels != NULL; i++) {
        double depth = pixels[i] > 0 ? 0.4 + 0.6 * fmin(pixels[i] / cells_per_pixel, 1) : 0;
        pixels[i] = 0xff000000 | sts_colour_to_rgb(sts_colour_mix(pen->palette->canvas,
                                                                  pen->palette->current, depth));
    }
    cairo_surface_mark_dirty(image);
    StsRect box = {x, y + 20, width * zoom, height * zoom};
    const char *label =
        n_listed < figure->unpacked->n_entries ? _("the first entries") : _("all the entries");
    sts_pen_put(pen, sts_pen_text(pen, STS_SANS(12), label, PATTERN_SIZE), x, y + 7, STS_LEFT,
                pen->palette->dim);
    sts_drawing_add(pen->drawing, (StsItem){STS_ITEM_IMAGE, box, .image = image});
    sts_pen_outline(pen, sts_rect_grow(box, 1, 1), 0, pen->palette->dim, 1, false);
    return sts_rect_bottom(box) + 1 - y;
}

static double draw_cells(StsScene *scene, const StsPen *pen, double y, int64_t reveal) {
    StsFigure *figure = scene->figure;
    StsRect row = sts_scene_get_row(scene, y, true);
    if (figure->numel == 0) {
        sts_grid_draw_empty(pen, sts_rect_middle_x(row) - STS_EMPTY_GRID_WIDTH / 2.0, y);
        return y + STS_EMPTY_GRID_HEIGHT;
    }
    StsGridPlan plan;
    sts_grid_plan_fit(&plan, pen, figure, STS_GRID_FULL, reveal, row.width, MAX_GRID_HEIGHT);
    double pattern_height = 0;
    if (sts_grid_plan_is_elided(&plan) && figure->tensor->rank == 2 && row.width >= 520 &&
        figure->unpacked->n_sparse == 2 && sts_unpacked_count_listed(figure->unpacked) > 0) {
        row.width -= PATTERN_SIZE + PATTERN_GAP;
        pattern_height = draw_pattern(figure, pen, sts_rect_right(row) + PATTERN_GAP - 1, y);
        sts_grid_plan_fit(&plan, pen, figure, STS_GRID_FULL, reveal, row.width, MAX_GRID_HEIGHT);
    }
    scene->n_spinners = plan.n_fixed;
    if (plan.n_fixed > 0 && scene->options.is_interactive) {
        y += sts_controls_draw_spinners(pen, row, figure, plan.n_fixed, plan.index) + 8;
    } else if (plan.n_fixed > 0) {
        g_autofree char *slice =
            sts_figure_dup_index_markup(figure, pen->palette, plan.n_fixed, plan.index);
        sts_pen_put(pen, sts_pen_markup(pen, STS_MONO(13), slice, row.width, 1), row.x, y + 9,
                    STS_LEFT, pen->palette->ink);
        y += 22;
    }
    sts_grid_plan_grow(&plan, pen, row.width,
                       fmin(scene->options.height - y - REST_HEIGHT, ROOMY_GRID_HEIGHT));
    /* Above the first entries, so that links are short. */
    double indent = fmin(STS_BAND_INDENT - plan.left, row.width - plan.width);
    sts_grid_draw(&plan, pen, row.x + floor(fmax(indent, 0)), y);
    ((StsSparseScene *)scene)->cells_bottom = y + plan.top + plan.tracks[5].extent;
    return y + fmax(plan.height, pattern_height);
}

static const char *explain_form(const StsEncoding *encoding) {
    if (encoding->form == STS_FORM_CSR)
        return _("CSR: the column and the value of each entry, and where each row starts");
    if (encoding->form == STS_FORM_CSC)
        return _("CSC: the row and the value of each entry, and where each column starts");
    return encoding->is_coalesced
               ? _("COO: the coordinates and the value of each entry")
               : _("COO, not coalesced: entries come in any order, and may share a cell");
}

static double draw_bytes(const StsScene *scene, const StsPen *pen, double y) {
    const StsFigure *figure = scene->figure;
    StsUnpacked *tensor = figure->unpacked;
    const int64_t n_distinct = sts_unpacked_count_distinct(tensor);
    const double n_filled =
        (double)(n_distinct >= 0 ? n_distinct : tensor->n_entries) * (double)tensor->block;
    const StsNumberText density =
        sts_fine_share_text(fmin(n_filled / fmax((double)figure->numel, 1), 1));
    g_autofree char *note =
        n_distinct >= 0
            /* Translators: %s is a percentage of the cells. */
            ? g_markup_printf_escaped(_("the density is %s; faint parts are indices"), density.text)
            : g_markup_printf_escaped(_("the density is at most %s; faint parts are indices"),
                                      density.text);
    y += sts_pen_heading(pen, sts_scene_get_row(scene, y, true), _("Bytes"), note) + 4;
    StsFormCost costs[STS_MAX_FORM_COSTS];
    int count =
        sts_compound_list_costs(scene->subject.recording, tensor->dense.index, n_distinct, costs);
    return y + sts_compound_draw_costs(pen, sts_scene_get_row(scene, y, true), costs, count);
}

static void lay_out(StsScene *scene, const StsPen *pen, StsViewState view) {
    StsSparseScene *self = (StsSparseScene *)scene;
    double y = sts_compound_scene_begin(scene, pen, true);
    StsFigure *figure = scene->figure;
    int64_t reveal = STS_NO_ELEMENT;
    if (figure->numel > 0) {
        bool is_chosen = view.cursor < figure->numel && (view.cursor > 0 || !view.is_unset);
        scene->example = pick_example(figure);
        reveal = is_chosen && scene->options.is_interactive ? view.cursor : scene->example;
    }
    g_autofree char *shape = sts_caption_shape(scene->subject.recording, figure->tensor->index);
    y += sts_pen_heading(pen, sts_scene_get_row(scene, y, true), _("What you index"), shape) + 6;
    y = draw_cells(scene, pen, y, reveal) + 6;

    g_autofree char *form =
        g_markup_escape_text(explain_form(&figure->unpacked->record->encoding), -1);
    y += sts_pen_heading(pen, sts_scene_get_row(scene, y, true), _("What is in memory"), form) + 12;
    /* Only measured here: they change with the pointer. */
    StsMark mark = sts_drawing_mark(pen->drawing);
    self->bands_top = y;
    y = sts_sparse_draw_entries(scene, pen, y, reveal, STS_NO_ELEMENT) + 10;
    sts_drawing_reserve(pen->drawing, mark);
    if (figure->numel > 0) {
        self->panel = sts_compound_draw_panel(scene, pen, y, 1);
        y = sts_rect_bottom(self->panel) + STS_COMPOUND_GAP;
    }
    y = sts_sparse_draw_product(self, pen, y, reveal);
    scene->follows_cursor = self->product != NULL;
    scene->height = ceil(draw_bytes(scene, pen, y) + STS_SCENE_MARGIN - 6);
}

static void draw_focus(StsScene *scene, const StsPen *pen, const StsFocus *focus) {
    const StsSparseScene *self = (const StsSparseScene *)scene;
    const int64_t element = sts_scene_get_element(scene, focus);
    sts_sparse_draw_entries(scene, pen, self->bands_top,
                            focus->has_anchor ? focus->anchor : element, element);
    if (element == STS_NO_ELEMENT)
        return;
    const StsRegion *cell = sts_scene_find(scene, sts_figure_cell(scene->figure, element));
    if (cell != NULL)
        sts_pen_ring(pen, cell->box);
    sts_sparse_mark_product(self, pen, element);
    g_autofree char *words = sts_sparse_describe_element(scene->figure, element);
    sts_compound_fill_panel(pen, self->panel, words);
}

static int64_t find_element(const StsScene *scene, StsTarget target, int64_t current) {
    StsUnpacked *tensor = scene->figure->unpacked;
    if (target.tensor != tensor->dense.index || scene->figure->numel == 0)
        return current;
    if (target.kind == STS_TARGET_CELL)
        return target.value;
    if (target.dim == STS_BAND_OF_ENTRIES)
        return sts_unpacked_get_element(tensor, target.value);
    /* A start stands for the first entry of its line, or for the first cell of an empty one. */
    const int dim = tensor->record->encoding.form == STS_FORM_CSC;
    const int64_t line = MIN(target.value, tensor->dense.shape[dim] - 1);
    StsScalar start, end;
    StsPartReader *starts = &tensor->parts[STS_PART_STARTS];
    return sts_part_reader_read(starts, line, &start) &&
                   sts_part_reader_read(starts, line + 1, &end) && start.integer < end.integer
               ? sts_unpacked_get_element(tensor, start.integer)
               : line * tensor->dense.strides[dim];
}

static char *describe(StsScene *scene, StsTarget target) {
    if (!sts_target_is_memory(target) || target.tensor != scene->figure->tensor->index)
        return NULL;
    const int64_t element = find_element(scene, target, STS_NO_ELEMENT);
    return element != STS_NO_ELEMENT ? sts_sparse_describe_element(scene->figure, element)
                                     : g_strdup(sts_compound_explain_lack(scene->figure));
}

static StsFigure *find_figure(StsScene *scene, int tensor) {
    const StsSparseScene *self = (const StsSparseScene *)scene;
    StsFigure *figures[] = {scene->figure, self->operand, self->product};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        if (figures[i] != NULL && figures[i]->tensor->index == tensor)
            return figures[i];
    return NULL;
}

static void clear(StsScene *scene) {
    StsSparseScene *self = (StsSparseScene *)scene;
    g_clear_pointer(&self->operand, sts_figure_free);
    g_clear_pointer(&self->product, sts_figure_free);
    sts_figure_free(scene->figure);
}

static const StsSceneClass scene_class = {
    sizeof(StsSparseScene), lay_out, draw_focus, find_figure, clear, .find_element = find_element,
    .describe = describe,
};

static StsFit fit(const StsSubject *subject) {
    StsFit found = sts_compound_fit(subject, true, " to_dense ");
    return found == STS_FIT_OFFERED && sts_sparse_shows_product(subject) ? STS_FIT_BEST : found;
}

const StsViewKind sts_sparse_view = {"sparse", N_("Sparse"), &scene_class, fit};
