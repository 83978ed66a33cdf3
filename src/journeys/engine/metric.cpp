// A metric that comes from a field, or from a formula.
#include "journeys/engine/predicate.h"
#include "journeys/errors.h"
#include "journeys/syntax.h"

namespace feature_ext::journeys {
namespace {

std::array<double, 3> custom_weights(const Json &settings) {
    const Vector<Json> given = settings.items("weights");
    std::array<double, 3> weights{};
    for (size_t at = 0; given.size() == weights.size() && at < weights.size(); ++at)
        weights[at] = given[at].is_number() ? Amount::parse(given[at].plain()).to_double() : -1;
    const double total = weights[0] + weights[1] + weights[2];
    if (std::ranges::min(weights) < 0 || total == 0 || !std::isfinite(total))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("attribution \"custom\" needs three weights, none negative and not all zero"),
                errhint("They are for the first touch, the middle ones together, and the last: weights => "
                        "'{40,20,40}'."));
    return weights;
}

Attribution read_attribution(const Json &settings, Model &model) {
    enum { participation = 3, linear, u_shaped, j_curve, inverse_j, custom, time_decay };
    const char *name = settings.text("attribution");
    model.events_needed.earlier_events = true;
    if (pg_strcasecmp(name, "algorithmic") == 0)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("attribution \"algorithmic\" is not supported"),
                errhint("Adobe does not specify it closely enough to reproduce."));
    const int chosen = choose("attribution", name,
                              {"first_touch", "last_touch", "same_touch", "participation", "linear",
                               "u_shaped", "j_curve", "inverse_j", "custom", "time_decay"});
    Attribution attribution{static_cast<Attribution::Kind>(std::min<int>(chosen, linear)),
                            TouchWindow::read("lookback", settings.text("lookback"), model)};
    constexpr std::array<std::array<double, 3>, 3> shapes{{{40, 20, 40}, {20, 20, 60}, {60, 20, 20}}};
    if (chosen >= u_shaped && chosen <= custom)
        attribution.credit_model.by_position =
            chosen == custom ? custom_weights(settings) : shapes[chosen - u_shaped];
    if (chosen == time_decay) {
        attribution.credit_model.half_life =
            static_cast<double>(duration_of("half_life", settings.text("half_life")));
        if (attribution.credit_model.half_life == 0)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("half_life cannot be zero"));
    }
    return attribution;
}

class FieldMetric final : public Metric {
public:
    FieldMetric(const char *own_id, const Json &settings, Model &model)
        : Metric(nullptr), model_(model), field_(model.field_of(own_id, settings)),
          behavior_(read_behavior(settings)), true_(model.values.add("true")) {
        level = field_->level();
        if (!settings["include"].is_null())
            include_ = read_include(settings["include"], own_id, model);
        read_deduplication(settings);
        if (!settings["attribution"].is_null())
            attribution = read_attribution(settings, model);
        if (attribution && total != Total::sum)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("attribution shares a sum, so it cannot go with behavior \"%s\"",
                           settings.text("behavior")));
        if (!settings["weights"].is_null() &&
            pg_strcasecmp(settings.text_or("attribution", ""), "custom") != 0)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("weights are only for attribution \"custom\""));
        if (behavior_ == Behavior::values && include_ == nullptr && !dedup_scope_)
            copied_input = field_->plain_input();
    }

    void compute(Stage stage) override {
        if (stage == Stage::deduplication && dedup_scope_)
            deduplicate(*dedup_scope_);
        if (stage != Stage::events)
            return;
        if (behavior_ == Behavior::values)
            field_->read_numbers(amounts);
        else
            count_instances();
        if (total == Total::distinct)
            distinct_values = &field_->canonical_texts();
        if (include_ == nullptr)
            return;
        const ValueId *own = include_->reads(Rule::Subject::own_value) ? field_->texts().ids.data() : nullptr;
        model_.for_each_element(*level, [&](int64 /*event*/, int64 element) {
            if (amounts[element].exists() &&
                !holds_for_choice(*include_, own != nullptr ? own[element] : no_value))
                amounts[element] = {};
        });
    }

private:
    enum class Behavior { values, instances, trues, falses, both };

    Behavior read_behavior(const Json &settings) {
        const FieldType type = field_->type();
        const char *usual = type == FieldType::text      ? "instances"
                            : type == FieldType::boolean ? "true"
                                                         : "values";
        const char *name = settings.text_or("behavior", usual);
        const int chosen = choose(
            "behavior", name,
            {"values", "instances", "true", "false", "both", "average", "minimum", "maximum", "distinct"});
        constexpr int last_sum = static_cast<int>(Behavior::both);
        total = static_cast<Total>(std::max(chosen - last_sum, 0));
        const Behavior behavior = total == Total::sum        ? static_cast<Behavior>(chosen)
                                  : total == Total::distinct ? Behavior::instances
                                                             : Behavior::values;
        const FieldType needed = behavior == Behavior::values ? FieldType::number : FieldType::boolean;
        if (behavior != Behavior::instances && type != needed && type != FieldType::json)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("behavior \"%s\" needs a field of %s", name,
                           needed == FieldType::number ? "numbers" : "booleans"),
                    errhint("Behavior \"instances\" counts values of any type."));
        return behavior;
    }

    void read_deduplication(const Json &settings) {
        keeps_last_ = choose("dedup_keep", settings.text_or("dedup_keep", "first"), {"first", "last"}) == 1;
        const char *by = settings.text_or("dedup_id", nullptr);
        if (settings["dedup_scope"].is_null()) {
            if (by != nullptr || keeps_last_)
                ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                        errmsg("deduplication needs a dedup_scope, \"session\" or \"person\""));
            return;
        }
        const bool in_session =
            choose("dedup_scope", settings.text("dedup_scope"), {"session", "person"}) == 0;
        model_.need(dedup_scope_.emplace(in_session ? GroupScope::session : GroupScope::person));
        (keeps_last_ ? model_.events_needed.later_events : model_.events_needed.earlier_events) = true;
        if (by == nullptr)
            return;
        dedup_by_ = &model_.dimension(by)->set;
        if (dedup_by_->level->parent != nullptr)
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("dedup_id \"%s\" lies in an array, but whole events are deduplicated", by));
    }

    void count_instances() {
        const Vector<ValueId> &ids = field_->texts().ids;
        amounts.resize(ids.size());
        engine::for_each_row(std::ssize(ids), [&](int64 element) {
            bool is_counted = ids[element] != no_value;
            if (is_counted && behavior_ != Behavior::instances)
                is_counted = field_->type_at(element) == FieldType::boolean &&
                             behavior_ != (ids[element] == true_ ? Behavior::falses : Behavior::trues);
            amounts[element] = is_counted ? Amount::whole(1) : Amount();
        });
    }

    void deduplicate(GroupScope scope) {
        SeenInGroup seen;
        model_.events.groups.for_each(scope, [&](Span group) {
            for (int64 done = 0; done < group.size(); ++done) {
                const int64 event = keeps_last_ ? group.end - 1 - done : group.begin + done;
                const std::span own = part_of(std::span(amounts), level->in_event(event));
                const ValueId key = dedup_by_ != nullptr ? dedup_by_->ids[event] : no_value;
                if (std::ranges::none_of(own, &Amount::exists) || (dedup_by_ != nullptr && key == no_value))
                    continue;
                if (!seen.is_first(key, group))
                    std::ranges::fill(own, Amount());
            }
        });
    }

    Model &model_;
    FieldReader *field_;
    Behavior behavior_;
    ValueId true_;
    const Predicate *include_ = nullptr;
    std::optional<GroupScope> dedup_scope_;
    const ValueColumn *dedup_by_ = nullptr;
    bool keeps_last_ = false;
};

} // namespace

bool Metric::is_carried_by(int64 event) const {
    return std::ranges::any_of(in_event(event),
                               [](Amount amount) { return amount.exists() && !amount.is_zero(); });
}

Metric *make_metric(const char *id, const Json &settings, Model &model) {
    if (settings["formula"].is_null())
        return make<FieldMetric>(id, settings, model);
    auto *calculated = make<Metric>(&model.events.level);
    calculated->total = Metric::Total::calculated;
    calculated->formula = settings.text("formula");
    bool uses_metric = false;
    formula_sql(calculated->formula, [&](const char *used) {
        uses_metric = true;
        return model.table_metric(used)->id;
    });
    if (!uses_metric)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("formula \"%s\" uses no metric", calculated->formula));
    return calculated;
}

} // namespace feature_ext::journeys
