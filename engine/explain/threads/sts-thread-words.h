/* Words about a launch and its threads. All are plain text, translated, and (transfer full) unless
 * they are const. */
#pragma once

#include "engine/explain/threads/sts-thread-map.h"

const char *sts_thread_order_label(StsThreadOrder order);
/* "5", or for a launch of two ways "(5, 1)". @place: a StsThread's block or thread. */
char *sts_thread_dup_place(const StsThreadMap *map, const int64_t *place);
/* "2 blocks of 64 threads for 96 elements; 32 threads stay idle" */
char *sts_thread_describe_launch(const StsThreadMap *map);
/* "blockIdx.x × blockDim.x + threadIdx.x = 1 × 64 + 5 = 69" */
char *sts_thread_dup_formula(const StsThreadMap *map, const StsThread *thread, int way);
/* "Warp 0 of block 1 touches 12 sectors" */
char *sts_warp_dup_title(const StsThreadMap *map, const StsThread *thread, const StsWarp *warp);
/* "It uses 128 of the 384 bytes that are moved; 4 sectors could hold them." */
char *sts_warp_dup_verdict(const StsWarp *warp);
/* "12, where 4 would do", of the average warp. */
char *sts_sector_count_describe(StsSectorCount count);
/* For a screen reader: which thread takes @element, written @label, and what its warp touches. */
char *sts_thread_describe_element(const StsThreadMap *map, int64_t element, const char *label);
