// The names of windows, in any case.
#include "dialect/names/spelling.h"
#include "dialect/own_parts.h"
#include "dialect/rules.h"

namespace feature_ext::dialect {
namespace {

void respell_windows(Statement &statement, Node *node) {
    auto *select = castNode(SelectStmt, node);
    if (select->windowClause == NIL)
        return;
    for_each_own_part(select, [&](Node *part) {
        if (!IsA(part, WindowDef))
            return;
        auto *window = castNode(WindowDef, part);
        // OVER w has the name in the field where a definition has its own.
        const bool is_only_name = window->name != nullptr && !list_member_ptr(select->windowClause, window);
        char *&name = is_only_name ? window->name : window->refname;
        if (name == nullptr)
            return;
        SpellingChoice choice(name);
        for (const WindowDef *defined : each<WindowDef>(select->windowClause))
            choice.offer(defined->name);
        if (const char *spelling = choice.choose(statement, window->location))
            name = pstrdup(spelling);
    });
}

const Registered<TreeRule> rule({.node = T_SelectStmt, .comes_first = true, .apply = respell_windows});

} // namespace
} // namespace feature_ext::dialect
