// The tables and columns that ALTER, DROP, TRUNCATE, CREATE INDEX and COMMENT name, in any case.
#include "dialect/actions.h"
#include "dialect/names/tables.h"

extern "C" {
#include <catalog/namespace.h>
}

namespace feature_ext::dialect {
namespace {

// With IF EXISTS, PostgreSQL accepts a name in another case and does nothing. So must `on`.
bool may_respell(const Statement &statement, bool if_exists) {
    return !if_exists || statement.switches->names_ignore_case;
}

bool has_rows(ObjectType type) {
    return type == OBJECT_TABLE || type == OBJECT_VIEW || type == OBJECT_MATVIEW;
}

bool names_column(const AlterTableCmd *command) {
    constexpr std::array types{AT_AddIdentity,    AT_AlterColumnType, AT_ColumnDefault, AT_DropColumn,
                               AT_DropExpression, AT_DropIdentity,    AT_DropNotNull,   AT_ResetOptions,
                               AT_SetCompression, AT_SetIdentity,     AT_SetNotNull,    AT_SetOptions,
                               AT_SetStatistics,  AT_SetStorage};
    return std::ranges::find(types, command->subtype) != types.end();
}

class Alteration {
public:
    Alteration(Statement &statement, const AlterTableStmt *alter)
        : statement_(statement), table_(look_up_table(alter->relation)) {
        for (const AlterTableCmd *command : each<AlterTableCmd>(alter->cmds)) {
            if (command->subtype != AT_AddColumn)
                continue;
            // Or else the new column would hide one that differs only in case.
            char *&name = castNode(ColumnDef, command->def)->colname;
            if (statement.switches->names_ignore_case)
                respell_column(statement, table_, name, -1);
            added_ = lappend(added_, makeString(name));
        }
    }

    void respell(AlterTableCmd *command) {
        if (names_column(command) && may_respell(statement_, command->missing_ok))
            respell_own(command->name);
        else if (command->subtype == AT_AddConstraint)
            respell_constraint(castNode(Constraint, command->def));
    }

private:
    void respell_own(char *&name) {
        if (name != nullptr && !list_member(added_, makeString(name)))
            respell_column(statement_, table_, name, -1);
    }

    void respell_constraint(const Constraint *constraint) {
        for (const List *columns : {constraint->keys, constraint->including, constraint->fk_attrs}) {
            for (String *column : each<String>(columns))
                respell_own(column->sval);
        }
        if (constraint->pktable == nullptr)
            return;
        respell_table(statement_, constraint->pktable);
        const Oid referenced = look_up_table(constraint->pktable);
        for (String *column : each<String>(constraint->pk_attrs)) {
            if (referenced == table_)
                respell_own(column->sval);
            else
                respell_column(statement_, referenced, column->sval, -1);
        }
    }

    Statement &statement_;
    Oid table_;
    List *added_ = NIL; // columns that the catalog does not have yet
};

// Respells the parts of a table's qualified name in place, and returns the table.
const RangeVar *respell_parts(Statement &statement, List *name) {
    RangeVar *table = makeRangeVarFromNameList(name);
    respell_table(statement, table);
    strVal(llast(name)) = table->relname;
    if (table->schemaname != nullptr)
        nth<String>(name, list_length(name) - 2)->sval = table->schemaname;
    return table;
}

} // namespace

void respell_alter(Statement &statement, Node *node) {
    const auto *alter = castNode(AlterTableStmt, node);
    if (!has_rows(alter->objtype))
        return;
    if (may_respell(statement, alter->missing_ok))
        respell_table(statement, alter->relation);
    Alteration alteration(statement, alter);
    for (AlterTableCmd *command : each<AlterTableCmd>(alter->cmds))
        alteration.respell(command);
}

void respell_rename(Statement &statement, Node *node) {
    auto *rename = castNode(RenameStmt, node);
    const bool of_column = rename->renameType == OBJECT_COLUMN;
    if (!of_column && rename->renameType != OBJECT_TABCONSTRAINT && !has_rows(rename->renameType))
        return;
    if (may_respell(statement, rename->missing_ok))
        respell_table(statement, rename->relation);
    if (of_column)
        respell_column(statement, look_up_table(rename->relation), rename->subname, -1);
}

void respell_move(Statement &statement, Node *node) {
    const auto *move = castNode(AlterObjectSchemaStmt, node);
    if (has_rows(move->objectType) && may_respell(statement, move->missing_ok))
        respell_table(statement, move->relation);
}

void respell_drop(Statement &statement, Node *node) {
    const auto *drop = castNode(DropStmt, node);
    if (!has_rows(drop->removeType) || !may_respell(statement, drop->missing_ok))
        return;
    for (List *name : each<List>(drop->objects))
        respell_parts(statement, name);
}

void respell_comment(Statement &statement, Node *node) {
    const auto *comment = castNode(CommentStmt, node);
    auto *name = reinterpret_cast<List *>(comment->object);
    if (comment->objtype != OBJECT_COLUMN || list_length(name) < 2)
        return;
    const RangeVar *table = respell_parts(statement, list_truncate(list_copy(name), list_length(name) - 1));
    respell_column(statement, look_up_table(table), strVal(llast(name)), -1);
}

void respell_truncate(Statement &statement, Node *node) {
    for (RangeVar *table : each<RangeVar>(castNode(TruncateStmt, node)->relations))
        respell_table(statement, table);
}

void respell_index(Statement &statement, Node *node) {
    const auto *index = castNode(IndexStmt, node);
    respell_table(statement, index->relation);
    for (const List *columns : {index->indexParams, index->indexIncludingParams}) {
        for (IndexElem *column : each<IndexElem>(columns))
            respell_column(statement, look_up_table(index->relation), column->name, -1);
    }
}

} // namespace feature_ext::dialect
