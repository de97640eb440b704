/* The connector's totals: a hash table that never grows or rehashes inside an application's kernel
 * launch. Its pages take memory only once they are used. */
#include "instruments/kokkos/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

/* A slot holds an entry's place under some bits of its hash, so that a probe seldom loads another
 * label's entry. */
enum { SLOTS = 2 * MOST_ENTRIES, PLACE_BITS = 23, PLACE_MASK = (1 << PLACE_BITS) - 1 };
_Static_assert(BUFFER_BYTES / 8 <= PLACE_MASK, "a place must fit in a slot");

static struct entry *entry_at(const struct ledger *ledger, uint32_t place)
{
    return (struct entry *)(ledger->ctx + (size_t)8 * place);
}

static uint32_t home_of(uint64_t hash)
{
    return (uint32_t)(hash >> 40) % SLOTS;
}

static uint32_t tag_of(uint64_t hash)
{
    return (uint32_t)hash & ~(uint32_t)PLACE_MASK;
}

int label_cut(const char *label, int most)
{
    int length = (int)strnlen(label, (size_t)most);
    for (int back = 0; back < 3 && length > 0 && (label[length] & 0xc0) == 0x80; back++)
        length--;
    return length;
}

static size_t entry_bytes(size_t length)
{
    return (sizeof(struct entry) + length + 8) / 8 * 8;
}

__attribute__((noinline)) static struct entry *add(struct ledger *ledger, const struct key *key)
{
    size_t length = (size_t)label_cut(key->label, LABEL_BYTES);
    if (ledger->count == MOST_ENTRIES || ledger->used_bytes + entry_bytes(length) > BUFFER_BYTES)
        return NULL;
    struct entry *entry = (struct entry *)(ledger->ctx + ledger->used_bytes);
    *entry = (struct entry){.hash = key->hash,
                            .each = key->each,
                            .parent = key->parent,
                            .length = (uint16_t)length,
                            .kind = (uint8_t)key->kind,
                            .is_cut = key->label[length] != '\0'};
    memcpy(entry->label, key->label, length);
    entry->label[length] = '\0';
    ledger->used_bytes += entry_bytes(length);
    ledger->count++;
    return entry;
}

/* The place in the next slot, from *at on, that may be the key's; or 0, with *at an empty slot. */
static uint32_t probe(const struct ledger *ledger, uint64_t hash, uint32_t *at)
{
    for (; ledger->slots[*at]; *at = (*at + 1) % SLOTS) {
        const uint32_t place = ledger->slots[*at] ^ tag_of(hash);
        if (place <= PLACE_MASK)
            return place;
    }
    return 0;
}

void ledger_fetch_slot(const struct ledger *ledger, const struct key *key)
{
    __builtin_prefetch(&ledger->slots[home_of(key->hash)]);
}

void ledger_fetch_entry(const struct ledger *ledger, const struct key *key)
{
    uint32_t at = home_of(key->hash);
    const struct entry *entry = entry_at(ledger, probe(ledger, key->hash, &at));
    __builtin_prefetch(&entry->hash, 1);
    __builtin_prefetch(&entry->ticks, 1);
}

struct entry *ledger_find(struct ledger *ledger, const struct key *key)
{
    uint32_t at = home_of(key->hash);
    for (uint32_t place; (place = probe(ledger, key->hash, &at)); at = (at + 1) % SLOTS)
        if (entry_at(ledger, place)->hash == key->hash)
            return entry_at(ledger, place);
    struct entry *entry = add(ledger, key);
    if (!entry)
        return ledger->others[key->kind];
    ledger->slots[at] = tag_of(key->hash) | ledger_place(ledger, entry);
    return entry;
}

struct entry *ledger_next(const struct ledger *ledger, const struct entry *entry)
{
    size_t next =
        (size_t)8 * ledger_place(ledger, entry) + (entry ? entry_bytes(entry->length) : (size_t)8);
    return next < ledger->used_bytes ? (struct entry *)(ledger->ctx + next) : NULL;
}

bool ledger_open(struct ledger *ledger)
{
    *ledger = (struct ledger){.slots = pages_allocate(SLOTS * sizeof *ledger->slots),
                              .ctx = pages_allocate(BUFFER_BYTES),
                              .used_bytes = 8};
    if (!ledger->slots || !ledger->ctx)
        return false;
    memset(ledger->slots, 0, SLOTS * sizeof *ledger->slots);
    for (enum kind kind = 0; kind < KINDS; kind++)
        ledger->others[kind] = add(ledger, &(struct key){.kind = kind, .label = "(other labels)"});
    return true;
}

void ledger_close(struct ledger *ledger)
{
    free(ledger->slots);
    free(ledger->ctx);
}
