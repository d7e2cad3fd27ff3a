#include "ui/scene/compounds/sts-compound-scene.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "ui/scene/sts-title.h"

#define PANEL_LINE 18
#define BAR_ROW 24
#define BAR_HEIGHT 14
#define NAME_WIDTH 72
#define BYTES_WIDTH 76
#define NOTE_WIDTH 270

static bool is_of_kind(const StsRecording *recording, int tensor, bool is_sparse) {
    const StsPartsRecord *record = sts_recording_get_parts(recording, tensor);
    return record != NULL && sts_form_is_sparse(record->encoding.form) == is_sparse;
}

int sts_compound_find_shown(const StsSubject *subject, bool is_sparse) {
    if (subject->tensor < 0 || is_of_kind(subject->recording, subject->tensor, is_sparse))
        return subject->tensor;
    const StsStep *step = sts_recording_get_step(subject->recording, subject->step);
    if (sts_recording_get_tensor(subject->recording, subject->tensor)->step != step->index)
        return -1;
    for (int i = 0; i < step->n_inputs; i++)
        if (is_of_kind(subject->recording, step->inputs[i], is_sparse))
            return step->inputs[i];
    return -1;
}

StsFit sts_compound_fit(const StsSubject *subject, bool is_sparse, const char *best_ops) {
    int shown = sts_compound_find_shown(subject, is_sparse);
    if (shown < 0 || shown == subject->tensor)
        return shown < 0 ? STS_FIT_NONE : STS_FIT_BEST;
    g_autofree char *op =
        g_strconcat(" ", sts_recording_get_step(subject->recording, subject->step)->op, " ", NULL);
    return strstr(best_ops, op) != NULL ? STS_FIT_BEST : STS_FIT_OFFERED;
}

double sts_compound_scene_begin(StsScene *scene, const StsPen *pen, bool is_sparse) {
    const StsSubject *subject = &scene->subject;
    scene->figure =
        sts_figure_new(subject, sts_compound_find_shown(subject, is_sparse), subject->step);
    scene->mode = STS_MODE_CELLS;
    scene->modes = 1u << STS_MODE_CELLS;
    double y = STS_SCENE_MARGIN - 2;
    return y + sts_title_draw(pen, subject, sts_scene_get_row(scene, y, true)) + 12;
}

char *sts_compound_dup_cell_name(const StsFigure *figure, int64_t element) {
    int64_t index[STS_MAX_RANK];
    sts_element_to_index(figure->tensor, element, index);
    GString *name = g_string_new(figure->name);
    for (int dim = 0; dim < figure->tensor->rank; dim++)
        g_string_append_printf(name, "%s%lld%s", dim == 0 ? "[" : ", ", STS_LL(index[dim]),
                               dim == figure->tensor->rank - 1 ? "]" : "");
    return g_string_free(name, FALSE);
}

const char *sts_compound_explain_lack(const StsFigure *figure) {
    switch (sts_unpacked_get_state(figure->unpacked)) {
    case STS_VALUES_PENDING:
        return _("Reading the values…");
    case STS_VALUES_SHAPES_ONLY:
        return _("This tensor has a shape but no values.");
    case STS_VALUES_NOT_KEPT:
        return _("The recording does not hold these values.");
    default:
        return sts_unpacked_is_sparse(figure->unpacked)
                   ? _("There are too many entries to find those of this cell.")
                   : _("The scale is not a finite number.");
    }
}

StsNumberText sts_fine_share_text(double share) {
    StsNumberText text;
    g_ascii_formatd(text.text, sizeof text.text, share >= 1 ? "%.0f" : "%.3g", 100 * share);
    g_strlcat(text.text, "%", sizeof text.text);
    return text;
}

void sts_pen_fine_number(const StsPen *pen, StsRect box, StsScalar value, StsColour colour) {
    static const char *const formats[] = {"%.2g", "%.1g"};
    bool is_small = value.kind == STS_KIND_FLOAT && fabs(value.real) < 0.1;
    for (size_t i = 0; is_small && i < G_N_ELEMENTS(formats); i++) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(digits, sizeof digits, formats[i], value.real);
        StsText text = sts_pen_text(pen, STS_SANS(11), digits, 0);
        if (text.width <= box.width - 4 && strchr(digits, 'e') == NULL) {
            sts_pen_put_inside(pen, text, box, colour);
            return;
        }
    }
    sts_pen_number(pen, box, 12, value, colour);
}

StsRect sts_compound_draw_panel(const StsScene *scene, const StsPen *pen, double y, int n_lines) {
    StsRect panel = sts_scene_get_row(scene, y, false);
    n_lines += (panel.width < 680) + (panel.width < 460);
    panel.height = n_lines * PANEL_LINE + 20;
    sts_pen_panel(pen, sts_drawing_mark(pen->drawing), panel);
    return panel;
}

void sts_compound_fill_panel(const StsPen *pen, StsRect panel, const char *text) {
    StsRect inside = sts_rect_grow(panel, -STS_PANEL_PADDING, -10);
    StsText set = sts_typesetter_set(pen->typesetter, STS_SANS(13), text, false, inside.width,
                                     (int)(inside.height / PANEL_LINE));
    sts_pen_put(pen, set, inside.x, sts_rect_middle_y(inside), STS_LEFT, pen->palette->ink);
}

static double sum_of(const StsFormCost *cost) { return cost->payload + cost->overhead; }

static StsBytesText size_text(double n_bytes) {
    return sts_bytes_text((int64_t)fmin(n_bytes, (double)(INT64_MAX / 2)));
}

/* Returns: (nullable) */
static char *dup_note(const StsFormCost *cost, double dense) {
    if (cost->break_even > 0)
        /* Translators: %s is a percentage of the cells. */
        return g_strdup_printf(_("breaks even at a density of %s"),
                               sts_fine_share_text(cost->break_even).text);
    if (cost->break_even == 0)
        return g_strdup(_("never smaller at this shape"));
    if (!cost->is_own || dense == 0)
        return NULL;
    if (sum_of(cost) >= dense)
        return g_strdup(_("saves nothing"));
    /* Translators: a size such as "18 B", and a percentage. */
    return g_strdup_printf(_("saves %s, or %s"), size_text(dense - sum_of(cost)).text,
                           sts_fine_share_text(1 - sum_of(cost) / dense).text);
}

/* Returns where the bar ends. */
static double draw_bar(const StsPen *pen, const StsFormCost *cost, double x, double middle,
                       double pixels_per_byte) {
    StsColour colour = cost->is_own ? pen->palette->current : pen->palette->dim;
    StsRect bar = {x, middle - BAR_HEIGHT / 2.0, ceil(cost->payload * pixels_per_byte), BAR_HEIGHT};
    sts_pen_fill(pen, bar, 0, colour);
    bar.x += bar.width;
    bar.width = ceil(cost->overhead * pixels_per_byte);
    sts_pen_fill(pen, bar, 0, sts_colour_fade(colour, 0.4));
    return sts_rect_right(bar);
}

double sts_compound_draw_costs(const StsPen *pen, StsRect area, const StsFormCost *costs,
                               int count) {
    const StsPalette *palette = pen->palette;
    const bool has_notes_beside = area.width >= 620;
    const double left = area.x + NAME_WIDTH;
    const double room = area.width - NAME_WIDTH - BYTES_WIDTH - (has_notes_beside ? NOTE_WIDTH : 0);
    double most = 1, y = area.y;
    for (int i = 0; i < count; i++)
        most = fmax(most, sum_of(&costs[i]));
    for (const StsFormCost *cost = costs; cost < costs + count; cost++, y += BAR_ROW) {
        const StsFont font = cost->is_own ? STS_BOLD(12) : STS_SANS(12);
        double middle = y + BAR_ROW / 2.0;
        sts_pen_put(pen, sts_pen_text(pen, font, cost->name, NAME_WIDTH - 6), area.x, middle,
                    STS_LEFT, palette->ink);
        double end = draw_bar(pen, cost, left, middle, room / most);
        sts_pen_put(pen, sts_pen_text(pen, font, size_text(sum_of(cost)).text, BYTES_WIDTH - 8),
                    end + 6, middle, STS_LEFT, palette->ink);
        g_autofree char *note = dup_note(cost, sum_of(costs));
        if (note == NULL)
            continue;
        double x = has_notes_beside ? left + room + BYTES_WIDTH + 8 : left;
        y += has_notes_beside ? 0 : PANEL_LINE;
        sts_pen_put(pen, sts_pen_text(pen, STS_SANS(12), note, sts_rect_right(area) - x), x,
                    y + BAR_ROW / 2.0, STS_LEFT, palette->dim);
    }
    return y - area.y;
}
