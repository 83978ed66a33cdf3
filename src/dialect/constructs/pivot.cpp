// BigQuery's table PIVOT (aggregate [AS a], ... FOR key IN (value [AS v], ...)). It becomes a subquery with a
// filtered aggregate for each value, which groups by the table's columns that the clause does not mention.
#include "dialect/actions.h"
#include "dialect/calls/arguments.h"
#include "dialect/markers.h"
#include "dialect/names/raw_columns.h"
#include "dialect/names/spelling.h"
#include "dialect/tokens.h"

extern "C" {
#include <access/htup_details.h>
#include <parser/scansup.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = "PIVOT";

class Pivot {
public:
    Pivot(Statement &statement, const FuncCall *marker, Node *table)
        : statement_(statement), marker_(marker), table_(table) {}

    SelectStmt *select(std::span<ResTarget *const> aggregates, std::span<ResTarget *const> values) const {
        if (list_length(marker_->args) != 1)
            refuse("takes one expression after FOR");
        SelectStmt *select = make_select(NIL, list_of(table_));
        for (String *name : each<String>(other_columns(aggregates))) {
            select->targetList =
                lappend(select->targetList, make_target(column_reference(list_of(name)), nullptr));
            select->groupClause =
                lappend(select->groupClause, integer_constant(list_length(select->targetList)));
        }
        for (const ResTarget *value : values) {
            for (const ResTarget *aggregate : aggregates) {
                if (aggregate->name == nullptr && aggregates.size() > 1)
                    refuse("needs an alias for each of several aggregates");
                select->targetList =
                    lappend(select->targetList,
                            make_target(filtered(aggregate->val, value->val), column_name(aggregate, value)));
                if (list_length(select->targetList) > MaxTupleAttributeNumber)
                    refuse("makes too many columns");
            }
        }
        return select;
    }

private:
    [[noreturn]] void refuse(const char *reason, const char *hint = nullptr) const {
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("PIVOT %s", reason),
                hint != nullptr ? errhint("%s", hint) : 0, statement_.position(marker_->location));
        pg_unreachable();
    }

    const char *table_name() const {
        const Alias *alias = *alias_of(table_);
        return alias != nullptr        ? alias->aliasname
               : IsA(table_, RangeVar) ? castNode(RangeVar, table_)->relname
                                       : "";
    }

    List *other_columns(std::span<ResTarget *const> aggregates) const {
        const RawColumns columns = without_hidden(columns_of_item(table_, *statement_.scope));
        if (alias_of(table_) == nullptr || !columns.is_complete || !columns.is_in_order ||
            std::ranges::any_of(each<String>(columns.names),
                                [](const String *name) { return marked_construct(name->sval) != nullptr; }))
            refuse("cannot tell the columns of its table", "Put before it a subquery that lists them.");
        List *others = columns.names;
        const auto remove_mentioned = [&](Node *part, const WithScope &) {
            if (IsA(part, SubLink) ||
                (IsA(part, FuncCall) && list_length(castNode(FuncCall, part)->args) > 1 &&
                 date_part_of(as_node(llast(castNode(FuncCall, part)->args))) != nullptr))
                refuse("cannot hold a subquery or a date part", "Compute the value in the table before it.");
            if (!IsA(part, ColumnRef) || is_star(part))
                return;
            const auto path = each<String>(castNode(ColumnRef, part)->fields);
            const char *name = path[path.size() > 1 && same_name(path[0]->sval, table_name()) ? 1 : 0]->sval;
            for (String *column : each<String>(list_copy(others)))
                others = same_name(column->sval, name) ? list_delete_ptr(others, column) : others;
        };
        walk(as_node(marker_->args), remove_mentioned);
        for (const ResTarget *aggregate : aggregates)
            walk(aggregate->val, remove_mentioned);
        return others;
    }

    Node *filtered(const Node *aggregate, const Node *value) const {
        auto *call = reinterpret_cast<FuncCall *>(copy_node(aggregate));
        if (!IsA(call, FuncCall) || call->agg_filter != nullptr || call->over != nullptr)
            refuse("takes calls of aggregates before FOR");
        call->agg_filter =
            as_node(makeSimpleA_Expr(AEXPR_NOT_DISTINCT, pstrdup("="), copy_node(nth<Node>(marker_->args, 0)),
                                     copy_node(value), marker_->location));
        return as_node(call);
    }

    const char *alias_as_typed(const ResTarget *target) const {
        return TypedNames(statement_.source, target->location).next(target->name);
    }

    const char *name_of(const ResTarget *value, bool has_prefix) const {
        const auto *constant = reinterpret_cast<const A_Const *>(value->val);
        if (value->name != nullptr)
            return alias_as_typed(value);
        if (const char *text = string_in(value->val); text != nullptr && *text != '\0')
            return text;
        if (IsA(constant, A_Const) && constant->isnull)
            return "NULL";
        if (IsA(constant, A_Const) && IsA(&constant->val, Boolean))
            return constant->val.boolval.boolval ? "TRUE" : "FALSE";
        if (!IsA(constant, A_Const) || !IsA(&constant->val, Integer))
            refuse("needs an alias for each value that is no string, integer, boolean or NULL");
        const int number = constant->val.ival.ival;
        return psprintf("%s%d", number < 0 ? "minus_" : has_prefix ? "" : "_", std::abs(number));
    }

    const char *column_name(const ResTarget *aggregate, const ResTarget *value) const {
        char *name = aggregate->name != nullptr
                         ? psprintf("%s_%s", alias_as_typed(aggregate), name_of(value, true))
                         : pstrdup(name_of(value, false));
        truncate_identifier(name, static_cast<int>(strlen(name)), false);
        return name;
    }

    Statement &statement_;
    const FuncCall *marker_;
    Node *table_;
};

} // namespace

// The table is joined to a subquery. It selects the aggregates, a marker that holds the key, and the values.
void mark_pivot(Tokens &tokens, int at) {
    const int close = tokens.partner(at + 1);
    if (tokens.clause(at) != Clause::from || !tokens[at + 1].is("(") || !tokens[close - 1].is(")"))
        return;
    const int in = tokens.partner(close - 1) - 1;
    int key = at + 2;
    while (key < in && !tokens[key].is("for"))
        key = tokens.after(key);
    if (key >= in || !tokens[in].is("in"))
        return;
    tokens.replace(at, at + 1, "CROSS JOIN (SELECT");
    tokens.replace(key, psprintf(", %s(", quoted_marker(construct)));
    tokens.replace(in, in + 1, "),");
    tokens.replace(close - 1, "");
    if (!tokens[close + 1].is("as") && !tokens.is_table_alias(close + 1))
        tokens.insert_after(close, psprintf("AS pivot_%d", at));
}

void lower_pivot(Statement &statement, Node *node) {
    auto *join = castNode(JoinExpr, node);
    auto *clause = reinterpret_cast<RangeSubselect *>(join->rarg);
    if (!IsA(clause, RangeSubselect) || !IsA(clause->subquery, SelectStmt))
        return;
    const auto targets = each<ResTarget>(castNode(SelectStmt, clause->subquery)->targetList);
    const auto key = std::ranges::find_if(
        targets, [](const ResTarget *target) { return as_marker_call(target->val, construct) != nullptr; });
    if (key == targets.end())
        return;
    const Pivot pivot(statement, castNode(FuncCall, (*key)->val), join->larg);
    clause->subquery = as_node(pivot.select({targets.begin(), key}, {key + 1, targets.end()}));
    overwrite_node(join, clause);
}

} // namespace feature_ext::dialect
