#include "journeys/sql.h"

#include "pg/statements.h"

extern "C" {
#include <executor/tstoreReceiver.h>
#include <funcapi.h>
#include <parser/parse_coerce.h>
#include <parser/parse_collate.h>
#include <rewrite/rewriteHandler.h>
#include <tcop/tcopprot.h>
#include <utils/builtins.h>
}

namespace feature_ext::journeys {
namespace {

void cast_columns(Query *query, TupleDesc wanted) {
    const auto targets = each<TargetEntry>(query->targetList);
    const auto columns = std::ranges::count(targets, false, &TargetEntry::resjunk);
    if (columns != wanted->natts)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the report has %d columns, but the column definition list has %d",
                       static_cast<int>(columns), wanted->natts),
                errhint("List the dimensions and then the metrics."));
    for (TargetEntry *target : targets.first(columns)) {
        const auto *column = TupleDescAttr(wanted, target->resno - 1);
        const Oid type = exprType(as_node(target->expr));
        // Dimensions are text whatever their fields were, so they may be read back as any type but another
        // string.
        const bool is_parsed = type == TEXTOID && TypeCategory(column->atttypid) != TYPCATEGORY_STRING;
        Node *cast = coerce_to_target_type(
            nullptr, as_node(target->expr), type, column->atttypid, column->atttypmod,
            is_parsed ? COERCION_EXPLICIT : COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
        if (cast == nullptr)
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("column \"%s\" is declared as %s, but the report gives %s",
                           NameStr(column->attname), format_type_be(column->atttypid), format_type_be(type)));
        if (cast != as_node(target->expr))
            assign_expr_collations(nullptr, cast);
        target->expr = as_expression(cast);
    }
}

} // namespace

const char *json_literal(const Json &json) {
    return typed_literal(json.printed(), JSONBOID);
}

void run_as_user_on_catalog_path(const char *command) {
    with_catalog_search_path([command] { run_as_user(command); });
}

void return_rows(FunctionCallInfo fcinfo, Query *analysed, const char *query) {
    InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
    auto *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    cast_columns(analysed, result->setDesc);
    PlannedStmt *plan =
        pg_plan_query(nth<Query>(QueryRewrite(analysed), 0), query, CURSOR_OPT_PARALLEL_OK, nullptr);
    // The work is in the window function, so compiling expressions would only add to it.
    plan->jitFlags = 0;

    DestReceiver *rows = CreateDestReceiver(DestTuplestore);
    SetTuplestoreDestReceiverParams(rows, result->setResult, result->econtext->ecxt_per_query_memory, false,
                                    nullptr, nullptr);
    run_executor(plan, query, rows);
    rows->rDestroy(rows);
}

} // namespace feature_ext::journeys
