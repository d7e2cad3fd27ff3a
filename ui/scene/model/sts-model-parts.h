/* Small parts that the pictures of models share. */
#pragma once

#include "ui/scene/sts-scene.h"

/* The sizes of @tensor as chips from @area's left, or as text where they would not fit. */
void sts_draw_shape(const StsPen *pen, const StsSubject *subject, int tensor, StsRect area);
/* Returns: (transfer full): its shape as coloured markup. */
char *sts_dup_shape_markup(const StsPalette *palette, const StsSubject *subject, int tensor);
/* Returns: (transfer full) (nullable): "6" or "[1, 2]" as it was after @step; NULL if @tensor has
 * more than a few elements, or their values are not to be had. */
char *sts_dup_few_values(const StsSubject *subject, int tensor, int step);
/* Draws the title of @scene. Returns: where the rest begins. */
double sts_draw_scene_title(const StsScene *scene, const StsPen *pen);
/* For a `press`: @next becomes the scene's subject with @fold opened or closed. */
void sts_scene_toggle_fold(StsScene *scene, const StsFold *fold, StsSubject *next);
/* For a `press`: @next goes to @step, in the same view. */
void sts_scene_go_to_step(StsScene *scene, int step, StsSubject *next);
/* A find_figure for a scene that has no cells. */
StsFigure *sts_scene_find_no_figure(StsScene *scene, int tensor);
