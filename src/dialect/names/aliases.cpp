// The select list's aliases in ORDER BY, GROUP BY, DISTINCT ON, HAVING and the dialect's own clauses: in any
// case, and inside expressions. Under `on`, a column of the same name wins wherever PostgreSQL would take it.
// Spark and BigQuery each have their own rules for that, and Spark has aliases in the select list itself.
#include "dialect/actions.h"
#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "dialect/names/group_by_all.h"
#include "dialect/names/spelling.h"
#include "dialect/own_parts.h"

extern "C" {
#include <optimizer/optimizer.h>
}

namespace feature_ext::dialect {
namespace {

// Whether a use of an alias reads the value that the select list computes, or computes another.
enum class Use { shares_value, computes_again };

using WinningColumn = Statement::AliasUse::WinningColumn;

// The context of a name, which decides whether it means an alias or a column.
struct NameContext {
    Use use;
    WinningColumn yields_to = WinningColumn::any_column;
    bool bars_aggregates = false; // an alias that has one cannot be meant, if there is a column
    bool bars_windows = false;
    const List *keys = NIL; // expressions of GROUP BY, inside which a column wins
};

bool is_window_call(const Node *node) {
    return IsA(node, FuncCall) && reinterpret_cast<const FuncCall *>(node)->over != nullptr;
}

bool is_aggregate_call(const Node *node) {
    return IsA(node, FuncCall) && !is_window_call(node) &&
           kind_of_call(reinterpret_cast<const FuncCall *>(node)) == CallKind::aggregate;
}

bool has_part(Node *expression, bool (*test)(const Node *)) {
    bool found = false;
    descend_expression(expression, [&](Node *part) { return !(found = found || test(part)); });
    return found;
}

// GROUP BY t.c and GROUP BY c are the same key.
bool is_key(const Node *node, const List *keys) {
    return std::ranges::any_of(each<Node>(keys), [&](Node *key) {
        Node *last = IsA(key, ColumnRef) && deferred_content(key) == nullptr
                         ? as_node(llast(castNode(ColumnRef, key)->fields))
                         : key;
        return equal(node, key) || (IsA(last, String) && same_name(bare_name(node), strVal(last)));
    });
}

Node *analyse_unless_volatile(Statement &statement, ParseState *state, Node *node) {
    const auto *target = castNode(ResTarget, node);
    Node *value = analyse_expression(state, target->val);
    if (contain_volatile_functions(value))
        ereport(
            ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("alias \"%s\" cannot be used here, since its volatile expression would be computed again",
                   target->name),
            errhint("Compute it in a subquery."), statement.position(target->location));
    return value;
}

// Whether part of a FROM clause goes by this name.
bool names_table(Node *node, const char *name) {
    if (node == nullptr || IsA(node, SelectStmt))
        return false;
    if (IsA(node, Alias))
        return same_name(castNode(Alias, node)->aliasname, name);
    if (IsA(node, RangeVar) && castNode(RangeVar, node)->alias == nullptr)
        return same_name(castNode(RangeVar, node)->relname, name);
    bool found = false;
    for_each_raw_child(node, [&](Node *child) { found = found || names_table(child, name); });
    return found;
}

class Aliases {
public:
    Aliases(Statement &statement, const SelectStmt *select) : statement_(statement), select_(select) {
        for (ResTarget *target : each<ResTarget>(select->targetList)) {
            if (is_star(target->val))
                has_bare_star_ = has_bare_star_ || list_length(castNode(ColumnRef, target->val)->fields) == 1;
            else
                outputs_.push_back({output_name(target), target});
        }
    }

    // An item that is one name means an output column first, in ORDER BY and DISTINCT ON.
    void in_sort_item(Node *item) {
        const char *name = bare_name(item);
        if (name == nullptr)
            return in_expression(item, {Use::computes_again, preference()});
        const SpellingChoice choice = choice_for(name);
        if (!choice.is_exact() && !statement_.switches->names_ignore_case)
            return in_item(item);
        auto *reference = castNode(ColumnRef, item);
        if (const char *spelling = choice.choose(statement_, reference->location))
            linitial(reference->fields) = makeString(pstrdup(spelling));
        const bool has_namesake = std::ranges::any_of(outputs_, [&](const Output &output) {
            return statement_.switches->names_ignore_case && same_name(output.name, name) &&
                   !has_alias(output);
        });
        const bool is_column = is_column_beside_field(bare_name(item));
        if (is_column || has_namesake) {
            in_expression(item,
                          {Use::shares_value, is_column ? WinningColumn::any_column : WinningColumn::none});
            hide_name(item);
        }
    }

    // BigQuery takes the alias for a key that is one name.
    void in_group_item(Node *item) {
        check_stack_depth();
        if (IsA(item, GroupingSet)) {
            for (Node *key : each<Node>(castNode(GroupingSet, item)->content))
                in_group_item(key);
        } else if (const char *name = bare_name(item);
                   name != nullptr && statement_.switches->bigquery_syntax) {
            in_expression(item, {Use::shares_value, WinningColumn::none, true, true});
            if (const Output *output = only_output_named(name); output != nullptr && has_alias(*output))
                hide_name(item);
        } else {
            in_item(item);
        }
    }

    // Spark takes the column where that is valid, and else the alias.
    void in_having(Node *condition) {
        List *keys = NIL;
        for (Node *item : each<Node>(statement_.switches->spark_syntax ? select_->groupClause : NIL))
            keys = add_keys(keys, item);
        in_expression(condition, {Use::computes_again, preference(), false, true, keys});
    }

    // Spark lets a target use the aliases before it.
    void in_select_list() {
        Vector<Output> all = std::exchange(outputs_, {});
        for (const Output &output : all) {
            if (!outputs_.empty())
                in_expression(output.target->val, {Use::computes_again, WinningColumn::own_column});
            if (output.target->name != nullptr)
                outputs_.push_back(output);
        }
        outputs_ = std::move(all);
    }

    WinningColumn preference() const {
        return statement_.switches->spark_syntax || statement_.switches->bigquery_syntax
                   ? WinningColumn::none
                   : WinningColumn::any_column;
    }

    // PostgreSQL matches a whole item of ORDER BY or GROUP BY with the select list.
    void in_item(Node *item) {
        in_expression(item, {bare_name(item) != nullptr ? Use::shares_value : Use::computes_again});
    }

    void in_expression(Node *node, NameContext context) {
        if (node == nullptr || IsA(node, SelectStmt))
            return;
        check_stack_depth();
        if (context.yields_to == WinningColumn::none) {
            const bool is_aggregate = is_aggregate_call(node);
            context.bars_aggregates = context.bars_aggregates || is_aggregate;
            context.bars_windows = context.bars_windows || is_aggregate || is_window_call(node);
            if ((is_aggregate && statement_.switches->spark_syntax) || is_key(node, context.keys))
                context.yields_to = WinningColumn::any_column;
        }
        if (Node *content = deferred_content(node))
            return in_expression(content, context);
        if (!IsA(node, ColumnRef))
            return for_each_raw_child(node, [&](Node *child) { in_expression(child, context); });
        const auto *reference = castNode(ColumnRef, node);
        if (!IsA(linitial(reference->fields), String) || reference->location < 0)
            return;
        if (Output *output = only_output_named(strVal(linitial(reference->fields))))
            statement_.aliases[reference->location] = {meaning_of(*output, context.use, reference->location),
                                                       winning_column(*output, context, reference)};
    }

private:
    struct Output {
        const char *name;
        const ResTarget *target;
        Node *copy = nullptr;
        bool repeats_another = false; // which PostgreSQL would match in its place
    };

    // PostgreSQL also names a column after its function, or after what it casts.
    bool has_alias(const Output &output) const {
        Node *value = output.target->val;
        const Node *content = deferred_content(value);
        const Node *written = content != nullptr ? content : value;
        return output.target->name != nullptr || IsA(written, ColumnRef) ||
               (IsA(written, A_Indirection) &&
                IsA(llast(reinterpret_cast<const A_Indirection *>(written)->indirection), String)) ||
               (IsA(written, TypeCast) && statement_.switches->spark_syntax);
    }

    WinningColumn winning_column(const Output &output, const NameContext &context,
                                 const ColumnRef *reference) const {
        if (context.yields_to != WinningColumn::none)
            return context.yields_to;
        const bool is_meant =
            (list_length(reference->fields) == 1 ? has_alias(output) : output.target->name != nullptr) &&
            !(context.bars_aggregates && has_part(output.target->val, is_aggregate_call)) &&
            !(context.bars_windows && has_part(output.target->val, is_window_call));
        return is_meant ? WinningColumn::none : WinningColumn::any_column;
    }

    // Keeps PostgreSQL from looking up by itself an item that is one name.
    void hide_name(Node *item) { replace_expression(statement_, item, copy_node(item)); }

    // A key may be given by its position or alias.
    List *add_keys(List *keys, Node *item) {
        check_stack_depth();
        if (IsA(item, GroupingSet)) {
            for (Node *key : each<Node>(castNode(GroupingSet, item)->content))
                keys = add_keys(keys, key);
            return keys;
        }
        if (const auto *number = reinterpret_cast<const A_Const *>(item);
            IsA(item, A_Const) && !number->isnull && IsA(&number->val, Integer)) {
            const int position = number->val.ival.ival;
            return position >= 1 && std::cmp_less_equal(position, outputs_.size())
                       ? lappend(keys, outputs_[position - 1].target->val)
                       : keys;
        }
        const Output *output = bare_name(item) != nullptr ? only_output_named(bare_name(item)) : nullptr;
        return lappend(output != nullptr ? lappend(keys, output->target->val) : keys, item);
    }

    Node *meaning_of(Output &output, Use use, int location) {
        // Analysis changes a raw subquery, so this must be copied first.
        if (output.copy == nullptr) {
            output.copy = copy_node(output.target->val);
            output.repeats_another = std::any_of(outputs_.data(), &output, [&](const Output &earlier) {
                return equal(earlier.target->val, output.copy);
            });
        }
        if (use == Use::shares_value && !output.repeats_another)
            return output.copy;
        ResTarget *target = make_target(output.copy, output.name);
        target->location = location;
        return deferred(statement_, analyse_unless_volatile, as_node(target));
    }

    SpellingChoice choice_for(const char *name) const {
        SpellingChoice choice(name);
        for (const Output &output : outputs_)
            choice.offer(output.name);
        return choice;
    }

    Output *only_output_named(const char *name) {
        const bool is_exact = choice_for(name).is_exact();
        const auto has_name = [&](const Output &output) {
            return is_exact ? strcmp(output.name, name) == 0 : same_name(output.name, name);
        };
        const bool wants_alias = statement_.switches->names_ignore_case &&
                                 std::ranges::any_of(outputs_, [&](const Output &output) {
                                     return has_name(output) && has_alias(output);
                                 });
        const auto matches = [&](const Output &output) {
            return has_name(output) && (!wants_alias || has_alias(output));
        };
        return std::ranges::count_if(outputs_, matches) == 1 ? &*std::ranges::find_if(outputs_, matches)
                                                             : nullptr;
    }

    // In SELECT timestamp, touch.timestamp ... ORDER BY timestamp, the name means the column.
    bool is_column_beside_field(std::string_view name) const {
        // Under `on`, PostgreSQL may accept the statement if the star has no such column.
        bool has_column = has_bare_star_ && statement_.switches->names_ignore_case;
        bool has_field = false;
        for (const Output &output : outputs_) {
            if (output.name != name)
                continue;
            if (output.target->name != nullptr || !IsA(output.target->val, ColumnRef))
                return false;
            const List *names = castNode(ColumnRef, output.target->val)->fields;
            if (list_length(names) == 1)
                has_column = true;
            else if (list_length(names) > 2 || !IsA(linitial(names), String) ||
                     !is_table(strVal(linitial(names))))
                has_field = true;
        }
        return has_column && has_field;
    }

    bool is_table(const char *name) const { return names_table(as_node(select_->fromClause), name); }

    Statement &statement_;
    const SelectStmt *select_;
    Vector<Output> outputs_;
    bool has_bare_star_ = false;
};

} // namespace

void find_aliases(Statement &statement, Node *node) {
    auto *select = castNode(SelectStmt, node);
    const bool has_clause = select->sortClause != NIL || select->distinctClause != NIL ||
                            select->groupClause != NIL || select->havingClause != nullptr ||
                            select->windowClause != NIL;
    if (select->targetList == NIL || (!has_clause && !statement.switches->spark_syntax))
        return;
    Aliases aliases(statement, select);
    if (statement.switches->spark_syntax)
        aliases.in_select_list();
    for (const SortBy *item : each<SortBy>(select->sortClause))
        aliases.in_sort_item(item->node);
    for (Node *item : each<Node>(select->distinctClause))
        aliases.in_sort_item(item);
    aliases.in_having(select->havingClause);
    for (Node *item : each<Node>(select->groupClause))
        aliases.in_group_item(item);
    for (WindowDef *window : each<WindowDef>(select->windowClause)) {
        const bool prefers_alias =
            statement.switches->bigquery_syntax && is_marker_name(window->name, "QUALIFY");
        if (marked_construct(window->name) != nullptr)
            aliases.in_expression(
                as_node(window),
                {Use::shares_value, prefers_alias ? WinningColumn::none : WinningColumn::any_column});
    }
    expand_group_by_all(statement, select);
}

} // namespace feature_ext::dialect
