#include "datasets/incremental/entities.h"

#include "datasets/incremental/keys.h"
#include "pg/query_building.h"
#include "pg/query_reading.h"
#include "query/position.h"
#include "query/subqueries.h"

extern "C" {
#include <access/table.h>
#include <utils/array.h>
#include <utils/datum.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
#include <utils/typcache.h>
}

namespace feature_ext::datasets {
namespace {

bool fits(Oid type, Datum value) {
    return (type != INT2OID || std::in_range<int16>(DatumGetInt64(value))) &&
           (type != INT4OID || std::in_range<int32>(DatumGetInt64(value)));
}

// Adds the columns that a table has gained since a view on it was made, which the view's entry does not list.
void add_later_columns(RangeTblEntry *entry) {
    Relation table = table_open(entry->relid, NoLock);
    for (int at = list_length(entry->eref->colnames); at < RelationGetNumberOfAttributes(table); at++)
        entry->eref->colnames =
            lappend(entry->eref->colnames,
                    makeString(pstrdup(NameStr(TupleDescAttr(RelationGetDescr(table), at)->attname))));
    table_close(table, NoLock);
}

// Whether the statement has an aggregate or DISTINCT ON. Their results can depend on the order in which rows
// arrive, whereas a window breaks ties by position.
bool aggregates_or_picks_rows(Query *statement) {
    bool found = false;
    for_each_query(as_node(statement),
                   [&](const Query *query) { found = found || query->hasAggs || query->hasDistinctOn; });
    return found;
}

} // namespace

void Entities::add(NullableDatum entity) {
    if (entity.isnull) {
        has_null_ = true;
        return;
    }
    const Datum value = type_.length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(entity.value))
                                           : datumCopy(entity.value, type_.by_value, type_.length);
    values_.push_back(value);
    bytes_ += sizeof(Datum) + (type_.by_value ? 0 : type_.size_of(value));
}

Node *Entities::condition_on(const Node *key) const {
    // The planner would scan a table that has no index for an empty array.
    if (count() == 0)
        return makeBoolConst(false, false);
    // The executor hashes = ANY only if both operands have the same type, so integers take the key's.
    const Oid type = type_.oid == INT8OID ? getBaseType(exprType(key)) : type_.oid;
    ArrayBuildState *array = initArrayResult(type, CurrentMemoryContext, false);
    for (const Datum value : values_) {
        if (fits(type, value))
            accumArrayResult(array, value, false, type, CurrentMemoryContext);
    }

    auto *is_listed = makeNode(ScalarArrayOpExpr);
    is_listed->opno = lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr;
    is_listed->opfuncid = get_opcode(is_listed->opno);
    is_listed->useOr = true;
    is_listed->inputcollid = exprCollation(key);
    is_listed->args = list_of(coerced(copy_node(key), type),
                              makeConst(get_array_type(type), -1, get_typcollation(type), -1,
                                        makeArrayResult(array, CurrentMemoryContext), false, false));
    is_listed->location = -1;
    if (!has_null_)
        return as_node(is_listed);

    return as_node(make_orclause(list_of(is_listed, null_test(copy_node(key), IS_NULL))));
}

// Each table becomes (SELECT * FROM table WHERE key = ANY (...)). For an aggregate such as array_agg, it is
// sorted into the order of a full import's scan.
Query *restrict_to_entities(const Separation &separation, const Entities &entities) {
    const bool needs_order = aggregates_or_picks_rows(separation.query);
    for (const KeyedScan &scan : separation.scans) {
        if (!scan.needs_filter)
            continue;
        add_later_columns(entry_of(scan.query, scan.rt_index));
        Query *filtered = wrap_in_subquery(scan.query, scan.rt_index);
        add_condition(filtered, entities.condition_on(scan.key));
        if (!needs_order)
            continue;
        for (const RowPosition::Key &key : PositionFinder().of_input({filtered}).keys)
            filtered->sortClause = lappend(filtered->sortClause, key.add_to(filtered));
    }
    return separation.query;
}

} // namespace feature_ext::datasets
