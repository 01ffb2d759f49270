/* Owns many small allocations that are freed together. */
#pragma once

#include "core/base/mem.h"

struct rw_arena;

struct rw_arena *rw_arena_new(void) RW_RETURNS_NEW;
void rw_arena_free(struct rw_arena **arena);

/* Takes over memory from malloc, and returns it. */
void *rw_arena_keep(struct rw_arena *arena, void *memory) __attribute__((returns_nonnull));
void *rw_arena_alloc(struct rw_arena *arena, size_t count, size_t size) RW_RETURNS_NEW; /* zeroed */
char *rw_arena_format(struct rw_arena *arena, const char *format, ...)
    RW_PRINTF(2, 3) RW_RETURNS_NEW;
