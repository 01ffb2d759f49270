/* Every node of a config's tree remembers where it was written. Nodes live in an arena. */
#pragma once

#include "core/base/arena.h"
#include "core/base/options.h"

enum rw_node_kind { RW_NODE_NULL, RW_NODE_SCALAR, RW_NODE_LIST, RW_NODE_MAP };

struct rw_node {
    enum rw_node_kind kind;
    const char *key;    /* Only a child of a map has a key. */
    const char *text;   /* A scalar keeps its text as it was typed. */
    bool is_plain;      /* The scalar has no quotes, so `7` may be a number. */
    bool is_anchor;     /* The node was written with an anchor. */
    const char *origin; /* This reads "bench.yaml:14", or names an environment variable. */
    const char *path;   /* Once the tree is shaped, this reads "runner.instances[0].id". */
    struct rw_node *first, *last, *next;
};

/* Children stay writable under a const parent, as in any linked structure. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `child` is declared here */
#define RW_EACH_CHILD(child, node)                                                                 \
    for (struct rw_node *child = rw_node_first(node); (child); (child) = (child)->next)
/* NOLINTEND(bugprone-macro-parentheses) */

struct rw_node *rw_node_new(struct rw_arena *arena, enum rw_node_kind kind, const char *key,
                            const char *origin) RW_RETURNS_NEW;
struct rw_node *rw_node_copy(struct rw_arena *arena, const struct rw_node *node) RW_RETURNS_NEW;

/* The getters take NULL. */
struct rw_node *rw_node_first(const struct rw_node *node);
size_t rw_node_count(const struct rw_node *node);
struct rw_node *rw_node_get(const struct rw_node *map, const char *key);
/* Follows "a.b.c". */
struct rw_node *rw_node_at(const struct rw_node *map, const char *dotted_path);
/* Returns the scalar at that path, or NULL if it is missing or empty. */
const char *rw_node_text(const struct rw_node *map, const char *dotted_path);
/* A node is unset if it is missing, null, empty text or an empty list. */
bool rw_node_is_unset(const struct rw_node *node);
/* Returns the children, sorted by key, in an array that ends in NULL. */
const struct rw_node **rw_node_sorted(const struct rw_node *map) RW_RETURNS_NEW;

void rw_node_append(struct rw_node *parent, struct rw_node *child);
/* Replaces the child of the same key, if there is one. */
void rw_node_put(struct rw_node *map, struct rw_node *child);
void rw_node_remove(struct rw_node *map, const char *key);
/* Returns the child map of that key, and makes it if it is missing. */
struct rw_node *rw_node_section(struct rw_arena *arena, struct rw_node *map, const char *key);
void rw_node_put_text(struct rw_arena *arena, struct rw_node *map, const char *key,
                      const char *text, const char *origin);
/* Returns the path of a child of `parent`. */
const char *rw_node_path(struct rw_arena *arena, const struct rw_node *parent, const char *key);

/* Fails with a message such as "bench.yaml:14: runner.run_timeout: <text>". Evaluates to -1. */
#define rw_node_fail(node, err, ...)                                                               \
    (rw_error_set(err, EINVAL, __VA_ARGS__), rw_node_wrap(node, err))
#define rw_node_wrap(node, err) (rw_node_prefix(node, err), rw_failed())
void rw_node_prefix(const struct rw_node *node, struct rw_error *err);
void rw_node_warn(const struct rw_node *node, const char *format, ...) RW_PRINTF(2, 3);
