/* The parts of the sparse scene. Those that draw from @y return where they end. */
#pragma once

#include "ui/scene/compounds/sts-compound-scene.h"

/* The `dim` of a band's targets. */
enum { STS_BAND_OF_ENTRIES, STS_BAND_OF_STARTS };

typedef struct {
    StsScene scene;
    double cells_bottom, bands_top;
    StsRect panel;
    StsFigure *operand, *product; /* (nullable): the dense sides of a product */
} StsSparseScene;

/* In sts-sparse-entries.c. */

/* The index and value arrays around the entries of @anchor, with those of @element marked and
 * linked to its cell. Either may be STS_NO_ELEMENT. */
double sts_sparse_draw_entries(const StsScene *scene, const StsPen *pen, double y, int64_t anchor,
                               int64_t element);
/* Returns: (transfer full): plain sentences on how @element is stored. */
char *sts_sparse_describe_element(StsFigure *figure, int64_t element);

/* In sts-sparse-product.c. */

/* Whether the subject is the result of a sparse matrix times a dense matrix or vector. */
bool sts_sparse_shows_product(const StsSubject *subject);
double sts_sparse_draw_product(StsSparseScene *self, const StsPen *pen, double y, int64_t reveal);
/* Outlines the row that the entry of @element scales, and the row that it adds to. */
void sts_sparse_mark_product(const StsSparseScene *self, const StsPen *pen, int64_t element);
