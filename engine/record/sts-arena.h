/* Memory that is handed out piece by piece and freed all at once. A long recording is tens of
 * millions of small pieces, which would each cost a call of malloc() and its header. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Start from {0}. */
typedef struct {
    GPtrArray *chunks; /* of GBytes */
    GBytes *current;   /* the chunk that `next` is in */
    uint8_t *next;
    size_t room, total;
} StsArena;

/* Returns: @size zeroed bytes at a multiple of @alignment, which is 1, 2, 4 or 8.
 * @chunk: (out) (optional) (transfer none): what holds them; a reference to it keeps them alive. */
void *sts_arena_take(StsArena *self, size_t size, size_t alignment, GBytes **chunk);
void sts_arena_clear(StsArena *self);
