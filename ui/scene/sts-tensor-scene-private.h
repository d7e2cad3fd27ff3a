/* The scene of one tensor: how it is indexed, how it lies in memory, and what it was made from. */
#pragma once

#include "ui/scene/sts-before.h"
#include "ui/scene/sts-memory.h"
#include "ui/scene/sts-offset-formula.h"
#include "ui/scene/sts-scene.h"

typedef struct {
    StsScene scene;
    StsBefore before;
    StsHeatMap map;
    StsMemoryPicture memory;
    StsOffsetFormula formula; /* only if the tensor has elements */
    double cells_bottom;      /* under the lowest row of the grid */
    double memory_top;
    bool is_tight; /* smaller gaps and a formula without captions, to fit a laptop's screen */
} StsTensorScene;

void sts_tensor_scene_draw_focus(StsScene *scene, const StsPen *pen, const StsFocus *focus);
