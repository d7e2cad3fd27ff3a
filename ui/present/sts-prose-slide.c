#include "ui/present/sts-prose-slide.h"

#include "engine/explain/cells/sts-prose.h"
#include "ui/lesson/sts-cell-prose.h"
#include "ui/panes/sts-pane.h"

#define MAX_CHARS 6000
#define SMALLEST_TEXT 18
#define LINES_ON_SCREEN 22 /* of the largest text */
#define LONGEST_LINE_EMS 32
#define MARGIN 48

struct _StsProseSlide {
    GtkWidget parent;
    PangoLayout *layout;
};

G_DEFINE_FINAL_TYPE(StsProseSlide, sts_prose_slide, GTK_TYPE_WIDGET)

void sts_prose_slide_show(StsProseSlide *self, const StsCell *cell) {
    g_autofree char *title = sts_prose_line_to_markup(cell->title);
    g_autofree char *prose = sts_cell_dup_markup(cell, MAX_CHARS);
    g_autoptr(GString) markup = g_string_new(NULL);
    if (*title != '\0')
        g_string_printf(markup, "<span size='150%%' weight='bold'>%s</span>%s", title,
                        *prose != '\0' ? "\n" : "");
    g_string_append(markup, prose);
    /* Pango has no space between paragraphs, so a low empty line stands for it. */
    g_string_replace(markup, "\n", "\n<span size='45%'>\u200b\n</span>", 0);
    pango_layout_set_markup(self->layout, markup->str, -1);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   sts_prose_slide_get_text(self), -1);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

const char *sts_prose_slide_get_text(StsProseSlide *self) {
    return pango_layout_get_text(self->layout);
}

/* Returns: the height of the text at a @size in pixels. */
static int set_size(StsProseSlide *self, int size, int width) {
    PangoFontDescription *font = pango_font_description_new();
    pango_font_description_set_absolute_size(font, size * PANGO_SCALE);
    pango_layout_set_font_description(self->layout, font);
    pango_font_description_free(font);
    if (size > SMALLEST_TEXT)
        width = MIN(width, size * LONGEST_LINE_EMS);
    pango_layout_set_width(self->layout, width * PANGO_SCALE);
    int height;
    pango_layout_get_pixel_size(self->layout, NULL, &height);
    return height;
}

static void sts_prose_slide_snapshot(GtkWidget *widget, GtkSnapshot *snapshot) {
    StsProseSlide *self = STS_PROSE_SLIDE(widget);
    int width = MAX(gtk_widget_get_width(widget) - 2 * MARGIN, 1);
    int room = MAX(gtk_widget_get_height(widget) - 2 * MARGIN, 1);
    int size = MAX(gtk_widget_get_height(widget) / LINES_ON_SCREEN, SMALLEST_TEXT), height;
    pango_layout_set_ellipsize(self->layout, PANGO_ELLIPSIZE_NONE);
    while ((height = set_size(self, size, width)) > room && size > SMALLEST_TEXT)
        size = MAX(size - 2, SMALLEST_TEXT);
    if (height > room) {
        pango_layout_set_height(self->layout, room * PANGO_SCALE);
        pango_layout_set_ellipsize(self->layout, PANGO_ELLIPSIZE_END);
    }
    int left = MARGIN + (width - pango_layout_get_width(self->layout) / PANGO_SCALE) / 2;
    int top = MARGIN + MAX(room - height, 0) / 3;
    GdkRGBA ink = sts_colour_to_rgba(sts_current_palette()->ink);
    gtk_snapshot_translate(snapshot, &GRAPHENE_POINT_INIT(left, top));
    gtk_snapshot_append_layout(snapshot, self->layout, &ink);
}

static void sts_prose_slide_finalize(GObject *object) {
    g_object_unref(STS_PROSE_SLIDE(object)->layout);
    G_OBJECT_CLASS(sts_prose_slide_parent_class)->finalize(object);
}

static void sts_prose_slide_class_init(StsProseSlideClass *class) {
    G_OBJECT_CLASS(class)->finalize = sts_prose_slide_finalize;
    GTK_WIDGET_CLASS(class)->snapshot = sts_prose_slide_snapshot;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_DOCUMENT);
}

static void sts_prose_slide_init(StsProseSlide *self) {
    self->layout = gtk_widget_create_pango_layout(GTK_WIDGET(self), NULL);
    pango_layout_set_wrap(self->layout, PANGO_WRAP_WORD_CHAR);
    pango_layout_set_line_spacing(self->layout, 1.1F);
    gtk_widget_set_focusable(GTK_WIDGET(self), TRUE);
}
