#include "snapshots/application_code.h"

#include "pg/as_role.h"
#include "pg/attempt.h"
#include "pg/nodes.h"
#include "pg/plpgsql.h"
#include "pg/sql_values.h"
#include "snapshots/snapshots.h"
#include "snapshots/tracking_objects.h"

extern "C" {
#include <access/table.h>
#include <catalog/objectaddress.h>
#include <catalog/pg_collation.h>
#include <catalog/pg_language.h>
#include <catalog/pg_rewrite.h>
#include <funcapi.h>
#include <optimizer/optimizer.h>
#include <rewrite/prs2lock.h>
#include <rewrite/rewriteHandler.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/fmgrprotos.h>
#include <utils/rel.h>
#include <utils/typcache.h>
}

namespace feature_ext::snapshots {
namespace {

using Use = EmbeddedSql::Use;

// The functions of SQL and PL/pgSQL that may use the rows of the tables $1: those of their triggers, those
// that depend on them or their types, and those whose text has one of their names as a word.
constexpr const char *find_functions = R"(
    WITH tables AS (
        SELECT pg_class.oid, reltype, typarray,
               '(?<![[:alnum:]_])' || regexp_replace(replace(relname, '"', '""'), '\W', '\\\&', 'g')
                   || '(?![[:alnum:]_])' AS word
        FROM pg_class JOIN pg_type ON pg_type.oid = reltype WHERE pg_class.oid = ANY ($1::oid[])
    ), functions AS (
        SELECT pg_proc.* FROM pg_proc JOIN pg_language ON pg_language.oid = prolang
        WHERE lanname IN ('sql', 'plpgsql') AND prorettype <> 'event_trigger'::regtype
              AND pronamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace,
                                       'feature_ext'::regnamespace)
    ), users AS (
        SELECT oid FROM functions WHERE prosrc ~* (SELECT string_agg(word, '|') FROM tables)
        UNION
        SELECT objid FROM pg_depend, tables
        WHERE classid = 'pg_proc'::regclass
              AND (refclassid = 'pg_class'::regclass AND refobjid = tables.oid
                   OR refclassid = 'pg_type'::regclass AND refobjid IN (reltype, typarray))
    )
    SELECT functions.oid, proowner, prolang, proconfig, coalesce(reltype, 'record'::regtype),
           coalesce(tgrelid = ANY ($1::oid[]), false),
           coalesce(pg_describe_object('pg_trigger'::regclass, pg_trigger.oid, 0) || ', ', '')
               || pg_describe_object('pg_proc'::regclass, functions.oid, 0) AS description
    FROM functions LEFT JOIN pg_trigger ON tgfoid = functions.oid AND tgparentid = 0
         LEFT JOIN pg_class ON pg_class.oid = tgrelid
    WHERE functions.oid IN (TABLE users) OR tgrelid = ANY ($1::oid[])
    ORDER BY description)";

struct Function {
    explicit Function(const SqlRow &row)
        : id(DatumGetObjectId(row.datum(0))), owner(DatumGetObjectId(row.datum(1))),
          is_sql(DatumGetObjectId(row.datum(2)) == SQLlanguageId),
          settings(row.is_null(3) ? nullptr : DatumGetArrayTypeP(row.datum(3))),
          trigger_row_type(DatumGetObjectId(row.datum(4))), fires_on_table(DatumGetBool(row.datum(5))),
          description(row.string(6)) {}

    Oid id;
    Oid owner;
    bool is_sql;
    ArrayType *settings;
    Oid trigger_row_type;
    bool fires_on_table;
    const char *description;
};

// The number of columns, or -1 for a type that has no fixed ones.
int width_of(TupleDesc columns) {
    if (columns == nullptr)
        return -1;
    int width = 0;
    for (int index = 0; index < columns->natts; index++)
        width += TupleDescAttr(columns, index)->attisdropped ? 0 : 1;
    return width;
}

int width_of(Oid type) {
    return type != RECORDOID && type_is_rowtype(type)
               ? width_of(lookup_rowtype_tupdesc_copy(getBaseType(type), -1))
               : -1;
}

int returned_width(const Query *query, Use use) {
    const List *outputs = query->commandType == CMD_SELECT ? query->targetList : query->returningList;
    if (outputs == NIL)
        return -1;
    if (use == Use::returned_rows)
        return count_nonjunk_tlist_entries(const_cast<List *>(outputs));
    Node *value = as_node(nth<TargetEntry>(outputs, 0)->expr);
    return IsA(value, RowExpr) && exprType(value) == RECORDOID ? list_length(castNode(RowExpr, value)->args)
                                                               : width_of(exprType(value));
}

// Checks that a query's columns fit their destination. PL/pgSQL itself checks that only when the statement
// runs.
void check_result(const Function &function, const Query *query, Use use) {
    TupleDesc columns = nullptr;
    get_func_result_type(function.id, nullptr, &columns);
    const int expected = columns != nullptr ? width_of(columns) : width_of(function.trigger_row_type);
    const int returned = returned_width(query, use);
    if (expected >= 0 && returned >= 0 && returned != expected)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("it returns %d columns where %d are expected", returned, expected));
}

// Whether dynamic SQL inserts a whole row, as in EXECUTE format('INSERT INTO %I SELECT ($1).*', name) USING
// new. The target table is known only at run time.
bool inserts_whole_parameter(const char *text) {
    return DatumGetBool(DirectFunctionCall2Coll(texticregexeq, C_COLLATION_OID, CStringGetTextDatum(text),
                                                CStringGetTextDatum(R"(insert.*\$\d+\s*\)?\s*\.\s*\*)")));
}

class Inspection {
public:
    void inspect(const Function &function) {
        if (function.is_sql) {
            try_as_owner(function, 0, [&] {
                set_until_level_ends("check_function_bodies", "on");
                OidFunctionCall1(F_FMGR_SQL_VALIDATOR, ObjectIdGetDatum(function.id));
            });
            return;
        }
        PlpgsqlBody *body = nullptr;
        try_as_owner(function, 0, [&] { body = make<PlpgsqlBody>(function.id, function.trigger_row_type); });
        if (body == nullptr)
            return;
        for (const EmbeddedSql &statement : body->statements())
            inspect(function, *body, statement);
    }

    // A rule keeps the RETURNING list that it was made with, and RETURNING * would then ask it for the stamp.
    void inspect_rules(Oid table) {
        Relation relation = table_open(table, NoLock);
        const int width = width_of(RelationGetDescr(relation));
        for (int index = 0; relation->rd_rules != nullptr && index < relation->rd_rules->numLocks; index++) {
            const RewriteRule *rule = relation->rd_rules->rules[index];
            const auto returns_too_few = [&](const Query *action) {
                return action->returningList != NIL && list_length(action->returningList) < width;
            };
            if (std::ranges::any_of(each<Query>(rule->actions), returns_too_few))
                failures.push_back(
                    {describe_rule(rule->ruleId), 0, "its RETURNING list has too few entries"});
        }
        table_close(relation, NoLock);
    }

    Vector<CodeFailure> failures;

private:
    static const char *describe_rule(Oid rule) {
        const ObjectAddress address{RewriteRelationId, rule, 0};
        return getObjectDescription(&address, false);
    }

    void inspect(const Function &function, PlpgsqlBody &body, const EmbeddedSql &statement) {
        if (statement.use == Use::dynamic && function.fires_on_table &&
            inserts_whole_parameter(statement.text))
            failures.push_back({function.description, statement.line,
                                "EXECUTE inserts all columns of a row into a table that cannot be checked",
                                true});
        try_as_owner(function, statement.line, [&] {
            const Query *query = body.analyse(statement);
            if (statement.use == Use::returned_value || statement.use == Use::returned_rows)
                check_result(function, query, statement.use);
        });
    }

    // Analysis can run code, such as a domain's check of a constant, and takes locks. So it has only the
    // rights of the function's owner, and is always rolled back.
    template <typename Work>
    void try_as_owner(const Function &function, int line, const Work &work) {
        bool has_succeeded = false;
        ErrorData *error = attempt(CurrentMemoryContext, [&] {
            run_restricted_as(function.owner, [&] {
                if (function.settings != nullptr)
                    ProcessGUCArray(function.settings, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE);
                set_until_level_ends("client_min_messages", "error");
                work();
            });
            has_succeeded = true;
            elog(ERROR, "rolling back");
        });
        if (has_succeeded)
            return;
        if (is_transient(error->sqlerrcode))
            ReThrowError(error);
        failures.push_back({function.description, line, error->message});
    }

    // Whether the error is one, such as a cancel or a deadlock, that says nothing about the statement.
    static bool is_transient(int code) {
        const int category = ERRCODE_TO_CATEGORY(code);
        return category == ERRCODE_OPERATOR_INTERVENTION || category == ERRCODE_TRANSACTION_ROLLBACK ||
               category == ERRCODE_INSUFFICIENT_RESOURCES || code == ERRCODE_LOCK_NOT_AVAILABLE;
    }
};

} // namespace

Vector<CodeFailure> find_failures(Oid table) {
    Inspection inspection;
    for (const SqlRow &row : run_as_extension_owner(find_functions, {regclass_array(lock_tree(table))}))
        inspection.inspect(Function(row));
    each_in_tree(table, [&](Oid member) { inspection.inspect_rules(member); });
    return std::move(inspection.failures);
}

void refuse_new_failures(Oid table, const Vector<CodeFailure> &before) {
    StringInfoData list;
    initStringInfo(&list);
    for (const CodeFailure &failure : find_failures(table)) {
        const auto is_same = [&](const CodeFailure &old) {
            return old.line == failure.line && strcmp(old.object, failure.object) == 0 &&
                   strcmp(old.message, failure.message) == 0;
        };
        if (failure.is_due_to_stamp || std::ranges::none_of(before, is_same))
            appendStringInfo(&list, "%s%s%s: %s", list.len > 0 ? "\n" : "", failure.object,
                             failure.line > 0 ? psprintf(", line %d", failure.line) : "", failure.message);
    }
    if (list.len > 0)
        ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
                errmsg("cannot track table \"%s\" because its new column \"%s\" would break other objects",
                       get_rel_name(table), stamp_column),
                errdetail("%s", list.data),
                errhint("Make them name their columns in place of * and of the table's row type. Or, in one "
                        "transaction, drop them, track the table, and create them with the column in mind."));
}

} // namespace feature_ext::snapshots
