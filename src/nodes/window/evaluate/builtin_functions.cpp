// PostgreSQL's own window functions. Their code can run only inside WindowAgg, so their rules are repeated
// here.
#include "nodes/window/evaluate/row_function.h"

#include <functional>

extern "C" {
#include <utils/fmgroids.h>
}

namespace feature_ext::window {
namespace {

using kernels::Frame;
using kernels::Span;

constexpr int only_current = FRAMEOPTION_START_CURRENT_ROW | FRAMEOPTION_END_CURRENT_ROW;
constexpr int own_row = FRAMEOPTION_ROWS | only_current;
constexpr int peer_group = FRAMEOPTION_RANGE | only_current;

// A function that depends only on where the row and its peers lie in the partition.
template <Datum (*of_frame)(const Frame &)>
struct Ranking {
    void reset() {}
    template <typename Rows>
    NullableDatum at(const Frame &frame, Rows & /*rows*/) {
        return not_null(of_frame(frame));
    }
};

// Over the frame peer_group this is rank, and over own_row it is row_number.
Datum rank(const Frame &frame) {
    return Int64GetDatum(frame.rows.begin - frame.partition.begin + 1);
}

Datum percent_rank(const Frame &peers) {
    const auto others = static_cast<double>(std::max<int64>(peers.partition.size() - 1, 1));
    return Float8GetDatum(static_cast<double>(peers.rows.begin - peers.partition.begin) / others);
}

Datum cumulative_distribution(const Frame &peers) {
    return Float8GetDatum(static_cast<double>(peers.rows.end - peers.partition.begin) /
                          static_cast<double>(peers.partition.size()));
}

struct DenseRank {
    void reset() { groups = 0; }
    template <typename Rows>
    NullableDatum at(const Frame &peers, Rows & /*rows*/) {
        groups += static_cast<int>(peers.row == peers.rows.begin);
        return not_null(Int64GetDatum(groups));
    }

    int64 groups = 0;
};

// As in PostgreSQL, the first argument that is not NULL holds for the whole partition, and counting starts on
// its row.
struct Ntile {
    void reset() { buckets = 0; }

    template <typename Rows>
    NullableDatum at(const Frame &frame, Rows &rows) {
        if (buckets == 0) {
            const NullableDatum argument = rows.argument(0, frame.row);
            if (argument.isnull)
                return null_datum;
            if (DatumGetInt32(argument.value) <= 0)
                ereport(ERROR, errcode(ERRCODE_INVALID_ARGUMENT_FOR_NTILE),
                        errmsg("argument of ntile must be greater than zero"));
            buckets = DatumGetInt32(argument.value);
            first_row = frame.row;
        }
        const int64 small_size = frame.partition.size() / buckets;
        const int64 large_buckets = frame.partition.size() % buckets;
        const int64 in_large_buckets = large_buckets * (small_size + 1);
        const int64 offset_in_partition = frame.row - first_row;
        const int64 bucket = offset_in_partition < in_large_buckets
                                 ? offset_in_partition / (small_size + 1)
                                 : large_buckets + (offset_in_partition - in_large_buckets) / small_size;
        return not_null(Int32GetDatum(static_cast<int32>(bucket + 1)));
    }

    int64 buckets = 0;
    int64 first_row = 0;
};

// lag and lead (value [, offset [, default]]).
struct LagOrLead {
    void reset() {}

    template <typename Rows>
    NullableDatum at(const Frame &frame, Rows &rows) {
        const NullableDatum offset = arguments > 1 ? rows.argument(1, frame.row) : not_null(Int32GetDatum(1));
        if (offset.isnull)
            return null_datum;
        const int64 row = frame.row + direction * DatumGetInt32(offset.value);
        if (frame.partition.contains(row))
            return rows.argument(0, row);
        return arguments > 2 ? rows.argument(2, frame.row) : null_datum;
    }

    int64 direction;
    int arguments;
};

// first_value (value) and nth_value (value, n).
struct NthValue {
    void reset() {}

    template <typename Rows>
    NullableDatum at(const Frame &frame, Rows &rows) {
        const NullableDatum n = has_n ? rows.argument(1, frame.row) : not_null(Int32GetDatum(1));
        if (n.isnull)
            return null_datum;
        int64 skip = int64{DatumGetInt32(n.value)} - 1;
        if (skip < 0)
            ereport(ERROR, errcode(ERRCODE_INVALID_ARGUMENT_FOR_NTH_VALUE),
                    errmsg("argument of nth_value must be greater than zero"));
        for (const Span part : frame.parts()) {
            if (skip < part.size())
                return rows.argument(0, part.begin + skip);
            skip -= part.size();
        }
        return null_datum;
    }

    bool has_n;
};

struct LastValue {
    void reset() {}

    template <typename Rows>
    NullableDatum at(const Frame &frame, Rows &rows) {
        const std::array<Span, 3> parts = frame.parts();
        const auto last = std::find_if_not(parts.rbegin(), parts.rend(), std::mem_fn(&Span::empty));
        return last != parts.rend() ? rows.argument(0, last->end - 1) : null_datum;
    }
};

constexpr int as_written = 0;

// Calls `visit(function, frame_options, needs_every_row)` if the function is one of PostgreSQL's.
template <typename Visitor>
bool visit_builtin(Oid function, int arguments, const Visitor &visit) {
    switch (function) {
    case F_ROW_NUMBER:
        return visit(Ranking<rank>{}, own_row, false);
    case F_RANK_:
        return visit(Ranking<rank>{}, peer_group, false);
    case F_PERCENT_RANK_:
        return visit(Ranking<percent_rank>{}, peer_group, false);
    case F_CUME_DIST_:
        return visit(Ranking<cumulative_distribution>{}, peer_group, false);
    case F_DENSE_RANK_:
        return visit(DenseRank{}, peer_group, true);
    case F_NTILE:
        return visit(Ntile{}, own_row, true);
    case F_LAG_ANYELEMENT:
    case F_LAG_ANYELEMENT_INT4:
    case F_LAG_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE:
        return visit(LagOrLead{-1, arguments}, own_row, false);
    case F_LEAD_ANYELEMENT:
    case F_LEAD_ANYELEMENT_INT4:
    case F_LEAD_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE:
        return visit(LagOrLead{1, arguments}, own_row, false);
    case F_FIRST_VALUE:
    case F_NTH_VALUE:
        return visit(NthValue{arguments > 1}, as_written, false);
    case F_LAST_VALUE:
        return visit(LastValue{}, as_written, false);
    default:
        return false;
    }
}

} // namespace

bool is_builtin_window_function(Oid function) {
    return visit_builtin(function, 0, [](auto &&...) { return true; });
}

Evaluator *make_builtin_evaluator(const CallSite &site) {
    Evaluator *evaluator = nullptr;
    visit_builtin(site.call->winfnoid, list_length(site.call->args),
                  [&](auto function, int frame, bool every) {
                      const int options = frame == as_written ? site.frame_options : frame;
                      evaluator = make_row_function(function, site, {options, ReadMode::on_demand, every});
                      return true;
                  });
    return evaluator;
}

} // namespace feature_ext::window
