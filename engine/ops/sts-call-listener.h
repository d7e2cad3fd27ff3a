/* A second observer of calls, for as long as a model is being exported. */
#pragma once

#include "engine/ops/sts-call.h"

/* It hears of this thread's outermost calls, quiet ones too, and needs both of its functions.
 * @listener: (nullable): must outlive its use. */
void sts_call_set_listener(const StsCallObserver *listener);
