/* A history as text, Markdown, CSV or JSON. See docs/reference/history.md. */
#pragma once

#include "results/history/history.h"

#include <stdio.h>

/* `format` is one of rw_output_formats. */
void rw_history_print(const struct rw_history *history, const char *format, FILE *out);

/* The report page shares these two parts of the JSON. The first writes a series' number, title and
 * runs as members of an open object. The second writes its steps as items of an open array. */
void rw_history_write_series(const struct rw_history *history, size_t index, struct rw_jw *w);
void rw_history_write_changes(const struct rw_history *history, size_t index, struct rw_jw *w);
