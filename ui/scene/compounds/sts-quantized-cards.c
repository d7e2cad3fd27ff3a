#include <glib/gi18n-lib.h>
#include <math.h>

#include "ui/scene/compounds/sts-quantized-scene.h"
#include "ui/scene/sts-pages.h"

#define CELL_WIDTH 42
#define MAX_HEIGHT                                                                                 \
    200 /* for the cells of all the cards, so that the number line stays in sight                  \
         */
#define TITLE_HEIGHT 20
#define CARD_GAP 16

/* A card's number is the `dim` of its cells' targets, and the keyboard's cursor is in 0. */
typedef enum { INTEGERS, ORIGINALS, VALUES, ERRORS } Card;

typedef struct {
    StsQuantizedScene *scene;
    Card card;
} Painter;

/* Rounding alone errs by half a step at most, and that is the deepest tint short of red. */
static void draw_error(const StsPen *pen, StsRect box, const StsRounding *rounding) {
    const StsPalette *palette = pen->palette;
    const double depth = fmin(2 * fabs(rounding->error / rounding->scaling.scale), 1);
    const bool is_clamped = rounding->is_clamped;
    StsColour fill = is_clamped ? sts_colour_fade(palette->error, 0.3)
                                : sts_colour_fade(palette->warning, 0.4 * depth);
    sts_drawing_add(pen->drawing,
                    (StsItem){STS_ITEM_BOX, box, fill, is_clamped ? palette->error : palette->rule,
                              is_clamped ? 2 : 1, .radius = 3});
    sts_pen_fine_number(pen, box, sts_scalar_float(rounding->error), palette->ink);
}

static void draw_cell(void *data, const StsPen *pen, int64_t element, StsRect box) {
    const Painter *painter = data;
    const StsFigure *figure = painter->scene->scene.figure;
    const StsForm form = figure->unpacked->record->encoding.form;
    const int64_t lowest = sts_form_get_lowest(form);
    StsRounding rounding;
    bool is_known = sts_quantized_scene_read(painter->scene, element, &rounding) &&
                    (rounding.has_original || painter->card == INTEGERS || painter->card == VALUES);
    if (is_known && painter->card == INTEGERS) {
        StsScalar integer = sts_scalar_int(rounding.integer);
        sts_cell_pen_draw(&(StsCellPen){pen, sts_form_get_highest(form) - lowest + 1, 12}, box,
                          rounding.integer - lowest, STS_CELL_STORED, &integer);
    } else if (is_known && painter->card == ERRORS) {
        draw_error(pen, box, &rounding);
    } else {
        sts_drawing_add(pen->drawing, (StsItem){STS_ITEM_BOX, box, pen->palette->panel,
                                                pen->palette->rule, 1, .radius = 3});
        double value = painter->card == VALUES ? rounding.value : rounding.original;
        if (is_known)
            sts_pen_fine_number(pen, box, sts_scalar_float(value), pen->palette->ink);
    }
    sts_drawing_add_region(
        pen->drawing, box,
        (StsTarget){STS_TARGET_CELL, figure->tensor->index, (int)painter->card, element});
}

static bool shows_all(const StsPages *pages) {
    for (int dim = 0; dim < pages->tensor->rank; dim++)
        if (pages->count[dim] < pages->tensor->shape[dim])
            return false;
    return pages->tensor->rank != 1 || pages->pages_per_line == pages->n_pages;
}

/* Returns: how many cards stand side by side: the most that show every cell, if any do. */
static int fit_cards(StsPages *pages, const StsFigure *figure, const StsPen *pen, int n_cards,
                     double width, int64_t reveal) {
    const int choices[] = {n_cards, 2, 1, width >= 700 ? n_cards : 2};
    const bool is_wide = figure->unpacked->record->encoding.form == STS_FORM_QINT32;
    for (size_t i = 0;; i++) {
        sts_pages_init(pages, figure->tensor, figure->axes, figure->name,
                       CELL_WIDTH + (is_wide ? 10 : 0));
        double room = floor((width + CARD_GAP) / choices[i]) - CARD_GAP;
        sts_pages_fit(pages, pen, reveal, room,
                      fmin(MAX_HEIGHT * (double)choices[i] / n_cards, 170));
        if ((shows_all(pages) && room >= 130) || i + 1 == G_N_ELEMENTS(choices))
            return choices[i];
    }
}

double sts_quantized_draw_cards(StsQuantizedScene *self, const StsPen *pen, double y,
                                int64_t reveal) {
    static const char *const titles[] = {
        [INTEGERS] = N_("Stored integers"),
        [ORIGINALS] = N_("Before"),
        [VALUES] = N_("Dequantized"),
        [ERRORS] = N_("Error"),
    };
    static const Card order[] = {ORIGINALS, INTEGERS, VALUES, ERRORS};
    const Card *cards = self->original != NULL ? order : order + 1;
    const int n_cards = self->original != NULL ? 4 : 2;
    const StsRect row = sts_scene_get_row(&self->scene, y, true);
    StsPages pages;
    const int n_across = fit_cards(&pages, self->scene.figure, pen, n_cards, row.width, reveal);
    for (int i = 0; i < n_cards; i++) {
        double x = row.x + i % n_across * (pages.max_width + CARD_GAP);
        sts_pen_put(pen, sts_pen_text(pen, STS_BOLD(13), _(titles[cards[i]]), pages.max_width), x,
                    y + 8, STS_LEFT, pen->palette->ink);
        double height =
            sts_pages_draw(&pages, pen, x, y + TITLE_HEIGHT,
                           &(StsPagePainter){draw_cell, NULL, &(Painter){self, cards[i]}});
        if ((i + 1) % n_across == 0)
            y += TITLE_HEIGHT + height + 10;
    }
    return y;
}
