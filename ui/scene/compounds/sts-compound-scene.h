/* What the sparse and the quantized scene share. Functions that draw ignore the height of their
 * area, and return the height taken. */
#pragma once

#include "engine/explain/compounds/sts-compound-facts.h"
#include "ui/scene/sts-number-text.h"
#include "ui/scene/sts-scene.h"

#define STS_COMPOUND_GAP 14

/* The tensor of that kind which the subject shows: its own, or else an input of its step. Or -1. */
int sts_compound_find_shown(const StsSubject *subject, bool is_sparse);
/* A step that only takes such a tensor opens in the view if its op is among @best_ops, which are
 * between spaces. */
StsFit sts_compound_fit(const StsSubject *subject, bool is_sparse, const char *best_ops);
/* Sets the scene's figure and mode, and draws the title. Returns where it ends. */
double sts_compound_scene_begin(StsScene *scene, const StsPen *pen, bool is_sparse);

/* Returns: (transfer full): "s[0, 1]", as plain text. */
char *sts_compound_dup_cell_name(const StsFigure *figure, int64_t element);
/* Returns: (transfer none): why a value of @figure could not be read. */
const char *sts_compound_explain_lack(const StsFigure *figure);
static inline StsNumberText sts_real_text(double value) {
    return sts_number_text(sts_scalar_float(value), STS_DIGITS_FULL);
}
/* "12.5%", with three digits however small it is. */
StsNumberText sts_fine_share_text(double share);

/* As sts_pen_number(), but a small number keeps two digits if they fit. */
void sts_pen_fine_number(const StsPen *pen, StsRect box, StsScalar value, StsColour colour);
/* An empty panel for a sentence that changes with the pointer, which takes @n_lines if it is wide.
 */
StsRect sts_compound_draw_panel(const StsScene *scene, const StsPen *pen, double y, int n_lines);
void sts_compound_fill_panel(const StsPen *pen, StsRect panel, const char *text);
/* A bar for each form, with its bytes and what it saves or where it breaks even. */
double sts_compound_draw_costs(const StsPen *pen, StsRect area, const StsFormCost *costs,
                               int count);
