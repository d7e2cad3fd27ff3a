/* The title and prose of a cell, as large as fits. */
#pragma once

#include <gtk/gtk.h>

#include "engine/explain/cells/sts-cells.h"

#define STS_TYPE_PROSE_SLIDE (sts_prose_slide_get_type())
G_DECLARE_FINAL_TYPE(StsProseSlide, sts_prose_slide, STS, PROSE_SLIDE, GtkWidget)

void sts_prose_slide_show(StsProseSlide *self, const StsCell *cell);
/* Returns: (transfer none): the title and each paragraph on a line of its own. */
const char *sts_prose_slide_get_text(StsProseSlide *self);
