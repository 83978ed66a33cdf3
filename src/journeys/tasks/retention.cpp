// The task of retention: "first_event", "return_event", "period", "periods", "breakdown" and "on_or_after". A
// cell's depth is the number of periods since its cohort's. Its labels are the cohort's start and the
// breakdown, and its amounts are the people and the cohort's number. One more cell, of depth -1, has as its
// third and fourth amounts the numbers of the last period with any event, and of the first that is not over.
#include "journeys/tasks/report.h"

extern "C" {
#include <access/xact.h>
}

namespace feature_ext::journeys {
namespace {

constexpr int most_periods = 10'000;

class Retention final : public ReportTask {
public:
    Retention(const Json &task, Model &model)
        : ReportTask(task, model), first_event_(optional_filter(task["first_event"])),
          return_event_(optional_filter(task["return_event"])),
          breakdown_(optional_dimension(task, "breakdown")),
          cohort_periods_(model.clock.periods(period_named("period", task.text("period")))),
          periods_(task.integer("periods")), counts_later_returns_(task.flag_or("on_or_after", false)),
          range_(selection.open_start()) {
        if (periods_ < 0 || periods_ > most_periods)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("periods must be from 0 to %d, not %d", most_periods, periods_));
    }

private:
    struct Count {
        int64 people = 0;
        int64 last_person = 0;
    };

    // By the cohort's number, a count for each period.
    using Cohorts = kernels::KeyMap<WordKeys, Count *>;

    const Predicate *optional_filter(const Json &filter) const {
        return filter.is_null() ? nullptr : read_filter(filter, model);
    }

    Marks passing(const Predicate *filter) const {
        return filter != nullptr ? selection.passing(*filter) : selection.selected();
    }

    int64 period_of_event(int64 event) const {
        return cohort_periods_.number_of(model.clock.local(model.events.times[event]));
    }

    std::span<Count> counts_of(ValueId label, int64 cohort) {
        Cohorts *cohorts = by_label_.get(label, [&] {
            const MemoryScope scope(model.memory);
            return all_cohorts_.emplace_back(label, make<Cohorts>(word_keys)).second;
        });
        Count *&counts = cohorts->find_or_add(cohort).value;
        if (counts == nullptr)
            std::uninitialized_fill_n(counts = make_array<Count>(model.memory, periods_ + 1), periods_ + 1,
                                      Count());
        return {counts, static_cast<size_t>(periods_) + 1};
    }

    void add_batch() override {
        const Marks firsts = passing(first_event_);
        const Marks returns = passing(return_event_);
        for (const Span person : selection.visible().people) {
            CHECK_FOR_INTERRUPTS();
            last_period_ = std::max(last_period_, period_of_event(person.end - 1));
            const int64 first =
                std::find(firsts.begin() + person.begin, firsts.begin() + person.end, 1) - firsts.begin();
            if (first == person.end || model.clock.local(model.events.times[first]) < range_.begin)
                continue;
            ++people_;
            for_each_label(breakdown_, first, [&](ValueId label) {
                add_person(label, {first, person.end}, returns);
            });
        }
    }

    // `events` begin with the first event.
    void add_person(ValueId label, Span events, const Marks &returns) {
        const int64 cohort = period_of_event(events.begin);
        const std::span<Count> counts = counts_of(label, cohort);
        const auto count = [&](int64 later) {
            counts[later].people +=
                static_cast<int>(std::exchange(counts[later].last_person, people_) != people_);
        };
        if (counts[0].last_person == people_)
            return;
        count(0);
        int64 latest = 0;
        for (int64 event = events.begin + 1; event < events.end; ++event) {
            if (returns[event] == 0)
                continue;
            const int64 later = period_of_event(event) - cohort;
            latest = std::max(latest, later);
            if (later > 0 && later <= periods_)
                count(later);
        }
        for (int64 later = 1; counts_later_returns_ && later <= std::min<int64>(latest, periods_); ++later)
            count(later);
    }

    // With no end to the range, nothing says that the events of the last period have all arrived.
    int64 first_open_period() const {
        const int64 present =
            cohort_periods_.number_of(model.clock.local(GetCurrentTransactionStartTimestamp()));
        return std::min(present, TIMESTAMP_NOT_FINITE(range_.end) ? last_period_
                                                                  : cohort_periods_.number_of(range_.end));
    }

    void write_cells() override {
        write_cell(-1, {},
                   std::array{Sum(), Sum(), Sum(Amount::whole(last_period_)),
                              Sum(Amount::whole(first_open_period()))});
        for (const std::pair<ValueId, Cohorts *> &labelled : all_cohorts_) {
            labelled.second->for_each([&](const auto &slot) {
                const auto cohort = static_cast<int64>(slot.key);
                const std::array labels{model.values.add(time_text(cohort_periods_.start_of(cohort))),
                                        labelled.first};
                for (int later = 0; later <= periods_; ++later)
                    write_cell(
                        later, labels,
                        std::array{Sum(Amount::whole(slot.value[later].people)), Sum(Amount::whole(cohort))});
            });
        }
    }

    // Each of these two is null if any event counts.
    const Predicate *first_event_;
    const Predicate *return_event_;
    const Dimension *breakdown_;
    kernels::Periods cohort_periods_;
    int periods_;
    bool counts_later_returns_;
    Span range_; // of the first events that count
    Vector<std::pair<ValueId, Cohorts *>> all_cohorts_;
    Memo<Cohorts *> by_label_;
    int64 people_ = 0;
    int64 last_period_ = PG_INT64_MIN;
};

} // namespace

Task *make_retention_task(const Json &task, Model &model) {
    return make<Retention>(task, model);
}

} // namespace feature_ext::journeys
