#include "engine/explain/threads/sts-thread-map.h"

#include <stdlib.h>
#include <string.h>

#define MAX_COUNTED_WARPS 256

/* Axes of size 1 go first, where they do not use up a way. Returns how many are longer. */
static int order_dims(const StsTensorRecord *tensor, StsThreadOrder order, int *dims) {
    const bool by_stride = order == STS_THREADS_IN_MEMORY_ORDER;
    int count = 0;
    for (int dim = 0; dim < tensor->rank; dim++)
        if (tensor->shape[dim] == 1)
            dims[count++] = dim;
    const int n_long = tensor->rank - count;
    for (int dim = 0; dim < tensor->rank; dim++)
        if (tensor->shape[dim] != 1 && (!by_stride || tensor->strides[dim] == 0))
            dims[count++] = dim;
    if (by_stride) {
        sts_order_by_stride(tensor, dims + count);
    } else if (order == STS_THREADS_DOWN_COLUMNS && n_long >= 2) {
        const int last = dims[count - 1];
        dims[count - 1] = dims[count - 2];
        dims[count - 2] = last;
    }
    return n_long;
}

unsigned sts_thread_orders_of(const StsTensorRecord *tensor) {
    int dims[STS_N_THREAD_ORDERS][STS_MAX_RANK] = {{0}};
    unsigned orders = 0;
    for (StsThreadOrder order = 0; order < STS_N_THREAD_ORDERS; order++) {
        order_dims(tensor, order, dims[order]);
        bool is_new = true;
        for (StsThreadOrder earlier = 0; earlier < order; earlier++)
            is_new &= memcmp(dims[earlier], dims[order], sizeof dims[order]) != 0;
        orders |= (unsigned)is_new << order;
    }
    return orders;
}

int sts_thread_choose_block(const StsTensorRecord *tensor) {
    const int64_t numel = sts_tensor_record_get_numel(tensor);
    return numel <= 64 ? 32 : numel <= 1024 ? 64 : 256;
}

static int64_t divide_up(int64_t count, int64_t part) { return (count - 1) / part + 1; }

void sts_thread_map_init(StsThreadMap *self, const StsTensorRecord *tensor, const int64_t *grid,
                         const int64_t *block, StsThreadOrder order) {
    int64_t rest = sts_tensor_record_get_numel(tensor);
    *self = (StsThreadMap){
        tensor, {divide_up(rest, block[0]), 1, 1}, .n_ways = 1, .extents = {1, 1, 1}};
    const int n_long = order_dims(tensor, order, self->dims);
    for (int way = 0; way < 3; way++) {
        self->block[way] = block[way];
        if (grid != NULL)
            self->grid[way] = grid[way];
        if (self->grid[way] > 1 || block[way] > 1)
            self->n_ways = way + 1;
    }
    self->is_flattened = self->n_ways > MAX(n_long, 1);
    for (int way = 1; self->is_flattened && way < 3; way++) {
        self->grid[0] *= self->grid[way];
        self->block[0] *= self->block[way];
        self->grid[way] = self->block[way] = self->n_ways = 1;
    }
    for (int way = 0; way < self->n_ways - 1; way++)
        rest /= self->extents[way] = tensor->shape[self->dims[tensor->rank - 1 - way]];
    self->extents[self->n_ways - 1] = rest;
}

bool sts_thread_map_find_thread(const StsThreadMap *self, int64_t element, StsThread *thread) {
    int64_t index[STS_MAX_RANK], place = 0;
    sts_element_to_index(self->tensor, element, index);
    for (int at = 0; at < self->tensor->rank; at++)
        place = place * self->tensor->shape[self->dims[at]] + index[self->dims[at]];
    bool is_launched = true;
    for (int way = 0; way < 3; way++) {
        const int64_t position = place % self->extents[way];
        place /= self->extents[way];
        thread->block[way] = position / self->block[way];
        thread->thread[way] = position % self->block[way];
        is_launched &= thread->block[way] < self->grid[way];
    }
    return is_launched;
}

int64_t sts_thread_map_find_element(const StsThreadMap *self, const StsThread *thread) {
    int64_t index[STS_MAX_RANK], place = 0;
    for (int way = 2; way >= 0; way--) {
        const int64_t start = thread->block[way] * self->block[way];
        if (thread->thread[way] >= self->extents[way] - start)
            return STS_NO_ELEMENT;
        place = place * self->extents[way] + start + thread->thread[way];
    }
    for (int at = self->tensor->rank - 1; at >= 0; at--) {
        index[self->dims[at]] = place % self->tensor->shape[self->dims[at]];
        place /= self->tensor->shape[self->dims[at]];
    }
    return sts_index_to_element(self->tensor, index);
}

int sts_thread_map_get_rank(const StsThreadMap *self, const StsThread *thread) {
    const int64_t *at = thread->thread;
    return (int)((at[2] * self->block[1] + at[1]) * self->block[0] + at[0]);
}

static void set_rank(const StsThreadMap *self, StsThread *thread, int64_t rank) {
    for (int way = 0; way < 3; way++) {
        thread->thread[way] = rank % self->block[way];
        rank /= self->block[way];
    }
}

int sts_thread_map_get_block_size(const StsThreadMap *self) {
    return (int)(self->block[0] * self->block[1] * self->block[2]);
}

int64_t sts_thread_map_count_blocks(const StsThreadMap *self) {
    return self->grid[0] * self->grid[1] * self->grid[2];
}

static int64_t count_needed_blocks(const StsThreadMap *self, int way) {
    return divide_up(self->extents[way], self->block[way]);
}

int64_t sts_thread_map_count_taken(const StsThreadMap *self) {
    int64_t count = 1;
    for (int way = 0; way < 3; way++)
        count *= self->grid[way] < count_needed_blocks(self, way)
                     ? self->grid[way] * self->block[way]
                     : self->extents[way];
    return count;
}

int64_t sts_sector_of_slot(const StsTensorRecord *tensor, int64_t slot) {
    return slot / (STS_SECTOR_BYTES / (int64_t)sts_dtype_size(tensor->dtype));
}

static int compare_slots(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void find_sectors(StsWarp *self, const StsTensorRecord *tensor) {
    int64_t slots[STS_WARP_SIZE];
    memcpy(slots, self->slots, sizeof slots);
    qsort(slots, (size_t)self->n_lanes, sizeof *slots, compare_slots);
    for (int i = 0; i < self->n_lanes; i++) {
        if (slots[i] == STS_NO_ELEMENT || (i > 0 && slots[i] == slots[i - 1]))
            continue;
        const int64_t sector = sts_sector_of_slot(tensor, slots[i]);
        if (self->n_sectors == 0 || self->sectors[self->n_sectors - 1] != sector)
            self->sectors[self->n_sectors++] = sector;
        self->n_bytes += (int)sts_dtype_size(tensor->dtype);
    }
}

void sts_thread_map_get_warp(const StsThreadMap *self, const StsThread *thread, StsWarp *warp) {
    const int number = sts_thread_map_get_rank(self, thread) / STS_WARP_SIZE;
    const int first = number * STS_WARP_SIZE;
    *warp = (StsWarp){number, MIN(STS_WARP_SIZE, sts_thread_map_get_block_size(self) - first)};
    StsThread other = *thread;
    for (int lane = 0; lane < warp->n_lanes; lane++) {
        set_rank(self, &other, first + lane);
        const int64_t element = warp->elements[lane] = sts_thread_map_find_element(self, &other);
        warp->slots[lane] =
            element != STS_NO_ELEMENT ? sts_element_to_slot(self->tensor, element) : STS_NO_ELEMENT;
    }
    find_sectors(warp, self->tensor);
}

int sts_warp_count_needed(const StsWarp *self) {
    return (self->n_bytes + STS_SECTOR_BYTES - 1) / STS_SECTOR_BYTES;
}

/* To the next block that has elements; FALSE after the last. */
static bool advance_block(const StsThreadMap *self, StsThread *thread) {
    for (int way = 0; way < 3; way++) {
        if (++thread->block[way] < MIN(self->grid[way], count_needed_blocks(self, way)))
            return true;
        thread->block[way] = 0;
    }
    return false;
}

StsSectorCount sts_thread_map_count_sectors(const StsThreadMap *self) {
    StsSectorCount count = {0};
    StsThread thread = {0};
    do {
        for (int rank = 0; rank < sts_thread_map_get_block_size(self); rank += STS_WARP_SIZE) {
            StsWarp warp;
            set_rank(self, &thread, rank);
            sts_thread_map_get_warp(self, &thread, &warp);
            count.n_warps += warp.n_sectors > 0;
            count.n_sectors += warp.n_sectors;
            count.n_needed += sts_warp_count_needed(&warp);
        }
        count.is_partial = advance_block(self, &thread);
    } while (count.is_partial && count.n_warps < MAX_COUNTED_WARPS);
    return count;
}
