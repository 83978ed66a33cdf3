#include "journeys/plan/conversions.h"

#include "pg/entry_point.h"
#include "pg/extension.h"
#include "pg/query_building.h"
#include "pg/scanner.h"
#include "query/comparisons.h"

#include <charconv>

extern "C" {
#include <access/stratnum.h>
#include <catalog/pg_collation.h>
#include <catalog/pg_operator.h>
#include <catalog/pg_proc.h>
#include <utils/builtins.h>
#include <utils/date.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
#include <utils/timestamp.h>
#include <utils/typcache.h>

Datum feature_ext_instant_of_timestamp(PG_FUNCTION_ARGS);
Datum feature_ext_instant_of_epoch(PG_FUNCTION_ARGS);
}

namespace feature_ext::journeys {
namespace {

bool is_integer(Oid type) {
    return type == INT2OID || type == INT4OID || type == INT8OID;
}

// The node as a call of that C function, or null if it is anything else.
const FuncExpr *as_call_of(const Node *node, PGFunction function) {
    const auto *call = reinterpret_cast<const FuncExpr *>(node);
    return IsA(node, FuncExpr) && entry_point_of(call->funcid) == function ? call : nullptr;
}

// Removes a widening cast. An index on the narrower type supports comparisons with the wider.
Node *without_widening(Node *value) {
    constexpr std::array<Oid, 3> casts{F_TIMESTAMP_DATE, F_INT8_INT2, F_INT8_INT4};
    return IsA(value, FuncExpr) && std::ranges::count(casts, castNode(FuncExpr, value)->funcid) > 0
               ? nth<Node>(castNode(FuncExpr, value)->args, 0)
               : value;
}

Oid operator_for(Oid left, int16 strategy, Oid right) {
    return get_opfamily_member(lookup_type_cache(left, TYPECACHE_BTREE_OPFAMILY)->btree_opf, left, right,
                               strategy);
}

Node *compare_time(Node *time, int16 strategy, Node *bound) {
    if (const FuncExpr *epoch = as_call_of(time, feature_ext_instant_of_epoch)) {
        bound = own_call("epoch_ceiling", {TIMESTAMPOID, INT4OID}, INT8OID,
                         list_of(bound, copy_node(nth<Node>(epoch->args, 1))));
        time = nth<Node>(epoch->args, 0);
    }
    time = without_widening(without_instant(time));
    if (exprType(time) == TIMESTAMPTZOID)
        bound = as_instant(bound);
    return ColumnTest{operator_for(exprType(time), strategy, exprType(bound)), InvalidOid, bound}.on(time);
}

bool compares_bytes(Oid collation) {
    return OidIsValid(collation) && is_deterministic(collation);
}

// The stored column behind a value, if two rows agree in it exactly when they agree in the value. Otherwise
// the value itself.
Node *stored_value(Node *value) {
    if (IsA(value, CollateExpr) && compares_bytes(exprCollation(as_node(castNode(CollateExpr, value)->arg))))
        return as_node(castNode(CollateExpr, value)->arg);
    Node *printed = IsA(value, CoerceViaIO) ? as_node(castNode(CoerceViaIO, value)->arg) : nullptr;
    if (printed == nullptr || exprType(value) != TEXTOID)
        return value;
    const Oid type = getBaseType(exprType(printed));
    return is_integer(type) || type == UUIDOID ? coerced(printed, type) : value;
}

// Turns a text into a value to compare with one of the stored type.
Node *parsed_as(Oid type, Node *text) {
    return type == UUIDOID ? own_call("uuid_printed_as", {TEXTOID}, UUIDOID, list_of(text))
                           : own_call("bigint_printed_as", {TEXTOID}, INT8OID, list_of(text));
}

Node *each_parsed_as(Oid type, Node *texts) {
    auto *element = makeNode(CaseTestExpr);
    element->typeId = TEXTOID;
    element->typeMod = -1;
    auto *all = makeNode(ArrayCoerceExpr);
    all->arg = as_expression(texts);
    all->elemexpr = as_expression(parsed_as(type, as_node(element)));
    all->resulttype = get_array_type(exprType(as_node(all->elemexpr)));
    all->resulttypmod = -1;
    all->coerceformat = COERCE_EXPLICIT_CAST;
    all->location = -1;
    return as_node(all);
}

ColumnTest equality_with(Node *stored, Node *value, bool is_any = false) {
    const Oid type = is_any ? get_base_element_type(exprType(value)) : exprType(value);
    const Oid own = exprType(stored);
    return {own == type || own == TEXTOID ? lookup_type_cache(own, TYPECACHE_EQ_OPR)->eq_opr
                                          : operator_for(own, BTEqualStrategyNumber, type),
            exprCollation(stored), value, is_any};
}

Node *differs_from(Node *stored, Node *value, Oid collation = InvalidOid) {
    return ColumnTest{get_negator(equality_with(stored, value).op), collation, value}.on(stored);
}

} // namespace

Node *ColumnTest::on(Node *left) const {
    if (!is_any)
        return as_node(make_opclause(op, BOOLOID, false, copy_node(as_expression(left)),
                                     copy_node(as_expression(value)), InvalidOid, collation));
    auto *any = makeNode(ScalarArrayOpExpr);
    any->opno = op;
    any->useOr = true;
    any->inputcollid = collation;
    any->args = list_of(copy_node(left), copy_node(value));
    any->location = -1;
    return as_node(any);
}

// The reader of a view needs no right to the schema, so this does not go through the parser.
Node *own_call(const char *name, std::initializer_list<Oid> declared, Oid type, List *arguments) {
    const oidvector *types = buildoidvector(declared.begin(), static_cast<int>(declared.size()));
    const Oid function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                                         PointerGetDatum(types), ObjectIdGetDatum(own_schema()));
    if (!OidIsValid(function))
        elog(ERROR, "function feature_ext.%s is missing", name);
    return as_node(makeFuncExpr(function, type, arguments, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
}

Node *text_constant(const char *text) {
    return as_node(
        makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, CStringGetTextDatum(text), false, false));
}

Node *time_constant(Oid type, int64 time) {
    return as_node(makeConst(type, -1, InvalidOid, sizeof(int64), Int64GetDatum(time), false, true));
}

Node *without_instant(Node *time) {
    const FuncExpr *call = as_call_of(time, feature_ext_instant_of_timestamp);
    return call != nullptr ? nth<Node>(call->args, 0) : time;
}

Node *as_instant(Node *time) {
    return exprType(time) == TIMESTAMPTZOID
               ? time
               : own_call("instant", {TIMESTAMPOID}, TIMESTAMPTZOID, list_of(time));
}

Node *as_utc(Node *time, int64 microseconds_later) {
    if (exprType(time) == TIMESTAMPOID && microseconds_later == 0)
        return time;
    return own_call("utc_time", {TIMESTAMPTZOID, INT8OID}, TIMESTAMPOID,
                    list_of(as_instant(time), bigint_constant(microseconds_later)));
}

Node *is_finite(Node *time) {
    if (const FuncExpr *epoch = as_call_of(time, feature_ext_instant_of_epoch))
        return is_not_null(without_widening(nth<Node>(epoch->args, 0)));
    // Unlike isfinite(), these are leakproof, and the planner can estimate them.
    time = without_instant(time);
    return make_and_qual(differs_from(time, time_constant(exprType(time), DT_NOBEGIN)),
                         differs_from(time, time_constant(exprType(time), DT_NOEND)));
}

Node *is_from(Node *time, Node *bound) {
    return compare_time(time, BTGreaterEqualStrategyNumber, bound);
}

Node *is_before(Node *time, Node *bound) {
    return compare_time(time, BTLessStrategyNumber, bound);
}

Node *has_value(Node *value) {
    Node *stored = stored_value(value);
    if (get_typlen(exprType(stored)) != -1)
        return is_not_null(stored);
    return differs_from(coerced(stored, TEXTOID), text_constant(""), DEFAULT_COLLATION_OID);
}

bool prints_as_cast(Oid type) {
    return type == TEXTOID || type == VARCHAROID || is_integer(type) || type == UUIDOID;
}

Node *text_passes(Node *value, const ColumnTest &test) {
    Assert(prints_as_cast(exprType(value)));
    Node *text = coerced(value, TEXTOID);
    Node *stored = stored_value(text);
    if (test.op != TextEqualOperator || !compares_bytes(test.collation) || stored == text)
        return test.on(text);
    const Oid type = exprType(stored);
    Node *other = type == TEXTOID ? test.value
                  : test.is_any   ? each_parsed_as(type, test.value)
                                  : parsed_as(type, test.value);
    return equality_with(stored, other, test.is_any).on(stored);
}

Node *is_in(Node *value, Query *query) {
    Node *stored = stored_value(value);
    auto *first = nth<TargetEntry>(query->targetList, 0);
    if (exprType(stored) != exprType(value))
        first->expr = as_expression(parsed_as(exprType(stored), as_node(first->expr)));
    query->targetList = list_of(first);

    auto *other = makeNode(Param);
    other->paramkind = PARAM_SUBLINK;
    other->paramid = 1;
    other->paramtype = exprType(as_node(first->expr));
    other->paramtypmod = -1;
    other->paramcollid = exprCollation(as_node(first->expr));
    other->location = -1;
    auto *link = makeNode(SubLink);
    link->subLinkType = ANY_SUBLINK;
    link->testexpr = equality_with(stored, as_node(other)).on(stored);
    link->operName = list_of(makeString(pstrdup("=")));
    link->subselect = as_node(query);
    link->location = -1;
    return as_node(link);
}

} // namespace feature_ext::journeys

SQL_FUNCTION(feature_ext_utc_time) {
    const TimestampTz instant = PG_GETARG_TIMESTAMPTZ(0);
    const int128 later = int128{instant} + PG_GETARG_INT64(1);
    if (TIMESTAMP_NOT_FINITE(instant))
        PG_RETURN_TIMESTAMP(instant);
    PG_RETURN_TIMESTAMP(IS_VALID_TIMESTAMP(later) ? static_cast<int64>(later)
                        : later < 0               ? DT_NOBEGIN
                                                  : DT_NOEND);
}

SQL_FUNCTION(feature_ext_epoch_ceiling) {
    const int32 unit = PG_GETARG_INT32(1);
    if (unit <= 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("microseconds_per_unit must be positive"));
    const int128 time =
        int128{PG_GETARG_TIMESTAMP(0)} + int128{POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE} * USECS_PER_DAY;
    const int128 units = time / unit + (time % unit > 0 ? 1 : 0);
    PG_RETURN_INT64(units < PG_INT64_MAX ? static_cast<int64>(units) : PG_INT64_MAX);
}

SQL_FUNCTION(feature_ext_bigint_printed_as) {
    const std::string_view given = feature_ext::text_argument(fcinfo, 0);
    int64 number = 0;
    std::from_chars(given.data(), given.data() + given.size(), number);
    std::array<char, MAXINT8LEN + 1> printed{};
    pg_lltoa(number, printed.data());
    if (given != printed.data())
        PG_RETURN_NULL();
    PG_RETURN_INT64(number);
}

SQL_FUNCTION(feature_ext_uuid_printed_as) {
    constexpr std::string_view shape = "00000000-0000-0000-0000-000000000000";
    const std::string_view given = feature_ext::text_argument(fcinfo, 0);
    const auto fits = [](char character, char wanted) {
        return wanted == '-' ? character == '-' : strchr("0123456789abcdef", character) != nullptr;
    };
    if (!std::ranges::equal(given, shape, fits))
        PG_RETURN_NULL();
    return DirectFunctionCall1(uuid_in, CStringGetDatum(pnstrdup(given.data(), given.size())));
}
