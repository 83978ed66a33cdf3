// The task of funnel and funnel_people, with their arguments. A cell's depth is its step and
// its label the breakdown. Its amounts are how many got there, and then the microseconds that each waited,
// in ascending order.
//
// With "lists_people", there is instead a cell for each chain. Its second label is the person, and its
// amounts are its first and last time, in microseconds since 1970.
#include "kernels/funnel.h"

#include "journeys/tasks/report.h"
#include "kernels/rank_sort.h"

namespace feature_ext::journeys {
namespace {

class Funnel final : public ReportTask {
public:
    Funnel(const Json &task, Model &model)
        : ReportTask(task, model), scope_(scope_named("context", task.text("context"))),
          within_(limit_from("within", task["within"])), is_strict_(task.flag_or("strict_order", false)),
          same_(optional_dimension(task, "same")), breakdown_(optional_dimension(task, "breakdown")),
          person_(task.flag_or("lists_people", false) ? model.dimension("person_id") : nullptr) {
        if (scope_ == GroupScope::event)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("the context of a funnel is \"visitors\" or \"visits\""));
        model.need(scope_);
        read_steps(task);
        const Vector<Json> limits = task.items("step_within");
        if (!limits.empty() &&
            (steps_.size() == 1 || (limits.size() != 1 && limits.size() != steps_.size() - 1)))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("step_within has %zu durations for %zu gaps between steps", limits.size(),
                           steps_.size() - 1),
                    errhint("Give one for all, or one for each. NULL is no limit."));
        for (size_t step = 1; !limits.empty() && step < steps_.size(); ++step)
            steps_[step].within = limit_from("step_within", limits[std::min(step, limits.size()) - 1]);
    }

private:
    struct Step {
        const Predicate *test;
        Vector<const Predicate *> excluded; // before it
        int64 within = kernels::forever;
    };

    struct Listed {
        std::array<ValueId, 2> labels;
        int step;
        Span times;
    };

    struct Outcome {
        ValueId label;
        int64 started = 0;
        Vector<Vector<int64>> waits; // for each later step
        Vector<int32> best = {};     // the chain of the current person or session
    };

    static int64 limit_from(const char *setting, const Json &given) {
        return given.is_null() ? kernels::forever : duration_of(setting, given.as_text(setting));
    }

    void read_steps(const Json &task) {
        const Vector<Json> given = task.items("steps");
        if (given.empty())
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("a funnel needs at least one step"));
        Marks is_excluded(given.size());
        for (const Json &item : task.items("exclude_checkpoint")) {
            const int position = item.as_integer("exclude_checkpoint");
            if (position <= 1 || position >= std::ssize(given) ||
                std::exchange(is_excluded[position - 1], 1) != 0)
                ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                        errmsg("exclude_checkpoint %d is repeated, or does not lie between two of the "
                               "funnel's %zu steps",
                               position, given.size()));
        }
        Vector<const Predicate *> excluded;
        for (size_t position = 0; position < given.size(); ++position) {
            const Predicate *test = read_filter(given[position], model);
            if (test->scope != GroupScope::event)
                ereport(
                    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("step %zu of the funnel is a \"%s\" container, but a step takes one event",
                           position + 1, name_of(test->scope)),
                    errhint(
                        "Use a rule or a \"hits\" container. segmentId restricts the sessions or people."));
            if (is_excluded[position] != 0)
                excluded.push_back(test);
            else
                steps_.push_back({test, std::exchange(excluded, {})});
        }
    }

    void add_batch() override {
        const auto merge = [](Marks &all, const Marks &more) {
            all.resize(more.size());
            std::ranges::transform(more, all, all.begin(), std::bit_or());
        };
        Vector<kernels::FunnelStep> marks;
        Marks in_any_step;
        for (const Step &step : steps_) {
            kernels::FunnelStep &marked =
                marks.emplace_back(kernels::FunnelStep{selection.passing(*step.test), step.within});
            merge(in_any_step, marked.events);
            for (const Predicate *test : step.excluded) {
                merge(marked.excluded, selection.passing(*test));
                merge(in_any_step, marked.excluded);
            }
        }

        kernels::ChainFinder finder(marks, model.events.times.data(), within_, is_strict_);
        for (const Span group : selection.visible().of(scope_)) {
            CHECK_FOR_INTERRUPTS();
            // Each event is written, and only one in a step is kept: a branch would be hard to predict.
            events_.resize(group.size());
            int32 *end = events_.data();
            for (auto event = static_cast<int32>(group.begin); event < group.end; ++event) {
                *end = event;
                end += in_any_step[event];
            }
            events_.resize(end - events_.data());
            if (same_ == nullptr)
                offer_chains(finder);
            else
                offer_chains_by_value(finder);
            for (Outcome *outcome : entered_)
                count_best(*outcome);
            entered_.clear();
        }
    }

    void offer_chains_by_value(kernels::ChainFinder &finder) {
        by_value_.clear();
        for (const int32 event : events_) {
            for (const ValueId id : same_->values->in_event(event)) {
                if (id != no_value)
                    by_value_.emplace_back(id, event);
            }
        }
        std::ranges::sort(by_value_);
        by_value_.erase(std::unique(by_value_.begin(), by_value_.end()), by_value_.end());
        for (auto next = by_value_.begin(); next != by_value_.end();) {
            events_.clear();
            for (const ValueId id = next->first; next != by_value_.end() && next->first == id; ++next)
                events_.push_back(next->second);
            offer_chains(finder);
        }
    }

    // Each value of the breakdown is a funnel of its own, which any first step with that value enters.
    void offer_chains(kernels::ChainFinder &finder) {
        finder.for_each_chain(events_, [this](kernels::Chain chain) {
            for_each_label(breakdown_, chain.front(), [&](ValueId label) { offer(label, chain); });
        });
    }

    void offer(ValueId label, kernels::Chain chain) {
        Outcome &outcome = *by_label_.get(label, [&] {
            const MemoryScope scope(model.memory);
            return outcomes_.emplace_back(
                make<Outcome>(Outcome{label, 0, Vector<Vector<int64>>(steps_.size() - 1)}));
        });
        if (outcome.best.empty())
            entered_.push_back(&outcome);
        if (kernels::is_better(chain, outcome.best))
            outcome.best.assign(chain.begin(), chain.end());
    }

    void count_best(Outcome &outcome) {
        const Vector<int64> &times = model.events.times;
        const kernels::Chain chain = outcome.best;
        if (person_ != nullptr) {
            listed_.push_back({{outcome.label, person_->set.ids[chain.front()]},
                               static_cast<int>(chain.size()),
                               {times[chain.front()], times[chain.back()]}});
        } else {
            ++outcome.started;
            for (size_t step = 1; step < chain.size(); ++step)
                outcome.waits[step - 1].push_back(times[chain[step]] - times[chain[step - 1]]);
        }
        outcome.best.clear();
    }

    void write_cells() override { person_ != nullptr ? write_chains() : write_totals(); }

    void write_chains() {
        const auto since_1970 = [](int64 time) {
            Sum sum(Amount::whole(time));
            sum.add(Amount::whole((POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * USECS_PER_DAY));
            return sum;
        };
        for (const Listed &chain : listed_)
            write_cell(chain.step, chain.labels,
                       std::array{since_1970(chain.times.begin), since_1970(chain.times.end)});
    }

    void write_totals() {
        for (const Outcome *outcome : outcomes_) {
            write_cell(1, {&outcome->label, 1}, std::array{Sum(Amount::whole(outcome->started))});
            for (int step = 2; const Vector<int64> &waits : outcome->waits) {
                Vector<Sum> amounts{Sum(Amount::whole(std::ssize(waits)))};
                Vector<uint32> order(waits.size());
                kernels::sort_by_rank(waits, 0, order.data());
                for (const uint32 at : order)
                    amounts.emplace_back(Amount::whole(waits[at]));
                write_cell(step++, {&outcome->label, 1}, amounts);
            }
        }
    }

    GroupScope scope_;
    int64 within_;
    bool is_strict_;
    const Dimension *same_;
    const Dimension *breakdown_;
    const Dimension *person_; // null unless it lists people
    Vector<Step> steps_;

    Vector<int32> events_;
    Vector<std::pair<ValueId, int32>> by_value_;
    Vector<Listed> listed_;
    Vector<Outcome *> outcomes_;
    Vector<Outcome *> entered_; // by the current person or session
    Memo<Outcome *> by_label_;
};

} // namespace

Task *make_funnel_task(const Json &task, Model &model) {
    return make<Funnel>(task, model);
}

} // namespace feature_ext::journeys
