/* The prices of workloads' operations, as the parts that each format of `reprice` takes in. */
#pragma once

#include "results/compare/reprice.h"
#include "results/render/table.h"

/* Writes the section for people, with the first `shown` workloads. */
void rw_price_table_print(const struct rw_repricing *repricing, size_t shown,
                          struct rw_document *document);

void rw_price_csv_columns(const struct rw_repricing *repricing, struct rw_table *table);
void rw_price_csv_cells(const struct rw_repricing *repricing, const struct rw_price *price,
                        struct rw_table *table);

/* These write members of an open object: the anchor and the clients, and one workload's price. */
void rw_price_write_clients(const struct rw_repricing *repricing, struct rw_jw *w);
void rw_price_write(const struct rw_repricing *repricing, const struct rw_price *price,
                    struct rw_jw *w);
