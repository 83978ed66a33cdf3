#include "serving/request_store.h"

#include "pg/scoped_value.h"
#include "serving/rewrite/request_rows.h"
#include "serving/service.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <parser/parse_coerce.h>
#include <parser/parse_collate.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

// Refuses a timestamptz for a field with no zone, unless the session is in UTC. A JSON request may give such
// a field only a time in UTC, and a training set must agree with it.
void check_zone(const FormData_pg_attribute *column, const RequestField &field) {
    long offset = 0;
    const bool is_utc = pg_get_timezone_offset(session_timezone, &offset) && offset == 0;
    if (getBaseType(column->atttypid) == TIMESTAMPTZOID && is_time_type(field.type) &&
        getBaseType(field.type) != TIMESTAMPTZOID && (field.is_read || field.is_lookup_key) && !is_utc)
        ereport(
            ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("column \"%s\" of the requests has a time zone, but the zone of that field is not known",
                   NameStr(column->attname)),
            errhint("Convert it with AT TIME ZONE, or create the service with time_zone."));
}

// An expression that converts a column of the requests to the field's type, as INSERT would.
ExprState *conversion(const FormData_pg_attribute *column, const RequestField &field) {
    Node *value =
        as_node(makeVar(1, column->attnum, column->atttypid, column->atttypmod, column->attcollation, 0));
    value = coerce_to_target_type(nullptr, value, column->atttypid, field.type, field.typmod,
                                  COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
    if (value == nullptr)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("column \"%s\" of the requests is of type %s, but that field is of type %s",
                       NameStr(column->attname), format_type_be(column->atttypid),
                       format_type_be(field.type)),
                errhint("Cast it, or rename it if it is a label."));
    assign_expr_collations(nullptr, value);
    return ExecInitExpr(expression_planner(as_expression(value)), nullptr);
}

} // namespace

RowStore::RowStore(TupleDesc columns)
    : store_(tuplestore_begin_heap(false, false, work_mem)),
      read_(MakeSingleTupleTableSlot(columns, &TTSOpsMinimalTuple)),
      written_(MakeSingleTupleTableSlot(columns, &TTSOpsVirtual)) {}

bool RowStore::next() const {
    CHECK_FOR_INTERRUPTS();
    if (!tuplestore_gettupleslot(store_, true, false, read_))
        return false;
    slot_getallattrs(read_);
    return true;
}

TupleDesc request_row_of(std::span<const RequestField> fields) {
    TupleDesc columns = CreateTemplateTupleDesc(static_cast<int>(fields.size()) + 1);
    AttrNumber number = 0;
    for (const RequestField &field : fields) {
        number++;
        TupleDescInitEntry(columns, number, psprintf("c%d", number), field.type, field.typmod, 0);
        TupleDescInitEntryCollation(columns, number, field.collation);
    }
    TupleDescInitEntry(columns, ++number, "number", INT8OID, -1, 0);
    return columns;
}

RequestStore::RequestStore(std::span<const RequestField> fields, std::span<const int> sources,
                           TupleDesc input, pg_tz *zone)
    : zone_(zone), conversions_(fields.size()), values_(fields.size(), null_datum),
      rows_(request_row_of(fields)) {
    for (size_t at = 0; at < fields.size(); at++) {
        if (sources[at] == Binding::absent)
            continue;
        if (zone == nullptr)
            check_zone(TupleDescAttr(input, sources[at]), fields[at]);
        conversions_[at] = conversion(TupleDescAttr(input, sources[at]), fields[at]);
    }
}

std::span<const NullableDatum> RequestStore::convert(ExprContext *input) {
    const int width = static_cast<int>(values_.size());
    const auto evaluate_all = [&] {
        for (int at = 0; at < width; at++)
            values_[at] = conversions_[at] != nullptr ? evaluate(conversions_[at], input) : null_datum;
    };
    if (zone_ != nullptr)
        with_value(session_timezone, zone_, evaluate_all);
    else
        evaluate_all();
    return values_;
}

std::span<const NullableDatum> RequestStore::add(ExprContext *input) {
    convert(input);
    const int width = static_cast<int>(values_.size());
    const MemoryScope scope(memory_);
    for (int at = 0; at < width; at++) {
        rows_.set(at, values_[at]);
        if (values_[at].isnull)
            null_fields_ = bms_add_member(null_fields_, at);
    }
    rows_.set(width, not_null(Int64GetDatum(++count_)));
    rows_.add();
    return values_;
}

QueryEnvironment *RequestStore::environment() const {
    QueryEnvironment *environment = create_queryEnv();
    auto *batch = make<EphemeralNamedRelationData>();
    batch->md = {pstrdup(batch_name), InvalidOid, rows_.columns(), ENR_NAMED_TUPLESTORE,
                 static_cast<double>(count_)};
    batch->reldata = rows_.store();
    register_ENR(environment, batch);
    return environment;
}

} // namespace feature_ext::serving
