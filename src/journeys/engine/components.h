// Dimensions and metrics, with their values for the current batch.
#pragma once

#include "journeys/engine/events.h"
#include "journeys/local_time.h"
#include "kernels/touch_credits.h"

namespace feature_ext::journeys {

class Model;

// All components finish one stage before any starts the next.
enum class Stage {
    events,   // values that depend on one event only
    sessions, // sessions are known from this stage on
    deduplication,
    persistence,
};

class Component {
public:
    virtual void compute(Stage /*stage*/) {}

    const char *id = nullptr;
    // Set if its values are just those of this input, as text or as numbers.
    std::optional<int> copied_input;
    bool needs_sessions_to_be_set = false;
};

class Dimension : public Component {
public:
    explicit Dimension(NestingLevel *level) : set{level} {}

    ValueColumn set;                  // the values that events set themselves
    const ValueColumn *values = &set; // those, with persisted values filled in

    Oid type = TEXTOID;      // of its column in the view
    bool holds_json = false; // so a value may be a number or a boolean, though its column is text
    const char *no_value_label = nullptr;
    bool hides_no_value = false;
    ValueId substitute = no_value; // stands in for no value if no_value_mode is "value"

    std::optional<Period> period; // of a date dimension
    bool is_bucketed = false;
};

// How long a touch or a persisted value counts: for the session, for the person, or for a duration.
struct TouchWindow {
    static TouchWindow read(const char *setting, const char *text, Model &model);

    GroupScope scope = GroupScope::person;
    std::optional<int64> duration = {};
};

struct Attribution {
    enum class Kind { first_touch, last_touch, same_touch, participation, shared };

    Kind kind;
    TouchWindow lookback;
    kernels::CreditModel credit_model = {};
};

class Metric : public Component {
public:
    // How a freeform table combines the amounts in a cell. Other reports and filters can use only sums.
    enum class Total { sum, average, minimum, maximum, distinct, calculated };

    explicit Metric(NestingLevel *level) : level(level) {}

    std::span<const Amount> in_event(int64 event) const {
        return part_of(std::span(amounts), level->in_event(event));
    }
    // Whether any amount in the event is other than zero.
    bool is_carried_by(int64 event) const;

    NestingLevel *level;
    Vector<Amount> amounts;           // by element
    std::optional<GroupScope> counts; // a built-in metric counts these, and has no amounts
    std::optional<Attribution> attribution;
    Total total = Total::sum;
    const ValueColumn *distinct_values = nullptr; // counted where there is an amount
    const char *formula = nullptr;                // a calculated metric has no amounts either
};

inline constexpr std::array other_builtin_dimensions{"person_id",    "dataset_id",  "session_number",
                                                     "session_type", "hour_of_day", "day_of_week"};
// By GroupScope.
inline constexpr std::array builtin_metrics{"events", "sessions", "people"};
// A data view may define metrics of these names, which then hide them.
inline constexpr std::array session_metrics{"time_spent", "bounces"};

bool is_builtin_dimension(std::string_view id);
// What a built-in count such as "sessions" counts, or none for another metric. It also takes Adobe's older
// names.
std::optional<GroupScope> counted_by(std::string_view metric);

// These make a component. The settings are the arguments of add_dimension or add_metric.
Dimension *make_dimension(const char *id, const Json &settings, Model &model);
Metric *make_metric(const char *id, const Json &settings, Model &model);
Dimension *make_builtin_dimension(const char *id, Model &model);
Metric *make_builtin_metric(const char *id, Model &model);

} // namespace feature_ext::journeys
