#include "nodes/window/plan/tie_order.h"

#include "nodes/window/evaluate/batch_function.h"
#include "nodes/window/marked_frame.h"
#include "pg/citus.h"
#include "pg/query_reading.h"
#include "query/declared_position.h"
#include "query/last_match_order.h"
#include "query/markers.h"

extern "C" {
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::window {
namespace {

// Calls `visit(level)` on each query directly within another. Every statement comes through here, so this
// looks into expressions only if they have subqueries.
template <typename Visit>
void for_each_inner_level(const QueryLevel &level, const Visit &visit) {
    check_stack_depth();
    if (!level.query->hasSubLinks) {
        for (const CommonTableExpr *named : each<CommonTableExpr>(level.query->cteList))
            visit(QueryLevel{castNode(Query, named->ctequery), &level});
        for (const RangeTblEntry *entry : each<RangeTblEntry>(level.query->rtable)) {
            if (entry->rtekind == RTE_SUBQUERY)
                visit(QueryLevel{entry->subquery, &level});
        }
        return;
    }
    const auto descend = [&](const auto &self, Node *node) -> void {
        for_each_child(node, [&](Node *child) {
            if (IsA(child, Query))
                visit(QueryLevel{castNode(Query, child), &level});
            else
                self(self, child);
        });
    };
    descend(descend, as_node(level.query));
}

template <typename Test>
bool any_level(const QueryLevel &level, const Test &test) {
    bool found = test(level.query);
    for_each_inner_level(level, [&](const QueryLevel &inner) { found = found || any_level(inner, test); });
    return found;
}

template <typename Test>
bool any_call(const Query *query, const Test &test) {
    return query->hasWindowFuncs && any_node(query->targetList, [&](Node *node) {
               return IsA(node, WindowFunc) && test(castNode(WindowFunc, node));
           });
}

bool has_lowered_join(const Query *query) {
    return std::ranges::any_of(each<RangeTblEntry>(query->rtable), is_lowered_join);
}

bool may_have_ties(const Query *query) {
    return query->hasWindowFuncs || has_lowered_join(query);
}

bool needs_feature_window(const Query *query) {
    return std::ranges::any_of(each<WindowClause>(query->windowClause), marker_text) ||
           any_call(query, [](const WindowFunc *call) {
               return BatchFunction::maker_for(call) != nullptr || is_emit_call(as_node(call));
           });
}

// At this stage, a query has a declared position only if it reads a snapshot of a tracked table.
bool uses_extension(const Query *query) {
    return declares_position(query) || has_lowered_join(query) ||
           marker_arguments(query, "feature_view") != NIL ||
           std::ranges::any_of(each<WindowClause>(query->windowClause), marker_text) ||
           any_call(query, [](const WindowFunc *call) { return is_own_function(call->winfnoid); });
}

// Whether the aggregate is known to give the same for the same rows in any order, apart from rounding.
bool ignores_order(const WindowFunc *call) {
    if (!call->winagg || (call->winfnoid >= FirstNormalObjectId && !is_own_function(call->winfnoid)))
        return false;
    const std::string_view name = get_func_name(call->winfnoid);
    constexpr std::string_view stems[] = {"avg", "bool", "count", "distinct", "max", "min", "sum"};
    return std::ranges::count(stems, name.substr(0, name.find('_'))) > 0 && !name.ends_with("_by");
}

// Whether each frame has all or none of the rows that tie.
bool takes_all_ties(const WindowClause *window) {
    // Unlike RANGE, ROWS_RANGE leaves out the ties that follow the current row.
    if (const std::optional<OpenmldbFrame> marked = marked_frame(window))
        return marked->by_time && marked->max_size == OpenmldbFrame::endless && marked->excludes_current_time;
    constexpr int whole_partition =
        FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_END_UNBOUNDED_FOLLOWING;
    return (window->frameOptions & FRAMEOPTION_ROWS) == 0 ||
           (window->frameOptions & whole_partition) == whole_partition;
}

bool depends_on_ties(const Query *query) {
    return any_call(query, [query](const WindowFunc *call) {
        const auto windows = each<WindowClause>(query->windowClause);
        return window::depends_on_ties(call,
                                       *std::ranges::find(windows, call->winref, &WindowClause::winref));
    });
}

bool sorts_rows(const WindowClause *window) {
    return window->partitionClause != NIL || window->orderClause != NIL;
}

bool reads_citus_table(const Query *statement) {
    const List *relations = citus::is_installed() ? relations_read(statement) : NIL;
    for (int at = 0; at < list_length(relations); at++) {
        if (citus::manages_table(list_nth_oid(relations, at)))
            return true;
    }
    return false;
}

class TieOrder {
public:
    TieOrder(bool is_asked, bool is_enabled) : is_asked_(is_asked), is_enabled_(is_enabled) {}

    void add_to(const QueryLevel &level) {
        Query *query = level.query;
        for (const RangeTblEntry *entry : each<RangeTblEntry>(query->rtable)) {
            if (is_lowered_join(entry))
                order_last_match({entry->subquery, &level}, positions_);
        }
        for_each_inner_level(level, [this](const QueryLevel &inner) { add_to(inner); });
        if (!query->hasWindowFuncs || !needs_position(query))
            return;
        const RowPosition position = positions_.of_input(level);
        // Without a sort, WindowAgg too keeps the order in which rows arrive.
        if (!position.keys.empty() ||
            std::ranges::any_of(each<WindowClause>(query->windowClause), sorts_rows))
            declare_position(query, position);
    }

private:
    bool needs_position(const Query *query) const {
        return is_asked_ || ((is_enabled_ || needs_feature_window(query)) && depends_on_ties(query));
    }

    bool is_asked_;
    bool is_enabled_;
    PositionFinder positions_;
};

} // namespace

bool depends_on_ties(const WindowFunc *call, const WindowClause *window) {
    constexpr std::array<Oid, 4> of_peers{F_RANK_, F_DENSE_RANK_, F_PERCENT_RANK_, F_CUME_DIST_};
    return std::ranges::count(of_peers, call->winfnoid) == 0 &&
           (!ignores_order(call) || !takes_all_ties(window));
}

void order_ties(Query *statement, bool is_asked, bool is_enabled) {
    const QueryLevel top{statement};
    // Citus sends the statement to the shards as text, and each of them adds its own positions.
    if (any_level(top, may_have_ties) && (is_asked || any_level(top, uses_extension)) &&
        !reads_citus_table(statement))
        TieOrder(is_asked, is_enabled).add_to(top);
}

} // namespace feature_ext::window
