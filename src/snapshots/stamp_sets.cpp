#include "snapshots/stamp_sets.h"

#include "pg/nodes.h"

extern "C" {
#include <access/stratnum.h>
#include <catalog/pg_opfamily.h>
#include <nodes/makefuncs.h>
#include <nodes/supportnodes.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::snapshots {
namespace {

// The array starts with these fields for each set. The lists follow.
enum Field { lowest_field, highest_field, complement_field, count_field, fields_per_set };
constexpr int header_length = 2 * fields_per_set;

// The arguments of in_slice.
enum Argument { slice_argument, written_argument, removed_argument, share_argument };

// For a larger share of the table, a sequential scan is as fast as the index, and can use more workers.
constexpr double largest_share_for_index = 0.5;

using ShortArraySpace = std::array<int64, (VARHDRSZ + VARATT_SHORT_MAX) / sizeof(int64) + 1>;

// A subquery's result has a short header, for which PostgreSQL would allocate a copy at every row.
ArrayType *unpacked(Datum array, ShortArraySpace &space) {
    const char *packed = DatumGetPointer(array);
    if (!VARATT_IS_SHORT(packed) || VARATT_IS_EXTERNAL(packed))
        return DatumGetArrayTypeP(array);
    SET_VARSIZE(space.data(), VARHDRSZ + VARSIZE_ANY_EXHDR(packed));
    memcpy(VARDATA(space.data()), VARDATA_SHORT(packed), VARSIZE_ANY_EXHDR(packed));
    return reinterpret_cast<ArrayType *>(space.data());
}

// in_slice is leakproof, and an error would tell of the hidden row from which a bad slice was made.
std::optional<std::pair<StampSet, StampSet>> decode_slice(ArrayType *slice) {
    const auto *values = reinterpret_cast<const int64 *>(ARR_DATA_PTR(slice));
    const int64 listed =
        ARR_NDIM(slice) == 1 && !ARR_HASNULL(slice) ? ARR_DIMS(slice)[0] - header_length : -1;
    if (listed < 0 || values[count_field] < 0 || values[count_field] > listed)
        return std::nullopt;
    const std::span lists(values + header_length, listed);
    const auto set = [](const int64 *fields, std::span<const Stamp> stamps) {
        return StampSet{fields[lowest_field], fields[highest_field], fields[complement_field] != 0, stamps};
    };
    return std::pair(set(values, lists.first(values[count_field])),
                     set(values + fields_per_set, lists.subspan(values[count_field])));
}

Expr *field_of(Node *slice, int field) {
    auto *element = makeNode(SubscriptingRef);
    element->refcontainertype = INT8ARRAYOID;
    element->refelemtype = element->refrestype = INT8OID;
    element->reftypmod = -1;
    element->refupperindexpr =
        list_of(makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(field + 1), false, true));
    element->refexpr = as_expression(copy_node(slice));
    return as_expression(element);
}

double share_in(const List *arguments) {
    const auto *share = nth<Const>(arguments, share_argument);
    if (!IsA(share, Const) || share->constisnull || std::isnan(DatumGetFloat8(share->constvalue)))
        return 1;
    return std::clamp(DatumGetFloat8(share->constvalue), 0.0, 1.0);
}

// The BRIN conditions that in_slice implies. An index on `removed` can only be the history's, where every row
// has been removed.
List *index_conditions(const SupportRequestIndexCondition &request) {
    const List *arguments = castNode(FuncExpr, request.node)->args;
    auto *slice = nth<Node>(arguments, slice_argument);
    const bool is_useful =
        request.indexarg == removed_argument ||
        (request.indexarg == written_argument && share_in(arguments) <= largest_share_for_index);
    if (!is_useful || !IsA(slice, Param))
        return NIL;
    const int fields = request.indexarg == written_argument ? 0 : fields_per_set;
    List *conditions = NIL;
    for (const auto &[strategy, field] : {std::pair{BTGreaterEqualStrategyNumber, lowest_field},
                                          {BTLessEqualStrategyNumber, highest_field}}) {
        const Oid comparison = get_opfamily_member(INTEGER_BTREE_FAM_OID, INT8OID, INT8OID, strategy);
        if (op_in_opfamily(comparison, request.opfamily))
            conditions = lappend(
                conditions, make_opclause(comparison, BOOLOID, false, nth<Expr>(arguments, request.indexarg),
                                          field_of(slice, fields + field), InvalidOid, InvalidOid));
    }
    return conditions;
}

} // namespace

StampSet StampSet::only(std::span<Stamp> stamps) {
    std::ranges::sort(stamps);
    if (stamps.empty())
        return {PG_INT64_MAX, no_stamp, false, stamps};
    return {stamps.front(), stamps.back(), false, stamps};
}

StampSet StampSet::all_but(std::span<Stamp> stamps, Stamp highest) {
    std::ranges::sort(stamps);
    return {no_stamp + 1, highest, true, {stamps.begin(), std::ranges::upper_bound(stamps, highest)}};
}

ArrayType *encode_slice(const StampSet &written, const StampSet &removed) {
    Vector<Datum> values;
    for (const StampSet &set : {written, removed}) {
        for (const int64 field :
             {set.lowest, set.highest, int64{set.is_complement}, int64{std::ssize(set.listed)}})
            values.push_back(Int64GetDatum(field));
    }
    for (const StampSet &set : {written, removed})
        values.insert(values.end(), set.listed.begin(), set.listed.end());
    return construct_array(values.data(), static_cast<int>(values.size()), INT8OID, sizeof(int64), true,
                           TYPALIGN_DOUBLE);
}

} // namespace feature_ext::snapshots

SQL_FUNCTION(feature_ext_in_slice) {
    using namespace feature_ext::snapshots;
    ShortArraySpace space;
    const auto sets = decode_slice(unpacked(PG_GETARG_DATUM(slice_argument), space));
    if (!sets)
        PG_RETURN_BOOL(false);
    const auto &[written, removed] = *sets;
    const Stamp remover = PG_GETARG_INT64(removed_argument);
    PG_RETURN_BOOL(written.contains(PG_GETARG_INT64(written_argument)) &&
                   (remover == no_stamp || removed.contains(remover)));
}

SQL_FUNCTION(feature_ext_in_slice_support) {
    using namespace feature_ext::snapshots;
    auto *request = reinterpret_cast<Node *>(PG_GETARG_POINTER(0));
    if (IsA(request, SupportRequestSelectivity)) {
        auto *estimate = castNode(SupportRequestSelectivity, request);
        estimate->selectivity = share_in(estimate->args);
        PG_RETURN_POINTER(estimate);
    }
    if (IsA(request, SupportRequestIndexCondition))
        PG_RETURN_POINTER(index_conditions(*castNode(SupportRequestIndexCondition, request)));
    PG_RETURN_POINTER(nullptr);
}
