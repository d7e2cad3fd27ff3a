#include "ui/panes/sts-text-view.h"

struct _StsTextView {
    GtkTextView parent;
};

G_DEFINE_FINAL_TYPE(StsTextView, sts_text_view, GTK_TYPE_TEXT_VIEW)

/* This costs nothing unless its slider has moved. */
static void lay_out(GtkWidget *scrollbar) {
    if (!gtk_widget_get_mapped(scrollbar))
        return;
    GtkAllocation place;
    gtk_widget_get_allocation(scrollbar, &place);
    gtk_widget_size_allocate(scrollbar, &place, -1);
}

void sts_text_view_lay_out_scrollbars(GtkTextView *view) {
    GtkWidget *parent = gtk_widget_get_parent(GTK_WIDGET(view));
    if (!GTK_IS_SCROLLED_WINDOW(parent))
        return;
    lay_out(gtk_scrolled_window_get_hscrollbar(GTK_SCROLLED_WINDOW(parent)));
    lay_out(gtk_scrolled_window_get_vscrollbar(GTK_SCROLLED_WINDOW(parent)));
}

static void sts_text_view_snapshot(GtkWidget *widget, GtkSnapshot *snapshot) {
    GTK_WIDGET_CLASS(sts_text_view_parent_class)->snapshot(widget, snapshot);
    sts_text_view_lay_out_scrollbars(GTK_TEXT_VIEW(widget));
}

static void sts_text_view_class_init(StsTextViewClass *class) {
    GTK_WIDGET_CLASS(class)->snapshot = sts_text_view_snapshot;
}

static void sts_text_view_init(StsTextView *self) {}
