#include "snapshots/tracked_leaves.h"

#include "snapshots/tracking_objects.h"

extern "C" {
#include <access/table.h>
#include <utils/hsearch.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::snapshots {
namespace {

// A history table has an entry too, with no leaf, so that a change to it is noticed.
struct Entry {
    Oid relation;
    const TrackedLeaf *leaf;
};

MemoryContext cache_memory = nullptr;
HTAB *cache = nullptr;
uint64 invalidations = 0;

// Changes to a tracked table or a history are rare, so any of them empties the whole cache.
void on_invalidation(Datum /*argument*/, Oid relation) {
    invalidations++;
    if (cache == nullptr ||
        (OidIsValid(relation) && hash_search(cache, &relation, HASH_FIND, nullptr) == nullptr))
        return;
    cache = nullptr;
    MemoryContextReset(cache_memory);
}

TrackedLeaf *copy_of(const TrackedLeaf &leaf) {
    return make<TrackedLeaf>(leaf.tracked, leaf.stamp, leaf.history_map.clone());
}

void remember(Oid relation, const TrackedLeaf &leaf) {
    const MemoryScope scope(cache_memory);
    if (cache == nullptr) {
        HASHCTL shape{};
        shape.keysize = sizeof(Oid);
        shape.entrysize = sizeof(Entry);
        shape.hcxt = cache_memory;
        cache = hash_create("tracked leaves", 16, &shape, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
    }
    const TrackedLeaf *kept = copy_of(leaf);
    static_cast<Entry *>(hash_search(cache, &leaf.tracked.history, HASH_ENTER, nullptr))->leaf = nullptr;
    static_cast<Entry *>(hash_search(cache, &relation, HASH_ENTER, nullptr))->leaf = kept;
}

TrackedLeaf *look_up(Oid relation) {
    const AttrNumber stamp =
        get_rel_relkind(relation) == RELKIND_RELATION ? find_stamp(relation) : InvalidAttrNumber;
    const std::optional<Tracked> tracked = stamp == InvalidAttrNumber ? std::nullopt : find_tracked(relation);
    if (!tracked)
        return nullptr;
    Relation table = table_open(relation, NoLock);
    auto *leaf = make<TrackedLeaf>(*tracked, stamp, HistoryMap(tracked->history, RelationGetDescr(table)));
    table_close(table, NoLock);
    return leaf;
}

} // namespace

void install_leaf_cache() {
    cache_memory = new_small_context(TopMemoryContext, "feature_ext tracked leaves");
    CacheRegisterRelcacheCallback(on_invalidation, 0);
}

TrackedLeaf *find_tracked_leaf(Oid relation) {
    if (cache != nullptr) {
        const auto *entry = static_cast<Entry *>(hash_search(cache, &relation, HASH_FIND, nullptr));
        if (entry != nullptr && entry->leaf != nullptr)
            return copy_of(*entry->leaf);
    }
    const uint64 before = invalidations;
    TrackedLeaf *leaf = look_up(relation);
    if (leaf != nullptr && invalidations == before)
        remember(relation, *leaf);
    return leaf;
}

} // namespace feature_ext::snapshots
