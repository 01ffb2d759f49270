/* Telling which unprotected pages have changed. The client hashes its own pages, which is five
 * times as fast as any call of the kernel's that copies them. */
#pragma once

#include "live-rewind/ranges.h"

/* Takes saved, readable pages. Adds to `same` those that hash as the saved ones do, and to `blank`
 * those of them that hold only zeros, and so may be absent. */
void hashes_compare(struct live *lr, const lr_ranges *pages, lr_ranges *same, lr_ranges *blank);
