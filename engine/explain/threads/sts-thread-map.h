/* Which thread takes which element in a launch of one element per thread, and which sectors of
 * memory each warp then touches. It follows from the launch and the strides; no kernel's code is
 * read. A storage is taken to start at a sector, as every block of the GPU's allocator does. */
#pragma once

#include "engine/explain/sts-slots.h"

#define STS_WARP_SIZE 32
#define STS_SECTOR_BYTES 32

/* Which elements neighbouring threads take. */
typedef enum {
    STS_THREADS_ALONG_ROWS,
    STS_THREADS_DOWN_COLUMNS, /* the last two axes that are longer than 1 change places */
    STS_THREADS_IN_MEMORY_ORDER,
    STS_N_THREAD_ORDERS,
} StsThreadOrder;

/* The ways are x, y and z. With one way the threads count through all elements; with more, x takes
 * the fastest axis, y the next, and the last way all that remain. */
typedef struct {
    const StsTensorRecord *tensor; /* borrowed; it has elements */
    int64_t grid[3], block[3];
    int n_ways;
    bool is_flattened;      /* the launch has more ways than the tensor has axes, and became one */
    int dims[STS_MAX_RANK]; /* the slowest first */
    int64_t extents[3];     /* of the tensor, along each way */
} StsThreadMap;

/* As CUDA's blockIdx and threadIdx. */
typedef struct {
    int64_t block[3], thread[3];
} StsThread;

/* A bit for each order that differs from those before it. */
unsigned sts_thread_orders_of(const StsTensorRecord *tensor);
/* The threads of a block where no launch says: few enough that a small tensor needs several. */
int sts_thread_choose_block(const StsTensorRecord *tensor);
/* @grid: (nullable): NULL for as many blocks along x as the tensor needs. */
void sts_thread_map_init(StsThreadMap *self, const StsTensorRecord *tensor, const int64_t *grid,
                         const int64_t *block, StsThreadOrder order);

/* FALSE if the grid ends before @element; @thread is then the one that it lacks. */
bool sts_thread_map_find_thread(const StsThreadMap *self, int64_t element, StsThread *thread);
/* STS_NO_ELEMENT for an idle thread. */
int64_t sts_thread_map_find_element(const StsThreadMap *self, const StsThread *thread);
/* The place of @thread in its block, with x the fastest; warps are cut from this order. */
int sts_thread_map_get_rank(const StsThreadMap *self, const StsThread *thread);
int sts_thread_map_get_block_size(const StsThreadMap *self);
int64_t sts_thread_map_count_blocks(const StsThreadMap *self);
/* The elements that have a thread. */
int64_t sts_thread_map_count_taken(const StsThreadMap *self);

typedef struct {
    int number;  /* in its block */
    int n_lanes; /* fewer than STS_WARP_SIZE at the end of a block */
    int64_t elements[STS_WARP_SIZE], slots[STS_WARP_SIZE]; /* STS_NO_ELEMENT for an idle lane */
    int n_sectors;
    int64_t sectors[STS_WARP_SIZE]; /* ascending, from the start of the storage */
    int n_bytes;                    /* that it uses; a slot that lanes share counts once */
} StsWarp;

void sts_thread_map_get_warp(const StsThreadMap *self, const StsThread *thread, StsWarp *warp);
int64_t sts_sector_of_slot(const StsTensorRecord *tensor, int64_t slot);
/* The fewest sectors that could hold what @self uses. */
int sts_warp_count_needed(const StsWarp *self);

/* Sums over the warps that have elements. */
typedef struct {
    int n_warps, n_sectors, n_needed;
    bool is_partial; /* they are only the first of many */
} StsSectorCount;

StsSectorCount sts_thread_map_count_sectors(const StsThreadMap *self);
