/* Comparing the data directory's bytes with the baseline, at a cost that does not follow its size.
 */
#pragma once

#include "live-rewind/live.h"

/* Reads about `check_bytes`. If the directory holds more, that is spread over the files that can
 * have been written since the capture, at places that differ from call to call. */
int spot_check_files(struct live *lr);
