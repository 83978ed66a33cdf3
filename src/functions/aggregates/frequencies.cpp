// distinct_count, count_distinct, entropy and top1_ratio: statistics of how often each value occurs.
#include "kernels/frequencies.h"
#include "functions/aggregates/keys.h"
#include "functions/aggregates/recognized.h"
#include "kernels/queue.h"

extern "C" {
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/numeric.h>
}

namespace feature_ext {

NullableDatum distinct_null_equivalent(Oid type) {
    switch (getBaseType(type)) {
    case BOOLOID:
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case FLOAT4OID:
    case FLOAT8OID:
        return not_null(0);
    case NUMERICOID:
        return not_null(NumericGetDatum(int64_to_numeric(0)));
    case TEXTOID:
    case VARCHAROID:
    case BPCHAROID:
        return not_null(CStringGetTextDatum(""));
    case NAMEOID:
    case UNKNOWNOID:
        return not_null(PointerGetDatum(palloc0(NAMEDATALEN)));
    default:
        return null_datum;
    }
}

} // namespace feature_ext

namespace feature_ext::aggregates {
namespace {

struct Totals {
    int64 values; // distinct ones
    int64 rows;   // that hold one of them
    int64 nulls;
};

struct DistinctCount {
    static constexpr bool null_is_zero = true;
    explicit DistinctCount(bool /*moving*/) {}
    void recount(int64 /*before*/, int64 /*after*/) {}
    static NullableDatum result(Totals totals) {
        return not_null(Int64GetDatum(totals.values + (totals.nulls > 0 ? 1 : 0)));
    }
};

// SQL's count(DISTINCT v), which PostgreSQL cannot compute over a window.
struct CountDistinct : DistinctCount {
    static constexpr bool null_is_zero = false;
    using DistinctCount::DistinctCount;
    static NullableDatum result(Totals totals) { return not_null(Int64GetDatum(totals.values)); }
};

struct Entropy : kernels::Entropy {
    static constexpr bool null_is_zero = false;
    explicit Entropy(bool /*moving*/) {}
    NullableDatum result(Totals totals) const {
        return totals.rows == 0 ? null_datum : not_null(Float8GetDatum(bits(totals.rows)));
    }
};

struct TopRatio : kernels::GreatestCount {
    static constexpr bool null_is_zero = false;
    using GreatestCount::GreatestCount;
    NullableDatum result(Totals totals) const {
        const auto rows = static_cast<double>(std::max<int64>(totals.rows, 1));
        return not_null(Float8GetDatum(static_cast<double>(count()) / rows));
    }
};

template <typename Statistic>
class Frequencies final : public State {
public:
    struct Setup {
        explicit Setup(const AggregateCall &call)
            : type(call, 0, KeyType::Use::counted),
              null_equivalent(Statistic::null_is_zero ? distinct_null_equivalent(call.types[0]) : null_datum),
              moving(call.moving) {}

        KeyType type;
        NullableDatum null_equivalent;
        bool moving;
    };

    explicit Frequencies(const Setup &setup) : setup_(setup), counts_(setup.type), statistic_(setup.moving) {}

    void add(RowArguments row) override {
        if (const NullableDatum value = value_of(row); value.isnull)
            ++nulls_;
        else
            add_rows(setup_.type.read(value.value), 1);
    }

    void remove(RowArguments row) override {
        const NullableDatum value = value_of(row);
        if (value.isnull) {
            --nulls_;
            return;
        }
        auto *slot = counts_.find(setup_.type.read(value.value));
        if (slot == nullptr)
            kernels::fail_unknown_row();
        statistic_.recount(slot->value, slot->value - 1);
        --rows_;
        if (--slot->value == 0) {
            setup_.type.free_copy(slot->key);
            counts_.erase(slot);
        }
    }

    NullableDatum result() override { return statistic_.result({counts_.size(), rows_, nulls_}); }

    void write(StringInfo out) override {
        pq_sendint64(out, nulls_);
        pq_sendint64(out, counts_.size());
        counts_.for_each([&](const auto &slot) {
            setup_.type.write(out, slot.key);
            pq_sendint64(out, slot.value);
        });
    }

    void absorb(StringInfo in) override {
        read_row_count(in, nulls_);
        int64 all_rows = rows_;
        const int64 values = read_length(in);
        counts_.reserve(counts_.size() + values);
        for (int64 done = 0; done < values; ++done) {
            CHECK_FOR_INTERRUPTS();
            const Key key = setup_.type.receive(in);
            const int64 rows = read_row_count(in, all_rows);
            if (rows == 0)
                fail_corrupt_state();
            add_rows(key, rows);
        }
    }

private:
    NullableDatum value_of(RowArguments row) const { return row[0].isnull ? setup_.null_equivalent : row[0]; }

    void add_rows(Key key, int64 rows) {
        auto &slot = counts_.find_or_add(key);
        if (slot.value == 0)
            slot.key = setup_.type.copy(key, context_);
        statistic_.recount(slot.value, slot.value + rows);
        slot.value += rows;
        rows_ += rows;
    }

    const Setup &setup_;
    MemoryContext context_ = CurrentMemoryContext;
    kernels::KeyMap<KeyType, int64> counts_;
    Statistic statistic_;
    int64 rows_ = 0;
    int64 nulls_ = 0;
};

} // namespace
} // namespace feature_ext::aggregates

using namespace feature_ext::aggregates;

DEFINE_AGGREGATE(distinct_count, site_of<Frequencies<DistinctCount>>(call))
DEFINE_AGGREGATE(count_distinct, site_of<Frequencies<CountDistinct>>(call))
DEFINE_AGGREGATE(entropy, site_of<Frequencies<Entropy>>(call))
DEFINE_AGGREGATE(top1_ratio, site_of<Frequencies<TopRatio>>(call))
