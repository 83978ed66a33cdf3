#include "serving/shards/batches.h"

#include "pg/citus.h"
#include "pg/own_sql.h"
#include "serving/request.h"
#include "serving/shards/distribution.h"
#include "serving/stored_events.h"

extern "C" {
#include <utils/builtins.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

char *output_of_value(Datum value, Oid type) {
    Oid function = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(type, &function, &is_varlena);
    return OidOutputFunctionCall(function, value);
}

} // namespace

ShardBatch &ShardBatches::add(NullableDatum key) {
    const Distribution &distribution = *service_.distribution();
    const RequestField *field = distribution.key;
    if (field != nullptr && key.isnull)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("a request to feature service \"%s\" needs a value for \"%s\"", service_.name(),
                       field->name),
                errdetail("That field chooses the shard of \"%s\".", get_rel_name(distribution.anchor)));
    const char *text = field != nullptr ? output_of_value(key.value, field->type) : nullptr;
    const int64 shard = citus::shard_id(distribution.anchor, text);

    const MemoryScope scope(memory_);
    const auto batch_index = std::ranges::find(batches_, shard, &ShardBatch::shard) - batches_.begin();
    if (batch_index == std::ssize(batches_))
        batches_.push_back(
            {shard, text != nullptr ? pstrdup(text) : nullptr, {}, initArrayResult(TEXTOID, memory_, false)});
    batch_indexes_.push_back(static_cast<int>(batch_index));
    batches_[batch_index].numbers.push_back(std::ssize(batch_indexes_));
    return batches_[batch_index];
}

NullableDatum key_of(const Service &service, JsonbContainer *object) {
    const Distribution &distribution = *service.distribution();
    JsonRequest request(service, object);
    const BoundRequest bound = service.bind_request(request.names);
    if (distribution.key == nullptr)
        return null_datum;
    const ServedView &view = distribution.key_part->view;
    const Binding &binding = bound.bindings[distribution.key_part - service.parts().data()];
    const int source = binding.sources[distribution.key - view.fields().data()];
    return source == Binding::absent ? null_datum
                                     : read_field(*distribution.key, &request.values[source],
                                                  view.reads_milliseconds(), service.time_zone());
}

KeyReader::KeyReader(const Service &service, TupleDesc columns) {
    const RequestField *key = service.distribution()->key;
    if (key == nullptr)
        return;
    Vector<const char *> names;
    for (int at = 0; at < columns->natts; at++)
        names.push_back(NameStr(TupleDescAttr(columns, at)->attname));
    keys_.emplace(std::span(key, 1), std::array{position_of(key->name, names)}, columns, service.time_zone());
}

NullableDatum KeyReader::read(TupleTableSlot *request) {
    ResetExprContext(context_);
    context_->ecxt_scantuple = request;
    const MemoryScope scope(context_->ecxt_per_tuple_memory);
    return keys_ ? keys_->convert(context_).front() : null_datum;
}

void with_portable_output(FunctionRef<void()> work) {
    const int level = NewGUCNestLevel();
    set_until_level_ends("DateStyle", "ISO");
    set_until_level_ends("IntervalStyle", "postgres");
    set_until_level_ends("extra_float_digits", "3");
    work();
    AtEOXact_GUC(true, level);
}

NullableDatum text_of(NullableDatum value, Oid type) {
    return value.isnull ? null_datum : not_null(CStringGetTextDatum(output_of_value(value.value, type)));
}

void read_texts(const Datum *texts, const bool *nulls, TupleTableSlot *row) {
    ExecClearTuple(row);
    for (int at = 0; at < row->tts_tupleDescriptor->natts; at++) {
        const auto *column = TupleDescAttr(row->tts_tupleDescriptor, at);
        Oid function = InvalidOid;
        Oid parameter = InvalidOid;
        getTypeInputInfo(column->atttypid, &function, &parameter);
        set_column(row, at,
                   nulls[at] ? null_datum
                             : not_null(OidInputFunctionCall(function, TextDatumGetCString(texts[at]),
                                                             parameter, column->atttypmod)));
    }
    ExecStoreVirtualTuple(row);
}

} // namespace feature_ext::serving
