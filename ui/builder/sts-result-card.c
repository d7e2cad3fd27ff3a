#include "ui/builder/sts-result-card.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/compounds/sts-compound-facts.h"
#include "ui/builder/sts-controls.h"
#include "ui/panes/sts-badge.h"

struct _StsResultCard {
    GtkBox parent_instance;
    GtkLabel *facts;
    StsBadge *badge;
    GtkDrawingArea *grid;
};

G_DEFINE_FINAL_TYPE(StsResultCard, sts_result_card, GTK_TYPE_BOX)

static char *describe_result(const StsSubject *result) {
    const StsTensorRecord *tensor = sts_recording_get_tensor(result->recording, result->tensor);
    const StsAxis *axes = sts_lineage_get_axes(result->lineage, result->tensor);
    const StsPalette *palette = sts_current_palette();
    g_autofree char *shape = sts_palette_shape_markup(palette, tensor->rank, tensor->shape, axes);
    g_autofree char *strides =
        sts_palette_shape_markup(palette, tensor->rank, tensor->strides, axes);
    int count = sts_recording_get_step(result->recording, result->step)->n_outputs;
    g_autofree char *summary = sts_compound_dup_summary(result->recording, result->tensor);
    if (count == 1 && summary != NULL) {
        g_autofree char *markup = g_markup_escape_text(summary, -1);
        /* Translators: "shape (2, 3), sparse_coo, 4 entries". */
        return g_strdup_printf(_("shape %s, %s"), shape, markup);
    }
    if (count == 1)
        return g_strdup_printf(_("shape %s, strides %s, %s"), shape, strides,
                               sts_dtype_name(tensor->dtype));
    return g_strdup_printf(ngettext("%d tensor; the first has shape %s, strides %s",
                                    "%d tensors; the first has shape %s, strides %s", count),
                           count, shape, strides);
}

void sts_result_card_show(StsResultCard *self, const StsSubject *result) {
    sts_picture_show(self->grid, sts_paint_grid, result);
    gtk_widget_set_visible(GTK_WIDGET(self->badge), result != NULL);
    g_autofree char *facts = result != NULL ? describe_result(result) : g_strdup("");
    gtk_label_set_markup(self->facts, facts);
    if (result == NULL)
        return;
    StsEffect effect = sts_recording_get_step(result->recording, result->step)->effect;
    sts_badge_set_role(self->badge, effect == STS_EFFECT_IN_PLACE
                                        ? STS_ROLE_IN_PLACE
                                        : sts_role_of_tensor(result->recording, result->tensor));
}

static void sts_result_card_class_init(StsResultCardClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(STS_TYPE_BADGE);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("builder/sts-result-card.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsResultCard, facts);
    gtk_widget_class_bind_template_child(widget_class, StsResultCard, badge);
    gtk_widget_class_bind_template_child(widget_class, StsResultCard, grid);
}

static void sts_result_card_init(StsResultCard *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
}
