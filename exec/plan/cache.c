/* What an executor keeps from call to call by a matrix's pattern, within one limit in bytes. */
#include "exec/plan/cache.h"

/* However small they are, so that a search stays short. */
enum { MOST_ENTRIES = 256 };

static void unlink_entry(struct cache *cache, const struct cache_entry *entry)
{
    struct cache_entry **link = &cache->latest;
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
}

static void put_first(struct cache *cache, struct cache_entry *entry)
{
    entry->next = cache->latest;
    cache->latest = entry;
}

struct cache_entry *cache_find(struct cache *cache, const struct cache_kind *kind, const void *key)
{
    struct cache_entry *entry = cache->latest;
    while (entry && !(entry->kind == kind && kind->matches(entry, key)))
        entry = entry->next;
    if (entry) {
        unlink_entry(cache, entry);
        put_first(cache, entry);
    }
    return entry;
}

void cache_add(struct cache *cache, const struct cache_kind *kind, struct cache_entry *entry)
{
    entry->kind = kind;
    put_first(cache, entry);
    cache_trim(cache);
}

static bool is_latest_of_kind(const struct cache *cache, const struct cache_entry *entry)
{
    const struct cache_entry *first = cache->latest;
    while (first->kind != entry->kind)
        first = first->next;
    return first == entry;
}

void cache_trim(struct cache *cache)
{
    size_t bytes = 0;
    int count = 0;
    for (const struct cache_entry *entry = cache->latest; entry; entry = entry->next)
        bytes += is_latest_of_kind(cache, entry) ? entry->kind->bytes(entry) : 0;
    for (struct cache_entry **link = &cache->latest; *link;) {
        struct cache_entry *entry = *link;
        bool stays = is_latest_of_kind(cache, entry);
        bytes += stays ? 0 : entry->kind->bytes(entry);
        if (stays || (bytes <= cache->limit_bytes && ++count <= MOST_ENTRIES)) {
            link = &entry->next;
        } else {
            *link = entry->next;
            entry->kind->free(entry);
        }
    }
}

void cache_drop(struct cache *cache, struct cache_entry *entry)
{
    unlink_entry(cache, entry);
    entry->kind->free(entry);
}

void cache_clear(struct cache *cache)
{
    while (cache->latest)
        cache_drop(cache, cache->latest);
}

size_t cache_bytes(const struct cache *cache)
{
    size_t bytes = 0;
    for (const struct cache_entry *entry = cache->latest; entry; entry = entry->next)
        bytes += entry->kind->bytes(entry);
    return bytes;
}
