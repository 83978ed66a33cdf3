// Groups a sliding range of one person's touches by the cells that they count in, ignoring dates. A
// conversion that looks back on the whole range then visits only one touch of each group.
#pragma once

#include "journeys/tasks/breakdown.h"
#include "kernels/touch_credits.h"

namespace feature_ext::journeys {

class TouchGroups {
public:
    struct Group {
        int64 latest = 0;
        int64 size = 0;
        long double weight = 0; // of all the group's touches, where the latest weighs 1
    };

    explicit TouchGroups(const kernels::Touches &touches) : touches_(touches) {}

    // Empties the range. Call this before clearing the touches that it refers to.
    void clear() {
        move_to({std::ssize(kinds_), 0}, [](int64 /*touch*/) { return 0; });
        kinds_.clear();
        first_ = 0;
    }

    // Moves the range, neither of whose bounds may go backwards. Touches are in one group if `kind_of(touch)`
    // is equal.
    template <typename KindOf>
    void move_to(Span stretch, const KindOf &kind_of) {
        for (; first_ < std::min(stretch.begin, std::ssize(kinds_)); ++first_) {
            Groups::Slot *slot = groups_.find(kinds_[first_]);
            slot->value.weight -= touches_.decay(first_, slot->value.latest);
            if (--slot->value.size == 0)
                groups_.erase(slot);
        }
        first_ = stretch.begin;
        kinds_.resize(std::max(first_, std::ssize(kinds_)));
        for (int64 touch = std::ssize(kinds_); touch < stretch.end; ++touch) {
            CHECK_FOR_INTERRUPTS();
            Group &group = groups_.find_or_add(kinds_.emplace_back(kind_of(touch))).value;
            group = {touch, group.size + 1, group.weight * touches_.decay(group.latest, touch) + 1};
        }
    }

    template <typename Visit>
    void for_each(const Visit &visit) {
        // A map keeps its greatest size, which a later stretch should not pay for.
        most_groups_ = std::max(most_groups_, groups_.size());
        if (groups_.size() < most_groups_ / 4) {
            const MemoryScope scope(memory_);
            Groups smaller(word_keys);
            smaller.reserve(most_groups_ = groups_.size());
            groups_.for_each(
                [&](const Groups::Slot &slot) { smaller.find_or_add(slot.key).value = slot.value; });
            groups_ = std::move(smaller);
        }
        groups_.for_each([&](const Groups::Slot &slot) { visit(slot.value); });
    }

private:
    using Groups = kernels::KeyMap<WordKeys, Group>;

    MemoryContext memory_ = CurrentMemoryContext;
    const kernels::Touches &touches_;
    Groups groups_{word_keys};
    int64 most_groups_ = 0;
    Vector<uint32> kinds_; // by touch, up to the end of the stretch
    int64 first_ = 0;
};

} // namespace feature_ext::journeys
