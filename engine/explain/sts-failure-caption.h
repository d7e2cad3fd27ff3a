/* Why a step failed, in one sentence. */
#pragma once

#include "engine/record/sts-recording.h"

/* Asks the op's shape rule again, so it serves an exception that the script caught and one of real
 * PyTorch too. @name: markup for the op. Returns: (transfer full): markup. */
char *sts_caption_failure(const StsRecording *recording, const StsStep *step, const char *name);
