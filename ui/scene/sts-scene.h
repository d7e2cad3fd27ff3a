/* The picture of one step, as layers of display lists. It needs no display and no clock, so one
 * scene serves the screen, hit testing, export and tests.
 *
 * A kind of scene embeds StsScene first and fills in a class. To present one larger, lay it out for
 * the size divided by the scale, and scale the cairo context. */
#pragma once

#include "ui/scene/sts-heat-map.h"
#include "ui/scene/sts-view-state.h"
#include "ui/scene/sts-views.h"

#define STS_SCENE_MARGIN 20
#define STS_SCENE_MIN_WIDTH 360

/* From the back. Each is redrawn, and can be cached, apart from the others. */
typedef enum {
    STS_LAYER_STILL,
    STS_LAYER_MAP,   /* changes with the camera */
    STS_LAYER_FOCUS, /* changes with the pointer and the keys */
    STS_N_LAYERS,
} StsLayer;

typedef struct {
    double width;
    double height; /* to fill if it can; a scene that needs more is taller */
    const StsPalette *palette;
    bool is_interactive;       /* otherwise it has no buttons or hints */
    StsTypesetter *typesetter; /* (nullable): to share between scenes */
    StsTiles *tiles;           /* (nullable): to share between scenes of one recording */
    bool hides_result;         /* in any view: the inputs, and question marks for the rest */
    bool is_read_only;         /* no hint offers to change the script */
    bool is_staged;            /* it is cut into slides, so nothing is left out to save height */
} StsSceneOptions;

typedef struct StsScene StsScene;

struct StsSceneClass {
    size_t size;
    /* Draws the still layer and sets the fields marked below. */
    void (*lay_out)(StsScene *scene, const StsPen *pen, StsViewState view);
    void (*draw_focus)(StsScene *scene, const StsPen *pen, const StsFocus *focus);
    /* Returns: (transfer none) (nullable): the figure behind targets of the record @tensor. */
    StsFigure *(*find_figure)(StsScene *scene, int tensor);
    void (*clear)(StsScene *scene);
    /* Optional: an STS_TARGET_BUTTON was pressed. @next starts as the scene's subject, and is shown
     * if it is changed. Returns: (nullable): an action of the window to activate. */
    const char *(*press)(StsScene *scene, StsTarget button, StsSubject *next);
    /* Optional: the element of the tensor shown that a cell or slot of another tensor stands for,
     * or STS_NO_ELEMENT; of several, the nearest to @current. Without it they are linked by shared
     * memory and by `source`. */
    int64_t (*find_element)(const StsScene *scene, StsTarget target, int64_t current);
    /* Optional: what sts_scene_describe() gives, unless it is NULL. */
    char *(*describe)(StsScene *scene, StsTarget target);
    bool presses_cells; /* a click on any cell goes to `press`, and then pins that cell */
};

/* Read the fields freely. */
struct StsScene {
    const StsSceneClass *klass;
    StsSubject subject; /* with references of its own, and resolved */
    StsSceneOptions options;
    StsDrawing *layers[STS_N_LAYERS];
    /* Set by lay_out. */
    double height;
    /* Of a step in parts: what this part adds lies between these. Both are 0 for all of it. */
    double part_top, part_bottom;
    bool is_final;     /* values that come later cannot change the still layer */
    StsFigure *figure; /* (nullable): the tensor shown */
    StsFigure *source; /* (nullable): what it is a copy of, element for element */
    StsHeatMap *map;   /* (nullable) */
    StsMode mode;
    unsigned modes;              /* a bit for each mode on offer */
    int n_spinners;              /* leading axes that are shown at one index */
    int64_t example;             /* the element that is explained while none is chosen */
    bool follows_cursor;         /* it is laid out anew for each element that is pinned */
    StsOutline *offered_outline; /* (nullable): owned; what `press` last lent to its subject */
};

/* Lays out the still layer; follow it with the two setters. The step must exist. */
StsScene *sts_scene_new(const StsSubject *subject, const StsSceneOptions *options,
                        StsViewState view);
void sts_scene_free(StsScene *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsScene, sts_scene_free)

void sts_scene_set_focus(StsScene *self, const StsFocus *focus);
void sts_scene_set_camera(StsScene *self, StsCamera camera, const StsFocus *focus);
/* The element of the tensor shown that is explained under @focus, or STS_NO_ELEMENT. */
int64_t sts_scene_get_element(const StsScene *self, const StsFocus *focus);

/* Neither paints a background. */
void sts_scene_paint_layer(const StsScene *self, StsLayer layer, cairo_t *cr);
void sts_scene_paint(const StsScene *self, cairo_t *cr);

/* Both return (transfer none) (nullable), valid until a layer is redrawn. */
const StsRegion *sts_scene_hit(const StsScene *self, StsPoint point);
const StsRegion *sts_scene_find(const StsScene *self, StsTarget target);

/* Returns: (transfer full) (nullable): "y[2, 1, 1] is 18, slot 18", for a cell or a slot. */
char *sts_scene_describe(StsScene *self, StsTarget target);
/* Returns: (transfer full): the texts whose middle is in @within, or all if it is NULL, one to a
 * line. */
char *sts_scene_dup_texts(const StsScene *self, const StsRect *within);

/* For the kinds of scene. */

extern const StsSceneClass sts_tensor_scene_class, sts_failure_scene_class,
    sts_question_scene_class;

/* The tensor that a scene of @subject shows, or -1. */
int sts_subject_resolve_tensor(const StsSubject *subject);
/* Whether that is the first result of its step, or the step failed. */
bool sts_subject_shows_result(const StsSubject *subject);
/* The exception of a failed step. The height of @area is ignored; returns the height taken. */
double sts_scene_draw_failure(const StsScene *self, const StsPen *pen, StsRect area);
/* The width between the margins at @y; text is set in by @is_text a little further than panels. */
StsRect sts_scene_get_row(const StsScene *self, double y, bool is_text);
/* Rings every cell and slot that is the same memory as @slot of @tensor. */
void sts_scene_ring_slot(const StsScene *self, const StsPen *pen, int tensor, int64_t slot);
/* The same for the slot of @target, if it is a cell or a slot. */
void sts_scene_ring_target(const StsScene *self, const StsPen *pen, StsTarget target);
/* A draw_focus that does no more than that, for what is pointed at. */
void sts_scene_ring_pointed(StsScene *self, const StsPen *pen, const StsFocus *focus);
