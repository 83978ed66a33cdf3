#include "dialect/bigquery_comparisons.h"

#include "dialect/lookup.h"
#include "pg/citus.h"

extern "C" {
#include <access/table.h>
#include <access/transam.h>
#include <catalog/pg_class.h>
#include <catalog/pg_operator.h>
#include <rewrite/rewriteHandler.h>
#include <utils/builtins.h>
#include <utils/float.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = "a comparison";

Oid own_function(const char *name, std::initializer_list<Oid> types) {
    return LookupFuncName(extension_object(name, construct), static_cast<int>(types.size()), types.begin(),
                          false);
}

Oid own_operator(const char *name, Oid type) {
    return OpernameGetOprid(extension_object(name, construct), type, type);
}

template <typename Comparison>
void set_operator(Comparison *comparison, const char *name) {
    comparison->opno = own_operator(name, RECORDOID);
    comparison->opfuncid = get_opcode(comparison->opno);
}

// The type of the left operand, if this is one of PostgreSQL's operators on floats.
Oid float_operand(Oid comparison) {
    Oid left = InvalidOid;
    Oid right = InvalidOid;
    if (OidIsValid(comparison) && comparison < FirstGenbkiObjectId)
        op_input_types(comparison, &left, &right);
    return is_float_type(left) ? left : InvalidOid;
}

bool may_hold_nan(Node *value) {
    check_stack_depth();
    value = strip_implicit_coercions(value);
    if (IsA(value, ArrayExpr))
        return std::ranges::any_of(each<Node>(castNode(ArrayExpr, value)->elements), may_hold_nan);
    if (IsA(value, CoalesceExpr))
        return std::ranges::any_of(each<Node>(castNode(CoalesceExpr, value)->args), may_hold_nan);
    const Oid type = getBaseType(exprType(value));
    if (const auto *constant = reinterpret_cast<Const *>(value); IsA(value, Const) && type == FLOAT8OID)
        return !constant->constisnull && std::isnan(DatumGetFloat8(constant->constvalue));
    return is_float_type(type) || is_float_type(get_element_type(type));
}

// Whether PostgreSQL's = or <> could find two NaNs equal.
bool may_equate_nans(Oid comparison, const List *operands) {
    if (!OidIsValid(float_operand(comparison)))
        return false;
    const std::string_view name = get_opname(comparison);
    return (name == "=" || name == "<>") && std::ranges::all_of(each<Node>(operands), may_hold_nan);
}

void refuse_nan_in(void *&slot, const char *construct_name) {
    const Oid type = exprType(as_node(slot));
    if (!is_float_type(type) || !may_hold_nan(as_node(slot)) || calls_extension(as_node(slot), "refuse_nan"))
        return;
    Const *name = makeConst(TEXTOID, -1, InvalidOid, -1, PointerGetDatum(cstring_to_text(construct_name)),
                            false, false);
    slot = makeFuncExpr(own_function("refuse_nan", {ANYELEMENTOID, TEXTOID}), type,
                        list_of(as_node(slot), as_node(name)), InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}

// Makes the comparison fail if one chosen operand is NaN. That suffices, since only two NaNs compare wrongly.
template <typename Comparison>
void refuse_equal_nans(Comparison *comparison, const char *construct_name, int side = 0) {
    if (may_equate_nans(comparison->opno, comparison->args))
        refuse_nan_in(lfirst(list_nth_cell(comparison->args, side)), construct_name);
}

void use_nan_first_order(SortGroupClause *key) {
    if (const Oid type = float_operand(key->sortop); OidIsValid(type)) {
        key->sortop = own_operator(psprintf("~%s~", get_opname(key->sortop)), type);
        key->eqop = own_operator("~=~", type);
    }
}

// The parser copies a sort key's operators into the groupings by the same key, and the planner relies on
// that.
void order_keys(const List *keys, const List *groupings) {
    for (SortGroupClause *key : each<SortGroupClause>(keys)) {
        use_nan_first_order(key);
        for (SortGroupClause *grouping : each<SortGroupClause>(groupings)) {
            if (grouping->tleSortGroupRef == key->tleSortGroupRef)
                use_nan_first_order(grouping);
        }
    }
}

void order_window(WindowClause *window) {
    order_keys(window->orderClause, window->partitionClause);
    for (Oid *in_range : {&window->startInRangeFunc, &window->endInRangeFunc}) {
        if (*in_range == F_IN_RANGE_FLOAT8_FLOAT8_FLOAT8_BOOL_BOOL ||
            *in_range == F_IN_RANGE_FLOAT4_FLOAT4_FLOAT8_BOOL_BOOL) {
            const Oid type = *in_range == F_IN_RANGE_FLOAT8_FLOAT8_FLOAT8_BOOL_BOOL ? FLOAT8OID : FLOAT4OID;
            *in_range = own_function("nan_first_in_range", {type, type, FLOAT8OID, BOOLOID, BOOLOID});
        }
    }
}

// Counts the subqueries that are about to be copied as expansions, since each may hold copies of its own.
void count_subqueries(Statement &statement, Node *node) {
    check_stack_depth();
    if (IsA(node, Query))
        statement.count_expansion(-1);
    for_each_child(node, [&](Node *child) { count_subqueries(statement, child); });
}

// PostgreSQL's max is NaN if any value is. Unlike an aggregate of our own, min and max keep their fast paths.
template <typename Call>
void adapt_aggregate(Statement &statement, Call *call, Oid Call::*function) {
    if (call->*function == F_MIN_FLOAT8 || call->*function == F_MIN_FLOAT4) {
        const Oid type = exprType(as_node(call));
        count_subqueries(statement, as_node(call));
        Call *greatest = copy_node(call);
        greatest->*function = type == FLOAT8OID ? F_MAX_FLOAT8 : F_MAX_FLOAT4;
        overwrite_node(call, makeFuncExpr(own_function("least_or_nan", {type, type}), type,
                                          list_of(make<Call>(*call), greatest), InvalidOid, InvalidOid,
                                          COERCE_EXPLICIT_CALL));
        return;
    }
    if (call->*function < FirstNormalObjectId || get_func_namespace(call->*function) != own_schema())
        return;
    const std::string_view name = get_func_name(call->*function);
    const bool is_quantile = name.starts_with("quantile");
    if (!is_quantile && name != "min_by" && name != "max_by")
        return;
    void *&ordered = lfirst(list_nth_cell(call->args, is_quantile ? 0 : 1));
    refuse_nan_in(IsA(ordered, TargetEntry) ? reinterpret_cast<void *&>(castNode(TargetEntry, ordered)->expr)
                                            : ordered,
                  is_quantile ? "a quantile" : "MIN_BY or MAX_BY");
}

List *conjuncts_of(Node *condition) {
    check_stack_depth();
    if (!is_andclause(condition))
        return condition != nullptr ? list_of(condition) : NIL;
    List *all = NIL;
    for (Node *part : each<Node>(castNode(BoolExpr, condition)->args))
        all = list_concat(all, conjuncts_of(part));
    return all;
}

bool compares_structs(const Node *node) {
    return IsA(node, OpExpr) && reinterpret_cast<const OpExpr *>(node)->opno == RECORD_EQ_OP;
}

void adapt_using(JoinExpr *join) {
    List *conditions = conjuncts_of(join->quals);
    bool is_changed = false;
    for (Node *condition : each<Node>(list_copy(conditions))) {
        auto *equality = reinterpret_cast<OpExpr *>(condition);
        if (compares_structs(condition)) {
            set_operator(equality, "~==~");
            is_changed = true;
        } else if (IsA(condition, OpExpr) && may_equate_nans(equality->opno, equality->args)) {
            OpExpr *is_number = copy_node(equality);
            is_number->opno = get_negator(equality->opno);
            is_number->opfuncid = get_opcode(is_number->opno);
            lsecond(is_number->args) =
                exprType(nth<Node>(equality->args, 1)) == FLOAT8OID
                    ? makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8), Float8GetDatum(get_float8_nan()),
                                false, FLOAT8PASSBYVAL)
                    : makeConst(FLOAT4OID, -1, InvalidOid, sizeof(float4), Float4GetDatum(get_float4_nan()),
                                false, true);
            conditions = lappend(conditions, is_number);
            is_changed = true;
        }
    }
    if (is_changed)
        join->quals = as_node(make_ands_explicit(conditions));
}

// The parser makes the condition of USING from = alone, so any other operator comes from adapt_using.
bool has_adapted_using(Node *node) {
    check_stack_depth();
    bool found =
        IsA(node, JoinExpr) && castNode(JoinExpr, node)->usingClause != NIL &&
        std::ranges::any_of(each<Node>(conjuncts_of(castNode(JoinExpr, node)->quals)), [](Node *condition) {
            return IsA(condition, OpExpr) && strcmp(get_opname(castNode(OpExpr, condition)->opno), "=") != 0;
        });
    for_each_child(node, [&](Node *child) { found = found || has_adapted_using(child); });
    return found;
}

// Whether a query reads a Citus table, directly or through views. `seen` collects the views already searched.
bool reads_citus_table(Node *node, List *&seen) {
    check_stack_depth();
    bool found = false;
    if (const auto *table = reinterpret_cast<RangeTblEntry *>(node);
        IsA(node, RangeTblEntry) && table->rtekind == RTE_RELATION) {
        if (table->relkind != RELKIND_VIEW)
            return citus::manages_table(table->relid);
        if (list_member_oid(seen, table->relid))
            return false;
        seen = lappend_oid(seen, table->relid);
        Relation view = table_open(table->relid, AccessShareLock);
        Query *definition = copy_node(get_view_query(view));
        table_close(view, NoLock);
        return reads_citus_table(as_node(definition), seen);
    }
    for_each_child(node, [&](Node *child) { found = found || reads_citus_table(child, seen); });
    return found;
}

// Lets IN (SELECT ...) of structs use the hashable operator ~==~ at the top level of WHERE. A hash table
// gives false where the operator gives NULL, which makes no difference only there.
void allow_hashed_filters(const Query *query) {
    for (Node *filter :
         each<Node>(conjuncts_of(query->jointree != nullptr ? query->jointree->quals : nullptr))) {
        Node *test = IsA(filter, SubLink) ? castNode(SubLink, filter)->testexpr : nullptr;
        if (test != nullptr && compares_structs(test))
            set_operator(castNode(OpExpr, test), "~==~");
    }
}

void adapt_equality(Node *node, const char *construct_name) {
    if (compares_structs(node))
        set_operator(castNode(OpExpr, node), "~===~");
    else if (IsA(node, OpExpr))
        refuse_equal_nans(castNode(OpExpr, node), construct_name);
}

// PostgreSQL makes one comparison for each field, and all have the location of the whole.
void adapt_tuples(const BoolExpr *whole) {
    if (!std::ranges::all_of(each<Node>(whole->args), [&](Node *part) {
            return IsA(part, OpExpr) && castNode(OpExpr, part)->location == whole->location;
        }))
        return;
    for (Node *part : each<Node>(whole->args))
        adapt_equality(part, "a comparison of tuples");
}

void adapt_subquery_test(Statement &statement, const SubLink *link) {
    const List *tests = conjuncts_of(link->testexpr);
    // SQL can name only one operator for all the fields.
    if (list_length(tests) > 1 && std::ranges::any_of(each<Node>(tests), compares_structs))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a tuple that holds a struct cannot be sought in a subquery"),
                errhint("List the struct's fields in the tuple."), statement.position(link->location));
    for (Node *test : each<Node>(tests))
        adapt_equality(test, "IN with a subquery");
}

void adapt_array_test(ScalarArrayOpExpr *test) {
    refuse_equal_nans(test, "IN");
    if (test->opno == RECORD_EQ_OP) {
        set_operator(test, "~===~");
    } else if (get_negator(test->opno) == RECORD_EQ_OP) {
        auto *opposite = make<ScalarArrayOpExpr>(*test);
        opposite->useOr = !test->useOr;
        set_operator(opposite, "~===~");
        overwrite_node(test, castNode(BoolExpr, makeBoolExpr(NOT_EXPR, list_of(opposite), -1)));
    }
}

void adapt(Statement &statement, Node *node) {
    check_stack_depth();
    // These come first, since their parts look like other comparisons.
    if (IsA(node, Query))
        allow_hashed_filters(castNode(Query, node));
    else if (IsA(node, SubLink))
        adapt_subquery_test(statement, castNode(SubLink, node));
    else if (IsA(node, JoinExpr) && castNode(JoinExpr, node)->usingClause != NIL)
        adapt_using(castNode(JoinExpr, node));
    for_each_child(node, [&](Node *child) { adapt(statement, child); });

    if (const auto *query = reinterpret_cast<Query *>(node); IsA(node, Query)) {
        order_keys(query->sortClause, list_concat_copy(query->distinctClause, query->groupClause));
        std::ranges::for_each(each<WindowClause>(query->windowClause), order_window);
    } else if (auto *aggregate = reinterpret_cast<Aggref *>(node); IsA(node, Aggref)) {
        order_keys(aggregate->aggorder, aggregate->aggdistinct);
        adapt_aggregate(statement, aggregate, &Aggref::aggfnoid);
    } else if (IsA(node, WindowFunc)) {
        adapt_aggregate(statement, castNode(WindowFunc, node), &WindowFunc::winfnoid);
    } else if (auto *call = reinterpret_cast<FuncExpr *>(node); IsA(node, FuncExpr) &&
                                                                is_float_type(call->funcresulttype) &&
                                                                calls_extension(node, "least_or_null")) {
        call->funcid = own_function("least_or_nan", {call->funcresulttype, call->funcresulttype});
    } else if (IsA(node, ScalarArrayOpExpr)) {
        adapt_array_test(castNode(ScalarArrayOpExpr, node));
    } else if (IsA(node, BoolExpr) && castNode(BoolExpr, node)->location >= 0 &&
               list_length(castNode(BoolExpr, node)->args) > 1) {
        adapt_tuples(castNode(BoolExpr, node));
    } else if (IsA(node, NullIfExpr)) {
        refuse_equal_nans(reinterpret_cast<NullIfExpr *>(node), "NULLIF", 1);
    } else if (IsA(node, CaseExpr) && castNode(CaseExpr, node)->arg != nullptr) {
        for (const CaseWhen *branch : each<CaseWhen>(castNode(CaseExpr, node)->args)) {
            if (IsA(branch->expr, OpExpr))
                refuse_equal_nans(castNode(OpExpr, branch->expr), "WHEN", 1);
        }
    }
}

} // namespace

void compare_as_bigquery(Statement &statement, Query *query) {
    // Until the extension is updated, these keep their old meaning.
    if (!has_extension() || awaits_update())
        return;
    adapt(statement, as_node(query));
    if (statement.stores_query)
        refuse_adapted_using(query, "a view");
    else if (List *seen = NIL; citus::is_loaded() && has_adapted_using(as_node(query)) &&
                               reads_citus_table(as_node(query), seen))
        refuse_adapted_using(query, "a query of Citus tables");
}

void refuse_adapted_using(Query *query, const char *subject) {
    if (has_adapted_using(as_node(query)))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("%s cannot join floats or structs with USING in dialect \"bigquery\"", subject),
                errhint("Write the condition with ON."));
}

} // namespace feature_ext::dialect
