/* Which thread takes which element, and the sectors of memory that a warp touches. */
#pragma once

#include "ui/scene/sts-views.h"

extern const StsViewKind sts_threads_view;

/* The threads in a block of the launch that the view draws for @subject, which is resolved. */
int sts_threads_view_get_block_size(const StsSubject *subject);
