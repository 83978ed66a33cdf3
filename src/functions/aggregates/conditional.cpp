// count_where, sum_where, avg_where, min_where and max_where.
#include "functions/aggregates/accumulators.h"
#include "functions/aggregates/recognized.h"
#include "kernels/queue.h"

#include <optional>

namespace feature_ext::aggregates {
namespace {

class Conditional final : public State {
public:
    struct Setup {
        Setup(const AggregateCall &call, Measure measure)
            : measure(measure), moving(call.moving),
              result_type(measure == Measure::avg ? FLOAT8OID : call.types[0]) {
            if (measure != Measure::count)
                value_type.emplace(call, 0);
        }

        Measure measure;
        bool moving;
        Oid result_type;
        std::optional<NumberType> value_type;
    };

    explicit Conditional(const Setup &setup) : setup_(setup) {
        if (setup.value_type)
            accumulator_ = make_accumulator(setup.measure, setup.value_type->kind(), setup.moving);
    }

    void add(RowArguments row) override {
        if (!takes(row))
            return;
        ++rows_;
        if (setup_.value_type)
            accumulator_->add(setup_.value_type->read(row[0].value));
    }

    void remove(RowArguments row) override {
        if (!takes(row))
            return;
        if (--rows_ < 0)
            kernels::fail_unknown_row();
        if (setup_.value_type)
            accumulator_->remove(setup_.value_type->read(row[0].value));
    }

    NullableDatum result() override {
        if (accumulator_ == nullptr)
            return not_null(Int64GetDatum(rows_));
        return rows_ == 0 ? null_datum : not_null(accumulator_->result(rows_).to_datum(setup_.result_type));
    }

    void write(StringInfo out) override {
        pq_sendint64(out, rows_);
        if (accumulator_ != nullptr && rows_ > 0)
            accumulator_->write(out);
    }

    void absorb(StringInfo in) override {
        const int64 rows = read_row_count(in, rows_);
        if (accumulator_ != nullptr && rows > 0)
            accumulator_->absorb(in);
    }

private:
    static bool takes(RowArguments row) { return !row[0].isnull && is_true(row[1]); }

    const Setup &setup_;
    Accumulator *accumulator_ = nullptr;
    int64 rows_ = 0;
};

} // namespace
} // namespace feature_ext::aggregates

using namespace feature_ext::aggregates;

DEFINE_AGGREGATE(count_where, site_of<Conditional>(call, Measure::count))
DEFINE_AGGREGATE(sum_where, site_of<Conditional>(call, Measure::sum))
DEFINE_AGGREGATE(avg_where, site_of<Conditional>(call, Measure::avg))
DEFINE_AGGREGATE(min_where, site_of<Conditional>(call, Measure::min))
DEFINE_AGGREGATE(max_where, site_of<Conditional>(call, Measure::max))
