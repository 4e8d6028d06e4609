/* Sums the weights of links by the cluster that they end in, in a table that stays in cache. */
#pragma once

#include <string.h>

#include "reorder/network.h"

enum { TALLY_BITS = 12, TALLY_SLOTS = 1 << TALLY_BITS, TALLY_ROOM = TALLY_SLOTS / 4 };

/* It starts as zeros. */
struct tally {
    int count;
    uint16_t entry_at[TALLY_SLOTS]; /* from 1, and 0 where free */
    struct tally_entry {
        int32_t cluster, slot;
        float weight;
    } entries[TALLY_ROOM];
};

/* A full table takes no new cluster. */
static inline void tally_add(struct tally *t, int32_t cluster, float weight) {
    uint32_t slot = (uint32_t)cluster * 0x9e3779b1U >> (32 - TALLY_BITS);
    for (; t->entry_at[slot]; slot = (slot + 1) % TALLY_SLOTS) {
        struct tally_entry *entry = &t->entries[t->entry_at[slot] - 1];
        if (entry->cluster != cluster) continue;
        entry->weight += weight;
        return;
    }
    if (t->count == TALLY_ROOM) return;
    t->entries[t->count++] = (struct tally_entry){cluster, (int32_t)slot, weight};
    t->entry_at[slot] = (uint16_t)t->count;
}

/* All of v's links but a loop. */
static inline void tally_links(struct tally *t, const struct network *net, int32_t v) {
    int32_t clusters[MOST_LINKS];
    for (int side = 0; side < net->side_count; side++) {
        struct links links = links_of(net, side, v);
        /* A loop of its own keeps many of these scattered reads in flight. */
        for (int64_t k = links.first, i = 0; k < links.end; k += links.step)
            clusters[i++] = net->cluster[links.ends[k]];
        for (int64_t k = links.first, i = 0; k < links.end; k += links.step, i++)
            if (links.ends[k] != v) tally_add(t, clusters[i], link_weight(&links, k));
    }
}

static inline void tally_clear(struct tally *t) {
    while (t->count > 0) t->entry_at[t->entries[--t->count].slot] = 0;
}
