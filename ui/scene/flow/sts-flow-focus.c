/* What follows the pointer in the flow scene: the lit cells, their links and the panel. */
#include <glib/gi18n-lib.h>
#include <math.h>

#include "ui/scene/flow/sts-flow-private.h"

#define NARROW_PANEL 520

/* The cell that is explained, and what it is linked to. */
typedef struct {
    StsCell cell;              /* of STS_NO_OPERAND in the result */
    StsDerivation *derivation; /* of a cell of the result */
    StsReach *reach;           /* of any other */
} Lit;

static bool is_forwards(const Lit *self) { return self->cell.operand != STS_NO_OPERAND; }

static Lit light(StsFlowScene *self, StsCell cell) {
    if (cell.operand == STS_NO_OPERAND)
        return (Lit){cell, sts_provenance_derive(self->provenance, cell.element, 0)};
    return (Lit){cell, .reach = sts_provenance_reach(self->provenance, cell)};
}

static void lit_clear(Lit *self) {
    g_clear_pointer(&self->derivation, sts_derivation_free);
    g_clear_pointer(&self->reach, sts_reach_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lit, lit_clear)

static StsFlowWords say(StsFlowScene *self, const Lit *lit, int max_terms) {
    return is_forwards(lit) ? sts_flow_words_forwards(self, lit->cell, lit->reach, max_terms)
                            : sts_flow_words_backwards(self, lit->cell.element, max_terms);
}

/* The part that @other plays for the lit cell, or the lit cell for it. */
static StsCauseRole find_role(StsFlowScene *self, const Lit *lit, StsCell other) {
    if (!is_forwards(lit))
        return sts_derivation_get_role(lit->derivation, other);
    if (!lit->reach->is_partial && !sts_reach_contains(lit->reach, other.element))
        return STS_CAUSE_NONE;
    g_autoptr(StsDerivation) derivation = sts_provenance_derive(self->provenance, other.element, 0);
    return sts_derivation_get_role(derivation, lit->cell);
}

/* Cells. */

static StsRect unite(StsRect a, StsRect b) {
    if (a.width == 0)
        return b;
    double x = fmin(a.x, b.x), y = fmin(a.y, b.y);
    return (StsRect){x, y, fmax(sts_rect_right(a), sts_rect_right(b)) - x,
                     fmax(sts_rect_bottom(a), sts_rect_bottom(b)) - y};
}

static void mark_cell(const StsPen *pen, StsRect box, StsCauseRole role) {
    const StsPalette *palette = pen->palette;
    StsColour ink = palette->is_dark ? sts_colour_from_rgb(0xFFFFFF) : palette->ink;
    if (role == STS_CAUSE_NONE) {
        sts_pen_fill(pen, box, 3, sts_colour_fade(palette->canvas, palette->is_dark ? 0.3 : 0.48));
    } else if (role == STS_CAUSE_COMPARED) {
        sts_pen_outline(pen, box, 5, palette->on_cell, 1.5, true);
    } else if (role == STS_CAUSE_VALUE) {
        sts_pen_outline(pen, sts_rect_grow(box, 1, 1), 6, ink, 2.1, false);
    } else {
        sts_pen_fill(pen, box, 5, sts_colour_fade(palette->current, 0.2));
        sts_pen_outline(pen, sts_rect_grow(box, 1.5, 1.5), 6, palette->current, 3, false);
    }
}

/* What was lit in one card. */
typedef struct {
    StsRect taken; /* around the cells whose values are used; of no width if there are none */
    bool has_any;
} Marks;

static Marks mark_card(StsFlowScene *self, const StsPen *pen, const Lit *lit, const StsCard *card) {
    Marks marks = {0};
    const StsDrawing *still = self->scene.layers[STS_LAYER_STILL];
    g_autoptr(GArray) roles = g_array_new(FALSE, TRUE, sizeof(StsCauseRole));
    g_array_set_size(roles, card->end_region - card->first_region);
    /* Outlines reach into their neighbours, so the cells that play no part are veiled first. */
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < roles->len; i++) {
            const StsRegion *region = sts_drawing_region(still, card->first_region + i);
            StsCauseRole *role = &g_array_index(roles, StsCauseRole, i);
            if (region->target.kind != STS_TARGET_CELL)
                continue;
            if (pass == 0)
                *role = find_role(self, lit, (StsCell){card->operand, region->target.value});
            if ((*role != STS_CAUSE_NONE) == pass)
                mark_cell(pen, region->box, *role);
            marks.has_any |= *role != STS_CAUSE_NONE;
            if (*role == STS_CAUSE_VALUE)
                marks.taken = unite(marks.taken, region->box);
        }
    }
    return marks;
}

/* From a factor's cells towards the product's. It stops short of the product's card, since a line
 * through a number would pass for its minus sign. */
static void draw_lead(const StsFlowScene *self, const StsPen *pen, const StsCard *factor,
                      StsRect cells) {
    const StsCard *result = &self->cards[self->n_cards - 1];
    StsLineFlags flags = STS_LINE_ARROW | STS_LINE_AVOIDS_TEXT;
    StsPoint origin = sts_card_get_origin(factor);
    if (cells.width == 0 || factor->plan.tracks[2].dim >= 0 || result->plan.tracks[2].dim >= 0)
        return;
    if (factor == result - 2) {
        double x = factor->box.x + origin.x + factor->plan.tracks[0].extent;
        double y = sts_rect_middle_y(cells);
        sts_pen_line(pen, (StsPoint){x + 4, y}, (StsPoint){result->box.x - 3, y}, pen->palette->ink,
                     flags);
    } else if (factor == result - 1) {
        double x = sts_rect_middle_x(cells);
        double y = factor->box.y + origin.y + factor->plan.tracks[1].extent;
        sts_pen_line(pen, (StsPoint){x, y + 4}, (StsPoint){x, result->box.y - 1}, pen->palette->ink,
                     flags);
    }
}

/* Returns: whether anything that the cell is linked to is drawn. */
static bool mark_cells(StsFlowScene *self, const StsPen *pen, const Lit *lit) {
    const StsCard *own = sts_flow_find_card(self, lit->cell.operand);
    const StsRegion *region = sts_drawing_find(
        self->scene.layers[STS_LAYER_STILL],
        (StsTarget){STS_TARGET_CELL, own->figure->tensor->index, own->tag, lit->cell.element});
    bool has_any = false;
    for (const StsCard *card = self->cards; card < self->cards + self->n_cards; card++) {
        if ((card->operand == STS_NO_OPERAND) != is_forwards(lit))
            continue;
        Marks marks = mark_card(self, pen, lit, card);
        has_any |= marks.has_any;
        if (self->is_corner)
            draw_lead(self, pen, card, marks.taken);
    }
    if (region != NULL && self->is_corner)
        draw_lead(self, pen, own, region->box);
    if (region != NULL)
        sts_pen_ring(pen, region->box);
    return has_any;
}

/* The panel. */

typedef struct {
    int n_lines;
    double padding;
    double heights[3]; /* of the headline, the detail and the note */
    int sizes[4];      /* for the headline, from the largest */
} PanelPlan;

static PanelPlan plan_panel(const StsFlowScene *self) {
    if (self->panel.width < NARROW_PANEL)
        return (PanelPlan){2, 10, {46, 38, 38}, {16, 15, 14, 13}};
    return self->is_low ? (PanelPlan){1, 6, {26, 18, 18}, {18, 16, 15, 14}}
                        : (PanelPlan){1, STS_PANEL_PADDING, {34, 24, 24}, {20, 18, 16, 14}};
}

double sts_flow_measure_panel(const StsFlowScene *self) {
    PanelPlan plan = plan_panel(self);
    return plan.heights[0] + plan.heights[1] + plan.heights[2] + 2 * plan.padding;
}

/* Laying out a text that must be cut is slow, and most that are tried are far too long. */
static StsText try_line(const StsPen *pen, StsFont font, const char *markup, double width,
                        int n_lines, bool is_last_try) {
    int n_marks = 0; /* in ASCII, whose width is known; a space may vanish where a line breaks */
    for (const char *at = markup; *at != '\0'; at++) {
        n_marks += *at != '<' && (g_ascii_isgraph(*at) || (*at == ' ' && n_lines == 1));
        const char *end = *at == '<' ? strchr(at, '>') : *at == '&' ? strchr(at, ';') : NULL;
        at = end != NULL ? end : at;
    }
    if (!is_last_try && n_marks * sts_pen_text(pen, font, "0", 0).width > width * n_lines)
        return (StsText){.is_cut = true};
    return sts_pen_markup(pen, font, markup, width, n_lines);
}

static void draw_panel(StsFlowScene *self, const StsPen *pen, const Lit *lit, bool is_in_view) {
    static const int term_counts[] = {16, 10, 7, 5, 4, 3, 2, 1};
    PanelPlan plan = plan_panel(self);
    StsRect area = sts_rect_grow(self->panel, -plan.padding - 6, -plan.padding);
    StsText texts[3] = {{.is_cut = true}, {.is_cut = true}};
    g_autofree char *note = NULL;
    /* Each line has as many terms as fit it. */
    for (size_t i = 0; i < G_N_ELEMENTS(term_counts) && (texts[0].is_cut || texts[1].is_cut); i++) {
        g_auto(StsFlowWords) words = say(self, lit, term_counts[i]);
        bool is_shortest = i + 1 == G_N_ELEMENTS(term_counts);
        for (size_t j = 0; j < G_N_ELEMENTS(plan.sizes) && texts[0].is_cut; j++)
            texts[0] = try_line(pen, STS_MONO(plan.sizes[j]), words.headline, area.width,
                                plan.n_lines, is_shortest);
        if (texts[1].is_cut)
            texts[1] =
                try_line(pen, STS_MONO(13), words.detail, area.width, plan.n_lines, is_shortest);
        if (note == NULL)
            note = is_in_view ? g_strdup(words.note)
                              : g_strdup_printf(C_("sentences", "%s %s"), words.note,
                                                _("Click to bring them into view."));
    }
    texts[2] = sts_pen_markup(pen, STS_SANS(13), note, area.width, plan.n_lines);
    StsColour colours[] = {pen->palette->ink, pen->palette->ink, pen->palette->dim};
    double y = area.y + (texts[1].width == 0 ? plan.heights[1] / 2 : 0);
    for (int row = 0; row < 3; row++) {
        if (texts[row].width == 0)
            continue;
        sts_pen_put(pen, texts[row], area.x, y + plan.heights[row] / 2, STS_LEFT, colours[row]);
        y += plan.heights[row];
    }
}

static void draw_sentence(const StsFlowScene *self, const StsPen *pen, const char *markup) {
    double width = self->panel.width - 2 * STS_PANEL_PADDING;
    sts_pen_put_inside(pen, sts_pen_markup(pen, STS_SANS(15), markup, width, 3), self->panel,
                       pen->palette->ink);
}

void sts_flow_draw_focus(StsScene *scene, const StsPen *pen, const StsFocus *focus) {
    StsFlowScene *self = (StsFlowScene *)scene;
    if (self->provenance->state != STS_TRACING_READY) {
        g_autofree char *reason = sts_flow_dup_summary(self);
        draw_sentence(self, pen, reason);
        return;
    }
    const StsCard *pointed = sts_flow_find_target(self, focus->pointed);
    StsCell cell = {self->cursor_operand, focus->is_pinned ? focus->cursor : scene->example};
    if (pointed != NULL)
        cell = (StsCell){pointed->operand, focus->pointed.value};
    if (cell.element < 0 || cell.element >= sts_flow_get_figure(self, cell.operand)->numel) {
        draw_sentence(self, pen, _("There is no element to trace."));
        return;
    }
    g_auto(Lit) lit = light(self, cell);
    bool is_linked = is_forwards(&lit) ? lit.reach->count > 0 : lit.derivation->causes->len > 0;
    bool is_in_view = mark_cells(self, pen, &lit);
    draw_panel(self, pen, &lit, is_in_view || !is_linked || pointed == NULL);
}

char *sts_flow_describe(StsScene *scene, StsTarget target) {
    StsFlowScene *self = (StsFlowScene *)scene;
    const StsCard *card = sts_flow_find_target(self, target);
    if (card == NULL || self->provenance->state != STS_TRACING_READY)
        return NULL;
    g_auto(Lit) lit = light(self, (StsCell){card->operand, target.value});
    g_auto(StsFlowWords) words = say(self, &lit, 8);
    g_autofree char *markup = g_strdup_printf("%s. %s", words.headline, words.note);
    char *text = NULL;
    pango_parse_markup(markup, -1, 0, NULL, &text, NULL, NULL);
    return text;
}
