#include "snapshots/reads.h"

#include "pg/entry_point.h"
#include "pg/privileges.h"
#include "pg/query_building.h"
#include "pg/query_reading.h"
#include "pg/statements.h"
#include "pg/values.h"
#include "snapshots/read_query.h"

extern "C" {
#include <access/transam.h>
#include <catalog/pg_language.h>
#include <catalog/pg_proc.h>
#include <funcapi.h>
#include <nodes/makefuncs.h>
#include <nodes/pathnodes.h>
#include <optimizer/optimizer.h>
#include <optimizer/tlist.h>
#include <parser/parse_coerce.h>
#include <tcop/tcopprot.h>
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
    SliceRows rows = SliceRows::written;
};

constexpr std::array<Form, 4> forms{{{feature_ext_snapshot_as_of, 0, 1},
                                     {feature_ext_snapshot_since, 1, 0},
                                     {feature_ext_snapshot_between, 1, 2},
                                     {feature_ext_removed_between, 1, 2, SliceRows::removed}}};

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
        return constant_bound(otherwise);
    auto *bound = nth<Node>(arguments, position);
    return as_expression(coerce_to_target_type(nullptr, bound, exprType(bound), TEXTOID, -1,
                                               COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1));
}

// The value of a bound, or nullptr if it is not known at planning time.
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

Query *query_for(const Tracked &tracked, const Form &form, const List *arguments, const Bitmapset *columns,
                 Query *outer, ParamListInfo parameters) {
    Expr *after = bound_of(arguments, form.after, "HEAD");
    Expr *last = bound_of(arguments, form.last, "TAIL");
    const double share = estimate_share(tracked, value_of(after, outer, parameters),
                                        value_of(last, outer, parameters), form.rows);
    return make_read_query({tracked, form.rows, after, last, share, columns});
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
    Query *read = query_for(tracked, form, arguments, columns, query, parameters);
    // If it were pulled up into the outer query, a correlated read would compute its slice for each row that
    // it tests. OFFSET 0 prevents that.
    if (is_correlated(arguments, outer_levels))
        read->limitOffset = bigint_constant(0);

    auto *entry = nth<RangeTblEntry>(query->rtable, index - 1);
    entry->rtekind = RTE_SUBQUERY;
    entry->subquery = read;
    entry->functions = NIL;
    // A view does not know the columns that were added after it.
    for (int column = list_length(entry->eref->colnames);
         column < count_nonjunk_tlist_entries(read->targetList); column++)
        entry->eref->colnames =
            lappend(entry->eref->colnames, makeString(nth<TargetEntry>(read->targetList, column)->resname));
}

// Runs a call that the planner hook did not replace: one outside FROM, WITH ORDINALITY, or in an inlined
// function.
Datum read_all_rows(FunctionCallInfo fcinfo) {
    const Form &form = *std::ranges::find(forms, fcinfo->flinfo->fn_addr, &Form::function);
    const Tracked tracked = open_for_reading(table_of(get_fn_expr_argtype(fcinfo->flinfo, 0)));
    List *arguments = list_of(makeNullConst(RECORDOID, -1, InvalidOid));
    for (int at = 1; at < PG_NARGS(); at++) {
        const ValueType type = ValueType::of(get_fn_expr_argtype(fcinfo->flinfo, at));
        arguments = lappend(arguments, makeConst(type.oid, -1, get_typcollation(type.oid), type.length,
                                                 PG_GETARG_DATUM(at), PG_ARGISNULL(at), type.by_value));
    }
    Query *read = query_for(tracked, form, arguments, bms_make_singleton(0), empty_select(), nullptr);

    InitMaterializedSRF(fcinfo, 0);
    const auto *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    RowReceiver receiver([result](const TupleTableSlot *row) {
        tuplestore_putvalues(result->setResult, result->setDesc, row->tts_values, row->tts_isnull);
    });
    constexpr const char *text = "a read of snapshots";
    run_executor(pg_plan_query(read, text, 0, nullptr), text, &receiver);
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
