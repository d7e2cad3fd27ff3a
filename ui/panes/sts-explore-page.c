#include "ui/panes/sts-explore-page.h"

#include <glib/gi18n-lib.h>

#include "ui/debug/sts-debug-parts.h"
#include "ui/debug/sts-diagnosis.h"
#include "ui/lesson/sts-prose-pane.h"
#include "ui/lesson/sts-start-page.h"
#include "ui/panes/sts-notice.h"
#include "ui/panes/sts-step-bar.h"
#include "ui/panes/sts-view-switch.h"

struct _StsExplorePage {
    StsPane parent;
    GtkOverlay *overlay;
    StsCanvas *canvas;
    GtkWidget *stale_label;
    StsNotice *notice;
    StsStepBar *step_bar;
    StsPane *view_switch;
    StsPane *prose;
    GtkWidget *start_page; /* NULL until it is needed */
};

G_DEFINE_FINAL_TYPE(StsExplorePage, sts_explore_page, STS_TYPE_PANE)

StsCanvas *sts_explore_page_get_canvas(StsExplorePage *self) { return self->canvas; }

static char *dup_exception_title(const StsErrorRecord *error) {
    return error->span.file == 0 && error->span.line > 0
               /* Translators: %s is a name such as "IndexError". */
               ? g_strdup_printf(_("%s on line %d"), error->type, error->span.line)
               : g_strdup(error->type);
}

static void report_exception(StsNotice *notice, const StsErrorRecord *error) {
    g_autofree char *title = dup_exception_title(error);
    sts_notice_show(notice,
                    &(StsNoticeText){STS_NOTICE_ERROR, .title = title, .detail = error->message});
}

bool sts_notice_report_ending(StsNotice *notice, const StsRecording *outcome) {
    StsEnding ending = sts_recording_get_ending(outcome);
    const StsErrorRecord *error = sts_recording_get_error(outcome);
    if (error != NULL && (ending == STS_ENDING_EXCEPTION || ending == STS_ENDING_SYNTAX_ERROR)) {
        report_exception(notice, error);
        return true;
    }
    g_autofree char *reason = sts_recording_describe_ending(outcome);
    if (reason == NULL)
        return false;
    g_autofree char *title = error != NULL && error->span.file == 0 && error->span.line > 0
                                 ? g_strdup_printf(_("Stopped on line %d"), error->span.line)
                                 : NULL;
    StsNoticeText text = {STS_NOTICE_WARNING, .title = title, .detail = reason, .button = _("Run"),
                          .action = "win.run"};
    /* Trying again must not be a way to run unconfined without meaning to. */
    if (!sts_ending_needs_free_run(ending)) {
        text.kind = ending == STS_ENDING_CRASHED ? STS_NOTICE_ERROR : STS_NOTICE_INFORMATION;
        text.button = _("Try Again");
        text.action = "win.repeat-run";
    }
    sts_notice_show(notice, &text);
    return true;
}

static bool report_dropped_steps(StsNotice *notice, const StsRecording *outcome) {
    gulong count = (gulong)sts_recording_get_n_dropped_steps(outcome);
    if (count == 0)
        return false;
    g_autofree char *text = g_strdup_printf(
        ngettext("The script ran %lu more step than the recording has room for.",
                 "The script ran %lu more steps than the recording has room for.", count),
        count);
    sts_notice_show(notice, &(StsNoticeText){.detail = text});
    return true;
}

/* The diagram of a failed step has the message already. */
static bool is_drawing_the_exception(StsWorkspace *workspace) {
    StsRecording *outcome = sts_workspace_get_outcome(workspace);
    const StsErrorRecord *error = sts_recording_get_error(outcome);
    return sts_recording_get_ending(outcome) == STS_ENDING_EXCEPTION && error != NULL &&
           error->step >= 0 && error->step == sts_workspace_get_step(workspace) &&
           !sts_workspace_is_stale(workspace);
}

static bool offer_debugging(StsNotice *notice, StsWorkspace *workspace) {
    StsDiagnosis *diagnosis = sts_diagnosis_of(workspace);
    StsRecording *outcome = sts_workspace_get_outcome(workspace);
    const StsErrorRecord *error = sts_recording_get_error(outcome);
    if (sts_recording_get_ending(outcome) != STS_ENDING_EXCEPTION || error == NULL ||
        sts_workspace_get_pending_buffer(workspace) != NULL)
        return false;
    const StsFinding *finding = sts_diagnosis_get_recording(diagnosis) == outcome &&
                                        sts_diagnosis_get_n_findings(diagnosis) > 0
                                    ? sts_diagnosis_get_finding(diagnosis, 0)
                                    : NULL;
    bool is_explained = finding != NULL && finding->severity == STS_FINDING_ERROR &&
                        !g_str_equal(finding->kind, STS_KIND_OTHER_ERROR);
    bool offers_pytorch = sts_workspace_is_editable(workspace) &&
                          !sts_workspace_ran_outside(workspace) &&
                          (g_str_equal(error->type, "ModuleNotFoundError") ||
                           (is_explained && g_str_equal(finding->kind, STS_KIND_UNSUPPORTED)));
    g_autofree char *title = dup_exception_title(error);
    sts_notice_show(notice,
                    &(StsNoticeText){STS_NOTICE_ERROR, title,
                                     is_explained ? finding->title : error->message,
                                     offers_pytorch ? _("Run in Your PyTorch") : _("Debug"),
                                     offers_pytorch ? "win.run-in-pytorch" : "win.show-problems"});
    return true;
}

/* A mistake that raises nothing would otherwise show only as a number on the Debug tab. */
static bool report_warnings(StsNotice *notice, StsWorkspace *workspace) {
    StsDiagnosis *diagnosis = sts_diagnosis_of(workspace);
    int count = sts_diagnosis_get_n_findings(diagnosis);
    const StsFinding *first = count > 0 ? sts_diagnosis_get_finding(diagnosis, 0) : NULL;
    if (first == NULL || first->severity == STS_FINDING_ERROR)
        return false;
    g_autofree char *place =
        sts_span_dup_place(sts_diagnosis_get_recording(diagnosis), &first->span);
    /* Translators: a place such as "line 3", then what is wrong there. */
    g_autofree char *detail = g_strdup_printf(_("%s: %s"), place, first->title);
    sts_notice_show(notice, &(StsNoticeText){STS_NOTICE_WARNING, _("Runs, but looks wrong"), detail,
                                             _("Debug"), "win.show-problems"});
    return true;
}

static void report_outcome(StsExplorePage *self, StsWorkspace *workspace) {
    StsRecording *outcome = sts_workspace_get_outcome(workspace);
    bool has_ended = outcome != NULL && (sts_recording_get_ending(outcome) != STS_ENDING_NONE ||
                                         !sts_workspace_is_editable(workspace));
    if (has_ended && offer_debugging(self->notice, workspace))
        return;
    if (!has_ended || is_drawing_the_exception(workspace) ||
        !(sts_notice_report_ending(self->notice, outcome) ||
          report_warnings(self->notice, workspace) || report_dropped_steps(self->notice, outcome)))
        gtk_widget_set_visible(GTK_WIDGET(self->notice), FALSE);
}

static void on_diagnosed(StsExplorePage *self) {
    StsWorkspace *workspace = sts_pane_get_workspace(STS_PANE(self));
    if (workspace != NULL)
        report_outcome(self, workspace);
}

static void show_start_page(StsExplorePage *self, bool visible) {
    if (visible && self->start_page == NULL) {
        self->start_page = sts_start_page_new();
        gtk_overlay_add_overlay(self->overlay, self->start_page);
    }
    if (self->start_page != NULL)
        gtk_widget_set_visible(self->start_page, visible);
}

static void show_state(StsExplorePage *self, StsWorkspace *workspace) {
    bool has_steps = sts_workspace_get_step(workspace) >= 0;
    bool stale = has_steps && sts_workspace_is_stale(workspace);
    sts_canvas_set_dimmed(self->canvas, stale);
    gtk_widget_set_visible(self->stale_label, stale);
    gtk_widget_set_visible(GTK_WIDGET(self->step_bar), has_steps);
    gtk_widget_set_visible(GTK_WIDGET(self->view_switch), has_steps);
    gtk_widget_set_can_focus(GTK_WIDGET(self->canvas), has_steps);
    /* A first run that is slow to reach its first step is no reason to lay out every lesson. */
    StsRecording *outcome = sts_workspace_get_outcome(workspace);
    bool is_starting = self->start_page == NULL && sts_workspace_is_running(workspace);
    show_start_page(self, !has_steps && outcome != NULL && !is_starting);
    report_outcome(self, workspace);
}

static void sts_explore_page_refresh(StsPane *pane, StsWorkspace *workspace) {
    StsSubject subject = sts_workspace_get_subject(workspace);
    sts_canvas_set_subject(STS_EXPLORE_PAGE(pane)->canvas, subject.step >= 0 ? &subject : NULL);
    report_outcome(STS_EXPLORE_PAGE(pane), workspace);
}

static void sts_explore_page_bound(StsPane *pane, StsWorkspace *workspace) {
    StsExplorePage *self = STS_EXPLORE_PAGE(pane);
    sts_pane_bind(self->prose, workspace);
    sts_pane_bind(STS_PANE(self->step_bar), workspace);
    sts_pane_bind(self->view_switch, workspace);
    g_signal_connect_object(workspace, "state-changed", G_CALLBACK(show_state), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(sts_diagnosis_of(workspace), "changed", G_CALLBACK(on_diagnosed), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(workspace, "values-changed", G_CALLBACK(sts_canvas_values_changed),
                            self->canvas, G_CONNECT_SWAPPED);
    g_signal_connect_object(self->canvas, "tensor-selected",
                            G_CALLBACK(sts_workspace_select_tensor), workspace, G_CONNECT_SWAPPED);
    g_signal_connect_object(self->canvas, "subject-chosen", G_CALLBACK(sts_workspace_choose),
                            workspace, G_CONNECT_SWAPPED);
    g_signal_connect_object(self->canvas, "step-requested", G_CALLBACK(sts_workspace_move_step),
                            workspace, G_CONNECT_SWAPPED);
    g_signal_connect_object(self->step_bar, "scrubbed", G_CALLBACK(sts_canvas_scrub), self->canvas,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(self->canvas, "settled", G_CALLBACK(sts_step_bar_rest), self->step_bar,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(self->canvas, "play-toggled", G_CALLBACK(sts_step_bar_toggle_play),
                            self->step_bar, G_CONNECT_SWAPPED);
    show_state(self, workspace);
}

static gboolean sts_explore_page_grab_focus(GtkWidget *widget) {
    return gtk_widget_grab_focus(GTK_WIDGET(STS_EXPLORE_PAGE(widget)->canvas));
}

static void sts_explore_page_class_init(StsExplorePageClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    widget_class->grab_focus = sts_explore_page_grab_focus;
    STS_PANE_CLASS(class)->bound = sts_explore_page_bound;
    STS_PANE_CLASS(class)->refresh = sts_explore_page_refresh;
    g_type_ensure(STS_TYPE_CANVAS);
    g_type_ensure(STS_TYPE_NOTICE);
    g_type_ensure(STS_TYPE_PROSE_PANE);
    g_type_ensure(STS_TYPE_STEP_BAR);
    g_type_ensure(STS_TYPE_VIEW_SWITCH);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("panes/sts-explore-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsExplorePage, overlay);
    gtk_widget_class_bind_template_child(widget_class, StsExplorePage, canvas);
    gtk_widget_class_bind_template_child(widget_class, StsExplorePage, stale_label);
    gtk_widget_class_bind_template_child(widget_class, StsExplorePage, notice);
    gtk_widget_class_bind_template_child(widget_class, StsExplorePage, prose);
    gtk_widget_class_bind_template_child(widget_class, StsExplorePage, step_bar);
    gtk_widget_class_bind_template_child(widget_class, StsExplorePage, view_switch);
}

static void sts_explore_page_init(StsExplorePage *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
}
