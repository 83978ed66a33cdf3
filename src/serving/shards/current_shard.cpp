#include "serving/shards/current_shard.h"

#include "pg/citus.h"
#include "pg/range_table.h"
#include "pg/scoped_value.h"

namespace feature_ext::serving {
namespace {

const CurrentShard *current = nullptr;

} // namespace

void on_shard(const CurrentShard &shard, FunctionRef<void()> work) {
    with_value(current, &shard, work);
}

int64 current_shard_id() {
    return current != nullptr ? current->id : 0;
}

int64 number_for_user(int64 number) {
    return current != nullptr && number <= std::ssize(current->numbers) ? current->numbers[number - 1]
                                                                        : number;
}

Oid holder_of(Oid table) {
    if (current == nullptr || !citus::manages_table(table))
        return table;
    return citus::open_shard(table, citus::shard_id(table, current->key));
}

void read_current_shard(Query *query) {
    if (current == nullptr)
        return;
    for_each_query(as_node(query), [](Query *subquery) {
        for (int rt_index = 1; rt_index <= list_length(subquery->rtable); rt_index++) {
            const RangeTblEntry *entry = entry_of(subquery, rt_index);
            if (const Oid holder = entry->rtekind == RTE_RELATION ? holder_of(entry->relid) : entry->relid;
                holder != entry->relid)
                replace_table(subquery, rt_index, holder);
        }
    });
}

} // namespace feature_ext::serving
