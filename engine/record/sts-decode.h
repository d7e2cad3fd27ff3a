/* Checks one record and adds what it says to a recording. */
#pragma once

#include "engine/record/sts-recording-private.h"

/* @record: its header and payload, which are copied. Returns false, with nothing visible changed,
 * if it is bad. */
bool sts_decode_record(StsRecording *recording, const void *record, size_t length);
