#include "serving/stored_events.h"

#include "pg/commands.h"
#include "pg/indexes.h"
#include "pg/names.h"
#include "pg/sql_text.h"
#include "pg/statements.h"
#include "pg/tables.h"
#include "serving/rewrite/request_rows.h"
#include "serving/rewrite/table_reads.h"
#include "serving/shards/current_shard.h"

extern "C" {
#include <lib/stringinfo.h>
#include <parser/parser.h>
#include <utils/acl.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::serving {
namespace {

bool may_read(Oid table, AttrNumber column) {
    return pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
           pg_attribute_aclcheck(table, column, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}

bool is_key_of_any_view(const Service &service, const char *name) {
    return std::ranges::any_of(service.parts(), [name](const ServicePart &part) {
        return std::ranges::any_of(part.view.fields(), [name](const RequestField &field) {
            return (field.is_key || field.is_lookup_key) && same_name(field.name, name);
        });
    });
}

const char *stored_column(Oid table, size_t index) {
    return psprintf("e.%s", quote_identifier(get_attname(table, static_cast<AttrNumber>(index + 1), false)));
}

} // namespace

int position_of(const char *name, FieldNames names) {
    auto found = std::ranges::find_if(
        names, [name](const char *other) { return name != nullptr && strcmp(name, other) == 0; });
    if (found == names.end())
        found = std::ranges::find_if(names, [name](const char *other) { return same_name(name, other); });
    return found != names.end() ? static_cast<int>(found - names.begin()) : Binding::absent;
}

bool has_stored_order(Oid table) {
    return get_rel_relkind(table) != RELKIND_VIEW && get_rel_relkind(table) != RELKIND_FOREIGN_TABLE;
}

StoredEvents::StoredEvents(const Service &service, Oid table, FieldNames names)
    : service_(service), table_(table) {
    for (const ServicePart &part : service.parts()) {
        if (part.view.table() != table)
            continue;
        if (columns_.empty())
            columns_.assign(part.view.fields().begin(), part.view.fields().end());
        for (auto column = columns_.begin(); const RequestField &field : part.view.fields()) {
            column->is_read = column->is_read || field.is_read || field.is_key;
            ++column;
        }
    }
    fields_ = columns_;
    for (RequestField &field : fields_)
        field.name = field.is_read || is_key_of_any_view(service, field.name) ? field.name : nullptr;
    for (const Node *key : row_identity())
        fields_.push_back({nullptr, exprType(key), -1, InvalidOid});

    has_primary_key_ = match_by_primary_key(names);
    if (!has_primary_key_)
        match_by_fields(names);
}

bool StoredEvents::has_field(const char *name) const {
    return std::ranges::any_of(columns_,
                               [name](const RequestField &field) { return same_name(field.name, name); });
}

bool StoredEvents::match_by_primary_key(FieldNames names) {
    const List *key = primary_key_of(table_);
    sources_.assign(columns_.size(), Binding::absent);
    for (int at = 0; at < list_length(key); at++) {
        const auto number = static_cast<AttrNumber>(list_nth_int(key, at));
        sources_[number - 1] = position_of(columns_[number - 1].name, names);
        if (sources_[number - 1] == Binding::absent || !may_read(table_, number))
            return false;
    }
    is_unique_ = key != NIL && has_unique_index(table_, key);
    return key != NIL;
}

void StoredEvents::match_by_fields(FieldNames names) {
    for (AttrNumber number = 1; const RequestField &column : columns_) {
        int &source = sources_[number - 1];
        source = !column.is_added && (column.is_read || may_read(table_, number))
                     ? position_of(column.name, names)
                     : Binding::absent;
        number++;
        if (source == Binding::absent && column.is_read && column.name != nullptr && !column.is_added)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("the requests do not name stored events of \"%s\"", get_rel_name(table_)),
                    errdetail("They have no primary key of it, and lack the field \"%s\".", column.name));
    }
}

RequestStore StoredEvents::new_store(TupleDesc input) const {
    return {columns_, sources_, input, service_.time_zone()};
}

// Whether a column is given but read by no feature. It may tell events apart, or may be a label of the same
// name.
bool StoredEvents::may_be_label(size_t column) const {
    return !has_primary_key_ && sources_[column] != Binding::absent && !columns_[column].is_read;
}

const char *StoredEvents::hint_for_no_match() const {
    SqlList names;
    for (size_t at = 0; at < columns_.size(); at++) {
        if (may_be_label(at))
            names.add(psprintf("\"%s\"", columns_[at].name));
    }
    if (names.empty())
        return "For events that are not stored, give kind => 'event'.";
    return psprintf("Columns that no feature reads are compared too: %s. Rename any that is a label.",
                    names.text());
}

// The SQL condition that matches request r with stored event e. Plain equality can use an index. Where NULLs
// must match, it compares arrays, which unlike IS NOT DISTINCT FROM can be hashed.
const char *StoredEvents::condition(const RequestStore &requests, bool with_labels) const {
    StringInfo text = makeStringInfo();
    appendStringInfoString(text, "true");
    for (size_t at = 0; at < columns_.size(); at++) {
        if (sources_[at] == Binding::absent || (!with_labels && may_be_label(at)))
            continue;
        const Oid type = columns_[at].type;
        const char *stored = stored_column(table_, at);
        const char *given = psprintf("r.c%zu", at + 1);
        const Oid equality = lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr;
        appendStringInfoString(text, " AND ");
        if (!OidIsValid(equality) || OidIsValid(get_base_element_type(type)) || type_is_rowtype(type))
            appendStringInfo(text, "ARRAY[%s::text] = ARRAY[%s::text]", stored, given);
        else if (requests.has_null(at))
            appendStringInfo(text, "ARRAY[%s] = ARRAY[%s]", stored, given);
        else
            generate_operator_clause(text, stored, type, equality, given, type);
    }
    return text->data;
}

void StoredEvents::run(const char *sql, const RequestStore &requests, ReadChange change,
                       FunctionRef<void(const TupleTableSlot *)> visit) const {
    ParseState *state = make_parsestate(nullptr);
    state->p_sourcetext = sql;
    state->p_queryEnv = requests.environment();
    Query *query = nullptr;
    with_catalog_search_path(
        [&] { query = transformTopLevelStmt(state, nth<RawStmt>(raw_parser(sql, RAW_PARSE_DEFAULT), 0)); });
    change(query);
    RowReceiver receiver(visit);
    run_executor(plan_serving(query), service_.query_text(), &receiver, nullptr, state->p_queryEnv);
}

void StoredEvents::for_each_match(const RequestStore &requests, ReadChange change,
                                  FunctionRef<void(StoredMatch, const TupleTableSlot *)> visit) const {
    StringInfo values = makeStringInfo();
    for (size_t at = 0; at < columns_.size(); at++)
        appendStringInfo(values, "%s AS c%zu, ",
                         fields_[at].name != nullptr ? stored_column(table_, at) : "NULL", at + 1);
    // If n equal requests match n equal events, they are paired in order.
    const char *counts =
        is_unique_ ? "1::bigint AS events, 1::bigint AS requests, 1 AS event, 1 AS request"
                   : "count(*) OVER of_request AS events, count(*) OVER of_event AS requests, "
                     "row_number() OVER (of_request ORDER BY e.tableoid, e.ctid, COALESCE(e.ctid)) AS event, "
                     "row_number() OVER (of_event ORDER BY r.number) AS request";
    const char *sql =
        psprintf("SELECT * FROM (SELECT %s e.tableoid, e.ctid, COALESCE(e.ctid), %s, r.number "
                 "FROM %s AS r LEFT JOIN %s AS e ON %s "
                 "WINDOW of_request AS (PARTITION BY r.number), "
                 "of_event AS (PARTITION BY e.tableoid, e.ctid, COALESCE(e.ctid))) AS m "
                 "WHERE event = CASE WHEN events = requests THEN request ELSE 1 END ORDER BY number",
                 values->data, counts, batch_name, qualified_table_name(table_), condition(requests, true));
    const size_t ctid = fields_.size() - 1;
    int64 number = 0;
    run(sql, requests, change, [&](const TupleTableSlot *row) {
        number++;
        const int64 events = DatumGetInt64(row->tts_values[ctid + 1]);
        if (row->tts_isnull[ctid])
            visit(StoredMatch::none, row);
        else
            visit(events == 1 || events == DatumGetInt64(row->tts_values[ctid + 2]) ? StoredMatch::one
                                                                                    : StoredMatch::several,
                  row);
    });
    if (number != requests.count())
        elog(ERROR, "did not find one stored event for each request");
}

void StoredEvents::for_each_event(const RequestStore &requests, ReadChange change,
                                  FunctionRef<void(const TupleTableSlot *)> visit) const {
    int64 number = 0;
    for_each_match(requests, change, [&](StoredMatch match, const TupleTableSlot *row) {
        number++;
        if (match == StoredMatch::none)
            ereport(ERROR, errcode(ERRCODE_NO_DATA_FOUND),
                    errmsg("row " INT64_FORMAT " of the requests names no stored event of \"%s\"",
                           number_for_user(number), get_rel_name(table_)),
                    errhint("%s", hint_for_no_match()));
        if (match == StoredMatch::several)
            ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
                    errmsg("row " INT64_FORMAT " of the requests names " INT64_FORMAT
                           " stored events of \"%s\"",
                           number_for_user(number), DatumGetInt64(row->tts_values[fields_.size()]),
                           get_rel_name(table_)),
                    errhint("Give the primary key, or further columns that tell them apart."));
        visit(row);
    });
}

std::optional<int64> StoredEvents::find_any(const RequestStore &requests, ReadChange change) const {
    // With LIMIT 1, the planner would count on an early match, but usually there is none.
    const char *sql = psprintf("SELECT min(number) FROM %s AS r WHERE EXISTS (SELECT FROM %s AS e WHERE %s)",
                               batch_name, qualified_table_name(table_), condition(requests, false));
    std::optional<int64> number;
    run(sql, requests, change, [&](const TupleTableSlot *row) {
        if (!row->tts_isnull[0])
            number = DatumGetInt64(row->tts_values[0]);
    });
    return number;
}

} // namespace feature_ext::serving
