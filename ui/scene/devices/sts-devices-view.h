/* Which device holds which shard, and a collective round by round. */
#pragma once

#include "ui/scene/sts-views.h"

extern const StsViewKind sts_devices_view;
