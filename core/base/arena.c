#include "core/base/arena.h"

struct rw_arena {
    void **blocks;
    size_t count;
};

struct rw_arena *rw_arena_new(void)
{
    return rw_alloc(1, sizeof(struct rw_arena));
}

void rw_arena_free(struct rw_arena **arena)
{
    if (!*arena)
        return;
    for (size_t i = 0; i < (*arena)->count; i++)
        free((*arena)->blocks[i]);
    free((void *)(*arena)->blocks);
    free(RW_TAKE(*arena));
}

void *rw_arena_keep(struct rw_arena *arena, void *memory)
{
    *RW_APPEND(arena->blocks, arena->count) = memory;
    return memory;
}

void *rw_arena_alloc(struct rw_arena *arena, size_t count, size_t size)
{
    return rw_arena_keep(arena, rw_alloc(RW_MAX(count, 1), size));
}

char *rw_arena_format(struct rw_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = rw_vformat(format, args);
    va_end(args);
    return rw_arena_keep(arena, text);
}
