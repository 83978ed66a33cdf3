#include "journeys/plan/conditions.h"

#include "pg/query_reading.h"

extern "C" {
#include <access/transam.h>
#include <nodes/makefuncs.h>
#include <optimizer/optimizer.h>
#include <rewrite/rewriteManip.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::journeys {
namespace {

// Whether the value is the same for all of the query's rows, and may be computed further down.
bool may_move(Node *value) {
    // The value may move into a WITH query, which must not read a later one.
    return !reads_with_query(value) && !contain_vars_of_level(value, 0) && !contain_volatile_functions(value);
}

class ConditionCollector {
public:
    ConditionCollector(int rt_index, ColumnConditions &found) : rt_index_(rt_index), found_(found) {}

    // Returns whether the entry is in this part of the FROM clause, and is never null-extended there.
    bool visit(Node *from) {
        check_stack_depth();
        if (IsA(from, RangeTblRef))
            return castNode(RangeTblRef, from)->rtindex == rt_index_;
        if (IsA(from, FromExpr)) {
            auto *list = castNode(FromExpr, from);
            const bool has_entry =
                std::ranges::any_of(each<Node>(list->fromlist), [this](Node *part) { return visit(part); });
            if (has_entry)
                add_conjuncts(&list->quals);
            return has_entry;
        }
        auto *join = castNode(JoinExpr, from);
        const bool is_left = visit(join->larg);
        if (!is_left && !visit(join->rarg))
            return false;
        const JoinType keeps_entry = is_left ? JOIN_LEFT : JOIN_RIGHT;
        if (join->jointype != keeps_entry && join->jointype != JOIN_FULL)
            add_conjuncts(&join->quals);
        return join->jointype == JOIN_INNER || join->jointype == keeps_entry;
    }

private:
    void add_conjuncts(Node **clause_slot) {
        check_stack_depth();
        Node *clause = *clause_slot;
        if (clause == nullptr)
            return;
        if (is_andclause(clause)) {
            List *parts = castNode(BoolExpr, clause)->args;
            for (int part = 0; part < list_length(parts); ++part)
                add_conjuncts(reinterpret_cast<Node **>(&lfirst(list_nth_cell(parts, part))));
        } else if (IsA(clause, NullTest)) {
            const NullTest *test = castNode(NullTest, clause);
            if (const int column = column_of(as_node(test->arg), rt_index_);
                column > 0 && test->nulltesttype == IS_NOT_NULL)
                found_.push_back({clause_slot, column, {}});
        } else if (IsA(clause, OpExpr) && list_length(castNode(OpExpr, clause)->args) == 2) {
            const OpExpr *call = castNode(OpExpr, clause);
            add(clause_slot, nth<Node>(call->args, 0),
                {call->opno, call->inputcollid, nth<Node>(call->args, 1)});
            add(clause_slot, nth<Node>(call->args, 1),
                {get_commutator(call->opno), call->inputcollid, nth<Node>(call->args, 0)});
        } else if (IsA(clause, ScalarArrayOpExpr) && castNode(ScalarArrayOpExpr, clause)->useOr) {
            const ScalarArrayOpExpr *any = castNode(ScalarArrayOpExpr, clause);
            add(clause_slot, nth<Node>(any->args, 0),
                {any->opno, any->inputcollid, nth<Node>(any->args, 1), true});
        }
    }

    void add(Node **clause_slot, const Node *left, const ColumnTest &test) {
        const int column = column_of(left, rt_index_);
        if (column > 0 && OidIsValid(test.op) && test.op < FirstGenbkiObjectId && op_strict(test.op) &&
            may_move(test.value))
            found_.push_back(ColumnCondition{clause_slot, column, test}.passed_down(column));
    }

    int rt_index_;
    ColumnConditions &found_;
};

} // namespace

int column_of(const Node *node, int rt_index) {
    const auto *column = reinterpret_cast<const Var *>(node);
    const bool is_own = IsA(node, Var) && column->varlevelsup == 0 && column->varno == rt_index;
    return is_own ? std::max<int>(column->varattno, 0) : 0;
}

bool reads_with_query(Node *node) {
    bool found = false;
    for_each_query(node, [&](const Query *query) {
        found |= std::ranges::count(each<RangeTblEntry>(query->rtable), RTE_CTE, &RangeTblEntry::rtekind) > 0;
    });
    return found;
}

void ColumnCondition::remove() const {
    *clause_slot = makeBoolConst(true, false);
}

ColumnCondition ColumnCondition::passed_down(int inner_column) const {
    ColumnCondition inner{clause_slot, inner_column, test};
    inner.test.value = copy_node(test.value);
    IncrementVarSublevelsUp(inner.test.value, 1, 1);
    return inner;
}

bool passes_rows_through(const Query *query) {
    return query->setOperations == nullptr && !query->hasAggs && query->groupClause == NIL &&
           query->groupingSets == NIL && query->havingQual == nullptr && query->distinctClause == NIL &&
           !query->hasTargetSRFs && query->limitCount == nullptr && query->limitOffset == nullptr &&
           query->rowMarks == NIL;
}

ColumnConditions conditions_on(Query *query, int rt_index, std::span<const ColumnCondition> above) {
    ColumnConditions found;
    // In MERGE, what looks like WHERE is the condition of an outer join.
    if (query->commandType == CMD_MERGE || entry_of(query, rt_index)->security_barrier)
        return found;
    if (!ConditionCollector(rt_index, found).visit(as_node(query->jointree)) || query->hasWindowFuncs ||
        !passes_rows_through(query))
        return found;
    for (const ColumnCondition &condition : above) {
        if (const int column = column_of(output_of(query, condition.column), rt_index); column > 0)
            found.push_back(condition.passed_down(column));
    }
    return found;
}

} // namespace feature_ext::journeys
