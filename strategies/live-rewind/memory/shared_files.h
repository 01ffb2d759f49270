/* Writes to the data directory through the shared mappings that the client had at the capture. */
#pragma once

#include "live-rewind/live.h"

/* Needs the captured layout. */
int shared_files_capture(struct live *lr);
/* Tells the tree what was written. Needs the present layout, and must come before pages are taken
 * from the client. */
int shared_files_survey(struct live *lr);
/* Protects again what the survey found written, once files and mappings are restored. */
int shared_files_protect(struct live *lr);
void shared_files_free(struct live *lr);
