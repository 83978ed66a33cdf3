// The SQL functions that shard_calls.cpp calls on the node that has a shard. They run with their caller's
// rights, so anybody may call them.
#include "pg/arguments.h"
#include "pg/citus.h"
#include "pg/sql_values.h"
#include "serving/request.h"
#include "serving/shards/batches.h"
#include "serving/shards/current_shard.h"
#include "serving/shards/shard_calls.h"

extern "C" {
#include <funcapi.h>
#include <parser/parse_type.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

void check_argument(bool is_valid, const char *name) {
    if (!is_valid)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("argument \"%s\" does not fit the others", name),
                errhint("Call feature_ext.request or feature_ext.training_set instead."));
}

List *strings_at(FunctionCallInfo fcinfo, int argument, const char *name) {
    return strings_in(DatumGetArrayTypeP(required(fcinfo, argument, name)), name);
}

// The arguments that both functions have, and their result.
class ShardCall {
public:
    explicit ShardCall(FunctionCallInfo fcinfo)
        : name_(required_text(fcinfo, 0, "service")), version_(required_text(fcinfo, 1, "version")),
          result_(reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo)) {
        InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
        const List *settings = strings_at(fcinfo, 2, "settings");
        check_argument(list_length(settings) == std::ssize(shared_settings), "settings");
        for (int at = 0; const char *setting : shared_settings)
            set_until_level_ends(setting, nth<char>(settings, at++));
        // The coordinator sends the notices, once for all shards.
        set_until_level_ends("client_min_messages", "warning");

        ArrayType *numbers = DatumGetArrayTypeP(required(fcinfo, 3, "numbers"));
        check_argument(ARR_NDIM(numbers) == 1 && !ARR_HASNULL(numbers), "numbers");
        numbers_ = {reinterpret_cast<const int64 *>(ARR_DATA_PTR(numbers)),
                    static_cast<size_t>(ARR_DIMS(numbers)[0])};
        service_ = &Service::open(name_, version_);
        check_argument(service_->distribution() != nullptr, "service");
    }

    const Service &service() const { return *service_; }
    int64 count() const { return std::ssize(numbers_); }

    // Does the work on the shard of the requests in `batches`. They may no longer share one, if Citus has
    // split it since the coordinator divided them.
    void run(const ShardBatches &batches, FunctionRef<void(Service &)> work) const {
        if (batches.all().size() != 1)
            ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                    errmsg("the requests to feature service \"%s\" do not belong to one shard", name_),
                    errhint("If a shard was being split, try again."));
        const ShardBatch &batch = batches.all().front();
        on_shard({batch.shard, batch.key, numbers_}, [&] { work(Service::open(name_, version_)); });
        AtEOXact_GUC(true, settings_level_);
    }

    void give(Datum value) const {
        bool is_null = false;
        tuplestore_putvalues(result_->setResult, result_->setDesc, &value, &is_null);
    }

private:
    int settings_level_ = NewGUCNestLevel();
    const char *name_;
    const char *version_;
    ReturnSetInfo *result_;
    std::span<const int64> numbers_;
    const Service *service_;
};

TupleDesc columns_named(const List *names, const List *types) {
    check_argument(list_length(names) == list_length(types) && list_length(names) <= MaxTupleAttributeNumber,
                   "types");
    TupleDesc columns = CreateTemplateTupleDesc(list_length(names));
    for (int at = 0; at < columns->natts; at++) {
        Oid type = InvalidOid;
        int32 typmod = -1;
        parseTypeString(nth<char>(types, at), &type, &typmod, {});
        check_argument(get_typtype(type) != TYPTYPE_PSEUDO, "types");
        TupleDescInitEntry(columns, static_cast<AttrNumber>(at + 1), nth<char>(names, at), type, typmod, 0);
    }
    return columns;
}

Datum as_texts(std::span<const NullableDatum> row, TupleDesc columns) {
    ArrayBuildState *texts = initArrayResult(TEXTOID, CurrentMemoryContext, false);
    with_portable_output([&] {
        for (int at = 0; const NullableDatum value : row) {
            const NullableDatum text = text_of(value, TupleDescAttr(columns, at++)->atttypid);
            accumArrayResult(texts, text.value, text.isnull, TEXTOID, CurrentMemoryContext);
        }
    });
    return makeArrayResult(texts, CurrentMemoryContext);
}

} // namespace
} // namespace feature_ext::serving

using namespace feature_ext;
using namespace feature_ext::serving;

SQL_FUNCTION(feature_ext_requests_on_shard) {
    const ShardCall call(fcinfo);
    const List *texts = strings_at(fcinfo, 4, "requests");
    const bool is_array = DatumGetBool(required(fcinfo, 5, "is_array"));
    check_argument(list_length(texts) == call.count() && (is_array || call.count() == 1), "requests");
    ShardBatches batches(call.service());
    JsonbParseState *all = nullptr;
    pushJsonbValue(&all, WJB_BEGIN_ARRAY, nullptr);
    Jsonb *input = nullptr;
    for (const char *text : each<char>(texts)) {
        input = DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(text)));
        batches.add(key_of(call.service(), &input->root));
        JsonbValue value;
        JsonbToJsonbValue(input, &value);
        pushJsonbValue(&all, WJB_ELEM, &value);
    }
    if (is_array)
        input = JsonbValueToJsonb(pushJsonbValue(&all, WJB_END_ARRAY, nullptr));
    call.run(batches, [&](Service &service) {
        Jsonb *answers = answer_here(service, input);
        for (uint32 at = 0; at < call.count(); at++)
            call.give(JsonbPGetDatum(
                is_array ? JsonbValueToJsonb(getIthJsonbValueFromContainer(&answers->root, at)) : answers));
    });
    PG_RETURN_NULL();
}

SQL_FUNCTION(feature_ext_training_set_on_shard) {
    const ShardCall call(fcinfo);
    const Texts texts(required(fcinfo, 4, "requests"));
    TupleDesc columns = columns_named(strings_at(fcinfo, 5, "names"), strings_at(fcinfo, 6, "types"));
    const char *task = optional_text(fcinfo, 7);
    check_argument(texts.count == call.count() * columns->natts, "requests");

    MemoryContext scratch = new_context(CurrentMemoryContext, "feature request");
    const auto in_scratch = [scratch](const auto &work) {
        MemoryContextReset(scratch);
        const MemoryScope scope(scratch);
        work();
    };
    TupleTableSlot *row = MakeSingleTupleTableSlot(columns, &TTSOpsVirtual);
    const auto source = [&](FunctionRef<void(TupleTableSlot *)> take) {
        for (int64 at = 0; at < call.count(); at++) {
            CHECK_FOR_INTERRUPTS();
            const int64 first = at * columns->natts;
            in_scratch([&] { read_texts(texts.values + first, texts.nulls + first, row); });
            take(row);
        }
    };
    ShardBatches batches(call.service());
    KeyReader keys(call.service(), columns);
    source([&](TupleTableSlot *request) {
        const MemoryScope scope(scratch);
        batches.add(keys.read(request));
    });

    call.run(batches, [&](Service &service) {
        const auto give = [&](std::span<const NullableDatum> values, TupleDesc types) {
            in_scratch([&] { call.give(as_texts(values, types)); });
        };
        if (task != nullptr && strcmp(task, task_of_matching) == 0) {
            TupleDesc types = columns_of_matching();
            for (const StoredMatch match :
                 TrainingSet(service, columns, RequestKind::stored).matches_here(source))
                give(std::array{not_null(Int32GetDatum(static_cast<int>(match)))}, types);
            return;
        }
        TrainingSet(service, columns, task != nullptr ? kind_named(task) : std::nullopt)
            .answer_here(source, std::nullopt,
                         [&](const RowStore & /*request*/, std::span<const NullableDatum> features) {
                             give(features, service.features());
                         });
    });
    PG_RETURN_NULL();
}
