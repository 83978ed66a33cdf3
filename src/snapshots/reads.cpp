#include "snapshots/reads.h"

#include "pg/entry_point.h"
#include "pg/privileges.h"
#include "pg/query_building.h"
#include "pg/query_reading.h"
#include "pg/tables.h"
#include "snapshots/read_query.h"

extern "C" {
#include <access/transam.h>
#include <catalog/pg_collation.h>
#include <catalog/pg_language.h>
#include <catalog/pg_proc.h>
#include <executor/spi.h>
#include <funcapi.h>
#include <nodes/makefuncs.h>
#include <nodes/pathnodes.h>
#include <optimizer/optimizer.h>
#include <parser/parse_coerce.h>
#include <storage/lmgr.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>

PGDLLEXPORT Datum feature_ext_snapshot_as_of(PG_FUNCTION_ARGS);
PGDLLEXPORT Datum feature_ext_snapshot_since(PG_FUNCTION_ARGS);
PGDLLEXPORT Datum feature_ext_snapshot_between(PG_FUNCTION_ARGS);
PGDLLEXPORT Datum feature_ext_removed_between(PG_FUNCTION_ARGS);
}

namespace feature_ext::snapshots {
namespace {

struct Form {
    PGFunction function;
    // Which argument holds each bound; 0 for HEAD and TAIL.
    int after;
    int last;
    Rows rows = Rows::written;
};

constexpr std::array<Form, 4> forms{{{feature_ext_snapshot_as_of, 0, 1},
                                     {feature_ext_snapshot_since, 1, 0},
                                     {feature_ext_snapshot_between, 1, 2},
                                     {feature_ext_removed_between, 1, 2, Rows::removed}}};

const Form *form_of(const FuncExpr *call) {
    if (call->funcid < FirstNormalObjectId || !call->funcretset || list_length(call->args) < 2)
        return nullptr;
    HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(call->funcid));
    if (!HeapTupleIsValid(tuple))
        return nullptr;
    const auto &function = *reinterpret_cast<Form_pg_proc>(GETSTRUCT(tuple));
    const bool may_be_ours = function.prolang == ClanguageId && function.prorettype == ANYELEMENTOID;
    ReleaseSysCache(tuple);
    if (!may_be_ours)
        return nullptr;
    const auto *form = std::ranges::find(forms, entry_point_of(call->funcid), &Form::function);
    return form == forms.end() ? nullptr : form;
}

Oid table_of(Oid row_type) {
    const Oid table = get_typ_typrelid(row_type);
    if (!OidIsValid(table))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("type %s is not the row type of a table", format_type_be(row_type)),
                errhint("Name the table as in snapshot_as_of(NULL::events, 'TAIL')."));
    return table;
}

Expr *bound_of(const List *arguments, int position, const char *otherwise) {
    if (position == 0)
        return as_expression(
            makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, CStringGetTextDatum(otherwise), false, false));
    auto *bound = nth<Node>(arguments, position);
    return as_expression(coerce_to_target_type(nullptr, bound, exprType(bound), TEXTOID, -1,
                                               COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1));
}

// Null if only the executor can tell.
const char *value_of(Expr *bound, Query *query, ParamListInfo parameters) {
    auto *root = makeNode(PlannerInfo);
    root->glob = makeNode(PlannerGlobal);
    root->glob->boundParams = parameters;
    root->parse = query;
    Node *value = eval_const_expressions(root, as_node(copy_node(bound)));
    if (!IsA(value, Const))
        return nullptr;
    return castNode(Const, value)->constisnull ? "HEAD"
                                               : TextDatumGetCString(castNode(Const, value)->constvalue);
}

// Whether a bound may change from row to row of some outer query.
bool is_correlated(const List *arguments, int outer_levels) {
    for (int level = 0; level <= outer_levels; level++) {
        if (contain_vars_of_level(as_node(arguments), level))
            return true;
    }
    return false;
}

void expand(Query *query, int outer_levels, int index, const FuncExpr *call, const Form &form,
            ParamListInfo parameters) {
    HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(call->funcid));
    const List *arguments = expand_function_arguments(call->args, false, call->funcresulttype, function);
    ReleaseSysCache(function);
    check_execute_privilege(call->funcid, GetUserId());

    Bitmapset *columns = nullptr;
    const List *numbers = columns_read(query, index);
    for (int at = 0; at < list_length(numbers); at++)
        columns = bms_add_member(columns, list_nth_int(numbers, at));
    const Tracked tracked = open_for_reading(table_of(call->funcresulttype));
    Expr *after = bound_of(arguments, form.after, "HEAD");
    Expr *last = bound_of(arguments, form.last, "TAIL");
    const double share = estimate_share(tracked, value_of(after, query, parameters),
                                        value_of(last, query, parameters), form.rows);
    Query *read = make_read_query({tracked, form.rows, after, last, share, columns});
    // Merged into the outer query, it would compute its slice for each row that it tests. OFFSET 0 prevents
    // that.
    if (is_correlated(arguments, outer_levels))
        read->limitOffset = bigint_constant(0);

    auto *entry = nth<RangeTblEntry>(query->rtable, index - 1);
    entry->rtekind = RTE_SUBQUERY;
    entry->subquery = read;
    entry->functions = NIL;
    // A view does not know the columns that were added after it.
    for (int column = list_length(entry->eref->colnames); column < list_length(read->targetList); column++)
        entry->eref->colnames =
            lappend(entry->eref->colnames, makeString(nth<TargetEntry>(read->targetList, column)->resname));
}

// For a call that the planner hook did not replace: one outside FROM, WITH ORDINALITY, or in an inlined
// function. It repeats the call in a query where the hook will.
Datum read_all_rows(FunctionCallInfo fcinfo) {
    const Oid table = table_of(get_fn_expr_argtype(fcinfo->flinfo, 0));
    LockRelationOid(table, AccessShareLock);
    InitMaterializedSRF(fcinfo, 0);
    Tuplestorestate *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo)->setResult;

    std::array<Oid, 2> types{};
    std::array<Datum, 2> values{};
    std::array<char, 2> nulls{};
    const int bounds = PG_NARGS() - 1;
    for (int bound = 0; bound < bounds; bound++) {
        types[bound] = get_fn_expr_argtype(fcinfo->flinfo, bound + 1);
        values[bound] = PG_GETARG_DATUM(bound + 1);
        nulls[bound] = PG_ARGISNULL(bound + 1) ? 'n' : ' ';
    }
    const Oid function = fcinfo->flinfo->fn_oid;
    const char *sql = psprintf(
        "SELECT COALESCE(version.*) FROM %s(NULL::%s, %s) AS version",
        quote_qualified_identifier(get_namespace_name(get_func_namespace(function)), get_func_name(function)),
        qualified_table_name(table), bounds == 1 ? "$1" : "$1, $2");

    SPI_connect();
    Portal cursor = SPI_cursor_open_with_args(nullptr, sql, bounds, types.data(), values.data(), nulls.data(),
                                              true, CURSOR_OPT_NO_SCROLL);
    constexpr long rows_per_fetch = 100;
    for (SPI_cursor_fetch(cursor, true, rows_per_fetch); SPI_processed > 0;
         SPI_cursor_fetch(cursor, true, rows_per_fetch)) {
        for (HeapTuple wrapper : std::span(SPI_tuptable->vals, SPI_tuptable->numvals)) {
            const MemoryScope scope(SPI_tuptable->tuptabcxt);
            bool is_null = false;
            HeapTupleHeader row =
                DatumGetHeapTupleHeader(SPI_getbinval(wrapper, SPI_tuptable->tupdesc, 1, &is_null));
            HeapTupleData tuple{HeapTupleHeaderGetDatumLength(row), {}, InvalidOid, row};
            tuplestore_puttuple(result, &tuple);
        }
        SPI_freetuptable(SPI_tuptable);
    }
    SPI_cursor_close(cursor);
    SPI_finish();
    return 0;
}

} // namespace

bool expand_reads(Query *query, int outer_levels, ParamListInfo parameters) {
    bool has_expanded = false;
    for (int index = 1; index <= list_length(query->rtable); index++) {
        const auto *entry = nth<RangeTblEntry>(query->rtable, index - 1);
        if (entry->rtekind != RTE_FUNCTION || entry->funcordinality || list_length(entry->functions) != 1)
            continue;
        Node *call = nth<RangeTblFunction>(entry->functions, 0)->funcexpr;
        if (const Form *form = IsA(call, FuncExpr) ? form_of(castNode(FuncExpr, call)) : nullptr) {
            expand(query, outer_levels, index, castNode(FuncExpr, call), *form, parameters);
            has_expanded = true;
        }
    }
    return has_expanded;
}

} // namespace feature_ext::snapshots

// Four functions, since the planner hook tells the forms apart by their addresses.
SQL_FUNCTION(feature_ext_snapshot_as_of) {
    return feature_ext::snapshots::read_all_rows(fcinfo);
}

SQL_FUNCTION(feature_ext_snapshot_since) {
    return feature_ext::snapshots::read_all_rows(fcinfo);
}

SQL_FUNCTION(feature_ext_snapshot_between) {
    return feature_ext::snapshots::read_all_rows(fcinfo);
}

SQL_FUNCTION(feature_ext_removed_between) {
    return feature_ext::snapshots::read_all_rows(fcinfo);
}
