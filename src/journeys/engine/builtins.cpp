// The components that every data view has.
#include "journeys/engine/model.h"
#include "kernels/elapsed.h"

namespace feature_ext::journeys {
namespace {

// A dimension whose value is a function of one number of the event, such as its day. The names are cached by
// number.
template <typename Number, typename Name>
class Numbered final : public Dimension {
public:
    Numbered(Model &model, Stage stage, Number number, Name name)
        : Dimension(&model.events.level), model_(model), stage_(stage), number_(number), name_(name) {
        needs_sessions_to_be_set = stage != Stage::events;
        model.events_needed.earlier_events |= needs_sessions_to_be_set;
    }

    void compute(Stage stage) override {
        if (stage != stage_)
            return;
        set.ids.resize(model_.events.size());
        model_.events.groups.for_each_event([this, ids = set.ids.data()](int64 event) {
            const int64 number = number_(event);
            Named &named = recent_[number & (recent_.size() - 1)];
            if (named.number != number) [[unlikely]]
                named = {number, model_.values.add(name_(number))};
            ids[event] = named.id;
        });
    }

private:
    struct Named {
        int64 number = PG_INT64_MIN;
        ValueId id = no_value;
    };

    Model &model_;
    Stage stage_;
    Number number_;
    Name name_;
    Vector<Named> recent_ = Vector<Named>(4096);
};

template <typename Number, typename Name>
Dimension *numbered(Model &model, Stage stage, Number number, Name name) {
    return make<Numbered<Number, Name>>(model, stage, number, name);
}

const char *in_digits(int64 number) {
    return psprintf("%lld", static_cast<long long>(number));
}

// Counts an event's local time in minutes, hours or days. The length is a constant, so that no division is
// needed.
template <int64 length>
auto local_units(Model &model) {
    return
        [&model](int64 event) { return floor_divide(model.clock.local(model.events.times[event]), length); };
}

template <int64 length>
Dimension *date_dimension(Model &model, Period period) {
    Dimension *dimension = numbered(model, Stage::events, local_units<length>(model),
                                    [periods = model.clock.periods(period)](int64 unit) {
                                        return time_text(periods.start_of(periods.number_of(unit * length)));
                                    });
    dimension->period = period;
    return dimension;
}

Dimension *as_integers(Dimension *dimension) {
    dimension->type = INT4OID;
    return dimension;
}

Dimension *session_dimension(Model &model, bool is_number) {
    model.need(GroupScope::session);
    return numbered(
        model, Stage::sessions, [&model](int64 event) { return model.events.session_numbers[event]; },
        [is_number](int64 number) {
            return is_number ? in_digits(number) : number == 1 ? "First-time" : "Returning";
        });
}

// The seconds from each event to the next of its session, or 1 for an event that is alone in its session.
class SessionMetric final : public Metric {
public:
    SessionMetric(Model &model, bool counts_bounces)
        : Metric(&model.events.level), events_(model.events), counts_bounces_(counts_bounces) {
        model.need(GroupScope::session);
        needs_sessions_to_be_set = model.events_needed.earlier_events = model.events_needed.later_events =
            true;
    }

    void compute(Stage stage) override {
        if (stage != Stage::sessions)
            return;
        amounts.assign(events_.size(), Amount());
        for (const Span session : events_.groups.sessions) {
            if (counts_bounces_ && session.size() == 1)
                amounts[session.begin] = Amount::whole(1);
            for (int64 event = session.begin; !counts_bounces_ && event + 1 < session.end; ++event)
                amounts[event] =
                    Amount::seconds(kernels::elapsed(events_.times[event], events_.times[event + 1]));
        }
    }

private:
    const Events &events_;
    bool counts_bounces_;
};

} // namespace

Metric *make_builtin_metric(const char *id, Model &model) {
    const std::optional<GroupScope> counted = counted_by(id);
    if (!counted)
        return make<SessionMetric>(model, strcmp(id, "bounces") == 0);
    auto *count = make<Metric>(&model.events.level);
    count->counts = counted;
    model.need(*counted);
    return count;
}

bool is_builtin_dimension(std::string_view id) {
    return period_of(id) || std::ranges::count(other_builtin_dimensions, id) > 0;
}

std::optional<GroupScope> counted_by(std::string_view metric) {
    constexpr std::array older_names{"occurrences", "visits", "visitors"};
    for (size_t scope = 0; scope < builtin_metrics.size(); ++scope) {
        if (metric == builtin_metrics[scope] || metric == older_names[scope])
            return static_cast<GroupScope>(scope);
    }
    return std::nullopt;
}

Dimension *make_builtin_dimension(const char *id, Model &model) {
    const std::string_view name = id;
    if (const std::optional<Period> period = period_of(name)) {
        return *period == Period::minute ? date_dimension<USECS_PER_MINUTE>(model, *period)
               : *period == Period::hour ? date_dimension<USECS_PER_HOUR>(model, *period)
                                         : date_dimension<USECS_PER_DAY>(model, *period);
    }
    if (name == "session_number")
        return as_integers(session_dimension(model, true));
    if (name == "session_type")
        return session_dimension(model, false);
    if (name == "hour_of_day")
        return as_integers(numbered(model, Stage::events, local_units<USECS_PER_HOUR>(model), [](int64 hour) {
            return in_digits(hour - HOURS_PER_DAY * floor_divide(hour, HOURS_PER_DAY));
        }));
    if (name == "day_of_week")
        return numbered(model, Stage::events, local_units<USECS_PER_DAY>(model), [](int64 day) {
            // Day 0 is 2000-01-01.
            constexpr std::array names{"Saturday",  "Sunday",   "Monday", "Tuesday",
                                       "Wednesday", "Thursday", "Friday"};
            return names[day - 7 * floor_divide(day, 7)];
        });
    return make_dimension(id, Json::object({}), model);
}

} // namespace feature_ext::journeys
