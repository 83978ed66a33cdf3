// What all our aggregates share. An aggregate is a State class; the support functions that PostgreSQL calls
// only pass their work on to it.
#pragma once

#include "pg/memory.h"

extern "C" {
#include <lib/stringinfo.h>
#include <libpq/pqformat.h>
}

namespace feature_ext::aggregates {

// The aggregate's arguments for one row.
using RowArguments = const NullableDatum *;

// One use of an aggregate in a query.
struct AggregateCall {
    const char *name;
    std::array<Oid, 4> types; // with domains resolved to their base types
    Oid collation;
    bool moving; // rows may leave, oldest first
};

// A State is constructed with its own memory context current. Its methods run in a short-lived one.
class State {
public:
    virtual void add(RowArguments row) = 0;
    virtual void remove(RowArguments row) = 0;
    virtual NullableDatum result() = 0;

    // Parallel aggregation: absorb() adds the rows of the state that write() described.
    virtual void write(StringInfo out);
    virtual void absorb(StringInfo in);

    const char *aggregate_name = nullptr;

protected:
    ~State() = default;
};

// What is prepared once for a call of an aggregate, and shared by the states of all its groups.
class CallSite {
public:
    virtual State *start() const = 0;

protected:
    ~CallSite() = default;
};

// The CallSite that makes a StateClass::Setup of these arguments, and starts each state from that.
template <typename StateClass, typename... Arguments>
const CallSite *site_of(const AggregateCall &call, Arguments... arguments) {
    struct Prepared final : CallSite {
        explicit Prepared(const AggregateCall &call, Arguments... arguments) : setup(call, arguments...) {}
        State *start() const override { return make<StateClass>(setup); }
        typename StateClass::Setup setup;
    };
    return make<Prepared>(call, arguments...);
}

// Aggregates are listed by name, so that a partial state can say whose it is.
struct Aggregate {
    using Prepare = const CallSite *(*)(const AggregateCall &);
    Aggregate(const char *name, Prepare prepare) noexcept;

    const char *name;
    Prepare prepare;
    const Aggregate *next;
};

const Aggregate &aggregate_named(const char *name);

// The memory context in which states are kept. Raises an error if the function is not called as part of an
// aggregate.
MemoryContext aggregate_context(FunctionCallInfo fcinfo);

State *start_state(const Aggregate &aggregate, bool moving, FunctionCallInfo fcinfo);

inline State *state_argument(FunctionCallInfo fcinfo) {
    return PG_ARGISNULL(0) ? nullptr : reinterpret_cast<State *>(PG_GETARG_POINTER(0));
}

inline Datum add_row(const Aggregate &aggregate, bool moving, FunctionCallInfo fcinfo) {
    State *state = state_argument(fcinfo);
    if (state == nullptr)
        state = start_state(aggregate, moving, fcinfo);
    state->add(fcinfo->args + 1);
    return PointerGetDatum(state);
}

// An argument, such as n, that must be the same in every row. Its type is passed by value.
class ConstantArgument {
public:
    // Remembers the argument of the first row, and returns true for that row. Raises an error if a later row
    // has another value.
    bool take(NullableDatum argument, const char *aggregate, const char *name) {
        if (!known_) {
            value_ = argument;
            known_ = true;
            return true;
        }
        if (argument.isnull != value_.isnull || (!argument.isnull && argument.value != value_.value))
            fail_varying(aggregate, name);
        return false;
    }

    NullableDatum get() const { return value_; }

private:
    [[noreturn]] static void fail_varying(const char *aggregate, const char *name);

    NullableDatum value_ = null_datum;
    bool known_ = false;
};

[[noreturn]] void fail_unsupported_type(const AggregateCall &call, int argument, const char *role,
                                        const char *hint);
[[noreturn]] void fail_corrupt_state();

// These read a number from a partial state. The first reads a count of rows, and also adds it to `total`. The
// second reads the length of a list that follows.
int64 read_row_count(StringInfo in, int64 &total);
int64 read_length(StringInfo in);

} // namespace feature_ext::aggregates

// Defines the plain and the moving transition function of an aggregate. The rest of the arguments are an
// expression that makes the CallSite for `call`. Use it outside any namespace.
#define DEFINE_AGGREGATE(name, ...)                                                                          \
    static const feature_ext::aggregates::Aggregate name##_aggregate(                                        \
        #name, [](const feature_ext::aggregates::AggregateCall &call) { return __VA_ARGS__; });              \
    SQL_FUNCTION(feature_ext_##name##_add) {                                                                 \
        return add_row(name##_aggregate, false, fcinfo);                                                     \
    }                                                                                                        \
    SQL_FUNCTION(feature_ext_##name##_add_moving) {                                                          \
        return add_row(name##_aggregate, true, fcinfo);                                                      \
    }
