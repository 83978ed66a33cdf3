#include "datasets/leak_check.h"

#include "datasets/query.h"
#include "dialect/parse.h"
#include "dialect/raw_tree.h"
#include "dialect/select_text.h"
#include "pg/attempt.h"
#include "pg/names.h"
#include "serving/analysis/expansion.h"
#include "serving/replaced_views.h"
#include "templates/tags.h"

extern "C" {
#include <parser/parser.h>
}

namespace feature_ext::datasets {
namespace {

// Whether an error is about the query itself. A timeout, a deadlock or a lack of memory is not.
bool means_broken_query(int code) {
    const int category = ERRCODE_TO_CATEGORY(code);
    return category == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION || category == ERRCODE_DATA_EXCEPTION ||
           category == ERRCODE_FEATURE_NOT_SUPPORTED || category == ERRCODE_INVALID_SCHEMA_NAME ||
           code == ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE;
}

// Calls `read` on the dataset's text, with its tags expanded, as its owner. Returns false if the query is
// broken.
bool try_to_read(const Dataset &dataset, FunctionRef<void(const char *)> read) {
    ErrorData *error = attempt(CurrentMemoryContext, [&] {
        as_owner(dataset,
                 [&] { read(templates::expand_tags(dataset.definition.query, dataset.definition.dialect)); });
    });
    if (error != nullptr && !means_broken_query(error->sqlerrcode))
        ReThrowError(error);
    return error == nullptr;
}

Query *query_of(Oid table) {
    const std::optional<Dataset> dataset = find_dataset(table);
    if (!dataset)
        return nullptr;
    Query *query = nullptr;
    if (try_to_read(*dataset, [&](const char *text) {
            query = dialect::analyse_select(text, dataset->definition.dialect);
        }))
        return query;
    ereport(WARNING,
            errmsg("derived dataset \"%s\" is not checked for leaks, because its query cannot be read",
                   dataset->name()));
    return nullptr;
}

// The relations that the table names in the text stand for. The text is only parsed, so none is locked.
List *relations_named(const char *text, dialect::Dialect dialect) {
    dialect::StatementText source(text, {dialect, standard_conforming_strings, -1});
    const dialect::ErrorPositions positions(&source);
    List *relations = NIL;
    for (const RawStmt *raw : each<RawStmt>(dialect::parse(source, dialect::Notices::suppress))) {
        dialect::walk(raw->stmt, [&](Node *node, const dialect::WithScope &scope) {
            if (!IsA(node, RangeVar) || scope.find(castNode(RangeVar, node)).query != nullptr)
                return;
            const RangeVar *name = castNode(RangeVar, node);
            const Oid exact = dialect::look_up_table(name);
            relations = OidIsValid(exact)
                            ? lappend_oid(relations, exact)
                            : list_concat(relations, tables_named(name->schemaname, name->relname));
        });
    }
    return relations;
}

bool names_any(Oid table, const List *relations) {
    const std::optional<Dataset> dataset = find_dataset(table);
    const List *named = NIL;
    if (dataset)
        try_to_read(*dataset,
                    [&](const char *text) { named = relations_named(text, dataset->definition.dialect); });
    return list_length(list_difference_oid(named, relations)) < list_length(named);
}

// Only a text that may contain one of the names is parsed. A tag, an escape or an unusual character can hide
// a name. `upstream` has the datasets that are read through a wildcard or SNAPSHOT too.
List *readers_of(const List *relations) {
    List *readers = NIL;
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT relation, upstream && $1
            FROM feature_ext.stored_datasets JOIN feature_ext.stored_schedules USING (relation),
                 lower(query COLLATE "C") AS folded
            WHERE upstream && $1 OR strpos(folded, '{{') > 0 OR strpos(folded, 'u&"') > 0
               OR EXISTS (SELECT FROM pg_class
                          WHERE oid = ANY ($1::oid[])
                            AND (strpos(folded, lower(relname)) > 0 OR relname ~ '[^A-Za-z0-9_]')))",
                                                    {regclass_array(relations)})) {
        const Oid table = DatumGetObjectId(row.datum(0));
        if (DatumGetBool(row.datum(1)) || names_any(table, relations))
            readers = lappend_oid(readers, table);
    }
    return readers;
}

} // namespace

void register_with_leak_check() {
    serving::query_of_dataset = query_of;
    serving::datasets_that_read = readers_of;
}

} // namespace feature_ext::datasets
