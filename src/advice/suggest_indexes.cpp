// feature_ext.suggest_indexes, which names the indexes that would help a query, a view or a feature service.
#include "dialect/select_text.h"
#include "index/plan/wanted_indexes.h"
#include "pg/arguments.h"
#include "pg/names.h"
#include "pg/statements.h"
#include "pg/tables.h"
#include "serving/service.h"
#include "serving/summaries/summarized_call.h"

extern "C" {
#include <catalog/namespace.h>
#include <funcapi.h>
#include <utils/lsyscache.h>
#include <utils/ruleutils.h>
#include <utils/varlena.h>
}

namespace feature_ext {
namespace {

bool is_name(const char *text) {
    List *parts = NIL;
    return SplitIdentifierString(pstrdup(text), '.', &parts) && parts != NIL && !strchr(text, '(');
}

void plan(const char *sql) {
    plan_analysed(dialect::analyse_select(sql), sql);
}

void plan_view(Oid view) {
    plan(psprintf("SELECT * FROM %s", qualified_table_name(view)));
}

// Finds the event indexes whose summaries would help requests. Planning the view itself does not reveal them,
// since it scans its table once and so uses one index at most. Instead this plans a small window query for
// each need, with a frame that only FeatureWindow can compute.
void plan_summaries(const serving::ServedView &view, bool is_instant) {
    List *context = deparse_context_for(get_rel_name(view.table()), view.table());
    const auto text = [context](void *values) {
        return deparse_expression(as_node(values), context, false, false);
    };
    for (const auto &[entity, time, read] : serving::find_index_needs(view.query(), is_instant)) {
        const char *sql =
            psprintf("SELECT %s, count(*) OVER (PARTITION BY %s ORDER BY %s ROWS_RANGE 1 PRECEDING) FROM %s",
                     text(lcons(time, read)), text(entity), text(time), qualified_table_name(view.table()));
        plan_analysed(dialect::analyse_select(sql, dialect::Dialect::on), sql);
    }
}

void plan_service(const char *name) {
    const std::optional<serving::ServiceVersion> service =
        serving::read_service(serving::find_service(name, nullptr));
    if (!service)
        elog(ERROR, "could not read feature service \"%s\"", name);
    List *views = NIL;
    for (const serving::ViewColumn &feature : service->features)
        views = list_append_unique_oid(views, feature.relation);
    for (int at = 0; at < list_length(views); ++at)
        plan_view(list_nth_oid(views, at));
    for (const serving::ServicePart &part : serving::Service::open(name, nullptr).parts())
        plan_summaries(part.view, service->contract.kind == serving::RequestKind::instant);
}

// The commands for the missing btree indexes through which requests would find an entity's rows.
List *lookup_indexes_of(const char *subject) {
    if (!is_name(subject) || !serving::service_exists(parse_name(subject)))
        return NIL;
    Vector<serving::IndexLookup> lookups;
    for (const serving::ServicePart &part : serving::Service::open(subject, nullptr).parts())
        part.view.add_lookups(lookups);
    return serving::missing_index_commands(lookups);
}

void plan_subject(const char *subject) {
    if (!is_name(subject))
        plan(subject);
    else if (serving::service_exists(parse_name(subject)))
        plan_service(subject);
    else
        plan_view(RangeVarGetRelid(parse_name(subject), AccessShareLock, false));
}

} // namespace
} // namespace feature_ext

SQL_FUNCTION(feature_ext_suggest_indexes) {
    using namespace feature_ext;
    const char *subject = required_text(fcinfo, 0, "sql");
    const List *wanted = index::find_wanted_indexes([subject] { plan_subject(subject); });
    const List *commands = list_concat(lookup_indexes_of(subject), wanted);

    InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
    const auto *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    for (Node *command : each<Node>(commands)) {
        Datum value = CStringGetTextDatum(strVal(command));
        bool is_null = false;
        tuplestore_putvalues(result->setResult, result->setDesc, &value, &is_null);
    }
    PG_RETURN_NULL();
}
