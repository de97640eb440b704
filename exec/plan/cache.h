/* What an executor keeps from call to call by a matrix's pattern, within one limit in bytes. */
#ifndef EXEC_PLAN_CACHE_H
#define EXEC_PLAN_CACHE_H

#include <stdbool.h>
#include <stddef.h>

#define CACHE_DEFAULT_BYTES ((size_t)256 << 20)

struct cache_entry;

struct cache_kind {
    /* It must compare everything that the entry was made from. */
    bool (*matches)(const struct cache_entry *entry, const void *key);
    size_t (*bytes)(const struct cache_entry *entry);
    void (*free)(struct cache_entry *entry);
};

/* The first member of whatever is kept. */
struct cache_entry {
    const struct cache_kind *kind;
    struct cache_entry *next; /* was used less recently */
};

struct cache {
    struct cache_entry *latest;
    size_t limit_bytes;
};

/* The entry that matches, which becomes the latest; or NULL. */
struct cache_entry *cache_find(struct cache *cache, const struct cache_kind *kind, const void *key);

/* Takes an entry over as the latest, and trims. */
void cache_add(struct cache *cache, const struct cache_kind *kind, struct cache_entry *entry);

/* Frees the entries that the limit has no room for. The latest of each kind stays in any case. */
void cache_trim(struct cache *cache);

void cache_drop(struct cache *cache, struct cache_entry *entry);
void cache_clear(struct cache *cache);
size_t cache_bytes(const struct cache *cache);

#endif
