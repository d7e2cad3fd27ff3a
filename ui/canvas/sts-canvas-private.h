/* Shared by the canvas's drawing and its input. */
#pragma once

#include "ui/canvas/sts-canvas.h"
#include "ui/scene/sts-transition.h"
#include "ui/scene/sts-viewer.h"

/* What is moving; all zero at rest. */
typedef struct {
    StsDrawing *departure; /* the picture that was left, until the next frame starts from it */
    double departure_zoom, departure_height;
    StsTransition *transition;
    GskRenderNode *backdrops[2]; /* each is painted when it first shows */
    StsRect backdrop_area;
    double time;
    bool is_backward;
    unsigned version;       /* of the scene that it leads to */
    bool is_held;           /* by the scrubber, */
    StsSubject held_before; /* on the way to this, which is only compared */

    GskRenderNode *old_focus;
    double fade; /* from that to the new one */

    bool is_ticking;
    gint64 last_tick;
} StsMotion;

struct _StsCanvas {
    GtkWidget parent_instance;
    StsViewer *viewer;
    GtkAdjustment *scroll;
    GtkWidget *scrollbar;
    bool is_dimmed;
    guint element_source;
    double stage_zoom; /* set by an StsStage, which then sizes the viewer too; otherwise 0 */
    double zoom;       /* the widget's pixels for each of the scene's: the desktop's text scale */

    /* A layer is painted again only when the viewer's version of it has moved on. */
    GskRenderNode *nodes[STS_N_LAYERS];
    unsigned versions[STS_N_LAYERS];
    int node_scale; /* the display's, when they were painted */

    StsMotion motion;
    int laid_width, laid_height; /* what the viewer was last told, in the widget's pixels */

    StsPoint pointer; /* in the widget's pixels */
    bool has_pointer;
    double drag_scroll; /* how far it was scrolled when the button went down */
    double pinch;       /* the scale that the gesture had when it last moved */
};

void sts_canvas_add_controllers(StsCanvas *self);
/* Scrolls no further than it takes to show @box of the scene. */
void sts_canvas_scroll_to(StsCanvas *self, StsRect box);
/* After anything was done to the viewer: queues what that calls for. */
void sts_canvas_sync(StsCanvas *self);
/* Tells screen readers where the cursor is. */
void sts_canvas_announce(StsCanvas *self);

/* @drawing on the background, over @area of the scene. */
GskRenderNode *sts_canvas_render_pixels(StsCanvas *self, const StsDrawing *drawing, StsRect area);
/* Returns: (nullable): NULL for an empty @drawing. @under: (nullable). */
GskRenderNode *sts_canvas_render_overlay(StsCanvas *self, const StsDrawing *drawing,
                                         const StsDrawing *under);

/* Before the viewer is given @next (nullable): prepares the way there. */
void sts_canvas_depart(StsCanvas *self, const StsSubject *next);
/* Jumps to the end of a transition. */
void sts_canvas_stop_motion(StsCanvas *self);
bool sts_canvas_is_moving(StsCanvas *self);
void sts_canvas_clear_motion(StsCanvas *self);
/* Before the focus layer's node is replaced. */
void sts_canvas_fade_focus(StsCanvas *self, bool fades);
/* Returns FALSE, having drawn nothing, if no transition is under way. */
bool sts_canvas_snapshot_transition(StsCanvas *self, GtkSnapshot *snapshot);
void sts_canvas_snapshot_focus(StsCanvas *self, GtkSnapshot *snapshot);
