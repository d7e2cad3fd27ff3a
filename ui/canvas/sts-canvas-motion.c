/* Plays transitions on the frame clock, which is left alone whenever nothing moves. */
#include <adwaita.h>
#include <math.h>

#include "ui/canvas/sts-canvas-private.h"

#define FADE_MS 100.0
/* The first frame of a fade must answer the pointer already. */
#define FIRST_FADE 0.3

static void drop_transition(StsMotion *motion) {
    g_clear_pointer(&motion->departure, sts_drawing_free);
    g_clear_pointer(&motion->transition, sts_transition_free);
    for (int side = 0; side < 2; side++)
        g_clear_pointer(&motion->backdrops[side], gsk_render_node_unref);
    motion->is_held = false;
}

void sts_canvas_clear_motion(StsCanvas *self) {
    drop_transition(&self->motion);
    g_clear_pointer(&self->motion.old_focus, gsk_render_node_unref);
}

bool sts_canvas_is_moving(StsCanvas *self) {
    return self->motion.departure != NULL || self->motion.transition != NULL;
}

void sts_canvas_stop_motion(StsCanvas *self) {
    if (!sts_canvas_is_moving(self))
        return;
    drop_transition(&self->motion);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static gboolean on_tick(GtkWidget *widget, GdkFrameClock *clock, gpointer data) {
    StsMotion *motion = &STS_CANVAS(widget)->motion;
    gint64 now = gdk_frame_clock_get_frame_time(clock);
    double elapsed = motion->last_tick > 0 ? (double)(now - motion->last_tick) / 1000 : 0;
    motion->last_tick = now;
    motion->fade += elapsed / FADE_MS;
    if (motion->fade >= 1)
        g_clear_pointer(&motion->old_focus, gsk_render_node_unref);
    if (motion->transition != NULL && !motion->is_held) {
        motion->time += motion->is_backward ? -elapsed : elapsed;
        if (motion->time < 0 || motion->time > sts_transition_get_duration(motion->transition)) {
            drop_transition(motion);
            g_signal_emit_by_name(widget, "settled");
        }
    }
    gtk_widget_queue_draw(widget);
    motion->is_ticking =
        motion->old_focus != NULL || (motion->transition != NULL && !motion->is_held);
    return motion->is_ticking;
}

static void start_ticking(StsCanvas *self) {
    if (!self->motion.is_ticking) {
        self->motion.last_tick = 0;
        gtk_widget_add_tick_callback(GTK_WIDGET(self), on_tick, NULL, NULL);
    }
    self->motion.is_ticking = true;
}

static bool can_move(StsCanvas *self) {
    return gtk_widget_get_mapped(GTK_WIDGET(self)) && adw_get_enable_animations(GTK_WIDGET(self));
}

void sts_canvas_depart(StsCanvas *self, const StsSubject *next) {
    StsMotion *motion = &self->motion;
    const StsSubject *shown = sts_viewer_get_subject(self->viewer);
    /* Another recording is the answer to an edit, which must not be kept waiting. */
    if (next == NULL || shown == NULL || next->recording != shown->recording || !can_move(self) ||
        next->step < 0 || next->step >= sts_recording_get_n_steps(next->recording)) {
        sts_canvas_stop_motion(self);
        return;
    }
    StsSubject resolved = sts_subject_resolve(next);
    if (motion->is_held || motion->departure != NULL || sts_subject_equal(&resolved, shown))
        return;
    drop_transition(motion);
    const StsScene *scene = sts_viewer_get_scene(self->viewer);
    motion->departure = sts_scene_dup_picture(scene);
    motion->departure_zoom = self->zoom;
    motion->departure_height = scene->height;
    motion->is_backward = resolved.step != shown->step
                              ? resolved.step < shown->step
                              : resolved.view == shown->view && resolved.part < shown->part;
}

static void take_transition(StsCanvas *self, StsTransition *transition, double height) {
    drop_transition(&self->motion);
    self->motion.transition = transition;
    self->motion.backdrop_area =
        (StsRect){0, 0, gtk_widget_get_width(GTK_WIDGET(self)) / self->zoom, height};
}

static void append_backdrop(StsCanvas *self, GtkSnapshot *snapshot, int side) {
    StsMotion *motion = &self->motion;
    if (motion->backdrops[side] == NULL)
        motion->backdrops[side] = sts_canvas_render_pixels(
            self, sts_transition_get_backdrop(motion->transition, side), motion->backdrop_area);
    gtk_snapshot_append_node(snapshot, motion->backdrops[side]);
}

static unsigned sum_versions(StsCanvas *self) {
    unsigned sum = 0;
    for (StsLayer layer = 0; layer < STS_N_LAYERS; layer++)
        sum += sts_viewer_get_version(self->viewer, layer);
    return sum;
}

/* Only when it is about to be drawn is the new scene sure to have its final size. */
static void set_out(StsCanvas *self, const StsScene *scene) {
    StsMotion *motion = &self->motion;
    g_autoptr(StsDrawing) departure = g_steal_pointer(&motion->departure);
    if (scene == NULL || motion->departure_zoom != self->zoom)
        return;
    g_autoptr(StsDrawing) arrival = sts_scene_dup_picture(scene);
    take_transition(self,
                    motion->is_backward ? sts_transition_new(arrival, departure, false)
                                        : sts_transition_new(departure, arrival, true),
                    fmax(scene->height, motion->departure_height));
    motion->time = motion->is_backward ? STS_STEP_MS : 0;
    motion->version = sum_versions(self);
    motion->last_tick = 0;
    start_ticking(self);
}

void sts_canvas_scrub(StsCanvas *self, const StsSubject *earlier, const StsSubject *later,
                      double fraction) {
    StsMotion *motion = &self->motion;
    if (earlier == NULL) {
        /* Let go, it runs on to the nearer end, which is the one selected. */
        motion->is_backward =
            motion->is_held ? motion->time < STS_STEP_MS / 2.0 : motion->is_backward;
        motion->version = sum_versions(self);
        motion->is_held = false;
        start_ticking(self);
        return;
    }
    if (!can_move(self))
        return;
    if (!motion->is_held || !sts_subject_equal(later, &motion->held_before)) {
        g_autoptr(StsScene) one = sts_viewer_preview(self->viewer, earlier);
        g_autoptr(StsScene) other = sts_viewer_preview(self->viewer, later);
        g_autoptr(StsDrawing) from = sts_scene_dup_picture(one);
        g_autoptr(StsDrawing) to = sts_scene_dup_picture(other);
        take_transition(self, sts_transition_new(from, to, false),
                        fmax(one->height, other->height));
    }
    motion->held_before = *later;
    motion->is_held = true;
    motion->time = fraction * STS_STEP_MS;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

bool sts_canvas_snapshot_transition(StsCanvas *self, GtkSnapshot *snapshot) {
    StsMotion *motion = &self->motion;
    const StsScene *scene = sts_viewer_get_scene(self->viewer);
    if (motion->departure != NULL)
        set_out(self, scene);
    /* Whatever changes the scene, the pointer included, wants to be seen now. */
    if (!motion->is_held && motion->version != sum_versions(self))
        drop_transition(motion);
    if (motion->transition == NULL)
        return false;

    double blend = sts_transition_get_blend(motion->transition, motion->time);
    if (blend < 1)
        append_backdrop(self, snapshot, 0);
    if (blend > 0) {
        gtk_snapshot_push_opacity(snapshot, blend);
        append_backdrop(self, snapshot, 1);
        gtk_snapshot_pop(snapshot);
    }
    g_autoptr(StsDrawing) frame = sts_drawing_new();
    sts_transition_draw(motion->transition, motion->time, frame);
    g_autoptr(GskRenderNode) pieces = sts_canvas_render_overlay(self, frame, NULL);
    if (pieces != NULL)
        gtk_snapshot_append_node(snapshot, pieces);
    return true;
}

void sts_canvas_fade_focus(StsCanvas *self, bool fades) {
    StsMotion *motion = &self->motion;
    g_clear_pointer(&motion->old_focus, gsk_render_node_unref);
    if (!fades || !can_move(self) || self->nodes[STS_LAYER_FOCUS] == NULL)
        return;
    motion->old_focus = gsk_render_node_ref(self->nodes[STS_LAYER_FOCUS]);
    motion->fade = FIRST_FADE;
    start_ticking(self);
}

void sts_canvas_snapshot_focus(StsCanvas *self, GtkSnapshot *snapshot) {
    GskRenderNode *old = self->motion.old_focus, *new = self->nodes[STS_LAYER_FOCUS];
    if (old != NULL) {
        gtk_snapshot_push_cross_fade(snapshot, self->motion.fade);
        gtk_snapshot_append_node(snapshot, old);
        gtk_snapshot_pop(snapshot);
    }
    if (new != NULL)
        gtk_snapshot_append_node(snapshot, new);
    if (old != NULL)
        gtk_snapshot_pop(snapshot);
}
