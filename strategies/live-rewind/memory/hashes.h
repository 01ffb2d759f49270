/* Telling which unprotected pages have changed. The client hashes its own pages, which is five
 * times as fast as any call of the kernel's that copies them. */
#pragma once

#include "live-rewind/ranges.h"

/* Takes saved, readable pages. Adds to `same` those that hash as the saved ones do, and to `blank`
 * the first byte of each of them that holds only zeros. Such a page may be absent, and writing that
 * byte brings it back. */
void hashes_compare(struct live *lr, const lr_ranges *pages, lr_ranges *same, lr_ranges *blank);
