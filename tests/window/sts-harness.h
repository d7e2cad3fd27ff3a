/* The real window, in the test's own process, driven by real pointer and key events from xdotool.
 * For tests with 'display': true and harness_dep. Every call runs the main loop until its events
 * have been handled, and fails the test if what it waits for does not come. */
#pragma once

#include "ui/canvas/sts-canvas.h"
#include "ui/window/sts-main-window.h"

typedef struct {
    StsMainWindow *window; /* NULL once it has been closed */
    StsWorkspace *workspace;
    StsCanvas *canvas;
} StsHarness;

/* In place of g_test_init(). */
void sts_harness_init(int *argc, char ***argv);

/* A 1440 × 900 window with the keyboard focus, once @script has run in it. */
StsHarness *sts_harness_new(const char *script);
/* The same, on a script or recording in a file. */
StsHarness *sts_harness_open(const char *path);
/* Closes the window and its dialogs, without asking about unsaved work. */
void sts_harness_free(StsHarness *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsHarness, sts_harness_free)

/* Waiting. */

#define STS_WAIT_UNTIL(condition)                                                                  \
    for (gint64 sts_since = g_get_monotonic_time(); !(condition);)                                 \
    sts_harness_iterate(sts_since, G_STRLOC ": " #condition)
void sts_harness_iterate(gint64 since, const char *what);
/* Until sts_harness_find() finds it. */
void sts_harness_wait_for(gpointer root, const char *name);
/* Until no run is in progress and what it changed has been laid out and painted. */
void sts_harness_settle(StsHarness *self);

/* Finding widgets. All return (transfer none), look only at mapped widgets under @root, popovers
 * included, and return NULL if there is none. */

/* @name: a widget's name, its id in a .ui file, or the name of its type. */
GtkWidget *sts_harness_find(gpointer root, const char *name);
/* The first label or table cell whose text contains @text. */
GtkWidget *sts_harness_find_text(gpointer root, const char *text);
/* A dialog or other window that is transient for the harness's. */
GtkWindow *sts_harness_find_dialog(StsHarness *self);

/* Input. Points are in the coordinates of @widget, which may be in a popover or dialog. */

void sts_harness_move(gpointer widget, double x, double y);
/* @count: 2 for a double click. */
void sts_harness_click_at(gpointer widget, double x, double y, int count);
void sts_harness_click(gpointer widget);
void sts_harness_drag(gpointer widget, graphene_point_t from, graphene_point_t to);
/* @keys: as xdotool names them, separated by spaces: "ctrl+a Delete". */
void sts_harness_press(const char *keys);
void sts_harness_type(const char *text);
/* Without a window manager, nothing else gives a window the keyboard. */
void sts_harness_focus(gpointer window);
void sts_harness_resize(StsHarness *self, int width, int height);

/* Saves the screen as $STS_TEST_SHOTS/@name.png if that variable is set, to look at by eye.
 * A wait that is given up saves gave-up.png. */
void sts_harness_shoot(StsHarness *self, const char *name);
