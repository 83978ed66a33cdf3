#include "index/format/schema.h"

extern "C" {
#include <catalog/pg_collation.h>
#include <catalog/pg_opfamily.h>
#include <common/hashfn.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
#include <utils/syscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::index {
namespace {

bool is_marked_as_time(Relation index, int column) {
    HeapTuple family = SearchSysCache1(OPFAMILYOID, ObjectIdGetDatum(index->rd_opfamily[column]));
    if (!HeapTupleIsValid(family))
        elog(ERROR, "cache lookup failed for operator family %u", index->rd_opfamily[column]);
    const bool is_time =
        strcmp(NameStr(reinterpret_cast<Form_pg_opfamily>(GETSTRUCT(family))->opfname), "time_ops") == 0;
    ReleaseSysCache(family);
    return is_time;
}

} // namespace

int time_column_of(Relation index) {
    int marked = -1;
    int first_time = -1;
    int last_integer = -1;
    for (int column = 0; column < IndexRelationGetNumberOfKeyAttributes(index); ++column) {
        const Oid type = getBaseType(TupleDescAttr(RelationGetDescr(index), column)->atttypid);
        const bool is_time = column > 0 && is_time_type(type);
        const bool is_integer = column > 0 && is_integer_type(type);
        if (is_marked_as_time(index, column)) {
            if (std::exchange(marked, column) >= 0 || !(is_time || is_integer))
                ereport(
                    ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
                    errmsg("key column %d cannot be the time of an event index", column + 1),
                    errdetail("There is one time. It follows the entity, and is a timestamp, a date or an "
                              "integer."));
        }
        first_time = first_time < 0 && is_time ? column : first_time;
        last_integer = is_integer ? column : last_integer;
    }
    if (first_time < 0 && last_integer < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
                errmsg("an event index needs an entity and a time"),
                errhint("List the entity's columns, and then a timestamp, a date or an integer, as in "
                        "(user_id, ts)."));
    return marked >= 0 ? marked : first_time >= 0 ? first_time : last_integer;
}

Schema::Schema(Relation index)
    : index_(index), time_column_(time_column_of(index)), types_(types_of(RelationGetDescr(index))) {
    types_.resize(types_.size() + 2, ValueType::of(INT8OID));
    for (int column = 0; column < time_column_; ++column) {
        ValueType &type = types_[column];
        type.collation = index->rd_indcollation[column];
        TypeCacheEntry *known =
            lookup_type_cache(type.oid, TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR | TYPECACHE_HASH_PROC);
        if (!OidIsValid(known->eq_opr) || !OidIsValid(known->lt_opr) || !OidIsValid(known->hash_proc))
            ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
                    errmsg("the entity of an event index cannot be of type %s", format_type_be(type.oid)),
                    errdetail("Its values must be sortable and hashable."));

        auto *hash = make<FmgrInfo>();
        fmgr_info(known->hash_proc, hash);
        auto *order = make<SortSupportData>();
        order->ssup_cxt = CurrentMemoryContext;
        // Any order will do that keeps equal values together. The C collation does not change with the
        // system's libraries.
        order->ssup_collation = OidIsValid(type.collation) && get_collation_isdeterministic(type.collation)
                                    ? C_COLLATION_OID
                                    : type.collation;
        PrepareSortSupportFromOrderingOp(known->lt_opr, order);
        entity_.push_back({engine::Equality::of_operator(type, known->eq_opr), hash, order});
    }
}

uint32 Schema::hash(const NullableDatum *entity) const {
    uint32 hash = 0;
    for (const EntityColumn &column : entity_) {
        const NullableDatum value = *entity++;
        const Datum own =
            value.isnull ? 0 : FunctionCall1Coll(column.hash, column.order->ssup_collation, value.value);
        hash = hash_combine(hash, DatumGetUInt32(own));
    }
    // Mix again, so that equal ranges of hashes hold about as many entities even if the type's function is
    // weak.
    return murmurhash32(hash);
}

int Schema::compare(const NullableDatum *left, const NullableDatum *right) const {
    for (const EntityColumn &column : entity_) {
        if (const int order =
                ApplySortComparator(left->value, left->isnull, right->value, right->isnull, column.order);
            order != 0)
            return order;
        ++left;
        ++right;
    }
    return 0;
}

} // namespace feature_ext::index
