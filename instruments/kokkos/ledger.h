/* The connector's totals, one entry for each label, in a fixed amount of memory. */
#ifndef INSTRUMENTS_KOKKOS_LEDGER_H
#define INSTRUMENTS_KOKKOS_LEDGER_H

#include "instruments/kokkos/key.h"

/* A region's time is held against the time in kernels, and against that in kernels or copies. */
enum { BY_KERNELS, BY_ANY_WORK, COVERS };

enum { LABEL_BYTES = 1024, MOST_ENTRIES = 1 << 18, BUFFER_BYTES = 48 << 20 };

#define ARROW " -> "

struct entry {
    uint64_t hash; /* of the whole key, also where the label is cut */
    int64_t count, ticks;
    union {
        int64_t covered[COVERS]; /* of a region, in ticks */
        struct {
            uint64_t each, bytes; /* of copies: a part of the key, and the total */
        };
    };
    uint32_t parent; /* the place of a region's region, or of a copy's direction; 0 for none */
    uint16_t length;
    uint8_t kind;
    bool is_cut;
    char label[];
};

struct ledger {
    uint32_t *slots;
    char *ctx;
    size_t used_bytes;
    int count;
    struct entry *others[KINDS]; /* each takes the labels of its kind that find no room */
};

bool ledger_open(struct ledger *ledger);
void ledger_close(struct ledger *ledger);

/* These start loading what ledger_find will need: first the one, and some time later the other. */
void ledger_fetch_slot(const struct ledger *ledger, const struct key *key);
void ledger_fetch_entry(const struct ledger *ledger, const struct key *key);

/* Finds or adds an entry, which never moves. When there is no room it is one of the `others`. */
struct entry *ledger_find(struct ledger *ledger, const struct key *key);

/* The entries in the order of their places: the first after NULL, and NULL after the last. */
struct entry *ledger_next(const struct ledger *ledger, const struct entry *entry);

/* Entries begin at multiples of 8 bytes, and none is at place 0. */
static inline uint32_t ledger_place(const struct ledger *ledger, const struct entry *entry)
{
    return entry ? (uint32_t)(((const char *)entry - ledger->ctx) / 8) : 0;
}

/* The length of a label's start of at most `most` bytes that splits no UTF-8 character. */
int label_cut(const char *label, int most);

#endif
