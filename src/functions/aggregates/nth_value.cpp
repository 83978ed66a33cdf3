// The aggregates that pick values by their position: nth_value_where, first_non_null, last_non_null and
// collect.
#include "kernels/nth_value.h"
#include "functions/aggregates/aggregate.h"
#include "pg/aggregate_calls.h"

extern "C" {
#include <utils/array.h>
#include <utils/datum.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::aggregates {
namespace {

// The base of the states that return the n-th of the values that a subclass passes in.
class PositionalValues : public State {
public:
    struct Setup {
        explicit Setup(const AggregateCall &call) : call(call) {
            get_typlenbyvalalign(call.types[0], &length, &by_value, &alignment);
        }

        NullableDatum copy(NullableDatum value) const {
            return value.isnull ? null_datum : not_null(datumCopy(value.value, by_value, length));
        }

        AggregateCall call;
        int16 length = 0;
        bool by_value = false;
        char alignment = 0;
    };

    explicit PositionalValues(const Setup &setup)
        : setup_(setup), values_({setup, CurrentMemoryContext}, setup.call.moving) {}

    NullableDatum result() override {
        const NullableDatum *value = values_.get();
        return value == nullptr ? null_datum : setup_.copy(*value);
    }

protected:
    struct Copies {
        using Value = NullableDatum;

        Value keep(Value value) const {
            const MemoryScope scope(context);
            return setup.copy(value);
        }

        void discard(Value copy) const {
            if (!copy.isnull && !setup.by_value)
                pfree(DatumGetPointer(copy.value));
        }

        const Setup &setup;
        MemoryContext context;
    };

    const Setup &setup() const { return setup_; }
    kernels::NthValue<Copies> &values() { return values_; }

private:
    const Setup &setup_;
    kernels::NthValue<Copies> values_;
};

class NthMatch final : public PositionalValues {
public:
    using PositionalValues::PositionalValues;

    void add(RowArguments row) override {
        if (n_.take(row[1], aggregate_name, "n") && !row[1].isnull)
            values().set_n(DatumGetInt64(row[1].value));
        if (is_true(row[2]))
            values().add(row[0]);
    }

    void remove(RowArguments row) override {
        if (is_true(row[2]))
            values().remove_oldest();
    }

private:
    ConstantArgument n_;
};

template <int64 n>
class NthNonNull : public PositionalValues {
public:
    explicit NthNonNull(const Setup &setup) : PositionalValues(setup) { values().set_n(n); }

    void add(RowArguments row) override {
        if (!row[0].isnull)
            values().add(row[0]);
    }

    void remove(RowArguments row) override {
        if (!row[0].isnull)
            values().remove_oldest();
    }
};

// The state of collect. A search for the n-th newest value keeps the newest n, so with the largest n it keeps
// them all.
class Collection final : public NthNonNull<-PG_INT64_MAX> {
public:
    using NthNonNull::NthNonNull;

    void add(RowArguments row) override {
        const auto given = [&](int at) {
            return OidIsValid(setup().call.types.at(at)) ? row[at] : null_datum;
        };
        most_.take(given(1), aggregate_name, "max");
        if (least_.take(given(2), aggregate_name, "min"))
            accept_limits();
        NthNonNull::add(row);
    }

    // The element type may be a domain, which the Setup does not know.
    NullableDatum array_of(Oid element_type) {
        const kernels::Queue<NullableDatum> &kept = values().kept();
        if (kept.size() < least())
            return null_datum;
        Vector<Datum> elements;
        for (int64 position = kept.positions().begin; position < kept.positions().end; ++position)
            elements.push_back(kept.at(position).value);
        return not_null(
            PointerGetDatum(construct_array(elements.data(), static_cast<int>(elements.size()), element_type,
                                            setup().length, setup().by_value, setup().alignment)));
    }

private:
    int64 least() const { return least_.get().isnull ? 0 : DatumGetInt64(least_.get().value); }

    void accept_limits() {
        const int64 most = most_.get().isnull ? PG_INT64_MAX : DatumGetInt64(most_.get().value);
        if (least() < 0 || most < least())
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("max and min of collect must not be negative, and min must not exceed max"),
                    errhint("Write collect(value, max, min). A max of NULL means no limit."));
        values().set_n(-most);
    }

    ConstantArgument most_;
    ConstantArgument least_;
};

bool accepts_no_rows(FunctionCallInfo final_call) {
    constexpr int min_argument = 2;
    if (final_call->nargs - 1 <= min_argument)
        return true;
    const std::optional<NullableDatum> least = argument_without_rows(final_call, min_argument);
    return least && (least->isnull || DatumGetInt64(least->value) == 0);
}

} // namespace
} // namespace feature_ext::aggregates

using namespace feature_ext::aggregates;

DEFINE_AGGREGATE(nth_value_where, site_of<NthMatch>(call))
DEFINE_AGGREGATE(first_non_null, site_of<NthNonNull<1>>(call))
DEFINE_AGGREGATE(last_non_null, site_of<NthNonNull<-1>>(call))
DEFINE_AGGREGATE(collect, site_of<Collection>(call))

SQL_FUNCTION(feature_ext_aggregate_array) {
    const Oid element_type = get_fn_expr_argtype(fcinfo->flinfo, 1);
    if (PG_ARGISNULL(0)) {
        fcinfo->isnull = !accepts_no_rows(fcinfo);
        return PointerGetDatum(construct_empty_array(element_type));
    }
    const NullableDatum result = static_cast<Collection *>(state_argument(fcinfo))->array_of(element_type);
    fcinfo->isnull = result.isnull;
    return result.value;
}
