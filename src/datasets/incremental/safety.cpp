#include "datasets/incremental/safety.h"

#include "datasets/incremental/fingerprint.h"
#include "datasets/query.h"
#include "pg/parser.h"
#include "pg/views.h"
#include "query/last_match.h"

extern "C" {
#include <access/htup_details.h>
#include <access/transam.h>
#include <catalog/pg_aggregate.h>
#include <catalog/pg_language.h>
#include <catalog/pg_proc.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace feature_ext::datasets {
namespace {

constexpr NodeTag safe_nodes[]{T_List,
                               T_Query,
                               T_RangeTblEntry,
                               T_RangeTblRef,
                               T_RangeTblFunction,
                               T_FromExpr,
                               T_JoinExpr,
                               T_TargetEntry,
                               T_CommonTableExpr,
                               T_SetOperationStmt,
                               T_WindowClause,
                               T_SortGroupClause,
                               T_Var,
                               T_Const,
                               T_Param,
                               T_Aggref,
                               T_GroupingFunc,
                               T_WindowFunc,
                               T_SubscriptingRef,
                               T_FuncExpr,
                               T_NamedArgExpr,
                               T_OpExpr,
                               T_DistinctExpr,
                               T_NullIfExpr,
                               T_ScalarArrayOpExpr,
                               T_BoolExpr,
                               T_SubLink,
                               T_FieldSelect,
                               T_RelabelType,
                               T_CoerceViaIO,
                               T_ArrayCoerceExpr,
                               T_ConvertRowtypeExpr,
                               T_CollateExpr,
                               T_CaseExpr,
                               T_CaseWhen,
                               T_CaseTestExpr,
                               T_ArrayExpr,
                               T_RowExpr,
                               T_RowCompareExpr,
                               T_CoalesceExpr,
                               T_MinMaxExpr,
                               T_NullTest,
                               T_BooleanTest,
                               T_CoerceToDomain};

constexpr NodeTag nodes_that_bring_types[]{T_Var,         T_Const,          T_RowExpr,
                                           T_FuncExpr,    T_OpExpr,         T_Aggref,
                                           T_WindowFunc,  T_CoerceViaIO,    T_ConvertRowtypeExpr,
                                           T_RelabelType, T_CoerceToDomain, T_CollateExpr,
                                           T_FieldSelect};

// Built-in functions that are safe though not immutable. Apart from the random ones, they are stable only
// because they use settings that the fingerprint covers. Those that read a date or time from text are missing
// on purpose: the text could be "now".
constexpr std::string_view safe_builtins[]{"random",
                                           "random_normal",
                                           "date",
                                           "time",
                                           "timestamp",
                                           "timestamptz",
                                           "date_part",
                                           "date_trunc",
                                           "extract",
                                           "make_timestamptz",
                                           "generate_series",
                                           "overlaps",
                                           "in_range",
                                           "date_add",
                                           "date_subtract",
                                           "timestamptz_pl_interval",
                                           "timestamptz_mi_interval",
                                           "interval_pl_timestamptz",
                                           "to_char",
                                           "to_date",
                                           "to_number",
                                           "to_timestamp",
                                           "date_out",
                                           "timestamp_out",
                                           "timestamptz_out",
                                           "interval_out",
                                           "enum_out",
                                           "array_out",
                                           "record_out",
                                           "range_out",
                                           "concat",
                                           "concat_ws",
                                           "format",
                                           "anytextcat",
                                           "textanycat",
                                           "array_to_string",
                                           "to_json",
                                           "to_jsonb",
                                           "array_to_json",
                                           "row_to_json",
                                           "json_agg",
                                           "jsonb_agg",
                                           "json_object_agg",
                                           "jsonb_object_agg",
                                           "json_build_array",
                                           "jsonb_build_array",
                                           "json_build_object",
                                           "jsonb_build_object"};

// The same for the extension's functions. The first three only mark what FeatureWindow does.
constexpr std::string_view safe_own_functions[]{
    "frame",        "emit",          "tick_time",     "randn",           "timestamp_add",    "timestamp_sub",
    "time_as_text", "round_half_up", "map",           "map_from_arrays", "map_from_entries", "cast_or_null",
    "spark_text",   "spark_json",    "bigquery_text", "bigquery_format", "java_format"};

// Whether a built-in function compares times of two types, as date_lt_timestamptz does.
bool compares_times(std::string_view name) {
    return (name.starts_with("date_") || name.starts_with("timestamp")) &&
           (name.ends_with("_timestamptz") || name.ends_with("_timestamp") || name.ends_with("_date"));
}

// Whether the planner may inline the function as a subquery. The tables that its body reads could then not be
// told from those of the query itself.
bool may_become_subquery(const FuncExpr *call) {
    return call->funcretset && call->funcid >= FirstNormalObjectId && !is_own_function(call->funcid) &&
           GetSysCacheOid1(PROCOID, Anum_pg_proc_prolang, ObjectIdGetDatum(call->funcid)) == SQLlanguageId;
}

class SafetyChecker {
public:
    Safety run(Query *query, Oid dataset) {
        visit(as_node(query), false);
        if (obstacle_ != nullptr)
            return {obstacle_};
        fingerprint_.add_text(psprintf("%u %s", GetUserId(), settings_in_force()));
        fingerprint_.add_text(nodeToString(query));
        fingerprint_.add_time_zone(session_timezone);
        fingerprint_.add_dataset(dataset);
        return {nullptr, fingerprint_.value()};
    }

private:
    // System columns are allowed only within a LAST JOIN, which breaks ties by ctid.
    void visit(Node *node, bool may_use_ctids) {
        check_stack_depth();
        if (obstacle_ == nullptr)
            obstacle_ = obstacle_in(node, may_use_ctids);
        if (obstacle_ != nullptr)
            return;
        add_dependencies(node);
        const Query *last_match = nullptr;
        for_each_child(node, [&](Node *child) {
            if (IsA(child, RangeTblEntry) && is_last_match(castNode(RangeTblEntry, child)))
                last_match = castNode(RangeTblEntry, child)->subquery;
            visit(child, may_use_ctids || child == as_node(last_match));
        });
    }

    void add_dependencies(Node *node) {
        if (std::ranges::count(nodes_that_bring_types, nodeTag(node)) > 0) {
            fingerprint_.add_type(exprType(node));
            fingerprint_.add_collation(exprCollation(node));
        }
        if (IsA(node, RangeTblEntry) && castNode(RangeTblEntry, node)->rtekind == RTE_RELATION)
            fingerprint_.add_source(castNode(RangeTblEntry, node)->relid);
        if (IsA(node, FuncExpr))
            add_named_time_zones(castNode(FuncExpr, node));
    }

    // Any string that a function of times is given may name a zone, as in AT TIME ZONE.
    void add_named_time_zones(const FuncExpr *call) {
        const auto arguments = each<Node>(call->args);
        if (call->funcresulttype != TIMESTAMPTZOID &&
            std::ranges::count(arguments, TIMESTAMPTZOID, exprType) == 0)
            return;
        for (Node *argument : arguments) {
            if (!IsA(argument, Const) || exprType(argument) != TEXTOID ||
                castNode(Const, argument)->constisnull)
                continue;
            if (const pg_tz *zone = pg_tzset(TextDatumGetCString(castNode(Const, argument)->constvalue)))
                fingerprint_.add_time_zone(zone);
        }
    }

    const char *obstacle_in(Node *node, bool may_use_ctids) {
        if (IsA(node, SQLValueFunction))
            return "the query reads the clock or the session's state";
        if (IsA(node, TableSampleClause))
            return "the query has TABLESAMPLE";
        if (std::ranges::count(safe_nodes, nodeTag(node)) == 0)
            return "the query has a kind of expression that is not known to be safe";
        if (IsA(node, Var) && castNode(Var, node)->varattno < 0 && !may_use_ctids)
            return "the query reads a system column";
        if (IsA(node, RangeTblEntry) && castNode(RangeTblEntry, node)->securityQuals != NIL)
            return psprintf("row security applies to table \"%s\"",
                            get_rel_name(castNode(RangeTblEntry, node)->relid));
        if (IsA(node, Const) || IsA(node, Var))
            return nullptr;
        if (IsA(node, FuncExpr) && may_become_subquery(castNode(FuncExpr, node)))
            return psprintf("function %s returns a set, and may read tables",
                            get_func_name(castNode(FuncExpr, node)->funcid));
        node_ = node;
        const check_function_callback is_unsafe = [](Oid function, void *self) {
            return !static_cast<SafetyChecker *>(self)->check(function);
        };
        if (!check_functions_in_node(node, is_unsafe, this))
            return nullptr;
        return psprintf("function %s is not immutable", get_func_name(function_));
    }

    bool check(Oid function) {
        function_ = function;
        const std::string_view name = get_func_name(function);
        const bool is_immutable = func_volatile(function) == PROVOLATILE_IMMUTABLE;
        if (function < FirstUnpinnedObjectId)
            return is_immutable || compares_times(name) || std::ranges::count(safe_builtins, name) > 0;
        add_version(function);
        if (name == "cast_or_null" && may_read_time(exprType(node_)))
            return false;
        if (!is_immutable)
            return is_own_function(function) && std::ranges::count(safe_own_functions, name) > 0;
        return get_func_prokind(function) != PROKIND_AGGREGATE || is_own_function(function) ||
               check_steps(function);
    }

    static bool may_read_time(Oid type) {
        char category = TYPCATEGORY_INVALID;
        bool is_preferred = false;
        get_type_category_preferred(type, &category, &is_preferred);
        return category != TYPCATEGORY_NUMERIC && category != TYPCATEGORY_STRING &&
               category != TYPCATEGORY_BOOLEAN;
    }

    // Checks an aggregate's support functions, since CREATE AGGREGATE marks every aggregate immutable.
    bool check_steps(Oid aggregate) {
        return std::ranges::all_of(
            std::array{Anum_pg_aggregate_aggtransfn, Anum_pg_aggregate_aggfinalfn,
                       Anum_pg_aggregate_aggcombinefn, Anum_pg_aggregate_aggmtransfn,
                       Anum_pg_aggregate_aggminvtransfn, Anum_pg_aggregate_aggmfinalfn},
            [&](int column) {
                const Oid step =
                    GetSysCacheOid1(AGGFNOID, static_cast<AttrNumber>(column), ObjectIdGetDatum(aggregate));
                return !OidIsValid(step) || check(step);
            });
    }

    // Adds a function to the fingerprint. PostgreSQL does not record what a body in a string calls, so such a
    // function adds all definitions.
    void add_version(Oid function) {
        if (list_member_oid(functions_, function))
            return;
        functions_ = lappend_oid(functions_, function);
        const Oid language = GetSysCacheOid1(PROCOID, Anum_pg_proc_prolang, ObjectIdGetDatum(function));
        fingerprint_.add_function(function);
        if (is_own_function(function))
            return;
        fingerprint_.add_text_search();
        if (language != ClanguageId && language != INTERNALlanguageId)
            fingerprint_.add_all_definitions();
    }

    const char *obstacle_ = nullptr;
    Fingerprint fingerprint_;
    List *functions_ = NIL;
    const Node *node_ = nullptr;
    Oid function_ = InvalidOid;
};

} // namespace

Safety check_safety(Query *query, Oid dataset) {
    return SafetyChecker().run(query, dataset);
}

} // namespace feature_ext::datasets
