/* Arrays of one length, each a labelled row of cells, under the numbers of their columns. Where
 * they do not fit, a stretch is shown. A column is an STS_TARGET_SLOT. */
#pragma once

#include "ui/scene/sts-figure.h"

#define STS_BAND_INDENT 120 /* of the first column */
#define STS_BAND_ROW 28
#define STS_BAND_NUMBERS 18
#define STS_BAND_MAX_ROWS 10

typedef struct {
    StsRect area; /* its height is ignored */
    int n_rows;
    char labels[STS_BAND_MAX_ROWS][32];
    StsColour colours[STS_BAND_MAX_ROWS]; /* of the labels */
    int64_t length;
    int64_t largest;    /* the integer with the most digits, for which a cell must be wide enough */
    bool has_fractions; /* or for those */
    bool is_plain;      /* columns are not tinted by their number */
    bool numbers_below;
    StsTarget target; /* of every column, but for the value */
    bool (*read)(void *data, int row, int64_t column, StsScalar *value);
    void *data;
    /* Set by drawing. */
    double left, pitch;
    int64_t first, count;
} StsBand;

void sts_band_add_row(StsBand *self, StsColour colour, const char *format, ...) G_GNUC_PRINTF(3, 4);
static inline double sts_band_get_height(const StsBand *self) {
    return STS_BAND_NUMBERS + self->n_rows * STS_BAND_ROW;
}
/* The columns @anchor and the next are among those shown. */
void sts_band_draw(StsBand *self, const StsPen *pen, int64_t anchor);
/* The cells of the columns from @first up to @end that are shown; FALSE if none is. */
bool sts_band_locate(const StsBand *self, int64_t first, int64_t end, StsRect *box);
