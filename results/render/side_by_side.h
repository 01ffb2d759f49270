/* Several runs in one table, with a column for each. */
#pragma once

#include "results/compare/ranking.h"
#include "results/render/document.h"

/* `format` is one of rw_output_formats. */
void rw_ranking_print(const struct rw_ranking *ranking, const char *format, FILE *out);
/* Writes the JSON form, as members of an open object. */
void rw_ranking_write(const struct rw_ranking *ranking, struct rw_jw *w);

/* Returns the run's label, with a star if the run is not like the others. */
char *rw_marked_label(const struct rw_labelled_run *run) RW_RETURNS_NEW;
/* Writes a line that says which run has the label, and a line for each of its differences. */
void rw_labelled_run_print(const struct rw_labelled_run *run, struct rw_document *document);
