// WINDOW w AS (UNION a, b PARTITION BY ...): rows of other sources feed the frames, but give no output.
//
// The first table of FROM becomes a UNION ALL of itself and every window's sources, with a hidden column that
// numbers them. A window keeps other windows' sources apart by its partition, and breaks ties by that number.
// A QUALIFY keeps the primary rows, and FeatureWindow computes no result for the others.
#include "dialect/constructs/window_union.h"
#include "dialect/actions.h"
#include "dialect/constructs/hidden_stamp.h"
#include "dialect/constructs/openmldb_frame.h"
#include "dialect/constructs/qualify.h"
#include "dialect/deferred.h"
#include "dialect/markers.h"
#include "dialect/names/columns.h"
#include "dialect/own_parts.h"
#include "pg/names.h"

extern "C" {
#include <parser/parsetree.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = "WINDOW UNION";
constexpr const char *source_column = "feature_ext.source";
constexpr int primary_source = 0;

const FuncCall *union_marker_of(const WindowDef *window) {
    const FuncCall *marker = window->partitionClause == NIL
                                 ? nullptr
                                 : as_marker_call(nth<Node>(window->partitionClause, 0), construct);
    // In text that makes no sense, another rule's brackets may have crossed those of a source.
    const auto is_subquery = [](const Node *source) { return IsA(source, SubLink); };
    return marker != nullptr && std::ranges::all_of(each<Node>(marker->args), is_subquery) ? marker : nullptr;
}

Node *source_number() {
    return column_reference(list_of(makeString(pstrdup(source_column))));
}

Node *source_is(const char *comparison, int number) {
    return builtin_operator(comparison, source_number(), integer_constant(number), -1);
}

Node *joined_by(BoolExprType how, Node *left, Node *right) {
    return as_node(makeBoolExpr(how, list_of(left, right), -1));
}

List *visible_names(const ParseState *state) {
    List *names = NIL;
    for (const ParseNamespaceItem *table : each<ParseNamespaceItem>(state->p_namespace)) {
        for_each_column(table, [&](char *name, const ParseNamespaceColumn &column) {
            if (table->p_cols_visible && !column.p_dontexpand)
                names = lappend(names, makeString(name));
        });
    }
    return names;
}

// UNION ALL would match columns by position alone. `node` is a list of a cell for the primary's names, which
// its branch fills, and the source's location.
Node *compare_columns(Statement &statement, ParseState *state, Node *node) {
    auto *primary = nth<ResTarget>(castNode(List, node), 0);
    const int location = intVal(lsecond(castNode(List, node)));
    List *names = visible_names(state);
    if (location < 0) {
        primary->indirection = names;
        return nullptr;
    }
    const List *wanted = primary->indirection;
    const char *hint = "A source needs the columns of the first table of FROM, in the same order. Pad with "
                       "constants or CAST(NULL AS type).";
    if (list_length(names) != list_length(wanted))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("a source of WINDOW UNION needs %d columns, but has %d", list_length(wanted),
                       list_length(names)),
                errhint("%s", hint), statement.position(location));
    for (int at = 0; at < list_length(names); at++) {
        if (!same_name(strVal(list_nth(names, at)), strVal(list_nth(wanted, at))))
            ereport(
                ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("column %d of a source of WINDOW UNION is \"%s\", but the primary table's is \"%s\"",
                       at + 1, strVal(list_nth(names, at)), strVal(list_nth(wanted, at))),
                errhint("%s", hint), statement.position(location));
    }
    return nullptr;
}

Node *hide_source_column(Statement & /*statement*/, ParseState *state, Node * /*node*/) {
    for (const ParseNamespaceItem *table : each<ParseNamespaceItem>(state->p_namespace)) {
        for_each_column(table, [](const char *name, ParseNamespaceColumn &column) {
            column.p_dontexpand = column.p_dontexpand || strcmp(name, source_column) == 0;
        });
    }
    return nullptr;
}

const char *name_of_table(const Node *item) {
    const Alias *alias = nullptr;
    if (IsA(item, RangeTableSample))
        return name_of_table(reinterpret_cast<const RangeTableSample *>(item)->relation);
    if (IsA(item, RangeVar)) {
        const auto *table = reinterpret_cast<const RangeVar *>(item);
        return table->alias != nullptr ? table->alias->aliasname : table->relname;
    }
    if (IsA(item, RangeSubselect))
        alias = reinterpret_cast<const RangeSubselect *>(item)->alias;
    else if (IsA(item, RangeFunction))
        alias = reinterpret_cast<const RangeFunction *>(item)->alias;
    return alias != nullptr ? alias->aliasname : "unnamed_subquery_primary";
}

class Lowering {
public:
    Lowering(Statement &statement, SelectStmt *select) : statement_(statement), select_(select) {}

    void apply(std::span<WindowDef *const> windows) {
        Node **first_table = slot_of_first_table();
        auto *primary = makeNode(SelectStmt);
        primary->targetList = list_of(make_target(column_reference(list_of(makeNode(A_Star))), nullptr));
        hide_stamps(statement_, primary->targetList);
        primary->fromClause = list_of(*first_table);
        all_rows_ = numbered(primary, primary_source, -1);

        Vector<Numbers> numbers;
        for (WindowDef *window : windows)
            numbers.push_back(take_sources(window));
        for (size_t at = 0; at < windows.size(); at++)
            restrict_window(windows[at], numbers[at]);

        auto *table = makeNode(RangeSubselect);
        table->subquery = as_node(all_rows_);
        table->alias = makeAlias(name_of_table(*first_table), NIL);
        *first_table = as_node(table);

        if (select_->whereClause != nullptr)
            select_->whereClause = joined_by(OR_EXPR, source_is("<>", primary_source), select_->whereClause);
        select_->targetList =
            lcons(deferred_step(statement_, hide_source_column, source_number()), select_->targetList);
        add_qualify_condition(select_, source_is("=", primary_source));
    }

private:
    // The range of numbers that one window's sources have.
    struct Numbers {
        int first = 1;
        int last = 0;
        const List *sources = NIL;
    };

    Node **slot_of_first_table() const {
        Node **slot = reinterpret_cast<Node **>(&linitial(select_->fromClause));
        while (IsA(*slot, JoinExpr))
            slot = &castNode(JoinExpr, *slot)->larg;
        return slot;
    }

    SelectStmt *numbered(SelectStmt *branch, int number, int location) {
        Node *check = as_node(list_of(primary_names_, makeInteger(location)));
        branch->targetList = lappend(branch->targetList, deferred_step(statement_, compare_columns, check));
        branch->targetList =
            lappend(branch->targetList, make_target(integer_constant(number), source_column));
        return branch;
    }

    Numbers take_sources(WindowDef *window) {
        const FuncCall *marker = union_marker_of(window);
        if (marker == nullptr)
            return {};
        window->partitionClause = list_delete_first(window->partitionClause);
        const auto same = std::ranges::find_if(
            read_, [&](const Numbers &earlier) { return equal(earlier.sources, marker->args); });
        if (same != read_.end())
            return *same;

        Numbers numbers{last_number_ + 1, 0, marker->args};
        for (const SubLink *source : each<SubLink>(marker->args)) {
            auto *both = makeNode(SelectStmt);
            both->op = SETOP_UNION;
            both->all = true;
            both->larg = all_rows_;
            both->rarg = make<SelectStmt>(*castNode(SelectStmt, source->subselect));
            both->rarg->targetList = list_copy(both->rarg->targetList);
            numbered(both->rarg, ++last_number_, std::max(source->location, 0));
            all_rows_ = both;
        }
        numbers.last = last_number_;
        return read_.emplace_back(numbers);
    }

    void restrict_window(WindowDef *window, Numbers numbers) const {
        if (window->refname != nullptr)
            return;
        Node *is_primary = source_is("=", primary_source);
        if (numbers.first > 1 || numbers.last < last_number_) {
            Node *is_listed =
                joined_by(AND_EXPR, source_is(">=", numbers.first), source_is("<=", numbers.last));
            Node *is_seen = numbers.sources == NIL ? is_primary : joined_by(OR_EXPR, is_primary, is_listed);
            window->partitionClause = lappend(window->partitionClause, is_seen);
        }
        const std::optional<kernels::OpenmldbFrame> frame = openmldb_frame_of(window);
        if (numbers.sources == NIL || !frame)
            return;
        if (frame->excludes_primary_rows)
            nth<SortBy>(window->orderClause, 0)->node = is_primary;
        // At one time, a later source comes before an earlier one, and primary rows come last.
        SortBy *tie = make_sort_key(source_number());
        tie->sortby_dir = SORTBY_DESC;
        window->orderClause = lappend(window->orderClause, tie);
    }

    Statement &statement_;
    SelectStmt *select_;
    SelectStmt *all_rows_ = nullptr;
    ResTarget *primary_names_ = make_target(nullptr, nullptr);
    Vector<Numbers> read_;
    int last_number_ = primary_source;
};

} // namespace

// The sources become subqueries in a marker, which is the window's first partition key.
void mark_window_union(Tokens &tokens, int at) {
    if (!opens_window_definition(tokens, at - 1))
        return;
    const int frame = start_of_frame(tokens, at - 1);
    const auto ends_sources = [&](int token) {
        return token >= frame || (tokens[token].is_any({"partition", "order"}) && tokens[token + 1].is("by"));
    };
    tokens.replace(at, psprintf("PARTITION BY %s(", quoted_marker(construct)));
    int end = at;
    do {
        const int first = end + 1;
        for (end = first; !ends_sources(end) && !tokens[end].is(",");)
            end = tokens.after(end);
        if (end == first)
            tokens.fail(first, "UNION in a window needs a table or subquery",
                        "Write (UNION source, ... PARTITION BY ... ORDER BY ... frame).");
        const bool lacks_alias = tokens[first].is("(") && tokens.after(first) == end;
        tokens.insert_before(first, "(SELECT * FROM");
        tokens.insert_before(end, lacks_alias ? "\nAS source)" : "\n)");
    } while (!ends_sources(end));
    tokens.insert_before(end, ")");
    if (tokens[end].is("partition"))
        tokens.replace(end, end + 1, ",");
}

void lower_window_union(Statement &statement, Node *node) {
    auto *select = castNode(SelectStmt, node);
    if (statement.source.edits().empty() || select->fromClause == NIL)
        return;
    Vector<WindowDef *> windows;
    for_each_own_part(select, [&](Node *part) {
        // OVER w only names a window, and a marker window is no window at all.
        auto *window = reinterpret_cast<WindowDef *>(part);
        const bool is_defined = IsA(part, WindowDef) &&
                                (window->name == nullptr || (list_member_ptr(select->windowClause, window) &&
                                                             marked_construct(window->name) == nullptr));
        if (is_defined && std::ranges::count(windows, window) == 0)
            windows.push_back(window);
    });
    const auto with_union = std::ranges::find_if(windows, union_marker_of);
    if (with_union == windows.end())
        return;
    if (select->groupClause != NIL || select->havingClause != nullptr)
        ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR), errmsg("WINDOW UNION cannot be used with GROUP BY"),
                errhint("Group in a subquery."), statement.position((*with_union)->location));
    Lowering(statement, select).apply(windows);
}

bool has_window_union(const Query *query) {
    return std::ranges::any_of(each<RangeTblEntry>(query->rtable), [](const RangeTblEntry *table) {
        return list_member(table->eref->colnames, makeString(pstrdup(source_column)));
    });
}

bool is_source_key(const Query *query, const Node *key) {
    return !any_node(key, [query](Node *part) {
        if (!IsA(part, Var))
            return IsA(part, SubLink) || IsA(part, Aggref);
        const Var *column = castNode(Var, part);
        return column->varlevelsup > 0 || column->varattno <= 0 ||
               strcmp(get_rte_attribute_name(rt_fetch(column->varno, query->rtable), column->varattno),
                      source_column) != 0;
    });
}

} // namespace feature_ext::dialect
