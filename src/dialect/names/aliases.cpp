// The select list's aliases in ORDER BY, GROUP BY, DISTINCT ON, HAVING and the dialect's own clauses: in any
// case, and inside expressions. A column of the same name wins wherever PostgreSQL would take it.
#include "dialect/deferred.h"
#include "dialect/markers.h"
#include "dialect/names/spelling.h"
#include "dialect/rules.h"

extern "C" {
#include <optimizer/optimizer.h>
}

namespace feature_ext::dialect {
namespace {

// Whether a use of an alias reads the value that the select list computes, or computes another.
enum class Use { shares_value, computes_again };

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
            return in_item(item);
        const SpellingChoice choice = choice_for(name);
        if (!choice.is_exact() && !statement_.switches->names_ignore_case)
            return in_item(item);
        auto *reference = castNode(ColumnRef, item);
        if (const char *spelling = choice.choose(statement_, reference->location))
            linitial(reference->fields) = makeString(pstrdup(spelling));
        if (is_column_beside_field(bare_name(item))) {
            in_item(item);
            replace_expression(statement_, item, copy_node(item));
        }
    }

    // PostgreSQL matches a whole item of ORDER BY or GROUP BY with the select list.
    void in_item(Node *item) {
        in_expression(item, bare_name(item) != nullptr ? Use::shares_value : Use::computes_again);
    }

    void in_expression(Node *node, Use use) {
        if (node == nullptr || IsA(node, SelectStmt))
            return;
        check_stack_depth();
        if (Node *content = deferred_content(node))
            return in_expression(content, use);
        if (!IsA(node, ColumnRef))
            return for_each_raw_child(node, [&](Node *child) { in_expression(child, use); });

        const auto *reference = castNode(ColumnRef, node);
        if (!IsA(linitial(reference->fields), String))
            return;
        if (Output *output = only_output_named(strVal(linitial(reference->fields))))
            statement_.aliases[reference->location] = meaning_of(*output, use, reference->location);
    }

private:
    struct Output {
        const char *name;
        const ResTarget *target;
        Node *copy = nullptr;
        bool repeats_another = false; // which PostgreSQL would match in its place
    };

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
        const auto matches = [&](const Output &output) {
            return is_exact ? strcmp(output.name, name) == 0 : same_name(output.name, name);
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

void find_aliases(Statement &statement, Node *node) {
    const auto *select = castNode(SelectStmt, node);
    if (select->targetList == NIL ||
        (select->sortClause == NIL && select->distinctClause == NIL && select->groupClause == NIL &&
         select->havingClause == nullptr && select->windowClause == NIL))
        return;
    Aliases aliases(statement, select);
    for (const SortBy *item : each<SortBy>(select->sortClause))
        aliases.in_sort_item(item->node);
    for (Node *item : each<Node>(select->distinctClause))
        aliases.in_sort_item(item);
    for (Node *item : each<Node>(select->groupClause))
        aliases.in_item(item);
    aliases.in_expression(select->havingClause, Use::computes_again);
    for (WindowDef *window : each<WindowDef>(select->windowClause)) {
        if (marked_construct(window->name) != nullptr)
            aliases.in_expression(as_node(window), Use::shares_value);
    }
}

const Registered<TreeRule> rule({.node = T_SelectStmt, .sees_result = true, .apply = find_aliases});

} // namespace
} // namespace feature_ext::dialect
