#include "engine/record/sts-arena.h"

#include <sys/mman.h>

#define LEAST_CHUNK_BYTES ((size_t)16 << 10)
#define MOST_CHUNK_BYTES ((size_t)64 << 20)
#define HUGE_PAGE_BYTES ((size_t)2 << 20)
/* A piece above this share of a new chunk gets its own, so that little of any chunk is wasted. */
#define LARGEST_SHARE 8

#ifdef __SANITIZE_ADDRESS__
/* The sanitizer guards only the ends of what malloc() gave. */
#define SHARES_CHUNKS 0
#else
#define SHARES_CHUNKS 1
#endif

/* A fault for every 4 KiB would take as long as the reading that fills them. */
static void ask_for_huge_pages(uint8_t *bytes, size_t size) {
    size_t lead = -(uintptr_t)bytes & (HUGE_PAGE_BYTES - 1);
    if (size >= lead + HUGE_PAGE_BYTES)
        madvise(bytes + lead, (size - lead) & ~(HUGE_PAGE_BYTES - 1), MADV_HUGEPAGE);
}

static uint8_t *add_chunk(StsArena *self, size_t size, GBytes **chunk) {
    uint8_t *bytes = g_malloc0(size);
    ask_for_huge_pages(bytes, size);
    *chunk = g_bytes_new_take(bytes, size);
    if (self->chunks == NULL)
        self->chunks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(self->chunks, *chunk);
    self->total += size;
    return bytes;
}

void *sts_arena_take(StsArena *self, size_t size, size_t alignment, GBytes **chunk) {
    size_t padding = -(uintptr_t)self->next & (alignment - 1);
    if (padding >= self->room || size > self->room - padding) {
        size_t usual = CLAMP(self->total / 2, LEAST_CHUNK_BYTES, MOST_CHUNK_BYTES);
        GBytes *own;
        if (!SHARES_CHUNKS || size > usual / LARGEST_SHARE)
            return add_chunk(self, MAX(size, 1), chunk != NULL ? chunk : &own);
        self->next = add_chunk(self, usual, &self->current);
        self->room = usual;
        padding = 0;
    }
    uint8_t *piece = self->next + padding;
    self->next = piece + size;
    self->room -= padding + size;
    if (chunk != NULL)
        *chunk = self->current;
    return piece;
}

void sts_arena_clear(StsArena *self) {
    g_clear_pointer(&self->chunks, g_ptr_array_unref);
    *self = (StsArena){0};
}
