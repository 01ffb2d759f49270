/* The difference between two runs' profiles, for people and for programs. */
#pragma once

#include "core/json/write.h"
#include "results/profile/difference.h"
#include "results/render/document.h"

/* These two write nothing unless some test has a profile in both runs. */
void rw_profile_difference_print(const struct rw_profile_difference *difference,
                                 struct rw_document *document);
/* Writes the member `profile`. With `with_graph` it also has the frames of a flame graph. */
void rw_profile_difference_write(const struct rw_profile_difference *difference, bool with_graph,
                                 struct rw_jw *w);
