#include "datasets/query.h"

#include "datasets/limits.h"
#include "dialect/select_text.h"
#include "nodes/window/plan/tie_order.h"
#include "pg/citus.h"
#include "pg/scoped_value.h"
#include "pg/statements.h"
#include "pg/time_zone.h"

extern "C" {
#include <access/htup_details.h>
#include <access/xact.h>
#include <catalog/namespace.h>
#include <lib/stringinfo.h>
#include <rewrite/rewriteHandler.h>
#include <tcop/tcopprot.h>
#include <utils/builtins.h>
#include <utils/guc.h>
}

namespace feature_ext::datasets {
namespace {

// Whoever refreshes a dataset, its literals must be read and its values printed in the same way.
constexpr std::array saved_settings{"search_path",        "DateStyle",    "IntervalStyle",
                                    "extra_float_digits", "bytea_output", "standard_conforming_strings"};
// These also affect results, but are not saved: a server that restores a dump may lack the locales.
constexpr std::array other_settings{"TimeZone",
                                    "timezone_abbreviations",
                                    "lc_time",
                                    "lc_monetary",
                                    "lc_numeric",
                                    "default_text_search_config",
                                    "quote_all_identifiers",
                                    "server_version_num"};

const char *assignment_of(const char *setting) {
    return psprintf("%s=%s", setting, GetConfigOption(setting, false, false));
}

void check_columns(const List *columns) {
    check_column_count(list_length(columns));
    if (columns == NIL)
        ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION), errmsg("a derived dataset needs a column"));
    const auto all = each<TargetEntry>(columns);
    for (auto column = all.begin(); column != all.end(); ++column) {
        const std::string_view name = (*column)->resname;
        if (std::ranges::find(all.begin(), column, name, &TargetEntry::resname) != column)
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                    errmsg("the query has more than one column \"%s\"", (*column)->resname),
                    errhint("Name each column with AS."));
    }
}

} // namespace

SavedQuery saved_query_of(const char *query) {
    ArrayBuildState *settings = initArrayResult(TEXTOID, CurrentMemoryContext, false);
    for (const char *setting : saved_settings)
        accumArrayResult(settings, CStringGetTextDatum(assignment_of(setting)), false, TEXTOID,
                         CurrentMemoryContext);
    return {query, dialect::dialect_for_stored_text(),
            DatumGetArrayTypeP(makeArrayResult(settings, CurrentMemoryContext))};
}

void as_owner(Oid owner, const SavedQuery &definition, const char *time_zone, FunctionRef<void()> work) {
    Oid user = InvalidOid;
    int restrictions = 0;
    GetUserIdAndSecContext(&user, &restrictions);
    SetUserIdAndSecContext(owner,
                           restrictions | SECURITY_LOCAL_USERID_CHANGE | SECURITY_RESTRICTED_OPERATION);
    const int settings_level = NewGUCNestLevel();
    ProcessGUCArray(definition.settings, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE);
    set_until_level_ends("TimeZone", pg_get_timezone_name(time_zone_named(time_zone)));
    set_until_level_ends("row_security", "on");
    // pg_temp goes last, or a temporary table of the caller's could stand in for a source.
    set_until_level_ends("search_path", psprintf("%s%spg_temp", namespace_search_path,
                                                 *namespace_search_path != '\0' ? ", " : ""));

    citus::in_transaction_block([&] {
        citus::share_time_zone();
        work();
        AtEOXact_GUC(false, settings_level);
        citus::share_time_zone();
    });
    SetUserIdAndSecContext(user, restrictions);
}

void as_owner(const Dataset &dataset, FunctionRef<void()> work) {
    as_owner(dataset.owner(), dataset.definition, schedule_of(dataset.table).time_zone, work);
}

const char *settings_in_force() {
    StringInfo text = makeStringInfo();
    for (const auto settings : std::array<std::span<const char *const>, 2>{saved_settings, other_settings}) {
        for (const char *setting : settings)
            appendStringInfo(text, "%s\n", assignment_of(setting));
    }
    return text->data;
}

Query *prepare_query(const char *text, dialect::Dialect dialect) {
    Query *query = dialect::analyse_select(text, dialect);
    if (query->rowMarks != NIL)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("the query of a derived dataset cannot lock rows"),
                errhint("Leave out FOR UPDATE or FOR SHARE."));
    check_columns(outputs_of(query));
    return nth<Query>(QueryRewrite(query), 0);
}

void run_query(Query *query, const char *text, DestReceiver *destination) {
    with_value(XactReadOnly, true, [&] {
        // Rows that tie in a window must keep their order, be the entities few or all.
        constexpr int options = CURSOR_OPT_PARALLEL_OK | window::cursor_orders_ties;
        run_executor(pg_plan_query(query, text, options, nullptr), text, destination);
    });
}

List *outputs_of(const Query *query) {
    List *outputs = NIL;
    for (TargetEntry *column : each<TargetEntry>(query->targetList))
        outputs = column->resjunk ? outputs : lappend(outputs, column);
    return outputs;
}

} // namespace feature_ext::datasets
