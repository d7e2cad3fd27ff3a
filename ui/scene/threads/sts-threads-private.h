/* Shared by the parts of the Threads view. Functions that draw ignore the height of @area, and
 * return the height taken. */
#pragma once

#include "engine/explain/threads/sts-launch-step.h"
#include "engine/explain/threads/sts-thread-words.h"
#include "ui/scene/sts-scene.h"

/* sts-threads-view.c */

#define STS_MAX_LAUNCH_OPERANDS 6

/* What a subject asks for. */
typedef struct {
    bool is_launch; /* otherwise the launch is made up, to suit the tensor */
    StsLaunchStep launch;
    StsThreadOrder order;
    StsThreadMap map;
    /* Of a launch, the records that have elements; the subject's own tensor is among them. */
    int n_operands, operands[STS_MAX_LAUNCH_OPERANDS];
} StsThreadsChoice;

void sts_threads_choice_init(StsThreadsChoice *self, const StsSubject *subject);
/* The same launch for @tensor, in @order. */
StsSectorCount sts_threads_choice_count(const StsThreadsChoice *self, const StsTensorRecord *tensor,
                                        StsThreadOrder order);
/* These return a subject's variant with one choice changed. */
int sts_threads_variant_with_order(int variant, StsThreadOrder order);
int sts_threads_variant_with_block(int variant, int n_threads);

/* sts-threads-scene.c */

extern const StsSceneClass sts_threads_scene_class;

/* sts-thread-cells.c */

/* The cells of the scene's figure, each with its thread, and a legend. Sets the scene's example. */
double sts_thread_cells_draw(StsScene *scene, const StsPen *pen, StsRect area,
                             const StsThreadMap *map, int64_t cursor, double max_height);
/* A hue for each block, paler in every other warp. */
StsColour sts_thread_colour(const StsThreadMap *map, const StsThread *thread);

/* sts-warp-panel.c */

#define STS_WARP_PANEL_HEIGHT 124

/* The lanes of the warp of @thread over the sectors that they touch. */
void sts_warp_panel_draw(const StsScene *scene, const StsPen *pen, StsRect area,
                         const StsThreadMap *map, const StsThread *thread, const StsWarp *warp);
