/* A scene that answers to the pointer and the keys. It holds what the user has chosen, lays the
 * scene out again when that is needed, and knows nothing of widgets. Points are the scene's. */
#pragma once

#include "ui/scene/sts-scene.h"

typedef struct StsViewer StsViewer;

/* Any may be NULL. They are called last, so they may give the viewer another subject. */
typedef struct {
    void (*reorder)(void *user_data, int tensor, const int *order);
    void (*edit)(void *user_data, int tensor, const int64_t *index, StsRect cell);
    void (*hover_axis)(void *user_data, int tensor, int dim);
    void (*select)(void *user_data, int tensor);
    /* A button in the scene chose another subject, which is shown; or it asks for an action. */
    void (*choose)(void *user_data, const StsSubject *subject);
    void (*act)(void *user_data, const char *action);
} StsViewerHandlers;

/* @handlers must outlive the viewer. */
StsViewer *sts_viewer_new(const StsViewerHandlers *handlers, void *user_data);
void sts_viewer_free(StsViewer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsViewer, sts_viewer_free)

/* @subject: (nullable). What was chosen survives if the new tensor has the same shape. */
void sts_viewer_set_subject(StsViewer *self, const StsSubject *subject);
/* Returns: (transfer none) (nullable) */
const StsSubject *sts_viewer_get_subject(StsViewer *self);
void sts_viewer_set_size(StsViewer *self, double width, double height);
/* @family: (nullable) */
void sts_viewer_set_style(StsViewer *self, const StsPalette *palette, const char *family);
/* A viewer that cannot edit neither reorders axes nor asks for a cell's new value. */
void sts_viewer_set_can_edit(StsViewer *self, bool can_edit);
/* For the presenter, before any subject is set. It then cannot edit. */
void sts_viewer_put_on_stage(StsViewer *self);
void sts_viewer_set_hides_result(StsViewer *self, bool hides_result);
void sts_viewer_values_changed(StsViewer *self);

/* Returns: (transfer none) (nullable): up to date, and valid until the viewer is next used. */
StsScene *sts_viewer_get_scene(StsViewer *self);
/* Returns: (transfer full): the scene that @subject would have, with nothing chosen in it. */
StsScene *sts_viewer_preview(StsViewer *self, const StsSubject *subject);
/* Rises whenever sts_viewer_get_scene() redraws that layer. */
unsigned sts_viewer_get_version(const StsViewer *self, StsLayer layer);
/* Whether sts_viewer_get_scene() has anything to redraw. */
bool sts_viewer_is_stale(const StsViewer *self);

/* Where @target is, in a heat map too; FALSE if it is not drawn. */
bool sts_viewer_locate(StsViewer *self, StsTarget target, StsRect *box);
/* The element of the tensor shown that is pointed at, pinned or an example; or STS_NO_ELEMENT. */
int64_t sts_viewer_get_shown_element(StsViewer *self);
/* The cell or the chip that the keyboard is on. */
StsTarget sts_viewer_get_cursor(StsViewer *self);
/* Returns: (transfer full) (nullable): a sentence on it, for screen readers. */
char *sts_viewer_describe_cursor(StsViewer *self);

/* The pointer. */

/* Returns what is there. While the button is down this drags. */
StsTargetKind sts_viewer_point_at(StsViewer *self, StsPoint point);
void sts_viewer_leave(StsViewer *self);
void sts_viewer_press(StsViewer *self, StsPoint point, int n_presses);
void sts_viewer_release(StsViewer *self, StsPoint point);
/* Ends a drag without effect. */
void sts_viewer_cancel(StsViewer *self);
bool sts_viewer_is_dragging(const StsViewer *self);
/* These two return FALSE if there is nothing at @point to zoom, or to turn. */
bool sts_viewer_zoom(StsViewer *self, StsPoint point, double factor);
bool sts_viewer_spin(StsViewer *self, StsPoint point, int steps);
/* Lights an axis of the tensor shown, or none for -1. */
void sts_viewer_light_axis(StsViewer *self, int dim);

/* The keys. */

typedef enum {
    STS_COMMAND_LEFT,
    STS_COMMAND_RIGHT,
    STS_COMMAND_UP,
    STS_COMMAND_DOWN,
    STS_COMMAND_FIRST,
    STS_COMMAND_LAST,
    STS_COMMAND_PREVIOUS_SLICE,
    STS_COMMAND_NEXT_SLICE,
    STS_COMMAND_TO_CHIPS,
    STS_COMMAND_TO_CELLS,
    STS_COMMAND_MOVE_CHIP_BACK,
    STS_COMMAND_MOVE_CHIP_ON,
    STS_COMMAND_ZOOM_IN,
    STS_COMMAND_ZOOM_OUT,
    STS_COMMAND_FIT,
    STS_COMMAND_NEXT_MODE,
    STS_COMMAND_NEXT_OUTPUT,
    STS_COMMAND_EDIT,
    STS_COMMAND_UNPIN,
} StsViewerCommand;

/* Returns FALSE if it means nothing here, so that the key can go to another widget. */
bool sts_viewer_run(StsViewer *self, StsViewerCommand command);
/* Presses one of the scene's own buttons, counted from 0 in the order they were drawn. */
bool sts_viewer_press_nth_button(StsViewer *self, int position);
