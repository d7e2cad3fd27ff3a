#include "engine/explain/sts-replay.h"

#include "engine/tensor/device/sts-card.h"

#define CAPACITY_STEP (INT64_C(2) << 20)

typedef struct {
    const StsHeap *heap;
    StsCache *cache;
    StsBlock **blocks; /* of each allocation that is alive and could be placed */
} Player;

static void player_init(Player *self, const StsHeap *heap, StsSegmentSource source) {
    *self = (Player){heap, sts_cache_new(&source), g_new0(StsBlock *, heap->n_allocations + 1)};
}

static void player_clear(Player *self) {
    g_clear_pointer(&self->cache, sts_cache_free);
    g_clear_pointer(&self->blocks, g_free);
}

static bool has_other_rules(const StsHeap *heap) {
    for (int i = 0; i < heap->n_segments; i++)
        if (heap->segments[i].expandable || heap->segments[i].private_pool)
            return true;
    return false;
}

static int count_early_allocations(const StsHeap *heap) {
    int count = 0;
    while (count < heap->n_allocations && heap->allocations[count].alloc_event < 0)
        count++;
    return count;
}

static bool claim(Player *self, int index, int64_t block_size) {
    const StsAllocation *allocation = &self->heap->allocations[index];
    self->blocks[index] =
        sts_cache_claim(self->cache, allocation->address, block_size, allocation->size);
    return self->blocks[index] != NULL;
}

/* Returns: whether all that existed before the history found its place. */
static bool restore_start(Player *self) {
    const StsHeap *heap = self->heap;
    bool is_whole = true;
    for (int i = 0; i < heap->n_segments && heap->segments[i].alloc_event < 0; i++) {
        const StsSegment *segment = &heap->segments[i];
        is_whole &= sts_cache_adopt_segment(self->cache, segment->address, segment->size,
                                            segment->stream, segment->small);
    }
    /* From the top down, since a segment is searched from its start. */
    for (int i = count_early_allocations(heap) - 1; i >= 0; i--)
        is_whole &= claim(self, i, heap->allocations[i].block_size);
    return is_whole;
}

static void release(Player *self, const StsMemoryEvent *event) {
    if (event->allocation >= 0 && self->blocks[event->allocation] != NULL)
        sts_cache_release(self->cache, g_steal_pointer(&self->blocks[event->allocation]));
}

typedef struct {
    Player player;
    const StsMemoryEvent *offer; /* (nullable): the segment that the history has just added */
} Prediction;

static bool take_offer(int64_t size, uint64_t *address, void *user_data) {
    Prediction *self = user_data;
    *address = self->offer->address;
    self->offer = NULL;
    return true;
}

static void forget_segment(uint64_t address, int64_t size, void *user_data) {}

static void adopt_offer(Prediction *self) {
    const StsMemoryEvent *offer = g_steal_pointer(&self->offer);
    if (offer != NULL)
        sts_cache_adopt_segment(self->player.cache, offer->address, offer->size, offer->stream,
                                offer->size == sts_cache_get_segment_size(1));
}

static bool agrees_on_segment(Prediction *self, const StsMemoryEvent *event) {
    bool has_room = sts_cache_has_room(self->player.cache, event->size, event->stream);
    if (self->offer == NULL)
        return has_room;
    return !has_room && self->offer->size == sts_cache_get_segment_size(event->size) &&
           sts_cache_is_vacant(self->player.cache, self->offer->address, self->offer->size);
}

static bool predict_allocation(Prediction *self, const StsMemoryEvent *event) {
    Player *player = &self->player;
    StsBlock *block = agrees_on_segment(self, event)
                          ? sts_cache_allocate(player->cache, event->size, event->stream)
                          : NULL;
    if (block != NULL && block->address == event->address) {
        player->blocks[event->allocation] = block;
        return true;
    }
    if (block != NULL)
        sts_cache_release(player->cache, block);
    adopt_offer(self);
    claim(player, event->allocation, sts_cache_round(event->size));
    return false;
}

static bool is_request(const StsMemoryEvent *event) {
    return event->action == STS_MEMORY_ALLOC && event->size > 0 && event->allocation >= 0;
}

static void predict_heap(const StsHeap *heap, StsReplay *result) {
    Prediction self = {0};
    player_init(&self.player, heap,
                (StsSegmentSource){take_offer, forget_segment, .user_data = &self});
    restore_start(&self.player);
    for (int i = 0; i < heap->n_events; i++) {
        const StsMemoryEvent *event = &heap->events[i];
        if (is_request(event)) {
            result->allocations++;
            result->predicted += predict_allocation(&self, event);
        } else if (event->action == STS_MEMORY_FREE) {
            release(&self.player, event);
        } else if (event->action == STS_MEMORY_SEGMENT_ALLOC) {
            adopt_offer(&self);
            self.offer = event;
        } else if (event->action == STS_MEMORY_SEGMENT_FREE) {
            adopt_offer(&self);
            sts_cache_drop_segment(self.player.cache, event->address);
        }
    }
    player_clear(&self.player);
}

StsReplay sts_replay_predict(const StsMemory *memory) {
    StsReplay result = {0};
    for (int i = 0; i < sts_memory_get_n_heaps(memory); i++) {
        const StsHeap *heap = sts_memory_get_heap(memory, i);
        result.has_other_rules |= has_other_rules(heap);
        if (heap->n_segments > 0 && heap->n_events > 0)
            predict_heap(heap, &result);
    }
    return result;
}

/* A card that gives new segments the addresses that they had, while the replay keeps in step with
 * the history. Addresses break ties between free blocks, so they can change what fits. */
typedef struct {
    Player player;
    StsCard card;
    const StsMemoryEvent *offer; /* (nullable) */
    StsFit fit;
} Trial;

static bool allocate_on_card(int64_t size, uint64_t *address, void *user_data) {
    Trial *self = user_data;
    StsCard *card = &self->card;
    if (size > card->capacity - card->used)
        return false;
    bool keeps_step = self->offer != NULL && self->offer->size == size &&
                      sts_cache_is_vacant(self->player.cache, self->offer->address, size);
    *address = keeps_step ? self->offer->address : card->next_address;
    card->next_address += (uint64_t)size;
    if (!sts_cache_is_vacant(self->player.cache, *address, size))
        return false;
    card->used += size;
    return true;
}

static void release_on_card(uint64_t address, int64_t size, void *user_data) {
    ((Trial *)user_data)->card.used -= size;
}

static void start_empty(Trial *self, const StsHeap *heap, int64_t capacity) {
    player_clear(&self->player);
    player_init(&self->player, heap,
                (StsSegmentSource){allocate_on_card, release_on_card, .user_data = self});
    /* The last card's addresses lie far above those of any real one. */
    sts_card_init(&self->card, STS_MAX_CARDS - 1, capacity);
}

static StsBlock *request(Trial *self, int64_t size, int64_t stream, int event) {
    StsCache *cache = self->player.cache;
    StsBlock *block = size > 0 ? sts_cache_allocate(cache, size, stream) : NULL;
    self->offer = NULL;
    if (block != NULL || size <= 0)
        return block;
    self->fit.fits = false;
    self->fit.event = event;
    self->fit.requested = size;
    self->fit.segment = sts_cache_get_segment_size(size);
    self->fit.allocated = sts_cache_get_current(cache, STS_STAT_ALLOCATED_BYTES);
    self->fit.reserved = sts_cache_get_current(cache, STS_STAT_RESERVED_BYTES);
    return NULL;
}

static bool start_as_it_was(Trial *self) {
    const StsHeap *heap = self->player.heap;
    if (has_other_rules(heap) || heap->untracked_bytes > 0)
        return false;
    bool is_whole = restore_start(&self->player);
    self->card.used = sts_cache_get_current(self->player.cache, STS_STAT_RESERVED_BYTES);
    if (self->card.used > self->card.capacity)
        sts_cache_empty(self->player.cache);
    sts_cache_reset_peaks(self->player.cache);
    return is_whole && self->card.used <= self->card.capacity;
}

static void start_afresh(Trial *self, const StsHeap *heap, int64_t capacity) {
    start_empty(self, heap, capacity);
    request(self, heap->untracked_bytes, 0, -1);
    for (int i = 0, count = count_early_allocations(heap); i < count && self->fit.fits; i++)
        self->player.blocks[i] =
            request(self, heap->allocations[i].size, heap->allocations[i].stream, -1);
}

static void try_event(Trial *self, int number) {
    Player *player = &self->player;
    const StsMemoryEvent *event = &player->heap->events[number];
    if (is_request(event)) {
        player->blocks[event->allocation] = request(self, event->size, event->stream, number);
    } else if (event->action == STS_MEMORY_FREE) {
        release(player, event);
    } else if (event->action == STS_MEMORY_SEGMENT_ALLOC) {
        self->offer = event;
    } else if (event->action == STS_MEMORY_SEGMENT_FREE) {
        /* Segments go only when the cache is emptied, and then several in a row. */
        if (number == 0 || event[-1].action != STS_MEMORY_SEGMENT_FREE)
            sts_cache_empty(player->cache);
    } else if (event->action == STS_MEMORY_OUT_OF_MEMORY) {
        self->fit.is_incomplete = true;
        StsBlock *block = request(self, event->size, event->stream, number);
        if (block != NULL)
            sts_cache_release(player->cache, block);
    }
}

StsFit sts_replay_fit(const StsHeap *heap, int64_t capacity) {
    Trial self = {.fit = {.fits = true, .event = -1}};
    start_empty(&self, heap, capacity);
    self.fit.start_is_exact = start_as_it_was(&self);
    if (!self.fit.start_is_exact)
        start_afresh(&self, heap, capacity);
    for (int number = 0; number < heap->n_events && self.fit.fits; number++)
        try_event(&self, number);
    const StsCacheStats *stats = sts_cache_get_stats(self.player.cache);
    self.fit.peak_allocated = stats->of[STS_STAT_ALLOCATED_BYTES][STS_POOL_ALL].peak;
    self.fit.peak_reserved = stats->of[STS_STAT_RESERVED_BYTES][STS_POOL_ALL].peak;
    self.fit.n_retries = stats->n_retries;
    player_clear(&self.player);
    return self.fit;
}

int64_t sts_replay_find_capacity(const StsHeap *heap) {
    int64_t reserved = sts_replay_fit(heap, STS_CACHE_MAX_BYTES).peak_reserved;
    int64_t too_few = -1, enough = (reserved + CAPACITY_STEP - 1) / CAPACITY_STEP;
    while (enough - too_few > 1) {
        int64_t steps = too_few + (enough - too_few) / 2;
        *(sts_replay_fit(heap, steps * CAPACITY_STEP).fits ? &enough : &too_few) = steps;
    }
    return enough * CAPACITY_STEP;
}
