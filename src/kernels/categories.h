// The rows of a frame by category, and the categories in order.
//
// A row costs one hash lookup. The order is brought up to date only when it is asked for, and only for the
// categories that may have moved, so reading the first few of many categories is cheap after every row.
#pragma once

#include "kernels/key_map.h"
#include "kernels/queue.h"

#include <new>
#include <set>

namespace feature_ext::kernels {

// Rules has what KeyMap asks of its Keys, and:
//
//   Tally                     what is kept for a category beside its number of rows
//   open(key, tally)          starts a category; may replace the key with a copy that lasts
//   close(key, tally)         frees what open() made
//   ranks_by_score()          whether a category's place depends on its rows, or on its key alone
//   rescore(tally, rows)      if so, stores in the tally what before() reads
//   before(a, b)              the order of two categories
template <typename Rules>
class Categories {
public:
    using Key = typename Rules::Key;
    using Tally = typename Rules::Tally;

    struct Category {
        Key key;
        int64_t rows;
        Tally tally;
    };

    // `rules` must outlive the categories.
    explicit Categories(const Rules &rules) : rules_(&rules), entries_(rules), ranking_(Before{&rules}) {}

    int64_t size() const { return entries_.size(); }
    void reserve(int64_t categories) { entries_.reserve(categories); }

    // The caller adds the rows' values to the tally.
    Tally &add(Key key, int64_t rows = 1) {
        auto &slot = entries_.find_or_add(key);
        if (slot.value == nullptr) {
            slot.value = new (Allocator<Entry>(unranked_.get_allocator()).allocate(1)) Entry{{key, 0, {}}};
            rules_->open(slot.value->key, slot.value->tally);
            slot.key = slot.value->key;
            list_as_unranked(slot.value);
        } else {
            note_change(slot.value);
        }
        slot.value->rows += rows;
        return slot.value->tally;
    }

    // The caller takes the row's value out of the tally. There is none if that was the category's last row.
    Tally *remove(Key key) {
        auto *slot = entries_.find(key);
        if (slot == nullptr) [[unlikely]]
            fail_unknown_row();
        Entry *entry = slot->value;
        if (--entry->rows == 0) {
            drop(slot);
            return nullptr;
        }
        note_change(entry);
        return &entry->tally;
    }

    // Visits the categories in order, for as long as `visit` returns true.
    template <typename Visit>
    void in_order(const Visit &visit) {
        rank();
        for (const Category *category : ranking_) {
            check_interrupts();
            if (!visit(*category))
                break;
        }
    }

    template <typename Visit>
    void in_any_order(const Visit &visit) const {
        entries_.for_each([&](const auto &slot) { visit(static_cast<const Category &>(*slot.value)); });
    }

    // Forgets all but the first `count` categories.
    void truncate(int64_t count) {
        rank();
        while (size() > count) {
            check_interrupts();
            drop(entries_.find((*ranking_.rbegin())->key));
        }
    }

private:
    struct Before {
        bool operator()(const Category *a, const Category *b) const { return rules->before(*a, *b); }
        const Rules *rules;
    };
    using Ranking = std::multiset<const Category *, Before, Allocator<const Category *>>;
    static constexpr int64_t ranked = -1;

    // Each is either in ranking_, at `place`, or in unranked_, at `index`.
    struct Entry : Category {
        int64_t index = ranked;
        typename Ranking::iterator place{};
    };
    using Entries = KeyMap<Rules, Entry *>;

    void list_as_unranked(Entry *entry) {
        entry->index = std::ssize(unranked_);
        unranked_.push_back(entry);
    }

    void note_change(Entry *entry) {
        if (rules_->ranks_by_score() && entry->index == ranked) {
            ranking_.erase(entry->place);
            list_as_unranked(entry);
        }
    }

    void rank() {
        for (Entry *entry : unranked_) {
            check_interrupts();
            if (rules_->ranks_by_score())
                rules_->rescore(entry->tally, entry->rows);
            entry->place = ranking_.insert(entry);
            entry->index = ranked;
        }
        unranked_.clear();
    }

    void drop(typename Entries::Slot *slot) {
        Entry *entry = slot->value;
        entries_.erase(slot);
        if (entry->index == ranked) {
            ranking_.erase(entry->place);
        } else {
            unranked_.back()->index = entry->index;
            unranked_[entry->index] = unranked_.back();
            unranked_.pop_back();
        }
        rules_->close(entry->key, entry->tally);
        release(entry);
    }

    const Rules *rules_;
    Entries entries_;
    Ranking ranking_;
    Vector<Entry *> unranked_;
};

} // namespace feature_ext::kernels
