#include "pg/parser.h"

namespace feature_ext {
namespace {

template <typename Statement>
List *returning_of(const Node *node) {
    const auto *statement = reinterpret_cast<const Statement *>(node);
#if PG_VERSION_NUM >= 180000
    return statement->returningClause == nullptr ? NIL : statement->returningClause->exprs;
#else
    return statement->returningList;
#endif
}

} // namespace

List *returning_targets(const Node *statement) {
    switch (nodeTag(statement)) {
    case T_InsertStmt:
        return returning_of<InsertStmt>(statement);
    case T_UpdateStmt:
        return returning_of<UpdateStmt>(statement);
    case T_DeleteStmt:
        return returning_of<DeleteStmt>(statement);
#if PG_VERSION_NUM >= 170000
    case T_MergeStmt:
        return returning_of<MergeStmt>(statement);
#endif
    default:
        return NIL;
    }
}

JumbleState *jumble_query(Query *query, [[maybe_unused]] const char *text) {
    if (!IsQueryIdEnabled())
        return nullptr;
#if PG_VERSION_NUM >= 160000
    return JumbleQuery(query);
#else
    return JumbleQuery(query, text);
#endif
}

} // namespace feature_ext
