// feature_ext.request_report, which answers logged requests again and compares.
#include "pg/arguments.h"
#include "pg/own_sql.h"
#include "pg/tables.h"
#include "serving/request.h"
#include "serving/request_log.h"
#include "serving/training_set.h"

#include <cmath>

extern "C" {
#include <funcapi.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
#include <utils/numeric.h>
}

namespace feature_ext::serving {
namespace {

// One pass and a single request may round a sum of floats differently.
constexpr double float_tolerance = 1e-9;

bool differ(JsonbValue *a, JsonbValue *b, Oid type) {
    if (a == nullptr || b == nullptr)
        return a != b;
    if ((type == FLOAT8OID || type == FLOAT4OID) && a->type == jbvNumeric && b->type == jbvNumeric) {
        const auto number = [](const JsonbValue *value) {
            return DatumGetFloat8(DirectFunctionCall1(numeric_float8, NumericGetDatum(value->val.numeric)));
        };
        const double tolerance = type == FLOAT8OID ? float_tolerance : std::sqrt(float_tolerance);
        return std::abs(number(a) - number(b)) >
               tolerance * std::max(std::abs(number(a)), std::abs(number(b)));
    }
    return compareJsonbContainers(&JsonbValueToJsonb(a)->root, &JsonbValueToJsonb(b)->root) != 0;
}

// Logged requests with the same fields, as the rows of a table.
class TypedRequests {
public:
    TypedRequests(const Service &service, FieldNames names, const BoundRequest &bound)
        : service_(service), sources_(names.size()),
          columns_(CreateTemplateTupleDesc(static_cast<int>(names.size()))) {
        for (auto binding = bound.bindings.begin(); const ServicePart &part : service.parts()) {
            for (auto field = part.view.fields().begin(); const int position : (binding++)->sources) {
                if (position != Binding::absent && sources_[position].field == nullptr)
                    sources_[position] = {&*field, part.view.reads_milliseconds()};
                ++field;
            }
        }
        // A value that no view takes gets no name, so that it is no field.
        for (AttrNumber number = 0; const Source &source : sources_)
            TupleDescInitEntry(columns_, ++number, source.field != nullptr ? source.field->name : "",
                               source.field != nullptr ? source.field->type : TEXTOID, -1, 0);
    }

    TupleDesc columns() const { return columns_; }

    void for_each(std::span<const LoggedRequest> requests, FunctionRef<void(TupleTableSlot *)> visit) const {
        TupleTableSlot *row = MakeSingleTupleTableSlot(columns_, &TTSOpsVirtual);
        MemoryContext scratch = new_context(CurrentMemoryContext, "logged request");
        for (const LoggedRequest &logged : requests) {
            CHECK_FOR_INTERRUPTS();
            MemoryContextReset(scratch);
            const MemoryScope scope(scratch);
            JsonRequest request(service_, &logged.input->root);
            ExecClearTuple(row);
            for (int at = 0; const auto &[field, reads_milliseconds] : sources_) {
                set_column(row, at,
                           field != nullptr ? read_field(*field, &request.values[at], reads_milliseconds,
                                                         service_.time_zone())
                                            : null_datum);
                at++;
            }
            visit(ExecStoreVirtualTuple(row));
        }
        MemoryContextDelete(scratch);
    }

private:
    struct Source {
        const RequestField *field;
        bool reads_milliseconds;
    };

    const Service &service_;
    Vector<Source> sources_;
    TupleDesc columns_;
};

class Report {
public:
    explicit Report(Service &service) : service_(service), tallies_(service.features()->natts) {}

    // Counts and compares some logged requests, which must all have the same shape.
    void add(std::span<const LoggedRequest> requests) {
        const int level = NewGUCNestLevel();
        set_until_level_ends("TimeZone", requests.front().time_zone);
        const MemoryScope scope(new_context(CurrentMemoryContext, "request report"));
        count_nulls(requests);
        const JsonRequest first(service_, &requests.front().input->root);
        const BoundRequest bound = service_.bind_request(first.names);
        if (!service_.sees_stored_events(bound.event_table))
            compare_as_new(requests);
        else if (bound.event_table == service_.contract().event_table && has_stored_order(bound.event_table))
            compare_events(requests, TypedRequests(service_, first.names, bound));
        AtEOXact_GUC(false, level);
    }

    void write(const ReturnSetInfo *result) const {
        const auto share = [](int64 part, int64 whole) {
            return Float8GetDatum(static_cast<double>(part) / static_cast<double>(std::max<int64>(whole, 1)));
        };
        for (int at = 0; const Tally &tally : tallies_) {
            std::array values{CStringGetTextDatum(name_of(at++)), Int64GetDatum(requests_),
                              share(tally.nulls, requests_), Int64GetDatum(compared_),
                              share(tally.differences, compared_)};
            std::array nulls{false, false, requests_ == 0, false, compared_ == 0};
            tuplestore_putvalues(result->setResult, result->setDesc, values.data(), nulls.data());
        }
    }

private:
    struct Tally {
        int64 nulls;
        int64 differences;
    };

    const char *name_of(int feature) const {
        return NameStr(TupleDescAttr(service_.features(), feature)->attname);
    }

    JsonbValue *value_in(Jsonb *answer, int feature) const {
        const char *name = name_of(feature);
        return getKeyJsonValueFromContainer(&answer->root, name, static_cast<int>(strlen(name)), nullptr);
    }

    template <typename Work>
    void in_scratch(const Work &work) {
        CHECK_FOR_INTERRUPTS();
        MemoryContextReset(scratch_);
        const MemoryScope scope(scratch_);
        work();
    }

    void count_nulls(std::span<const LoggedRequest> requests) {
        requests_ += std::ssize(requests);
        for (const LoggedRequest &logged : requests) {
            in_scratch([&] {
                for (int at = 0; Tally & tally : tallies_) {
                    const JsonbValue *value = value_in(logged.answer, at++);
                    tally.nulls += value == nullptr || value->type == jbvNull ? 1 : 0;
                }
            });
        }
    }

    void compare(const LoggedRequest &logged, Jsonb *now) {
        compared_++;
        for (int at = 0; Tally & tally : tallies_) {
            const Oid type = getBaseType(TupleDescAttr(service_.features(), at)->atttypid);
            tally.differences += differ(value_in(logged.answer, at), value_in(now, at), type) ? 1 : 0;
            at++;
        }
    }

    void compare_as_new(std::span<const LoggedRequest> requests) {
        for (const LoggedRequest &logged : requests)
            in_scratch([&] { compare(logged, answer(service_, logged.input)); });
    }

    // An event that has been stored since gets what a training set would give it.
    void compare_events(std::span<const LoggedRequest> requests, const TypedRequests &typed) {
        const TrainingSet set(service_, typed.columns(), RequestKind::stored);
        Vector<LoggedRequest> stored;
        Vector<LoggedRequest> others;
        for (auto logged = requests.begin();
             const StoredMatch match : set.matches([&](auto visit) { typed.for_each(requests, visit); })) {
            if (match != StoredMatch::several)
                (match == StoredMatch::one ? stored : others).push_back(*logged);
            ++logged;
        }
        compare_as_new(others);
        auto logged = stored.begin();
        set.answer([&](auto visit) { typed.for_each(stored, visit); }, std::nullopt,
                   [&](const RowStore & /*request*/, std::span<const NullableDatum> features) {
                       in_scratch([&] { compare(*logged++, as_json(service_.features(), features)); });
                   });
    }

    Service &service_;
    Vector<Tally> tallies_;
    int64 requests_ = 0;
    int64 compared_ = 0;
    MemoryContext scratch_ = new_context(CurrentMemoryContext, "logged answer");
};

} // namespace
} // namespace feature_ext::serving

SQL_FUNCTION(feature_ext_request_report) {
    using namespace feature_ext;
    using namespace feature_ext::serving;
    const char *name = required_text(fcinfo, 0, "service");
    const int limit = DatumGetInt32(required(fcinfo, 3, "max_requests"));
    if (limit < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("max_requests cannot be negative"));
    InitMaterializedSRF(fcinfo, 0);
    Service &service = Service::open(name, optional_text(fcinfo, 1));
    check_table_owner(service.relation());
    const Vector<LoggedRequest> requests =
        logged_requests(service.relation(), PG_ARGISNULL(2) ? DT_NOBEGIN : PG_GETARG_TIMESTAMPTZ(2), limit);
    Report report(service);
    for (auto first = requests.begin(); first != requests.end();) {
        const auto end = std::find_if(first, requests.end(), [first](const LoggedRequest &other) {
            return strcmp(other.shape, first->shape) != 0;
        });
        report.add(std::span(std::exchange(first, end), end));
    }
    report.write(reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo));
    PG_RETURN_NULL();
}
