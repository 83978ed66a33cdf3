// Arrays as sets, and the aggregates collect_list, collect_set and array_concat_agg. Values stay in the order
// first seen.
#include <unordered_set>

#include "functions/aggregates/aggregate.h"
#include "functions/foreign/elements.h"

extern "C" {
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/typcache.h>
}

using namespace feature_ext;

namespace {

// A set of values, which it does not copy. NULL equals NULL.
class ValueSet {
public:
    ValueSet(Oid type, Oid collation)
        : values_(0, Comparison(type, collation), Comparison(type, collation)) {}

    bool contains(NullableDatum value) const { return values_.contains(value); }
    bool insert(NullableDatum value) { return values_.insert(value).second; }

private:
    struct Comparison {
        Comparison(Oid type, Oid collation)
            : entry(lookup_type_cache(type, TYPECACHE_EQ_OPR_FINFO | TYPECACHE_HASH_PROC_FINFO)),
              collation(collation) {
            // The type cache cannot tell for anonymous records, whose function checks each field itself.
            if (type == RECORDOID)
                fmgr_info(F_HASH_RECORD, hash = make<FmgrInfo>());
            if (!OidIsValid(hash->fn_oid))
                ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
                        errmsg("cannot find the distinct values of type %s", format_type_be(type)),
                        errdetail("It has no hash function."));
        }
        size_t operator()(NullableDatum a) const {
            return a.isnull ? 0 : DatumGetUInt32(FunctionCall1Coll(hash, collation, a.value));
        }
        bool operator()(NullableDatum a, NullableDatum b) const {
            return a.isnull || b.isnull
                       ? a.isnull == b.isnull
                       : DatumGetBool(FunctionCall2Coll(&entry->eq_opr_finfo, collation, a.value, b.value));
        }

        TypeCacheEntry *entry;
        FmgrInfo *hash = &entry->hash_proc_finfo;
        Oid collation;
    };

    std::unordered_set<NullableDatum, Comparison, Comparison, kernels::Allocator<NullableDatum>> values_;
};

// The distinct elements of the first arguments that pass a test.
template <typename Test>
Datum distinct_elements(FunctionCallInfo fcinfo, int arguments, const Test &is_wanted) {
    const Oid type = AARR_ELEMTYPE(PG_GETARG_ANY_ARRAY_P(0));
    ValueSet seen(type, PG_GET_COLLATION());
    ArrayBuilder result(type);
    for (int argument = 0; argument < arguments; argument++) {
        for_each_element(PG_GETARG_ARRAYTYPE_P(argument), [&](NullableDatum element) {
            if (is_wanted(element) && seen.insert(element))
                result.add(element);
        });
    }
    return result.array();
}

Datum elements_by_membership(FunctionCallInfo fcinfo, bool is_member) {
    ArrayType *second = PG_GETARG_ARRAYTYPE_P(1);
    ValueSet members(ARR_ELEMTYPE(second), PG_GET_COLLATION());
    for_each_element(second, [&](NullableDatum element) { members.insert(element); });
    return distinct_elements(fcinfo, 1,
                             [&](NullableDatum element) { return members.contains(element) == is_member; });
}

struct Collection {
    ArrayBuilder values;
    ValueSet *seen;
};

Datum collect(FunctionCallInfo fcinfo, bool only_distinct) {
    MemoryContext memory = aggregates::aggregate_context(fcinfo);
    auto *collection = PG_ARGISNULL(0) ? nullptr : reinterpret_cast<Collection *>(PG_GETARG_POINTER(0));
    if (collection == nullptr) {
        const MemoryScope scope(memory);
        const Oid type = get_fn_expr_argtype(fcinfo->flinfo, 1);
        collection = make<Collection>(Collection{
            ArrayBuilder(type), only_distinct ? make<ValueSet>(type, PG_GET_COLLATION()) : nullptr});
    }
    const NullableDatum value = fcinfo->args[1];
    if (value.isnull || (only_distinct && collection->seen->contains(value)))
        PG_RETURN_POINTER(collection);
    const NullableDatum copy = collection->values.add(value);
    if (only_distinct)
        collection->seen->insert(copy);
    PG_RETURN_POINTER(collection);
}

} // namespace

// array_union. With one argument it is array_distinct.
SQL_FUNCTION(feature_ext_array_union) {
    return distinct_elements(fcinfo, PG_NARGS(), [](NullableDatum) { return true; });
}

SQL_FUNCTION(feature_ext_array_intersect) {
    return elements_by_membership(fcinfo, true);
}

SQL_FUNCTION(feature_ext_array_except) {
    return elements_by_membership(fcinfo, false);
}

SQL_FUNCTION(feature_ext_collect_list_step) {
    return collect(fcinfo, false);
}

SQL_FUNCTION(feature_ext_collect_set_step) {
    return collect(fcinfo, true);
}

SQL_FUNCTION(feature_ext_collected) {
    if (PG_ARGISNULL(0))
        PG_RETURN_ARRAYTYPE_P(construct_empty_array(get_fn_expr_argtype(fcinfo->flinfo, 1)));
    return reinterpret_cast<const Collection *>(PG_GETARG_POINTER(0))->values.array();
}

SQL_FUNCTION(feature_ext_array_concat_step) {
    const MemoryScope scope(aggregates::aggregate_context(fcinfo));
    auto *elements = PG_ARGISNULL(0) ? nullptr : reinterpret_cast<ArrayBuilder *>(PG_GETARG_POINTER(0));
    if (!PG_ARGISNULL(1)) {
        ArrayType *array = PG_GETARG_ARRAYTYPE_P(1);
        if (elements == nullptr)
            elements = make<ArrayBuilder>(ARR_ELEMTYPE(array));
        for_each_element(array, [&](NullableDatum element) { elements->add(element); });
        PG_FREE_IF_COPY(array, 1);
    }
    fcinfo->isnull = elements == nullptr;
    PG_RETURN_POINTER(elements);
}

SQL_FUNCTION(feature_ext_concatenated) {
    if (PG_ARGISNULL(0))
        PG_RETURN_NULL();
    return reinterpret_cast<const ArrayBuilder *>(PG_GETARG_POINTER(0))->array();
}
