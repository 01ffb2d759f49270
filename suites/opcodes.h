/* Opcode counts and target operations, which reach the results through summary.json. */
#pragma once

#include "core/base/text.h"

/* From a JSON map of names to counts, or a list of such maps and nulls: their sum as a compact
 * object with sorted keys. NULL if there is no count. */
char *rw_opcodes_sum(struct rw_span counts);
