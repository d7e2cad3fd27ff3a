/* What each device of each rank held, and the bytes that went between them. */
#pragma once

#include "engine/explain/profile/sts-report.h"

/* Whether it is of several GPUs or ranks. It walks no events. */
bool sts_recording_spans_devices(const StsRecording *recording);

/* Both return (transfer full). */

/* A row for each device, with its peaks and its traffic over the whole recording. Of the other
 * ranks of a run only the peaks and the bytes given to collectives are known. @rank: -1 for all. */
StsReport *sts_report_traffic(const StsRecording *recording, int rank);
/* A row for each collective, message or copy between GPUs, by the line that asked for it. */
StsReport *sts_report_exchanges(const StsRecording *recording, StsPeriod period);
