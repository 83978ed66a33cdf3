#include "serving/request.h"

#include "engine/vector/dictionary.h"
#include "pg/arguments.h"
#include "pg/names.h"
#include "serving/shards/shard_calls.h"

extern "C" {
#include <access/htup_details.h>
#include <funcapi.h>
#include <lib/stringinfo.h>
#include <utils/builtins.h>
#include <utils/datum.h>
#include <utils/fmgroids.h>
#include <utils/fmgrprotos.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

// The answers that a service's views have given to the requests of one array. Candidates for one user then
// cost the user's features once.
class KnownAnswers {
public:
    // The answers are kept in the memory context that is current here.
    explicit KnownAnswers(const Service &service);

    // Writes the part's features to their positions in `row`. It calls `compute` for that, unless an earlier
    // request had the same values in the fields that the part reads.
    void answer(const ServicePart &part, RequestMode mode, std::span<const NullableDatum> fields,
                std::span<NullableDatum> row, FunctionRef<void()> compute);

private:
    Datum key_of(const ServicePart &part, RequestMode mode, std::span<const NullableDatum> fields) const;

    MemoryContext memory_ = CurrentMemoryContext;
    const Service &service_;
    engine::Dictionary keys_;
    Vector<const NullableDatum *> features_; // by the key's code
};

KnownAnswers::KnownAnswers(const Service &service)
    : service_(service), keys_(engine::Equality::of_images(ValueType::of(BYTEAOID)), false) {}

Datum KnownAnswers::key_of(const ServicePart &part, RequestMode mode,
                           std::span<const NullableDatum> fields) const {
    StringInfoData key;
    initStringInfo(&key);
    const auto append = [&key](const void *bytes, size_t size) {
        appendBinaryStringInfo(&key, static_cast<const char *>(bytes), static_cast<int>(size));
    };
    const std::array<int64, 2> header{&part - service_.parts().data(), static_cast<int64>(mode)};
    append(header.data(), sizeof header);
    for (auto value = fields.begin(); const RequestField &field : part.view.fields()) {
        const NullableDatum own = *value++;
        if (!field.is_read && !field.is_key && !field.is_lookup_key)
            continue;
        append(&own.isnull, sizeof own.isnull);
        if (const ValueType type = ValueType::of(field.type); !own.isnull && type.by_value)
            append(&own.value, sizeof own.value);
        else if (!own.isnull)
            append(DatumGetPointer(own.value), type.size_of(own.value));
    }
    return PointerGetDatum(cstring_to_text_with_len(key.data, key.len));
}

void KnownAnswers::answer(const ServicePart &part, RequestMode mode, std::span<const NullableDatum> fields,
                          std::span<NullableDatum> row, FunctionRef<void()> compute) {
    if (part.view.is_volatile())
        return compute();
    const Datum key = key_of(part, mode, fields);
    const bool is_null = false;
    engine::Code code = 0;
    keys_.encode(&key, &is_null, 1, &code);
    features_.resize(keys_.size());
    if (const NullableDatum *known = features_[code]) {
        for (const int position : part.positions)
            row[position] = *known++;
        return;
    }

    compute();
    const MemoryScope scope(memory_);
    auto *kept = make_array<NullableDatum>(memory_, part.positions.size());
    features_[code] = kept;
    for (const int position : part.positions) {
        const auto *column = TupleDescAttr(service_.features(), position);
        *kept++ = row[position].isnull
                      ? null_datum
                      : not_null(datumCopy(row[position].value, column->attbyval, column->attlen));
    }
}

// `known` is null unless the request is one of an array.
Jsonb *answer_one(Service &service, JsonbContainer *object, KnownAnswers *known) {
    JsonRequest request(service, object);
    const BoundRequest bound = service.bind_request(request.names);
    if (!OidIsValid(bound.event_table))
        service.refuse_added_fields(request.names);
    Vector<NullableDatum> row(service.features()->natts);
    service.in_time_zone([&] {
        for (auto binding = bound.bindings.begin(); ServicePart & part : service.parts()) {
            Vector<NullableDatum> fields(binding->sources.size(), null_datum);
            for (size_t at = 0; at < fields.size(); at++) {
                if (const int source = binding->sources[at]; source != Binding::absent)
                    fields[at] = read_field(part.view.fields()[at], &request.values[source],
                                            part.view.reads_milliseconds(), service.time_zone());
            }
            service.check_times(part, binding->mode, fields);
            const auto compute = [&] {
                service.answer(part, binding->mode, as_parameters(part.view.fields(), fields), row);
            };
            if (known != nullptr)
                known->answer(part, binding->mode, fields, row, compute);
            else
                compute();
            ++binding;
        }
    });
    Jsonb *features = as_json(service.features(), row);
    if (request.passed_through == nullptr)
        return features;
    return DatumGetJsonbP(
        DirectFunctionCall2(jsonb_concat, JsonbPGetDatum(request.passed_through), JsonbPGetDatum(features)));
}

Jsonb *answer_each(Service &service, JsonbContainer *requests) {
    MemoryContext outer = CurrentMemoryContext;
    MemoryContext scratch = new_context(outer, "feature request");
    KnownAnswers known(service);
    JsonbParseState *answers = nullptr;
    pushJsonbValue(&answers, WJB_BEGIN_ARRAY, nullptr);
    for_each_request(requests, [&](JsonbContainer *request) {
        MemoryContextSwitchTo(scratch);
        const Jsonb *features = answer_one(service, request, &known);
        MemoryContextSwitchTo(outer);
        JsonbValue kept;
        JsonbToJsonbValue(DatumGetJsonbPCopy(PointerGetDatum(features)), &kept);
        pushJsonbValue(&answers, WJB_ELEM, &kept);
        MemoryContextReset(scratch);
    });
    return JsonbValueToJsonb(pushJsonbValue(&answers, WJB_END_ARRAY, nullptr));
}

// No field had a name in pass_through when the version was made, but a column can be renamed to one.
void refuse_passed_field(const Service &service, const char *name) {
    for (const ServicePart &part : service.parts()) {
        if (std::ranges::any_of(part.view.fields(), [name](const RequestField &field) {
                return !field.is_added && same_name(field.name, name);
            }))
            ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                    errmsg("\"%s\" is both a field of feature service \"%s\" and in its pass_through", name,
                           service.name()),
                    errdetail("A column of \"%s\" was given that name after the version was made.",
                              get_rel_name(part.view.table())),
                    errhint("Rename the column, or create a version without that name in pass_through."));
    }
}

} // namespace

JsonRequest::JsonRequest(const Service &service, JsonbContainer *object) {
    if (object == nullptr || !JsonContainerIsObject(object))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a request to feature service \"%s\" must be a JSON object, or an array of them",
                       service.name()),
                errhint("Its fields are %s.", service.field_names()));
    JsonbIterator *iterator = JsonbIteratorInit(object);
    JsonbParseState *passed = nullptr;
    Vector<const char *> passed_names;
    JsonbValue key;
    JsonbValue value;
    JsonbIteratorNext(&iterator, &key, true);
    while (JsonbIteratorNext(&iterator, &key, true) == WJB_KEY) {
        JsonbIteratorNext(&iterator, &value, true);
        const char *name = pnstrdup(key.val.string.val, key.val.string.len);
        if (std::ranges::any_of(each<char>(service.contract().pass_through),
                                [name](const char *other) { return same_name(name, other); })) {
            refuse_passed_field(service, name);
            passed_names.push_back(name);
            if (passed == nullptr)
                pushJsonbValue(&passed, WJB_BEGIN_OBJECT, nullptr);
            pushJsonbValue(&passed, WJB_KEY, &key);
            pushJsonbValue(&passed, WJB_VALUE, &value);
            continue;
        }
        // A misspelt field would otherwise turn an event into an instant.
        if (!service.has_field(name))
            ereport(
                ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("feature service \"%s\" has no field \"%s\"", service.name(), name),
                errhint("Its fields are %s. To have another key copied to the answer, create a version that "
                        "names it in pass_through.",
                        service.field_names()));
        names.push_back(name);
        values.push_back(value);
    }
    if (passed == nullptr)
        return;
    passed_through = JsonbValueToJsonb(pushJsonbValue(&passed, WJB_END_OBJECT, nullptr));
    // A field that no feature reads is kept only by name, so after a rename its column looks like a newer
    // one.
    if (!service.event_part().lost_fields.empty() && !OidIsValid(service.bind_request(names).event_table))
        service.refuse_added_fields(passed_names);
}

Jsonb *as_json(TupleDesc columns, std::span<const NullableDatum> row) {
    auto *values = make_array<Datum>(CurrentMemoryContext, row.size());
    auto *nulls = make_array<bool>(CurrentMemoryContext, row.size());
    std::ranges::transform(row, values, &NullableDatum::value);
    std::ranges::transform(row, nulls, &NullableDatum::isnull);
    return DatumGetJsonbP(
        call_on_record(F_TO_JSONB, HeapTupleGetDatum(heap_form_tuple(columns, values, nulls))));
}

void for_each_request(JsonbContainer *requests, FunctionRef<void(JsonbContainer *)> visit) {
    uint32 at = 0;
    ErrorContextCallback callback{error_context_stack,
                                  [](void *number) {
                                      errcontext("request " INT64_FORMAT " of the array",
                                                 number_for_user(*static_cast<uint32 *>(number) + 1));
                                  },
                                  &at};
    error_context_stack = &callback;
    for (; at < JsonContainerSize(requests); at++) {
        CHECK_FOR_INTERRUPTS();
        const JsonbValue *request = getIthJsonbValueFromContainer(requests, at);
        visit(request->type == jbvBinary ? request->val.binary.data : nullptr);
    }
    error_context_stack = callback.previous;
}

Jsonb *answer_here(Service &service, Jsonb *input) {
    return is_array_of_requests(input) ? answer_each(service, &input->root)
                                       : answer_one(service, &input->root, nullptr);
}

Jsonb *answer(Service &service, Jsonb *input) {
    return service.distribution() != nullptr ? answer_on_shards(service, input) : answer_here(service, input);
}

} // namespace feature_ext::serving

SQL_FUNCTION(feature_ext_request) {
    using namespace feature_ext;
    using namespace feature_ext::serving;
    Jsonb *input = DatumGetJsonbP(required(fcinfo, 1, "input"));
    Jsonb *features = nullptr;
    Service::serve(required_text(fcinfo, 0, "service"), optional_text(fcinfo, 2),
                   [&](Service &service) { features = answer(service, input); });
    PG_RETURN_JSONB_P(features);
}
